//! The messages between the page and its engines, which run in workers.
//!
//! An engine opens with [`Reply::Listening`]. It answers each request in turn, and one that has
//! sent [`Reply::Failed`] is of no more use.

use imrad_records::Labelling;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Fetch the checkpoint at this URL. It comes first, and only once.
    Load(String),
    Label(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub received: usize,
    /// Unknown when the host compresses the file or does not say.
    pub total: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Listening,
    Downloading(Progress),
    Loaded { labels: Vec<String> },
    Labelled { labelling: Labelling, milliseconds: f64 },
    Failed(String),
}
