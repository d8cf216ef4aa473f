//! Spreads work over rayon's pool. A wasm worker has one thread, so there the work is a plain loop.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;

use crate::matrix::MatrixMut;

/// Rows for one task. Every tile's height divides it.
pub(crate) const BLOCK_ROWS: usize = 48;

thread_local!(static ALONE: Cell<bool> = const { Cell::new(false) });

/// Runs `work` with every kernel on this thread. In bulk, a whole input for each thread is quicker.
pub fn on_this_thread<R>(work: impl FnOnce() -> R) -> R {
    let before = ALONE.replace(true);
    let result = work();
    ALONE.set(before);
    result
}

/// How many threads [`map`] would use.
pub(crate) fn count() -> usize {
    #[cfg(not(target_family = "wasm"))]
    if !ALONE.get() {
        return rayon::current_num_threads();
    }
    1
}

/// The results of `work` on each task, in order.
pub(crate) fn map<T: Send, R: Send>(tasks: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    #[cfg(not(target_family = "wasm"))]
    if count() > 1 {
        use rayon::prelude::*;
        return Vec::from_iter(tasks).into_par_iter().with_max_len(1).map(&work).collect();
    }
    tasks.into_iter().map(work).collect()
}

/// `0..len` in pieces of `size`.
pub(crate) fn pieces(len: usize, size: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}

/// Builds `N` matrices of `rows` rows and the given widths. `fill` gets each block of rows, as zeros.
///
/// Clearing a block just before its use spares a pass over memory that is not in the cache.
pub(crate) fn build<const N: usize, R: Send>(
    rows: usize,
    widths: [usize; N],
    fill: impl Fn(Range<usize>, [MatrixMut; N]) -> R + Sync,
) -> ([Vec<f32>; N], Vec<R>) {
    let mut matrices = widths.map(|width| Vec::with_capacity(rows * width));
    let mut rest = matrices.each_mut().map(Vec::spare_capacity_mut);
    let tasks = pieces(rows, BLOCK_ROWS).map(|range| {
        let blocks: [_; N] =
            std::array::from_fn(|i| rest[i].split_off_mut(..range.len() * widths[i]).expect("within capacity"));
        (range, blocks)
    });
    let results = map(tasks, |(range, blocks)| {
        let height = range.len();
        fill(range, blocks.map(|block| MatrixMut::new(zeroed(block), height)))
    });
    for (matrix, width) in matrices.iter_mut().zip(widths) {
        // SAFETY: the blocks cover every row, and each was zeroed.
        unsafe { matrix.set_len(rows * width) };
    }
    (matrices, results)
}

/// [`build`] for one matrix.
pub(crate) fn build_one(rows: usize, width: usize, fill: impl Fn(Range<usize>, MatrixMut) + Sync) -> Vec<f32> {
    let ([matrix], _) = build(rows, [width], |range, [block]| fill(range, block));
    matrix
}

/// Builds a matrix of the given shape, in cells of the shape `cell`, without clearing it first.
///
/// # Safety
/// `fill` must write every value of its cell, and read none before it has written it.
pub(crate) unsafe fn build_uncleared(
    [rows, columns]: [usize; 2],
    cell: [usize; 2],
    fill: impl Fn(Range<usize>, Range<usize>, MatrixMut) + Sync,
) -> Vec<f32> {
    let mut matrix = Vec::with_capacity(rows * columns);
    // SAFETY: the caller's promise.
    let mut whole = unsafe { MatrixMut::uncleared(&mut matrix.spare_capacity_mut()[..rows * columns], rows) };
    let tasks = pieces(rows, cell[0]).flat_map(|rows| {
        let mut block = whole.take_rows(rows.len());
        pieces(columns, cell[1]).map(move |columns| (rows.clone(), columns.clone(), block.take_columns(columns.len())))
    });
    map(tasks, |(rows, columns, out)| fill(rows, columns, out));
    // SAFETY: the cells cover the matrix, and each has been written.
    unsafe { matrix.set_len(rows * columns) };
    matrix
}

fn zeroed(block: &mut [MaybeUninit<f32>]) -> &mut [f32] {
    block.fill(MaybeUninit::new(0.0));
    // SAFETY: every element was just written.
    unsafe { block.assume_init_mut() }
}

/// Adds up the tasks' partial sums in task order, so that the bits do not depend on the threads.
pub(crate) fn total(len: usize, parts: &[Vec<f32>]) -> Vec<f32> {
    let mut sums = vec![0.0; len];
    for part in parts {
        crate::simd::add_scaled(&mut sums, 1.0, part);
    }
    sums
}
