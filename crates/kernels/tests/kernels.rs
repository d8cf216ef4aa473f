//! The kernels against plain loops in f64, on whichever instruction set is in use.
//!
//! These need no burn, so they also run as wasm and under emulation. The model's tests compare
//! each operation and its gradients with burn's.

use imrad_kernels::attention::Attention;
use imrad_kernels::int8::{Quantized, Weights, narrow};
use imrad_kernels::norm::Norm;
use imrad_kernels::{Dropout, Matrix, Precision, gru, linear, rows};
#[cfg(target_family = "wasm")]
use wasm_bindgen_test::wasm_bindgen_test as test;

#[cfg(target_family = "wasm")]
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

/// `[tokens, inputs, outputs]`, around the edges of tiles, blocks and passes.
const SIZES: [[usize; 3]; 8] =
    [[0, 4, 4], [1, 1, 1], [5, 7, 9], [48, 64, 32], [53, 130, 67], [3, 2100, 33], [600, 3, 5], [2, 301, 259]];

fn random(len: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| 2.0 * random.f32() - 1.0).collect()
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

fn plain_linear(x: &[f32], weight: &[f32], bias: &[f32]) -> Vec<f64> {
    let inputs = weight.len() / bias.len();
    let row = |x| weight.chunks(inputs).zip(bias).map(move |(weight, &bias)| dot(x, weight) + f64::from(bias));
    x.chunks(inputs).flat_map(row).collect()
}

fn plain_gelu(values: &[f64]) -> Vec<f64> {
    values.iter().map(|x| x * (1.0 + libm::erf(x / 2f64.sqrt())) / 2.0).collect()
}

fn transpose(values: &[f32], columns: usize) -> Vec<f32> {
    (0..columns).flat_map(|column| values.iter().skip(column).step_by(columns).copied()).collect()
}

/// The largest difference may be `tolerance` times the largest value, or times 1.
#[track_caller]
fn assert_close(ours: &[f32], expected: &[f64], tolerance: f64) {
    assert_eq!(ours.len(), expected.len());
    let size = expected.iter().fold(1f64, |size, value| size.max(value.abs()));
    for (index, (&ours, expected)) in ours.iter().zip(expected).enumerate() {
        assert!((f64::from(ours) - expected).abs() <= tolerance * size, "value {index} is {ours}, not {expected}");
    }
}

#[test]
fn the_instruction_set_is_the_one_that_was_asked_for() {
    let used = imrad_kernels::instruction_set();
    match std::env::var("IMRAD_SIMD") {
        Ok(asked) => assert!(used == asked || asked == "avx2" && used == "portable"),
        Err(_) if cfg!(target_family = "wasm") => {
            assert_eq!(used, if cfg!(feature = "relaxed-simd") { "relaxed-simd" } else { "simd128" });
        }
        Err(_) => assert_eq!(used == "neon", cfg!(target_arch = "aarch64")),
    }
}

#[test]
fn float_linear_and_its_gradients() {
    for [tokens, inputs, outputs] in SIZES {
        let (x, weight, bias) = (random(tokens * inputs, 1), random(outputs * inputs, 2), random(outputs, 3));
        let (expected, gradient) = (plain_linear(&x, &weight, &bias), random(tokens * outputs, 4));
        let (x_rows, weight_rows) = (Matrix::new(&x, inputs), Matrix::new(&weight, inputs));
        for (precision, tolerance) in [(Precision::F32, 1e-5), (Precision::Bf16, 1e-2), (Precision::Int16, 1e-3)] {
            assert_close(&linear::forward(x_rows, weight_rows, &bias, precision), &expected, tolerance);
            assert_close(
                &linear::forward_gelu(x_rows, weight_rows, &bias, precision)[0],
                &plain_gelu(&expected),
                tolerance,
            );
            if tokens > 0 {
                let mut of_weight = vec![0.0; weight.len()];
                let [of_x, _] = linear::backward(
                    linear::Input::new(x_rows, precision),
                    weight_rows,
                    None,
                    Matrix::new(&gradient, outputs),
                    &mut of_weight,
                );
                let zeros = vec![0.0; inputs];
                assert_close(&of_x, &plain_linear(&gradient, &transpose(&weight, inputs), &zeros), tolerance);
                assert_close(
                    &of_weight,
                    &plain_linear(&transpose(&gradient, outputs), &transpose(&x, inputs), &zeros),
                    tolerance,
                );
            }
        }
    }
}

