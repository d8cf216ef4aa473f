use std::io::Write;

use anyhow::{Context, Result};
use imrad_trainer::sweep::sweep;
use imrad_trainer::{Place, run};

use crate::train;

/// Train over several seeds, and several values of a setting, and plot the mean and spread
#[derive(clap::Args)]
#[group(id = "sweep")]
pub struct Options {
    /// A run is made for each [default: the recipe's seed]
    #[arg(long, value_name = "N,N,…", value_delimiter = ',')]
    seeds: Vec<u64>,
    /// A setting of the recipe, and its values
    #[arg(long, value_name = "KEY=VALUE,VALUE,…")]
    vary: Option<String>,
    #[command(flatten)]
    train: train::Options,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let (recipe, folder) = (self.train.recipe()?, &self.train.out);
        let seeds = if self.seeds.is_empty() { vec![recipe.seed] } else { self.seeds };
        let mut settings = Vec::new();
        if let Some(vary) = &self.vary {
            let (key, values) = vary.split_once('=').context("--vary needs KEY=VALUE,VALUE,…")?;
            settings.extend(values.split(',').map(|value| format!("{key}={value}")));
        }
        let resume = self.train.resume;
        let summary = self
            .train
            .machine
            .train(|device, cluster| sweep(&recipe, &settings, &seeds, resume, Place { folder, device, cluster }))?;
        if let Some(summary) = summary {
            writeln!(std::io::stdout(), "{summary}")?;
            eprintln!("The plot is in {}.", folder.join(run::REPORT).display());
        }
        Ok(())
    }
}
