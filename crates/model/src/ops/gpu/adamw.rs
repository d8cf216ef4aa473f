//! The AdamW update in one pass over memory, and the norm that clips it.

use burn::tensor::Tensor;
use cubecl::prelude::*;
use imrad_kernels::adamw::Step;

use super::buffer::Buffer;
use super::rows::column_sums;
use super::units::{CUBE, units};

/// Running sums of squares, each of which one unit adds to.
const SUMS: usize = 1 << 17;

pub fn adam_w(step: Step, state: [Tensor<1>; 3], gradient: Tensor<1>) -> [Tensor<1>; 3] {
    let (old, gradient) = (state.map(Buffer::new), Buffer::new(gradient));
    let new = [(); 3].map(|()| gradient.empty([gradient.len()]));
    let ([beta1, beta2], [mean_correction, square_correction]) = (step.betas, step.corrections());
    let [old_state, new_state] = [&old, &new].map(|[a, b, c]| (a.arg(), b.arg(), c.arg()));
    let settings = SettingsLaunch::new(
        step.rate,
        step.decay,
        beta1,
        beta2,
        mean_correction,
        square_correction,
        step.epsilon,
        step.gradient_scale,
    );
    let (client, len, (a, b, c), (d, e, f)) = (gradient.client(), gradient.len(), old_state, new_state);
    update::launch(client, units(client, len), CUBE, gradient.arg(), a, b, c, d, e, f, len, settings);
    new.map(Buffer::into_tensor)
}

#[derive(CubeLaunch, CubeType)]
struct Settings {
    rate: f32,
    decay: f32,
    beta1: f32,
    beta2: f32,
    mean_correction: f32,
    square_correction: f32,
    epsilon: f32,
    gradient_scale: f32,
}

#[cube(launch)]
fn update(
    gradients: &[f32],
    weights: &[f32],
    means: &[f32],
    squares: &[f32],
    new_weights: &mut [f32],
    new_means: &mut [f32],
    new_squares: &mut [f32],
    len: usize,
    step: Settings,
) {
    if ABSOLUTE_POS < len {
        let (weight, gradient) = (weights[ABSOLUTE_POS], gradients[ABSOLUTE_POS] * step.gradient_scale);
        let mean = step.beta1 * means[ABSOLUTE_POS] + (1.0 - step.beta1) * gradient;
        let square = step.beta2 * squares[ABSOLUTE_POS] + (1.0 - step.beta2) * gradient * gradient;
        let direction = mean * step.mean_correction / (f32::sqrt(square * step.square_correction) + step.epsilon);
        new_weights[ABSOLUTE_POS] = weight - step.rate * (direction + step.decay * weight);
        new_means[ABSOLUTE_POS] = mean;
        new_squares[ABSOLUTE_POS] = square;
    }
}

pub fn sum_of_squares(parts: Vec<Tensor<1>>) -> f64 {
    let parts = Vec::from_iter(parts.into_iter().map(Buffer::new));
    let Some(sums) = parts.first().map(|part| part.zeros([SUMS, 1])) else { return 0.0 };
    for part in parts {
        add_squares::launch(
            part.client(),
            units(part.client(), part.len().min(SUMS)),
            CUBE,
            part.arg(),
            sums.arg(),
            part.len(),
        );
    }
    column_sums(sums).into_tensor::<2>().into_scalar()
}

#[cube(launch)]
fn add_squares(x: &[f32], sums: &mut [f32], len: usize) {
    let mut sum = sums[ABSOLUTE_POS];
    for place in range_stepped(ABSOLUTE_POS, len, SUMS) {
        sum += x[place] * x[place];
    }
    sums[ABSOLUTE_POS] = sum;
}
