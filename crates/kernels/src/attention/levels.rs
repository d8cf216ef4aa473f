//! Rounds a head's queries, keys and values in place, which leaves each integer in the low bits of its float.
//!
//! Rows are a whole number of vectors long.

use rten_simd::Isa;
use rten_simd::ops::{BitOps, FloatOps, NumOps};

use crate::simd::{ROUNDER, largest_lane, max, min, mul_add};

/// What the integers of each column stand for: `low + step * q`.
#[derive(Default)]
pub(super) struct Channels {
    pub low: Vec<f32>,
    pub step: Vec<f32>,
    pub mean: Vec<f32>,
}

impl Channels {
    /// Takes the levels of `matrix`, which has `size` columns, and rounds it to them.
    #[inline(always)]
    pub fn quantize<I: Isa>(&mut self, isa: I, matrix: &mut [f32], size: usize) {
        let (ops, len) = (isa.f32(), matrix.len() / size);
        [&mut self.low, &mut self.step, &mut self.mean].into_iter().for_each(|values| values.resize(size, 0.0));
        for column in (0..size).step_by(ops.len()) {
            let first = ops.load(&matrix[column..]);
            let (mut low, mut high, mut sum) = (first, first, ops.zero());
            for row in matrix.chunks_exact(size) {
                let value = ops.load(&row[column..]);
                (low, high, sum) = (min(isa, value, low), max(isa, value, high), ops.add(sum, value));
            }
            let step = max(isa, ops.mul(ops.sub(high, low), ops.splat(1.0 / 127.0)), ops.splat(1e-12));
            ops.store(low, &mut self.low[column..]);
            ops.store(step, &mut self.step[column..]);
            ops.store(ops.div(sum, ops.splat(len as f32)), &mut self.mean[column..]);
            let inverse = ops.div(ops.one(), step);
            for row in matrix.chunks_exact_mut(size) {
                let above = ops.sub(ops.load(&row[column..]), low);
                ops.store(mul_add(isa, above, inverse, ops.splat(ROUNDER)), &mut row[column..]);
            }
        }
    }
}

/// Scales each query by the keys' steps, and rounds it to `-127..=127` times a step of its own.
#[inline(always)]
pub(super) fn quantize_queries<I: Isa>(isa: I, queries: &mut [f32], key_steps: &[f32], steps: &mut Vec<f32>) {
    let (ops, size) = (isa.f32(), key_steps.len());
    steps.resize(queries.len() / size, 0.0);
    for (query, step) in queries.chunks_exact_mut(size).zip(steps.iter_mut()) {
        let mut largest = ops.splat(1e-28);
        for (part, key_steps) in query.chunks_exact_mut(ops.len()).zip(key_steps.chunks_exact(ops.len())) {
            let scaled = ops.mul(ops.load(part), ops.load(key_steps));
            largest = max(isa, ops.abs(scaled), largest);
            ops.store(scaled, part);
        }
        *step = largest_lane(isa, largest) * (1.0 / 127.0);
    }
    // In a loop of its own, no row waits for its step.
    for (query, step) in queries.chunks_exact_mut(size).zip(steps.iter()) {
        let inverse = ops.splat(step.recip());
        for part in query.chunks_exact_mut(ops.len()) {
            ops.store(mul_add(isa, ops.load(part), inverse, ops.splat(ROUNDER)), part);
        }
    }
}
