//! The page's end of its channel to one worker. A message is a pair: some data, and a file or nothing.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use futures::channel::oneshot;
use imrad_protocol::Message;
use js_sys::Array;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use web_sys::{ErrorEvent, MessageEvent, Worker};

pub const OUT_OF_TURN: &str = "the page and its workers are of different versions; reload the page";

#[wasm_bindgen]
extern "C" {
    /// From start.js.
    #[wasm_bindgen(catch, js_name = takeWorker)]
    fn take_worker(name: &str) -> Result<Worker, JsValue>;
}

/// Those who wait for a reply, in turn; or why none will come.
type Queue<R> = Rc<RefCell<Result<VecDeque<oneshot::Sender<(R, JsValue)>>, String>>>;

/// Dropping it ends the worker.
pub struct Channel<R> {
    worker: Worker,
    queue: Queue<R>,
    _listener: Closure<dyn Fn(JsValue)>,
}

impl<R: DeserializeOwned + 'static> Channel<R> {
    /// `hear` gets the worker's notices.
    pub fn open<N: DeserializeOwned>(name: &str, hear: impl Fn(N) + 'static) -> Result<Self, String> {
        let worker = take_worker(name)
            .map_err(|_| "the browser would not start a worker; open the page from a web server, not as a file")?;
        let queue: Queue<R> = Rc::new(Ok(VecDeque::new()).into());
        let waiting = queue.clone();
        let listener = Closure::<dyn Fn(JsValue)>::new(move |event| match message(&event) {
            (Message::Reply(reply), file) => {
                let first = waiting.borrow_mut().as_mut().ok().and_then(VecDeque::pop_front);
                drop(first.map(|first| first.send((reply, file))));
            }
            (Message::Notice(notice), _) => hear(notice),
            // A crash is reported twice, and the first report has the cause.
            (Message::Failed(failure), _) if waiting.borrow().is_ok() => drop(waiting.replace(Err(failure))),
            (Message::Failed(_), _) => {}
        });
        worker.set_onmessage(Some(listener.as_ref().unchecked_ref()));
        worker.set_onerror(Some(listener.as_ref().unchecked_ref()));
        Ok(Self { worker, queue, _listener: listener })
    }

    /// Sends the request at once, whether or not the reply is awaited.
    pub fn ask<Q: Serialize>(
        &self,
        request: &Q,
        file: &JsValue,
    ) -> impl Future<Output = Result<(R, JsValue), String>> + use<R, Q> {
        let ((sender, reply), queue) = (oneshot::channel(), self.queue.clone());
        drop(queue.borrow_mut().as_mut().map(|waiting| waiting.push_back(sender)));
        let request = serde_wasm_bindgen::to_value(request).expect("plain data");
        self.worker.post_message(&Array::of2(&request, file)).expect("plain data can be posted");
        async move { reply.await.map_err(|_| queue.borrow().as_ref().err().cloned().unwrap_or_default()) }
    }
}

impl<R> Drop for Channel<R> {
    fn drop(&mut self) {
        self.worker.set_onmessage(None);
        self.worker.set_onerror(None);
        self.worker.terminate();
        drop(self.queue.replace(Err("the worker was ended".into())));
    }
}

fn message<R: DeserializeOwned, N: DeserializeOwned>(event: &JsValue) -> (Message<R, N>, JsValue) {
    let Some(message) = event.dyn_ref::<MessageEvent>() else {
        let cause = event.dyn_ref::<ErrorEvent>().map_or("its script did not load".into(), ErrorEvent::message);
        return (Message::Failed(format!("the engine stopped ({cause})")), JsValue::NULL);
    };
    let pair: Array = message.data().unchecked_into();
    (serde_wasm_bindgen::from_value(pair.get(0)).unwrap_or_else(|_| Message::Failed(OUT_OF_TURN.into())), pair.get(1))
}
