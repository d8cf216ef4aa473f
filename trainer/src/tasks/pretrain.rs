//! Replaced token detection on shards of tokens, after Clark et al. and Jang et al.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::tensor::Tensor;
use imrad_corpus::shards::Shards;
use imrad_corpus::tokenizer::{are_alike, size};
use imrad_model::checkpoint::HeadConfig;
use imrad_model::pretraining::{Electra, Masked};
use imrad_model::tensors::{Stored, Tensors};
use imrad_model::{Device, Loader};

use super::{Base, Counts, Evaluation, Findings, Task};
use crate::data::Source;
use crate::recipe::Recipe;
use crate::report;

/// The most records of the dev set that are scored, spread evenly over it.
const DEV_RECORDS: usize = 1024;
/// The most records whose tokens are counted, likewise.
const COUNTED_RECORDS: usize = 8192;

pub struct Pretrain {
    base: Base,
    train: Records,
    dev: Records,
    mask: u32,
}

/// The records of several folders of shards, numbered through.
struct Records(Vec<Shards>);

impl Records {
    fn open(sources: &[Source]) -> Result<Self> {
        sources.iter().map(|source| Shards::open(&source.fetch()?)).collect::<Result<_>>().map(Self)
    }

    fn len(&self) -> usize {
        self.0.iter().map(|shards| shards.index.records).sum()
    }

    /// The output biases that would be right with no other knowledge.
    ///
    /// Left to learn these through its layers, a random model gives every token the same state, and may never recover.
    fn priors(&self, vocab_size: usize, mask_rate: f32) -> Tensors<'static> {
        let mut counts = vec![1f32; vocab_size];
        for (shards, number) in
            (0..self.len()).step_by(self.len().div_ceil(COUNTED_RECORDS)).map(|number| self.find(number))
        {
            shards.record(number).into_iter().for_each(|id| counts[id as usize] += 1.0);
        }
        let mean = counts.iter().sum::<f32>() / vocab_size as f32;
        let logits = Vec::from_iter(counts.iter().map(|count| (count / mean).ln()));
        let replaced = (mask_rate / (1.0 - mask_rate).max(0.01)).ln();
        let biases = [("generator.bias", logits), ("detector.classifier.bias", vec![replaced])];
        Tensors(biases.map(|(name, values)| (name.into(), Stored::owning(&values, vec![values.len()]))).into())
    }

    fn find(&self, mut number: usize) -> (&Shards, usize) {
        for shards in &self.0 {
            match number.checked_sub(shards.index.records) {
                Some(rest) => number = rest,
                None => return (shards, number),
            }
        }
        unreachable!("the plan numbers only the records that there are")
    }
}

impl Pretrain {
    pub fn prepare(recipe: &Recipe) -> Result<Self> {
        ensure!(recipe.test.is_empty(), "pre-training has no test score; give held-out shards with --dev");
        let (train, dev) = (Records::open(&recipe.train)?, Records::open(&recipe.dev)?);
        let all = || train.0.iter().chain(&dev.0);
        let longest = all().map(|shards| shards.index.length).max().unwrap_or_default();
        let head = HeadConfig::Detection { generator_width: recipe.generator_width };
        let mut base = Base::with_vocabulary(recipe, head, Vec::new(), Some(&train.0[0].tokenizer))?;
        let window = base.window();
        ensure!(
            longest <= window,
            "the records have {longest} tokens, and the encoder takes {window}; pack with --length {window}"
        );
        base.forget_positions_from(longest);
        let own = serde_json::from_str(&base.description.tokenizer)?;
        let (pieces, embeddings) = (size(&own), base.description.config.encoder.vocab_size);
        ensure!(pieces <= embeddings, "the tokenizer has {pieces} pieces, and the encoder only {embeddings}");
        for shards in all() {
            ensure!(
                are_alike(&serde_json::from_str(&shards.tokenizer)?, &own),
                "some shards have another vocabulary than the encoder's; pack them with the encoder as --vocab"
            );
        }
        let mask = base.tokenizer.id("[MASK]").context("pre-training masks tokens")?;
        if base.is_random() {
            base.priors = train.priors(embeddings, recipe.mask_rate as f32);
        }
        Ok(Self { base, train, dev, mask })
    }

