//! One training loop, a file for each task, and the folders that hold runs.

pub mod assess;
mod cluster;
pub mod data;
pub mod dictionary;
pub mod encoder;
pub mod ensemble;
pub mod files;
mod fit;
mod optimizer;
mod plan;
mod precision;
pub mod progress;
pub mod recipe;
mod report;
pub mod run;
pub mod scores;
pub mod sweep;
mod tasks;
pub mod teachers;
mod variants;

use anyhow::Result;
use imrad_model::ops::fastest_precision;

pub use cluster::Cluster;
pub use fit::Place;
use recipe::{Recipe, TaskName};
use run::Outcome;

/// Trains by `recipe` in a new run folder, or goes on with the run that is there if `resume`.
///
/// Only the leader's outcome has scores.
pub fn train(recipe: Recipe, resume: bool, place: Place) -> Result<Outcome> {
    let recipe = recipe.resolve(fastest_precision(place.device))?;
    let finished = if place.cluster.is_leader() {
        run::check(place.folder, &recipe, resume)?;
        run::finished(place.folder)?
    } else {
        None
    };
    if place.cluster.any(finished.is_some()) {
        return Ok(finished.unwrap_or_default());
    }
    match recipe.task {
        TaskName::Roles => fit::fit(&tasks::roles::Roles::prepare(&recipe)?, &recipe, place),
        TaskName::Entities => fit::fit(&tasks::entities::Entities::prepare(&recipe)?, &recipe, place),
        TaskName::Answers => fit::fit(&tasks::answers::Answers::prepare(&recipe)?, &recipe, place),
        TaskName::Classes => fit::fit(&tasks::classes::Classes::prepare(&recipe)?, &recipe, place),
        TaskName::Pretrain => fit::fit(&tasks::pretrain::Pretrain::prepare(&recipe)?, &recipe, place),
    }
}
