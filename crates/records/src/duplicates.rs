//! Finds records that have the DOI or the PMID of an earlier one.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::{Deserialize, Serialize};

use crate::Record;

/// The earlier record that a record repeats.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Duplicate {
    /// Counts from 1, in the order of reading.
    pub record: usize,
    /// Such as `PMID 31001`. It finds the earlier record in a sorted or filtered export too.
    pub shared: String,
}

impl fmt::Display for Duplicate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "record {} ({})", self.record, self.shared)
    }
}

/// Holds about 30 bytes for each identifier.
#[derive(Clone, Debug, Default)]
pub struct Duplicates {
    first_with_hash: BTreeMap<u64, u32>,
    count: u32,
}

impl Duplicates {
    /// Give it every record once, in order.
    pub fn check(&mut self, record: &Record) -> Option<Duplicate> {
        self.count = self.count.saturating_add(1);
        let identifiers =
            [record.doi().map(|doi| format!("DOI {doi}")), record.pmid().map(|pmid| format!("PMID {pmid}"))];
        let hash = |identifier: &str| BuildHasherDefault::<DefaultHasher>::new().hash_one(identifier.to_lowercase());
        let hashed =
            Vec::from_iter(identifiers.into_iter().flatten().map(|identifier| (hash(&identifier), identifier)));
        let earlier = hashed.iter().filter_map(|(hash, shared)| Some((*self.first_with_hash.get(hash)?, shared))).min();
        let first = earlier.map_or(self.count, |(first, _)| first);
        for (hash, _) in &hashed {
            self.first_with_hash.entry(*hash).or_insert(first);
        }
        earlier.map(|(first, shared)| Duplicate { record: first as usize, shared: shared.clone() })
    }
}
