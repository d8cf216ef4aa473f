//! `imrad label` on whole searches. The tests of `imrad-records` cover each format's details.

use std::fs::File;

use serde_json::{Value, json};

use crate::{Desk, column, fixture, json_lines};

/// A desk with every import case on it, their names, and all their titles and abstracts.
fn desk_with_cases() -> (Desk, String, Vec<Value>) {
    let read = |name: &str| std::fs::read(fixture(&format!("imports/{name}"))).unwrap();
    let cases: serde_json::Map<String, Value> = serde_json::from_slice(&read("expected.json")).unwrap();
    let desk = Desk::new();
    cases.keys().for_each(|name| desk.write(name, read(name)));
    let expected = cases.values().flat_map(|records| records.as_array().unwrap().clone()).collect();
    (desk, Vec::from_iter(cases.keys().cloned()).join(" "), expected)
}

fn text(desk: &Desk, name: &str) -> String {
    String::from_utf8(desk.read(name)).unwrap()
}

#[test]
fn files_of_every_format_are_labelled_in_order_and_accounted_for() {
    let (desk, files, expected) = desk_with_cases();
    let output = desk.run(&format!("label {files} scopus.csv --format jsonl"), "");
    let tally = "41 records read: 29 labelled, 12 with no abstract; 3 duplicates; 0 unreadable\n";
    assert_eq!((output.status.code(), str::from_utf8(&output.stderr).unwrap()), (Some(0), tally));
    let records = json_lines(str::from_utf8(&output.stdout).unwrap());
    let found = records.iter().map(|record| json!({ "title": record["title"], "abstract": record["abstract"] }));
    assert_eq!(Vec::from_iter(found.take(expected.len())), expected);
    assert_eq!(records[38]["imrad_duplicate_of"]["shared"], "DOI 10.5555/case.1022");
    assert!(records.iter().all(|record| record["imrad_model"].as_str().unwrap().starts_with("roles.safetensors")));
}

#[test]
fn the_extension_chooses_the_format_unless_one_is_named() {
    let (desk, ..) = desk_with_cases();
    for (options, name, start) in [
        ("", "out.CSV", "\u{feff}Authors,Author full names,"),
        ("", "out.ris", "TY  - JOUR\r\n"),
        ("", "out.htm", "<!doctype html>"),
        ("", "out.txt", "2-s2.0-85099002882  Shade"),
        ("--format jsonl", "named.csv", "{\"id\":"),
    ] {
        desk.ok(&format!("label scopus.csv {options} -o {name}"), "");
        assert!(text(&desk, name).starts_with(start), "{name}");
    }
    desk.fails("label scopus.csv -o out.xlsx", "does not write .xlsx");
    assert_eq!(desk.ok("label --format csv", &text(&desk, "scopus.csv")), text(&desk, "out.CSV"));
    assert_eq!(desk.ok("label out.CSV --format csv", ""), text(&desk, "out.CSV"));
}

#[test]
fn a_doubtful_column_names_the_option() {
    let desk = Desk::new();
    desk.write("in.csv", "id,summary,description\n1,Pain fell.,We randomised 80 adults.\n");
    desk.fails("label in.csv -o out.csv", r#""summary", "description"; name the abstract's with --column"#);
    assert!(!desk.path("out.csv").exists());
    let output = desk.ok("label in.csv --column description --format jsonl", "");
    assert_eq!(json_lines(&output)[0]["abstract"], "We randomised 80 adults.");
}

#[test]
fn the_file_behind_standard_input_is_not_overwritten() {
    let (desk, ..) = desk_with_cases();
    let before = desk.read("scopus.csv");
    crate::fails(
        desk.command("label -o scopus.csv").stdin(File::open(desk.path("scopus.csv")).unwrap()),
        "also an input",
    );
    assert_eq!(desk.read("scopus.csv"), before);
}

#[test]
fn a_corrected_export_keeps_its_corrections_and_trains() {
    let (desk, files, _) = desk_with_cases();
    let mut records = json_lines(&desk.ok(&format!("label {files} --format jsonl"), ""));
    records[0]["imrad_mark"] = json!("include");
    records[0]["sentences"][0]["role"] = json!("other");
    records[0]["sentences"][0]["source"] = json!("user");
    desk.write("edited.jsonl", String::from_iter(records.iter().map(|record| format!("{record}\n"))));
    desk.ok("label edited.jsonl -o again.jsonl", "");
    let first = json_lines(&text(&desk, "again.jsonl")).remove(0);
    assert_eq!(json!([first["imrad_mark"], column(&first, "role")[0]]), json!(["include", "other"]));
    desk.ok(&format!("train --encoder {} --train again.jsonl --epochs 1 --out run", fixture("tiny-electra")), "");
    assert!(desk.ok("label scopus.csv --model run --format ris", "").contains("N1  - imrad_model: run"));
}

#[test]
#[ignore = "needs Python; `cargo xtask test --full` runs it"]
fn rispy_and_pandas_read_the_exports_whole() {
    let (desk, files, _) = desk_with_cases();
    for extension in ["jsonl", "ris", "csv"] {
        desk.ok(&format!("label {files} -o out.{extension}"), "");
    }
    let mut python = std::process::Command::new(std::env::var("IMRAD_PYTHON").unwrap());
    crate::succeeds(python.arg(fixture("../parity/exports.py")).arg(desk.path("out")));
}
