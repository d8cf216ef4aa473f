//! Finds where a heading with no punctuation ends and its sentence starts: "Methods We enrolled".

use super::{LONGEST, heading_roles};
use crate::role::Roles;
use crate::{is_blank, listed};

/// Headings that are whole in one word, and seldom the first word of a sentence.
const MAIN: &str = "background introduction objective objectives aim aims purpose method methods results findings \
    conclusion conclusions discussion interpretation";
/// Alone, these are the start of a name far more often than a heading: "Treatment A", "Type II".
const NAMING: &str = "cohort cohorts control experiment protocol treatment type";
/// Before one digit, so are these: "Case 2".
const NUMBERED: &str = "aim case hypothesis patient question recommendation";
/// Before an age or a time, these are the sentence's subject: "Patients 65 or older".
const AGED: &str = "animals outcomes participants patients subjects";

/// The heading that opens `line`, which is the start of `text`.
pub(super) fn run_in<'a>(text: &str, line: &'a str) -> Option<(&'a str, Roles)> {
    let mut found: Option<(&str, Roles)> = None;
    for at in word_ends(text).take_while(|&at| at <= line.len()).take(8) {
        let phrase = &line[..at];
        let Some(roles) = may_precede(phrase, &text[at..]).then(|| heading_roles(phrase)).flatten() else { continue };
        // The sentence may open with words of headings: "Objective To review 20", "Results Overall 20".
        if found.is_none() || !ends_in_lower_case(phrase) {
            found = Some((phrase, roles));
        }
        let next = line[at..].split_whitespace().next().unwrap_or_default();
        let leaves_capitals = !phrase.contains(char::is_lowercase) && next.contains(char::is_lowercase);
        // "Background Type 2 diabetes" does not go on, but "Background Data" and "Aims Of The Study" do.
        let is_whole = match is_main(phrase) {
            true => !listed("and data of or", next),
            false => phrase.ends_with(['s', 'S']) && !listed("and for in of or to", next),
        };
        if ends_in_lower_case(phrase) || leaves_capitals || is_whole {
            break;
        }
    }
    found
}

/// Whether `text` opens with a heading that has no space after it, as markup leaves it: "MethodsWe", "Results183".
pub(crate) fn opens_glued(text: &str) -> bool {
    run_in(text, text.split(is_blank).next().unwrap_or_default())
        .is_some_and(|(phrase, _)| !text[phrase.len()..].starts_with(is_blank))
}

/// Where a word ends at a space, or runs into the next.
fn word_ends(text: &str) -> impl Iterator<Item = usize> {
    let text = &text[..text.floor_char_boundary(LONGEST)];
    let ends = move |&(at, c): &(usize, char)| {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let opens_word = after.starts_with(|next: char| next.is_ascii_lowercase() || (c, next) == ('A', ' '));
        match c {
            _ if c.is_ascii_lowercase() || !before.ends_with(char::is_alphabetic) => false,
            ' ' => true,
            _ if c.is_uppercase() && (opens_word || before.ends_with(char::is_lowercase)) => true,
            // "METHODSCT" has a plural.
            _ => is_main(before) && (c != 'S' || before.ends_with('S')),
        }
    };
    text.char_indices().filter(ends).map(|(at, _)| at)
}

/// Whether `phrase` could be a heading with only white space between it and `rest`.
pub(super) fn may_precede(phrase: &str, rest: &str) -> bool {
    phrase.starts_with(char::is_uppercase)
        && !["A ", "Our ", "The ", "This "].iter().any(|word| phrase.starts_with(word))
        && (starts_afresh(rest) || (is_main(phrase) && starts_oddly(rest)))
        && !opens_its_sentence(phrase, rest)
}

fn is_main(phrase: &str) -> bool {
    listed(MAIN, last_word(phrase))
}

/// Whether the sentence needs these words of a heading.
fn opens_its_sentence(phrase: &str, rest: &str) -> bool {
    let rest = opening(rest);
    let is_digit = |c: char| c.is_ascii_digit();
    let numbered = rest.strip_prefix(is_digit).is_some_and(|rest| rest.starts_with([' ', ':', ',']));
    let mut words = rest.split(is_blank).filter(|word| !word.starts_with(is_digit) && !listed("and or to", word));
    let aged = rest.starts_with(is_digit)
        && words.next().is_some_and(|word| listed("days weeks months years older younger over under", word));
    listed(NAMING, phrase) || (numbered && listed(NUMBERED, phrase)) || (aged && listed(AGED, last_word(phrase)))
}

/// Whether a sentence starts with neither a capital nor a number: "(1) To", "“Airwave”", "[18F]FDG", "mRNA", "β-Blockers".
fn starts_oddly(rest: &str) -> bool {
    let word = first_word(rest);
    ["(1)", "(a)", "(A)", "(i)", "a)", "i)"].iter().any(|item| word.starts_with(item))
        || word.starts_with(|c| matches!(c, '"' | '\'' | '“' | '‘' | 'α'..='ω'))
        || (word.starts_with('[') && word.contains(char::is_uppercase))
        || (word.starts_with(char::is_lowercase) && !continues(word))
}

pub(super) fn starts_afresh(rest: &str) -> bool {
    rest.trim_start_matches(is_blank).starts_with(|c: char| c.is_uppercase() || c.is_numeric())
}

/// Whether an ordinary word in lower case comes next.
pub(super) fn continues(rest: &str) -> bool {
    let word = first_word(rest);
    word.starts_with(char::is_lowercase) && !word.contains(|c: char| c.is_uppercase() || c.is_numeric())
}

pub(super) fn ends_in_lower_case(phrase: &str) -> bool {
    last_word(phrase).starts_with(char::is_lowercase)
}

/// The first few words, which are all that any decision reads.
fn opening(rest: &str) -> &str {
    let rest = rest.trim_start_matches(is_blank);
    &rest[..rest.floor_char_boundary(60)]
}

fn first_word(rest: &str) -> &str {
    opening(rest).split(is_blank).next().unwrap_or_default()
}

fn last_word(phrase: &str) -> &str {
    phrase.rsplit(is_blank).next().unwrap_or(phrase)
}
