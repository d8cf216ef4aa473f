//! What the visitor sees.

mod output;
mod sentences;
mod status;

use leptos::prelude::*;

use crate::engine;
use crate::examples::EXAMPLES;
use crate::state::State;
use output::Output;
use status::{EngineBadge, Loading};

#[component]
pub fn App() -> impl IntoView {
    let state = State::new();
    let retry = engine::start(state);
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
        <header>
            <h1>"imrad"</h1>
            <p>"See what each sentence of an abstract is for."</p>
            <EngineBadge state />
        </header>
        <main>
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
            </section>
            <section class="output" aria-label="Roles">
                <Output state>
                    <Loading state retry />
                </Output>
            </section>
        </main>
        <footer>"The model runs in this tab. Your text never leaves your browser."</footer>
    }
}
