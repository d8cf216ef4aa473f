//! A linear layer with int8 weights. Each token has its own levels.

use std::ops::Range;

use rten_simd::Isa;
use rten_simd::ops::{BitOps, NumOps};

use super::{Quantized, write_words};
use crate::matrix::{Matrix, MatrixMut};
use crate::panels::{Panels, set_column};
use crate::simd::{ROUNDER, extremes, mul_add, zip};
use crate::threads::{BLOCK_ROWS, pieces};
use crate::tile::{Left, Tile, Word, tiles};
use crate::{gelu, threads};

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
    pub fn new(weight: &Quantized) -> Self {
        let (tile, inputs) = (tiles().integer, weight.columns());
        let mut panels = Panels::zeros(tile.word.count(inputs), weight.scales.len(), tile.width);
        let mut sums = Vec::with_capacity(weight.scales.len());
        let mut words = vec![0; panels.depth()];
        for (panel, rows) in panels.iter_mut().zip(weight.values.chunks(inputs * tile.width)) {
            for (column, row) in rows.chunks(inputs).enumerate() {
                write_words(tile.word, row.iter().map(|&value| value.into()), &mut words);
                set_column(panel, tile.width, column, &words);
                // Short sums in 16 bits are twice as many to a vector.
                let parts =
                    row.chunks(256).map(|part| i32::from(part.iter().map(|&value| i16::from(value)).sum::<i16>()));
                sums.push(weight.scales[sums.len()] * parts.sum::<i32>() as f32);
            }
        }
        Self { tile, panels, inputs, scales: weight.scales.clone(), sums }
    }

    pub fn outputs(&self) -> usize {
        self.scales.len()
    }

    /// `x · selfᵀ + bias` as `[tokens, outputs]`, with GELU if asked.
    pub fn linear(&self, x: Matrix, bias: &[f32], gelu: bool) -> Vec<f32> {
        assert_eq!(x.columns, self.inputs);
        let depth = self.panels.depth();
        let mut words = vec![0; x.rows * depth];
        let blocks = pieces(x.rows, BLOCK_ROWS).zip(words.chunks_mut(BLOCK_ROWS * depth));
        let levels = threads::map(blocks, |(rows, words)| {
            vectorised!(quantize_tokens(x.slice_rows(rows), self.tile.word, words))
        });
        let levels = levels.concat();

        // Tasks of one height, so that none reads the weights for only a few rows.
        let height = x.rows.div_ceil(x.rows.div_ceil(TASK[0]).max(1)).next_multiple_of(self.tile.height).max(1);
        let fill = |rows: Range<usize>, columns: Range<usize>, mut out: MatrixMut| {
            let left = Left { words: &words[rows.start * depth..], row_stride: depth, word_stride: 1 };
            self.tile.multiply(left, &self.panels, columns.clone(), out.reborrow(), false);
            let outputs = [&self.scales, &self.sums, bias].map(|values| &values[columns.clone()]);
            if gelu {
                vectorised!(restore(&levels[rows], outputs, true, out));
            } else {
                vectorised!(restore(&levels[rows], outputs, false, out));
            }
        };
        // SAFETY: the product writes each value before it is read.
        unsafe { threads::build_uncleared([x.rows, self.outputs()], [height, TASK[1]], fill) }
    }
}

/// What a token's integers stand for: `low + step * q`.
#[derive(Clone, Copy)]
struct Levels {
    low: f32,
    step: f32,
}

#[inline(always)]
fn quantize_tokens<I: Isa>(isa: I, x: Matrix, word: Word, words: &mut [u32]) -> Vec<Levels> {
    let mut levels = Vec::with_capacity(x.rows);
    for (row, words) in words.chunks_exact_mut(word.count(x.columns)).enumerate() {
        let values = x.row(row);
        let (low, high) = extremes(isa, values);
        let step = ((high - low) / 127.0).max(f32::MIN_POSITIVE);
        let inverse = 1.0 / step;
        write_words(word, values.iter().map(|value| ((value - low) * inverse + ROUNDER).to_bits() as i16), words);
        levels.push(Levels { low, step });
    }
    levels
}

/// Turns sums of integers into values. `outputs` has the scale, the sum and the bias of each column.
#[inline(always)]
fn restore<I: Isa>(isa: I, levels: &[Levels], outputs: [&[f32]; 3], gelu: bool, mut out: MatrixMut) {
    let ops = isa.f32();
    for (row, levels) in levels.iter().enumerate() {
        let (low, step) = (ops.splat(levels.low), ops.splat(levels.step));
        zip(
            isa,
            [out.row(row)],
            outputs,
            0.0,
            #[inline(always)]
            |[product], [scale, sum, bias]| {
                let value = mul_add(isa, product, ops.mul(step, scale), mul_add(isa, low, sum, bias));
                [if gelu { gelu::rough(isa, value) } else { value }]
            },
        );
    }
}
