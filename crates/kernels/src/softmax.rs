//! The exponentials of a softmax.

use std::f32::consts::{LN_2, LOG2_E};

use rten_simd::ops::{BitOps, IntOps, NumOps};
use rten_simd::{Isa, Simd};

use crate::simd::{ROUNDER, extremes, max, mul_add, polynomial, zip};

/// `2^x` on -0.5..0.5 within 8e-5: a minimax fit.
const ROUGH: [f32; 4] = [0.999_928_06, 0.693_261, 0.242_611_43, 0.055_171_78];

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

/// Replaces scores by `exp(scale * (score - largest))` and returns their sum.
#[inline(always)]
pub(crate) fn exponentiate<I: Isa>(isa: I, scores: &mut [f32], scale: f32, rough: bool) -> f32 {
    if rough { with_terms(isa, scores, scale, ROUGH) } else { with_terms(isa, scores, scale, EXACT) }
}

#[inline(always)]
fn with_terms<I: Isa, const N: usize>(isa: I, scores: &mut [f32], scale: f32, terms: [f32; N]) -> f32 {
    let (ops, integers) = (isa.f32(), isa.i32());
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
            // The floor is far below rounding error, and keeps later products clear of subnormals.
            let power = max(isa, mul_add(isa, score, slope, shift), ops.splat(-50.0));
            let whole = ops.add(power, ops.splat(ROUNDER));
            let fraction = polynomial(isa, ops.sub(power, ops.sub(whole, ops.splat(ROUNDER))), terms);
            let exponent = integers.shift_left::<23>(whole.reinterpret_cast());
            let value = integers.add(fraction.reinterpret_cast(), exponent).reinterpret_cast();
            sum = ops.add(sum, value);
            [value]
        },
    );
    ops.sum(sum)
}