    /// Each record's masks and samples come from its key alone.
    fn masked(&self, records: &Records, numbers: &[usize], keys: &[u64]) -> Masked {
        let (mut batch, tokenizer) = (Masked::default(), &self.base.tokenizer);
        for (&number, &key) in numbers.iter().zip(keys) {
            let (ids, mut random) = (records.find(number), fastrand::Rng::with_seed(key));
            let ids = ids.0.record(ids.1);
            let is_word = |&place: &usize| ![tokenizer.opener, tokenizer.separator].contains(&ids[place]);
            let mut places = Vec::from_iter((0..ids.len()).filter(is_word));
            random.shuffle(&mut places);
            places.truncate(((places.len() as f64 * self.base.recipe.mask_rate).round() as usize).max(1));
            places.sort();
            batch.draws.extend(places.iter().map(|_| random.f32()));
            batch.places.extend(places.iter().map(|place| (batch.ids.len() + place) as u32));
            batch.lengths.push(ids.len());
            batch.ids.extend(ids);
        }
        batch
    }

    fn weighted_loss(&self, model: &Electra, batch: &Masked, keys: Option<&[u64]>, counts: &mut Counts) -> Tensor<1> {
        let recipe = &self.base.recipe;
        let losses = model.losses(batch, self.mask, recipe.arithmetic(), keys.and_then(|keys| self.base.noise(keys)));
        let sums = [&losses.generator, &losses.discriminator].map(|sum| sum.clone().into_scalar::<f32>());
        let tokens =
            [batch.lengths.len(), batch.places.len(), losses.restored, losses.replaced, losses.flagged, losses.caught];
        counts
            .iter_mut()
            .zip(sums.into_iter().chain(tokens.map(|count| count as f32)))
            .for_each(|(total, own)| *total += own);
        losses.generator + losses.discriminator * recipe.detection_weight
    }
}

impl Task for Pretrain {
    type Model = Electra;

    const SCORE: &str = "F1 on replaced tokens";

    fn base(&self) -> &Base {
        &self.base
    }

    fn model(&self, encoder: &Loader, rest: &Loader) -> Result<Electra> {
        Ok(Electra::from_parts(encoder, rest, &self.base.description.config)?)
    }

    fn examples(&self) -> usize {
        self.train.len().min(self.base.recipe.limit.unwrap_or(usize::MAX))
    }

    fn size(&self, example: usize) -> usize {
        self.train.find(example).0.index.length
    }

    fn fingerprint(&self) -> u32 {
        crc32fast::hash(&Vec::from_iter(self.train.0.iter().flat_map(|shards| shards.checksum().to_le_bytes())))
    }

    fn loss(&self, model: &Electra, examples: &[usize], keys: &[u64], counts: &mut Counts) -> Tensor<1> {
        self.weighted_loss(model, &self.masked(&self.train, examples, keys), Some(keys), counts)
    }

    fn measures(
        &[generator, discriminator, records, masked, restored, replaced, flagged, caught]: &Counts,
    ) -> Vec<(&'static str, f32)> {
        vec![
            ("generator_loss", generator / records),
            ("discriminator_loss", discriminator / records),
            ("generator_accuracy", restored / masked.max(1.0)),
            ("discriminator_precision", caught / flagged.max(1.0)),
            ("discriminator_recall", caught / replaced.max(1.0)),
        ]
    }

    fn evaluate(&self, model: &Electra) -> Option<Evaluation> {
        let step = Some(self.dev.len().div_ceil(DEV_RECORDS)).filter(|&step| step > 0)?;
        let (numbers, mut counts) = (Vec::from_iter((0..self.dev.len()).step_by(step)), Counts::default());
        let losses = numbers.chunks(8).map(|numbers| {
            let batch = self.masked(&self.dev, numbers, &Vec::from_iter(numbers.iter().map(|&number| number as u64)));
            self.weighted_loss(model, &batch, None, &mut counts).into_scalar::<f64>()
        });
        let loss = losses.sum::<f64>() / numbers.len() as f64;
        let [.., replaced, flagged, caught] = counts.map(f64::from);
        Some(Evaluation { score: 200.0 * caught / (replaced + flagged).max(1.0), loss, temperature: 1.0 })
    }

    fn assess(&self, checkpoint: &Path, _: &Device) -> Result<Findings> {
        let [generator, discriminator, accuracy, precision, recall] =
            [0, 1, 2, 3, 4].map(|index| Self::measures(&Counts::default())[index].0);
        let charts = [
            ("Generator's loss", &[generator][..]),
            ("Discriminator's loss", &[discriminator]),
            ("Shares of tokens", &[accuracy, precision, recall]),
        ];
        Ok(Findings {
            test_score: None,
            html: report::of_measures(checkpoint.parent().unwrap_or(checkpoint), &charts)?,
        })
    }
}
