//! A linear layer with int8 weights. Each token has its own levels.

use std::ops::Range;

use rten_simd::Isa;

use super::{Quantized, write_words};
use crate::matrix::{Matrix, MatrixMut};
use crate::panels::{Panels, set_column};
use crate::simd::{ROUNDER, ROWS_ABREAST, extremes};
use crate::threads::{self, BLOCK_ROWS, on_this_thread, pieces};
use crate::tile::{Finish, Left, Levels, Tile, Tiles, Word, tiles};

/// The most rows and the columns of one task: enough to reuse the weights, and few enough for the cache.
const TASK: [usize; 2] = [3 * BLOCK_ROWS, 192];

/// Quantised weights `[outputs, inputs]`, packed once for this CPU.
pub struct Weights {
    tile: Tile,
    panels: Panels,
    inputs: usize,
    scales: Vec<f32>,
    /// The sum of each row, which a token's `low` multiplies.
    sums: Vec<f32>,
}

impl std::fmt::Debug for Weights {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "int8 weights [{}, {}]", self.outputs(), self.inputs)
    }
}

impl Weights {
    #[inline(never)]
    pub fn new(weight: &Quantized) -> Self {
        let (Tiles { integer: tile, find_runs, .. }, inputs) = (tiles(), weight.columns());
        let mut panels = Panels::zeros(tile.word.count(inputs), weight.scales.len(), tile.width);
        let mut sums = Vec::with_capacity(weight.scales.len());
        let (mut words, mut scales, mut runs) = (vec![0; panels.depth()], weight.scales.clone(), Vec::new());
        for (panel, rows) in panels.iter_mut().zip(weight.values.chunks(inputs * tile.width)) {
            for (column, row) in rows.chunks(inputs).enumerate() {
                // Narrow weights end in zero bits, and without those their runs are longer.
                let zeros = row.iter().fold(i8::MIN, |bits, value| bits | value).trailing_zeros();
                scales[sums.len()] *= f32::from(1u8 << zeros);
                write_words(tile.word, row.iter().map(|&value| (value >> zeros).into()), &mut words);
                set_column(panel, tile.width, column, &words);
                // Short sums in 16 bits are twice as many to a vector.
                let parts =
                    row.chunks(256).map(|part| i32::from(part.iter().map(|&value| i16::from(value)).sum::<i16>()));
                sums.push(weight.scales[sums.len()] * parts.sum::<i32>() as f32);
            }
            runs.push(find_runs(panel));
        }
        panels.runs = runs;
        Self { tile, panels, inputs, scales, sums }
    }

    pub fn outputs(&self) -> usize {
        self.scales.len()
    }

    /// `x · selfᵀ + bias` as `[tokens, outputs]`, with GELU if asked.
    pub fn linear(&self, x: Matrix, bias: &[f32], gelu: bool) -> Vec<f32> {
        self.product(&self.quantize(x), bias, 0..self.outputs(), gelu)
    }

    pub(crate) fn quantize(&self, x: Matrix) -> Tokens {
        assert_eq!(x.columns, self.inputs);
        let depth = self.panels.depth();
        let (mut words, mut levels) = (vec![0; x.rows * depth], vec![Levels::default(); x.rows]);
        let blocks = words.chunks_mut(BLOCK_ROWS * depth).zip(levels.chunks_mut(BLOCK_ROWS));
        threads::map(pieces(x.rows, BLOCK_ROWS).zip(blocks), |(rows, (words, levels))| {
            vectorised!(quantize_tokens(x.slice_rows(rows), self.tile.word, words, levels));
        });
        Tokens { words, levels }
    }

    /// Some columns of [`Self::linear`], on this thread, in rows that zeros pad to `width`.
    pub(crate) fn columns(&self, tokens: &Tokens, bias: &[f32], columns: Range<usize>, width: usize) -> Vec<f32> {
        let skipped = columns.start % self.tile.width;
        let values = on_this_thread(|| self.product(tokens, bias, columns.start - skipped..columns.end, false));
        if skipped == 0 && columns.len() == width {
            return values;
        }
        let mut padded = vec![0.0; tokens.levels.len() * width];
        for (padded, row) in padded.chunks_mut(width).zip(values.chunks(skipped + columns.len())) {
            padded[..columns.len()].copy_from_slice(&row[skipped..]);
        }
        padded
    }

    /// `outputs` starts with a panel.
    fn product(&self, tokens: &Tokens, bias: &[f32], outputs: Range<usize>, gelu: bool) -> Vec<f32> {
        let (len, depth) = (tokens.levels.len(), self.panels.depth());
        // Tasks of one height, so that none reads the weights for only a few rows.
        let height = len.div_ceil(len.div_ceil(TASK[0]).max(1)).next_multiple_of(self.tile.height).max(1);
        let fill = |rows: Range<usize>, columns: Range<usize>, out: MatrixMut| {
            let columns = outputs.start + columns.start..outputs.start + columns.end;
            let left = Left { words: &tokens.words[rows.start * depth..], row_stride: depth, word_stride: 1 };
            let finish =
                Finish::Restore { rows: &tokens.levels[rows], columns: [&self.scales, &self.sums, bias], gelu };
            self.tile.multiply(left, &self.panels, columns, out, false, finish);
        };
        // SAFETY: the product writes each value.
        unsafe { threads::build_uncleared([len, outputs.len()], [height, TASK[1]], fill) }
    }
}

/// The left operand of a product with [`Weights`].
pub(crate) struct Tokens {
    words: Vec<u32>,
    levels: Vec<Levels>,
}

#[inline(always)]
fn quantize_tokens<I: Isa>(isa: I, x: Matrix, word: Word, words: &mut [u32], levels: &mut [Levels]) {
    let depth = word.count(x.columns);
    for rows in pieces(x.rows, ROWS_ABREAST) {
        for row in rows.clone() {
            let (low, high) = extremes(isa, x.row(row));
            levels[row] = Levels { low, step: ((high - low) * (1.0 / 127.0)).max(f32::MIN_POSITIVE) };
        }
        for row in rows {
            let (low, inverse) = (levels[row].low, levels[row].step.recip());
            let values = x.row(row).iter().map(|value| ((value - low) * inverse + ROUNDER).to_bits() as i16);
            write_words(word, values, &mut words[row * depth..][..depth]);
        }
    }
}
