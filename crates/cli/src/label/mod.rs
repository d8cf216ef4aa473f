mod output;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use imrad_corpus::ordered;
use imrad_model::on_this_thread;
use imrad_records::{Duplicates, LabelledRecord, Origin, Record, Tally};
use imrad_trainer::{files, progress};
use indicatif::ProgressBar;

use crate::input::{self, STANDARD_INPUT};
use crate::machine::{Machine, on_all_threads};
use crate::models::{self, Models};
use output::{FormatName, Output};

/// Label the sentences of abstracts
#[derive(clap::Args)]
pub struct Options {
    /// RIS, MEDLINE, PubMed XML, BibTeX, EndNote, Web of Science, CSV, TSV, xlsx, JSONL, or one abstract in plain text
    /// [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A checkpoint or a run, of roles or of entities; give it twice for both [default: the built-in models]
    #[arg(long, value_name = "M")]
    model: Vec<PathBuf>,
    /// Also find tasks, methods, metrics and materials; the built-in model is for papers on AI and computing
    #[arg(long)]
    entities: bool,
    /// The column of a table that holds the abstracts [default: the one with a usual name]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// [default: the one that OUT's extension names, or else text]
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
        let models = Models::load(&self.model, self.entities, &self.machine.start()?)?;
        let Tally { unreadable, .. } = match &self.output {
            Some(output) => {
                models::ensure_no_input_is(output, &self.files, &self.model)?;
                files::replace(output, |out| self.label_all(&models, out))?
            }
            None => self.label_all(&models, io::stdout().lock())?,
        };
        ensure!(unreadable == 0, "{unreadable} could not be read; the other records are labelled");
        Ok(())
    }

    fn label_all(&self, models: &Models, out: impl Write) -> Result<Tally> {
        let format = output::format(self.format, self.output.as_deref())?;
        let on_screen = self.output.is_none() && io::stdout().is_terminal() && !format.needs_survey();
        let bar = if on_screen { ProgressBar::hidden() } else { progress::bar("records", None) };
        let mut output = Output::new(out, format, models.legend.clone())?;
        let (mut tally, mut duplicates, mut only_prose) = (Tally::default(), Duplicates::default(), true);
        let write = |labelled: Result<Result<LabelledRecord>>| {
            match labelled {
                Ok(labelled) => {
                    let mut labelled = labelled?;
                    labelled.duplicate_of = duplicates.check(&labelled.record);
                    output.write(&labelled)?;
                    tally.add(&labelled);
                    only_prose &= labelled.record.origin == Origin::Text;
                    bar.inc(1);
                }
                Err(error) => {
                    bar.suspend(|| eprintln!("error: {error:#}"));
                    tally.unreadable += 1;
                }
            }
            anyhow::Ok(())
        };
        let busy = AtomicUsize::new(0);
        let work = |record: Result<Record>| {
            let label = || record.map(|record| models.label(record));
            // A record with no other beside it gets every thread. In bulk, each thread takes its own.
            let labelled = if busy.fetch_add(1, Relaxed) == 0 { on_all_threads(label) } else { on_this_thread(label) };
            busy.fetch_sub(1, Relaxed);
            labelled
        };
        ordered::map(input::records(&self.files, self.column.as_deref()), rayon::current_num_threads(), work, write)?;
        bar.finish_and_clear();
        ensure!(tally.read > 0 || tally.unreadable == 0, "no record could be read");
        output.finish()?;
        // One pasted abstract needs no account.
        if !(only_prose && tally.read == 1 && self.files.len() == 1) {
            eprintln!("{tally}");
        }
        Ok(tally)
    }
}
