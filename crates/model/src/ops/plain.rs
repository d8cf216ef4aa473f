//! Operations in ordinary burn, for a GPU, which has no shaders of ours for them. [`super`] says what each computes.

use burn::tensor::activation::{log_softmax, softmax};
use burn::tensor::{Int, Tensor, TensorData};

pub fn surprisal(logits: Tensor<2>, targets: &[u32]) -> Tensor<2> {
    let targets = TensorData::new(targets.iter().map(|&target| target as i32).collect(), [targets.len(), 1]);
    let targets = Tensor::<2, Int>::from_data(targets, &logits.device());
    -log_softmax(logits, 1).gather(1, targets)
}

pub fn sample(logits: Tensor<2>, draws: &[f32]) -> Vec<[u32; 2]> {
    const STRETCH: usize = 128;
    let ([rows, columns], device) = (logits.dims(), logits.device());
    let draws = Tensor::<3>::from_data(TensorData::new(draws.to_vec(), [rows, 1, 1]), &device);
    // Running sums within stretches and then over them, since a GPU's own takes time in the square of the length.
    let odds = Tensor::zeros([rows, columns.next_multiple_of(STRETCH)], &device);
    let odds = odds.slice_assign([0..rows, 0..columns], softmax(logits.clone(), 1)).reshape([
        rows,
        columns.div_ceil(STRETCH),
        STRETCH,
    ]);
    let totals = odds.clone().sum_dim(2);
    let running = odds.cumsum(2) + totals.clone().cumsum(1) - totals;
    let drawn = (running - draws)
        .lower_equal_elem(0.0)
        .int()
        .reshape([rows as i32, -1])
        .sum_dim(1)
        .clamp_max(columns as i32 - 1);
    let picks = Vec::from_iter(Tensor::cat(vec![drawn, logits.argmax(1)], 1).into_data().iter::<u32>());
    picks.as_chunks().0.into()
}
