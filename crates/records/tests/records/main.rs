mod exports;
mod imports;
mod limits;
mod properties;
mod tables;
mod text_and_jsonl;

use imrad_records::Record;
use imrad_records::read::records;
use proptest::test_runner::{Config, RngSeed};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("../../tests/fixtures/imports/{name}")).unwrap()
}

/// Each import case's name, and the title and abstract of its records.
fn cases() -> serde_json::Map<String, serde_json::Value> {
    serde_json::from_slice(&fixture("expected.json")).unwrap()
}

/// Each record, or the error in its place.
fn results(bytes: &[u8], column: Option<&str>) -> Vec<Result<Record, String>> {
    match records(bytes, column) {
        Ok(records) => records.map(|record| record.map_err(|error| error.to_string())).collect(),
        Err(error) => vec![Err(error.to_string())],
    }
}

fn abstracts(bytes: &[u8]) -> Vec<Result<Option<String>, String>> {
    results(bytes, None).into_iter().map(|record| record.map(|record| record.text)).collect()
}

/// The records of a file that has no bad one.
#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Vec<Record> {
    let all: Result<_, _> = results(bytes.as_ref(), None).into_iter().collect();
    all.unwrap_or_else(|error| panic!("{error} in {}", String::from_utf8_lossy(bytes.as_ref())))
}

#[track_caller]
fn texts(bytes: impl AsRef<[u8]>) -> Vec<String> {
    read(bytes).into_iter().map(|record| record.text.unwrap_or_default()).collect()
}

/// A PubMed article around the content of its `Abstract`.
fn article(sections: &str) -> String {
    format!("<PubmedArticle><Article><Abstract>{sections}</Abstract></Article></PubmedArticle>")
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
