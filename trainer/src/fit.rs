//! The training loop. Each step depends only on the recipe and the state before it.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use burn::module::Module;
use imrad_kernels::adamw::Step;
use imrad_kernels::mix;
use imrad_model::ops::is_cpu;
use imrad_model::tensors::Snapshot;
use imrad_model::{Device, Loader, Precision};
use indicatif::ProgressBar;
use serde_json::json;

use crate::cluster::Cluster;
use crate::optimizer::{AdamW, Gradient, freeze};
use crate::plan::Plan;
use crate::recipe::{Keep, Recipe};
use crate::run::{self, Outcome, Run};
use crate::tasks::{Counts, Task};
use crate::{plan, progress, report};

/// Where a run happens.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub folder: &'a Path,
    pub device: &'a Device,
    pub cluster: &'a Cluster,
}

pub fn fit<T: Task>(task: &T, recipe: &Recipe, place: Place) -> Result<Outcome> {
    let Place { folder, device, cluster } = place;
    let tracked = device.clone().autodiff();
    let saved = run::saved_state(folder, task.fingerprint())?;
    let resumed = cluster.any(saved.is_some());
    ensure!(resumed == saved.is_some(), "every process must see {}, on a shared file system", folder.display());
    let (model, mut optimizer, position) = match saved {
        Some((mut tensors, position)) => {
            let optimizer = AdamW::take(&mut tensors)?;
            let loader = Loader::new(tensors, &tracked);
            (task.model(&loader, &loader)?, optimizer, position)
        }
        None => {
            let model = task.base().start(&tracked, |encoder, head| task.model(encoder, head))?;
            (model, AdamW::default(), run::Position::start(task.fingerprint()))
        }
    };
    let mut model = freeze(model, &|name| plan::is_frozen(recipe, name));
    let mut run = cluster.is_leader().then(|| Run::open(folder, recipe, &position)).transpose()?;
    let mut outcome = position.outcome;

    let plan = Plan { recipe, examples: task.examples(), size: &|example| task.size(example) };
    let steps = plan.steps();
    let bar = if run.is_some() { progress::bar("steps", Some(steps)) } else { ProgressBar::hidden() };
    bar.set_position(outcome.steps as u64);
    bar.reset_eta();
    let mut saved_at = Instant::now();
    for (step, (ends_epoch, batch)) in (outcome.steps + 1..).zip(plan.after(outcome.steps)) {
        let started = Instant::now();
        let diverged = || {
            format!(
                "the loss is not a number at step {step}; try lower rates. {} is left as it was last saved",
                folder.display()
            )
        };
        let (gradient, loss, counts) = gradient(task, recipe, place, &model, step, &batch);
        let norm = gradient.norm();
        ensure!(loss.is_finite() && norm.is_finite(), diverged());
        let schedule = plan::schedule(step, steps, recipe.warmup);
        model = optimizer.step(model, gradient, &|name, rank| Step {
            rate: (schedule * plan::peak_rate(recipe, task.base().layers(), name)) as f32,
            // Biases and layer norms do not decay.
            decay: if rank > 1 { recipe.weight_decay as f32 } else { 0.0 },
            betas: [0.9, 0.999],
            epsilon: recipe.epsilon as f32,
            gradient_scale: (recipe.clip / norm).min(1.0) as f32,
            number: step,
        });
        outcome.steps = step;
        outcome.tokens += batch.iter().map(|&example| task.size(example)).sum::<usize>();
        outcome.seconds += started.elapsed().as_secs_f64();
        bar.set_message(format!("loss {loss:.3}, {:.0} tokens/s", outcome.tokens as f64 / outcome.seconds));
        bar.inc(1);

        let out_of_patience =
            |outcome: &Outcome| recipe.patience.is_some_and(|patience| outcome.worse_in_a_row >= patience);
        if let Some(run) = &mut run {
            let mut metrics = json!({ "step": step, "loss": loss, "gradient_norm": norm, "schedule": schedule });
            T::measures(&counts).into_iter().for_each(|(name, value)| metrics[name] = value.into());
            run.log(metrics)?;
            let evaluating = step == steps || recipe.evaluate_every.map_or(ends_epoch, |every| step % every == 0);
            let saving = saved_at.elapsed().as_secs() >= recipe.save_seconds;
            // A step can ruin the weights, and only the next loss would show it.
            let is_sound = || {
                task.loss(&model.valid(), &batch[..1], &[0], &mut Counts::default()).into_scalar::<f32>().is_finite()
            };
            ensure!(!(evaluating || saving) || is_sound(), diverged());
            if evaluating {
                bar.suspend(|| keep_if_best(task, &model, run, &mut outcome, steps))?;
            }
            if saving && step < steps && !out_of_patience(&outcome) {
                let mut snapshot = Snapshot::of(&model);
                optimizer.save(&mut snapshot);
                run.save_state(&snapshot.tensors(), &outcome)?;
                saved_at = Instant::now();
            }
        }
        if cluster.any(out_of_patience(&outcome)) {
            break;
        }
    }
    drop((bar, model, optimizer));
    if let Some(run) = run {
        let findings = task.assess(&folder.join(run::MODEL), device)?;
        outcome.test_score = findings.test_score;
        run.finish(&outcome, &report::of_run(folder, recipe, &outcome, T::SCORE, &findings.html)?)?;
    }
    Ok(outcome)
}

