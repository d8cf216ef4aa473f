//! The records in files and on standard input.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use imrad_records::{Record, read};

pub const STANDARD_INPUT: &str = "-";

/// The records of each file in turn. An error names its file.
pub fn records(files: &[PathBuf], column: Option<&str>) -> impl Iterator<Item = Result<Record>> + Send {
    files.iter().flat_map(move |file| {
        let (name, records) =
            (name(file), bytes(file).map_err(Into::into).and_then(|bytes| read::records(bytes, column)));
        let records = records.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));
        records.map(move |record| {
            record.map_err(|error| match error {
                read::Error::Column { .. } => anyhow!("{name}: {error}; name the abstract's with --column"),
                _ => anyhow!("{name}: {error}"),
            })
        })
    })
}

pub fn name(file: &Path) -> String {
    if file == STANDARD_INPUT { "standard input".into() } else { file.display().to_string() }
}

pub fn bytes(file: &Path) -> io::Result<Box<dyn Read + Send>> {
    Ok(if file == STANDARD_INPUT { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(file)?) })
}

/// Whether the shell feeds `path` to standard input.
pub fn is_redirected(path: &Path) -> bool {
    // Opening a named pipe would wait for its writer.
    let same = || io::Result::Ok(same_file::Handle::stdin()? == same_file::Handle::from_path(path)?);
    path.is_file() && same().unwrap_or(false)
}
