//! An engine runs one model.

use imrad_records::Labelling;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Task {
    Roles,
    Entities,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Downloads the checkpoint at this address.
    Load(Task, String),
    Label(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Loaded(Model),
    /// A model of entities fills in only those.
    Labelled {
        labelling: Labelling,
        milliseconds: f64,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub name: String,
    /// Its roles, or its types of entity.
    pub labels: Vec<String>,
}

/// An engine's notice, while it downloads.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub received: usize,
    /// Unknown when the host compresses the file or does not say.
    pub total: Option<usize>,
}
