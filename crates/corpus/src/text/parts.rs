//! The pieces that files are cut into, and the text that each holds.

use anyhow::{Result, ensure};
use imrad_records::Record;
use imrad_records::read::{Line, parse_record};
use serde_json::Value;

use super::field::{Field, plain_name};
use super::patent;
use super::sheet::Sheet;

/// Work for one thread.
pub enum Part {
    /// A document, and its number in its file.
    Xml(Vec<u8>, usize),
    /// Lines of a file, and whether they are its first.
    Lines(Vec<Line>, Layout, bool),
    Records(Vec<Record>),
    Broken(anyhow::Error),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Jsonl,
    /// A paragraph on each line, or on several that a lower-case letter joins.
    Prose,
    /// WikiExtractor's: each article between `<doc …>` and `</doc>`.
    Articles,
    /// PubMed RCT's: `###id`, then a label, a tab and a sentence on each line.
    Labelled,
    /// KIPRIS's: a header, then a number, `¶` and markup on each line.
    Markup,
}

impl Layout {
    /// From a text's first two lines.
    pub fn of(head: &str) -> Self {
        let second = head.lines().nth(1).unwrap_or_default();
        match second.split_once('¶') {
            Some((_, markup)) if markup.trim_start().starts_with('<') => Self::Markup,
            _ if head.starts_with("<doc ") => Self::Articles,
            _ if head.starts_with("###") && second.contains('\t') => Self::Labelled,
            _ => Self::Prose,
        }
    }
}

impl Part {
    /// Gives what could not be read.
    pub fn write(self, sheet: &mut Sheet) -> Vec<anyhow::Error> {
        let mut failures = Vec::new();
        match self {
            Self::Broken(error) => failures.push(error),
            Self::Xml(bytes, number) => {
                let read = sheet.document(|sheet| patent::read(&bytes, sheet));
                failures.extend(
                    read.err()
                        .map(|error| if number > 1 { error.context(format!("document {number}")) } else { error }),
                );
            }
            Self::Records(records) => {
                failures.extend(records.iter().filter_map(|item| sheet.document(|sheet| record(item, sheet)).err()));
            }
            Self::Lines(lines, Layout::Jsonl, _) => {
                let read = |line: &Line, sheet: &mut Sheet| {
                    let item = parse_record(line)?;
                    let known = item.title.is_some()
                        || item.text.is_some()
                        || item.rest.keys().any(|key| Field::named(&plain_name(key)).is_some());
                    ensure!(
                        known || item.id.is_some() && item.rest.is_empty(),
                        line.error("no key is `text`, `abstract` or a patent's field")
                    );
                    record(&item, sheet)
                };
                let lines = lines.iter().filter(|line| !line.is_filler());
                failures.extend(lines.filter_map(|line| sheet.document(|sheet| read(line, sheet)).err()));
            }
            Self::Lines(lines, Layout::Markup, _) => {
                for line in lines
                    .iter()
                    .filter(|line| line.number > 1 || line.text.contains('<'))
                    .filter(|line| !line.is_filler())
                {
                    let markup = line.text.split_once('¶').map_or("", |(_, markup)| markup);
                    let read = sheet.document(|sheet| patent::read_markup(markup, sheet));
                    failures.extend(read.err().map(|error| line.error(error).into()));
                }
            }
            Self::Lines(lines, layout, opens_file) => prose(&lines, layout, opens_file, sheet),
        }
        failures
    }
}

/// A record's fields, in the paper's order.
fn record(item: &Record, sheet: &mut Sheet) -> Result<()> {
    let mut fields = Vec::new();
    for (field, text) in [(Field::TITLE, &item.title), (Field::ABSTRACT, &item.text)] {
        fields.extend(text.iter().map(|text| (field, text.as_str())));
    }
    for (field, value) in item.rest.iter().filter_map(|(key, value)| Some((Field::named(&plain_name(key))?, value))) {
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        fields.extend(values.iter().filter_map(Value::as_str).map(|text| (field, text)));
    }
    fields.sort_by_key(|(field, _)| field.0);
    for (field, text) in fields {
        paragraphs(text.lines(), |paragraph| sheet.paragraph(field, paragraph));
    }
    Ok(())
}

fn prose(lines: &[Line], layout: Layout, opens_file: bool, sheet: &mut Sheet) {
    if opens_file && layout == Layout::Prose {
        sheet.end_field();
        sheet.report.documents += 1;
    }
    paragraphs(lines.iter().map(|line| line.text.trim()), |paragraph| match layout {
        _ if paragraph.is_empty() || (layout == Layout::Articles && paragraph == "</doc>") => sheet.end_field(),
        Layout::Articles | Layout::Labelled if paragraph.starts_with("<doc ") || paragraph.starts_with("###") => {
            sheet.end_field();
            sheet.report.documents += 1;
        }
        Layout::Labelled => {
            sheet.paragraph(Field::ABSTRACT, paragraph.split_once('\t').map_or(paragraph, |(_, text)| text))
        }
        _ => sheet.paragraph(Field::TEXT, paragraph),
    });
}

/// Joins the lines of text that was wrapped.
fn paragraphs<'a>(lines: impl Iterator<Item = &'a str>, mut take: impl FnMut(&str)) {
    let goes_on = |line: &&str, next: &&str| {
        let is_markup = line.starts_with('<') || next.contains('\t');
        line.ends_with(|c: char| !is_markup && !".!?".contains(c)) && next.starts_with(char::is_lowercase)
    };
    for lines in Vec::from_iter(lines).chunk_by(goes_on) {
        if let [line] = lines { take(line) } else { take(&imrad_text::clean(&lines.join("\n"))) }
    }
}
