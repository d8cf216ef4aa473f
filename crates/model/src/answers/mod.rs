//! The answer to a question, as a span of its context.

mod reading;

use std::ops::Range;

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use imrad_kernels::Precision;
use serde::{Deserialize, Serialize};

pub use reading::{Excerpt, Reading};

use crate::checkpoint::{Description, HeadConfig, Opened};
use crate::document::Noise;
use crate::encoder::{Encoder, Pass, Sequences};
use crate::layers::Linear;
use crate::loader::Loader;
use crate::{Error, Tokenizer};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnswerConfig {
    /// The most tokens in an answer.
    pub longest: usize,
    /// The tokens that each window of a long context shares with the next.
    pub stride: usize,
    /// Whether it learnt from questions that have no answer.
    pub may_decline: bool,
}

#[derive(Module, Debug)]
pub struct AnswerModel {
    encoder: Encoder,
    head: Linear,
}

impl AnswerModel {
    /// Takes the encoder from one loader and the head from another, which may draw it afresh.
    pub fn from_parts(encoder: &Loader, head: &Loader, description: &Description) -> Result<Self, Error> {
        let config = &description.config.encoder;
        let head = Linear::load(head.at("head"), config.hidden_size, 2)?;
        Ok(Self { encoder: Encoder::load(encoder.at("encoder"), config)?, head })
    }

    /// The logits of each token as the answer's first and as its last, `[tokens, 2]`.
    pub fn forward(&self, excerpts: &[&Excerpt], precision: Precision, noise: Option<Noise>) -> Tensor<2> {
        let ids = Vec::from_iter(excerpts.iter().flat_map(|excerpt| &excerpt.ids).copied());
        let lengths = Vec::from_iter(excerpts.iter().map(|excerpt| excerpt.ids.len()));
        let types = Vec::from_iter(excerpts.iter().flat_map(|excerpt| excerpt.types()));
        let sequences = Sequences { types: Some(&types), ..Sequences::new(&ids, &lengths) };
        let pass = Pass::over_rows(lengths.iter().copied(), 0, precision, noise);
        self.head.forward(self.encoder.forward(sequences, &pass), Precision::F32)
    }

    /// The best span of any window, or none if there is no context or the model declines.
    pub fn answer(&self, reading: &Reading, config: AnswerConfig, precision: Precision) -> Option<Answer> {
        let (mut best, mut declining) = (None::<(f32, Answer)>, f32::INFINITY);
        for excerpt in &reading.excerpts {
            let logits = Vec::from_iter(self.forward(&[excerpt], precision, None).into_data().iter::<f32>());
            let (logits, _) = logits.as_chunks::<2>();
            let spans = excerpt.context().flat_map(|first| {
                (first..excerpt.context().end)
                    .take(config.longest)
                    .map(move |last| ([first, last], logits[first][0] + logits[last][1]))
            });
            let (rows, logit) = spans.max_by(|a, b| a.1.total_cmp(&b.1))?;
            declining = declining.min(logits[0][0] + logits[0][1]);
            if best.as_ref().is_none_or(|(best, _)| logit > *best) {
                let odds =
                    |end: usize| logits.iter().map(|other| (other[end] - logits[rows[end]][end]).exp()).sum::<f32>();
                best = Some((
                    logit,
                    Answer { bytes: reading.bytes(excerpt, rows), probability: 1.0 / (odds(0) * odds(1)) },
                ));
            }
        }
        best.filter(|(logit, _)| !config.may_decline || *logit > declining).map(|(_, answer)| answer)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// Of the context.
    pub bytes: Range<usize>,
    /// Within its window, and not calibrated.
    pub probability: f32,
}

/// A loaded checkpoint that answers questions. Threads can share one.
pub struct Answerer {
    model: AnswerModel,
    tokenizer: Tokenizer,
    config: AnswerConfig,
    window: usize,
}

impl Answerer {
    pub fn new(Opened { description, tokenizer, tensors, .. }: Opened, device: &Device) -> Result<Self, Error> {
        let (head, loader) = (description.config.head, Loader::new(tensors, device));
        let HeadConfig::Answers(config) = head else { return Err(head.is_not_for("answers")) };
        let window = description.config.encoder.max_position_embeddings;
        Ok(Self { model: AnswerModel::from_parts(&loader, &loader, &description)?, tokenizer, config, window })
    }

    pub fn answer(&self, question: &str, context: &str) -> Result<Option<Answer>, Error> {
        let context = self.tokenizer.encode(context)?.into();
        let reading = Reading::new(question, context, &self.tokenizer, self.window, self.config.stride)?;
        Ok(self.model.answer(&reading, self.config, Precision::F32))
    }
}
