//! The settings of a run. docs/training.md describes each.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use imrad_model::checkpoint::{Columns, HeadConfig};
use serde::{Deserialize, Deserializer, Serialize};

use crate::data::{Covers, Source};
use crate::files;
pub use crate::precision::Precision;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum TaskName {
    Roles,
    Entities,
    Answers,
    Classes,
    Pretrain,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Head {
    Sequential,
    Sep,
}

/// Which of the models that were scored on dev a run ends with.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Keep {
    Best,
    Last,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    pub task: TaskName,
    /// A folder, a name on the Hugging Face hub, a run or a checkpoint; or, for random weights, a size or a `config.json`.
    pub encoder: String,
    /// For random weights: a `tokenizer.json`, or any shards or encoder that has one.
    pub vocabulary: Option<String>,
    /// Narrow the encoder's embeddings to this width.
    pub embedding: Option<usize>,
    /// Keep only this many of the encoder's layers, from the bottom.
    pub layers: Option<usize>,
    /// Draw this many layers, from the top, afresh.
    pub fresh_layers: usize,
    #[serde(deserialize_with = "one_or_more")]
    pub train: Vec<Source>,
    #[serde(deserialize_with = "one_or_more")]
    pub dev: Vec<Source>,
    /// Scored once, when training is over.
    #[serde(deserialize_with = "one_or_more")]
    pub test: Vec<Source>,
    /// Train on only the first this many examples.
    pub limit: Option<usize>,

    pub head: Head,
    pub gru_units: usize,
    pub label_heads: usize,
    pub span_units: usize,
    /// The most words in an entity. By default, enough for 99 in 100 of those in the training data.
    pub longest_span: Option<usize>,

    pub covers: Covers,
    /// The weight of a teacher's probabilities beside a sentence's own label.
    pub teacher_share: f64,
    /// How far a section may also hold the role that its heading is often joined with, if the abstract lacks that role.
    pub joint_headings: f64,
    /// The share of abstracts that lose some sentences, anew in each epoch.
    pub thin: f64,
    /// The share of their sections that those lose whole.
    pub drop_sections: f64,

    /// Tokens that each window of a long context shares with the next.
    pub stride: usize,
    /// The most tokens in an answer.
    pub longest_answer: usize,

    /// By default, a record's title and its abstract or text.
    #[serde(deserialize_with = "one_or_more")]
    pub text_columns: Vec<String>,
    pub class_column: Option<String>,

    /// As a share of the discriminator's.
    pub generator_width: f64,
    pub mask_rate: f64,
    /// The weight of the discriminator's loss beside the generator's.
    pub detection_weight: f64,

    pub epochs: usize,
    /// It takes the place of `epochs`.
    pub steps: Option<usize>,
    /// Examples in one step.
    pub batch: usize,
    /// The most tokens in one step. It takes the place of `batch`.
    pub batch_tokens: Option<usize>,
    /// The most tokens in one forward pass; a larger step adds up the gradients of several.
    pub pass_tokens: Option<usize>,
    pub seed: u64,
    pub dropout: f64,
    /// By default, the faster on this CPU.
    pub precision: Option<Precision>,
    pub encoder_rate: f64,
    pub head_rate: f64,
    /// Each layer below the top one has this share of the rate of the one above it.
    pub layer_decay: f64,
    /// Leave the embeddings and this many layers, from the bottom, as they are.
    pub frozen_layers: Option<usize>,
    /// The share of the steps over which the rates rise. Then they fall to zero.
    pub warmup: f64,
    pub weight_decay: f64,
    /// Adam's.
    pub epsilon: f64,
    /// The largest global norm of the gradient.
    pub clip: f64,

    /// Steps between scores on dev. By default, one epoch.
    pub evaluate_every: Option<usize>,
    /// Stop after this many scores on dev with no new best.
    pub patience: Option<usize>,
    pub keep: Keep,
    /// Seconds between saves of the state that `--resume` needs.
    pub save_seconds: u64,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            task: TaskName::Roles,
            encoder: "sentence-transformers/all-MiniLM-L6-v2".into(),
            vocabulary: None,
            embedding: None,
            layers: None,
            fresh_layers: 0,
            train: Vec::new(),
            dev: Vec::new(),
            test: Vec::new(),
            limit: None,
            head: Head::Sequential,
            gru_units: 128,
            label_heads: 4,
            span_units: 256,
            longest_span: None,
            covers: Covers::new(),
            teacher_share: 0.7,
            joint_headings: 0.0,
            thin: 0.0,
            drop_sections: 0.15,
            stride: 128,
            longest_answer: 30,
            text_columns: Vec::new(),
            class_column: None,
            generator_width: 0.25,
            mask_rate: 0.15,
            detection_weight: 50.0,
            epochs: 3,
            steps: None,
            batch: 8,
            batch_tokens: None,
            pass_tokens: None,
            seed: 1,
            dropout: 0.1,
            precision: None,
            encoder_rate: 1e-4,
            head_rate: 1e-3,
            layer_decay: 1.0,
            frozen_layers: None,
            warmup: 0.1,
            weight_decay: 0.01,
            epsilon: 1e-8,
            clip: 1.0,
            evaluate_every: None,
            patience: None,
            keep: Keep::Best,
            save_seconds: 120,
        }
    }
}

