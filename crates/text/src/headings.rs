//! Finds an author's headings, and the sentences under each.

use std::ops::Range;

use crate::heading_table::heading_roles;
use crate::role::{Role, Roles};
use crate::split::{after_blanks, split, trimmed};
use crate::{is_blank, is_line_break};

/// Bytes in the longest heading.
const LONGEST: usize = 90;

/// A sentence, without any heading before it.
#[derive(Clone, Debug, PartialEq)]
pub struct Sentence {
    pub span: Range<usize>,
    /// The roles that the author's headings allow it; empty where they do not decide.
    pub roles: Roles,
}

struct Heading {
    /// With its punctuation.
    span: Range<usize>,
    roles: Roles,
    form: Form,
    capitals: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// Known words that punctuation or a line break sets off.
    Marked,
    /// Known words that run into the sentence: "Methods We enrolled".
    RunIn,
    /// Capitals and a colon, in words that the table lacks.
    Unknown,
}

/// The sentences of an abstract. With its headings, they cover all of it but the white space.
pub fn sentences(text: &str) -> Vec<Sentence> {
    let spans = split(text);
    let mut headings = find(text, &spans);
    if headings.is_empty() {
        return spans.into_iter().map(|span| Sentence { span, roles: Roles::NONE }).collect();
    }
    drop_doubtful(&mut headings);
    settle_roles(text, &mut headings);

    let opening = (0, Roles::NONE);
    let starts = std::iter::once(opening).chain(headings.iter().map(|heading| (heading.span.end, heading.roles)));
    let ends = headings.iter().map(|heading| heading.span.start).chain([text.len()]);
    let mut sentences = Vec::with_capacity(spans.len());
    for ((start, roles), end) in starts.zip(ends) {
        let section = split(&text[start..end]).into_iter();
        sentences.extend(section.map(|span| Sentence { span: start + span.start..start + span.end, roles }));
    }
    sentences
}

/// Where a heading could start.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Sentence,
    Line,
    /// In mid-line, after a section that lacks its last full stop.
    Word,
}

fn find(text: &str, sentences: &[Range<usize>]) -> Vec<Heading> {
    let mut headings: Vec<Heading> = Vec::new();
    let mut starts = sentences.iter().map(|span| span.start).peekable();
    let (mut free, mut new_line, mut new_word) = (after_blanks(text, 0), true, true);
    for (at, c) in text.char_indices() {
        let place = if starts.next_if_eq(&at).is_some() || at == free {
            Some(Place::Sentence)
        } else if !c.is_uppercase() {
            (new_line && matches!(c, '#' | '*')).then_some(Place::Line)
        } else if new_line {
            Some(Place::Line)
        } else {
            new_word.then_some(Place::Word)
        };
        if let Some(heading) = place.filter(|_| at >= free).and_then(|place| heading_at(text, at, place)) {
            free = after_blanks(text, heading.span.end);
            headings.push(heading);
        }
        new_line = is_line_break(c) || (new_line && is_blank(c));
        new_word = is_blank(c);
    }
    headings
}

fn heading_at(text: &str, start: usize, place: Place) -> Option<Heading> {
    let is_decoration = |c| matches!(c, '#' | '*' | '_' | '[' | '【' | '•' | ' ');
    let window = &text[start..text.floor_char_boundary(start + 2 * LONGEST)];
    let from = start + window.len() - window.trim_start_matches(is_decoration).len();
    let in_phrase = |c: char| c.is_alphabetic() || is_blank(c) || "&/,()'’-".contains(c);
    let rest = &text[from..text.floor_char_boundary(from + LONGEST)];
    let run = &rest[..rest.find(|c| !in_phrase(c)).unwrap_or(rest.len())];
    let heading = |phrase: &str, end, roles, form| Heading {
        span: start..end,
        roles,
        form,
        capitals: !phrase.contains(char::is_lowercase),
    };
    if run.is_empty() || (place == Place::Word && run.contains(char::is_lowercase)) {
        return None;
    }

    let line = run.split(is_line_break).next().unwrap_or(run);
    let dashed = run.split(" - ").next().unwrap_or(run);
    for phrase in [run, line, dashed] {
        let phrase = phrase.trim_end_matches(is_blank);
        if let Some(end) = end_of_mark(text, from + phrase.len(), place)
            && let Some(roles) = heading_roles(phrase)
        {
            return Some(heading(phrase, end, roles, Form::Marked));
        }
    }
    if place != Place::Sentence {
        return None;
    }
    let letters = line.chars().filter(char::is_ascii_uppercase).count();
    if letters > 5 && !line.contains(char::is_lowercase) && text[from + line.len()..].starts_with(':') {
        return Some(heading(line, from + line.len() + 1, Roles::NONE, Form::Unknown));
    }
    run_in(&text[from..], line).map(|(phrase, roles)| heading(phrase, from + phrase.len(), roles, Form::RunIn))
}

