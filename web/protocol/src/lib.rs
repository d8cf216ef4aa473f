//! The messages between the page and its workers: engines that run a model, and a library that holds records.

pub mod engine;
pub mod library;
pub mod passage;

use serde::{Deserialize, Serialize};

/// What a worker sends. It replies to each request in turn.
#[derive(Debug, Serialize, Deserialize)]
pub enum Message<R, N> {
    Reply(R),
    /// News that nobody asked for.
    Notice(N),
    /// The worker is of no more use.
    Failed(String),
}

/// The name of the browser's database for the site in the folder `path`. Sites may share an origin.
pub fn database_name(path: &str) -> String {
    format!("imrad {path}")
}
