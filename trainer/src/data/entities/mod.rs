//! Texts with their entities. Whatever a file's format, an entity is a span of running text.

mod conll;
mod jsonl;
mod running_text;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use imrad_records::read::{Line, Lines};

use super::Source;
use crate::files;

/// More types than this means that a file's columns are the wrong way round.
const MOST_TYPES: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    pub bytes: Range<usize>,
    pub kind: String,
    /// Below 1 where a teacher gave the label.
    pub probability: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Annotated {
    pub text: String,
    pub mentions: Vec<Mention>,
    pub line: usize,
}

impl Annotated {
    /// The mentions that count as entities.
    pub fn entities(&self) -> impl Iterator<Item = &Mention> {
        self.mentions.iter().filter(|mention| mention.probability > 0.5)
    }
}

/// Whether these are the lines of a file of entities, and of nothing else.
pub(super) fn recognise(lines: &[Line]) -> bool {
    let mut content = lines.iter().filter(|line| !line.is_filler());
    content.next().is_some_and(|first| if is_json(first) { jsonl::recognise(first) } else { conll::recognise(lines) })
}

fn is_json(line: &Line) -> bool {
    line.text.replace(' ', "").starts_with("{\"")
}

pub fn read(path: &Path) -> Result<Vec<Annotated>> {
    let file = files::open(path)?;
    let parse = || {
        let lines = Lines::new(file)?.collect::<Result<Vec<_>, _>>()?;
        let json = lines.iter().find(|line| !line.is_filler()).is_some_and(is_json);
        let mut texts = if json { jsonl::read(&lines)? } else { conll::read(&lines)? };
        texts.retain(|item| !item.text.trim().is_empty());
        // A type keeps the letter case that it first has.
        let mut spellings = HashMap::new();
        for Mention { kind, .. } in texts.iter_mut().flat_map(|item| &mut item.mentions) {
            *kind = spellings.entry(kind.to_lowercase()).or_insert_with(|| kind.clone()).clone();
        }
        ensure!(texts.iter().any(|item| !item.mentions.is_empty()), "there are no entities");
        Ok(texts)
    };
    parse().with_context(|| format!("in {}", path.display()))
}

pub fn read_all(sources: &[Source]) -> Result<Vec<Annotated>> {
    Ok(sources.iter().map(|source| read(&source.fetch()?)).collect::<Result<Vec<_>>>()?.concat())
}

/// In alphabetical order.
pub fn types(texts: &[Annotated]) -> Result<Vec<String>> {
    let types = BTreeSet::from_iter(texts.iter().flat_map(|item| &item.mentions).map(|mention| &mention.kind));
    ensure!(types.len() <= MOST_TYPES, "there are {} types of entity, and the limit is {MOST_TYPES}", types.len());
    Ok(types.into_iter().cloned().collect())
}
