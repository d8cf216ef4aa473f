//! What the tasks share: an encoder that is made ready by the recipe, and the checkpoint around it.

use std::io::{self, Write};

use anyhow::{Context, Result, bail, ensure};
use imrad_model::checkpoint::{Calibration, Checkpoint, Config, Description, HeadConfig};
use imrad_model::document::Noise;
use imrad_model::encoder::EncoderConfig;
use imrad_model::tensors::Tensors;
use imrad_model::{Device, Loader, Tokenizer};
use imrad_text::language;

use crate::dictionary;
use crate::encoder::{Pretrained, draw_afresh, draw_places, narrow_embeddings, tokenizer_of};
use crate::recipe::Recipe;

/// Texts that tell the language of a data set.
const LANGUAGE_SAMPLE: usize = 200;

pub struct Base {
    pub recipe: Recipe,
    pub tokenizer: Tokenizer,
    pub description: Description,
    /// Where a head starts on a random encoder, in place of a random draw.
    pub priors: Tensors<'static>,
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
        let mut base = Self::with_vocabulary(recipe, head, labels, None)?;
        base.description.config.language = one_language(texts);
        Ok(base)
    }

    /// `tokenizer` is the data's own, for an encoder that has none.
    pub fn with_vocabulary(
        recipe: &Recipe,
        head: HeadConfig,
        labels: Vec<String>,
        tokenizer: Option<&str>,
    ) -> Result<Self> {
        let name = &recipe.encoder;
        let mut encoder = match (Pretrained::is_only_a_shape(name), &recipe.vocabulary, tokenizer) {
            (true, Some(vocabulary), _) => Pretrained::random(name, &tokenizer_of(vocabulary)?)?,
            (true, None, Some(tokenizer)) => Pretrained::random(name, &serde_json::from_str(tokenizer)?)?,
            (true, None, None) => {
                bail!("`{name}` has random weights and no tokenizer; add --set vocabulary=VOCAB.json")
            }
            (false, Some(_), _) => bail!("`vocabulary` is only for random weights, and {name} has its own"),
            (false, None, _) => Pretrained::find(name)?,
        };
        encoder.truncate(recipe.layers.unwrap_or(encoder.config.num_hidden_layers))?;
        let EncoderConfig { num_hidden_layers: layers, embedding_size: width, hidden_size, vocab_size, .. } =
            encoder.config;
        ensure!(recipe.frozen_layers <= Some(layers), "`frozen_layers` is more than the encoder's {layers} layers");
        let free = layers - recipe.frozen_layers.unwrap_or(0);
        ensure!(recipe.fresh_layers <= free, "`fresh_layers` is more than the {free} layers that are trained");
        let embedding_size = recipe.embedding.unwrap_or(width);
        let can_change = encoder.is_random() || (width == hidden_size && embedding_size < width);
        ensure!(
            embedding_size == width || can_change,
            "`embedding` can only narrow embeddings that are as wide as the layers; these are {width} and {hidden_size}"
        );
        let config =
            Config { encoder: EncoderConfig { embedding_size, ..encoder.config }, head, language: None, columns: None };
        let calibration = Calibration { temperature: 1.0 };
        Ok(Self {
            recipe: recipe.clone(),
            tokenizer: dictionary::tokenizer(&encoder.tokenizer)?.within(vocab_size),
            description: Description { config, labels, tokenizer: encoder.tokenizer.clone(), calibration },
            priors: Tensors::default(),
            encoder,
        })
    }

    pub fn is_random(&self) -> bool {
        self.encoder.is_random()
    }

    /// A random encoder gets no positions that it would never learn.
    pub fn forget_positions_from(&mut self, first: usize) {
        if self.encoder.is_random() {
            self.description.config.encoder.max_position_embeddings = first;
        }
    }

    pub fn layers(&self) -> usize {
        self.encoder.config.num_hidden_layers
    }

    /// The most tokens that the encoder takes at once.
    pub fn window(&self) -> usize {
        self.description.config.encoder.max_position_embeddings
    }

    pub fn noise<'a>(&self, keys: &'a [u64]) -> Option<Noise<'a>> {
        (self.recipe.dropout > 0.0).then_some(Noise { rate: self.recipe.dropout as f32, keys })
    }

    /// The model before training. `build` gets a loader for the encoder and one for the head.
    pub fn start<M>(&self, device: &Device, build: impl Fn(&Loader, &Loader) -> Result<M>) -> Result<M> {
        let mut tensors = self.encoder.tensors()?;
        if !self.encoder.has_head_of(&self.description) {
            tensors.0.retain(|name, _| name.starts_with("encoder.") || name.starts_with("detector."));
        }
        let config = &self.description.config.encoder;
        if self.encoder.is_random() {
            draw_places(&mut tensors, config);
            tensors.0.extend(self.priors.0.clone());
        } else if config.embedding_size != self.encoder.config.embedding_size {
            tensors.0.retain(|name, _| !name.starts_with("generator."));
            narrow_embeddings(&mut tensors, config.embedding_size)?;
        }
        for layer in self.layers() - self.recipe.fresh_layers..self.layers() {
            draw_afresh(&mut tensors, layer, self.recipe.seed);
        }
        let pretrained = Loader::new(tensors, device);
        let random = pretrained.clone().or_random(self.recipe.seed);
        let model = build(if self.encoder.is_random() { &random } else { &pretrained }, &random);
        model.with_context(|| format!("cannot load the encoder {}", self.recipe.encoder))
    }

    /// A sum of the labels, and of each example's tokens and the numbers that stand for its answers.
    pub fn fingerprint(&self, examples: impl Iterator<Item = impl Iterator<Item = u32>>) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(self.description.labels.join("\n").as_bytes());
        examples.for_each(|numbers| hasher.update(&Vec::from_iter(numbers.flat_map(u32::to_le_bytes))));
        hasher.finalize()
    }

    pub fn write_checkpoint(&self, tensors: Tensors, temperature: f64, out: &mut dyn Write) -> io::Result<()> {
        let calibration = Calibration { temperature: temperature as f32 };
        Checkpoint { description: Description { calibration, ..self.description.clone() }, tensors }.write(out)
    }
}

/// The language of the texts, if nearly all of a sample are in one.
fn one_language(texts: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let step = texts.len().div_ceil(LANGUAGE_SAMPLE);
    let found = Vec::from_iter(texts.step_by(step).filter_map(|text| language::detect(&text)));
    let common = |language: &&&str| 100 * found.iter().filter(|other| other == language).count() >= 97 * found.len();
    found.iter().find(common).map(|language| language.to_string())
}
