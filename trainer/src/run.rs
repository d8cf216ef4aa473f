//! A run's folder. Every file in it is whole at every moment, so a run can be killed at any time.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use imrad_model::file::{self, Metadata};
use imrad_model::tensors::Tensors;
use serde::{Deserialize, Serialize};

use crate::files;
use crate::recipe::Recipe;

pub const RECIPE: &str = "recipe.toml";
/// The best weights so far, in f32.
pub const MODEL: &str = "model.safetensors";
pub const METRICS: &str = "metrics.jsonl";
/// The latest weights and the optimiser's state. It goes when the run ends.
pub const STATE: &str = "state.safetensors";
/// Marks a finished run.
pub const OUTCOME: &str = "outcome.json";

pub fn is_run(folder: &Path) -> bool {
    folder.join(RECIPE).exists() && folder.join(METRICS).exists()
}

/// The checkpoint that `path` means: the file itself, or the model of a run.
pub fn model_path(path: &Path) -> Result<PathBuf> {
    if !path.is_dir() {
        return Ok(path.into());
    }
    ensure!(path.join(MODEL).exists(), "{} has no {MODEL}; a run saves one at its first evaluation", path.display());
    Ok(path.join(MODEL))
}

/// How far a run has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub steps: usize,
    /// The step that the saved model is from.
    pub best_step: usize,
    /// Its score on dev.
    pub best_score: Option<f64>,
    pub tokens: usize,
    /// Time spent in training steps, without loading, evaluating and saving.
    pub seconds: f64,
}

#[derive(Serialize, Deserialize)]
struct Position {
    outcome: Outcome,
    data_fingerprint: u32,
    metrics_bytes: u64,
}

/// An open run, which no other process can open.
pub(crate) struct Run {
    folder: PathBuf,
    metrics: File,
    data_fingerprint: u32,
}

impl Run {
    /// Refuses to overwrite anything, or to resume with other settings.
    pub fn check(folder: &Path, recipe: &Recipe, resume: bool) -> Result<()> {
        let name = folder.display();
        if !is_run(folder) {
            // A run that was killed as it began leaves these.
            let is_ours = |file: &fs::DirEntry| {
                let empty = file.metadata().is_ok_and(|file| file.len() == 0);
                files::is_partial(&file.path()) || (file.file_name() == METRICS && empty)
            };
            let occupied = fs::read_dir(folder).is_ok_and(|files| files.flatten().any(|file| !is_ours(&file)));
            ensure!(!occupied, "{name} is not empty and is not a run; choose another --out");
            return Ok(());
        }
        ensure!(resume, "{name} already holds a run; add --resume to go on with it, or choose another --out");
        let [old, new] = [&Recipe::read(&folder.join(RECIPE))?, recipe].map(toml::Table::try_from);
        let (old, new) = (old?, new?);
        // Data may move; the fingerprint shows whether it changed.
        let changed = |key: &&String| {
            old.get(*key) != new.get(*key) && !["train", "pass_tokens", "save_seconds"].contains(&key.as_str())
        };
        if let Some(key) = old.keys().chain(new.keys()).find(changed) {
            let show = |table: &toml::Table| table.get(key).map_or("unset".into(), ToString::to_string);
            bail!("{name} began with `{key}` {}, and cannot go on with {}", show(&old), show(&new));
        }
        Ok(())
    }

    pub fn open(folder: &Path, recipe: &Recipe, data_fingerprint: u32) -> Result<Self> {
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let metrics = File::options().create(true).truncate(false).write(true).open(folder.join(METRICS))?;
        if let Err(fs::TryLockError::WouldBlock) = metrics.try_lock() {
            bail!("another imrad is training in {}", folder.display());
        }
        if !folder.join(RECIPE).exists() {
            files::replace(&folder.join(RECIPE), |out| Ok(out.write_all(toml::to_string(recipe)?.as_bytes())?))?;
        }
        for file in fs::read_dir(folder)? {
            let path = file?.path();
            if files::is_partial(&path) {
                fs::remove_file(path)?;
            }
        }
        Ok(Self { folder: folder.into(), metrics, data_fingerprint })
    }

    pub fn finished(&self) -> Result<Option<Outcome>> {
        let path = self.folder.join(OUTCOME);
        path.exists().then(|| Ok(serde_json::from_slice(&files::read(&path)?)?)).transpose()
    }

    /// Loads the saved state, if there is one, and forgets the metrics that came after it.
    pub fn restore<R>(&mut self, load: impl FnOnce(Tensors<'static>) -> Result<R>) -> Result<Option<(R, Outcome)>> {
        let path = self.folder.join(STATE);
        let read = || {
            let (tensors, metadata) = file::unseal(files::open(&path)?)?;
            let position: Position = file::field(&metadata, "position")?;
            ensure!(position.data_fingerprint == self.data_fingerprint, "the training data has changed since then");
            Ok((load(tensors)?, position))
        };
        let saved =
            path.exists().then(read).transpose().with_context(|| format!("cannot resume from {}", path.display()))?;
        let len = saved.as_ref().map_or(0, |(_, position)| position.metrics_bytes).min(self.metrics.metadata()?.len());
        self.metrics.set_len(len)?;
        self.metrics.seek(SeekFrom::End(0))?;
        Ok(saved.map(|(loaded, position)| (loaded, position.outcome)))
    }

    pub fn log(&mut self, metrics: serde_json::Value) -> Result<()> {
        let written = self.metrics.write_all(format!("{metrics}\n").as_bytes());
        written.with_context(|| format!("cannot write {}", self.folder.join(METRICS).display()))
    }

    pub fn save_model(&self, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
        files::replace(&self.folder.join(MODEL), |out| Ok(write(out)?))
    }

    pub fn save_state(&mut self, tensors: &Tensors, outcome: &Outcome) -> Result<()> {
        let (data_fingerprint, metrics_bytes) = (self.data_fingerprint, self.metrics.stream_position()?);
        let position = serde_json::to_string(&Position { outcome: outcome.clone(), data_fingerprint, metrics_bytes })?;
        let metadata = Metadata::from([("position".into(), position)]);
        files::replace(&self.folder.join(STATE), |out| Ok(file::seal(tensors, metadata, out)?))
    }

    pub fn finish(self, outcome: &Outcome) -> Result<()> {
        files::replace(&self.folder.join(OUTCOME), |out| Ok(writeln!(out, "{:#}", serde_json::json!(outcome))?))?;
        let state = self.folder.join(STATE);
        Ok(if state.exists() {
            fs::remove_file(state)?
        })
    }
}
