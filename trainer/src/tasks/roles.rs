//! A role for each sentence of an abstract.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::tensor::Tensor;
use imrad_model::document::Document;
use imrad_model::roles::RoleModel;
use imrad_model::{Device, Labeller, Loader};
use rayon::prelude::*;

use super::{Base, Evaluation, Findings, Task, cross_entropy};
use crate::assess::assess;
use crate::data::{self, Abstract, labels};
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
    base: Base,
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

        let texts = train.iter().map(|item| Vec::from_iter(item.texts()).join(" "));
        let base = Base::new(recipe, recipe.head_config(), labels, texts)?;
        let example = |item: &Abstract| {
            let document = Document::new(item.texts(), &base.tokenizer, base.window())?;
            Ok(Example { document, labels: labels::indices(item, &all_labels) })
        };
        let examples = |abstracts: &[Abstract]| abstracts.par_iter().map(example).collect::<Result<Vec<_>>>();
        Ok(Self {
            train: examples(&train)?,
            dev: examples(&dev)?,
            reviewed: if dev.is_empty() {
                ("Some of the training set", train.into_iter().take(SAMPLE).collect())
            } else {
                ("Dev", dev)
            },
            test,
            base,
        })
    }
}

impl Task for Roles {
    type Model = RoleModel;

    const SCORE: &str = "micro-F1";

    fn base(&self) -> &Base {
        &self.base
    }

    fn model(&self, encoder: &Loader, head: &Loader) -> Result<RoleModel> {
        Ok(RoleModel::from_parts(encoder, head, &self.base.description)?)
    }

    fn sizes(&self) -> Vec<usize> {
        self.train.iter().map(|example| example.document.tokens()).collect()
    }

    fn fingerprint(&self) -> u32 {
        let examples = self.train.iter();
        self.base
            .fingerprint(examples.map(|example| (&example.document, example.labels.iter().map(|&label| label as u32))))
    }

    /// An abstract's loss is the mean over its sentences, so that a long one counts no more than a short one.
    fn loss(&self, model: &RoleModel, examples: &[usize], keys: &[u64]) -> Tensor<1> {
        let examples = Vec::from_iter(examples.iter().map(|&index| &self.train[index]));
        let documents = Vec::from_iter(examples.iter().map(|example| &example.document));
        let logits = model.forward(&documents, self.base.recipe.arithmetic(), self.base.noise(keys));
        let [sentences, labels] = logits.dims();
        let mut weights = vec![0f32; sentences * labels];
        let truths =
            examples.iter().flat_map(|example| example.labels.iter().map(|&label| (label, example.labels.len())));
        for (row, (label, count)) in weights.chunks_mut(labels).zip(truths) {
            row[label] = 1.0 / count as f32;
        }
        cross_entropy(logits, weights)
    }

    fn evaluate(&self, model: &RoleModel) -> Option<Evaluation> {
        if self.dev.is_empty() {
            return None;
        }
        let predict = |examples: &[Example]| {
            let documents = Vec::from_iter(examples.iter().map(|example| &example.document));
            let logits = Vec::from_iter(
                model.forward(&documents, self.base.recipe.arithmetic(), None).into_data().iter::<f32>(),
            );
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
}
