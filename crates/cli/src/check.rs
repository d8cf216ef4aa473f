use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use imrad_trainer::data::check::check;
use imrad_trainer::recipe::{Recipe, TaskName};

/// Count the labels in data sets, and find overlap and bad sentences
#[derive(clap::Args)]
pub struct Options {
    /// Labelled data: the training set first, then the other splits
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// What the data is for; only answers and classes need it
    #[arg(long, default_value = "roles")]
    task: TaskName,
    /// For classes: `text_columns` or `class_column`, as in a recipe; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let recipe = self.set.iter().try_fold(Recipe::of(self.task), |recipe, setting| recipe.with(setting))?;
        let findings = check(&self.data, &recipe)?;
        write!(std::io::stdout(), "{}", findings.text)?;
        ensure!(findings.errors == 0, "{} to fix", findings.errors);
        Ok(())
    }
}
