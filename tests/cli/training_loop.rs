//! What the loop promises, beyond a model that learns.

use imrad_model::checkpoint::Checkpoint;

use crate::train::{assert_same_losses, desk_with_recipe, micro_f1};
use crate::{Desk, fixture};

/// The largest difference in each tensor of two runs' models.
pub fn differences(desk: &Desk, runs: [&str; 2]) -> Vec<(String, f32)> {
    let [first, second] =
        runs.map(|run| Checkpoint::read(&desk.read(&format!("{run}/model.safetensors"))[..]).unwrap().tensors.0);
    let difference = |name: &String| {
        let [a, b] = [&first, &second].map(|tensors| tensors[name].to_floats().unwrap());
        a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
    };
    first.keys().map(|name| (name.clone(), difference(name))).collect()
}

#[test]
fn frozen_layers_stay_as_they_were() {
    let desk = desk_with_recipe("");
    desk.ok("train recipe.toml --set frozen_layers=1 --out frozen", "");
    desk.ok("train recipe.toml --set encoder_rate=0 --set head_rate=0 --out untrained", "");
    for (name, difference) in differences(&desk, ["frozen", "untrained"]) {
        assert_eq!(difference > 0.0, name.starts_with("encoder.layers.1") || name.starts_with("head"), "{name}");
    }
}

#[test]
fn each_layer_moves_at_its_own_rate() {
    // Adam's first step moves a weight by the rate itself.
    let desk = desk_with_recipe("epochs = 1\nlimit = 2\nweight_decay = 0\nlayer_decay = 0.5");
    desk.ok("train recipe.toml --out moved", "");
    desk.ok("train recipe.toml --set encoder_rate=0 --set head_rate=0 --out untrained", "");
    let moved = std::collections::HashMap::<_, _>::from_iter(differences(&desk, ["moved", "untrained"]));
    for (name, rate) in [
        ("head.classifier", 2e-2),
        ("encoder.layers.1.output", 3e-3),
        ("encoder.layers.0.output", 1.5e-3),
        ("encoder.words", 7.5e-4),
    ] {
        assert!((moved[&format!("{name}.weight")] / rate - 1.0).abs() < 0.01, "{name}");
    }
}

#[test]
fn the_clip_scales_the_whole_gradient() {
    // Far below Adam's epsilon, a step is in proportion to the gradient, and so has the clip's norm.
    let desk = desk_with_recipe("epochs = 1\nlimit = 2\nweight_decay = 0\nclip = 1e-11");
    desk.ok("train recipe.toml --set encoder_rate=1 --set head_rate=1 --out moved", "");
    desk.ok("train recipe.toml --set encoder_rate=0 --set head_rate=0 --out untrained", "");
    let [a, b] = ["moved", "untrained"]
        .map(|run| Checkpoint::read(&desk.read(&format!("{run}/model.safetensors"))[..]).unwrap().tensors.0);
    let values = |tensors: std::collections::BTreeMap<_, imrad_model::tensors::Stored<'static>>| {
        tensors.into_values().flat_map(|stored| stored.to_floats().unwrap())
    };
    let norm = values(a).zip(values(b)).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt();
    assert!((norm / 1e-3 - 1.0).abs() < 0.02, "{norm}");
}

#[test]
fn steps_can_be_cut_by_tokens() {
    let desk = desk_with_recipe("epochs = 2");
    for (tokens, steps) in [(1, 12), (10_000, 2)] {
        desk.ok(&format!("train recipe.toml --set batch_tokens={tokens} --out {tokens}"), "");
        assert_eq!(desk.metrics(&tokens.to_string()).len(), steps);
    }
}

