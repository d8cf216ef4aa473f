//! CSV and TSV: tells a table from prose, finds its header and separator, and checks each row against the header.

use imrad_text::heading_roles;

use super::cells::{Quotes, Row, TALLEST_ROW, row};
use super::header::{Header, Likeness, ROWS_ABOVE};
use super::{Error, LONGEST_RECORD, Lines};
use crate::write::csv::MOST_COLUMNS;
use crate::{Origin, Record};

const SEPARATORS: [char; 4] = [',', '\t', ';', '|'];
/// The separator of a table with one column. No line holds it.
const NO_SEPARATOR: char = '\0';

/// Where a table's header is.
#[derive(Clone, Copy)]
pub struct Start {
    index: usize,
    separator: char,
}

/// Looks for a header, a line at a time.
pub struct Search<'c> {
    column: Option<&'c str>,
    /// The lines that were not blank.
    seen: usize,
    best: Option<(Likeness, Start)>,
}

impl<'c> Search<'c> {
    pub fn new(column: Option<&'c str>) -> Self {
        Self { column, seen: 0, best: None }
    }

    pub fn best(&self) -> Option<Start> {
        self.best.map(|(_, start)| start)
    }

    /// Weighs line `index`, and says whether there is no need to look further.
    pub fn is_sure_at(&mut self, lines: &mut Lines, index: usize) -> bool {
        let Some(line) = lines.peek(index).filter(|line| self.seen <= ROWS_ABOVE && !line.is_filler()) else {
            return false;
        };
        let mut separators = Vec::from_iter(SEPARATORS.into_iter().filter(|&separator| line.text.contains(separator)));
        if separators.is_empty() {
            separators.push(NO_SEPARATOR);
        }
        for start in separators.into_iter().map(|separator| Start { index, separator }) {
            let header = row(lines, index, start.separator, Quotes::Likely);
            let likeness = Likeness::of(&header.cells, self.column);
            if self.best.is_none_or(|(best, _)| likeness > best) && self.is_header(lines, start, &header, likeness) {
                self.best = Some((likeness, start));
            }
        }
        self.seen += 1;
        self.best.is_some_and(|(best, _)| best.is_sure())
    }

    /// Prose has commas, tabs and the word "abstract" too, so the less a row's names say, the more its shape must.
    fn is_header(&self, lines: &mut Lines, start: Start, header: &Row, likeness: Likeness) -> bool {
        let (names, is_first) = (&header.cells, self.seen == 0);
        let is_spaced = start.separator != '\t' && has_space_after_separator(names);
        let (is_sure, all_are_names) = (likeness.is_sure() && !is_spaced, names.iter().all(|name| is_name(name)));
        if is_sure && (all_are_names || likeness.known >= 4) {
            return true;
        }
        let may_be_header = if is_spaced {
            is_first && likeness.is_sure() && 2 * likeness.known >= names.len()
        } else {
            is_first || likeness.names_abstract || likeness.known >= 3
        };
        if !(is_sure || may_be_header && all_are_names) {
            return false;
        }
        let below = rows_from(lines, start.index + header.height, start.separator);
        let most = |test: &dyn Fn(&Row) -> bool| 2 * below.iter().filter(|row| test(row)).count() > below.len();
        if start.separator == NO_SEPARATOR {
            // Without quotes, this is an abstract under its heading.
            return likeness.names_abstract && (self.column.is_some() || most(&|row| row.has_quoted_cell));
        }
        // "Title<tab>Yoga" above "Methods<tab>A trial" is one abstract, with labels down its side.
        if !most(&|row| row.cells.len() == names.len()) || most(&|row| is_label(&row.cells[0])) {
            return false;
        }
        let has_sentence = below.iter().flat_map(|row| &row.cells).any(|cell| cell.split(' ').nth(10).is_some());
        likeness.names_abstract || likeness.known >= 2 || has_sentence
    }
}

fn has_space_after_separator(cells: &[String]) -> bool {
    cells.iter().skip(1).any(|cell| cell.starts_with(' ') && !cell.trim().is_empty())
}

fn is_label(cell: &str) -> bool {
    Origin::Table.knows(cell) || heading_roles(cell.trim_end_matches(':')).is_some()
}

fn is_name(cell: &str) -> bool {
    let words = cell.split_whitespace().take(7).count();
    words <= 2 || words <= 6 && !cell.trim_end().ends_with('.')
}

