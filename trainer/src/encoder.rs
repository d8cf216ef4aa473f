//! Finds a pre-trained encoder, in a folder or on the Hugging Face hub.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hf_hub::{HFClientSync, HFError};
use imrad_model::encoder::EncoderConfig;
use imrad_model::tensors::{Stored, Tensors};
use imrad_model::{file, pretrained};
use pytorch_reader::{DType, PytorchReader};
use safetensors::Dtype;

use crate::files;

const PICKLE: &str = "pytorch_model.bin";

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
            let read = |file| locate(name, file)?.map(|path| files::read(&path)).transpose();
            let config = pretrained::config(&read("config.json")?.context("it has no config.json")?)?;
            let tokenizer = match read("tokenizer.json")? {
                // Without its indentation, the file is half the size in every checkpoint.
                Some(file) => serde_json::from_slice(&file)?,
                None => {
                    let vocabulary =
                        String::from_utf8(read("vocab.txt")?.context("it has neither tokenizer.json nor vocab.txt")?)?;
                    let settings =
                        read("tokenizer_config.json")?.map(|file| serde_json::from_slice(&file)).transpose()?;
                    pretrained::tokenizer(&vocabulary, &settings.unwrap_or_default())
                }
            };
            let weights = match locate(name, "model.safetensors")? {
                Some(weights) => weights,
                None => {
                    locate(name, PICKLE)?.with_context(|| format!("it has neither model.safetensors nor {PICKLE}"))?
                }
            };
            anyhow::Ok(Self { config, tokenizer: serde_json::Value::to_string(&tokenizer), weights })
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
        let read = || {
            if self.weights.ends_with(PICKLE) {
                read_pickle(&self.weights)
            } else {
                Ok(file::read(files::open(&self.weights)?)?)
            }
        };
        let theirs = read().with_context(|| format!("cannot load {}", self.weights.display()))?;
        Ok(pretrained::import(theirs, &self.config))
    }
}

/// The float tensors of a PyTorch file. The reader runs none of a pickle's code.
fn read_pickle(path: &Path) -> Result<Tensors<'static>> {
    let mut tensors = Tensors::default();
    for (name, tensor) in PytorchReader::new(path)?.into_tensors() {
        let dtype = match tensor.dtype() {
            DType::F32 => Dtype::F32,
            DType::F16 => Dtype::F16,
            DType::BF16 => Dtype::BF16,
            _ => continue,
        };
        tensors.0.insert(name, Stored { dtype, shape: tensor.shape().into(), bytes: tensor.read()?.into() });
    }
    Ok(tensors)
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