/// The end of what sets off a phrase that ends at `at`, if something does.
fn end_of_mark(text: &str, at: usize, place: Place) -> Option<usize> {
    let is_emphasis = |c| matches!(c, '*' | '_');
    let after_emphasis = text[at..].trim_start_matches(is_emphasis);
    let rest = after_emphasis.trim_start_matches(|c| is_blank(c) && !is_line_break(c));
    let marked = if let Some(rest) = rest.strip_prefix([':', '：']) {
        Some(rest.strip_prefix(['-', '–']).filter(|rest| rest.starts_with(is_blank)).unwrap_or(rest))
    } else if place == Place::Word {
        None
    } else if rest.is_empty() || rest.starts_with(is_line_break) {
        // A wrapped line can hold one word too, but then its sentence goes on.
        (place == Place::Sentence && !continues(rest) || starts_afresh(rest)).then_some(rest)
    } else if place == Place::Line {
        None
    } else if let Some(rest) = rest.strip_prefix('.') {
        Some(rest).filter(|rest| trimmed(rest, 0..rest.floor_char_boundary(LONGEST)).is_some())
    } else {
        let dash = rest.strip_prefix(['—', '–']).or(rest.strip_prefix("- ")).filter(|rest| !continues(rest));
        let emphasised = at + after_emphasis.len() < text.len() && !continues(rest);
        rest.strip_prefix([']', '】']).or(dash).or(emphasised.then_some(rest))
    };
    marked.map(|rest| text.len() - rest.trim_start_matches(is_emphasis).len())
}

fn continues(rest: &str) -> bool {
    let word = rest.trim_start_matches(is_blank).split(is_blank).next().unwrap_or_default();
    word.starts_with(char::is_lowercase) && !word.chars().take(LONGEST).any(|c| c.is_uppercase() || c.is_numeric())
}

fn starts_afresh(rest: &str) -> bool {
    rest.trim_start_matches(is_blank).starts_with(|c: char| c.is_uppercase() || c.is_numeric())
}

/// The longest heading that opens `line` and runs straight into a capital or a number.
fn run_in<'a>(text: &str, line: &'a str) -> Option<(&'a str, Roles)> {
    if !line.starts_with(char::is_uppercase) {
        return None;
    }
    let word_ends = line.char_indices().skip(1).filter(|&(at, c)| {
        let before = line[..at].chars().next_back().unwrap_or(' ');
        before.is_alphabetic() && (c == ' ' || (before.is_lowercase() && c.is_uppercase()))
    });
    let candidates: Vec<usize> = word_ends.map(|(at, _)| at).take(6).filter(|&at| starts_afresh(&text[at..])).collect();
    candidates.into_iter().rev().find_map(|at| Some((&line[..at], heading_roles(&line[..at])?)))
}

/// Keeps the weaker forms only where the rest of the abstract shows that they are its style.
fn drop_doubtful(headings: &mut Vec<Heading>) {
    let count = |test: fn(&Heading) -> bool| headings.iter().filter(|&heading| test(heading)).count();
    let in_capitals = count(|heading| heading.form != Form::Unknown && heading.capitals && !heading.roles.is_empty());
    let marked = count(|heading| heading.form == Form::Marked && !heading.roles.is_empty());
    let run_in = headings.iter().filter(|heading| heading.form == Form::RunIn);
    let run_in_roles = run_in.fold(Roles::NONE, |all, heading| all.union(heading.roles));
    // "Patients 65 years or older" opens like a heading, and so one such opening proves nothing.
    let run_in_style = Role::ALL.iter().filter(|&&role| run_in_roles.contains(role)).count() >= 2 && marked < 3;
    let first = headings[0].span.start;
    headings.retain(|heading| match heading.form {
        Form::Marked => true,
        Form::RunIn if heading.roles.is_empty() && heading.span.start == first => true,
        Form::RunIn => run_in_style && (heading.capitals || in_capitals < 2),
        Form::Unknown => in_capitals >= 2,
    });
}

/// Takes the roles from headings that govern nothing, and corrects those that their place explains.
fn settle_roles(text: &str, headings: &mut [Heading]) {
    let opens = headings.first().is_some_and(|heading| heading.span.start == after_blanks(text, 0));
    let mut previous = Roles::NONE;
    for (index, heading) in headings.iter_mut().enumerate() {
        let words = text[heading.span.clone()].trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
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
