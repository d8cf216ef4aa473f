//! Scores for entities, each of which is right only if both its ends and its type are.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use serde::Serialize;

use super::{LabelScores, Tally, intervals, write_table};

/// The bytes of an entity, and an index into the types.
pub type Marked = (Range<usize>, usize);

/// The true and the predicted entities of one text.
pub struct Comparison<'a> {
    pub text: &'a str,
    pub truth: HashSet<Marked>,
    pub predicted: HashSet<Marked>,
}

impl Comparison<'_> {
    /// Counts entities of one type, or of all.
    fn tally(&self, kind: Option<usize>) -> Tally {
        let counts = |(_, own): &&Marked| kind.is_none_or(|kind| kind == *own);
        Tally {
            right: self.truth.intersection(&self.predicted).filter(counts).count(),
            support: self.truth.iter().filter(counts).count(),
            predicted: self.predicted.iter().filter(counts).count(),
        }
    }

    /// The same, with each entity cut into its words.
    fn of_words(&self) -> Self {
        let words = |(bytes, kind): &Marked| {
            let words = self.text[bytes.clone()].split_whitespace();
            Vec::from_iter(words.filter_map(|word| Some((self.text.substr_range(word)?.into(), *kind))))
        };
        let [truth, predicted] = [&self.truth, &self.predicted].map(|all| all.iter().flat_map(words).collect());
        Self { text: self.text, truth, predicted }
    }
}

fn total(tallies: impl IntoIterator<Item = Tally>) -> Tally {
    tallies.into_iter().fold(Tally::default(), |sum, tally| Tally {
        right: sum.right + tally.right,
        support: sum.support + tally.support,
        predicted: sum.predicted + tally.predicted,
    })
}

/// All in percent, and micro-averaged as seqeval does.
#[derive(Clone, Debug, Serialize)]
pub struct SpanScores {
    pub entities: usize,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    /// A 95% bootstrap interval, over whole texts.
    pub f1_interval: [f64; 2],
    /// F1 over the words of entities, which gives credit for part of one.
    pub word_f1: f64,
    /// Those that are in the data or were predicted.
    pub types: Vec<LabelScores>,
}

impl SpanScores {
    pub fn new(texts: &[Comparison], types: &[String]) -> Self {
        let each = Vec::from_iter(texts.iter().map(|text| text.tally(None)));
        let LabelScores { precision, recall, f1, support, .. } = total(each.clone()).scores("");
        let [f1_interval] = intervals(&each, |drawn| [total(drawn.into_iter().copied()).f1()]);
        let of_type = |(kind, name): (usize, &String)| {
            Some(total(texts.iter().map(|text| text.tally(Some(kind)))))
                .filter(Tally::occurs)
                .map(|tally| tally.scores(name))
        };
        let word_f1 = total(texts.iter().map(|text| text.of_words().tally(None))).f1();
        Self {
            entities: support,
            precision,
            recall,
            f1,
            f1_interval,
            word_f1,
            types: types.iter().enumerate().filter_map(of_type).collect(),
        }
    }
}

impl fmt::Display for SpanScores {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self { precision, recall, f1, f1_interval: [low, high], word_f1, .. }, [all, words]) =
            (self, ["all", "over words"]);
        let width = write_table(f, &self.types, "entities")?;
        writeln!(f, "\n{all:width$}  {precision:9.2}  {recall:6.2}  {f1:6.2}  (95%: {low:.2} to {high:.2})")?;
        write!(f, "{words:width$}  {word_f1:25.2}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_exact_span_and_type_are_right() {
        let text = "deep nets parse long texts";
        let truth = HashSet::from([(0..9, 0), (5..9, 0), (10..15, 1), (16..26, 2)]);
        let predicted = HashSet::from([(0..9, 0), (10..15, 0), (21..26, 2)]);
        let scores = SpanScores::new(&[Comparison { text, truth, predicted }], &["a", "b", "c", "d"].map(String::from));
        assert_eq!([scores.precision, scores.recall, scores.f1], [100.0 / 3.0, 25.0, 200.0 / 7.0]);
        assert_eq!(scores.word_f1, 600.0 / 9.0);
        assert_eq!(Vec::from_iter(scores.types.iter().map(|scores| scores.f1)), [50.0, 0.0, 0.0]);
    }
}
