use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use imrad_trainer::assess::assess;
use imrad_trainer::data;

use crate::machine::Machine;
use crate::models;

/// Score a model on labelled sentences
#[derive(clap::Args)]
pub struct Options {
    /// A checkpoint or a run
    #[arg(value_name = "MODEL|RUN")]
    model: PathBuf,
    /// Labelled sentences, in a format that `train` reads
    data: PathBuf,
    /// Print the scores as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    machine: Machine,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let labeller = models::labeller(Some(&self.model), &self.machine.start()?)?;
        let scores = assess(&labeller, &data::read(&self.data)?)?.scores;
        let report = if self.json { serde_json::to_string(&scores)? } else { scores.to_string() };
        Ok(writeln!(std::io::stdout(), "{report}")?)
    }
}
