//! What each step trains on, and at what rates. All of it follows from the recipe.

use imrad_kernels::mix;

use crate::recipe::Recipe;

/// The order of a run's examples.
pub struct Plan<'a> {
    pub recipe: &'a Recipe,
    pub examples: usize,
    /// The tokens in an example.
    pub size: &'a dyn Fn(usize) -> usize,
}

impl Plan<'_> {
    pub fn steps(&self) -> usize {
        match self.recipe.is_streamed() {
            true => self.recipe.steps.unwrap_or((self.recipe.epochs * self.examples).div_ceil(self.recipe.batch)),
            false => (0..self.recipe.epochs).map(|epoch| self.epoch(epoch).len()).sum(),
        }
    }

    /// The examples of each step after the first `done`, and whether it ends an epoch.
    pub fn after(&self, done: usize) -> Box<dyn Iterator<Item = (bool, Vec<usize>)> + '_> {
        let (&Recipe { epochs, batch, seed, .. }, count) = (self.recipe, self.examples);
        if !self.recipe.is_streamed() {
            let ends = |epoch: Vec<Vec<usize>>| (0..epoch.len()).rev().map(|left| left == 0).zip(epoch);
            return Box::new((0..epochs).map(|epoch| self.epoch(epoch)).flat_map(ends).skip(done));
        }
        Box::new((done..self.steps()).map(move |step| {
            let (start, end) = (step * batch, (step + 1) * batch);
            (
                start / count < end / count,
                (start..end).map(|at| shuffled(at % count, count, mix(seed, (at / count) as u64))).collect(),
            )
        }))
    }

    fn epoch(&self, epoch: usize) -> Vec<Vec<usize>> {
        let mut order = Vec::from_iter(0..self.examples);
        fastrand::Rng::with_seed(mix(self.recipe.seed, epoch as u64)).shuffle(&mut order);
        match self.recipe.batch_tokens {
            Some(limit) => runs(&order, self.size, limit).map(Vec::from).collect(),
            None => order.chunks(self.recipe.batch).map(Vec::from).collect(),
        }
    }
}

/// What stands at `place` in a shuffle of `0..count`: a Feistel network, applied until its result is in range.
fn shuffled(place: usize, count: usize, key: u64) -> usize {
    let half = count.next_power_of_two().ilog2().div_ceil(2);
    let low = (1 << half) - 1;
    let round =
        |value: u64, round: u64| (value & low) << half | ((value >> half) ^ (mix(mix(key, round), value & low) & low));
    let values = std::iter::successors(Some(place as u64), |&value| Some((0..4).fold(value, round)));
    values.skip(1).find(|&value| value < count as u64).expect("a cycle comes back to its start") as usize
}

/// Cuts `examples` into runs of at most `limit` tokens, or of one example that has more.
pub fn runs(mut examples: &[usize], size: impl Fn(usize) -> usize, limit: usize) -> impl Iterator<Item = &[usize]> {
    std::iter::from_fn(move || {
        let mut tokens = 0;
        let fits = |&&example: &&usize| {
            tokens += size(example);
            tokens <= limit
        };
        examples.split_off(..examples.iter().take_while(fits).count().max(1))
    })
}

/// The share of the peak rate at `step`, which counts from 1: a linear rise, then a linear fall.
pub fn schedule(step: usize, steps: usize, warmup: f64) -> f64 {
    let rising = (warmup * steps as f64).round().max(1.0);
    (step as f64 / rising).min((steps + 1 - step) as f64 / (steps as f64 + 1.0 - rising))
}

/// Where a parameter is in the encoder: 0 for the embeddings, then from 1 for the layers.
fn depth(parameter: &str) -> Option<usize> {
    let layer = parameter.strip_prefix("encoder.")?.strip_prefix("layers.");
    Some(layer.and_then(|rest| rest.split('.').next()?.parse::<usize>().ok()).map_or(0, |index| index + 1))
}

pub fn peak_rate(recipe: &Recipe, layers: usize, parameter: &str) -> f64 {
    depth(parameter)
        .map_or(recipe.head_rate, |depth| recipe.encoder_rate * recipe.layer_decay.powi((layers - depth) as i32))
}

pub fn is_frozen(recipe: &Recipe, parameter: &str) -> bool {
    recipe.frozen_layers.zip(depth(parameter)).is_some_and(|(frozen, depth)| depth <= frozen)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_rises_to_its_peak_and_never_reaches_zero() {
        let rates = Vec::from_iter((1..=5).map(|step| schedule(step, 5, 0.4)));
        assert_eq!(rates, [0.5, 1.0, 0.75, 0.5, 0.25]);
        assert_eq!(schedule(1, 1, 0.0), 1.0);
    }

    #[test]
    fn rates_fall_from_the_top_layer_down() {
        let recipe = Recipe { encoder_rate: 8.0, head_rate: 100.0, layer_decay: 0.5, ..Recipe::default() };
        let names =
            ["head.classifier.bias", "encoder.layers.1.qkv.bias", "encoder.layers.0.qkv.bias", "encoder.words.weight"];
        assert_eq!(names.map(|name| peak_rate(&recipe, 2, name)), [100.0, 8.0, 4.0, 2.0]);
    }

    #[test]
    fn a_streamed_epoch_has_each_example_once_in_a_new_order() {
        for examples in [1, 2, 30, 64, 1001] {
            let recipe = Recipe { steps: Some(examples), batch: 2, ..Recipe::default() };
            let plan = Plan { recipe: &recipe, examples, size: &|_| 1 };
            assert!(plan.after(examples / 2).eq(plan.after(0).skip(examples / 2)));
            let mut order = Vec::from_iter(plan.after(0).flat_map(|(_, batch)| batch));
            let (first, second) = order.split_at_mut(examples);
            assert!(examples < 30 || (first != second && !first.is_sorted()));
            for epoch in [first, second] {
                epoch.sort();
                assert_eq!(epoch, Vec::from_iter(0..examples));
            }
        }
    }

    #[test]
    fn runs_cover_the_examples() {
        assert_eq!(
            Vec::from_iter(runs(&[3, 2, 1, 0], |example| [4, 6, 20, 1][example], 10)),
            [&[3][..], &[2], &[1, 0]]
        );
    }

    #[test]
    fn an_epoch_by_tokens_has_each_example_once_in_a_new_order() {
        let (recipe, sizes) = (Recipe { batch_tokens: Some(100), ..Recipe::default() }, Vec::from_iter(1..=60));
        let plan = Plan { recipe: &recipe, examples: 60, size: &|example| sizes[example] };
        let steps = plan.epoch(0);
        assert!(steps.iter().all(|step| step.iter().map(|&example| sizes[example]).sum::<usize>() <= 100));
        assert_ne!(steps, plan.epoch(1));
        let mut examples = steps.concat();
        examples.sort();
        assert_eq!(examples, Vec::from_iter(0..60));
    }
}
