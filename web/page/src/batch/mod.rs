//! A whole literature search. The library's worker holds it; this is what the page knows and asks of it.

mod files;
mod memory;
mod pool;

use std::rc::Rc;
use std::time::Duration;

use imrad_protocol::library::{Action, Filter, Reply, Request, Storage, View, Window};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;

use crate::channel::Channel;
use crate::state::{State, Status};
pub use files::Question;

/// How often the table follows the labels that arrive.
const PACE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
pub struct Batch {
    /// Whether the page shows the search, and not the box.
    pub in_front: RwSignal<bool>,
    pub view: RwSignal<View>,
    pub window: RwSignal<Window>,
    pub filter: RwSignal<Filter>,
    pub hidden_roles: RwSignal<Vec<String>>,
    pub wants_entities: RwSignal<bool>,

    pub storage: RwSignal<Storage>,
    /// What the library is doing that takes a while.
    pub busy: RwSignal<Option<String>>,
    pub questions: RwSignal<Vec<Question>, LocalStorage>,
    pub problems: RwSignal<Vec<String>>,

    /// Whether the visitor has cancelled the labelling.
    pub cancelled: RwSignal<bool>,
    pub status: RwSignal<Status>,
    pub jobs_per_second: RwSignal<Option<f64>>,

    library: StoredValue<Option<Rc<Channel<Reply>>>, LocalStorage>,
    refresh: StoredValue<Refresh>,
}

#[derive(Clone, Copy, Default)]
struct Refresh {
    running: bool,
    wanted: bool,
    scheduled: bool,
}

impl Batch {
    /// Opens the saved work, if there is any.
    pub fn start(state: State) -> Self {
        let batch = Self {
            in_front: RwSignal::default(),
            view: RwSignal::default(),
            window: RwSignal::default(),
            filter: RwSignal::default(),
            hidden_roles: RwSignal::default(),
            wants_entities: state.wants_entities,
            storage: RwSignal::default(),
            busy: RwSignal::default(),
            questions: RwSignal::new_local(Vec::new()),
            problems: RwSignal::default(),
            cancelled: RwSignal::default(),
            status: RwSignal::new(Status::Ready),
            jobs_per_second: RwSignal::default(),
            library: StoredValue::new_local(None),
            refresh: StoredValue::default(),
        };
        Effect::new(move || batch.act(Action::WantEntities(batch.wants_entities.get())));
        Effect::new(move || batch.act(Action::Filter(batch.filter.get())));
        Effect::watch(move || batch.window.track(), move |_, _, _| batch.refresh(), false);
        pool::keep_running(batch);
        memory::restore(batch, state);
        batch
    }

    pub fn has_records(self) -> bool {
        self.view.read().tally.read > 0
    }

    /// Starts the library if need be. A failure is shown, and gives nothing.
    fn ask(self, request: &Request, file: &JsValue) -> impl Future<Output = Option<(Reply, JsValue)>> + use<> {
        let reply = self.library().map(|library| library.ask(request, file));
        async move {
            let failure = match async { reply?.await }.await {
                Ok(reply) => return Some(reply),
                Err(failure) => {
                    format!("The records are out of reach: {failure}. Reload the page to open the saved work.")
                }
            };
            if self.is_open() && !self.problems.read_untracked().contains(&failure) {
                self.problems.write().push(failure);
            }
            None
        }
    }

    fn is_open(self) -> bool {
        self.library.read_value().is_some()
    }

    fn library(self) -> Result<Rc<Channel<Reply>>, String> {
        if let Some(library) = self.library.get_value() {
            return Ok(library);
        }
        let library = Channel::open("library", move |storage| self.storage.set(storage));
        let library = Rc::new(
            library.inspect_err(|failure| self.problems.set(vec![format!("No file can be read: {failure}.")]))?,
        );
        self.library.set_value(Some(library.clone()));
        self.act(Action::WantEntities(self.wants_entities.get_untracked()));
        Ok(library)
    }

    pub fn act(self, action: Action) {
        if self.is_open() {
            drop(self.ask(&Request::Act(action), &JsValue::NULL));
            self.refresh();
        }
    }

    /// Brings the view up to date, with one request at a time however often it is called.
    fn refresh(self) {
        let refresh = self.refresh.get_value();
        self.refresh.set_value(Refresh { running: true, wanted: true, ..refresh });
        if refresh.running {
            return;
        }
        spawn_local(async move {
            while std::mem::take(&mut self.refresh.write_value().wanted) && self.is_open() {
                self.fetch_view().await;
            }
            self.refresh.write_value().running = false;
        });
    }

    async fn fetch_view(self) {
        if let Some((Reply::View(view), _)) =
            self.ask(&Request::View(self.window.get_untracked()), &JsValue::NULL).await
        {
            self.view.set(*view);
        }
    }

    fn refresh_soon(self) {
        if !std::mem::replace(&mut self.refresh.write_value().scheduled, true) {
            let refresh = move || {
                self.refresh.write_value().scheduled = false;
                self.refresh();
            };
            set_timeout(refresh, PACE);
        }
    }

    /// Forgets the search, here and in the browser's storage.
    pub fn delete(self) {
        spawn_local(async move {
            let reply = self.ask(&Request::Delete, &JsValue::NULL).await;
            let Some((Reply::Done, _)) = reply else {
                let cause = if let Some((Reply::Refused(cause), _)) = reply { cause } else { "try again".into() };
                return self.problems.write().push(format!("The work is not deleted: {cause}."));
            };
            self.library.set_value(None);
            self.view.set(View::default());
            self.filter.set(Filter::default());
            self.storage.set(Storage::Saved);
            self.problems.write().clear();
            self.hidden_roles.write().clear();
            self.cancelled.set(false);
            self.questions.write().clear();
            self.window.write().reading = false;
            self.in_front.set(false);
        });
    }
}
