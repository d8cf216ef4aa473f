//! A download, read from the parts that the page sent. Each is freed once it has been read.

use std::collections::VecDeque;
use std::io::{self, Read};

use js_sys::Uint8Array;

#[derive(Default)]
pub struct Parts(VecDeque<Uint8Array>);

impl Parts {
    pub fn push(&mut self, part: Uint8Array) {
        self.0.extend((part.length() > 0).then_some(part));
    }
}

impl Read for Parts {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(part) = self.0.pop_front() else { return Ok(0) };
        let len = part.length().min(buffer.len() as u32);
        part.subarray(0, len).copy_to(&mut buffer[..len as usize]);
        if len < part.length() {
            self.0.push_front(part.subarray(len, part.length()));
        } else {
            // Frees it now, where the browser can, and not at some later collection.
            drop(part.buffer().transfer_with_length(0));
        }
        Ok(len as usize)
    }
}
