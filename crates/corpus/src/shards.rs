//! A corpus as records of tokens, in files that are mapped into memory. docs/formats.md describes them.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use crc32fast::Hasher;
use imrad_kernels::{Mmap, map_file};
use imrad_model::Tokenizer;
use serde::{Deserialize, Serialize};

use crate::chunks::{CHUNK, chunks};
use crate::{ordered, tokenizer};

const FORMAT_VERSION: u64 = 1;
pub const INDEX: &str = "shards.json";
pub const TOKENIZER: &str = "tokenizer.json";

#[derive(Serialize, Deserialize)]
pub struct Index {
    format_version: u64,
    /// In each record.
    pub length: usize,
    /// 2 or 4.
    token_bytes: usize,
    /// What fills the end of the last record.
    padding: u32,
    records_per_shard: usize,
    pub records: usize,
    /// CRC-32, of the tokenizer and then of each shard.
    tokenizer_checksum: u32,
    checksums: Vec<u32>,
}

fn shard_path(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("{number:05}.tokens"))
}

/// How a corpus is packed.
pub struct Packing<'a> {
    pub tokenizer: &'a Tokenizer,
    /// The text of its `tokenizer.json`.
    pub json: &'a str,
    /// Tokens in a record, at least 3.
    pub length: usize,
    pub shard_bytes: usize,
}

/// Writes shards into an empty folder, on all of rayon's threads. `observe` hears how many records there are.
pub fn pack(corpus: &[PathBuf], packing: Packing, folder: &Path, observe: impl Fn(usize)) -> Result<Index> {
    let Packing { tokenizer, json, length, shard_bytes } = packing;
    let token_bytes = if tokenizer::size(&serde_json::from_str(json)?) <= 1 << 16 { 2 } else { 4 };
    let index = Index {
        format_version: FORMAT_VERSION,
        length,
        token_bytes,
        padding: tokenizer.id("[PAD]")?,
        records_per_shard: (shard_bytes / (length * token_bytes)).max(1),
        records: 0,
        tokenizer_checksum: crc32fast::hash(json.as_bytes()),
        checksums: Vec::new(),
    };
    let encode = |chunk: Result<String>| {
        let mut ids = Vec::new();
        for line in chunk?.lines() {
            ids.extend(line.is_empty().then_some(tokenizer.separator));
            ids.extend(tokenizer.encode(line)?.iter().map(|token| token.id));
        }
        anyhow::Ok(ids)
    };
    let (mut writer, mut record) = (Writer { folder, index, shard: None }, vec![tokenizer.opener]);
    let ends = |record: &[u32]| record.len() == 1 || record.ends_with(&[tokenizer.separator]);
    ordered::map(chunks(corpus), rayon::current_num_threads(), encode, |ids| {
        for id in ids? {
            if id != tokenizer.separator || !ends(&record) {
                record.push(id);
            }
            if record.len() == length - 1 {
                record.push(tokenizer.separator);
                writer.write(&record)?;
                record.truncate(1);
            }
        }
        observe(writer.index.records);
        anyhow::Ok(())
    })?;
    if record.len() > 1 {
        record.resize(length, writer.index.padding);
        writer.write(&record)?;
    }
    writer.close_shard()?;
    ensure!(writer.index.records > 0, "the corpus has no text");
    fs::write(folder.join(TOKENIZER), json)?;
    fs::write(folder.join(INDEX), format!("{:#}\n", serde_json::json!(writer.index)))?;
    Ok(writer.index)
}

struct Writer<'a> {
    folder: &'a Path,
    index: Index,
    shard: Option<(BufWriter<File>, Hasher)>,
}