#[test]
fn int16_is_as_exact_at_any_size_of_value_and_never_overflows() {
    for len in [1, 2, 33, 5000] {
        let mut lone = vec![0.0; len];
        lone[len / 2] = -1.0;
        // A row times itself is the largest sum that there can be.
        let shapes = [vec![1.0; len], vec![0.0; len], lone, random(len, 1)];
        let scaled = |size: f32| shapes.iter().flatten().map(move |value| value * size);
        let values = Vec::from_iter([1e-10, 1.0, 1e10].into_iter().flat_map(scaled));
        let (rows, zeros) = (Matrix::new(&values, len), [0.0; 12]);
        let mut products = linear::forward(rows, rows, &zeros, Precision::Int16).into_iter();
        for a in values.chunks(len) {
            for (b, ours) in values.chunks(len).zip(&mut products) {
                let most = (dot(a, a) * dot(b, b)).sqrt();
                assert!((f64::from(ours) - dot(a, b)).abs() <= 3e-3 * most, "{ours} is not {}", dot(a, b));
            }
        }
    }
}

#[test]
fn no_precision_hides_a_value_that_is_not_finite() {
    for precision in [Precision::F32, Precision::Bf16, Precision::Int16] {
        for bad in [f32::NAN, f32::INFINITY] {
            let (x, weight) = ([1.0, bad, 1.0, 2.0], [3.0, 4.0]);
            for [left, right] in [[&x[..], &weight], [&weight, &x]] {
                let zeros = vec![0.0; right.len() / 2];
                let out = linear::forward(Matrix::new(left, 2), Matrix::new(right, 2), &zeros, precision);
                assert!(!out[0].is_finite());
                assert_close(&out[1..], &[11.0], 1e-4);
            }
        }
    }
}

#[test]
fn int8_linear_is_exact_on_values_that_need_no_rounding() {
    for [tokens, inputs, outputs] in SIZES.into_iter().filter(|[_, inputs, _]| *inputs > 1) {
        let mut x = Vec::from_iter(random(tokens * inputs, 1).iter().map(|value| (value * 63.0).round() / 32.0));
        x.chunks_mut(inputs).for_each(|token| token[..2].copy_from_slice(&[-63.0 / 32.0, 2.0]));
        let quantized = Quantized::new(Matrix::new(&random(outputs * inputs, 2), inputs));
        let (weights, bias) = (Weights::new(&quantized), random(outputs, 3));
        let expected = plain_linear(&x, &quantized.to_floats(), &bias);
        assert_close(&weights.linear(Matrix::new(&x, inputs), &bias, false), &expected, 1e-5);
        assert_close(&weights.linear(Matrix::new(&x, inputs), &bias, true), &plain_gelu(&expected), 1.4e-3);
    }
}

#[test]
fn int8_extremes_do_not_saturate() {
    let inputs = 3072;
    let mut x = [vec![127.0; inputs], vec![0.0; inputs], vec![-5.0; inputs]].concat();
    x[0] = 0.0;
    let quantized = Quantized {
        values: [127, -127, -128, 0].iter().flat_map(|&value| vec![value; inputs]).collect(),
        scales: vec![1.0; 4],
    };
    let ours = Weights::new(&quantized).linear(Matrix::new(&x, inputs), &[0.0; 4], false);
    assert_close(&ours, &plain_linear(&x, &quantized.to_floats(), &[0.0; 4]), 1e-6);
}

#[test]
fn int8_sums_are_exact_on_both_sides_of_what_16_bits_can_hold() {
    let (mut random, inputs) = (fastrand::Rng::with_seed(1), 202);
    for (total, count) in (514..520).flat_map(|total| [5, 6, 8, 12, 16, 24, 32, 48].map(|count| (total, count))) {
        // Each `count` weights that share a half of a word add up to `total` in magnitude.
        let magnitude = |input: usize| ((total + (input / 4 * 2 + input % 2) % count) / count) as i8;
        let mixed = Vec::from_iter((0..inputs).map(|input| magnitude(input) * if random.bool() { 1 } else { -1 }));
        let of_one_sign = [1, -1].into_iter().flat_map(|sign| mixed.iter().map(move |value| sign * value.abs()));
        let quantized = Quantized { values: of_one_sign.chain(mixed.clone()).collect(), scales: vec![1.0; 3] };
        // The tokens that give each row its largest and its least sum. Their last two values fix the levels.
        let token = |levels: [f32; 2]| Vec::from_iter(mixed.iter().map(|&value| levels[usize::from(value > 0)]));
        let mut x = [[0.0, 127.0], [127.0, 0.0], [127.0, 127.0], [0.0, 0.0]].map(token).concat();
        x.chunks_mut(inputs).for_each(|token| token[inputs - 2..].copy_from_slice(&[0.0, 127.0]));
        let ours = Weights::new(&quantized).linear(Matrix::new(&x, inputs), &[0.0; 3], false);
        assert_close(&ours, &plain_linear(&x, &quantized.to_floats(), &[0.0; 3]), 1e-6);
    }
}

