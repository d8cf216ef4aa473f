//! Whether text is plainly not in a model's language. Languages are ISO 639-3 codes, such as `eng`.

use whatlang::{Detector, Lang};

use crate::listed;

/// Bytes that are read to tell a language.
const SAMPLE: usize = 2000;

/// Frequent in any English, and hardly words in another language.
const ENGLISH: &str = "the and with were that this from which are have been these than their";

/// Why a model should not label a text.
#[derive(Debug, PartialEq)]
pub enum Mismatch {
    NoWords,
    /// The English names of the text's language, if that is clear, and of the model's.
    Language {
        found: Option<&'static str>,
        expected: &'static str,
    },
}

impl std::fmt::Display for Mismatch {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::NoWords => write!(f, "There are no words to label."),
            Self::Language { found: Some(found), expected } => {
                write!(f, "This text looks like {found}, and the model reads only {expected}.")
            }
            Self::Language { found: None, expected } => {
                write!(f, "This text does not look like {expected}, the only language that the model reads.")
            }
        }
    }
}

/// The language of `text`, if that is clear.
pub fn detect(text: &str) -> Option<&'static str> {
    whatlang::detect(sample(text)).filter(|info| info.is_reliable()).map(|info| info.lang().code())
}

/// Checks `text` against the language of a model that has one. Doubt counts in the text's favour.
#[inline(never)]
pub fn check(text: &str, language: Option<&str>) -> Result<(), Mismatch> {
    if !text.contains(char::is_alphabetic) {
        return Err(Mismatch::NoWords);
    }
    let Some(expected) = language.and_then(Lang::from_code) else { return Ok(()) };
    let text = sample(text);
    let words = text.split_whitespace();
    // Nearly all input is English, and this is a hundred times as quick as the detector.
    if expected == Lang::Eng && 12 * words.clone().filter(|word| listed(ENGLISH, word)).count() >= words.count().max(1)
    {
        return Ok(());
    }
    let Some(best) = whatlang::detect(text).filter(|best| best.lang() != expected) else { return Ok(()) };
    // Kindred languages share the detector's confidence, so the best is tried against ours alone.
    let duel = Detector::with_allowlist(vec![best.lang(), expected]).detect(text);
    if best.script().langs().contains(&expected)
        && !duel.is_some_and(|duel| duel.lang() != expected && duel.is_reliable())
    {
        return Ok(());
    }
    Err(Mismatch::Language { found: best.is_reliable().then(|| best.lang().eng_name()), expected: expected.eng_name() })
}

fn sample(text: &str) -> &str {
    let from = text.find(char::is_alphabetic).unwrap_or(0);
    &text[from..text.floor_char_boundary(from + SAMPLE)]
}
