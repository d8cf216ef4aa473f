//! Models whose mean probabilities become training data for a smaller one.

use anyhow::{Result, ensure};
use imrad_model::checkpoint::Opened;
use imrad_model::{Device, EntityFinder, Labeller, on_this_thread, rounded};
use serde_json::{Value, json};

use crate::data::Abstract;
use crate::ensemble::Ensemble;
use crate::scores::Prediction;

/// One model or more, all for one task and with the same labels.
pub enum Teachers {
    Roles(Vec<Labeller>),
    Entities(Ensemble),
}

/// What is to be labelled.
pub enum Lesson {
    Text(String),
    /// Sentences, and whether their own labels stay.
    Sentences(Abstract, bool),
}

impl Teachers {
    pub fn new(checkpoints: Vec<Opened>, device: &Device) -> Result<Self> {
        if checkpoints.first().is_none_or(Opened::finds_entities) {
            let finders = checkpoints.into_iter().map(|checkpoint| EntityFinder::new(checkpoint, device));
            return Ok(Self::Entities(Ensemble::new(finders.collect::<Result<_, _>>()?)?));
        }
        let models: Vec<_> =
            checkpoints.into_iter().map(|checkpoint| Labeller::new(checkpoint, device)).collect::<Result<_, _>>()?;
        ensure!(
            models.iter().all(|model| model.labels() == models[0].labels()),
            "the models do not all know the same roles"
        );
        Ok(Self::Roles(models))
    }

    /// A line of training data, made on this thread.
    pub fn teach(&self, lesson: &Lesson) -> Result<Value> {
        match (self, lesson) {
            (Self::Entities(ensemble), Lesson::Text(text)) => ensemble.teach(text),
            (Self::Entities(ensemble), Lesson::Sentences(item, _)) => {
                ensemble.teach(&Vec::from_iter(item.texts()).join(" "))
            }
            (Self::Roles(models), Lesson::Text(text)) => roles(
                models,
                imrad_text::sentences(text).into_iter().map(|sentence| (&text[sentence.span], None)).collect(),
            ),
            (Self::Roles(models), Lesson::Sentences(item, keep)) => roles(
                models,
                item.sentences.iter().map(|sentence| (&*sentence.text, keep.then_some(&*sentence.label))).collect(),
            ),
        }
    }
}

/// A sentence with no label of its own takes the likeliest.
fn roles(models: &[Labeller], sentences: Vec<(&str, Option<&str>)>) -> Result<Value> {
    let (labels, texts) = (models[0].labels(), Vec::from_iter(sentences.iter().map(|(text, _)| *text)));
    let mut means = vec![vec![0.0; labels.len()]; texts.len()];
    for model in models {
        let logits = on_this_thread(|| pollster::block_on(model.logits(&texts)))?;
        for (means, logits) in means.iter_mut().zip(logits.chunks(labels.len())) {
            let prediction = Prediction { logits: logits.into(), truth: 0 };
            (0..)
                .zip(means)
                .for_each(|(label, mean)| *mean += prediction.probability(label, 1.0) / models.len() as f64);
        }
    }
    let sentence = |((text, own), means): ((&str, Option<&str>), Vec<f64>)| {
        let likeliest = labels.iter().zip(&means).max_by(|a, b| a.1.total_cmp(b.1)).map(|(label, _)| label.as_str());
        let probabilities = Value::from_iter(labels.iter().zip(&means).map(|(label, mean)| (label, rounded(*mean))));
        json!({ "text": text, "role": own.or(likeliest), "probabilities": probabilities })
    };
    Ok(json!({ "sentences": Vec::from_iter(sentences.into_iter().zip(means).map(sentence)) }))
}
