//! Reads records from bytes, one at a time.

mod bibtex;
mod cells;
mod decode;
mod delimited;
mod dialects;
mod header;
mod jsonl;
mod lines;
mod plain;
mod pubmed;
mod tagged;
mod xlsx;
mod xml;

use std::io::{self, BufRead, BufReader, Read};

pub use jsonl::parse_record;
pub use lines::{LONGEST_LINE, Line, Lines};

use crate::Record;

/// The most bytes in one record of a file.
pub const LONGEST_RECORD: usize = 16 << 20;

/// Why a record or a file could not be read. The records after `At` still can.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("line {line}: {problem}")]
    At { line: usize, problem: String },
    /// Read the file again with one of `candidates` as its `column`.
    #[error("{problem}: {}", quoted(candidates))]
    Column { problem: String, candidates: Vec<String> },
    /// The whole file is refused.
    #[error("{0}")]
    File(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    fn too_long(line: usize) -> Self {
        Self::At { line, problem: format!("the record is longer than the limit of {} MiB", LONGEST_RECORD >> 20) }
    }
}

fn quoted(names: &[String]) -> String {
    Vec::from_iter(names.iter().map(|name| format!("{name:?}"))).join(", ")
}

pub type Records<'a> = Box<dyn Iterator<Item = Result<Record, Error>> + Send + 'a>;

/// The records in `bytes`, whose content tells their format. What is in no other format is one abstract in plain text.
///
/// `column` names the abstract's column, if the file is a table. [`Error::Column`] comes only from this call, and never
/// from the records.
pub fn records<'a>(bytes: impl Read + Send + 'a, column: Option<&str>) -> Result<Records<'a>, Error> {
    Ok(match content(bytes, column)? {
        Content::Export(records) => records,
        Content::Jsonl(lines) => Box::new(jsonl::records(lines)),
        Content::Text(lines) => Box::new(std::iter::once(plain::record(lines))),
    })
}

/// What a file holds. Lines are left to a caller that has its own use for them.
pub enum Content<'a> {
    Export(Records<'a>),
    Jsonl(Lines<'a>),
    Text(Lines<'a>),
}

/// The first half of [`records`].
pub fn content<'a>(bytes: impl Read + Send + 'a, column: Option<&str>) -> Result<Content<'a>, Error> {
    let mut bytes = BufReader::with_capacity(decode::BUFFER, bytes);
    if xlsx::recognise(bytes.fill_buf()?)? {
        return xlsx::records(bytes, column).map(Content::Export);
    }
    let mut lines = Lines::new(bytes)?;
    if xml::recognise(lines.first_word()?) {
        return Ok(Content::Export(Box::new(pubmed::records(lines)?)));
    }
    if jsonl::recognise(&lines.head()?)? {
        return Ok(Content::Jsonl(lines));
    }
    content_of_lines(lines, column)
}

/// The first line that is sure of its format decides, so that a pipe is not kept waiting.
fn content_of_lines<'a>(mut lines: Lines<'a>, column: Option<&str>) -> Result<Content<'a>, Error> {
    let mut table = delimited::Search::new(column);
    let (mut seen, mut bytes) = (0, 0);
    while seen < lines::LINES_AHEAD && bytes <= LONGEST_RECORD {
        bytes += lines.peek(seen).map_or(0, |line| line.text.len());
        if lines.peek(seen).is_some_and(jsonl::is_record) {
            return Ok(Content::Jsonl(lines));
        }
        if lines.peek(seen).is_some_and(bibtex::opens_entry) {
            return Ok(Content::Export(Box::new(bibtex::records(lines))));
        }
        if let Some(dialect) = dialects::opened_at(&mut lines, seen) {
            return Ok(Content::Export(Box::new(tagged::records(lines, dialect))));
        }
        if table.is_sure_at(&mut lines, seen) {
            break;
        }
        seen += 1;
    }
    if let Some(start) = table.best() {
        return Ok(Content::Export(Box::new(delimited::records(lines, start, column)?)));
    }
    if (0..seen).any(|index| lines.peek(index).is_some_and(dialects::is_medline_text)) {
        return Ok(Content::Export(Box::new(tagged::records(lines, &dialects::MEDLINE))));
    }
    Ok(Content::Text(lines))
}
