//! A row for each record: the input's columns and one for each role, safe to open in a spreadsheet.

use std::collections::HashMap;
use std::io::{self, Write};

use super::{Legend, entities_by_type, grouped, other_entries};
use crate::review::{CORRECTIONS, DUPLICATE, MARK, MODEL, OURS, WARNING};
use crate::{LabelledRecord, Origin, Record, Sentence};

/// Excel's limit, and ours.
pub const MOST_COLUMNS: usize = 16_384;
/// Excel spills a cell of over 32,767 UTF-16 units into the rows below.
const LONGEST_CELL: usize = 32_000;
const CONTINUED: &str = "imrad_continued_";

/// The union of the records' columns.
#[derive(Default)]
pub struct Columns {
    /// For rows of one table, which keep just their own columns.
    own: Names,
    /// For any other records, which need columns that mean the same for all.
    shared: Names,
    /// The columns of the first record's table.
    table: Option<Vec<String>>,
    is_mixed: bool,
}

/// Each name's place.
#[derive(Default)]
struct Names(HashMap<String, usize>);

impl Names {
    fn add(&mut self, cells: Vec<(String, String)>) {
        for (name, _) in cells {
            let next = self.0.len();
            self.0.entry(name).or_insert(next);
        }
    }
}

impl Columns {
    pub fn add(&mut self, labelled: &LabelledRecord, legend: &Legend) -> io::Result<()> {
        let record = &labelled.record;
        let names = || record.fields.iter().map(|field| &field.0);
        let table = self.table.get_or_insert_with(|| names().cloned().collect());
        self.is_mixed |= record.origin != Origin::Table || !names().zip(&*table).all(|(name, known)| name == known);
        self.shared.add(cells(labelled, legend, true));
        if !self.is_mixed {
            self.own.add(cells(labelled, legend, false));
        }
        if self.names().len() > MOST_COLUMNS {
            let problem =
                format!("the records have more columns than the limit of {MOST_COLUMNS}; write JSONL instead");
            return Err(io::Error::other(problem));
        }
        Ok(())
    }

    fn names(&self) -> &HashMap<String, usize> {
        if self.is_mixed { &self.shared.0 } else { &self.own.0 }
    }

    pub fn write_header(&mut self, out: &mut impl Write, legend: &Legend) -> io::Result<()> {
        if self.names().is_empty() {
            self.add(&LabelledRecord::default(), legend)?;
        }
        // Without a byte order mark, Excel takes UTF-8 for the system's legacy encoding.
        out.write_all("\u{feff}".as_bytes())?;
        self.write_cells(out, self.names().keys().map(|name| (name.clone(), name.clone())))
    }

    pub fn write_row(&self, out: &mut impl Write, labelled: &LabelledRecord, legend: &Legend) -> io::Result<()> {
        self.write_cells(out, cells(labelled, legend, self.is_mixed))
    }

    fn write_cells(&self, out: &mut impl Write, cells: impl IntoIterator<Item = (String, String)>) -> io::Result<()> {
        let mut row = vec![String::new(); self.names().len()];
        for (name, value) in cells {
            let place = self
                .names()
                .get(&name)
                .ok_or_else(|| io::Error::other(format!("no record was surveyed with the column {name:?}")))?;
            row[*place] = guard(value);
        }
        // Through a buffer, since `csv` would hide what kind of error `out` gave.
        let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
        writer.write_record(row)?;
        writer.flush()?;
        out.write_all(writer.get_ref())
    }
}

