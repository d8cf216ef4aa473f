//! The one int8 scheme.
//!
//! The right operand of a product is `scale * q`, with `q` in `-127..=127` and a scale for each output.
//! The left is `low + step * q`, with `q` in `0..=127`. Nothing is scaled across sequences, so a
//! result never depends on the rest of the batch.

mod linear;
pub mod narrow;

pub use linear::Weights;

use rten_simd::Isa;

use crate::matrix::Matrix;
use crate::tile::Word;

/// A quantised matrix as a checkpoint stores it: row `r` is `scales[r] * values[r]`.
#[derive(Clone, Debug)]
pub struct Quantized {
    pub values: Vec<i8>,
    pub scales: Vec<f32>,
}

impl Quantized {
    pub fn new(matrix: Matrix) -> Self {
        let mut quantized = Self { values: Vec::with_capacity(matrix.rows * matrix.columns), scales: Vec::new() };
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
    #[inline(never)]
    pub fn rows(&self, rows: impl ExactSizeIterator<Item = usize>) -> Vec<f32> {
        #[inline(always)]
        fn widen(_: impl Isa, matrix: &Quantized, rows: impl ExactSizeIterator<Item = usize>) -> Vec<f32> {
            let columns = matrix.columns();
            let mut floats = vec![0.0; rows.len() * columns];
            for (floats, row) in floats.chunks_exact_mut(columns).zip(rows) {
                let scale = matrix.scales[row];
                for (float, &value) in floats.iter_mut().zip(&matrix.values[row * columns..]) {
                    *float = scale * f32::from(value);
                }
            }
            floats
        }
        vectorised!(widen(self, rows))
    }

    pub fn to_floats(&self) -> Vec<f32> {
        self.rows(0..self.scales.len())
    }
}

/// Lays integers into words, in order.
#[inline(always)]
pub(crate) fn write_words(word: Word, values: impl Iterator<Item = i16>, words: &mut [u32]) {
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
