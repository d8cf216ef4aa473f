use std::hint::black_box;

use crate::attention::Attention;
use crate::int8::{Quantized, Weights};
use crate::norm::Norm;
use crate::{Matrix, Precision};

/// Runs the kernels of a quantised encoder on nothing, for a few milliseconds.
///
/// A browser optimises only code that has run for a while. This lets it do so during the download.
pub fn warm_up() {
    const WIDTH: usize = 96;
    let (values, bias) = (vec![0.5; 64 * WIDTH], [0.0; WIDTH]);
    let x = Matrix::new(&values, WIDTH);
    let quantized = Quantized { values: vec![1; WIDTH * WIDTH], scales: vec![1.0; WIDTH] };
    let attention = Attention { heads: 1, precision: Precision::F32, dropout: None };
    for _ in 0..40 {
        let weights = Weights::new(&quantized);
        black_box(weights.linear(x, &bias, true));
        black_box(attention.forward_int8(x, &weights, &bias, &[x.rows]));
        black_box(Norm { weight: &bias, bias: &bias, epsilon: 1.0 }.forward(x, x, false));
    }
}
