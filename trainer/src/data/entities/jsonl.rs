//! JSONL with a text on each line: SciERC's lists of tokens, or what `imrad label --entities` writes.

use imrad_records::read::{Error, Line, parse_record};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::running_text::{RunningText, trimmed};
use super::{Annotated, Mention};

/// Offsets count code points.
#[derive(Deserialize)]
struct Marked {
    start: usize,
    end: usize,
    #[serde(rename = "type", alias = "label")]
    kind: String,
    text: Option<String>,
    probability: Option<f32>,
}

/// What `imrad label --entities` writes has roles too, and so serves either task.
pub fn recognise(line: &Line) -> bool {
    let has = |key| parse_record(line).is_ok_and(|record| record.rest.contains_key(key));
    has("ner") || (has("entities") && !has("sentences"))
}

pub fn read(lines: &[Line]) -> Result<Vec<Annotated>, Error> {
    lines.iter().filter(|line| !line.is_filler()).map(annotated).collect()
}

fn annotated(line: &Line) -> Result<Annotated, Error> {
    let record = parse_record(line)?;
    let field = |key| record.rest.get(key).unwrap_or(&Value::Null);
    if !field("ner").is_null() {
        let sentences = parse(line, field("sentences"), "`sentences` must hold a list of tokens for each sentence")?;
        let entities = parse(line, field("ner"), "`ner` must hold a list of [first, last, type] for each sentence")?;
        return from_tokens(line, sentences, entities);
    }
    let text = record.text.clone().or(field("text").as_str().map(String::from)).unwrap_or_default();
    // A model finds nothing in a text that it warns of, which is no sign that nothing is there.
    if !field("warning").is_null() && field("entities").as_array().is_none_or(Vec::is_empty) {
        return Ok(RunningText::default().finish(line.number));
    }
    let needed = "there must be `ner`, as in SciERC, or `entities` with a `start`, an `end` and a `type` each";
    let marked: Vec<Marked> = parse(line, field("entities"), needed)?;
    let offsets = Vec::from_iter(text.char_indices().map(|(at, _)| at).chain([text.len()]));
    let mention = |Marked { start, end, kind, text: quoted, probability }| {
        let refuse = |problem: &str| line.error(format!("the entity from {start} to {end} {problem}"));
        let bytes = offsets.get(start..=end).filter(|_| start < end).ok_or_else(|| refuse("is not within the text"))?;
        let bytes = bytes[0]..bytes[end - start];
        if quoted.is_some_and(|quoted| quoted != text[bytes.clone()]) {
            return Err(refuse("is not its `text`; offsets count Unicode code points, and the end is exclusive"));
        }
        let probability = Some(probability.unwrap_or(1.0)).filter(|probability| (0.0..=1.0).contains(probability));
        Ok(Mention {
            bytes: trimmed(&text, bytes).ok_or_else(|| refuse("is blank"))?,
            kind: kind.trim().into(),
            probability: probability.ok_or_else(|| refuse("has a `probability` that is not from 0 to 1"))?,
        })
    };
    let mentions = marked.into_iter().map(mention).collect::<Result<_, _>>()?;
    Ok(Annotated { text, mentions, line: line.number })
}

fn parse<T: DeserializeOwned>(line: &Line, value: &Value, needed: &str) -> Result<T, Error> {
    T::deserialize(value).map_err(|error| line.error(format!("{needed} ({error})")))
}

fn from_tokens(
    line: &Line,
    sentences: Vec<Vec<String>>,
    entities: Vec<Vec<(usize, usize, String)>>,
) -> Result<Annotated, Error> {
    if sentences.len() != entities.len() {
        return Err(line.error(format!("{} sentences have {} lists in `ner`", sentences.len(), entities.len())));
    }
    let mut text = RunningText::default();
    for (tokens, entities) in sentences.iter().zip(entities) {
        let opening = text.len();
        tokens.iter().for_each(|token| text.push_word(token));
        text.end_sentence();
        for (first, last, kind) in entities {
            if first < opening || last < first || last >= text.len() {
                return Err(line.error(format!(
                    "the entity [{first}, {last}] is not within its sentence; offsets count tokens from the \
                     start of the document, and the end is inclusive"
                )));
            }
            text.mark(first..=last, kind.trim());
        }
    }
    Ok(text.finish(line.number))
}
