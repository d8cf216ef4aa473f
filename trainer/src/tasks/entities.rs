//! The entities of a text, after Kim and Hwang, "Performance Improvement of the NER Task in SciERC dataset".

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use burn::tensor::Tensor;
use imrad_model::checkpoint::HeadConfig;
use imrad_model::entities::{Candidates, EntityModel, SpanConfig, guesses};
use imrad_model::{Device, EntityFinder, Loader};
use rayon::prelude::*;

use super::{Base, Counts, Evaluation, Findings, Task, cross_entropy, like};
use crate::data::entities::{self, Annotated, Mention};
use crate::data::labels;
use crate::ensemble::{Ensemble, compare};
use crate::recipe::Recipe;
use crate::scores::spans::SpanScores;
use crate::scores::{self, Prediction};
use crate::{report, run};

/// Divides a text's loss, to make it about the loss for each entity of an abstract.
const USUAL_ENTITIES: f32 = 16.0;
/// Training texts that settle the spans, and that a report scores when there is no dev set.
const SAMPLE: usize = 500;
/// The longest span that the data can ask for.
const LONGEST: usize = 48;

struct Example {
    candidates: Candidates,
    spans: usize,
    /// A span, a type and its probability. What is left of each span's is for no entity.
    targets: Vec<(usize, usize, f32)>,
}

pub struct Entities {
    base: Base,
    train: Vec<Example>,
    dev: Vec<Example>,
    /// The model's types, and then those that only the dev set has.
    types: Vec<String>,
    /// The dev set, or else the start of the training set.
    reviewed: Vec<Annotated>,
    test: Vec<Annotated>,
}

impl Entities {
    pub fn prepare(recipe: &Recipe) -> Result<Self> {
        let [train, dev, test] = [&recipe.train, &recipe.dev, &recipe.test].map(|sources| entities::read_all(sources));
        let (mut train, dev, test) = (train?, dev?, test?);
        train.truncate(recipe.limit.unwrap_or(usize::MAX));
        let known = entities::types(&train).context("in the training data")?;
        let types = labels::and_unknown(&known, entities::types(&dev)?).context("in the dev data")?;
        labels::and_unknown(&known, entities::types(&test)?).context("in the test data")?;

        let widest = SpanConfig { units: recipe.span_units, longest: LONGEST, within_words: true };
        let mut base = Base::new(recipe, HeadConfig::Spans(widest), known, train.iter().map(|item| item.text.clone()))?;
        let config = fit_spans(&base, widest, &train)?;
        base.description.config.head = HeadConfig::Spans(config);
        let examples =
            |texts: &[Annotated]| texts.par_iter().map(|item| example(&base, config, item)).collect::<Result<Vec<_>>>();
        let (mut train_examples, dev_examples) = (examples(&train)?, examples(&dev)?);
        train_examples.retain(|example| example.spans > 0);
        let found = train_examples.iter().flat_map(|example| &example.targets).filter(|target| target.2 > 0.5).count();
        let all = train.iter().flat_map(Annotated::entities).count();
        if 20 * found < 19 * all {
            eprintln!("warning: {} of {all} entities cross a sentence's end, or are over `longest_span`", all - found);
        }
        train.truncate(SAMPLE);
        Ok(Self {
            base,
            train: train_examples,
            dev: dev_examples,
            types,
            reviewed: if dev.is_empty() { train } else { dev },
            test,
        })
    }

    fn logits(&self, model: &EntityModel, examples: &[&Example], keys: Option<&[u64]>) -> Tensor<2> {
        let texts = Vec::from_iter(examples.iter().map(|example| &example.candidates));
        model.forward(&texts, self.base.recipe.arithmetic(), keys.and_then(|keys| self.base.noise(keys)))
    }
}

/// The fewest spans that hold 99 in 100 of the entities that any could.
fn fit_spans(base: &Base, widest: SpanConfig, train: &[Annotated]) -> Result<SpanConfig> {
    let lengths = |within_words| {
        let mut lengths = Vec::new();
        for item in train.iter().step_by(train.len().div_ceil(SAMPLE)) {
            let config = SpanConfig { within_words, ..widest };
            let candidates = Candidates::new(&item.text, &base.tokenizer, base.window(), config)?;
            let wanted = by_span(item.entities());
            lengths.extend(candidates.spans().filter(|span| wanted.contains_key(&span.bytes)).map(|span| span.units()));
        }
        lengths.sort();
        anyhow::Ok(lengths)
    };
    let (in_words, in_tokens) = (lengths(false)?, lengths(true)?);
    let within_words = 100 * in_words.len() < 99 * in_tokens.len();
    let lengths = if within_words { in_tokens } else { in_words };
    let enough =
        lengths.get(lengths.len() * 99 / 100).context("no entity starts and ends where the encoder's tokens do")?;
    Ok(SpanConfig { longest: base.recipe.longest_span.unwrap_or(*enough), within_words, ..widest })
}

