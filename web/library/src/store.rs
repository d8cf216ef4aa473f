//! Keeps the collection in IndexedDB, and tells the page whether it is safe.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use idb::builder::ObjectStoreBuilder;
use idb::{Database, Factory, TransactionMode};
use imrad_collection::{Collection, Shelf};
use imrad_protocol::database_name;
use imrad_protocol::library::Storage;
use imrad_worker::{Failure, notify};
use js_sys::{Promise, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::IdbTransaction;

use crate::{free, let_the_page_in, lock, make_room};

/// The version of the saved work's format.
const VERSION: u32 = 2;
const NO_ROOM: &str = "the browser's storage is full or blocked";

pub struct Store {
    collection: Rc<RefCell<Collection>>,
    /// Nothing if another tab has the saved work.
    name: Option<String>,
    /// Nothing if the work cannot be saved.
    database: RefCell<Option<Database>>,
    is_saving: Cell<bool>,
}

impl Store {
    /// Fills `collection` with the saved work. What cannot be opened is left as it is.
    pub async fn open(collection: Rc<RefCell<Collection>>) -> Rc<Self> {
        let name = database_name(&imrad_worker::site_path());
        let name = (!lock::is_taken(&name).await).then_some(name);
        let opened = async {
            let name = name.as_ref().ok_or("imrad has the saved work open in another tab")?;
            let shelves = Shelf::ALL.map(|shelf| ObjectStoreBuilder::new(shelf.name()));
            let builder = shelves
                .into_iter()
                .fold(Database::builder(name).version(VERSION), |builder, shelf| builder.add_object_store(shelf));
            let database = builder.build().await.map_err(|error| match error {
                idb::Error::DomException(error) if error.name() == "VersionError" => {
                    "the saved work is from a newer imrad"
                }
                _ => NO_ROOM,
            })?;
            let restored = restore(&database).await.map_err(|error| format!("the saved work cannot be read ({error})"));
            Ok::<_, String>((restored.inspect_err(|_| database.close())?, database))
        };
        let database = match opened.await {
            Ok((restored, database)) => {
                collection.replace(restored);
                Some(database)
            }
            Err(reason) => {
                notify(Storage::Unsaved(reason));
                None
            }
        };
        Rc::new(Self { collection, name, database: database.into(), is_saving: false.into() })
    }

    /// Starts to save whatever has changed. The page hears of it if it is the visitor's work, which no model can redo.
    pub fn save(self: &Rc<Self>, is_work: bool) {
        if self.database.borrow().is_none() || !self.collection.borrow().has_unsaved() {
            return;
        }
        if is_work {
            notify(Storage::Saving);
        }
        if self.is_saving.replace(true) {
            return;
        }
        let store = self.clone();
        spawn_local(async move {
            while store.collection.borrow().has_unsaved() {
                if store.save_once().await.is_err() {
                    // Later changes would not fit what was lost, so the saved work stays as it last was.
                    store.database.take().inspect(Database::close);
                    return notify(Storage::Unsaved(NO_ROOM.into()));
                }
            }
            store.is_saving.set(false);
            notify(Storage::Saved);
        });
    }

    async fn save_once(&self) -> Result<(), Failure> {
        let mut values = Vec::new();
        let next = || self.collection.borrow_mut().take_unsaved();
        while let Some((shelf, number, json)) = next() {
            values.push((shelf, number, Uint8Array::from(&json[..])));
            if shelf == Shelf::Records {
                let_the_page_in().await;
            }
        }
        let transaction = self
            .database
            .borrow()
            .as_ref()
            .ok_or("closed")?
            .transaction(&Shelf::ALL.map(Shelf::name), TransactionMode::ReadWrite)?;
        for (shelf, number, value) in values {
            if let Err(error) = transaction.object_store(shelf.name())?.put(&value, Some(&JsValue::from(number))) {
                transaction.abort()?;
                return Err(error.into());
            }
            free(&value);
        }
        // `idb`'s own future would throw on hearing of a second failed request.
        let transaction = IdbTransaction::from(transaction.commit()?);
        let ended = Promise::new(&mut |complete, abort| {
            transaction.set_oncomplete(Some(&complete));
            transaction.set_onabort(Some(&abort));
        });
        JsFuture::from(ended).await.map(drop).map_err(|_| "aborted".into())
    }

    /// The worker is of no use afterwards.
    pub async fn delete(&self) -> Result<(), String> {
        let was_open = self.database.take().inspect(Database::close).is_some();
        let Some(name) = &self.name else { return Ok(()) };
        let deleted = async { Factory::new()?.delete(name)?.await };
        // Storage that is blocked holds nothing.
        deleted
            .await
            .or_else(|error| if was_open { Err(format!("the browser did not delete it ({error})")) } else { Ok(()) })
    }
}

async fn restore(database: &Database) -> Result<Collection, Failure> {
    // Asked for all at once, the browser reads the next shelf while this one is parsed.
    let transaction = database.transaction(&Shelf::ALL.map(Shelf::name), TransactionMode::ReadOnly)?;
    let ask = |shelf: Shelf| transaction.object_store(shelf.name())?.get_all(None, None).map(IntoFuture::into_future);
    let requests = Shelf::ALL.into_iter().map(ask).collect::<Result<Vec<_>, _>>()?;
    let mut restored = Ok(Collection::default());
    for (shelf, request) in Shelf::ALL.into_iter().zip(requests) {
        // Even after a failure, since a request that ends unheard would throw.
        let values = request.await;
        restored = restored.and_then(|collection| restore_shelf(collection, shelf, values?));
    }
    let mut collection = restored?;
    collection.restored();
    Ok(collection)
}

fn restore_shelf(mut collection: Collection, shelf: Shelf, values: Vec<JsValue>) -> Result<Collection, Failure> {
    let values = values.into_iter().map(JsCast::dyn_into).collect::<Result<Vec<Uint8Array>, _>>();
    let values = values.map_err(|_| "a value is not bytes")?;
    make_room(values.iter().map(|value| value.length() as usize).sum());
    for value in values {
        collection.restore(shelf, &value.to_vec())?;
        free(&value);
    }
    Ok(collection)
}
