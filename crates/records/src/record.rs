//! One reference, with all that its file said of it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Review;

/// The most characters in one abstract. Real ones have a few thousand.
pub const LONGEST_ABSTRACT: usize = 1_000_000;

/// To store one, use its own `Serialize` and `Deserialize` with `serde_json`, which lose nothing. That form is not the
/// JSONL export, which `write::Writer` makes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub id: Option<String>,
    pub title: Option<String>,
    /// The abstract, as plain text.
    pub text: Option<String>,
    /// The format that named the `fields`.
    pub origin: Origin,
    /// The source's fields as they were written, in order and with repeats.
    pub fields: Vec<Field>,
    /// The other keys of a line of JSONL.
    #[serde(with = "json_in_a_string", skip_serializing_if = "Map::is_empty")]
    pub rest: Map<String, Value>,
    /// What the user had added, if this was read from one of our exports.
    pub review: Review,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    #[default]
    Text,
    Jsonl,
    Ris,
    Medline,
    PubmedXml,
    Bibtex,
    Endnote,
    WebOfScience,
    /// CSV, TSV or xlsx.
    Table,
}

/// A name and its value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field(pub String, pub String);

impl Record {
    /// The names and values of `fields`, then of `rest`.
    pub fn entries(&self) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
        let fields = self.fields.iter().map(|Field(name, value)| (name.as_str(), value.into()));
        fields.chain(
            self.rest
                .iter()
                .map(|(name, value)| (name.as_str(), as_words(value).unwrap_or_else(|| value.to_string().into()))),
        )
    }
}

/// A JSON value as it would stand in a cell, unless it has more structure than a list of strings.
pub(crate) fn as_words(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::Null => Some("".into()),
        Value::String(text) => Some(text.into()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string().into()),
        Value::Array(items) => Some(items.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.join("; ").into()),
        Value::Object(_) => None,
    }
}

/// JSON that was read at the limit of nesting would pass that limit inside a stored record.
mod json_in_a_string {
    use serde::{Deserialize, Deserializer, Serializer, de, ser};
    use serde_json::{Map, Value};

    pub fn serialize<S: Serializer>(object: &Map<String, Value>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(object).map_err(ser::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Map<String, Value>, D::Error> {
        serde_json::from_str(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