/// The gradient and the value of the mean loss over a step's examples, which the processes share out, and their counts.
fn gradient<T: Task>(
    task: &T,
    recipe: &Recipe,
    Place { device, cluster, .. }: Place,
    model: &T::Model,
    step: usize,
    batch: &[usize],
) -> (Gradient, f32, Counts) {
    // Small passes keep memory down. The quicker the arithmetic, the larger a pass must be to repay its packing.
    let on_cpu = if recipe.arithmetic() == Precision::F32 { 1280 } else { 2560 };
    let pass_tokens = recipe.pass_tokens.unwrap_or(if is_cpu(device) { on_cpu } else { 8192 });
    let own = Vec::from_iter(batch.iter().copied().skip(cluster.rank).step_by(cluster.size));
    let (mut gradient, mut loss, mut counts) = (Gradient::default(), [0.0], Counts::default());
    for examples in plan::runs(&own, |example| task.size(example), pass_tokens) {
        let keys = Vec::from_iter(examples.iter().map(|&example| mix(mix(!recipe.seed, step as u64), example as u64)));
        let share = task.loss(model, examples, &keys, &mut counts) / batch.len() as f32;
        gradient.add(model, &share);
        loss[0] += share.into_scalar::<f32>();
    }
    if cluster.size > 1 {
        gradient.sum_over(cluster, model);
        cluster.sum(&mut loss);
        cluster.sum(&mut counts);
    }
    (gradient, loss[0], counts)
}

/// Scores the model on dev, and saves it unless the recipe keeps an earlier and better one.
fn keep_if_best<T: Task>(task: &T, model: &T::Model, run: &mut Run, outcome: &mut Outcome, steps: usize) -> Result<()> {
    let (step, evaluation) = (outcome.steps, task.evaluate(&model.valid()));
    if let Some(dev) = evaluation {
        run.log(json!({ "step": step, "dev_loss": dev.loss, "dev_score": dev.score }))?;
        eprintln!("step {step} of {steps}: dev {} {:.2}, loss {:.3}", T::SCORE, dev.score, dev.loss);
    }
    let score = evaluation.map(|dev| dev.score);
    if score.is_some() && score <= outcome.best_score && task.base().recipe.keep == Keep::Best {
        outcome.worse_in_a_row += 1;
        return Ok(());
    }
    (outcome.best_step, outcome.best_score, outcome.worse_in_a_row) = (step, score, 0);
    let temperature = evaluation.map_or(1.0, |dev| dev.temperature);
    run.save_model(|out| task.base().write_checkpoint(Snapshot::of(model).tensors(), temperature, out))
}
