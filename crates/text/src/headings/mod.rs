//! Finds an author's headings, and the sentences under each.

mod candidates;
mod context;
mod table;

use std::ops::Range;

use crate::role::Roles;
use crate::split::split;
use candidates::find;
use context::{drop_doubtful, settle_roles, without_statements};
pub use table::heading_roles;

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

impl Heading {
    /// Without its punctuation.
    fn words<'a>(&self, text: &'a str) -> &'a str {
        text[self.span.clone()].trim_matches(|c: char| !c.is_alphabetic())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// Known words and a colon.
    Colon,
    /// Known words and a full stop, which may be a sentence: "Cohort study."
    Stop,
    /// Known words that other punctuation or a line break sets off.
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
    drop_doubtful(text, &mut headings);
    let mut headings = without_statements(text, headings);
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
