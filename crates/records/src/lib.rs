//! Records in, labelled records out.
//!
//! [`read`] tells the format from the content, and [`write`](mod@write) exports. Both need the feature `files`.
#![cfg_attr(not(feature = "files"), allow(dead_code))]

mod citation;
mod duplicates;
mod labelled;
mod labelling;
mod latex;
mod markup;
mod names;
#[cfg(feature = "files")]
pub mod read;
mod record;
mod review;
mod tally;
#[cfg(feature = "files")]
pub mod write;

pub use duplicates::{Duplicate, Duplicates};
pub use labelled::LabelledRecord;
pub use labelling::{Entity, Labelling, Sentence, Source};
pub use record::{Field, LONGEST_ABSTRACT, Origin, Record};
pub use review::{Correction, Mark, Review};
pub use tally::Tally;

/// How an export names the model of roles, with the model of entities if there is one.
pub fn model_names(roles: &str, entities: Option<&str>) -> String {
    entities.map_or_else(|| roles.into(), |entities| format!("{roles} and {entities}"))
}
