use std::assert_matches;
use std::io::Write;

use imrad_records::{Duplicates, Field, Record};
use imrad_text::Role;
use serde_json::{Value, json};

use crate::{abstracts, article, cases, fixture, read, texts};

fn titles_and_abstracts(bytes: &[u8]) -> Value {
    read(bytes).iter().map(|record| json!({ "title": record.title, "abstract": record.text })).collect()
}

#[test]
fn each_case_gives_its_titles_and_abstracts() {
    for (name, expected) in cases() {
        assert_eq!(titles_and_abstracts(&fixture(&name)), expected, "{name}");
    }
}

#[test]
fn each_case_may_be_saved_in_other_ways() {
    for (name, expected) in cases() {
        let Ok(text) = String::from_utf8(fixture(&name)) else { continue };
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(text.as_bytes()).unwrap();
        let forms: [Vec<u8>; 6] = [
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.replace('\n', "\r\r\n").into(),
            format!("\n\n{}", text.trim_end()).into(),
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
            gzip.finish().unwrap(),
        ];
        for (form, bytes) in forms.iter().enumerate() {
            assert_eq!(titles_and_abstracts(bytes), expected, "{name}, form {form}");
        }
        let joined = titles_and_abstracts(format!("{text}\n\u{feff}{text}").as_bytes());
        assert_eq!(joined, json!([expected.as_array().unwrap().as_slice(); 2].concat()), "{name}, twice");
    }
}

#[test]
fn every_format_gives_the_citation() {
    for (name, doi, pmid, author, year, journal) in [
        ("pubmed-wrapped.nbib", "1001", "99000131", "Okemba, Tendai", 2017, "Northern Clinical Reports"),
        ("pubmed-markup.xml", "1025", "99003275", "Halvessen, Runa", 2017, "Journal of Ward Practice"),
        ("ovid-embase.ris", "1004", "", "Imbrogno P.", 2020, "Regional Health Letters"),
        ("endnote-tagged.enw", "1013", "", "Tessandier, Luc", 2021, "Field and Bench Biology"),
        ("wos-plain.txt", "1016", "", "Ferrowe, Kit", 2016, "NORTHERN CLINICAL REPORTS"),
        ("wos-tab-utf16.txt", "1019", "", "Ferrowe, K", 2019, "REGIONAL HEALTH LETTERS"),
        ("scopus.csv", "1022", "", "Ferrowe K.", 2022, "Annals of Community Care"),
        ("jabref.bib", "", "", "Tessandier, Léa", 2020, "Northern Clinical Reports"),
    ] {
        let record = read(fixture(name)).remove(0);
        assert_eq!(record.doi().unwrap_or_default().trim_start_matches("10.5555/case."), doi, "{name}");
        assert_eq!(record.pmid().unwrap_or_default(), pmid, "{name}");
        assert_eq!(record.authors().last().unwrap(), author, "{name}");
        assert_eq!((record.year(), record.journal().as_deref()), (Some(year), Some(journal)), "{name}");
    }
}

#[test]
fn a_pmid_is_found_where_exporters_put_it_and_nowhere_else() {
    for (tags, pmid) in [
        ("AN  - 31001\nDP  - NLM", Some("31001")),
        ("AN  - PUBMED 31001", Some("31001")),
        ("DB  - Ovid MEDLINE(R)\nID  - 31001", Some("31001")),
        ("UR  - http://www.ncbi.nlm.nih.gov/pubmed/31001", Some("31001")),
        ("N1  - PMID: 31001", Some("31001")),
        ("DB  - Embase\nID  - 31001\nAN  - 31002", None),
        ("N1  - Comment in: PMID: 31001", None),
    ] {
        assert_eq!(read(format!("TY  - JOUR\n{tags}\nER  -"))[0].pmid().as_deref(), pmid, "{tags}");
    }
    let table = read("pmid,year,abstract\n31001.0,\"2,019\",A.\n3.1E+07,2019.0,B.\n");
    assert_eq!(
        Vec::from_iter(table.iter().map(|row| (row.pmid(), row.year()))),
        [(Some("31001".into()), Some(2019)), (None, Some(2019))]
    );
}

