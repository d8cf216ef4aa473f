//! A worker that loads a checkpoint and labels what the page sends it.

mod download;
#[cfg(feature = "webgpu")]
pub mod webgpu;

use futures::StreamExt;
use futures::channel::mpsc;
use imrad_model::checkpoint::Opened;
use imrad_model::{Device, Labeller};
use imrad_protocol::{Reply, Request};
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

use download::Download;
/// What the visitor is told.
type Failure = Box<dyn std::error::Error>;

pub async fn on_cpu(checkpoint: Opened) -> Result<Labeller, Failure> {
    Ok(Labeller::new(checkpoint, &Device::flex())?)
}

/// Answers the page for as long as the worker lives.
pub fn serve(load: impl AsyncFn(Opened) -> Result<Labeller, Failure> + 'static) {
    std::panic::set_hook(Box::new(|panic| send(&Reply::Failed(format!("the engine crashed: {panic}")))));
    let (sender, requests) = mpsc::unbounded();
    let listener = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        drop(sender.unbounded_send(event.data()));
    });
    scope().set_onmessage(Some(listener.into_js_value().unchecked_ref()));
    wasm_bindgen_futures::spawn_local(async move {
        if let Err(failure) = answer(requests, load).await {
            send(&Reply::Failed(failure.to_string()));
        }
    });
}

async fn answer(
    mut requests: mpsc::UnboundedReceiver<JsValue>,
    load: impl AsyncFn(Opened) -> Result<Labeller, Failure>,
) -> Result<(), Failure> {
    let clock = scope().performance().ok_or("the browser has no clock")?;
    let mut labeller = None;
    while let Some(request) = requests.next().await {
        send(&match serde_wasm_bindgen::from_value(request)? {
            Request::Load(url) => {
                let loaded = load(Opened::receive(Download::start(&url).await?).await?).await?;
                Reply::Loaded { labels: labeller.insert(loaded).labels().to_vec() }
            }
            Request::Label(text) => {
                let started = clock.now();
                let labelling = labeller.as_ref().ok_or("no model is loaded")?.label_async(&text).await?;
                Reply::Labelled { labelling, milliseconds: clock.now() - started }
            }
        });
    }
    Ok(())
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn send(reply: &Reply) {
    let message = serde_wasm_bindgen::to_value(reply).expect("plain data");
    scope().post_message(&message).expect("plain data can be posted");
}