#[test]
fn a_run_stops_early_and_keeps_its_best_model() {
    let desk = desk_with_recipe("epochs = 200\npatience = 3\nprecision = 'f32'");
    // The better the model learns its training set, the worse it does on this.
    desk.write(
        "dev.txt",
        include_str!("../fixtures/labelled.txt").replace("METHODS", "RESULTS").replace("CONCLUSIONS", "RESULTS"),
    );
    desk.ok("train recipe.toml --dev dev.txt --out run", "");
    let scores = Vec::from_iter(desk.metrics("run").iter().filter_map(|line| line["dev_score"].as_f64()));
    let best = scores[scores.len() - 4];
    assert!(scores.len() < 50 && scores.iter().all(|&score| score <= best), "{scores:?}");
    let outcome = desk.json("run/outcome.json");
    assert_eq!(outcome["best_step"], 3 * (scores.len() - 3));
    assert_eq!(crate::json_lines(&desk.ok("eval run dev.txt --json", ""))[0]["micro_f1"], best);
}

#[test]
fn a_loss_that_is_not_a_number_stops_the_run_and_saves_nothing_bad() {
    // The decay multiplies the weights by more at each step, until they overflow.
    let desk = desk_with_recipe("epochs = 50\nevaluate_every = 1\nsave_seconds = 0\nweight_decay = 1e5");
    desk.fails("train recipe.toml --out run", "not a number at step");
    assert!(micro_f1(&desk, "run") > 0.0);
}

#[test]
#[cfg(unix)]
fn a_full_disk_stops_the_run_and_it_resumes_later() {
    let desk = desk_with_recipe("epochs = 40\nsave_seconds = 0");
    desk.ok("train recipe.toml --out whole", "");
    crate::train::kill_after(&desk, desk.command("train recipe.toml --out run"), "run", 20);
    let (model, state) = (desk.read("run/model.safetensors"), desk.read("run/state.safetensors"));

    // A limit on the size of files makes a write fail part of the way, as a full disk does.
    let script = "trap '' XFSZ; ulimit -f 100; exec \"$0\" train --out run --resume";
    let mut limited = std::process::Command::new("sh");
    crate::fails(
        limited.args(["-c", script, env!("CARGO_BIN_EXE_imrad")]).current_dir(desk.path("")),
        "cannot write run/",
    );
    assert!(desk.read("run/model.safetensors") == model && desk.read("run/state.safetensors") == state);

    desk.ok("train --out run --resume", "");
    assert!(desk.read("run/model.safetensors") == desk.read("whole/model.safetensors"));
}

#[test]
fn a_run_does_not_resume_on_other_data() {
    let desk = desk_with_recipe("epochs = 400\nsave_seconds = 0");
    crate::train::kill_after(&desk, desk.command("train recipe.toml --out run"), "run", 5);
    desk.write("data.txt", include_str!("../fixtures/labelled.txt").replace("nurses", "doctors"));
    desk.fails("train --out run --resume", "the training data has changed");
}

#[test]
fn the_report_is_whole_and_keeps_text_as_text() {
    let desk = desk_with_recipe("");
    desk.write("dev.txt", "METHODS\t<script>alert(1)</script>\n\nRESULTS\t<script>alert(1)</script>\n");
    desk.ok("train recipe.toml --dev dev.txt --test data.txt --out run", "");
    let report = String::from_utf8(desk.read("run/report.html")).unwrap();
    for part in [
        "<polyline",
        "Scores for each label",
        "Confusion",
        "most confident mistakes",
        "&lt;script&gt;",
        "<h2>Test",
        "gru_units = 8",
    ] {
        assert!(report.contains(part), "{part}");
    }
    assert!(!["<script", "src=", "<link", "NaN"].iter().any(|part| report.contains(part)));
    assert_eq!(desk.json("run/outcome.json")["test_score"], micro_f1(&desk, "run"));
}

#[test]
fn a_runs_own_recipe_makes_it_again() {
    let desk = desk_with_recipe("");
    desk.ok("train recipe.toml --seed 7 --dropout 0.3 --set head=sep --out first", "");
    desk.ok("train first/recipe.toml --out second", "");
    assert!(desk.read("first/model.safetensors") == desk.read("second/model.safetensors"));
}

