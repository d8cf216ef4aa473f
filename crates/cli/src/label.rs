use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use imrad_model::{Labeller, on_this_thread};
use imrad_records::write::{Format, Writer};
use imrad_records::{LabelledRecord, Labelling, Record, read};
use imrad_trainer::{files, progress};
use indicatif::ProgressBar;

use crate::machine::{Machine, on_all_threads};
use crate::{models, ordered};

const STANDARD_INPUT: &str = "-";

#[derive(Clone, Copy, clap::ValueEnum)]
enum FormatName {
    /// A sentence on each line, after its role
    Text,
    /// A JSON object for each record
    Jsonl,
}

/// Label the sentences of abstracts
#[derive(clap::Args)]
pub struct Options {
    /// Plain text (one abstract) or JSONL (an `abstract` on each line) [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A checkpoint or a run [default: the built-in model]
    #[arg(long, value_name = "M")]
    model: Option<PathBuf>,
    /// [default: jsonl if OUT ends in .jsonl, or else text]
    #[arg(long)]
    format: Option<FormatName>,
    /// Write to this file, whole or not at all
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    machine: Machine,
}

impl Options {
    pub fn run(mut self) -> Result<()> {
        if self.files.is_empty() {
            self.files.push(STANDARD_INPUT.into());
            if io::stdin().is_terminal() {
                eprintln!("Paste an abstract, then press Ctrl-D on a new line.");
            }
        }
        for file in self.files.iter().filter(|file| *file != STANDARD_INPUT) {
            file.metadata().with_context(|| format!("cannot read {}", file.display()))?;
        }
        let labeller = models::labeller(self.model.as_deref(), &self.machine.start()?)?;
        let unreadable = match &self.output {
            Some(output) => {
                models::ensure_distinct(output, self.files.iter().chain(&self.model).map(PathBuf::as_path))?;
                files::replace(output, |out| self.label_all(&labeller, out))?
            }
            None => self.label_all(&labeller, io::stdout().lock())?,
        };
        ensure!(unreadable == 0, "{unreadable} could not be read; the other records are labelled");
        Ok(())
    }

    fn format(&self) -> Format {
        let named_jsonl =
            self.output.as_deref().and_then(Path::extension).is_some_and(|extension| extension == "jsonl");
        match self.format {
            Some(FormatName::Jsonl) => Format::Jsonl,
            None if named_jsonl => Format::Jsonl,
            Some(FormatName::Text) | None => {
                let wanted = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
                Format::Text { coloured: wanted && self.output.is_none() }
            }
        }
    }

    /// Returns how many records could not be read.
    fn label_all(&self, labeller: &Labeller, out: impl Write) -> Result<usize> {
        let on_screen = self.output.is_none() && io::stdout().is_terminal();
        let bar = if on_screen { ProgressBar::hidden() } else { progress::bar("records", None) };
        let mut writer = Writer::new(io::BufWriter::new(out), self.format());
        let (mut written, mut unreadable) = (0, 0);
        let write = |labelled: Result<Result<LabelledRecord>>| {
            match labelled {
                Ok(labelled) => {
                    writer.write(&labelled?)?;
                    writer.flush()?;
                    written += 1;
                    bar.inc(1);
                }
                Err(error) => {
                    bar.suspend(|| eprintln!("error: {error:#}"));
                    unreadable += 1;
                }
            }
            anyhow::Ok(())
        };
        let busy = AtomicUsize::new(0);
        let work = |record: Result<Record>| {
            let label = || record.map(|record| label(labeller, record));
            // A record with no other beside it gets every thread. In bulk, each thread takes its own.
            let labelled = if busy.fetch_add(1, Relaxed) == 0 { on_all_threads(label) } else { on_this_thread(label) };
            busy.fetch_sub(1, Relaxed);
            labelled
        };
        let records = self.files.iter().flat_map(|file| records_in(file));
        ordered::map(records, rayon::current_num_threads(), work, write)?;
        ensure!(written > 0 || unreadable == 0, "no record could be read");
        Ok(unreadable)
    }
}

fn label(labeller: &Labeller, record: Record) -> Result<LabelledRecord> {
    let labelling = match &record.text {
        Some(text) => labeller.label(text)?,
        None => Labelling::warning("There is no abstract."),
    };
    Ok(LabelledRecord::new(record, labelling))
}

fn records_in(file: &Path) -> impl Iterator<Item = Result<Record>> + Send {
    let name = if file == STANDARD_INPUT { "standard input".into() } else { file.display().to_string() };
    let open = || {
        let bytes: Box<dyn Read + Send> =
            if file == STANDARD_INPUT { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(file)?) };
        read::records(bytes)
    };
    let records = open().unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));
    records.map(move |record| record.with_context(|| name.clone()))
}
