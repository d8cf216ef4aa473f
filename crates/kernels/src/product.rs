//! Products of float matrices, whose operands may be rounded to 16 bits.

use rten_simd::Isa;

use crate::matrix::{Matrix, MatrixMut};
use crate::packing::{column_squares, pack_panel, round_rows, scales};
use crate::panels::Panels;
use crate::threads::{self, BLOCK_ROWS, pieces};
use crate::tile::{Finish, Left, Tile, Word, tiles};

/// The arithmetic of matrix products. All that is stored stays in f32, which a device also uses for any that it lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    #[default]
    F32,
    /// Operands are rounded to bf16.
    Bf16,
    /// Each row on the left and column on the right is a scale times 16-bit integers, whose sums are exact.
    Int16,
}

impl Precision {
    /// The fastest on this CPU.
    pub fn fastest() -> Self {
        match tiles().half.map(|tile| tile.word) {
            Some(Word::Bf16x2) => Self::Bf16,
            Some(Word::I16x2) => Self::Int16,
            _ => Self::F32,
        }
    }

    fn tile(self) -> Tile {
        let tiles = tiles();
        tiles.half.filter(|_| self == Self::fastest()).unwrap_or(tiles.float)
    }
}

/// Below this many values, packing takes less time than handing it to another thread.
const SHARED_PACKING: usize = 1 << 16;
const PACKING_ROWS: usize = 16;
const SQUARING_ROWS: usize = 128;

/// A matrix that is ready to be the right operand of many products.
pub(crate) struct Packed {
    tile: Tile,
    panels: Panels,
    rows: usize,
    /// The inverse of each column's scale.
    steps: Vec<f32>,
}

impl Packed {
    pub fn new(right: Matrix, precision: Precision) -> Self {
        let tile = precision.tile();
        let scales = scales(tile.word, right.columns, || shared_squares(right));
        let mut panels = Panels::zeros(tile.word.count(right.rows), right.columns, tile.width);
        let parts = panels.iter_mut().zip(pieces(right.columns, tile.width));
        let parts = parts.map(|(panel, columns)| (panel, right.slice_columns(columns.clone()), &scales[columns]));
        if right.rows * right.columns < SHARED_PACKING {
            vectorised!(pack_parts(parts.collect(), tile));
        } else if right.transposed {
            threads::map(parts, |part| vectorised!(pack_parts(vec![part], tile)));
        } else {
            // A task takes a few whole rows, so that it reads memory in order.
            let mut tasks = Vec::from_iter(pieces(right.rows, PACKING_ROWS).map(|_| Vec::new()));
            for (panel, source, scales) in parts {
                let chunks =
                    panel.chunks_mut(tile.word.count(PACKING_ROWS) * tile.width).zip(pieces(right.rows, PACKING_ROWS));
                tasks
                    .iter_mut()
                    .zip(chunks)
                    .for_each(|(task, (chunk, rows))| task.push((chunk, source.slice_rows(rows), scales)));
            }
            threads::map(tasks, |parts| vectorised!(pack_parts(parts, tile)));
        }
        let mut steps = Vec::from_iter(scales.into_iter().map(f32::recip));
        steps.resize(right.columns.next_multiple_of(tile.width), 0.0);
        Self { tile, panels, rows: right.rows, steps }
    }

    /// `out = left · self`, or `out += left · self` if `add`, on this thread.
    pub fn multiply(&self, left: Matrix, mut out: MatrixMut, add: bool) {
        assert!(left.columns == self.rows && left.rows == out.rows());
        let (word, depth) = (self.tile.word, self.panels.depth());
        // Reading a long column in place would touch a new page at each step.
        let in_place = word == Word::F32 && (!left.transposed || depth <= BLOCK_ROWS);
        let mut copy = vec![0; if in_place { 0 } else { left.rows.min(BLOCK_ROWS) * depth }];
        for rows in pieces(left.rows, BLOCK_ROWS) {
            let block = left.slice_rows(rows);
            let scales = scales(word, block.rows, || vectorised!(column_squares(block.transpose())));
            let (words, stride) = if in_place {
                (bytemuck::cast_slice(block.values), block.stride)
            } else if block.transposed {
                vectorised!(pack_panel(block.transpose(), &scales, word, block.rows, &mut copy[..block.rows * depth]));
                (&copy[..], block.rows)
            } else {
                vectorised!(round_rows(block, &scales, word, &mut copy));
                (&copy[..], depth)
            };
            let (row_stride, word_stride) = if block.transposed { (1, stride) } else { (stride, 1) };
            let steps = Vec::from_iter(scales.into_iter().map(f32::recip));
            let finish = if word == Word::I16x2 {
                Finish::Scale { rows: &steps, columns: &self.steps }
            } else {
                Finish::Nothing
            };
            let (left, columns) = (Left { words, row_stride, word_stride }, 0..self.panels.columns());
            self.tile.multiply(left, &self.panels, columns, out.take_rows(block.rows), add, finish);
        }
    }
}

/// `sum += left · right`, on all threads.
pub(crate) fn add_product(left: Matrix, right: &Packed, sum: &mut [f32]) {
    let mut sum = MatrixMut::new(sum, left.rows);
    let tasks = pieces(left.rows, BLOCK_ROWS).map(|rows| (sum.take_rows(rows.len()), rows));
    threads::map(tasks, |(sum, rows)| right.multiply(left.slice_rows(rows), sum, true));
}

/// [`column_squares`], on all threads if that pays.
fn shared_squares(matrix: Matrix) -> Vec<f32> {
    let squares = |part: Matrix| vectorised!(column_squares(part));
    if matrix.rows * matrix.columns < SHARED_PACKING {
        squares(matrix)
    } else if matrix.transposed {
        threads::map(pieces(matrix.columns, SQUARING_ROWS), |columns| squares(matrix.slice_columns(columns))).concat()
    } else {
        let parts = threads::map(pieces(matrix.rows, SQUARING_ROWS), |rows| squares(matrix.slice_rows(rows)));
        threads::total(matrix.columns, &parts)
    }
}

#[inline(always)]
fn pack_parts(isa: impl Isa, parts: Vec<(&mut [u32], Matrix, &[f32])>, tile: Tile) {
    for (panel, source, scales) in parts {
        pack_panel(isa, source, scales, tile.word, tile.width, panel);
    }
}
