//! Scores for one class on each document.

use std::fmt;

use serde::Serialize;

use super::{LabelScores, Scores, Verdict, write_table};

/// In percent, but for the calibration error.
#[derive(Clone, Debug, Serialize)]
pub struct ClassScores {
    pub documents: usize,
    pub accuracy: f64,
    /// A 95% bootstrap interval.
    pub accuracy_interval: [f64; 2],
    pub macro_f1: f64,
    pub calibration_error: f64,
    /// Those that are in the data or were predicted.
    pub classes: Vec<LabelScores>,
}

impl ClassScores {
    pub fn new(verdicts: &[Verdict], classes: &[String]) -> Self {
        let scores = Scores::new(&Vec::from_iter(verdicts.iter().map(|&verdict| vec![verdict])), classes);
        let Scores { micro_f1, micro_f1_interval, macro_f1, calibration_error, labels, .. } = scores;
        Self {
            documents: verdicts.len(),
            accuracy: micro_f1,
            accuracy_interval: micro_f1_interval,
            macro_f1,
            calibration_error,
            classes: labels,
        }
    }
}

impl fmt::Display for ClassScores {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_table(f, &self.classes, "documents")?;
        let Self { accuracy, accuracy_interval: [low, high], macro_f1, calibration_error, .. } = self;
        write!(
            f,
            "\nAccuracy {accuracy:.2} (95%: {low:.2} to {high:.2}), macro-F1 {macro_f1:.2}, calibration error {calibration_error:.3}"
        )
    }
}
