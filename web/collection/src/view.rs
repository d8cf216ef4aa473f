//! What the page shows of a collection.

use imrad_protocol::engine::Task;
use imrad_protocol::library::{Cell, Detail, Heading, Id, Row, View, Window};
use imrad_protocol::passage::{Passage, passages, runs};
use imrad_records::{LabelledRecord, Mark, Tally};

use crate::Collection;
use crate::entry::{WAITING, part};
use crate::query::Part;

/// More bytes than the widest cell shows, and as many as the narrowest does.
const CELL_ROOM: [usize; 2] = [1800, 100];
/// More rows than any screen shows.
const MOST_ROWS: usize = 200;

impl Collection {
    pub fn view(&mut self, window: Window) -> View {
        let shown = self.shown();
        let (selected, mut tally) = (self.selected_place(&shown), Tally::default());
        self.entries.iter().for_each(|entry| tally.add(&entry.labelled));
        tally.unreadable = self.catalogue.files.iter().map(|file| file.unreadable).sum();
        let places = window.rows.clone().take_while(|&place| place < shown.len()).take(MOST_ROWS);
        let types = self.catalogue.entity_types.iter().filter(|_| self.wants_entities);
        let view = View {
            catalogue: self.catalogue.clone(),
            tally,
            marks: Mark::ALL.map(|mark| self.entries.iter().filter(|entry| entry.labelled.mark == Some(mark)).count()),
            waiting: self.waiting(),
            shown: shown.len(),
            matches: shown.iter().filter_map(|&id| self.entries[id].matches).sum(),
            query_problem: self.query_problem.clone(),
            incomplete: self.query.needs_roles() && self.entries.iter().any(|entry| entry.waits_for(Task::Roles)),
            selected,
            rows: places.map(|place| self.row(place, shown[place])).collect(),
            open: selected.filter(|_| window.reading).map(|place| self.detail(shown[place])),
            commonest: types.map(|kind| (kind.clone(), self.commonest.of_type(kind))).collect(),
        };
        // Labels that arrive may add rows above this record, and a key must mark the one that the visitor saw.
        self.selected = selected.map(|place| shown[place]);
        self.window = window;
        view
    }

    fn row(&self, place: usize, id: Id) -> Row {
        let (heading, passages) = (self.heading(id, 1), self.passages(id));
        let of_role = |role: &String| cell(passages.iter().filter(|passage| passage.role() == Some(role)).collect());
        let cells = if heading.note.is_some() {
            vec![cell(passages.iter().collect())]
        } else {
            self.catalogue.roles.iter().map(of_role).collect()
        };
        Row { place, heading, cells }
    }

    fn detail(&self, id: Id) -> Detail {
        let record = &self.entries[id].labelled.record;
        let doi = record.doi().map(|doi| format!("DOI {doi}")).zip(record.link());
        let pubmed = record.pmid().map(|pmid| format!("PubMed {pmid}")).zip(record.pubmed_link());
        Detail {
            heading: self.heading(id, 12),
            links: doi.into_iter().chain(pubmed).collect(),
            passages: self.passages(id),
        }
    }

    fn heading(&self, id: Id, authors: usize) -> Heading {
        let entry = &self.entries[id];
        let LabelledRecord { record, labelling, mark, duplicate_of, .. } = &entry.labelled;
        let title = match &record.title {
            Some(title) => runs(title, &self.query.hits(title, Part::Title), &[]),
            None => runs(&record.id.clone().unwrap_or_else(|| format!("Record {}", id + 1)), &[], &[]),
        };
        Heading {
            id,
            title,
            byline: record.byline(authors),
            mark: *mark,
            duplicate_of: duplicate_of.as_ref().map(ToString::to_string),
            note: labelling.warning.clone().or(entry.waits_for(Task::Roles).then(|| WAITING.into())),
        }
    }

    fn passages(&self, id: Id) -> Vec<Passage> {
        let LabelledRecord { record, labelling, .. } = &self.entries[id].labelled;
        let entities = labelling.entities.as_deref().filter(|_| self.wants_entities).unwrap_or_default();
        passages(record.text.as_deref().unwrap_or_default(), &labelling.sentences, entities, |words, sentence| {
            self.query.hits(words, part(sentence, &self.catalogue.roles))
        })
    }
}

fn cell(passages: Vec<&Passage>) -> Cell {
    let [mut room, narrowest] = CELL_ROOM;
    let before_hit = passages.iter().flat_map(|passage| &passage.runs).take_while(|run| !run.hit);
    let hidden = before_hit.map(|run| run.text.len()).sum::<usize>() > narrowest;
    let first = passages.iter().position(|passage| hidden && passage.runs.iter().any(|run| run.hit)).unwrap_or(0);
    let mut cell = Cell { skips: first > 0, passages: Vec::new() };
    for mut passage in passages[first..].iter().copied().cloned() {
        passage.runs.retain_mut(|run| {
            let len = run.text.len();
            run.text.truncate(run.text.floor_char_boundary(room));
            room = room.saturating_sub(len);
            !run.text.is_empty()
        });
        cell.passages.extend((!passage.runs.is_empty()).then_some(passage));
    }
    cell
}
