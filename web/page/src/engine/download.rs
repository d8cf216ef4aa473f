//! Streams a checkpoint. The page does this, so that it goes on while the engine starts.

use js_sys::Uint8Array;
use leptos::prelude::window;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{ReadableStreamDefaultReader, ReadableStreamReadResult, Response};

use crate::state::Progress;

/// The most bytes in a checkpoint: twice a base-size model in f32.
const LARGEST: usize = 1 << 30;

/// Gives `receive` each part of the file, with the progress so far.
pub async fn fetch(url: &str, receive: impl Fn(Uint8Array, Progress)) -> Result<(), String> {
    let broken = |_: JsValue| "the download was cut off; check the connection";
    let response: Response = JsFuture::from(window().fetch_with_str(url)).await.map_err(broken)?.unchecked_into();
    if !response.ok() {
        return Err(format!("the server answered {} for {url}", response.status()));
    }
    let header = |name| response.headers().get(name).ok().flatten();
    let total =
        header("content-length").filter(|_| header("content-encoding").is_none()).and_then(|len| len.parse().ok());
    let Some(body) = response.body() else { return Ok(()) };
    let reader: ReadableStreamDefaultReader = body.get_reader().unchecked_into();
    let mut received = 0;
    loop {
        let result: ReadableStreamReadResult = JsFuture::from(reader.read()).await.map_err(broken)?.unchecked_into();
        let Ok(part) = result.get_value().dyn_into::<Uint8Array>() else { return Ok(()) };
        received += part.length() as usize;
        if total.unwrap_or(0).max(received) > LARGEST {
            return Err(format!("the checkpoint is over the limit of {} GiB", LARGEST >> 30));
        }
        receive(part, Progress { received, total });
    }
}
