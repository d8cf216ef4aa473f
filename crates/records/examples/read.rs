//! Prints what is read from each file, with no model: a line for each record, then the counts and the time taken.

use std::error::Error;
use std::io::{Write, stdout};
use std::time::Instant;

use imrad_records::read::records;

fn main() -> Result<(), Box<dyn Error>> {
    let mut failed = false;
    for file in std::env::args_os().skip(1) {
        let (bytes, start) = (std::fs::read(file)?, Instant::now());
        let results = Vec::from_iter(records(&bytes[..], None).map_err(|error| error.to_string())?);
        let elapsed = start.elapsed();
        for result in &results {
            match result {
                Ok(record) => {
                    let citation = (record.doi(), record.pmid(), record.year(), record.journal(), record.authors());
                    writeln!(stdout(), "{}", serde_json::json!([record.id, record.title, record.text, citation]))?;
                }
                Err(error) => eprintln!("{error}"),
            }
        }
        let read = results.iter().flatten().count();
        let with_abstract = results.iter().flatten().filter(|record| record.text.is_some()).count();
        eprintln!("{read} read, {with_abstract} with an abstract, in {elapsed:.0?}");
        failed |= read < results.len();
    }
    if failed { Err("some records could not be read".into()) } else { Ok(()) }
}
