//! Each operation against its twin in ordinary burn, gradients included.
#![cfg(feature = "train")]

mod oracle;

use burn::tensor::{Device, Tensor, TensorData};
use imrad_kernels::adamw::Step;
use imrad_kernels::attention::Attention;
use imrad_kernels::int8::{Quantized, Weights};
use imrad_kernels::{Dropout, Matrix, Precision};
use imrad_model::ops::{self, plain};

const F32_TOLERANCE: f32 = 2e-5;
const BF16_TOLERANCE: f32 = 2e-2;
const INT16_TOLERANCE: f32 = 2e-3;

fn random(shape: [usize; 2], seed: usize) -> Tensor<2> {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let values = Vec::from_iter((0..shape[0] * shape[1]).map(|_| 2.0 * random.f32() - 1.0));
    Tensor::from_data(TensorData::new(values, shape), &Device::flex())
}

fn values(tensor: Tensor<2>) -> Vec<f32> {
    tensor.into_data().iter().collect()
}

/// The largest difference may be `tolerance` times the largest value.
fn assert_close(ours: Tensor<2>, theirs: Tensor<2>, tolerance: f32, what: &str) {
    assert_eq!(ours.dims(), theirs.dims(), "{what}");
    let (ours, theirs) = (values(ours), values(theirs));
    let size = theirs.iter().fold(0.1f32, |size, value| size.max(value.abs()));
    let worst = ours.iter().zip(&theirs).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap();
    assert!(worst <= tolerance * size, "{what}: off by {worst} in {size}");
}

/// Compares outputs and every input's gradient, on random inputs of the given shapes. The twin runs on the CPU.
fn compare<const N: usize>(
    device: &Device,
    shapes: [[usize; 2]; N],
    tolerance: f32,
    tuned: impl Fn([Tensor<2>; N]) -> Tensor<2>,
    twin: impl Fn([Tensor<2>; N]) -> Tensor<2>,
) {
    let inputs = |device: &Device| std::array::from_fn(|index| random(shapes[index], index).to_device(device));
    let run = |operation: &dyn Fn([Tensor<2>; N]) -> Tensor<2>, device: &Device| {
        let inputs = inputs(device).map(|input| input.autodiff().require_grad());
        let out = operation(inputs.clone());
        let gradients = (out.clone() * random(out.dims(), 99).to_device(device).autodiff()).sum().backward();
        (out.without_autodiff(), inputs.map(|input| input.grad(&gradients).unwrap()))
    };
    let ((ours, our_gradients), (theirs, their_gradients)) = (run(&tuned, device), run(&twin, &Device::flex()));
    // A GPU has other shaders for when no gradient is needed.
    let untracked = if ops::is_cpu(device) { 0.0 } else { tolerance };
    assert_close(tuned(inputs(device)), ours.clone(), untracked, &format!("{shapes:?}: the output without autodiff"));
    assert_close(ours, theirs, tolerance, &format!("{shapes:?}: the output"));
    for (index, (ours, theirs)) in our_gradients.into_iter().zip(their_gradients).enumerate() {
        assert_close(ours, theirs, tolerance, &format!("{shapes:?}: gradient {index}"));
    }
}

/// Makes each function a test on the CPU, and another on a GPU.
macro_rules! on_each_device {
    ($($name:ident),*) => {
        mod on_the_cpu {
            $(#[test]
            fn $name() {
                super::$name(&super::Device::flex());
            })*
        }

        #[cfg(feature = "wgpu")]
        mod on_a_gpu {
            static GPU: std::sync::LazyLock<super::Device> =
                std::sync::LazyLock::new(|| super::Device::wgpu_options().init().unwrap());

            $(#[test]
            #[ignore = "needs a Vulkan device; `cargo xtask test --full` runs it"]
            fn $name() {
                super::$name(&GPU);
            })*
        }
    };
}

on_each_device!(
    linear,
    gelu_of_sums,
    attention,
    add_norm,
    maximum,
    lookup,
    dropout,
    views_are_read_in_their_own_order,
    adam_w
);

fn flat(row: Tensor<2>) -> Tensor<1> {
    row.reshape([-1])
}

fn mask(rows: usize) -> Dropout {
    Dropout::new(0.25, (0..rows as u64).collect())
}

