//! Chooses the instruction set, once, and runs portable code on it.

use std::sync::LazyLock;

use rten_simd::ops::{BitOps, FloatOps, IntOps, NumOps};
use rten_simd::{Isa, Simd, isa};

/// The most floats in a vector of any instruction set.
pub(crate) const MOST_LANES: usize = 16;
/// Rows that take each step of their work together, so that none waits for its own sums.
pub(crate) const ROWS_ABREAST: usize = 4;

/// An instruction set that this CPU has.
#[derive(Clone, Copy)]
pub(crate) enum Level {
    Portable(isa::GenericIsa),
    #[cfg(target_arch = "x86_64")]
    Avx2(isa::Avx2Isa),
    #[cfg(target_arch = "x86_64")]
    Avx512(isa::Avx512Isa),
    #[cfg(target_arch = "aarch64")]
    Neon(isa::ArmNeonIsa),
    #[cfg(target_arch = "wasm32")]
    Wasm(isa::Wasm32Isa),
}

static CHOSEN: LazyLock<(&str, Level)> = LazyLock::new(|| {
    let portable = ("portable", Level::Portable(isa::GenericIsa::new()));
    let best_first = [
        #[cfg(target_arch = "x86_64")]
        isa::Avx512Isa::new().map(|isa| ("avx512", Level::Avx512(isa))),
        #[cfg(target_arch = "x86_64")]
        isa::Avx2Isa::new().map(|isa| ("avx2", Level::Avx2(isa))),
        #[cfg(target_arch = "aarch64")]
        isa::ArmNeonIsa::new().map(|isa| ("neon", Level::Neon(isa))),
        #[cfg(target_arch = "wasm32")]
        isa::Wasm32Isa::new()
            .map(|isa| (if cfg!(feature = "relaxed-simd") { "relaxed-simd" } else { "simd128" }, Level::Wasm(isa))),
        Some(portable),
    ];
    let mut available = best_first.into_iter().flatten();
    let forced = std::env::var("IMRAD_SIMD").unwrap_or_default();
    available.clone().find(|(name, _)| *name == forced).or(available.next()).unwrap_or(portable)
});

pub(crate) fn level() -> Level {
    CHOSEN.1
}

/// The instruction set in use: the CPU's best, or a lesser one that `IMRAD_SIMD` names.
pub fn instruction_set() -> &'static str {
    CHOSEN.0
}

/// Calls `function(isa, arguments…)`, compiled for the chosen instruction set.
///
/// The function and every closure in it must be `#[inline(always)]`, or it runs without the set.
/// Its plain loops are vectorised for the set too.
macro_rules! vectorised {
    ($function:ident $(::<$($generic:tt),*>)? ($($argument:expr),* $(,)?)) => {
        match $crate::simd::level() {
            $crate::simd::Level::Portable(isa) => $function$(::<$($generic),*>)?(isa, $($argument),*),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx2(isa) => with_features!("avx2,fma,f16c", $function$(::<$($generic),*>)?(isa, $($argument),*)),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx512(isa) => {
                with_features!("avx512f,avx512vl,avx512bw,avx512dq,f16c", $function$(::<$($generic),*>)?(isa, $($argument),*))
            }
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Level::Neon(isa) => with_features!("neon", $function$(::<$($generic),*>)?(isa, $($argument),*)),
            #[cfg(all(target_arch = "wasm32", feature = "relaxed-simd"))]
            $crate::simd::Level::Wasm(isa) => with_features!("relaxed-simd", $function$(::<$($generic),*>)?(isa, $($argument),*)),
            #[cfg(all(target_arch = "wasm32", not(feature = "relaxed-simd")))]
            $crate::simd::Level::Wasm(isa) => with_features!("simd128", $function$(::<$($generic),*>)?(isa, $($argument),*)),
        }
    };
}

/// A function is declared at each use, so that a profile shows the caller's name.
macro_rules! with_features {
    ($features:literal, $call:expr) => {{
        #[target_feature(enable = $features)]
        #[inline(never)]
        unsafe fn simd<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        let work = std::convert::identity(
            #[inline(always)]
            || $call,
        );
        // SAFETY: a `Level` exists only on a CPU with its features.
        unsafe { simd(work) }
    }};
}

