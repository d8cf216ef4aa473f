//! Accounts for every record and file, and for how far labelling and saving have come.

use imrad_protocol::library::{FileReport, Storage};
use imrad_records::Tally;
use leptos::prelude::*;

use crate::batch::{Batch, Question};
use crate::state::Status;
use crate::views::controls::{FilePicker, count, counted};
use crate::views::status::Loading;

#[component]
pub fn Messages(batch: Batch) -> impl IntoView {
    let problems = move || {
        let dismiss = move |index| drop(batch.problems.write().remove(index));
        Vec::from_iter(batch.problems.get().into_iter().enumerate().map(|(index, problem)| view! {
            <div class="message failure line" role="alert"><p>{problem}</p><button on:click=move |_| dismiss(index)>"Dismiss"</button></div>
        }))
    };
    let unsaved = Memo::new(move |_| match batch.storage.get() {
        Storage::Unsaved(cause) => Some(cause),
        _ => None,
    });
    view! {
        {problems}
        {move || Vec::from_iter(batch.questions.get().into_iter().map(|question| ask(batch, question)))}
        {move || unsaved.get().map(|cause| view! {
            <p class="message failure" role="alert">"Work in this tab is not being saved: " {cause} ". Export it before you leave."</p>
        })}
        <p class="busy" role="status">{batch.busy}</p>
    }
}

fn ask(batch: Batch, question: Question) -> impl IntoView {
    let answer = |name: &str, column: Option<String>| {
        let question = question.clone();
        view! { <button class:quiet=column.is_none() on:click=move |_| batch.answer(question.clone(), column.clone())>{name.to_string()}</button> }
    };
    let name = format!("Which column of {} holds the abstracts?", question.file.name());
    view! {
        <div class="message question" role="group" aria-label=name.clone()>
            <p><b>{name.clone()}</b>" (" {question.problem.clone()} ")"</p>
            {Vec::from_iter(question.candidates.iter().map(|column| answer(column, Some(column.clone()))))}
            {answer("Leave this file out", None)}
        </div>
    }
}

#[component]
pub fn Account(batch: Batch) -> impl IntoView {
    let (tally, files) =
        (Memo::new(move |_| batch.view.read().tally), Memo::new(move |_| batch.view.read().catalogue.files.clone()));
    let storage = move || match *batch.storage.read() {
        Storage::Saved => "Saved in this browser",
        Storage::Saving => "Saving…",
        Storage::Unsaved(_) => "Not saved",
    };
    let delete = move |_| {
        let question = "Delete these records, with their labels, marks and corrections, from this browser?";
        if window().confirm_with_message(question) == Ok(true) {
            batch.delete();
        }
    };
    view! {
        <div class="line account">
            <details>
                <summary class:trouble=move || { tally.read().unreadable > 0 }>{move || summary(tally.get())}</summary>
                <ul>{move || Vec::from_iter(files.get().into_iter().map(report))}</ul>
            </details>
            <Labelling batch />
            <span class="faint storage">{storage}</span>
            <FilePicker batch name="Add files" />
            <button on:click=delete>"Delete all"</button>
        </div>
        <Show when=move || *batch.status.read() != Status::Starting><Loading status=batch.status /></Show>
    }
}

fn summary(Tally { read, labelled, no_abstract, no_roles, duplicates, unreadable }: Tally) -> String {
    let others = [
        (no_abstract, "with no abstract", "with no abstract"),
        (no_roles, "that the model cannot label", "that the model cannot label"),
        (duplicates, "duplicate", "duplicates"),
        (unreadable, "unreadable", "unreadable"),
    ];
    let others =
        others.into_iter().filter(|(number, ..)| *number > 0).map(|(number, one, many)| counted(number, one, many));
    let first = [counted(read, "record read", "records read"), format!("{} labelled", count(labelled))];
    Vec::from_iter(first.into_iter().chain(others)).join(" · ")
}

fn report(FileReport { name, read, unreadable, mut problems }: FileReport) -> impl IntoView {
    problems.extend((unreadable > problems.len()).then(|| format!("and {} more", count(unreadable - problems.len()))));
    view! {
        <li>
            {format!("{name}: {} read, {} unreadable", count(read), count(unreadable))}
            <ul>{Vec::from_iter(problems.into_iter().map(|problem| view! { <li>{problem}</li> }))}</ul>
        </li>
    }
}

#[component]
fn Labelling(batch: Batch) -> impl IntoView {
    let waiting = Memo::new(move |_| batch.view.read().waiting);
    let share = move || {
        let Tally { read, no_abstract, .. } = batch.view.read().tally;
        let jobs = (read - no_abstract) * (1 + usize::from(batch.wants_entities.get()));
        100 * jobs.saturating_sub(waiting.get()) / jobs.max(1)
    };
    let left = move || match batch.jobs_per_second.get().map(|rate| (waiting.get() as f64 / rate) as usize) {
        _ if batch.cancelled.get() => "Cancelled".into(),
        None => format!("{} to go", count(waiting.get())),
        Some(seconds @ ..90) => format!("About {} s left", seconds.max(1).next_multiple_of(5)),
        Some(seconds) => format!("About {} min left", (seconds + 30) / 60),
    };
    view! {
        <Show when=move || { waiting.get() > 0 }>
            <progress max="100" value=share aria-label="Labelling"></progress>
            <span class="faint">{left}</span>
            <button on:click=move |_| batch.cancelled.update(|cancelled| *cancelled = !*cancelled)>
                {move || if batch.cancelled.get() { "Resume" } else { "Cancel" }}
            </button>
        </Show>
    }
}
