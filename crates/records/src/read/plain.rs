//! Plain text, which is one abstract.

use super::{Error, Lines};
use crate::{LONGEST_ABSTRACT, Record};

pub fn record(lines: Lines) -> Result<Record, Error> {
    let (mut text, mut characters) = (String::new(), 0);
    for line in lines {
        let line = line?;
        characters += line.text.chars().count();
        if characters > LONGEST_ABSTRACT {
            return Err(line.error(format!(
                "plain text is one abstract, and this is over the limit of {LONGEST_ABSTRACT} characters; \
                 give many abstracts as RIS, JSONL or a table with an `abstract` column"
            )));
        }
        text.push_str(&line.text);
    }
    Ok(Record { text: Some(text), ..Record::default() })
}
