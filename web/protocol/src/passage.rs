//! An abstract, cut up for display.

use std::ops::Range;

use imrad_records::{Entity, Sentence};
use serde::{Deserialize, Serialize};

/// A sentence, or what lies between two: the author's heading.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    /// With its place in the abstract. Its words are in `runs` alone.
    pub sentence: Option<(usize, Sentence)>,
    pub runs: Vec<Run>,
}

impl Passage {
    pub fn role(&self) -> Option<&str> {
        self.sentence.as_ref()?.1.role.as_deref()
    }

    pub fn text(&self) -> String {
        self.runs.iter().map(|run| run.text.as_str()).collect()
    }
}

/// Words that all look the same.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub text: String,
    /// Whether the search matches here.
    pub hit: bool,
    /// The types of the entities that it lies in, from the outside in.
    pub within: Vec<String>,
    /// How many of those, from the inside, end with it.
    pub closes: usize,
}

/// The bytes of each sentence, with its index, and of each gap. Gaps of white space are left out.
pub fn pieces(text: &str, sentences: &[Sentence]) -> Vec<(Range<usize>, Option<usize>)> {
    let (mut pieces, mut byte, mut point) = (Vec::new(), 0, 0);
    for (index, sentence) in sentences.iter().enumerate() {
        let start = byte + byte_of(&text[byte..], sentence.start - point);
        pieces.extend([(byte..start, None), (start..start + sentence.text.len(), Some(index))]);
        (byte, point) = (start + sentence.text.len(), sentence.end);
    }
    pieces.push((byte..text.len(), None));
    pieces.retain(|(bytes, _)| !text[bytes.clone()].trim().is_empty());
    pieces
}

/// Where a code point starts, or else the end of the text.
pub fn byte_of(text: &str, point: usize) -> usize {
    // Unlike `char_indices`, this skips many bytes at a time.
    let mut rest = text.chars();
    rest.nth(point).map_or(text.len(), |found| text.len() - rest.as_str().len() - found.len_utf8())
}

/// `hits` gives the bytes that the search matches in some words, which may be a sentence's.
pub fn passages(
    text: &str,
    sentences: &[Sentence],
    entities: &[Entity],
    hits: impl Fn(&str, Option<&Sentence>) -> Vec<Range<usize>>,
) -> Vec<Passage> {
    let (mut byte, mut point) = (0, 0);
    let entities = Vec::from_iter(entities.iter().map(|entity| {
        (byte, point) = (byte + byte_of(&text[byte..], entity.start - point), entity.start);
        (byte..byte + entity.text.len(), entity.kind.as_str())
    }));
    let passage = |(bytes, index): (Range<usize>, Option<usize>)| {
        let (words, sentence) = (&text[bytes.clone()], index.map(|index| &sentences[index]));
        let from = |byte| entities.partition_point(|(span, _)| span.start < byte);
        let own = entities[from(bytes.start)..from(bytes.end)].iter();
        let own = own.map(|(span, kind)| (span.start - bytes.start..span.end.min(bytes.end) - bytes.start, *kind));
        let runs = runs(words, &hits(words, sentence), &Vec::from_iter(own));
        Passage {
            sentence: index.zip(sentence.map(|sentence| Sentence { text: String::new(), ..sentence.clone() })),
            runs,
        }
    };
    pieces(text, sentences).into_iter().map(passage).collect()
}

/// Cuts `text` wherever a hit or an entity starts or ends. Each list is in order of start, and no entities cross.
pub fn runs(text: &str, hits: &[Range<usize>], entities: &[(Range<usize>, &str)]) -> Vec<Run> {
    let spans = hits.iter().chain(entities.iter().map(|(span, _)| span));
    let mut cuts = Vec::from_iter(spans.flat_map(|span| [span.start, span.end]).chain([0, text.len()]));
    cuts.sort();
    cuts.dedup();
    let (mut hits, mut entities) = (hits.iter().peekable(), entities.iter().peekable());
    let (mut hit_end, mut open) = (0, Vec::new());
    let run = |&[start, end]: &[usize; 2]| {
        while let Some(hit) = hits.next_if(|hit| hit.start <= start) {
            hit_end = hit.end.max(hit_end);
        }
        open.extend(std::iter::from_fn(|| entities.next_if(|(span, _)| span.start <= start)));
        let within = Vec::from_iter(open.iter().map(|(_, kind)| kind.to_string()));
        open.retain(|(span, _)| span.end > end);
        Run { text: text[start..end].into(), hit: start < hit_end, closes: within.len() - open.len(), within }
    };
    cuts.array_windows().map(run).collect()
}

#[cfg(test)]
mod tests {
    use imrad_records::Source;

    use super::*;

    #[test]
    fn hits_and_nested_entities_cut_a_sentence_and_leave_its_heading() {
        let text = "É: 😀 deep nets win";
        let words = text[4..].into();
        let sentence = Sentence { start: 3, end: 18, text: words, role: None, confidence: None, source: Source::Model };
        let entity = |start, text: &str, kind: &str| Entity {
            start,
            end: 14,
            text: text.into(),
            kind: kind.into(),
            confidence: 1.0,
        };
        let entities = [entity(5, "deep nets", "A"), entity(10, "nets", "B")];
        let found =
            passages(text, &[sentence], &entities, |words, _| Vec::from_iter(words.find("ets").map(|at| at..at + 7)));
        let runs = found.iter().flat_map(|passage| &passage.runs);
        assert_eq!(
            Vec::from_iter(runs.map(|run| format!("{}|{}|{}|{}", run.text, run.hit, run.within.concat(), run.closes))),
            ["É: |false||0", "😀 |false||0", "deep |false|A|0", "n|false|AB|0", "ets|true|AB|2", " win|true||0"]
        );
    }
}
