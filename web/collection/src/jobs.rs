//! Hands out the records that wait for a model, and takes in the answers.

use imrad_protocol::engine::{Model, Task};
use imrad_protocol::library::Job;
use imrad_records::{LabelledRecord, Labelling};

use crate::Collection;

impl Collection {
    fn tasks(&self) -> &'static [Task] {
        if self.wants_entities { &[Task::Roles, Task::Entities] } else { &[Task::Roles] }
    }

    pub(crate) fn waiting(&self) -> usize {
        self.tasks().iter().map(|&task| self.entries.iter().filter(|entry| entry.waits_for(task)).count()).sum()
    }

    /// What the visitor can see comes first, and then what lies below it.
    pub fn claim(&mut self) -> Option<(Job, String)> {
        let shown = self.shown();
        let (above, below) = shown.split_at(self.window.rows.start.min(shown.len()));
        let open = self.selected_place(&shown).filter(|_| self.window.reading).map(|place| shown[place]);
        let visible = below.iter().take(self.window.rows.len()).copied();
        // An export has these corrections only once their sentences are found.
        let corrected =
            (0..self.entries.len()).filter(|&id| !self.entries[id].labelled.record.review.corrections.is_empty());
        let ids = open.into_iter().chain(visible).chain(corrected).chain(below.iter().chain(above).copied());
        let mut jobs =
            ids.chain(0..self.entries.len()).flat_map(|id| self.tasks().iter().map(move |&task| Job { id, task }));
        let job = jobs.find(|job| self.entries[job.id].waits_for(job.task) && !self.claimed.contains(job))?;
        self.claimed.insert(job);
        Some((job, self.entries[job.id].labelled.record.text.clone()?))
    }

    pub fn release(&mut self) {
        self.claimed.clear();
    }

    /// Ignores the answer to a job that was released.
    pub fn finish(&mut self, job: Job, model: Model, labelling: Labelling) {
        if !self.claimed.remove(&job) {
            return;
        }
        let (labelled, roles_before) = (&mut self.entries[job.id].labelled, self.catalogue.roles.len());
        let known = if job.task == Task::Roles {
            let LabelledRecord { record, mark, duplicate_of, labelling: Labelling { entities, .. }, .. } =
                std::mem::take(labelled);
            let new = LabelledRecord::new(record, Labelling { entities, ..labelling }, model.name);
            *labelled = LabelledRecord { mark, duplicate_of, ..new };
            &mut self.catalogue.roles
        } else {
            labelled.labelling.entities = Some(labelling.entities.unwrap_or_default());
            self.catalogue.entity_model = Some(model.name);
            &mut self.catalogue.entity_types
        };
        // A correction that was read from a file may have a role that this model lacks.
        let corrected = labelled.labelling.sentences.iter().filter(|_| job.task == Task::Roles);
        for label in model.labels.iter().chain(corrected.filter_map(|sentence| sentence.role.as_ref())) {
            if !known.contains(label) {
                known.push(label.clone());
            }
        }
        self.changed(job.id);
        if self.catalogue.roles.len() > roles_before {
            self.search();
        }
    }
}
