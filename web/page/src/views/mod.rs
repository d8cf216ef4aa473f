//! What the visitor sees.

mod batch;
mod controls;
mod output;
mod passages;
mod status;

use leptos::ev;
use leptos::prelude::*;

use crate::batch::Batch;
use crate::engine;
use crate::examples::EXAMPLES;
use crate::state::State;
use batch::Search;
use controls::{FilePicker, count, toggle};
use output::Output;
use status::EngineBadge;

#[component]
pub fn App() -> impl IntoView {
    let state = State::new();
    let batch = Batch::start(state);
    engine::start(state.roles, Signal::derive(move || Some(state.text.get())));
    let underlines = Memo::new(move |_| state.wants_entities.get() && !batch.in_front.get());
    engine::start(state.entities, Signal::derive(move || underlines.get().then(|| state.text.get())));
    let dragging = accept_drops(batch);
    let tab = move |name: Signal<String>, in_front| {
        toggle(name, move || batch.in_front.get() == in_front, move || batch.in_front.set(in_front))
    };
    let records = Memo::new(move |_| batch.view.read().tally.read);
    let search = Signal::derive(move || {
        if records.get() > 0 { format!("A whole search ({})", count(records.get())) } else { "A whole search".into() }
    });
    view! {
        <header>
            <h1>"imrad"</h1>
            <p>"See what each sentence of an abstract is for."</p>
            <nav class="switch" aria-label="What to label">{tab("One abstract".into(), false)} {tab(search, true)}</nav>
            <EngineBadge state />
        </header>
        {move || if batch.in_front.get() { view! { <Search batch /> }.into_any() } else { view! { <One state batch /> }.into_any() }}
        <footer>"The model runs in this tab. Your text never leaves your browser."</footer>
        <Show when=move || dragging.get()><div class="dropping">"Drop to read the records"</div></Show>
    }
}

#[component]
fn One(state: State, batch: Batch) -> impl IntoView {
    let text_box = NodeRef::<leptos::html::Textarea>::new();
    // `autofocus` would also raise a phone's keyboard over the examples.
    text_box.on_load(|text_box| {
        if window().inner_width().ok().and_then(|width| width.as_f64()) > Some(800.0) {
            drop(text_box.focus());
        }
    });
    let examples =
        EXAMPLES.map(|(name, text)| view! { <button on:click=move |_| state.text.set(text.into())>{name}</button> });
    view! {
        <main class="one">
            <section class="input">
                <div class="bar">
                    <label for="abstract">"Abstract"</label>
                    <button class="quiet" hidden=move || state.text.read().is_empty() on:click=move |_| state.text.set(String::new())>
                        "Clear"
                    </button>
                </div>
                // Some browsers check spelling on a server, which would send the text away.
                <textarea id="abstract" node_ref=text_box placeholder="Paste an abstract here." spellcheck="false" bind:value=state.text></textarea>
                <p class="examples"><span>"Or try an invented one:"</span>{examples}</p>
                <p class="offer"><span>"Or drop the export of a whole literature search on this page."</span><FilePicker batch name="Choose files" /></p>
            </section>
            <section class="output" aria-label="Roles"><Output state /></section>
        </main>
    }
}

/// Gives whether files are being dragged over the page. Dragged text is left to the box.
fn accept_drops(batch: Batch) -> Memo<bool> {
    let dragging = RwSignal::new(false);
    let take = |event: &ev::DragEvent| {
        let files = event.data_transfer().filter(|data| data.types().includes(&"Files".into(), 0));
        files.inspect(|_| event.prevent_default())
    };
    window_event_listener(ev::dragover, move |event| dragging.set(take(&event).is_some()));
    window_event_listener(ev::dragleave, move |event| {
        dragging.update(|dragging| *dragging &= event.related_target().is_some())
    });
    window_event_listener(ev::drop, move |event| {
        dragging.set(false);
        batch.add_all(take(&event).and_then(|data| data.files()));
    });
    Memo::new(move |_| dragging.get())
}
