//! A JSON object on each line.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::ser::{SerializeMap, Serializer};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::review::{DUPLICATE, MARK, MODEL};
use crate::{Field, LabelledRecord, Origin, Record};

pub const SOURCE: &str = "imrad_source";

/// The value of [`SOURCE`], for a record that came in another format.
#[derive(Serialize, Deserialize)]
pub struct SourceFields<'a> {
    pub format: Origin,
    pub fields: Cow<'a, [Field]>,
}

/// The keys that mean the same whatever the source's format.
pub fn citation(record: &Record) -> Map<String, Value> {
    let parts = [
        ("authors", json!(record.authors())),
        ("year", json!(record.year())),
        ("journal", json!(record.journal())),
        ("doi", json!(record.doi())),
        ("pmid", json!(record.pmid())),
    ];
    parts.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

pub fn write(out: &mut impl Write, labelled: &LabelledRecord) -> io::Result<()> {
    let LabelledRecord { record, labelling, model, mark, duplicate_of } = labelled;
    let mut serializer = serde_json::Serializer::new(&mut *out);
    let mut object = serializer.serialize_map(None)?;
    object.serialize_entry("id", &record.id)?;
    object.serialize_entry("title", &record.title)?;
    object.serialize_entry("abstract", &record.text)?;
    let derived = if record.fields.is_empty() { Map::new() } else { citation(record) };
    let is_replaced =
        |key: &str| ["sentences", "warning"].contains(&key) || key == "entities" && labelling.entities.is_some();
    for (key, value) in derived.iter().filter(|(key, _)| !record.rest.contains_key(*key)).chain(&record.rest) {
        if !is_replaced(key) {
            object.serialize_entry(key, value)?;
        }
    }
    object.serialize_entry("sentences", &labelling.sentences)?;
    optional(&mut object, "entities", &labelling.entities)?;
    optional(&mut object, "warning", &labelling.warning)?;
    optional(&mut object, MARK, mark)?;
    optional(&mut object, DUPLICATE, duplicate_of)?;
    object.serialize_entry(MODEL, model)?;
    if !record.fields.is_empty() {
        object
            .serialize_entry(SOURCE, &SourceFields { format: record.origin, fields: Cow::Borrowed(&record.fields) })?;
    }
    object.end()?;
    writeln!(out)
}

fn optional<M: SerializeMap>(object: &mut M, key: &str, value: &Option<impl Serialize>) -> Result<(), M::Error> {
    value.as_ref().map_or(Ok(()), |value| object.serialize_entry(key, value))
}
