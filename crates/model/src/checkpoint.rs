//! A whole model in one safetensors file. docs/formats.md describes it.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Error;
use crate::encoder::EncoderConfig;
use crate::file::{field, seal, unseal};
use crate::roles::HeadConfig;
use crate::tensors::Tensors;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    pub encoder: EncoderConfig,
    pub head: HeadConfig,
    /// The ISO 639-3 code of the training text, if it was in one language.
    pub language: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// Divides the logits.
    pub temperature: f32,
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
        let (tensors, mut metadata) = unseal(file)?;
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
