use imrad_records::write::{self, Format, Legend};
use imrad_records::{Duplicate, Entity, LabelledRecord, Labelling, Mark, Record, Sentence, Source, Tally};
use serde_json::{Value, json};

use crate::{cases, fixture, read};

const ROLES: [&str; 2] = ["aim", "finding"];

/// A model that calls the first sentence the aim.
pub fn label(record: Record) -> LabelledRecord {
    let Some(text) = &record.text else { return LabelledRecord::new(record, Labelling::no_abstract(), "tiny") };
    let point = |byte| text[..byte].chars().count();
    let sentences = imrad_text::sentences(text).into_iter().enumerate().map(|(index, sentence)| Sentence {
        start: point(sentence.span.start),
        end: point(sentence.span.end),
        text: text[sentence.span].into(),
        role: Some(ROLES[index.min(1)].into()),
        confidence: Some(0.9),
        source: Source::Model,
    });
    let labelling = Labelling { sentences: sentences.collect(), ..Labelling::default() };
    LabelledRecord::new(record, labelling, "tiny")
}

fn labelled(file: impl AsRef<[u8]>) -> Vec<LabelledRecord> {
    read(file).into_iter().map(label).collect()
}

fn every_case() -> Vec<LabelledRecord> {
    cases().keys().flat_map(|name| labelled(fixture(name))).collect()
}

pub fn export(records: &[LabelledRecord], format: Format) -> String {
    let has_entities = records.iter().any(|record| record.labelling.entities.is_some());
    let entity_types = if has_entities { vec!["Task".into(), "Method".into()] } else { Vec::new() };
    let legend = Legend { model: "tiny".into(), roles: ROLES.map(String::from).into(), entity_types };
    String::from_utf8(write::all(Vec::new(), format, legend, records).unwrap()).unwrap()
}

fn rows(csv: &str) -> Vec<Vec<String>> {
    csv::ReaderBuilder::new().has_headers(false).from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
}

/// Marked, flagged, corrected, and with entities.
fn reviewed() -> Vec<LabelledRecord> {
    let mut records = labelled("TY  - JOUR\nTI  - Yoga\nAB  - We tried yoga. Pain fell.\nN1  - Mine\nER  -");
    let entity = Entity { start: 9, end: 13, text: "yoga".into(), kind: "Method".into(), confidence: 0.8 };
    records[0].labelling.entities = Some(vec![entity.clone(), entity]);
    records[0].labelling.sentences[1].correct("aim");
    records[0].mark = Some(Mark::Maybe);
    records[0].duplicate_of = Some(Duplicate { record: 3, shared: "PMID 7".into() });
    records
}

#[test]
fn every_export_holds_the_model_and_the_users_work() {
    let ris = [
        "TY  - JOUR",
        "TI  - Yoga",
        "AB  - We tried yoga. Pain fell.",
        "N1  - Mine",
        "N1  - imrad_abstract: AIM: We tried yoga. Pain fell.",
        "N1  - imrad_entities_Method: yoga",
        "N1  - imrad_mark: maybe",
        "N1  - imrad_duplicate_of: record 3 (PMID 7)",
        "N1  - imrad_corrections: aim: Pain fell.",
        "N1  - imrad_model: tiny",
        "ER  - \r\n\r\n",
    ];
    assert_eq!(export(&reviewed(), Format::Ris), ris.join("\r\n"));
    assert_eq!(
        export(&reviewed(), Format::Csv),
        "\u{feff}id,title,authors,year,journal,doi,pmid,abstract,imrad_aim,imrad_finding,imrad_entities_Task,\
         imrad_entities_Method,imrad_mark,imrad_duplicate_of,imrad_corrections,imrad_warning,imrad_model,TY,N1\r\n\
         ,Yoga,,,,,,We tried yoga. Pain fell.,We tried yoga. Pain fell.,,,yoga,maybe,record 3 (PMID 7),aim: Pain fell.,,tiny,JOUR,Mine\r\n"
    );
    assert_eq!(
        export(&reviewed(), Format::Text { coloured: false }),
        "Yoga\nmark: maybe\nduplicate of: record 3 (PMID 7)\naim          We tried yoga.\naim*         Pain fell.\nMethod: yoga\n"
    );
    let line: Value = serde_json::from_str(&export(&reviewed(), Format::Jsonl)).unwrap();
    let ours = json!([
        line["imrad_mark"],
        line["imrad_duplicate_of"]["record"],
        line["imrad_model"],
        line["sentences"][1]["source"]
    ]);
    assert_eq!(ours, json!(["maybe", 3, "tiny", "user"]));
    let html = export(&reviewed(), Format::Html);
    for part in [
        "<b>tiny</b>",
        ">maybe<",
        "Duplicate of record 3",
        "\"corrected\">Pain fell.",
        "<td></td><td>yoga</td></tr>",
        "<dd>Mine",
    ] {
        assert!(html.contains(part), "{part}");
    }
}

#[test]
fn an_export_read_again_keeps_the_users_work_and_piles_nothing_up() {
    let mut records = every_case();
    records[0].mark = Some(Mark::Exclude);
    records[2].labelling.sentences[1].correct("a role of my own");
    for format in [Format::Jsonl, Format::Csv, Format::Ris] {
        let again = labelled(export(&records, format));
        assert_eq!(again.len(), records.len());
        for (again, first) in again.iter().zip(&records) {
            assert_eq!((again.mark, &again.labelling), (first.mark, &first.labelling), "{format:?}");
            let citation =
                |record: &Record| (record.title.clone(), record.doi(), record.pmid(), record.year(), record.authors());
            assert_eq!(citation(&again.record), citation(&first.record), "{format:?}");
        }
        let (first, second) = (export(&records, format), export(&again, format));
        if format == Format::Csv {
            let names = |csv: &str| Vec::from_iter(std::collections::BTreeSet::from_iter(rows(csv).remove(0)));
            assert_eq!(names(&second), names(&first));
        } else {
            assert_eq!(second, first);
        }
    }
}

