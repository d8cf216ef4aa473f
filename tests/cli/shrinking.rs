//! Teaching a model of roles, and making it small.

use serde_json::Value;

use crate::train::{desk_with_recipe, micro_f1};
use crate::{Desk, column, json_lines};

const DATA: &str = include_str!("../fixtures/labelled.txt");

fn desk_with_teacher() -> Desk {
    let desk = desk_with_recipe("epochs = 40\ndropout = 0");
    desk.ok("train recipe.toml --out teacher", "");
    desk
}

#[test]
fn a_student_learns_from_its_teachers_probabilities_alone() {
    let desk = desk_with_teacher();
    // These labels are wrong, and a `teacher_share` of 1 never looks at them.
    desk.write("wrong.txt", DATA.replace("METHODS", "X").replace("RESULTS", "METHODS").replace("X\t", "RESULTS\t"));
    desk.ok("teach --labelled wrong.txt --teacher teacher --teacher teacher -o taught.jsonl", "");
    let first = json_lines(str::from_utf8(&desk.read("taught.jsonl")).unwrap()).remove(0);
    assert!(
        column(&first, "role")[2] == "results" && column(&first, "probabilities")[2]["methods"].as_f64() > Some(0.9)
    );
    for (share, run) in [(1, "taught"), (0, "misled")] {
        desk.ok(
            &format!("train recipe.toml --train taught.jsonl --seed 2 --set teacher_share={share} --out {run}"),
            "",
        );
    }
    assert!(micro_f1(&desk, "taught") == 100.0 && micro_f1(&desk, "misled") < 60.0);

    desk.ok(
        "teach - --relabel wrong.txt --teacher teacher -o plain.jsonl",
        "We randomised 60 nurses. Pain fell by 20%.",
    );
    let lines = json_lines(str::from_utf8(&desk.read("plain.jsonl")).unwrap());
    assert!(column(&lines[0], "text").len() == 2 && column(&lines[1], "role")[2] == "methods");
}

#[test]
fn variants_follow_the_abstracts_and_take_the_teachers_roles() {
    let desk = desk_with_teacher();
    desk.write("one.txt", DATA.replace("METHODS", "OTHER"));
    let teach = |options: &str| {
        desk.ok(&format!("teach --labelled one.txt --teacher teacher {options} -o taught.jsonl"), "");
        json_lines(str::from_utf8(&desk.read("taught.jsonl")).unwrap())
    };
    let (plain, varied) = (teach(""), teach("--variants 3 --threads 1"));
    let (own, variants) = varied.split_at(plain.len());
    assert!(own == plain && variants.len() == 3 * plain.len());
    let all = |lines: &[Value], key: &str| {
        Vec::from_iter(lines.iter().flat_map(|line| column(line, key)).map(|value| value.to_string()))
    };
    assert!(all(variants, "text").iter().any(|text| !all(own, "text").contains(text)));
    let methods = "\"methods\"".to_string();
    assert!(!all(own, "role").contains(&methods) && all(variants, "role").contains(&methods));
    assert_eq!(teach("--variants 3 --threads 2"), varied);
    assert_ne!(teach("--variants 3 --seed 2"), varied);
}

#[test]
fn a_temperature_of_two_takes_the_root_of_the_odds() {
    let desk = desk_with_recipe("epochs = 1");
    desk.ok("train recipe.toml --out teacher", "");
    let teach = |temperature| format!("teach --relabel data.txt --teacher teacher --temperature {temperature} -o out");
    let [plain, soft] = ["1", "2"].map(|temperature| {
        desk.ok(&teach(temperature), "");
        let first = json_lines(str::from_utf8(&desk.read("out")).unwrap()).remove(0);
        let all =
            Vec::from_iter(column(&first, "probabilities")[0].as_object().unwrap().values().flat_map(Value::as_f64));
        all.iter().copied().fold(0.0, f64::max) / all.iter().copied().fold(1.0, f64::min)
    });
    assert!(plain > 1.1 && (soft * soft / plain - 1.0).abs() < 0.02, "{plain} and {soft}");
    for temperature in ["0", "nan", "11"] {
        desk.fails(&teach(temperature), "must be from 0.1 to 10");
    }
}

#[test]
#[ignore = "needs a Vulkan device; `cargo xtask test --full` runs it"]
fn a_gpu_teaches_as_the_cpu_does() {
    let desk = desk_with_teacher();
    let [cpu, gpu] = ["cpu", "wgpu"].map(|device| {
        desk.ok(
            &format!("teach --labelled data.txt --variants 9 --teacher teacher --device {device} -o taught.jsonl"),
            "",
        );
        let lines = json_lines(str::from_utf8(&desk.read("taught.jsonl")).unwrap());
        Vec::from_iter(
            lines.iter().flat_map(|line| column(line, "probabilities")).map(|all| all["methods"].as_f64().unwrap()),
        )
    });
    assert!(cpu.len() == gpu.len() && cpu.iter().zip(gpu).all(|(cpu, gpu)| (cpu - gpu).abs() < 0.03));
}