impl Writer<'_> {
    fn write(&mut self, record: &[u32]) -> io::Result<()> {
        if self.index.records.is_multiple_of(self.index.records_per_shard) {
            self.close_shard()?;
            let file = File::create_new(shard_path(self.folder, self.index.checksums.len()))?;
            self.shard = Some((BufWriter::with_capacity(CHUNK, file), Hasher::new()));
        }
        let (out, sum) = self.shard.as_mut().expect("opened at the first record");
        let bytes =
            Vec::from_iter(record.iter().flat_map(|id| id.to_le_bytes().into_iter().take(self.index.token_bytes)));
        sum.update(&bytes);
        self.index.records += 1;
        out.write_all(&bytes)
    }

    fn close_shard(&mut self) -> io::Result<()> {
        let Some((out, sum)) = self.shard.take() else { return Ok(()) };
        self.index.checksums.push(sum.finalize());
        out.into_inner()?.sync_all()
    }
}

/// Shards whose checksums have been verified.
pub struct Shards {
    pub index: Index,
    /// The text of their `tokenizer.json`.
    pub tokenizer: String,
    files: Vec<Mmap>,
}

impl Shards {
    pub fn open(folder: &Path) -> Result<Self> {
        Self::read(folder).with_context(|| format!("cannot read the shards in {}", folder.display()))
    }

    fn read(folder: &Path) -> Result<Self> {
        let index = fs::read(folder.join(INDEX))
            .with_context(|| format!("there is no {INDEX}; `imrad pack` makes shards from a corpus"))?;
        let index: serde_json::Value = serde_json::from_slice(&index)?;
        let version = index["format_version"].as_u64().unwrap_or_default();
        ensure!(
            version <= FORMAT_VERSION,
            "they have format version {version}, and this imrad reads up to {FORMAT_VERSION}; update imrad"
        );
        let index: Index = serde_json::from_value(index)?;
        let Index { length, token_bytes, records_per_shard, records, .. } = index;
        let is_possible = length >= 3 && [2, 4].contains(&token_bytes) && records_per_shard > 0 && records > 0;
        ensure!(is_possible && index.checksums.len() == records.div_ceil(records_per_shard), "{INDEX} is damaged");
        let damaged = |path: &Path| format!("{} is damaged; copy it again, or pack the corpus again", path.display());
        let tokenizer =
            fs::read_to_string(folder.join(TOKENIZER)).with_context(|| format!("there is no {TOKENIZER}"))?;
        ensure!(crc32fast::hash(tokenizer.as_bytes()) == index.tokenizer_checksum, damaged(&folder.join(TOKENIZER)));
        let open = |(number, &checksum): (usize, &u32)| {
            let path = shard_path(folder, number);
            let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let expected = records_per_shard.min(records - number * records_per_shard) * length * token_bytes;
            ensure!(file.metadata()?.len() == expected as u64 && sum_of(&file)? == checksum, damaged(&path));
            Ok(map_file(&file)?)
        };
        Ok(Self { files: index.checksums.iter().enumerate().map(open).collect::<Result<_>>()?, index, tokenizer })
    }

    /// Changes when any record does.
    pub fn checksum(&self) -> u32 {
        crc32fast::hash(bytemuck::cast_slice(&self.index.checksums))
    }

    /// `[CLS]`, tokens with `[SEP]` between fields, and `[SEP]`.
    pub fn record(&self, number: usize) -> Vec<u32> {
        let Index { length, token_bytes, records_per_shard, padding, .. } = self.index;
        let bytes = &self.files[number / records_per_shard][number % records_per_shard * length * token_bytes..];
        let id = |bytes: &[u8]| bytes.iter().rev().fold(0, |id, &byte| id << 8 | u32::from(byte));
        let mut ids = Vec::from_iter(bytes.chunks(token_bytes).take(length).map(id));
        while ids.pop_if(|id| *id == padding).is_some() {}
        ids
    }
}

/// Reads the file, where touching its map would hold all its pages.
fn sum_of(file: &File) -> io::Result<u32> {
    let (mut bytes, mut sum) = (BufReader::with_capacity(CHUNK, file), Hasher::new());
    while let ready @ [_, ..] = bytes.fill_buf()? {
        sum.update(ready);
        let len = ready.len();
        bytes.consume(len);
    }
    Ok(sum.finalize())
}
