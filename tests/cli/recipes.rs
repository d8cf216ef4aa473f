//! Recipes, and the encoders and data that they name.

use std::collections::HashMap;

use crate::train::desk_with_recipe;
use crate::{Desk, fixture, server};

const DATA: &str = include_str!("../fixtures/labelled.txt");

fn files(folder: &str, names: &[&'static str]) -> HashMap<&'static str, Vec<u8>> {
    names.iter().map(|&name| (name, std::fs::read(fixture(&format!("{folder}/{name}"))).unwrap())).collect()
}

#[test]
fn a_misspelt_key_suggests_the_right_one() {
    desk_with_recipe("drop_out = 0.2").fails("train recipe.toml", "no setting `drop_out`; did you mean `dropout`?");
    desk_with_recipe("").fails("train recipe.toml --set epoch=2", "did you mean `epochs`?");
    desk_with_recipe("epochs = 'two'").fails("train recipe.toml", "line 7");
}

#[test]
fn every_committed_recipe_trains() {
    let desk = Desk::new();
    for (index, recipe) in std::fs::read_dir(fixture("../../trainer/recipes")).unwrap().enumerate() {
        let recipe = std::fs::read_to_string(recipe.unwrap().path()).unwrap();
        // The million steps of the papers are cut short.
        if recipe.contains("task = \"pretrain\"") {
            desk.write("recipe.toml", recipe);
            let (encoder, shards) = (fixture("tiny-electra"), fixture("formats/shards-1"));
            desk.ok(&format!("train recipe.toml --encoder {encoder} --train {shards} --epochs 1 --out {index}"), "");
            continue;
        }
        let of_entities = recipe.contains("task = \"entities\"");
        desk.write("data.txt", if of_entities { include_str!("../fixtures/entities.jsonl") } else { DATA });
        desk.write("recipe.toml", recipe);
        let mut command =
            desk.command(&format!("train recipe.toml --train data.txt --dev data.txt --test data.txt --out {index}"));
        crate::succeeds(command.args(["--encoder", &fixture("tiny-electra")]));
    }
    assert!(desk.path("3/report.html").exists());
}

#[test]
fn the_papers_recipe_downloads_checks_and_trains() {
    let mut served = files("tiny-electra", &["config.json", "tokenizer.json", "model.safetensors"]);
    served.extend(["train.txt", "dev.txt", "test.txt"].map(|name| (name, DATA.into())));
    let (host, desk) = (server::serve(served), Desk::new());
    let recipe =
        include_str!("../../trainer/recipes/pubmed-20k-rct.toml").replace("https://raw.githubusercontent.com", &host);
    let train = || {
        let mut command = desk.command("train recipe.toml --out run");
        command.env("HF_ENDPOINT", &host).env("HF_HUB_CACHE", desk.path("hub")).env("IMRAD_CACHE", desk.path("cache"));
        command
    };

    desk.write("recipe.toml", &recipe);
    crate::fails(&mut train(), "not 8f547ea68f9842212d048cf65b2406ccd7b15aec");
    assert!(!desk.path("cache").exists() && !desk.path("run").exists());

    // What `git hash-object` gives for the fixture.
    let with_our_hash = |line| {
        if str::starts_with(line, "git_hash") { "git_hash = '044a5b8cde5ba4ccbdccf7939696e7af86d29ea0'" } else { line }
    };
    desk.write("recipe.toml", Vec::from_iter(recipe.lines().map(with_our_hash)).join("\n"));
    crate::succeeds(&mut train());
    assert!(desk.json("run/outcome.json")["test_score"].is_number());
}

#[test]
fn a_pickle_and_a_vocabulary_from_the_hub_give_the_same_model() {
    let mut served = files("tiny-electra-legacy", &["pytorch_model.bin", "vocab.txt"]);
    served.extend(files("tiny-electra", &["config.json"]));
    let desk = desk_with_recipe("");
    let mut legacy = desk.command("train recipe.toml --encoder someone/tiny --out legacy");
    crate::succeeds(legacy.env("HF_ENDPOINT", server::serve(served)).env("HF_HUB_CACHE", desk.path("hub")));
    desk.ok("train recipe.toml --out modern", "");
    assert_eq!(desk.metrics("legacy"), desk.metrics("modern"));
}
