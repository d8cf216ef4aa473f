//! Small parts that several views use.

use leptos::prelude::*;

use crate::batch::Batch;

/// A button that shows whether it is pressed.
pub fn toggle(
    name: Signal<String>,
    is_on: impl Fn() -> bool + Send + Sync + 'static,
    press: impl Fn() + 'static,
) -> AnyView {
    view! { <button aria-pressed=move || is_on().to_string() on:click=move |_| press()>{name}</button> }.into_any()
}

#[component]
pub fn FilePicker(batch: Batch, name: &'static str) -> impl IntoView {
    let pick = move |event| {
        let input: web_sys::HtmlInputElement = event_target(&event);
        batch.add_all(input.files());
        // Otherwise the same file could not be chosen again.
        input.set_value("");
    };
    view! { <label class="button picker">{name}<input type="file" multiple on:change=pick /></label> }
}

#[component]
pub fn EntitySwitch(wanted: RwSignal<bool>) -> impl IntoView {
    view! {
        <label class="check" title="Downloads a second model. It learnt from papers on AI, and misses many drugs, diseases and outcomes.">
            <input type="checkbox" role="switch" bind:checked=wanted />
            "Entities " <small>"(for papers on AI and computing)"</small>
        </label>
    }
}

/// A whole number, with commas between its thousands.
pub fn count(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", count(number / 1000), number % 1000) }
}

pub fn counted(number: usize, one: &str, many: &str) -> String {
    format!("{} {}", count(number), if number == 1 { one } else { many })
}

pub fn capitalised(label: &str) -> String {
    let mut letters = label.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
