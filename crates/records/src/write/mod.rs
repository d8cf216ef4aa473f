//! Writes labelled records, one at a time.

mod text;

use std::io::{self, Write};

use crate::LabelledRecord;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// For reading, with ANSI colours if `coloured`.
    Text {
        coloured: bool,
    },
    Jsonl,
}

pub struct Writer<W> {
    out: W,
    format: Format,
    written: usize,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, format: Format) -> Self {
        Self { out, format, written: 0 }
    }

    pub fn write(&mut self, record: &LabelledRecord) -> io::Result<()> {
        self.written += 1;
        match self.format {
            Format::Text { coloured } => text::write(&mut self.out, record, self.written == 1, coloured),
            Format::Jsonl => {
                serde_json::to_writer(&mut self.out, record)?;
                writeln!(self.out)
            }
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
