//! Search, filters, columns and exports.

use imrad_protocol::library::{Export, Filter, Marks, Scope};
use imrad_records::Mark;
use leptos::prelude::*;

use super::keys::Focus;
use crate::batch::Batch;
use crate::views::controls::{EntitySwitch, capitalised, count, counted};
use crate::views::passages::tone;

const FILTERS: [Marks; 6] = [
    Marks::Any,
    Marks::Unmarked,
    Marks::Only(Mark::Include),
    Marks::Only(Mark::Maybe),
    Marks::Only(Mark::Exclude),
    Marks::Duplicates,
];
const EXPORTS: [(Export, &str, &str); 4] = [
    (Export::Csv, "CSV", "for a spreadsheet"),
    (Export::Ris, "RIS", "for a reference manager"),
    (Export::Html, "HTML", "to send to a colleague"),
    (Export::Jsonl, "JSONL", "for programs and training"),
];

#[component]
pub fn Toolbar(batch: Batch, focus: Focus) -> impl IntoView {
    let option = move |marks: Marks| {
        let name = move || {
            let view = batch.view.read();
            let (name, number) = match marks {
                Marks::Any => ("all records", view.tally.read),
                Marks::Unmarked => ("unmarked", view.tally.read - view.marks.iter().sum::<usize>()),
                Marks::Only(mark) => (mark.name(), view.marks[mark as usize]),
                Marks::Duplicates => ("duplicates", view.tally.duplicates),
            };
            format!("{} ({})", capitalised(name), count(number))
        };
        view! { <option selected=batch.filter.read_untracked().marks == marks>{name}</option> }
    };
    let choose = move |event| {
        let index = event_target::<web_sys::HtmlSelectElement>(&event).selected_index();
        batch.filter.write().marks = FILTERS[index.max(0) as usize];
        focus.on_table();
    };
    view! {
        <div class="line">
            <input type="search" node_ref=focus.search aria-label="Search" spellcheck="false" autocomplete="off"
                placeholder="Search, as in methods:randomi* -methods:mice"
                prop:value=batch.filter.read_untracked().query.clone()
                on:input=move |event| batch.filter.write().query = event_target_value(&event) />
            <select aria-label="Show" on:change=choose>{FILTERS.map(option)}</select>
            <Exports batch />
        </div>
        <div class="line">
            <Columns batch />
            <EntitySwitch wanted=batch.wants_entities />
            <output class="faint found">{move || found(batch)}</output>
        </div>
    }
}

fn found(batch: Batch) -> String {
    let view = batch.view.read();
    if *batch.filter.read() == Filter::default() {
        return String::new();
    }
    let matches =
        if view.matches > 0 { format!("{} in ", counted(view.matches, "match", "matches")) } else { String::new() };
    let so_far = if view.incomplete { ", so far: some have no roles yet" } else { "" };
    view.query_problem
        .clone()
        .unwrap_or_else(|| format!("{matches}{}{so_far}", counted(view.shown, "record", "records")))
}

#[component]
fn Columns(batch: Batch) -> impl IntoView {
    let roles = Memo::new(move |_| batch.view.read().catalogue.roles.clone());
    let column = move |role: &String| {
        let (shown, changed) = (role.clone(), role.clone());
        let change = move |event| {
            let mut hidden = batch.hidden_roles.write();
            hidden.retain(|other| *other != changed);
            hidden.extend((!event_target_checked(&event)).then(|| changed.clone()));
        };
        view! {
            <label class=format!("check {}", tone(role, &roles.read()))>
                <input type="checkbox" prop:checked=move || !batch.hidden_roles.read().contains(&shown) on:change=change />
                {capitalised(role)}
            </label>
        }
    };
    view! { <div class="columns" role="group" aria-label="Columns">{move || Vec::from_iter(roles.read().iter().map(column))}</div> }
}

#[component]
fn Exports(batch: Batch) -> impl IntoView {
    let menu = NodeRef::<leptos::html::Details>::new();
    let sizes = Memo::new(move |_| batch.view.with(|view| (view.tally.read, view.shown, view.waiting > 0)));
    let group = move |scope, name: String| {
        let button = |(export, format, purpose)| {
            let click = move |_| {
                menu.get_untracked().inspect(|menu| menu.set_open(false));
                batch.export(export, scope);
            };
            view! { <button on:click=click><b>{format}</b>" " {purpose}</button> }
        };
        view! { <div role="group" aria-label=name.clone()><p>{name.clone()}</p>{EXPORTS.map(button)}</div> }
    };
    let choices = move || {
        let (all, shown, waiting) = sizes.get();
        view! {
            {group(Scope::All, format!("All {}", counted(all, "record", "records")))}
            {(shown < all).then(|| group(Scope::Shown, format!("The {} shown", count(shown))))}
            {waiting.then(|| view! { <p class="faint">"Some records are not labelled yet."</p> })}
        }
    };
    view! { <details class="menu" node_ref=menu><summary class="button">"Export"</summary><div>{choices}</div></details> }
}
