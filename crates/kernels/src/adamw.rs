//! The AdamW update in one pass over memory, and the norm that clips it.

use rten_simd::Isa;

use crate::simd::dot;
use crate::threads;

/// Values for one task.
const CHUNK: usize = 1 << 15;

/// One step's settings for one tensor.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub rate: f32,
    pub decay: f32,
    pub betas: [f32; 2],
    pub epsilon: f32,
    /// Multiplies the gradient, to clip it.
    pub gradient_scale: f32,
    /// Counts from 1.
    pub number: usize,
}

impl Step {
    /// What undoes each running mean's bias towards zero.
    pub fn corrections(&self) -> [f32; 2] {
        self.betas.map(|beta| (1.0 - f64::from(beta).powf(self.number as f64)).recip() as f32)
    }

    /// Updates the weights and the running means of the gradient and of its square.
    pub fn apply(&self, weights: &mut [f32], means: &mut [f32], squares: &mut [f32], gradient: &[f32]) {
        assert!([means.len(), squares.len(), gradient.len()] == [weights.len(); 3]);
        let tasks = (weights.chunks_mut(CHUNK).zip(gradient.chunks(CHUNK)))
            .zip(means.chunks_mut(CHUNK).zip(squares.chunks_mut(CHUNK)));
        threads::map(tasks, |((weights, gradient), (means, squares))| {
            vectorised!(update(*self, weights, means, squares, gradient));
        });
    }
}

#[inline(always)]
fn update(_: impl Isa, step: Step, weights: &mut [f32], means: &mut [f32], squares: &mut [f32], gradient: &[f32]) {
    let ([beta1, beta2], [mean_correction, square_correction]) = (step.betas, step.corrections());
    // The means of an unused embedding fade into subnormals, which some CPUs handle very slowly.
    let flush = |value: f32| if value.abs() < 1e-30 { 0.0 } else { value };
    for ((weight, gradient), (mean, square)) in weights.iter_mut().zip(gradient).zip(means.iter_mut().zip(squares)) {
        let gradient = gradient * step.gradient_scale;
        *mean = flush(beta1 * *mean + (1.0 - beta1) * gradient);
        *square = flush(beta2 * *square + (1.0 - beta2) * gradient * gradient);
        let direction = *mean * mean_correction / ((*square * square_correction).sqrt() + step.epsilon);
        *weight -= step.rate * (direction + step.decay * *weight);
    }
}

pub fn sum_of_squares(values: &[f32]) -> f64 {
    threads::map(values.chunks(CHUNK), |chunk| f64::from(vectorised!(dot(chunk, chunk)))).iter().sum()
}
