//! Records in, labelled records out.
//!
//! [`read`] tells the format from the content. Each format, in or out, is one file.

pub mod read;
mod record;
pub mod write;

pub use record::{Entity, LONGEST_ABSTRACT, LabelledRecord, Labelling, Record, Sentence, Source};
