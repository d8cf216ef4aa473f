//! A role for each sentence of an abstract.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use burn::tensor::activation::log_softmax;
use burn::tensor::{Tensor, TensorData};
use imrad_model::Loader;
use imrad_model::checkpoint::{Calibration, Checkpoint, Config, Description};
use imrad_model::roles::{Document, Noise, RoleModel};
use imrad_model::tensors::Tensors;
use imrad_model::{Device, Labeller, Tokenizer, on_this_thread};
use imrad_text::{Role, language};
use indicatif::ParallelProgressIterator;
use rayon::prelude::*;

use super::{Evaluation, Task};
use crate::data::{self, Abstract};
use crate::encoder::Pretrained;
use crate::progress;
use crate::recipe::Recipe;
use crate::scores::{self, Prediction, Scores};

/// More labels than this means that a file's columns are the wrong way round.
const MOST_LABELS: usize = 1000;

struct Example {
    document: Document,
    labels: Vec<usize>,
}

pub struct Roles {
    recipe: Recipe,
    encoder: Pretrained,
    description: Description,
    train: Vec<Example>,
    dev: Vec<Example>,
}

impl Roles {
    pub fn prepare(recipe: &Recipe) -> Result<Self> {
        let (mut train, dev) = (data::read_all(&recipe.train)?, data::read_all(&recipe.dev)?);
        train.truncate(recipe.limit.unwrap_or(usize::MAX));
        let labels = labels_in_order(&train);
        ensure!(
            (2..=MOST_LABELS).contains(&labels.len()),
            "the training data has {} labels, and needs 2 to {MOST_LABELS}",
            labels.len()
        );
        let all_labels = with_unknown(&labels, &dev).context("in the dev data")?;

        let mut encoder = Pretrained::find(&recipe.encoder)?;
        encoder.truncate(recipe.layers.unwrap_or(encoder.config.num_hidden_layers))?;
        let tokenizer = Tokenizer::new(&encoder.tokenizer, encoder.config.vocab_size)?;
        let example = |item: &Abstract| {
            let document = Document::new(item.texts(), &tokenizer, encoder.config.max_position_embeddings)?;
            Ok(Example { document, labels: indices(item, &all_labels) })
        };
        let examples = |abstracts: &[Abstract]| abstracts.par_iter().map(example).collect::<Result<Vec<_>>>();
        let config =
            Config { encoder: encoder.config.clone(), head: recipe.head_config(), language: one_language(&train) };
        let calibration = Calibration { temperature: 1.0 };
        Ok(Self {
            recipe: recipe.clone(),
            description: Description { config, labels, tokenizer: encoder.tokenizer.clone(), calibration },
            train: examples(&train)?,
            dev: examples(&dev)?,
            encoder,
        })
    }
}

impl Task for Roles {
    type Model = RoleModel;

    const SCORE: &str = "micro-F1";

    fn start(&self, device: &Device) -> Result<RoleModel> {
        let pretrained = Loader::new(self.encoder.tensors()?, device);
        let model =
            RoleModel::from_parts(&pretrained, &pretrained.clone().or_random(self.recipe.seed), &self.description);
        model.with_context(|| format!("cannot load the encoder {}", self.recipe.encoder))
    }

    fn load(&self, loader: &Loader) -> Result<RoleModel> {
        Ok(RoleModel::load(loader, &self.description)?)
    }

    fn sizes(&self) -> Vec<usize> {
        self.train.iter().map(|example| example.document.tokens()).collect()
    }

    fn fingerprint(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(self.description.labels.join("\n").as_bytes());
        for example in &self.train {
            let ids = example.document.windows().iter().flat_map(|window| window.ids.iter().copied());
            let numbers = ids.chain(example.labels.iter().map(|&label| label as u32));
            hasher.update(&Vec::from_iter(numbers.flat_map(u32::to_le_bytes)));
        }
        hasher.finalize()
    }

    /// An abstract's loss is the mean over its sentences, so that a long one counts no more than a short one.
    fn loss(&self, model: &RoleModel, examples: &[usize], keys: &[u64]) -> Tensor<1> {
        let examples = Vec::from_iter(examples.iter().map(|&index| &self.train[index]));
        let documents = Vec::from_iter(examples.iter().map(|example| &example.document));
        let noise = (self.recipe.dropout > 0.0).then_some(Noise { rate: self.recipe.dropout as f32, keys });
        let logits = model.forward(&documents, self.recipe.arithmetic(), noise);
        let [sentences, labels] = logits.dims();
        let mut weights = vec![0f32; sentences * labels];
        let truths =
            examples.iter().flat_map(|example| example.labels.iter().map(|&label| (label, example.labels.len())));
        for (row, (label, count)) in weights.chunks_mut(labels).zip(truths) {
            row[label] = -1.0 / count as f32;
        }
        let weights = Tensor::from_data(TensorData::new(weights, [sentences, labels]), &logits.device());
        (log_softmax(logits, 1) * weights).sum()
    }

