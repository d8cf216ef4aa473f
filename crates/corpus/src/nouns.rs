//! Mines the nouns that the dictionary lacks: compounds, and words that it does not know at all.

use anyhow::Result;
use lindera_segmenter::token::Token;

use crate::is_hangul;
use crate::morphemes::Morphemes;
use crate::vocabulary::Counts;

/// Common and proper nouns, their prefixes and suffixes, and unknown words.
const PARTS: [&str; 5] = ["NNG", "NNP", "XPN", "XSN", "UNKNOWN"];
/// The plural, which is a suffix but makes no new noun.
const PLURAL: &str = "들";
const MOST_SYLLABLES: usize = 12;
const MOST_NOUNS: usize = 100_000;

/// Counts each run of nouns with no space in it, and each unknown word.
pub fn count(line: &str, morphemes: &Morphemes, counts: &mut Counts) -> Result<()> {
    let tagged = |mut token: Token| {
        let tag = token.get_detail(0).and_then(|tag| PARTS.into_iter().find(|part| *part == tag));
        (
            token.byte_start..token.byte_end,
            tag.filter(|_| token.surface != PLURAL && token.surface.chars().all(is_hangul)),
        )
    };
    let tokens = Vec::from_iter(morphemes.cut(line)?.into_iter().map(tagged));
    for run in tokens.chunk_by(|a, b| a.1.is_some() && b.1.is_some() && a.0.end == b.0.start) {
        let noun = &line[run[0].0.start..run[run.len() - 1].0.end];
        let is_new = run.len() > 1 || run[0].1 == Some("UNKNOWN");
        if is_new && run[0].1 != Some("XSN") && (2..=MOST_SYLLABLES).contains(&noun.chars().count()) {
            *counts.entry(noun.into()).or_default() += 1;
        }
    }
    Ok(())
}

/// The commonest first.
pub fn choose(counts: Counts, fewest: u64) -> Vec<String> {
    let mut nouns = Vec::from_iter(counts.into_iter().filter(|(_, count)| *count >= fewest));
    nouns.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    nouns.into_iter().take(MOST_NOUNS).map(|(noun, _)| noun.into()).collect()
}
