//! The labels of a data set.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use imrad_text::Role;

use super::{Abstract, Labelled};

/// More than this means that a file's columns are the wrong way round.
const MOST: usize = 1000;

/// The usual roles in their usual order; other labels by where in an abstract they tend to come.
pub fn in_order(abstracts: &[Abstract]) -> Result<Vec<String>> {
    let mut places = BTreeMap::<&str, (f64, f64)>::new();
    for item in abstracts {
        for (index, sentence) in item.sentences.iter().enumerate() {
            let (sum, count) = places.entry(&sentence.label).or_default();
            (*sum, *count) = (*sum + (index as f64 + 0.5) / item.sentences.len() as f64, *count + 1.0);
        }
    }
    ensure!(places.len() <= MOST, "there are {} labels, and the limit is {MOST}", places.len());
    let mut labels = Vec::from_iter(places.keys().map(|label| label.to_string()));
    let place = |label: &str| places[label].0 / places[label].1;
    labels.sort_by(|a, b| place(a).total_cmp(&place(b)));
    if labels.iter().all(|label| Role::from_name(label).is_some()) {
        labels.sort_by_key(|label| Role::from_name(label).map(|role| role as usize));
    }
    Ok(labels)
}

/// `labels`, then those that only `abstracts` have, which a model can never get right.
pub fn with_unknown(labels: &[String], abstracts: &[Abstract]) -> Result<Vec<String>> {
    and_unknown(labels, in_order(abstracts)?)
}

/// [`with_unknown`], given the labels of the data.
pub fn and_unknown(labels: &[String], theirs: Vec<String>) -> Result<Vec<String>> {
    let unknown = Vec::from_iter(theirs.iter().filter(|label| !labels.contains(label)).cloned());
    let [theirs_named, ours_named] = [&theirs, labels].map(|labels| labels.join(", "));
    ensure!(
        theirs.is_empty() || unknown.len() < theirs.len(),
        "none of the labels ({theirs_named}) is one of the model's ({ours_named})"
    );
    if !unknown.is_empty() {
        eprintln!("warning: the model lacks these labels, so they count as mistakes: {}", unknown.join(", "));
    }
    Ok([labels, &unknown].concat())
}

/// The place in `labels` of a sentence's label, and then of any others that are right.
pub fn allowed(sentence: &Labelled, labels: &[String]) -> Vec<usize> {
    let also = (0..labels.len()).filter(|&label| sentence.also.contains(&labels[label]));
    [index(&sentence.label, labels)].into_iter().chain(also).collect()
}

/// The place in `labels` of the role that a heading often joins with the sentence's own, if no sentence has that role.
pub fn joined(sentence: &Labelled, item: &Abstract, labels: &[String]) -> Option<usize> {
    let other = match Role::from_name(&sentence.label)? {
        Role::Background => Role::Objective,
        Role::Objective => Role::Background,
        Role::Methods => Role::Results,
        Role::Results => Role::Methods,
        Role::Conclusions | Role::Other => return None,
    };
    let is_missing = item.sentences.iter().all(|sentence| sentence.label != other.name());
    labels.iter().position(|label| is_missing && label == other.name())
}

pub fn index(label: &str, labels: &[String]) -> usize {
    labels.iter().position(|known| known == label).expect("every label is listed")
}
