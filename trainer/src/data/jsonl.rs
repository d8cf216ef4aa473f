//! JSONL with an abstract on each line: what `imrad label` writes, or CSAbstruct's parallel lists.

use std::collections::BTreeMap;

use imrad_records::read::{Error, Line, parse_record};
use serde::Deserialize;
use serde_json::Value;

use super::Labelled;

pub fn read(lines: &[Line]) -> Result<Vec<Vec<Labelled>>, Error> {
    lines.iter().filter(|line| !line.is_filler()).map(sentences).collect()
}

fn sentences(line: &Line) -> Result<Vec<Labelled>, Error> {
    let fields = parse_record(line)?.rest;
    let list = |key| fields.get(key).and_then(Value::as_array);
    let sentences = list("sentences").ok_or_else(|| line.error("there is no list of `sentences`"))?;
    let pairs: Vec<(&Value, &Value)> = match list("labels") {
        Some(labels) if labels.len() == sentences.len() => sentences.iter().zip(labels).collect(),
        Some(labels) => {
            return Err(line.error(format!("{} sentences have {} labels", sentences.len(), labels.len())));
        }
        None => sentences.iter().map(|sentence| (&sentence["text"], &sentence["role"])).collect(),
    };
    // `imrad label` gives no roles to a record that has a warning, though its user may have given a few.
    if fields.contains_key("warning") && pairs.iter().any(|(_, label)| label.is_null()) {
        return Ok(Vec::new());
    }
    let labelled = (1..).zip(pairs).map(|(number, pair)| match pair {
        (Value::String(text), Value::String(label)) if !label.trim().is_empty() => {
            Ok(Labelled::new(text, label, line.number))
        }
        (Value::String(text), Value::Number(label)) => Ok(Labelled::new(text, &label.to_string(), line.number)),
        _ => Err(line.error(format!("sentence {number} needs a text and a role"))),
    });
    let taught = |(labelled, sentence): (Result<Labelled, Error>, &Value)| match sentence.get("probabilities") {
        None => labelled,
        Some(given) => {
            let taught = BTreeMap::<String, f32>::deserialize(given).ok();
            let taught = taught.filter(|all| all.values().all(|share| (0.0..=1.0).contains(share)));
            Ok(Labelled {
                taught: taught.ok_or_else(|| line.error("`probabilities` must give each role a number from 0 to 1"))?,
                ..labelled?
            })
        }
    };
    labelled.zip(sentences).map(taught).collect()
}
