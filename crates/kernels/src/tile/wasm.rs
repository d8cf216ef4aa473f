//! Tiles for wasm SIMD. Only relaxed SIMD has an 8-bit dot product.
//!
//! Eight sums is all that fits: browsers on x86 have 16 vector registers and keep some for themselves.

use std::arch::wasm32::*;

use rten_simd::isa::Wasm32Isa;

#[cfg(feature = "relaxed-simd")]
use super::runs::{Runs, find, run_in_runs};
use super::{Job, Tile, Tiles, Word, run, run_float};
use crate::simd::{Level, level};

pub fn tiles() -> Tiles {
    let word = if cfg!(feature = "relaxed-simd") { Word::I8x4 } else { Word::I16x2 };
    Tiles {
        float: Tile { word: Word::F32, height: 4, width: 8, run: float },
        half: None,
        integer: Tile { word, height: 4, width: 8, run: integer },
        #[cfg(feature = "relaxed-simd")]
        find_runs: |panel| dot_goes_through_16_bits().then(|| vectorised!(find::<_, 16>(panel, in_runs)))?,
        #[cfg(not(feature = "relaxed-simd"))]
        find_runs: |_| None,
    }
}

fn isa() -> Wasm32Isa {
    let Level::Wasm(isa) = level() else { unreachable!("these tiles are for another level") };
    isa
}

#[cfg_attr(feature = "relaxed-simd", target_feature(enable = "relaxed-simd"))]
unsafe fn float(job: &Job) {
    unsafe { run_float::<_, 4, 2>(isa(), job) }
}

#[cfg_attr(feature = "relaxed-simd", target_feature(enable = "relaxed-simd"))]
unsafe fn integer(job: &Job) {
    unsafe {
        run::<_, 4, 2, true>(isa(), job, |sums, left, right| {
            #[cfg(feature = "relaxed-simd")]
            let sums = i32x4_relaxed_dot_i8x16_i7x16_add(right.0, left.0, sums.0);
            #[cfg(not(feature = "relaxed-simd"))]
            let sums = i32x4_add(sums.0, i32x4_dot_i16x8(left.0, right.0));
            sums.into()
        });
    }
}

/// A browser's dot product saturates out of its range only where the CPU has no one instruction for it.
#[cfg(feature = "relaxed-simd")]
#[target_feature(enable = "relaxed-simd")]
fn dot_goes_through_16_bits() -> bool {
    let [signed, too_large] = std::hint::black_box([i8x16_splat(i8::MAX), u8x16_splat(u8::MAX)]);
    let sums = i32x4_relaxed_dot_i8x16_i7x16_add(signed, too_large, i32x4_splat(0));
    i32x4_extract_lane::<0>(sums) == 2 * i32::from(i16::MAX)
}

#[cfg(feature = "relaxed-simd")]
#[target_feature(enable = "relaxed-simd")]
unsafe fn in_runs(job: &Job, runs: &Runs) {
    unsafe {
        run_in_runs::<_, 4, 2>(
            isa(),
            job,
            runs,
            |halves, left, right| i16x8_add(halves.0, i16x8_relaxed_dot_i8x16_i7x16(right.0, left.0)).into(),
            |halves| i32x4_extadd_pairwise_i16x8(halves.0).into(),
        );
    }
}