#[test]
fn narrow_weights_multiply_as_the_values_they_stand_for() {
    let (inputs, outputs) = (200, 37);
    let mut x = Vec::from_iter(random(13 * inputs, 1).iter().map(|value| (value.abs() * 127.0).round()));
    x.chunks_mut(inputs).for_each(|token| token[..2].copy_from_slice(&[0.0, 127.0]));
    for bits in 2..8 {
        let packed = narrow::pack(Matrix::new(&random(outputs * inputs, 2), inputs), bits);
        let (quantized, bias) = (narrow::unpack(packed.bytes, bits, packed.scales), random(outputs, 3));
        let ours = Weights::new(&quantized).linear(Matrix::new(&x, inputs), &bias, false);
        assert_close(&ours, &plain_linear(&x, &quantized.to_floats(), &bias), 1e-6);
    }
}

#[test]
fn a_token_does_not_depend_on_its_batch() {
    let (x, bias) = (random(100 * 40, 1), random(50, 3));
    let weights = Weights::new(&Quantized::new(Matrix::new(&random(50 * 40, 2), 40)));
    let alone = weights.linear(Matrix::new(&x[61 * 40..62 * 40], 40), &bias, true);
    assert_eq!(alone, weights.linear(Matrix::new(&x, 40), &bias, true)[61 * 50..62 * 50]);
}

#[test]
fn attention_stays_within_segments() {
    // Heads that lie across the tiles' panels, and heads that fill them.
    attention_of([3, 1, 0, 70, 17], 2, 12);
    attention_of([33, 4, 0, 53, 1], 3, 32);
}

fn attention_of(lengths: [usize; 5], heads: usize, size: usize) {
    let (hidden, x) = (heads * size, random(91 * 27, 1));
    let (x, bias) = (Matrix::new(&x, 27), random(3 * hidden, 3));
    let weights = Weights::new(&Quantized::new(Matrix::new(&random(3 * hidden * 27, 2), 27)));
    let qkv = weights.linear(x, &bias, false);
    let part = |token: usize, part: usize, head: usize| &qkv[(3 * token + part) * hidden + head * size..][..size];
    let mut expected = Vec::new();
    for segment in rows::ranges(&lengths) {
        for (query, head) in segment.clone().flat_map(|query| (0..heads).map(move |head| (query, head))) {
            let weight = |key| (dot(part(query, 0, head), part(key, 1, head)) / (size as f64).sqrt()).exp();
            let sum: f64 = segment.clone().map(weight).sum();
            let mean = |column: usize| {
                segment.clone().map(|key| weight(key) * f64::from(part(key, 2, head)[column])).sum::<f64>()
            };
            expected.extend((0..size).map(|column| mean(column) / sum));
        }
    }
    for (precision, tolerance) in [(Precision::F32, 1e-5), (Precision::Bf16, 3e-2), (Precision::Int16, 1e-3)] {
        let attention = Attention { heads, precision, dropout: None };
        assert_close(&attention.forward(Matrix::new(&qkv, 3 * hidden), &lengths), &expected, tolerance);
        assert_close(&attention.forward_int8(x, &weights, &bias, &lengths), &expected, 5e-2);
    }
}

#[test]
fn blocks_of_rows_join_up_in_order() {
    for count in [0, 1, 47, 97, 500] {
        let values = Vec::from_iter((0..3 * count).map(|value| value as f32));
        assert_eq!(rows::in_blocks([count, 3], |rows| &values[3 * rows.start..3 * rows.end]), values);
    }
}

