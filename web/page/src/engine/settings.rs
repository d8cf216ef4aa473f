//! What the page's address asks for.

use leptos::prelude::window;
use web_sys::Url;

use crate::state::EngineKind;

const SHIPPED_MODEL: &str = "models/roles.safetensors";

pub struct Settings {
    /// Nothing leaves the choice to the page.
    pub engine: Option<EngineKind>,
    /// A whole URL.
    pub model: String,
}

impl Settings {
    pub fn from_address() -> Result<Self, String> {
        let page =
            window().location().href().and_then(|href| Url::new(&href)).map_err(|_| "the page has no address")?;
        let engine = match page.search_params().get("engine").as_deref() {
            None | Some("auto") => None,
            Some(key) => {
                let named = [EngineKind::Cpu, EngineKind::WebGpu].into_iter().find(|kind| kind.key() == key);
                Some(named.ok_or_else(|| format!("?engine= must be auto, cpu or webgpu, and is {key}"))?)
            }
        };
        let path = page.search_params().get("model").unwrap_or_else(|| SHIPPED_MODEL.into());
        let model = Url::new_with_base(&path, &page.href()).ok().filter(|model| model.origin() == page.origin());
        Ok(Self {
            engine,
            model: model.ok_or_else(|| format!("?model= must be a path on this site, and is {path}"))?.href(),
        })
    }
}
