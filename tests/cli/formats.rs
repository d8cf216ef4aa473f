//! What was stored in each format still opens. The fixtures are never made again.

use crate::train::assert_same_losses;
use crate::{Desk, column, fixture, json_lines};

const VERSIONS: [u32; 3] = [1, 2, 3];

#[test]
fn each_checkpoint_gives_the_labels_that_it_gave() {
    for version in VERSIONS {
        let stem = fixture(&format!("formats/checkpoint-{version}"));
        let then = json_lines(&std::fs::read_to_string(format!("{stem}.jsonl")).unwrap()).remove(0);
        let now =
            json_lines(&Desk::new().ok(&format!("label {stem}.jsonl --model {stem}.safetensors --format jsonl"), ""))
                .remove(0);
        assert_eq!(column(&now, "role"), column(&then, "role"));
        for (now, then) in column(&now, "confidence").into_iter().zip(column(&then, "confidence")) {
            assert!((now.as_f64().unwrap() - then.as_f64().unwrap()).abs() < 0.05, "{now} against {then}");
        }
    }
}

#[test]
fn each_stopped_run_goes_on_as_it_would_have() {
    for version in VERSIONS {
        let (desk, stored) = (Desk::new(), fixture(&format!("formats/run-{version}")));
        std::fs::create_dir(desk.path("run")).unwrap();
        for file in ["state.safetensors", "metrics.jsonl"] {
            std::fs::copy(format!("{stored}/{file}"), desk.path("run").join(file)).unwrap();
        }
        let (recipe, fixtures) = (
            std::fs::read_to_string(format!("{stored}/recipe.toml")).unwrap(),
            std::fs::canonicalize(fixture("")).unwrap(),
        );
        desk.write("run/recipe.toml", recipe.replace("FIXTURES", &fixtures.to_string_lossy()));
        desk.ok("train --out run --resume", "");
        let whole = json_lines(&std::fs::read_to_string(format!("{stored}/metrics.jsonl")).unwrap());
        assert_same_losses(&desk.metrics("run"), &whole, 1e-2);
    }
}

#[test]
fn completions_name_the_verbs() {
    assert!(
        ["bash", "zsh", "fish"]
            .iter()
            .all(|shell| Desk::new().ok(&format!("completions {shell}"), "").contains("quantize"))
    );
}
