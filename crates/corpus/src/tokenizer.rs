//! Reads any `tokenizer.json` of ours: BERT's, or one that cuts Korean into morphemes first.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};
use imrad_model::{Error, Token, Tokenizer, Vocabulary};
use serde::Deserialize;
use serde_json::Value;
use tokenizers::normalizer::Range::Normalized;
use tokenizers::{Model, ModelWrapper, NormalizedString};
use unicode_normalization::is_nfkc;

use crate::is_hangul;
use crate::morphemes::{Morphemes, Step};

/// `dictionary` gives the folder of the built dictionary, and is called only if that is needed.
pub fn load(json: &str, dictionary: impl FnOnce() -> Result<PathBuf>) -> Result<Tokenizer> {
    #[derive(Deserialize)]
    struct Parts {
        model: ModelWrapper,
        morphemes: Step,
    }
    match Tokenizer::new(json) {
        Err(Error::NeedsDictionary) => {
            let Parts { model, morphemes } = serde_json::from_str(json).context("the tokenizer is unreadable")?;
            Ok(Tokenizer::of(Korean { morphemes: Morphemes::load(&dictionary()?, &morphemes)?, model })?)
        }
        bert => Ok(bert?),
    }
}

/// The embeddings that a `tokenizer.json` needs.
pub fn size(json: &Value) -> usize {
    match &json["model"]["vocab"] {
        Value::Array(pieces) => pieces.len(),
        pieces => pieces
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(_, id)| id.as_u64())
            .max()
            .map_or(0, |id| id as usize + 1),
    }
}

/// Whether two of them give the same tokens.
pub fn are_alike(a: &Value, b: &Value) -> bool {
    ["/normalizer", "/model/vocab", "/morphemes"].iter().all(|part| a.pointer(part) == b.pointer(part))
}

/// Gives `take` each morpheme of `line` in NFKC, and the way from its bytes back to the line's.
pub(crate) fn each_morpheme(
    line: &str,
    morphemes: &Morphemes,
    mut take: impl FnMut(&str, &dyn Fn(Range<usize>) -> Range<usize>) -> Result<()>,
) -> Result<()> {
    // Tracking offsets through normalisation takes longer than all the rest, and few lines need it.
    let normal = (!line.chars().all(|c| c.is_ascii() || is_hangul(c)) && !is_nfkc(line)).then(|| {
        let mut normal = NormalizedString::from(line);
        normal.nfkc();
        normal
    });
    for morpheme in morphemes.cut(normal.as_ref().map_or(line, NormalizedString::get))? {
        take(&morpheme.surface, &|bytes| {
            let bytes = morpheme.byte_start + bytes.start..morpheme.byte_start + bytes.end;
            let Some(normal) = &normal else { return bytes };
            let origin = |bytes| normal.convert_offsets(Normalized(bytes)).unwrap_or(0..line.len());
            // A composed syllable is traced only to its first letter, so a span runs up to the next one's start.
            let (own, next) =
                (origin(bytes.clone()), (bytes.end < normal.len()).then(|| origin(bytes.end..normal.len())));
            own.start..own.end.max(next.map_or(line.len(), |next| next.start))
        })?;
    }
    Ok(())
}

struct Korean {
    morphemes: Morphemes,
    model: ModelWrapper,
}

impl Vocabulary for Korean {
    fn id(&self, piece: &str) -> Option<u32> {
        self.model.token_to_id(piece)
    }

    fn cut(&self, line: &str) -> Result<Vec<Token>, Error> {
        let mut tokens = Vec::with_capacity(line.len() / 4);
        let cut = each_morpheme(line, &self.morphemes, |morpheme, place| {
            for tokenizers::Token { id, offsets: (start, end), .. } in
                self.model.tokenize(morpheme).map_err(anyhow::Error::from_boxed)?
            {
                tokens.push(Token { id, span: place(start..end), opens_word: start == 0 });
            }
            Ok(())
        });
        cut.map(|()| tokens).map_err(|error| Error::Tokenizer(format!("{error:#}")))
    }
}
