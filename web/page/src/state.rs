//! What the page knows.

use imrad_protocol::Progress;
use imrad_records::Labelling;
use leptos::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EngineKind {
    Cpu,
    WebGpu,
}

impl EngineKind {
    /// As in `?engine=` and `data-engine`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::WebGpu => "webgpu",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    Starting,
    Downloading(Progress),
    Ready,
    Failed(String),
}

/// A text with its labels. The box may have moved on since.
#[derive(Clone, Debug, PartialEq)]
pub struct Labelled {
    pub text: String,
    pub labelling: Labelling,
    pub milliseconds: f64,
}

#[derive(Clone, Copy)]
pub struct State {
    /// What is in the box.
    pub text: RwSignal<String>,
    pub labelled: RwSignal<Option<Labelled>>,
    /// The model's labels, in its order.
    pub labels: RwSignal<Vec<String>>,
    pub engine: RwSignal<EngineKind>,
    pub status: RwSignal<Status>,
    /// Why the engine is not the one that was in use or asked for.
    pub fallback: RwSignal<Option<String>>,
}

impl State {
    pub fn new() -> Self {
        Self {
            text: RwSignal::default(),
            labelled: RwSignal::default(),
            labels: RwSignal::default(),
            engine: RwSignal::new(EngineKind::Cpu),
            status: RwSignal::new(Status::Starting),
            fallback: RwSignal::default(),
        }
    }
}
