//! Sentences to tokens, with BERT's WordPiece.
//!
//! The parts of `tokenizers` are called directly. Its whole pipeline would bring two regex engines
//! into the page, cut text at a file's length limit, and take a typed "[SEP]" for a separator.

use std::ops::Range;

use imrad_text::Cleaned;
use serde::Deserialize;
use tokenizers::normalizer::Range::Normalized;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::{Normalizer, PreTokenizedString, PreTokenizer};

use crate::Error;
use crate::word_piece::WordPiece;

/// What is used of a `tokenizer.json`.
#[derive(Clone, Deserialize)]
struct Parts {
    normalizer: BertNormalizer,
    pre_tokenizer: BertPreTokenizer,
    model: WordPiece,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub id: u32,
    /// The bytes of the sentence that it stands for.
    pub span: Range<usize>,
    /// A punctuation mark is a word of its own.
    pub opens_word: bool,
}

#[derive(Clone)]
pub struct Tokenizer {
    parts: Parts,
    vocab_size: usize,
    unknown: u32,
    pub(crate) opener: u32,
    pub(crate) separator: u32,
}

impl Tokenizer {
    /// Reads a `tokenizer.json` for an encoder with `vocab_size` embeddings.
    pub fn new(json: &str, vocab_size: usize) -> Result<Self, Error> {
        let parts: Parts = serde_json::from_str(json)
            .map_err(|error| Error::Unsupported(format!("the tokenizer is not BERT's WordPiece: {error}")))?;
        let id =
            |token| parts.model.id(token).ok_or_else(|| Error::Unsupported(format!("the tokenizer has no {token}")));
        Ok(Self {
            opener: id("[CLS]")?,
            separator: id("[SEP]")?,
            unknown: id(&parts.model.unk_token)?,
            parts,
            vocab_size,
        })
    }

    pub(crate) fn within(self, vocab_size: usize) -> Self {
        Self { vocab_size, ..self }
    }

    /// The tokens of one sentence, without `[CLS]` and `[SEP]`.
    pub fn encode(&self, sentence: &str) -> Result<Vec<Token>, Error> {
        let (cleaned, mut tokens, mut start) = (Cleaned::new(sentence), Vec::with_capacity(sentence.len() / 3), 0);
        for word in cleaned.text.split(' ') {
            let first = tokens.len();
            self.encode_word(word, &mut tokens).map_err(|error| Error::Tokenizer(error.to_string()))?;
            for token in &mut tokens[first..] {
                token.span = cleaned.origin(start + token.span.start..start + token.span.end);
            }
            start += word.len() + 1;
        }
        let largest = tokens.iter().fold(self.opener.max(self.separator), |largest, token| largest.max(token.id));
        if largest as usize >= self.vocab_size {
            let size = self.vocab_size;
            return Err(Error::Unsupported(format!(
                "the tokenizer has a token {largest}, and the encoder only {size}"
            )));
        }
        Ok(tokens)
    }

    /// The spans of the new tokens are within `word`.
    fn encode_word(&self, word: &str, tokens: &mut Vec<Token>) -> tokenizers::Result<()> {
        let Parts { normalizer, model, .. } = &self.parts;
        // Nearly every word is plain ASCII, for which the library's tracking of offsets is most of the work.
        if word.bytes().all(|byte| byte.is_ascii_graphic()) {
            let (word, mut start) = (if normalizer.lowercase { word.to_ascii_lowercase() } else { word.into() }, 0);
            for part in word.as_bytes().chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()) {
                let place = |span: Range<usize>| start + span.start..start + span.end;
                model.encode(&word[start..][..part.len()], self.unknown, place, tokens);
                start += part.len();
            }
            return Ok(());
        }
        self.encode_any_word(word, tokens)
    }

    #[inline(never)]
    fn encode_any_word(&self, word: &str, tokens: &mut Vec<Token>) -> tokenizers::Result<()> {
        let Parts { normalizer, pre_tokenizer, model } = &self.parts;
        let mut parts = PreTokenizedString::from(word);
        parts.normalize(|text| normalizer.normalize(text))?;
        pre_tokenizer.pre_tokenize(&mut parts)?;
        // Only this call shows each part with its way back to the word.
        parts.split(|_, part| {
            let (start, end) = part.offsets_original();
            let place = |span| match part.convert_offsets(Normalized(span)) {
                Some(span) if !span.is_empty() => start + span.start..start + span.end,
                _ => start..end,
            };
            model.encode(part.get(), self.unknown, place, tokens);
            Ok(None::<tokenizers::NormalizedString>)
        })
    }
}
