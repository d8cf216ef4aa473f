//! The messages between the page and its engines, which run in workers.
//!
//! An engine answers each request in turn. One that has sent [`Reply::Failed`] is of no more use.

use imrad_records::Labelling;
use js_sys::Uint8Array;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// The next bytes of the checkpoint. There is no reply.
    Part(#[serde(with = "serde_wasm_bindgen::preserve")] Uint8Array),
    /// The checkpoint is whole.
    Load,
    Label(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Loaded { labels: Vec<String> },
    Labelled { labelling: Labelling, milliseconds: f64 },
    Failed(String),
}