const LINEAR_SIZES: [[usize; 3]; 8] = [
    [1, 1, 1],
    [7, 5, 3],
    [48, 64, 32],
    [101, 67, 131],
    [1100, 9, 50],
    [3, 1100, 70],
    [1030, 36, 140],
    [130, 132, 1044],
];

fn linear(device: &Device) {
    for [tokens, inputs, outputs] in LINEAR_SIZES {
        for (precision, tolerance) in
            [(Precision::F32, F32_TOLERANCE), (Precision::Bf16, BF16_TOLERANCE), (Precision::Int16, INT16_TOLERANCE)]
        {
            for gelu in [false, true] {
                compare(
                    device,
                    [[tokens, inputs], [outputs, inputs], [1, outputs]],
                    tolerance,
                    |[x, weight, bias]| ops::linear(x, weight, flat(bias), gelu, precision),
                    |[x, weight, bias]| oracle::linear(x, weight, flat(bias), gelu),
                );
            }
        }
    }
}

#[test]
fn linear_int8() {
    for [tokens, inputs, outputs] in LINEAR_SIZES {
        let (x, weight, bias) =
            (random([tokens, inputs], 1), random([outputs, inputs], 2), flat(random([1, outputs], 3)));
        let packed = Weights::new(&Quantized::new(Matrix::new(&values(weight.clone()), inputs)));
        for gelu in [false, true] {
            let ours = ops::linear_int8(x.clone(), &packed, bias.clone(), gelu);
            assert_close(ours, oracle::linear(x.clone(), weight.clone(), bias.clone(), gelu), 2e-2, "int8");
        }
    }
}

fn gelu_of_sums(device: &Device) {
    let picks = Vec::from_iter((0..101).map(|pick| [pick % 7, 2 * pick % 9, 8]));
    compare(
        device,
        [[9, 21]],
        F32_TOLERANCE,
        |[table]| ops::gelu_of_sums(table, &picks),
        |[table]| oracle::gelu_of_sums(table, &picks),
    );
}

/// The lengths of the segments, the heads and their size.
const ATTENTION_SIZES: [(&[usize], usize, usize); 4] =
    [(&[1], 1, 1), (&[5, 1, 17], 3, 5), (&[130, 49, 2, 70], 2, 32), (&[3, 66], 1, 72)];

#[test]
fn attention_int8() {
    for (lengths, heads, size) in ATTENTION_SIZES {
        let tokens = lengths.iter().sum();
        let settings = Attention { heads, precision: Precision::F32, dropout: None };
        let (x, bias) = (random([tokens, 9], 1), flat(random([1, 3 * heads * size], 2)));
        let qkv = Weights::new(&Quantized::new(Matrix::new(&values(random([3 * heads * size, 9], 3)), 9)));
        let exact =
            oracle::attention(ops::linear_int8(x.clone(), &qkv, bias.clone(), false), lengths, settings.clone());
        assert_close(ops::attention_int8(x, &qkv, bias, lengths, settings), exact, 3e-2, "int8");
    }
}

fn attention(device: &Device) {
    for (lengths, heads, size) in ATTENTION_SIZES {
        let tokens = lengths.iter().sum();
        for dropout in [None, Some(mask(tokens))] {
            for (precision, tolerance) in [
                (Precision::F32, F32_TOLERANCE),
                (Precision::Bf16, BF16_TOLERANCE),
                (Precision::Int16, INT16_TOLERANCE),
            ] {
                let settings = Attention { heads, precision, dropout: dropout.clone() };
                compare(
                    device,
                    [[tokens, 3 * heads * size]],
                    tolerance,
                    |[qkv]| ops::attention(qkv * 2.0, lengths, settings.clone()),
                    |[qkv]| oracle::attention(qkv * 2.0, lengths, settings.clone()),
                );
            }
        }
    }
}

fn add_norm(device: &Device) {
    for [tokens, width] in [[1, 3], [50, 37], [130, 384]] {
        compare(
            device,
            [[tokens, width], [tokens, width], [1, width], [1, width]],
            F32_TOLERANCE,
            |[x, residual, weight, bias]| ops::add_norm(x + 3.0, residual, flat(weight), flat(bias), 1e-12),
            |[x, residual, weight, bias]| oracle::add_norm(x + 3.0, residual, flat(weight), flat(bias), 1e-12),
        );
    }
}

