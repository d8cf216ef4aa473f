//! Takes a job a strip of rows at a time, with the strip's sums in registers.
#![allow(clippy::needless_range_loop, reason = "constant bounds unroll, and keep the sums in registers")]

use rten_simd::ops::{BitOps, NumOps, ToFloat};
use rten_simd::{Isa, Simd};

use super::{Finish, Job};
use crate::simd;

pub(super) type Sums<I, const ROWS: usize, const VECTORS: usize> = [[<I as Isa>::I32; VECTORS]; ROWS];

/// How far some rows of the left operand have come through a panel.
pub(super) struct Strip<const ROWS: usize> {
    left: [*const i32; ROWS],
    at: usize,
    word_stride: usize,
    panel: *const i32,
    ahead: *const i32,
    ahead_step: usize,
}

impl<const ROWS: usize> Strip<ROWS> {
    /// Adds the next `steps` words of each row and column to `sums`.
    ///
    /// # Safety
    /// The job must have that many steps left.
    #[inline(always)]
    pub unsafe fn advance<I: Isa, const VECTORS: usize>(
        &mut self,
        isa: I,
        steps: usize,
        mut sums: Sums<I, ROWS, VECTORS>,
        dot: &impl Fn(I::I32, I::I32, I::I32) -> I::I32,
    ) -> Sums<I, ROWS, VECTORS> {
        let words = isa.i32();
        // SAFETY: the caller's promise.
        unsafe {
            for _ in 0..steps {
                let right = load_row::<I, VECTORS>(isa, self.panel);
                words.prefetch(self.ahead);
                for row in 0..ROWS {
                    let left = words.splat(*self.left[row].add(self.at));
                    for vector in 0..VECTORS {
                        sums[row][vector] = dot(sums[row][vector], left, right[vector]);
                    }
                }
                self.panel = self.panel.add(VECTORS * words.len());
                self.ahead = self.ahead.wrapping_add(self.ahead_step);
                self.at += self.word_stride;
            }
        }
        sums
    }
}

/// A word for each column of a panel, which must all be there to read.
#[inline(always)]
pub(super) unsafe fn load_row<I: Isa, const VECTORS: usize>(isa: I, start: *const i32) -> [I::I32; VECTORS] {
    let words = isa.i32();
    let mut row = [words.zero(); VECTORS];
    for vector in 0..VECTORS {
        // SAFETY: the caller's promise.
        row[vector] = unsafe { words.load_ptr(start.add(vector * words.len())) };
    }
    row
}

/// Runs a job with float sums; see [`run`].
#[inline(always)]
pub(super) unsafe fn run_float<I: Isa, const ROWS: usize, const VECTORS: usize>(isa: I, job: &Job) {
    // SAFETY: the caller's promise.
    unsafe {
        run::<I, ROWS, VECTORS, false>(
            isa,
            job,
            #[inline(always)]
            |sums, left, right| {
                simd::mul_add(isa, left.reinterpret_cast(), right.reinterpret_cast(), sums.reinterpret_cast())
                    .reinterpret_cast()
            },
        );
    }
}

/// Runs a job with `ROWS` by `VECTORS` sums in registers. `dot(sums, left, right)` works on bits.
///
/// # Safety
/// The job's pointers must be valid for its sizes, with a panel that is `VECTORS` vectors wide.
#[inline(always)]
pub(super) unsafe fn run<I: Isa, const ROWS: usize, const VECTORS: usize, const INTEGER: bool>(
    isa: I,
    job: &Job,
    dot: impl Fn(I::I32, I::I32, I::I32) -> I::I32,
) {
    // SAFETY: the caller's promise.
    unsafe {
        each_strip::<I, ROWS, VECTORS, INTEGER>(
            isa,
            job,
            #[inline(always)]
            |strip| strip.advance(isa, job.depth, [[isa.i32().zero(); VECTORS]; ROWS], &dot),
        );
    }
}

/// Finishes and stores what `add_up` makes of each strip. It is safe where [`run`] is.
#[inline(always)]
pub(super) unsafe fn each_strip<I: Isa, const ROWS: usize, const VECTORS: usize, const INTEGER: bool>(
    isa: I,
    job: &Job,
    add_up: impl Fn(&mut Strip<ROWS>) -> Sums<I, ROWS, VECTORS>,
) {
    let (words, floats) = (isa.i32(), isa.f32());
    let lanes = words.len();
    // The next panel follows this one. Each strip of rows fetches its share, a little at each step.
    let ahead_step = (VECTORS * lanes).div_ceil(job.rows.div_ceil(ROWS));
    let mut ahead = job.panel.wrapping_add(job.depth * VECTORS * lanes);
    let finish = if INTEGER { job.finish } else { Finish::Nothing };
    let mut state = finish.open::<I, VECTORS>(isa, job.first_column);
    for first in (0..job.rows).step_by(ROWS) {
        let height = ROWS.min(job.rows - first);
        // SAFETY: a short strip repeats its last row, and stores only the rows and columns that exist.
        unsafe {
            let mut left = [job.left; ROWS];
            for row in 0..ROWS {
                left[row] = job.left.add((first + row.min(height - 1)) * job.row_stride);
            }
            let mut strip = Strip { left, at: 0, word_stride: job.word_stride, panel: job.panel, ahead, ahead_step };
            let sums = add_up(&mut strip);
            ahead = strip.ahead;

            let mut values = [[floats.zero(); VECTORS]; ROWS];
            for row in 0..ROWS {
                for vector in 0..VECTORS {
                    let bits = sums[row][vector];
                    values[row][vector] = if INTEGER { words.to_float(bits) } else { bits.reinterpret_cast() };
                }
            }
            finish.apply(isa, &mut state, first, &mut values);
            let out = job.out.add(first * job.out_stride);
            if height == ROWS && job.columns == VECTORS * lanes {
                for row in 0..ROWS {
                    for vector in 0..VECTORS {
                        let (place, value) = (out.add(row * job.out_stride + vector * lanes), values[row][vector]);
                        floats
                            .store_ptr(if job.add { floats.add(value, floats.load_ptr(place)) } else { value }, place);
                    }
                }
            } else {
                // A copy, so that only this rare path puts the sums in memory.
                let edge = values;
                store_edge(job, edge.as_ptr().cast(), VECTORS * lanes, height, out);
            }
        }
    }
    finish.close(isa, state);
}

#[inline(always)]
unsafe fn store_edge(job: &Job, values: *const f32, width: usize, height: usize, out: *mut f32) {
    for row in 0..height {
        // SAFETY: the caller passes `height` rows of each, and the job's columns exist in both.
        let (from, to) = unsafe {
            (
                std::slice::from_raw_parts(values.add(row * width), job.columns),
                std::slice::from_raw_parts_mut(out.add(row * job.out_stride), job.columns),
            )
        };
        for (to, from) in to.iter_mut().zip(from) {
            *to = if job.add { *to + from } else { *from };
        }
    }
}
