//! Adds a file's records, and accounts for those that cannot be read.

use imrad_protocol::library::FileReport;
use imrad_records::{Field, LabelledRecord, Labelling, Record, read};

use crate::Collection;
use crate::entry::Entry;

/// The most records in a collection, and the most bytes in them or in one file. A tab has no room for more.
const MOST_RECORDS: usize = 100_000;
pub const LARGEST_FILE: usize = 500_000_000;
/// Unreadable records of a file that are listed.
const PROBLEMS_LISTED: usize = 200;

/// Why nothing of a file was added.
#[derive(Debug, PartialEq)]
pub enum Refusal {
    WhichColumn { problem: String, candidates: Vec<String> },
    Other(String),
}

impl Collection {
    pub fn add(&mut self, name: &str, bytes: &[u8], column: Option<&str>) -> Result<(), Refusal> {
        let records = read::records(bytes, column).map_err(|error| match error {
            read::Error::Column { problem, candidates } => Refusal::WhichColumn { problem, candidates },
            error => Refusal::Other(error.to_string()),
        })?;
        let (mut report, mut read, mut size) =
            (FileReport { name: name.into(), ..FileReport::default() }, Vec::new(), self.bytes);
        for record in records {
            match record {
                Ok(record) => {
                    size += size_of_record(&record);
                    read.push(record);
                }
                Err(error) => {
                    report.unreadable += 1;
                    report.problems.extend((report.unreadable <= PROBLEMS_LISTED).then(|| error.to_string()));
                }
            }
            if self.entries.len() + read.len().max(report.unreadable) > MOST_RECORDS || size > LARGEST_FILE {
                return Err(Refusal::Other(format!(
                    "the page holds at most {MOST_RECORDS} records and {} MB; the command line takes any number",
                    LARGEST_FILE / 1_000_000
                )));
            }
        }
        let is_blank = |record: &Record| {
            record.origin == Default::default() && record.text.iter().all(|text| text.trim().is_empty())
        };
        if read.iter().all(is_blank) {
            return Err(Refusal::Other(report.problems.into_iter().next().unwrap_or("it has no records".into())));
        }
        report.read = read.len();
        self.catalogue.files.push(report);
        read.into_iter().for_each(|record| self.push(record));
        self.search();
        Ok(())
    }

    /// Its corrections stay in the record until it has sentences.
    pub(crate) fn push(&mut self, record: Record) {
        self.bytes += size_of_record(&record);
        let labelling = if record.text.is_some() { Labelling::default() } else { Labelling::no_abstract() };
        let (mark, duplicate_of) = (record.review.mark, self.duplicates.check(&record));
        self.entries.push(Entry::new(LabelledRecord { record, labelling, model: String::new(), mark, duplicate_of }));
    }
}

fn size_of_record(record: &Record) -> usize {
    let fields = record.entries().map(|(name, value)| size_of::<Field>() + name.len() + value.len());
    fields.sum::<usize>() + record.text.as_ref().map_or(0, String::len)
}
