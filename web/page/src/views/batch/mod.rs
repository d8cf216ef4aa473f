//! A whole literature search.

mod account;
mod commonest;
mod keys;
mod reader;
mod table;
mod toolbar;

use leptos::prelude::*;

use super::controls::FilePicker;
use crate::batch::Batch;

#[component]
pub fn Search(batch: Batch) -> impl IntoView {
    let has_records = Memo::new(move |_| batch.has_records());
    let body = move || if has_records.get() { records(batch).into_any() } else { invitation(batch).into_any() };
    view! { <main class="batch"><account::Messages batch />{body}</main> }
}

fn records(batch: Batch) -> impl IntoView {
    let focus = keys::Focus::listen(batch);
    view! {
        <account::Account batch />
        <toolbar::Toolbar batch focus />
        <commonest::Commonest batch />
        <div class="records">
            <table::Table batch focus />
            <reader::Reader batch focus />
        </div>
        <keys::Help />
    }
}

fn invitation(batch: Batch) -> impl IntoView {
    view! {
        <div class="invitation">
            <h2>"Drop the export of a literature search here"</h2>
            <p>"RIS, MEDLINE, PubMed XML, BibTeX, EndNote, Web of Science, CSV, TSV, xlsx or JSONL. Several files make one table."</p>
            <FilePicker batch name="Choose files" />
        </div>
    }
}
