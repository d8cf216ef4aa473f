//! Chooses the output's format, and writes it with the same memory for any number of records.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use imrad_records::LabelledRecord;
use imrad_records::write::{Format, Legend, Writer};

const SPOOL_FAILED: &str = "cannot keep the records in a temporary file; set TMPDIR to a folder with room";

#[derive(Clone, Copy, ValueEnum)]
pub enum FormatName {
    /// A sentence on each line, after its role
    Text,
    /// A JSON object for each record
    Jsonl,
    /// The input's columns and one for each role, for a spreadsheet
    Csv,
    /// The input's tags and the labelled abstract in a note, for a reference manager
    Ris,
    /// One web page with a column for each role
    Html,
}

/// The format that was named, or else the one that the output's extension names, or else text.
pub fn format(named: Option<FormatName>, output: Option<&Path>) -> Result<Format> {
    let extension = output.and_then(Path::extension).unwrap_or_default().to_string_lossy().to_lowercase();
    let name = match (named, &*extension) {
        (Some(name), _) => name,
        (None, "xlsx" | "xls" | "ods") => bail!("imrad does not write .{extension}; a spreadsheet can open its .csv"),
        (None, "htm") => FormatName::Html,
        (None, _) => FormatName::from_str(&extension, false).unwrap_or(FormatName::Text),
    };
    Ok(match name {
        FormatName::Jsonl => Format::Jsonl,
        FormatName::Csv => Format::Csv,
        FormatName::Ris => Format::Ris,
        FormatName::Html => Format::Html,
        FormatName::Text => {
            let wanted = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
            Format::Text { coloured: wanted && output.is_none() }
        }
    })
}

pub struct Output<W: Write> {
    writer: Writer<BufWriter<W>>,
    /// Where the records wait if the format must see them all before it writes one.
    spool: Option<BufWriter<File>>,
}

impl<W: Write> Output<W> {
    pub fn new(out: W, format: Format, legend: Legend) -> Result<Self> {
        let spool = format.needs_survey().then(tempfile::tempfile).transpose().context(SPOOL_FAILED)?;
        Ok(Self { writer: Writer::new(BufWriter::new(out), format, legend), spool: spool.map(BufWriter::new) })
    }

    pub fn write(&mut self, record: &LabelledRecord) -> Result<()> {
        let Some(spool) = &mut self.spool else {
            self.writer.write(record)?;
            return Ok(self.writer.flush()?);
        };
        self.writer.survey(record)?;
        writeln!(spool, "{}", serde_json::to_string(record)?).context(SPOOL_FAILED)
    }

    pub fn finish(mut self) -> Result<()> {
        if let Some(spool) = &mut self.spool {
            spool.rewind().context(SPOOL_FAILED)?;
            for line in BufReader::new(spool.get_ref()).lines() {
                self.writer.write(&serde_json::from_str(&line.context(SPOOL_FAILED)?)?)?;
            }
        }
        self.writer.finish()?;
        Ok(())
    }
}