fn maximum(device: &Device) {
    let spans = [1..2, 2..9, 12..30];
    compare(device, [[31, 21]], 0.0, |[x]| ops::maximum(x, &spans), |[x]| oracle::maximum(x, &spans));
}

#[test]
fn bi_gru() {
    for (lengths, units) in [(&[1][..], 1), (&[4, 1, 9], 19)] {
        compare(
            &Device::flex(),
            [[lengths.iter().sum(), 6 * units], [6 * units, units], [1, 6 * units]],
            F32_TOLERANCE,
            |[inputs, weight, bias]| ops::bi_gru(inputs, weight, flat(bias), lengths),
            |[inputs, weight, bias]| oracle::bi_gru(inputs, weight, flat(bias), lengths),
        );
    }
}

fn lookup(device: &Device) {
    let ids = [3, 0, 3, 9, 3];
    compare(
        device,
        [[10, 7]],
        F32_TOLERANCE,
        |[table]| ops::lookup(table, &ids),
        |[table]| oracle::lookup(table, &ids),
    );
}

fn dropout(device: &Device) {
    compare(device, [[60, 33]], 0.0, |[x]| ops::dropout(x, mask(60)), |[x]| oracle::dropout(x, mask(60)));
}

fn views_are_read_in_their_own_order(device: &Device) {
    let view = |x: Tensor<2>| x.transpose().narrow(0, 1, 4);
    compare(
        device,
        [[6, 9]],
        0.0,
        |[x]| ops::lookup(view(x), &[3, 0]).transpose(),
        |[x]| oracle::lookup(view(x), &[3, 0]).transpose(),
    );
    let rows = |x: Tensor<2>| x.narrow(0, 2, 3);
    compare(
        device,
        [[6, 9]],
        0.0,
        |[x]| ops::maximum(rows(x), &[0..1, 1..3]),
        |[x]| oracle::maximum(rows(x), &[0..1, 1..3]),
    );
}

#[test]
fn surprisal_and_samples_match_their_twins() {
    for [rows, columns] in [[1, 1], [5, 128], [70, 1001]] {
        let targets = Vec::from_iter((0..rows).map(|row| (row * 37 % columns) as u32));
        compare(
            &Device::flex(),
            [[rows, columns]],
            F32_TOLERANCE,
            |[x]| ops::surprisal(x * 9.0, &targets),
            |[x]| plain::surprisal(x * 9.0, &targets),
        );
        let (logits, draws) = (random([rows, columns], 1) * 5.0, values(random([rows, 1], 2).abs()));
        assert_eq!(ops::sample(logits.clone(), &draws), plain::sample(logits, &draws));
    }
}

fn adam_w(device: &Device) {
    let zeros = Tensor::<1>::zeros([140_001], &Device::flex());
    let [mut weights, mut mean, mut square] = [flat(random([1, 140_001], 0)), zeros.clone(), zeros];
    let mut ours = [&weights, &mean, &square].map(|part| part.clone().to_device(device));
    for number in 1..=3 {
        let step = Step { rate: 0.01, decay: 0.1, betas: [0.9, 0.999], epsilon: 1e-8, gradient_scale: 0.5, number };
        let gradient = flat(random([1, 140_001], number));
        let sum = ops::sum_of_squares([
            gradient.clone().to_device(device),
            gradient.clone(),
            gradient.clone().to_device(device),
        ]);
        assert!((sum / gradient.clone().square().sum().into_scalar::<f64>() - 3.0).abs() < 1e-4);
        ours = ops::adam_w(step, ours, gradient.clone().to_device(device));

        mean = mean * 0.9 + gradient.clone() * 0.05;
        square = square * 0.999 + gradient.square() * 0.00025;
        let [mean_bias, square_bias] = [0.9f64, 0.999].map(|beta| 1.0 - beta.powi(number as i32));
        weights = weights * 0.999 - mean.clone() / mean_bias / ((square.clone() / square_bias).sqrt() + 1e-8) * 0.01;
    }
    let [ours, ..] = ours;
    assert_close(ours.unsqueeze(), weights.unsqueeze(), 1e-5, "the weights");
}
