//! Lays out labelled sentences. Each is exactly one element with `data-role`.

use imrad_protocol::passage::{Passage, Run};
use imrad_records::Source;
use imrad_text::{Role, clean};
use leptos::prelude::*;

use super::controls::capitalised;

/// The colours in style.css. The usual roles have the first six.
const TONES: usize = 8;

/// The text in its order, with a row for each run of sentences that share a role. A heading joins what follows it.
pub fn in_place(passages: &[Passage], labels: &[String], draw: impl Fn(&Passage) -> AnyView) -> Vec<AnyView> {
    let mut rows: Vec<(Option<&str>, Vec<AnyView>)> = Vec::new();
    for (index, passage) in passages.iter().enumerate() {
        let role = passages[index..].iter().find_map(Passage::role);
        match rows.last_mut() {
            Some((last, parts)) if *last == role || role.is_none() => parts.push(draw(passage)),
            _ => rows.push((role, vec![draw(passage)])),
        }
    }
    rows.into_iter().map(|(role, parts)| row(role.unwrap_or_default(), labels, parts)).collect()
}

/// The sentences regrouped under a heading for each role, without what a PDF did to them.
pub fn by_role(passages: &[Passage], labels: &[String]) -> Vec<AnyView> {
    let tidy = |run: &Run| {
        let [before, after] = [run.text.starts_with(char::is_whitespace), run.text.ends_with(char::is_whitespace)];
        Run {
            text: format!("{}{}{}", " ".repeat(before.into()), clean(run.text.trim()), " ".repeat(after.into())),
            ..run.clone()
        }
    };
    let draw = |passage: &Passage| {
        plain(&Passage { sentence: passage.sentence.clone(), runs: passage.runs.iter().map(tidy).collect() })
    };
    groups(passages, labels)
        .map(|(label, passages)| row(label, labels, passages.into_iter().map(draw).collect()))
        .collect()
}

/// [`by_role`] as plain text.
pub fn as_text(passages: &[Passage], labels: &[String]) -> String {
    let section = |(label, passages): (&str, Vec<&Passage>)| {
        let sentences = Vec::from_iter(passages.iter().map(|passage| clean(&passage.text()).into_owned()));
        format!("{}: {}", capitalised(label), sentences.join(" "))
    };
    Vec::from_iter(groups(passages, labels).map(section)).join("\n\n")
}

fn groups<'a>(passages: &'a [Passage], labels: &'a [String]) -> impl Iterator<Item = (&'a str, Vec<&'a Passage>)> {
    let with = |label| Vec::from_iter(passages.iter().filter(|passage| passage.role() == Some(label)));
    labels.iter().map(move |label| (label.as_str(), with(label))).filter(|(_, passages)| !passages.is_empty())
}

/// The class that gives a label its colour.
pub fn tone(label: &str, labels: &[String]) -> String {
    let usual = labels.iter().all(|label| Role::from_name(label).is_some());
    let tone = Role::from_name(label).filter(|_| usual).map(|role| role as usize);
    format!("tone-{}", tone.or(labels.iter().position(|known| known == label)).unwrap_or(0) % TONES)
}

fn row(label: &str, labels: &[String], parts: Vec<AnyView>) -> AnyView {
    let name = (!label.is_empty()).then(|| view! { <h2>{capitalised(label)}</h2> });
    view! { <div class=format!("row {}", tone(label, labels))>{name}<p>{parts}</p></div> }.into_any()
}

pub fn plain(passage: &Passage) -> AnyView {
    draw(passage, true, false)
}

/// A sentence that is also shown elsewhere is not `primary`, and has no `data-role`.
pub fn draw(passage: &Passage, primary: bool, focusable: bool) -> AnyView {
    let Some((index, sentence)) = passage.sentence.as_ref().filter(|_| passage.role().is_some()) else {
        return view! { <span class="heading">{runs(&passage.runs)}</span>" " }.into_any();
    };
    let title = match (sentence.source, sentence.confidence.unwrap_or(0.0)) {
        (Source::User, _) => "You chose this role".into(),
        (Source::Heading, 1.0) => "From the author's heading".into(),
        (_, confidence) => format!("The model is {}% sure", (100.0 * confidence) as u32),
    };
    let class = match sentence.source {
        Source::User => Some("corrected"),
        _ => sentence.is_doubtful().then_some("doubtful"),
    };
    view! {
        <span data-role=sentence.role.clone().filter(|_| primary) data-sentence=*index class=class title=title
            role=focusable.then_some("button") tabindex=focusable.then_some(0)>{runs(&passage.runs)}</span>" "
    }
    .into_any()
}

/// Names of types are in an attribute, so that the text is only the author's.
pub fn runs(runs: &[Run]) -> Vec<AnyView> {
    let run = |Run { text, hit, within, closes }: &Run| {
        let words = if *hit { view! { <mark>{text.clone()}</mark> }.into_any() } else { text.clone().into_any() };
        if within.is_empty() {
            return words;
        }
        let names = Vec::from_iter(within.iter().rev().map(|kind| type_name(kind)));
        let class = if within.len() > 1 { "entity nested" } else { "entity" };
        let ending = (*closes > 0).then(|| names[..*closes].join(", "));
        view! { <span class=class data-entity=within.last().cloned() data-ends=ending title=names.join(" in ")>{words}</span> }.into_any()
    };
    runs.iter().map(run).collect()
}

/// SciERC's longest name would crowd out the text.
pub fn type_name(kind: &str) -> &str {
    if kind == "OtherScientificTerm" { "Term" } else { kind }
}
