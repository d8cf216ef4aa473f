use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use imrad_model::{EntityFinder, Labeller};
use imrad_trainer::assess::assess;
use imrad_trainer::data;
use imrad_trainer::ensemble::Ensemble;
use serde::Serialize;

use crate::machine::Machine;
use crate::models;

/// Score a model on labelled sentences or entities
#[derive(clap::Args)]
pub struct Options {
    /// A checkpoint or a run
    #[arg(value_name = "MODEL|RUN")]
    model: PathBuf,
    /// Labelled data, in a format that `train` reads
    data: PathBuf,
    /// Another entity model, whose probabilities are averaged with the first's; may be repeated
    #[arg(long, value_name = "MODEL|RUN")]
    with: Vec<PathBuf>,
    /// Print the scores as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    machine: Machine,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let (device, checkpoint) = (self.machine.start()?, models::open(&self.model)?);
        if checkpoint.finds_entities() {
            let mut finders = models::finders(&self.with, &device)?;
            finders.insert(0, EntityFinder::new(checkpoint, &device)?);
            return self.print(Ensemble::new(finders)?.assess(&data::entities::read(&self.data)?)?);
        }
        ensure!(self.with.is_empty(), "--with is only for models of entities");
        self.print(assess(&Labeller::new(checkpoint, &device)?, &data::read(&self.data)?)?.scores)
    }

    fn print(&self, scores: impl Serialize + Display) -> Result<()> {
        let report = if self.json { serde_json::to_string(&scores)? } else { scores.to_string() };
        Ok(writeln!(std::io::stdout(), "{report}")?)
    }
}
