//! A miniature of the whole pipeline: Korean text, a vocabulary, shards, pre-training, and the three tasks.

use serde_json::{Value, json};

use crate::train::{assert_same_losses, desk_with_recipe, kill_after};
use crate::{Desk, fixture, json_lines};

/// Each with its class.
const THINGS: [(&str, &str); 4] =
    [("화분받침", "원예"), ("물뿌리개", "원예"), ("회로기판", "전자"), ("전원장치", "전자")];
const PLACES: [&str; 4] = ["서울", "부산", "대전", "광주"];
const SHAPE: &str = r#"{"vocab_size": 0, "embedding_size": 24, "hidden_size": 32, "num_hidden_layers": 1,
    "num_attention_heads": 2, "intermediate_size": 64, "max_position_embeddings": 32, "type_vocab_size": 2}"#;
const LEARN: &str = "--dropout 0 --set encoder_rate=3e-3 --set head_rate=1e-2 --set batch=4";

fn sentence(thing: &str, place: &str) -> String {
    format!("이 {thing} 제품은 {place}에서 만들었다.")
}

fn each<T>(line: impl Fn(&str, &str, &str) -> T) -> Vec<T> {
    THINGS.iter().flat_map(|(thing, class)| PLACES.map(|place| line(thing, class, place))).collect()
}

/// A desk with `corpus.txt`, `vocab.json`, `shards` and a recipe that pre-trains on them.
pub fn desk_with_shards(method: &str) -> Desk {
    let desk = Desk::new();
    desk.write("raw.txt", each(|thing, _, place| sentence(thing, place)).join(" ").repeat(6));
    desk.ok(&format!("corpus raw.txt {} -o corpus.txt", fixture("korean/patent.xml")), "");
    let report = desk.ok(&format!("vocab corpus.txt --method {method} --size 400 --compare 330"), "");
    assert_eq!(report.lines().count(), 3, "{report}");
    desk.ok("pack corpus.txt --length 32", "");
    desk.write("shape.json", SHAPE);
    let settings = "encoder = 'shape.json'\ntrain = 'shards'\ngenerator_width = 1\nbatch = 8\nencoder_rate = 5e-3\nhead_rate = 5e-3";
    desk.write("recipe.toml", format!("task = 'pretrain'\ndetection_weight = 2\nsteps = 800\n{settings}"));
    desk
}

fn score(desk: &Desk, arguments: &str, key: &str) -> Value {
    json_lines(&desk.ok(&format!("eval {arguments} --json"), ""))[0][key].clone()
}

#[test]
fn korean_text_becomes_a_model_for_each_task() {
    for method in ["mwp", "msp"] {
        let desk = desk_with_shards(method);
        let nouns = desk.json("vocab.json")["morphemes"]["nouns"].clone();
        assert_eq!(nouns.as_array().unwrap().contains(&"회로기판".into()), method == "msp", "{nouns}");
        desk.ok("train recipe.toml --dev shards --dropout 0 --out pretrained", "");
        let metrics = Vec::from_iter(desk.metrics("pretrained").into_iter().filter(|line| line.get("loss").is_some()));
        let mean = |steps: &[Value], key: &str| {
            steps.iter().map(|step| step[key].as_f64().unwrap()).sum::<f64>() / steps.len() as f64
        };
        let change = |key| mean(&metrics[700..], key) - mean(&metrics[..20], key);
        assert!(
            change("generator_loss") < -1.5
                && change("generator_accuracy") > 0.2
                && change("discriminator_loss") < -0.1
        );
        assert!(
            mean(&metrics[700..], "discriminator_precision") > 0.0
                && mean(&metrics[700..], "discriminator_recall") > 0.0
        );
        desk.ok("export pretrained -o electra", "");
        assert_eq!(desk.json("electra/config.json")["architectures"][0], "ElectraForPreTraining");

        classes(&desk);
        entities(&desk);
        answers(&desk);
    }
}

