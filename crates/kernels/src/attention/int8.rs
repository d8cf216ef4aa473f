//! One head of attention with both products in int8.
//!
//! It works on the transpose, a panel of queries at a time, so each lane of a vector is one query:
//! the softmax needs no sums across lanes, and its weights come out as the next product's panel.
//!
//! Keys and values are left operands, with levels for each channel. A key's `low` adds the same to
//! all of a query's scores, so the softmax ignores it, and its `step` moves into the query.

use std::f32::consts::LOG2_E;
use std::ops::Range;

use rten_simd::ops::{BitOps, IntOps, NumOps, ToFloat};
use rten_simd::{Isa, Simd};

use super::Head;
use crate::int8::write_words;
use crate::matrix::{Matrix, MatrixMut};
use crate::panels::{Panels, set_column};
use crate::simd::{ROUNDER, max, min, mul_add, zip};
use crate::threads::pieces;
use crate::tile::{Left, Tile, Word, tiles};

/// Added to a power, this leaves a biased exponent and 14 bits of fraction at the low end of the float.
const FIXED_POINT: f32 = 512.0 + 127.0;
/// `log2` of the largest weight, along the straight lines that stand in for `2^x`.
const LARGEST_POWER: f32 = 6.0 + 63.0 / 64.0;
/// The most queries in a panel.
const WIDEST: usize = 32;

pub(super) fn attend(head: &Head, out: MatrixMut) {
    let tile = tiles().integer;
    if tile.word == Word::I8x4 { run::<4>(tile, head, out) } else { run::<2>(tile, head, out) }
}

/// `N` values fit in a word.
fn run<const N: usize>(tile: Tile, head: &Head, mut out: MatrixMut) {
    let (len, size, width) = (head.keys.rows, head.keys.columns, tile.width);
    let (key_levels, value_levels) = (vectorised!(levels(head.keys)), vectorised!(levels(head.values)));
    let keys = vectorised!(along_rows(&key_levels, head.keys, tile.word));
    let values = vectorised!(down_columns(&value_levels, head.values, N));
    let keys = Left { words: &keys, row_stride: size.div_ceil(N), word_stride: 1 };
    let values = Left { words: &values, row_stride: 1, word_stride: size };

    let (mut queries, mut weights) =
        (Panels::zeros(size.div_ceil(N), width, width), Panels::zeros(len.div_ceil(N), width, width));
    // Panels give aligned room: `[size, width]` and `[len, width]`, in whole words of rows.
    let (mut channels, mut scores) =
        (Panels::zeros(size, width, width), Panels::zeros(len.next_multiple_of(N), width, width));
    let (channels, scores): (&mut [f32], &mut [f32]) =
        (bytemuck::cast_slice_mut(channels.first_mut()), bytemuck::cast_slice_mut(scores.first_mut()));
    scores[len * width..].fill(f32::NEG_INFINITY);
    for rows in pieces(len, width) {
        let steps =
            vectorised!(quantize_queries(head.queries, rows.clone(), &key_levels.step, tile, queries.first_mut()));
        tile.multiply(keys, &queries, 0..width, MatrixMut::new(&mut scores[..len * width], len), false);
        let [sums, kept] =
            vectorised!(weigh::<_, N>(scores, width, steps.map(|step| step * head.scale), weights.first_mut()));
        tile.multiply(values, &weights, 0..width, MatrixMut::new(channels, size), false);
        vectorised!(restore(&value_levels, channels, [sums, kept], out.take_rows(rows.len())));
    }
}

/// The levels of each column of a matrix.
struct Channels {
    low: Vec<f32>,
    step: Vec<f32>,
    inverse: Vec<f32>,
    mean: Vec<f32>,
}

impl Channels {
    /// Each value's level, in the low bits of a word.
    #[inline(always)]
    fn quantize(&self, row: &[f32]) -> impl Iterator<Item = u32> {
        row.iter()
            .zip(&self.low)
            .zip(&self.inverse)
            .map(|((value, low), inverse)| ((value - low) * inverse + ROUNDER).to_bits())
    }
}

#[inline(always)]
fn levels(isa: impl Isa, matrix: Matrix) -> Channels {
    let (mut low, mut high, mut mean) = (matrix.row(0).to_vec(), matrix.row(0).to_vec(), vec![0.0; matrix.columns]);
    for row in 0..matrix.rows {
        matrix.prefetch_row(isa, row + 16);
        zip(
            isa,
            [&mut low, &mut high, &mut mean],
            [matrix.row(row)],
            0.0,
            #[inline(always)]
            |[low, high, sum], [value]| [min(isa, value, low), max(isa, value, high), isa.f32().add(sum, value)],
        );
    }
    mean.iter_mut().for_each(|sum| *sum /= matrix.rows as f32);
    let step = Vec::from_iter(high.iter().zip(&low).map(|(high, low)| ((high - low) / 127.0).max(1e-12)));
    Channels { low, inverse: step.iter().map(|step| step.recip()).collect(), step, mean }
}

/// `[rows, words]`: a word holds neighbouring channels.
#[inline(always)]
fn along_rows(_: impl Isa, channels: &Channels, matrix: Matrix, word: Word) -> Vec<u32> {
    let depth = word.count(matrix.columns);
    let mut words = vec![0; matrix.rows * depth];
    for (row, words) in words.chunks_exact_mut(depth).enumerate() {
        write_words(word, channels.quantize(matrix.row(row)).map(|level| level as i16), words);
    }
    words
}

