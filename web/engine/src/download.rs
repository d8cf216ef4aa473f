//! Streams a checkpoint from the site, and tells the page how far it has come.

use std::io;

use imrad_model::file::Source;
use imrad_protocol::engine::Progress;
use imrad_worker::{Failure, notify};
use js_sys::{Date, Function, Object, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{ReadableStreamByobReader, ReadableStreamReadResult, Response};

#[wasm_bindgen]
extern "C" {
    /// From worker.js.
    #[wasm_bindgen(js_name = takeDownload)]
    fn take_download(url: &str) -> Promise;
}

/// The most bytes in a checkpoint: twice a base-size model in f32.
const LARGEST: usize = 1 << 30;
/// About what a tokenizer and one window take.
const ROOM_TO_WORK: usize = 16 << 20;
/// The most bytes in one read.
const BUFFER: u32 = 1 << 19;
/// Drawing each read would take time from the download.
const MILLISECONDS_BETWEEN_REPORTS: f64 = 100.0;

pub struct Download {
    /// Reads into our buffer where the browser can, since fresh memory costs more than the copy.
    reader: Option<Object>,
    /// What is left of the latest read.
    rest: Uint8Array,
    progress: Progress,
    reported_at: f64,
}

impl Download {
    pub async fn start(url: &str) -> Result<Self, Failure> {
        let response: Response = JsFuture::from(take_download(url)).await.map_err(cut_off)?.unchecked_into();
        if !response.ok() {
            return Err(format!("the server answered {} for {url}", response.status()).into());
        }
        let header = |name| response.headers().get(name).ok().flatten();
        let total =
            header("content-length").filter(|_| header("content-encoding").is_none()).and_then(|len| len.parse().ok());
        imrad_worker::grow_memory(total.unwrap_or(0).min(LARGEST) + ROOM_TO_WORK);
        let reader = response
            .body()
            .map(|body| ReadableStreamByobReader::new(&body).map_or_else(|_| body.get_reader(), Into::into));
        let rest = Uint8Array::new_with_length(BUFFER).subarray(0, 0);
        Ok(Self { reader, rest, progress: Progress { received: 0, total }, reported_at: 0.0 })
    }

    async fn read(&mut self) -> io::Result<()> {
        let Some(reader) = &self.reader else { return Ok(()) };
        // Both kinds of reader have `read`, and the plain kind ignores the buffer.
        let read: Function = Reflect::get(reader, &"read".into()).map_err(cut_off)?.unchecked_into();
        let promise: Promise =
            read.call1(reader, &Uint8Array::new(&self.rest.buffer())).map_err(cut_off)?.unchecked_into();
        let result: ReadableStreamReadResult = JsFuture::from(promise).await.map_err(cut_off)?.unchecked_into();
        if result.get_done() == Some(true) {
            self.reader = None;
            return Ok(());
        }
        self.rest = result.get_value().unchecked_into();
        self.progress.received += self.rest.length() as usize;
        if self.progress.total.unwrap_or(0).max(self.progress.received) > LARGEST {
            return Err(io::Error::other(format!("the checkpoint is over the limit of {} GiB", LARGEST >> 30)));
        }
        if Date::now() > self.reported_at + MILLISECONDS_BETWEEN_REPORTS {
            self.reported_at = Date::now();
            notify(self.progress);
        }
        Ok(())
    }
}

impl Source for Download {
    async fn append(&mut self, bytes: &mut Vec<u8>, most: usize) -> io::Result<usize> {
        while self.rest.length() == 0 {
            self.read().await?;
            if self.reader.is_none() {
                return Ok(0);
            }
        }
        let (start, len) = (bytes.len(), most.min(self.rest.length() as usize));
        bytes.resize(start + len, 0);
        self.rest.subarray(0, len as u32).copy_to(&mut bytes[start..]);
        self.rest = self.rest.subarray(len as u32, self.rest.length());
        Ok(len)
    }
}

fn cut_off(_: JsValue) -> io::Error {
    io::Error::other("the download was cut off; check the connection")
}
