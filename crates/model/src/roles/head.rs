//! From sentence vectors to logits.

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use burn::tensor::activation::softmax;
use imrad_kernels::Precision::F32;

use crate::Error;
use crate::checkpoint::HeadConfig;
use crate::encoder::Pass;
use crate::layers::{BiGru, Linear};
use crate::loader::{Loader, Start};

#[derive(Module, Debug)]
pub(super) struct Head {
    context: Option<Context>,
    classifier: Linear,
}

impl Head {
    pub fn load(loader: Loader, config: HeadConfig, hidden: usize, labels: usize) -> Result<Self, Error> {
        let (context, width) = match config {
            HeadConfig::Sep | HeadConfig::Sequential { .. } if labels == 0 => {
                return Err(Error::Unsupported("the model has no labels".into()));
            }
            HeadConfig::Sep => (None, hidden),
            HeadConfig::Sequential { units, heads } if units > 0 && (2 * units).is_multiple_of(heads) => {
                (Some(Context::load(loader.at("context"), hidden, units, heads, labels)?), 2 * units)
            }
            HeadConfig::Sequential { units, heads } => {
                return Err(Error::Unsupported(format!(
                    "{heads} attention heads do not divide twice {units} GRU units"
                )));
            }
            other => return Err(other.is_not_for("roles")),
        };
        Ok(Self { context, classifier: Linear::load(loader.at("classifier"), width, labels)? })
    }

    pub fn masks_sentences(&self) -> bool {
        self.context.is_some()
    }

    /// `[sentences, hidden]`, in abstracts of the given lengths, to `[sentences, labels]`.
    pub fn forward(&self, sentences: Tensor<2>, lengths: &[usize], pass: &Pass) -> Tensor<2> {
        let mut x = pass.drop(0, sentences);
        if let Some(context) = &self.context {
            x = pass.drop(1, context.forward(x, lengths));
        }
        self.classifier.forward(x, F32)
    }
}

/// Lets each sentence see its neighbours and the labels.
#[derive(Module, Debug)]
struct Context {
    first: BiGru,
    /// The paper's `L`: a learned vector for each label.
    labels: Param<Tensor<2>>,
    query: Linear,
    key: Linear,
    value: Linear,
    output: Linear,
    second: BiGru,
    #[module(skip)]
    heads: usize,
}

impl Context {
    fn load(loader: Loader, hidden: usize, units: usize, heads: usize, labels: usize) -> Result<Self, Error> {
        let width = 2 * units;
        let linear = |name| Linear::load(loader.at(name), width, width);
        Ok(Self {
            first: BiGru::load(loader.at("first"), hidden, units)?,
            labels: loader.float("labels", [labels, width], Start::Inputs(1))?,
            query: linear("query")?,
            key: linear("key")?,
            value: linear("value")?,
            output: linear("output")?,
            second: BiGru::load(loader.at("second"), 2 * width, units)?,
            heads,
        })
    }

    fn forward(&self, sentences: Tensor<2>, lengths: &[usize]) -> Tensor<2> {
        let states = self.first.forward(sentences, lengths);
        let attended = self.attend(states.clone());
        self.second.forward(Tensor::cat(vec![states, attended], 1), lengths)
    }

    /// The paper's `C`: attention from each sentence to the labels.
    fn attend(&self, states: Tensor<2>) -> Tensor<2> {
        let [sentences, width] = states.dims();
        let size = width / self.heads;
        // [rows, width] to [heads, rows, size]
        let split = |layer: &Linear, x: Tensor<2>| {
            let [rows, _] = x.dims();
            layer.forward(x, F32).reshape([rows, self.heads, size]).swap_dims(0, 1)
        };
        let (keys, values) = (split(&self.key, self.labels.val()), split(&self.value, self.labels.val()));
        let scores = split(&self.query, states).matmul(keys.swap_dims(1, 2)) / (size as f32).sqrt();
        self.output.forward(softmax(scores, 2).matmul(values).swap_dims(0, 1).reshape([sentences, width]), F32)
    }
}
