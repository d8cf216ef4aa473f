//! Cuts a context into windows that overlap, each with the question before it.

use std::ops::Range;
use std::sync::Arc;

use crate::{Error, Token, Tokenizer};

/// `[CLS] question [SEP] part of the context [SEP]`
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub ids: Vec<u32>,
    /// The context's tokens that it holds.
    tokens: Range<usize>,
}

impl Excerpt {
    /// The rows that hold context.
    pub fn context(&self) -> Range<usize> {
        self.ids.len() - 1 - self.tokens.len()..self.ids.len() - 1
    }

    pub(super) fn types(&self) -> impl Iterator<Item = u32> {
        (0..self.ids.len()).map(|row| u32::from(row >= self.context().start))
    }
}

/// One question, ready for the model.
#[derive(Clone, Debug)]
pub struct Reading {
    pub excerpts: Vec<Excerpt>,
    context: Arc<[Token]>,
}

impl Reading {
    /// A question keeps at most a third of a window, and the overlap is at most half of what is left.
    pub fn new(
        question: &str,
        context: Arc<[Token]>,
        tokenizer: &Tokenizer,
        window: usize,
        stride: usize,
    ) -> Result<Self, Error> {
        let question = tokenizer.encode(question)?.into_iter().take(window / 3).map(|token| token.id);
        let opening = Vec::from_iter([tokenizer.opener].into_iter().chain(question).chain([tokenizer.separator]));
        let room = window.checked_sub(opening.len() + 2).map(|spare| spare + 1);
        let room = room.ok_or_else(|| Error::Unsupported(format!("a window of {window} tokens holds no context")))?;
        let overlap = stride.min(room / 2);
        let starts = (0..context.len()).step_by(room - overlap);
        let excerpts = starts.take_while(|&start| start == 0 || start + overlap < context.len()).map(|start| {
            let tokens = start..context.len().min(start + room);
            let part = context[tokens.clone()].iter().map(|token| token.id);
            Excerpt { ids: opening.iter().copied().chain(part).chain([tokenizer.separator]).collect(), tokens }
        });
        Ok(Self { excerpts: excerpts.collect(), context })
    }

    /// The first and last rows of `excerpt` that these bytes of the context touch, if it holds them all.
    pub fn rows(&self, excerpt: &Excerpt, bytes: &Range<usize>) -> Option<[usize; 2]> {
        let first = self.context.partition_point(|token| token.span.end <= bytes.start);
        let last = self.context.partition_point(|token| token.span.start < bytes.end).checked_sub(1)?;
        let holds = first <= last && excerpt.tokens.contains(&first) && excerpt.tokens.contains(&last);
        holds.then(|| [first, last].map(|token| token - excerpt.tokens.start + excerpt.context().start))
    }

    /// The bytes of the context from one row of `excerpt` to another.
    pub fn bytes(&self, excerpt: &Excerpt, rows: [usize; 2]) -> Range<usize> {
        let [first, last] = rows.map(|row| &self.context[row - excerpt.context().start + excerpt.tokens.start]);
        first.span.start..last.span.end
    }
}
