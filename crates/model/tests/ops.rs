//! Each tuned operation against its plain twin, gradients included.
#![cfg(feature = "train")]

use burn::tensor::{Device, Tensor, TensorData};
use imrad_kernels::attention::Attention;
use imrad_kernels::int8::{Quantized, Weights};
use imrad_kernels::{Dropout, Matrix, Precision};
use imrad_model::ops::{self, plain};

const F32_TOLERANCE: f32 = 2e-5;
const BF16_TOLERANCE: f32 = 2e-2;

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

/// Compares outputs and every input's gradient, on random inputs of the given shapes.
fn compare<const N: usize>(
    shapes: [[usize; 2]; N],
    tolerance: f32,
    tuned: impl Fn([Tensor<2>; N]) -> Tensor<2>,
    plain: impl Fn([Tensor<2>; N]) -> Tensor<2>,
) {
    let inputs: [Tensor<2>; N] = std::array::from_fn(|index| random(shapes[index], index));
    let run = |operation: &dyn Fn([Tensor<2>; N]) -> Tensor<2>| {
        let inputs = inputs.clone().map(|input| input.autodiff().require_grad());
        let out = operation(inputs.clone());
        let gradients = (out.clone() * random(out.dims(), 99).autodiff()).sum().backward();
        (out.without_autodiff(), inputs.map(|input| input.grad(&gradients).unwrap()))
    };
    let ((ours, our_gradients), (theirs, their_gradients)) = (run(&tuned), run(&plain));
    assert_eq!(values(tuned(inputs)), values(ours.clone()), "{shapes:?}: the output changes without autodiff");
    assert_close(ours, theirs, tolerance, &format!("{shapes:?}: the output"));
    for (index, (ours, theirs)) in our_gradients.into_iter().zip(their_gradients).enumerate() {
        assert_close(ours, theirs, tolerance, &format!("{shapes:?}: gradient {index}"));
    }
}

fn flat(row: Tensor<2>) -> Tensor<1> {
    row.reshape([-1])
}

fn dropout(rows: usize) -> Dropout {
    Dropout::new(0.25, (0..rows as u64).collect())
}

const LINEAR_SIZES: [[usize; 3]; 6] =
    [[1, 1, 1], [7, 5, 3], [48, 64, 32], [101, 67, 131], [1100, 9, 50], [3, 1100, 70]];

