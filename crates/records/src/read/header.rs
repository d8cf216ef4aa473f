//! A table's header: which row it is, which column holds the abstract, and the record that a row under it makes.

use std::collections::HashMap;

use super::Error;
use crate::citation::unless_placeholder;
use crate::markup::{one_line, plain};
use crate::names::{Part, is_called};
use crate::review::{MODEL, OURS};
use crate::write::csv::{continued_column, unguard};
use crate::{Field, Origin, Record, Review};

/// A title or notes may take this many rows above the header.
pub const ROWS_ABOVE: usize = 20;

const TRANSLATIONS: [&str; 10] = [
    "resumen",
    "resumo",
    "résumé",
    "zusammenfassung",
    "riassunto",
    "samenvatting",
    "аннотация",
    "摘要",
    "抄録",
    "초록",
];
/// Beside "abstract", these name something about it: `abstract_id`.
const ABOUT: [&str; 14] = [
    "id",
    "no",
    "number",
    "url",
    "link",
    "type",
    "has",
    "length",
    "count",
    "language",
    "screening",
    "decision",
    "meeting",
    "index",
];
const VAGUE: [&str; 6] = ["summary", "briefsummary", "description", "text", "synopsis", "요약"];

/// How surely a column's name means the abstract. The best comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Usual,
    /// Such as "Abstract (English)".
    Qualified,
    Vague,
}

fn rank(name: &str) -> Option<Rank> {
    let name = name.to_lowercase();
    let among = |names: &[&str]| names.iter().any(|known| is_called(&name, known));
    let words = Vec::from_iter(name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).take(5));
    if among(Part::Abstract.names(Origin::Table)) || among(&TRANSLATIONS) {
        Some(Rank::Usual)
    } else if words.len() <= 4
        && words.contains(&"abstract")
        && !name.starts_with(OURS)
        && !words.iter().any(|word| ABOUT.contains(word))
    {
        Some(Rank::Qualified)
    } else {
        among(&VAGUE).then_some(Rank::Vague)
    }
}

fn is_chosen(name: &str, column: &str) -> bool {
    one_line(name).to_lowercase() == one_line(column).to_lowercase()
}

/// How much a row looks like a header. More is greater.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Likeness {
    pub names_abstract: bool,
    /// The cells that name any part of a reference.
    pub known: usize,
}

impl Likeness {
    pub fn of(cells: &[String], column: Option<&str>) -> Self {
        let names_abstract = |name: &str| column.is_some_and(|column| is_chosen(name, column)) || rank(name).is_some();
        Self {
            names_abstract: cells.iter().any(|name| names_abstract(name)),
            known: cells.iter().filter(|name| Origin::Table.knows(name) || names_abstract(name)).count(),
        }
    }

    pub fn is_sure(self) -> bool {
        self.names_abstract && self.known >= 2
    }
}

pub struct Header {
    /// As they were written.
    cells: Vec<String>,
    /// No two are alike, and none is empty.
    names: Vec<String>,
    id: Option<usize>,
    title: Option<usize>,
    text: usize,
    /// Whether the table is one of our exports.
    is_ours: bool,
}

impl Header {
    pub fn new(mut cells: Vec<String>, column: Option<&str>) -> Result<Self, Error> {
        cells.truncate(cells.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1));
        let is_ours = cells.iter().any(|name| name == MODEL);
        let mut counts = HashMap::new();
        let names = Vec::from_iter(cells.iter().enumerate().map(|(index, name)| {
            let name = one_line(if is_ours { unguard(name) } else { name });
            match *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
                _ if name.is_empty() => unnamed(index),
                1 => name,
                count => format!("{name} ({count})"),
            }
        }));
        let find = |part: Part| {
            part.names(Origin::Table).iter().find_map(|known| names.iter().position(|name| is_called(name, known)))
        };
        // An export of several sources gathers their abstracts and ids in columns of its own.
        let gathered = |ours: &str| names.iter().position(|name| is_ours && name == ours);
        let text = match gathered("abstract").filter(|_| column.is_none()) {
            Some(index) => index,
            None => abstract_column(&cells, &names, column)?,
        };
        let id = gathered("id").filter(|&index| index == 0).or_else(|| find(Part::Id));
        Ok(Self { id, title: find(Part::Title), text, is_ours, cells, names })
    }

    /// Without the unnamed columns at the end.
    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// A row that is empty, is a rule, sums the columns, or repeats the header, as joined tables do.
    pub fn is_filler(&self, row: &[String]) -> bool {
        let bare = |cell: &str| cell.trim_matches(|c: char| c.is_whitespace() || "-:".contains(c)).is_empty();
        let mut words = row.iter().filter(|cell| cell.contains(char::is_alphabetic));
        let is_total = words.next().is_some_and(|cell| is_called(cell, "total")) && words.next().is_none();
        row.iter().all(|cell| bare(cell)) || is_total || row.starts_with(&self.cells)
    }

    pub fn record(&self, mut row: Vec<String>) -> Record {
        let filled = row.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1);
        row.resize(filled.max(self.width()), String::new());
        if self.is_ours {
            self.undo_export(&mut row);
        }
        let cell =
            |index: Option<usize>, clean: fn(&str) -> String| Some(clean(&row[index?])).filter(|text| !text.is_empty());
        let (id, title, text) =
            (cell(self.id, one_line), cell(self.title, plain), unless_placeholder(plain(&row[self.text])));
        let (mut fields, mut review) = (Vec::with_capacity(row.len()), Review::default());
        for (index, value) in row.into_iter().enumerate() {
            let name = self.names.get(index).cloned().unwrap_or_else(|| unnamed(index));
            if !name.starts_with(OURS) {
                fields.push(Field(name, value));
            } else if review.restore(&name, &value).is_some() {
                fields.push(Field("mark".into(), value));
            }
        }
        Record { id, title, text, origin: Origin::Table, fields, review, ..Record::default() }
    }

    /// Takes the guards off formulas, and joins the cells that were too long for a spreadsheet.
    fn undo_export(&self, row: &mut [String]) {
        for (index, name) in self.names.iter().enumerate() {
            let cell = unguard(&row[index]).to_string();
            let continued = continued_column(name).filter(|_| !cell.is_empty());
            match continued.and_then(|first| self.names.iter().position(|name| name == first)) {
                Some(first) => row[first] += &cell,
                None => row[index] = cell,
            }
        }
    }
}

fn unnamed(index: usize) -> String {
    format!("column {}", index + 1)
}

fn abstract_column(cells: &[String], names: &[String], column: Option<&str>) -> Result<usize, Error> {
    let ask = |problem: String, candidates| Error::Column { problem, candidates };
    if let Some(column) = column {
        let exact = names.iter().position(|name| name == column);
        let found = exact.or_else(|| names.iter().position(|name| is_chosen(name, column)));
        return found.ok_or_else(|| ask(format!("there is no column {column:?} among"), names.to_vec()));
    }
    let best = cells.iter().filter_map(|name| rank(name)).min();
    match Vec::from_iter((0..cells.len()).filter(|&index| best.is_some() && rank(&cells[index]) == best))[..] {
        [] => Err(ask("no column has a usual name for the abstract".into(), names.to_vec())),
        [only] => Ok(only),
        ref several => {
            let candidates = several.iter().map(|&index| names[index].clone()).collect();
            Err(ask("more than one column could be the abstract".into(), candidates))
        }
    }
}
