//! Puts tokenised text together again, as its author would have typed it.

use std::ops::{Range, RangeInclusive};

use super::{Annotated, Mention};

/// The Penn Treebank's spellings.
const ESCAPES: [(&str, &str); 8] = [
    ("-LRB-", "("),
    ("-RRB-", ")"),
    ("-LSB-", "["),
    ("-RSB-", "]"),
    ("-LCB-", "{"),
    ("-RCB-", "}"),
    ("``", "\""),
    ("''", "\""),
];
const NO_SPACE_BEFORE: &str = ", . ; : ! ? % ) ] } -RRB- -RSB- -RCB- '' ' 's 're 've 'll 'd 'm n't";
const NO_SPACE_AFTER: &str = "( [ { -LRB- -LSB- -LCB- `` ` $";

#[derive(Default)]
pub struct RunningText {
    text: String,
    tokens: Vec<Range<usize>>,
    mentions: Vec<Mention>,
    needs_space: bool,
}

impl RunningText {
    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    pub fn push_word(&mut self, word: &str) {
        let listed = |list: &str| list.split(' ').any(|entry| entry == word);
        self.needs_space &= !listed(NO_SPACE_BEFORE);
        self.push_character(ESCAPES.iter().find(|(escape, _)| *escape == word).map_or(word, |(_, plain)| plain));
        self.needs_space = !listed(NO_SPACE_AFTER);
    }

    /// For a file that tags each character, its spaces too.
    pub fn push_character(&mut self, character: &str) {
        if std::mem::take(&mut self.needs_space) {
            self.text.push(' ');
        }
        self.tokens.push(self.text.len()..self.text.len() + character.len());
        self.text.push_str(character);
    }

    pub fn end_sentence(&mut self) {
        self.needs_space = !self.text.is_empty();
    }

    /// The tokens must have been pushed.
    pub fn mark(&mut self, tokens: RangeInclusive<usize>, kind: &str) {
        let bytes = self.tokens[*tokens.start()].start..self.tokens[*tokens.end()].end;
        self.mentions.extend(trimmed(&self.text, bytes).map(|bytes| Mention {
            bytes,
            kind: kind.into(),
            probability: 1.0,
        }));
    }

    pub fn finish(self, line: usize) -> Annotated {
        Annotated { text: self.text, mentions: self.mentions, line }
    }
}

/// The span without white space at its ends, if anything is left.
pub fn trimmed(text: &str, bytes: Range<usize>) -> Option<Range<usize>> {
    let words = &text[bytes.clone()];
    let start = bytes.end - words.trim_start().len();
    Some(start..start + words.trim().len()).filter(|span| !span.is_empty())
}
