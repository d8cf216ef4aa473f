//! Our encoder against transformers. tests/parity/reference.py makes the expected values.

use imrad_model::Loader;
use imrad_model::encoder::{Encoder, Pass, Sequences};
use imrad_model::{Device, Tokenizer};
use imrad_trainer::encoder::Pretrained;

#[derive(serde::Deserialize)]
struct Case {
    text: String,
    ids: Vec<u32>,
    states: Vec<f32>,
}

/// Runs the cases in `reference` as one packed batch.
fn check(encoder: &str, reference: &str) {
    let cases: Vec<Case> =
        serde_json::from_slice(&std::fs::read(format!("{reference}/expected.json")).unwrap()).unwrap();
    let pretrained = Pretrained::find(encoder).unwrap();
    let tokenizer = Tokenizer::new(&pretrained.tokenizer).unwrap();
    for case in &cases {
        assert_eq!(
            Vec::from_iter(tokenizer.encode(&case.text).unwrap().iter().map(|token| token.id)),
            case.ids[1..case.ids.len() - 1]
        );
    }

    let loader = Loader::new(pretrained.tensors().unwrap(), &Device::flex());
    let encoder = Encoder::load(loader.at("encoder"), &pretrained.config).unwrap();
    let ids = Vec::from_iter(cases.iter().flat_map(|case| case.ids.clone()));
    let lengths = Vec::from_iter(cases.iter().map(|case| case.ids.len()));
    let states = encoder.forward(Sequences::new(&ids, &lengths), &Pass::default()).into_data();
    let expected = Vec::from_iter(cases.iter().flat_map(|case| case.states.clone()));
    assert_eq!(states.num_elements(), expected.len());
    let worst =
        states.iter::<f32>().zip(expected).map(|(ours, theirs)| (ours - theirs).abs()).max_by(f32::total_cmp).unwrap();
    println!("the largest difference is {worst:e}");
    assert!(worst < 1e-4);
}

#[test]
fn a_tiny_electra_with_a_projection_matches_transformers() {
    check("../tests/fixtures/tiny-electra", "../tests/fixtures/tiny-electra");
}

#[test]
#[ignore = "downloads a model; `cargo xtask test --full` runs it"]
fn minilm_from_the_hub_matches_transformers() {
    check("sentence-transformers/all-MiniLM-L6-v2", &std::env::var("IMRAD_MINILM_REFERENCE").unwrap());
}
