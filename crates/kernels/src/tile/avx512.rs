//! Tiles for AVX-512, with VNNI and bf16 where the CPU has them.

use std::arch::x86_64::*;
use std::mem::transmute;

use rten_simd::isa::Avx512Isa;

use super::runs::{find, run_in_runs};
use super::{Job, Runs, Tile, Tiles, Word, run, run_float};
use crate::simd::{Level, level};

pub fn tiles() -> Tiles {
    let tile = |word, run| Tile { word, height: 8, width: 32, run };
    let float = tile(Word::F32, float);
    let half =
        Some(if is_x86_feature_detected!("avx512bf16") { tile(Word::Bf16x2, bf16) } else { tile(Word::I16x2, int16) });
    if is_x86_feature_detected!("avx512vnni") {
        Tiles { float, half, integer: tile(Word::I8x4, vnni), find_runs: |_| None }
    } else {
        let find_runs = |panel: &[u32]| vectorised!(find::<_, 64>(panel, in_runs));
        Tiles { float, half, integer: tile(Word::I8x4, integer), find_runs }
    }
}

fn isa() -> Avx512Isa {
    let Level::Avx512(isa) = level() else { unreachable!("these tiles are for another level") };
    isa
}

#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq")]
unsafe fn float(job: &Job) {
    unsafe { run_float::<_, 8, 2>(isa(), job) }
}

#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx512bf16")]
unsafe fn bf16(job: &Job) {
    unsafe {
        run::<_, 8, 2, false>(isa(), job, |sums, left, right| {
            let [left, right] = transmute::<[__m512i; 2], [__m512bh; 2]>([left.0, right.0]);
            _mm512_castps_si512(_mm512_dpbf16_ps(_mm512_castsi512_ps(sums.0), left, right)).into()
        });
    }
}

#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq")]
unsafe fn int16(job: &Job) {
    unsafe {
        run::<_, 8, 2, true>(isa(), job, |sums, left, right| {
            _mm512_add_epi32(sums.0, _mm512_madd_epi16(left.0, right.0)).into()
        });
    }
}

#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx512vnni")]
unsafe fn vnni(job: &Job) {
    unsafe { run::<_, 8, 2, true>(isa(), job, |sums, left, right| _mm512_dpbusd_epi32(sums.0, left.0, right.0).into()) }
}

#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq")]
unsafe fn integer(job: &Job) {
    unsafe {
        run::<_, 8, 2, true>(isa(), job, |sums, left, right| {
            let pairs = _mm512_maddubs_epi16(left.0, right.0);
            _mm512_add_epi32(sums.0, _mm512_madd_epi16(pairs, _mm512_set1_epi16(1))).into()
        });
    }
}

#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq")]
unsafe fn in_runs(job: &Job, runs: &Runs) {
    unsafe {
        run_in_runs::<_, 6, 2>(
            isa(),
            job,
            runs,
            |halves, left, right| _mm512_add_epi16(halves.0, _mm512_maddubs_epi16(left.0, right.0)).into(),
            |halves| _mm512_madd_epi16(halves.0, _mm512_set1_epi16(1)).into(),
        );
    }
}
