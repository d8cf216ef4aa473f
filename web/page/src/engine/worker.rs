//! The page's end of one worker.

use futures::StreamExt;
use futures::channel::mpsc;
use imrad_protocol::{Progress, Reply, Request};
use wasm_bindgen::prelude::*;
use web_sys::{ErrorEvent, MessageEvent, Worker};

use crate::state::{EngineKind, Labelled};

#[wasm_bindgen]
extern "C" {
    /// From start.js.
    #[wasm_bindgen(catch, js_name = takeWorker)]
    fn take_worker(engine: &str) -> Result<Worker, JsValue>;
}

/// A worker with a model loaded. Dropping it ends the worker.
pub struct Engine {
    worker: Worker,
    replies: mpsc::UnboundedReceiver<Reply>,
    _listener: Closure<dyn Fn(JsValue)>,
    pub labels: Vec<String>,
}

impl Engine {
    pub async fn load(kind: EngineKind, model: &str, report: impl Fn(Progress)) -> Result<Self, String> {
        let worker = take_worker(kind.key())
            .map_err(|_| "the browser would not start a worker; open the page from a web server, not as a file")?;
        let (sender, replies) = mpsc::unbounded();
        let listener = Closure::<dyn Fn(JsValue)>::new(move |event| drop(sender.unbounded_send(reply(event))));
        worker.set_onmessage(Some(listener.as_ref().unchecked_ref()));
        worker.set_onerror(Some(listener.as_ref().unchecked_ref()));

        let mut engine = Self { worker, replies, _listener: listener, labels: Vec::new() };
        engine.send(&Request::Load(model.into()));
        loop {
            match engine.receive().await? {
                Reply::Progress(progress) => report(progress),
                Reply::Loaded { labels } => {
                    engine.labels = labels;
                    return Ok(engine);
                }
                _ => return Err(OUT_OF_TURN.into()),
            }
        }
    }

    pub async fn label(&mut self, text: String) -> Result<Labelled, String> {
        self.send(&Request::Label(text.clone()));
        match self.receive().await? {
            Reply::Labelled { labelling, milliseconds } => Ok(Labelled { text, labelling, milliseconds }),
            _ => Err(OUT_OF_TURN.into()),
        }
    }

    fn send(&self, request: &Request) {
        let message = serde_wasm_bindgen::to_value(request).expect("plain data");
        self.worker.post_message(&message).expect("plain data can be posted");
    }

    async fn receive(&mut self) -> Result<Reply, String> {
        match self.replies.next().await.expect("the listener lives as long as this") {
            Reply::Failed(failure) => Err(failure),
            reply => Ok(reply),
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.worker.set_onmessage(None);
        self.worker.set_onerror(None);
        self.worker.terminate();
    }
}

const OUT_OF_TURN: &str = "the page and its engine are of different versions; reload the page";

fn reply(event: JsValue) -> Reply {
    if let Some(message) = event.dyn_ref::<MessageEvent>() {
        return serde_wasm_bindgen::from_value(message.data()).unwrap_or_else(|_| Reply::Failed(OUT_OF_TURN.into()));
    }
    let cause = event.dyn_ref::<ErrorEvent>().map_or("its script did not load".into(), ErrorEvent::message);
    Reply::Failed(format!("the engine stopped ({cause})"))
}
