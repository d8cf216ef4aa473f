//! Scores for one label on each item, and the calibration of their confidences.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A model's output for one item.
#[derive(Clone, Debug)]
pub struct Prediction {
    pub logits: Vec<f32>,
    /// An index into the labels. Labels that the model lacks come after its own.
    pub truth: usize,
}

impl Prediction {
    pub fn best(&self) -> usize {
        (0..self.logits.len()).max_by(|&a, &b| self.logits[a].total_cmp(&self.logits[b])).unwrap_or(0)
    }

    pub fn probability(&self, label: usize, temperature: f64) -> f64 {
        let Some(&own) = self.logits.get(label) else { return 0.0 };
        self.logits.iter().map(|&logit| (f64::from(logit - own) / temperature).exp()).sum::<f64>().recip()
    }
}

/// The mean cross-entropy.
pub fn loss(predictions: &[Prediction], temperature: f64) -> f64 {
    let each = predictions.iter().map(|item| -item.probability(item.truth, temperature).max(1e-30).ln());
    each.sum::<f64>() / predictions.len() as f64
}

/// The divisor of the logits that gives the least loss.
pub fn best_temperature(predictions: &[Prediction]) -> f64 {
    let (mut low, mut high) = (0.5, 5.0);
    for _ in 0..24 {
        let third = (high - low) / 3.0;
        if loss(predictions, low + third) < loss(predictions, high - third) { high -= third } else { low += third }
    }
    (low + high) / 2.0
}

/// All in percent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    pub sentences: usize,
    pub micro_f1: f64,
    pub macro_f1: f64,
    pub weighted_f1: f64,
    /// Those that are in the data or were predicted.
    pub labels: Vec<LabelScores>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LabelScores {
    pub label: String,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    pub support: usize,
}

impl Scores {
    pub fn new(predictions: &[Prediction], labels: &[String]) -> Self {
        let mut confusion = vec![vec![0; labels.len()]; labels.len()];
        predictions.iter().for_each(|item| confusion[item.truth][item.best()] += 1);
        let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole.max(1) as f64;
        let each = labels.iter().enumerate().filter_map(|(index, label)| {
            let (right, support) = (confusion[index][index], confusion[index].iter().sum());
            let predicted = confusion.iter().map(|row| row[index]).sum();
            (support + predicted > 0).then(|| LabelScores {
                label: label.clone(),
                precision: percent(right, predicted),
                recall: percent(right, support),
                f1: percent(2 * right, support + predicted),
                support,
            })
        });
        let each: Vec<LabelScores> = each.collect();
        let sentences = predictions.len();
        Self {
            sentences,
            micro_f1: percent((0..labels.len()).map(|index| confusion[index][index]).sum(), sentences),
            macro_f1: each.iter().map(|label| label.f1).sum::<f64>() / each.len() as f64,
            weighted_f1: each.iter().map(|label| label.f1 * label.support as f64).sum::<f64>() / sentences as f64,
            labels: each,
        }
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self.labels.iter().map(|scores| scores.label.chars().count()).fold(11, usize::max);
        writeln!(f, "{:width$}  precision  recall      F1  sentences", "")?;
        for LabelScores { label, precision, recall, f1, support } in &self.labels {
            writeln!(f, "{label:width$}  {precision:9.2}  {recall:6.2}  {f1:6.2}  {support:9}")?;
        }
        for (name, f1) in [("micro", self.micro_f1), ("macro", self.macro_f1), ("weighted", self.weighted_f1)] {
            write!(f, "\n{name:width$}  {f1:25.2}  {:9}", self.sentences)?;
        }
        Ok(())
    }
}
