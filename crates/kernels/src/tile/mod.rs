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
#[cfg_attr(not(any(target_arch = "x86_64", feature = "relaxed-simd")), allow(dead_code))]
mod runs;
mod strip;
#[cfg(target_arch = "wasm32")]
mod wasm;

use std::ops::Range;

use crate::matrix::MatrixMut;
use crate::panels::Panels;
use crate::simd::{self, Level};
use crate::threads::pieces;
pub(crate) use finish::{Finish, Levels};
pub(crate) use runs::Runs;
use strip::{run, run_float};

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
    /// Scaled floats, or int8 on instruction sets with no 8-bit dot product.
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
    /// Rows of the left operand that make whole strips.
    pub height: usize,
    /// Columns of the right operand in one panel.
    pub width: usize,
    run: unsafe fn(&Job),
}

/// The tiles of one instruction set.
pub(crate) struct Tiles {
    pub float: Tile,
    /// For floats that are rounded to 16 bits, where that is quicker.
    pub half: Option<Tile>,
    pub integer: Tile,
    /// Looks for a quicker way through one of the integer tile's panels.
    pub find_runs: fn(&[u32]) -> Option<Runs>,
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
    ///
    /// Only a tile of integers heeds `finish`.
    pub fn multiply(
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
                unsafe {
                    match right.runs.get(first_column / self.width) {
                        Some(Some(runs)) if whole => (runs.run)(&job, runs),
                        _ => (self.run)(&job),
                    }
                }
            }
        }
    }
}
