//! New abstracts made from old ones, on which a teacher shows what it has not merely learnt by heart.

use std::collections::HashMap;

/// The share of a variant's sentences that are half from another sentence.
const SPLICED: f32 = 0.6;
/// A variant loses up to this share of its sentences, and most lose far fewer.
const MOST_DROPPED: f32 = 0.5;
/// Other sentences that are drawn for a splice. The one from the likest part of its abstract is used.
const DRAWS: usize = 4;

struct Sentence<'a> {
    words: Vec<&'a str>,
    /// How far through its abstract it is, from 0 to 1.
    depth: f32,
}

pub struct Variants<'a> {
    abstracts: Vec<Vec<Sentence<'a>>>,
    /// Where each word occurs, as an abstract, a sentence and a place in that.
    places: HashMap<&'a str, Vec<[u32; 3]>>,
}

impl<'a> Variants<'a> {
    /// Takes the sentences of each abstract.
    pub fn new(abstracts: impl Iterator<Item = Vec<&'a str>>) -> Self {
        let abstracts = Vec::from_iter(abstracts.map(|texts| {
            let sentence = |(index, text): (usize, &&'a str)| Sentence {
                words: text.split_whitespace().collect(),
                depth: (index as f32 + 0.5) / texts.len() as f32,
            };
            Vec::from_iter(texts.iter().enumerate().map(sentence))
        }));
        let mut places = HashMap::<_, Vec<_>>::new();
        for (item, sentences) in (0..).zip(&abstracts) {
            for (index, sentence) in (0..).zip(sentences) {
                (0..)
                    .zip(&sentence.words)
                    .for_each(|(at, word)| places.entry(*word).or_default().push([item, index, at]));
            }
        }
        Self { abstracts, places }
    }

    /// The sentences of a variant of one abstract, which depend on `key` alone.
    pub fn of(&self, item: usize, key: u64) -> Vec<String> {
        let (mut random, sentences) = (fastrand::Rng::with_seed(key), &self.abstracts[item]);
        let (dropped, anchor) = (MOST_DROPPED * random.f32().powi(2), random.usize(..sentences.len().max(1)));
        let mut variant = Vec::new();
        for (index, sentence) in sentences.iter().enumerate() {
            if index == anchor || random.f32() >= dropped {
                let spliced = !sentence.words.is_empty() && random.f32() < SPLICED;
                variant.push(if spliced { self.splice(sentence, &mut random) } else { sentence.words.join(" ") });
            }
        }
        variant
    }

    /// Joins the start of one sentence to the end of another at a word that both have.
    fn splice(&self, own: &Sentence, random: &mut fastrand::Rng) -> String {
        let cut = random.usize(..own.words.len());
        let places = &self.places[own.words[cut]];
        let draw = |_| {
            let [item, index, at] = places[random.usize(..places.len())].map(|number| number as usize);
            (&self.abstracts[item][index], at)
        };
        let distance = |(other, _): &(&Sentence, usize)| (other.depth - own.depth).abs();
        let other = (0..DRAWS).map(draw).min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("some draws");
        let [(start, until), (end, from)] = if random.bool() { [(own, cut), other] } else { [other, (own, cut)] };
        [&start.words[..until], &end.words[from..]].concat().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn sentences_cross_only_at_a_word_that_both_have_and_keep_their_order() {
        let abstracts = [vec!["Cats of Rome sleep.", "Nothing else."], vec!["Dogs of war bark."], vec![], vec![" "]];
        let variants = Variants::new(abstracts.into_iter());
        let seen = BTreeSet::from_iter((0..50_000).map(|key| variants.of(0, key).join("|")));
        let firsts = ["Cats of Rome sleep.", "Cats of war bark.", "Dogs of Rome sleep."];
        let possible = firsts.into_iter().flat_map(|first| [first.into(), format!("{first}|Nothing else.")]);
        assert_eq!(seen, possible.chain(["Nothing else.".into()]).collect());
        assert_eq!(variants.of(0, 7), variants.of(0, 7));
        assert!(variants.of(2, 1).is_empty());
        assert_eq!(variants.of(3, 1), [""]);
    }
}
