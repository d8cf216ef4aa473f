//! One recipe over several seeds, and over several values of one setting.

use std::fmt;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::recipe::Recipe;
use crate::{Place, files, report, run};

#[derive(Serialize)]
pub struct Summary {
    /// `test` if the recipe has a test set, or else `dev`.
    pub scored_on: &'static str,
    pub seeds: Vec<u64>,
    pub rows: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    pub setting: String,
    pub mean: f64,
    /// The sample standard deviation, which one seed does not have.
    pub deviation: Option<f64>,
    /// For each seed.
    pub scores: Vec<f64>,
    /// The runs' folders, within the sweep's.
    pub runs: Vec<String>,
}

/// Trains a run for each `KEY=VALUE` in `settings` and each seed. Only the leader gets a summary.
pub fn sweep(
    recipe: &Recipe,
    settings: &[String],
    seeds: &[u64],
    resume: bool,
    place: Place,
) -> Result<Option<Summary>> {
    ensure!(!recipe.dev.is_empty() || !recipe.test.is_empty(), "a sweep needs scores: give --dev FILE or --test FILE");
    let vary = |setting: &String| Ok((setting.clone(), recipe.clone().with(setting)?));
    let mut variants = settings.iter().map(vary).collect::<Result<Vec<_>>>()?;
    if variants.is_empty() {
        variants.push(("recipe".into(), recipe.clone()));
    }
    let name = |setting: &str, seed: u64| {
        format!("{}-seed-{seed}", setting.replace(|c: char| !c.is_alphanumeric() && !"._-".contains(c), "-"))
    };
    // A mistake in the last value should not wait for all the runs before it.
    let mut names = std::collections::HashSet::new();
    for (setting, variant) in &variants {
        variant.check()?;
        ensure!(variant.seed == recipe.seed, "give seeds with --seeds");
        ensure!(seeds.iter().all(|&seed| names.insert(name(setting, seed))), "a seed or a value is given twice");
    }
    if place.cluster.is_leader() && !resume {
        ensure!(
            run::is_empty(place.folder),
            "{} is not empty; add --resume to go on with it, or choose another --out",
            place.folder.display()
        );
    }

    let mut rows = Vec::new();
    for (setting, variant) in variants {
        let (runs, mut scores) = (Vec::from_iter(seeds.iter().map(|&seed| name(&setting, seed))), Vec::new());
        for (&seed, run) in seeds.iter().zip(&runs) {
            if place.cluster.is_leader() {
                eprintln!("{run}");
            }
            let outcome = crate::train(
                Recipe { seed, ..variant.clone() },
                resume,
                Place { folder: &place.folder.join(run), ..place },
            );
            let outcome = outcome.with_context(|| format!("in {run}"))?;
            scores.extend(outcome.test_score.or(outcome.best_score));
        }
        let mean = scores.iter().sum::<f64>() / scores.len() as f64;
        let squares: f64 = scores.iter().map(|score| (score - mean).powi(2)).sum();
        let deviation = (scores.len() > 1).then(|| (squares / (scores.len() - 1) as f64).sqrt());
        rows.push(Row { setting, mean, deviation, scores, runs });
    }
    if !place.cluster.is_leader() {
        return Ok(None);
    }
    let summary = Summary { scored_on: if recipe.test.is_empty() { "dev" } else { "test" }, seeds: seeds.into(), rows };
    files::write(&place.folder.join("summary.json"), &format!("{:#}\n", serde_json::json!(summary)))?;
    for (name, text) in report::of_sweep(place.folder, &summary)? {
        files::write(&place.folder.join(name), &text)?;
    }
    Ok(Some(summary))
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self.rows.iter().map(|row| row.setting.chars().count()).max().unwrap_or(0);
        write!(f, "Mean score on {}, over {} seeds", self.scored_on, self.seeds.len())?;
        for Row { setting, mean, deviation, .. } in &self.rows {
            write!(
                f,
                "\n{setting:width$}  {mean:.2}{}",
                deviation.map_or(String::new(), |deviation| format!(" ± {deviation:.2}"))
            )?;
        }
        Ok(())
    }
}
