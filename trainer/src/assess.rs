//! How a finished model does on labelled sentences, taken as they are split. Headings play no part.

use anyhow::Result;
use imrad_model::{Labeller, on_this_thread};
use indicatif::ParallelProgressIterator;
use rayon::prelude::*;

use crate::data::{Abstract, Labelled, labels};
use crate::progress;
use crate::scores::{Prediction, Scores};

pub struct Mistake<'a> {
    pub sentence: &'a Labelled,
    pub predicted: &'a str,
    pub confidence: f64,
}

pub struct Assessment<'a> {
    pub scores: Scores,
    /// The most confident first.
    pub mistakes: Vec<Mistake<'a>>,
}

pub fn assess<'a>(labeller: &'a Labeller, abstracts: &'a [Abstract]) -> Result<Assessment<'a>> {
    let names = labels::with_unknown(labeller.labels(), abstracts)?;
    let predict = |item: &Abstract| {
        let logits = on_this_thread(|| pollster::block_on(labeller.logits(&Vec::from_iter(item.texts()))))?;
        Ok(Prediction::of_rows(&logits, labels::indices(item, &names)))
    };
    let bar = progress::bar("abstracts", Some(abstracts.len()));
    let groups = abstracts.par_iter().progress_with(bar).map(predict).collect::<Result<Vec<_>>>()?;

    let all = abstracts.iter().flat_map(|item| &item.sentences).zip(groups.iter().flatten());
    let mistakes = all.filter(|(_, item)| item.best() != item.truth).map(|(sentence, item)| Mistake {
        sentence,
        predicted: &labeller.labels()[item.best()],
        confidence: item.probability(item.best(), 1.0),
    });
    let mut mistakes = Vec::from_iter(mistakes);
    mistakes.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let pairs = Vec::from_iter(groups.iter().map(|group| group.iter().map(|item| (item.truth, item.best())).collect()));
    Ok(Assessment { scores: Scores::new(&pairs, &names), mistakes })
}
