//! A role for each sentence of an abstract.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::tensor::activation::log_softmax;
use burn::tensor::{Tensor, TensorData};
use imrad_model::Loader;
use imrad_model::checkpoint::{Calibration, Checkpoint, Config, Description};
use imrad_model::roles::{Document, Noise, RoleModel};
use imrad_model::tensors::Tensors;
use imrad_model::{Device, Labeller, Tokenizer};
use imrad_text::language;
use rayon::prelude::*;

use super::{Evaluation, Findings, Task};
use crate::assess::assess;
use crate::data::{self, Abstract, labels};
use crate::encoder::Pretrained;
use crate::recipe::Recipe;
use crate::scores::{self, Prediction};
use crate::{files, report};

/// Mistakes in a report.
const MISTAKES: usize = 25;
/// Training abstracts that a report scores when there is no dev set.
const SAMPLE: usize = 200;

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
    /// The dev set, or else the start of the training set, with its name.
    reviewed: (&'static str, Vec<Abstract>),
    test: Vec<Abstract>,
}

impl Roles {
    pub fn prepare(recipe: &Recipe) -> Result<Self> {
        let [train, dev, test] = [&recipe.train, &recipe.dev, &recipe.test].map(|sources| data::read_all(sources));
        let (mut train, dev, test) = (train?, dev?, test?);
        train.truncate(recipe.limit.unwrap_or(usize::MAX));
        let labels = labels::in_order(&train).context("in the training data")?;
        ensure!(labels.len() > 1, "the training data has only the label {:?}", labels[0]);
        let all_labels = labels::with_unknown(&labels, &dev).context("in the dev data")?;
        labels::with_unknown(&labels, &test).context("in the test data")?;

        let mut encoder = Pretrained::find(&recipe.encoder)?;
        encoder.truncate(recipe.layers.unwrap_or(encoder.config.num_hidden_layers))?;
        let layers = encoder.config.num_hidden_layers;
        ensure!(recipe.frozen_layers <= Some(layers), "`frozen_layers` is more than the encoder's {layers} layers");
        let tokenizer = Tokenizer::new(&encoder.tokenizer, encoder.config.vocab_size)?;
        let example = |item: &Abstract| {
            let document = Document::new(item.texts(), &tokenizer, encoder.config.max_position_embeddings)?;
            Ok(Example { document, labels: labels::indices(item, &all_labels) })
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
            reviewed: if dev.is_empty() {
                ("Some of the training set", train.into_iter().take(SAMPLE).collect())
            } else {
                ("Dev", dev)
            },
            test,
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

    fn layers(&self) -> usize {
        self.encoder.config.num_hidden_layers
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
            Prediction::of_rows(&logits, examples.iter().flat_map(|example| example.labels.clone()).collect())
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

    fn assess(&self, checkpoint: &Path, device: &Device) -> Result<Findings> {
        let labeller = Labeller::load(files::open(checkpoint)?, device)?;
        let reviewed = report::of_sentences(self.reviewed.0, &assess(&labeller, &self.reviewed.1)?, MISTAKES);
        let test = (!self.test.is_empty()).then(|| assess(&labeller, &self.test)).transpose()?;
        // Reading the mistakes on a test set would spend it.
        let html = maud::html! { (reviewed) @if let Some(test) = &test { (report::of_sentences("Test", test, 0)) } };
        Ok(Findings { test_score: test.map(|test| test.scores.micro_f1), html })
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

/// The language of the abstracts, if nearly all of a sample are in one.
fn one_language(abstracts: &[Abstract]) -> Option<String> {
    let sample = abstracts.iter().step_by(abstracts.len().div_ceil(200));
    let found = Vec::from_iter(sample.filter_map(|item| language::detect(&Vec::from_iter(item.texts()).join(" "))));
    let common = |language: &&&str| 100 * found.iter().filter(|other| other == language).count() >= 97 * found.len();
    found.iter().find(common).map(|language| language.to_string())
}
