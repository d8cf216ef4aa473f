//! One class for each document.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::tensor::Tensor;
use imrad_model::checkpoint::HeadConfig;
use imrad_model::classes::{ClassModel, Classifier};
use imrad_model::document::Document;
use imrad_model::{Device, Loader, ops};
use rayon::prelude::*;

use super::{Base, Counts, Evaluation, Findings, Task};
use crate::data::documents::{self, Classed};
use crate::data::labels;
use crate::recipe::Recipe;
use crate::scores::Prediction;
use crate::{assess, report, run};

pub struct Classes {
    base: Base,
    train: Vec<(Document, usize)>,
    dev: Vec<(Document, usize)>,
    /// The dev set and the test set.
    held_out: [Vec<Classed>; 2],
}

impl Classes {
    pub fn prepare(recipe: &Recipe) -> Result<Self> {
        let columns = recipe.columns();
        let [train, dev, test] =
            [&recipe.train, &recipe.dev, &recipe.test].map(|sources| documents::read_all(sources, &columns));
        let (mut train, dev, test) = (train?, dev?, test?);
        train.truncate(recipe.limit.unwrap_or(usize::MAX));
        let known = documents::classes(&train).context("in the training data")?;
        ensure!(known.len() > 1, "the training data has only the class {:?}", known[0]);
        let all = labels::and_unknown(&known, documents::classes(&dev)?).context("in the dev data")?;
        labels::and_unknown(&known, documents::classes(&test)?).context("in the test data")?;

        let mut base = Base::new(recipe, HeadConfig::Classes, known, train.iter().map(|item| item.parts.join(" ")))?;
        base.description.config.columns = Some(columns);
        let example = |Classed { parts, class }: &Classed| {
            Ok((
                Document::new(parts.iter().map(String::as_str), &base.tokenizer, base.window())?,
                labels::index(class, &all),
            ))
        };
        let examples = |documents: &[Classed]| documents.par_iter().map(example).collect::<Result<Vec<_>>>();
        Ok(Self { train: examples(&train)?, dev: examples(&dev)?, held_out: [dev, test], base })
    }
}

impl Task for Classes {
    type Model = ClassModel;

    const SCORE: &str = "accuracy";

    fn base(&self) -> &Base {
        &self.base
    }

    fn model(&self, encoder: &Loader, head: &Loader) -> Result<ClassModel> {
        Ok(ClassModel::from_parts(encoder, head, &self.base.description)?)
    }

    fn examples(&self) -> usize {
        self.train.len()
    }

    fn size(&self, example: usize) -> usize {
        self.train[example].0.tokens()
    }

    fn fingerprint(&self) -> u32 {
        self.base.fingerprint(self.train.iter().map(|(document, class)| document.ids().chain([*class as u32])))
    }

    fn loss(&self, model: &ClassModel, examples: &[usize], keys: &[u64], _: &mut Counts) -> Tensor<1> {
        let (documents, classes): (Vec<_>, Vec<_>) =
            examples.iter().map(|&index| (&self.train[index].0, self.train[index].1 as u32)).unzip();
        ops::surprisal(model.forward(&documents, self.base.recipe.arithmetic(), self.base.noise(keys)), &classes).sum()
    }

    fn evaluate(&self, model: &ClassModel) -> Option<Evaluation> {
        let predict = |examples: &[(Document, usize)]| {
            let (documents, classes): (Vec<_>, _) = examples.iter().map(|(document, class)| (document, *class)).unzip();
            let logits = model.forward(&documents, self.base.recipe.arithmetic(), None);
            Prediction::of_rows(&Vec::from_iter(logits.into_data().iter::<f32>()), classes)
        };
        Evaluation::of(&Vec::from_iter(self.dev.chunks(8).flat_map(predict)))
    }

    fn assess(&self, checkpoint: &Path, device: &Device) -> Result<Findings> {
        let classifier = Classifier::new(run::open(checkpoint)?, device)?;
        let score = |documents: &[Classed]| assess::classes(&classifier, documents);
        Findings::of(&self.held_out, score, |scores| scores.accuracy, report::of_classes)
    }
}
