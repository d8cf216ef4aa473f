//! Sentences and headings, as spans of the original text. Every offset here counts bytes.

mod abbreviations;
mod clean;
mod headings;
pub mod language;
mod role;
mod split;

pub use clean::{Cleaned, clean};
pub use headings::{Sentence, heading_roles, sentences};
pub use role::{Role, Roles};
pub use split::{LONGEST_ASIDE, asides, split};

/// White space, and the invisible characters that editors and web pages leave in text.
fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Whether `word` is in a space-separated list, in any letter case.
fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry.eq_ignore_ascii_case(word))
}

/// Turns byte offsets into `text`, given in rising order, into offsets in code points.
pub fn code_points(text: &str) -> impl FnMut(usize) -> usize {
    let (mut byte, mut point) = (0, 0);
    move |offset| {
        point += text[byte..offset].chars().count();
        byte = offset;
        point
    }
}
