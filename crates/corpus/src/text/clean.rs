//! The paper's rules: formulas, Hanja and special characters go where the meaning survives, and so do short sentences.

use std::borrow::Cow;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::report::Report;
use crate::is_hangul;

/// A sentence must have more characters than this, spaces included.
const SHORT: usize = 10;
/// Bytes in the longest formula or label between marks.
const LONGEST_INSERT: usize = 200;
/// What a bracket says when it only numbers a formula, a table or a paragraph.
const LABELS: [&str; 7] = ["", "수학식", "화학식", "반응식", "구조식", "식", "표"];
/// What KIPRIS leaves where a formula was a picture.
const IMAGE: &str = "이미지";

#[derive(Clone, Copy)]
pub enum Rule {
    Markup,
    Formula,
    Hanja,
    Special,
    Short,
    HeldOut,
}

pub const RULES: [&str; 6] = [
    "formulas and tables in markup",
    "formulas and their labels in text",
    "Hanja that gloss a word",
    "special characters",
    "sentences of 10 characters or fewer",
    "sentences that are held out",
];

/// One line in NFC with single spaces, without what no sentence needs.
pub fn paragraph(text: &str, report: &mut Report) -> String {
    let has_others = text.bytes().fold(false, |found, byte| found | opens_other(byte));
    let composed =
        !has_others || is_nfc_quick(text.chars().filter(|&c| !c.is_ascii() && !is_hangul(c))) == IsNormalized::Yes;
    let text = if composed { Cow::Borrowed(text) } else { Cow::Owned(text.nfc().collect()) };
    let (mut line, mut rest) = (String::with_capacity(text.len()), &*text);
    loop {
        if line.is_empty() || line.ends_with(' ') {
            rest = rest.trim_start_matches(' ');
        }
        let (plain, others) = rest.split_at(plain_bytes(rest.as_bytes()));
        line.push_str(plain);
        let Some(c) = others.chars().next() else { break };
        let (len, rule, replacement) = rewrite(c, others, &line);
        rule.inspect(|&rule| report.count(rule, &others[..len]));
        line.extend(replacement.filter(|&c| c != ' ' || !(line.is_empty() || line.ends_with(' '))));
        rest = &others[len..];
    }
    line.truncate(line.trim_end().len());
    line
}

/// Whether a byte opens a character that is neither ASCII nor among the Hangul.
fn opens_other(byte: u8) -> bool {
    (byte >= 0xc0) & (byte.wrapping_sub(0xea) > 3)
}

/// How many of the first bytes need no work. Nearly all do not, so they are tested a vector at a time.
fn plain_bytes(bytes: &[u8]) -> usize {
    const VECTOR: usize = 16;
    let needs_work = |(&byte, &next): (&u8, &u8)| {
        // A bracket around a number or a Latin word stays as it is.
        let is_kept = (next.wrapping_sub(b'0') < 10) | ((next | 0x20).wrapping_sub(b'a') < 26);
        let opens = (byte == b'(') & !is_kept | (byte == b'[') | (byte == b'$');
        opens_other(byte) | (byte < b' ') | (byte == 0x7f) | opens | (byte == b' ') & (next == b' ')
    };
    let mut start = 0;
    while let Some(block) = bytes[start..].first_chunk::<{ VECTOR + 1 }>()
        && !block.iter().zip(&block[1..]).fold(false, |found, pair| found | needs_work(pair))
    {
        start += VECTOR;
    }
    let nexts = bytes.iter().skip(start + 1).chain(b".");
    bytes[start..].iter().zip(nexts).position(needs_work).map_or(bytes.len(), |offset| start + offset)
}

/// How many bytes of `text`, which starts with `c`, to replace, by what rule, and with what.
fn rewrite(c: char, text: &str, before: &str) -> (usize, Option<Rule>, Option<char>) {
    let near = &text[c.len_utf8()..text.floor_char_boundary(LONGEST_INSERT)];
    let up_to = |closer: char| {
        near.split_once(closer).map(|(inside, _)| (inside, c.len_utf8() + inside.len() + closer.len_utf8()))
    };
    match c {
        '(' | '（' if before.trim_end().ends_with(is_hangul) => {
            let after = near.trim_start_matches(|c| is_hanja(c) || matches!(c, ' ' | ',' | '·'));
            let gloss = &near[..near.len() - after.len()];
            let (len, has_hanja) = (c.len_utf8() + gloss.len(), gloss.contains(is_hanja));
            match after.chars().next() {
                Some(closer @ (')' | '）')) => {
                    (len + closer.len_utf8(), Some(if has_hanja { Rule::Hanja } else { Rule::Special }), None)
                }
                Some(_) if has_hanja && gloss.trim_end().ends_with(',') => (len, Some(Rule::Hanja), Some('(')),
                _ => (c.len_utf8(), None, Some('(')),
            }
        }
        '[' if let Some((_, len)) = up_to(']').filter(|(inside, _)| is_label(inside, before)) => {
            (len, Some(Rule::Formula), Some(' '))
        }
        '【' if let Some((_, len)) = up_to('】') => (len, Some(Rule::Special), Some(' ')),
        '$' if let Some((_, len)) = up_to('$').filter(|(inside, _)| inside.contains(['\\', '^', '_'])) => {
            (len, Some(Rule::Formula), Some(' '))
        }
        '！'..='～' => (c.len_utf8(), None, char::from_u32(c as u32 - 0xfee0)),
        _ if c.is_whitespace() => (c.len_utf8(), None, Some(' ')),
        '\u{ad}' | '\u{200b}' | '\u{feff}' | '®' | '™' => (c.len_utf8(), Some(Rule::Special), None),
        _ if is_ornament(c) => (c.len_utf8(), Some(Rule::Special), Some(' ')),
        _ => (c.len_utf8(), None, Some(c)),
    }
}

/// "화학식 1", or a paragraph's "0012". A label that the sentence refers to has a particle after it, and stays.
fn is_label(inside: &str, before: &str) -> bool {
    let name = inside.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
    let stands_alone = !before.trim_end().ends_with(is_hangul) || before.ends_with("다 ");
    let numbered =
        if name.is_empty() { inside.len() >= 4 && inside.starts_with('0') } else { name.len() < inside.len() };
    inside == IMAGE || (stands_alone && numbered && LABELS.contains(&name.trim()))
}

fn is_hanja(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3134f}')
}

/// Bullets, boxes, dingbats, emoji, control characters and private ones. Units, arrows and operators have meaning.
fn is_ornament(c: char) -> bool {
    c.is_control()
        || matches!(c, '•' | '‣' | '※' | '¶' | '†' | '‡' | '\u{2500}'..='\u{27bf}' | '\u{e000}'..='\u{f8ff}' | '\u{fffd}' | '\u{1f000}'..='\u{1faff}')
}

/// The rule that drops a whole sentence, if any does.
pub fn refusal(sentence: &str) -> Option<Rule> {
    let is_formula = || {
        let words =
            sentence.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 3 || word.contains(is_hangul));
        3 * words.map(str::len).sum::<usize>() < sentence.len()
    };
    if sentence.chars().nth(SHORT).is_none() {
        Some(Rule::Short)
    } else {
        (!sentence.ends_with('.') && sentence.contains('=') && is_formula()).then_some(Rule::Formula)
    }
}
