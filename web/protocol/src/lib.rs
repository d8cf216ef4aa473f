//! The messages between the page and its engines, which run in workers.
//!
//! An engine answers each request in turn. One that has sent [`Reply::Failed`] is of no more use.

use imrad_records::Labelling;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Downloads the checkpoint at this address.
    Load(String),
    Label(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// Any number of these come before `Loaded`.
    Progress(Progress),
    Loaded {
        labels: Vec<String>,
    },
    Labelled {
        labelling: Labelling,
        milliseconds: f64,
    },
    Failed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub received: usize,
    /// Unknown when the host compresses the file or does not say.
    pub total: Option<usize>,
}
