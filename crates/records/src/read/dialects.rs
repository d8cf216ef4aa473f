//! The formats that put a tag before each field: RIS, MEDLINE, EndNote and Web of Science.

use super::{Line, Lines};
use crate::Origin;

pub struct Dialect {
    pub origin: Origin,
    /// A line's tag and value, unless it only continues the line above.
    pub split: fn(&str) -> Option<(&str, &str)>,
    /// The tag that opens a record.
    pub first: &'static str,
    /// Whether `ER` ends a record. If not, the next record does.
    pub has_end: bool,
    /// Whether the exporter broke long lines. If not, a break is the text's own.
    pub wraps: fn(tag: &str) -> bool,
}

static RIS: Dialect = Dialect { origin: Origin::Ris, split: split_ris, first: "TY", has_end: true, wraps: |_| false };

pub static MEDLINE: Dialect =
    Dialect { origin: Origin::Medline, split: split_medline, first: "PMID", has_end: false, wraps: |_| true };

static ENDNOTE: Dialect =
    Dialect { origin: Origin::Endnote, split: split_endnote, first: "%0", has_end: false, wraps: |_| false };

static WEB_OF_SCIENCE: Dialect = Dialect {
    origin: Origin::WebOfScience,
    split: split_web_of_science,
    first: "PT",
    has_end: true,
    wraps: |tag| !["AU", "AF", "BA", "BE", "BF", "CA", "GP", "C1", "CR"].contains(&tag),
};

/// The dialect whose record opens on line `index`. One tagged line could be chance, so the next must be tagged too.
pub fn opened_at(lines: &mut Lines, index: usize) -> Option<&'static Dialect> {
    let line = lines.peek(index)?.content();
    if line.eq_ignore_ascii_case("ER  -") {
        return Some(&RIS);
    }
    let opens = |dialect: &&Dialect| {
        (dialect.split)(line).is_some_and(|(tag, value)| match dialect.origin {
            Origin::WebOfScience => tag == "PT" && value.len() == 1 || tag == "FN",
            Origin::Endnote => ["%0", "%A", "%T"].contains(&tag),
            _ => tag.eq_ignore_ascii_case(dialect.first),
        })
    };
    let dialect = [&RIS, &MEDLINE, &ENDNOTE, &WEB_OF_SCIENCE].into_iter().find(opens)?;
    let next = (index + 1..index + 4).find_map(|next| {
        let line = lines.peek(next)?.content();
        (!line.is_empty()).then(|| (dialect.split)(line).is_some())
    });
    next?.then_some(dialect)
}

/// ERIC and others write MEDLINE's layout with no PMID.
pub fn is_medline_text(line: &Line) -> bool {
    line.text.starts_with("TI  - ") || line.text.starts_with("AB  - ")
}

/// A word, the number of spaces between it and a dash, and what follows the dash.
fn around_dash(line: &str) -> Option<(&str, usize, &str)> {
    let (tag, rest) = line.split_at(line.bytes().take(6).take_while(u8::is_ascii_alphanumeric).count());
    let dash = rest.trim_start();
    let value = dash.strip_prefix(['-', '–'])?;
    let gap = rest[..rest.len() - dash.len()].chars().count();
    tag.starts_with(char::is_alphabetic).then_some((tag, gap, value))
}

fn is_set_off(value: &str) -> bool {
    value.is_empty() || value.starts_with(char::is_whitespace)
}

fn is_capitals(tag: &str) -> bool {
    !tag.contains(char::is_lowercase)
}

/// A continuation is not indented, and may open with `UK-wide` or `UK - and`.
fn split_ris(line: &str) -> Option<(&str, &str)> {
    let (tag, gap, value) = around_dash(line.trim_start())?;
    let is_tag = match (tag.len(), gap) {
        (2, 2..) => is_capitals(tag) || is_set_off(value),
        (3..=5, 2..) => is_capitals(tag) && is_set_off(value),
        _ => is_set_off(value) && (Origin::Ris.knows(tag) || ["ER", "N1", "DB"].contains(&tag)),
    };
    is_tag.then(|| (tag, value.trim_start()))
}

fn split_medline(line: &str) -> Option<(&str, &str)> {
    let (tag, gap, value) = around_dash(line)?;
    let is_tag = if is_capitals(tag) { tag.len() > 1 && (gap > 0 || tag.len() > 3) } else { gap > 1 || tag == "pmid" };
    (is_tag && is_set_off(value)).then(|| (tag, value.trim_start()))
}

fn split_endnote(line: &str) -> Option<(&str, &str)> {
    let (tag, value) = line.split_at_checked(2)?;
    (matches!(tag.as_bytes(), [b'%', letter] if letter.is_ascii_graphic()) && is_set_off(value))
        .then(|| (tag, value.trim_start()))
}

fn split_web_of_science(line: &str) -> Option<(&str, &str)> {
    let (tag, value) = line.split_at_checked(2)?;
    // After a tab, this would be the header of the same exporter's table.
    let is_tag = matches!(tag.as_bytes(), [b'A'..=b'Z', b'A'..=b'Z' | b'0'..=b'9']) && !value.starts_with('\t');
    (is_tag && is_set_off(value)).then(|| (tag, value.trim_start()))
}
