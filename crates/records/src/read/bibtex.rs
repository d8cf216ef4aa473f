//! BibTeX and BibLaTeX, an entry at a time.
//!
//! Databases write keys and field names that BibTeX itself would refuse, repeat keys, and escape nothing.

use std::collections::HashMap;

use super::{Error, LONGEST_RECORD, Line, Lines};
use crate::{Field, Origin, Record};

pub fn opens_entry(line: &Line) -> bool {
    opening(line.content().trim_start()).is_some_and(|(kind, close, rest)| {
        let has_key = rest.split_once(',').is_some_and(|(key, _)| !key.contains(close));
        has_key || rest.is_empty() || !is_reference(kind)
    })
}

pub fn records(mut lines: Lines) -> impl Iterator<Item = Result<Record, Error>> {
    let mut strings = Strings::default();
    let passages = std::iter::from_fn(move || next_passage(&mut lines));
    passages.flat_map(move |passage| {
        passage.map_or_else(|error| vec![Err(error)], |passage| entries(&passage, &mut strings))
    })
}

/// From a line that opens an entry up to the next such line, so that a stray brace spoils one entry only.
fn next_passage(lines: &mut Lines) -> Option<Result<Line, Error>> {
    let opens = |line: &Line| opening(line.content().trim_start()).is_some();
    let mut passage = lines.find(|line| line.as_ref().map_or(true, opens))?;
    while let Some(line) = lines.next() {
        match (line, &mut passage) {
            (Ok(line), _) if opens(&line) => {
                lines.put_back(line);
                break;
            }
            (Ok(line), Ok(passage)) if passage.text.len() + line.text.len() <= LONGEST_RECORD => {
                passage.text += &line.text
            }
            (Ok(_), Ok(Line { number, .. })) => passage = Err(Error::too_long(*number)),
            (Err(error), Ok(_)) | (Err(error @ Error::Io(_)), _) => passage = Err(error),
            (_, Err(_)) => {}
        }
    }
    Some(passage)
}

