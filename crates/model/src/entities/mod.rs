//! Entities, as a type or none for each short span. So one may lie inside another.

mod candidates;
mod finder;
mod guesses;

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use imrad_kernels::Precision;
use serde::{Deserialize, Serialize};

pub use candidates::{Candidates, Span};
pub use finder::EntityFinder;
pub use guesses::{Guess, choose, guesses};

use crate::checkpoint::{Description, HeadConfig};
use crate::document::{Document, Noise, Window};
use crate::encoder::{Encoder, Pass};
use crate::layers::Linear;
use crate::loader::{Loader, Start};
use crate::{Error, ops};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpanConfig {
    /// The size of a span's vector.
    pub units: usize,
    /// The most words in a span, or tokens if `within_words`. A punctuation mark is a word.
    pub longest: usize,
    /// Whether an entity may start or end within a word, as one does before a Korean particle.
    pub within_words: bool,
}

impl SpanConfig {
    pub fn of(description: &Description) -> Result<Self, Error> {
        match description.config.head {
            HeadConfig::Spans(config) if config.units > 0 && config.longest > 0 => Ok(config),
            HeadConfig::Spans(config) => {
                Err(Error::Unsupported(format!("the head's sizes are impossible: {config:?}")))
            }
            other => Err(other.is_not_for("entities")),
        }
    }
}

#[derive(Module, Debug)]
pub struct EntityModel {
    encoder: Encoder,
    head: Head,
}

/// A span's vector is the sum of projections of its first and last tokens and of a vector for its length.
#[derive(Module, Debug)]
struct Head {
    /// Both projections in one product.
    ends: Linear,
    lengths: Param<Tensor<2>>,
    classifier: Linear,
}

impl EntityModel {
    /// Takes the encoder from one loader and the head from another, which may draw it afresh.
    pub fn from_parts(encoder: &Loader, head: &Loader, description: &Description) -> Result<Self, Error> {
        let (SpanConfig { units, longest, .. }, head) = (SpanConfig::of(description)?, head.at("head"));
        Ok(Self {
            encoder: Encoder::load(encoder.at("encoder"), &description.config.encoder)?,
            head: Head {
                ends: Linear::load(head.at("ends"), description.config.encoder.hidden_size, 2 * units)?,
                lengths: head.float("lengths", [longest, units], Start::Inputs(1))?,
                classifier: Linear::load(head.at("classifier"), units, description.labels.len() + 1)?,
            },
        })
    }

    /// The logits of every span of every text, `[spans, types + 1]`. The last column is for no entity.
    pub fn forward(&self, texts: &[&Candidates], precision: Precision, noise: Option<Noise>) -> Tensor<2> {
        let documents = Vec::from_iter(texts.iter().map(|text| &text.document));
        let pass = |site| Pass::over(&documents, Document::tokens, site, precision, noise);
        let windows = Vec::from_iter(documents.iter().flat_map(|document| document.windows()));
        let states = pass(1).drop(0, self.encoder.over(&windows, &pass(0)));
        let spans =
            texts.iter().flat_map(|text| (0..text.document.windows().len()).map(|window| text.spans_in(window)));
        self.logits(self.table(states, precision), &picks(windows.into_iter().zip(spans)), precision)
    }

    /// Each token as a first one and as a last one, and then each length.
    fn table(&self, states: Tensor<2>, precision: Precision) -> Tensor<2> {
        let ([tokens, _], lengths) = (states.dims(), self.head.lengths.val());
        Tensor::cat(
            vec![self.head.ends.forward(states, precision).reshape([2 * tokens, lengths.dims()[1]]), lengths],
            0,
        )
    }

    fn logits(&self, table: Tensor<2>, picks: &[[u32; 3]], precision: Precision) -> Tensor<2> {
        self.head.classifier.forward(ops::gelu_of_sums(table, picks), precision)
    }
}

/// The rows of [`EntityModel::table`] that make each span of each window.
fn picks<'a>(windows: impl Iterator<Item = (&'a Window, impl Iterator<Item = Span>)>) -> Vec<[u32; 3]> {
    let (mut picks, mut tokens) = (Vec::new(), 0);
    for (window, spans) in windows {
        picks.extend(spans.map(|span| [2 * (tokens + span.tokens[0]), 2 * (tokens + span.tokens[1]) + 1, span.width]));
        tokens += window.ids.len() as u32;
    }
    picks.iter_mut().for_each(|[.., length]| *length += 2 * tokens);
    picks
}
