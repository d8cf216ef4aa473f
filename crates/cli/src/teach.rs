use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use imrad_records::read;
use imrad_trainer::ensemble::Ensemble;
use imrad_trainer::{files, progress, run};

use crate::machine::Machine;
use crate::{models, ordered};

/// Have entity models label text, as training data for a smaller one
#[derive(clap::Args)]
pub struct Options {
    /// Abstracts, in a format that `label` reads
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// A checkpoint or a run; the probabilities of several are averaged
    #[arg(long = "teacher", value_name = "MODEL|RUN", required = true)]
    teachers: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "OUT.jsonl")]
    output: PathBuf,
    #[command(flatten)]
    machine: Machine,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let checkpoints = self.teachers.iter().map(|path| run::model_path(path)).collect::<Result<Vec<_>>>()?;
        models::ensure_distinct(&self.output, self.files.iter().chain(&checkpoints).map(PathBuf::as_path))?;
        let teachers = Ensemble::new(models::finders(&self.teachers, &self.machine.start()?)?)?;
        let bar = progress::bar("abstracts", None);
        files::replace(&self.output, |out| {
            for file in &self.files {
                let place = || format!("in {}", file.display());
                let records = read::records(files::open(file)?, None).with_context(place)?;
                let texts = records.filter_map(|record| record.map(|record| record.text).transpose());
                let teach = |text: Result<String, _>| teachers.teach(&text.with_context(place)?);
                ordered::map(texts, rayon::current_num_threads(), teach, |line| {
                    bar.inc(1);
                    anyhow::Ok(writeln!(out, "{}", line?)?)
                })?;
            }
            ensure!(bar.position() > 0, "no record has an abstract");
            Ok(())
        })?;
        bar.finish_and_clear();
        eprintln!("Wrote {} abstracts to {}.", bar.position(), self.output.display());
        Ok(())
    }
}
