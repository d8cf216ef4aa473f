//! The spans that may be entities, and the choice among them.

use imrad_model::Tokenizer;
use imrad_model::entities::{Candidates, Guess, SpanConfig, choose};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn spans(text: &str, window: usize, longest: usize, within_words: bool) -> Vec<&str> {
    let tokenizer = Tokenizer::new(include_str!("../../../tests/fixtures/tiny-electra/tokenizer.json")).unwrap();
    let candidates = Candidates::new(text, &tokenizer, window, SpanConfig { units: 1, longest, within_words }).unwrap();
    candidates.spans().map(|span| &text[span.bytes]).collect()
}

#[test]
fn spans_are_of_the_original_text_and_stay_within_a_sentence() {
    assert_eq!(
        spans("METHODS: Ef\u{fb01}cient  par-\nsing. Né-e", 96, 2, false),
        [
            "Ef\u{fb01}cient",
            "Ef\u{fb01}cient  par-\nsing",
            "par-\nsing",
            "par-\nsing.",
            ".",
            "Né",
            "Né-",
            "-",
            "-e",
            "e"
        ]
    );
    assert_eq!(spans("zq", 96, 2, true), ["z", "zq", "q"]);
}

#[test]
fn a_nested_entity_must_be_sure_and_none_may_cross() {
    let guess = |bytes, kind, probability| Guess { bytes, kind, probability };
    let guesses = [
        guess(2..4, 0, 0.8),
        guess(0..6, 1, 0.9),
        guess(0..6, 0, 0.8),
        guess(4..6, 0, 0.5),
        guess(5..8, 0, 0.85),
        guess(6..9, 0, 0.4),
        guess(10..11, 0, 0.2),
    ];
    assert_eq!(choose(guesses.to_vec()), [1, 0, 5].map(|index| guesses[index].clone()));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_word_is_a_span_in_any_window(words in prop::collection::vec("[a-c]", 0..60), window in 3..20usize) {
        let text = words.join(" ");
        prop_assert_eq!(spans(&text, window, 1, false), words);
    }

    #[test]
    fn no_span_is_blank_or_splits_a_character(text in "[a-cA. \n\u{ad}\u{301}\u{200b}\u{fb03}\\-İ患김😀]{0,30}", within_words: bool) {
        prop_assert!(spans(&text, 8, 3, within_words).iter().all(|span| !span.is_empty() && *span == span.trim()));
    }
}
