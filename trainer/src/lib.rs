//! One training loop, a file for each task, and the folders that hold runs.

pub mod data;
pub mod encoder;
pub mod files;
mod fit;
mod optimizer;
pub mod progress;
pub mod recipe;
pub mod run;
pub mod scores;
pub mod tasks;

use std::path::Path;

use anyhow::Result;
use imrad_model::Device;

use crate::recipe::{Recipe, TaskName};
use crate::run::{Outcome, Run};

/// Trains by `recipe` in a new run folder, or goes on with the run that is there if `resume`.
pub fn train(recipe: Recipe, folder: &Path, resume: bool, device: &Device) -> Result<Outcome> {
    let recipe = recipe.resolve()?;
    Run::check(folder, &recipe, resume)?;
    match recipe.task {
        TaskName::Roles => fit::fit(tasks::roles::Roles::prepare(&recipe)?, &recipe, folder, device),
    }
}
