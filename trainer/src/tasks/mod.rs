//! What the training loop needs to know about a task. Each task is one file here.

pub mod roles;

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use burn::module::Module;
use burn::tensor::Tensor;
use imrad_model::Device;
use imrad_model::Loader;
use imrad_model::tensors::Tensors;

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

    /// The model before training.
    fn start(&self, device: &Device) -> Result<Self::Model>;

    /// The model with saved weights.
    fn load(&self, loader: &Loader) -> Result<Self::Model>;

    /// The encoder's layers.
    fn layers(&self) -> usize;

    /// The tokens in each training example.
    fn sizes(&self) -> Vec<usize>;

    /// Changes when the training data does.
    fn fingerprint(&self) -> u32;

    /// The sum of the examples' losses. Each example's randomness comes from its key alone.
    fn loss(&self, model: &Self::Model, examples: &[usize], keys: &[u64]) -> Tensor<1>;

    /// Nothing if there is no dev set.
    fn evaluate(&self, model: &Self::Model) -> Option<Evaluation>;

    fn assess(&self, checkpoint: &Path, device: &Device) -> Result<Findings>;

    fn write_checkpoint(&self, tensors: Tensors, evaluation: Option<Evaluation>, out: &mut dyn Write)
    -> io::Result<()>;
}
