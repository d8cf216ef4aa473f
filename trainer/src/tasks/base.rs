//! What the tasks share: an encoder that is made ready by the recipe, and the checkpoint around it.

use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use imrad_kernels::mix;
use imrad_model::checkpoint::{Calibration, Checkpoint, Config, Description, HeadConfig};
use imrad_model::document::{Document, Noise};
use imrad_model::tensors::{Stored, Tensors};
use imrad_model::{Device, Loader, Tokenizer};
use imrad_text::language;
use safetensors::Dtype;

use crate::encoder::Pretrained;
use crate::recipe::Recipe;

/// Texts that tell the language of a data set.
const LANGUAGE_SAMPLE: usize = 200;

pub struct Base {
    pub recipe: Recipe,
    pub tokenizer: Tokenizer,
    pub description: Description,
    encoder: Pretrained,
}

impl Base {
    /// `texts` gives each text of the training set.
    pub fn new(
        recipe: &Recipe,
        head: HeadConfig,
        labels: Vec<String>,
        texts: impl ExactSizeIterator<Item = String>,
    ) -> Result<Self> {
        let mut encoder = Pretrained::find(&recipe.encoder)?;
        encoder.truncate(recipe.layers.unwrap_or(encoder.config.num_hidden_layers))?;
        let layers = encoder.config.num_hidden_layers;
        ensure!(recipe.frozen_layers <= Some(layers), "`frozen_layers` is more than the encoder's {layers} layers");
        let free = layers - recipe.frozen_layers.unwrap_or(0);
        ensure!(recipe.fresh_layers <= free, "`fresh_layers` is more than the {free} layers that are trained");
        let config = Config { encoder: encoder.config.clone(), head, language: one_language(texts) };
        let calibration = Calibration { temperature: 1.0 };
        Ok(Self {
            recipe: recipe.clone(),
            tokenizer: Tokenizer::new(&encoder.tokenizer, encoder.config.vocab_size)?,
            description: Description { config, labels, tokenizer: encoder.tokenizer.clone(), calibration },
            encoder,
        })
    }

    pub fn layers(&self) -> usize {
        self.encoder.config.num_hidden_layers
    }

    /// The most tokens that the encoder takes at once.
    pub fn window(&self) -> usize {
        self.encoder.config.max_position_embeddings
    }

    pub fn noise<'a>(&self, keys: &'a [u64]) -> Option<Noise<'a>> {
        (self.recipe.dropout > 0.0).then_some(Noise { rate: self.recipe.dropout as f32, keys })
    }

    /// The model before training. `build` gets a loader for the encoder and one for the head.
    pub fn start<M>(&self, device: &Device, build: impl Fn(&Loader, &Loader) -> Result<M>) -> Result<M> {
        let mut tensors = self.encoder.tensors()?;
        for layer in self.layers() - self.recipe.fresh_layers..self.layers() {
            draw_afresh(&mut tensors, layer, self.recipe.seed);
        }
        let pretrained = Loader::new(tensors, device);
        let model = build(&pretrained, &pretrained.clone().or_random(self.recipe.seed));
        model.with_context(|| format!("cannot load the encoder {}", self.recipe.encoder))
    }

    /// A sum of the labels, and of each example's tokens and the numbers that stand for its answers.
    pub fn fingerprint<'a>(&self, examples: impl Iterator<Item = (&'a Document, impl Iterator<Item = u32>)>) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(self.description.labels.join("\n").as_bytes());
        for (document, answers) in examples {
            let ids = document.windows().iter().flat_map(|window| window.ids.iter().copied());
            hasher.update(&Vec::from_iter(ids.chain(answers).flat_map(u32::to_le_bytes)));
        }
        hasher.finalize()
    }

    pub fn write_checkpoint(&self, tensors: Tensors, temperature: f64, out: &mut dyn Write) -> io::Result<()> {
        let calibration = Calibration { temperature: temperature as f32 };
        Checkpoint { description: Description { calibration, ..self.description.clone() }, tensors }.write(out)
    }
}

/// Gives a layer Xavier normal weights, no biases and plain layer norms, after Kim and Hwang.
fn draw_afresh(tensors: &mut Tensors, layer: usize, seed: u64) {
    let (prefix, mut random) = (format!("encoder.layers.{layer}."), fastrand::Rng::with_seed(mix(!seed, layer as u64)));
    for (name, stored) in tensors.0.iter_mut().filter(|(name, _)| name.starts_with(&prefix)) {
        let mut draw = || match stored.shape[..] {
            [outputs, inputs] => {
                // Queries, keys and values are three matrices.
                let outputs = if name.contains(".qkv.") { outputs / 3 } else { outputs };
                let normal = (-2.0 * (1.0 - random.f32()).ln()).sqrt() * (std::f32::consts::TAU * random.f32()).cos();
                normal * (2.0 / (inputs + outputs) as f32).sqrt()
            }
            _ => f32::from(name.ends_with(".weight")),
        };
        let bytes = (0..stored.shape.iter().product()).flat_map(|_| draw().to_le_bytes()).collect();
        *stored = Stored { dtype: Dtype::F32, shape: stored.shape.clone(), bytes };
    }
}

/// The language of the texts, if nearly all of a sample are in one.
fn one_language(texts: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let step = texts.len().div_ceil(LANGUAGE_SAMPLE);
    let found = Vec::from_iter(texts.step_by(step).filter_map(|text| language::detect(&text)));
    let common = |language: &&&str| 100 * found.iter().filter(|other| other == language).count() >= 97 * found.len();
    found.iter().find(common).map(|language| language.to_string())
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
