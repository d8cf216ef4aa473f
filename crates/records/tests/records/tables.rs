use std::assert_matches;

use imrad_records::read::{Error, records};
use imrad_records::{Field, Origin};

use crate::{abstracts, fixture, read, results, texts};

#[test]
fn tables_may_be_laid_out_in_many_ways() {
    for file in [
        "Title,ABSTRACT \na,\"One, two.\"\nb,Three.\n",
        "sep=;\nDescription;My search\nDate;2020\n\nid;Abstract Note;\n1;One, two.;\n;;\n2;Three.;\nTotal;;3\n",
        "id, title, abstract\n1, a, \"One, two.\"\n2, b, Three.\n",
        "| id | abstract |\n| --- | --- |\n| 1 | One, two. |\n| 2 | Three. |\n",
        "```csv\nabstract_id,Abstract (English),summary\n1,\"One,\ntwo.\",x\n2,Three.\n```\n",
        "Abstract\tlabel\nOne, two.\t1\nThree.\t0\n",
        "abstract\n\"One, two.\"\n\"Three.\"\n",
        "title,abstract,Does this study meet each of the criteria?\na,\"One, two.\",y\nb,Three.,n\n",
        "Titre;Résumé\na;One, two.\nb;Three.\n",
        ",title,text\n0,a,\"One, two.\"\n1,b,Three.\n",
    ] {
        assert_eq!(texts(file), ["One, two.", "Three."], "{file}");
    }
}

#[test]
fn prose_is_never_a_table_or_a_tagged_file() {
    for text in [
        "Title, abstract, and full text were screened.\nTwo of us, working apart, did so.\n",
        "We searched five databases by the fields title,abstract,keywords and found\n300 trials.\n",
        "We searched by\ntitle, abstract, keywords\nand, where needed, by hand.\n",
        "Abstract\nWe did this, and that.\nIt worked, mostly.\n",
        "Abstract\n\"To be or not to be.\"\nWe asked this.\nFew knew.\n",
        "Abstract\tWe did this.\n",
        "Aim\tTo test yoga\nMethods\tA trial of yoga or usual care in eighty adults with low back pain\nResults\tPain fell\n",
        "Title\tYoga\nAbstract\tWe ran a trial of yoga or usual care in eighty adults with back pain\nKeywords\tpain\n",
        "We gave 1,200 doses;\n3,400 were refused;\n5,600 were left.\n",
        "We measured it.\nGroup\tMean\nA\t1\nB\t2\n",
        "PT was given daily.\nAB testing followed.\nPMID - 31001\n",
        "@home(care) was tested, twice.\n%T cells rose.\n",
        "<p>We did this.</p>",
    ] {
        let records = read(text);
        assert!(
            matches!(&records[..], [only] if only.origin == Origin::Text && only.text.as_deref() == Some(text)),
            "{text}"
        );
    }
}

#[test]
fn a_doubtful_column_is_asked_for() {
    let long = "We ran a trial of yoga or usual care in eighty adults.";
    for (header, expected) in [
        ("id,Abstract (en),Abstract (fr)", &["Abstract (en)", "Abstract (fr)"][..]),
        ("id,Abstract,Abstract", &["Abstract", "Abstract (2)"]),
        ("id,summary,description", &["summary", "description"]),
        ("id,title,body", &["id", "title", "body"]),
        ("nr,kop,inhoud", &["nr", "kop", "inhoud"]),
    ] {
        let file = format!("{header}\n1,Other.,{long}\n");
        let Err(Error::Column { candidates, .. }) = records(file.as_bytes(), None) else { panic!("{header}") };
        assert_eq!(candidates, expected);
        let chosen = results(file.as_bytes(), Some(&candidates.last().unwrap().to_uppercase()));
        assert_eq!(chosen[0].as_ref().unwrap().text.as_deref(), Some(long));
    }
    let typo = results(b"id,abstract\n1,A.\n", Some("abstrct"));
    assert_eq!(typo, [Err(r#"there is no column "abstrct" among: "id", "abstract""#.into())]);
    assert_eq!(results(b"body\nOne, two.\nThree.\n", Some("body")).len(), 2);
}

#[test]
fn quotes_that_enclose_no_cell_are_text() {
    for (separator, written, meant) in [
        (',', r#""A "big" trial, at last""#, r#"A "big" trial, at last"#),
        (',', r#""A 1" needle, long""#, r#"A 1" needle, long"#),
        (',', r#""This" and "that""#, r#""This" and "that""#),
        (',', r#""Never closed"#, r#""Never closed"#),
        ('\t', r#""Never closed"#, r#""Never closed"#),
    ] {
        let next = if separator == '\t' { "A pipe of 6\"" } else { "Next." };
        let file = format!("id|abstract|year\n1|{written}|2020\n2|{next}|2021\n").replace('|', &separator.to_string());
        assert_eq!(texts(file), [meant, next]);
    }
}

#[test]
fn a_row_that_does_not_fit_is_named_and_loses_no_other() {
    for (row, problem) in [
        ("2,We did this, then that.,2020", "more cells than the header's 3"),
        ("2,We did this, then that.,", "more cells than the header's 3"),
        ("2,\"Cut sho", "a quote in this row does not close"),
        ("a line that broke off", "one cell"),
    ] {
        let results = abstracts(format!("id,abstract,year\n1,\"Go\nod.\",2019\n{row}\n3,Last.,2021\n").as_bytes());
        let is_named = |error: &str| error.starts_with("line 4: ") && error.contains(problem);
        assert!(
            matches!(&results[..], [Ok(_), Err(error), Ok(Some(last))] if is_named(error) && last == "Last."),
            "{results:?}"
        );
    }
}

#[test]
fn a_workbook_gives_every_sheet_of_references() {
    let workbook = fixture("workbook.xlsx");
    assert_eq!(texts(&workbook), ["Noise reached 80 dB. Staff minded.", "", "Pain fell (p<0.05)."]);
    let first = read(&workbook).remove(0);
    assert_eq!((first.pmid().as_deref(), first.title.as_deref()), (Some("99004001"), Some("Café noise")));
    assert_eq!(first.fields[4..], [Field("Date".into(), "2021-03-04".into()), Field("Score".into(), "2.5".into())]);
    let cut = abstracts(&workbook[..workbook.len() / 2]);
    assert_matches!(&cut[..], [Err(error)] if error.contains("nor a whole .xlsx"));
}
