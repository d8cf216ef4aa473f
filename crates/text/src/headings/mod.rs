//! Finds an author's headings, and the sentences under each.

mod candidates;
mod context;
mod run_in;
mod table;

use std::ops::Range;

use crate::role::{Role, Roles};
use crate::split::split;
use candidates::find;
use context::{drop_doubtful, settle_roles, without_statements};
pub(crate) use run_in::opens_glued;
pub use table::heading_roles;

/// Bytes in the longest heading.
const LONGEST: usize = 90;
const NOTICES: &str = "©|(c) 19|(c) 20|copyright|crown copyright|published by|this article is protected by copyright\
    |(psycinfo database record";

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
    /// The same in mid-line and not in capitals, after a section that lacks its last full stop.
    Unstopped,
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
    for ((start, mut roles), end) in starts.zip(ends) {
        for span in split(&text[start..end]).into_iter().map(|span| start + span.start..start + span.end) {
            if roles != Role::Other.into() && is_notice(&text[span.clone()]) {
                roles = Roles::NONE;
            }
            sentences.push(Sentence { span, roles });
        }
    }
    sentences
}

/// Whether a publisher added this, after the author's last section.
fn is_notice(sentence: &str) -> bool {
    NOTICES
        .split('|')
        .any(|opening| sentence.get(..opening.len()).is_some_and(|start| start.eq_ignore_ascii_case(opening)))
}
