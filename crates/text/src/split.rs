//! Finds where scientific sentences end. Each decision reads a bounded stretch, so time is linear.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use crate::abbreviations::{self, Abbreviation, may_precede_a_name, opens_sentences, takes_a_letter};
use crate::headings::opens_glued;
use crate::{heading_roles, is_blank, is_line_break, listed};

/// Characters read on either side of a stop.
const CONTEXT: usize = 80;
/// Bytes in the longest aside. Brackets further apart than this are taken to be unpaired.
pub const LONGEST_ASIDE: usize = 300;
const BULLETS: [char; 6] = ['•', '◦', '▪', '●', '■', '‣'];

/// The sentences of `text`, trimmed. In order, they cover all of it but the white space.
pub fn split(text: &str) -> Vec<Range<usize>> {
    let caseless = !text.chars().any(char::is_uppercase);
    let mut asides = asides(text).into_iter().peekable();
    let mut spans = Vec::new();
    let (mut start, mut at) = (after_blanks(text, 0), 0);
    while let Some(c) = text[at..].chars().next() {
        let (end, ends) = if is_stop(c) {
            let end = end_of_stop(text, at);
            while asides.next_if(|aside| aside.end <= end).is_some() {}
            let in_aside = asides.peek().is_some_and(|aside| aside.start < at && aside.start > start);
            (end, !in_aside && Stop::new(text, start, at, end).ends_sentence(caseless))
        } else if is_blank(c) {
            let end = after_blanks(text, at);
            (end, start < at && layout_ends_sentence(&text[start..at], &text[at..end], &text[end..]))
        } else {
            (at + c.len_utf8(), false)
        };
        if ends {
            spans.extend(trimmed(text, start..end));
            start = after_blanks(text, end);
        }
        at = end;
    }
    spans.extend(trimmed(text, start..text.len()));
    spans
}

/// `span` without the white space at its ends, unless nothing is left.
pub(crate) fn trimmed(text: &str, span: Range<usize>) -> Option<Range<usize>> {
    let end = span.start + text[span.clone()].trim_end_matches(is_blank).len();
    (end > span.start).then(|| after_blanks(text, span.start)..end)
}

pub(crate) fn after_blanks(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start_matches(is_blank).len()
}

fn is_stop(c: char) -> bool {
    matches!(c, '.' | '?' | '!' | '…') || is_wide_stop(c)
}

fn is_wide_stop(c: char) -> bool {
    matches!(c, '。' | '？' | '！')
}

fn is_closer(c: char) -> bool {
    matches!(c, ')' | ']' | '"' | '\'' | '”' | '’' | '»' | '）' | '」')
}

fn is_opener(c: char) -> bool {
    matches!(c, '(' | '[' | '"' | '\'' | '“' | '‘' | '«')
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c)
}

/// The outermost short stretches in brackets, in order.
pub fn asides(text: &str) -> Vec<Range<usize>> {
    let (mut open, mut asides) = (Vec::new(), Vec::<Range<usize>>::new());
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'[' => open.push(at),
            b')' | b']' => {
                if let Some(start) = open.pop().filter(|start| at - start <= LONGEST_ASIDE) {
                    while asides.pop_if(|inner| inner.start > start).is_some() {}
                    asides.push(start..at + 1);
                }
            }
            _ => {}
        }
    }
    asides
}

/// Whether white space alone parts two sentences: a blank line, or the next item of a list.
fn layout_ends_sentence(before: &str, gap: &str, after: &str) -> bool {
    if gap == " " {
        return after.starts_with(BULLETS) && before.ends_with(|c: char| c.is_alphabetic() || c == ':' || c == ';');
    }
    let breaks = gap.chars().filter(|&c| is_line_break(c)).count() - gap.matches("\r\n").count();
    let item = after.starts_with(BULLETS)
        || ["- ", "* ", "– "]
            .iter()
            .any(|mark| after.strip_prefix(mark).is_some_and(|s| s.starts_with(char::is_uppercase)));
    // A PDF's column or page may end in mid-sentence, and leave a blank line there.
    let continues = after.starts_with(char::is_lowercase) || before.ends_with([',', '-', '\u{ad}']);
    (breaks > 0 && item) || ((breaks > 1 || gap.contains('\u{2029}')) && !continues)
}

