//! The recurrence of a bidirectional GRU, over packed sequences of different lengths.
//!
//! The equations and the order of the gates (reset, update, new) are PyTorch's. In every matrix the
//! forward direction comes first and the backward one second.

use rten_simd::{Isa, SimdUnaryOp};
use rten_vecmath::{Sigmoid, Tanh};

use crate::linear::column_sums;
use crate::matrix::{Matrix, MatrixMut};
use crate::product::{Packed, Precision, add_product};
use crate::rows::ranges;
use crate::simd::{add_scaled, dot};
use crate::threads;

/// The rows in the order that a direction visits them, each with whether it opens its sequence.
fn visits(lengths: &[usize], direction: usize) -> Vec<(usize, bool)> {
    let order = |rows: std::ops::Range<usize>| {
        (0..rows.len())
            .map(move |step| (if direction == 0 { rows.start + step } else { rows.end - 1 - step }, step == 0))
    };
    ranges(lengths).flat_map(order).collect()
}

/// What the backward pass needs: for each direction, `[steps, 5 * units]`, holding the previous
/// state, the three gates, and the previous state's part in the new gate.
pub type Saved = Vec<Vec<f32>>;

/// `inputs` is `[steps, 6 * units]`, already projected; `weight` is `[6 * units, units]`.
/// Gives the states `[steps, 2 * units]`.
pub fn forward(inputs: Matrix, weight: Matrix, bias: &[f32], lengths: &[usize]) -> (Vec<f32>, Saved) {
    let units = weight.columns;
    assert!(inputs.columns == 6 * units && inputs.rows == lengths.iter().sum::<usize>());
    let mut states = vec![0.0; inputs.rows * 2 * units];
    let mut whole = MatrixMut::new(&mut states, inputs.rows);
    let saved = threads::map([0, 1].map(|direction| (direction, whole.take_columns(units))), |(direction, out)| {
        let gates = 3 * units * direction..3 * units * (direction + 1);
        let (inputs, weight) = (inputs.slice_columns(gates.clone()), weight.slice_rows(gates.clone()));
        vectorised!(run(inputs, weight, &bias[gates], &visits(lengths, direction), out))
    });
    (states, saved)
}

#[inline(always)]
fn run<I: Isa>(
    isa: I,
    inputs: Matrix,
    weight: Matrix,
    bias: &[f32],
    visits: &[(usize, bool)],
    mut out: MatrixMut,
) -> Vec<f32> {
    let units = weight.columns;
    let mut saved = vec![0.0; inputs.rows * 5 * units];
    let (mut state, mut recurrent) = (vec![0.0; units], vec![0.0; 3 * units]);
    for &(row, opens) in visits {
        if opens {
            state.fill(0.0);
        }
        for (gate, value) in recurrent.iter_mut().enumerate() {
            *value = dot(isa, weight.row(gate), &state) + bias[gate];
        }
        let (previous, rest) = saved[row * 5 * units..][..5 * units].split_at_mut(units);
        let (gates, recalled) = rest.split_at_mut(3 * units);
        previous.copy_from_slice(&state);
        recalled.copy_from_slice(&recurrent[2 * units..]);
        gates.copy_from_slice(inputs.row(row));
        let (reset_and_update, new) = gates.split_at_mut(2 * units);
        add_scaled(reset_and_update, 1.0, &recurrent);
        Sigmoid {}.map_mut(reset_and_update);
        let (reset, update) = reset_and_update.split_at(units);
        for unit in 0..units {
            new[unit] += reset[unit] * recalled[unit];
        }
        Tanh {}.map_mut(new);
        for unit in 0..units {
            state[unit] = new[unit] + update[unit] * (state[unit] - new[unit]);
        }
        out.row(row).copy_from_slice(&state);
    }
    saved
}

/// The gradients of the inputs, the weight and the bias.
pub fn backward(weight: Matrix, saved: &Saved, lengths: &[usize], gradient: Matrix) -> [Vec<f32>; 3] {
    let units = weight.columns;
    let mut input_gradient = vec![0.0; gradient.rows * 6 * units];
    let mut whole = MatrixMut::new(&mut input_gradient, gradient.rows);
    let parts = threads::map([0, 1].map(|direction| (direction, whole.take_columns(3 * units))), |(direction, out)| {
        let weight = weight.slice_rows(3 * units * direction..3 * units * (direction + 1));
        let gradient = gradient.slice_columns(units * direction..units * (direction + 1));
        let saved = Matrix::new(&saved[direction], 5 * units);
        let recurrent = vectorised!(unwind(weight, saved, &visits(lengths, direction), gradient, out));
        let recurrent = Matrix::new(&recurrent, 3 * units);
        let mut weight_gradient = vec![0.0; 3 * units * units];
        let previous = Packed::new(saved.slice_columns(0..units), Precision::F32);
        add_product(recurrent.transpose(), &previous, &mut weight_gradient);
        (weight_gradient, vectorised!(column_sums(recurrent)))
    });
    let (weights, biases): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    [input_gradient, weights.concat(), biases.concat()]
}

/// Fills `out` with the gradient of the inputs, and returns that of `weight · state + bias`.
#[inline(always)]
fn unwind(
    _: impl Isa,
    weight: Matrix,
    saved: Matrix,
    visits: &[(usize, bool)],
    gradient: Matrix,
    mut out: MatrixMut,
) -> Vec<f32> {
    let units = weight.columns;
    let mut recurrent = vec![0.0; saved.rows * 3 * units];
    let mut carried = vec![0.0; units];
    for &(row, opens) in visits.iter().rev() {
        let [previous, reset, update, new, recalled] = [0, 1, 2, 3, 4].map(|part| &saved.row(row)[part * units..]);
        let (out, recurrent) = (out.row(row), &mut recurrent[row * 3 * units..][..3 * units]);
        for (unit, (carried, own)) in carried.iter_mut().zip(gradient.row(row)).enumerate() {
            let (reset, update, new, state) = (reset[unit], update[unit], new[unit], *carried + own);
            let new_gradient = state * (1.0 - update) * (1.0 - new * new);
            out[unit] = new_gradient * recalled[unit] * reset * (1.0 - reset);
            out[units + unit] = state * (previous[unit] - new) * update * (1.0 - update);
            out[2 * units + unit] = new_gradient;
            recurrent[2 * units + unit] = new_gradient * reset;
            *carried = state * update;
        }
        recurrent[..2 * units].copy_from_slice(&out[..2 * units]);
        if opens {
            carried.fill(0.0);
        } else {
            for (gate, &change) in recurrent.iter().enumerate() {
                add_scaled(&mut carried, change, weight.row(gate));
            }
        }
    }
    recurrent
}
