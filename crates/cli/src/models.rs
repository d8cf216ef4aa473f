//! Finds the model that a verb is to use.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use imrad_model::checkpoint::Opened;
use imrad_model::{Device, EntityFinder, Labeller};
use imrad_trainer::{files, run};

static ROLES: &[u8] = include_bytes!("../../../models/roles.safetensors");

/// The model in a checkpoint or a run, or else the one that ships with imrad.
pub fn labeller(path: Option<&Path>, device: &Device) -> Result<Labeller> {
    let Some(path) = path else { return Ok(Labeller::load(ROLES, device)?) };
    let path = run::model_path(path)?;
    Labeller::load(files::open(&path)?, device).with_context(|| format!("cannot load {}", path.display()))
}

/// The checkpoint in a file or a run.
pub fn open(path: &Path) -> Result<Opened> {
    let path = run::model_path(path)?;
    Opened::read(files::open(&path)?).with_context(|| format!("cannot load {}", path.display()))
}

pub fn finders(paths: &[PathBuf], device: &Device) -> Result<Vec<EntityFinder>> {
    let load = |path: &PathBuf| {
        EntityFinder::new(open(path)?, device).with_context(|| format!("cannot load {}", path.display()))
    };
    paths.iter().map(load).collect()
}

/// What exports call the model that [`labeller`] gives.
pub fn name(path: Option<&Path>) -> String {
    let file = path.map(|path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into());
    file.unwrap_or_else(|| "roles.safetensors".into())
}

/// Refuses an output that would replace an input.
pub fn ensure_distinct<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let clash = inputs.into_iter().any(|input| same_file::is_same_file(input, output).unwrap_or(false));
    anyhow::ensure!(!clash, "{} is also an input; write to another file", output.display());
    Ok(())
}
