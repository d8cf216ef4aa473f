//! A worker with a model loaded.

use std::time::Duration;

use imrad_protocol::engine::{Model, Progress, Reply, Request, Task};
use leptos::prelude::set_timeout;
use wasm_bindgen::prelude::*;

use super::{probe, settings};
use crate::channel::{Channel, OUT_OF_TURN};
use crate::state::{EngineKind, Labelled};

#[wasm_bindgen]
extern "C" {
    /// From start.js.
    #[wasm_bindgen(js_name = keepOffline)]
    fn keep_offline(model: &str);
}

/// From a model's loading to its being stored, which would otherwise take the cores from the first labels.
const BEFORE_STORING: Duration = Duration::from_secs(2);

/// Dropping it ends the worker.
pub struct Engine {
    channel: Channel<Reply>,
    pub model: Model,
}

impl Engine {
    pub async fn load(kind: EngineKind, task: Task, report: impl Fn(Progress) + 'static) -> Result<Self, String> {
        let url = settings::model(task)?;
        if kind == EngineKind::WebGpu && probe::adapter().await.is_none() {
            return Err("this browser does not offer it".into());
        }
        let channel = Channel::open(kind.key(), report)?;
        match channel.ask(&Request::Load(task, url.clone()), &JsValue::NULL).await? {
            (Reply::Loaded(model), _) => {
                set_timeout(move || keep_offline(&url), BEFORE_STORING);
                Ok(Self { channel, model })
            }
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
