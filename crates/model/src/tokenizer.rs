//! Sentences to token ids.

use crate::Error;

pub struct Tokenizer {
    inner: tokenizers::Tokenizer,
    pub(crate) opener: u32,
    pub(crate) separator: u32,
}

impl Tokenizer {
    /// Reads a `tokenizer.json` for an encoder with `vocab_size` embeddings.
    pub fn new(json: &str, vocab_size: usize) -> Result<Self, Error> {
        let mut inner = tokenizers::Tokenizer::from_bytes(json).map_err(failure)?;
        // Many files carry a length limit, which would cut long sentences in silence.
        inner.with_truncation(None).map_err(failure)?.with_padding(None);
        // A "[SEP]" that someone typed is text.
        inner.set_encode_special_tokens(true);
        let tokens = inner.get_vocab_size(false);
        if tokens > vocab_size {
            return Err(Error::Unsupported(format!(
                "the tokenizer has {tokens} tokens, and the encoder only {vocab_size}"
            )));
        }
        let id = |token| {
            inner
                .token_to_id(token)
                .ok_or_else(|| Error::Unsupported(format!("the tokenizer has no {token}")))
        };
        Ok(Self { opener: id("[CLS]")?, separator: id("[SEP]")?, inner })
    }

    /// The ids of one sentence, without `[CLS]` and `[SEP]`.
    pub fn encode(&self, sentence: &str) -> Result<Vec<u32>, Error> {
        let encoding = self.inner.encode_fast(&*imrad_text::clean(sentence), false).map_err(failure)?;
        Ok(encoding.get_ids().to_vec())
    }
}

fn failure(error: tokenizers::Error) -> Error {
    Error::Tokenizer(error.to_string())
}
