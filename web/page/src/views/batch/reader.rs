//! One record in full, where its mark and its sentences' roles can be changed.

use imrad_protocol::library::{Action, Detail};
use imrad_protocol::passage::Passage;
use imrad_records::Mark;
use leptos::prelude::*;
use leptos::{ev, html};

use super::keys::{Focus, sentence_of};
use super::table::badges;
use crate::batch::Batch;
use crate::views::controls::{capitalised, toggle};
use crate::views::passages::{draw, in_place, runs, tone};

#[component]
pub fn Reader(batch: Batch, focus: Focus) -> impl IntoView {
    let (open, panel) = (Memo::new(move |_| batch.view.read().open.clone()), NodeRef::<html::Aside>::new());
    let id = Memo::new(move |_| open.read().as_ref().map(|open| open.heading.id));
    Effect::new(move || drop(panel.get().zip(id.get()).inspect(|(panel, _)| panel.set_scroll_top(0))));
    let roles = Memo::new(move |_| batch.view.read().catalogue.roles.clone());
    let mark = move |mark: Mark| {
        let is_on = move || open.read().as_ref().is_some_and(|open| open.heading.mark == Some(mark));
        toggle(capitalised(mark.name()).into(), is_on, move || {
            focus.act(batch, Action::Mark((!untrack(is_on)).then_some(mark)))
        })
    };
    let step = move |name: &'static str, rows| view! { <button on:click=move |_| focus.act(batch, Action::Step(rows))>{name}</button> };
    let close = move |_| {
        batch.window.write().reading = false;
        focus.on_table();
    };
    let choose = move |event: &web_sys::Event| {
        if let Some(chosen) = id.get_untracked().zip(sentence_of(event)) {
            event.prevent_default();
            focus.correcting.update(|correcting| *correcting = (*correcting != Some(chosen)).then_some(chosen));
        }
    };
    let press = move |event: ev::KeyboardEvent| {
        if ["Enter", " "].contains(&&*event.key()) {
            choose(&event);
        }
    };
    let body = move || {
        let Detail { heading, links, passages } = open.get()?;
        let link = |(name, address)| view! { <a href=address target="_blank" rel="noopener noreferrer">{name}</a> };
        let passage = |passage: &Passage| {
            view! { {draw(passage, true, true)} {chooser(batch, focus, heading.id, passage, roles)} }.into_any()
        };
        let rows = in_place(&passages, &roles.read(), passage);
        Some(view! {
            <h2>{badges(&heading)}{runs(&heading.title)}</h2>
            <p class="faint">{heading.byline}</p>
            <p class="links">{Vec::from_iter(links.into_iter().map(link))}</p>
            {heading.duplicate_of.map(|first| view! { <p class="faint">"Repeats " {first} "."</p> })}
            {heading.note.map(|note| view! { <p class="message">{note}</p> })}
            <div class="rows">{rows}</div>
        })
    };
    view! {
        <Show when=move || id.get().is_some()>
            <aside class="reader" aria-label="Record" node_ref=panel on:click=move |event| choose(&event)
                on:keydown=press>
                <div class="line">
                    <div class="switch" role="group" aria-label="Mark">{Mark::ALL.map(mark)}</div>
                    {step("Previous", -1)} {step("Next", 1)}
                    <button on:click=close>"Close"</button>
                </div>
                {body}
            </aside>
        </Show>
    }
}

/// The roles to choose from, after the sentence that is being corrected.
fn chooser(
    batch: Batch,
    focus: Focus,
    id: usize,
    passage: &Passage,
    roles: Memo<Vec<String>>,
) -> Option<impl IntoView + use<>> {
    let (sentence, present) = (passage.sentence.as_ref()?.0, passage.role()?.to_string());
    let button = move |role: &String| {
        let (own, is_present) = (NodeRef::<html::Button>::new(), *role == present);
        if is_present {
            own.on_load(|own| request_animation_frame(move || drop(own.focus())));
        }
        let correction = Action::Correct { id, sentence, role: role.clone() };
        let click = move |_| {
            focus.on_table();
            focus.act(batch, correction.clone());
        };
        view! { <button class=tone(role, &roles.read()) aria-pressed=is_present.to_string() node_ref=own on:click=click>{capitalised(role)}</button> }
    };
    Some(move || {
        let buttons = || Vec::from_iter(roles.read().iter().map(&button));
        (focus.correcting.get() == Some((id, sentence)))
            .then(|| view! { <span class="chooser" role="group" aria-label="Role of this sentence">{buttons()}</span> })
    })
}
