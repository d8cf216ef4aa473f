//! Reports, each one HTML file that needs no other. `maud` escapes all text.

mod chart;
mod curves;
mod sentences;

use std::path::Path;

use anyhow::Result;
use maud::{DOCTYPE, Html, html};

use crate::recipe::Recipe;
use crate::run::{Outcome, REPORT};
use crate::scores::LabelScores;
use crate::scores::classes::ClassScores;
use crate::scores::spans::SpanScores;
use crate::sweep::Summary;
use chart::Series;
use curves::curves;
pub use sentences::of_sentences;

/// `score` is the name of the task's score, and `findings` is the task's own part.
pub fn of_run(folder: &Path, recipe: &Recipe, outcome: &Outcome, score: &str, findings: &Html) -> Result<String> {
    let [training, dev_loss, dev_score] = curves(&[folder.into()], ["loss", "dev_loss", "dev_score"])?;
    let series = |name: &str, colour, points| Series { name: name.into(), colour, dashed: false, points };
    let body = html! {
        p {
            "The model is from step " (outcome.best_step) " of " (outcome.steps) ". "
            @if let Some(best) = outcome.best_score { "Its " (score) " on dev is " b { (format!("{best:.2}")) } ". " }
            @if let Some(test) = outcome.test_score { "On test it is " b { (format!("{test:.2}")) } ". " }
            (format!("Training took {:.0} s, at {:.0} tokens/s.", outcome.seconds, outcome.tokens as f64 / outcome.seconds))
        }
        .side {
            (chart::lines("Loss", &[series("training", 0, training), series("dev", 1, dev_loss)]))
            @if !dev_score.is_empty() { (chart::lines(score, &[series("dev", 1, dev_score)])) }
        }
        (findings)
        h2 { "Recipe" }
        pre { (toml::to_string(recipe)?) }
    };
    Ok(page(folder, &body))
}

/// The files of a sweep, each with its name: the report, and its two charts on their own.
pub fn of_sweep(folder: &Path, summary: &Summary) -> Result<[(&'static str, String); 3]> {
    let groups = Vec::from_iter(
        summary.rows.iter().map(|row| (row.setting.as_str(), row.mean, row.deviation.unwrap_or(0.0), &row.scores[..])),
    );
    let mut series = Vec::new();
    for (colour, row) in summary.rows.iter().enumerate() {
        let [training, dev] =
            curves(&Vec::from_iter(row.runs.iter().map(|run| folder.join(run))), ["loss", "dev_loss"])?;
        series.push(Series { name: String::new(), colour, dashed: true, points: training });
        series.push(Series { name: row.setting.clone(), colour, dashed: false, points: dev });
    }
    let scores = chart::spreads(&format!("Score on {}", summary.scored_on), &groups);
    let losses = chart::lines("Mean loss: dev, and training (dashed)", &series);
    let body = html! {
        p { "Scores on " (summary.scored_on) ". A bar is one standard deviation each side of the mean, and a ring is one run." }
        .side { (scores) (losses) }
        table {
            tr { th { "Setting" } th { "Mean" } th { "Deviation" } @for seed in &summary.seeds { th { "Seed " (seed) } } }
            @for row in &summary.rows {
                tr {
                    th { (row.setting) }
                    td { (format!("{:.2}", row.mean)) }
                    td { @if let Some(deviation) = row.deviation { (format!("{deviation:.2}")) } }
                    @for (score, run) in row.scores.iter().zip(&row.runs) {
                        td { a href={ (run) "/" (REPORT) } { (format!("{score:.2}")) } }
                    }
                }
            }
        }
    };
    Ok([(REPORT, page(folder, &body)), ("scores.svg", scores.into_string()), ("loss.svg", losses.into_string())])
}

/// A report's part on one set of texts with entities.
pub fn of_entities(title: &str, scores: &SpanScores) -> Html {
    let SpanScores { precision, recall, f1, f1_interval: [low, high], word_f1, .. } = scores;
    html! {
        h2 { (title) }
        p {
            "F1 on exact span and type " b { (format!("{f1:.2}")) }
            (format!(" (95%: {low:.2} to {high:.2}). Precision {precision:.2}, recall {recall:.2}. F1 over words {word_f1:.2}."))
        }
        (label_table(&scores.types, "Entities"))
    }
}

/// A report's part on one set of documents with classes.
pub fn of_classes(title: &str, scores: &ClassScores) -> Html {
    let ClassScores { accuracy, accuracy_interval: [low, high], macro_f1, .. } = scores;
    html! {
        h2 { (title) }
        p { "Accuracy " b { (format!("{accuracy:.2}")) } (format!(" (95%: {low:.2} to {high:.2}). Macro-F1 {macro_f1:.2}.")) }
        (label_table(&scores.classes, "Documents"))
    }
}

/// Charts of what a run logged, each with its title and its keys.
pub fn of_measures(folder: &Path, charts: &[(&str, &[&str])]) -> Result<Html> {
    let series = |(colour, key): (usize, &&str)| {
        let [points] = curves(&[folder.into()], [key])?;
        Ok(Series { name: key.replace('_', " "), colour, dashed: false, points })
    };
    Ok(
        html! { .side { @for (title, keys) in charts { (chart::lines(title, &keys.iter().enumerate().map(series).collect::<Result<Vec<_>>>()?)) } } },
    )
}

fn label_table(labels: &[LabelScores], counted: &str) -> Html {
    html! {
        table {
            caption { "Scores for each label" }
            tr { th {} th { "Precision" } th { "Recall" } th { "F1" } th { (counted) } }
            @for label in labels {
                tr { th { (label.label) } @for value in [label.precision, label.recall, label.f1] { td { (format!("{value:.2}")) } } td { (label.support) } }
            }
        }
    }
}

fn page(folder: &Path, body: &Html) -> String {
    let title = folder.file_name().unwrap_or_default().to_string_lossy();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { "imrad: " (title) }
            style { (Html::from_already_escaped_const(include_str!("style.css"))) }
            body { h1 { (title) } (body) }
        }
    };
    page.into_string()
}
