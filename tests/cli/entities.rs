//! Training, scoring, teaching and finding entities.

use serde_json::Value;

use crate::train::desk_with_recipe;
use crate::{Desk, fixture, json_lines};

const DATA: &str = include_str!("../fixtures/entities.jsonl");
const LEARN: &str = "--task entities --epochs 150 --dropout 0 --set span_units=32 --set keep=last";

fn desk() -> Desk {
    let desk = desk_with_recipe("");
    desk.write("data.txt", DATA);
    desk
}

fn f1(desk: &Desk, arguments: &str) -> f64 {
    json_lines(&desk.ok(&format!("eval {arguments} --json"), ""))[0]["f1"].as_f64().unwrap()
}

/// The entities of each line, without their confidences.
fn entities(lines: &str) -> Vec<Vec<[Value; 4]>> {
    let brief = |entity: &Value| ["start", "end", "text", "type"].map(|key| entity[key].clone());
    json_lines(lines).iter().map(|line| line["entities"].as_array().unwrap().iter().map(brief).collect()).collect()
}

#[test]
fn nested_entities_are_learned_quantised_found_and_taught() {
    let desk = desk();
    desk.ok(&format!("train recipe.toml {LEARN} --set fresh_layers=1 --out run"), "");
    desk.ok("quantize run -o small.safetensors", "");
    assert_eq!([f1(&desk, "run data.txt"), f1(&desk, "small.safetensors data.txt --with run")], [100.0; 2]);
    let labelled = desk.ok("label data.txt --model small.safetensors --format jsonl", "");
    assert_eq!(entities(&labelled), entities(DATA));
    assert!(json_lines(&labelled)[0]["sentences"][0]["role"].is_string());

    desk.write("labelled.jsonl", labelled);
    assert_eq!(f1(&desk, "run labelled.jsonl"), 100.0);
    desk.ok("teach data.txt --teacher run --teacher small.safetensors -o taught.jsonl", "");
    desk.ok(&format!("train recipe.toml {LEARN} --train taught.jsonl --seed 2 --out student"), "");
    assert_eq!(f1(&desk, "student data.txt"), 100.0);
}

#[test]
fn tags_on_characters_give_entities_within_words() {
    let desk = desk();
    let tagged = |text: &str, tags: &str| {
        let tag = |tag| if tag == '.' { "O".into() } else { format!("{tag}-Name") };
        String::from_iter(text.chars().zip(tags.chars()).map(|(c, mark)| format!("{c}\t{}\n", tag(mark))))
    };
    desk.write("data.txt", [tagged("zq qxz", "B..BI."), tagged("xzq z", ".BI..")].join("\n"));
    desk.ok(&format!("train recipe.toml {LEARN} --out run"), "");
    assert_eq!(f1(&desk, "run data.txt"), 100.0);
}

#[test]
fn the_built_in_model_finds_entities_at_their_offsets() {
    let text =
        "😀 We propose a convolutional neural net-\nwork for machine translation, and evaluate it on the WMT corpus.";
    let (desk, points) = (Desk::new(), Vec::from_iter(text.chars()));
    let found = entities(&desk.ok("label --entities --format jsonl", text)).remove(0);
    for [start, end, words, _] in &found {
        assert_eq!(
            *words,
            String::from_iter(&points[start.as_u64().unwrap() as usize..end.as_u64().unwrap() as usize])
        );
    }
    for expected in [["convolutional neural net-\nwork", "Method"], ["machine translation", "Task"]] {
        assert!(found.iter().any(|entity| entity[2..] == expected), "{found:?}");
    }
    let table = desk.ok("label --entities --format csv", text);
    assert!(table.lines().next().unwrap().contains("Metric") && table.contains("entities.safetensors ("), "{table}");
    assert!(!desk.ok("label --format jsonl", text).contains("entities"));
    let foreign = desk.ok(
        "label --entities --format jsonl",
        "Nous proposons un réseau de neurones pour la traduction automatique des textes.",
    );
    assert_eq!(entities(&foreign), [Vec::<[Value; 4]>::new()]);
}

#[test]
fn the_wrong_task_or_model_is_named() {
    let desk = desk();
    desk.fails("train recipe.toml", "--task entities");
    desk.fails("train recipe.toml --task entities --set fresh_layers=3", "`fresh_layers` is more than the 2 layers");
    desk.ok("train recipe.toml --task entities --epochs 1 --out run", "");
    desk.fails(
        &format!("teach data.txt --teacher run --teacher {} -o out", fixture("../../models/roles.safetensors")),
        "gives roles, and is not for entities",
    );
    desk.fails("label data.txt --model run --model run", "at most one");
    desk.fails("teach data.txt --teacher run --temperature 2 -o out", "is for teachers of roles");
    desk.fails("teach data.txt --teacher run -o run/model.safetensors", "is also an input");
    assert!(desk.ok("check data.txt", "").contains("4 texts, 15 entities"));
}

#[test]
fn a_sweep_over_fresh_layers_draws_its_curves() {
    let desk = desk();
    desk.ok("sweep recipe.toml --task entities --dev data.txt --epochs 3 --vary fresh_layers=0,2 --out sweep", "");
    assert_ne!(desk.metrics("sweep/fresh_layers-0-seed-1")[0], desk.metrics("sweep/fresh_layers-2-seed-1")[0]);
    assert_eq!(String::from_utf8(desk.read("sweep/loss.svg")).unwrap().matches("<polyline").count(), 4);
}

#[test]
#[ignore = "needs a Vulkan device; `cargo xtask test --full` runs it"]
fn a_gpu_learns_entities_as_the_cpu_does() {
    let desk = desk();
    for device in ["cpu", "wgpu"] {
        let options = "--task entities --set steps=4 --set frozen_layers=1 --precision f32";
        desk.ok(&format!("train recipe.toml {options} --device {device} --out {device}"), "");
    }
    crate::train::assert_same_losses(&desk.metrics("cpu"), &desk.metrics("wgpu"), 1e-3);
}
