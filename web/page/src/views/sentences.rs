//! Lays out labelled sentences. Each is exactly one element with `data-role`.

use imrad_records::{Sentence, Source};
use imrad_text::{Role, clean};
use leptos::prelude::*;

use crate::state::Labelled;

/// The colours in style.css. The usual roles have the first six.
const TONES: usize = 8;

/// The text as it was pasted, with a row for each run of sentences that share a role.
pub fn in_place(labelled: &Labelled, labels: &[String]) -> Vec<AnyView> {
    let characters = Vec::from_iter(labelled.text.chars());
    let sentences = &labelled.labelling.sentences;
    // What lies between two sentences is white space, or the author's heading.
    let between = |from: usize, to: usize| {
        let words = String::from_iter(&characters[from..to]);
        (!clean(&words).is_empty()).then(|| view! { <span class="heading">{words}</span> })
    };
    let mut end = 0;
    let rows = sentences.chunk_by(|a, b| a.role == b.role).map(|run| {
        let mut parts = Vec::new();
        for sentence in run {
            parts.push(view! { {between(end, sentence.start)} {span(sentence, sentence.text.clone())} " " }.into_any());
            end = sentence.end;
        }
        if sentences.last().is_some_and(|last| last.end == end) {
            parts.push(between(end, characters.len()).into_any());
        }
        row(run[0].role.as_deref().unwrap_or_default(), labels, parts)
    });
    rows.collect()
}

/// The sentences regrouped under a heading for each role.
pub fn by_role(labelled: &Labelled, labels: &[String]) -> Vec<AnyView> {
    let part = |sentence: &Sentence| view! { {span(sentence, clean(&sentence.text).into())} " " }.into_any();
    groups(labelled, labels)
        .map(|(label, sentences)| row(label, labels, sentences.into_iter().map(part).collect()))
        .collect()
}

/// [`by_role`] as plain text.
pub fn as_text(labelled: &Labelled, labels: &[String]) -> String {
    let section = |(label, sentences): (&str, Vec<&Sentence>)| {
        format!(
            "{}: {}",
            capitalised(label),
            Vec::from_iter(sentences.iter().map(|sentence| clean(&sentence.text))).join(" ")
        )
    };
    Vec::from_iter(groups(labelled, labels).map(section)).join("\n\n")
}

fn groups<'a>(labelled: &'a Labelled, labels: &'a [String]) -> impl Iterator<Item = (&'a str, Vec<&'a Sentence>)> {
    let with = |label| {
        Vec::from_iter(labelled.labelling.sentences.iter().filter(|sentence| sentence.role.as_ref() == Some(label)))
    };
    labels.iter().map(move |label| (label.as_str(), with(label))).filter(|(_, sentences)| !sentences.is_empty())
}

fn row(label: &str, labels: &[String], parts: Vec<AnyView>) -> AnyView {
    let usual = labels.iter().all(|label| Role::from_name(label).is_some());
    let tone = Role::from_name(label).filter(|_| usual).map(|role| role as usize);
    let tone = tone.or(labels.iter().position(|known| known == label)).unwrap_or(0) % TONES;
    view! { <div class=format!("row tone-{tone}")><h2>{capitalised(label)}</h2><p>{parts}</p></div> }.into_any()
}

fn span(sentence: &Sentence, words: String) -> impl IntoView + use<> {
    let title = match (sentence.source, sentence.confidence.unwrap_or(0.0)) {
        (Source::Heading, 1.0) => "From the author's heading".into(),
        (_, confidence) => format!("The model is {}% sure", (100.0 * confidence) as u32),
    };
    view! { <span data-role=sentence.role.clone() class:doubtful=sentence.is_doubtful() title=title>{words}</span> }
}

fn capitalised(label: &str) -> String {
    let mut letters = label.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
