//! Finds where Korean sentences end, by rules that follow KSS.

use std::cell::LazyCell;
use std::ops::Range;

use crate::is_hangul;

/// The last syllables of the endings that close a sentence, even with no space after the stop.
const FINALS: [char; 7] = ['다', '요', '까', '죠', '함', '됨', '음'];
/// Letters that number the items of a list, and the names of initials, as in "엠. 아비움".
const ITEMS: &str = "가나다라마바사아자차카타파하엠이비씨피";
/// What carries a quotation on into the sentence around it.
const QUOTING: [&str; 8] = ["라고 ", "고 ", "라는 ", "는 ", "라며 ", "며 ", "하고 ", "라 "];

/// The sentences of one line, without the spaces between them.
pub fn split(line: &str) -> Vec<Range<usize>> {
    // Few lines need these.
    let asides = LazyCell::new(|| imrad_text::asides(line));
    let (mut spans, mut start, mut end) = (Vec::new(), 0, 0);
    for at in memchr::memchr3_iter(b'.', b'?', b'!', line.as_bytes()) {
        if at < end {
            continue;
        }
        let after = line[at..].trim_start_matches(['.', '?', '!']).trim_start_matches(is_closer);
        end = line.len() - after.len();
        let in_aside = || {
            asides
                .get(asides.partition_point(|aside| aside.end <= end))
                .is_some_and(|aside| start < aside.start && aside.start < at)
        };
        if !after.is_empty()
            && ends_sentence(&line[start..at], &line[at..end], after)
            && !(closes_a_bracket(after) && in_aside())
        {
            spans.push(start..end);
            start = line.len() - after.trim_start().len();
        }
    }
    spans.extend((start < line.len()).then_some(start..line.len()));
    spans
}

/// Whether a bracket closes soon in `text` that did not open in it.
fn closes_a_bracket(text: &str) -> bool {
    let near = &text.as_bytes()[..text.len().min(imrad_text::LONGEST_ASIDE)];
    let mut openers = memchr::memchr2_iter(b'(', b'[', near);
    memchr::memchr2_iter(b')', b']', near).any(|closer| openers.next().is_none_or(|opener| closer < opener))
}

fn is_closer(c: char) -> bool {
    matches!(c, ')' | ']' | '"' | '\'' | '”' | '’' | '」' | '』' | '》' | '〉')
}

fn ends_sentence(before: &str, mark: &str, after: &str) -> bool {
    let mut word = before.chars().rev().take_while(|&c| c != ' ');
    let (Some(last), is_alone) = (word.next(), word.next().is_none()) else {
        return before.trim_end().ends_with(FINALS);
    };
    let Some(next) = after.strip_prefix(' ') else {
        let opens = |c: char| c.is_alphanumeric() || "([".contains(c);
        return mark == "." && FINALS.contains(&last) && !is_alone && after.starts_with(opens);
    };
    if mark.ends_with(is_closer) && QUOTING.iter().any(|word| next.starts_with(word)) {
        return false;
    }
    if is_hangul(last) {
        return !(is_alone && ITEMS.contains(last));
    }
    // After a number, a stop is part of a date or of an item's number, and after a short word of an abbreviation.
    let letters = before.chars().rev().take(5).take_while(|c| c.is_ascii_lowercase()).count();
    (is_closer(last) || letters == 5 || mark != ".") && !next.starts_with(|c: char| c.is_ascii_lowercase() || c == ',')
}
