//! The settings of a run. docs/training.md describes each.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use imrad_model::roles::HeadConfig;
use serde::{Deserialize, Serialize};

use crate::files;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum TaskName {
    Roles,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    F32,
    Bf16,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Head {
    Sequential,
    Sep,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    pub task: TaskName,
    /// A folder, or a name on the Hugging Face hub.
    pub encoder: String,
    /// Keep only this many of the encoder's layers, from the bottom.
    pub layers: Option<usize>,
    pub train: Vec<PathBuf>,
    pub dev: Vec<PathBuf>,
    /// Train on only the first this many examples.
    pub limit: Option<usize>,

    pub head: Head,
    pub gru_units: usize,
    pub label_heads: usize,

    pub epochs: usize,
    /// Examples in one step.
    pub batch: usize,
    /// The most tokens in one forward pass; a larger step adds up the gradients of several.
    pub pass_tokens: Option<usize>,
    pub seed: u64,
    pub dropout: f64,
    /// By default, the faster on this CPU.
    pub precision: Option<Precision>,
    pub encoder_rate: f64,
    pub head_rate: f64,
    /// The share of the steps over which the rates rise. Then they fall to zero.
    pub warmup: f64,
    pub weight_decay: f64,
    /// The largest global norm of the gradient.
    pub clip: f64,

    /// Steps between scores on dev. By default, one epoch.
    pub evaluate_every: Option<usize>,
    /// Seconds between saves of the state that `--resume` needs.
    pub save_seconds: u64,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            task: TaskName::Roles,
            encoder: "sentence-transformers/all-MiniLM-L6-v2".into(),
            layers: None,
            train: Vec::new(),
            dev: Vec::new(),
            limit: None,
            head: Head::Sequential,
            gru_units: 128,
            label_heads: 4,
            epochs: 3,
            batch: 8,
            pass_tokens: None,
            seed: 1,
            dropout: 0.1,
            precision: None,
            encoder_rate: 1e-4,
            head_rate: 1e-3,
            warmup: 0.1,
            weight_decay: 0.01,
            clip: 1.0,
            evaluate_every: None,
            save_seconds: 120,
        }
    }
}

impl Recipe {
    /// Reads a TOML file. Its paths are relative to its own folder.
    pub fn read(path: &Path) -> Result<Self> {
        let mut recipe: Self =
            toml::from_slice(&files::read(path)?).with_context(|| format!("in {}", path.display()))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        for file in recipe.train.iter_mut().chain(&mut recipe.dev) {
            *file = folder.join(&file);
        }
        if folder.join(&recipe.encoder).is_dir() {
            recipe.encoder = folder.join(&recipe.encoder).to_string_lossy().into();
        }
        Ok(recipe)
    }

    /// Checks the values, and settles all that depends on the machine or the working folder.
    pub fn resolve(mut self) -> Result<Self> {
        ensure!(!self.train.is_empty(), "there is nothing to train on: give --train FILE, or `train` in the recipe");
        let optional = [
            ("layers", self.layers),
            ("limit", self.limit),
            ("pass_tokens", self.pass_tokens),
            ("evaluate_every", self.evaluate_every),
        ];
        let counts = [("epochs", self.epochs), ("batch", self.batch)];
        for (name, count) in optional.into_iter().chain(counts.map(|(name, count)| (name, Some(count)))) {
            ensure!(count != Some(0), "`{name}` must be at least 1");
        }
        for (name, value) in [("dropout", self.dropout), ("warmup", self.warmup)] {
            ensure!((0.0..1.0).contains(&(value as f32)), "`{name}` is {value}, and must be at least 0 and below 1");
        }
        for (name, value) in
            [("encoder_rate", self.encoder_rate), ("head_rate", self.head_rate), ("weight_decay", self.weight_decay)]
        {
            ensure!(value >= 0.0, "`{name}` is {value}, and must not be negative");
        }
        ensure!(self.clip > 0.0, "`clip` must be above 0; `inf` turns clipping off");

        for file in self.train.iter_mut().chain(&mut self.dev) {
            *file = file.canonicalize().with_context(|| format!("cannot read {}", file.display()))?;
        }
        if let Ok(folder) = Path::new(&self.encoder).canonicalize() {
            self.encoder = folder.to_string_lossy().into();
        }
        let has_bf16 = imrad_model::Precision::fastest() == imrad_model::Precision::Bf16;
        self.precision.get_or_insert(if has_bf16 { Precision::Bf16 } else { Precision::F32 });
        Ok(self)
    }

    pub fn head_config(&self) -> HeadConfig {
        match self.head {
            Head::Sequential => HeadConfig::Sequential { units: self.gru_units, heads: self.label_heads },
            Head::Sep => HeadConfig::Sep,
        }
    }

    pub fn arithmetic(&self) -> imrad_model::Precision {
        if self.precision == Some(Precision::Bf16) { imrad_model::Precision::Bf16 } else { imrad_model::Precision::F32 }
    }
}