#[test]
fn a_label_may_cover_several_roles() {
    let desk = desk_with_teacher();
    desk.write("coarse.txt", DATA.replace("RESULTS", "Finding").replace("CONCLUSIONS", "Finding"));
    let score = |options: &str| {
        json_lines(&desk.ok(&format!("eval teacher coarse.txt --json {options}"), ""))[0]["micro_f1"].clone()
    };
    assert_eq!(score("--covers finding=results,conclusions --running-text"), 100.0);
    assert!(score("--covers finding=results").as_f64() < Some(90.0));

    // The coarse copy does not pull conclusions towards results, though it is most of the data.
    let data = "--train data.txt --train coarse.txt --train coarse.txt --train coarse.txt";
    desk.ok(
        &format!(
            "train recipe.toml {data} --set covers={{finding=['results','conclusions']}} --set thin=0.3 --out both"
        ),
        "",
    );
    assert_eq!(micro_f1(&desk, "both"), 100.0);
}

#[test]
fn a_section_may_hold_the_role_that_its_abstract_lacks() {
    let (desk, apart) = (desk_with_recipe("epochs = 60\ndropout = 0"), DATA.split_inclusive("\n\n").next().unwrap());
    desk.write("data.txt", [apart, &apart.replace("OBJECTIVE", "BACKGROUND").repeat(2)].concat());
    let belief_in_aim = |weight: f64| {
        desk.ok(&format!("train recipe.toml --set joint_headings={weight} --out {weight}"), "");
        desk.ok(&format!("teach --labelled data.txt --teacher {weight} -o taught.jsonl"), "");
        let first = json_lines(str::from_utf8(&desk.read("taught.jsonl")).unwrap()).remove(0);
        column(&first, "probabilities")[1]["objective"].as_f64().unwrap()
    };
    // One heading in three calls the aim an objective.
    let (as_headed, as_meant) = (belief_in_aim(0.0), belief_in_aim(0.8));
    assert!((0.2..0.45).contains(&as_headed) && as_meant > 0.8, "{as_headed} {as_meant}");
}

#[test]
fn a_run_learns_on_from_another_with_its_head() {
    let desk = desk_with_teacher();
    desk.ok("train recipe.toml --encoder teacher --epochs 1 --set encoder_rate=0 --set head_rate=0 --out same", "");
    assert_eq!(micro_f1(&desk, "same"), 100.0);
}

#[test]
fn fewer_bits_pieces_and_columns_keep_a_model_right() {
    let desk = desk_with_recipe("epochs = 40\ndropout = 0");
    let shape = r#"{"vocab_size": 0, "hidden_size": 48, "num_hidden_layers": 1, "num_attention_heads": 2,
        "intermediate_size": 64, "max_position_embeddings": 96, "type_vocab_size": 2}"#;
    desk.write("shape.json", shape);
    desk.ok("corpus data.txt -o corpus.txt", "");
    desk.ok("vocab corpus.txt", "");
    desk.ok("train recipe.toml --encoder shape.json --set vocabulary=vocab.json --out wide", "");
    let pieces = desk.json("vocab.json")["model"]["vocab"].as_object().unwrap().len();
    let mut sizes = Vec::new();
    for options in
        ["", "--bits 5", &format!("--bits 5 --embedding-bits 4 --vocab-size {} --corpus corpus.txt", pieces - 20)]
    {
        desk.ok(&format!("quantize wide -o small.safetensors {options}"), "");
        assert_eq!(micro_f1(&desk, "small.safetensors"), 100.0, "{options}");
        sizes.push(desk.read("small.safetensors").len());
    }
    assert!(sizes.is_sorted_by(|a, b| a > b), "{sizes:?}");
    desk.fails("quantize small.safetensors --bits 4 -o again.safetensors", "quantised already");

    // One column goes to the mean that a layer norm removes, so 47 of 48 lose just one direction.
    let still = "train recipe.toml --encoder wide --epochs 1 --set encoder_rate=0 --set head_rate=0";
    let first_loss = |run: &str, options: &str| {
        desk.ok(&format!("{still} {options} --out {run}"), "");
        desk.metrics(run).remove(0).get("loss").and_then(Value::as_f64).unwrap()
    };
    let (whole, most, few) =
        (first_loss("whole", ""), first_loss("most", "--set embedding=47"), first_loss("few", "--set embedding=3"));
    assert!(whole < 0.1 && most < 0.1 && few > 0.3, "{whole} {most} {few}");
}
