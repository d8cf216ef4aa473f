//! Safetensors files as streams, which the library neither reads nor writes, and our seal on them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use safetensors::tensor::TensorInfo;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::Error;
use crate::tensors::{Stored, Tensors};

pub const FORMAT_VERSION: u64 = 1;

/// Text values beside the tensors.
pub type Metadata = BTreeMap<String, String>;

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
pub fn unseal(file: impl Read) -> Result<(Tensors<'static>, Metadata), Error> {
    let mut reader = Reader { file, at: 0 };
    let layout = reader.header()?;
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
    let tensors = reader.tensors(&layout)?;
    if metadata.remove("checksum") != Some(checksum(&tensors, &metadata)) {
        return Err(Error::Damaged("its checksum does not match; copy or download it again".into()));
    }
    Ok((tensors, metadata))
}

/// The tensors of any safetensors file.
pub fn read(file: impl Read) -> Result<Tensors<'static>, Error> {
    let mut reader = Reader { file, at: 0 };
    let layout = reader.header()?;
    reader.tensors(&layout)
}

struct Reader<R> {
    file: R,
    at: usize,
}

impl<R: Read> Reader<R> {
    fn header(&mut self) -> Result<safetensors::tensor::Metadata, Error> {
        let start = self.bytes(9)?;
        if start[8] != b'{' {
            return Err(Error::NotACheckpoint(match start.trim_ascii_start() {
                [b'<', ..] => "it is a web page",
                b"version h" => "it is a Git LFS pointer",
                _ => "it is not a safetensors file",
            }));
        }
        let len = u64::from_le_bytes(*start.first_chunk().expect("nine bytes"));
        let rest = self.bytes(usize::try_from(len.saturating_sub(1)).unwrap_or(usize::MAX))?;
        // This also checks that the tensors' shapes and places fit together.
        serde_json::from_slice(&[b"{", &rest[..]].concat())
            .map_err(|error| Error::Damaged(format!("its header is unreadable: {error}")))
    }

    fn tensors(&mut self, layout: &safetensors::tensor::Metadata) -> Result<Tensors<'static>, Error> {
        let mut tensors = Tensors::default();
        for name in layout.offset_keys() {
            let TensorInfo { dtype, shape, data_offsets: (start, end) } =
                layout.info(&name).expect("its own key").clone();
            tensors.0.insert(name, Stored { dtype, shape, bytes: self.bytes(end - start)?.into() });
        }
        Ok(tensors)
    }

    fn bytes(&mut self, len: usize) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len).map_err(|_| Error::Damaged(format!("it claims a part of {len} bytes")))?;
        self.at += self.file.by_ref().take(len as u64).read_to_end(&mut bytes)?;
        if bytes.len() < len { Err(Error::Truncated(self.at)) } else { Ok(bytes) }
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
