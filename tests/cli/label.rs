use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::{Desk, column, json_lines};

const ABSTRACT: &str = include_str!("../fixtures/abstract.txt");
const ROLES: [&str; 7] = ["objective", "methods", "methods", "results", "results", "conclusions", "other"];

fn label(text: &str) -> Value {
    json_lines(&Desk::new().ok("label --format jsonl", text)).remove(0)
}

/// Offsets count code points, and the abstract is the input.
#[track_caller]
fn assert_exact_spans(record: &Value, text: &str) {
    assert_eq!(record["abstract"], text);
    let points = Vec::from_iter(text.chars());
    for sentence in record["sentences"].as_array().unwrap() {
        let [start, end] = ["start", "end"].map(|key| sentence[key].as_u64().unwrap() as usize);
        assert_eq!(sentence["text"], String::from_iter(&points[start..end]));
    }
}

#[test]
fn the_built_in_model_labels_an_abstract() {
    let record = label(ABSTRACT);
    assert_eq!(column(&record, "role"), ROLES);
    assert_eq!(column(&record, "source"), ["model"; 7]);
    assert!(column(&record, "confidence").iter().all(|confidence| (0.5..=1.0).contains(&confidence.as_f64().unwrap())));
    let text = Desk::new().ok("label", ABSTRACT);
    assert_eq!(text.lines().nth(2), Some("methods      Wear time was logged by a sensor in the case."));
}

#[test]
fn text_from_a_pdf_gets_the_same_labels() {
    let pasted = ABSTRACT.replace("rehearsal", "rehear-\r\nsal").replace("ff", "ﬀ").replace(" were ", "\nwere\u{a0}");
    let record = label(&pasted);
    assert_exact_spans(&record, &pasted);
    assert_eq!(column(&record, "confidence"), column(&label(ABSTRACT), "confidence"));
}

#[test]
fn spans_are_exact_around_wide_characters() {
    let text = "\n 😀 Me\u{301}nie\u{300}re was the topic of [SEP] this study. The slope 𝛽 was 0.3 in the 患者 group.\u{7f}\r\n";
    assert_exact_spans(&label(text), text);
}

#[test]
fn headings_decide_and_are_left_out() {
    let record = label("RESULTS: We randomised 60 nurses. CONCLUSIONS: Pain fell by 20% (P = .01).");
    assert_eq!(column(&record, "text"), ["We randomised 60 nurses.", "Pain fell by 20% (P = .01)."]);
    assert_eq!(column(&record, "role"), ["results", "conclusions"]);
    assert_eq!(column(&record, "source"), ["heading"; 2]);

    let stray = label(&ABSTRACT.replace("Wear time was", "Primary outcome: Wear time was"));
    assert_eq!(column(&stray, "role"), ROLES);
    assert_eq!(column(&stray, "source"), ["model"; 7]);
}

#[test]
fn a_long_abstract_is_labelled_to_its_end() {
    let sentence = format!("The doses were {}and 5 mg.", "12.5 mg, ".repeat(400));
    let text = format!("{} {sentence} {ABSTRACT}", ABSTRACT.repeat(12));
    let record = label(&text);
    assert_exact_spans(&record, &text);
    let roles = column(&record, "role");
    assert!(roles.len() == 13 * 7 + 1 && roles.iter().all(|role| role.is_string()));
    assert_eq!(roles[roles.len() - 2], "conclusions");
}

#[test]
fn text_that_cannot_be_labelled_gets_a_warning() {
    let german =
        "Wir untersuchten, ob tägliches Gehen den Blutdruck senkt. Die Werte sanken in beiden Gruppen deutlich.";
    for (text, sentences, warning) in
        [("", 0, "no words"), (" \n", 0, "no words"), ("12 34.", 1, "no words"), (german, 2, "English")]
    {
        let record = label(text);
        assert!(record["warning"].as_str().unwrap().contains(warning), "{record}");
        assert_eq!(column(&record, "role"), vec![&Value::Null; sentences]);
    }
}

