//! How a finished model does on labelled sentences, documents or questions. `ensemble` has entities.

use anyhow::Result;
use imrad_model::answers::Answerer;
use imrad_model::classes::Classifier;
use imrad_model::{Labeller, on_this_thread};
use indicatif::ParallelProgressIterator;
use rayon::prelude::*;

use crate::data::documents::{self, Classed};
use crate::data::questions::Question;
use crate::data::{Abstract, Labelled, labels};
use crate::progress;
use crate::scores::answers::AnswerScores;
use crate::scores::classes::ClassScores;
use crate::scores::{Prediction, Scores, Verdict};

pub struct Mistake<'a> {
    pub sentence: &'a Labelled,
    pub predicted: String,
    pub confidence: f64,
}

pub struct Assessment<'a> {
    pub scores: Scores,
    /// The most confident first.
    pub mistakes: Vec<Mistake<'a>>,
}

/// What a model of roles is given.
#[derive(Clone, Copy, PartialEq)]
pub enum Given {
    /// The sentences, as they are split. Headings play no part.
    Sentences,
    /// The sentences joined. Each takes the role of the one that imrad finds at its middle.
    RunningText,
}

pub fn roles<'a>(labeller: &Labeller, abstracts: &'a [Abstract], given: Given) -> Result<Assessment<'a>> {
    let mut names = labels::with_unknown(labeller.labels(), abstracts)?;
    let no_role = names.len();
    names.push("(none)".into());
    let judge = |item: &Abstract| {
        let answers = match given {
            Given::Sentences => {
                let logits = pollster::block_on(labeller.logits(&Vec::from_iter(item.texts())))?;
                Vec::from_iter(
                    Prediction::of_rows(&logits, vec![0; item.sentences.len()]).iter().map(Prediction::answer),
                )
            }
            Given::RunningText => {
                let (found, mut end) = (labeller.label(&Vec::from_iter(item.texts()).join(" "))?.sentences, 0);
                let answer = |text: &str| {
                    let len = text.chars().count();
                    end += len + 1;
                    let sentence =
                        found.iter().rfind(|sentence| sentence.start < end - len.div_ceil(2)).or(found.first())?;
                    Some((labels::index(sentence.role.as_ref()?, &names), f64::from(sentence.confidence?)))
                };
                item.texts().map(answer).map(|answer| answer.unwrap_or((no_role, 0.0))).collect()
            }
        };
        let verdict = |(sentence, (predicted, confidence)): (&Labelled, (usize, f64))| {
            let right = labels::allowed(sentence, &names);
            Verdict { truth: if right.contains(&predicted) { predicted } else { right[0] }, predicted, confidence }
        };
        Ok(Vec::from_iter(item.sentences.iter().zip(answers).map(verdict)))
    };
    let groups = each("abstracts", abstracts, judge)?;
    let all = abstracts.iter().flat_map(|item| &item.sentences).zip(groups.iter().flatten());
    let mistakes = all.filter(|(_, verdict)| !verdict.is_right()).map(|(sentence, verdict)| Mistake {
        sentence,
        predicted: names[verdict.predicted].clone(),
        confidence: verdict.confidence,
    });
    let mut mistakes = Vec::from_iter(mistakes);
    mistakes.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    Ok(Assessment { scores: Scores::new(&groups, &names), mistakes })
}

pub fn classes(classifier: &Classifier, documents: &[Classed]) -> Result<ClassScores> {
    let names = labels::and_unknown(&classifier.description.labels, documents::classes(documents)?)?;
    let verdicts = each("documents", documents, |Classed { parts, class }| {
        let (predicted, confidence) = Prediction { logits: classifier.logits(parts)?, truth: 0 }.answer();
        Ok(Verdict { truth: labels::index(class, &names), predicted, confidence })
    })?;
    Ok(ClassScores::new(&verdicts, &names))
}

pub fn answers(answerer: &Answerer, questions: &[Question]) -> Result<AnswerScores> {
    let answers = each("questions", questions, |item| Ok(answerer.answer(&item.question, &item.context)?))?;
    let pairs = questions.iter().zip(answers);
    Ok(AnswerScores::new(
        pairs.map(|(item, answer)| (answer.map(|answer| &item.context[answer.bytes]), item.right_answers().collect())),
    ))
}

/// The result of `work` on each item, each on one thread.
pub(crate) fn each<'a, T: Sync, R: Send>(
    units: &'static str,
    items: &'a [T],
    work: impl Fn(&'a T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    items
        .par_iter()
        .progress_with(progress::bar(units, Some(items.len())))
        .map(|item| on_this_thread(|| work(item)))
        .collect()
}