#[test]
fn a_record_keeps_its_fields_in_order_with_repeats() {
    let record = read("TY  - JOUR\nKW  - b\nT3  -\nKW  - a\nmore\nTI  - <i>T</i>\nER  -").remove(0);
    let fields = [("TY", "JOUR"), ("KW", "b"), ("T3", ""), ("KW", "a\nmore"), ("TI", "<i>T</i>")];
    assert_eq!(record.fields, fields.map(|(name, value)| Field(name.into(), value.into())));
}

#[test]
fn tagged_files_may_be_untidy() {
    for file in [
        "TY - JOUR\nAB - One\nUK - wide.\nER -\nTY - JOUR\nAB - Two.\nER -",
        "ty  - jour\nab  - One UK - wide.\ner  -\nty  - jour\nab  - Two.\ner  -",
        "TY  - JOUR\nAB  - One\nAB  - UK - wide.\nTY  - JOUR\nAB  -\nN2  - Two.\nER  -",
        "AB  - One UK - wide.\nER  -\nAB  - Two.\nER  -",
        "PMID- 1\n\nAB  - One\n\n      UK - wide.\nPMID- 2\nOAB - Two.",
        "OWN - ERIC\nAB  - One UK - wide.\n\nOWN - ERIC\nAB  - Two.",
        "%A Ito\n%X One UK - wide.\n\n%T Title\n%X Two.",
        "@string{uk = \"UK\"}\n@misc(a key, abstract = \"One \" # UK # { - wide.})@misc{,abstract={Two.}}",
        "@article{a,\nabstract={One {UK - wide.},\nfunding_text 1={x},\n}\n@article{a,\nabstract={Two}.}\n}",
    ] {
        assert_eq!(texts(file), ["One UK - wide.", "Two."], "{file}");
    }
}

#[test]
fn markup_becomes_text_and_text_stays() {
    for (marked, plain) in [
        ("a<b and c>d, p < 0.05, R&D, &nosuch;", "a<b and c>d, p < 0.05, R&D, &nosuch;"),
        ("<P class=\"x\">One.</P>Two<br/>&alpha; &#8805; 2 &lt;i&gt;", "One. Two α ≥ 2 <i>"),
        ("5 m<sup>2</sup>, 10<sup>9</sup> cells, H<inf>2</inf>O", "5 m2, 10^9 cells, H2O"),
        ("<b>Patients</b> were seen at <https://example.org>", "Patients were seen at <https://example.org>"),
    ] {
        assert_eq!(texts(format!("TY  - JOUR\nAB  - {marked}\nER  -")), [plain]);
    }
}

