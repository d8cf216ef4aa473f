//! Finds what would spoil a run or its scores, before hours are spent on it.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Labelled, OtherTask, entities, labels};

/// A sentence of more characters is probably several.
const LONG: usize = 1000;
/// Findings of one kind that are shown for each file.
const SHOWN: usize = 10;

#[derive(Default)]
pub struct Findings {
    pub text: String,
    pub errors: usize,
}

/// A file of either task.
struct Contents {
    /// What the file calls a text, and a labelled part of one.
    names: [&'static str; 2],
    labels: Vec<String>,
    /// Each with its line.
    texts: Vec<(String, usize)>,
    parts: Vec<Labelled>,
}

impl Contents {
    fn read(path: &Path) -> Result<Self> {
        let abstracts = match super::read(path) {
            Err(error) if error.is::<OtherTask>() => return Self::of_entities(entities::read(path)?),
            abstracts => abstracts?,
        };
        Ok(Self {
            names: ["abstract", "sentences"],
            labels: labels::in_order(&abstracts)?,
            texts: abstracts.iter().map(|item| (item.texts().collect(), item.sentences[0].line)).collect(),
            parts: abstracts.into_iter().flat_map(|item| item.sentences).collect(),
        })
    }

    fn of_entities(texts: Vec<entities::Annotated>) -> Result<Self> {
        let parts = texts.iter().flat_map(|item| {
            item.entities().map(|entity| Labelled {
                text: item.text[entity.bytes.clone()].into(),
                label: entity.kind.clone(),
                line: item.line,
                ..Labelled::default()
            })
        });
        Ok(Self {
            names: ["text", "entities"],
            labels: entities::types(&texts)?,
            parts: parts.collect(),
            texts: texts.into_iter().map(|item| (item.text, item.line)).collect(),
        })
    }
}

/// Checks each file, and each against those before it. The first is taken to be the training set.
pub fn check(paths: &[PathBuf]) -> Result<Findings> {
    let mut findings = Findings::default();
    let (mut first_labels, mut seen) = (None, HashMap::new());
    for (file, path) in paths.iter().enumerate() {
        let name = path.display();
        let Contents { names: [text_name, parts_name], labels, texts, parts } = match Contents::read(path) {
            Ok(read) => read,
            Err(error) => {
                findings.add("error", [format!("{error:#}")])?;
                continue;
            }
        };
        let sentences = || parts.iter();
        let total = sentences().count();
        writeln!(findings.text, "{name}: {} {text_name}s, {total} {parts_name}", texts.len())?;
        for label in &labels {
            let count = sentences().filter(|sentence| sentence.label == *label).count();
            writeln!(
                findings.text,
                "  {count:8}  {:5.1}%  {}",
                100.0 * count as f64 / total as f64,
                label.escape_debug()
            )?;
        }

        let empty = sentences().filter(|sentence| sentence.text.is_empty());
        findings.add("error", empty.map(|sentence| format!("{name}:{}: a sentence is empty", sentence.line)))?;
        let long =
            sentences().map(|sentence| (sentence.line, sentence.text.chars().count())).filter(|(_, len)| *len > LONG);
        findings.add(
            "warning",
            long.map(|(line, len)| format!("{name}:{line}: a very long sentence, of {len} characters")),
        )?;
        let known = first_labels.get_or_insert_with(|| labels.clone());
        let new = labels
            .iter()
            .filter(|label| !known.contains(label))
            .filter_map(|label| sentences().find(|sentence| sentence.label == *label));
        findings.add(
            "warning",
            new.map(|sentence| {
                format!("{name}:{}: the first file lacks the label {:?}", sentence.line, sentence.label)
            }),
        )?;

        let (mut overlaps, mut repeats) = (Vec::new(), Vec::new());
        for (text, line) in texts {
            let (other_file, other_line) = *seen.entry(letters(&text)).or_insert((file, line));
            if (other_file, other_line) != (file, line) {
                let finding =
                    format!("{name}:{line}: this {text_name} is also at {}:{other_line}", paths[other_file].display());
                if other_file == file { repeats.push(finding) } else { overlaps.push(finding) }
            }
        }
        findings.add("error", overlaps)?;
        findings.add("warning", repeats)?;
    }
    Ok(findings)
}

impl Findings {
    fn add(&mut self, level: &str, findings: impl IntoIterator<Item = String>) -> std::fmt::Result {
        let findings = Vec::from_iter(findings);
        self.errors += if level == "error" { findings.len() } else { 0 };
        findings.iter().take(SHOWN).try_for_each(|finding| writeln!(self.text, "{level}: {finding}"))?;
        if findings.len() > SHOWN {
            writeln!(self.text, "{level}: and {} more like it", findings.len() - SHOWN)
        } else {
            Ok(())
        }
    }
}

/// The same for two copies of a text, however each was tokenised, split or had its numbers masked.
fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect()
}
