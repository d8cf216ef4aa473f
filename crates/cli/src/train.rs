use std::path::PathBuf;

use anyhow::Result;
use imrad_trainer::recipe::{Precision, Recipe, TaskName};
use imrad_trainer::run;

use crate::machine::{Machine, on_all_threads};

/// Fine-tune an encoder. Flags override the recipe
#[derive(clap::Args)]
pub struct Options {
    /// The settings, as docs/training.md describes them
    #[arg(value_name = "RECIPE.toml")]
    recipe: Option<PathBuf>,
    /// What the model is to learn
    #[arg(long)]
    task: Option<TaskName>,
    /// An ELECTRA or BERT model: a folder, or a name on the Hugging Face hub
    #[arg(long, value_name = "DIR|HUB_ID")]
    encoder: Option<String>,
    /// Labelled sentences to train on; may be repeated
    #[arg(long, value_name = "F")]
    train: Vec<PathBuf>,
    /// Labelled sentences that choose and calibrate the model; may be repeated
    #[arg(long, value_name = "F")]
    dev: Vec<PathBuf>,
    /// Passes over the training data
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// Decides the head's start, the order of the data and the dropout
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The share of values dropped, in the encoder and the head
    #[arg(long, value_name = "P")]
    dropout: Option<f64>,
    /// The arithmetic of matrix products [default: the faster on this CPU]
    #[arg(long)]
    precision: Option<Precision>,
    /// The run's folder
    #[arg(long, value_name = "RUN", default_value = "runs/run")]
    out: PathBuf,
    /// Go on with the run in --out, or start it if there is none
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    machine: Machine,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let device = self.machine.start()?;
        let stored = (self.resume && run::is_run(&self.out)).then(|| self.out.join(run::RECIPE));
        let base = self.recipe.or(stored).map_or_else(|| Ok(Recipe::default()), |path| Recipe::read(&path))?;
        let either = |flags: Vec<PathBuf>, recipe| if flags.is_empty() { recipe } else { flags };
        let recipe = Recipe {
            task: self.task.unwrap_or(base.task),
            encoder: self.encoder.unwrap_or(base.encoder),
            train: either(self.train, base.train),
            dev: either(self.dev, base.dev),
            epochs: self.epochs.unwrap_or(base.epochs),
            seed: self.seed.unwrap_or(base.seed),
            dropout: self.dropout.unwrap_or(base.dropout),
            precision: self.precision.or(base.precision),
            ..base
        };
        let outcome = on_all_threads(|| imrad_trainer::train(recipe, &self.out, self.resume, &device))?;
        let score = outcome.best_score.map_or(String::new(), |score| format!(", which scored {score:.2} on dev"));
        eprintln!(
            "Trained for {} steps at {:.0} tokens/s. {} is from step {}{score}.",
            outcome.steps,
            outcome.tokens as f64 / outcome.seconds,
            self.out.join(run::MODEL).display(),
            outcome.best_step,
        );
        Ok(())
    }
}
