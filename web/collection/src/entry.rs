//! One record of a collection.

use imrad_protocol::engine::Task;
use imrad_protocol::passage::pieces;
use imrad_records::{LabelledRecord, Sentence};

use crate::commonest::Commonest;
use crate::query::{Index, Part};

/// What is said of a record that has no roles so far.
pub const WAITING: &str = "Not labelled yet.";

pub struct Entry {
    /// Its model's name is empty until it is labelled.
    pub labelled: LabelledRecord,
    pub index: Index,
    /// The matches of the present search, if this is a record that it asks for.
    pub matches: Option<usize>,
    /// Its entities, as places in the collection's count of them.
    pub entities: Vec<u32>,
}

impl Entry {
    pub fn new(labelled: LabelledRecord) -> Self {
        Self { labelled, index: Index::default(), matches: None, entities: Vec::new() }
    }

    pub fn waits_for(&self, task: Task) -> bool {
        let LabelledRecord { record, labelling, model, .. } = &self.labelled;
        record.text.is_some() && if task == Task::Roles { model.is_empty() } else { labelling.entities.is_none() }
    }

    /// Counts them only once.
    pub fn count_entities(&mut self, commonest: &mut Commonest) {
        if let Some(entities) = self.labelled.labelling.entities.as_ref().filter(|_| self.entities.is_empty()) {
            self.entities = commonest.add(entities);
        }
    }

    pub fn build_index(&mut self, roles: &[String]) {
        let LabelledRecord { record, labelling, .. } = &self.labelled;
        let (text, sentences) = (record.text.as_deref().unwrap_or_default(), &labelling.sentences);
        let pieces = pieces(text, sentences);
        let pieces = pieces
            .iter()
            .map(|(bytes, index)| (&text[bytes.clone()], part(index.map(|index| &sentences[index]), roles)));
        self.index = Index::new(record.title.as_deref().map(|title| (title, Part::Title)).into_iter().chain(pieces));
    }
}

pub fn part(sentence: Option<&Sentence>, roles: &[String]) -> Part {
    let role = sentence.and_then(|sentence| sentence.role.as_ref());
    roles.iter().position(|known| Some(known) == role).map_or(Part::Rest, Part::Role)
}
