//! A report's part on one set of labelled sentences.

use maud::{Html, html};

use crate::assess::Assessment;

/// Shows up to `mistakes` of the most confident mistakes.
pub fn of_sentences(title: &str, assessment: &Assessment, mistakes: usize) -> Html {
    let (scores, fixed) = (&assessment.scores, |value: f64| format!("{value:.2}"));
    let mistakes = &assessment.mistakes[..mistakes.min(assessment.mistakes.len())];
    html! {
        h2 { (title) }
        p { @for (name, f1, [low, high]) in scores.averages() { (name) "-F1 " b { (fixed(f1)) } " (95%: " (fixed(low)) " to " (fixed(high)) "). " } }
        .side {
            (super::label_table(&scores.labels, "Sentences"))
            table {
                caption { "Confusion: true labels down, predicted across" }
                tr { th {} @for label in &scores.labels { th { (label.label) } } }
                @for (label, row) in scores.labels.iter().zip(&scores.confusion) {
                    tr {
                        th { (label.label) }
                        @for count in row { td style={ "background: rgb(0 114 198 / " (50 * count / label.support.max(1)) "%)" } { (count) } }
                    }
                }
            }
        }
        @if !mistakes.is_empty() {
            h3 { "The most confident mistakes" }
            table.words {
                tr { th { "Line" } th { "True" } th { "Predicted" } th { "Confidence" } th { "Sentence" } }
                @for mistake in mistakes {
                    tr {
                        td { (mistake.sentence.line) } td { (mistake.sentence.label) } td { (mistake.predicted) }
                        td { (fixed(mistake.confidence)) } td { (mistake.sentence.text) }
                    }
                }
            }
        }
    }
}