#[test]
fn a_correction_lapses_when_its_sentence_changes() {
    let edited = export(&reviewed(), Format::Jsonl).replacen("Pain fell.", "Pain rose.", 1);
    let sentence = labelled(edited).remove(0).labelling.sentences.remove(1);
    assert_eq!((sentence.role.as_deref(), sentence.source), (Some("finding"), Source::Model));
}

#[test]
fn what_a_user_typed_among_our_notes_and_columns_is_kept() {
    let merged = labelled("TY  - JOUR\nN1  - <p>imrad_mark: Include</p>\nMine\nimrad_model: old\nER  -").remove(0);
    assert_eq!((merged.mark, merged.record.fields[1].1.as_str()), (Some(Mark::Include), "Mine"));
    let typed = labelled("title,abstract,imrad_mark,imrad_model\nT,A.,ask Ito,old\n");
    assert_eq!(rows(&export(&typed, Format::Csv))[1][..3], ["T", "A.", "ask Ito"]);
}

#[test]
fn every_value_of_the_source_reaches_every_export() {
    for record in every_case() {
        for format in [Format::Jsonl, Format::Csv, Format::Ris, Format::Html] {
            let out = export(std::slice::from_ref(&record), format);
            // Lists are split and markup is resolved, so look for the words.
            let values = record.record.fields.iter().filter(|field| !field.1.contains(['<', '\\', '{']));
            for word in values.flat_map(|field| field.1.split(|c: char| !c.is_alphanumeric())) {
                assert!(out.contains(word), "{word} in {out}");
            }
        }
    }
}

#[test]
fn another_format_becomes_sensible_ris() {
    let ris = export(&labelled(fixture("pubmed-wrapped.nbib"))[1..2], Format::Ris);
    for line in ["TY  - JOUR", "AU  - Tessandier, Luc", "PY  - 2018", "SP  - 106", "EP  - 108", "KW  - Humans"] {
        assert!(ris.lines().any(|written| written == line), "{line} in {ris}");
    }
    assert!(ris.contains("\nN1  - OWN: NLM | STAT: MEDLINE | DP: 2018 Mar | "), "{ris}");
    assert_eq!(ris.matches("Weekend staffing").count(), 1);
}

#[test]
fn a_table_keeps_its_own_columns_and_no_cell_is_a_formula() {
    let table = labelled("=Name,Abstract,n\n@SUM(1),=1+1 is two.,-3.5\n \t+cmd,'=Kept.,-2+3\n");
    let csv = export(&table, Format::Csv);
    let starts = Vec::from_iter(rows(&csv).into_iter().map(|row| row[..4].join("|")));
    assert_eq!(
        starts,
        [
            "'=Name|Abstract|n|imrad_aim",
            "'@SUM(1)|'=1+1 is two.|-3.5|'=1+1 is two.",
            "' \t+cmd|''=Kept.|'-2+3|''=Kept."
        ]
    );
    assert_eq!(labelled(csv), table);
}

#[test]
fn a_cell_too_long_for_a_spreadsheet_goes_on_in_another_column() {
    let table = labelled(format!("title,abstract,references\nT,A.,{}\n", "é=".repeat(40_000)));
    let csv = export(&table, Format::Csv);
    assert!(rows(&csv).concat().iter().all(|cell| cell.encode_utf16().count() <= 32_767));
    assert_eq!(labelled(csv), table);
}

#[test]
fn markup_stays_text_in_html() {
    let attack = "</td><script>alert(1)</script>\"><img src=x>";
    let line =
        json!({ "title": attack, "abstract": attack, attack: attack, "authors": attack, "doi": "10.5555/\"><img>" });
    let html = export(&labelled(line.to_string()), Format::Html);
    assert!(!html.contains("<script") && !html.contains("<img"));
    assert!(html.contains("rel=\"noreferrer\">&lt;/td&gt;&lt;script&gt;alert(1)"));
}

#[test]
fn no_records_still_make_a_whole_file() {
    assert_eq!(rows(&export(&[], Format::Csv)).len(), 1);
    assert!(export(&[], Format::Html).ends_with("<p>0 records.</p>\n</html>\n"));
}

#[test]
fn a_record_is_stored_and_restored_without_loss() {
    let deep = format!("{{\"abstract\": \"A.\", \"origin\": {}{}}}", "[".repeat(126), "]".repeat(126));
    for record in every_case().into_iter().chain(reviewed()).chain(labelled(deep)) {
        assert_eq!(serde_json::from_str::<LabelledRecord>(&serde_json::to_string(&record).unwrap()).unwrap(), record);
    }
}

#[test]
fn the_tally_accounts_for_every_record() {
    let mut records = [labelled(fixture("scopus.csv")), reviewed()].concat();
    records[0].labelling = Labelling::warning("Not English.");
    let mut tally = Tally { unreadable: 2, ..Tally::default() };
    records.iter().for_each(|record| tally.add(record));
    let expected =
        "4 records read: 2 labelled, 1 with no abstract, 1 with a warning and no roles; 1 duplicate; 2 unreadable";
    assert_eq!(tally.to_string(), expected);
}
