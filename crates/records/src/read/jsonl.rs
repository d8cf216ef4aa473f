//! JSON Lines: an object on each line, with `abstract` and perhaps `id` and `title`.

use serde_json::{Map, Value};

use super::{Error, Line, Lines};
use crate::Record;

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

pub fn records(lines: Lines) -> impl Iterator<Item = Result<Record, Error>> {
    let blank = |line: &Result<Line, Error>| line.as_ref().is_ok_and(Line::is_filler);
    lines.filter(move |line| !blank(line)).map(|line| parse_record(&line?))
}

/// The record on one line of JSONL.
pub fn parse_record(line: &Line) -> Result<Record, Error> {
    // Files that were joined with `cat` keep their byte order marks.
    let parsed = serde_json::from_str::<Map<String, Value>>(line.text.trim_start_matches('\u{feff}').trim_end());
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
    Ok(Record { id: take("id")?, title: take("title")?, text: take("abstract")?, rest })
}

fn without_line(error: &serde_json::Error) -> String {
    error.to_string().replace("at line 1 column", "at column")
}
