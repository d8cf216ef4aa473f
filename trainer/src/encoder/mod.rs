//! The encoder that a run starts from: one of transformers', one of ours, or random weights.

pub mod export;
mod fresh;
mod hub;
mod narrow;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use imrad_model::checkpoint::{Checkpoint, Description};
use imrad_model::encoder::EncoderConfig;
use imrad_model::pretrained;
use imrad_model::tensors::Tensors;
use serde_json::Value;

use crate::{files, run};
pub(crate) use fresh::{draw_afresh, draw_places};
pub(crate) use narrow::narrow_embeddings;

/// The sizes that need no file: layers, hidden, heads, embedding and window. Clark et al. give the last two.
const SIZES: [(&str, [usize; 5]); 3] =
    [("tiny", [2, 128, 2, 128, 128]), ("small", [12, 256, 4, 128, 512]), ("base", [12, 768, 12, 768, 512])];

pub struct Pretrained {
    pub config: EncoderConfig,
    /// The text of its `tokenizer.json`.
    pub tokenizer: String,
    weights: Weights,
}

enum Weights {
    Transformers(PathBuf),
    Checkpoint(PathBuf, Box<Description>),
    Random,
}

impl Pretrained {
    /// `name` is a run, a checkpoint, a folder that transformers saved, or a model on the hub.
    pub fn find(name: &str) -> Result<Self> {
        let find = || match checkpoint(name)? {
            Some((path, description)) => Ok(Self {
                config: description.config.encoder.clone(),
                tokenizer: description.tokenizer.clone(),
                weights: Weights::Checkpoint(path, description.into()),
            }),
            // Without its indentation, a tokenizer is half the size in every checkpoint.
            None => anyhow::Ok(Self {
                config: hub::config(name)?,
                tokenizer: hub::tokenizer(name)?.to_string(),
                weights: Weights::Transformers(hub::weights(name)?),
            }),
        };
        find().with_context(|| format!("cannot load the encoder {name}"))
    }

    /// Whether `name` is one of the sizes or a `config.json`, and so has no weights or tokenizer.
    pub fn is_only_a_shape(name: &str) -> bool {
        let path = Path::new(name);
        if path.exists() { is_json(path) } else { SIZES.iter().any(|(size, _)| *size == name) }
    }

    /// An encoder of that shape, whose weights are yet to be drawn.
    pub(crate) fn random(shape: &str, tokenizer: &Value) -> Result<Self> {
        let vocab_size = imrad_corpus::tokenizer::size(tokenizer);
        let config = match SIZES.iter().find(|(size, _)| *size == shape) {
            Some(&(_, [layers, hidden, heads, embedding, window])) => EncoderConfig {
                vocab_size,
                embedding_size: embedding,
                hidden_size: hidden,
                num_hidden_layers: layers,
                num_attention_heads: heads,
                intermediate_size: 4 * hidden,
                max_position_embeddings: window,
                type_vocab_size: 2,
                layer_norm_eps: 1e-12,
            },
            None => EncoderConfig { vocab_size, ..pretrained::config(&files::read(shape.as_ref())?)? },
        };
        config.check()?;
        Ok(Self { config, tokenizer: tokenizer.to_string(), weights: Weights::Random })
    }

    pub(crate) fn is_random(&self) -> bool {
        matches!(self.weights, Weights::Random)
    }

    /// Keeps only the bottom `layers` layers.
    pub fn truncate(&mut self, layers: usize) -> Result<()> {
        let has = self.config.num_hidden_layers;
        ensure!(layers <= has, "`layers` is {layers}, and the encoder has only {has}");
        self.config.num_hidden_layers = layers;
        Ok(())
    }

    /// Whether it has the very head that `description` needs, which can then learn on.
    pub(crate) fn has_head_of(&self, description: &Description) -> bool {
        let (config, labels) = (&description.config, &description.labels);
        matches!(&self.weights, Weights::Checkpoint(_, own)
            if own.config.head == config.head && own.labels == *labels && own.config.encoder.num_hidden_layers == config.encoder.num_hidden_layers)
    }

    /// The weights, under our names.
    pub fn tensors(&self) -> Result<Tensors<'static>> {
        let (path, tensors) = match &self.weights {
            Weights::Random => return Ok(Tensors::default()),
            Weights::Transformers(path) => (path, hub::tensors(path, &self.config)),
            Weights::Checkpoint(path, _) => (path, run::checkpoint(path).map(|checkpoint| checkpoint.tensors)),
        };
        tensors.with_context(|| format!("cannot load {}", path.display()))
    }
}

fn is_json(path: &Path) -> bool {
    path.is_file() && path.extension().is_some_and(|extension| extension == "json")
}

fn checkpoint(name: &str) -> Result<Option<(PathBuf, Description)>> {
    let path = Path::new(name);
    if !path.is_file() && !run::is_run(path) {
        return Ok(None);
    }
    let Checkpoint { description, .. } = run::checkpoint(path)?;
    Ok(Some((run::model_path(path)?, description)))
}

/// A `tokenizer.json`: that file, or the one in some shards or in any encoder.
pub fn tokenizer_of(name: &str) -> Result<Value> {
    let find = || match name.as_ref() {
        path if is_json(path) => Ok(serde_json::from_slice(&files::read(path)?)?),
        _ => {
            checkpoint(name)?.map_or_else(|| hub::tokenizer(name), |(_, own)| Ok(serde_json::from_str(&own.tokenizer)?))
        }
    };
    find().with_context(|| format!("cannot load the vocabulary {name}"))
}
