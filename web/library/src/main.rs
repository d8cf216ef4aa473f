//! The worker that holds a literature search, so that reading, searching and saving never stall the page.

mod lock;
mod store;

use std::cell::RefCell;
use std::io::{self, BufWriter, Write};
use std::rc::Rc;

use imrad_collection::{Collection, LARGEST_FILE, Refusal};
use imrad_protocol::library::{Export, Reply, Request, Scope};
use imrad_worker::Failure;
use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, BlobPropertyBag};

use store::Store;

fn main() {
    let (collection, mut store) = (Rc::new(RefCell::new(Collection::default())), None);
    imrad_worker::serve(async move |request, file| {
        let adds_records = store.is_none() || matches!(request, Request::Add { .. });
        let store = match &mut store {
            Some(store) => store,
            None => store.insert(Store::open(collection.clone()).await),
        };
        let is_work = matches!(request, Request::Add { .. } | Request::Act(_));
        let reply = match request {
            Request::Add { name, column } => add(&collection, &name, file.unchecked_into(), column.as_deref()).await,
            Request::View(window) => Reply::View(collection.borrow_mut().view(window).into()),
            Request::Claim => collection.borrow_mut().claim().map_or(Reply::Done, |(job, text)| Reply::Job(job, text)),
            Request::Export(format, scope) => return export(&collection.borrow(), format, scope),
            Request::Delete => store.delete().await.map_or_else(Reply::Refused, |()| Reply::Done),
            Request::Act(action) => {
                collection.borrow_mut().act(action);
                Reply::Done
            }
            Request::Finish(job, model, labelling) => {
                collection.borrow_mut().finish(job, model, labelling);
                Reply::Done
            }
            Request::Release => {
                collection.borrow_mut().release();
                Reply::Done
            }
        };
        store.save(is_work);
        if adds_records {
            spawn_local(index_when_idle(collection.clone()));
        }
        Ok((reply, JsValue::NULL))
    });
}

async fn add(collection: &RefCell<Collection>, name: &str, file: Blob, column: Option<&str>) -> Reply {
    if file.size() > LARGEST_FILE as f64 {
        let limit = LARGEST_FILE / 1_000_000;
        return Reply::Refused(format!("it is over the page's limit of {limit} MB; the command line takes any size"));
    }
    let Ok(buffer) = JsFuture::from(file.array_buffer()).await else {
        return Reply::Refused("the browser cannot open it; if it is a folder, drop the files that are in it".into());
    };
    make_room(file.size() as usize);
    let array = Uint8Array::new(&buffer);
    let bytes = array.to_vec();
    free(&array);
    match collection.borrow_mut().add(name, &bytes, column) {
        Ok(()) => Reply::Done,
        Err(Refusal::WhichColumn { problem, candidates }) => Reply::WhichColumn { problem, candidates },
        Err(Refusal::Other(problem)) => Reply::Refused(problem),
    }
}

async fn index_when_idle(collection: Rc<RefCell<Collection>>) {
    loop {
        let_the_page_in().await;
        if !collection.borrow_mut().index_more() {
            return;
        }
    }
}

/// Lets the page's requests be answered.
async fn let_the_page_in() {
    drop(
        JsFuture::from(Promise::new(&mut |wake, _| drop(imrad_worker::scope().set_timeout_with_callback(&wake)))).await,
    );
}

/// Grows the module's memory for the records in so many bytes.
fn make_room(bytes: usize) {
    imrad_worker::grow_memory(bytes.min(LARGEST_FILE / 4) * 6);
}

/// Frees many bytes now, where the browser can, and not at some later collection. A few are not worth the call.
fn free(bytes: &Uint8Array) {
    if bytes.length() > 1 << 16 {
        drop(bytes.buffer().transfer_with_length(0));
    }
}

/// A file in parts outside the module's memory, which never shrinks.
#[derive(Default)]
struct Parts(Array);

impl Write for Parts {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.push(&Uint8Array::from(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn export(collection: &Collection, export: Export, scope: Scope) -> Result<(Reply, JsValue), Failure> {
    let (mut parts, options) = (Parts::default(), BlobPropertyBag::new());
    let format = collection.export(export, scope, BufWriter::with_capacity(1 << 20, &mut parts))?;
    options.set_type(format.media_type());
    Ok(match Blob::new_with_u8_array_sequence_and_options(&parts.0, &options) {
        Ok(file) => (Reply::Exported { extension: format.extension().into() }, file.into()),
        Err(_) => (Reply::Refused("the browser has no room for the file".into()), JsValue::NULL),
    })
}
