//! Replaced token detection, after Clark et al., "ELECTRA: Pre-training Text Encoders as Discriminators Rather Than
//! Generators".

use burn::module::{Module, Param};
use burn::tensor::activation::log_sigmoid;
use burn::tensor::{Tensor, TensorData};
use imrad_kernels::Precision;
use imrad_kernels::rows::ranges;

use crate::checkpoint::{Config, HeadConfig};
use crate::document::Noise;
use crate::encoder::{Encoder, EncoderConfig, Layer, Pass, Sequences, through_layers};
use crate::layers::{LayerNorm, Linear};
use crate::loader::{Loader, Start};
use crate::{Error, ops};

/// A discriminator, and a generator that shares its embeddings.
#[derive(Module, Debug)]
pub struct Electra {
    encoder: Encoder,
    detector: Detector,
    generator: Generator,
}

#[derive(Module, Debug)]
struct Detector {
    dense: Linear,
    classifier: Linear,
}

#[derive(Module, Debug)]
struct Generator {
    projection: Option<Linear>,
    layers: Vec<Layer>,
    dense: Linear,
    norm: LayerNorm,
    /// Of the output layer, whose weights are the token embeddings.
    bias: Param<Tensor<1>>,
}

/// Records end to end, with the chances of one step.
#[derive(Default)]
pub struct Masked {
    /// The original tokens.
    pub ids: Vec<u32>,
    pub lengths: Vec<usize>,
    /// The places in `ids` that are masked, in order, and at least one in each record.
    pub places: Vec<u32>,
    /// For each place, a number in 0..1 that picks its sample.
    pub draws: Vec<f32>,
}

/// Each loss is the sum of each record's mean.
pub struct Losses {
    pub generator: Tensor<1>,
    pub discriminator: Tensor<1>,
    /// Masked tokens that were the generator's likeliest.
    pub restored: usize,
    /// Samples that differ from the original.
    pub replaced: usize,
    /// Tokens that the discriminator took to be replaced, and those of them that were.
    pub flagged: usize,
    pub caught: usize,
}

impl Electra {
    /// Takes the encoder from one loader and the rest from another, which may draw it afresh.
    pub fn from_parts(encoder: &Loader, rest: &Loader, config: &Config) -> Result<Self, Error> {
        let HeadConfig::Detection { generator_width } = config.head else {
            return Err(config.head.is_not_for("pre-training"));
        };
        let (full, detector, generator) = (&config.encoder, rest.at("detector"), rest.at("generator"));
        let small = narrowed(full, generator_width);
        let (projection, layers) = Layer::load_all(&generator, &small)?;
        Ok(Self {
            encoder: Encoder::load(encoder.at("encoder"), full)?,
            detector: Detector {
                dense: Linear::load(detector.at("dense"), full.hidden_size, full.hidden_size)?,
                classifier: Linear::load(detector.at("classifier"), full.hidden_size, 1)?,
            },
            generator: Generator {
                projection,
                layers,
                dense: Linear::load(generator.at("dense"), small.hidden_size, full.embedding_size)?,
                norm: LayerNorm::load(generator.at("norm"), full.embedding_size, full.layer_norm_eps)?,
                bias: generator.float("bias", [full.vocab_size], Start::Constant(0.0))?,
            },
        })
    }

    /// `mask` is the id of `[MASK]`, and `noise` has a key for each record.
    pub fn losses(&self, batch: &Masked, mask: u32, precision: Precision, noise: Option<Noise>) -> Losses {
        let Masked { ids: originals, lengths, places, draws } = batch;
        let pass = |site| Pass::over_rows(lengths.iter().copied(), site, precision, noise);
        let mut ids = originals.clone();
        places.iter().for_each(|&place| ids[place as usize] = mask);
        let logits = self.restore(Sequences::new(&ids, lengths), places, &pass(0));
        let targets = Vec::from_iter(places.iter().map(|&place| originals[place as usize]));
        let picks = ops::sample(logits.clone().without_autodiff(), draws);
        places.iter().zip(&picks).for_each(|(&place, [sample, _])| ids[place as usize] = *sample);

        let states = self.encoder.forward(Sequences::new(&ids, lengths), &pass(1));
        let verdicts = self.detector.classifier.forward(self.detector.dense.forward_gelu(states, precision), precision);
        let replaced = Vec::from_iter(ids.iter().zip(originals).map(|(id, original)| id != original));
        let flagged = Vec::from_iter(verdicts.to_data().iter::<f32>().map(|logit| logit > 0.0));

        let device = verdicts.device();
        let column = |values: Vec<f32>| {
            let shape = [values.len(), 1];
            Tensor::<2>::from_data(TensorData::new(values, shape), &device)
        };
        let shares =
            |counts: &[usize]| column(counts.iter().flat_map(|&count| vec![1.0 / count as f32; count]).collect());
        let before = |row: usize| places.partition_point(|&place| (place as usize) < row);
        let masks = Vec::from_iter(ranges(lengths).map(|rows| before(rows.end) - before(rows.start)));
        let signs = column(replaced.iter().map(|&replaced| if replaced { 1.0 } else { -1.0 }).collect());
        Losses {
            generator: (ops::surprisal(logits, &targets) * shares(&masks)).sum(),
            discriminator: -(log_sigmoid(verdicts * signs) * shares(lengths)).sum(),
            restored: picks.iter().zip(&targets).filter(|([_, likeliest], target)| likeliest == *target).count(),
            replaced: replaced.iter().filter(|&&replaced| replaced).count(),
            flagged: flagged.iter().filter(|&&flagged| flagged).count(),
            caught: replaced.iter().zip(&flagged).filter(|&(&replaced, &flagged)| replaced && flagged).count(),
        }
    }

    /// The generator's logits, `[places, vocabulary]`.
    fn restore(&self, masked: Sequences, places: &[u32], pass: &Pass) -> Tensor<2> {
        let Generator { projection, layers, dense, norm, bias } = &self.generator;
        let states = through_layers(self.encoder.embed(masked, pass), projection, layers, masked, pass);
        let x = dense.forward_gelu(ops::lookup(states, places), pass.precision);
        // Beside the right word's gradient, int16 would round those of a whole vocabulary's unlikely words to zero.
        let precision = if pass.precision == Precision::Int16 { Precision::F32 } else { pass.precision };
        ops::linear(norm.forward(x.clone(), x.zeros_like()), self.encoder.words(), bias.val(), false, precision)
    }
}

/// The generator's sizes. It has at least one head, and heads of the discriminator's size where they fit.
fn narrowed(full: &EncoderConfig, width: f64) -> EncoderConfig {
    let share = |size: usize| ((size as f64 * width).round() as usize).max(1);
    let heads = share(full.num_attention_heads);
    EncoderConfig {
        hidden_size: share(full.hidden_size).next_multiple_of(heads),
        num_attention_heads: heads,
        intermediate_size: share(full.intermediate_size),
        ..full.clone()
    }
}
