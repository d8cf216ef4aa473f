//! Tiles for any CPU.

use rten_simd::Isa;
use rten_simd::isa::GenericIsa;
use rten_simd::ops::{IntOps, NumOps};

use super::{Job, Tile, Tiles, Word, run, run_float};

pub fn tiles() -> Tiles {
    Tiles {
        float: Tile { word: Word::F32, height: 4, width: 8, run: float },
        half: None,
        integer: Tile { word: Word::I16x2, height: 4, width: 8, run: integer },
        find_runs: |_| None,
    }
}

unsafe fn float(job: &Job) {
    unsafe { run_float::<_, 4, 2>(GenericIsa::new(), job) }
}

unsafe fn integer(job: &Job) {
    let isa = GenericIsa::new();
    let ops = isa.i32();
    let high = |word| ops.shift_right::<16>(word);
    let low = |word| high(ops.shift_left::<16>(word));
    unsafe {
        run::<_, 4, 2, true>(isa, job, |sums, left, right| {
            ops.mul_add(high(left), high(right), ops.mul_add(low(left), low(right), sums))
        });
    }
}
