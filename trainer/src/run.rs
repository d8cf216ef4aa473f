//! A run's folder. Every file in it is whole at every moment, so a run can be killed at any time.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use imrad_model::checkpoint::{Checkpoint, Opened};
use imrad_model::file::{self, Metadata};
use imrad_model::tensors::Tensors;
use serde::{Deserialize, Serialize};

use crate::recipe::Recipe;
use crate::{dictionary, files};

pub const RECIPE: &str = "recipe.toml";
/// The best weights so far, in f32.
pub const MODEL: &str = "model.safetensors";
pub const METRICS: &str = "metrics.jsonl";
/// The latest weights and the optimiser's state. It goes when the run ends.
pub const STATE: &str = "state.safetensors";
pub const REPORT: &str = "report.html";
/// Marks a finished run.
pub const OUTCOME: &str = "outcome.json";

/// Settings that may change when a run resumes. Training data may move, but it has a fingerprint.
const MAY_CHANGE: [&str; 4] = ["train", "pass_tokens", "precision", "save_seconds"];

pub fn is_run(folder: &Path) -> bool {
    folder.join(RECIPE).exists() && folder.join(METRICS).exists()
}

/// Whether `folder` holds no more than a run that was killed as it began would leave.
pub(crate) fn is_empty(folder: &Path) -> bool {
    let is_litter = |file: fs::DirEntry| {
        files::is_partial(&file.path())
            || (file.file_name() == METRICS && file.metadata().is_ok_and(|file| file.len() == 0))
    };
    fs::read_dir(folder).into_iter().flatten().flatten().all(is_litter)
}

/// The checkpoint that `path` means: the file itself, or the model of a run.
pub fn model_path(path: &Path) -> Result<PathBuf> {
    if !path.is_dir() {
        return Ok(path.into());
    }
    ensure!(path.join(MODEL).exists(), "{} has no {MODEL}; a run saves one at its first evaluation", path.display());
    Ok(path.join(MODEL))
}

/// The whole checkpoint in a file or a run.
pub fn checkpoint(path: &Path) -> Result<Checkpoint<'static>> {
    let path = model_path(path)?;
    Checkpoint::read(files::open(&path)?).with_context(|| format!("cannot load {}", path.display()))
}

/// The checkpoint in a file or a run, ready for use, with the dictionary if it needs that.
pub fn open(path: &Path) -> Result<Opened> {
    let path = model_path(path)?;
    let tokenizer =
        |json: &str| dictionary::tokenizer(json).map_err(|error| imrad_model::Error::Unsupported(format!("{error:#}")));
    Opened::read_with(files::open(&path)?, tokenizer).with_context(|| format!("cannot load {}", path.display()))
}

/// How far a run has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub steps: usize,
    /// The step that the saved model is from.
    pub best_step: usize,
    /// Its score on dev.
    pub best_score: Option<f64>,
    pub test_score: Option<f64>,
    /// Evaluations since the best one.
    pub worse_in_a_row: usize,
    pub tokens: usize,
    /// Time spent in training steps, without loading, evaluating and saving.
    pub seconds: f64,
}

/// What a saved state holds beside its tensors.
#[derive(Serialize, Deserialize)]
pub(crate) struct Position {
    pub outcome: Outcome,
    data_fingerprint: u32,
    metrics_bytes: u64,
}

impl Position {
    pub fn start(data_fingerprint: u32) -> Self {
        Self { outcome: Outcome::default(), data_fingerprint, metrics_bytes: 0 }
    }
}

/// Refuses to overwrite anything, or to resume with other settings.
pub(crate) fn check(folder: &Path, recipe: &Recipe, resume: bool) -> Result<()> {
    let name = folder.display();
    if !is_run(folder) {
        ensure!(is_empty(folder), "{name} is not empty and is not a run; choose another --out");
        return Ok(());
    }
    ensure!(resume, "{name} already holds a run; add --resume to go on with it, or choose another --out");
    let [old, new] = [&Recipe::read(&folder.join(RECIPE), None)?, recipe].map(toml::Table::try_from);
    let (old, new) = (old?, new?);
    let changed = |key: &&String| old.get(*key) != new.get(*key) && !MAY_CHANGE.contains(&key.as_str());
    if let Some(key) = old.keys().chain(new.keys()).find(changed) {
        let show = |table: &toml::Table| table.get(key).map_or("unset".into(), ToString::to_string);
        bail!("{name} began with `{key}` {}, and cannot go on with {}", show(&old), show(&new));
    }
    Ok(())
}

pub(crate) fn finished(folder: &Path) -> Result<Option<Outcome>> {
    let path = folder.join(OUTCOME);
    path.exists().then(|| Ok(serde_json::from_slice(&files::read(&path)?)?)).transpose()
}

pub(crate) fn saved_state(folder: &Path, data_fingerprint: u32) -> Result<Option<(Tensors<'static>, Position)>> {
    let path = folder.join(STATE);
    let read = || {
        let (tensors, metadata) = file::unseal(files::open(&path)?)?;
        let position: Position = file::field(&metadata, "position")?;
        ensure!(position.data_fingerprint == data_fingerprint, "the training data has changed since then");
        Ok((tensors, position))
    };
    path.exists().then(read).transpose().with_context(|| format!("cannot resume from {}", path.display()))
}

/// A run that is open for writing, which no other process can open.
pub(crate) struct Run {
    folder: PathBuf,
    metrics: File,
    data_fingerprint: u32,
}

impl Run {
    /// Forgets the metrics that came after `position`.
    pub fn open(folder: &Path, recipe: &Recipe, position: &Position) -> Result<Self> {
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let mut metrics = File::options().create(true).truncate(false).write(true).open(folder.join(METRICS))?;
        if let Err(fs::TryLockError::WouldBlock) = metrics.try_lock() {
            bail!("another imrad is training in {}", folder.display());
        }
        metrics.set_len(position.metrics_bytes.min(metrics.metadata()?.len()))?;
        metrics.seek(SeekFrom::End(0))?;
        for file in fs::read_dir(folder)? {
            let path = file?.path();
            if files::is_partial(&path) {
                fs::remove_file(path)?;
            }
        }
        files::write(&folder.join(RECIPE), &toml::to_string(recipe)?)?;
        Ok(Self { folder: folder.into(), metrics, data_fingerprint: position.data_fingerprint })
    }

    pub fn log(&mut self, metrics: serde_json::Value) -> Result<()> {
        let written = self.metrics.write_all(format!("{metrics}\n").as_bytes());
        written.with_context(|| format!("cannot write {}", self.folder.join(METRICS).display()))
    }

    pub fn save_model(&self, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
        files::replace(&self.folder.join(MODEL), |out| Ok(write(out)?))
    }

    pub fn save_state(&mut self, tensors: &Tensors, outcome: &Outcome) -> Result<()> {
        self.metrics.sync_data()?;
        let (data_fingerprint, metrics_bytes) = (self.data_fingerprint, self.metrics.stream_position()?);
        let position = serde_json::to_string(&Position { outcome: outcome.clone(), data_fingerprint, metrics_bytes })?;
        let metadata = Metadata::from([("position".into(), position)]);
        files::replace(&self.folder.join(STATE), |out| Ok(file::seal(tensors, metadata, out)?))
    }

    pub fn finish(self, outcome: &Outcome, report: &str) -> Result<()> {
        files::write(&self.folder.join(REPORT), report)?;
        files::write(&self.folder.join(OUTCOME), &format!("{:#}\n", serde_json::json!(outcome)))?;
        let state = self.folder.join(STATE);
        if state.exists() {
            fs::remove_file(state)?;
        }
        Ok(())
    }
}
