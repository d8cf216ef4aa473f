//! From pasted text to its entities.

use std::io::Read;

use burn::tensor::Device;
use imrad_kernels::Precision::F32;
use imrad_records::{Entity, LONGEST_ABSTRACT};
use imrad_text::{code_points, language};

use super::{Candidates, EntityModel, Guess, Span, SpanConfig, choose, guesses, picks};
use crate::checkpoint::{Description, Opened};
use crate::encoder::Pass;
use crate::loader::Loader;
use crate::{Error, Tokenizer, ops};

/// Few enough for their vectors to stay in the cache.
const SPANS_AT_ONCE: usize = 288;

/// A loaded checkpoint with a span head. Threads can share one.
pub struct EntityFinder {
    model: EntityModel,
    tokenizer: Tokenizer,
    description: Description,
}

impl EntityFinder {
    /// Reads a checkpoint. `Device::flex()` is the CPU.
    pub fn load(checkpoint: impl Read, device: &Device) -> Result<Self, Error> {
        Self::new(Opened::read(checkpoint)?, device)
    }

    pub fn new(Opened { description, tokenizer, tensors, .. }: Opened, device: &Device) -> Result<Self, Error> {
        let loader = Loader::new(tensors, device);
        let model = EntityModel::from_parts(&loader, &loader.on_cpu(), &description)?;
        Ok(Self { model, tokenizer, description })
    }

    /// The types of entity that the model knows.
    pub fn types(&self) -> &[String] {
        &self.description.labels
    }

    /// The entities of one abstract. Text that is too long, or not in the model's language, has none.
    pub fn find(&self, text: &str) -> Result<Vec<Entity>, Error> {
        pollster::block_on(self.find_async(text))
    }

    /// [`Self::find`] for a browser, which cannot block while a GPU works.
    pub async fn find_async(&self, text: &str) -> Result<Vec<Entity>, Error> {
        let language = self.description.config.language.as_deref();
        if text.chars().count() > LONGEST_ABSTRACT || language::check(text, language).is_err() {
            return Ok(Vec::new());
        }
        let mut point_at = code_points(text);
        let entity = |Guess { bytes, kind, probability }| {
            let (start, text) = (point_at(bytes.start), String::from(&text[bytes]));
            let confidence = crate::rounded(probability.into()) as f32;
            Entity { start, end: start + text.chars().count(), text, kind: self.types()[kind].clone(), confidence }
        };
        Ok(choose(self.guess(text).await?).into_iter().map(entity).collect())
    }

    /// Every span that has some chance of being an entity, with that chance calibrated.
    pub async fn guess(&self, text: &str) -> Result<Vec<Guess>, Error> {
        let mut found = Vec::new();
        self.each_span(text, |spans, logits| found.extend(guesses(spans, logits, self.types().len()))).await?;
        Ok(found)
    }

    /// The calibrated logits of every span, as rows of `[spans, types + 1]`.
    pub async fn logits(&self, text: &str) -> Result<Vec<f32>, Error> {
        let mut all = Vec::new();
        self.each_span(text, |_, logits| all.extend(logits)).await?;
        Ok(all)
    }

    /// Gives `take` the spans that are left, with the logits of the next few.
    async fn each_span(
        &self,
        text: &str,
        mut take: impl FnMut(&mut dyn Iterator<Item = Span>, &[f32]),
    ) -> Result<(), Error> {
        let window = self.description.config.encoder.max_position_embeddings;
        let candidates = Candidates::new(text, &self.tokenizer, window, SpanConfig::of(&self.description)?)?;
        let mut spans = candidates.spans();
        for (index, window) in candidates.document.windows().iter().enumerate() {
            let table =
                self.model.table(ops::read_back(self.model.encoder.over(&[window], &Pass::default())).await?, F32);
            for picks in picks([(window, candidates.spans_in(index))].into_iter()).chunks(SPANS_AT_ONCE) {
                take(&mut spans, &self.description.calibration.apply(self.model.logits(table.clone(), picks, F32))?);
            }
        }
        Ok(())
    }
}
