use imrad_records::write::Format;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::exports::{export, label};
use crate::limits::workbook;
use crate::{article, cases, fixture, read, results, seeded, texts};

/// Words with the characters that each format gives a meaning, though none makes markup.
fn words() -> impl Strategy<Value = Vec<String>> {
    let word = "[a-zé患😀]{1,6}([,;|\"%@=#:.]|<[0-9]|>|& )?[a-z]";
    proptest::collection::vec(word, 1..12)
        .prop_map(|words| format!("We saw {}", words.join(" ")).split(' ').map(String::from).collect())
}

fn abstracts() -> impl Strategy<Value = Vec<Vec<String>>> {
    proptest::collection::vec(words(), 1..5)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn wrapped_text_reads_back_from_each_format(abstracts in abstracts(), width in 1..6usize, end in select(&["\n", "\r\n", "\r"][..])) {
        type Entry = fn(String) -> String;
        let formats: [(&str, Entry); 6] = [
            ("\n", |text| format!("TY  - JOUR\nAB  - {text}\nER  - \n")),
            ("\n      ", |text| format!("PMID- 1\nAB  - {text}\n\n")),
            ("\n", |text| format!("%0 Book\n%X {text}\n\n")),
            ("\n   ", |text| format!("PT J\nAB {text}\nER\n")),
            ("\n  ", |text| format!("@article{{key,\n  abstract = {{{}}},\n}}\n", text.replace('&', "\\&"))),
            ("\n", |text| article(&format!("<AbstractText>{}</AbstractText>", html_escape::encode_text(&text)))),
        ];
        for (wrap, record) in formats {
            let wrapped = |words: &Vec<String>| Vec::from_iter(words.chunks(width).map(|line| line.join(" "))).join(wrap);
            let file = String::from_iter(abstracts.iter().map(wrapped).map(record)).replace('\n', end);
            prop_assert_eq!(texts(file), Vec::from_iter(abstracts.iter().map(|words| words.join(" "))));
        }
    }

    #[test]
    fn any_table_that_the_csv_crate_writes_reads_back(
        rows in proptest::collection::vec(["[a-z]{3}", "[a \",;\t\r\né]{0,8}", "[a \",;\t\r\né]{0,8}"], 1..6),
        separator in select(&b",;\t"[..]),
        style in select(&[csv::QuoteStyle::Always, csv::QuoteStyle::Necessary][..]),
    ) {
        // Such a cell is also two rows of true TSV.
        prop_assume!(separator != b'\t' || rows.iter().flatten().all(|cell| cell.matches('\t').count() < 2));
        let mut writer = csv::WriterBuilder::new().delimiter(separator).quote_style(style).from_writer(Vec::new());
        writer.write_record(["id", "title", "abstract"]).unwrap();
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let records = read(writer.into_inner().unwrap());
        let cells = records.into_iter().map(|record| Vec::from_iter(record.fields.into_iter().map(|field| field.1)));
        prop_assert_eq!(Vec::from_iter(cells), rows);
    }

    #[test]
    fn tags_and_styles_leave_their_words(words in words(), styles in proptest::collection::vec(0..3usize, 30)) {
        let styled = |forms: [[&str; 2]; 3]| {
            Vec::from_iter(words.iter().zip(&styles).map(|(word, &style)| forms[style].join(word))).join(" ")
        };
        let html = styled([["", ""], ["<i>", "</i>"], ["<jats:sc x=\"1\">", "</jats:sc>"]]);
        let latex = styled([["", ""], ["\\textit{", "}"], ["{\\em ", "}"]]);
        prop_assert_eq!(texts(format!("TY  - JOUR\nAB  - {html}\nER  -")), [words.join(" ")]);
        prop_assert_eq!(texts(format!("@misc{{key, abstract = {{{latex}}}}}")), [words.join(" ")]);
    }

    #[test]
    fn a_damaged_sheet_gives_its_records_or_an_error(place: Index, length in 0..6usize, text in "[0-9A-Z<>/\"-]{0,12}") {
        let damaged = workbook(|xml| {
            let start = xml.floor_char_boundary(place.index(xml.len()));
            [&xml[..start], &text, &xml[xml.ceil_char_boundary(start + length)..]].concat()
        });
        let last = results(&damaged, None).pop().unwrap();
        prop_assert!(last.map_or(true, |record| record.title.as_deref() == Some("Yoga")));
    }

    #[test]
    fn a_damaged_file_never_panics_and_what_is_read_exports_whole(
        name in select(Vec::from_iter(cases().keys().cloned().chain(["workbook.xlsx".into()]))),
        edits in proptest::collection::vec((any::<Index>(), 0..20usize, "[\\\\{}<>&$\"@%#=,;/~^' \t\r\né😀-]{0,4}"), 1..8),
    ) {
        let mut bytes = fixture(&name);
        for (place, length, text) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), text.bytes());
        }
        let records = Vec::from_iter(results(&bytes, None).into_iter().flatten().map(label));
        for format in [Format::Csv, Format::Ris, Format::Jsonl].into_iter().filter(|_| !records.is_empty()) {
            prop_assert_eq!(read(export(&records, format)).len(), records.len());
        }
    }
}