#[test]
fn layer_norm() {
    for width in [2, 19, 384] {
        let [x, residual] = [1, 2].map(|seed| random(50 * width, seed));
        let (weight, bias) = (random(width, 3), random(width, 4));
        let sums = Vec::from_iter(x.iter().zip(&residual).map(|(x, residual)| f64::from(x + residual)));
        let mut expected = Vec::new();
        for row in sums.chunks(width) {
            let mean = row.iter().sum::<f64>() / width as f64;
            let deviation = (row.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / width as f64 + 1e-3).sqrt();
            expected.extend(
                (0..width).map(|at| (row[at] - mean) / deviation * f64::from(weight[at]) + f64::from(bias[at])),
            );
        }
        let norm = Norm { weight: &weight, bias: &bias, epsilon: 1e-3 };
        assert_close(&norm.forward(Matrix::new(&x, width), Matrix::new(&residual, width), false).0, &expected, 1e-5);
    }
}

#[test]
fn each_direction_of_a_gru_starts_afresh_in_each_sequence() {
    let (lengths, units) = ([3, 1, 4], 5);
    let (inputs, weight, bias) = (random(8 * 6 * units, 1), random(6 * units * units, 2), random(6 * units, 3));
    let mut expected = vec![0.0; 8 * 2 * units];
    for (sequence, direction) in rows::ranges(&lengths).flat_map(|rows| [(rows.clone(), 0), (rows, 1)]) {
        let mut state = vec![0.0; units];
        for step in 0..sequence.len() {
            let row = if direction == 0 { sequence.start + step } else { sequence.end - 1 - step };
            let recalled = plain_linear(&state, &weight, &bias);
            for (unit, state) in state.iter_mut().enumerate() {
                let [reset, update, new] = [0, 1, 2].map(|gate| (3 * direction + gate) * units + unit);
                let input = |at: usize| f64::from(inputs[row * 6 * units + at]);
                let [reset, update] = [reset, update].map(|at| 1.0 / (1.0 + (-input(at) - recalled[at]).exp()));
                let next = (1.0 - update) * (input(new) + reset * recalled[new]).tanh() + update * f64::from(*state);
                (*state, expected[(2 * row + direction) * units + unit]) = (next as f32, next);
            }
        }
    }
    assert_close(
        &gru::forward(Matrix::new(&inputs, 6 * units), Matrix::new(&weight, units), &bias, &lengths).0,
        &expected,
        1e-5,
    );
}

#[test]
fn a_tied_maximum_passes_its_gradient_once() {
    let x = Matrix::new(&[9.0, 9.0, 1.0, -2.0, 1.0, -1.0], 2);
    let spans = [0..1, 1..3];
    assert_eq!(rows::maximum(x, &spans), [9.0, 9.0, 1.0, -1.0]);
    assert_eq!(
        rows::maximum_backward(x, &spans, Matrix::new(&[1.0, 2.0, 3.0, 4.0], 2)),
        [1.0, 2.0, 3.0, 0.0, 0.0, 4.0]
    );
}

#[test]
fn dropout_follows_its_keys() {
    let ones = vec![1.0; 200 * 500];
    let mask = |keys: std::ops::Range<u64>, site| {
        let ones = Matrix::new(&ones[..keys.clone().count() * 500], 500);
        Dropout::new(0.2, keys.collect()).at(site).apply(ones)
    };
    let (first, second) = (mask(0..200, 0), mask(0..200, 1));
    assert_eq!(mask(150..200, 0), first[150 * 500..]);
    // Each mask keeps the mean, and masks of other sites, rows and columns are independent of it.
    for other in [&ones[..], &second, &first[500..], &first[1..]] {
        assert!((dot(&first, other) / other.len() as f64 - 1.0).abs() < 0.01);
    }
    assert!(first.iter().all(|&value| value == 0.0 || value == 1.25));
}

#[test]
fn each_bit_of_a_narrow_weight_halves_its_error() {
    let weights = random(5 * 72, 1);
    for bits in 2..8 {
        let narrow::Packed { bytes, scales, .. } = narrow::pack(Matrix::new(&weights, 72), bits);
        assert_eq!(8 * bytes.len(), weights.len() * bits);
        let wide = narrow::unpack(bytes, bits, scales);
        let errors = Vec::from_iter(wide.to_floats().iter().zip(&weights).map(|(a, b)| a - b));
        // Even levels over -1..1 leave this much of a uniform value.
        let expected = 2.0 / f64::from(1 << bits) / 12f64.sqrt();
        assert!((dot(&errors, &errors) / 360.0).sqrt() < 1.05 * expected && !wide.values.contains(&i8::MIN), "{bits}");
    }
}
