use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use imrad_model::answers::Answerer;
use imrad_model::checkpoint::{Config, HeadConfig};
use imrad_model::classes::Classifier;
use imrad_model::{EntityFinder, Labeller};
use imrad_trainer::assess::{self, Given};
use imrad_trainer::data::{self, Source};
use imrad_trainer::ensemble::Ensemble;
use imrad_trainer::run;
use serde::Serialize;

use crate::machine::Machine;
use crate::models;

/// Score a model on labelled data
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
    /// Count any of these roles as right for a label of the data; may be repeated
    #[arg(long, value_name = "LABEL=ROLE,…", value_parser = cover)]
    covers: Vec<(String, Vec<String>)>,
    /// Join each abstract's sentences, and let imrad split them, as `label` does
    #[arg(long)]
    running_text: bool,
    /// Print the scores as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    machine: Machine,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let (device, checkpoint) = (self.machine.start()?, run::open(&self.model)?);
        let Config { head, columns, .. } = checkpoint.description.config.clone();
        ensure!(self.with.is_empty() || checkpoint.finds_entities(), "--with is only for models of entities");
        let gives_roles = matches!(head, HeadConfig::Sequential { .. } | HeadConfig::Sep);
        ensure!(
            gives_roles || (self.covers.is_empty() && !self.running_text),
            "--covers and --running-text are only for models of roles"
        );
        match head {
            HeadConfig::Spans(_) => {
                let mut finders = models::finders(&self.with, &device)?;
                finders.insert(0, EntityFinder::new(checkpoint, &device)?);
                self.print(Ensemble::new(finders)?.assess(&data::entities::read(&self.data)?)?)
            }
            HeadConfig::Answers(_) => {
                self.print(assess::answers(&Answerer::new(checkpoint, &device)?, &data::questions::read(&self.data)?)?)
            }
            HeadConfig::Classes => {
                let documents = data::documents::read(&self.data, &columns.unwrap_or_default())?;
                self.print(assess::classes(&Classifier::new(checkpoint, &device)?, &documents)?)
            }
            HeadConfig::Detection { .. } => bail!(head.is_not_for(models::UNTUNED)),
            HeadConfig::Sequential { .. } | HeadConfig::Sep => {
                let abstracts =
                    data::read_all(&[Source::File(self.data.clone())], &self.covers.iter().cloned().collect())?;
                let given = if self.running_text { Given::RunningText } else { Given::Sentences };
                self.print(assess::roles(&Labeller::new(checkpoint, &device)?, &abstracts, given)?.scores)
            }
        }
    }

    fn print(&self, scores: impl Serialize + Display) -> Result<()> {
        let report = if self.json { serde_json::to_string(&scores)? } else { scores.to_string() };
        Ok(writeln!(std::io::stdout(), "{report}")?)
    }
}

fn cover(text: &str) -> Result<(String, Vec<String>)> {
    let (label, roles) = text.split_once('=').context("expected LABEL=ROLE,ROLE,…")?;
    Ok((label.into(), roles.split(',').map(String::from).collect()))
}
