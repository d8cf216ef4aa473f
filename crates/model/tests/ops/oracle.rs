//! The operations in ordinary burn, whose autodiff gives the gradients that ours must match.

use std::ops::Range;

use burn::tensor::activation::{self, sigmoid, softmax};
use burn::tensor::{Int, Tensor, TensorData};
use imrad_kernels::attention::Attention;
use imrad_kernels::rows::ranges;
use imrad_kernels::{Dropout, Matrix};

pub fn linear(x: Tensor<2>, weight: Tensor<2>, bias: Tensor<1>, gelu: bool) -> Tensor<2> {
    let out = x.matmul(weight.transpose()) + bias.unsqueeze();
    if gelu { activation::gelu(out) } else { out }
}

/// Segments of like length are padded and run together. One mask over the whole batch would be
/// quadratic in the batch.
pub fn attention(qkv: Tensor<2>, lengths: &[usize], settings: Attention) -> Tensor<2> {
    let mut segments: Vec<Range<usize>> = ranges(lengths).filter(|segment| !segment.is_empty()).collect();
    let bucket_of = |segment: &Range<usize>| segment.len().max(64).next_power_of_two();
    segments.sort_by_key(bucket_of);
    let mut places = vec![0; qkv.dims()[0]];
    let (mut outputs, mut rows) = (Vec::new(), 0);
    for bucket in segments.chunk_by(|a, b| bucket_of(a) == bucket_of(b)) {
        let len = longest(bucket);
        for segment in bucket {
            segment.clone().zip(rows..).for_each(|(row, place)| places[row] = place);
            rows += len;
        }
        outputs.push(padded_attention(qkv.clone(), bucket, &settings));
    }
    select(Tensor::cat(outputs, 0), places)
}

/// Gives `[segments * longest, hidden]`.
fn padded_attention(qkv: Tensor<2>, segments: &[Range<usize>], settings: &Attention) -> Tensor<2> {
    let (device, hidden) = (qkv.device(), qkv.dims()[1] / 3);
    let (count, len, heads) = (segments.len(), longest(segments), settings.heads);
    let padded = pad(qkv, segments);
    // [segments, heads, len, size]
    let [queries, keys, values] = [0, 1, 2].map(|part| {
        padded.clone().narrow(2, part * hidden, hidden).reshape([count, len, heads, hidden / heads]).swap_dims(1, 2)
    });
    let mask = segments.iter().flat_map(|segment| (0..len).map(|key| if key < segment.len() { 0f32 } else { -1e30 }));
    let mask = Tensor::<4>::from_data(TensorData::new(mask.collect(), [count, 1, 1, len]), &device);
    let mut weights = softmax(queries.matmul(keys.swap_dims(2, 3)) / ((hidden / heads) as f32).sqrt() + mask, 3);
    if let Some(dropout) = &settings.dropout {
        let mut kept = vec![1f32; count * heads * len * len];
        for (index, block) in kept.chunks_mut(len * len).enumerate() {
            let dropout = dropout.at(index % heads);
            segments[index / heads]
                .clone()
                .zip(block.chunks_mut(len))
                .for_each(|(row, kept)| dropout.apply_to_row(row, kept));
        }
        weights = weights * Tensor::from_data(TensorData::new(kept, [count, heads, len, len]), &device);
    }
    weights.matmul(values).swap_dims(1, 2).reshape([count * len, hidden])
}

pub fn add_norm(x: Tensor<2>, residual: Tensor<2>, weight: Tensor<1>, bias: Tensor<1>, epsilon: f32) -> Tensor<2> {
    let sum = x + residual;
    let centred = sum.clone() - sum.mean_dim(1);
    let deviation = (centred.clone().square().mean_dim(1) + epsilon).sqrt();
    centred / deviation * weight.unsqueeze() + bias.unsqueeze()
}

pub fn maximum(x: Tensor<2>, spans: &[Range<usize>]) -> Tensor<2> {
    pad(x, spans).max_dim(1).squeeze_dim(1)
}

pub fn bi_gru(inputs: Tensor<2>, weight: Tensor<2>, bias: Tensor<1>, lengths: &[usize]) -> Tensor<2> {
    let sequences: Vec<Range<usize>> = ranges(lengths).collect();
    let (count, units) = (sequences.len(), weight.dims()[1]);
    let directions = [0, 1].map(|direction| {
        let first = direction * 3 * units;
        let inputs = inputs.clone().narrow(1, first, 3 * units);
        let (weight, bias) = (weight.clone().narrow(0, first, 3 * units), bias.clone().narrow(0, first, 3 * units));
        // The step at which a sequence reads its row at `offset`, and the other way round.
        let turn = |sequence: &Range<usize>, offset: usize| {
            if direction == 0 { offset } else { sequence.len() - 1 - offset }
        };
        let mut state = Tensor::zeros([count, units], &inputs.device());
        let mut states = Vec::new();
        for step in 0..longest(&sequences) {
            // A sequence that has ended reads its last row again, and nobody reads its state.
            let rows = sequences.iter().map(|sequence| sequence.start + turn(sequence, step.min(sequence.len() - 1)));
            let (input, recalled) =
                (select(inputs.clone(), rows), linear(state.clone(), weight.clone(), bias.clone(), false));
            let gate = |x: &Tensor<2>, gate: usize| x.clone().narrow(1, gate * units, units);
            let [reset, update] = [0, 1].map(|index| sigmoid(gate(&input, index) + gate(&recalled, index)));
            let new = (gate(&input, 2) + reset * gate(&recalled, 2)).tanh();
            state = new.clone() + update * (state - new);
            states.push(state.clone());
        }
        let places = sequences.iter().enumerate();
        let places = places.flat_map(|(index, sequence)| {
            (0..sequence.len()).map(move |offset| turn(sequence, offset) * count + index)
        });
        select(Tensor::cat(states, 0), places)
    });
    Tensor::cat(directions.into(), 1)
}

pub fn lookup(table: Tensor<2>, ids: &[u32]) -> Tensor<2> {
    select(table, ids.iter().map(|&id| id as usize))
}

pub fn gelu_of_sums(table: Tensor<2>, picks: &[[u32; 3]]) -> Tensor<2> {
    let [a, b, c] = [0, 1, 2].map(|part| lookup(table.clone(), &Vec::from_iter(picks.iter().map(|pick| pick[part]))));
    activation::gelu(a + b + c)
}

pub fn dropout(x: Tensor<2>, dropout: Dropout) -> Tensor<2> {
    let [rows, columns] = x.dims();
    let kept = dropout.apply(Matrix::new(&vec![1.0; rows * columns], columns));
    let kept = Tensor::from_data(TensorData::new(kept, [rows, columns]), &x.device());
    x * kept
}

fn longest(spans: &[Range<usize>]) -> usize {
    spans.iter().map(Range::len).max().unwrap_or(0)
}

/// `[spans, longest, width]`, where a short span repeats its last row.
fn pad(x: Tensor<2>, spans: &[Range<usize>]) -> Tensor<3> {
    let (len, width) = (longest(spans), x.dims()[1]);
    let rows = spans.iter().flat_map(|span| (span.start..span.start + len).map(|row| row.min(span.end - 1)));
    select(x, rows).reshape([spans.len(), len, width])
}

fn select(x: Tensor<2>, rows: impl IntoIterator<Item = usize>) -> Tensor<2> {
    let rows: Vec<i32> = rows.into_iter().map(|row| row as i32).collect();
    let indices = Tensor::<1, Int>::from_data(&rows[..], &x.device());
    x.select(0, indices)
}
