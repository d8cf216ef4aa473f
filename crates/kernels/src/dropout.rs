//! Dropout whose mask is a function of its keys, so a resumed or sharded run draws the same one.

use std::sync::Arc;

use rten_simd::Isa;

use crate::matrix::{Matrix, MatrixMut};
use crate::threads;

/// Those of the hash that turns a row's key and a column into random bits.
pub const MULTIPLIERS: [u32; 2] = [0x21f0_aaad, 0x735a_2d97];

/// Folds `value` into `key`. This is the finaliser of SplitMix64.
pub fn mix(key: u64, value: u64) -> u64 {
    let mut bits = key.rotate_left(32) ^ value.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// Whether a value is dropped depends on its row's key, the site and its column, and nothing else.
#[derive(Clone, Debug)]
pub struct Dropout {
    rate: f32,
    row_keys: Arc<[u64]>,
    site: u64,
}

impl Dropout {
    pub fn new(rate: f32, row_keys: Arc<[u64]>) -> Self {
        assert!((0.0..1.0).contains(&rate));
        Self { rate, row_keys, site: 0 }
    }

    /// An independent mask over the same rows. Sites nest: a layer, a place in it, a head.
    pub fn at(&self, site: usize) -> Self {
        Self { site: mix(self.site, site as u64), ..self.clone() }
    }

    /// `x` with some values zeroed and the rest scaled up. It is its own backward pass.
    pub fn apply(&self, x: Matrix) -> Vec<f32> {
        #[inline(always)]
        fn block(_: impl Isa, dropout: &Dropout, x: Matrix, first: usize, mut out: MatrixMut) {
            for row in 0..out.rows() {
                out.row(row).copy_from_slice(x.row(first + row));
                dropout.apply_to_row(first + row, out.row(row));
            }
        }
        threads::build_one(x.rows, x.columns, |rows, out| vectorised!(block(self, x, rows.start, out)))
    }

    /// What is hashed for a row's first column, and what is added to that for each next one.
    #[inline(always)]
    pub fn key(&self, row: usize) -> [u32; 2] {
        let key = mix(self.row_keys[row], self.site);
        [key as u32, (key >> 32) as u32 | 1]
    }

    /// A value is dropped if its hash is below this.
    #[inline(always)]
    pub fn threshold(&self) -> u32 {
        (f64::from(self.rate) * 2f64.powi(32)) as u32
    }

    /// What multiplies the values that stay.
    #[inline(always)]
    pub fn scale(&self) -> f32 {
        1.0 / (1.0 - self.rate)
    }

    #[inline(always)]
    pub fn apply_to_row(&self, row: usize, values: &mut [f32]) {
        let ([start, stride], threshold, scale) = (self.key(row), self.threshold(), self.scale());
        for (column, value) in values.iter_mut().enumerate() {
            let mut bits = start.wrapping_add(stride.wrapping_mul(column as u32));
            bits = (bits ^ bits >> 16).wrapping_mul(MULTIPLIERS[0]);
            bits = (bits ^ bits >> 15).wrapping_mul(MULTIPLIERS[1]);
            *value = if bits < threshold { 0.0 } else { *value * scale };
        }
    }
}
