//! The labelled abstract, in one of two views.

use leptos::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::sentences;
use crate::state::{State, Status};

#[component]
pub fn Output(state: State, children: Children) -> impl IntoView {
    let grouped = RwSignal::new(false);
    let has_roles = move || state.labelled.read().as_ref().is_some_and(|labelled| labelled.labelling.warning.is_none());
    let switch = move |name: &'static str, value: bool| {
        let pressed = move || if grouped.get() == value { "true" } else { "false" };
        view! { <button aria-pressed=pressed on:click=move |_| grouped.set(value)>{name}</button> }
    };
    let body = move || {
        let (labelled, labels) = (state.labelled.read(), state.labels.read());
        let Some(labelled) = labelled.as_ref() else {
            let idle = move || state.text.read().trim().is_empty();
            let words = move || {
                if idle() {
                    "There is no text yet. Paste an abstract, and its roles appear here."
                } else {
                    "Labelling…"
                }
            };
            return view! { <p class="hint" hidden=move || *state.status.read() != Status::Ready>{words}</p> }
                .into_any();
        };
        if let Some(warning) = labelled.labelling.warning.clone() {
            return view! { <p class="message" role="status">{warning}</p> }.into_any();
        }
        let rows =
            if grouped.get() { sentences::by_role(labelled, &labels) } else { sentences::in_place(labelled, &labels) };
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
            <Show when=has_roles><CopyButton state /></Show>
        </div>
        {children()}
        {body}
    }
}

#[component]
fn CopyButton(state: State) -> impl IntoView {
    const READY: &str = "Copy with headings";
    let words = RwSignal::new(READY);
    Effect::watch(move || state.labelled.track(), move |_, _, _| words.set(READY), false);
    let copy = move |_| {
        let Some(labelled) = state.labelled.get_untracked() else { return };
        let clipboard = window().navigator().clipboard();
        // A page that is not served securely has no clipboard.
        let written = (!clipboard.is_undefined())
            .then(|| clipboard.write_text(&sentences::as_text(&labelled, &state.labels.read_untracked())));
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
