//! Entity models that answer together: to be scored, or to label text for a smaller model.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use imrad_model::entities::{Guess, choose};
use imrad_model::{EntityFinder, on_this_thread};
use serde_json::{Value, json};

use crate::assess::each;
use crate::data::entities::{self, Annotated};
use crate::data::labels;
use crate::scores::spans::{Comparison, SpanScores};

/// One model or more, all with the same types.
pub struct Ensemble(Vec<EntityFinder>);

impl Ensemble {
    pub fn new(models: Vec<EntityFinder>) -> Result<Self> {
        ensure!(!models.is_empty(), "there is no model");
        let same = models.iter().all(|model| model.types() == models[0].types());
        ensure!(same, "the models do not all know the same types of entity");
        Ok(Self(models))
    }

    /// The mean of the models' probabilities, on this thread.
    fn guess(&self, text: &str) -> Result<Vec<Guess>> {
        let mut sums = BTreeMap::new();
        for model in &self.0 {
            for Guess { bytes, kind, probability } in on_this_thread(|| pollster::block_on(model.guess(text)))? {
                *sums.entry((bytes.start, bytes.end, kind)).or_insert(0.0) += probability / self.0.len() as f32;
            }
        }
        Ok(sums
            .into_iter()
            .map(|((start, end, kind), probability)| Guess { bytes: start..end, kind, probability })
            .collect())
    }

    /// A line of training data: `text`, with each span's probability of each type.
    pub fn teach(&self, text: &str) -> Result<Value> {
        let mut point_at = imrad_text::code_points(text);
        let entity = |Guess { bytes, kind, probability }| {
            let (start, words) = (point_at(bytes.start), &text[bytes]);
            let (end, probability) = (start + words.chars().count(), (1e3 * f64::from(probability)).round() / 1e3);
            json!({ "start": start, "end": end, "text": words, "type": self.0[0].types()[kind], "probability": probability })
        };
        Ok(json!({ "abstract": text, "entities": Vec::from_iter(self.guess(text)?.into_iter().map(entity)) }))
    }

    /// Scores the entities that are found in running text.
    pub fn assess(&self, texts: &[Annotated]) -> Result<SpanScores> {
        let types = labels::and_unknown(self.0[0].types(), entities::types(texts)?)?;
        let compared = each("texts", texts, |item| Ok(compare(item, self.guess(&item.text)?, &types)))?;
        Ok(SpanScores::new(&compared, &types))
    }
}

/// `types` starts with the model's own, and has all of the text's.
pub(crate) fn compare<'a>(item: &'a Annotated, guesses: Vec<Guess>, types: &[String]) -> Comparison<'a> {
    Comparison {
        text: &item.text,
        truth: item.entities().map(|entity| (entity.bytes.clone(), labels::index(&entity.kind, types))).collect(),
        predicted: choose(guesses).into_iter().map(|guess| (guess.bytes, guess.kind)).collect(),
    }
}
