//! Extractive question answering. An example is one window of one question's context.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use burn::tensor::{Tensor, TensorData};
use imrad_kernels::rows::ranges;
use imrad_model::answers::{AnswerConfig, AnswerModel, Answerer, Excerpt, Reading};
use imrad_model::checkpoint::HeadConfig;
use imrad_model::{Device, Loader, Token, ops};
use rayon::prelude::*;

use super::{Base, Counts, Evaluation, Findings, Task};
use crate::data::questions::{self, Question};
use crate::recipe::Recipe;
use crate::scores::answers::AnswerScores;
use crate::{assess, run};

/// A window, and the first and last rows of its answer. Both are `[CLS]` if it does not hold the answer.
type Example = (Excerpt, [usize; 2]);

pub struct Answers {
    base: Base,
    config: AnswerConfig,
    train: Vec<Example>,
    dev: Vec<Reading>,
    /// The dev set and the test set.
    held_out: [Vec<Question>; 2],
}

impl Answers {
    pub fn prepare(recipe: &Recipe) -> Result<Self> {
        let [train, dev, test] = [&recipe.train, &recipe.dev, &recipe.test].map(|sources| questions::read_all(sources));
        let (mut train, dev, test) = (train?, dev?, test?);
        train.truncate(recipe.limit.unwrap_or(usize::MAX));
        let may_decline = train.iter().any(|item| item.right_answers().next().is_none());
        let config = AnswerConfig { longest: recipe.longest_answer, stride: recipe.stride, may_decline };
        let base = Base::new(
            recipe,
            HeadConfig::Answers(config),
            Vec::new(),
            train.iter().map(|item| item.context.to_string()),
        )?;
        let examples = Vec::from_iter(
            readings(&base, &train)?.iter().zip(&train).flat_map(|(reading, item)| examples(reading, item)),
        );
        ensure!(examples.iter().any(|(_, [first, _])| *first > 0), "no answer fits in a window of the encoder");
        Ok(Self { train: examples, dev: readings(&base, &dev)?, held_out: [dev, test], config, base })
    }

    /// The sum over the windows of the mean of the losses of the two ends.
    fn sum_of_losses(&self, model: &AnswerModel, examples: &[&Example], keys: Option<&[u64]>) -> Tensor<1> {
        let excerpts = Vec::from_iter(examples.iter().map(|(excerpt, _)| excerpt));
        let logits =
            model.forward(&excerpts, self.base.recipe.arithmetic(), keys.and_then(|keys| self.base.noise(keys)));
        // Two rows for each window, padded to the longest with logits that cannot win.
        let lengths = Vec::from_iter(excerpts.iter().map(|excerpt| excerpt.ids.len()));
        let ([tokens, _], longest) = (logits.dims(), lengths.iter().copied().max().unwrap_or(0));
        let padding = Tensor::from_data(TensorData::new(vec![-1e4f32], [1, 1]), &logits.device());
        let places = ranges(&lengths).flat_map(|rows| [0, 1].map(|end| (rows.clone(), end))).flat_map(|(rows, end)| {
            rows.map(move |row| (2 * row + end) as u32).chain(std::iter::repeat(2 * tokens as u32)).take(longest)
        });
        let rows = ops::lookup(Tensor::cat(vec![logits.reshape([2 * tokens, 1]), padding], 0), &Vec::from_iter(places));
        let targets = Vec::from_iter(examples.iter().flat_map(|(_, ends)| ends.map(|row| row as u32)));
        ops::surprisal(rows.reshape([targets.len(), longest]), &targets).sum() / 2.0
    }
}

/// A context is tokenised once for all its questions.
fn readings(base: &Base, questions: &[Question]) -> Result<Vec<Reading>> {
    let read = |questions: &[Question]| {
        let context: Arc<[Token]> = base.tokenizer.encode(&questions[0].context)?.into();
        let read = |item: &Question| {
            Reading::new(&item.question, context.clone(), &base.tokenizer, base.window(), base.recipe.stride)
        };
        questions.iter().map(read).collect::<Result<Vec<_>, _>>()
    };
    Ok(questions.par_chunk_by(|a, b| a.context == b.context).map(read).collect::<Result<Vec<_>, _>>()?.concat())
}

fn examples<'a>(reading: &'a Reading, question: &'a Question) -> impl Iterator<Item = Example> + 'a {
    let rows = |excerpt| question.answers.iter().flatten().find_map(|answer| reading.rows(excerpt, answer));
    reading.excerpts.iter().map(move |excerpt| (excerpt.clone(), rows(excerpt).unwrap_or([0, 0])))
}

impl Task for Answers {
    type Model = AnswerModel;

    const SCORE: &str = "F1";

    fn base(&self) -> &Base {
        &self.base
    }

    fn model(&self, encoder: &Loader, head: &Loader) -> Result<AnswerModel> {
        Ok(AnswerModel::from_parts(encoder, head, &self.base.description)?)
    }

    fn examples(&self) -> usize {
        self.train.len()
    }

    fn size(&self, example: usize) -> usize {
        self.train[example].0.ids.len()
    }

    fn fingerprint(&self) -> u32 {
        self.base.fingerprint(
            self.train.iter().map(|(excerpt, ends)| excerpt.ids.iter().copied().chain(ends.map(|row| row as u32))),
        )
    }

    fn loss(&self, model: &AnswerModel, examples: &[usize], keys: &[u64], _: &mut Counts) -> Tensor<1> {
        self.sum_of_losses(model, &Vec::from_iter(examples.iter().map(|&index| &self.train[index])), Some(keys))
    }

    fn evaluate(&self, model: &AnswerModel) -> Option<Evaluation> {
        let pairs = || self.dev.iter().zip(&self.held_out[0]);
        let windows = Vec::from_iter(pairs().flat_map(|(reading, item)| examples(reading, item)));
        let losses =
            windows.chunks(8).map(|some| self.sum_of_losses(model, &Vec::from_iter(some), None).into_scalar::<f64>());
        let loss = losses.reduce(|a, b| a + b)? / windows.len() as f64;
        let answered = pairs().map(|(reading, item)| {
            let answer = model.answer(reading, self.config, self.base.recipe.arithmetic());
            (answer.map(|answer| &item.context[answer.bytes]), item.right_answers().collect())
        });
        Some(Evaluation { score: AnswerScores::new(answered).f1, loss, temperature: 1.0 })
    }

    fn assess(&self, checkpoint: &Path, device: &Device) -> Result<Findings> {
        let answerer = Answerer::new(run::open(checkpoint)?, device)?;
        let score = |questions: &[Question]| assess::answers(&answerer, questions);
        Findings::of(
            &self.held_out,
            score,
            |scores| scores.f1,
            |title, scores| maud::html! { h2 { (title) } pre { (scores) } },
        )
    }
}