/// `[words, channels]`: a word holds `places` neighbouring rows.
#[inline(always)]
fn down_columns(_: impl Isa, channels: &Channels, matrix: Matrix, places: usize) -> Vec<u32> {
    let mut words = vec![0; matrix.rows.div_ceil(places) * matrix.columns];
    for (words, rows) in words.chunks_exact_mut(matrix.columns).zip(pieces(matrix.rows, places)) {
        for (row, shift) in rows.zip((0..32).step_by(32 / places)) {
            for (word, level) in words.iter_mut().zip(channels.quantize(matrix.row(row))) {
                *word |= (level & 0x7f) << shift;
            }
        }
    }
    words
}

/// Turns `[channels, width]` sums of integers into a row for each query.
///
/// Weights that rounded to nothing still count in `sums`, and their share goes to the mean value.
#[inline(always)]
fn restore(_: impl Isa, values: &Channels, products: &mut [f32], [sums, kept]: [[f32; WIDEST]; 2], mut out: MatrixMut) {
    let (width, inverses) = (products.len() / out.columns(), sums.map(f32::recip));
    for (channel, products) in products.chunks_exact_mut(width).enumerate() {
        let (low, step, mean) = (values.low[channel], values.step[channel], values.mean[channel]);
        for ((product, kept), inverse) in products.iter_mut().zip(&kept).zip(&inverses) {
            *product = mean + (step * *product + (low - mean) * kept) * inverse;
        }
    }
    for lane in 0..out.rows() {
        for (place, products) in out.row(lane).iter_mut().zip(products.chunks_exact(width)) {
            *place = products[lane];
        }
    }
}

/// Writes `rows` of the queries as a panel, and returns the step of each.
#[inline(always)]
fn quantize_queries(
    isa: impl Isa,
    queries: Matrix,
    rows: Range<usize>,
    key_steps: &[f32],
    tile: Tile,
    panel: &mut [u32],
) -> [f32; WIDEST] {
    let mut steps = [1.0; WIDEST];
    let mut words = vec![0; tile.word.count(queries.columns)];
    for (lane, row) in rows.enumerate() {
        queries.prefetch_row(isa, row + tile.width);
        let scaled = queries.row(row).iter().zip(key_steps).map(|(query, step)| query * step);
        // The bits of positive floats are in the same order as they are, and integers vectorise.
        let largest = scaled.clone().fold(0, |largest, value| largest.max(value.abs().to_bits()));
        steps[lane] = (f32::from_bits(largest) / 127.0).max(1e-30);
        let inverse = steps[lane].recip();
        write_words(tile.word, scaled.map(|value| (value * inverse + ROUNDER).to_bits() as i16), &mut words);
        set_column(panel, tile.width, lane, &words);
    }
    steps
}

/// Turns `[keys, width]` scores into a panel of weights, of which each query's largest is 127.
/// Returns the sums of the weights before and after rounding.
#[inline(always)]
fn weigh<I: Isa, const N: usize>(
    isa: I,
    scores: &[f32],
    width: usize,
    scales: [f32; WIDEST],
    panel: &mut [u32],
) -> [[f32; WIDEST]; 2] {
    let (ops, integers) = (isa.f32(), isa.i32());
    let [mut sums, mut kept] = [[1.0; WIDEST]; 2];
    assert!(width.is_multiple_of(ops.len()) && scores.len() == N * panel.len() && panel.len().is_multiple_of(width));
    for lane in (0..width).step_by(ops.len()) {
        let steps = (lane..panel.len()).step_by(width);
        // SAFETY: by the assert, a vector at `lane` lies within each row of the panel and its `N` rows of scores.
        let score = |at: usize, place: usize| unsafe { scores.as_ptr().add(N * (at - lane) + place * width + lane) };
        let mut largest = [ops.splat(f32::NEG_INFINITY); N];
        for at in steps.clone() {
            for (place, largest) in largest.iter_mut().enumerate() {
                // SAFETY: as above.
                *largest = max(isa, *largest, unsafe { ops.load_ptr(score(at, place)) });
            }
        }
        let largest = max(isa, max(isa, largest[0], largest[1]), max(isa, largest[N - 2], largest[N - 1]));
        let slope = ops.mul(ops.load(&scales[lane..]), ops.splat(LOG2_E));
        let shift = ops.sub(ops.splat(FIXED_POINT + LARGEST_POWER), ops.mul(largest, slope));
        let (mut sum, mut rounded_sum) = (ops.zero(), integers.zero());
        for at in steps {
            let (mut word, mut part) = (integers.zero(), ops.zero());
            for place in (0..N).rev() {
                // SAFETY: as above.
                let power = mul_add(isa, unsafe { ops.load_ptr(score(at, place)) }, slope, shift);
                let power = max(isa, power, ops.splat(FIXED_POINT - 50.0));
                // Read as a float, a power in fixed point is `2^power` within 3%.
                let weight: I::F32 = integers.shift_left::<9>(power.reinterpret_cast()).reinterpret_cast();
                let level = integers.and(ops.add(weight, ops.splat(ROUNDER)).reinterpret_cast(), integers.splat(0x7f));
                word = if N == 4 { integers.shift_left::<8>(word) } else { integers.shift_left::<16>(word) };
                part = if place == N - 1 { weight } else { ops.add(part, weight) };
                (word, rounded_sum) = (integers.or(word, level), integers.add(rounded_sum, level));
            }
            sum = ops.add(sum, part);
            // SAFETY: as above.
            unsafe { integers.store_ptr(word, panel.as_mut_ptr().add(at).cast()) };
        }
        ops.store(sum, &mut sums[lane..]);
        ops.store(integers.to_float(rounded_sum), &mut kept[lane..]);
    }
    [sums, kept]
}
