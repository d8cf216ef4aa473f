//! Turns floats into the words that a tile reads.

use rten_simd::Isa;

use crate::matrix::Matrix;
use crate::panels::set_column;
use crate::simd::{ROUNDER, dot};
use crate::tile::Word;

const STEPS_AHEAD: usize = 12;
/// In int16 every row and column is scaled to this Euclidean length. So no value is too large, and by
/// Cauchy–Schwarz no product of two overflows 32 bits.
const LENGTH: f32 = 32_000.0;

/// The sum of the squares in each column.
#[inline(always)]
pub(crate) fn column_squares(isa: impl Isa, source: Matrix) -> Vec<f32> {
    let mut sums = vec![0.0; source.columns];
    if source.transposed {
        for (column, sum) in sums.iter_mut().enumerate() {
            let values = source.transpose().row(column);
            *sum = dot(isa, values, values);
        }
    } else {
        for row in 0..source.rows {
            source.prefetch_row(isa, row + STEPS_AHEAD);
            for (sum, value) in sums.iter_mut().zip(source.row(row)) {
                *sum += value * value;
            }
        }
    }
    sums
}

/// What each column is multiplied by before it is rounded. `squares` gives its [`column_squares`].
#[inline(always)]
pub(crate) fn scales(word: Word, columns: usize, squares: impl FnOnce() -> Vec<f32>) -> Vec<f32> {
    if word != Word::I16x2 {
        return vec![1.0; columns];
    }
    // The floor keeps a column of zeros, and the product of two scales' inverses, within a float's range.
    Vec::from_iter(squares().into_iter().map(|sum| LENGTH / (sum + 1e-28).sqrt()))
}

/// Writes `source`, of at most `width` columns, as `[depth, width]` words.
#[inline(always)]
pub(crate) fn pack_panel(isa: impl Isa, source: Matrix, scales: &[f32], word: Word, width: usize, panel: &mut [u32]) {
    if source.transposed {
        let mut rounded = vec![0; if word == Word::F32 { 0 } else { word.count(source.rows) }];
        for (column, &scale) in scales.iter().enumerate() {
            let values = source.transpose().row(column);
            if word == Word::F32 {
                set_column(panel, width, column, bytemuck::cast_slice(values));
            } else {
                round_row(values, scale, word, &mut rounded);
                set_column(panel, width, column, &rounded);
            }
        }
        return;
    }
    let rows_in_step = if word == Word::F32 { 1 } else { 2 };
    for (step, words) in panel.chunks_exact_mut(width).enumerate() {
        for row in (step + STEPS_AHEAD) * rows_in_step..(step + STEPS_AHEAD + 1) * rows_in_step {
            source.prefetch_row(isa, row);
        }
        if word == Word::F32 {
            words[..source.columns].copy_from_slice(bytemuck::cast_slice(source.row(step)));
        } else if 2 * step + 1 < source.rows {
            let pairs = source.row(2 * step).iter().zip(source.row(2 * step + 1));
            for ((both, &scale), (&low, &high)) in words.iter_mut().zip(scales).zip(pairs) {
                *both = half(low, scale, word) | half(high, scale, word) << 16;
            }
        } else {
            for ((both, &scale), &low) in words.iter_mut().zip(scales).zip(source.row(2 * step)) {
                *both = half(low, scale, word);
            }
        }
    }
}

/// Writes each row of `source` as words of two halves.
#[inline(always)]
pub(crate) fn round_rows(_: impl Isa, source: Matrix, scales: &[f32], word: Word, words: &mut [u32]) {
    for (row, (words, &scale)) in words.chunks_exact_mut(word.count(source.columns)).zip(scales).enumerate() {
        round_row(source.row(row), scale, word, words);
    }
}

#[inline(always)]
fn round_row(values: &[f32], scale: f32, word: Word, words: &mut [u32]) {
    for (rounded, &value) in bytemuck::cast_slice_mut::<_, u16>(words).iter_mut().zip(values) {
        *rounded = half(value, scale, word) as u16;
    }
}

/// The 16 bits of the integer nearest to `value * scale`, or of the bf16 nearest to `value`.
#[inline(always)]
fn half(value: f32, scale: f32, word: Word) -> u32 {
    if word == Word::I16x2 {
        (value * scale + ROUNDER).to_bits() & 0xFFFF
    } else {
        value.to_bits().wrapping_add(0x8000) >> 16
    }
}
