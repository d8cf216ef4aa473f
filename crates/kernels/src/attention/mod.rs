//! Multi-head self-attention within the segments of a packed batch.
//!
//! Scores exist for a few rows at a time. The backward pass works them out again.

mod int8;
mod levels;

use std::ops::Range;

use rten_simd::Isa;

use crate::Dropout;
use crate::int8::Weights;
use crate::matrix::{Matrix, MatrixMut};
use crate::product::{Packed, Precision};
use crate::simd::{MOST_LANES, dot};
use crate::softmax::exponentiate;
use crate::threads::{self, BLOCK_ROWS, pieces};

/// How attention is computed.
#[derive(Clone, Debug)]
pub struct Attention {
    pub heads: usize,
    pub precision: Precision,
    /// Applied to the weights. Head `h` uses site `h`, and columns count from the segment's start.
    pub dropout: Option<Dropout>,
}

/// One head of one segment.
struct Head<'a> {
    rows: Range<usize>,
    columns: Range<usize>,
    queries: Matrix<'a>,
    keys: Matrix<'a>,
    values: Matrix<'a>,
    scale: f32,
    dropout: Option<Dropout>,
}

impl Attention {
    /// `qkv` is `[tokens, 3 * hidden]`, cut into segments of the given lengths. Gives `[tokens, hidden]`.
    pub fn forward(&self, qkv: Matrix, lengths: &[usize]) -> Vec<f32> {
        let mut out = vec![0.0; qkv.rows * qkv.columns / 3];
        let tasks = self.split(qkv, lengths, [MatrixMut::new(&mut out, qkv.rows)]);
        threads::map(tasks, |(head, [out])| self.forward_head(&head, out));
        out
    }

    /// [`Self::forward`] of `qkv.linear(x, bias)`, with all products in int8 and no dropout.
    ///
    /// Each head makes its own queries, keys and values, so they never leave the cache.
    pub fn forward_int8(&self, x: Matrix, qkv: &Weights, bias: &[f32], lengths: &[usize]) -> Vec<f32> {
        assert!(lengths.iter().sum::<usize>() == x.rows && qkv.outputs().is_multiple_of(3 * self.heads));
        let (tokens, hidden) = (qkv.quantize(x), qkv.outputs() / 3);
        let size = hidden / self.heads;
        let padded = size.next_multiple_of(MOST_LANES);
        let fill = |_, columns: Range<usize>, mut out: MatrixMut| {
            let mut parts = [0, hidden, 2 * hidden]
                .map(|at| qkv.columns(&tokens, bias, at + columns.start..at + columns.end, padded));
            for rows in crate::rows::ranges(lengths).filter(|rows| !rows.is_empty()) {
                let segment = parts.each_mut().map(|part| &mut part[rows.start * padded..rows.end * padded]);
                int8::attend(segment, out.take_rows(rows.len()));
            }
        };
        // SAFETY: the segments cover the rows, and a head writes each value of its own.
        unsafe { threads::build_uncleared([x.rows, hidden], [x.rows.max(1), size], fill) }
    }

    /// The gradient of `qkv`.
    pub fn backward(&self, qkv: Matrix, lengths: &[usize], gradient: Matrix) -> Vec<f32> {
        let mut out = vec![0.0; qkv.rows * qkv.columns];
        let mut whole = MatrixMut::new(&mut out, qkv.rows);
        let tasks = self.split(qkv, lengths, [(); 3].map(|()| whole.take_columns(gradient.columns)));
        threads::map(tasks, |(head, outs)| {
            let gradient = gradient.slice_rows(head.rows.clone()).slice_columns(head.columns.clone());
            self.backward_head(&head, gradient, outs);
        });
        out
    }

