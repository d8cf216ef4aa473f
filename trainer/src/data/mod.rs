//! Labelled sentences. The content of a file decides its format, and each format is one file here.

pub mod check;
pub mod documents;
pub mod entities;
mod jsonl;
pub(crate) mod labels;
pub mod questions;
mod rct;
mod source;
mod table;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use imrad_records::read::Lines;

use unicode_normalization::UnicodeNormalization;

use crate::files;
pub use source::Source;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labelled {
    pub text: String,
    /// In lower case.
    pub label: String,
    /// Labels that are just as right.
    pub also: Vec<String>,
    /// A teacher's probability of each label.
    pub taught: BTreeMap<String, f32>,
    pub line: usize,
}

impl Labelled {
    fn new(text: &str, label: &str, line: usize) -> Self {
        Self { text: text.trim().into(), label: plain_label(label), line, ..Self::default() }
    }
}

fn plain_label(label: &str) -> String {
    label.trim().nfkc().collect::<String>().to_lowercase()
}

/// Labels of the data, each with the labels of the model that it stands for.
pub type Covers = BTreeMap<String, Vec<String>>;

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

/// The error of [`read`] for a file of entities.
#[derive(Debug)]
pub struct OtherTask;

impl std::fmt::Display for OtherTask {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("this file has entities, not roles; train on it with --task entities")
    }
}

pub fn read(path: &Path) -> Result<Vec<Abstract>> {
    let file = files::open(path)?;
    let parse = || {
        let mut lines = Lines::new(file)?;
        let (head, lines) = (lines.head()?, lines.collect::<Result<Vec<_>, _>>()?);
        ensure!(!entities::recognise(&lines), OtherTask);
        let abstracts = match (head.trim_start(), table::header(&lines)) {
            (head, _) if head.starts_with('{') => jsonl::read(&lines)?,
            (head, Some(header)) if !head.starts_with("###") => table::read(&lines, &header)?,
            (head, _) if head.starts_with("###") || head.contains('\t') || head.is_empty() => rct::read(&lines)?,
            _ => bail!(
                "this is not PubMed RCT text, JSONL, or a table with `abstract_id`, `sentence` and `label` columns"
            ),
        };
        let abstracts = abstracts.into_iter().filter(|sentences| !sentences.is_empty());
        let abstracts = Vec::from_iter(abstracts.map(|sentences| Abstract { sentences }));
        ensure!(!abstracts.is_empty(), "there are no labelled sentences");
        Ok(abstracts)
    };
    parse().with_context(|| format!("in {}", path.display()))
}

pub fn read_all(sources: &[Source], covers: &Covers) -> Result<Vec<Abstract>> {
    let files = sources.iter().map(|source| read(&source.fetch()?)).collect::<Result<Vec<_>>>()?;
    let mut abstracts = Vec::from_iter(files.into_iter().flatten());
    let covers = BTreeMap::from_iter(covers.iter().map(|(label, meanings)| (plain_label(label), meanings)));
    for sentence in abstracts.iter_mut().flat_map(|item| &mut item.sentences) {
        if let Some([first, rest @ ..]) = covers.get(&sentence.label).map(|meanings| &meanings[..]) {
            (sentence.label, sentence.also) =
                (plain_label(first), rest.iter().map(|label| plain_label(label)).collect());
        }
    }
    Ok(abstracts)
}
