//! What the page's address asks for.

use imrad_protocol::engine::Task;
use leptos::prelude::window;
use wasm_bindgen::prelude::*;
use web_sys::Url;

use crate::state::EngineKind;

#[wasm_bindgen]
extern "C" {
    /// From start.js.
    #[wasm_bindgen(js_name = addressOf)]
    fn address_of(path: &str) -> String;
}

fn address() -> Result<Url, String> {
    Ok(window().location().href().and_then(|href| Url::new(&href)).map_err(|_| "the page has no address")?)
}

/// Nothing leaves the choice to the page.
pub fn engine() -> Result<Option<EngineKind>, String> {
    let Some(key) = address()?.search_params().get("engine").filter(|key| key != "auto") else { return Ok(None) };
    let named = [EngineKind::Cpu, EngineKind::WebGpu].into_iter().find(|kind| kind.key() == key);
    named.map(Some).ok_or_else(|| format!("?engine= must be auto, cpu or webgpu, and is {key}"))
}

/// A whole URL.
pub fn model(task: Task) -> Result<String, String> {
    let (key, shipped) = match task {
        Task::Roles => ("model", "models/roles.safetensors"),
        Task::Entities => ("entities", "models/entities.safetensors"),
    };
    let page = address()?;
    let path = page.search_params().get(key).unwrap_or_else(|| shipped.into());
    let model = Url::new(&address_of(&path)).ok().filter(|model| model.origin() == page.origin());
    Ok(model.ok_or_else(|| format!("?{key}= must be a path on this site, and is {path}"))?.href())
}
