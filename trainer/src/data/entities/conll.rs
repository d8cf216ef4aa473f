//! CoNLL: a token and its tag on each line, and a blank line between sentences. NAVER's has a sentence on each line.
//!
//! One rule reads IOB1, IOB2, IOBES and BILOU alike, as `conlleval` and seqeval do.

use imrad_records::read::{Error, Line};

use super::Annotated;
use super::running_text::RunningText;

const NEW_DOCUMENT: &str = "-DOCSTART-";
const HEADERS: [&str; 4] = ["tag", "label", "ner", "ner_tag"];

#[derive(Clone, Copy)]
struct Tag<'a> {
    /// Empty outside an entity.
    kind: &'a str,
    opens: bool,
    closes: bool,
}

impl<'a> Tag<'a> {
    fn parse(tag: &'a str) -> Option<Self> {
        if tag.eq_ignore_ascii_case("O") || tag == "-" {
            return Some(Self { kind: "", opens: false, closes: false });
        }
        let is_whole = |(place, kind): &(&str, &str)| place.len() == 1 && !kind.is_empty();
        // NAVER puts the place last.
        let turned = || tag.rsplit_once(['-', '_']).map(|(kind, place)| (place, kind));
        let (place, kind) = tag.split_once(['-', '_']).filter(is_whole).or_else(|| turned().filter(is_whole))?;
        let is = |letters: &str| letters.contains(&place.to_ascii_uppercase());
        is("BIMELSU").then(|| Self { kind, opens: is("BSU"), closes: is("ELSU") })
    }
}

struct Row<'a> {
    /// The columns before the tag. There are none if the token is a space.
    columns: Vec<&'a str>,
    tag: Tag<'a>,
    line: usize,
}

fn row(line: &Line) -> Option<Row<'_>> {
    let text = line.text.trim_end();
    let with = |separator: char| {
        let (before, tag) = text.rsplit_once(separator)?;
        // A spreadsheet puts quotes around a cell that holds its separator, or around every cell.
        let cells = if ",;".contains(separator) { vec![before] } else { before.split(separator).collect() };
        let columns = cells.into_iter().map(unquoted).filter(|column| !column.is_empty()).collect();
        Some(Row { columns, tag: Tag::parse(unquoted(tag))?, line: line.number })
    };
    // Only between tabs can a token hold a space.
    if text.contains('\t') { with('\t') } else { " ,;".chars().find_map(with) }
}

fn unquoted(cell: &str) -> &str {
    match cell.trim().strip_circumfix('"', '"') {
        Some("\"\"") => "\"",
        Some(inner) if !inner.is_empty() => inner,
        _ => cell.trim(),
    }
}

/// The rows of a line of NAVER's, which is a sentence's words, a tab, and as many tags.
fn sentence(line: &Line) -> Option<Vec<Row<'_>>> {
    let (words, tags) = line.text.trim().split_once('\t')?;
    let (words, tags) = (Vec::from_iter(words.split_whitespace()), tags.split_whitespace());
    let row = |(&word, tag)| Some(Row { columns: vec![word], tag: Tag::parse(tag)?, line: line.number });
    words.iter().zip(tags.clone()).map(row).collect::<Option<_>>().filter(|_| words.len() == tags.count())
}

fn has_a_sentence_on_each_line(lines: &[Line]) -> bool {
    let sample = || lines.iter().filter(|line| !line.is_filler()).take(50);
    2 * sample().filter_map(sentence).filter(|rows| rows.len() > 1).count() > sample().count()
}

pub fn recognise(lines: &[Line]) -> bool {
    let sample = || lines.iter().filter(|line| !line.is_filler() && !line.text.starts_with('#')).take(50);
    // Sentences may have such tags too.
    let is_token = |row: &Row| row.columns.iter().all(|column| !column.contains(' '));
    2 * sample().filter_map(row).filter(is_token).count() > sample().count() || has_a_sentence_on_each_line(lines)
}

/// Each sentence is a text of its own, unless the file marks its documents.
pub fn read(lines: &[Line]) -> Result<Vec<Annotated>, Error> {
    if has_a_sentence_on_each_line(lines) {
        let read = |line| {
            let text = sentence(line).and_then(|rows| document(&[rows], 0, false));
            text.ok_or_else(|| line.error("expected a sentence, a tab, and a tag such as O or PER-B for each word"))
        };
        return lines.iter().filter(|line| !line.is_filler()).map(read).collect();
    }
    let has_documents = lines.iter().any(|line| line.text.trim_start().starts_with(NEW_DOCUMENT));
    let mut documents: Vec<Vec<Vec<Row>>> = vec![vec![Vec::new()]];
    for line in lines {
        let (text, sentences) = (line.text.trim(), documents.last_mut().expect("one from the start"));
        let is_header = || {
            text.rsplit([' ', '\t', ',', ';'])
                .next()
                .is_some_and(|last| HEADERS.contains(&&*unquoted(last).to_lowercase()))
        };
        match row(line) {
            _ if text.starts_with(NEW_DOCUMENT) || (text.is_empty() && !has_documents) => {
                documents.push(vec![Vec::new()])
            }
            _ if text.is_empty() => sentences.push(Vec::new()),
            Some(row) => sentences.last_mut().expect("one from the start").push(row),
            None if text.starts_with('#') || line.is_filler() || (line.number == 1 && is_header()) => {}
            None => {
                return Err(line.error(
                    "this is neither JSONL nor CoNLL, where a line has a token first and a tag last, \
                     such as O, B-Task or I-Task",
                ));
            }
        }
    }
    let sentences = || documents.iter().flatten();
    let counts = |sentence: &Vec<Row>| {
        (1..).zip(sentence).all(|(number, row)| row.columns.len() > 1 && row.columns[0].parse() == Ok(number))
    };
    let column = usize::from(sentences().all(counts));
    let characters =
        sentences().flatten().all(|row| row.columns.get(column).is_none_or(|token| token.chars().count() == 1));
    Ok(documents.iter().filter_map(|sentences| document(sentences, column, characters)).collect())
}

fn document(sentences: &[Vec<Row>], column: usize, characters: bool) -> Option<Annotated> {
    let mut text = RunningText::default();
    for rows in sentences {
        for entity in rows.chunk_by(|a, b| a.tag.kind.eq_ignore_ascii_case(b.tag.kind) && !a.tag.closes && !b.tag.opens)
        {
            let first = text.len();
            for token in entity.iter().map(|row| row.columns.get(column).unwrap_or(&" ")) {
                if characters { text.push_character(token) } else { text.push_word(token) }
            }
            if !entity[0].tag.kind.is_empty() {
                text.mark(first..=text.len() - 1, entity[0].tag.kind);
            }
        }
        text.end_sentence();
    }
    Some(text.finish(sentences.iter().flatten().next()?.line))
}