/// The end of the stops at `at`, with the quotes, brackets and citation marks that cling to them.
fn end_of_stop(text: &str, at: usize) -> usize {
    let rest = text[at..].trim_start_matches(is_stop).trim_start_matches(is_closer);
    // Some exports join an abstract's sections with a comma: "were seen., We conclude".
    let rest = rest.strip_prefix(',').filter(|rest| rest.starts_with(' ')).unwrap_or(rest);
    let rest = rest.trim_start_matches(|c| "⁰¹²³⁴⁵⁶⁷⁸⁹⁻*†‡".contains(c));
    let numbers = |text: &str| {
        let len =
            text.chars().take(CONTEXT).take_while(|&c| c.is_ascii_digit() || ",-–".contains(c)).map(char::len_utf8);
        if text.starts_with(|c: char| c.is_ascii_digit()) { len.sum() } else { 0 }
    };
    let bracketed = rest.trim_prefix(' ').strip_prefix('[').and_then(|inside| {
        let len = inside.bytes().take(CONTEXT).position(|byte| byte == b']')?;
        inside[..len].split(' ').all(|part| numbers(part) == part.len()).then(|| &inside[len + 1..])
    });
    // Superscripts lose their height when pasted: "after stroke.3,4 Few trials".
    let after_word = text[..at].chars().rev().take(3).filter(|c| c.is_lowercase()).count() == 3;
    let bare = after_word.then_some(&rest[numbers(rest)..]);
    let cited = bracketed.or(bare).filter(|after| {
        let next = after.strip_prefix(is_blank).map(|next| &next[after_blanks(next, 0)..]);
        after.is_empty() || next.is_some_and(|next| next.is_empty() || next.starts_with(char::is_uppercase))
    });
    text.len() - cited.unwrap_or(rest).len()
}

/// A possible end of a sentence.
struct Stop<'a> {
    /// The end of the sentence so far.
    before: &'a str,
    /// Whether `before` is all of it.
    whole: bool,
    /// The stop, with what clings to it.
    mark: &'a str,
    spaced: bool,
    /// The start of what follows.
    after: &'a str,
}

impl<'a> Stop<'a> {
    fn new(text: &'a str, start: usize, at: usize, end: usize) -> Self {
        let from = text[start..at].char_indices().rev().nth(CONTEXT).map_or(start, |(from, _)| start + from);
        let next = after_blanks(text, end);
        let to = text[next..].char_indices().nth(CONTEXT).map_or(text.len(), |(to, _)| next + to);
        Self {
            before: &text[from..at],
            whole: from == start,
            mark: &text[at..end],
            spaced: next > end,
            after: &text[next..to],
        }
    }

    fn ends_sentence(&self, caseless: bool) -> bool {
        if self.mark.contains(is_wide_stop) {
            return true;
        }
        let next = self.next_word();
        if self.before.is_empty() || self.after.starts_with([',', ';', ':', ')', ']', '.', '%', '=', '<', '>', '±']) {
            return false;
        }
        if !self.spaced && !self.lost_its_space() {
            return false;
        }
        // "mRNA", "p53" and "β-Blockers" open sentences as they are.
        let lower_case = next.starts_with(|c: char| c.is_ascii_lowercase() || ('ß'..='ÿ').contains(&c))
            && !next.contains(|c: char| c.is_uppercase() || c.is_ascii_digit())
            && !self.heading_follows();
        if (!self.mark.starts_with('.') && !self.mark.ends_with(',')) || self.mark.starts_with("..") {
            return caseless || !lower_case;
        }
        let (earlier, word) = last_word(self.before);
        let capital = next.starts_with(char::is_uppercase);
        let opener = (capital || caseless) && (opens_sentences(next) || self.heading_follows());
        if self.mark.contains(is_closer) && !self.mark.ends_with(',') {
            return (caseless || !lower_case) && (capital || abbreviations::kind(word).is_none());
        }
        if self.mark.ends_with(',') {
            return capital && self.mark == ".," && word.len() != 1 && abbreviations::kind(word).is_none();
        }
        if word.chars().count() == 1 && word.starts_with(char::is_uppercase) {
            return self.after_capital_letter(earlier, capital, opener);
        }
        match abbreviations::kind(word) {
            Some(Abbreviation::Leading | Abbreviation::Title) => false,
            // After a number, "min." and "sec." are units.
            Some(Abbreviation::Numbering) if earlier.trim_end().ends_with(|c: char| c.is_ascii_digit()) => capital,
            Some(Abbreviation::Numbering) => {
                opener
                    || (capital
                        && next.len() > 1
                        && next.contains(char::is_lowercase)
                        && !next.contains(char::is_numeric))
            }
            Some(Abbreviation::Closing) => opener || (capital && !self.after.starts_with(is_opener)),
            Some(Abbreviation::Name) => opener,
            None if self.numbers_an_item(earlier, word) => false,
            None if word == "0" && self.after.starts_with(|c: char| c.is_ascii_digit()) => false,
            None if lower_case => {
                // A short word before a lower-case one may be an abbreviation that the lists lack.
                let short = if caseless {
                    1
                } else if opens_sentences(next) {
                    4
                } else {
                    6
                };
                word.len() > short || (word.is_empty() && opens_sentences(next))
            }
            None => true,
        }
    }

