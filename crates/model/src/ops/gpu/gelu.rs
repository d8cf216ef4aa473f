//! GELU. burn's own takes its slope from an approximation.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::buffer::{Buffer, apply};
use super::rows::lookup;
use super::units::{CUBE, units, vector_size};

/// The density of a standard normal distribution at 0.
const PEAK: f32 = 0.5 * FRAC_1_SQRT_2 * FRAC_2_SQRT_PI;

pub fn gelu(x: Tensor<2>) -> Tensor<2> {
    apply([x.into_dispatch()], |[x], _| {
        let (size, out) = (vector_size(&[x.len()]), x.empty(x.dims()));
        let count = units(x.client(), x.len() / size);
        forward::launch(x.client(), count.clone(), CUBE, size, x.arg(), out.arg(), x.len() / size);
        (out, move |gradient: Buffer| {
            let own = x.empty(x.dims());
            backward::launch(x.client(), count, CUBE, size, x.arg(), gradient.arg(), own.arg(), x.len() / size);
            [own]
        })
    })
}

pub fn gelu_of_sums(table: Tensor<2>, picks: &[[u32; 3]]) -> Tensor<2> {
    let [a, b, c] = [0, 1, 2].map(|part| lookup(table.clone(), &Vec::from_iter(picks.iter().map(|pick| pick[part]))));
    gelu(a + b + c)
}

/// The share of a standard normal distribution that lies below `x`.
#[cube]
pub fn below(x: f32) -> f32 {
    0.5 * (1.0 + Erf::erf(x * FRAC_1_SQRT_2))
}

#[cube(launch)]
fn forward<N: Size>(x: &[Vector<f32, N>], out: &mut [Vector<f32, N>], count: usize) {
    if ABSOLUTE_POS < count {
        let mut values = x[ABSOLUTE_POS];
        #[unroll]
        for lane in 0..N::value() {
            let value = values.extract(lane);
            values.insert(lane, value * below(value));
        }
        out[ABSOLUTE_POS] = values;
    }
}

#[cube(launch)]
fn backward<N: Size>(x: &[Vector<f32, N>], gradient: &[Vector<f32, N>], out: &mut [Vector<f32, N>], count: usize) {
    if ABSOLUTE_POS < count {
        let mut values = x[ABSOLUTE_POS];
        #[unroll]
        for lane in 0..N::value() {
            let value = values.extract(lane);
            let density = f32::exp(value * value * -0.5f32) * PEAK;
            values.insert(lane, below(value) + value * density);
        }
        out[ABSOLUTE_POS] = values * gradient[ABSOLUTE_POS];
    }
}
