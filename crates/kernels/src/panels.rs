//! The right operand of a product, laid out in the order that a tile reads it.

use bytemuck::{Pod, Zeroable};

use crate::tile::Runs;

/// A cache line. Aligned panels keep a vector from straddling two.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u32; 16]);

// SAFETY: sixteen integers with no padding.
unsafe impl Zeroable for Line {}
unsafe impl Pod for Line {}

/// Words as `[columns / width, depth, width]`; the last panel is padded with zeros.
#[derive(Default)]
pub(crate) struct Panels {
    lines: Vec<Line>,
    depth: usize,
    columns: usize,
    width: usize,
    /// Empty, or one for each panel.
    pub runs: Vec<Option<Runs>>,
}

impl Panels {
    pub fn zeros(depth: usize, columns: usize, width: usize) -> Self {
        let lines = bytemuck::zeroed_vec((depth * columns.next_multiple_of(width)).div_ceil(16));
        Self { lines, depth, columns, width, runs: Vec::new() }
    }

    /// Becomes one panel, which holds whatever was here before.
    pub fn reuse(&mut self, depth: usize, width: usize) {
        self.lines.resize(self.lines.len().max((depth * width).div_ceil(16)), Line::zeroed());
        (self.depth, self.columns, self.width) = (depth, width, width);
    }

    /// Words in a column.
    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The panel whose first column is `column`.
    pub fn starting_at(&self, column: usize) -> &[u32] {
        &bytemuck::cast_slice(&self.lines)[column * self.depth..][..self.depth * self.width]
    }

    pub fn first_mut(&mut self) -> &mut [u32] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.depth * self.width]
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut [u32]> {
        let count = self.columns.div_ceil(self.width);
        bytemuck::cast_slice_mut(&mut self.lines).chunks_exact_mut((self.depth * self.width).max(1)).take(count)
    }
}

/// Writes one column of a panel.
#[inline(always)]
pub(crate) fn set_column(panel: &mut [u32], width: usize, column: usize, words: &[u32]) {
    assert!(column < width);
    for (step, &word) in panel.chunks_exact_mut(width).zip(words) {
        step[column] = word;
    }
}
