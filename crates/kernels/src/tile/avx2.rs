//! Tiles for AVX2.

use std::arch::x86_64::*;

use rten_simd::isa::Avx2Isa;

use super::runs::{find, run_in_runs};
use super::{Job, Runs, Tile, Tiles, Word, run, run_float};
use crate::simd::{Level, level};

pub fn tiles() -> Tiles {
    Tiles {
        float: Tile { word: Word::F32, height: 6, width: 16, run: float },
        half: Some(Tile { word: Word::I16x2, height: 6, width: 16, run: int16 }),
        integer: Tile { word: Word::I8x4, height: 12, width: 16, run: integer },
        find_runs: |panel| vectorised!(find::<_, 32>(panel, in_runs)),
    }
}

fn isa() -> Avx2Isa {
    let Level::Avx2(isa) = level() else { unreachable!("these tiles are for another level") };
    isa
}

#[target_feature(enable = "avx2,fma")]
unsafe fn float(job: &Job) {
    unsafe { run_float::<_, 6, 2>(isa(), job) }
}

#[target_feature(enable = "avx2,fma")]
unsafe fn int16(job: &Job) {
    unsafe {
        run::<_, 6, 2, true>(isa(), job, |sums, left, right| {
            _mm256_add_epi32(sums.0, _mm256_madd_epi16(left.0, right.0)).into()
        });
    }
}

#[target_feature(enable = "avx2,fma")]
unsafe fn integer(job: &Job) {
    unsafe {
        run::<_, 4, 2, true>(isa(), job, |sums, left, right| {
            let pairs = _mm256_maddubs_epi16(left.0, right.0);
            _mm256_add_epi32(sums.0, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1))).into()
        });
    }
}

#[target_feature(enable = "avx2,fma")]
unsafe fn in_runs(job: &Job, runs: &Runs) {
    unsafe {
        run_in_runs::<_, 6, 2>(
            isa(),
            job,
            runs,
            |halves, left, right| _mm256_add_epi16(halves.0, _mm256_maddubs_epi16(left.0, right.0)).into(),
            |halves| _mm256_madd_epi16(halves.0, _mm256_set1_epi16(1)).into(),
        );
    }
}
