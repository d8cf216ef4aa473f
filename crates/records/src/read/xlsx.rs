//! Excel workbooks. Every sheet that has a column of abstracts is read.

use std::fmt::Display;
use std::io::{self, Cursor, Read};

use calamine::{Data, DataRef, Reader, Xlsx};
use zip::ZipArchive;

use super::header::{Header, Likeness, ROWS_ABOVE};
use super::{Error, Records};
use crate::write::csv::MOST_COLUMNS;

/// The most bytes in a workbook: as a file, unzipped, and with each shared string and empty cell spelt out.
const LARGEST: usize = 512 << 20;

pub fn recognise(start: &[u8]) -> Result<bool, Error> {
    if start.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err(Error::File(
            "this is an old or encrypted Office file; save it as .xlsx or CSV, with no password".into(),
        ));
    }
    Ok(start.starts_with(b"PK\x03\x04"))
}

pub fn records<'a>(file: impl Read, column: Option<&str>) -> Result<Records<'a>, Error> {
    let (mut bytes, mut room) = (Vec::new(), Room(LARGEST));
    Room(LARGEST).take(file.take(LARGEST as u64 + 1).read_to_end(&mut bytes)?)?;
    check_unzipped_size(&bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(&bytes[..])).map_err(not_a_workbook)?;
    let (mut tables, mut first_refusal) = (Vec::new(), None);
    for name in workbook.sheet_names() {
        let mut rows = rows(&mut workbook, &name, &mut room)?;
        let likeness = Vec::from_iter(rows.iter().take(ROWS_ABOVE + 1).map(|row| Likeness::of(row, column)));
        let likeliest = || (0..likeness.len()).rev().max_by_key(|&index| likeness[index]);
        let Some(top) = likeness.iter().position(|row| row.is_sure()).or_else(likeliest) else { continue };
        let below = rows.split_off(top + 1);
        match Header::new(rows.swap_remove(top), column) {
            Ok(header) => {
                room.take(below.len().saturating_mul(header.width() * size_of::<String>()))?;
                tables.push((likeness[top].is_sure(), header, below));
            }
            Err(error) if column.is_none() && likeness[top].names_abstract => return Err(error),
            Err(error) => first_refusal = first_refusal.or(Some(error)),
        }
    }
    if tables.is_empty() {
        return Err(first_refusal.unwrap_or_else(|| Error::File("the workbook is empty".into())));
    }
    // Beside a table of references, a sheet with the lone word "Summary" holds notes.
    if tables.iter().any(|(is_sure, ..)| *is_sure) {
        tables.retain(|(is_sure, ..)| *is_sure);
    }
    Ok(Box::new(tables.into_iter().flat_map(|(_, header, rows)| {
        rows.into_iter().filter_map(move |row| (!header.is_filler(&row)).then(|| Ok(header.record(row))))
    })))
}

/// The bytes that a workbook may still take.
struct Room(usize);

impl Room {
    fn take(&mut self, bytes: usize) -> Result<(), Error> {
        let refuse = || {
            Error::File(format!(
                "unpacked, the workbook is larger than the limit of {} MiB; save it as CSV",
                LARGEST >> 20
            ))
        };
        self.0 = self.0.checked_sub(bytes).ok_or_else(refuse)?;
        Ok(())
    }
}

fn not_a_workbook(error: impl Display) -> Error {
    Error::File(format!("this zip file is not text, nor a whole .xlsx workbook ({error}); unzip it, or save it as CSV"))
}

/// A zip file states its sizes, which refuses most bombs at once, and may lie.
fn check_unzipped_size(bytes: &[u8]) -> Result<(), Error> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(not_a_workbook)?;
    let mut room = Room(LARGEST);
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(not_a_workbook)?;
        let stated = part.size();
        room.take(stated.try_into().unwrap_or(usize::MAX))?;
        if io::copy(&mut part.take(stated + 1), &mut io::sink()).map_err(not_a_workbook)? > stated {
            return Err(not_a_workbook("a part is larger than it says"));
        }
    }
    Ok(())
}

/// The rows that are not empty. Asking for the sheet's range would fill in every cell up to the furthest.
fn rows(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str, room: &mut Room) -> Result<Vec<Vec<String>>, Error> {
    let mut cells = match workbook.worksheet_cells_reader(sheet) {
        Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
        cells => cells.map_err(not_a_workbook)?,
    };
    let (mut rows, mut current) = (Vec::<Vec<String>>::new(), None);
    while let Some(cell) = cells.next_cell().map_err(not_a_workbook)? {
        let ((number, column), text) = (cell.get_position(), text(cell.get_value()));
        if text.is_empty() {
            continue;
        }
        if current.replace(number) != Some(number) {
            rows.push(Vec::new());
        }
        let (column, last) = (column as usize, rows.len() - 1);
        if column >= MOST_COLUMNS {
            return Err(not_a_workbook(format!("a cell lies past the limit of {MOST_COLUMNS} columns")));
        }
        let row = &mut rows[last];
        room.take(text.len() + (column + 1).saturating_sub(row.len()) * size_of::<String>())?;
        row.resize(row.len().max(column + 1), String::new());
        row[column] = text;
    }
    Ok(rows)
}

fn text(cell: &DataRef) -> String {
    match Data::from(cell.clone()) {
        Data::String(text) => text,
        Data::DateTime(date) if date.is_datetime() => match date.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        other => other.to_string(),
    }
}
