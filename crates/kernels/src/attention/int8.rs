//! One head of attention with both products in int8.
//!
//! It works on the transpose, a panel of queries at a time, so each lane of a vector is one query:
//! the softmax needs no sums across lanes, and its weights come out as the next product's panel.
//!
//! Keys and values are left operands, with levels for each channel. A key's `low` adds the same to
//! all of a query's scores, so the softmax ignores it, and its `step` moves into the query.

use std::cell::{Cell, RefCell};
use std::f32::consts::LOG2_E;

use rten_simd::ops::{BitOps, IntOps, NumOps, ToFloat};
use rten_simd::{Isa, Simd};

use super::levels::{Channels, quantize_queries};
use crate::int8::write_words;
use crate::matrix::MatrixMut;
use crate::panels::Panels;
use crate::simd::{ROUNDER, max, mul_add};
use crate::threads::pieces;
use crate::tile::{Finish, Left, Tile, WIDEST, Word, tiles};

/// Added to a power, this leaves a biased exponent and 14 bits of fraction at the low end of the float.
const FIXED_POINT: f32 = 512.0 + 127.0;
/// `log2` of the largest weight, along the straight lines that stand in for `2^x`.
const LARGEST_POWER: f32 = 6.0 + 63.0 / 64.0;

/// What a head works in. Each thread keeps one, so that it stays in the cache.
#[derive(Default)]
struct Room {
    channels: [Channels; 2],
    words: [Vec<u32>; 3],
    query_steps: Vec<f32>,
    panels: [Panels; 4],
}

thread_local!(static ROOM: RefCell<Room> = RefCell::default());

/// The queries, keys and values are `[out.rows(), size]`, padded with zeros to whole vectors. They are overwritten.
pub(super) fn attend(qkv: [&mut [f32]; 3], out: MatrixMut) {
    let tile = tiles().integer;
    let run = if tile.word == Word::I8x4 { run::<4> } else { run::<2> };
    ROOM.with_borrow_mut(|room| run(tile, room, qkv, out));
}

/// `N` values fit in a word.
fn run<const N: usize>(tile: Tile, room: &mut Room, [queries, keys, values]: [&mut [f32]; 3], mut out: MatrixMut) {
    let (len, size, width) = (out.rows(), keys.len() / out.rows(), tile.width);
    let Room {
        channels: [key_levels, value_levels],
        words: [query_words, key_words, value_words],
        query_steps,
        panels,
    } = room;
    vectorised!(prepare_keys(keys, size, key_levels, tile.word, key_words));
    vectorised!(prepare_values::<_, N>(values, size, value_levels, value_words));
    vectorised!(prepare_queries(queries, key_levels, query_steps, tile.word, query_words));
    let keys = Left { words: key_words, row_stride: size / N, word_stride: 1 };
    let values = Left { words: value_words, row_stride: 1, word_stride: size };

    // Panels also give aligned room for floats: `[size, width]`, and `[len, width]` in whole words of rows.
    let depths = [size / N, len.div_ceil(N), size, len.next_multiple_of(N)];
    panels.iter_mut().zip(depths).for_each(|(panel, depth)| panel.reuse(depth, width));
    let [queries, weights, channels, scores] = panels;
    let [channels, scores] = [channels, scores].map(|panel| bytemuck::cast_slice_mut::<_, f32>(panel.first_mut()));
    scores[len * width..].fill(f32::NEG_INFINITY);
    let scale = (out.columns() as f32).sqrt().recip();
    for rows in pieces(len, width) {
        let mut scales = [1.0; WIDEST];
        scales.iter_mut().zip(&query_steps[rows.clone()]).for_each(|(place, step)| *place = step * scale);
        let mut panel = MatrixMut::new(bytemuck::cast_slice_mut(queries.first_mut()), size / N);
        let words = bytemuck::cast_slice(&query_words[rows.start * size / N..]);
        panel.take_columns(rows.len()).write_transposed(words, size / N);
        let (largest, all) = (Cell::new([0.0; WIDEST]), MatrixMut::new(&mut scores[..len * width], len));
        tile.multiply(keys, queries, 0..width, all, false, Finish::Largest(&largest));
        let sums = vectorised!(weigh::<_, N>(scores, width, [scales, largest.get()], weights.first_mut()));
        tile.multiply(values, weights, 0..width, MatrixMut::new(channels, size), false, Finish::Nothing);
        vectorised!(restore(value_levels, channels, width, sums, out.take_rows(rows.len())));
    }
}

