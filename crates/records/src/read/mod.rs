//! Reads records from bytes, one at a time.

mod jsonl;
mod lines;
mod plain;

use std::io::{self, Read};

pub use jsonl::parse_record;
pub use lines::{LONGEST_LINE, Line, Lines};

use crate::Record;

/// Why a record could not be read. The records after it still can, unless this is `Io`.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("line {line}: {problem}")]
    At { line: usize, problem: String },
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub type Records<'a> = Box<dyn Iterator<Item = Result<Record, Error>> + Send + 'a>;

/// The records in `bytes`: JSONL, or plain text as one abstract. Either may be gzipped.
pub fn records<'a>(bytes: impl Read + Send + 'a) -> Result<Records<'a>, Error> {
    let mut lines = Lines::new(bytes)?;
    let head = lines.head()?;
    Ok(if jsonl::recognise(&head)? {
        Box::new(jsonl::records(lines))
    } else {
        Box::new(std::iter::once(plain::record(lines)))
    })
}
