//! Writes labelled records, one at a time.

pub(crate) mod csv;
mod html;
pub(crate) mod jsonl;
mod ris;
mod text;

use std::borrow::Borrow;
use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use crate::{LabelledRecord, Labelling, Record};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// For reading, with ANSI colours if `coloured`.
    Text {
        coloured: bool,
    },
    Jsonl,
    Csv,
    Ris,
    Html,
}

impl Format {
    /// Whether [`Writer::survey`] must see every record before the first is written.
    pub fn needs_survey(self) -> bool {
        self == Self::Csv
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Text { .. } => "txt",
            Self::Jsonl => "jsonl",
            Self::Csv => "csv",
            Self::Ris => "ris",
            Self::Html => "html",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Text { .. } => "text/plain",
            Self::Jsonl => "application/jsonl",
            Self::Csv => "text/csv",
            Self::Ris => "application/x-research-info-systems",
            Self::Html => "text/html",
        }
    }
}

/// What labelled the records.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Legend {
    pub model: String,
    /// In the order of their columns.
    pub roles: Vec<String>,
    /// Empty unless entities were looked for.
    pub entity_types: Vec<String>,
}

/// Writes a whole file of records that are all at hand.
pub fn all<W: Write>(
    out: W,
    format: Format,
    legend: Legend,
    records: impl IntoIterator<Item: Borrow<LabelledRecord>> + Clone,
) -> io::Result<W> {
    let mut writer = Writer::new(out, format, legend);
    if format.needs_survey() {
        records.clone().into_iter().try_for_each(|record| writer.survey(record.borrow()))?;
    }
    records.into_iter().try_for_each(|record| writer.write(record.borrow()))?;
    writer.finish()
}

pub struct Writer<W> {
    out: W,
    format: Format,
    legend: Legend,
    columns: csv::Columns,
    written: usize,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, format: Format, legend: Legend) -> Self {
        Self { out, format, legend, columns: csv::Columns::default(), written: 0 }
    }

    /// Learns a record's columns, if the format [needs that](Format::needs_survey).
    pub fn survey(&mut self, record: &LabelledRecord) -> io::Result<()> {
        if self.format.needs_survey() { self.columns.add(record, &self.legend) } else { Ok(()) }
    }

    pub fn write(&mut self, record: &LabelledRecord) -> io::Result<()> {
        self.open()?;
        self.written += 1;
        let Self { out, legend, .. } = self;
        match self.format {
            Format::Text { coloured } => text::write(out, record, self.written == 1, coloured),
            Format::Jsonl => jsonl::write(out, record),
            Format::Csv => self.columns.write_row(out, record, legend),
            Format::Ris => ris::write(out, record),
            Format::Html => html::write(out, record, self.written, legend),
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    /// Ends the file, which is not whole without this.
    pub fn finish(mut self) -> io::Result<W> {
        self.open()?;
        if self.format == Format::Html {
            html::close(&mut self.out, self.written)?;
        }
        self.flush().map(|()| self.out)
    }

    fn open(&mut self) -> io::Result<()> {
        match self.format {
            Format::Csv if self.written == 0 => self.columns.write_header(&mut self.out, &self.legend),
            Format::Html if self.written == 0 => html::open(&mut self.out, &self.legend),
            _ => Ok(()),
        }
    }
}

/// Joins the values of each name. The names keep the order in which they first come.
fn grouped<'a>(pairs: impl IntoIterator<Item = (&'a str, impl AsRef<str>)>, joiner: &str) -> Vec<(&'a str, String)> {
    let (mut groups, mut places) = (Vec::<(&str, String)>::new(), HashMap::new());
    for (name, value) in pairs {
        let place = *places.entry(name).or_insert(groups.len());
        match groups.get_mut(place) {
            None => groups.push((name, value.as_ref().into())),
            Some((_, values)) if values.is_empty() => values.push_str(value.as_ref()),
            Some(_) if value.as_ref().is_empty() => {}
            Some((_, values)) => values.extend([joiner, value.as_ref()]),
        }
    }
    groups
}

/// Each type that was found, with its entities, each once.
fn entities_by_type(labelling: &Labelling) -> Vec<(&str, String)> {
    let mut seen = HashSet::new();
    let entities = labelling.entities.iter().flatten().map(|entity| (entity.kind.as_str(), entity.text.as_str()));
    grouped(entities.filter(|entity| seen.insert(*entity)), "; ")
}

/// The source's fields, without those that only say the title or the abstract again.
fn other_entries(record: &Record) -> impl Iterator<Item = (&str, std::borrow::Cow<'_, str>)> {
    let is_said = |value: &str| [&record.title, &record.text].into_iter().flatten().any(|said| said == value);
    record.entries().filter(move |(_, value)| !value.trim().is_empty() && !is_said(value))
}
