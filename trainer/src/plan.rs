//! What each step trains on, and at what rates. All of it follows from the recipe.

use imrad_kernels::mix;

use crate::recipe::Recipe;

/// The examples of each step of one epoch. `sizes` has the tokens of each example.
pub fn epoch(recipe: &Recipe, sizes: &[usize], epoch: usize) -> Vec<Vec<usize>> {
    let mut order = Vec::from_iter(0..sizes.len());
    fastrand::Rng::with_seed(mix(recipe.seed, epoch as u64)).shuffle(&mut order);
    match recipe.batch_tokens {
        Some(limit) => runs(&order, sizes, limit).map(Vec::from).collect(),
        None => order.chunks(recipe.batch).map(Vec::from).collect(),
    }
}

/// Cuts `examples` into runs of at most `limit` tokens, or of one example that has more.
pub fn runs<'a>(mut examples: &'a [usize], sizes: &'a [usize], limit: usize) -> impl Iterator<Item = &'a [usize]> {
    std::iter::from_fn(move || {
        let mut tokens = 0;
        let fits = |&&example: &&usize| {
            tokens += sizes[example];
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
    fn runs_cover_the_examples() {
        assert_eq!(Vec::from_iter(runs(&[3, 2, 1, 0], &[4, 6, 20, 1], 10)), [&[3][..], &[2], &[1, 0]]);
    }

    #[test]
    fn an_epoch_by_tokens_has_each_example_once_in_a_new_order() {
        let (recipe, sizes) = (Recipe { batch_tokens: Some(100), ..Recipe::default() }, Vec::from_iter(1..=60));
        let steps = epoch(&recipe, &sizes, 0);
        assert!(steps.iter().all(|step| step.iter().map(|&example| sizes[example]).sum::<usize>() <= 100));
        assert_ne!(steps, epoch(&recipe, &sizes, 1));
        let mut examples = steps.concat();
        examples.sort();
        assert_eq!(examples, Vec::from_iter(0..60));
    }
}
