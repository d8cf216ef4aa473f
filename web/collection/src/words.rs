//! Text as the search sees it: words without case, accents or punctuation, each after one space.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// Adds each word of `text` to `out`, after a space, and tells `found` its bytes in `text`. `extra` counts as a letter.
pub fn fold(text: &str, extra: Option<char>, out: &mut String, mut found: impl FnMut(Range<usize>)) {
    let mut start = None;
    for (at, c) in text.char_indices() {
        let is_letter = c.is_alphanumeric() || Some(c) == extra;
        // Chinese and Japanese have no spaces, so each of their characters is a word.
        let alone = is_letter && ('\u{3040}'..'\u{a000}').contains(&c);
        if !is_letter && !c.is_ascii() && (is_combining_mark(c) || c == '\u{ad}') {
            continue;
        }
        if let Some(start) = start.take_if(|_| alone || !is_letter) {
            found(start..at);
        }
        if is_letter {
            if start.is_none() {
                out.push(' ');
            }
            if alone {
                found(at..at + c.len_utf8())
            } else {
                start = start.or(Some(at))
            }
            push_folded(c, out);
        }
    }
    if let Some(start) = start {
        found(start..text.len());
    }
}

fn push_folded(c: char, out: &mut String) {
    if c.is_ascii() {
        return out.push(c.to_ascii_lowercase());
    }
    decompose_compatible(c, |part| out.extend(part.to_lowercase().filter(|part| part.is_alphanumeric())));
}
