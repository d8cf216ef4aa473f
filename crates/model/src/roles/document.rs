//! Cuts an abstract into windows that fit the encoder, so that no token is dropped.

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
    pub(super) pieces_of_sentences: Vec<usize>,
}

impl Document {
    /// `window` is the encoder's `max_position_embeddings`.
    pub fn new<'a>(
        sentences: impl IntoIterator<Item = &'a str>,
        tokenizer: &Tokenizer,
        window: usize,
    ) -> Result<Self, Error> {
        let sentences: Vec<Vec<u32>> =
            sentences.into_iter().map(|text| tokenizer.encode(text)).collect::<Result<_, _>>()?;
        let (mut pieces, mut pieces_of_sentences) = (Vec::<&[u32]>::new(), Vec::new());
        for ids in &sentences {
            let count = ids.len().div_ceil(window - 2).max(1);
            pieces.extend((0..count).map(|part| &ids[part * ids.len() / count..(part + 1) * ids.len() / count]));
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
                window.ids.extend(piece.iter().chain([&tokenizer.separator]));
                window.pieces.push(piece.len() + 1);
            }
            window
        });
        Ok(Self { windows: windows.collect(), pieces_of_sentences })
    }

    pub fn windows(&self) -> &[Window] {
        &self.windows
    }

    pub fn tokens(&self) -> usize {
        self.windows.iter().map(|window| window.ids.len()).sum()
    }

    pub fn sentences(&self) -> usize {
        self.pieces_of_sentences.len()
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