/// A record's cells under their columns' names.
fn cells(labelled: &LabelledRecord, legend: &Legend, is_mixed: bool) -> Vec<(String, String)> {
    let record = &labelled.record;
    let is_table = record.origin == Origin::Table;
    let source = if is_table { grouped(record.entries(), "; ") } else { grouped(other_entries(record), "; ") };
    let mut cells = Vec::new();
    if is_mixed {
        let shared = shared_cells(record);
        cells.extend(shared.iter().map(|(name, value)| (name.to_string(), value.clone())));
        cells.extend(our_cells(labelled, legend));
        cells.extend(source.into_iter().filter_map(|(name, value)| {
            match shared.iter().find(|(shared, _)| *shared == name) {
                Some((_, said)) => (*said != value && !value.is_empty()).then(|| (format!("source {name}"), value)),
                None => Some((name.into(), value)),
            }
        }));
    } else {
        cells.extend(source.into_iter().map(|(name, value)| (name.to_string(), value)));
        cells.extend(our_cells(labelled, legend));
    }
    let distinct = grouped(cells.iter().map(|(name, value)| (name.as_str(), value)), "; ");
    distinct.iter().flat_map(|(name, value)| pieces(name, value)).collect()
}

fn shared_cells(record: &Record) -> [(&'static str, String); 8] {
    let cells = [
        ("id", record.id.clone()),
        ("title", record.title.clone()),
        ("authors", Some(record.authors().join("; "))),
        ("year", record.year().map(|year| year.to_string())),
        ("journal", record.journal()),
        ("doi", record.doi()),
        ("pmid", record.pmid()),
        ("abstract", record.text.clone()),
    ];
    cells.map(|(name, value)| (name, value.unwrap_or_default()))
}

fn our_cells(labelled: &LabelledRecord, legend: &Legend) -> Vec<(String, String)> {
    let LabelledRecord { labelling, model, mark, duplicate_of, .. } = labelled;
    let sentences =
        labelling.sentences.iter().filter_map(|sentence| Some((sentence.role.as_deref()?, sentence.text.as_str())));
    let roles = grouped(legend.roles.iter().map(|role| (role.as_str(), "")).chain(sentences), " ");
    let found = entities_by_type(labelling).into_iter();
    let types = grouped(legend.entity_types.iter().map(|kind| (kind.as_str(), String::new())).chain(found), "");
    let others = [
        (MARK, mark.map(|mark| mark.name().into())),
        (DUPLICATE, duplicate_of.as_ref().map(ToString::to_string)),
        (CORRECTIONS, Some(Vec::from_iter(labelling.sentences.iter().filter_map(Sentence::correction)).join("\n"))),
        (WARNING, labelling.warning.clone()),
        (MODEL, Some(model.clone())),
    ];
    let roles = roles.into_iter().map(|(role, text)| (format!("{OURS}{role}"), text));
    let types = types.into_iter().map(|(kind, entities)| (format!("{OURS}entities_{kind}"), entities));
    roles.chain(types).chain(others.map(|(name, value)| (name.into(), value.unwrap_or_default()))).collect()
}

/// A cell, and the further columns that a long one needs.
fn pieces(name: &str, mut rest: &str) -> Vec<(String, String)> {
    let mut pieces = Vec::new();
    while pieces.is_empty() || !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(rest.floor_char_boundary(LONGEST_CELL));
        let name = if pieces.is_empty() { name.into() } else { format!("{CONTINUED}{}_{name}", pieces.len()) };
        pieces.push((name, piece.into()));
    }
    pieces
}

/// The column that the one called `name` continues, if it does.
pub fn continued_column(name: &str) -> Option<&str> {
    Some(name.strip_prefix(CONTINUED)?.split_once('_')?.1)
}

/// Apostrophes are skipped so that [`unguard`] can tell ours from the text's own.
fn needs_guard(cell: &str) -> bool {
    let start = cell.trim_start_matches(|c: char| c == '\'' || c.is_whitespace() || c.is_control());
    let is_number =
        start.bytes().skip(1).all(|byte| byte.is_ascii_digit() || byte == b'.') && start.parse::<f64>().is_ok();
    start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_number
}

/// An apostrophe keeps a spreadsheet from running a cell as a formula. Readers of CSV stop at a NUL.
fn guard(cell: String) -> String {
    let cell = if cell.contains('\0') { cell.replace('\0', " ") } else { cell };
    if needs_guard(&cell) { format!("'{cell}") } else { cell }
}

pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}
