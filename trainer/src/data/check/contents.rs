//! What `check` needs of a file, whatever its task.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use anyhow::Result;

use crate::data::{self, OtherTask, documents, entities, labels, questions};
use crate::recipe::{Recipe, TaskName};

/// Characters that name a text which has no line of its own.
const OPENING: usize = 40;

/// Where something is. It is written after its file's name.
#[derive(Clone)]
pub enum Place {
    Line(usize),
    Opening(String),
}

impl Place {
    fn opening(text: &str) -> Self {
        Self::Opening(text.chars().take(OPENING).collect())
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, ":{line}"),
            Self::Opening(text) => write!(f, ":{text:?}"),
        }
    }
}

/// A sentence, an entity, a question or a whole document.
pub struct Part {
    pub label: String,
    pub place: Place,
    /// Its characters, if it is a sentence or lies within one.
    pub length: Option<usize>,
}

pub struct Contents {
    /// What the task calls a text, and the parts if they are not the texts themselves.
    pub names: (&'static str, Option<&'static str>),
    pub labels: Vec<String>,
    /// Each as its copies would also be.
    pub texts: Vec<(String, Place)>,
    pub parts: Vec<Part>,
}

impl Contents {
    /// A file's content tells roles from entities.
    pub fn read(path: &Path, recipe: &Recipe) -> Result<Self> {
        match recipe.task {
            TaskName::Answers => Ok(Self::of_questions(&questions::read(path)?)),
            TaskName::Classes => Self::of_documents(&documents::read(path, &recipe.columns())?),
            _ => match data::read(path) {
                Err(error) if error.is::<OtherTask>() => Self::of_entities(&entities::read(path)?),
                abstracts => Self::of_roles(&abstracts?),
            },
        }
    }

    fn of_roles(abstracts: &[data::Abstract]) -> Result<Self> {
        let text =
            |item: &data::Abstract| (letters(&String::from_iter(item.texts())), Place::Line(item.sentences[0].line));
        let parts = abstracts.iter().flat_map(|item| &item.sentences).map(|sentence| Part {
            label: sentence.label.clone(),
            place: Place::Line(sentence.line),
            length: Some(sentence.text.chars().count()),
        });
        Ok(Self {
            names: ("abstract", Some("sentences")),
            labels: labels::in_order(abstracts)?,
            texts: abstracts.iter().map(text).collect(),
            parts: parts.collect(),
        })
    }

    fn of_entities(texts: &[entities::Annotated]) -> Result<Self> {
        let parts = texts.iter().flat_map(|item| {
            item.entities().map(|entity| Part {
                label: entity.kind.clone(),
                place: Place::Line(item.line),
                length: Some(item.text[entity.bytes.clone()].chars().count()),
            })
        });
        Ok(Self {
            names: ("text", Some("entities")),
            labels: entities::types(texts)?,
            texts: texts.iter().map(|item| (letters(&item.text), Place::Line(item.line))).collect(),
            parts: parts.collect(),
        })
    }

    fn of_questions(questions: &[questions::Question]) -> Self {
        let parts = Vec::from_iter(questions.iter().map(|item| Part {
            label: if item.right_answers().next().is_some() { "answered" } else { "unanswered" }.into(),
            place: Place::opening(&item.question),
            length: None,
        }));
        let labels =
            ["answered", "unanswered"].into_iter().filter(|label| parts.iter().any(|part| part.label == *label));
        // Many questions share one context.
        let mut seen = HashSet::new();
        let contexts = questions.iter().map(|item| &*item.context).filter(|context| seen.insert(*context));
        Self {
            names: ("context", Some("questions")),
            labels: labels.map(String::from).collect(),
            texts: contexts.map(letters_and_digits).collect(),
            parts,
        }
    }

    fn of_documents(all: &[documents::Classed]) -> Result<Self> {
        let texts = Vec::from_iter(all.iter().map(|item| letters_and_digits(&item.parts.join(" "))));
        let parts = all.iter().zip(&texts).map(|(item, (_, place))| Part {
            label: item.class.clone(),
            place: place.clone(),
            length: None,
        });
        Ok(Self { names: ("document", None), labels: documents::classes(all)?, parts: parts.collect(), texts })
    }
}

/// The same for two copies of an abstract, however each was tokenised, split or had its numbers masked.
fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect()
}

/// Two headlines may differ only in a number.
fn letters_and_digits(text: &str) -> (String, Place) {
    (text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect(), Place::opening(text))
}
