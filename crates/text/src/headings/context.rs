//! Decides from its neighbours whether a candidate is a heading, and what it governs.

use super::{Form, Heading};
use crate::role::{Role, Roles};
use crate::split::after_blanks;

/// Leaves out what a section says in the words of a heading: "Design: Cohort study."
pub(super) fn without_statements(text: &str, headings: Vec<Heading>) -> Vec<Heading> {
    let mut kept: Vec<Heading> = Vec::with_capacity(headings.len());
    let mut rest = headings.into_iter().peekable();
    while let Some(heading) = rest.next() {
        let next = rest.peek().map_or(text.len(), |next| next.span.start);
        let is_statement = kept.last().is_some_and(|section| {
            let opens = after_blanks(text, section.span.end) == heading.span.start;
            let fills = opens && after_blanks(text, heading.span.end) == next;
            let adds_no_role = section.roles.union(heading.roles) == section.roles;
            match heading.form {
                _ if section.roles.is_empty() => false,
                Form::Colon | Form::Unknown => false,
                Form::Unstopped => adds_no_role,
                Form::Marked => fills,
                Form::Stop => fills || (adds_no_role && (opens || section.form != Form::Stop)),
                // "Patients ASA I" may open any section, or any result.
                Form::RunIn if heading.roles == Role::Methods.into() => opens || section.roles == Role::Results.into(),
                Form::RunIn => opens && adds_no_role,
            }
        });
        if !is_statement {
            kept.push(heading);
        }
    }
    kept
}

/// Keeps the weaker forms only where the rest of the abstract shows that they are its style.
pub(super) fn drop_doubtful(text: &str, headings: &mut Vec<Heading>) {
    let naming = || headings.iter().filter(|heading| !heading.roles.is_empty());
    let in_capitals = naming().filter(|heading| heading.capitals).count();
    let marked = naming().filter(|heading| heading.form != Form::RunIn).count();
    let run_in = naming().filter(|heading| heading.form == Form::RunIn);
    // "Patients ASA I" opens like a heading, and so one such opening proves nothing.
    let run_in_style = roles_differ(run_in) && marked < 3;
    let has_sections = roles_differ(naming());
    let has_colons = naming().any(|heading| heading.form == Form::Colon);
    let first = headings[0].span.start;
    headings.retain(|heading| match heading.form {
        Form::Colon | Form::Marked => true,
        Form::Unstopped => has_colons,
        Form::Stop => has_sections || heading.words(text).chars().all(char::is_alphabetic),
        Form::RunIn if heading.roles.is_empty() && heading.span.start == first => true,
        Form::RunIn => run_in_style && (heading.capitals || in_capitals < 2),
        Form::Unknown => in_capitals >= 2,
    });
}

fn roles_differ<'a>(mut headings: impl Iterator<Item = &'a Heading>) -> bool {
    headings.next().is_some_and(|first| headings.any(|other| other.roles != first.roles))
}

/// Takes the roles from headings that govern nothing, and corrects those that their place explains.
pub(super) fn settle_roles(text: &str, headings: &mut [Heading]) {
    let opens = headings.first().is_some_and(|heading| heading.span.start == after_blanks(text, 0));
    let mut previous = Roles::NONE;
    for (index, heading) in headings.iter_mut().enumerate() {
        let words = heading.words(text).to_lowercase();
        if index == 0 && opens && words == "summary" {
            heading.roles = Roles::NONE;
        } else if previous == Role::Results.into() && heading.roles == Role::Methods.into() && !heading.capitals {
            // Under "Results", "Primary outcome:" introduces a result.
            let outcome = ["outcome", "end", "analys"].iter().any(|part| words.contains(part));
            heading.roles = if outcome { previous } else { heading.roles };
        }
        previous = heading.roles;
    }

    let naming = || headings.iter().filter(|heading| !heading.roles.is_empty());
    let lone = naming().count() < 2;
    // "Inclusion criteria:" and "Primary outcome:" turn up in running text, and never say where they end.
    let asides = !opens && naming().all(|heading| [Role::Methods.into(), Role::Other.into()].contains(&heading.roles));
    for heading in headings {
        if lone || (asides && heading.roles == Role::Methods.into()) {
            heading.roles = Roles::NONE;
        }
    }
}
