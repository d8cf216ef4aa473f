//! GELU, the kind with `erf`.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdUnaryOp};
use rten_vecmath::{Erf, Exp};

use crate::simd::{max, min, mul_add, polynomial};

/// GELU and its derivative.
#[inline(always)]
pub(crate) fn with_slope<I: Isa>(isa: I, x: I::F32) -> [I::F32; 2] {
    let ops = isa.f32();
    let half = ops.splat(0.5);
    let below = ops.mul_add(Erf::apply(isa, ops.mul(x, ops.splat(FRAC_1_SQRT_2))), half, half);
    // Further out the bell is nothing, and its subnormal values would be slow.
    let bell = Exp::apply(isa, max(isa, ops.mul(ops.mul(x, x), ops.splat(-0.5)), ops.splat(-40.0)));
    let density = ops.mul(bell, ops.splat(FRAC_2_SQRT_PI * FRAC_1_SQRT_2 / 2.0));
    [ops.mul(x, below), ops.mul_add(x, density, below)]
}

/// GELU within 1.4e-3, in a third of the steps, for values that are next rounded to 7 bits.
#[inline(always)]
pub(crate) fn rough<I: Isa>(isa: I, x: I::F32) -> I::F32 {
    // A minimax fit of the normal distribution on -3.5..3.5 that reaches 0 and 1 at the ends.
    const TERMS: [f32; 5] = [3.933_055e-1, -5.883_447_6e-2, 6.419_923e-3, -3.814_487e-4, 9.240_668e-6];
    let ops = isa.f32();
    let above = max(isa, x, ops.splat(-3.5));
    let within = min(isa, above, ops.splat(3.5));
    ops.mul(above, mul_add(isa, within, polynomial(isa, ops.mul(within, within), TERMS), ops.splat(0.5)))
}