/// `a * b + c`. `rten_simd` fuses this on wasm only when the whole build has relaxed SIMD.
#[inline(always)]
pub(crate) fn mul_add<I: Isa>(isa: I, a: I::F32, b: I::F32, c: I::F32) -> I::F32 {
    #[cfg(all(target_arch = "wasm32", feature = "relaxed-simd"))]
    if size_of::<I::F32>() == 16 {
        use std::mem::transmute_copy as cast;
        // SAFETY: the vectors are 16 bytes, and any bits are valid in both types.
        return unsafe { cast(&std::arch::wasm32::f32x4_relaxed_madd(cast(&a), cast(&b), cast(&c))) };
    }
    isa.f32().mul_add(a, b, c)
}

/// The larger of each pair. wasm's own `max` orders NaNs and costs eight instructions on x86.
#[inline(always)]
pub(crate) fn max<I: Isa>(isa: I, a: I::F32, b: I::F32) -> I::F32 {
    let ops = isa.f32();
    if cfg!(target_arch = "wasm32") { ops.select(b, a, ops.lt(a, b)) } else { ops.max(a, b) }
}

/// The smaller of each pair; see [`max`].
#[inline(always)]
pub(crate) fn min<I: Isa>(isa: I, a: I::F32, b: I::F32) -> I::F32 {
    let ops = isa.f32();
    if cfg!(target_arch = "wasm32") { ops.select(b, a, ops.lt(b, a)) } else { ops.min(a, b) }
}

/// `terms[0] + terms[1] * x + terms[2] * x² + …`
#[inline(always)]
pub(crate) fn polynomial<I: Isa, const N: usize>(isa: I, x: I::F32, terms: [f32; N]) -> I::F32 {
    let mut value = isa.f32().splat(terms[N - 1]);
    for &term in terms[..N - 1].iter().rev() {
        value = mul_add(isa, value, x, isa.f32().splat(term));
    }
    value
}

/// Adding this to a small float rounds it, and leaves the integer in the sum's low bits.
pub(crate) const ROUNDER: f32 = 12_582_912.0;

/// Walks slices of one length a vector at a time; `step` returns the new values of `changed`.
///
/// Lanes past the end read as `padding`.
#[inline(always)]
pub(crate) fn zip<I: Isa, const W: usize, const R: usize>(
    isa: I,
    mut changed: [&mut [f32]; W],
    read: [&[f32]; R],
    padding: f32,
    mut step: impl FnMut([I::F32; W], [I::F32; R]) -> [I::F32; W],
) {
    let ops = isa.f32();
    let len = changed.first().map_or_else(|| read[0].len(), |slice| slice.len());
    assert!(changed.iter().all(|slice| slice.len() == len) && read.iter().all(|slice| slice.len() == len));
    let (mut old, mut inputs) = ([ops.zero(); W], [ops.zero(); R]);
    let mut at = 0;
    // SAFETY: whole vectors end within `len`, and the mask covers only the lanes that are left.
    unsafe {
        while at + ops.len() <= len {
            for (vector, slice) in old.iter_mut().zip(&changed) {
                *vector = ops.load_ptr(slice.as_ptr().add(at));
            }
            for (vector, slice) in inputs.iter_mut().zip(&read) {
                *vector = ops.load_ptr(slice.as_ptr().add(at));
            }
            for (vector, slice) in step(old, inputs).iter().zip(&mut changed) {
                ops.store_ptr(*vector, slice.as_mut_ptr().add(at));
            }
            at += ops.len();
        }
        if at < len {
            let (mask, padding) = (ops.first_n_mask(len - at), ops.splat(padding));
            for (vector, slice) in old.iter_mut().zip(&changed) {
                *vector = ops.select(ops.load_ptr_mask(slice.as_ptr().add(at), mask), padding, mask);
            }
            for (vector, slice) in inputs.iter_mut().zip(&read) {
                *vector = ops.select(ops.load_ptr_mask(slice.as_ptr().add(at), mask), padding, mask);
            }
            for (vector, slice) in step(old, inputs).iter().zip(&mut changed) {
                ops.store_ptr_mask(*vector, slice.as_mut_ptr().add(at), mask);
            }
        }
    }
}