#[test]
fn records_keep_their_order_and_their_labels_on_any_number_of_threads() {
    let record = |id: usize| match id % 5 {
        0 => json!({ "id": id }),
        cut => json!({ "id": id, "abstract": ABSTRACT[..cut * 110] }),
    };
    let input = Vec::from_iter((0..60).map(|id| record(id).to_string())).join("\n");
    let desk = Desk::new();
    let output = desk.ok("label --format jsonl --threads 3", &input);
    assert_eq!(output, desk.ok("label --format jsonl --threads 1", &input));
    let records = json_lines(&output);
    assert_eq!(
        Vec::from_iter(records.iter().map(|record| record["id"].as_str().unwrap().parse::<usize>().unwrap())),
        Vec::from_iter(0..60)
    );
    assert_eq!((&records[5]["abstract"], &records[5]["sentences"]), (&Value::Null, &json!([])));
    assert_eq!(records[4]["sentences"], label(&ABSTRACT[..440])["sentences"]);
}

#[test]
fn a_pipe_gets_each_answer_at_once_and_may_close_early() {
    let desk = Desk::new();
    let mut child = desk.command("label --format jsonl").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for id in ["a", "b", "c"] {
        writeln!(input, "{}", json!({ "id": id, "abstract": ABSTRACT })).unwrap();
        assert_eq!(json_lines(&output.next().unwrap().unwrap())[0]["id"], id);
    }
    drop(output);
    writeln!(input, "{}", json!({ "abstract": ABSTRACT })).unwrap();
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_bad_record_is_named_and_the_rest_are_written() {
    let desk = Desk::new();
    desk.write("in.jsonl", "{\"abstract\": \"Pain fell.\"}\n{oops\n{\"abstract\": \"It helps.\"}\n");
    desk.fails("label in.jsonl -o out.jsonl", "in.jsonl: line 2");
    assert_eq!(json_lines(&String::from_utf8(desk.read("out.jsonl")).unwrap()).len(), 2);
}

#[test]
fn a_failure_leaves_existing_files_alone() {
    let desk = Desk::new();
    desk.write("in.txt", ABSTRACT);
    desk.write("scan.pdf", "%PDF-1.7");
    desk.fails("label in.txt -o ./in.txt", "also an input");
    desk.fails("label missing.txt -o in.txt", "cannot read missing.txt");
    desk.fails("label scan.pdf -o in.txt", "not text");
    assert_eq!(desk.read("in.txt"), ABSTRACT.as_bytes());
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 2);
}

#[test]
fn a_bad_checkpoint_says_what_is_wrong_with_it() {
    let good = std::fs::read(crate::fixture("../../models/roles.safetensors")).unwrap();
    let changed = |from: &[u8], to: &[u8]| {
        let at = good.windows(from.len()).position(|window| window == from).unwrap();
        [&good[..at], to, &good[at + from.len()..]].concat()
    };
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    let desk = Desk::new();
    for (bytes, message) in [
        (good[..good.len() - 1].to_vec(), "truncated"),
        (good[..1000].to_vec(), "truncated"),
        (Vec::new(), "truncated"),
        (flipped, "damaged"),
        (changed(b"methods", b"methodz"), "damaged"),
        (changed(b"\"format_version\":\"3\"", b"\"format_version\":\"9\""), "newer imrad"),
        (b"<!doctype html><title>Not found</title>".to_vec(), "a web page"),
        (std::fs::read(crate::fixture("tiny-electra/model.safetensors")).unwrap(), "not an imrad checkpoint"),
    ] {
        desk.write("model.safetensors", bytes);
        desk.fails("label --model model.safetensors", message);
    }
}

#[test]
#[ignore = "needs a Vulkan device; `cargo xtask test --full` runs it"]
fn a_gpu_gives_the_labels_of_the_cpu() {
    let record = json_lines(&Desk::new().ok("label --format jsonl --device wgpu", ABSTRACT)).remove(0);
    assert_eq!(column(&record, "role"), ROLES);
}
