//! One class for a whole document, however long it is.

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use imrad_kernels::Precision;
use imrad_kernels::rows::ranges;

use crate::checkpoint::{Description, HeadConfig, Opened};
use crate::document::{Document, Noise, Window};
use crate::encoder::{Encoder, Pass};
use crate::layers::Linear;
use crate::loader::Loader;
use crate::{Error, Tokenizer, ops};

/// A linear layer on the maximum over all the tokens of all the windows.
#[derive(Module, Debug)]
pub struct ClassModel {
    encoder: Encoder,
    head: Linear,
}

impl ClassModel {
    /// Takes the encoder from one loader and the head from another, which may draw it afresh.
    pub fn from_parts(encoder: &Loader, head: &Loader, description: &Description) -> Result<Self, Error> {
        let config = &description.config;
        if config.head != HeadConfig::Classes || description.labels.is_empty() {
            return Err(config.head.is_not_for("classes"));
        }
        Ok(Self {
            encoder: Encoder::load(encoder.at("encoder"), &config.encoder)?,
            head: Linear::load(head.at("head"), config.encoder.hidden_size, description.labels.len())?,
        })
    }

    /// `[documents, classes]`. Each document has a window.
    pub fn forward(&self, documents: &[&Document], precision: Precision, noise: Option<Noise>) -> Tensor<2> {
        let windows = Vec::from_iter(documents.iter().flat_map(|document| document.windows()));
        let states = self.encoder.over(&windows, &Pass::over(documents, Document::tokens, 0, precision, noise));
        let tokens = Vec::from_iter(documents.iter().map(|document| document.tokens()));
        let vectors = ops::maximum(states, &Vec::from_iter(ranges(&tokens)));
        self.head.forward(Pass::over(documents, |_| 1, 1, precision, noise).drop(0, vectors), Precision::F32)
    }
}

/// A loaded checkpoint that classifies documents. Threads can share one.
pub struct Classifier {
    model: ClassModel,
    tokenizer: Tokenizer,
    pub description: Description,
}

impl Classifier {
    pub fn new(Opened { description, tokenizer, tensors, .. }: Opened, device: &Device) -> Result<Self, Error> {
        let loader = Loader::new(tensors, device);
        let model = ClassModel::from_parts(&loader, &loader.on_cpu(), &description)?;
        Ok(Self { model, tokenizer, description })
    }

    /// The calibrated logit of each class, for a document of one part or more, such as a title and an abstract.
    pub fn logits(&self, parts: &[String]) -> Result<Vec<f32>, Error> {
        let window = self.description.config.encoder.max_position_embeddings;
        let document = Document::new(parts.iter().map(String::as_str), &self.tokenizer, window)?;
        // A window at a time, so that memory does not grow with the document.
        let pool = |window: &Window| {
            let states = self.model.encoder.over(&[window], &Pass::default());
            ops::maximum(states, std::slice::from_ref(&(0..window.ids.len()))).to_device(&Device::flex())
        };
        let vector = document.windows().iter().map(pool).reduce(Tensor::max_pair);
        let vector = vector.ok_or_else(|| Error::Unsupported("the document has no text".into()))?;
        self.description.calibration.apply(self.model.head.forward(vector, Precision::F32))
    }
}
