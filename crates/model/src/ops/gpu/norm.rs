//! Layer norm of `x + residual`. A cube takes one row.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::buffer::{Buffer, apply};
use super::rows::column_sums;
use super::units::{CUBE, UNITS, cubes, over_cube};

pub fn add_norm(x: Tensor<2>, residual: Tensor<2>, weight: Tensor<1>, bias: Tensor<1>, epsilon: f32) -> Tensor<2> {
    let inputs = [x.into_dispatch(), residual.into_dispatch(), weight.into_dispatch(), bias.into_dispatch()];
    apply(inputs, |[x, residual, weight, bias], _| {
        let ([rows, width], out) = (x.dims(), x.empty(x.dims()));
        let (count, [a, b, c, d]) = (cubes(x.client(), rows), [&x, &residual, &weight, &bias].map(Buffer::arg));
        forward::launch(x.client(), count.clone(), CUBE, a, b, c, d, out.arg(), rows, epsilon, width);
        (out, move |gradient: Buffer| {
            let [own, weight_terms] = [(); 2].map(|()| x.empty([rows, width]));
            let [a, b, c, d, e, f] = [&x, &residual, &weight, &gradient, &own, &weight_terms].map(Buffer::arg);
            backward::launch(x.client(), count, CUBE, a, b, c, d, e, f, rows, epsilon, width);
            [own.clone(), own, column_sums(weight_terms), column_sums(gradient)]
        })
    })
}

/// This unit's values of the row with mean 0 and variance 1, and what they were divided by.
#[cube]
fn standardise(x: &[f32], residual: &[f32], epsilon: f32, #[comptime] width: usize) -> (Array<f32>, f32) {
    let turns = comptime![width.div_ceil(UNITS)];
    let mut values = Array::<f32>::new(turns);
    let mut sum = 0f32;
    #[unroll]
    for turn in 0..turns {
        let column = turn * UNITS + UNIT_POS as usize;
        values[turn] = 0f32;
        if column < width {
            values[turn] = x[CUBE_POS * width + column] + residual[CUBE_POS * width + column];
        }
        sum += values[turn];
    }
    let mean = over_cube(sum, false) / width as f32;
    let mut squares = 0f32;
    #[unroll]
    for turn in 0..turns {
        values[turn] = select(turn * UNITS + (UNIT_POS as usize) < width, values[turn] - mean, 0f32);
        squares += values[turn] * values[turn];
    }
    let deviation = f32::sqrt(over_cube(squares, false) / width as f32 + epsilon);
    #[unroll]
    for turn in 0..turns {
        values[turn] /= deviation;
    }
    (values, deviation)
}

#[cube(launch)]
fn forward(
    x: &[f32],
    residual: &[f32],
    weight: &[f32],
    bias: &[f32],
    out: &mut [f32],
    rows: usize,
    epsilon: f32,
    #[comptime] width: usize,
) {
    if CUBE_POS < rows {
        let (standard, _) = standardise(x, residual, epsilon, width);
        #[unroll]
        for turn in 0..comptime![width.div_ceil(UNITS)] {
            let column = turn * UNITS + UNIT_POS as usize;
            if column < width {
                out[CUBE_POS * width + column] = standard[turn] * weight[column] + bias[column];
            }
        }
    }
}

/// Fills `own` with the gradient of `x`, and `weight_terms` with each row's part in the weight's.
#[cube(launch)]
fn backward(
    x: &[f32],
    residual: &[f32],
    weight: &[f32],
    gradient: &[f32],
    own: &mut [f32],
    weight_terms: &mut [f32],
    rows: usize,
    epsilon: f32,
    #[comptime] width: usize,
) {
    if CUBE_POS < rows {
        let (standard, deviation) = standardise(x, residual, epsilon, width);
        let turns = comptime![width.div_ceil(UNITS)];
        let mut weighted = Array::<f32>::new(turns);
        let mut sum = 0f32;
        let mut along = 0f32;
        #[unroll]
        for turn in 0..turns {
            let column = turn * UNITS + UNIT_POS as usize;
            weighted[turn] = 0f32;
            if column < width {
                let value = gradient[CUBE_POS * width + column];
                weighted[turn] = value * weight[column];
                weight_terms[CUBE_POS * width + column] = value * standard[turn];
            }
            sum += weighted[turn];
            along += weighted[turn] * standard[turn];
        }
        let (mean, along) = (over_cube(sum, false) / width as f32, over_cube(along, false) / width as f32);
        #[unroll]
        for turn in 0..turns {
            let column = turn * UNITS + UNIT_POS as usize;
            if column < width {
                own[CUBE_POS * width + column] = (weighted[turn] - mean - standard[turn] * along) / deviation;
            }
        }
    }
}
