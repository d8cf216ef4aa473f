//! Every format, as people save it, gives the same abstracts.

use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

type Abstracts = Vec<Vec<(String, String)>>;

fn read(bytes: impl AsRef<[u8]>) -> Result<Abstracts, String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    let abstracts = imrad_trainer::data::read(file.path()).map_err(|error| format!("{error:#}"))?;
    Ok(abstracts
        .into_iter()
        .map(|item| item.sentences.into_iter().map(|one| (one.label, one.text)).collect())
        .collect())
}

#[test]
fn every_format_gives_the_same_abstracts() {
    let pair = |label: &str, text: &str| (label.to_string(), text.to_string());
    let expected = vec![
        vec![pair("aim", "To see, at a café."), pair("study design", "A \"blind\" trial.")],
        vec![pair("aim", "More.")],
    ];
    for text in [
        "###1\nAIM\tTo see, at a café.\nSTUDY DESIGN\tA \"blind\" trial.\n\n###2\nAIM\tMore.\n\n",
        "###1\rAIM\tTo see, at a café.\r \rSTUDY DESIGN\tA \"blind\" trial.\r###2\rＡＩＭ\tMore.\r",
        "```csv\nid,label,text\n1,aim,\"To see, at a café.\"\n1,study design,A \"blind\" trial.\nid,label,text\n2,aim,More.\n```\n",
        "aim\tTo see, at a café.\r\nstudy design \t A \"blind\" trial.\r\n\t\r\n\r\naim\tMore.",
        "{\"abstract_id\": 0, \"sentences\": [\"To see, at a café.\", \"A \\\"blind\\\" trial.\"], \"labels\": [\"aim\", \"study design\"]}\n\
         {\"sentences\": [{\"text\": \"More.\", \"role\": \"Aim\"}]}",
        "abstract_id,sentence,label\n1,\"To see, at a café.\",aim\n1,\"A \"\"blind\"\" trial.\",study design\n2,More.,aim\n",
        "\u{feff}My labels;;\r\n\r\nLabel;\"Text\";PMID\r\nAim;To see, at a café.;7\r\n;;\r\nAim;More.;8\r\nStudy design;A \"blind\" trial.;7;\r\n",
        "id\tDoc ID\trole\tsentence\n1\ta\taim\tTo see, at a café.\n2\t\tstudy design\tA \"blind\" trial.\n3\tb\taim\tMore.\n",
    ] {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(text.as_bytes()).unwrap();
        assert_eq!(read(text).as_ref(), Ok(&expected), "{text}");
        assert_eq!(read(gzip.finish().unwrap()).as_ref(), Ok(&expected), "{text}");
    }
}

#[test]
fn what_is_unclear_is_refused_with_its_line() {
    for (text, problem) in [
        ("sentence,label\nOne.,aim\n", "line 1: no column says which abstract"),
        ("id,sentence,label\r\n\r\n1,One.,aim\r\n1,One, two.,aim\r\n", "line 4: this row has more cells"),
        ("id,label,sentence\n1,aim,\"One.\n1,aim,Two\".\n", "line 2: a quote opens here"),
        ("id,sentence,label\n1,One.,\n", "line 2: this sentence has no label"),
        ("{\"sentences\": [\"One.\"], \"labels\": []}", "line 1: 1 sentences have 0 labels"),
        ("{\"abstract\": \"One.\"}", "line 1: there is no list of `sentences`"),
        ("Just an abstract.", "not PubMed RCT text"),
        ("", "no labelled sentences"),
    ] {
        assert!(read(text).is_err_and(|error| error.contains(problem)), "{text}: {:?}", read(text));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_written_reads_back(abstracts in prop::collection::vec(prop::collection::vec(("[a-c]", "x[a-z ,;\"é😀]{0,12}y"), 1..4), 1..5)) {
        let (mut table, mut text) = (csv::Writer::from_writer(b"abstract_id,label,sentence\n".to_vec()), String::new());
        for (id, sentences) in abstracts.iter().enumerate() {
            text += &format!("###{id}\n");
            for (label, sentence) in sentences {
                table.write_record([&id.to_string(), label, sentence]).unwrap();
                text += &format!("{label}\t{sentence}\n");
            }
        }
        prop_assert_eq!(read(table.into_inner().unwrap()), Ok(abstracts.clone()));
        prop_assert_eq!(read(text), Ok(abstracts));
    }
}
