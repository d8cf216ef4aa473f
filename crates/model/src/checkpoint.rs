//! A whole model in one safetensors file. docs/formats.md describes it.

use std::io::{self, Read, Write};

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::answers::AnswerConfig;
use crate::encoder::EncoderConfig;
use crate::entities::SpanConfig;
use crate::file::{Metadata, Reader, Source, field, seal, unseal};
use crate::ops::Host;
use crate::tensors::Tensors;
use crate::{Error, Tokenizer};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    pub encoder: EncoderConfig,
    pub head: HeadConfig,
    /// The ISO 639-3 code of the training text, if it was in one language.
    pub language: Option<String>,
    /// What a classifier's training data called its columns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<Columns>,
}

/// Where a name is not given, a usual one is looked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Columns {
    pub text: Vec<String>,
    pub class: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum HeadConfig {
    /// The paper's: a sentence mask in the last layer, max pooling, BiGRU, label attention, BiGRU.
    Sequential { units: usize, heads: usize },
    /// The paper's baseline: one linear layer on each `[SEP]`.
    Sep,
    /// A type, or none, for each short span of words.
    Spans(SpanConfig),
    /// The first and last tokens of an answer.
    Answers(AnswerConfig),
    /// One class for a document.
    Classes,
    /// Replaced token detection, with a generator that has this share of the encoder's width.
    Detection { generator_width: f64 },
}

impl HeadConfig {
    /// The error for using this head as one for `task`.
    pub fn is_not_for(self, task: &str) -> Error {
        let own = match self {
            Self::Sequential { .. } | Self::Sep => "gives roles",
            Self::Spans(_) => "finds entities",
            Self::Answers(_) => "answers questions",
            Self::Classes => "classifies documents",
            Self::Detection { .. } => "is only pre-trained",
        };
        Error::Unsupported(format!("this model {own}, and is not for {task}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// Divides the logits.
    pub temperature: f32,
}

impl Calibration {
    /// The values of logits that are on the CPU.
    pub(crate) fn apply(self, logits: Tensor<2>) -> Result<Vec<f32>, Error> {
        let logits = Vec::from_iter(Host::new(logits).values().iter().map(|logit| logit / self.temperature));
        if !logits.iter().all(|logit| logit.is_finite()) {
            return Err(Error::Device("the model's output is not a number".into()));
        }
        Ok(logits)
    }
}

/// All of a model but its weights.
#[derive(Clone, Debug)]
pub struct Description {
    pub config: Config,
    pub labels: Vec<String>,
    /// The text of a `tokenizer.json`.
    pub tokenizer: String,
    pub calibration: Calibration,
}

pub struct Checkpoint<'a> {
    pub description: Description,
    pub tensors: Tensors<'a>,
}

impl Checkpoint<'_> {
    pub fn read(file: impl Read) -> Result<Self, Error> {
        Self::from_parts(unseal(file)?)
    }

    fn from_parts((tensors, mut metadata): (Tensors<'static>, Metadata)) -> Result<Self, Error> {
        let description = Description {
            config: field(&metadata, "config")?,
            labels: field(&metadata, "labels")?,
            calibration: field(&metadata, "calibration")?,
            tokenizer: metadata.remove("tokenizer").unwrap_or_default(),
        };
        Ok(Self { description, tensors })
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Description { config, labels, tokenizer, calibration } = &self.description;
        let fields = [
            ("config", json!(config).to_string()),
            ("labels", json!(labels).to_string()),
            ("calibration", json!(calibration).to_string()),
            ("tokenizer", tokenizer.clone()),
        ];
        seal(&self.tensors, fields.map(|(key, value)| (key.into(), value)).into(), out)
    }
}

/// A checkpoint that is ready to become a model. Its description no longer holds the tokenizer's text.
#[derive(Clone)]
pub struct Opened {
    pub description: Description,
    checksum: String,
    pub(crate) tokenizer: Tokenizer,
    pub(crate) tensors: Tensors<'static>,
}

impl Opened {
    pub fn read(file: impl Read) -> Result<Self, Error> {
        Self::read_with(file, Tokenizer::new)
    }

    /// [`Self::read`] with another reader of the checkpoint's `tokenizer.json`.
    pub fn read_with(file: impl Read, tokenizer: impl FnOnce(&str) -> Result<Tokenizer, Error>) -> Result<Self, Error> {
        pollster::block_on(Self::receive(file, tokenizer))
    }

    /// What exports call the model. The checksum tells one release of a file from the next.
    pub fn name(&self, file: &str) -> String {
        format!("{file} ({})", self.checksum)
    }

    /// Whether this is for an [`EntityFinder`](crate::EntityFinder), and not for a [`Labeller`](crate::Labeller).
    pub fn finds_entities(&self) -> bool {
        matches!(self.description.config.head, HeadConfig::Spans(_))
    }

    /// [`Self::read_with`] for a download. The tokenizer is built while the weights are still on their way.
    pub async fn receive(
        source: impl Source,
        tokenizer: impl FnOnce(&str) -> Result<Tokenizer, Error>,
    ) -> Result<Self, Error> {
        let reader = Reader::open(source).await?;
        let tokenizer = tokenizer(reader.peek("tokenizer").unwrap_or_default());
        let checksum = reader.peek("checksum").unwrap_or_default().into();
        let Checkpoint { mut description, tensors } = Checkpoint::from_parts(reader.unseal().await?)?;
        description.tokenizer = String::new();
        Ok(Self { tokenizer: tokenizer?.within(description.config.encoder.vocab_size), description, checksum, tensors })
    }
}
