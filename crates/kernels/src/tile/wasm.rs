//! Tiles for wasm SIMD. Only relaxed SIMD has an 8-bit dot product.
//!
//! Eight sums is all that fits: browsers on x86 have 16 vector registers and keep some for themselves.

use std::arch::wasm32::*;

use rten_simd::isa::Wasm32Isa;

use super::{Job, Tile, Tiles, Word, run, run_float};
use crate::simd::{Level, level};

pub fn tiles() -> Tiles {
    let word = if cfg!(feature = "relaxed-simd") { Word::I8x4 } else { Word::I16x2 };
    Tiles {
        float: Tile { word: Word::F32, height: 4, width: 8, run: float },
        bf16: None,
        integer: Tile { word, height: 4, width: 8, run: integer },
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
