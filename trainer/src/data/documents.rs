//! Documents with a class each, from a table, JSONL or any export that `imrad label` reads.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use imrad_model::checkpoint::Columns;
use imrad_records::{LONGEST_ABSTRACT, Record, read};
use unicode_normalization::UnicodeNormalization;

use super::{Source, plain_label};
use crate::files;

const USUAL_CLASS_COLUMNS: [&str; 5] = ["label", "class", "category", "target", "topic"];
/// More than this means that the class is in another column.
const MOST_CLASSES: usize = 10_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Classed {
    /// At least one, such as a title and an abstract.
    pub parts: Vec<String>,
    pub class: String,
}

/// A column's value in a record, or nothing if the record has no such column.
fn value<'a>(record: &'a Record, column: &str) -> Option<Cow<'a, str>> {
    let is_it = |name: &str| name.trim().to_lowercase() == column.trim().to_lowercase();
    let known = [("title", &record.title), ("abstract", &record.text)].into_iter().find(|(name, _)| is_it(name));
    let own = record.entries().find(|(name, _)| is_it(name)).map(|(_, value)| value);
    own.or_else(|| known.map(|(_, text)| text.as_deref().unwrap_or_default().into()))
}

/// The text that a classifier reads, which is none if the record has none.
pub fn parts(record: &Record, columns: &Columns) -> Result<Vec<String>> {
    let parts = if columns.text.is_empty() {
        let text = record.text.as_deref().map(Cow::from).or_else(|| value(record, "text"));
        record.title.as_deref().map(Cow::from).into_iter().chain(text).collect()
    } else if record.origin == imrad_records::Origin::Text {
        Vec::from_iter(record.text.as_deref().map(Cow::from))
    } else {
        Vec::from_iter(columns.text.iter().filter_map(|column| value(record, column)))
    };
    let parts = Vec::from_iter(parts.iter().map(|part| part.trim().to_string()).filter(|part| !part.is_empty()));
    ensure!(
        parts.iter().all(|part| part.chars().nth(LONGEST_ABSTRACT).is_none()),
        "a text is over the limit of {LONGEST_ABSTRACT} characters"
    );
    Ok(parts)
}

pub fn read(path: &Path, columns: &Columns) -> Result<Vec<Classed>> {
    let file = files::open(path)?;
    let read = || {
        let records = read::records(file, columns.text.last().map(String::as_str)).map_err(|error| match error {
            read::Error::Column { .. } => anyhow::anyhow!("{error}; name the text's with --set text_columns=NAME"),
            error => error.into(),
        });
        let records = records?.collect::<Result<Vec<_>, _>>()?;
        // A table in which no column is known to hold text is read as prose.
        ensure!(
            !columns.text.is_empty() || records.iter().all(|record| record.origin != imrad_records::Origin::Text),
            "no column is `abstract` or `text`; name the text's with --set text_columns=NAME"
        );
        let has = |column: &&str| records.iter().any(|record| value(record, column).is_some());
        let missing = columns.text.iter().chain(&columns.class).find(|column| !has(&column.as_str()));
        ensure!(missing.is_none(), "there is no column `{}`", missing.map_or("", String::as_str));
        let class = columns.class.as_deref().or_else(|| USUAL_CLASS_COLUMNS.into_iter().find(has));
        let class = class.context("no column is `label` or `class`; name the class's with --set class_column=NAME")?;
        let (mut documents, mut spellings) = (Vec::new(), HashMap::new());
        for record in &records {
            let (parts, class) = (parts(record, columns)?, value(record, class).unwrap_or_default());
            // A class keeps the letter case that it first has.
            let class: &String = spellings.entry(plain_label(&class)).or_insert_with(|| class.trim().nfkc().collect());
            documents.extend((!parts.is_empty() && !class.is_empty()).then(|| Classed { parts, class: class.clone() }));
        }
        ensure!(
            !documents.is_empty(),
            "no record has both a text and a class; name the text's column with --set text_columns=NAME"
        );
        if documents.len() < records.len() {
            eprintln!(
                "warning: {} records of {} lack a text or a class, and are left out",
                records.len() - documents.len(),
                path.display()
            );
        }
        Ok(documents)
    };
    read().with_context(|| format!("in {}", path.display()))
}

pub fn read_all(sources: &[Source], columns: &Columns) -> Result<Vec<Classed>> {
    Ok(sources.iter().map(|source| read(&source.fetch()?, columns)).collect::<Result<Vec<_>>>()?.concat())
}

/// In alphabetical order.
pub fn classes(documents: &[Classed]) -> Result<Vec<String>> {
    let classes = BTreeSet::from_iter(documents.iter().map(|document| &document.class));
    ensure!(classes.len() <= MOST_CLASSES, "there are {} classes, and the limit is {MOST_CLASSES}", classes.len());
    Ok(classes.into_iter().cloned().collect())
}
