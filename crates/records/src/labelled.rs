//! A record with all that imrad and its user have added.

use serde::{Deserialize, Serialize};

use crate::{Duplicate, Labelling, Mark, Record};

/// Like [`Record`], it can be stored with `serde_json` and restored without loss.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LabelledRecord {
    pub record: Record,
    pub labelling: Labelling,
    /// The name of the model that labelled it.
    pub model: String,
    pub mark: Option<Mark>,
    pub duplicate_of: Option<Duplicate>,
}

impl LabelledRecord {
    /// If `record` came from one of our exports it keeps its mark, and the user's corrections win over `labelling`
    /// wherever the sentence is unchanged.
    pub fn new(mut record: Record, mut labelling: Labelling, model: impl Into<String>) -> Self {
        let review = std::mem::take(&mut record.review);
        review.correct(&mut labelling.sentences);
        Self { record, labelling, model: model.into(), mark: review.mark, duplicate_of: None }
    }
}
