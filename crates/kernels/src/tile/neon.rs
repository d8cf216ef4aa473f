//! Tiles for NEON, with the 8-bit dot product where the CPU has it.

use std::arch::aarch64::*;
use std::arch::is_aarch64_feature_detected;

use rten_simd::isa::ArmNeonIsa;

use super::{Job, Tile, Tiles, Word, run, run_float};
use crate::simd::{Level, level};

pub fn tiles() -> Tiles {
    let run = if is_aarch64_feature_detected!("dotprod") { integer } else { integer_without_dot };
    Tiles {
        float: Tile { word: Word::F32, height: 6, width: 16, run: float },
        half: None,
        integer: Tile { word: Word::I8x4, height: 6, width: 16, run },
        find_runs: |_| None,
    }
}

fn isa() -> ArmNeonIsa {
    let Level::Neon(isa) = level() else { unreachable!("these tiles are for another level") };
    isa
}

unsafe fn float(job: &Job) {
    unsafe { run_float::<_, 6, 4>(isa(), job) }
}

#[target_feature(enable = "dotprod")]
unsafe fn integer(job: &Job) {
    unsafe {
        run::<_, 6, 4, true>(isa(), job, |sums, left, right| {
            vdotq_s32(sums, vreinterpretq_s8_s32(left), vreinterpretq_s8_s32(right))
        });
    }
}

unsafe fn integer_without_dot(job: &Job) {
    unsafe {
        run::<_, 3, 4, true>(isa(), job, |sums, left, right| {
            let (left, right) = (vreinterpretq_s8_s32(left), vreinterpretq_s8_s32(right));
            let pairs = vpaddq_s16(vmull_s8(vget_low_s8(left), vget_low_s8(right)), vmull_high_s8(left, right));
            vpadalq_s16(sums, pairs)
        });
    }
}
