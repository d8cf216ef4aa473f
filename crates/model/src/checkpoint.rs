//! A whole model in one safetensors file. docs/formats.md describes it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use safetensors::tensor::TensorInfo;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Error;
use crate::encoder::EncoderConfig;
use crate::roles::HeadConfig;
use crate::tensors::Tensors;

pub const FORMAT_VERSION: u64 = 1;

/// Text values beside the tensors.
pub type Metadata = BTreeMap<String, String>;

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

impl<'a> Checkpoint<'a> {
    pub fn read(file: &'a [u8]) -> Result<Self, Error> {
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

/// A metadata value that holds JSON.
pub fn field<T: DeserializeOwned>(metadata: &Metadata, key: &str) -> Result<T, Error> {
    let text = metadata.get(key).ok_or_else(|| Error::Damaged(format!("it has no `{key}`")))?;
    serde_json::from_str(text).map_err(|error| Error::Damaged(format!("its `{key}` is wrong: {error}")))
}

/// Writes a safetensors file with a format version and a checksum. The same content gives the same bytes.
pub fn seal(tensors: &Tensors, mut metadata: Metadata, out: &mut dyn Write) -> io::Result<()> {
    metadata.insert("format_version".into(), FORMAT_VERSION.to_string());
    metadata.insert("checksum".into(), checksum(tensors, &metadata));
    // The library's own writer would copy every tensor, and order the metadata at random.
    let mut widest_first = Vec::from_iter(&tensors.0);
    widest_first.sort_by_key(|(_, stored)| Reverse(stored.dtype.bitsize()));
    let (mut header, mut end) = (json!({ "__metadata__": metadata }), 0);
    for &(name, stored) in &widest_first {
        let data_offsets = (end, end + stored.bytes.len());
        header[name] = json!(TensorInfo { dtype: stored.dtype, shape: stored.shape.clone(), data_offsets });
        end = data_offsets.1;
    }
    let mut header = header.to_string().into_bytes();
    header.resize(header.len().next_multiple_of(8), b' ');
    out.write_all(&(header.len() as u64).to_le_bytes())?;
    out.write_all(&header)?;
    widest_first.iter().try_for_each(|(_, stored)| out.write_all(&stored.bytes))
}

/// Opens what [`seal`] made, or says what is wrong with it.
pub fn unseal(file: &[u8]) -> Result<(Tensors<'_>, Metadata), Error> {
    let header = header(file)?;
    let layout: safetensors::tensor::Metadata = serde_json::from_slice(header)
        .map_err(|error| Error::Damaged(format!("its header is unreadable: {error}")))?;
    let mut metadata: Metadata = layout.metadata().clone().into_iter().flatten().collect();
    if !metadata.contains_key("format_version") {
        return Err(Error::NotACheckpoint(
            "it has weights but no head or labels; `imrad train --encoder` starts from those",
        ));
    }
    let version = field(&metadata, "format_version")?;
    if version > FORMAT_VERSION {
        return Err(Error::Newer(version));
    }
    if file.len() - 8 - header.len() < layout.data_len() {
        return Err(Error::Truncated(file.len()));
    }
    let tensors = Tensors::read(file)?;
    if metadata.remove("checksum") != Some(checksum(&tensors, &metadata)) {
        return Err(Error::Damaged("its checksum does not match; copy or download it again".into()));
    }
    Ok((tensors, metadata))
}

fn header(file: &[u8]) -> Result<&[u8], Error> {
    let start = String::from_utf8_lossy(&file[..file.len().min(64)]);
    match file.split_first_chunk() {
        _ if start.trim_start().starts_with('<') && file.get(8) != Some(&b'{') => {
            Err(Error::NotACheckpoint("it is a web page"))
        }
        _ if start.starts_with("version https://git-lfs") => {
            Err(Error::NotACheckpoint("it is a Git LFS pointer"))
        }
        Some((_, [first, ..])) if *first != b'{' => {
            Err(Error::NotACheckpoint("it is not a safetensors file"))
        }
        Some((len, rest)) => {
            let len = usize::try_from(u64::from_le_bytes(*len)).unwrap_or(usize::MAX);
            rest.get(..len).ok_or(Error::Truncated(file.len()))
        }
        None => Err(Error::Truncated(file.len())),
    }
}

fn checksum(tensors: &Tensors, metadata: &Metadata) -> String {
    let mut hasher = crc32fast::Hasher::new();
    for text in metadata.iter().flat_map(|(key, value)| [key, value]) {
        hasher.update(text.as_bytes());
    }
    for (name, stored) in &tensors.0 {
        hasher.update(name.as_bytes());
        hasher.update(&stored.bytes);
    }
    format!("{:08x}", hasher.finalize())
}
