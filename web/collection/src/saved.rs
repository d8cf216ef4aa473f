//! A collection as numbered JSON values, for the browser to keep. docs/formats.md describes them.

use imrad_protocol::library::Catalogue;
use imrad_protocol::passage::byte_of;
use imrad_records::{Labelling, Mark, Record};
use serde::{Deserialize, Serialize};

use crate::Collection;

/// Records in one value.
const CHUNK: usize = 200;

/// Each holds values by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shelf {
    /// One value.
    Catalogue,
    /// Lists of records, each under the number of its first.
    Records,
    /// What was added to each record, under its number.
    Notes,
}

impl Shelf {
    /// In the order that [`Collection::restore`] needs.
    pub const ALL: [Self; 3] = [Self::Catalogue, Self::Records, Self::Notes];

    pub fn name(self) -> &'static str {
        ["catalogue", "records", "notes"][self as usize]
    }
}

#[derive(Serialize, Deserialize)]
struct Notes {
    record: usize,
    model: String,
    /// A sentence whose text is in the record has none here, which makes the notes far quicker to read.
    labelling: Labelling,
    mark: Option<Mark>,
}

/// Each sentence's own text, beside what the record has at its offsets.
fn texts<'a>(labelling: &'a mut Labelling, record: &'a Record) -> impl Iterator<Item = (&'a mut String, &'a str)> {
    let (mut rest, mut point) = (record.text.as_deref().unwrap_or_default(), 0);
    let mut from = move |offset: usize| {
        (rest, point) = (&rest[byte_of(rest, offset.saturating_sub(point))..], offset.max(point));
        rest
    };
    labelling.sentences.iter_mut().map(move |sentence| {
        let (start, after) = (from(sentence.start), from(sentence.end));
        (&mut sentence.text, &start[..start.len() - after.len()])
    })
}

impl Collection {
    pub fn has_unsaved(&self) -> bool {
        self.records_saved < self.entries.len()
            || self.saved_catalogue != self.catalogue
            || !self.unsaved_notes.is_empty()
    }

    /// The next value that has changed. Save all that there are together, or none.
    pub fn take_unsaved(&mut self) -> Option<(Shelf, usize, Vec<u8>)> {
        let first = self.records_saved;
        let (shelf, number, json) = if first < self.entries.len() {
            let records = Vec::from_iter(self.entries[first..].iter().take(CHUNK).map(|entry| &entry.labelled.record));
            self.records_saved += records.len();
            (Shelf::Records, first, serde_json::to_vec(&records))
        } else if let Some(record) = self.unsaved_notes.pop_first() {
            let labelled = &self.entries[record].labelled;
            let mut labelling = labelled.labelling.clone();
            texts(&mut labelling, &labelled.record).filter(|(own, same)| own == same).for_each(|(own, _)| own.clear());
            let notes = Notes { record, model: labelled.model.clone(), labelling, mark: labelled.mark };
            (Shelf::Notes, record, serde_json::to_vec(&notes))
        } else if self.saved_catalogue != self.catalogue {
            self.saved_catalogue = self.catalogue.clone();
            (Shelf::Catalogue, 0, serde_json::to_vec(&self.catalogue))
        } else {
            return None;
        };
        Some((shelf, number, json.expect("plain data")))
    }

    /// Takes back one saved value. Give it each shelf in turn, by rising number, and then call [`Self::restored`].
    pub fn restore(&mut self, shelf: Shelf, json: &[u8]) -> Result<(), Box<dyn std::error::Error>> {
        // One check of the whole is quicker than serde's of each string.
        let json = simdutf8::basic::from_utf8(json)?;
        match shelf {
            Shelf::Catalogue => self.catalogue = serde_json::from_str::<Catalogue>(json)?,
            Shelf::Records => {
                serde_json::from_str::<Vec<Record>>(json)?.into_iter().for_each(|record| self.push(record));
            }
            Shelf::Notes => {
                let Notes { record, model, mut labelling, mark } = serde_json::from_str(json)?;
                let labelled = &mut self.entries.get_mut(record).ok_or("a note has no record")?.labelled;
                texts(&mut labelling, &labelled.record)
                    .filter(|(own, _)| own.is_empty())
                    .for_each(|(own, text)| *own = text.into());
                (labelled.model, labelled.labelling, labelled.mark) = (model, labelling, mark);
            }
        }
        Ok(())
    }

    pub fn restored(&mut self) {
        (self.records_saved, self.saved_catalogue) = (self.entries.len(), self.catalogue.clone());
        self.entries.iter_mut().for_each(|entry| entry.count_entities(&mut self.commonest));
        self.search();
    }
}