fn classes(desk: &Desk) {
    // So small a model gets a text of many windows right only by chance, unless it has seen some.
    let text = |thing: &str, place: &str| sentence(thing, place).repeat(if place == "부산" { 30 } else { 1 });
    let rows = each(|thing, class, place| format!("{},{class}\n", text(thing, place)));
    desk.write(
        "classes.csv",
        format!("문장,분야\n{}", rows.concat().replacen("원예", "\u{110b}\u{116f}\u{11ab}예 ", 1)),
    );
    let train = format!("train --task classes --train classes.csv --set text_columns=문장 --epochs 15 {LEARN}");
    desk.fails(&format!("{train} --encoder electra"), "--set class_column");
    // The exported folder is the same encoder as the run, morpheme step and all.
    for encoder in ["pretrained", "electra"] {
        desk.ok(&format!("{train} --set class_column=분야 --encoder {encoder} --out from-{encoder}"), "");
    }
    assert_eq!(desk.metrics("from-pretrained"), desk.metrics("from-electra"));
    desk.ok("quantize from-electra -o classes.safetensors", "");
    assert_eq!(score(desk, "classes.safetensors classes.csv", "accuracy"), 100.0);
    let long = text("전원장치", "부산");
    assert_eq!(json_lines(&desk.ok("predict classes.safetensors", &long))[0]["class"], "전자");
    assert_eq!(json_lines(&desk.ok("predict classes.safetensors classes.csv", ""))[0]["class"], "원예");

    let without_dictionary = imrad_model::checkpoint::Opened::read(&desk.read("classes.safetensors")[..]);
    assert!(without_dictionary.err().unwrap().to_string().contains("mecab-ko dictionary"));
}

fn entities(desk: &Desk) {
    let klue = each(|thing, _, place| {
        let tag = |c| place.find(c).map_or("O", |at| if at == 0 { "B-LC" } else { "I-LC" });
        let tagged = |text: &str, is_place| {
            String::from_iter(text.chars().map(|c| format!("{c}\t{}\n", if is_place { tag(c) } else { "O" })))
        };
        [
            "## 주석\n".into(),
            tagged(&format!("이 {thing} 제품은 "), false),
            tagged(place, true),
            tagged("에서 만들었다.", false),
        ]
        .concat()
    });
    let naver = each(|thing, _, place| format!("이 {thing} 제품은 {place}에서 만들었다 .\tO AFW-B AFW-I LOC-B O O"));
    for (name, lines) in [("klue", klue), ("naver", naver)] {
        desk.write(name, lines.join("\n"));
        desk.ok(
            &format!("train --task entities --encoder pretrained --train {name} --epochs 30 {LEARN} --out {name}-run"),
            "",
        );
        assert_eq!(score(desk, &format!("{name}-run {name}"), "f1"), 100.0, "{name}");
    }
    // A Mac's file names, and some of its text, have each syllable in letters.
    let (seoul, text) = ("\u{1109}\u{1165}\u{110b}\u{116e}\u{11af}", sentence("회로기판", "서울"));
    for (text, end, place) in [(text.clone(), 13, "서울"), (text.replace("서울", seoul), 16, seoul)] {
        let found = json_lines(&desk.ok("predict klue-run", &text)).remove(0)["entities"].take();
        assert_eq!(
            ["start", "end", "text", "type"].map(|key| &found[0][key]),
            [&json!(11), &json!(end), &json!(place), &json!("LC")]
        );
    }
}

fn answers(desk: &Desk) {
    // The answer is past the first window.
    let context =
        |thing: &str, place: &str| format!("{}{}", "받침대를 자세히 설명한다. ".repeat(5), sentence(thing, place));
    let paragraphs = each(|thing, _, place| {
        let asked = [("어디에서 만들었다?", place), ("이 제품은?", thing)];
        let qas = asked
            .map(|(question, text)| json!({ "question": question, "answers": [{ "text": text, "answer_start": 75 }] }));
        json!({ "context": context(thing, place), "qas": qas })
    });
    desk.write("squad.json", format!("{:#}", json!({ "data": [{ "paragraphs": paragraphs }] })));
    desk.ok(
        &format!(
            "train --task answers --encoder pretrained --train squad.json --dev squad.json --epochs 20 {LEARN} --out qa"
        ),
        "",
    );
    assert_eq!(score(desk, "qa squad.json", "exact_match"), 100.0);
    let line = json!({ "id": 7, "question": "어디에서 만들었다?", "context": context("물뿌리개", "대전") });
    let answer = json_lines(&desk.ok("predict qa", &line.to_string())).remove(0);
    assert_eq!(
        ["id", "answer", "start", "end"].map(|key| &answer[key]),
        [&json!(7), &json!("대전"), &json!(86), &json!(88)]
    );
    desk.fails("predict qa classes.csv", "needs questions or --question");
}

