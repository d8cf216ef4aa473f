//! The operations where the model spends its time.
//!
//! On the CPU each is one call into `imrad_kernels`, and on a GPU a few shaders, with its own backward pass.

mod bridge;
pub mod carry;
mod cpu;
#[cfg(feature = "gpu")]
mod gpu;
pub mod plain;

use std::ops::Range;

use burn::tensor::{Device, Tensor};
use imrad_kernels::adamw::Step;
use imrad_kernels::attention::Attention;
use imrad_kernels::{Dropout, Precision};

use crate::Error;
pub use bridge::{Host, is_cpu};
#[cfg(not(feature = "gpu"))]
use cpu as gpu;
pub use cpu::{attention_int8, bi_gru, in_blocks_of_rows, linear_int8};

/// The faster arithmetic on a device.
pub fn fastest_precision(device: &Device) -> Precision {
    if is_cpu(device) { cpu::fastest_precision(device) } else { gpu::fastest_precision(device) }
}

/// `x · weightᵀ + bias`, then GELU if asked. `weight` is `[outputs, inputs]`.
pub fn linear(x: Tensor<2>, weight: Tensor<2>, bias: Tensor<1>, gelu: bool, precision: Precision) -> Tensor<2> {
    let body = if is_cpu(&x.device()) { cpu::linear } else { gpu::linear };
    body(x, weight, bias, gelu, precision)
}

/// Self-attention within consecutive segments: `[tokens, 3 * hidden]` to `[tokens, hidden]`.
pub fn attention(qkv: Tensor<2>, lengths: &[usize], settings: Attention) -> Tensor<2> {
    if is_cpu(&qkv.device()) { cpu::attention(qkv, lengths, settings) } else { gpu::attention(qkv, lengths, settings) }
}

/// The layer norm of `x + residual`.
pub fn add_norm(x: Tensor<2>, residual: Tensor<2>, weight: Tensor<1>, bias: Tensor<1>, epsilon: f32) -> Tensor<2> {
    let body = if is_cpu(&x.device()) { cpu::add_norm } else { gpu::add_norm };
    body(x, residual, weight, bias, epsilon)
}

/// The element-wise maximum over each span of rows. The spans may not overlap.
pub fn maximum(x: Tensor<2>, spans: &[Range<usize>]) -> Tensor<2> {
    if is_cpu(&x.device()) { cpu::maximum(x, spans) } else { gpu::maximum(x, spans) }
}

/// The rows of `table` that `ids` name.
pub fn lookup(table: Tensor<2>, ids: &[u32]) -> Tensor<2> {
    if is_cpu(&table.device()) { cpu::lookup(table, ids) } else { gpu::lookup(table, ids) }
}

/// For each pick, GELU of the sum of those rows of `table`.
pub fn gelu_of_sums(table: Tensor<2>, picks: &[[u32; 3]]) -> Tensor<2> {
    if is_cpu(&table.device()) { cpu::gelu_of_sums(table, picks) } else { gpu::gelu_of_sums(table, picks) }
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
    if is_cpu(&x.device()) { cpu::dropout(x, dropout) } else { gpu::dropout(x, dropout) }
}

/// A step of AdamW on flat weights and the running means of their gradient and of its square.
pub fn adam_w(step: Step, state: [Tensor<1>; 3], gradient: Tensor<1>) -> [Tensor<1>; 3] {
    if is_cpu(&gradient.device()) { cpu::adam_w(step, state, gradient) } else { gpu::adam_w(step, state, gradient) }
}

/// The sum of the squares of all values. Some parts may be on the CPU and the rest on one GPU.
pub fn sum_of_squares(parts: impl IntoIterator<Item = Tensor<1>>) -> f64 {
    let (on_cpu, elsewhere) = parts.into_iter().partition(|part| is_cpu(&part.device()));
    cpu::sum_of_squares(on_cpu) + gpu::sum_of_squares(elsewhere)
}
