//! The labelled abstract, in one of two views.

use leptos::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::controls::{EntitySwitch, toggle};
use super::passages::{as_text, by_role, in_place, plain};
use super::status::Loading;
use crate::state::{State, Status};

#[component]
pub fn Output(state: State) -> impl IntoView {
    let grouped = RwSignal::new(false);
    let has_roles =
        move || state.roles.labelled.read().as_ref().is_some_and(|labelled| labelled.labelling.warning.is_none());
    let switch =
        move |name: &str, value: bool| toggle(name.into(), move || grouped.get() == value, move || grouped.set(value));
    let body = move || {
        let (labelled, labels) = (state.roles.labelled.read(), state.roles.labels.read());
        let Some(labelled) = labelled.as_ref() else {
            let idle = move || state.text.read().trim().is_empty();
            let words = move || {
                if idle() {
                    "There is no text yet. Paste an abstract, and its roles appear here."
                } else {
                    "Labelling…"
                }
            };
            return view! { <p class="hint" hidden=move || *state.roles.status.read() != Status::Ready>{words}</p> }
                .into_any();
        };
        if let Some(warning) = labelled.labelling.warning.clone() {
            return view! { <p class="message" role="status">{warning}</p> }.into_any();
        }
        let found = state.entities.labelled.read();
        let found = found.as_ref().filter(|found| found.text == labelled.text);
        let passages =
            labelled.passages(found.and_then(|found| found.labelling.entities.as_deref()).unwrap_or_default());
        let rows = if grouped.get() { by_role(&passages, &labels) } else { in_place(&passages, &labels, plain) };
        let doubts = labelled.labelling.sentences.iter().any(|sentence| sentence.is_doubtful());
        view! {
            <div class=if grouped.get() { "rows grouped" } else { "rows" }>{rows}</div>
            <p class="hint" hidden=!doubts><span class="doubtful">"A dashed line"</span>" marks a sentence that the model is unsure of."</p>
        }
        .into_any()
    };
    view! {
        <div class="bar">
            <div class="switch" role="group" aria-label="View">{switch("In place", false)} {switch("By role", true)}</div>
            <EntitySwitch wanted=state.wants_entities />
            <Show when=has_roles><CopyButton state /></Show>
        </div>
        <Loading status=state.roles.status />
        <Show when=move || state.wants_entities.get()><Loading status=state.entities.status /></Show>
        {move || state.roles.fallback.get().map(|reason| view! { <p class="message" role="status">{reason}</p> })}
        {body}
    }
}

#[component]
fn CopyButton(state: State) -> impl IntoView {
    const READY: &str = "Copy with headings";
    let words = RwSignal::new(READY);
    Effect::watch(move || state.roles.labelled.track(), move |_, _, _| words.set(READY), false);
    let copy = move |_| {
        let Some(labelled) = state.roles.labelled.get_untracked() else { return };
        let clipboard = window().navigator().clipboard();
        // A page that is not served securely has no clipboard.
        let written = (!clipboard.is_undefined())
            .then(|| clipboard.write_text(&as_text(&labelled.passages(&[]), &state.roles.labels.read_untracked())));
        leptos::task::spawn_local(async move {
            let copied = match written {
                Some(promise) => JsFuture::from(promise).await.is_ok(),
                None => false,
            };
            words.try_set(if copied { "Copied" } else { "The browser refused to copy" });
        });
    };
    view! { <button on:click=copy aria-live="polite">{words}</button> }
}
