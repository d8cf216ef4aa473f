//! JSON Lines: an object on each line, with `abstract` and perhaps `id` and `title`.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Error, Line, Lines};
use crate::review::{MARK, OURS};
use crate::write::jsonl::{SOURCE, SourceFields, citation};
use crate::{Correction, Origin, Record};

/// Whether a file that starts with `head` is JSONL. Other JSON is refused, and not taken for prose.
pub fn recognise(head: &str) -> Result<bool, Error> {
    let start: String = head.chars().filter(|c| !c.is_whitespace()).take(2).collect();
    let first_line = head.lines().next().unwrap_or_default().trim();
    if start == "[{" || (start == "{\"" && first_line == "{") {
        let problem = "this is JSON, but not one object on each line; `jq -c '.[]'` converts an array, \
                       and `jq -c .` anything else";
        return Err(Error::At { line: 1, problem: problem.into() });
    }
    Ok(["{\"", "{}", "{'"].contains(&&*start))
}

/// Tells JSONL whose first line is broken.
pub fn is_record(line: &Line) -> bool {
    let text = line.content();
    text.starts_with("{\"") && text.ends_with('}')
}

pub fn records(lines: Lines) -> impl Iterator<Item = Result<Record, Error>> {
    let blank = |line: &Result<Line, Error>| line.as_ref().is_ok_and(Line::is_filler);
    lines.filter(move |line| !blank(line)).map(|line| parse_record(&line?).map(restore))
}

/// The record on one line of JSONL, with all its other keys in `rest`.
pub fn parse_record(line: &Line) -> Result<Record, Error> {
    let parsed = serde_json::from_str::<Map<String, Value>>(line.content());
    let mut rest = parsed.map_err(|error| line.error(format!("not a JSON object: {}", without_line(&error))))?;
    let mut take = |name: &str| {
        let other_case = || rest.keys().find(|key| key.trim().eq_ignore_ascii_case(name)).cloned();
        let key = if rest.contains_key(name) { Some(name.into()) } else { other_case() };
        match key.and_then(|key| rest.shift_remove(&key)) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(text)) => Ok(Some(text)),
            Some(Value::Number(number)) if name != "abstract" => Ok(Some(number.to_string())),
            Some(_) => Err(line.error(format!("`{name}` must be a string or null"))),
        }
    };
    let (id, title, text) = (take("id")?, take("title")?, take("abstract")?);
    Ok(Record { id, title, text, origin: Origin::Jsonl, rest, ..Record::default() })
}

/// Takes back what our export added: the user's part is kept, and the model's will be made again.
fn restore(mut record: Record) -> Record {
    let mut rest = std::mem::take(&mut record.rest);
    let sentences = rest.shift_remove("sentences").unwrap_or_default();
    record.review.corrections = sentences.as_array().into_iter().flatten().filter_map(correction).collect();
    let typed = rest.get(MARK).and_then(Value::as_str).and_then(|mark| record.review.restore(MARK, mark));
    if let Some(typed) = typed.map(Value::from) {
        rest.entry("mark").or_insert(typed);
    }
    if let Some(SourceFields { format, fields }) =
        rest.get(SOURCE).and_then(|source| SourceFields::deserialize(source).ok())
    {
        (record.origin, record.fields) = (format, fields.into_owned());
        let derived = citation(&record);
        rest.retain(|key, value| derived.get(key) != Some(value));
    }
    rest.retain(|key, _| key != "warning" && !key.starts_with(OURS));
    Record { rest, ..record }
}

fn correction(sentence: &Value) -> Option<Correction> {
    let text = |key: &str| sentence[key].as_str().map(String::from);
    let start = sentence["start"].as_u64().and_then(|start| start.try_into().ok());
    (sentence["source"] == "user").then(|| Some(Correction { start, text: text("text")?, role: text("role")? }))?
}

fn without_line(error: &serde_json::Error) -> String {
    error.to_string().replace("at line 1 column", "at column")
}
