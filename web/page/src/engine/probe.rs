//! Whether this browser has a GPU worth trying.

use js_sys::{Function, Promise, Reflect};
use leptos::prelude::window;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;

pub struct Adapter {
    pub is_hardware: bool,
}

/// The WebGPU adapter, if there is one. `web-sys` keeps these calls behind an unstable flag.
pub async fn adapter() -> Option<Adapter> {
    let get = |object: &JsValue, key: &str| Reflect::get(object, &key.into()).unwrap_or_default();
    let gpu = get(&window().navigator(), "gpu");
    let request = get(&gpu, "requestAdapter").dyn_into::<Function>().ok()?.call0(&gpu).ok()?;
    let adapter = JsFuture::from(Promise::resolve(&request)).await.ok().filter(JsValue::is_object)?;
    let info = get(&adapter, "info");
    // The flag has moved from the adapter to its info, and not every software adapter sets it.
    let flagged = [&adapter, &info].iter().any(|object| get(object, "isFallbackAdapter").is_truthy());
    let names = ["architecture", "description"]
        .map(|key| get(&info, key).as_string().unwrap_or_default())
        .join(" ")
        .to_lowercase();
    Some(Adapter {
        is_hardware: !flagged
            && !["swiftshader", "llvmpipe", "software", "warp"].iter().any(|name| names.contains(name)),
    })
}

pub async fn has_real_gpu() -> bool {
    adapter().await.is_some_and(|adapter| adapter.is_hardware)
}
