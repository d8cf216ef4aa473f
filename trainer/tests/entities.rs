//! Every format of entities gives the same spans of running text, and they are scored as seqeval scores them.

use std::collections::HashSet;
use std::io::Write;

use imrad_trainer::data::entities::Annotated;
use imrad_trainer::scores::spans::{Comparison, SpanScores};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn read(text: &str) -> Result<Vec<Annotated>, String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    imrad_trainer::data::entities::read(file.path()).map_err(|error| format!("{error:#}"))
}

/// Each text, and then the type and the words of each of its entities.
fn brief(text: &str) -> Vec<String> {
    let entities = |item: &Annotated| {
        String::from_iter(item.entities().map(|one| format!("|{}:{}", one.kind, &item.text[one.bytes.clone()])))
    };
    read(text).unwrap().iter().map(|item| item.text.clone() + &entities(item)).collect()
}

#[test]
fn every_format_gives_the_same_spans() {
    let iob1 = "-DOCSTART- NN O O\n\nCafé NN O I-A\nnets NN O I-A\n-LRB- NN O O\nCN NN O I-A\n-RRB- NN O O\n. NN O O\n\nx NN O I-B\ny NN O B-B\n";
    for text in [
        iob1,
        &format!("\u{feff}{}\r\n\r\n", iob1.replace(' ', "\t").replace('\n', " \r\n")),
        "word;tag\n-DOCSTART-;O\nCafé;B-A\n\"nets\";\"I-a\"\n(;O\nCN;B-a\n);O\n.;O\n\nx;B-B\ny;B-B\n",
        "# a comment\n-DOCSTART-\nCafé B-A\nnets i-A\n( O\nCN B-A\n) o\n. O\n\n\nx B-B\ny B-B",
        "id\tword\ttag\n-DOCSTART-\n1\tCafé\tB-A\n2\tnets\tE-A\n3\t(\tO\n4\tCN\tS-A\n5\t)\tO\n6\t.\tO\n\n1\tx\tU-B\n2\ty\tU-B\n",
        r#"{"sentences": [["Café", "nets", "-LRB-", "CN", "-RRB-", "."], ["x", "y"]], "ner": [[[0, 1, "A"], [3, 3, "A"]], [[6, 6, "B"], [7, 7, "B"]]]}"#,
        r#"{"text": "Café nets (CN). x y", "entities": [{"start": 0, "end": 10, "label": "A"}, {"start": 11, "end": 13, "type": "A", "text": "CN"},
           {"start": 16, "end": 17, "type": "B"}, {"start": 16, "end": 19, "type": "B", "probability": 0.2}, {"start": 18, "end": 19, "type": "B"}]}"#
            .replace('\n', "")
            .as_str(),
    ] {
        assert_eq!(brief(text), ["Café nets (CN). x y|A:Café nets|A:CN|B:x|B:y"], "{text}");
    }
}

#[test]
fn characters_keep_their_own_spaces_and_sentences_stand_alone() {
    assert_eq!(
        brief("## 1\t<김 씨:PS>\n김\tB-PS\n \tI-PS\n씨\tI-PS\n가\tO\n \tO\n#\tO\n\n봄\tB-DT\n"),
        ["김 씨가 #|PS:김 씨", "봄|DT:봄"]
    );
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (text, message) in [
        ("a B-A\nb Task\n", "line 2: this is neither JSONL nor CoNLL"),
        ("a O\n", "there are no entities"),
        (r#"{"sentences": [["a"], ["b"]], "ner": [[], [[0, 0, "A"]]]}"#, "count tokens from the start of the document"),
        (r#"{"sentences": [["a"]], "ner": [[[0, 1, "A"]]]}"#, "the end is inclusive"),
        (r#"{"abstract": "😀 ab.", "entities": [{"start": 3, "end": 5, "type": "A", "text": "ab"}]}"#, "code points"),
        (r#"{"abstract": "ab", "entities": [{"start": 1, "end": 3, "type": "A"}]}"#, "is not within the text"),
        (r#"{"abstract": "ab"}"#, "line 1: there must be `ner`"),
    ] {
        assert!(read(text).unwrap_err().contains(message), "{text}: {:?}", read(text));
    }
}

const TAGS: [&str; 5] = ["O", "B-A", "I-A", "B-B", "I-B"];

/// Precision, recall and F1 of one file of tags against another.
fn score(truth: &[Vec<&str>], predicted: &[Vec<&str>]) -> [f64; 3] {
    let [truth, predicted] = [truth, predicted].map(|sentences| {
        let lines = |tags: &Vec<&str>| String::from_iter(tags.iter().map(|tag| format!("word {tag}\n")));
        read(&Vec::from_iter(sentences.iter().map(lines)).join("\n")).unwrap()
    });
    let spans = |item: &Annotated| {
        HashSet::from_iter(item.entities().map(|one| (one.bytes.clone(), usize::from(one.kind == "B"))))
    };
    let compared = truth.iter().zip(&predicted).map(|(ours, theirs)| Comparison {
        text: &ours.text,
        truth: spans(ours),
        predicted: spans(theirs),
    });
    let scores = SpanScores::new(&Vec::from_iter(compared), &["A".into(), "B".into()]);
    [scores.precision, scores.recall, scores.f1]
}

#[test]
fn flat_tags_are_scored_by_whole_chunks() {
    let truth = [vec!["B-A", "I-A", "O", "I-B"], vec!["I-A", "B-A", "I-B"]];
    let predicted = [vec!["I-A", "I-A", "I-B", "I-B"], vec!["I-A", "I-A", "B-B"]];
    assert_eq!(score(&truth, &predicted), [50.0, 40.0, 400.0 / 9.0]);
}

#[test]
#[ignore = "needs seqeval; `cargo xtask test --full` runs it"]
fn scores_agree_with_seqeval() {
    let mut random = fastrand::Rng::with_seed(1);
    let truth = Vec::from_iter((0..500).map(|len| Vec::from_iter((0..=len % 12).map(|_| TAGS[random.usize(..5)]))));
    let mut predicted = truth.clone();
    predicted.iter_mut().flatten().for_each(|tag| *tag = TAGS.get(random.usize(..20)).unwrap_or(tag));
    let job = serde_json::json!({ "truth": truth, "predicted": predicted, "ours": score(&truth, &predicted) });
    let mut python = std::process::Command::new(std::env::var("IMRAD_PYTHON").unwrap());
    assert!(python.arg("../tests/parity/entity_scores.py").arg(job.to_string()).status().unwrap().success());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_file_gives_spans_of_its_text_or_an_error(text in "(([a(é.#1]{0,2}|-DOCSTART-)[ \t]{0,2}(O|B-A|I-A|E-B|x)?\r?\n){0,12}") {
        for item in read(&text).unwrap_or_default() {
            prop_assert!(item.entities().all(|one| item.text.get(one.bytes.clone()).is_some_and(|words| !words.is_empty() && words == words.trim())));
        }
    }
}
