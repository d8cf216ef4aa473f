//! Sentences to token ids, with BERT's WordPiece.
//!
//! The parts of `tokenizers` are called directly. Its whole pipeline would bring two regex engines
//! into the page, cut text at a file's length limit, and take a typed "[SEP]" for a separator.

use serde::Deserialize;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::{Model, Normalizer, OffsetReferential, OffsetType, PreTokenizedString, PreTokenizer};

use crate::Error;

/// What is used of a `tokenizer.json`.
#[derive(Clone, Deserialize)]
struct Parts {
    normalizer: BertNormalizer,
    pre_tokenizer: BertPreTokenizer,
    model: WordPiece,
}

#[derive(Clone)]
pub struct Tokenizer {
    parts: Parts,
    vocab_size: usize,
    pub(crate) opener: u32,
    pub(crate) separator: u32,
}

impl Tokenizer {
    /// Reads a `tokenizer.json` for an encoder with `vocab_size` embeddings.
    pub fn new(json: &str, vocab_size: usize) -> Result<Self, Error> {
        let parts: Parts = serde_json::from_str(json)
            .map_err(|error| Error::Unsupported(format!("the tokenizer is not BERT's WordPiece: {error}")))?;
        let id = |token| {
            parts.model.token_to_id(token).ok_or_else(|| Error::Unsupported(format!("the tokenizer has no {token}")))
        };
        Ok(Self { opener: id("[CLS]")?, separator: id("[SEP]")?, parts, vocab_size })
    }

    pub(crate) fn within(self, vocab_size: usize) -> Self {
        Self { vocab_size, ..self }
    }

    /// The ids of one sentence, without `[CLS]` and `[SEP]`.
    pub fn encode(&self, sentence: &str) -> Result<Vec<u32>, Error> {
        let mut ids = Vec::with_capacity(sentence.len() / 3);
        for word in imrad_text::clean(sentence).split(' ') {
            self.encode_word(word, &mut ids).map_err(|error| Error::Tokenizer(error.to_string()))?;
        }
        let largest = ids.iter().fold(self.opener.max(self.separator), |largest, &id| largest.max(id));
        if largest as usize >= self.vocab_size {
            let size = self.vocab_size;
            return Err(Error::Unsupported(format!(
                "the tokenizer has a token {largest}, and the encoder only {size}"
            )));
        }
        Ok(ids)
    }

    fn encode_word(&self, word: &str, ids: &mut Vec<u32>) -> tokenizers::Result<()> {
        let Parts { normalizer, pre_tokenizer, model } = &self.parts;
        let mut add = |piece: &str| model.tokenize(piece).map(|tokens| ids.extend(tokens.iter().map(|token| token.id)));
        // Nearly every word is plain ASCII, for which the library's tracking of offsets is most of the work.
        if word.bytes().all(|byte| byte.is_ascii_graphic()) {
            let word = if normalizer.lowercase { word.to_ascii_lowercase() } else { word.into() };
            let mut pieces = word.as_bytes().chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric());
            return pieces.try_for_each(|piece| add(str::from_utf8(piece)?));
        }
        let mut pieces = PreTokenizedString::from(word);
        pieces.normalize(|text| normalizer.normalize(text))?;
        pre_tokenizer.pre_tokenize(&mut pieces)?;
        pieces.get_splits(OffsetReferential::Normalized, OffsetType::None).iter().try_for_each(|(piece, ..)| add(piece))
    }
}
