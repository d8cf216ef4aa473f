//! The operations on a GPU, each with its shaders in CubeCL.
//!
//! The number of tokens is an argument of each shader, so a new abstract never compiles a new one. Those
//! that label in f32 ask for nothing beyond WebGPU's least limits.
#![allow(clippy::too_many_arguments, reason = "a shader takes its buffers and sizes one by one")]

mod adamw;
mod attention;
mod buffer;
mod dropout;
mod gelu;
mod linear;
mod norm;
mod product;
mod rows;
mod units;

pub use adamw::{adam_w, sum_of_squares};
pub use attention::attention;
pub use dropout::dropout;
pub use gelu::gelu_of_sums;
pub use linear::{fastest_precision, linear};
pub use norm::add_norm;
pub use rows::{lookup, maximum};
