//! Exact int8 products at half the multiplies, for x86 CPUs with no 32-bit dot product.
//!
//! Such a CPU multiplies bytes into 16-bit halves of a word, and multiplies again to widen them. Weights are known
//! ahead, so we can tell how many steps a half can take before it might overflow, and widen once for that *run*.

use rten_simd::Isa;
use rten_simd::ops::{BitOps, NumOps};

use super::Job;
use super::strip::{each_strip, load_row};

/// Runs that are shorter than this, on average, save nothing.
const SHORTEST: usize = 3;
const LARGEST_LEFT: i16 = 127;
/// A half spans `LARGEST_LEFT` times the sum of its weights' magnitudes.
const MOST_MAGNITUDE: u16 = u16::MAX / LARGEST_LEFT as u16;

/// How to take one panel in runs.
pub(crate) struct Runs {
    pub(super) run: unsafe fn(&Job, &Runs),
    /// The steps in each run.
    lengths: Vec<u32>,
    /// `[runs, width]` words. Each half starts where its least possible sum would be `i16::MIN`.
    starts: Vec<i32>,
    /// For each column, what cancels all its starts.
    corrections: Vec<i32>,
}

/// The longest runs that no left operand can overflow, in a panel that is `HALVES / 2` words wide.
#[inline(always)]
pub(super) fn find<I: Isa, const HALVES: usize>(_: I, panel: &[u32], run: unsafe fn(&Job, &Runs)) -> Option<Runs> {
    let steps = bytemuck::cast_slice::<_, i16>(panel).as_chunks::<HALVES>().0;
    let mut runs = Runs { run, lengths: Vec::new(), starts: Vec::new(), corrections: vec![0; HALVES / 2] };
    let mut rest = steps;
    while !rest.is_empty() {
        let (mut length, mut magnitudes, mut starts) = (0, [0u16; HALVES], [i16::MIN; HALVES]);
        for step in rest {
            let mut excess = 0;
            for (magnitude, half) in magnitudes.iter_mut().zip(step) {
                *magnitude += (half << 8 >> 8).unsigned_abs() + (half >> 8).unsigned_abs();
                excess |= magnitude.saturating_sub(MOST_MAGNITUDE);
            }
            if excess > 0 {
                break;
            }
            for (start, half) in starts.iter_mut().zip(step) {
                *start -= LARGEST_LEFT * ((half << 8 >> 8).min(0) + (half >> 8).min(0));
            }
            length += 1;
        }
        let words = starts.as_chunks::<2>().0;
        for (correction, &[low, high]) in runs.corrections.iter_mut().zip(words) {
            *correction -= i32::from(low) + i32::from(high);
        }
        runs.starts.extend(words.iter().map(|&word| bytemuck::cast::<_, i32>(word)));
        runs.lengths.push(length);
        rest = &rest[length as usize..];
    }
    (SHORTEST * runs.lengths.len() <= steps.len()).then_some(runs)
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
                let mut starts = runs.starts.as_ptr();
                for &length in &runs.lengths {
                    let halves = strip.advance::<I, VECTORS>(isa, length as usize, [load_row(isa, starts); ROWS], &dot);
                    for (sum, &halves) in sums.as_flattened_mut().iter_mut().zip(halves.as_flattened()) {
                        *sum = words.add(*sum, widen(halves));
                    }
                    starts = starts.add(VECTORS * words.len());
                }
                sums
            },
        );
    }
}
