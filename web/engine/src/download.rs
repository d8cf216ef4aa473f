//! Streams a checkpoint into the engine's memory.

use imrad_protocol::Progress;
use js_sys::Uint8Array;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{ReadableStreamDefaultReader, ReadableStreamReadResult, Response};

use crate::{Failure, scope};

/// The most bytes in a checkpoint: twice a base-size model in f32.
const LARGEST: usize = 1 << 30;
/// Bytes between reports of progress.
const STEP: usize = 1 << 18;

pub async fn fetch(url: &str, report: impl Fn(Progress)) -> Result<Vec<u8>, Failure> {
    let broken = |_: JsValue| "the download was cut off; check the connection";
    let response: Response =
        JsFuture::from(scope().fetch_with_str(url)).await.map_err(broken)?.unchecked_into();
    if !response.ok() {
        return Err(format!("the server answered {} for {url}", response.status()).into());
    }
    let header = |name| response.headers().get(name).ok().flatten();
    let total = header("content-length")
        .filter(|_| header("content-encoding").is_none())
        .and_then(|len| len.parse().ok());
    let mut bytes = Vec::with_capacity(total.filter(|&total| total <= LARGEST).unwrap_or(0));
    let Some(body) = response.body() else { return Ok(bytes) };
    let reader: ReadableStreamDefaultReader = body.get_reader().unchecked_into();
    loop {
        let result: ReadableStreamReadResult =
            JsFuture::from(reader.read()).await.map_err(broken)?.unchecked_into();
        let Ok(chunk) = result.get_value().dyn_into::<Uint8Array>() else { return Ok(bytes) };
        let (before, received) = (bytes.len(), bytes.len() + chunk.length() as usize);
        if total.unwrap_or(0).max(received) > LARGEST {
            return Err(format!("the checkpoint is over the limit of {} GiB", LARGEST >> 30).into());
        }
        bytes.resize(received, 0);
        chunk.copy_to(&mut bytes[before..]);
        if before == 0 || before / STEP != received / STEP {
            report(Progress { received, total });
        }
    }
}
