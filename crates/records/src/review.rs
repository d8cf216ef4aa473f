//! What a user adds to a record, and how it comes back from one of our exports.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::markup::one_line;
use crate::{Sentence, Source};

/// Every key, column and note that an export adds starts with this, and so is known when it is read again.
pub(crate) const OURS: &str = "imrad_";
pub(crate) const MODEL: &str = "imrad_model";
pub(crate) const MARK: &str = "imrad_mark";
pub(crate) const DUPLICATE: &str = "imrad_duplicate_of";
pub(crate) const CORRECTIONS: &str = "imrad_corrections";
pub(crate) const WARNING: &str = "imrad_warning";

/// A screening decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Include,
    Maybe,
    Exclude,
}

impl Mark {
    pub const ALL: [Self; 3] = [Self::Include, Self::Maybe, Self::Exclude];

    pub fn name(self) -> &'static str {
        ["include", "maybe", "exclude"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mark| mark.name().eq_ignore_ascii_case(name.trim()))
    }
}

/// The role that a user gave a sentence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    /// Missing from CSV and RIS, where the words alone find the sentence.
    pub start: Option<usize>,
    pub text: String,
    pub role: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub mark: Option<Mark>,
    pub corrections: Vec<Correction>,
}

impl Review {
    /// Takes in a column or a note of ours. What the user typed there and is no mark is handed back, to be kept.
    pub(crate) fn restore<'a>(&mut self, name: &str, value: &'a str) -> Option<&'a str> {
        if name == CORRECTIONS {
            let lines = value.lines().filter_map(|line| line.split_once(": "));
            self.corrections.extend(lines.map(|(role, text)| Correction {
                start: None,
                text: text.into(),
                role: role.into(),
            }));
        } else if name == MARK && !value.trim().is_empty() {
            self.mark = Mark::from_name(value);
            return self.mark.is_none().then_some(value);
        }
        None
    }

    pub(crate) fn correct(&self, sentences: &mut [Sentence]) {
        if self.corrections.is_empty() {
            return;
        }
        let roles = self.corrections.iter().map(|Correction { start, text, role }| ((*start, one_line(text)), role));
        let roles: HashMap<_, _> = roles.collect();
        for sentence in sentences {
            let words = one_line(&sentence.text);
            if let Some(role) = roles.get(&(Some(sentence.start), words.clone())).or_else(|| roles.get(&(None, words)))
            {
                sentence.correct(role);
            }
        }
    }
}

impl Sentence {
    /// Gives the sentence the role that the user chose.
    pub fn correct(&mut self, role: &str) {
        (self.role, self.confidence, self.source) = (Some(role.into()), Some(1.0), Source::User);
    }

    /// The line that [`Review::restore`] reads, if the user chose this sentence's role.
    pub(crate) fn correction(&self) -> Option<String> {
        let role = self.role.as_ref().filter(|_| self.source == Source::User)?;
        Some(one_line(&format!("{role}: {}", self.text)))
    }
}
