//! The training loop. Each step depends only on the recipe and the state before it.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use burn::module::Module;
use imrad_kernels::adamw::Step;
use imrad_kernels::mix;
use imrad_model::Device;
use imrad_model::Loader;
use imrad_model::ops::is_cpu;
use imrad_model::tensors::Snapshot;
use serde_json::json;

use crate::optimizer::{AdamW, Gradient};
use crate::progress;
use crate::recipe::Recipe;
use crate::run::{Outcome, Run};
use crate::tasks::Task;

pub fn fit<T: Task>(task: T, recipe: &Recipe, folder: &Path, device: &Device) -> Result<Outcome> {
    let tracked = device.clone().autodiff();
    // An encoder that will not load should leave no run behind.
    let fresh = (!folder.join(crate::run::STATE).exists()).then(|| task.start(&tracked)).transpose()?;
    let mut run = Run::open(folder, recipe, task.fingerprint())?;
    if let Some(outcome) = run.finished()? {
        return Ok(outcome);
    }
    let saved = run.restore(|mut tensors| {
        let optimizer = AdamW::take(&mut tensors, device)?;
        Ok((task.load(&Loader::new(tensors, &tracked))?, optimizer))
    })?;
    let fresh = fresh.map(|model| ((model, AdamW::default()), Outcome::default()));
    let ((mut model, mut optimizer), mut outcome) = saved.or(fresh).expect("a saved state or a fresh model");

    // Small passes cost a CPU nothing, and keep its memory down. A GPU needs large ones to be busy.
    let pass_tokens = recipe.pass_tokens.unwrap_or(if is_cpu(device) { 1280 } else { 8192 });
    let sizes = task.sizes();
    let steps_in_epoch = sizes.len().div_ceil(recipe.batch);
    let steps = recipe.epochs * steps_in_epoch;
    let bar = progress::bar("steps", Some(steps)).with_position(outcome.steps as u64);
    bar.reset_eta();
    let (mut order, mut saved_at) = (Vec::new(), Instant::now());
    while outcome.steps < steps {
        let started = Instant::now();
        let (epoch, place, step) = (outcome.steps / steps_in_epoch, outcome.steps % steps_in_epoch, outcome.steps + 1);
        if place == 0 || order.is_empty() {
            order = Vec::from_iter(0..sizes.len());
            fastrand::Rng::with_seed(mix(recipe.seed, epoch as u64)).shuffle(&mut order);
        }
        let batch = order.chunks(recipe.batch).nth(place).expect("a step of the epoch");

        let (mut gradient, mut loss) = (Gradient::default(), 0.0);
        for examples in passes(batch, &sizes, pass_tokens) {
            let keys =
                Vec::from_iter(examples.iter().map(|&example| mix(mix(!recipe.seed, step as u64), example as u64)));
            let share = task.loss(&model, examples, &keys) / batch.len() as f32;
            gradient.add(&model, &share);
            loss += share.into_scalar::<f64>();
        }
        let norm = gradient.norm();
        ensure!(
            loss.is_finite() && norm.is_finite(),
            "the loss or its gradient is not a number at step {step}; try lower rates. What {} holds is from before that",
            folder.display()
        );
        let schedule = schedule(step, steps, recipe.warmup);
        model = optimizer.step(model, gradient, &|name, rank| Step {
            rate: (schedule * if name.starts_with("encoder.") { recipe.encoder_rate } else { recipe.head_rate }) as f32,
            // Biases and layer norms do not decay.
            decay: if rank > 1 { recipe.weight_decay as f32 } else { 0.0 },
            betas: [0.9, 0.999],
            epsilon: 1e-8,
            gradient_scale: (recipe.clip / norm).min(1.0) as f32,
            number: step,
        });

        outcome.steps = step;
        outcome.tokens += batch.iter().map(|&example| sizes[example]).sum::<usize>();
        outcome.seconds += started.elapsed().as_secs_f64();
        run.log(json!({ "step": step, "loss": loss, "gradient_norm": norm, "schedule": schedule }))?;
        bar.set_message(format!("loss {loss:.3}, {:.0} tokens/s", outcome.tokens as f64 / outcome.seconds));
        bar.inc(1);

        if step == steps || step % recipe.evaluate_every.unwrap_or(steps_in_epoch) == 0 {
            let evaluation = task.evaluate(&model.valid());
            if let Some(dev) = evaluation {
                run.log(json!({ "step": step, "dev_loss": dev.loss, "dev_score": dev.score }))?;
                bar.suspend(|| {
                    eprintln!("step {step} of {steps}: dev {} {:.2}, loss {:.3}", T::SCORE, dev.score, dev.loss)
                });
            }
            let score = evaluation.map(|dev| dev.score);
            if score.is_none() || score > outcome.best_score {
                (outcome.best_step, outcome.best_score) = (step, score);
                run.save_model(|out| task.write_checkpoint(Snapshot::of(&model).tensors(), evaluation, out))?;
            }
        }
        if step < steps && saved_at.elapsed().as_secs() >= recipe.save_seconds {
            let mut snapshot = Snapshot::of(&model);
            optimizer.save(&mut snapshot);
            run.save_state(&snapshot.tensors(), &outcome)?;
            saved_at = Instant::now();
        }
    }
    run.finish(&outcome)?;
    Ok(outcome)
}

/// The share of the peak rate at `step`, which counts from 1: a linear rise, then a linear fall.
fn schedule(step: usize, steps: usize, warmup: f64) -> f64 {
    let rising = (warmup * steps as f64).round().max(1.0);
    (step as f64 / rising).min((steps + 1 - step) as f64 / (steps as f64 + 1.0 - rising))
}

/// Cuts a batch into runs of at most `limit` tokens, or of one example that has more.
fn passes<'a>(mut batch: &'a [usize], sizes: &'a [usize], limit: usize) -> impl Iterator<Item = &'a [usize]> {
    std::iter::from_fn(move || {
        let mut tokens = 0;
        let fits = |&&example: &&usize| {
            tokens += sizes[example];
            tokens <= limit
        };
        batch.split_off(..batch.iter().take_while(fits).count().max(1))
    })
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
    fn passes_cover_the_batch() {
        let cut = Vec::from_iter(passes(&[3, 2, 1, 0], &[4, 6, 20, 1], 10));
        assert_eq!(cut, [&[3][..], &[2], &[1, 0]]);
    }
}