/// In `@article{rest`: the kind, the bracket that will close the entry, and the rest.
fn opening(text: &str) -> Option<(&str, char, &str)> {
    let text = text.strip_prefix('@')?;
    let (kind, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
    let rest = rest.trim_start();
    let close = if rest.starts_with('(') { ')' } else { '}' };
    (!kind.is_empty()).then_some((kind, close, rest.strip_prefix(['{', '('])?))
}

fn is_reference(kind: &str) -> bool {
    !["comment", "preamble", "string"].iter().any(|other| kind.eq_ignore_ascii_case(other))
}

/// The abbreviations that `@string` defines, by their names in lower case.
#[derive(Default)]
struct Strings {
    values: HashMap<String, String>,
    bytes: usize,
}

/// Most passages hold one entry.
fn entries(passage: &Line, strings: &mut Strings) -> Vec<Result<Record, Error>> {
    let (mut entries, mut rest, mut room) = (Vec::new(), passage.content().trim_start(), LONGEST_RECORD);
    while let Some((kind, close, body)) = opening(rest) {
        if !is_reference(kind) && !kind.eq_ignore_ascii_case("string") {
            break;
        }
        // Scopus passes on an abstract's unpaired braces, and then only the layout shows where a value ends.
        let parse = |by_layout| Parser { rest: body, close, by_layout, strings, room }.entry(kind);
        let (fields, after) = match parse(false).or_else(|problem| parse(true).map_err(|_| problem)) {
            Ok(entry) => entry,
            Err(problem) => {
                entries.push(Err(passage.error(problem)));
                break;
            }
        };
        let bytes: usize = fields.iter().map(|Field(name, value)| name.len() + value.len()).sum();
        room = room.saturating_sub(bytes);
        if is_reference(kind) {
            entries.push(Ok(Record::from_fields(Origin::Bibtex, fields)));
        } else if strings.bytes + bytes <= LONGEST_RECORD {
            strings.bytes += bytes;
            strings.values.extend(fields.into_iter().map(|Field(name, value)| (name.to_lowercase(), value)));
        } else {
            entries.push(Err(passage.error(over_limit())));
        }
        rest = after.trim_start_matches(is_gap);
        if !rest.starts_with('@') && rest.lines().any(|line| opens_field(line) && line.contains('{')) {
            entries.push(Err(passage.error("fields follow this entry that belong to none; is an `@` missing?")));
        }
    }
    entries
}

fn over_limit() -> String {
    format!("with `@string` spelt out, this is longer than the limit of {} MiB", LONGEST_RECORD >> 20)
}

struct Parser<'a, 's> {
    rest: &'a str,
    close: char,
    /// Whether a value ends where the next field begins, and not where its braces pair up.
    by_layout: bool,
    strings: &'s Strings,
    /// The bytes that the values may still take.
    room: usize,
}

impl<'a> Parser<'a, '_> {
    /// The entry's fields, and the text after it.
    fn entry(mut self, kind: &str) -> Result<(Vec<Field>, &'a str), String> {
        let mut fields = Vec::new();
        if is_reference(kind) {
            fields.push(Field("entrytype".into(), kind.to_lowercase()));
            let end = self.rest.find([',', '=', '}']).unwrap_or(self.rest.len());
            if !self.rest[end..].starts_with('=') {
                fields.push(Field("entrykey".into(), self.take(end).trim().into()));
            }
        }
        loop {
            self.skip_to_field();
            if let Some(after) = self.rest.strip_prefix(self.close) {
                let next = after.trim_start_matches(is_gap);
                let is_cut = || opens_field(next) || after.lines().next().is_some_and(|line| line.contains('}'));
                if !next.starts_with(['@', '%']) && is_cut() {
                    return Err("a `}` ends this entry before its last field; check its braces".into());
                }
                return Ok((fields, after));
            }
            let end =
                self.rest.find(['=', ',', '{', '}', '"', '\n', '\r']).filter(|&end| self.rest[end..].starts_with('='));
            let Some(end) = end else {
                let last = fields.last().map_or("its start".into(), |Field(name, _)| format!("`{name}`"));
                return Err(format!("after {last}, this entry has neither a field nor its end; check its braces"));
            };
            let name = self.take(end).trim();
            self.take(1);
            fields.push(Field(name.into(), self.value(name)?));
        }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    fn skip_to_field(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches(is_gap);
            if !self.rest.starts_with('%') {
                return;
            }
            self.take(self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()));
        }
    }

    /// Pieces in braces, in quotes or bare, which `#` joins.
    fn value(&mut self, name: &str) -> Result<String, String> {
        let mut value = String::new();
        loop {
            self.rest = self.rest.trim_start();
            let piece = if self.rest.starts_with(['{', '"']) {
                let end =
                    self.end_of_piece().ok_or_else(|| format!("the value of `{name}` never ends; check its braces"))?;
                &self.take(end + 1)[1..end]
            } else {
                let word =
                    self.take(self.rest.find([',', '#', '\n', '\r', self.close]).unwrap_or(self.rest.len())).trim();
                self.strings.values.get(&word.to_lowercase()).map_or(word, String::as_str)
            };
            self.room = self.room.checked_sub(piece.len()).ok_or_else(over_limit)?;
            value.push_str(piece);
            match self.rest.trim_start().strip_prefix('#') {
                Some(rest) => self.rest = rest,
                None => return Ok(value),
            }
        }
    }

    fn end_of_piece(&self) -> Option<usize> {
        let bytes = self.rest.as_bytes();
        if self.by_layout && bytes[0] == b'{' {
            return self.end_by_layout();
        }
        let mut depth = 0usize;
        for at in memchr::memchr3_iter(b'{', b'}', b'"', bytes).skip(1) {
            match bytes[at] {
                b'"' if bytes[at - 1] == b'\\' => {}
                b'{' => depth += 1,
                b'}' if depth > 0 => depth -= 1,
                b'}' => return (bytes[0] == b'{').then_some(at),
                _ if depth == 0 && bytes[0] == b'"' => return Some(at),
                _ => {}
            }
        }
        None
    }

    fn end_by_layout(&self) -> Option<usize> {
        let mut line_ends = memchr::memchr2_iter(b'\n', b'\r', self.rest.as_bytes());
        let next_field = line_ends.find(|&at| opens_field(&self.rest[at + 1..]));
        let value = match next_field {
            Some(at) => &self.rest[..at],
            None => self.rest.trim_end().strip_suffix(self.close)?,
        };
        Some(value.trim_end_matches(is_gap).strip_suffix('}')?.len())
    }
}

/// Whether `text` opens with `name =`.
fn opens_field(text: &str) -> bool {
    text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || " \t_-".contains(c)).starts_with('=')
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || c == ','
}
