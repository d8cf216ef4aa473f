//! An encoder as transformers saves it, in a folder or on the Hugging Face hub.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hf_hub::{HFClientSync, HFError};
use imrad_model::encoder::EncoderConfig;
use imrad_model::tensors::{Stored, Tensors};
use imrad_model::{file, pretrained};
use pytorch_reader::{DType, PytorchReader};
use safetensors::Dtype;
use serde_json::Value;

use crate::files;

const PICKLE: &str = "pytorch_model.bin";
/// Beside a `tokenizer.json`, whose readers would refuse a part that they do not know.
pub const MORPHEMES: &str = "morphemes.json";

fn read(name: &str, file: &str) -> Result<Option<Vec<u8>>> {
    locate(name, file)?.map(|path| files::read(&path)).transpose()
}

pub fn config(name: &str) -> Result<EncoderConfig> {
    Ok(pretrained::config(&read(name, "config.json")?.context("it has no config.json")?)?)
}

pub fn tokenizer(name: &str) -> Result<Value> {
    let json = |file| read(name, file)?.map(|file| anyhow::Ok(serde_json::from_slice::<Value>(&file)?)).transpose();
    let Some(mut tokenizer) = json("tokenizer.json")? else {
        let vocabulary = read(name, "vocab.txt")?.context("it has neither tokenizer.json nor vocab.txt")?;
        return Ok(pretrained::tokenizer(
            &String::from_utf8(vocabulary)?,
            &json("tokenizer_config.json")?.unwrap_or_default(),
        ));
    };
    if let Some(parts) =
        tokenizer.as_object_mut().filter(|parts| parts.get("normalizer").is_some_and(|it| it["type"] == "NFKC"))
    {
        parts.extend(json(MORPHEMES)?.map(|step| ("morphemes".into(), step)));
    }
    Ok(tokenizer)
}

pub fn weights(name: &str) -> Result<PathBuf> {
    match locate(name, "model.safetensors")? {
        Some(weights) => Ok(weights),
        None => locate(name, PICKLE)?.with_context(|| format!("it has neither model.safetensors nor {PICKLE}")),
    }
}

/// The weights in a file, under our names.
pub fn tensors(weights: &Path, config: &EncoderConfig) -> Result<Tensors<'static>> {
    let theirs = if weights.ends_with(PICKLE) { read_pickle(weights)? } else { file::read(files::open(weights)?)? };
    Ok(pretrained::import(theirs, config))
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
    // The name of a file that is missing is nobody else's business.
    let is_file = folder.extension().is_some_and(|extension| extension == "json" || extension == "safetensors");
    ensure!(!is_file, "there is no such file");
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