/// Folds slices of one length into four vectors, so that no step waits for the one before it.
///
/// Lanes past the end read as `padding`.
#[inline(always)]
pub(crate) fn fold<I: Isa, T: Copy, const R: usize>(
    isa: I,
    read: [&[f32]; R],
    padding: f32,
    start: T,
    step: impl Fn(T, [I::F32; R]) -> T,
) -> [T; 4] {
    let ops = isa.f32();
    let len = read[0].len();
    assert!(read.iter().all(|slice| slice.len() == len));
    let (mut folded, mut inputs) = ([start; 4], [ops.zero(); R]);
    let mut at = 0;
    while at + 4 * ops.len() <= len {
        for state in &mut folded {
            for (vector, slice) in inputs.iter_mut().zip(&read) {
                // SAFETY: the four vectors end within `len`.
                *vector = unsafe { ops.load_ptr(slice.as_ptr().add(at)) };
            }
            *state = step(*state, inputs);
            at += ops.len();
        }
    }
    zip(
        isa,
        [],
        read.map(|slice| &slice[at..]),
        padding,
        #[inline(always)]
        |[], inputs| {
            folded[0] = step(folded[0], inputs);
            []
        },
    );
    folded
}

/// The sum of `term` over all lanes. It must be zero where every input is `padding`.
#[inline(always)]
pub(crate) fn sum_of<I: Isa, const R: usize>(
    isa: I,
    read: [&[f32]; R],
    padding: f32,
    term: impl Fn([I::F32; R]) -> I::F32,
) -> f32 {
    let ops = isa.f32();
    let [a, b, c, d] = fold(
        isa,
        read,
        padding,
        ops.zero(),
        #[inline(always)]
        |sum, inputs| ops.add(sum, term(inputs)),
    );
    ops.sum(ops.add(ops.add(a, b), ops.add(c, d)))
}

#[inline(always)]
pub(crate) fn sum<I: Isa>(isa: I, values: &[f32]) -> f32 {
    sum_of(isa, [values], 0.0, |[value]| value)
}

#[inline(always)]
pub(crate) fn dot<I: Isa>(isa: I, a: &[f32], b: &[f32]) -> f32 {
    sum_of(
        isa,
        [a, b],
        0.0,
        #[inline(always)]
        |[a, b]| isa.f32().mul(a, b),
    )
}

/// The smallest and the largest of `values`, which must not be empty.
#[inline(always)]
pub(crate) fn extremes<I: Isa>(isa: I, values: &[f32]) -> (f32, f32) {
    let first = isa.f32().splat(values[0]);
    let [a, b, c, d] = fold(
        isa,
        [values],
        values[0],
        (first, first),
        #[inline(always)]
        |(low, high), [value]| (min(isa, value, low), max(isa, value, high)),
    );
    let low = min(isa, min(isa, a.0, b.0), min(isa, c.0, d.0));
    let high = max(isa, max(isa, a.1, b.1), max(isa, c.1, d.1));
    (-largest_lane(isa, isa.f32().neg(low)), largest_lane(isa, high))
}

/// Compares the lanes as integers in the same order, which compilers do in a few instructions.
#[inline(always)]
pub(crate) fn largest_lane<I: Isa>(isa: I, vector: I::F32) -> f32 {
    let (ops, bits) = (isa.i32(), vector.reinterpret_cast());
    let ordered = ops.xor(bits, ops.and(ops.shift_right::<31>(bits), ops.splat(i32::MAX)));
    let largest = ordered.to_array().into_iter().fold(i32::MIN, i32::max);
    f32::from_bits((largest ^ (largest >> 31 & i32::MAX)) as u32)
}

/// `sums += scale * values`
#[inline(always)]
pub(crate) fn add_scaled(sums: &mut [f32], scale: f32, values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += scale * value;
    }
}
