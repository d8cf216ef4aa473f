//! Exact int8 products at half the multiplies, for x86 CPUs with no 32-bit dot product.
//!
//! Such a CPU multiplies bytes into 16-bit halves of a word, and multiplies again to widen them. Weights are known
//! ahead, so we can tell how many steps a half can take before it might overflow, and widen once for that *run*.

use rten_simd::Isa;
use rten_simd::ops::{BitOps, NumOps};

use super::Job;
use super::strip::{each_strip, load_row};

/// The lengths of run to try. A shorter one saves nothing.
const LENGTHS: [usize; 7] = [24, 16, 12, 8, 6, 4, 3];
const LARGEST_LEFT: i16 = 127;
/// A half spans `LARGEST_LEFT` times the sum of its weights' magnitudes.
const MOST_MAGNITUDE: i16 = (u16::MAX / LARGEST_LEFT as u16) as i16;

/// How to take one panel in runs.
pub(crate) struct Runs {
    pub(super) run: unsafe fn(&Job, &Runs),
    length: usize,
    /// `[runs, width]` words. Each half starts where its least possible sum would be `i16::MIN`.
    starts: Vec<i32>,
    /// For each column, what cancels all its starts.
    corrections: Vec<i32>,
}

/// The longest runs that no left operand can overflow, in a panel that is `HALVES / 2` words wide.
#[inline(always)]
pub(super) fn find<I: Isa, const HALVES: usize>(_: I, panel: &[u32], run: unsafe fn(&Job, &Runs)) -> Option<Runs> {
    let steps = bytemuck::cast_slice::<_, i16>(panel).as_chunks::<HALVES>().0;
    'lengths: for length in LENGTHS {
        let mut starts = Vec::with_capacity(steps.len().div_ceil(length) * HALVES / 2);
        let mut corrections = vec![0; HALVES / 2];
        for steps in steps.chunks(length) {
            let (mut magnitudes, mut sums) = ([0i16; HALVES], [0i16; HALVES]);
            for step in steps {
                for ((magnitude, sum), half) in magnitudes.iter_mut().zip(&mut sums).zip(step) {
                    let (low, high) = (half << 8 >> 8, half >> 8);
                    *magnitude += low.abs() + high.abs();
                    *sum += low + high;
                }
            }
            if magnitudes.into_iter().fold(0, i16::max) > MOST_MAGNITUDE {
                continue 'lengths;
            }
            let mut halves = [0; HALVES];
            for ((half, magnitude), sum) in halves.iter_mut().zip(magnitudes).zip(sums) {
                *half = ((magnitude - sum) >> 1).wrapping_mul(LARGEST_LEFT).wrapping_add(i16::MIN);
            }
            let words = halves.as_chunks::<2>().0;
            for (correction, &[low, high]) in corrections.iter_mut().zip(words) {
                *correction -= i32::from(low) + i32::from(high);
            }
            starts.extend(words.iter().map(|&word| bytemuck::cast::<_, i32>(word)));
        }
        return Some(Runs { run, length, starts, corrections });
    }
    None
}

/// [`super::run`] over the whole of the panel that `runs` is for.
///
/// `dot(halves, left, right)` adds in 16 bits, and `widen` adds the two halves of each word.
#[inline(always)]
pub(super) unsafe fn run_in_runs<I: Isa, const ROWS: usize, const VECTORS: usize>(
    isa: I,
    job: &Job,
    runs: &Runs,
    dot: impl Fn(I::I32, I::I32, I::I32) -> I::I32,
    widen: impl Fn(I::I32) -> I::I32,
) {
    let words = isa.i32();
    // SAFETY: the caller's promise. There is a row of starts for each run, and the runs make up the job's depth.
    unsafe {
        each_strip::<I, ROWS, VECTORS, true>(
            isa,
            job,
            #[inline(always)]
            |strip| {
                let mut sums = [load_row(isa, runs.corrections.as_ptr()); ROWS];
                let (mut starts, mut to_go) = (runs.starts.as_ptr(), job.depth);
                while to_go > 0 {
                    let steps = runs.length.min(to_go);
                    let halves = strip.advance::<I, VECTORS>(isa, steps, [load_row(isa, starts); ROWS], &dot);
                    for (sum, &halves) in sums.as_flattened_mut().iter_mut().zip(halves.as_flattened()) {
                        *sum = words.add(*sum, widen(halves));
                    }
                    (starts, to_go) = (starts.add(VECTORS * words.len()), to_go - steps);
                }
                sums
            },
        );
    }
}
