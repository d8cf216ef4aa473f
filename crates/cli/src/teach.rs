use std::path::PathBuf;

use anyhow::{Result, ensure};
use imrad_corpus::ordered;
use imrad_model::ops::is_cpu;
use imrad_trainer::data::{self, OtherTask};
use imrad_trainer::teachers::{Lesson, Teachers};
use imrad_trainer::{files, progress, run};

use crate::machine::Machine;
use crate::{input, models};

/// Abstracts that a thread gives a GPU together.
const ON_A_GPU: usize = 24;

/// Have models of roles or of entities label text, as training data for a smaller one
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("text").args(["files", "labelled", "relabel"]).multiple(true).required(true)))]
pub struct Options {
    /// Abstracts, in a format that `label` reads
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Training data, whose roles stay beside the teachers' probabilities; may be repeated
    #[arg(long, value_name = "F")]
    labelled: Vec<PathBuf>,
    /// Training data of roles or of entities, of which only the text is used; may be repeated
    #[arg(long, value_name = "F")]
    relabel: Vec<PathBuf>,
    /// The column of a table that holds the abstracts [default: the one with a usual name]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// A checkpoint or a run; the probabilities of several are averaged
    #[arg(long = "teacher", value_name = "MODEL|RUN", required = true)]
    teachers: Vec<PathBuf>,
    /// Also label this many variants of each abstract, with sentences dropped and spliced
    #[arg(long, value_name = "N", default_value_t = 0)]
    variants: u16,
    /// Decides the variants
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// For roles: above 1 softens the teachers' probabilities, and below 1 sharpens them
    #[arg(long, value_name = "T", default_value_t = 1.0)]
    temperature: f64,
    /// The file to write
    #[arg(short, long, value_name = "OUT.jsonl")]
    output: PathBuf,
    #[command(flatten)]
    machine: Machine,
}

impl Options {
    pub fn run(self) -> Result<()> {
        models::ensure_no_input_is(
            &self.output,
            &[&self.files[..], &self.labelled, &self.relabel].concat(),
            &self.teachers,
        )?;
        let device = self.machine.start()?;
        let checkpoints = self.teachers.iter().map(|path| run::open(path)).collect::<Result<_>>()?;
        let teachers = Teachers::new(checkpoints, self.temperature, &device)?;
        ensure!(
            self.labelled.is_empty() || matches!(teachers, Teachers::Roles { .. }),
            "--labelled is for roles; use --relabel"
        );
        let records = input::records(&self.files, self.column.as_deref());
        let texts = records.filter_map(|record| record.map(|record| record.text.map(Lesson::Text)).transpose());
        let mut lessons: Vec<Lesson> = texts.collect::<Result<_>>()?;
        for (file, keep) in
            self.labelled.iter().map(|file| (file, true)).chain(self.relabel.iter().map(|file| (file, false)))
        {
            match data::read(file) {
                Err(error) if error.is::<OtherTask>() && !keep => {
                    lessons.extend(data::entities::read(file)?.into_iter().map(|item| Lesson::Text(item.text)));
                }
                abstracts => lessons.extend(abstracts?.into_iter().map(|item| Lesson::Sentences(item, keep))),
            }
        }
        ensure!(!lessons.is_empty(), "no record has an abstract");
        let bar = progress::bar("abstracts", Some(lessons.len() * (1 + usize::from(self.variants))));
        let mut all = lessons.iter().cloned().chain(Lesson::variants(&lessons, self.variants.into(), self.seed));
        let at_once = if is_cpu(&device) { 1 } else { ON_A_GPU };
        let batches =
            std::iter::from_fn(|| Some(Vec::from_iter(all.by_ref().take(at_once))).filter(|batch| !batch.is_empty()));
        files::replace(&self.output, |out| {
            ordered::map(
                batches,
                rayon::current_num_threads(),
                |batch| teachers.teach(&batch),
                |lines| {
                    for line in lines? {
                        writeln!(out, "{line}")?;
                        bar.inc(1);
                    }
                    anyhow::Ok(())
                },
            )
        })?;
        bar.finish_and_clear();
        eprintln!("Wrote {} abstracts to {}.", bar.position(), self.output.display());
        Ok(())
    }
}
