//! From the spans' logits to the entities that are shown.

use std::cmp::Reverse;
use std::ops::Range;

use super::Span;

/// A smaller probability is taken to be nothing.
const FAINTEST: f32 = 0.01;
/// What an entity needs. F1 is best well below a half, since a span's rivals share its probability.
const LIKELY: f32 = 0.35;
/// What an entity needs if it lies inside or around a likelier one. Most such pairs are two tries at one entity.
const LIKELY_NESTED: f32 = 0.7;

/// A span's probability of being an entity of one type.
#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    pub bytes: Range<usize>,
    /// An index into the model's types.
    pub kind: usize,
    pub probability: f32,
}

/// The guesses in `logits`, which has a row for each span and a last column for no entity.
pub fn guesses(spans: impl Iterator<Item = Span>, logits: &[f32], types: usize) -> Vec<Guess> {
    let (mut found, faint) = (Vec::new(), FAINTEST.ln());
    for (logits, span) in logits.chunks(types + 1).zip(spans) {
        for kind in (0..types).filter(|&kind| logits[kind] - logits[types] > faint) {
            let probability = logits.iter().map(|logit| (logit - logits[kind]).exp()).sum::<f32>().recip();
            found.extend((probability >= FAINTEST).then(|| Guess { bytes: span.bytes.clone(), kind, probability }));
        }
    }
    found
}

/// The likely guesses, of which none crosses another. They are in order of their start, the longer first.
pub fn choose(mut guesses: Vec<Guess>) -> Vec<Guess> {
    guesses.retain(|guess| guess.probability >= LIKELY);
    guesses.sort_by_key(|guess| guess.bytes.start);
    let (mut chosen, mut rest) = (Vec::<Guess>::new(), &mut guesses[..]);
    while let Some(mut end) = rest.first().map(|first| first.bytes.end) {
        let overlaps = |guess: &&Guess| (guess.bytes.start < end).then(|| end = end.max(guess.bytes.end)).is_some();
        let (count, first) = (rest.iter().take_while(overlaps).count().max(1), chosen.len());
        let rivals = rest.split_off_mut(..count).expect("counted");
        rivals.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        for guess in &*rivals {
            if chosen[first..].iter().all(|likelier| may_join(guess, &likelier.bytes)) {
                chosen.push(guess.clone());
            }
        }
    }
    chosen.sort_by_key(|guess| (guess.bytes.start, Reverse(guess.bytes.end)));
    chosen
}

fn may_join(guess: &Guess, other: &Range<usize>) -> bool {
    let own = &guess.bytes;
    let within = |inner: &Range<usize>, outer: &Range<usize>| outer.start <= inner.start && inner.end <= outer.end;
    let nested = within(own, other) != within(other, own);
    own.end <= other.start || other.end <= own.start || (nested && guess.probability >= LIKELY_NESTED)
}
