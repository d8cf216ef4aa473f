//! What the training loop needs to know about a task. Each task is one file here.

mod base;
pub mod entities;
pub mod roles;

use std::path::Path;

use anyhow::Result;
use burn::module::Module;
use burn::tensor::activation::log_softmax;
use burn::tensor::{Tensor, TensorData};
use imrad_model::Device;
use imrad_model::Loader;

use base::Base;

/// A model's standing on the dev set.
#[derive(Clone, Copy, Debug)]
pub struct Evaluation {
    /// Higher is better.
    pub score: f64,
    pub loss: f64,
    /// The divisor of the logits that calibrates them.
    pub temperature: f64,
}

/// What a finished model shows on the held-out data.
pub struct Findings {
    pub test_score: Option<f64>,
    /// The task's part of the run's report.
    pub html: maud::Markup,
}

pub trait Task {
    /// Its encoder is a field named `encoder`.
    type Model: Module;

    /// What [`Evaluation::score`] measures.
    const SCORE: &str;

    fn base(&self) -> &Base;

    /// Takes the encoder from one loader and the rest from another.
    fn model(&self, encoder: &Loader, head: &Loader) -> Result<Self::Model>;

    /// The tokens in each training example.
    fn sizes(&self) -> Vec<usize>;

    /// Changes when the training data does.
    fn fingerprint(&self) -> u32;

    /// The sum of the examples' losses. Each example's randomness comes from its key alone.
    fn loss(&self, model: &Self::Model, examples: &[usize], keys: &[u64]) -> Tensor<1>;

    /// Nothing if there is no dev set.
    fn evaluate(&self, model: &Self::Model) -> Option<Evaluation>;

    fn assess(&self, checkpoint: &Path, device: &Device) -> Result<Findings>;
}

/// The sum of minus each log-probability times its weight. `weights` has the shape of `logits`.
fn cross_entropy(logits: Tensor<2>, weights: Vec<f32>) -> Tensor<1> {
    let weights = Tensor::from_data(TensorData::new(weights, logits.dims()), &logits.device());
    -(log_softmax(logits, 1) * weights).sum()
}
