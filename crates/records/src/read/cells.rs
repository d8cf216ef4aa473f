//! Splits the lines of CSV or TSV into cells.
//!
//! CSV libraries drop the quotes of `"Watchful waiting" for gallstones`, and let one that never closes take the rows
//! below it. Here a quote that does not enclose its cell is part of the text.

use super::{LONGEST_RECORD, Lines};
use crate::write::csv::MOST_COLUMNS;

/// The most lines in one row.
pub const TALLEST_ROW: usize = 10_000;

/// How to take a quote at the start of a cell.
#[derive(Clone, Copy, PartialEq)]
pub enum Quotes {
    /// It encloses the cell, unless the next quote closes a quotation in mid-cell.
    Likely,
    /// It encloses the cell, whatever quotes are inside.
    Enclosing,
    /// It is text, as in true TSV.
    Text,
}

pub struct Row {
    pub cells: Vec<String>,
    /// How many lines it takes.
    pub height: usize,
    pub has_quoted_cell: bool,
    /// Whether any quote broke the rules of CSV.
    pub has_stray_quote: bool,
}

/// The row that starts `first` lines ahead. Its lines stay to be read.
pub fn row(lines: &mut Lines, first: usize, separator: char, quotes: Quotes) -> Row {
    let mut splitter =
        Splitter { lines, separator, quotes, line: first, byte: 0, room: LONGEST_RECORD, strays: 0, quoted: 0 };
    let mut cells = Vec::new();
    loop {
        cells.push(splitter.cell());
        if !splitter.rest().starts_with(separator) || cells.len() > MOST_COLUMNS {
            return Row {
                cells,
                height: splitter.line - first + 1,
                has_quoted_cell: splitter.quoted > 0,
                has_stray_quote: splitter.strays > 0,
            };
        }
        splitter.byte += 1;
    }
}

struct Splitter<'l, 'a> {
    lines: &'l mut Lines<'a>,
    separator: char,
    quotes: Quotes,
    line: usize,
    byte: usize,
    /// The bytes that the row may still take from further lines.
    room: usize,
    strays: usize,
    quoted: usize,
}

impl Splitter<'_, '_> {
    fn rest(&mut self) -> &str {
        self.lines.peek(self.line).map_or("", |line| &line.text[self.byte..])
    }

    /// Reads up to the separator or the line end after a cell.
    fn cell(&mut self) -> String {
        // Each false start searches the rest of the line, so their number is bounded.
        let may_be_quoted = self.quotes != Quotes::Text && self.strays < 100;
        let (line, byte, separator) = (self.line, self.byte, self.separator);
        let rest = self.rest();
        let padding = rest.len() - rest.trim_start_matches([' ', '\u{feff}']).len();
        if may_be_quoted && rest[padding..].starts_with('"') {
            self.byte += padding + 1;
            if let Some(cell) = self.quoted_cell() {
                self.quoted += 1;
                return cell;
            }
            (self.line, self.byte, self.strays) = (line, byte, self.strays + 1);
        }
        let rest = self.rest();
        let end = memchr::memchr3(separator as u8, b'\r', b'\n', rest.as_bytes()).unwrap_or(rest.len());
        let cell = rest[..end].trim_start_matches('\u{feff}').into();
        self.byte += end;
        cell
    }

    fn quoted_cell(&mut self) -> Option<String> {
        let (mut cell, mut has_stray, first_line) = (String::new(), false, self.line);
        loop {
            let rest = &self.lines.peek(self.line)?.text[self.byte..];
            let Some((text, after)) = rest.split_once('"') else {
                self.room =
                    self.room.checked_sub(rest.len().max(LONGEST_RECORD / TALLEST_ROW)).filter(|_| !has_stray)?;
                cell.push_str(rest);
                (self.line, self.byte) = (self.line + 1, 0);
                continue;
            };
            cell.push_str(text);
            self.byte += text.len() + 1;
            let next = after.trim_start_matches(' ');
            if next.is_empty() || next.starts_with([self.separator, '\r', '\n']) {
                self.byte += after.len() - next.len();
                self.strays += usize::from(has_stray);
                return Some(cell);
            }
            let opens_quotation = self.line == first_line && cell.ends_with([' ', '(']);
            if after.starts_with('"') && !has_stray {
                self.byte += 1;
            } else if has_stray || opens_quotation || self.quotes == Quotes::Enclosing {
                has_stray = true;
            } else {
                return None;
            }
            cell.push('"');
        }
    }
}
