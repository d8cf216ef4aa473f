//! BERT's WordPiece.
//!
//! The parts of `tokenizers` are called directly. Its whole pipeline would bring two regex engines
//! into the page, cut text at a file's length limit, and take a typed "[SEP]" for a separator.

use std::ops::Range;

use serde::Deserialize;
use tokenizers::normalizer::Range::Normalized;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::{Normalizer, PreTokenizedString, PreTokenizer};

use crate::Error;
use crate::tokenizer::{Token, Vocabulary};
use crate::word_piece::WordPiece;

/// What is used of a `tokenizer.json`.
#[derive(Deserialize)]
pub(crate) struct Bert {
    normalizer: BertNormalizer,
    pre_tokenizer: BertPreTokenizer,
    model: WordPiece,
    #[serde(skip)]
    unknown: u32,
}

impl Bert {
    pub fn new(json: &str) -> Result<Self, Error> {
        let bert: Self = serde_json::from_str(json)
            .map_err(|error| Error::Unsupported(format!("the tokenizer is not BERT's WordPiece: {error}")))?;
        Ok(Self { unknown: bert.needed(&bert.model.unk_token)?, ..bert })
    }

    /// The spans of the new tokens are within `word`.
    fn encode_word(&self, word: &str, tokens: &mut Vec<Token>) -> tokenizers::Result<()> {
        let Self { normalizer, model, .. } = self;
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
        let Self { normalizer, pre_tokenizer, model, .. } = self;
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

impl Vocabulary for Bert {
    fn id(&self, piece: &str) -> Option<u32> {
        self.model.id(piece)
    }

    fn cut(&self, line: &str) -> Result<Vec<Token>, Error> {
        let (mut tokens, mut start) = (Vec::with_capacity(line.len() / 3), 0);
        for word in line.split(' ') {
            let first = tokens.len();
            self.encode_word(word, &mut tokens).map_err(|error| Error::Tokenizer(error.to_string()))?;
            tokens[first..].iter_mut().for_each(|token| token.span = start + token.span.start..start + token.span.end);
            start += word.len() + 1;
        }
        Ok(tokens)
    }
}
