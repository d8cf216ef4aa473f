//! `x · weightᵀ + bias`, with GELU if asked, for float weights `[outputs, inputs]`.

use rten_simd::Isa;
use rten_simd::ops::NumOps;

use crate::matrix::{Matrix, MatrixMut};
use crate::product::{Packed, Precision, add_product};
use crate::simd::{add_scaled, zip};
use crate::{gelu, threads};

/// `[tokens, outputs]`
pub fn forward(x: Matrix, weight: Matrix, bias: &[f32], precision: Precision) -> Vec<f32> {
    let packed = Packed::new(weight.transpose(), precision);
    threads::build_one(x.rows, weight.rows, |rows, mut out| {
        (0..rows.len()).for_each(|row| out.row(row).copy_from_slice(bias));
        packed.multiply(x.slice_rows(rows), out, true);
    })
}

/// The output after GELU, and GELU's slope at each value, which [`backward`] needs.
pub fn forward_gelu(x: Matrix, weight: Matrix, bias: &[f32], precision: Precision) -> [Vec<f32>; 2] {
    let packed = Packed::new(weight.transpose(), precision);
    let (outputs, _) = threads::build(x.rows, [weight.rows; 2], |rows, [mut out, slopes]| {
        packed.multiply(x.slice_rows(rows), out.reborrow(), false);
        vectorised!(activate(out, slopes, bias));
    });
    outputs
}

#[inline(always)]
fn activate<I: Isa>(isa: I, mut out: MatrixMut, mut slopes: MatrixMut, bias: &[f32]) {
    for row in 0..out.rows() {
        zip(
            isa,
            [out.row(row), slopes.row(row)],
            [bias],
            0.0,
            #[inline(always)]
            |[value, _], [bias]| gelu::with_slope(isa, isa.f32().add(value, bias)),
        );
    }
}

/// What [`backward`] needs of `x`. It is packed while it is still in the cache, and in bf16 takes half the room.
pub struct Input(Packed, Precision);

impl Input {
    pub fn new(x: Matrix, precision: Precision) -> Self {
        Self(Packed::new(x, precision), precision)
    }
}

/// Gives the gradients of `x` and the bias, and adds the weight's to `weight_sum`.
///
/// `slopes`, from [`forward_gelu`], are overwritten.
pub fn backward(
    Input(x, precision): Input,
    weight: Matrix,
    slopes: Option<&mut [f32]>,
    gradient: Matrix,
    weight_sum: &mut [f32],
) -> [Vec<f32>; 2] {
    let gradient = match slopes {
        Some(slopes) => {
            let block = threads::BLOCK_ROWS * gradient.columns;
            let tasks = slopes.chunks_mut(block).zip(gradient.values.chunks(block));
            threads::map(tasks, |(slopes, gradient)| vectorised!(multiply_into(slopes, gradient)));
            Matrix::new(slopes, gradient.columns)
        }
        None => gradient,
    };
    let packed = Packed::new(weight, precision);
    let ([x_gradient], bias_parts) = threads::build(gradient.rows, [weight.columns], |rows, [out]| {
        let block = gradient.slice_rows(rows);
        packed.multiply(block, out, false);
        vectorised!(column_sums(block))
    });
    add_product(gradient.transpose(), &x, weight_sum);
    [x_gradient, threads::total(weight.rows, &bias_parts)]
}

#[inline(always)]
fn multiply_into(_: impl Isa, values: &mut [f32], factors: &[f32]) {
    for (value, factor) in values.iter_mut().zip(factors) {
        *value *= factor;
    }
}

#[inline(always)]
pub(crate) fn column_sums(_: impl Isa, matrix: Matrix) -> Vec<f32> {
    let mut sums = vec![0.0; matrix.columns];
    for row in 0..matrix.rows {
        add_scaled(&mut sums, 1.0, matrix.row(row));
    }
    sums
}
