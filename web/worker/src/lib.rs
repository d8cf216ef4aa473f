//! A worker's end of its channel to the page. A message is a pair: some data, and a file or nothing.

use futures::StreamExt;
use futures::channel::mpsc;
use imrad_protocol::Message;
use js_sys::Array;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

#[wasm_bindgen]
extern "C" {
    /// The path of the site's folder, from worker.js.
    #[wasm_bindgen(js_name = sitePath)]
    pub fn site_path() -> String;
}

/// What the visitor is told.
pub type Failure = Box<dyn std::error::Error>;

/// Answers the page's requests in turn, until one fails. `answer` gets and gives a file with each message.
pub fn serve<Q: DeserializeOwned, R: Serialize>(
    mut answer: impl AsyncFnMut(Q, JsValue) -> Result<(R, JsValue), Failure> + 'static,
) {
    std::panic::set_hook(Box::new(|panic| fail(format!("a worker crashed: {panic}"))));
    let (sender, mut requests) = mpsc::unbounded();
    let listener =
        Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| drop(sender.unbounded_send(event.data())));
    scope().set_onmessage(Some(listener.into_js_value().unchecked_ref()));
    wasm_bindgen_futures::spawn_local(async move {
        while let Some(pair) = requests.next().await.map(Array::<JsValue>::unchecked_from_js) {
            match async { answer(serde_wasm_bindgen::from_value(pair.get(0))?, pair.get(1)).await }.await {
                Ok((reply, file)) => send(&Message::<R, ()>::Reply(reply), &file),
                Err(failure) => return fail(failure.to_string()),
            }
        }
    });
}

pub fn notify(notice: impl Serialize) {
    send(&Message::<(), _>::Notice(notice), &JsValue::NULL);
}

/// Grows the module's memory in one step, since each takes a while. Pages cost nothing until they are used.
pub fn grow_memory(bytes: usize) {
    let mut room = Vec::<u8>::new();
    drop(room.try_reserve(bytes));
    std::hint::black_box(room);
}

pub fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn fail(failure: String) {
    send(&Message::<(), ()>::Failed(failure), &JsValue::NULL);
}

fn send(message: &impl Serialize, file: &JsValue) {
    let message = serde_wasm_bindgen::to_value(message).expect("plain data");
    scope().post_message(&Array::of2(&message, file)).expect("plain data can be posted");
}