#[test]
fn pre_training_resumes_to_the_same_weights_and_ignores_the_size_of_a_pass() {
    let desk = desk_with_shards("wordpiece");
    let train = "train recipe.toml --precision f32 --set steps=60 --set save_seconds=0";
    desk.ok(&format!("{train} --out whole"), "");
    kill_after(&desk, desk.command(&format!("{train} --out killed")), "killed", 5);
    desk.ok(&format!("{train} --out killed --resume"), "");
    assert!(desk.read("whole/model.safetensors") == desk.read("killed/model.safetensors"));

    desk.ok(&format!("{train} --set pass_tokens=70 --out passes"), "");
    assert_same_losses(&desk.metrics("whole")[..3], &desk.metrics("passes")[..3], 1e-3);
}

#[test]
fn any_encoder_learns_on_from_plain_abstracts() {
    let (desk, encoder) = (desk_with_recipe(""), fixture("tiny-electra"));
    desk.ok("corpus data.txt -o corpus.txt", "");
    desk.ok(&format!("pack corpus.txt --vocab {encoder} --length 96"), "");
    let train = format!("train --task pretrain --encoder {encoder} --set batch=2");
    desk.ok(&format!("{train} --train shards --set encoder_rate=0 --set head_rate=0 --out still"), "");
    desk.ok("export still -o exported", "");
    let tensors = |path| imrad_model::file::read(std::fs::File::open(path).unwrap()).unwrap().0;
    let values =
        |path| Vec::from_iter(tensors(path).into_iter().map(|(name, stored)| (name, stored.shape, stored.bytes)));
    assert!(values(desk.path("exported/model.safetensors")) == values(format!("{encoder}/model.safetensors").into()));

    desk.fails("pack corpus.txt", "vocab.json: there is no such file");
    desk.fails("pack corpus.txt --vocab exported", "not an empty folder");
    desk.ok("pack corpus.txt --vocab exported -o long", "");
    desk.fails(&format!("{train} --train long"), "pack with --length 96");
    desk.ok("vocab corpus.txt", "");
    desk.ok("pack corpus.txt --length 96 -o other", "");
    desk.fails(&format!("{train} --train other"), "another vocabulary");
    desk.fails(&format!("{train} --train corpus.txt"), "`imrad pack` makes shards");
    desk.fails("label --model still", "only pre-trained");
    desk.fails("corpus data.txt -o data.txt", "is also an input");
}

#[test]
#[ignore = "needs a Vulkan device; `cargo xtask test --full` runs it"]
fn a_gpu_pre_trains_as_the_cpu_does() {
    let desk = desk_with_shards("wordpiece");
    for device in ["cpu", "wgpu"] {
        desk.ok(&format!("train recipe.toml --precision f32 --set steps=3 --device {device} --out {device}"), "");
    }
    assert_same_losses(&desk.metrics("cpu"), &desk.metrics("wgpu"), 1e-2);
}

#[test]
#[ignore = "needs Python; `cargo xtask test --full` runs it"]
fn transformers_loads_an_export_whole_and_gives_the_same_tokens() {
    for method in ["wordpiece", "mwp", "msp"] {
        let desk = desk_with_shards(method);
        desk.ok("train recipe.toml --set steps=5 --out run", "");
        desk.ok("export run -o electra", "");
        let mut python = std::process::Command::new(std::env::var("IMRAD_PYTHON").unwrap());
        crate::succeeds(python.arg(fixture("../parity/exported.py")).arg(desk.path("electra")));
        let (theirs, encoder) = (desk.json("electra/expected.json"), desk.path("run").to_string_lossy().into_owned());
        let tokenizer =
            imrad_trainer::dictionary::tokenizer(&imrad_trainer::encoder::tokenizer_of(&encoder).unwrap().to_string())
                .unwrap();
        let ours = tokenizer.encode(theirs["text"].as_str().unwrap()).unwrap().into_iter().map(|token| token.id);
        assert_eq!(
            Value::from_iter([tokenizer.opener].into_iter().chain(ours).chain([tokenizer.separator])),
            theirs["ids"]
        );
    }
}
