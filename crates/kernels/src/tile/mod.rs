//! The inner loop of every matrix product, written once.
//!
//! Both operands are 32-bit *words*, each holding one to four neighbouring values of the shared
//! dimension. An instruction set supplies only the dot product of two vectors of words.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod finish;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
#[cfg(target_arch = "wasm32")]
mod wasm;

use std::ops::Range;

use rten_simd::ops::{BitOps, NumOps, ToFloat};
use rten_simd::{Isa, Simd};

use crate::matrix::MatrixMut;
use crate::panels::Panels;
use crate::simd::{self, Level};
use crate::threads::pieces;
pub(crate) use finish::{Finish, Levels};

/// The most columns in a panel.
pub(crate) const WIDEST: usize = 32;
/// Words of the shared dimension in one pass, so that a panel's share stays in the cache.
const PASS_WORDS: usize = 512;

/// What a word holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Word {
    F32,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    Bf16x2,
    /// For instruction sets with no 8-bit dot product.
    I16x2,
    /// Left values are in `0..=127` and right values are signed, which no instruction set saturates.
    I8x4,
}

impl Word {
    /// The words that `values` values take.
    pub fn count(self, values: usize) -> usize {
        match self {
            Self::F32 => values,
            Self::Bf16x2 | Self::I16x2 => values.div_ceil(2),
            Self::I8x4 => values.div_ceil(4),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Tile {
    pub word: Word,
    /// Rows of the left operand in one strip.
    pub height: usize,
    /// Columns of the right operand in one panel.
    pub width: usize,
    run: unsafe fn(&Job),
}

/// The tiles of one instruction set.
pub(crate) struct Tiles {
    pub float: Tile,
    pub bf16: Option<Tile>,
    pub integer: Tile,
}

pub(crate) fn tiles() -> Tiles {
    match simd::level() {
        Level::Portable(_) => portable::tiles(),
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => avx2::tiles(),
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => avx512::tiles(),
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => neon::tiles(),
        #[cfg(target_arch = "wasm32")]
        Level::Wasm(_) => wasm::tiles(),
    }
}

/// The left operand: word `k` of row `r` is `words[r * row_stride + k * word_stride]`.
#[derive(Clone, Copy)]
pub(crate) struct Left<'a> {
    pub words: &'a [u32],
    pub row_stride: usize,
    pub word_stride: usize,
}

/// One panel's share of a product.
struct Job<'a> {
    left: *const i32,
    row_stride: usize,
    word_stride: usize,
    panel: *const i32,
    depth: usize,
    out: *mut f32,
    out_stride: usize,
    rows: usize,
    columns: usize,
    add: bool,
    /// Where the panel starts in the right operand.
    first_column: usize,
    finish: Finish<'a>,
}

impl Tile {
    /// `out = left · right[:, columns]`, or `+=` if `add`. The columns start with a panel.
    pub fn multiply(&self, left: Left, right: &Panels, columns: Range<usize>, out: MatrixMut, add: bool) {
        self.each_panel(left, right, columns, out, add, Finish::Nothing);
    }

    /// [`Self::multiply`] for an integer tile.
    pub fn multiply_then(&self, left: Left, right: &Panels, columns: Range<usize>, out: MatrixMut, finish: Finish) {
        self.each_panel(left, right, columns, out, false, finish);
    }

    fn each_panel(
        &self,
        left: Left,
        right: &Panels,
        columns: Range<usize>,
        mut out: MatrixMut,
        add: bool,
        finish: Finish,
    ) {
        let (rows, depth) = (out.rows(), right.depth());
        if rows == 0 {
            return;
        }
        assert!(depth > 0 && columns.start.is_multiple_of(self.width) && columns.end <= right.columns());
        assert!((rows - 1) * left.row_stride + (depth - 1) * left.word_stride < left.words.len());
        assert!(right.width() == self.width && columns.len() == out.columns());
        let (out_start, out_stride) = out.raw();
        let whole = depth <= PASS_WORDS || !matches!(finish, Finish::Nothing);
        for pass in pieces(depth, if whole { depth } else { depth.div_ceil(depth.div_ceil(PASS_WORDS)) }) {
            for part in pieces(columns.len(), self.width) {
                let first_column = columns.start + part.start;
                let job = Job {
                    left: left.words[pass.start * left.word_stride..].as_ptr().cast(),
                    row_stride: left.row_stride,
                    word_stride: left.word_stride,
                    panel: right.starting_at(first_column)[pass.start * self.width..].as_ptr().cast(),
                    depth: pass.len(),
                    out: out_start.wrapping_add(part.start),
                    out_stride,
                    rows,
                    columns: part.len(),
                    first_column,
                    finish,
                    add: add || pass.start > 0,
                };
                // SAFETY: `tiles` gave a tile that this CPU runs, and the asserts keep the job in bounds.
                unsafe { (self.run)(&job) };
            }
        }
    }
}

/// Runs a job with float sums; see [`run`].
#[inline(always)]
unsafe fn run_float<I: Isa, const ROWS: usize, const VECTORS: usize>(isa: I, job: &Job) {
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
#[allow(clippy::needless_range_loop, reason = "constant bounds unroll, and keep the sums in registers")]
unsafe fn run<I: Isa, const ROWS: usize, const VECTORS: usize, const INTEGER: bool>(
    isa: I,
    job: &Job,
    dot: impl Fn(I::I32, I::I32, I::I32) -> I::I32,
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
        let mut sums = [[words.zero(); VECTORS]; ROWS];
        // SAFETY: a short strip repeats its last row, and stores only the rows and columns that exist.
        unsafe {
            let mut left = [job.left; ROWS];
            for row in 0..ROWS {
                left[row] = job.left.add((first + row.min(height - 1)) * job.row_stride);
            }
            let (mut panel, mut at) = (job.panel, 0);
            for _ in 0..job.depth {
                let mut right = [words.zero(); VECTORS];
                for vector in 0..VECTORS {
                    right[vector] = words.load_ptr(panel.add(vector * lanes));
                }
                words.prefetch(ahead);
                for row in 0..ROWS {
                    let left = words.splat(*left[row].add(at));
                    for vector in 0..VECTORS {
                        sums[row][vector] = dot(sums[row][vector], left, right[vector]);
                    }
                }
                panel = panel.add(VECTORS * lanes);
                ahead = ahead.wrapping_add(ahead_step);
                at += job.word_stride;
            }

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
