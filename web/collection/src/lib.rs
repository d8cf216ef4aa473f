//! The records of a literature search, with their labels and marks. It knows nothing of the browser.

mod commonest;
mod entry;
mod export;
mod import;
mod jobs;
mod query;
mod saved;
mod syntax;
mod view;
mod words;

use std::collections::{BTreeSet, HashSet};

use imrad_protocol::library::{Action, Catalogue, Filter, Id, Job, Marks, Window};
use imrad_records::Duplicates;

use commonest::Commonest;
use entry::Entry;
pub use import::{LARGEST_FILE, Refusal};
use query::Query;
pub use saved::Shelf;

/// Records that are indexed in about a frame's time.
const INDEXED_AT_ONCE: usize = 500;

#[derive(Default)]
pub struct Collection {
    entries: Vec<Entry>,
    /// How many records, from the first, have their index. The table need not wait for the rest.
    indexed: usize,
    catalogue: Catalogue,
    duplicates: Duplicates,
    commonest: Commonest,
    /// Of all the records' fields.
    bytes: usize,

    filter: Filter,
    query: Query,
    query_problem: Option<String>,
    selected: Option<Id>,
    window: Window,

    wants_entities: bool,
    claimed: HashSet<Job>,

    /// How many records, from the first, have been handed over to be saved.
    records_saved: usize,
    unsaved_notes: BTreeSet<Id>,
    saved_catalogue: Catalogue,
}

impl Collection {
    pub fn act(&mut self, action: Action) {
        match action {
            Action::Filter(filter) => {
                let changed = std::mem::replace(&mut self.filter, filter).query != self.filter.query;
                self.selected = None;
                if changed {
                    self.search();
                }
            }
            Action::WantEntities(wanted) => self.wants_entities = wanted,
            Action::Select(id) => self.selected = Some(id).filter(|&id| id < self.entries.len()),
            Action::Step(rows) => {
                let shown = self.shown();
                let place = self.selected_place(&shown).map(|place| place.saturating_add_signed(rows));
                self.selected = place.and_then(|place| shown.get(place).or(shown.last())).copied();
            }
            Action::Mark(mark) => {
                let shown = self.shown();
                let Some(place) = self.selected_place(&shown) else { return };
                self.entries[shown[place]].labelled.mark = mark;
                self.unsaved_notes.insert(shown[place]);
                self.selected = Some(*shown.get(place + usize::from(mark.is_some())).unwrap_or(&shown[place]));
            }
            Action::Correct { id, sentence, role } => {
                let sentences = self.entries.get_mut(id).map(|entry| &mut entry.labelled.labelling.sentences);
                if let Some(sentence) = sentences.and_then(|sentences| sentences.get_mut(sentence)) {
                    sentence.correct(&role);
                    self.changed(id);
                }
            }
        }
    }

    /// The records that pass the filter, in order.
    fn shown(&self) -> Vec<Id> {
        let entity = self.filter.entity.as_ref().map(|entity| self.commonest.place(entity));
        let passes = |entry: &Entry| {
            let marked = match self.filter.marks {
                Marks::Any => true,
                Marks::Unmarked => entry.labelled.mark.is_none(),
                Marks::Only(mark) => entry.labelled.mark == Some(mark),
                Marks::Duplicates => entry.labelled.duplicate_of.is_some(),
            };
            let named = entity.is_none_or(|place| place.is_some_and(|place| entry.entities.contains(&place)));
            entry.matches.is_some() && marked && named
        };
        (0..self.entries.len()).filter(|&id| passes(&self.entries[id])).collect()
    }

    /// The place of the selected record, or of the next one if the filter has lost it.
    fn selected_place(&self, shown: &[Id]) -> Option<usize> {
        Some(shown.partition_point(|&id| Some(id) < self.selected).min(shown.len().checked_sub(1)?))
    }

    fn search(&mut self) {
        let parsed = Query::parse(&self.filter.query, &self.catalogue.roles);
        self.query_problem = parsed.as_ref().err().cloned();
        self.query = parsed.unwrap_or_default();
        while self.query.has_terms() && self.index_more() {}
        self.entries.iter_mut().for_each(|entry| entry.matches = self.query.matches(&entry.index));
    }

    /// Readies some more records for a search, which would otherwise do that itself. Says whether any are left.
    pub fn index_more(&mut self) -> bool {
        for entry in self.entries[self.indexed..].iter_mut().take(INDEXED_AT_ONCE) {
            entry.build_index(&self.catalogue.roles);
            self.indexed += 1;
        }
        self.indexed < self.entries.len()
    }

    /// Follows a change to a record's labels.
    fn changed(&mut self, id: Id) {
        self.unsaved_notes.insert(id);
        let entry = &mut self.entries[id];
        entry.build_index(&self.catalogue.roles);
        entry.matches = self.query.matches(&entry.index);
        entry.count_entities(&mut self.commonest);
    }
}
