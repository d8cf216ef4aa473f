//! Turns bytes into numbered lines of text.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

use super::{Error, decode};

/// The most bytes in one line.
pub const LONGEST_LINE: usize = 16 << 20;
/// The format is told from at most this many lines.
pub(super) const LINES_AHEAD: usize = 1000;

pub struct Line {
    /// Counts from 1.
    pub number: usize,
    /// With its line end.
    pub text: String,
}

impl Line {
    /// Without its line end, or the byte order mark that files joined with `cat` keep.
    pub(super) fn content(&self) -> &str {
        self.text.trim_start_matches('\u{feff}').trim_end()
    }

    /// The fence around text that was copied from Markdown.
    pub(super) fn is_fence(&self) -> bool {
        self.text.trim_start().starts_with("```")
    }

    /// Blank, a `//` comment, or a fence.
    pub fn is_filler(&self) -> bool {
        let text = self.text.trim();
        text.is_empty() || text.starts_with("//") || self.is_fence()
    }

    pub fn error(&self, problem: impl ToString) -> Error {
        Error::At { line: self.number, problem: problem.to_string() }
    }
}

/// The lines of a file that may be gzipped, in any common encoding.
pub struct Lines<'a> {
    text: decode::Bytes<'a>,
    count: usize,
    /// Once the text has ended or failed it is not read again, since a terminal would wait for more.
    ended: bool,
    peeked: VecDeque<Result<Line, Error>>,
}

impl<'a> Lines<'a> {
    pub fn new(bytes: impl Read + Send + 'a) -> io::Result<Self> {
        Ok(Self { text: decode::utf8(bytes)?, count: 0, ended: false, peeked: VecDeque::new() })
    }

    /// The first two lines that are not filler, which stay to be read. A JSON object is enough alone.
    pub fn head(&mut self) -> Result<String, Error> {
        let (mut head, mut found) = (String::new(), 0);
        for index in 0..LINES_AHEAD {
            if found == 2 || head.trim_end().ends_with('}') {
                break;
            }
            if let Some(line) = self.peek(index).filter(|line| !line.is_filler()) {
                head.push_str(&line.text);
                found += 1;
            }
        }
        match self.peeked.pop_front_if(|line| matches!(line, Err(Error::Io(_)))) {
            Some(Err(error)) => Err(error),
            _ => Ok(head),
        }
    }

    /// The line that is `index` ahead, if there is one and it can be read. It stays to be read.
    pub(super) fn peek(&mut self, index: usize) -> Option<&Line> {
        while self.peeked.len() <= index {
            let line = self.read()?;
            self.peeked.push_back(line);
        }
        self.peeked[index].as_ref().ok()
    }

    pub(super) fn put_back(&mut self, line: Line) {
        self.peeked.push_front(Ok(line));
    }

    /// The text up to the end of its first word, which stays to be read.
    pub(super) fn first_word(&mut self) -> io::Result<&[u8]> {
        let mut start = Vec::new();
        let has_word = |start: &[u8]| matches!(start, [.., last, next] if !last.is_ascii_whitespace() && next.is_ascii_whitespace());
        while start.len() < 1000 && !has_word(&start) && self.text.by_ref().take(1).read_to_end(&mut start)? > 0 {}
        let rest = std::mem::replace(&mut self.text, Box::new(io::empty()));
        self.text = Box::new(io::Cursor::new(start).chain(rest));
        self.text.fill_buf()
    }

    /// The text as UTF-8, for a format that has no lines. No line may have been read.
    pub fn text(&mut self) -> &mut (dyn BufRead + Send + 'a) {
        &mut self.text
    }

    fn read(&mut self) -> Option<Result<Line, Error>> {
        if self.ended {
            return None;
        }
        let line = self.read_line();
        self.ended |= matches!(line, Err(Error::Io(_) | Error::File(_)));
        line.transpose()
    }

    fn read_line(&mut self) -> Result<Option<Line>, Error> {
        let bytes = self.read_to_line_end()?;
        if bytes.is_empty() {
            return Ok(None);
        }
        self.count += 1;
        let refuse = |problem: &str| Err(Error::At { line: self.count, problem: problem.into() });
        if self.count == 1 && (bytes.starts_with(b"%PDF-") || bytes.contains(&0)) {
            return Err(Error::File("this is not text; copy the abstract out of it, or save it as plain text".into()));
        }
        if memchr::memchr(0, &bytes).is_some() {
            return refuse("this line holds a NUL byte, and so is not text");
        }
        if bytes.len() > LONGEST_LINE {
            return refuse(&format!("the line is longer than the limit of {} MiB", LONGEST_LINE >> 20));
        }
        // The standard library's check is slow on text that is not ASCII.
        match simdutf8::basic::from_utf8(&bytes) {
            Ok(text) => Ok(Some(Line { number: self.count, text: text.into() })),
            Err(_) => refuse("this line is not UTF-8, as the start of the file is; save the file as UTF-8"),
        }
    }

    /// A line ends at a line feed, a carriage return or both. Little is kept of it past the limit.
    fn read_to_line_end(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        loop {
            let ready = self.text.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', ready);
            let length = end.map_or(ready.len(), |end| end + 1);
            let at_return = ready[..length].ends_with(b"\r");
            if bytes.len() <= LONGEST_LINE {
                bytes.reserve(length + 1);
                bytes.extend_from_slice(&ready[..length]);
            }
            self.text.consume(length);
            if at_return && self.text.fill_buf()?.starts_with(b"\n") {
                bytes.push(b'\n');
                self.text.consume(1);
            }
            self.ended = length == 0;
            if end.is_some() || self.ended {
                return Ok(bytes);
            }
        }
    }
}

impl Iterator for Lines<'_> {
    type Item = Result<Line, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.peeked.pop_front().or_else(|| self.read())
    }
}
