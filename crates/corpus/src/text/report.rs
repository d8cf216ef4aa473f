//! What went into a corpus, and what did not.

use std::fmt;

use super::clean::{RULES, Rule};
use super::field::FIELDS;

#[derive(Clone, Default)]
pub struct Report {
    pub documents: usize,
    /// Files, documents and lines that could not be read.
    pub skipped: usize,
    pub bytes: usize,
    /// For each field.
    pub(super) sentences: [usize; FIELDS.len()],
    /// For each rule, how often it applied and the characters that it dropped.
    dropped: [[usize; 2]; RULES.len()],
}

impl Report {
    pub fn sentences(&self) -> usize {
        self.sentences.iter().sum()
    }

    pub(super) fn count(&mut self, rule: Rule, dropped: &str) {
        let [times, characters] = &mut self.dropped[rule as usize];
        (*times, *characters) = (*times + 1, *characters + dropped.chars().count());
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.documents += other.documents;
        let theirs = other.sentences.iter().chain(other.dropped.as_flattened());
        self.sentences
            .iter_mut()
            .chain(self.dropped.as_flattened_mut())
            .zip(theirs)
            .for_each(|(ours, theirs)| *ours += theirs);
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (documents, sentences, megabytes) = (self.documents, self.sentences(), self.bytes as f64 / 1e6);
        writeln!(
            f,
            "Wrote {sentences} sentences ({megabytes:.1} MB) from {documents} documents; skipped {} as broken.",
            self.skipped
        )?;
        write!(f, "\n{:36}{:>12}", "Kept", "sentences")?;
        for ((name, _), count) in FIELDS.iter().zip(self.sentences).filter(|(_, count)| *count > 0) {
            write!(f, "\n{name:36}{count:12}")?;
        }
        write!(f, "\n\n{:36}{:>12}{:>14}", "Dropped", "times", "characters")?;
        RULES
            .iter()
            .zip(self.dropped)
            .try_for_each(|(name, [times, characters])| write!(f, "\n{name:36}{times:12}{characters:14}"))
    }
}
