//! Scores for one label on each item, and the calibration of their confidences.

pub mod answers;
pub mod classes;
pub mod spans;

use std::fmt;

use serde::Serialize;

const RESAMPLES: usize = 1000;
/// Equal bins of confidence, as in Guo et al., "On Calibration of Modern Neural Networks".
const BINS: usize = 15;

/// What a model said of one item. Both labels are indices.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    pub truth: usize,
    pub predicted: usize,
    pub confidence: f64,
}

impl Verdict {
    pub fn is_right(&self) -> bool {
        self.truth == self.predicted
    }
}

/// The expected calibration error: how far confidence is from accuracy, on average over the bins.
fn calibration_error<'a>(verdicts: impl Iterator<Item = &'a Verdict>) -> f64 {
    let (mut gaps, mut count) = ([0.0; BINS], 0.0);
    for verdict in verdicts {
        gaps[((verdict.confidence * BINS as f64) as usize).min(BINS - 1)] +=
            verdict.confidence - f64::from(verdict.is_right());
        count += 1.0;
    }
    gaps.iter().map(|gap| gap.abs()).sum::<f64>() / count
}

/// A model's output for one item.
#[derive(Clone, Debug)]
pub struct Prediction {
    pub logits: Vec<f32>,
    /// An index into the labels. Labels that the model lacks come after its own.
    pub truth: usize,
}

impl Prediction {
    /// One for each row of `logits`.
    pub fn of_rows(logits: &[f32], truths: Vec<usize>) -> Vec<Self> {
        logits
            .chunks(logits.len() / truths.len())
            .zip(truths)
            .map(|(logits, truth)| Self { logits: logits.into(), truth })
            .collect()
    }

    /// For an item with several right labels, of which the likeliest counts.
    pub fn among(logits: &[f32], right: &[usize]) -> Self {
        let logit = |label: usize| logits.get(label).copied().unwrap_or(f32::MIN);
        let truth = right.iter().copied().max_by(|&a, &b| logit(a).total_cmp(&logit(b))).expect("a right label");
        Self { logits: logits.into(), truth }
    }

    /// The likeliest label, and its probability.
    pub fn answer(&self) -> (usize, f64) {
        (self.best(), self.probability(self.best(), 1.0))
    }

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

/// All in percent, as scikit-learn defines them.
#[derive(Clone, Debug, Serialize)]
pub struct Scores {
    pub sentences: usize,
    pub micro_f1: f64,
    pub macro_f1: f64,
    pub weighted_f1: f64,
    /// 95% bootstrap intervals.
    pub micro_f1_interval: [f64; 2],
    pub macro_f1_interval: [f64; 2],
    pub weighted_f1_interval: [f64; 2],
    /// From 0 to 1.
    pub calibration_error: f64,
    /// Those that are in the data or were predicted.
    pub labels: Vec<LabelScores>,
    /// A row for each true label and a column for each predicted one, in the order of `labels`.
    pub confusion: Vec<Vec<usize>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct LabelScores {
    pub label: String,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    pub support: usize,
}

/// One label's counts.
#[derive(Clone, Copy, Default)]
struct Tally {
    right: usize,
    support: usize,
    predicted: usize,
}

impl Tally {
    fn of<'a>(verdicts: impl Iterator<Item = &'a Verdict>, labels: usize) -> Vec<Self> {
        let mut tallies = vec![Self::default(); labels];
        for &Verdict { truth, predicted, .. } in verdicts {
            tallies[truth].right += usize::from(truth == predicted);
            tallies[truth].support += 1;
            tallies[predicted].predicted += 1;
        }
        tallies
    }

    fn scores(&self, label: &str) -> LabelScores {
        let (precision, recall) = (percent(self.right, self.predicted), percent(self.right, self.support));
        LabelScores { label: label.into(), precision, recall, f1: self.f1(), support: self.support }
    }

    fn occurs(&self) -> bool {
        self.support + self.predicted > 0
    }

