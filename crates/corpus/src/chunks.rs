//! A corpus, a few lines at a time.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result};
use imrad_records::read::Lines;

/// Bytes that are worth a thread's while.
pub const CHUNK: usize = 1 << 16;

/// Whole lines, with a blank one after each file.
pub fn chunks(files: &[PathBuf]) -> impl Iterator<Item = Result<String>> + Send {
    files.iter().flat_map(|file| {
        let mut opened = Some(File::open(file).and_then(Lines::new));
        let mut next = move || {
            let Some(mut lines) = opened.take().transpose()? else { return Ok(None) };
            let mut chunk = String::new();
            while chunk.len() < CHUNK {
                let Some(line) = lines.next() else { return Ok(Some(chunk + "\n")) };
                chunk.extend([line?.text.trim(), "\n"]);
            }
            opened = Some(Ok(lines));
            anyhow::Ok(Some(chunk))
        };
        std::iter::from_fn(move || next().with_context(|| format!("cannot read {}", file.display())).transpose())
    })
}
