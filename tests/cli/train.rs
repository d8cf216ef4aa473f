use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::{Desk, column, fixture, json_lines};

/// A desk with `data.txt`, and a `recipe.toml` that trains the tiny encoder on it.
pub fn desk_with_recipe(settings: &str) -> Desk {
    let desk = Desk::new();
    desk.write("data.txt", include_str!("../fixtures/labelled.txt"));
    let encoder = fixture("tiny-electra");
    let base = format!(
        "encoder = {encoder:?}\ntrain = ['data.txt']\nbatch = 2\ngru_units = 8\nencoder_rate = 3e-3\nhead_rate = 2e-2"
    );
    desk.write("recipe.toml", format!("{base}\n{settings}"));
    desk
}

pub fn micro_f1(desk: &Desk, model: &str) -> f64 {
    json_lines(&desk.ok(&format!("eval {model} data.txt --json"), ""))[0]["micro_f1"].as_f64().unwrap()
}

#[test]
fn each_head_learns_and_survives_quantising() {
    for head in ["sequential", "sep"] {
        // The first checkpoint to get all right may do so by a hair.
        let desk = desk_with_recipe(&format!("head = '{head}'\nkeep = 'last'"));
        desk.ok("train recipe.toml --dev data.txt --epochs 40 --dropout 0 --out run", "");
        desk.ok("quantize run -o small.safetensors", "");
        assert_eq!((micro_f1(&desk, "run"), micro_f1(&desk, "small.safetensors")), (100.0, 100.0), "{head}");
        assert!(2 * desk.read("small.safetensors").len() < desk.read("run/model.safetensors").len());
    }
}

#[test]
fn a_model_with_other_labels_is_never_overruled() {
    let desk = desk_with_recipe("");
    desk.write("data.txt", include_str!("../fixtures/labelled.txt").replace("CONCLUSIONS", "Take home"));
    desk.ok("train recipe.toml --out run", "");
    let record =
        json_lines(&desk.ok("label --model run --format jsonl", "METHODS: We did it. RESULTS: It fell.")).remove(0);
    assert_eq!(column(&record, "text"), ["We did it.", "It fell."]);
    assert_eq!(column(&record, "source"), ["model"; 2]);
}

#[test]
fn the_output_of_label_is_training_data() {
    let desk = desk_with_recipe("");
    let input = format!("{}\n{{}}", serde_json::json!({ "abstract": include_str!("../fixtures/abstract.txt") }));
    desk.ok("label -o labelled.jsonl", &input);
    desk.ok("train recipe.toml --train labelled.jsonl --out run", "");
    assert_eq!(json_lines(&desk.ok("eval run labelled.jsonl --json", ""))[0]["sentences"], 7);
}

#[test]
fn the_seed_alone_decides_the_weights() {
    let desk = desk_with_recipe("");
    let weights = |options: &str, run: &str| {
        desk.ok(&format!("train recipe.toml {options} --out {run}"), "");
        desk.read(&format!("{run}/model.safetensors"))
    };
    let first = weights("--threads 2", "a");
    assert!(first == weights("--threads 2", "b") && first == weights("--threads 1", "c"));
    assert!(first != weights("--seed 2", "d"));
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_with_the_same_files() {
    // Saving after every step means that many of the kills land in a save.
    let desk = desk_with_recipe("dev = ['data.txt']\nepochs = 30\nsave_seconds = 0");
    desk.ok("train recipe.toml --out whole", "");
    for kill in 0..8 {
        kill_after(&desk, desk.command("train recipe.toml --out killed --resume"), "killed", 9 * kill);
    }
    assert!(desk.path("killed/state.safetensors").exists());
    desk.ok("train --out killed --resume", "");
    for file in ["model.safetensors", "metrics.jsonl"] {
        assert!(desk.read(&format!("whole/{file}")) == desk.read(&format!("killed/{file}")), "{file}");
    }
    assert_eq!(
        std::fs::read_dir(desk.path("killed")).unwrap().count(),
        std::fs::read_dir(desk.path("whole")).unwrap().count()
    );
}

#[test]
fn a_step_in_several_passes_is_the_same_step() {
    let losses = |settings| {
        let desk = desk_with_recipe(settings);
        desk.ok("train recipe.toml --precision f32 --out run", "");
        desk.metrics("run")
    };
    assert_same_losses(&losses(""), &losses("pass_tokens = 1"), 1e-4);
}

#[track_caller]
pub fn assert_same_losses(first: &[Value], second: &[Value], tolerance: f64) {
    assert!(first.len() == second.len() && first.len() > 2);
    for (first, second) in first.iter().zip(second) {
        for key in ["loss", "gradient_norm"] {
            assert!(
                (first[key].as_f64().unwrap() / second[key].as_f64().unwrap() - 1.0).abs() < tolerance,
                "{first} {second}"
            );
        }
    }
}

#[test]
fn nothing_is_overwritten() {
    let desk = desk_with_recipe("");
    desk.ok("train recipe.toml --out run", "");
    let model = desk.read("run/model.safetensors");
    desk.fails("train recipe.toml --out run", "--resume");
    desk.fails("train recipe.toml --out run --resume --seed 5", "began with `seed` 1");
    desk.fails("train recipe.toml --out .", "not empty");
    desk.fails("quantize run -o run/model.safetensors", "also an input");
    desk.ok("train recipe.toml --out run --resume", "");
    assert!(desk.read("run/model.safetensors") == model);
}

#[test]
fn bad_settings_and_data_are_named_before_a_run_is_made() {
    let desk = desk_with_recipe("");
    desk.write("broken.txt", "###1\nMETHODS\tWe did.\nRESULTS It worked.\n");
    desk.write("other.jsonl", r#"{"sentences": ["A.", "B."], "labels": ["x", "y"]}"#);
    std::fs::create_dir(desk.path("gpt")).unwrap();
    desk.write("gpt/config.json", r#"{"model_type": "gpt2"}"#);
    for (options, message) in [
        ("--train broken.txt", "broken.txt: line 3: expected a label, a tab"),
        ("--dev other.jsonl", "none of the labels (x, y)"),
        ("--dropout 1", "`dropout` is 1"),
        ("--encoder gpt", "model_type is gpt2"),
        ("--encoder ./nowhere", "not a folder"),
    ] {
        desk.fails(&format!("train recipe.toml {options} --out run"), message);
        assert!(!desk.path("run").exists());
    }
}

/// Waits until `run` has that many lines of metrics.
pub fn wait_for_steps(desk: &Desk, child: &mut Child, run: &str, lines: usize) {
    let written =
        || std::fs::read_to_string(desk.path(run).join("metrics.jsonl")).map_or(0, |text| text.lines().count());
    while written() < lines && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(300));
    }
}

pub fn kill_after(desk: &Desk, mut command: Command, run: &str, lines: usize) {
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    wait_for_steps(desk, &mut child, run, lines);
    child.kill().unwrap();
    child.wait().unwrap();
}