    fn f1(&self) -> f64 {
        percent(2 * self.right, self.support + self.predicted)
    }
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// The 95% bootstrap interval of each of `scores`.
fn intervals<G, const N: usize>(groups: &[G], scores: impl Fn(Vec<&G>) -> [f64; N]) -> [[f64; 2]; N] {
    let mut random = fastrand::Rng::with_seed(1);
    let resample = |_| scores(groups.iter().map(|_| &groups[random.usize(..groups.len())]).collect());
    let mut resamples = Vec::from_iter((0..RESAMPLES).map(resample));
    std::array::from_fn(|kind| {
        resamples.sort_by(|a, b| a[kind].total_cmp(&b[kind]));
        [resamples[RESAMPLES / 40][kind], resamples[RESAMPLES - 1 - RESAMPLES / 40][kind]]
    })
}

/// Writes a row for each label, under a last heading of `counted`. Gives the width of the first column.
fn write_table(f: &mut fmt::Formatter, labels: &[LabelScores], counted: &str) -> Result<usize, fmt::Error> {
    let width = labels.iter().map(|scores| scores.label.chars().count()).fold(11, usize::max);
    writeln!(f, "{:width$}  precision  recall      F1  {counted:>9}", "")?;
    for LabelScores { label, precision, recall, f1, support } in labels {
        writeln!(f, "{label:width$}  {precision:9.2}  {recall:6.2}  {f1:6.2}  {support:9}")?;
    }
    Ok(width)
}

/// Micro, macro and weighted F1.
fn averages(tallies: &[Tally]) -> [f64; 3] {
    let total = tallies.iter().map(|tally| tally.support).sum();
    [
        percent(tallies.iter().map(|tally| tally.right).sum(), total),
        tallies.iter().map(Tally::f1).sum::<f64>() / tallies.iter().filter(|tally| tally.occurs()).count() as f64,
        tallies.iter().map(|tally| tally.f1() * tally.support as f64).sum::<f64>() / total as f64,
    ]
}

impl Scores {
    /// `groups` holds a verdict for each sentence of each abstract. The bootstrap draws
    /// whole abstracts, because the mistakes within one are not independent.
    pub fn new(groups: &[Vec<Verdict>], labels: &[String]) -> Self {
        let tallies = Tally::of(groups.iter().flatten(), labels.len());
        let [micro_f1, macro_f1, weighted_f1] = averages(&tallies);
        let [micro_f1_interval, macro_f1_interval, weighted_f1_interval] =
            intervals(groups, |drawn| averages(&Tally::of(drawn.into_iter().flatten(), labels.len())));

        let mut confusion = vec![vec![0; labels.len()]; labels.len()];
        groups.iter().flatten().for_each(|verdict| confusion[verdict.truth][verdict.predicted] += 1);
        let shown = Vec::from_iter((0..labels.len()).filter(|&label| tallies[label].occurs()));
        Self {
            sentences: groups.iter().map(Vec::len).sum(),
            micro_f1,
            macro_f1,
            weighted_f1,
            micro_f1_interval,
            macro_f1_interval,
            weighted_f1_interval,
            calibration_error: calibration_error(groups.iter().flatten()),
            labels: shown.iter().map(|&label| tallies[label].scores(&labels[label])).collect(),
            confusion: shown
                .iter()
                .map(|&truth| shown.iter().map(|&predicted| confusion[truth][predicted]).collect())
                .collect(),
        }
    }

    /// The name, the value and the interval of each average.
    pub fn averages(&self) -> [(&str, f64, [f64; 2]); 3] {
        [
            ("micro", self.micro_f1, self.micro_f1_interval),
            ("macro", self.macro_f1, self.macro_f1_interval),
            ("weighted", self.weighted_f1, self.weighted_f1_interval),
        ]
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = write_table(f, &self.labels, "sentences")?;
        for (name, f1, [low, high]) in self.averages() {
            write!(f, "\n{name:width$}  {f1:25.2}  (95%: {low:.2} to {high:.2})")?;
        }
        write!(f, "\n\nExpected calibration error {:.3}", self.calibration_error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sure(pairs: &[(usize, usize)]) -> Vec<Verdict> {
        pairs.iter().map(|&(truth, predicted)| Verdict { truth, predicted, confidence: 1.0 }).collect()
    }

    #[test]
    fn calibration_errors_in_different_bins_do_not_cancel() {
        // Too sure by 0.4 on two items, and not sure enough by 0.3 on one.
        let verdicts =
            [(0, 0.9), (1, 0.9), (0, 0.7)].map(|(predicted, confidence)| Verdict { truth: 0, predicted, confidence });
        assert!((calibration_error(verdicts.iter()) - (2.0 * 0.4 + 0.3) / 3.0).abs() < 1e-12);
    }

    fn names(count: usize) -> Vec<String> {
        (0..count).map(|label| label.to_string()).collect()
    }

    #[test]
    fn a_label_counts_if_it_is_true_or_predicted_anywhere() {
        // F1 is 2/3 for label 0, 1/2 for 1, and 0 for 2 and 3. Label 4 never occurs.
        let scores = Scores::new(&[sure(&[(0, 0), (0, 0), (0, 1), (1, 1)]), sure(&[(1, 3), (2, 0)])], &names(5));
        let expected = [50.0, 100.0 * (2.0 / 3.0 + 0.5) / 4.0, 100.0 * (3.0 * 2.0 / 3.0 + 2.0 * 0.5) / 6.0];
        assert!(scores.averages().iter().zip(expected).all(|((_, ours, _), expected)| (ours - expected).abs() < 1e-9));
        assert_eq!(scores.confusion, [[2, 1, 0, 0], [0, 1, 0, 1], [1, 0, 0, 0], [0, 0, 0, 0]]);
    }

    #[test]
    fn the_interval_is_that_of_the_abstracts_not_of_the_sentences() {
        // 80% of 400 abstracts are all right, so the standard error is 2 points.
        let groups = Vec::from_iter((0..400).map(|index| sure(&[(0, usize::from(index % 5 == 0)); 10])));
        let [low, high] = Scores::new(&groups, &names(2)).micro_f1_interval;
        assert!((low - 76.1).abs() < 0.6 && (high - 83.9).abs() < 0.6, "{low} {high}");
    }

    #[test]
    fn the_temperature_makes_confidence_match_accuracy() {
        let predictions =
            Vec::from_iter((0..10).map(|index| Prediction { logits: vec![6.0, 0.0], truth: usize::from(index == 0) }));
        assert!((predictions[0].probability(0, best_temperature(&predictions)) - 0.9).abs() < 1e-3);
    }
}
