//! CSV or TSV with a row for each sentence, and columns for its abstract, its text and its label.

use std::collections::HashMap;

use imrad_records::read::{Error, Line};

use super::Labelled;

/// The names that each column may have, best first.
const NAMES: [&[&str]; 3] = [
    &["abstract_id", "doc_id", "document_id", "paper_id", "pmid", "doi", "abstract", "document", "doc", "paper", "id"],
    &["sentence", "text", "sentence_text"],
    &["label", "role", "target", "class", "category"],
];
/// A title or notes may take this many lines above the header.
const LINES_ABOVE: usize = 20;

pub struct Header {
    /// An index into the file's lines.
    index: usize,
    separator: u8,
    abstract_column: Option<usize>,
    text_column: usize,
    label_column: usize,
}

/// The row that names a text and a label, if there is one.
pub fn header(lines: &[Line]) -> Option<Header> {
    let header = |index: usize, separator: u8| {
        let plain = |name: &str| name.trim().trim_matches('"').trim().to_lowercase().replace([' ', '-'], "_");
        let names = Vec::from_iter(lines[index].text.split(char::from(separator)).map(plain));
        let [abstract_column, text, label] =
            NAMES.map(|known| known.iter().find_map(|known| names.iter().position(|name| name == known)));
        Some(Header { index, separator, abstract_column, text_column: text?, label_column: label? })
    };
    (0..lines.len().min(LINES_ABOVE + 1))
        .find_map(|index| b",;\t|".iter().find_map(|&separator| header(index, separator)))
}

/// Rows with one id are one abstract, wherever they stand. A blank id repeats the one above.
pub fn read(lines: &[Line], header: &Header) -> Result<Vec<Vec<Labelled>>, Error> {
    let top = &lines[header.index];
    let id_column = header
        .abstract_column
        .ok_or_else(|| top.error("no column says which abstract a sentence is from; add `abstract_id`"))?;
    let text = String::from_iter(
        lines[header.index..]
            .iter()
            .flat_map(|line| [if line.is_filler() { "" } else { line.text.trim_end_matches(['\r', '\n']) }, "\n"]),
    );
    let mut reader = csv::ReaderBuilder::new().delimiter(header.separator).flexible(true).from_reader(text.as_bytes());
    let names = reader.headers().map_err(|error| top.error(error))?.clone();
    let (mut abstracts, mut indices, mut current) = (Vec::<Vec<Labelled>>::new(), HashMap::new(), None);
    let (mut counted, mut line) = (0, top.number);
    for row in reader.records() {
        let row = row.map_err(|error| top.error(error))?;
        // The reader's position is before any blank lines.
        let start = row.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[start..].trim_start_matches('\n').len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        let refuse = |problem: &str| Err(Error::At { line, problem: problem.into() });
        let [id, sentence, label] =
            [id_column, header.text_column, header.label_column].map(|column| row.get(column).unwrap_or("").trim());
        // Tables that were joined repeat their header.
        if row.iter().all(|cell| cell.trim().is_empty()) || row == names {
            continue;
        }
        if row.iter().skip(names.len()).any(|cell| !cell.trim().is_empty()) {
            return refuse(
                "this row has more cells than the header; put a sentence that holds the separator in quotes",
            );
        }
        let is_row =
            |line: &str| line.split(char::from(header.separator)).nth(id_column).is_some_and(|cell| cell.trim() == id);
        if row.iter().any(|cell| !id.is_empty() && cell.lines().skip(1).any(is_row)) {
            return refuse("a quote opens here and does not close; double each quote that is part of the text");
        }
        if label.is_empty() {
            return refuse("this sentence has no label");
        }
        if !id.is_empty() {
            current = Some(*indices.entry(id.to_string()).or_insert(abstracts.len()));
        }
        let Some(index) = current else { return refuse("this sentence has no abstract id") };
        abstracts.resize(abstracts.len().max(index + 1), Vec::new());
        abstracts[index].push(Labelled::new(sentence, label, line));
    }
    if abstracts.len() > 20 && abstracts.iter().all(|sentences| sentences.len() == 1) {
        return Err(
            top.error("every row has an id of its own; add `abstract_id`, the same for all of an abstract's sentences")
        );
    }
    Ok(abstracts)
}
