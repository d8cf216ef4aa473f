//! Exact match and F1 for answers, as the official scripts of KorQuAD 1.0 and SQuAD define them.

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;

use serde::Serialize;

use super::intervals;

/// All in percent. Each question counts its best match among its right answers.
#[derive(Clone, Debug, Serialize)]
pub struct AnswerScores {
    pub questions: usize,
    /// KorQuAD's, whose F1 is over characters.
    pub exact_match: f64,
    pub f1: f64,
    /// A 95% bootstrap interval, over questions.
    pub f1_interval: [f64; 2],
    /// SQuAD's, whose F1 is over words, and which passes over English articles.
    pub squad_exact_match: f64,
    pub squad_f1: f64,
}

impl AnswerScores {
    /// Each question's predicted answer and its right ones. No answer is right only where there is none.
    pub fn new<'a>(questions: impl Iterator<Item = (Option<&'a str>, Vec<&'a str>)>) -> Self {
        let each = Vec::from_iter(questions.map(|(predicted, right)| match predicted {
            Some(predicted) => {
                let all = Vec::from_iter(right.iter().map(|right| compare(predicted, right)));
                [0, 1, 2, 3].map(|kind| all.iter().map(|scores| scores[kind]).fold(0.0, f64::max))
            }
            None => [f64::from(right.is_empty()); 4],
        }));
        let mean = |scores: Vec<&[f64; 4]>, kind: usize| {
            100.0 * scores.iter().map(|scores| scores[kind]).sum::<f64>() / scores.len() as f64
        };
        let [exact_match, f1, squad_exact_match, squad_f1] = [0, 1, 2, 3].map(|kind| mean(each.iter().collect(), kind));
        let [f1_interval] = intervals(&each, |drawn| [mean(drawn, 1)]);
        Self { questions: each.len(), exact_match, f1, f1_interval, squad_exact_match, squad_f1 }
    }
}

/// KorQuAD's exact match and F1, then SQuAD's.
fn compare(predicted: &str, right: &str) -> [f64; 4] {
    let [ours, theirs] = [predicted, right].map(|text| plain(&text.replace(|c| "'\"《》<>〈〉()‘’".contains(c), " ")));
    let [our_words, their_words] = [&ours, &theirs].map(|text| Vec::from_iter(text.split_whitespace()));
    let characters = f1(our_words.concat().chars(), their_words.concat().chars());
    let [ours, theirs] = [predicted, right].map(|text| without_articles(&plain(text)));
    let words = f1(ours.split_whitespace(), theirs.split_whitespace());
    [
        f64::from(our_words == their_words),
        characters,
        f64::from(ours.split_whitespace().eq(theirs.split_whitespace())),
        words,
    ]
}

fn plain(text: &str) -> String {
    text.to_lowercase().replace(|c: char| c.is_ascii_punctuation(), "")
}

fn without_articles(text: &str) -> String {
    let characters = Vec::from_iter(text.chars());
    let runs = characters.chunk_by(|a, b| a.is_alphanumeric() == b.is_alphanumeric()).map(String::from_iter);
    runs.map(|run| if ["a", "an", "the"].contains(&&*run) { " ".into() } else { run }).collect()
}

fn f1<T: Hash + Eq>(predicted: impl Iterator<Item = T>, right: impl Iterator<Item = T>) -> f64 {
    let mut counts = HashMap::<T, [usize; 2]>::new();
    predicted.for_each(|item| counts.entry(item).or_default()[0] += 1);
    right.for_each(|item| counts.entry(item).or_default()[1] += 1);
    let shared: usize = counts.values().map(|&[predicted, right]| predicted.min(right)).sum();
    2.0 * shared as f64 / counts.values().flatten().sum::<usize>().max(1) as f64
}

impl fmt::Display for AnswerScores {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { questions, exact_match, f1, f1_interval: [low, high], squad_exact_match, squad_f1 } = self;
        writeln!(f, "{questions} questions\n{:24}exact match      F1", "")?;
        writeln!(f, "{:24}{exact_match:11.2}{f1:8.2}  (95%: {low:.2} to {high:.2})", "KorQuAD's, by character")?;
        write!(f, "{:24}{squad_exact_match:11.2}{squad_f1:8.2}", "SQuAD's, by word")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn worked_cases_match_the_official_definitions() {
        let cases = [
            // Title marks, quotes and letter case do not count.
            ("《토지》", "'토지'", [1.0, 1.0, 0.0, 0.0]),
            ("KBS 홀.", "kbs 홀", [1.0, 1.0, 1.0, 1.0]),
            // 5 characters are shared, of 5 and 10; 1 word, of 1 and 3.
            ("1989년", "1989년 2월 15일", [0.0, 10.0 / 15.0, 0.0, 2.0 / 4.0]),
            // Spaces count for an exact match, and not for characters.
            ("서울 대학교", "서울대학교", [0.0, 1.0, 0.0, 0.0]),
            // In KorQuAD a bracket becomes a space, and other punctuation nothing.
            ("빛(光)", "빛 光", [1.0, 1.0, 0.0, 0.0]),
            ("3.5-배", "35배", [1.0, 1.0, 1.0, 1.0]),
            // A character is shared as often as both have it.
            ("하하하", "하나", [0.0, 2.0 / 5.0, 0.0, 0.0]),
            ("the Nile", "Nile", [0.0, 8.0 / 11.0, 1.0, 1.0]),
            ("“the” theme", "“ ” theme", [0.0, 14.0 / 17.0, 1.0, 1.0]),
            ("!", "?", [1.0, 0.0, 1.0, 0.0]),
        ];
        for (predicted, right, expected) in cases {
            assert_eq!(compare(predicted, right), expected, "{predicted} against {right}");
        }
    }

    #[test]
    fn a_question_takes_its_best_match_and_may_have_no_answer() {
        let questions = [
            (Some("ab"), vec!["x", "ab"]),
            (Some("a"), vec!["abc"]),
            (None, vec![]),
            (None, vec!["a"]),
            (Some("a"), vec![]),
        ];
        let scores = AnswerScores::new(questions.into_iter());
        assert_eq!([scores.exact_match, scores.f1], [40.0, 50.0]);
    }
}