impl Recipe {
    /// The defaults of a task. Sets of entities are small, and need more steps from each example.
    pub fn of(task: TaskName) -> Self {
        match task {
            TaskName::Roles => Self::default(),
            TaskName::Entities => Self { task, epochs: 10, batch: 2, ..Self::default() },
            TaskName::Answers | TaskName::Classes => Self { task, batch: 16, ..Self::default() },
            TaskName::Pretrain => Self {
                task,
                encoder: "small".into(),
                epochs: 1,
                batch: 128,
                encoder_rate: 2e-4,
                head_rate: 2e-4,
                epsilon: 1e-6,
                keep: Keep::Last,
                ..Self::default()
            },
        }
    }

    /// Reads a TOML file, with the defaults of `task` if that is given. Its paths are relative to its own folder.
    pub fn read(path: &Path, task: Option<TaskName>) -> Result<Self> {
        let file = files::read(path)?;
        let parse = || {
            let given = toml::from_slice::<toml::Table>(&file)?;
            given.keys().try_for_each(|key| ensure_known(key))?;
            // Only the file itself gives errors that show their line.
            let task = task.unwrap_or(toml::from_slice::<Self>(&file)?.task);
            let mut settings = toml::Table::try_from(Self::of(task))?;
            settings.extend(given);
            anyhow::Ok(Self { task, ..settings.try_into()? })
        };
        let mut recipe = parse().with_context(|| format!("in {}", path.display()))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        recipe.files().for_each(|file| *file = folder.join(&file));
        for name in recipe.names().filter(|name| folder.join(name).exists()) {
            *name = folder.join(&name).to_string_lossy().into();
        }
        Ok(recipe)
    }

    /// The recipe with one `KEY=VALUE` changed. A string needs no quotes.
    pub fn with(self, setting: &str) -> Result<Self> {
        let (key, value) = setting.split_once('=').with_context(|| format!("`{setting}` is not KEY=VALUE"))?;
        let (key, value) = (key.trim(), value.trim());
        ensure_known(key)?;
        let mut table = toml::Table::try_from(self)?;
        table.insert(key.into(), value.parse().unwrap_or_else(|_| toml::Value::String(value.into())));
        table.try_into().with_context(|| format!("in `{setting}`"))
    }

