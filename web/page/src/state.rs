//! What the page knows.

use imrad_protocol::engine::{Progress, Task};
use imrad_protocol::passage::{Passage, passages};
use imrad_records::{Entity, Labelling};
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

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Status {
    #[default]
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

impl Labelled {
    pub fn passages(&self, entities: &[Entity]) -> Vec<Passage> {
        passages(&self.text, &self.labelling.sentences, entities, |_, _| Vec::new())
    }
}

/// How one model stands with the text in the box.
#[derive(Clone, Copy)]
pub struct Standing {
    pub task: Task,
    pub labelled: RwSignal<Option<Labelled>>,
    /// The model's labels, in its order.
    pub labels: RwSignal<Vec<String>>,
    pub engine: RwSignal<EngineKind>,
    pub status: RwSignal<Status>,
    /// Why the engine is not the one that was in use or asked for.
    pub fallback: RwSignal<Option<String>>,
}

impl Standing {
    fn new(task: Task) -> Self {
        Self {
            task,
            labelled: RwSignal::default(),
            labels: RwSignal::default(),
            engine: RwSignal::new(EngineKind::Cpu),
            status: RwSignal::default(),
            fallback: RwSignal::default(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct State {
    /// What is in the box.
    pub text: RwSignal<String>,
    pub roles: Standing,
    pub entities: Standing,
    pub wants_entities: RwSignal<bool>,
}

impl State {
    pub fn new() -> Self {
        let [roles, entities] = [Task::Roles, Task::Entities].map(Standing::new);
        Self { text: RwSignal::default(), roles, entities, wants_entities: RwSignal::default() }
    }
}
