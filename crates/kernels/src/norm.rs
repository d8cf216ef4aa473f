//! Layer norm of `x + residual`.

use rten_simd::Isa;
use rten_simd::ops::{BitOps, NumOps};

use crate::matrix::{Matrix, MatrixMut};
use crate::simd::{ROWS_ABREAST, dot, sum, sum_of};
use crate::threads::{self, pieces};

/// A layer norm's parameters.
#[derive(Clone, Copy)]
pub struct Norm<'a> {
    pub weight: &'a [f32],
    pub bias: &'a [f32],
    pub epsilon: f32,
}

/// What the backward pass needs.
#[derive(Clone, Debug, Default)]
pub struct Saved {
    /// The rows with mean 0 and variance 1.
    standard: Vec<f32>,
    /// One over each row's standard deviation.
    inverse_deviations: Vec<f32>,
}

impl Norm<'_> {
    /// `[tokens, width]`, and what [`backward`] needs if `save`.
    pub fn forward(self, x: Matrix, residual: Matrix, save: bool) -> (Vec<f32>, Saved) {
        assert!(x.columns == self.weight.len() && x.columns == self.bias.len() && x.columns == residual.columns);
        let widths = [x.columns, if save { x.columns } else { 0 }, usize::from(save)];
        let ([out, standard, inverse_deviations], _) = threads::build(x.rows, widths, |rows, outs| {
            vectorised!(normalise(self, x.slice_rows(rows.clone()), residual.slice_rows(rows), outs));
        });
        (out, Saved { standard, inverse_deviations })
    }
}

#[inline(always)]
fn normalise<I: Isa>(isa: I, norm: Norm, x: Matrix, residual: Matrix, outs: [MatrixMut; 3]) {
    let [mut out, mut standard, mut inverse_deviations] = outs;
    let ops = isa.f32();
    let share = (x.columns as f32).recip();
    for rows in pieces(x.rows, ROWS_ABREAST) {
        let [mut means, mut inverses] = [[0.0; ROWS_ABREAST]; 2];
        for (row, mean) in rows.clone().zip(&mut means) {
            let out = out.row(row);
            for ((out, x), residual) in out.iter_mut().zip(x.row(row)).zip(residual.row(row)) {
                *out = x + residual;
            }
            *mean = sum(isa, out) * share;
        }
        for ((row, mean), inverse) in rows.clone().zip(means).zip(&mut inverses) {
            let squares = sum_of(
                isa,
                [out.row(row)],
                mean,
                #[inline(always)]
                |[value]| {
                    let difference = ops.sub(value, ops.splat(mean));
                    ops.mul(difference, difference)
                },
            );
            *inverse = (squares * share + norm.epsilon).sqrt().recip();
        }
        for ((row, mean), inverse) in rows.zip(means).zip(inverses) {
            let out = out.row(row);
            inverse_deviations.row(row).fill(inverse);
            for (standard, value) in standard.row(row).iter_mut().zip(&*out) {
                *standard = (value - mean) * inverse;
            }
            for ((value, weight), bias) in out.iter_mut().zip(norm.weight).zip(norm.bias) {
                *value = (*value - mean) * inverse * weight + bias;
            }
        }
    }
}

/// The gradients of `x` (which is also the residual's), the weight and the bias.
pub fn backward(weight: &[f32], saved: &Saved, gradient: Matrix) -> [Vec<f32>; 3] {
    let width = weight.len();
    let standard = Matrix::new(&saved.standard, width);
    let ([x_gradient], parts) = threads::build(gradient.rows, [width], |rows, [out]| {
        let inverses = &saved.inverse_deviations[rows.clone()];
        vectorised!(backward_block(weight, standard.slice_rows(rows.clone()), inverses, gradient.slice_rows(rows), out))
    });
    let mut weight_gradient = threads::total(2 * width, &parts);
    let bias_gradient = weight_gradient.split_off(width);
    [x_gradient, weight_gradient, bias_gradient]
}

/// Fills `out` and returns this block's share of the weight's gradient, then of the bias's.
#[inline(always)]
fn backward_block<I: Isa>(
    isa: I,
    weight: &[f32],
    standard: Matrix,
    inverses: &[f32],
    gradient: Matrix,
    mut out: MatrixMut,
) -> Vec<f32> {
    let width = weight.len();
    let mut sums = vec![0.0; 2 * width];
    let (weight_sums, bias_sums) = sums.split_at_mut(width);
    for (row, inverse) in inverses.iter().enumerate() {
        let (standard, gradient, out) = (standard.row(row), gradient.row(row), out.row(row));
        for column in 0..width {
            weight_sums[column] += gradient[column] * standard[column];
            bias_sums[column] += gradient[column];
            out[column] = gradient[column] * weight[column];
        }
        let (mean, along) = (sum(isa, out) / width as f32, dot(isa, out, standard) / width as f32);
        for (value, standard) in out.iter_mut().zip(standard) {
            *value = (*value - mean - standard * along) * inverse;
        }
    }
    sums
}
