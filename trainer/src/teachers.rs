//! Models whose mean probabilities become training data for a smaller one.

use anyhow::{Result, ensure};
use imrad_kernels::mix;
use imrad_model::checkpoint::Opened;
use imrad_model::{Device, EntityFinder, Labeller, Precision, on_this_thread, ops, rounded};
use serde_json::{Value, json};

use crate::data::Abstract;
use crate::ensemble::Ensemble;
use crate::scores::Prediction;
use crate::variants::Variants;

/// One model or more, all for one task and with the same labels.
pub enum Teachers {
    Roles { models: Vec<Labeller>, precision: Precision, temperature: f64 },
    Entities(Ensemble),
}

/// What is to be labelled.
#[derive(Clone)]
pub enum Lesson {
    Text(String),
    /// Sentences, and whether their own labels stay.
    Sentences(Abstract, bool),
    Variant(Vec<String>),
}

impl Lesson {
    /// `count` variants of each lesson, in rounds.
    pub fn variants(lessons: &[Self], count: u64, seed: u64) -> impl Iterator<Item = Self> {
        let sources = if count == 0 { &[] } else { lessons };
        let variants = Variants::new(sources.iter().map(Self::texts));
        let each = (0..count).flat_map(move |round| (0..sources.len()).map(move |item| (round, item)));
        each.map(move |(round, item)| Self::Variant(variants.of(item, mix(mix(seed, round), item as u64))))
    }

    fn texts(&self) -> Vec<&str> {
        match self {
            Self::Text(text) => imrad_text::sentences(text).into_iter().map(|sentence| &text[sentence.span]).collect(),
            Self::Sentences(item, _) => item.texts().collect(),
            Self::Variant(texts) => texts.iter().map(String::as_str).collect(),
        }
    }

    fn own_label(&self, sentence: usize) -> Option<&str> {
        if let Self::Sentences(item, true) = self { Some(&item.sentences[sentence].label) } else { None }
    }
}

impl Teachers {
    /// `temperature` divides the calibrated logits of roles.
    pub fn new(checkpoints: Vec<Opened>, temperature: f64, device: &Device) -> Result<Self> {
        ensure!((0.1..=10.0).contains(&temperature), "the temperature is {temperature}, and must be from 0.1 to 10");
        if checkpoints.first().is_none_or(Opened::finds_entities) {
            ensure!(temperature == 1.0, "a temperature is for teachers of roles");
            let finders = checkpoints.into_iter().map(|checkpoint| EntityFinder::new(checkpoint, device));
            return Ok(Self::Entities(Ensemble::new(finders.collect::<Result<_, _>>()?)?));
        }
        let models: Vec<_> =
            checkpoints.into_iter().map(|checkpoint| Labeller::new(checkpoint, device)).collect::<Result<_, _>>()?;
        ensure!(
            models.iter().all(|model| model.labels() == models[0].labels()),
            "the models do not all know the same roles"
        );
        Ok(Self::Roles { models, precision: ops::fastest_precision(device), temperature })
    }

    /// A line of training data for each lesson, made on this thread.
    pub fn teach(&self, lessons: &[Lesson]) -> Result<Vec<Value>> {
        match self {
            Self::Roles { models, precision, temperature } => roles(models, *precision, *temperature, lessons),
            Self::Entities(ensemble) => {
                let teach = |lesson: &Lesson| match lesson {
                    Lesson::Text(text) => ensemble.teach(text),
                    _ => ensemble.teach(&lesson.texts().join(" ")),
                };
                lessons.iter().map(teach).collect()
            }
        }
    }
}

/// A sentence with no label of its own takes the likeliest.
fn roles(models: &[Labeller], precision: Precision, temperature: f64, lessons: &[Lesson]) -> Result<Vec<Value>> {
    let (labels, texts) = (models[0].labels(), Vec::from_iter(lessons.iter().map(Lesson::texts)));
    let abstracts = Vec::from_iter(texts.iter().map(Vec::as_slice));
    let mut means = vec![vec![0.0; labels.len()]; texts.iter().map(Vec::len).sum()];
    for model in models {
        let logits = on_this_thread(|| pollster::block_on(model.logits_of_all(&abstracts, precision)))?;
        for (means, logits) in means.iter_mut().zip(logits.chunks(labels.len())) {
            let prediction = Prediction { logits: logits.into(), truth: 0 };
            (0..)
                .zip(means)
                .for_each(|(label, mean)| *mean += prediction.probability(label, temperature) / models.len() as f64);
        }
    }
    let mut means = means.into_iter();
    let line = |(lesson, texts): (&Lesson, &Vec<&str>)| {
        let sentence = |((index, text), means): ((usize, &&str), Vec<f64>)| {
            let likeliest =
                labels.iter().zip(&means).max_by(|a, b| a.1.total_cmp(b.1)).map(|(label, _)| label.as_str());
            let probabilities =
                Value::from_iter(labels.iter().zip(&means).map(|(label, mean)| (label, rounded(*mean))));
            json!({ "text": text, "role": lesson.own_label(index).or(likeliest), "probabilities": probabilities })
        };
        json!({ "sentences": Vec::from_iter(texts.iter().enumerate().zip(&mut means).map(sentence)) })
    };
    Ok(lessons.iter().zip(&texts).map(line).collect())
}
