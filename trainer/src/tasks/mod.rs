//! What the training loop needs to know about a task. Each task is one file here.

pub mod answers;
mod base;
pub mod classes;
pub mod entities;
pub mod pretrain;
pub mod roles;
mod thinning;

use std::path::Path;

use anyhow::Result;
use burn::module::Module;
use burn::tensor::activation::log_softmax;
use burn::tensor::{Tensor, TensorData};
use imrad_model::Device;
use imrad_model::Loader;

use crate::scores::{self, Prediction};
use base::Base;

/// Sums over a step, whose meaning is the task's own.
pub type Counts = [f32; 8];

/// A model's standing on the dev set.
#[derive(Clone, Copy, Debug)]
pub struct Evaluation {
    /// Higher is better.
    pub score: f64,
    pub loss: f64,
    /// The divisor of the logits that calibrates them.
    pub temperature: f64,
}

impl Evaluation {
    /// The share of items that are right, if there are any.
    fn of(predictions: &[Prediction]) -> Option<Self> {
        let right = predictions.iter().filter(|item| item.best() == item.truth).count();
        (!predictions.is_empty()).then(|| Self {
            score: 100.0 * right as f64 / predictions.len() as f64,
            loss: scores::loss(predictions, 1.0),
            temperature: scores::best_temperature(predictions),
        })
    }
}

/// What a finished model shows on the held-out data.
pub struct Findings {
    pub test_score: Option<f64>,
    /// The task's part of the run's report.
    pub html: maud::Html,
}

impl Findings {
    /// Scores the dev set and the test set, where they have any items.
    fn of<T, S>(
        sets: &[Vec<T>; 2],
        score: impl Fn(&[T]) -> Result<S>,
        headline: fn(&S) -> f64,
        show: fn(&str, &S) -> maud::Html,
    ) -> Result<Self> {
        let [dev, test] = sets.each_ref().map(|items| (!items.is_empty()).then(|| score(items)).transpose());
        let (dev, test) = (dev?, test?);
        let html = maud::html! { @for (title, scores) in [("Dev", &dev), ("Test", &test)] { @if let Some(scores) = scores { (show(title, scores)) } } };
        Ok(Self { test_score: test.as_ref().map(headline), html })
    }
}

pub trait Task {
    /// Its encoder is a field named `encoder`.
    type Model: Module;

    /// What [`Evaluation::score`] measures.
    const SCORE: &str;

    fn base(&self) -> &Base;

    /// Takes the encoder from one loader and the rest from another.
    fn model(&self, encoder: &Loader, head: &Loader) -> Result<Self::Model>;

    /// How many training examples there are.
    fn examples(&self) -> usize;

    /// The tokens in one of them.
    fn size(&self, example: usize) -> usize;

    /// Changes when the training data does.
    fn fingerprint(&self) -> u32;

    /// The sum of the examples' losses. Each example's randomness comes from its key alone.
    fn loss(&self, model: &Self::Model, examples: &[usize], keys: &[u64], counts: &mut Counts) -> Tensor<1>;

    /// What to log of a step, from all that [`Self::loss`] added to its counts.
    fn measures(_: &Counts) -> Vec<(&'static str, f32)> {
        Vec::new()
    }

    /// Nothing if there is no dev set.
    fn evaluate(&self, model: &Self::Model) -> Option<Evaluation>;

    fn assess(&self, checkpoint: &Path, device: &Device) -> Result<Findings>;
}

/// The sum of minus each log-probability times its weight. `weights` has the shape of `logits`.
fn cross_entropy(logits: Tensor<2>, weights: Tensor<2>) -> Tensor<1> {
    -(log_softmax(logits, 1) * weights).sum()
}

/// A constant with the shape and the device of `other`.
fn like(other: &Tensor<2>, values: Vec<f32>) -> Tensor<2> {
    Tensor::from_data(TensorData::new(values, other.dims()), &other.device())
}
