//! Finds what would spoil a run or its scores, before hours are spent on it.

mod contents;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::recipe::{Recipe, TaskName};
use contents::Contents;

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
pub fn check(paths: &[PathBuf], recipe: &Recipe) -> Result<Findings> {
    ensure!(recipe.task != TaskName::Pretrain, "`check` reads labelled data, and pre-training has none");
    let mut findings = Findings::default();
    let (mut first_labels, mut seen) = (None, HashMap::new());
    for (file, path) in paths.iter().enumerate() {
        let name = path.display();
        let Contents { names: (text_name, parts_name), labels, texts, parts } = match Contents::read(path, recipe) {
            Ok(read) => read,
            Err(error) => {
                findings.add("error", [format!("{error:#}")])?;
                continue;
            }
        };
        let total = parts_name.map_or_default(|parts_name| format!(", {} {parts_name}", parts.len()));
        writeln!(findings.text, "{name}: {} {text_name}s{total}", texts.len())?;
        let mut uses = HashMap::new();
        parts.iter().for_each(|part| uses.entry(&part.label).or_insert((0, &part.place)).0 += 1);
        let uses = Vec::from_iter(labels.iter().filter_map(|label| Some((label, *uses.get(label)?))));
        for (label, (count, _)) in &uses {
            let share = 100.0 * f64::from(*count) / parts.len() as f64;
            writeln!(findings.text, "  {count:8}  {share:5.1}%  {}", label.escape_debug())?;
        }

        let lengths = parts.iter().filter_map(|part| Some((&part.place, part.length?)));
        let empty = lengths.clone().filter(|(_, len)| *len == 0);
        findings.add("error", empty.map(|(place, _)| format!("{name}{place}: a sentence is empty")))?;
        let long = lengths.filter(|(_, len)| *len > LONG);
        findings.add(
            "warning",
            long.map(|(place, len)| format!("{name}{place}: a very long sentence, of {len} characters")),
        )?;
        let known: &HashSet<_> = first_labels.get_or_insert_with(|| labels.iter().cloned().collect());
        let new = uses.iter().filter(|(label, _)| !known.contains(*label));
        findings.add(
            "warning",
            new.map(|(label, (_, place))| format!("{name}{place}: the first file lacks the label {label:?}")),
        )?;

        let (mut overlaps, mut repeats) = (Vec::new(), Vec::new());
        for (text, place) in texts {
            match seen.entry(text) {
                Entry::Vacant(first) => _ = first.insert((file, place)),
                Entry::Occupied(first) => {
                    let (other_file, other_place) = first.get();
                    let other = paths[*other_file].display();
                    let finding = format!("{name}{place}: this {text_name} is also at {other}{other_place}");
                    if *other_file == file { repeats.push(finding) } else { overlaps.push(finding) }
                }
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