fn by_span<'a>(mentions: impl Iterator<Item = &'a Mention>) -> HashMap<&'a Range<usize>, Vec<&'a Mention>> {
    let mut spans = HashMap::<_, Vec<_>>::new();
    mentions.for_each(|mention| spans.entry(&mention.bytes).or_default().push(mention));
    spans
}

fn example(base: &Base, config: SpanConfig, item: &Annotated) -> Result<Example> {
    let candidates = Candidates::new(&item.text, &base.tokenizer, base.window(), config)?;
    let (wanted, mut targets) = (by_span(item.mentions.iter()), Vec::new());
    for (index, span) in candidates.spans().enumerate() {
        let Some(mentions) = wanted.get(&span.bytes) else { continue };
        // A span with two types has half of each.
        let sum = mentions.iter().map(|mention| mention.probability).sum::<f32>().max(1.0);
        let kind = |mention: &Mention| base.description.labels.iter().position(|known| *known == mention.kind);
        targets.extend(mentions.iter().filter_map(|mention| Some((index, kind(mention)?, mention.probability / sum))));
    }
    Ok(Example { spans: candidates.spans().count(), candidates, targets })
}

impl Task for Entities {
    type Model = EntityModel;

    const SCORE: &str = "F1";

    fn base(&self) -> &Base {
        &self.base
    }

    fn model(&self, encoder: &Loader, head: &Loader) -> Result<EntityModel> {
        Ok(EntityModel::from_parts(encoder, head, &self.base.description)?)
    }

    fn examples(&self) -> usize {
        self.train.len()
    }

    fn size(&self, example: usize) -> usize {
        self.train[example].candidates.document.tokens()
    }

    fn fingerprint(&self) -> u32 {
        self.base.fingerprint(self.train.iter().map(|example| {
            let targets =
                example.targets.iter().flat_map(|&(span, kind, share)| [span as u32, kind as u32, share.to_bits()]);
            example.candidates.document.ids().chain(targets)
        }))
    }

    fn loss(&self, model: &EntityModel, examples: &[usize], keys: &[u64], _: &mut Counts) -> Tensor<1> {
        let examples = Vec::from_iter(examples.iter().map(|&index| &self.train[index]));
        let (types, mut weights) = (self.base.description.labels.len(), Vec::new());
        for example in &examples {
            let first = weights.len();
            weights.resize(first + example.spans * (types + 1), 0.0);
            weights[first..].chunks_mut(types + 1).for_each(|row| row[types] = 1.0 / USUAL_ENTITIES);
            for &(span, kind, probability) in &example.targets {
                let row = &mut weights[first + span * (types + 1)..];
                row[kind] += probability / USUAL_ENTITIES;
                row[types] -= probability / USUAL_ENTITIES;
            }
        }
        let logits = self.logits(model, &examples, Some(keys));
        cross_entropy(logits.clone(), like(&logits, weights))
    }

    fn evaluate(&self, model: &EntityModel) -> Option<Evaluation> {
        if self.dev.is_empty() {
            return None;
        }
        let (types, mut spans) = (self.base.description.labels.len(), Vec::new());
        for example in self.dev.iter().filter(|example| example.spans > 0) {
            let mut truths = vec![types; example.spans];
            example.targets.iter().filter(|target| target.2 >= 0.5).for_each(|&(span, kind, _)| truths[span] = kind);
            spans.extend(Prediction::of_rows(
                &Vec::from_iter(self.logits(model, &[example], None).into_data().iter()),
                truths,
            ));
        }
        let (temperature, mut rest) = (scores::best_temperature(&spans), spans.iter());
        let compared = self.dev.iter().zip(&self.reviewed).map(|(example, item)| {
            let logits = rest.by_ref().take(example.spans).flat_map(|span| &span.logits);
            let logits = Vec::from_iter(logits.map(|logit| logit / temperature as f32));
            compare(item, guesses(example.candidates.spans(), &logits, types), &self.types)
        });
        let score = SpanScores::new(&Vec::from_iter(compared), &self.types).f1;
        let loss = scores::loss(&spans, 1.0) * spans.len() as f64 / self.dev.len() as f64 / f64::from(USUAL_ENTITIES);
        Some(Evaluation { score, loss, temperature })
    }

    fn assess(&self, checkpoint: &Path, device: &Device) -> Result<Findings> {
        let model = Ensemble::new(vec![EntityFinder::new(run::open(checkpoint)?, device)?])?;
        let name = if self.dev.is_empty() { "Some of the training set" } else { "Dev" };
        let reviewed = report::of_entities(name, &model.assess(&self.reviewed)?);
        let test = (!self.test.is_empty()).then(|| model.assess(&self.test)).transpose()?;
        let html = maud::html! { (reviewed) @if let Some(test) = &test { (report::of_entities("Test", test)) } };
        Ok(Findings { test_score: test.map(|test| test.f1), html })
    }
}
