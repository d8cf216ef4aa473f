use std::io::{Cursor, Write};

use flate2::write::GzEncoder;
use imrad_corpus::text::HeldOut;
use unicode_normalization::UnicodeNormalization;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::{corpus, corpus_without};

const PATENT: &str = include_str!("../../../../tests/fixtures/korean/patent.xml");
const EXPECTED: &str = include_str!("../../../../tests/fixtures/korean/patent.txt");

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut out = GzEncoder::new(Vec::new(), Default::default());
    out.write_all(bytes).and_then(|()| out.finish()).unwrap()
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut out = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        out.start_file(*name, SimpleFileOptions::default()).unwrap();
        out.write_all(bytes).unwrap();
    }
    out.finish().unwrap().into_inner()
}

fn euc_kr(label: &str) -> Vec<u8> {
    encoding_rs::EUC_KR.encode(&PATENT.replace("UTF-8", label)).0.into()
}

#[test]
fn a_patent_gives_its_sixteen_fields_and_an_account_of_the_rest() {
    let built = corpus_without(&[("a.xml", PATENT.as_bytes())], &HeldOut::default());
    assert_eq!(built.text, EXPECTED);
    let report = built.report.to_string();
    let rows = Vec::from_iter(report.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")));
    assert_eq!(rows.iter().skip(3).take_while(|row| !row.is_empty()).count(), 16, "{report}");
    for row in ["in markup 1 19", "labels in text 1 6", "a word 1 4", "special characters 1 1", "or fewer 1 5"] {
        assert!(rows.iter().any(|line| line.ends_with(row)), "{row}: {report}");
    }
}

#[test]
fn however_it_was_saved_it_gives_the_same() {
    let utf_16 =
        format!("\u{feff}{}", PATENT.replace("UTF-8", "UTF-16")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let others = [("a.TIF", &b"II*\0"[..]), ("__MACOSX/._a.xml", b"\0"), ("a.xml", PATENT.as_bytes())];
    let ways = [
        euc_kr("EUC-KR"),
        euc_kr("cp949"),
        utf_16,
        format!("\u{feff}{}", PATENT.replace("UTF-8", "EUC-KR")).into(),
        format!("\n{}", PATENT.replace('\n', "\r\n")).into(),
        PATENT.nfd().collect::<String>().into(),
        PATENT.split_once('\n').unwrap().1.into(),
        PATENT.replace("invention-title", "kr:InventionTitle").into(),
        gzip(&euc_kr("euc-kr")),
        zip(&others),
        gzip(&zip(&[("inner.zip", &zip(&[("a.xml.gz", &gzip(PATENT.as_bytes()))]))])),
    ];
    for (index, bytes) in ways.iter().enumerate() {
        assert_eq!(corpus(bytes), EXPECTED, "way {index}");
    }
}

#[test]
fn what_is_broken_is_named_and_the_rest_is_kept() {
    let cut = &PATENT[..PATENT.find("<claims>").unwrap()];
    let weekly = [PATENT.repeat(40), cut.into(), PATENT.into()].concat();
    let deep = (0..5).fold(PATENT.as_bytes().into(), |inner: Vec<u8>, _| zip(&[("in.zip", &inner)]));
    let files: [(&str, &[u8], &str); 7] = [
        ("1.xml", weekly.as_bytes(), "document 41: it ends inside an element"),
        ("2.xml", &euc_kr("UTF-8"), "it is not all in UTF-8"),
        ("3.xml", b"<a><p>This is XML of some other kind.</p></a>", "it has none of a patent's fields"),
        (
            "4.zip",
            &zip(&[("b.xml", b"<abstract><p>Its tags do not match.</b></abstract>")]),
            "b.xml: it is not well-formed",
        ),
        ("5.zip", &deep, "nest deeper"),
        ("6.jsonl", b"{\"text\": \"Short.\"}\n{oops\n", "line 2"),
        ("7.bin", b"\0\x01\n\0", "not text"),
    ];
    let built = corpus_without(&files.map(|(name, bytes, _)| (name, bytes)), &HeldOut::default());
    assert_eq!(built.text, [EXPECTED; 41].join("\n"));
    assert_eq!((built.skipped.len(), built.report.skipped, built.report.documents), (7, 7, 42), "{:?}", built.skipped);
    for (said, (name, _, problem)) in built.skipped.iter().zip(files) {
        assert!(said.contains(name) && said.contains(problem), "{said}");
    }
}

#[test]
fn the_usptos_headings_part_its_description() {
    let grant = r#"<us-patent-grant><patcit><document-id><name>Nobody at all, of Nowhere</name></document-id></patcit>
        <description><heading>BACKGROUND OF THE INVENTION</heading><p>Stands for pots, e.g. trivets, are rigid.</p>
        <heading>DETAILED DESCRIPTION</heading><p>As <figref>FIG. 1</figref> shows, the leg <b>10</b> folds&mdash;flat.
        <?in-line-formulae end="lead"?>x &lt; y<?in-line-formulae end="tail"?></p></description>
        <claims><claim><claim-text>A stand with:<claim-text>a plate; and</claim-text><claim-text>a leg.</claim-text></claim-text></claim></claims>
        </us-patent-grant>"#;
    let expected = "Stands for pots, e.g. trivets, are rigid.\n\nAs FIG. 1 shows, the leg 10 folds—flat.\n\nA stand with: a plate; and a leg.\n";
    assert_eq!(corpus(grant), expected);
}

#[test]
fn other_kinds_of_file_give_their_sentences() {
    let (first, second) = ("Yoga eased back pain.", "Sleep did not change.");
    let (together, apart) = (format!("{first}\n{second}\n"), format!("{first}\n\n{second}\n"));
    let cases = [
        (format!("Yoga eased\nback pain. {second}"), &together),
        (format!("{first}\n\n\n{second}\n\n"), &apart),
        (format!("{{\"abstract\": \"{second}\", \"id\": 1, \"title\": \"{first}\"}}"), &apart),
        (format!("{{\"claims\": [\"{first}\", \"{second}\"], \"applicant\": \"Not a field of the text\"}}"), &together),
        (format!("{{\"text\": \"{first}\"}}\n{{\"text\": \"{second}\"}}"), &apart),
        (format!("TY  - JOUR\nTI  - {first}\nAB  - {second}\nER  -\n"), &apart),
        (format!("title,abstract\n{first},{second}\n"), &apart),
        (format!("###1\nMETHODS\t{first}\nRESULTS\t{second}\n"), &together),
        (
            format!("<doc id=\"1\" title=\"A long enough title\">\n{first}\n</doc>\n<doc id=\"2\">\n{second}\n</doc>"),
            &apart,
        ),
        (
            format!(
                "번호¶초록\n1¶<summary><p>{first}</p></summary>\n2¶<claim><claim-text>{second}</claim-text></claim>"
            ),
            &apart,
        ),
    ];
    for (file, expected) in cases {
        assert_eq!(corpus(&file), *expected, "{file}");
    }
}

#[test]
fn a_large_text_keeps_its_order_and_its_fields() {
    let line = |number: usize| {
        format!("{number}번째 문장은 이렇게 끝이 난다.\n{}", if number.is_multiple_of(97) { "\n" } else { "" })
    };
    let text = String::from_iter((1..20_000).map(line));
    assert!(corpus(&text) == text);
}

#[test]
fn held_out_sentences_stay_out_however_they_are_spaced() {
    let text = "본 발명은 받침대에 관한 것이다. 다리는 대나무로 만들어진다.";
    let built = corpus_without(&[("a", text.as_bytes())], &HeldOut::new("본 발명은, 받침대에 관한것이다\n"));
    assert_eq!(built.text, "다리는 대나무로 만들어진다.\n");
}
