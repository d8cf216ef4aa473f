//! What a model finds in one abstract.

use serde::{Deserialize, Serialize};

/// Who gave a sentence its role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Model,
    Heading,
    User,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sentence {
    /// Offsets into the abstract, in Unicode code points.
    pub start: usize,
    pub end: usize,
    pub text: String,
    /// Missing when the abstract has a warning.
    pub role: Option<String>,
    pub confidence: Option<f32>,
    pub source: Source,
}

impl Sentence {
    /// Whether the role is wrong often enough that a reader should be told.
    pub fn is_doubtful(&self) -> bool {
        self.confidence.is_some_and(|confidence| confidence < 0.7)
    }
}

/// A task, a method or the like. One may lie inside another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entity {
    /// Offsets into the abstract, in Unicode code points.
    pub start: usize,
    pub end: usize,
    pub text: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub confidence: f32,
}

/// The roles of one abstract's sentences.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Labelling {
    pub sentences: Vec<Sentence>,
    /// Missing unless entities were looked for. In order of their start, the longer first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entities: Option<Vec<Entity>>,
    /// Why the sentences have no roles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

impl Labelling {
    pub fn warning(warning: impl ToString) -> Self {
        Self { warning: Some(warning.to_string()), ..Self::default() }
    }

    /// What a record with no abstract gets.
    pub fn no_abstract() -> Self {
        Self::warning("There is no abstract.")
    }
}
