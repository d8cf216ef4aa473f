//! Screening from the keyboard.

use imrad_protocol::library::Action;
use imrad_records::Mark;
use leptos::prelude::*;
use leptos::{ev, html};
use wasm_bindgen::JsCast;
use web_sys::Element;

use crate::batch::Batch;

/// Where the visitor's attention is.
#[derive(Clone, Copy)]
pub struct Focus {
    pub search: NodeRef<html::Input>,
    pub table: NodeRef<html::Div>,
    /// The record and the sentence whose role is being chosen.
    pub correcting: RwSignal<Option<(usize, usize)>>,
    /// Whether the table is to scroll to the selected record.
    pub follows: StoredValue<bool>,
}

impl Focus {
    pub fn listen(batch: Batch) -> Self {
        let focus = Self {
            search: NodeRef::new(),
            table: NodeRef::new(),
            correcting: RwSignal::default(),
            follows: StoredValue::default(),
        };
        let listener = window_event_listener(ev::keydown, move |event| {
            if !(event.ctrl_key() || event.meta_key() || event.alt_key() || event.is_composing())
                && focus.press(batch, &event)
            {
                event.prevent_default();
            }
        });
        on_cleanup(move || listener.remove());
        focus
    }

    pub fn on_table(self) {
        drop(self.table.get_untracked().map(|table| table.focus()));
    }

    pub fn act(self, batch: Batch, action: Action) {
        self.follows.set_value(true);
        self.correcting.set(None);
        batch.act(action);
    }

    /// Gives whether the key was ours.
    fn press(self, batch: Batch, event: &ev::KeyboardEvent) -> bool {
        let (key, within) = (event.key().to_lowercase(), |selector| closest(event, selector).is_some());
        if within("input[type=search]") {
            return ["enter", "arrowdown"].contains(&&*key).then(|| self.on_table()).is_some();
        }
        // A key that is held down would mark records that nobody has read.
        let mark = |mark| (!event.repeat()).then(|| self.act(batch, Action::Mark(mark)));
        match &*key {
            _ if within("select") => return false,
            "i" => drop(mark(Some(Mark::Include))),
            "m" => drop(mark(Some(Mark::Maybe))),
            "e" | "x" => drop(mark(Some(Mark::Exclude))),
            "u" => drop(mark(None)),
            "arrowdown" | "arrowup" if within(".reader") => return false,
            "j" | "arrowdown" => self.act(batch, Action::Step(1)),
            "k" | "arrowup" => self.act(batch, Action::Step(-1)),
            "enter" if !within("a, button, summary, input, [role=button]") => batch.window.write().reading = true,
            "escape" if self.correcting.get_untracked().is_some() => self.correcting.set(None),
            "escape" => {
                batch.window.write().reading = false;
                self.on_table();
            }
            "/" => drop(self.search.get_untracked().map(|search| search.focus())),
            _ => return false,
        }
        true
    }
}

/// The element that an event happened in, or the nearest around it, that fits a selector.
fn closest(event: &web_sys::Event, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}

/// The place in its abstract of the sentence that an event happened in.
pub fn sentence_of(event: &web_sys::Event) -> Option<usize> {
    closest(event, "[data-sentence]")?.get_attribute("data-sentence")?.parse().ok()
}

#[component]
pub fn Help() -> impl IntoView {
    let keys = [
        ("I", "include"),
        ("M", "maybe"),
        ("E", "exclude"),
        ("U", "unmark"),
        ("↓ ↑", "move"),
        ("Enter", "open"),
        ("/", "search"),
    ];
    view! { <p class="keys faint">{keys.map(|(key, action)| view! { <span><kbd>{key}</kbd>" "{action}</span> })}<span>"Click a sentence to correct its role."</span></p> }
}
