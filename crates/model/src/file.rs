//! Safetensors files as streams, which the library neither reads nor writes, and our seal on them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use crc32fast::Hasher;
use safetensors::tensor::TensorInfo;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::Error;
use crate::tensors::{Stored, Tensors};

pub const FORMAT_VERSION: u64 = 3;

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
    let sums = tensors.0.iter().map(|(name, stored)| {
        let mut sum = Hasher::new();
        sum.update(&stored.bytes);
        (name.clone(), sum)
    });
    metadata.insert("checksum".into(), checksum(&metadata, sums));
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
    pollster::block_on(async { Reader::open(file).await?.unseal().await })
}

/// The tensors of any safetensors file.
pub fn read(file: impl Read) -> Result<Tensors<'static>, Error> {
    pollster::block_on(async { Ok(Reader::open(file).await?.tensors().await?.0) })
}

/// Bytes that may still be on their way.
pub trait Source {
    /// Appends at most `most` bytes, and gives their number, which is 0 only at the end.
    fn append(&mut self, bytes: &mut Vec<u8>, most: usize) -> impl Future<Output = io::Result<usize>>;
}

impl<R: Read> Source for R {
    async fn append(&mut self, bytes: &mut Vec<u8>, most: usize) -> io::Result<usize> {
        self.take(most as u64).read_to_end(bytes)
    }
}

/// A file whose header has been read.
pub(crate) struct Reader<S> {
    stream: Stream<S>,
    layout: safetensors::tensor::Metadata,
}

impl<S: Source> Reader<S> {
    pub async fn open(source: S) -> Result<Self, Error> {
        let mut stream = Stream { source, at: 0 };
        let (start, _) = stream.bytes(9).await?;
        if start[8] != b'{' {
            return Err(Error::NotACheckpoint(match start.trim_ascii_start() {
                [b'<', ..] => "it is a web page",
                b"version h" => "it is a Git LFS pointer",
                _ => "it is not a safetensors file",
            }));
        }
        let len = u64::from_le_bytes(*start.first_chunk().expect("nine bytes"));
        let (mut header, _) = stream.bytes(usize::try_from(len.saturating_sub(1)).unwrap_or(usize::MAX)).await?;
        header.insert(0, b'{');
        // This also checks that the tensors' shapes and places fit together.
        let layout = serde_json::from_slice(&header);
        Ok(Self {
            stream,
            layout: layout.map_err(|error| Error::Damaged(format!("its header is unreadable: {error}")))?,
        })
    }

    /// A metadata value, which no checksum has vouched for yet.
    pub fn peek(&self, key: &str) -> Option<&str> {
        self.layout.metadata().as_ref()?.get(key).map(String::as_str)
    }

    pub async fn unseal(mut self) -> Result<(Tensors<'static>, Metadata), Error> {
        let version = self.peek("format_version").ok_or(Error::NotACheckpoint(
            "it has weights but no head or labels; `imrad train --encoder` starts from those",
        ))?;
        let version = field(&[("format_version".into(), version.into())].into(), "format_version")?;
        if version > FORMAT_VERSION {
            return Err(Error::Newer(version));
        }
        let (tensors, sums) = self.tensors().await?;
        let mut metadata: Metadata = self.layout.metadata().clone().into_iter().flatten().collect();
        if metadata.remove("checksum") != Some(checksum(&metadata, sums)) {
            return Err(Error::Damaged("its checksum does not match; copy or download it again".into()));
        }
        Ok((tensors, metadata))
    }

    async fn tensors(&mut self) -> Result<(Tensors<'static>, BTreeMap<String, Hasher>), Error> {
        let (mut tensors, mut sums) = (Tensors::default(), BTreeMap::new());
        for name in self.layout.offset_keys() {
            let TensorInfo { dtype, shape, data_offsets: (start, end) } =
                self.layout.info(&name).expect("its own key").clone();
            let (bytes, sum) = self.stream.bytes(end - start).await?;
            sums.insert(name.clone(), sum);
            tensors.0.insert(name, Stored { dtype, shape, bytes: bytes.into() });
        }
        Ok((tensors, sums))
    }
}

struct Stream<S> {
    source: S,
    at: usize,
}

impl<S: Source> Stream<S> {
    /// The next bytes, summed as they come.
    async fn bytes(&mut self, len: usize) -> Result<(Vec<u8>, Hasher), Error> {
        let (mut bytes, mut sum) = (Vec::new(), Hasher::new());
        bytes.try_reserve_exact(len).map_err(|_| Error::Damaged(format!("it claims a part of {len} bytes")))?;
        while bytes.len() < len {
            let before = bytes.len();
            match self.source.append(&mut bytes, len - before).await? {
                0 => return Err(Error::Truncated(self.at)),
                count => self.at += count,
            }
            add_to_sum(&mut sum, &bytes[before..]);
        }
        Ok((bytes, sum))
    }
}

#[inline(never)]
fn add_to_sum(sum: &mut Hasher, bytes: &[u8]) {
    sum.update(bytes);
}

/// `tensors` has each one's name and the sum of its bytes, in order of name.
#[inline(never)]
fn checksum(metadata: &Metadata, tensors: impl IntoIterator<Item = (String, Hasher)>) -> String {
    let mut hasher = Hasher::new();
    for text in metadata.iter().flat_map(|(key, value)| [key, value]) {
        hasher.update(text.as_bytes());
    }
    for (name, sum) in tensors {
        hasher.update(name.as_bytes());
        hasher.combine(&sum);
    }
    format!("{:08x}", hasher.finalize())
}
