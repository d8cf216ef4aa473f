//! The one int8 scheme.
//!
//! A weight row is `scale * q`, with `q` in `-127..=127`. A token is `low + step * q`, with `q` in
//! `0..=127` and its own `low` and `step`, so its result never depends on the rest of the batch.

use rten_simd::Isa;
use rten_simd::ops::{BitOps, NumOps};

use crate::matrix::{Matrix, MatrixMut};
use crate::panels::{Panels, set_column};
use crate::simd::{ROUNDER, extremes, mul_add, zip};
use crate::tile::{Left, Tile, Word, tiles};
use crate::{gelu, threads};

/// A quantised matrix as a checkpoint stores it: row `r` is `scales[r] * values[r]`.
#[derive(Clone, Debug)]
pub struct Quantized {
    pub values: Vec<i8>,
    pub scales: Vec<f32>,
}

impl Quantized {
    pub fn new(matrix: Matrix) -> Self {
        let mut quantized =
            Self { values: Vec::with_capacity(matrix.rows * matrix.columns), scales: Vec::new() };
        for row in (0..matrix.rows).map(|row| matrix.row(row)) {
            let scale = row.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs() / 127.0));
            quantized.values.extend(row.iter().map(|value| (value / scale).round() as i8));
            quantized.scales.push(scale);
        }
        quantized
    }

    pub fn columns(&self) -> usize {
        self.values.len() / self.scales.len()
    }

    /// The given rows, as floats.
    pub fn rows(&self, rows: impl ExactSizeIterator<Item = usize>) -> Vec<f32> {
        let columns = self.columns();
        let mut floats = Vec::with_capacity(rows.len() * columns);
        for row in rows {
            let scale = self.scales[row];
            floats.extend(
                self.values[row * columns..][..columns].iter().map(|&value| scale * f32::from(value)),
            );
        }
        floats
    }

    pub fn to_floats(&self) -> Vec<f32> {
        self.rows(0..self.scales.len())
    }
}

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
                sums.push(
                    weight.scales[sums.len()] * row.iter().map(|&value| i32::from(value)).sum::<i32>() as f32,
                );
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
        threads::build_one(x.rows, self.outputs(), |rows, mut out| {
            let mut words = vec![0; rows.len() * depth];
            let ranges = vectorised!(quantize_tokens(x.slice_rows(rows), self.tile.word, &mut words));
            let left = Left { words: &words, row_stride: depth, word_stride: 1 };
            self.tile.multiply(left, &self.panels, out.reborrow(), false);
            if gelu {
                vectorised!(restore(self, &ranges, bias, true, out));
            } else {
                vectorised!(restore(self, &ranges, bias, false, out));
            }
        })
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
        write_words(
            word,
            values.iter().map(|value| ((value - low) * inverse + ROUNDER).to_bits() as i16),
            words,
        );
        levels.push(Levels { low, step });
    }
    levels
}

#[inline(always)]
fn write_words(word: Word, values: impl Iterator<Item = i16>, words: &mut [u32]) {
    if word == Word::I8x4 {
        for (place, value) in bytemuck::cast_slice_mut::<_, i8>(words).iter_mut().zip(values) {
            *place = value as i8;
        }
    } else {
        for (place, value) in bytemuck::cast_slice_mut::<_, i16>(words).iter_mut().zip(values) {
            *place = value;
        }
    }
}

/// Turns sums of integers into outputs.
#[inline(always)]
fn restore<I: Isa>(
    isa: I,
    weights: &Weights,
    levels: &[Levels],
    bias: &[f32],
    gelu: bool,
    mut out: MatrixMut,
) {
    let ops = isa.f32();
    for (row, levels) in levels.iter().enumerate() {
        let (low, step) = (ops.splat(levels.low), ops.splat(levels.step));
        zip(
            isa,
            [out.row(row)],
            [&weights.scales, &weights.sums, bias],
            0.0,
            #[inline(always)]
            |[product], [scale, sum, bias]| {
                let value = mul_add(isa, product, ops.mul(step, scale), mul_add(isa, low, sum, bias));
                [if gelu { gelu::rough(isa, value) } else { value }]
            },
        );
    }
}
