//! Cuts an abstract into windows that fit the encoder, so that no token is dropped.

use imrad_kernels::rows::ranges;
use imrad_kernels::{Dropout, Precision, mix};

use crate::encoder::Pass;
use crate::tokenizer::Token;
use crate::{Error, Tokenizer};

/// `[CLS] piece [SEP] piece [SEP] …`. A piece is a sentence, or part of one that no window could hold.
#[derive(Clone, Debug)]
pub struct Window {
    pub ids: Vec<u32>,
    /// The tokens of each piece, its `[SEP]` included.
    pub pieces: Vec<usize>,
}

/// One abstract, ready for the model.
#[derive(Clone, Debug)]
pub struct Document {
    windows: Vec<Window>,
    pub(crate) pieces_of_sentences: Vec<usize>,
}

impl Document {
    /// `window` is the encoder's `max_position_embeddings`.
    pub fn new<'a>(
        sentences: impl IntoIterator<Item = &'a str>,
        tokenizer: &Tokenizer,
        window: usize,
    ) -> Result<Self, Error> {
        let sentences = sentences.into_iter().map(|text| tokenizer.encode(text)).collect::<Result<Vec<_>, _>>()?;
        Ok(Self::from_tokens(&sentences, tokenizer, window))
    }

    pub(crate) fn from_tokens(sentences: &[Vec<Token>], tokenizer: &Tokenizer, window: usize) -> Self {
        let ids = |tokens: &Vec<Token>| tokens.iter().map(|token| token.id).collect();
        Self::from_ids(&Vec::from_iter(sentences.iter().map(ids)), tokenizer, window)
    }

    /// The document that these of its sentences would make alone.
    pub fn only(&self, kept: &[usize], tokenizer: &Tokenizer, window: usize) -> Self {
        let mut pieces = self
            .windows
            .iter()
            .flat_map(|window| ranges(&window.pieces).map(|piece| &window.ids[1 + piece.start..piece.end]));
        let sentence = |&count: &usize| pieces.by_ref().take(count).flatten().copied().collect();
        let sentences: Vec<Vec<u32>> = self.pieces_of_sentences.iter().map(sentence).collect();
        Self::from_ids(&Vec::from_iter(kept.iter().map(|&index| sentences[index].clone())), tokenizer, window)
    }

    fn from_ids(sentences: &[Vec<u32>], tokenizer: &Tokenizer, window: usize) -> Self {
        let (mut pieces, mut pieces_of_sentences) = (Vec::<&[u32]>::new(), Vec::new());
        for tokens in sentences {
            let (len, count) = (tokens.len(), tokens.len().div_ceil(window - 2).max(1));
            pieces.extend((0..count).map(|part| &tokens[part * len / count..(part + 1) * len / count]));
            pieces_of_sentences.push(count);
        }

        // The fewest windows, as even as can be: a last sentence alone in its window has no context.
        let lengths: Vec<usize> = pieces.iter().map(|piece| piece.len() + 1).collect();
        let fewest = fill(&lengths, window - 1).len();
        let rooms = Vec::from_iter(lengths.iter().copied().max().unwrap_or(0)..window);
        let room = rooms[rooms.partition_point(|&room| fill(&lengths, room).len() > fewest)];

        let mut rest = pieces.into_iter();
        let windows = fill(&lengths, room).into_iter().map(|count| {
            let mut window = Window { ids: vec![tokenizer.opener], pieces: Vec::with_capacity(count) };
            for piece in rest.by_ref().take(count) {
                window.ids.extend(piece.iter().copied().chain([tokenizer.separator]));
                window.pieces.push(piece.len() + 1);
            }
            window
        });
        Self { windows: windows.collect(), pieces_of_sentences }
    }

    pub fn windows(&self) -> &[Window] {
        &self.windows
    }

    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.windows.iter().flat_map(|window| window.ids.iter().copied())
    }

    pub fn tokens(&self) -> usize {
        self.windows.iter().map(|window| window.ids.len()).sum()
    }

    pub fn sentences(&self) -> usize {
        self.pieces_of_sentences.len()
    }
}

/// Dropout for one training step.
#[derive(Clone, Copy)]
pub struct Noise<'a> {
    pub rate: f32,
    /// One for each document. A document's masks depend on its key alone.
    pub keys: &'a [u64],
}

impl Pass {
    /// The pass of one part of a model, `site`, in which each document has `rows(document)` rows.
    pub(crate) fn over(
        documents: &[&Document],
        rows: fn(&Document) -> usize,
        site: usize,
        precision: Precision,
        noise: Option<Noise>,
    ) -> Self {
        Self::over_rows(documents.iter().map(|document| rows(document)), site, precision, noise)
    }

    /// [`Self::over`], given the rows of each example.
    pub(crate) fn over_rows(
        rows: impl Iterator<Item = usize>,
        site: usize,
        precision: Precision,
        noise: Option<Noise>,
    ) -> Self {
        let dropout = |noise: Noise| {
            let keys = rows.zip(noise.keys).flat_map(|(rows, &key)| (0..rows as u64).map(move |row| mix(key, row)));
            Dropout::new(noise.rate, keys.collect()).at(site)
        };
        Self { precision, dropout: noise.map(dropout) }
    }
}

/// How many pieces go in each window, when each takes all that fit in `room` tokens.
fn fill(lengths: &[usize], room: usize) -> Vec<usize> {
    let (mut counts, mut used) = (Vec::new(), 0);
    for &len in lengths {
        match counts.last_mut() {
            Some(count) if used + len <= room => (*count, used) = (*count + 1, used + len),
            _ => {
                counts.push(1);
                used = len;
            }
        }
    }
    counts
}
