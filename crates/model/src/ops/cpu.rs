//! The operations on the CPU. Each backward pass holds on to what it needs and no more.

use std::ops::Range;

use burn::tensor::{Device, Tensor};
use imrad_kernels::adamw::{self, Step};
use imrad_kernels::attention::Attention;
use imrad_kernels::norm::Norm;
use imrad_kernels::{Dropout, Matrix, Precision, categorical, gru, int8, linear, norm, rows, spans};

use super::bridge::{Host, apply};
use super::carry;

pub fn fastest_precision(_: &Device) -> Precision {
    Precision::fastest()
}

pub fn linear(x: Tensor<2>, weight: Tensor<2>, bias: Tensor<1>, gelu: bool, precision: Precision) -> Tensor<2> {
    apply([x.into_dispatch(), weight.into_dispatch(), bias.into_dispatch()], |[x, weight, bias], tracked| {
        let input = tracked.then(|| linear::Input::new(x.matrix(), precision));
        let (out, mut slopes) = if gelu {
            let [out, slopes] = linear::forward_gelu(x.matrix(), weight.matrix(), bias.values(), precision);
            (out, Some(slopes))
        } else {
            (linear::forward(x.matrix(), weight.matrix(), bias.values(), precision), None)
        };
        (Host::from_rows(out, bias.values().len()), move |gradient: Matrix| {
            let (mut sum, slopes) = (carry::sum_for(&weight), slopes.as_deref_mut());
            let input = input.expect("only what is tracked has a backward pass");
            let [x, bias] = linear::backward(input, weight.matrix(), slopes, gradient, sum.values_mut());
            [x.into(), sum, bias.into()]
        })
    })
}

/// [`super::linear`] with int8 weights. It runs only on the CPU, and has no gradient.
pub fn linear_int8(x: Tensor<2>, weight: &int8::Weights, bias: Tensor<1>, gelu: bool) -> Tensor<2> {
    let out = weight.linear(Host::new(x).matrix(), Host::new(bias).values(), gelu);
    Host::from_rows(out, weight.outputs()).into_tensor()
}

pub fn attention(qkv: Tensor<2>, lengths: &[usize], settings: Attention) -> Tensor<2> {
    let lengths = lengths.to_vec();
    apply([qkv.into_dispatch()], |[qkv], _| {
        let out = Host::from_rows(settings.forward(qkv.matrix(), &lengths), qkv.matrix().columns / 3);
        (out, move |gradient: Matrix| [settings.backward(qkv.matrix(), &lengths, gradient).into()])
    })
}

/// [`super::attention`] of [`linear_int8`], all in int8. It runs only on the CPU, and has no dropout or gradient.
pub fn attention_int8(
    x: Tensor<2>,
    qkv: &int8::Weights,
    bias: Tensor<1>,
    lengths: &[usize],
    settings: Attention,
) -> Tensor<2> {
    let out = settings.forward_int8(Host::new(x).matrix(), qkv, Host::new(bias).values(), lengths);
    Host::from_rows(out, qkv.outputs() / 3).into_tensor()
}

/// `work(inputs)`, where each row stands alone and keeps its width, a few rows at a time. It has no gradient.
pub fn in_blocks_of_rows(inputs: [Tensor<2>; 2], work: impl Fn([Tensor<2>; 2]) -> Tensor<2> + Sync) -> Tensor<2> {
    let (shape, inputs) = (inputs[0].dims(), inputs.map(Host::new));
    let block = |rows: Range<usize>| Host::new(work(inputs.each_ref().map(|input| input.rows(&rows).into_tensor())));
    Host::from_rows(rows::in_blocks(shape, block), shape[1]).into_tensor()
}

pub fn add_norm(x: Tensor<2>, residual: Tensor<2>, weight: Tensor<1>, bias: Tensor<1>, epsilon: f32) -> Tensor<2> {
    let inputs = [x.into_dispatch(), residual.into_dispatch(), weight.into_dispatch(), bias.into_dispatch()];
    apply(inputs, |[x, residual, weight, bias], tracked| {
        let norm = Norm { weight: weight.values(), bias: bias.values(), epsilon };
        let (out, saved) = norm.forward(x.matrix(), residual.matrix(), tracked);
        (Host::from_rows(out, x.matrix().columns), move |gradient: Matrix| {
            let [x, weight, bias] = norm::backward(weight.values(), &saved, gradient).map(Host::from);
            [x.clone(), x, weight, bias]
        })
    })
}

