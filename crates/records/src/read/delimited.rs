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
        let is_spaced =
            start.separator != '\t' && names.iter().skip(1).any(|name| name.starts_with(' ') && name.trim() != "");
        if likeness.is_sure() && !is_spaced
            || likeness.known >= 4
                && likeness.is_sure()
                && !header.has_stray_quote
                && names.iter().all(|name| is_name(name))
                && is_first
        {
            return true;
        }
        if !names.iter().all(|name| is_name(name)) || !(is_first || likeness.names_abstract || likeness.known >= 3) {
            return false;
        }
        let below = rows_from(lines, start.index + header.height, start.separator);
        if start.separator == NO_SEPARATOR {
            // Without quotes, this is an abstract under its heading.
            let is_quoted = |index: usize| lines.peek(index).is_some_and(|line| line.text.starts_with('"'));
            let quoted = below.iter().filter(|(_, row)| !row.has_stray_quote).map(|(index, _)| *index).map(is_quoted);
            let most_are_quoted = 2 * quoted.filter(|&quoted| quoted).count() > below.len();
            return likeness.names_abstract && (most_are_quoted || self.column.is_some());
        }
        let aligned = below.iter().filter(|(_, row)| row.cells.len() == names.len()).count();
        // "Title<tab>Yoga", "Methods<tab>A trial": a list of labels and their text.
        let is_label = |cell: &String| Origin::Table.knows(cell) || heading_roles(cell.trim_end_matches(':')).is_some();
        if aligned == 0 || 2 * aligned <= below.len() || below.iter().any(|(_, row)| is_label(&row.cells[0])) {
            return false;
        }
        let has_long_cell = below.iter().flat_map(|(_, row)| &row.cells).any(|cell| cell.split(' ').nth(10).is_some());
        if is_spaced {
            is_first && likeness.is_sure() && 2 * likeness.known > names.len()
        } else {
            likeness.names_abstract
                || likeness.known >= 2
                || has_long_cell && !is_label(&names[0])
                || has_long_cell && likeness.known == 1
        }
    }
}

fn is_name(cell: &str) -> bool {
    let words = cell.split_whitespace().take(7).count();
    words <= 2 || words <= 6 && !cell.trim_end().ends_with('.')
}

/// A few rows that are not blank, each with the index of its line.
fn rows_from(lines: &mut Lines, mut index: usize, separator: char) -> Vec<(usize, Row)> {
    let (mut rows, end) = (Vec::new(), index + ROWS_ABOVE);
    while rows.len() < 5
        && index < end
        && let Some(line) = lines.peek(index)
    {
        if line.is_filler() {
            index += 1;
        } else {
            let row = row(lines, index, separator, Quotes::Likely);
            let next = index + row.height;
            rows.push((index, row));
            index = next;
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
    let (written_width, is_spaced) = (cells.len(), cells.iter().any(|name| name.starts_with(' ')));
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
        let is_pushed = || {
            self.separator != '\t'
                && !self.is_spaced
                && cells.iter().skip(1).any(|cell| cell.starts_with(' ') && cell.trim() != "")
        };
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
        if self.separator == '\t'
            && (!fits || likely.height > 1 && self.split_if_fits(likely.height - 1, Quotes::Text).is_some())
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
