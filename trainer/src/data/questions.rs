//! Questions about passages: SQuAD's JSON, or JSONL with a `question` and a `context` on each line.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use imrad_records::LONGEST_ABSTRACT;
use imrad_records::read::Lines;
use serde_json::Value;

use super::Source;
use crate::files;

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub id: Value,
    pub question: String,
    pub context: Arc<str>,
    /// The bytes of each right answer. There are none if the context has no answer, and no list if the file gives none.
    pub answers: Option<Vec<Range<usize>>>,
}

impl Question {
    pub fn right_answers(&self) -> impl Iterator<Item = &str> {
        self.answers.iter().flatten().map(|bytes| &self.context[bytes.clone()])
    }
}

pub fn parse(bytes: impl std::io::Read + Send) -> Result<Vec<Question>> {
    let mut text = String::new();
    std::io::Read::read_to_string(Lines::new(bytes)?.text(), &mut text)?;
    let mut questions = Vec::new();
    for value in serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter() {
        collect(&value.context("this is neither SQuAD's JSON nor JSONL")?, None, &mut questions)?;
    }
    ensure!(!questions.is_empty(), "there are no questions");
    Ok(questions)
}

/// Questions with their answers.
pub fn read(path: &Path) -> Result<Vec<Question>> {
    let file = files::open(path)?;
    let read = || {
        let questions = parse(file)?;
        match questions.iter().find(|question| question.answers.is_none()) {
            Some(question) => bail!("the question {:?} has no `answers`", question.question),
            None => Ok(questions),
        }
    };
    read().with_context(|| format!("in {}", path.display()))
}

pub fn read_all(sources: &[Source]) -> Result<Vec<Question>> {
    Ok(sources.iter().map(|source| read(&source.fetch()?)).collect::<Result<Vec<_>>>()?.concat())
}

/// Goes down through articles and paragraphs, each of which may set the context.
fn collect(value: &Value, context: Option<&Arc<str>>, questions: &mut Vec<Question>) -> Result<()> {
    let own = value["context"].as_str().map(Arc::<str>::from);
    let context = own.as_ref().or(context);
    ensure!(
        own.as_ref().is_none_or(|own| own.chars().nth(LONGEST_ABSTRACT).is_none()),
        "a context is over the limit of {LONGEST_ABSTRACT} characters"
    );
    if let Some(items) =
        [value, &value["data"], &value["paragraphs"], &value["qas"]].into_iter().find_map(Value::as_array)
    {
        return items.iter().try_for_each(|item| collect(item, context, questions));
    }
    let number = questions.len() + 1;
    let question = value["question"].as_str().with_context(|| format!("item {number} has no `question`"))?;
    let context = context.with_context(|| format!("the question {question:?} has no `context`"))?.clone();
    let given = match &value["answers"] {
        _ if value["is_impossible"] == true => Some(Vec::new()),
        Value::Array(answers) => {
            Some(answers.iter().map(|answer| (&answer["text"], &answer["answer_start"])).collect())
        }
        // As Hugging Face's datasets writes them.
        lists => lists["text"]
            .as_array()
            .map(|texts| (0..).zip(texts).map(|(at, text)| (text, &lists["answer_start"][at])).collect()),
    };
    let locate = |(text, start): (&Value, &Value)| {
        let found = text.as_str().and_then(|text| place(&context, text.trim(), start.as_u64()));
        found.with_context(|| format!("the answer {text} to {question:?} is not in its context"))
    };
    let answers = given.map(|given| given.into_iter().map(locate).collect()).transpose()?;
    questions.push(Question { id: value["id"].clone(), question: question.into(), context, answers });
    Ok(())
}

/// Where `answer` is in `context`, nearest to `start`. Some tools count that in other units than code points.
fn place(context: &str, answer: &str, start: Option<u64>) -> Option<Range<usize>> {
    let start = context.char_indices().nth(start.unwrap_or(0) as usize).map_or(context.len(), |(at, _)| at);
    let places =
        context.match_indices(answer).map(|(at, _)| at).chain(context[start..].starts_with(answer).then_some(start));
    places.filter(|_| !answer.is_empty()).min_by_key(|at| at.abs_diff(start)).map(|at| at..at + answer.len())
}