    fn evaluate(&self, model: &RoleModel) -> Option<Evaluation> {
        if self.dev.is_empty() {
            return None;
        }
        let predict = |examples: &[Example]| {
            let documents = Vec::from_iter(examples.iter().map(|example| &example.document));
            let logits =
                Vec::from_iter(model.forward(&documents, self.recipe.arithmetic(), None).into_data().iter::<f32>());
            predictions(&logits, examples.iter().flat_map(|example| example.labels.clone()).collect())
        };
        let predictions: Vec<Prediction> = self.dev.chunks(4).flat_map(predict).collect();
        let right = predictions.iter().filter(|item| item.best() == item.truth).count();
        let temperature = scores::best_temperature(&predictions);
        Some(Evaluation {
            score: 100.0 * right as f64 / predictions.len() as f64,
            loss: scores::loss(&predictions, 1.0),
            temperature,
        })
    }

    fn write_checkpoint(
        &self,
        tensors: Tensors,
        evaluation: Option<Evaluation>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let calibration =
            Calibration { temperature: evaluation.map_or(1.0, |evaluation| evaluation.temperature as f32) };
        Checkpoint { description: Description { calibration, ..self.description.clone() }, tensors }.write(out)
    }
}

/// Scores a finished model on the sentences as they are given. Headings play no part.
pub fn score(labeller: &Labeller, abstracts: &[Abstract]) -> Result<Scores> {
    let labels = with_unknown(labeller.labels(), abstracts)?;
    let predict = |item: &Abstract| {
        let logits = on_this_thread(|| pollster::block_on(labeller.logits(&Vec::from_iter(item.texts()))))?;
        Ok(predictions(&logits, indices(item, &labels)))
    };
    let bar = progress::bar("abstracts", Some(abstracts.len()));
    let predictions = abstracts.par_iter().progress_with(bar).map(predict).collect::<Result<Vec<_>>>()?;
    Ok(Scores::new(&predictions.concat(), &labels))
}

fn predictions(logits: &[f32], truths: Vec<usize>) -> Vec<Prediction> {
    logits
        .chunks(logits.len() / truths.len())
        .zip(truths)
        .map(|(logits, truth)| Prediction { logits: logits.into(), truth })
        .collect()
}

fn indices(item: &Abstract, labels: &[String]) -> Vec<usize> {
    let index = |label: &String| labels.iter().position(|known| known == label).expect("every label is listed");
    item.sentences.iter().map(|sentence| index(&sentence.label)).collect()
}

/// The usual roles in their usual order; other labels by where in an abstract they tend to come.
fn labels_in_order(abstracts: &[Abstract]) -> Vec<String> {
    let mut places = BTreeMap::<&str, (f64, f64)>::new();
    for item in abstracts {
        for (index, sentence) in item.sentences.iter().enumerate() {
            let (sum, count) = places.entry(&sentence.label).or_default();
            (*sum, *count) = (*sum + (index as f64 + 0.5) / item.sentences.len() as f64, *count + 1.0);
        }
    }
    let mut labels = Vec::from_iter(places.keys().map(|label| label.to_string()));
    let place = |label: &str| places[label].0 / places[label].1;
    labels.sort_by(|a, b| place(a).total_cmp(&place(b)));
    if labels.iter().all(|label| Role::from_name(label).is_some()) {
        labels.sort_by_key(|label| Role::from_name(label).map(|role| role as usize));
    }
    labels
}

/// `labels`, then those that only `abstracts` have, which the model can never get right.
fn with_unknown(labels: &[String], abstracts: &[Abstract]) -> Result<Vec<String>> {
    let theirs = labels_in_order(abstracts);
    let unknown = Vec::from_iter(theirs.iter().filter(|label| !labels.contains(label)).cloned());
    ensure!(theirs.len() <= MOST_LABELS, "there are {} labels, and the limit is {MOST_LABELS}", theirs.len());
    ensure!(
        theirs.is_empty() || unknown.len() < theirs.len(),
        "none of the labels ({}) is one of the model's ({})",
        theirs.join(", "),
        labels.join(", ")
    );
    if !unknown.is_empty() {
        eprintln!("warning: the model lacks these labels, so their sentences count as wrong: {}", unknown.join(", "));
    }
    Ok([labels, &unknown].concat())
}

/// The language of the abstracts, if nearly all of a sample are in one.
fn one_language(abstracts: &[Abstract]) -> Option<String> {
    let sample = abstracts.iter().step_by(abstracts.len().div_ceil(200));
    let found = Vec::from_iter(sample.filter_map(|item| language::detect(&Vec::from_iter(item.texts()).join(" "))));
    let common = |language: &&&str| 100 * found.iter().filter(|other| other == language).count() >= 97 * found.len();
    found.iter().find(common).map(|language| language.to_string())
}
