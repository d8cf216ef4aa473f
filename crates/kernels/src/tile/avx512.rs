//! Tiles for AVX-512 with VNNI, and with bf16 where the CPU has it.

use std::arch::x86_64::*;
use std::mem::transmute;

use rten_simd::isa::Avx512Isa;

use super::{Job, Tile, Tiles, Word, run, run_float};
use crate::simd::{Level, level};

pub fn tiles() -> Tiles {
    Tiles {
        float: Tile { word: Word::F32, height: 8, width: 32, run: float },
        half: is_x86_feature_detected!("avx512bf16").then_some(Tile {
            word: Word::Bf16x2,
            height: 8,
            width: 32,
            run: bf16,
        }),
        integer: Tile { word: Word::I8x4, height: 8, width: 32, run: integer },
        find_runs: |_| None,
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

#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx512vnni")]
unsafe fn integer(job: &Job) {
    unsafe { run::<_, 8, 2, true>(isa(), job, |sums, left, right| _mm512_dpbusd_epi32(sums.0, left.0, right.0).into()) }
}