#[test]
fn linear() {
    for [tokens, inputs, outputs] in LINEAR_SIZES {
        for (precision, tolerance) in [(Precision::F32, F32_TOLERANCE), (Precision::Bf16, BF16_TOLERANCE)] {
            for gelu in [false, true] {
                compare(
                    [[tokens, inputs], [outputs, inputs], [1, outputs]],
                    tolerance,
                    |[x, weight, bias]| ops::linear(x, weight, flat(bias), gelu, precision),
                    |[x, weight, bias]| plain::linear(x, weight, flat(bias), gelu),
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
            assert_close(ours, plain::linear(x.clone(), weight.clone(), bias.clone(), gelu), 2e-2, "int8");
        }
    }
}

#[test]
fn gelu_of_sums() {
    let picks = Vec::from_iter((0..101).map(|pick| [pick % 7, 2 * pick % 9, 8]));
    compare(
        [[9, 21]],
        F32_TOLERANCE,
        |[table]| ops::gelu_of_sums(table, &picks),
        |[table]| plain::gelu_of_sums(table, &picks),
    );
}

#[test]
fn attention() {
    for (lengths, heads, size) in [(&[1][..], 1, 1), (&[5, 1, 17], 3, 5), (&[130, 49, 2, 70], 2, 32)] {
        let tokens = lengths.iter().sum();
        let settings = Attention { heads, precision: Precision::F32, dropout: None };
        let (x, bias) = (random([tokens, 9], 1), flat(random([1, 3 * heads * size], 2)));
        let qkv = Weights::new(&Quantized::new(Matrix::new(&values(random([3 * heads * size, 9], 3)), 9)));
        let exact = plain::attention(ops::linear_int8(x.clone(), &qkv, bias.clone(), false), lengths, settings.clone());
        assert_close(ops::attention_int8(x, &qkv, bias, lengths, settings), exact, 3e-2, "int8");
        for dropout in [None, Some(dropout(tokens))] {
            for (precision, tolerance) in [(Precision::F32, F32_TOLERANCE), (Precision::Bf16, BF16_TOLERANCE)] {
                let settings = Attention { heads, precision, dropout: dropout.clone() };
                compare(
                    [[tokens, 3 * heads * size]],
                    tolerance,
                    |[qkv]| ops::attention(qkv * 2.0, lengths, settings.clone()),
                    |[qkv]| plain::attention(qkv * 2.0, lengths, settings.clone()),
                );
            }
        }
    }
}

#[test]
fn add_norm() {
    for [tokens, width] in [[1, 3], [50, 37], [130, 384]] {
        compare(
            [[tokens, width], [tokens, width], [1, width], [1, width]],
            F32_TOLERANCE,
            |[x, residual, weight, bias]| ops::add_norm(x + 3.0, residual, flat(weight), flat(bias), 1e-12),
            |[x, residual, weight, bias]| plain::add_norm(x + 3.0, residual, flat(weight), flat(bias), 1e-12),
        );
    }
}

#[test]
fn maximum() {
    let spans = [1..2, 2..9, 12..30];
    compare([[31, 21]], 0.0, |[x]| ops::maximum(x, &spans), |[x]| plain::maximum(x, &spans));
}

#[test]
fn bi_gru() {
    for (lengths, units) in [(&[1][..], 1), (&[4, 1, 9], 19)] {
        compare(
            [[lengths.iter().sum(), 6 * units], [6 * units, units], [1, 6 * units]],
            F32_TOLERANCE,
            |[inputs, weight, bias]| ops::bi_gru(inputs, weight, flat(bias), lengths),
            |[inputs, weight, bias]| plain::bi_gru(inputs, weight, flat(bias), lengths),
        );
    }
}

#[test]
fn lookup() {
    let ids = [3, 0, 3, 9, 3];
    compare([[10, 7]], F32_TOLERANCE, |[table]| ops::lookup(table, &ids), |[table]| plain::lookup(table, &ids));
}

#[test]
fn dropout_matches_its_twin() {
    compare([[60, 33]], 0.0, |[x]| ops::dropout(x, dropout(60)), |[x]| plain::dropout(x, dropout(60)));
}

#[test]
fn views_of_other_tensors_are_read_in_their_own_order() {
    let view = |x: Tensor<2>| x.transpose().narrow(0, 1, 4);
    compare(
        [[6, 9]],
        0.0,
        |[x]| ops::lookup(view(x), &[3, 0]).transpose(),
        |[x]| plain::lookup(view(x), &[3, 0]).transpose(),
    );
    let rows = |x: Tensor<2>| x.narrow(0, 2, 3);
    compare([[6, 9]], 0.0, |[x]| ops::maximum(rows(x), &[0..1, 1..3]), |[x]| plain::maximum(rows(x), &[0..1, 1..3]));
}

#[test]
fn surprisal_and_samples_match_their_twins() {
    for [rows, columns] in [[1, 1], [5, 128], [70, 1001]] {
        let targets = Vec::from_iter((0..rows).map(|row| (row * 37 % columns) as u32));
        compare(
            [[rows, columns]],
            F32_TOLERANCE,
            |[x]| ops::surprisal(x * 9.0, &targets),
            |[x]| plain::surprisal(x * 9.0, &targets),
        );
        let (logits, draws) = (random([rows, columns], 1) * 5.0, values(random([rows, 1], 2).abs()));
        assert_eq!(ops::sample(logits.clone(), &draws), plain::sample(logits, &draws));
    }
}

#[test]
#[cfg(feature = "wgpu")]
#[ignore = "needs a Vulkan device; `cargo xtask test --full` runs it"]
fn each_shader_matches_its_twin() {
    let device = Device::wgpu_options().init().unwrap();
    let gpu = |x: &Tensor<2>| x.clone().to_device(&device);
    for [tokens, inputs, outputs] in LINEAR_SIZES {
        let (x, weight, bias) = (random([tokens, inputs], 1), random([outputs, inputs], 2), random([1, outputs], 3));
        for gelu in [false, true] {
            let ours = ops::linear(gpu(&x), gpu(&weight), flat(gpu(&bias)), gelu, Precision::F32);
            assert_close(
                ours,
                plain::linear(x.clone(), weight.clone(), flat(bias.clone()), gelu),
                F32_TOLERANCE,
                "linear",
            );
        }
    }

    let (x, residual, lengths) = (random([131, 90], 1), random([131, 90], 2), [70, 1, 60]);
    let settings = Attention { heads: 3, precision: Precision::F32, dropout: None };
    let ours = ops::attention(gpu(&x), &lengths, settings.clone());
    assert_close(ours, plain::attention(x.clone(), &lengths, settings), F32_TOLERANCE, "attention");
    let spans = [1..2, 5..131];
    assert_close(ops::maximum(gpu(&x), &spans), plain::maximum(x.clone(), &spans), 0.0, "maximum");
    let (weight, bias) = (random([1, 90], 3), random([1, 90], 4));
    let ours = ops::add_norm(gpu(&x), gpu(&residual), flat(gpu(&weight)), flat(gpu(&bias)), 1e-12);
    assert_close(ours, plain::add_norm(x, residual, flat(weight), flat(bias), 1e-12), F32_TOLERANCE, "add_norm");
}
