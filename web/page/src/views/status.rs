//! Which engine runs, and how far the model has come.

use imrad_protocol::engine::Progress;
use leptos::prelude::*;

use crate::state::{EngineKind, State, Status};

#[component]
pub fn EngineBadge(state: State) -> impl IntoView {
    let name = move || match state.roles.engine.get() {
        EngineKind::Cpu => "CPU",
        EngineKind::WebGpu => "WebGPU",
    };
    let time = move || {
        let labelled = state.roles.labelled.read();
        let labelled = labelled.as_ref().filter(|labelled| labelled.labelling.warning.is_none())?;
        Some(format!(" · {} ms", labelled.milliseconds.ceil() as u32))
    };
    view! { <p class="engine" data-engine=move || state.roles.engine.get().key()>"Runs on " {name} {time}</p> }
}

#[component]
pub fn Loading(status: RwSignal<Status>) -> impl IntoView {
    let megabytes = |bytes: usize| (bytes + 500_000) / 1_000_000;
    move || {
        let (words, share) = match status.get() {
            Status::Ready => return ().into_any(),
            Status::Failed(failure) => {
                return view! {
                    <div class="message failure" role="alert">
                        <p>"The model cannot run: " {failure} "."</p>
                        <button on:click=move |_| status.set(Status::Starting)>"Try again"</button>
                    </div>
                }
                .into_any();
            }
            Status::Starting => ("Starting the model…".into(), None),
            Status::Downloading(Progress { received, total }) => {
                let of = total.map_or(String::new(), |total| format!(" of {}", megabytes(total)));
                let words = format!("Downloading the model: {}{of} MB", megabytes(received));
                (words, total.map(|total| 100 * received as u64 / total.max(1) as u64))
            }
        };
        view! { <label class="loading">{words} <progress max="100" value=share></progress></label> }.into_any()
    }
}
