//! Finds what would spoil a run or its scores, before hours are spent on it.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::{Abstract, labels};

/// A sentence of more characters is probably several.
const LONG: usize = 1000;
/// Findings of one kind that are shown for each file.
const SHOWN: usize = 10;

#[derive(Default)]
pub struct Findings {
    pub text: String,
    pub errors: usize,
}

/// Checks each file, and each against those before it. The first is taken to be the training set.
pub fn check(paths: &[PathBuf]) -> Result<Findings> {
    let mut findings = Findings::default();
    let (mut first_labels, mut seen) = (None, HashMap::new());
    for (file, path) in paths.iter().enumerate() {
        let name = path.display();
        let read = super::read(path).and_then(|abstracts| Ok((labels::in_order(&abstracts)?, abstracts)));
        let (labels, abstracts) = match read {
            Ok(read) => read,
            Err(error) => {
                findings.add("error", [format!("{error:#}")])?;
                continue;
            }
        };
        let sentences = || abstracts.iter().flat_map(|item| &item.sentences);
        let total = sentences().count();
        writeln!(findings.text, "{name}: {} abstracts, {total} sentences", abstracts.len())?;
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
        for item in &abstracts {
            let line = item.sentences[0].line;
            let (other_file, other_line) = *seen.entry(letters(item)).or_insert((file, line));
            if (other_file, other_line) != (file, line) {
                let finding =
                    format!("{name}:{line}: this abstract is also at {}:{other_line}", paths[other_file].display());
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

/// The same for two copies of an abstract, however each was tokenised, split or had its numbers masked.
fn letters(item: &Abstract) -> String {
    item.texts().flat_map(str::chars).filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect()
}
