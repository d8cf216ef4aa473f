//! Accounts for every record.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::LabelledRecord;

/// When all is done, `read` is `labelled + no_abstract + no_roles`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub read: usize,
    pub labelled: usize,
    pub no_abstract: usize,
    /// Abstracts that got a warning, such as those in another language.
    pub no_roles: usize,
    /// Among those read.
    pub duplicates: usize,
    /// Records, or whole files, that are not among those read.
    pub unreadable: usize,
}

impl Tally {
    /// A record with an empty labelling is still waiting, and counts only as read.
    pub fn add(&mut self, LabelledRecord { record, labelling, duplicate_of, .. }: &LabelledRecord) {
        self.read += 1;
        self.duplicates += usize::from(duplicate_of.is_some());
        if record.text.is_none() {
            self.no_abstract += 1;
        } else if labelling.warning.is_some() {
            self.no_roles += 1;
        } else if !labelling.sentences.is_empty() {
            self.labelled += 1;
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { read, labelled, no_abstract, no_roles, duplicates, unreadable } = *self;
        let plural = |count| if count == 1 { "" } else { "s" };
        write!(out, "{read} record{} read: {labelled} labelled, {no_abstract} with no abstract", plural(read))?;
        if no_roles > 0 {
            write!(out, ", {no_roles} with a warning and no roles")?;
        }
        write!(out, "; {duplicates} duplicate{}; {unreadable} unreadable", plural(duplicates))
    }
}
