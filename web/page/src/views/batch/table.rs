//! A row for each record and a column for each role. Only the rows in sight exist.

use imrad_protocol::library::{Action, Cell, Heading, Row};
use leptos::ev;
use leptos::prelude::*;

use super::keys::{Focus, sentence_of};
use crate::batch::Batch;
use crate::views::controls::capitalised;
use crate::views::passages::{draw, runs, tone};

/// The heights of a row and of the header, in pixels.
const ROW: usize = 156;
const HEADER: usize = 34;
/// Rows that are kept ready on each side of those in sight.
const SPARE: usize = 4;

#[component]
pub fn Table(batch: Batch, focus: Focus) -> impl IntoView {
    let measure = move || {
        let Some(table) = focus.table.get_untracked() else { return };
        let (top, height) = (table.scroll_top().max(0) as usize, table.client_height() as usize);
        let rows = (top / ROW).saturating_sub(SPARE)..(top + height) / ROW + 1 + SPARE;
        batch.window.maybe_update(|window| std::mem::replace(&mut window.rows, rows) != window.rows);
    };
    Effect::new(move || focus.table.with(|_| measure()));
    let resizing = window_event_listener(ev::resize, move |_| measure());
    on_cleanup(move || resizing.remove());
    let to_top = move || drop(focus.table.get_untracked().inspect(|table| table.set_scroll_top(0)));
    Effect::watch(move || batch.filter.track(), move |_, _, _| to_top(), false);

    let selected = Memo::new(move |_| batch.view.read().selected);
    Effect::new(move || {
        if let (Some(place), Some(table)) =
            (selected.get(), focus.table.get_untracked().filter(|_| focus.follows.get_value()))
        {
            let (top, room) = ((place * ROW) as i32, table.client_height() - (HEADER + ROW) as i32);
            table.set_scroll_top(table.scroll_top().max(top - room).min(top));
        }
    });

    let shown = Memo::new(move |_| batch.view.read().shown);
    let columns = Memo::new(move |_| {
        let (view, hidden) = (batch.view.read(), batch.hidden_roles.read());
        let roles = view.catalogue.roles.iter().enumerate().filter(|(_, role)| !hidden.contains(role));
        Vec::from_iter(roles.map(|(index, role)| Column {
            index,
            name: capitalised(role),
            tone: tone(role, &view.catalogue.roles),
        }))
    });
    let layout = move || {
        let shares = String::from_iter(columns.read().iter().map(Column::share));
        format!(
            "--row: {ROW}px; --header: {HEADER}px; --columns: minmax(11rem, 1.3fr){}",
            if shares.is_empty() { " 4fr" } else { &shares }
        )
    };
    let header = move || {
        Vec::from_iter(
            columns
                .get()
                .into_iter()
                .map(|Column { name, tone, .. }| view! { <div role="columnheader" class=tone>{name}</div> }),
        )
    };
    let places = move || Vec::from_iter(batch.view.read().rows.iter().map(|row| row.place));
    view! {
        <div class="table" role="table" aria-label="Records" aria-rowcount=move || shown.get() + 1 tabindex="0" style=layout
            node_ref=focus.table on:scroll=move |_| measure() on:wheel=move |_| focus.follows.set_value(false)>
            <div role="row" class="head" aria-rowindex="1"><div role="columnheader">"Record"</div>{header}</div>
            <div role="rowgroup" style=move || format!("height: {}px", shown.get() * ROW)>
                <For each=places key=|place| *place children=move |place| row(batch, focus, place, columns, selected) />
            </div>
        </div>
        <Show when=move || shown.get() == 0><p class="nothing faint">"No record fits."</p></Show>
    }
}

#[derive(Clone, PartialEq)]
struct Column {
    /// Among the roles.
    index: usize,
    name: String,
    tone: String,
}

impl Column {
    fn share(&self) -> &'static str {
        match &*self.name {
            "Methods" | "Results" => " minmax(10rem, 1.5fr)",
            "Other" => " minmax(5rem, 0.5fr)",
            _ => " minmax(8rem, 1fr)",
        }
    }
}

fn row(
    batch: Batch,
    focus: Focus,
    place: usize,
    columns: Memo<Vec<Column>>,
    selected: Memo<Option<usize>>,
) -> impl IntoView {
    let row = Memo::new(move |_| batch.view.read().rows.iter().find(|row| row.place == place).cloned());
    let is_selected = Memo::new(move |_| selected.get() == Some(place));
    let is_open = Memo::new(move |_| is_selected.get() && batch.view.read().open.is_some());
    let click = move |event: ev::MouseEvent| {
        let Some(id) = row.read_untracked().as_ref().map(|row| row.heading.id) else { return };
        batch.act(Action::Select(id));
        focus.correcting.set(sentence_of(&event).map(|sentence| (id, sentence)));
        batch.window.write().reading = true;
    };
    let cells = move || {
        let Row { heading, cells, .. } = row.get()?;
        let words = |cell: &Cell| {
            let passages = Vec::from_iter(cell.passages.iter().map(|passage| draw(passage, !is_open.get(), false)));
            view! { {cell.skips.then_some("… ")} {passages} }
        };
        let cells = match &heading.note {
            Some(note) => vec![
                view! { <div role="cell" class="whole"><i>{note.clone()}</i>" "{cells.first().map(words)}</div> }
                    .into_any(),
            ],
            None => Vec::from_iter(columns.read().iter().map(|column| {
                view! { <div role="cell" class=column.tone.clone()>{cells.get(column.index).map(words)}</div> }
                    .into_any()
            })),
        };
        Some(
            view! { <div role="rowheader">{badges(&heading)}<b>{runs(&heading.title)}</b><small>{heading.byline}</small></div>{cells} },
        )
    };
    view! {
        <div role="row" class="record" aria-rowindex=place + 2 aria-current=move || is_selected.get().then_some("true")
            data-mark=move || row.read().as_ref().and_then(|row| row.heading.mark).map(|mark| mark.name())
            style=format!("top: {}px", place * ROW) on:click=click>{cells}</div>
    }
}

pub fn badges(heading: &Heading) -> impl IntoView + use<> {
    view! {
        <span class="number">{heading.id + 1}</span>
        {heading.mark.map(|mark| view! { <span class=format!("badge {}", mark.name())>{capitalised(mark.name())}</span> })}
        {heading.duplicate_of.as_ref().map(|first| view! { <span class="badge" title=format!("Repeats {first}")>"Duplicate"</span> })}
    }
}