pub fn maximum(x: Tensor<2>, spans: &[Range<usize>]) -> Tensor<2> {
    let spans = spans.to_vec();
    apply([x.into_dispatch()], |[x], _| {
        let out = Host::from_rows(rows::maximum(x.matrix(), &spans), x.matrix().columns);
        (out, move |gradient: Matrix| [rows::maximum_backward(x.matrix(), &spans, gradient).into()])
    })
}

/// A bidirectional GRU's recurrence over consecutive sequences; see [`gru`]. It runs only on the CPU.
pub fn bi_gru(inputs: Tensor<2>, weight: Tensor<2>, bias: Tensor<1>, lengths: &[usize]) -> Tensor<2> {
    let lengths = lengths.to_vec();
    apply([inputs.into_dispatch(), weight.into_dispatch(), bias.into_dispatch()], |[inputs, weight, bias], _| {
        let (states, saved) = gru::forward(inputs.matrix(), weight.matrix(), bias.values(), &lengths);
        (Host::from_rows(states, 2 * weight.matrix().columns), move |gradient: Matrix| {
            gru::backward(weight.matrix(), &saved, &lengths, gradient).map(Host::from)
        })
    })
}

pub fn lookup(table: Tensor<2>, ids: &[u32]) -> Tensor<2> {
    let ids = ids.to_vec();
    apply([table.into_dispatch()], |[table], _| {
        let out = Host::from_rows(rows::lookup(table.matrix(), &ids), table.matrix().columns);
        (out, move |gradient: Matrix| {
            let mut sum = carry::sum_for(&table);
            rows::lookup_backward(&ids, gradient, sum.values_mut());
            [sum]
        })
    })
}

pub fn gelu_of_sums(table: Tensor<2>, picks: &[[u32; 3]]) -> Tensor<2> {
    let picks = picks.to_vec();
    apply([table.into_dispatch()], |[table], tracked| {
        let Matrix { rows, columns, .. } = table.matrix();
        let [out, slopes] = spans::gelu_of_sums(table.matrix(), &picks, tracked);
        (Host::from_rows(out, columns), move |gradient: Matrix| {
            [spans::backward(rows, &picks, &slopes, gradient).into()]
        })
    })
}

pub fn surprisal(logits: Tensor<2>, targets: &[u32]) -> Tensor<2> {
    apply([logits.into_dispatch()], |[logits], _| {
        let [losses, slopes] = categorical::surprisal(logits.matrix(), targets);
        (losses.into(), move |gradient: Matrix| [categorical::surprisal_backward(slopes, gradient).into()])
    })
}

pub fn sample(logits: Tensor<2>, draws: &[f32]) -> Vec<[u32; 2]> {
    categorical::sample(Host::new(logits).matrix(), draws)
}

/// [`super::add_rows`] in place. It has no gradient.
pub fn add_rows(x: Tensor<2>, added: Tensor<2>) -> Tensor<2> {
    let mut x = Host::new(x);
    rows::add_to_each(x.values_mut(), Host::new(added).values());
    x.into_tensor()
}

pub fn dropout(x: Tensor<2>, dropout: Dropout) -> Tensor<2> {
    apply([x.into_dispatch()], |[x], _| {
        let out = Host::from_rows(dropout.apply(x.matrix()), x.matrix().columns);
        (out, move |gradient: Matrix| [dropout.apply(gradient).into()])
    })
}

pub fn adam_w(step: Step, state: [Tensor<1>; 3], gradient: Tensor<1>) -> [Tensor<1>; 3] {
    let [mut weights, mut mean, mut square] = state.map(Host::new);
    step.apply(weights.values_mut(), mean.values_mut(), square.values_mut(), Host::new(gradient).values());
    [weights, mean, square].map(Host::into_tensor)
}

pub fn sum_of_squares(parts: Vec<Tensor<1>>) -> f64 {
    parts.into_iter().map(|part| adamw::sum_of_squares(Host::new(part).values())).sum()
}
