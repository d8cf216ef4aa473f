//! Sentences to tokens, each with its place in the sentence.

use std::ops::Range;
use std::sync::Arc;

use imrad_text::Cleaned;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::Error;
use crate::bert_tokenizer::Bert;

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub id: u32,
    /// The bytes of the sentence that it stands for.
    pub span: Range<usize>,
    /// A punctuation mark is a word of its own, and so is a morpheme.
    pub opens_word: bool,
}

/// A way to cut text into pieces. BERT's is built in, and `imrad-corpus` has those that need a dictionary.
pub trait Vocabulary: Send + Sync {
    fn id(&self, piece: &str) -> Option<u32>;

    /// The tokens of text whose words are parted by single spaces. No span is empty.
    fn cut(&self, line: &str) -> Result<Vec<Token>, Error>;

    fn needed(&self, piece: &str) -> Result<u32, Error> {
        self.id(piece).ok_or_else(|| Error::Unsupported(format!("the tokenizer has no {piece}")))
    }
}

#[derive(Clone)]
pub struct Tokenizer {
    vocabulary: Arc<dyn Vocabulary>,
    vocab_size: usize,
    /// The id of `[CLS]`.
    pub opener: u32,
    /// The id of `[SEP]`.
    pub separator: u32,
}

impl Tokenizer {
    /// Reads BERT's `tokenizer.json`. One that has a morpheme step gives [`Error::NeedsDictionary`].
    pub fn new(json: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Korean {
            #[expect(dead_code, reason = "only its presence matters")]
            morphemes: IgnoredAny,
        }
        match Bert::new(json) {
            Err(_) if serde_json::from_str::<Korean>(json).is_ok() => Err(Error::NeedsDictionary),
            bert => Self::of(bert?),
        }
    }

    pub fn of(vocabulary: impl Vocabulary + 'static) -> Result<Self, Error> {
        let (opener, separator) = (vocabulary.needed("[CLS]")?, vocabulary.needed("[SEP]")?);
        Ok(Self { vocabulary: Arc::new(vocabulary), vocab_size: usize::MAX, opener, separator })
    }

    /// For an encoder with only `vocab_size` embeddings.
    pub fn within(self, vocab_size: usize) -> Self {
        Self { vocab_size, ..self }
    }

    /// The id of a piece, such as `[MASK]`.
    pub fn id(&self, piece: &str) -> Result<u32, Error> {
        self.checked(self.vocabulary.needed(piece)?)
    }

    /// The tokens of one sentence, without `[CLS]` and `[SEP]`.
    pub fn encode(&self, sentence: &str) -> Result<Vec<Token>, Error> {
        let cleaned = Cleaned::new(sentence);
        let mut tokens = self.vocabulary.cut(&cleaned.text)?;
        tokens.iter_mut().for_each(|token| token.span = cleaned.origin(token.span.clone()));
        self.checked(tokens.iter().fold(self.opener.max(self.separator), |largest, token| largest.max(token.id)))?;
        Ok(tokens)
    }

    fn checked(&self, id: u32) -> Result<u32, Error> {
        let size = self.vocab_size;
        if id as usize >= size {
            return Err(Error::Unsupported(format!("the tokenizer has a token {id}, and the encoder only {size}")));
        }
        Ok(id)
    }
}
