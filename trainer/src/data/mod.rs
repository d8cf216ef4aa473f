//! Labelled sentences. The content of a file decides its format, and each format is one file here.

mod jsonl;
mod rct;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use imrad_records::read::Lines;

use crate::files;

#[derive(Clone, Debug, PartialEq)]
pub struct Labelled {
    pub text: String,
    /// In lower case.
    pub label: String,
    pub line: usize,
}

impl Labelled {
    fn new(text: &str, label: &str, line: usize) -> Self {
        Self { text: text.trim().into(), label: label.trim().to_lowercase(), line }
    }
}

/// At least one sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct Abstract {
    pub sentences: Vec<Labelled>,
}

impl Abstract {
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.sentences.iter().map(|sentence| sentence.text.as_str())
    }
}

pub fn read(path: &Path) -> Result<Vec<Abstract>> {
    let mut lines = Lines::new(files::open(path)?).with_context(|| format!("cannot read {}", path.display()))?;
    let mut parse = move || {
        let head = lines.head()?;
        let abstracts = match head.trim_start() {
            head if head.starts_with('{') => jsonl::read(&mut lines)?,
            head if head.starts_with("###") || head.contains('\t') || head.is_empty() => rct::read(&mut lines)?,
            _ => bail!("this is neither PubMed RCT text nor JSONL; docs/formats.md describes both"),
        };
        let abstracts = Vec::from_iter(
            abstracts.into_iter().filter(|sentences| !sentences.is_empty()).map(|sentences| Abstract { sentences }),
        );
        ensure!(!abstracts.is_empty(), "there are no labelled sentences");
        Ok(abstracts)
    };
    parse().with_context(|| format!("in {}", path.display()))
}

pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Abstract>> {
    Ok(paths.iter().map(|path| read(path)).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
