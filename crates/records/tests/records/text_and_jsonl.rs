use std::assert_matches;
use std::io::Write;

use imrad_records::read::{LONGEST_LINE, records};
use imrad_records::write::{Format, Legend, Writer};
use imrad_records::{LONGEST_ABSTRACT, LabelledRecord, Labelling, Record, Sentence, Source};
use proptest::prelude::*;

use crate::{abstracts as read, seeded};

fn written(record: Record, labelling: Labelling, format: Format) -> String {
    let mut out = Vec::new();
    Writer::new(&mut out, format, Legend::default()).write(&LabelledRecord::new(record, labelling, "m")).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn every_way_of_saving_gives_the_same_text() {
    let text = "Ménière’s disease was “rare” in the café study.";
    for file in [text.to_string(), format!("\r\n{{\"Abstract\": \"{text}\"}}\r\n\r\n")] {
        let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{file}").encode_utf16().flat_map(bytes).collect();
        let windows = |c| "’“”".chars().position(|quote| quote == c).map_or(c as u8, |index| 0x92 + index as u8);
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(file.as_bytes()).unwrap();
        let forms: [Vec<u8>; 6] = [
            file.clone().into(),
            format!("\u{feff}{file}").into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
            file.chars().map(windows).collect(),
            gzip.finish().unwrap(),
        ];
        for bytes in forms {
            assert_eq!(read(&bytes), [Ok(Some(text.into()))]);
        }
    }
}

#[test]
fn the_first_accent_may_be_far_down() {
    let file = ["id,abstract\n", &"1,Plain.\n".repeat(50_000)].concat();
    let file = [file.as_bytes(), b"2,M\xe9ni\xe8re\x92s disease was rare in the caf\xe9 study.\n"].concat();
    assert_eq!(read(&file)[50_000], Ok(Some("Ménière’s disease was rare in the café study.".into())));
}

#[test]
fn line_ends_comments_and_fences_change_no_record() {
    let clean = "{\"abstract\": \"One.\"}\n{\"abstract\": \"Two.\"}\n";
    for file in [clean.replace('\n', "\r"), format!("// exported today\n{clean}"), format!("```jsonl\n{clean}```\n")] {
        assert_eq!(read(file.as_bytes()), [Ok(Some("One.".into())), Ok(Some("Two.".into()))], "{file}");
    }
}

#[test]
fn text_that_opens_with_a_bracket_is_plain() {
    for text in ["{Sic} it goes.", "[Purpose] To see.\n\n\nMore.\n", ""] {
        assert_eq!(read(text.as_bytes()), [Ok(Some(text.into()))]);
    }
}

#[test]
fn a_bad_line_loses_no_other() {
    let long = format!("{{\"abstract\": \"{}\"}}", "a".repeat(LONGEST_LINE));
    let deep = format!("{{\"a\": {}", "[".repeat(100_000));
    for (line, problem) in [
        ("{\"abstract\": \"cut", "not a JSON object"),
        ("{\"abstract\": 3}", "`abstract` must be a string"),
        (&long, "limit of 16 MiB"),
        (&deep, "recursion limit"),
    ] {
        let results = read(format!("{{\"id\": 1}}\n{line}\n{{\"abstract\": \"Last.\"}}").as_bytes());
        assert_eq!((&results[0], &results[2]), (&Ok(None), &Ok(Some("Last.".into()))));
        let error = results[1].as_ref().unwrap_err();
        assert!(error.starts_with("line 2: ") && error.contains(problem), "{error}");
    }
}

#[test]
fn other_files_are_refused_by_name() {
    let long = "word\n".repeat(LONGEST_ABSTRACT / 4);
    for (bytes, problem) in [
        (&b"[\n  {\"abstract\": \"A.\"}\n]"[..], "not one object on each line"),
        (b"{\n  \"abstract\": \"A.\"\n}", "not one object on each line"),
        (b"%PDF-1.7\n1 0 obj", "not text"),
        (b"PK\x03\x04\0\0", "not text"),
        (long.as_bytes(), "limit of 1000000 characters"),
    ] {
        assert_matches!(&read(bytes)[..], [Err(error)] if error.contains(problem), "{problem}");
    }
}

#[test]
fn jsonl_keeps_other_fields_and_replaces_old_labels() {
    let line = br#"{"year": 2020, "id": 7, "abstract": null, "sentences": [1], "tags": ["a"]}"#;
    let record = records(&line[..], None).unwrap().next().unwrap().unwrap();
    assert_eq!(
        written(record, Labelling::default(), Format::Jsonl).trim(),
        r#"{"id":"7","title":null,"abstract":null,"year":2020,"tags":["a"],"sentences":[],"imrad_model":"m"}"#
    );
}

#[test]
fn text_output_marks_doubt_and_passes_no_control_characters() {
    let text = "It\n\u{1b}[2Jworked.".into();
    let sentence = Sentence {
        start: 0,
        end: 14,
        text,
        role: Some("results".into()),
        confidence: Some(0.5),
        source: Source::Model,
    };
    let out = written(
        Record::default(),
        Labelling { sentences: vec![sentence], ..Labelling::default() },
        Format::Text { coloured: false },
    );
    assert_eq!(out, "results?     It [2Jworked.\n");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn jsonl_output_reads_back(id: Option<String>, title: Option<String>, text: Option<String>) {
        let record = Record { id, title, text, ..Record::default() };
        let line = written(record.clone(), Labelling::default(), Format::Jsonl);
        let back = records(line.as_bytes(), None).unwrap().next().unwrap().unwrap();
        prop_assert_eq!((back.id, back.title, back.text), (record.id, record.title, record.text));
    }

    #[test]
    fn any_bytes_give_a_record_or_an_error(bytes: Vec<u8>) {
        prop_assert!(!read(&bytes).is_empty());
    }
}
