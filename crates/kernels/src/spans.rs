//! The hidden layer of a span head: GELU of the sum of three rows of a table.

use rten_simd::Isa;
use rten_simd::ops::NumOps;

use crate::matrix::{Matrix, MatrixMut};
use crate::simd::zip;
use crate::{gelu, threads};

/// `[picks, columns]`, and GELU's slope at each value if `save`.
pub fn gelu_of_sums(table: Matrix, picks: &[[u32; 3]], save: bool) -> [Vec<f32>; 2] {
    let widths = [table.columns, if save { table.columns } else { 0 }];
    threads::build(picks.len(), widths, |rows, outs| vectorised!(activate(table, &picks[rows], outs))).0
}

#[inline(always)]
fn activate<I: Isa>(isa: I, table: Matrix, picks: &[[u32; 3]], [mut out, mut slopes]: [MatrixMut; 2]) {
    let ops = isa.f32();
    for (row, pick) in picks.iter().enumerate() {
        let parts = pick.map(|row| table.row(row as usize));
        if slopes.columns() > 0 {
            zip(
                isa,
                [out.row(row), slopes.row(row)],
                parts,
                0.0,
                #[inline(always)]
                |_, [a, b, c]| gelu::with_slope(isa, ops.add(ops.add(a, b), c)),
            );
        } else {
            zip(
                isa,
                [out.row(row)],
                parts,
                0.0,
                #[inline(always)]
                |_, [a, b, c]| [gelu::with_slope(isa, ops.add(ops.add(a, b), c))[0]],
            );
        }
    }
}

/// The gradient of a table of `rows` rows.
pub fn backward(rows: usize, picks: &[[u32; 3]], slopes: &[f32], gradient: Matrix) -> Vec<f32> {
    #[inline(always)]
    fn scatter(_: impl Isa, picks: &[[u32; 3]], slopes: Matrix, gradient: Matrix, mut out: MatrixMut) {
        for (index, row) in picks.iter().enumerate().flat_map(|(index, pick)| pick.map(|row| (index, row as usize))) {
            for ((sum, slope), change) in out.row(row).iter_mut().zip(slopes.row(index)).zip(gradient.row(index)) {
                *sum += slope * change;
            }
        }
    }
    let mut out = vec![0.0; rows * gradient.columns];
    vectorised!(scatter(picks, Matrix::new(slopes, gradient.columns), gradient, MatrixMut::new(&mut out, rows)));
    out
}
