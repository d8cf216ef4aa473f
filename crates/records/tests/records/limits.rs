use std::assert_matches;
use std::io::{Cursor, Read, Write};

use imrad_records::read::LONGEST_RECORD;
use zip::write::SimpleFileOptions;

use crate::{abstracts, article, fixture, texts};

#[track_caller]
fn assert_refused(bytes: &[u8], problem: &str) {
    let results = abstracts(bytes);
    assert_matches!(&results[..], [Err(error)] if error.contains(problem));
}

#[test]
fn a_record_past_a_limit_is_refused_and_the_next_is_read() {
    let huge = format!("   {}\n", "a".repeat(1 << 16)).repeat(LONGEST_RECORD >> 16);
    let xml = |text: &str| article(&format!("<AbstractText>{text}</AbstractText>"));
    let doubled = String::from_iter((0..30).map(|level| format!("@string{{s{} = s{level} # s{level}}}\n", level + 1)));
    for (file, problem) in [
        (format!("TY  - JOUR\nAB  - \n{huge}ER  -\nTY  - JOUR\nAB  - Last.\nER  -"), "limit of 16 MiB"),
        (format!("PMID- 1\nAB  - \n{huge}\nPMID- 2\nAB  - Last."), "limit of 16 MiB"),
        (format!("@misc{{a,\nabstract={{{huge}}}}}\n@misc{{b, abstract={{Last.}}}}"), "limit of 16 MiB"),
        (format!("@string{{s0 = {{ha}}}}\n{doubled}@misc{{b, abstract={{Last.}}}}"), "limit of 16 MiB"),
        (format!("id,abstract\n1,{}\n2,Last.", "a".repeat(LONGEST_RECORD)), "limit of 16 MiB"),
        (xml(&huge) + &xml("Last."), "limit of 16 MiB"),
        (xml(&"<i>".repeat(100_000)) + &xml("Last."), "limit of 128 levels"),
        (xml(&format!("<{}/>", "a".repeat(1000))) + &xml("Last."), "limit of 128 bytes"),
    ] {
        let results = abstracts(file.as_bytes());
        assert!(
            matches!(&results[..], [Err(error), .., Ok(Some(last))] if error.contains(problem) && last == "Last."),
            "{:.80}",
            file
        );
    }
}

#[test]
fn xml_that_declares_entities_or_is_not_pubmeds_is_refused() {
    let laughs = r#"<?xml version="1.0"?><!DOCTYPE a [<!ELEMENT a ANY><!ENTITY a "ha"><!ENTITY b "&a;&a;">]>"#;
    assert_refused((laughs.to_string() + &article("<AbstractText>&b;</AbstractText>")).as_bytes(), "declares entities");
    assert_refused(b"<?xml version=\"1.0\"?>\n<xml><records>", "not PubMed's: it opens with <xml>");
    assert_refused(format!("title,abstract{}\n", ",x".repeat(20_000)).as_bytes(), "limit of 16384");
}

/// Each would take hours, or the stack, if the work grew with the square of the input or with its depth.
#[test]
fn hostile_text_takes_time_in_step_with_its_length() {
    let many = |unit: &str| unit.repeat(300_000);
    assert_eq!(texts(format!("@misc{{a, abstract={}deep{}}}", many("{"), many("}"))), ["deep"]);
    assert_eq!(texts(many("@misc{a,}")).len(), 300_000);
    for unit in ["<", "<b>", "<b>a</b>", "&a", "$1 ", "<title>"] {
        assert!(texts(format!("@misc{{a, abstract={{{}end}}}}", many(unit)))[0].ends_with("end"), "{unit}");
    }
    assert!(texts(article(&format!("<AbstractText>{}end</AbstractText>", many(">"))))[0].ends_with("end"));
    assert_eq!(texts(article(&format!("<AbstractText Label=\"{}\">end</AbstractText>", many("<!--")))), ["end"]);
    assert_eq!(abstracts(format!("id,abstract\n{}\n1,Last.", many("\"a \"b,")).as_bytes()).len(), 2);
}

/// The fixture, with `change` made to the XML of its second sheet.
pub fn workbook(change: impl Fn(String) -> String) -> Vec<u8> {
    let mut source = zip::ZipArchive::new(Cursor::new(fixture("workbook.xlsx"))).unwrap();
    let mut copy = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..source.len() {
        let (mut part, mut xml) = (source.by_index(index).unwrap(), String::new());
        part.read_to_string(&mut xml).unwrap();
        let name = part.name().unwrap().to_string();
        copy.start_file(&name, SimpleFileOptions::default()).unwrap();
        copy.write_all(if name.ends_with("sheet2.xml") { change(xml) } else { xml }.as_bytes()).unwrap();
    }
    copy.finish().unwrap().into_inner()
}

#[test]
fn a_zip_bomb_is_refused_whatever_size_it_states() {
    for (stated, problem) in [(3u32 << 30, "limit of 512 MiB"), (10, "nor a whole .xlsx")] {
        let mut bytes = fixture("workbook.xlsx");
        let directory = bytes.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
        bytes[directory + 24..][..4].copy_from_slice(&stated.to_le_bytes());
        assert_refused(&bytes, problem);
    }
}

#[test]
fn a_far_cell_costs_no_more_than_its_row() {
    let with_rows = |rows: &str| workbook(|xml| xml.replace("</sheetData>", &format!("{rows}</sheetData>")));
    let far = |row: usize| format!(r#"<row r="{row}"><c r="XFD{row}"><v>1</v></c></row>"#);
    assert_eq!(texts(with_rows(&far(1_048_576))).len(), 4);
    assert_refused(&with_rows(&String::from_iter((10..5000).map(far))), "limit of 512 MiB");
}
