//! The operations where the model spends its time.
//!
//! Each has a body in ordinary burn operations, in [`plain`], which runs on any device and is the
//! oracle in tests. On the CPU each is one call into `imrad_kernels`, with its own backward pass.
//! On a GPU, those of the encoder are one shader each, when no gradient is needed.

mod bridge;
pub mod carry;
mod cpu;
#[cfg(feature = "gpu")]
mod gpu;
pub mod plain;

use std::ops::Range;

use burn::tensor::{Device, Tensor};
use imrad_kernels::attention::Attention;
use imrad_kernels::{Dropout, Precision};

use crate::Error;
pub use bridge::{Host, is_cpu};
pub use cpu::{attention_int8, in_blocks_of_rows, linear_int8};

/// Which body of an operation runs.
enum Body {
    Cpu,
    #[cfg(feature = "gpu")]
    Shader,
    Plain,
}

fn body(x: &Tensor<2>) -> Body {
    match is_cpu(&x.device()) {
        true => Body::Cpu,
        #[cfg(feature = "gpu")]
        false if !x.is_autodiff() => Body::Shader,
        false => Body::Plain,
    }
}

/// `x · weightᵀ + bias`, then GELU if asked. `weight` is `[outputs, inputs]`.
pub fn linear(x: Tensor<2>, weight: Tensor<2>, bias: Tensor<1>, gelu: bool, precision: Precision) -> Tensor<2> {
    match body(&x) {
        Body::Cpu => cpu::linear(x, weight, bias, gelu, precision),
        #[cfg(feature = "gpu")]
        Body::Shader if !weight.is_autodiff() => gpu::linear(x, weight, bias, gelu),
        _ => plain::linear(x, weight, bias, gelu),
    }
}

/// Self-attention within consecutive segments: `[tokens, 3 * hidden]` to `[tokens, hidden]`.
pub fn attention(qkv: Tensor<2>, lengths: &[usize], settings: Attention) -> Tensor<2> {
    match body(&qkv) {
        Body::Cpu => cpu::attention(qkv, lengths, settings),
        #[cfg(feature = "gpu")]
        Body::Shader if settings.dropout.is_none() => gpu::attention(qkv, lengths, settings.heads),
        _ => plain::attention(qkv, lengths, settings),
    }
}

/// The layer norm of `x + residual`.
pub fn add_norm(x: Tensor<2>, residual: Tensor<2>, weight: Tensor<1>, bias: Tensor<1>, epsilon: f32) -> Tensor<2> {
    match body(&x) {
        Body::Cpu => cpu::add_norm(x, residual, weight, bias, epsilon),
        #[cfg(feature = "gpu")]
        Body::Shader if !weight.is_autodiff() => gpu::add_norm(x, residual, weight, bias, epsilon),
        _ => plain::add_norm(x, residual, weight, bias, epsilon),
    }
}

/// The element-wise maximum over each span of rows.
pub fn maximum(x: Tensor<2>, spans: &[Range<usize>]) -> Tensor<2> {
    match body(&x) {
        Body::Cpu => cpu::maximum(x, spans),
        #[cfg(feature = "gpu")]
        Body::Shader => gpu::maximum(x, spans),
        Body::Plain => plain::maximum(x, spans),
    }
}

/// A bidirectional GRU's recurrence over consecutive sequences; see [`imrad_kernels::gru`].
pub fn bi_gru(inputs: Tensor<2>, weight: Tensor<2>, bias: Tensor<1>, lengths: &[usize]) -> Tensor<2> {
    let body = if is_cpu(&inputs.device()) { cpu::bi_gru } else { plain::bi_gru };
    body(inputs, weight, bias, lengths)
}

/// The rows of `table` that `ids` name.
pub fn lookup(table: Tensor<2>, ids: &[u32]) -> Tensor<2> {
    if is_cpu(&table.device()) { cpu::lookup(table, ids) } else { plain::lookup(table, ids) }
}

/// For each pick, GELU of the sum of those rows of `table`.
pub fn gelu_of_sums(table: Tensor<2>, picks: &[[u32; 3]]) -> Tensor<2> {
    if is_cpu(&table.device()) { cpu::gelu_of_sums(table, picks) } else { plain::gelu_of_sums(table, picks) }
}

/// Minus the log-probability of each row's target, `[rows, 1]`.
pub fn surprisal(logits: Tensor<2>, targets: &[u32]) -> Tensor<2> {
    if is_cpu(&logits.device()) { cpu::surprisal(logits, targets) } else { plain::surprisal(logits, targets) }
}

/// A sample from each row, and its likeliest column; see [`imrad_kernels::categorical::sample`]. It has no gradient.
pub fn sample(logits: Tensor<2>, draws: &[f32]) -> Vec<[u32; 2]> {
    if is_cpu(&logits.device()) { cpu::sample(logits, draws) } else { plain::sample(logits, draws) }
}

/// `x` on the CPU, without blocking while a GPU works.
pub(crate) async fn read_back(x: Tensor<2>) -> Result<Tensor<2>, Error> {
    let values = x.into_data_async().await.map_err(|error| Error::Device(error.to_string()))?;
    Ok(Tensor::from_data(values, &Device::flex()))
}

/// `x + rows`, which has one row or as many as `x`.
pub fn add_rows(x: Tensor<2>, rows: Tensor<2>) -> Tensor<2> {
    if is_cpu(&x.device()) && !x.is_autodiff() && !rows.is_autodiff() { cpu::add_rows(x, rows) } else { x + rows }
}

pub fn dropout(x: Tensor<2>, dropout: Dropout) -> Tensor<2> {
    if is_cpu(&x.device()) { cpu::dropout(x, dropout) } else { plain::dropout(x, dropout) }
}
