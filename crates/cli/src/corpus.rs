use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use imrad_corpus::text::{HeldOut, Inputs, Report, build};
use imrad_trainer::{files, progress};

use crate::machine::Threads;
use crate::models;

/// Turn patents, abstracts or any text into a corpus, with a sentence on each line
#[derive(clap::Args)]
pub struct Options {
    /// KIPO or USPTO XML, JSONL, plain text or exports; also folders, zip and gzip files of those
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Leave out every sentence that is in this file, such as a test set; may be repeated
    #[arg(long, value_name = "FILE")]
    without: Vec<PathBuf>,
    /// The file to write, whole or not at all
    #[arg(short, long, value_name = "CORPUS.txt")]
    output: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

impl Options {
    pub fn run(self) -> Result<()> {
        self.threads.start()?;
        let inputs = || self.files.iter().chain(&self.without).map(PathBuf::as_path);
        for file in inputs() {
            file.metadata().with_context(|| format!("cannot read {}", file.display()))?;
        }
        models::ensure_distinct(&self.output, inputs())?;
        let bar = progress::bar("documents", None);
        let observe = |report: &Report, skipped: &[String]| {
            skipped.iter().for_each(|problem| bar.suspend(|| eprintln!("skipped {problem}")));
            bar.set_position(report.documents as u64);
        };
        let (mut held_out, output) = (Vec::new(), Some(self.output.as_path()));
        let report =
            build(Inputs { paths: &self.without, output, held_out: &HeldOut::default() }, &mut held_out, observe)?;
        ensure!(
            report.skipped == 0,
            "all that is given with --without must be readable, or it could end up in the corpus"
        );
        let held_out = &HeldOut::new(&String::from_utf8(held_out)?);
        let report = files::replace(&self.output, |out| {
            let report = build(Inputs { paths: &self.files, output, held_out }, out, observe)?;
            ensure!(report.sentences() > 0, "no sentence was found, so nothing is written");
            Ok(report)
        })?;
        bar.finish_and_clear();
        eprintln!("{report}");
        Ok(())
    }
}
