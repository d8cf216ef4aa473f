//! SIMD and threads over plain slices. All of the project's unsafe code is here.
//!
//! Activations are row-major `[tokens, width]` matrices. No result depends on the number of threads,
//! and no row's result depends on the other sequences in its batch.
#![allow(unsafe_code)]

#[macro_use]
mod simd;

pub mod adamw;
pub mod attention;
pub mod categorical;
pub mod dropout;
mod gelu;
pub mod gru;
pub mod int8;
pub mod linear;
mod matrix;
mod memory;
pub mod norm;
mod packing;
mod panels;
mod product;
pub mod rows;
mod softmax;
pub mod spans;
mod threads;
mod tile;
mod warm_up;

pub use dropout::{Dropout, mix};
pub use matrix::Matrix;
pub use memory::keep_freed_memory;
#[cfg(not(target_family = "wasm"))]
pub use memory::{Mmap, map_file};
pub use product::Precision;
pub use simd::instruction_set;
pub use threads::on_this_thread;
pub use warm_up::warm_up;
