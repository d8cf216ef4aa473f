//! The products that make each head's scores, and that mix tokens by them.
//!
//! A token has a row of scores for each head, one for each token of its segment, padded to whole vectors.

use cubecl::prelude::*;
use imrad_kernels::attention::Attention;
use imrad_kernels::rows::ranges;

use crate::ops::gpu::buffer::Buffer;
use crate::ops::gpu::product::{Operand, Tile, multiply, place};
use crate::ops::gpu::units::vector_size;

/// A row of scores is padded to a multiple of this.
pub const PADDING: usize = 4;

/// A matrix of tokens, and the column at which its first head starts.
type Part<'a> = (&'a Buffer, usize);

/// What a mix sums over, and whether it leaves out the scores that dropout made negative.
#[derive(Clone, Copy, PartialEq)]
pub enum Sum {
    OverKeys,
    OverQueries,
    KeptOverKeys,
    KeptOverQueries,
}

pub struct Heads {
    pub count: usize,
    size: usize,
    /// For each token: where its scores start, and the length of its segment.
    pub tokens: Buffer,
    /// The first token of each segment.
    starts: Buffer,
    longest: usize,
    scores: usize,
    tile: Tile,
}

impl Heads {
    pub fn new(qkv: &Buffer, lengths: &[usize], settings: &Attention) -> Self {
        let (count, mut tokens, mut scores) = (settings.heads, Vec::new(), 0);
        for len in lengths.iter().flat_map(|&len| std::iter::repeat_n(len, len)) {
            tokens.extend([scores, len]);
            scores += count * len.next_multiple_of(PADDING);
        }
        Self {
            count,
            size: qkv.dims()[1] / 3 / count,
            tokens: qkv.upload(tokens),
            starts: qkv.upload(ranges(lengths).filter(|segment| !segment.is_empty()).map(|segment| segment.start)),
            longest: lengths.iter().copied().max().unwrap_or(0),
            scores,
            tile: Tile::MEDIUM.with(settings.precision, qkv.client()),
        }
    }

    /// Each token of `left` times each token of `right` in its segment. The padding is not written.
    pub fn scores(&self, left: Part, right: Part, scale: f32) -> Buffer {
        let out = self.tokens.empty([self.scores]);
        self.launch([left, right, (&out, 0)], None, self.tile, scale);
        out
    }

    /// Fills `out` with sums of `tokens`, weighted by `scores`.
    pub fn mix(&self, sum: Sum, scores: &Buffer, tokens: Part, out: Part, scale: f32) {
        let over_keys = matches!(sum, Sum::OverKeys | Sum::KeptOverKeys);
        let tile =
            self.tile.along([over_keys, false]).rectified(matches!(sum, Sum::KeptOverKeys | Sum::KeptOverQueries));
        self.launch([(scores, 0), tokens, out], Some(self.size), tile, scale);
    }

    /// The output has `columns` for each head, or else is scores.
    fn launch(&self, parts: [Part; 3], columns: Option<usize>, tile: Tile, scale: f32) {
        let across = columns.unwrap_or(self.longest).div_ceil(tile.columns);
        let tiles = across * self.longest.div_ceil(tile.rows);
        let [left, right, out] = parts.map(|(matrix, column)| ColumnsLaunch::new(column, matrix.dims()[1]));
        product::launch(
            self.tokens.client(),
            CubeCount::Static(tiles as u32, self.count as u32, self.starts.len() as u32),
            tile.cube(),
            vector_size(&[self.size]),
            parts[0].0.arg(),
            parts[1].0.arg(),
            parts[2].0.arg(),
            self.tokens.arg(),
            self.starts.arg(),
            left,
            right,
            out,
            self.size,
            across,
            scale,
            columns.is_some(),
            tile,
            tile.staged(),
        );
    }
}

/// A [`Part`] in a shader.
#[derive(CubeLaunch, CubeType)]
struct Columns {
    first: usize,
    of: usize,
}

/// The start and the stride of this cube's head of the segment from token `first`.
#[cube]
fn locate(tokens: &[u32], first: usize, part: &Columns, size: usize, #[comptime] is_scores: bool) -> (usize, usize) {
    let pitch = (tokens[2 * first + 1] as usize).div_ceil(PADDING) * PADDING;
    let start = if is_scores {
        tokens[2 * first] as usize + CUBE_POS_Y as usize * pitch
    } else {
        first * part.of + part.first + CUBE_POS_Y as usize * size
    };
    (start, if is_scores { CUBE_COUNT_Y as usize * pitch } else { part.of })
}

/// A cube takes one tile of one head of one segment.
#[cube(launch)]
fn product<S: Float, N: Size>(
    left: &[Vector<f32, N>],
    right: &[Vector<f32, N>],
    out: &mut [f32],
    tokens: &[u32],
    starts: &[u32],
    left_part: Columns,
    right_part: Columns,
    out_part: Columns,
    size: usize,
    across: usize,
    scale: f32,
    #[comptime] mixes: bool,
    #[comptime] tile: Tile,
    #[define(S)] _staged: ElemType,
) {
    let first = starts[CUBE_POS_Z as usize] as usize;
    let len = tokens[2 * first + 1] as usize;
    let (start, stride) = locate(tokens, first, &left_part, size, mixes);
    let a = Operand { start, stride, count: len, first: CUBE_POS_X as usize / across * tile.rows };
    let (start, stride) = locate(tokens, first, &right_part, size, false);
    let count = if mixes { size } else { len };
    let b = Operand { start, stride, count, first: CUBE_POS_X as usize % across * tile.columns };
    if a.first >= a.count || b.first >= b.count {
        terminate!();
    }
    let terms = if mixes { len } else { size };
    let sums = multiply::<S, N>(left, &a, right, &b, terms, tile);
    let (start, stride) = locate(tokens, first, &out_part, size, comptime![!mixes]);
    #[unroll]
    for index in 0..comptime![tile.each()] {
        let (row, column) = place::<N>(index, tile);
        let (row, column) = (a.first + row, b.first + column);
        if row < a.count && column < b.count {
            out[start + row * stride + column] = sums[index] * scale;
        }
    }
}
