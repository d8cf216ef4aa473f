//! The commonest entities of each type. A click shows only the records that have one.

use leptos::prelude::*;

use crate::batch::Batch;
use crate::views::controls::count;
use crate::views::passages::type_name;

#[component]
pub fn Commonest(batch: Batch) -> impl IntoView {
    // A filter must not outlive the list that can lift it.
    Effect::new(move || {
        if !batch.wants_entities.get() && batch.filter.read_untracked().entity.is_some() {
            batch.filter.write().entity = None;
        }
    });
    let types = Memo::new(move |_| Vec::from_iter(batch.view.read().commonest.iter().map(|(kind, _)| kind.clone())));
    let list = move |(index, kind): (usize, String)| {
        let leaders =
            Memo::new(move |_| batch.view.read().commonest.get(index).map(|(_, all)| all.clone()).unwrap_or_default());
        let (name, entities) = (type_name(&kind).to_string(), move || {
            let mut words = Vec::from_iter(leaders.get().into_iter().map(|(words, _)| (kind.clone(), words)));
            let chosen = batch.filter.get().entity.filter(|chosen| chosen.0 == kind && !words.contains(chosen));
            words.splice(..0, chosen);
            words
        });
        view! {
            <div role="group" aria-label=name.clone()>
                <b>{name.clone()}</b>
                <For each=entities key=Clone::clone children=move |entity| button(batch, entity, leaders) />
            </div>
        }
    };
    view! {
        <details class="commonest" open hidden=move || types.read().is_empty()>
            <summary>"Commonest entities, with their numbers of records"</summary>
            {move || Vec::from_iter(types.get().into_iter().enumerate().map(list))}
        </details>
    }
}

fn button(batch: Batch, entity: (String, String), leaders: Memo<Vec<(String, usize)>>) -> impl IntoView {
    let (words, entity) = (entity.1.clone(), StoredValue::new(entity));
    let is_chosen = move || batch.filter.read().entity.as_ref() == Some(&entity.read_value());
    let records = move || {
        leaders.read().iter().find(|(words, _)| *words == entity.read_value().1).map(|(_, records)| count(*records))
    };
    let click = move |_| {
        let chosen = (!untrack(is_chosen)).then(|| entity.get_value());
        batch.filter.write().entity = chosen;
    };
    view! { <button aria-pressed=move || is_chosen().to_string() on:click=click>{words}" "<small>{records}</small></button> }
}