/// `[rows, words]`: a word holds neighbouring channels.
#[inline(always)]
fn along_rows(levels: &[f32], word: Word, words: &mut Vec<u32>) {
    words.resize(words.len().max(word.count(levels.len())), 0);
    write_words(word, levels.iter().map(|level| level.to_bits() as i16), words);
}

#[inline(always)]
fn prepare_keys(isa: impl Isa, keys: &mut [f32], size: usize, levels: &mut Channels, word: Word, words: &mut Vec<u32>) {
    levels.quantize(isa, keys, size);
    along_rows(keys, word, words);
}

#[inline(always)]
fn prepare_queries(
    isa: impl Isa,
    queries: &mut [f32],
    keys: &Channels,
    steps: &mut Vec<f32>,
    word: Word,
    words: &mut Vec<u32>,
) {
    quantize_queries(isa, queries, &keys.step, steps);
    along_rows(queries, word, words);
}

/// `[words, channels]`: a word holds `N` neighbouring rows.
#[inline(always)]
fn prepare_values<I: Isa, const N: usize>(
    isa: I,
    values: &mut [f32],
    size: usize,
    levels: &mut Channels,
    words: &mut Vec<u32>,
) {
    levels.quantize(isa, values, size);
    let (ops, len) = (isa.i32(), values.len() / size);
    words.resize(words.len().max(len.div_ceil(N) * size), 0);
    let (values, words): (&[i32], &mut [i32]) = (bytemuck::cast_slice(values), bytemuck::cast_slice_mut(words));
    for step in 0..len.div_ceil(N) {
        for channel in (0..size).step_by(ops.len()) {
            let mut word = ops.zero();
            // Past the end any row will do, since its weight is zero.
            for row in (N * step..N * step + N).rev().map(|row| row.min(len - 1)) {
                word = if N == 4 { ops.shift_left::<8>(word) } else { ops.shift_left::<16>(word) };
                word = ops.or(word, ops.and(ops.load(&values[row * size + channel..]), ops.splat(0x7f)));
            }
            ops.store(word, &mut words[step * size + channel..]);
        }
    }
}

/// Turns `[channels, width]` sums of integers into a row for each query.
///
/// Weights that rounded to nothing still count in `sums`, and their share goes to the mean value.
#[inline(always)]
fn restore(
    isa: impl Isa,
    values: &Channels,
    products: &mut [f32],
    width: usize,
    [sums, kept]: [[f32; WIDEST]; 2],
    mut out: MatrixMut,
) {
    let (ops, inverses, size) = (isa.f32(), sums.map(f32::recip), out.columns());
    for lane in (0..width).step_by(ops.len()) {
        let (inverse, kept) = (ops.load(&inverses[lane..]), ops.load(&kept[lane..]));
        for channel in 0..size {
            let (low, step, mean) = (values.low[channel], values.step[channel], values.mean[channel]);
            let place = &mut products[channel * width + lane..];
            let sum = mul_add(isa, ops.load(place), ops.splat(step), ops.mul(ops.splat(low - mean), kept));
            ops.store(mul_add(isa, sum, inverse, ops.splat(mean)), place);
        }
    }
    out.write_transposed(products, width);
}

/// Turns `[keys, width]` scores into a panel of weights, of which each query's largest is 127.
/// Returns the sums of the weights before and after rounding.
#[inline(always)]
fn weigh<I: Isa, const N: usize>(
    isa: I,
    scores: &[f32],
    width: usize,
    [scales, largest]: [[f32; WIDEST]; 2],
    panel: &mut [u32],
) -> [[f32; WIDEST]; 2] {
    let (ops, integers) = (isa.f32(), isa.i32());
    let [mut sums, mut kept] = [[1.0; WIDEST]; 2];
    assert!(width.is_multiple_of(ops.len()) && scores.len() == N * panel.len() && panel.len().is_multiple_of(width));
    for lane in (0..width).step_by(ops.len()) {
        let steps = (lane..panel.len()).step_by(width);
        // SAFETY: by the assert, a vector at `lane` lies within each row of the panel and its `N` rows of scores.
        let score = |at: usize, place: usize| unsafe { scores.as_ptr().add(N * (at - lane) + place * width + lane) };
        let slope = ops.mul(ops.load(&scales[lane..]), ops.splat(LOG2_E));
        let shift = ops.sub(ops.splat(FIXED_POINT + LARGEST_POWER), ops.mul(ops.load(&largest[lane..]), slope));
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