/// A few rows that are not blank.
fn rows_from(lines: &mut Lines, mut index: usize, separator: char) -> Vec<Row> {
    let (mut rows, end) = (Vec::new(), index + ROWS_ABOVE);
    while rows.len() < 5
        && index < end
        && let Some(line) = lines.peek(index)
    {
        if line.is_filler() {
            index += 1;
        } else {
            let row = row(lines, index, separator, Quotes::Likely);
            index += row.height;
            rows.push(row);
        }
    }
    rows
}

pub fn records<'a>(mut lines: Lines<'a>, start: Start, column: Option<&str>) -> Result<Table<'a>, Error> {
    let Row { cells, height, .. } = row(&mut lines, start.index, start.separator, Quotes::Likely);
    if cells.len() > MOST_COLUMNS {
        return Err(Error::File(format!("the table has more columns than the limit of {MOST_COLUMNS}")));
    }
    lines.nth(start.index + height - 1);
    let (written_width, is_spaced) = (cells.len(), has_space_after_separator(&cells));
    Ok(Table { header: Header::new(cells, column)?, lines, separator: start.separator, written_width, is_spaced })
}

pub struct Table<'a> {
    lines: Lines<'a>,
    separator: char,
    header: Header,
    /// The header's cells, with the empty ones at its end.
    written_width: usize,
    /// Whether spaces follow the separators.
    is_spaced: bool,
}

impl Table<'_> {
    /// Empty cells at the end are harmless, unless a comma in a sentence has pushed them there.
    fn fits(&self, Row { cells, .. }: &Row) -> bool {
        let Some(extra) = cells.get(self.header.width()..) else { return false };
        let is_pushed = || self.separator != '\t' && !self.is_spaced && has_space_after_separator(cells);
        cells.len() <= self.written_width || extra.iter().all(|cell| cell.trim().is_empty()) && !is_pushed()
    }

    fn split(&mut self, index: usize, quotes: Quotes) -> Row {
        row(&mut self.lines, index, self.separator, quotes)
    }

    fn split_if_fits(&mut self, index: usize, quotes: Quotes) -> Option<Row> {
        Some(self.split(index, quotes)).filter(|row| self.fits(row))
    }

    /// Where quotes can be taken two ways, the way that gives the header's number of cells wins.
    fn next_row(&mut self) -> Row {
        let likely = self.split(0, Quotes::Likely);
        let fits = self.fits(&likely);
        // In true TSV, a quote that opens one row and one that ends a later row are no pair.
        let spans_rows = |cell: &String| cell.contains(['\n', '\r']) && cell.split('\t').count() >= self.header.width();
        let is_merged = likely.height > 1 && likely.cells.iter().any(spans_rows);
        if self.separator == '\t'
            && (!fits || is_merged && self.split_if_fits(likely.height - 1, Quotes::Text).is_some())
            && let Some(row) = self.split_if_fits(0, Quotes::Text)
        {
            return row;
        }
        if !fits && likely.has_stray_quote {
            self.split_if_fits(0, Quotes::Enclosing).unwrap_or(likely)
        } else {
            likely
        }
    }

    fn problem(&self, row: &Row) -> Option<String> {
        let (cells, width) = (row.cells.len(), self.header.width());
        if self.fits(row) {
            None
        } else if row.has_stray_quote {
            Some(format!(
                "a quote in this row does not close within the limit of {TALLEST_ROW} lines and {} MiB, or closes in \
                 mid-cell; double each quote that is part of the text",
                LONGEST_RECORD >> 20
            ))
        } else if cells > width {
            Some(format!(
                "this row has more cells than the header's {width}; put a cell that holds {:?} in quotes",
                self.separator
            ))
        } else {
            // Some exporters leave out the empty cells at the end of a row.
            (cells == 1).then(|| {
                format!("this line has one cell, and the header {width}; put a cell that holds a line break in quotes")
            })
        }
    }
}

impl Iterator for Table<'_> {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let Some((line, is_fence)) = self.lines.peek(0).map(|line| (line.number, line.is_fence())) else {
                return self.lines.next()?.err().map(Err);
            };
            let row = self.next_row();
            self.lines.nth(row.height - 1);
            if !is_fence && !self.header.is_filler(&row.cells) {
                return Some(match self.problem(&row) {
                    Some(problem) => Err(Error::At { line, problem }),
                    None => Ok(self.header.record(row.cells)),
                });
            }
        }
    }
}
