//! Finds a pre-trained encoder, in a folder or on the Hugging Face hub.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hf_hub::{HFClientSync, HFError};
use imrad_model::encoder::EncoderConfig;
use imrad_model::tensors::Tensors;
use imrad_model::{file, pretrained};

use crate::files;

pub struct Pretrained {
    pub config: EncoderConfig,
    /// The text of its `tokenizer.json`.
    pub tokenizer: String,
    weights: PathBuf,
}

impl Pretrained {
    /// `name` is a folder that transformers saved, or a model on the hub.
    pub fn find(name: &str) -> Result<Self> {
        let find = || {
            let file = |file| locate(name, file)?.with_context(|| format!("it has no {file}"));
            let config = pretrained::config(&files::read(&file("config.json")?)?)?;
            // Without its indentation, the file is half the size in every checkpoint.
            let tokenizer: serde_json::Value = serde_json::from_slice(&files::read(&file("tokenizer.json")?)?)?;
            anyhow::Ok(Self { config, tokenizer: tokenizer.to_string(), weights: file("model.safetensors")? })
        };
        find().with_context(|| format!("cannot load the encoder {name}"))
    }

    /// Keeps only the bottom `layers` layers.
    pub fn truncate(&mut self, layers: usize) -> Result<()> {
        let has = self.config.num_hidden_layers;
        ensure!(layers <= has, "`layers` is {layers}, and the encoder has only {has}");
        self.config.num_hidden_layers = layers;
        Ok(())
    }

    /// The weights, under our names.
    pub fn tensors(&self) -> Result<Tensors<'static>> {
        let theirs = file::read(files::open(&self.weights)?)
            .with_context(|| format!("cannot load {}", self.weights.display()))?;
        Ok(pretrained::import(theirs, &self.config))
    }
}

/// The path of one of the encoder's files, if it has that file. Hub files are downloaded once.
fn locate(name: &str, file: &str) -> Result<Option<PathBuf>> {
    let folder = Path::new(name);
    if folder.is_dir() {
        return Ok(Some(folder.join(file)).filter(|path| path.exists()));
    }
    if folder.exists() || folder.is_absolute() || name.starts_with('.') || name.matches('/').count() > 1 {
        bail!("it is not a folder");
    }
    let (owner, model) = hf_hub::split_id(name);
    match HFClientSync::new()?.model(owner, model).download_file().filename(file).send() {
        Ok(path) => Ok(Some(path)),
        Err(HFError::EntryNotFound { .. }) => Ok(None),
        Err(error) => Err(error).context("it is not a folder, and the hub did not give it"),
    }
}
