use std::path::PathBuf;

use anyhow::Result;
use imrad_trainer::data::Source;
use imrad_trainer::recipe::{Precision, Recipe, TaskName};
use imrad_trainer::{Place, run};

use crate::machine::Machine;

/// Fine-tune or pre-train an encoder. Flags override the recipe
#[derive(clap::Args)]
pub struct Options {
    /// The settings, as docs/training.md describes them
    #[arg(value_name = "RECIPE.toml")]
    recipe: Option<PathBuf>,
    /// What the model is to learn
    #[arg(long)]
    task: Option<TaskName>,
    /// An ELECTRA or BERT model: a folder, a name on the Hugging Face hub, or a run; or tiny, small or base, for random weights
    #[arg(long, value_name = "DIR|HUB_ID")]
    encoder: Option<String>,
    /// Labelled data to train on, or shards to pre-train on; may be repeated
    #[arg(long, value_name = "F")]
    train: Vec<PathBuf>,
    /// Labelled data that chooses and calibrates the model; may be repeated
    #[arg(long, value_name = "F")]
    dev: Vec<PathBuf>,
    /// Labelled data that is scored once, at the end; may be repeated
    #[arg(long, value_name = "F")]
    test: Vec<PathBuf>,
    /// Passes over the training data
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// Decides the head's start, the order of the data and the dropout
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The share of values dropped, in the encoder and the head
    #[arg(long, value_name = "P")]
    dropout: Option<f64>,
    /// The arithmetic of matrix products [default: the fastest on the device]
    #[arg(long)]
    precision: Option<Precision>,
    /// Any other setting of a recipe; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The run's folder
    #[arg(long, value_name = "RUN", default_value = "runs/run")]
    pub out: PathBuf,
    /// Go on with the run in --out, or start it if there is none
    #[arg(long)]
    pub resume: bool,
    #[command(flatten)]
    pub machine: Machine,
}

impl Options {
    /// The recipe file, or the run's own, with the flags on top.
    pub fn recipe(&self) -> Result<Recipe> {
        let stored = (self.resume && run::is_run(&self.out)).then(|| self.out.join(run::RECIPE));
        let base = match self.recipe.clone().or(stored) {
            Some(path) => Recipe::read(&path, self.task)?,
            None => self.task.map_or_else(Recipe::default, Recipe::of),
        };
        let either = |flags: &[PathBuf], recipe| {
            if flags.is_empty() { recipe } else { flags.iter().cloned().map(Source::File).collect() }
        };
        let recipe = Recipe {
            encoder: self.encoder.clone().unwrap_or(base.encoder),
            train: either(&self.train, base.train),
            dev: either(&self.dev, base.dev),
            test: either(&self.test, base.test),
            epochs: self.epochs.unwrap_or(base.epochs),
            steps: base.steps.filter(|_| self.epochs.is_none()),
            seed: self.seed.unwrap_or(base.seed),
            dropout: self.dropout.unwrap_or(base.dropout),
            precision: self.precision.or(base.precision),
            ..base
        };
        self.set.iter().try_fold(recipe, |recipe, setting| recipe.with(setting))
    }

    pub fn run(self) -> Result<()> {
        let (recipe, folder) = (self.recipe()?, &self.out);
        self.machine.train(|device, cluster| {
            let outcome = imrad_trainer::train(recipe, self.resume, Place { folder, device, cluster })?;
            if cluster.is_leader() {
                let rate = outcome.tokens as f64 / outcome.seconds;
                eprintln!(
                    "Trained for {} steps at {rate:.0} tokens/s. The model is from step {}.",
                    outcome.steps, outcome.best_step
                );
                for (split, score) in [("dev", outcome.best_score), ("test", outcome.test_score)] {
                    score.inspect(|score| eprintln!("It scores {score:.2} on {split}."));
                }
                eprintln!("The report is {}.", folder.join(run::REPORT).display());
            }
            Ok(())
        })
    }
}