    fn next_word(&self) -> &'a str {
        let after = self.after.trim_start_matches(is_opener);
        let word = &after[..after.find(|c| !is_word_part(c) && c != '-').unwrap_or(after.len())];
        word.trim_end_matches('-')
    }

    fn heading_follows(&self) -> bool {
        let marked = self.after.strip_prefix('[').map_or(self.after.split_once(':'), |rest| rest.split_once(']'));
        opens_glued(self.after) || marked.is_some_and(|(phrase, _)| heading_roles(phrase).is_some())
    }

    /// "groups.The gain", but not "ClinicalTrials.gov", "p.Gly138Ser" or "example.org/a.Html".
    fn lost_its_space(&self) -> bool {
        let token = self.before.rsplit(is_blank).next().unwrap_or_default();
        let next = self.next_word();
        let address = token.contains("://") || token.contains('@') || token.contains("www.");
        let ordinary = next.chars().skip(1).all(|c| !c.is_uppercase() && !c.is_numeric())
            && (next.len() > 2 || opens_sentences(next))
            && !listed("gov com org net edu", next)
            && !self.after.strip_prefix(next).is_some_and(|rest| rest.starts_with(['.', '/', '(']));
        let (_, word) = last_word(token);
        let finished = word.chars().count() != 1 || word.starts_with(char::is_numeric);
        self.after.starts_with(char::is_uppercase) && (self.heading_follows() || (finished && ordinary && !address))
    }

    /// "vitamin D. Supplements" ends a sentence; "R. T. Imbrogno" and "E. coli" do not.
    fn after_capital_letter(&self, earlier: &str, capital: bool, opener: bool) -> bool {
        let another_initial = self.next_word().chars().count() == 1 && self.after.chars().nth(1) == Some('.');
        if !earlier.is_empty() && !earlier.ends_with(|c| is_blank(c) || is_opener(c)) {
            return capital; // The letter is part of something: "4 °C", "mmol/L".
        }
        let earlier = earlier.trim_end_matches(is_blank);
        let (before_previous, previous) = last_word(earlier);
        if takes_a_letter(previous) {
            return capital || self.after.starts_with(char::is_numeric);
        }
        let lettered_pair = previous == "and" && last_word(before_previous.trim_end()).1.chars().count() == 1;
        let in_name = earlier.is_empty()
            || earlier.ends_with(['.', '(', ',', ':'])
            || (previous.starts_with(char::is_uppercase) && previous.contains(char::is_lowercase))
            || (may_precede_a_name(previous) && !lettered_pair);
        capital && !another_initial && (opener || !in_name)
    }

    /// "Aims: 1. To count; 2. To date."
    fn numbers_an_item(&self, earlier: &str, word: &str) -> bool {
        let number = (1..=2).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_digit());
        let opens = earlier.trim_end_matches(is_blank);
        let after_mark = opens.len() < earlier.len() && (opens.ends_with([':', ';']) || opens.ends_with("; and"));
        let opens_list = word == "1" || !opens.ends_with(':');
        (number || listed("i ii iii iv", word))
            && ((opens.is_empty() && self.whole) || (after_mark && opens_list) || earlier.ends_with(is_line_break))
            && !opens.ends_with(|c: char| c.is_alphabetic() && !after_mark)
    }
}

/// Splits off the word that ends `text`, with the stops inside it, as in "e.g".
fn last_word(text: &str) -> (&str, &str) {
    let earlier = text.trim_end_matches(|c| is_word_part(c) || c == '.');
    text.split_at(earlier.len())
}
