//! Products of float matrices, in f32 or bf16.

use rten_simd::Isa;

use crate::matrix::{Matrix, MatrixMut};
use crate::panels::{Panels, set_column};
use crate::threads::{self, BLOCK_ROWS, pieces};
use crate::tile::{Left, Tile, Word, tiles};

/// The arithmetic of matrix products. Sums, and all that is stored, stay in f32.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    #[default]
    F32,
    /// Operands are rounded to bf16. A CPU with no bf16 instructions uses f32.
    Bf16,
}

impl Precision {
    /// The faster of the two on this CPU.
    pub fn fastest() -> Self {
        if tiles().bf16.is_some() { Self::Bf16 } else { Self::F32 }
    }

    fn tile(self) -> Tile {
        let tiles = tiles();
        tiles.bf16.filter(|_| self == Self::Bf16).unwrap_or(tiles.float)
    }
}

/// Below this many values, packing takes less time than handing it to another thread.
const SHARED_PACKING: usize = 1 << 16;
const PACKING_ROWS: usize = 16;
const STEPS_AHEAD: usize = 12;

/// A matrix that is ready to be the right operand of many products.
pub(crate) struct Packed {
    tile: Tile,
    panels: Panels,
    rows: usize,
}

impl Packed {
    pub fn new(right: Matrix, precision: Precision) -> Self {
        let tile = precision.tile();
        let mut panels = Panels::zeros(tile.word.count(right.rows), right.columns, tile.width);
        let parts = panels.iter_mut().zip(pieces(right.columns, tile.width));
        let parts = parts.map(|(panel, columns)| (panel, right.slice_columns(columns)));
        if right.rows * right.columns < SHARED_PACKING {
            vectorised!(pack_parts(parts.collect(), tile));
        } else if right.transposed {
            threads::map(parts, |part| vectorised!(pack_parts(vec![part], tile)));
        } else {
            // A task takes a few whole rows, so that it reads memory in order.
            let mut tasks = Vec::from_iter(pieces(right.rows, PACKING_ROWS).map(|_| Vec::new()));
            for (panel, source) in parts {
                let chunks =
                    panel.chunks_mut(tile.word.count(PACKING_ROWS) * tile.width).zip(pieces(right.rows, PACKING_ROWS));
                tasks
                    .iter_mut()
                    .zip(chunks)
                    .for_each(|(task, (chunk, rows))| task.push((chunk, source.slice_rows(rows))));
            }
            threads::map(tasks, |parts| vectorised!(pack_parts(parts, tile)));
        }
        Self { tile, panels, rows: right.rows }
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
            let (words, stride) = if in_place {
                (bytemuck::cast_slice(block.values), block.stride)
            } else if block.transposed {
                vectorised!(pack_panel(block.transpose(), word, block.rows, &mut copy[..block.rows * depth]));
                (&copy[..], block.rows)
            } else {
                vectorised!(round_rows(block, &mut copy));
                (&copy[..], depth)
            };
            let (row_stride, word_stride) = if block.transposed { (1, stride) } else { (stride, 1) };
            self.tile.multiply(
                Left { words, row_stride, word_stride },
                &self.panels,
                0..self.panels.columns(),
                out.take_rows(block.rows),
                add,
            );
        }
    }
}

/// `sum += left · right`, on all threads.
pub(crate) fn add_product(left: Matrix, right: &Packed, sum: &mut [f32]) {
    let mut sum = MatrixMut::new(sum, left.rows);
    let tasks = pieces(left.rows, BLOCK_ROWS).map(|rows| (sum.take_rows(rows.len()), rows));
    threads::map(tasks, |(sum, rows)| right.multiply(left.slice_rows(rows), sum, true));
}

#[inline(always)]
fn pack_parts(isa: impl Isa, parts: Vec<(&mut [u32], Matrix)>, tile: Tile) {
    for (panel, source) in parts {
        pack_panel(isa, source, tile.word, tile.width, panel);
    }
}

/// Writes `source`, of at most `width` columns, as `[depth, width]` words.
#[inline(always)]
fn pack_panel(isa: impl Isa, source: Matrix, word: Word, width: usize, panel: &mut [u32]) {
    if source.transposed {
        let mut rounded = vec![0; if word == Word::F32 { 0 } else { word.count(source.rows) }];
        for column in 0..source.columns {
            let values = source.transpose().row(column);
            if word == Word::F32 {
                set_column(panel, width, column, bytemuck::cast_slice(values));
            } else {
                round_row(values, &mut rounded);
                set_column(panel, width, column, &rounded);
            }
        }
        return;
    }
    let rows_in_step = if word == Word::F32 { 1 } else { 2 };
    for (step, words) in panel.chunks_exact_mut(width).enumerate() {
        for row in (step + STEPS_AHEAD) * rows_in_step..(step + STEPS_AHEAD + 1) * rows_in_step {
            source.prefetch_row(isa, row);
        }
        if word == Word::F32 {
            words[..source.columns].copy_from_slice(bytemuck::cast_slice(source.row(step)));
        } else if 2 * step + 1 < source.rows {
            for ((word, &low), &high) in words.iter_mut().zip(source.row(2 * step)).zip(source.row(2 * step + 1)) {
                *word = u32::from(bf16(low)) | u32::from(bf16(high)) << 16;
            }
        } else {
            for (word, &low) in words.iter_mut().zip(source.row(2 * step)) {
                *word = bf16(low).into();
            }
        }
    }
}

#[inline(always)]
fn round_rows(_: impl Isa, source: Matrix, words: &mut [u32]) {
    for (row, words) in words.chunks_exact_mut(source.columns.div_ceil(2)).take(source.rows).enumerate() {
        round_row(source.row(row), words);
    }
}

#[inline(always)]
fn round_row(values: &[f32], words: &mut [u32]) {
    for (half, &value) in bytemuck::cast_slice_mut::<_, u16>(words).iter_mut().zip(values) {
        *half = bf16(value);
    }
}

/// The nearest bf16, with ties away from zero.
#[inline(always)]
fn bf16(value: f32) -> u16 {
    (value.to_bits().wrapping_add(0x8000) >> 16) as u16
}
