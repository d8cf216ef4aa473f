//! Picking and pooling rows.

use std::ops::Range;

use crate::matrix::Matrix;
use crate::simd::add_scaled;

/// The rows of consecutive segments of the given lengths.
pub fn ranges(lengths: &[usize]) -> impl Iterator<Item = Range<usize>> + '_ {
    lengths.iter().scan(0, |end, len| {
        *end += len;
        Some(*end - len..*end)
    })
}

/// The rows of `table` that `ids` name.
pub fn lookup(table: Matrix, ids: &[u32]) -> Vec<f32> {
    let mut out = Vec::with_capacity(ids.len() * table.columns);
    ids.iter().for_each(|&id| out.extend_from_slice(table.row(id as usize)));
    out
}

/// Adds to the gradient of the table.
pub fn lookup_backward(ids: &[u32], gradient: Matrix, sum: &mut [f32]) {
    for (row, &id) in ids.iter().enumerate() {
        add_scaled(&mut sum[id as usize * gradient.columns..][..gradient.columns], 1.0, gradient.row(row));
    }
}

/// A matrix of zeros, cleared on all threads.
pub fn zeros(rows: usize, columns: usize) -> Vec<f32> {
    crate::threads::build_one(rows, columns, |_, _| ())
}

/// The element-wise maximum over each span of rows. No span may be empty.
pub fn maximum(x: Matrix, spans: &[Range<usize>]) -> Vec<f32> {
    let mut out = Vec::with_capacity(spans.len() * x.columns);
    for span in spans {
        let start = out.len();
        out.extend_from_slice(x.row(span.start));
        for row in span.clone().skip(1) {
            for (largest, &value) in out[start..].iter_mut().zip(x.row(row)) {
                *largest = if *largest < value { value } else { *largest };
            }
        }
    }
    out
}

/// The gradient of `x`. Where rows tie, the first takes it.
pub fn maximum_backward(x: Matrix, spans: &[Range<usize>], gradient: Matrix) -> Vec<f32> {
    let mut out = vec![0.0; x.rows * x.columns];
    for (index, span) in spans.iter().enumerate() {
        let largest = maximum(x, std::slice::from_ref(span));
        let mut unclaimed = gradient.row(index).to_vec();
        for row in span.clone() {
            let places = out[row * x.columns..].iter_mut().zip(&mut unclaimed);
            for ((place, unclaimed), (value, largest)) in places.zip(x.row(row).iter().zip(&largest)) {
                let share = if value == largest { *unclaimed } else { 0.0 };
                *place += share;
                *unclaimed -= share;
            }
        }
    }
    out
}
