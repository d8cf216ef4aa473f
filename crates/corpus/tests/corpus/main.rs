//! Raw files to a corpus, and a corpus to shards. The command line's tests have all that needs the dictionary.

mod files;
mod sentences;
mod shards;

use std::fs;

use imrad_corpus::text::{HeldOut, Inputs, Report, build};

struct Built {
    text: String,
    report: Report,
    skipped: Vec<String>,
}

/// The corpus of a folder with these files.
fn corpus_without(files: &[(&str, &[u8])], held_out: &HeldOut) -> Built {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let (mut text, mut skipped) = (Vec::new(), Vec::new());
    let inputs = Inputs { paths: &[folder.path().into()], output: None, held_out };
    let report = build(inputs, &mut text, |_, problems| skipped.extend_from_slice(problems)).unwrap();
    Built { text: String::from_utf8(text).unwrap(), report, skipped }
}

#[track_caller]
fn corpus(bytes: impl AsRef<[u8]>) -> String {
    let built = corpus_without(&[("file", bytes.as_ref())], &HeldOut::default());
    assert_eq!(built.skipped, [""; 0]);
    built.text
}

fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
