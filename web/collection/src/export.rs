//! Writes a collection as a file.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{self, Write};

use imrad_protocol::engine::Task;
use imrad_protocol::library::{Export, Id, Scope};
use imrad_records::write::{self, Format, Legend};
use imrad_records::{LabelledRecord, model_names};

use crate::Collection;
use crate::entry::WAITING;

impl Collection {
    /// Gives the format that was written.
    pub fn export(&self, export: Export, scope: Scope, out: impl Write) -> io::Result<Format> {
        let format = match export {
            Export::Csv => Format::Csv,
            Export::Ris => Format::Ris,
            Export::Jsonl => Format::Jsonl,
            Export::Html => Format::Html,
        };
        let ids = if scope == Scope::Shown { self.shown() } else { Vec::from_iter(0..self.entries.len()) };
        let models = BTreeSet::from_iter(self.entries.iter().map(|entry| entry.labelled.model.as_str()));
        let roles_model = Vec::from_iter(models.into_iter().filter(|name| !name.is_empty())).join(", ");
        let model = model_names(&roles_model, self.catalogue.entity_model.as_deref());
        let legend =
            Legend { model, roles: self.catalogue.roles.clone(), entity_types: self.catalogue.entity_types.clone() };
        write::all(out, format, legend, ids.iter().map(|&id| self.exported(id, &roles_model))).map(|_| format)
    }

    fn exported(&self, id: Id, roles_model: &str) -> Cow<'_, LabelledRecord> {
        let entry = &self.entries[id];
        let mut labelled = Cow::Borrowed(&entry.labelled);
        if entry.waits_for(Task::Roles) {
            labelled.to_mut().labelling.warning = Some(WAITING.into());
        } else if labelled.record.text.is_none() {
            labelled.to_mut().model = roles_model.into();
        } else if labelled.labelling.entities.is_some() {
            labelled.to_mut().model = model_names(&entry.labelled.model, self.catalogue.entity_model.as_deref());
        }
        labelled
    }
}
