//! The sentence model and its windows, on the tiny encoder.

use imrad_model::checkpoint::{Calibration, Checkpoint, Config, Description, HeadConfig};
use imrad_model::document::{Document, Noise};
use imrad_model::encoder::{Encoder, Pass, Sequences};
use imrad_model::roles::RoleModel;
use imrad_model::tensors::{Snapshot, Tensors};
use imrad_model::{Device, Labeller, Loader, Precision, Tokenizer, file, pretrained};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const WEIGHTS: &[u8] = include_bytes!("../../../tests/fixtures/tiny-electra/model.safetensors");

fn description() -> Description {
    let encoder = pretrained::config(include_bytes!("../../../tests/fixtures/tiny-electra/config.json")).unwrap();
    Description {
        config: Config { encoder, head: HeadConfig::Sequential { units: 6, heads: 2 }, language: None, columns: None },
        labels: ["a", "b", "c"].map(String::from).into(),
        tokenizer: include_str!("../../../tests/fixtures/tiny-electra/tokenizer.json").into(),
        calibration: Calibration { temperature: 1.0 },
    }
}

fn tensors() -> Tensors<'static> {
    pretrained::import(file::read(WEIGHTS).unwrap(), &description().config.encoder)
}

fn model() -> RoleModel {
    let loader = Loader::new(tensors(), &Device::flex()).or_random(1);
    RoleModel::from_parts(&loader, &loader, &description()).unwrap()
}

fn tokenizer() -> Tokenizer {
    Tokenizer::new(&description().tokenizer).unwrap()
}

fn document(sentences: &[&str]) -> Document {
    Document::new(sentences.iter().copied(), &tokenizer(), 96).unwrap()
}

fn logits(documents: &[&Document], noise: Option<Noise>) -> Vec<f32> {
    model().forward(documents, Precision::F32, noise).into_data().iter().collect()
}

fn checkpoint() -> Vec<u8> {
    let (snapshot, mut file) = (Snapshot::of(&model()), Vec::new());
    Checkpoint { description: description(), tensors: snapshot.tensors().quantize(|_| 8).unwrap() }
        .write(&mut file)
        .unwrap();
    file
}

#[track_caller]
fn assert_close(a: &[f32], b: &[f32]) {
    assert!(a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-5), "{a:?} {b:?}");
}

#[test]
fn an_abstract_and_its_dropout_do_not_depend_on_the_batch() {
    let (first, second) = (document(&["we measured it", &"x ".repeat(200)]), document(&["pain fell", "", "it rose"]));
    assert_close(&logits(&[&first, &second], None)[6..], &logits(&[&second], None));
    let noise = |keys| Some(Noise { rate: 0.3, keys });
    assert_close(&logits(&[&first, &second], noise(&[7, 8]))[6..], &logits(&[&second], noise(&[8])));
    assert_ne!(logits(&[&second], noise(&[8])), logits(&[&second], noise(&[9])));
}

#[test]
fn every_part_of_a_sentence_longer_than_a_window_counts() {
    let with_word_at = |place: usize| {
        let mut words = vec!["x"; 300];
        words[place] = "randomised";
        logits(&[&document(&[&words.join(" ")])], None)
    };
    let plain = logits(&[&document(&[&["x"; 300].join(" ")])], None);
    assert!([0, 150, 299].into_iter().all(|place| with_word_at(place) != plain));
}

#[test]
fn the_last_layer_sees_only_its_own_sentence() {
    let mut config = description().config.encoder;
    let mut second_sentence_matters = |layers| {
        config.num_hidden_layers = layers;
        let encoder = Encoder::load(Loader::new(tensors(), &Device::flex()).at("encoder"), &config).unwrap();
        let [first, second] = [[2, 20, 3, 30, 3], [2, 20, 3, 31, 3]].map(|ids| {
            encoder
                .forward(Sequences { last_lengths: &[1, 2, 2], ..Sequences::new(&ids, &[5]) }, &Pass::default())
                .narrow(0, 1, 2)
        });
        first.into_data() != second.into_data()
    };
    assert!(!second_sentence_matters(1) && second_sentence_matters(2));
}

#[test]
fn a_checkpoint_keeps_the_model() {
    let sentences = ["we measured it", "pain fell"];
    let ours =
        pollster::block_on(Labeller::load(&checkpoint()[..], &Device::flex()).unwrap().logits(&sentences)).unwrap();
    let exact = logits(&[&document(&sentences)], None);
    assert!(ours.len() == 6 && ours.iter().zip(exact).all(|(ours, exact)| (ours - exact).abs() < 0.01));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn windows_fit_and_hold_every_token(lengths in prop::collection::vec(0..60usize, 0..12), window in 3..40usize) {
        let tokenizer = tokenizer();
        let sentences = Vec::from_iter(lengths.iter().zip('a'..).map(|(&len, letter)| format!("{letter} ").repeat(len)));
        let document = Document::new(sentences.iter().map(String::as_str), &tokenizer, window).unwrap();
        prop_assert_eq!(document.sentences(), sentences.len());
        prop_assert!(document.windows().iter().all(|one| one.ids.len() <= window && one.ids.len() == 1 + one.pieces.iter().sum::<usize>()));
        let words = document.windows().iter().flat_map(|window| window.ids.clone()).filter(|id| ![2, 3].contains(id));
        prop_assert_eq!(Vec::from_iter(words), Vec::from_iter(tokenizer.encode(&sentences.concat()).unwrap().iter().map(|token| token.id)));
    }

    #[test]
    fn tokens_are_those_of_the_whole_library(text in "[ -~]{0,40}|x{99,102}|[a-cA-C .é\\x00\\x7f\u{301}İ患’…😀]{0,20}") {
        let mut library = tokenizers::Tokenizer::from_bytes(description().tokenizer).unwrap();
        library.set_encode_special_tokens(true);
        let theirs = library.encode(&*text, false).unwrap();
        let ours = tokenizer().encode(&text).unwrap();
        prop_assert_eq!(Vec::from_iter(ours.iter().map(|token| token.id)), theirs.get_ids());
        prop_assert_eq!(&Vec::from_iter(ours.iter().map(|token| (token.span.start, token.span.end))), theirs.get_offsets());
    }

    #[test]
    fn a_changed_or_cut_checkpoint_never_loads(place: prop::sample::Index, bit in 0..8u8, cut: bool) {
        let mut file = checkpoint();
        let place = place.index(file.len());
        if cut { file.truncate(place) } else { file[place] ^= 1u8 << bit }
        prop_assert!(Labeller::load(&file[..], &Device::flex()).is_err());
    }
}
