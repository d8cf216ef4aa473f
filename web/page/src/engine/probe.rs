//! What this browser can run.

use js_sys::{Function, Promise, Reflect, Uint8Array, WebAssembly};
use leptos::prelude::window;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;

pub fn has_relaxed_simd() -> bool {
    /// A module whose one function applies `i32x4.relaxed_dot_i8x16_i7x16_add_s` to a local.
    const MODULE: &[u8] =
        b"\0asm\x01\0\0\0\x01\x05\x01\x60\0\x01\x7b\x03\x02\x01\0\x0a\x0f\x01\x0d\x01\x01\x7b\x20\0\x20\0\x20\0\xfd\x93\x02\x0b";
    WebAssembly::validate(&Uint8Array::from(MODULE)).unwrap_or(false)
}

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
