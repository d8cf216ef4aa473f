//! Reports, each one HTML file that needs no other. `maud` escapes all text.

mod chart;
mod sentences;

use std::path::Path;

use anyhow::Result;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::Value;

use crate::files;
use crate::recipe::Recipe;
use crate::run::{METRICS, Outcome};
use crate::sweep::Summary;
use chart::Series;
pub use sentences::of_sentences;

/// The most points of the training loss that are drawn.
const POINTS: usize = 120;

/// `score` is the name of the task's score, and `findings` is the task's own part.
pub fn of_run(folder: &Path, recipe: &Recipe, outcome: &Outcome, score: &str, findings: &Markup) -> Result<String> {
    let metrics = files::read(&folder.join(METRICS))?;
    let metrics: Vec<Value> = serde_json::Deserializer::from_slice(&metrics).into_iter().collect::<Result<_, _>>()?;
    let curve = |key: &str| {
        Vec::from_iter(metrics.iter().filter_map(|line| Some([line["step"].as_f64()?, line[key].as_f64()?])))
    };
    let losses = curve("loss");
    let mean = |points: &[[f64; 2]]| {
        [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64)
    };
    let training =
        Series { name: "training", points: losses.chunks(losses.len().div_ceil(POINTS).max(1)).map(mean).collect() };
    let [dev_loss, dev_score] = ["dev_loss", "dev_score"].map(|key| Series { name: "dev", points: curve(key) });
    let body = html! {
        p {
            "The model is from step " (outcome.best_step) " of " (outcome.steps) ". "
            @if let Some(best) = outcome.best_score { "Its " (score) " on dev is " b { (format!("{best:.2}")) } ". " }
            @if let Some(test) = outcome.test_score { "On test it is " b { (format!("{test:.2}")) } ". " }
            (format!("Training took {:.0} s, at {:.0} tokens/s.", outcome.seconds, outcome.tokens as f64 / outcome.seconds))
        }
        .side {
            (chart::lines("Loss", &[training, dev_loss]))
            @if !dev_score.points.is_empty() { (chart::lines(score, &[Series { name: "", points: Vec::new() }, dev_score])) }
        }
        (findings)
        h2 { "Recipe" }
        pre { (toml::to_string(recipe)?) }
    };
    Ok(page(folder, &body))
}

pub fn of_sweep(folder: &Path, summary: &Summary) -> String {
    let groups = Vec::from_iter(
        summary.rows.iter().map(|row| (row.setting.as_str(), row.mean, row.deviation.unwrap_or(0.0), &row.scores[..])),
    );
    let body = html! {
        p { "Scores on " (summary.scored_on) ". A bar is one standard deviation each side of the mean, and a ring is one run." }
        .side { (chart::spreads("Score", &groups)) }
        table {
            tr { th { "Setting" } th { "Mean" } th { "Deviation" } @for seed in &summary.seeds { th { "Seed " (seed) } } }
            @for row in &summary.rows {
                tr {
                    th { (row.setting) }
                    td { (format!("{:.2}", row.mean)) }
                    td { @if let Some(deviation) = row.deviation { (format!("{deviation:.2}")) } }
                    @for (score, run) in row.scores.iter().zip(&row.runs) {
                        td { a href={ (run) "/" (crate::run::REPORT) } { (format!("{score:.2}")) } }
                    }
                }
            }
        }
    };
    page(folder, &body)
}

fn page(folder: &Path, body: &Markup) -> String {
    let title = folder.file_name().unwrap_or_default().to_string_lossy();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { "imrad: " (title) }
            style { (PreEscaped(include_str!("style.css"))) }
            body { h1 { (title) } (body) }
        }
    };
    page.into_string()
}
