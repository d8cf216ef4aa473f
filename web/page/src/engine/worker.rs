//! A worker with a model loaded.

use imrad_protocol::engine::{Model, Progress, Reply, Request, Task};
use wasm_bindgen::JsValue;

use super::{probe, settings};
use crate::channel::{Channel, OUT_OF_TURN};
use crate::state::{EngineKind, Labelled};

/// Dropping it ends the worker.
pub struct Engine {
    channel: Channel<Reply>,
    pub model: Model,
}

impl Engine {
    pub async fn load(kind: EngineKind, task: Task, report: impl Fn(Progress) + 'static) -> Result<Self, String> {
        let request = Request::Load(task, settings::model(task)?);
        if kind == EngineKind::WebGpu && probe::adapter().await.is_none() {
            return Err("this browser does not offer it".into());
        }
        let channel = Channel::open(kind.key(), report)?;
        match channel.ask(&request, &JsValue::NULL).await? {
            (Reply::Loaded(model), _) => Ok(Self { channel, model }),
            _ => Err(OUT_OF_TURN.into()),
        }
    }

    pub async fn label(&self, text: String) -> Result<Labelled, String> {
        match self.channel.ask(&Request::Label(text.clone()), &JsValue::NULL).await? {
            (Reply::Labelled { labelling, milliseconds }, _) => Ok(Labelled { text, labelling, milliseconds }),
            _ => Err(OUT_OF_TURN.into()),
        }
    }
}
