//! Files into the library, and out of it.

use std::time::Duration;

use imrad_protocol::library::{Export, Reply, Request, Scope};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{File, FileList, HtmlAnchorElement, Url};

use super::Batch;

/// Which column of a table holds the abstracts?
#[derive(Clone, PartialEq)]
pub struct Question {
    pub file: File,
    pub problem: String,
    pub candidates: Vec<String>,
}

impl Batch {
    pub fn add_all(self, files: Option<FileList>) {
        let files =
            Vec::from_iter(files.iter().flat_map(|list| (0..list.length()).filter_map(|index| list.get(index))));
        if !files.is_empty() {
            self.problems.write().clear();
        }
        spawn_local(async move {
            for file in files {
                self.add(file, None).await;
            }
        });
    }

    /// With no column, the file is left out.
    pub fn answer(self, question: Question, column: Option<String>) {
        self.questions.write().retain(|other| *other != question);
        if column.is_some() {
            spawn_local(self.add(question.file, column));
        }
    }

    async fn add(self, file: File, column: Option<String>) {
        self.in_front.set(true);
        self.busy.set(Some(format!("Reading {}…", file.name())));
        let reply = self.ask(&Request::Add { name: file.name(), column }, &file);
        self.fetch_view().await;
        match reply.await {
            Some((Reply::WhichColumn { problem, candidates }, _)) => {
                self.questions.write().push(Question { file, problem, candidates })
            }
            Some((Reply::Refused(cause), _)) => {
                self.problems.write().push(format!("{} was not read: {cause}.", file.name()))
            }
            _ => self.cancelled.set(false),
        }
        self.busy.set(None);
    }

    pub fn export(self, export: Export, scope: Scope) {
        self.busy.set(Some("Writing the file…".into()));
        spawn_local(async move {
            let saved = match self.ask(&Request::Export(export, scope), &JsValue::NULL).await {
                Some((Reply::Exported { extension }, file)) => {
                    self.download(&file, &extension).map_err(|_| "the browser refused it".into())
                }
                Some((Reply::Refused(cause), _)) => Err(cause),
                _ => Ok(()),
            };
            self.problems.write().extend(saved.err().map(|cause| format!("The export failed: {cause}.")));
            self.busy.set(None);
        });
    }

    fn download(self, file: &JsValue, extension: &str) -> Result<(), JsValue> {
        let url = Url::create_object_url_with_blob(file.unchecked_ref())?;
        let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
        let name = match &self.view.read_untracked().catalogue.files[..] {
            [only] => only.name.split('.').next().unwrap_or_default().to_string(),
            _ => "search".into(),
        };
        link.set_href(&url);
        link.set_download(&format!("{name}-imrad.{extension}"));
        link.click();
        // The browser may first ask where to save it.
        set_timeout(move || drop(Url::revoke_object_url(&url)), Duration::from_secs(600));
        Ok(())
    }
}
