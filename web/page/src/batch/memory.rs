//! What outlives a reload: the saved work, which the library opens, and how the visitor was looking at it.

use imrad_protocol::database_name;
use imrad_protocol::library::Storage;
use js_sys::{Array, JSON, Promise, Reflect};
use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::Batch;
use crate::state::State;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = indexedDB)]
    fn databases() -> Result<Promise, JsValue>;
}

/// Whether labelling is cancelled, whether entities are wanted, and the hidden columns.
type Choices = (bool, bool, Vec<String>);

pub fn restore(batch: Batch, state: State) {
    let path = window().location().pathname().unwrap_or_default();
    let name = database_name(&path[..path.rfind('/').map_or(0, |slash| slash + 1)]);
    let key = name.clone();
    let choices = Memo::new(move |_| {
        batch.has_records().then(|| (batch.cancelled.get(), batch.wants_entities.get(), batch.hidden_roles.get()))
    });
    Effect::watch(move || choices.get(), move |choices, _, _| drop(keep(&key, choices.as_ref())), false);
    spawn_local(async move {
        if !has_database(&name).await.unwrap_or(false) {
            return;
        }
        if let Some((cancelled, wants_entities, hidden_roles)) = recall(&name) {
            batch.cancelled.set(cancelled);
            batch.wants_entities.set(wants_entities);
            batch.hidden_roles.set(hidden_roles);
        }
        batch.fetch_view().await;
        let has_news = untrack(|| batch.has_records() || *batch.storage.read() != Storage::Saved);
        batch.in_front.update(|in_front| *in_front |= has_news && state.text.read_untracked().is_empty());
    });
    window_event_listener(ev::beforeunload, move |event| {
        if untrack(|| batch.has_records() && *batch.storage.read() != Storage::Saved) {
            event.prevent_default();
        }
    });
}

async fn has_database(name: &str) -> Result<bool, JsValue> {
    let all: Array = JsFuture::from(databases()?).await?.unchecked_into();
    Ok(all.iter().any(|database| Reflect::get(&database, &"name".into()).is_ok_and(|found| found == name)))
}

/// These are no work, so storage that is blocked may lose them.
fn keep(key: &str, choices: Option<&Choices>) -> Result<(), JsValue> {
    let storage = window().local_storage()?.ok_or(JsValue::NULL)?;
    let Some(choices) = choices else { return storage.remove_item(key) };
    storage.set_item(key, &String::from(JSON::stringify(&serde_wasm_bindgen::to_value(choices)?)?))
}

fn recall(key: &str) -> Option<Choices> {
    serde_wasm_bindgen::from_value(JSON::parse(&window().local_storage().ok()??.get_item(key).ok()??).ok()?).ok()
}
