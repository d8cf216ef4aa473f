//! Undoes what a PDF does to words, for the model's eyes only.

use std::borrow::Cow;

use crate::{is_blank, is_line_break, listed};

/// First halves of compounds, whose hyphen is real even at the end of a line.
const KEEP_HYPHEN: &str = "all case cost cross dose double first follow high long low non open placebo population second \
    self short single two three well";

/// The letters of U+FB00 onwards.
const LIGATURES: [&str; 7] = ["ff", "fi", "fl", "ffi", "ffl", "st", "st"];

/// `sentence` on one line, with ligatures spelt out and broken words joined.
pub fn clean(sentence: &str) -> Cow<'_, str> {
    let is_ligature = |c| ('\u{fb00}'..='\u{fb06}').contains(&c);
    let needs_work = |c| (is_blank(c) && c != ' ') || is_ligature(c) || c == '\u{ad}';
    if !sentence.contains(needs_work) && !sentence.contains("  ") {
        return Cow::Borrowed(sentence);
    }
    let mut out = String::with_capacity(sentence.len());
    let mut rest = sentence.trim_start_matches(is_blank);
    while !rest.is_empty() {
        let (word, after) = rest.split_at(rest.find(is_blank).unwrap_or(rest.len()));
        rest = after.trim_start_matches(is_blank);
        let gap = &after[..after.len() - rest.len()];
        for c in word.chars().filter(|&c| c != '\u{ad}') {
            if is_ligature(c) { out.push_str(LIGATURES[c as usize - 0xfb00]) } else { out.push(c) }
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
    }
    Cow::Owned(out)
}