#[test]
fn a_sweep_gives_the_mean_and_spread_of_its_runs() {
    let desk = desk_with_recipe("dev = 'data.txt'");
    let sweep = "sweep recipe.toml --seeds 1,2 --vary head=sequential,sep --out sweep";
    let table = desk.ok(sweep, "");
    let [a, b] = [1, 2]
        .map(|seed| desk.json(&format!("sweep/head-sep-seed-{seed}/outcome.json"))["best_score"].as_f64().unwrap());
    assert!(
        table.ends_with(&format!("head=sep         {:.2} ± {:.2}\n", (a + b) / 2.0, (a - b).abs() / 2f64.sqrt())),
        "{table}"
    );
    let [report, scores] =
        ["report.html", "scores.svg"].map(|file| String::from_utf8(desk.read(&format!("sweep/{file}"))).unwrap());
    assert!(report.contains(&scores) && scores.matches("<circle").count() == 6);
    desk.fails(sweep, "--resume");
    assert_eq!(desk.ok(&format!("{sweep} --resume"), ""), table);
    desk.fails("sweep recipe.toml --vary dropout=0.1,2 --out other", "`dropout` is 2");
    assert!(!desk.path("other").exists());
}

#[test]
#[cfg(not(feature = "mpi"))]
fn a_build_without_mpi_refuses_to_be_one_of_many() {
    crate::fails(desk_with_recipe("").command("train recipe.toml").env("OMPI_COMM_WORLD_SIZE", "2"), "--features mpi");
}

#[test]
#[ignore = "needs a Vulkan device; `cargo xtask test --full` runs it"]
fn a_gpu_trains_as_the_cpu_does_and_software_is_never_picked() {
    let desk = desk_with_recipe("epochs = 1\nprecision = 'f32'");
    for device in ["cpu", "wgpu"] {
        desk.ok(&format!("train recipe.toml --device {device} --out {device}"), "");
    }
    assert_same_losses(&desk.metrics("cpu"), &desk.metrics("wgpu"), 1e-3);
    assert_eq!(micro_f1(&desk, "cpu"), micro_f1(&desk, "wgpu"));

    let auto = desk.run("train recipe.toml --device auto --out auto", "");
    let found_hardware = String::from_utf8_lossy(&auto.stderr).contains("Using ");
    assert_ne!(desk.metrics("cpu"), desk.metrics("wgpu"));
    assert_eq!(desk.metrics("auto") == desk.metrics("cpu"), !found_hardware);
}

#[test]
#[ignore = "needs a Vulkan device; `cargo xtask test --full` runs it"]
fn a_run_on_a_gpu_resumes_to_the_same_weights() {
    let desk = desk_with_recipe("epochs = 20\nsave_seconds = 0\npass_tokens = 1\nprecision = 'f32'");
    desk.ok("train recipe.toml --device wgpu --out whole", "");
    crate::train::kill_after(&desk, desk.command("train recipe.toml --device wgpu --out run"), "run", 5);
    assert!(desk.path("run/state.safetensors").exists());
    desk.ok("train --device wgpu --out run --resume", "");
    assert!(desk.read("run/model.safetensors") == desk.read("whole/model.safetensors"));
}

#[test]
#[ignore = "needs Python; `cargo xtask test --full` runs it"]
fn the_scores_are_those_of_scikit_learn() {
    let desk = desk_with_recipe("");
    desk.ok("train recipe.toml --out run", "");
    desk.write("test.txt", include_str!("../fixtures/labelled.txt").replace("OBJECTIVE", "AIM"));
    desk.write("scores.json", desk.ok("eval run test.txt --json", ""));
    let mut python = std::process::Command::new(std::env::var("IMRAD_PYTHON").unwrap());
    crate::succeeds(python.arg(fixture("../parity/scores.py")).arg(desk.path("scores.json")));
}
