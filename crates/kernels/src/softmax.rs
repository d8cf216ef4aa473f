//! The exponentials of a softmax.

use std::f32::consts::{LN_2, LOG2_E};

use rten_simd::ops::{BitOps, IntOps, NumOps};
use rten_simd::{Isa, Simd};

use crate::simd::{ROUNDER, extremes, max, mul_add, polynomial, zip};

/// `2^x` on -0.5..0.5 to the last bit or two: its Taylor series.
const EXACT: [f32; 7] = {
    let mut terms = [1.0; 7];
    let mut power = 1;
    while power < terms.len() {
        terms[power] = terms[power - 1] * LN_2 / power as f32;
        power += 1;
    }
    terms
};

/// `2^power`, for powers up to about 0. `terms` is a polynomial for it on -0.5..0.5.
#[inline(always)]
pub(crate) fn exp2<I: Isa, const N: usize>(isa: I, power: I::F32, terms: [f32; N]) -> I::F32 {
    let (ops, integers) = (isa.f32(), isa.i32());
    // The floor is far below rounding error, and keeps later products clear of subnormals.
    let power = max(isa, power, ops.splat(-50.0));
    let whole = ops.add(power, ops.splat(ROUNDER));
    let fraction = polynomial(isa, ops.sub(power, ops.sub(whole, ops.splat(ROUNDER))), terms);
    integers.add(fraction.reinterpret_cast(), integers.shift_left::<23>(whole.reinterpret_cast())).reinterpret_cast()
}

/// Replaces scores by `exp(scale * (score - largest))` and returns their sum.
#[inline(always)]
pub(crate) fn exponentiate<I: Isa>(isa: I, scores: &mut [f32], scale: f32) -> f32 {
    let ops = isa.f32();
    let (_, largest) = extremes(isa, scores);
    let (slope, shift) = (ops.splat(scale * LOG2_E), ops.splat(-largest * scale * LOG2_E));
    let mut sum = ops.zero();
    zip(
        isa,
        [scores],
        [],
        f32::NEG_INFINITY,
        #[inline(always)]
        |[score], []| {
            let value = exp2(isa, mul_add(isa, score, slope, shift), EXACT);
            sum = ops.add(sum, value);
            [value]
        },
    );
    ops.sum(sum)
}
