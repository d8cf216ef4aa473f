//! Picking and pooling rows.

use std::ops::Range;

use crate::matrix::{Matrix, MatrixMut};
use crate::simd::add_scaled;
use crate::threads::{self, BLOCK_ROWS};
use crate::tile::tiles;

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

/// Adds `row` to each row of `matrix`.
#[inline(never)]
pub fn add_to_each(matrix: &mut [f32], row: &[f32]) {
    matrix.chunks_mut(row.len()).for_each(|values| add_scaled(values, 1.0, row));
}

/// A matrix of zeros, cleared on all threads.
pub fn zeros(rows: usize, columns: usize) -> Vec<f32> {
    threads::build_one(rows, columns, |_, _| ())
}

/// `[rows, columns]`, from `work` on a few rows at a time, so that all it makes on the way stays in the cache.
pub fn in_blocks<B: AsRef<[f32]>>([rows, columns]: [usize; 2], work: impl Fn(Range<usize>) -> B + Sync) -> Vec<f32> {
    let threads = threads::count();
    // With too few rows for a block on each thread, the threads share each operation.
    if rows < threads * BLOCK_ROWS {
        return work(0..rows).as_ref().to_vec();
    }
    let height =
        rows.div_ceil(rows.div_ceil(2 * BLOCK_ROWS).next_multiple_of(threads)).next_multiple_of(tiles().integer.height);
    let fill = |rows, _, mut out: MatrixMut| {
        let block = threads::on_this_thread(|| work(rows));
        assert_eq!(block.as_ref().len(), out.rows() * columns);
        for (row, values) in block.as_ref().chunks(columns).enumerate() {
            out.uncleared_row(row).write_copy_of_slice(values);
        }
    };
    // SAFETY: by the assert, a block has a value for each place.
    unsafe { threads::build_uncleared([rows, columns], [height, columns], fill) }
}

/// The element-wise maximum over each span of rows. No span may be empty.
#[inline(never)]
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
