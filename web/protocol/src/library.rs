//! The library holds a search's records, with their labels and marks. The page asks it what to show.

use std::ops::Range;

use imrad_records::{Labelling, Mark, Tally};
use serde::{Deserialize, Serialize};

use crate::engine::{Model, Task};
use crate::passage::{Passage, Run};

/// A record's place in the order of reading, from 0.
pub type Id = usize;

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Reads the file that comes with the message.
    Add {
        name: String,
        column: Option<String>,
    },
    Act(Action),
    View(Window),
    /// Asks for work that no engine has yet.
    Claim,
    Finish(Job, Model, Labelling),
    /// Gives back all that was claimed.
    Release,
    /// The reply comes with a file.
    Export(Export, Scope),
    /// Forgets everything, here and in the browser's storage.
    Delete,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Done,
    Refused(String),
    /// The file was not read. Add it again with one of these as its column.
    WhichColumn {
        problem: String,
        candidates: Vec<String>,
    },
    View(Box<View>),
    /// With the text to label.
    Job(Job, String),
    Exported {
        extension: String,
    },
}

/// The library's notice.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Storage {
    #[default]
    Saved,
    Saving,
    /// Why the work will not outlive the tab.
    Unsaved(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Action {
    Filter(Filter),
    /// Whether records also wait for entities, and show them.
    WantEntities(bool),
    Select(Id),
    /// Selects a record so many rows further down.
    Step(isize),
    /// Marks the selected record. A mark moves on to the next.
    Mark(Option<Mark>),
    Correct {
        id: Id,
        sentence: usize,
        role: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    pub query: String,
    pub marks: Marks,
    /// A type, and an entity's words in lower case.
    pub entity: Option<(String, String)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Marks {
    #[default]
    Any,
    Unmarked,
    Only(Mark),
    Duplicates,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Job {
    pub id: Id,
    pub task: Task,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Export {
    Csv,
    Ris,
    Jsonl,
    Html,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scope {
    All,
    Shown,
}

/// What the visitor can see.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// Places among the records that the filter shows.
    pub rows: Range<usize>,
    /// Whether the selected record is open.
    pub reading: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub catalogue: Catalogue,
    pub tally: Tally,
    /// Records with each of [`Mark::ALL`].
    pub marks: [usize; 3],
    /// Jobs that are still to be done.
    pub waiting: usize,
    /// Records that the filter shows, and the search's matches in them.
    pub shown: usize,
    pub matches: usize,
    /// What is wrong with the search, which is then left out.
    pub query_problem: Option<String>,
    /// Whether the search needs roles that some records are still waiting for.
    pub incomplete: bool,
    /// The selected record's place among those shown.
    pub selected: Option<usize>,
    pub rows: Vec<Row>,
    pub open: Option<Detail>,
    /// For each type, its commonest entities and the number of records with each.
    pub commonest: Vec<(String, Vec<(String, usize)>)>,
}

/// It is saved in the browser, so a change needs a migration.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalogue {
    pub files: Vec<FileReport>,
    pub roles: Vec<String>,
    pub entity_types: Vec<String>,
    /// The name of the model that found entities.
    pub entity_model: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileReport {
    pub name: String,
    pub read: usize,
    pub unreadable: usize,
    /// Where and why, for the first of the unreadable.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    pub id: Id,
    pub title: Vec<Run>,
    pub byline: String,
    pub mark: Option<Mark>,
    /// Which record this one repeats.
    pub duplicate_of: Option<String>,
    /// Why there are no roles.
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub place: usize,
    pub heading: Heading,
    /// As much as a cell can show of each role. With a `note`, there is one cell, of the whole text.
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// Whether sentences were passed over, to bring a match into sight.
    pub skips: bool,
    pub passages: Vec<Passage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detail {
    pub heading: Heading,
    /// Each with its words and its address.
    pub links: Vec<(String, String)>,
    pub passages: Vec<Passage>,
}