    pub(crate) fn check(&self) -> Result<()> {
        ensure!(!self.train.is_empty(), "there is nothing to train on: give --train FILE, or `train` in the recipe");
        ensure!(self.patience.is_none() || !self.dev.is_empty(), "`patience` needs a dev set");
        ensure!(self.patience.is_none() || self.keep == Keep::Best, "`patience` needs `keep` to be \"best\"");
        ensure!(
            !self.is_streamed() || self.batch_tokens.is_none(),
            "`batch_tokens` goes with neither `steps` nor pre-training"
        );
        ensure!(
            self.covers.values().all(|labels| !labels.is_empty()),
            "each label in `covers` needs at least one meaning"
        );
        let values = toml::Table::try_from(self)?;
        let check = |keys: &[&str], allowed: fn(f64) -> bool, rule: &str| {
            keys.iter().filter_map(|key| values.get_key_value(*key)).try_for_each(|(key, value)| {
                let number = value.as_float().or(value.as_integer().map(|count| count as f64));
                ensure!(number.is_some_and(allowed), "`{key}` is {value}, and must be {rule}");
                Ok(())
            })
        };
        let counts = [
            "layers",
            "limit",
            "epochs",
            "steps",
            "longest_answer",
            "batch",
            "batch_tokens",
            "pass_tokens",
            "evaluate_every",
            "patience",
        ];
        check(&counts, |count| count >= 1.0, "at least 1")?;
        check(&["span_units", "longest_span"], |count| (1.0..=4096.0).contains(&count), "from 1 to 4096")?;
        check(&["embedding"], |width| width >= 2.0, "at least 2")?;
        check(
            &["teacher_share", "joint_headings", "thin", "drop_sections"],
            |share| (0.0..=1.0).contains(&share),
            "from 0 to 1",
        )?;
        check(&["dropout", "warmup"], |share| (0.0..1.0).contains(&(share as f32)), "at least 0 and below 1")?;
        check(&["encoder_rate", "head_rate", "weight_decay", "detection_weight"], |value| value >= 0.0, "at least 0")?;
        check(
            &["layer_decay", "generator_width", "mask_rate", "epsilon"],
            |share| share > 0.0 && share <= 1.0,
            "above 0 and at most 1",
        )?;
        check(&["clip"], |norm| norm > 0.0, "above 0; `inf` turns clipping off")
    }

    /// Checks the values, and settles all that depends on the machine or the working folder.
    pub(crate) fn resolve(mut self, fastest: imrad_model::Precision) -> Result<Self> {
        self.check()?;
        for file in self.files() {
            *file = file.canonicalize().with_context(|| format!("cannot read {}", file.display()))?;
        }
        for name in self.names() {
            *name = Path::new(name).canonicalize().map_or(name.clone(), |path| path.to_string_lossy().into());
        }
        self.precision = Some(Precision::settle(self.precision, fastest));
        Ok(self)
    }

    fn files(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.train.iter_mut().chain(&mut self.dev).chain(&mut self.test).filter_map(Source::file_mut)
    }

    /// The settings that are a path if there is one of that name.
    fn names(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.encoder].into_iter().chain(&mut self.vocabulary)
    }

    /// Whether the examples come in an order that is computed step by step, so that no list of them is held.
    pub(crate) fn is_streamed(&self) -> bool {
        self.steps.is_some() || self.task == TaskName::Pretrain
    }

    pub fn head_config(&self) -> HeadConfig {
        match self.head {
            Head::Sequential => HeadConfig::Sequential { units: self.gru_units, heads: self.label_heads },
            Head::Sep => HeadConfig::Sep,
        }
    }

    pub(crate) fn columns(&self) -> Columns {
        Columns { text: self.text_columns.clone(), class: self.class_column.clone() }
    }

    pub fn arithmetic(&self) -> imrad_model::Precision {
        self.precision.unwrap_or(Precision::F32).arithmetic()
    }
}

/// A list, or one value alone.
fn one_or_more<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let values = match toml::Value::deserialize(deserializer)? {
        toml::Value::Array(values) => values,
        value => vec![value],
    };
    values.into_iter().map(|value| value.try_into().map_err(serde::de::Error::custom)).collect()
}

fn ensure_known(key: &str) -> Result<()> {
    // In JSON, unlike TOML, a setting with no value is still there.
    let all = serde_json::json!(Recipe::default());
    let likeness = |known: &str| strsim::jaro_winkler(&key.to_lowercase(), known);
    let nearest =
        all.as_object().into_iter().flat_map(|all| all.keys()).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    ensure!(all.get(key).is_some(), "there is no setting `{key}`; did you mean `{}`?", nearest.expect("some settings"));
    Ok(())
}
