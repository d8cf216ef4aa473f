//! A role for each sentence of an abstract.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::tensor::Tensor;
use burn::tensor::activation::softmax;
use imrad_model::document::Document;
use imrad_model::roles::RoleModel;
use imrad_model::{Device, Labeller, Loader};
use rayon::prelude::*;

use super::{Base, Counts, Evaluation, Findings, Task, cross_entropy, like, thinning};
use crate::assess::{self, Given};
use crate::data::{self, Abstract, Labelled, labels};
use crate::recipe::Recipe;
use crate::scores::Prediction;
use crate::{report, run};

/// Mistakes in a report.
const MISTAKES: usize = 25;
/// Training abstracts that a report scores when there is no dev set.
const SAMPLE: usize = 200;

struct Example {
    document: Document,
    sentences: Vec<Target>,
}

struct Target {
    /// The labels that are right.
    allowed: Vec<usize>,
    /// The label that the sentence's section may also hold.
    joined: Option<usize>,
    /// A teacher's probability of each label, or nothing.
    taught: Vec<f32>,
}

impl Target {
    /// How likely the sentence is to have its labels in the data, if it is truly of `label`.
    fn fit(&self, label: usize, recipe: &Recipe) -> f32 {
        match label {
            _ if self.allowed.contains(&label) => 1.0,
            _ if self.joined == Some(label) => recipe.joint_headings as f32,
            _ => 0.0,
        }
    }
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
        let [train, dev, test] =
            [&recipe.train, &recipe.dev, &recipe.test].map(|sources| data::read_all(sources, &recipe.covers));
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
            let target = |sentence: &Labelled| {
                let taught =
                    base.description.labels.iter().map(|label| sentence.taught.get(label).copied().unwrap_or(0.0));
                let taught = if sentence.taught.is_empty() { Vec::new() } else { taught.collect() };
                let joined = labels::joined(sentence, item, &base.description.labels);
                Target { allowed: labels::allowed(sentence, &all_labels), joined, taught }
            };
            Ok(Example { document, sentences: item.sentences.iter().map(target).collect() })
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

    fn examples(&self) -> usize {
        self.train.len()
    }

    fn size(&self, example: usize) -> usize {
        self.train[example].document.tokens()
    }

    fn fingerprint(&self) -> u32 {
        self.base.fingerprint(self.train.iter().map(|Example { document, sentences }| {
            let labels = sentences.iter().flat_map(|target| &target.allowed).map(|&label| label as u32);
            document
                .ids()
                .chain(labels)
                .chain(sentences.iter().flat_map(|target| &target.taught).map(|share| share.to_bits()))
        }))
    }

    /// An abstract's loss is the mean over its sentences, so that a long one counts no more than a short one.
    fn loss(&self, model: &RoleModel, examples: &[usize], keys: &[u64], _: &mut Counts) -> Tensor<1> {
        let (recipe, labels) = (&self.base.recipe, self.base.description.labels.len());
        let (mut documents, mut barred, mut own_shares, mut taught) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (Example { document, sentences }, &key) in examples.iter().map(|&index| &self.train[index]).zip(keys) {
            let kept = thinning::kept(&Vec::from_iter(sentences.iter().map(|target| target.allowed[0])), recipe, key);
            documents.push(document.only(&kept, &self.base.tokenizer, self.base.window()));
            for target in kept.iter().map(|&index| &sentences[index]) {
                let (share, count) =
                    (if target.taught.is_empty() { 0.0 } else { recipe.teacher_share as f32 }, kept.len() as f32);
                barred.extend((0..labels).map(|label| target.fit(label, recipe).ln().max(-1e30)));
                own_shares.extend((0..labels).map(|_| (1.0 - share) / count));
                taught.extend(
                    (0..labels).map(|label| target.taught.get(label).map_or(0.0, |taught| taught * share / count)),
                );
            }
        }
        let logits = model.forward(&Vec::from_iter(&documents), recipe.arithmetic(), self.base.noise(keys));
        // The model shares out a label that covers several, which gives the gradient of their summed probability.
        let own = softmax(logits.clone().detach() + like(&logits, barred), 1);
        cross_entropy(logits.clone(), own * like(&logits, own_shares) + like(&logits, taught))
    }

    fn evaluate(&self, model: &RoleModel) -> Option<Evaluation> {
        let predict = |examples: &[Example]| {
            let documents = Vec::from_iter(examples.iter().map(|example| &example.document));
            let logits = model.forward(&documents, self.base.recipe.arithmetic(), None);
            let (labels, logits) = (logits.dims()[1], Vec::from_iter(logits.into_data().iter::<f32>()));
            let targets = examples.iter().flat_map(|example| &example.sentences);
            Vec::from_iter(
                logits.chunks(labels).zip(targets).map(|(logits, target)| Prediction::among(logits, &target.allowed)),
            )
        };
        Evaluation::of(&Vec::from_iter(self.dev.chunks(4).flat_map(predict)))
    }

    fn assess(&self, checkpoint: &Path, device: &Device) -> Result<Findings> {
        let labeller = Labeller::new(run::open(checkpoint)?, device)?;
        let reviewed = report::of_sentences(
            self.reviewed.0,
            &assess::roles(&labeller, &self.reviewed.1, Given::Sentences)?,
            MISTAKES,
        );
        let test =
            (!self.test.is_empty()).then(|| assess::roles(&labeller, &self.test, Given::Sentences)).transpose()?;
        // Reading the mistakes on a test set would spend it.
        let html = maud::html! { (reviewed) @if let Some(test) = &test { (report::of_sentences("Test", test, 0)) } };
        Ok(Findings { test_score: test.map(|test| test.scores.micro_f1), html })
    }
}
