//! Finds a search's words in records.

use std::ops::Range;

use memchr::memmem::Finder;

use crate::words::fold;

/// The part of a record that some words are in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Title,
    /// An index into the collection's roles.
    Role(usize),
    /// Headings, and an abstract with no roles.
    Rest,
}

/// A record's text, folded once for all searches.
#[derive(Default)]
pub struct Index {
    words: String,
    /// Where each piece ends. A phrase cannot run on into the next.
    ends: Vec<(usize, Part)>,
}

impl Index {
    pub fn new<'a>(pieces: impl Iterator<Item = (&'a str, Part)> + Clone) -> Self {
        let room = pieces.clone().map(|(text, _)| text.len() + 3).sum();
        let mut index = Self { words: String::with_capacity(room), ends: Vec::new() };
        for (text, part) in pieces {
            fold(text, None, &mut index.words, |_| ());
            index.words.push_str(END);
            index.ends.push((index.words.len(), part));
        }
        index
    }
}

/// Closes the last word of a piece, and is no word itself.
const END: &str = " \n";

pub struct Term {
    part: Option<Part>,
    /// In a row. A `*` stands for any letters.
    words: Vec<String>,
    /// Text that each match has, from within its first word or the space before it.
    anchor: Finder<'static>,
    /// Whether the anchor starts with that space and leaves nothing to check, as for most terms.
    is_anchor_enough: bool,
}

impl Term {
    pub fn new(text: &str, part: Option<Part>) -> Option<Self> {
        let mut folded = String::new();
        fold(text, Some('*'), &mut folded, |_| ());
        let words = Vec::from_iter(folded.split(' ').skip(1).map(String::from));
        let words = Vec::from(&words[words.iter().position(|word| word.contains(|c| c != '*'))?..]);
        let (first, whole) = (format!(" {} ", words[0]), format!(" {} ", words.join(" ")));
        let start = whole.split('*').next()?;
        let anchor = first.split('*').chain([start]).max_by_key(|letters| letters.trim().len())?;
        let is_anchor_enough = whole == start || (whole[start.len()..] == *"* " && !start.ends_with(' '));
        Some(Self { part, anchor: Finder::new(anchor).into_owned(), is_anchor_enough, words })
    }

    /// Where in `words` the space before each match is.
    fn find<'a>(&'a self, words: &'a str) -> impl Iterator<Item = usize> {
        let (mut from, bytes) = (0, words.as_bytes());
        std::iter::from_fn(move || {
            loop {
                let at = from + self.anchor.find(&bytes[from..])?;
                if self.is_anchor_enough {
                    from = at + 1;
                    return Some(at);
                }
                let space = bytes[..=at].iter().rposition(|&byte| byte == b' ')?;
                let mut theirs = bytes[space + 1..].split(|&byte| byte == b' ');
                from = space + 1 + theirs.clone().next()?.len();
                if self.words.iter().all(|ours| theirs.next().is_some_and(|word| fits(ours.as_bytes(), word))) {
                    return Some(space);
                }
            }
        })
    }

    fn count(&self, Index { words, ends }: &Index) -> usize {
        let Some(part) = self.part else { return self.find(words).count() };
        let starts = std::iter::once(0).chain(ends.iter().map(|(end, _)| *end));
        let own = starts.zip(ends).filter(|(_, (_, own))| *own == part);
        own.map(|(start, (end, _))| self.find(&words[start..*end]).count()).sum()
    }
}

fn fits(pattern: &[u8], word: &[u8]) -> bool {
    if !pattern.contains(&b'*') {
        return pattern == word;
    }
    let mut parts = pattern.split(|&byte| byte == b'*');
    let Some(mut rest) = parts.next().and_then(|first| word.strip_prefix(first)) else { return false };
    let last = parts.next_back().unwrap_or_default();
    for part in parts {
        let Some(at) = memchr::memmem::find(rest, part) else { return false };
        rest = &rest[at + part.len()..];
    }
    rest.ends_with(last) && word != b"\n"
}

pub enum Query {
    Term(Box<Term>),
    Not(Box<Query>),
    All(Vec<Query>),
    Any(Vec<Query>),
}

impl Default for Query {
    fn default() -> Self {
        Self::All(Vec::new())
    }
}

impl Query {
    /// The number of matches, if the record is one that the search asks for.
    pub fn matches(&self, index: &Index) -> Option<usize> {
        match self {
            Self::Term(term) => Some(term.count(index)).filter(|&count| count > 0),
            Self::Not(query) => query.matches(index).is_none().then_some(0),
            Self::All(queries) => queries.iter().map(|query| query.matches(index)).sum(),
            Self::Any(queries) => queries.iter().filter_map(|query| query.matches(index)).reduce(|a, b| a + b),
        }
    }

    /// The bytes of `text` to highlight, in order of their start.
    pub fn hits(&self, text: &str, part: Part) -> Vec<Range<usize>> {
        let terms =
            Vec::from_iter(self.terms(false).into_iter().filter(|term| term.part.is_none_or(|own| own == part)));
        if terms.is_empty() {
            return Vec::new();
        }
        let (mut words, mut spans) = (String::new(), Vec::new());
        fold(text, None, &mut words, |span| spans.push(span));
        words.push_str(END);
        let spaces = Vec::from_iter(words.match_indices(' ').map(|(at, _)| at));
        let mut hits = Vec::new();
        for term in terms {
            let firsts = term.find(&words).map(|space| spaces.partition_point(|&other| other < space));
            hits.extend(firsts.map(|first| spans[first].start..spans[first + term.words.len() - 1].end));
        }
        hits.sort_by_key(|hit| hit.start);
        hits
    }

    pub fn has_terms(&self) -> bool {
        !self.terms(true).is_empty()
    }

    pub fn needs_roles(&self) -> bool {
        self.terms(true).iter().any(|term| matches!(term.part, Some(Part::Role(_))))
    }

    fn terms(&self, unwanted_too: bool) -> Vec<&Term> {
        match self {
            Self::Term(term) => vec![term],
            Self::Not(query) if unwanted_too => query.terms(true),
            Self::Not(_) => Vec::new(),
            Self::All(queries) | Self::Any(queries) => {
                queries.iter().flat_map(|query| query.terms(unwanted_too)).collect()
            }
        }
    }
}