#[test]
fn latex_becomes_text_and_text_stays() {
    for (latex, plain) in [
        (r"US$1.76 billion, ~80% of $200, 10~20", "US$1.76 billion, ~80% of $200, 10~20"),
        (r"$p \leq 0.05$, CO$_{2}$, $10^{-3}$, 4$^\circ$C, $n$=3, \$5", "p ≤ 0.05, CO2, 10^-3, 4°C, n=3, $5"),
        (r#"Gar\c{c}on, \v Skoda, Stra\ss e, {\o}l, \"{\i}, Fig.~2"#, "Garçon, Škoda, Straße, øl, ï, Fig. 2"),
        (
            r"``A'' {\it b} \emph{c} {\textless}i{\textgreater}d{\textless}/i{\textgreater} \nosuch e---f",
            "“A” b c d \\nosuch e—f",
        ),
    ] {
        assert_eq!(texts(format!("@article{{key,\nabstract = {{{latex}}}}}")), [plain]);
    }
}

#[test]
fn section_labels_are_the_authors_headings() {
    let jats = "<jats:sec><jats:title>Aims</jats:title><jats:p>To see</jats:p></jats:sec>\
                <jats:sec><jats:title>Results:</jats:title><jats:p>It fell.</jats:p></jats:sec>";
    let labelled = r#"<AbstractText Label="Purpose" NlmCategory="UNASSIGNED">To see.</AbstractText>
        <AbstractText Label="WHAT WE SAW" NlmCategory="RESULTS">It fell.</AbstractText>"#;
    let categories = r#"<AbstractText NlmCategory="OBJECTIVE">To see.</AbstractText>
        <AbstractText NlmCategory="RESULTS"><![CDATA[It fell.]]></AbstractText>"#;
    for (file, text) in [
        (format!("TY  - JOUR\nAB  - {jats}\nER  -"), "AIMS: To see RESULTS: It fell."),
        (article(labelled), "PURPOSE: To see. RESULTS: (WHAT WE SAW) It fell."),
        (article(categories), "OBJECTIVE: To see. RESULTS: It fell."),
        (
            article("<AbstractText><b>Aim</b> To see. <b>Results</b> It fell.</AbstractText>"),
            "Aim: To see. Results: It fell.",
        ),
    ] {
        assert_eq!(texts(file), [text]);
        let roles = Vec::from_iter(imrad_text::sentences(text).iter().map(|sentence| sentence.roles));
        assert_eq!(roles, [Role::Objective.into(), Role::Results.into()], "{text}");
    }
}

#[test]
fn a_bad_record_is_named_and_loses_no_other() {
    let xml = article("<AbstractText>Good.</AbstractText>") + "\n";
    let bibtex = "@article{a, abstract = {Good.}}\n";
    for (good, bad, problem) in [
        ("TY  - JOUR\nAB  - Good.\nER  -\n", "TY  - JOUR\nAB  - \0\nER  -\n", "line 5: this line holds a NUL"),
        (
            &xml,
            &(article("<AbstractText>p < 0.05, 'tis</AbstractText>") + "\n"),
            "line 2: this record is not well-formed",
        ),
        (&xml, "<PubmedArticle><Article>\n", "line 2: this record has no closing tag"),
        (&xml, "</Article></PubmedArticle>\n", "line 2: a record ends here"),
        (bibtex, "@article{b, title = {Open,\n abstract = {Bad.},\n}\n", "line 2: after `title`"),
        (bibtex, "@article{b, title = {T}, stray words\n abstract = {Bad.}\n", "line 2: after `title`"),
    ] {
        let results = abstracts(format!("{good}{bad}{good}").as_bytes());
        let good = Ok(Some("Good.".into()));
        assert!(
            matches!(&results[..], [a, Err(error), b] if [a, b] == [&good; 2] && error.starts_with(problem)),
            "{results:?}"
        );
    }
}

#[test]
fn a_file_that_ends_badly_says_so() {
    let other_format = format!("TY  - JOUR\nER  -\n{}", "@misc{a,\ntitle={T}\n}\n".repeat(2));
    for (file, problem) in [
        ("TY  - JOUR\nER  -\nTY  - JOUR\nAB  - We fou", "line 3: the file ends before this record's `ER`"),
        (&format!("{}\n<PubmedArticle><Art", article("")), "line 2: the file ends inside this record"),
        ("@misc{a, title={T}}\n@misc{b, abstract={We fou", "line 2: the value of `abstract` never ends"),
        ("@misc{a, title={T}}\nmisc{b,\n title={U}}", "line 1: fields follow this entry"),
        (&other_format, "line 3: from here on the file has no record"),
    ] {
        let results = abstracts(file.as_bytes());
        assert_matches!(&results[..], [Ok(_), Err(error)] if error.starts_with(problem));
    }
}

#[test]
fn duplicates_name_the_first_record_with_their_doi_or_pmid() {
    let table = "doi,pmid,abstract\n10.5555/A,,x\n,,x\nhttps://doi.org/10.5555/a,7,x\n,7,x\nNA,0,x\nNA,0,x\n";
    let mut duplicates = Duplicates::default();
    let flag = |record: &Record| duplicates.check(record).map(|earlier| earlier.to_string()).unwrap_or_default();
    let flags = Vec::from_iter(read(table).iter().map(flag));
    assert_eq!(flags, ["", "", "record 1 (DOI 10.5555/a)", "record 1 (PMID 7)", "", ""]);
}
