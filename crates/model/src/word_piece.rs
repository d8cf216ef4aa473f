//! Cuts a word into the longest pieces that a vocabulary has.
//!
//! The type in `tokenizers` holds each piece twice on the heap, and building it would delay the page's
//! first labels by a tenth. A property test compares the two.

use std::ops::Range;

use ahash::AHashMap;
use compact_str::CompactString;
use serde::Deserialize;

use crate::tokenizer::Token;

/// The `model` of a `tokenizer.json`.
#[derive(Clone, Deserialize)]
pub(crate) struct WordPiece {
    vocab: AHashMap<CompactString, u32>,
    pub unk_token: String,
    continuing_subword_prefix: CompactString,
    max_input_chars_per_word: usize,
}

impl WordPiece {
    #[inline(never)]
    pub fn id(&self, piece: &str) -> Option<u32> {
        self.vocab.get(piece).copied()
    }

    /// Adds the tokens of `word`, or `unknown` if pieces cannot spell it. `place` gives a token's span from its bytes.
    pub fn encode(&self, word: &str, unknown: u32, place: impl Fn(Range<usize>) -> Range<usize>, out: &mut Vec<Token>) {
        let (before, mut start) = (out.len(), 0);
        let fits = word.chars().nth(self.max_input_chars_per_word).is_none();
        while start < word.len() {
            let mut piece = if start == 0 { CompactString::default() } else { self.continuing_subword_prefix.clone() };
            let prefix = piece.len();
            piece.push_str(if fits { &word[start..] } else { "" });
            let mut ends = (prefix + 1..=piece.len()).rev();
            let Some((id, end)) = ends.find_map(|end| Some((self.id(piece.get(..end)?)?, start + end - prefix))) else {
                out.truncate(before);
                return out.push(Token { id: unknown, span: place(0..word.len()), opens_word: true });
            };
            out.push(Token { id, span: place(start..end), opens_word: start == 0 });
            start = end;
        }
    }
}