    /// Each head of each segment, with its part of each `[tokens, hidden]` output.
    fn split<'a, const N: usize>(
        &self,
        qkv: Matrix<'a>,
        lengths: &[usize],
        mut outs: [MatrixMut<'a>; N],
    ) -> Vec<(Head<'a>, [MatrixMut<'a>; N])> {
        assert!(lengths.iter().sum::<usize>() == qkv.rows && qkv.columns.is_multiple_of(3 * self.heads));
        let hidden = qkv.columns / 3;
        let width = hidden / self.heads;
        let mut tasks = Vec::with_capacity(lengths.len() * self.heads);
        for rows in crate::rows::ranges(lengths).filter(|rows| !rows.is_empty()) {
            let segment = qkv.slice_rows(rows.clone());
            let mut outs = outs.each_mut().map(|out| out.take_rows(rows.len()));
            for (index, columns) in pieces(hidden, width).enumerate() {
                let [queries, keys, values] =
                    [0, hidden, 2 * hidden].map(|at| segment.slice_columns(at + columns.start..at + columns.end));
                let dropout = self.dropout.as_ref().map(|dropout| dropout.at(index));
                let scale = (width as f32).sqrt().recip();
                let head = Head { rows: rows.clone(), columns, queries, keys, values, scale, dropout };
                tasks.push((head, outs.each_mut().map(|out| out.take_columns(width))));
            }
        }
        tasks
    }

    fn forward_head(&self, head: &Head, mut out: MatrixMut) {
        let len = head.rows.len();
        let keys = Packed::new(head.keys.transpose(), self.precision);
        let values = Packed::new(head.values, self.precision);
        let mut scores = Scores::new(len);
        let mut sums = [0.0; BLOCK_ROWS];
        for rows in pieces(len, BLOCK_ROWS) {
            let mut out = out.take_rows(rows.len());
            keys.multiply(head.queries.slice_rows(rows.clone()), scores.write(rows.len()), false);
            vectorised!(weigh(head, rows.start, scores.write(rows.len()), &mut sums));
            values.multiply(scores.read(rows.len()), out.reborrow(), false);
            vectorised!(divide_rows(out, &sums));
        }
    }

    fn backward_head(&self, head: &Head, gradient: Matrix, outs: [MatrixMut; 3]) {
        let [mut query_gradient, mut key_gradient, mut value_gradient] = outs;
        let len = head.rows.len();
        let pack = |matrix| Packed::new(matrix, self.precision);
        let (keys_transposed, keys) = (pack(head.keys.transpose()), pack(head.keys));
        let values_transposed = pack(head.values.transpose());
        let (mut weights, mut changes) = (Scores::new(len), Scores::new(len));
        for rows in pieces(len, BLOCK_ROWS) {
            let height = rows.len();
            let (queries, gradient) = (head.queries.slice_rows(rows.clone()), gradient.slice_rows(rows.clone()));
            keys_transposed.multiply(queries, weights.write(height), false);
            values_transposed.multiply(gradient, changes.write(height), false);
            vectorised!(through_softmax(head, rows.start, weights.write(height), changes.write(height)));
            keys.multiply(changes.read(height), query_gradient.take_rows(height), false);
            pack(queries).multiply(changes.read(height).transpose(), key_gradient.reborrow(), true);
            pack(gradient).multiply(weights.read(height).transpose(), value_gradient.reborrow(), true);
        }
    }
}

/// Room for a block of rows of a segment's scores.
struct Scores {
    values: Vec<f32>,
    start: usize,
    len: usize,
    stride: usize,
}

impl Scores {
    fn new(len: usize) -> Self {
        // Rows start on cache lines, and an odd number of lines apart they share no cache set.
        let stride = (len.div_ceil(16) | 1) * 16;
        let values = vec![0.0; len.min(BLOCK_ROWS) * stride + 16];
        Self { start: values.as_ptr().align_offset(64), values, len, stride }
    }

    fn write(&mut self, rows: usize) -> MatrixMut<'_> {
        MatrixMut::new(&mut self.values[self.start..][..rows * self.stride], rows).take_columns(self.len)
    }

    fn read(&self, rows: usize) -> Matrix<'_> {
        Matrix::new(&self.values[self.start..][..rows * self.stride], self.stride).slice_columns(0..self.len)
    }
}

/// Turns scores into weights that are still to be divided by `sums`.
#[inline(always)]
fn weigh<I: Isa>(isa: I, head: &Head, first: usize, mut scores: MatrixMut, sums: &mut [f32]) {
    for (row, sum) in sums.iter_mut().enumerate().take(scores.rows()) {
        *sum = exponentiate(isa, scores.row(row), head.scale);
        if let Some(dropout) = &head.dropout {
            dropout.apply_to_row(head.rows.start + first + row, scores.row(row));
        }
    }
}

#[inline(always)]
fn divide_rows(_: impl Isa, mut out: MatrixMut, sums: &[f32]) {
    for (row, sum) in sums.iter().enumerate().take(out.rows()) {
        let inverse = sum.recip();
        for value in out.row(row) {
            *value *= inverse;
        }
    }
}

/// Turns scores into weights after dropout, and those weights' gradients into the scores' gradients.
#[inline(always)]
fn through_softmax<I: Isa>(isa: I, head: &Head, first: usize, mut scores: MatrixMut, mut changes: MatrixMut) {
    let mut kept = vec![1.0; scores.columns()];
    for row in 0..scores.rows() {
        let (weights, changes) = (scores.row(row), changes.row(row));
        let inverse = exponentiate(isa, weights, head.scale).recip();
        if let Some(dropout) = &head.dropout {
            kept.fill(1.0);
            dropout.apply_to_row(head.rows.start + first + row, &mut kept);
            for (change, kept) in changes.iter_mut().zip(&kept) {
                *change *= kept;
            }
        }
        let mean = dot(isa, weights, changes) * inverse;
        for ((weight, change), kept) in weights.iter_mut().zip(changes).zip(&kept) {
            let probability = *weight * inverse;
            *change = probability * (*change - mean) * head.scale;
            *weight = probability * kept;
        }
    }
}
