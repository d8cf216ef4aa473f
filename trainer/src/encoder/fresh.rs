//! Weights that are drawn by a rule of their own, where the loader's would not do.

use std::f32::consts::{PI, TAU};

use imrad_kernels::mix;
use imrad_model::encoder::EncoderConfig;
use imrad_model::tensors::{Stored, Tensors};
use safetensors::Dtype;

/// Starts the positions of a random encoder as waves, and its types as zeros.
///
/// From random positions, a small run is spent before attention learns which tokens are neighbours.
pub fn draw_places(tensors: &mut Tensors, config: &EncoderConfig) {
    let EncoderConfig { embedding_size: width, max_position_embeddings: positions, type_vocab_size: types, .. } =
        *config;
    let wave = |index: usize| {
        let (position, column) = (index / width, index % width);
        let frequency = PI / 2.0 * (positions as f32).powf(-((column / 2 * 2) as f32) / width as f32);
        // As strong as the loader's token embeddings.
        (position as f32 * frequency + (column % 2) as f32 * PI / 2.0).sin() * (2.0 / 3.0 / width as f32).sqrt()
    };
    let tables = [("positions", Vec::from_iter((0..positions * width).map(wave))), ("types", vec![0.0; types * width])];
    for (name, values) in tables {
        tensors.0.insert(format!("encoder.{name}.weight"), Stored::owning(&values, vec![values.len() / width, width]));
    }
}

/// Gives a layer Xavier normal weights, no biases and plain layer norms, after Kim and Hwang.
pub fn draw_afresh(tensors: &mut Tensors, layer: usize, seed: u64) {
    let (prefix, mut random) = (format!("encoder.layers.{layer}."), fastrand::Rng::with_seed(mix(!seed, layer as u64)));
    for (name, stored) in tensors.0.iter_mut().filter(|(name, _)| name.starts_with(&prefix)) {
        let shape = stored.shape_of_values();
        let mut draw = || match shape[..] {
            [outputs, inputs] => {
                // Queries, keys and values are three matrices.
                let outputs = if name.contains(".qkv.") { outputs / 3 } else { outputs };
                let normal = (-2.0 * (1.0 - random.f32()).ln()).sqrt() * (TAU * random.f32()).cos();
                normal * (2.0 / (inputs + outputs) as f32).sqrt()
            }
            _ => f32::from(name.ends_with(".weight")),
        };
        let bytes = (0..shape.iter().product()).flat_map(|_| draw().to_le_bytes()).collect();
        *stored = Stored { dtype: Dtype::F32, shape, bytes };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fresh_layer_is_xavier_normal_and_the_others_are_as_they_were() {
        let old = vec![7.0; 300 * 100];
        let shapes = [
            ("qkv.weight", vec![300, 100]),
            ("output.weight", vec![100, 300]),
            ("qkv.bias", vec![30_000]),
            ("output_norm.weight", vec![30_000]),
        ];
        let named = |layer| {
            shapes
                .clone()
                .map(|(name, shape)| (format!("encoder.layers.{layer}.{name}"), Stored::from_floats(&old, shape)))
        };
        let mut tensors = Tensors([named(1), named(10)].concat().into_iter().collect());
        draw_afresh(&mut tensors, 1, 5);
        let moment = |name: &str, power| {
            tensors.0[&format!("encoder.layers.{name}")]
                .to_floats()
                .unwrap()
                .iter()
                .map(|value| value.powi(power))
                .sum::<f32>()
                / 3e4
        };
        for (name, variance) in [("1.qkv.weight", 2.0 / 200.0), ("1.output.weight", 2.0 / 400.0)] {
            assert!(moment(name, 1).abs() < 0.002 && (moment(name, 2) / variance - 1.0).abs() < 0.03);
            assert!((moment(name, 4) / variance.powi(2) - 3.0).abs() < 0.2, "a normal's kurtosis is 3");
        }
        assert_eq!(
            [moment("1.qkv.bias", 2), moment("1.output_norm.weight", 1), moment("10.qkv.weight", 1)],
            [0.0, 1.0, 7.0]
        );
    }
}
