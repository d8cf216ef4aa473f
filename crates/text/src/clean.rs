//! Undoes what a PDF does to words, for the model's eyes only.

use std::borrow::Cow;
use std::ops::Range;

use crate::{is_blank, is_line_break, listed};

/// First halves of compounds, whose hyphen is real even at the end of a line.
const KEEP_HYPHEN: &str = "all case cost cross dose double first follow high long low non open placebo population second \
    self short single two three well";

/// The letters of U+FB00 onwards.
const LIGATURES: [&str; 7] = ["ff", "fi", "fl", "ffi", "ffl", "st", "st"];

/// `sentence` on one line, with ligatures spelt out and broken words joined.
pub fn clean(sentence: &str) -> Cow<'_, str> {
    Cleaned::new(sentence).text
}

/// What [`clean`] gives, with the way back to the sentence.
pub struct Cleaned<'a> {
    pub text: Cow<'a, str>,
    /// The character that each byte came from. Empty if nothing changed.
    origins: Vec<Range<usize>>,
}

impl<'a> Cleaned<'a> {
    pub fn new(sentence: &'a str) -> Self {
        let is_ligature = |c| ('\u{fb00}'..='\u{fb06}').contains(&c);
        let needs_work = |c| (is_blank(c) && c != ' ') || is_ligature(c) || c == '\u{ad}';
        if !sentence.contains(needs_work) && !sentence.contains("  ") {
            return Self { text: Cow::Borrowed(sentence), origins: Vec::new() };
        }
        let (mut out, mut origins) = (String::with_capacity(sentence.len()), Vec::new());
        let mut rest = sentence.trim_start_matches(is_blank);
        while !rest.is_empty() {
            let start = sentence.len() - rest.len();
            let (word, after) = rest.split_at(rest.find(is_blank).unwrap_or(rest.len()));
            rest = after.trim_start_matches(is_blank);
            let gap = &after[..after.len() - rest.len()];
            for (at, c) in word.char_indices().filter(|&(_, c)| c != '\u{ad}') {
                if is_ligature(c) {
                    out.push_str(LIGATURES[c as usize - 0xfb00])
                } else {
                    out.push(c)
                }
                origins.resize(out.len(), start + at..start + at + c.len_utf8());
            }
            let broken = word.strip_suffix(['-', '‐']).filter(|start| !start.is_empty() && gap.contains(is_line_break));
            if let Some(start) = broken {
                let syllable = start.ends_with(char::is_lowercase) && rest.starts_with(char::is_lowercase);
                if syllable && !start.contains(['-', '‐']) && !listed(KEEP_HYPHEN, start) {
                    out.pop();
                }
            } else if !rest.is_empty() && !word.ends_with('\u{ad}') && gap.contains(char::is_whitespace) {
                out.push(' ');
            }
            origins.resize(out.len(), start + word.len()..start + word.len() + gap.len());
        }
        Self { text: Cow::Owned(out), origins }
    }

    /// The part of the sentence that these bytes, of which there is at least one, came from.
    pub fn origin(&self, span: Range<usize>) -> Range<usize> {
        if self.origins.is_empty() { span } else { self.origins[span.start].start..self.origins[span.end - 1].end }
    }
}
