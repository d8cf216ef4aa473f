//! The spans of a text that may be entities.

use std::ops::Range;

use super::SpanConfig;
use crate::document::Document;
use crate::{Error, Tokenizer};

/// A word, or a token where entities may end within words.
#[derive(Clone, Debug)]
struct Unit {
    /// Its first and last tokens, within their window.
    tokens: [u32; 2],
    bytes: Range<usize>,
    /// How many spans start here.
    spans: usize,
}

pub struct Span {
    /// Its first and last tokens, within their window.
    pub(super) tokens: [u32; 2],
    /// Its units after the first.
    pub(super) width: u32,
    pub bytes: Range<usize>,
}

impl Span {
    /// Its words, or its tokens where entities may end within words.
    pub fn units(&self) -> usize {
        self.width as usize + 1
    }
}

/// Running text, ready for the model. A span lies within one sentence, and no heading has any.
#[derive(Clone, Debug)]
pub struct Candidates {
    pub document: Document,
    /// For each window.
    units: Vec<Vec<Unit>>,
}

impl Candidates {
    /// `window` is the encoder's `max_position_embeddings`.
    pub fn new(text: &str, tokenizer: &Tokenizer, window: usize, config: SpanConfig) -> Result<Self, Error> {
        let mut sentences = Vec::new();
        for imrad_text::Sentence { span, .. } in imrad_text::sentences(text) {
            let mut tokens = tokenizer.encode(&text[span.clone()])?;
            tokens.iter_mut().for_each(|token| token.span = span.start + token.span.start..span.start + token.span.end);
            sentences.push(tokens);
        }
        let (document, mut tokens) = (Document::from_tokens(&sentences, tokenizer, window), sentences.iter().flatten());
        let units = document.windows().iter().map(|window| {
            // Rows pass over `[CLS]` and each `[SEP]`.
            let (mut units, mut row) = (Vec::<Unit>::new(), 0);
            for len in &window.pieces {
                let first = units.len();
                for token in tokens.by_ref().take(len - 1) {
                    row += 1;
                    let opens = token.opens_word || config.within_words;
                    match units[first..].last_mut() {
                        // Several tokens may stand for one character.
                        Some(unit) if !opens || token.span.start < unit.bytes.end => {
                            (unit.tokens[1], unit.bytes.end) = (row, token.span.end);
                        }
                        _ => units.push(Unit { tokens: [row; 2], bytes: token.span.clone(), spans: 0 }),
                    }
                }
                row += 1;
                (1..)
                    .zip(units[first..].iter_mut().rev())
                    .for_each(|(left, unit)| unit.spans = config.longest.min(left));
            }
            units
        });
        Ok(Self { units: units.collect(), document })
    }

    /// Every span, in the order of the model's output: by start, then by end.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        (0..self.units.len()).flat_map(|window| self.spans_in(window))
    }

    pub(super) fn spans_in(&self, window: usize) -> impl Iterator<Item = Span> {
        let units = &self.units[window];
        units.iter().enumerate().flat_map(move |(index, first)| {
            (0..).zip(&units[index..][..first.spans]).map(|(width, last)| Span {
                tokens: [first.tokens[0], last.tokens[1]],
                width,
                bytes: first.bytes.start..last.bytes.end,
            })
        })
    }
}
