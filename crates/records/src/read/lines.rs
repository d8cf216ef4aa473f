//! Turns bytes into numbered lines of text.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::Error;

/// The most bytes in one line.
pub const LONGEST_LINE: usize = 16 << 20;
/// The encoding is told from this many bytes, or from as many as a pipe has ready.
const BUFFER: usize = 1 << 16;

pub struct Line {
    /// Counts from 1.
    pub number: usize,
    /// With its line end.
    pub text: String,
}

impl Line {
    /// Blank, a `//` comment, or the fence around text that was copied from Markdown.
    pub fn is_filler(&self) -> bool {
        let text = self.text.trim();
        text.is_empty() || text.starts_with("//") || text.starts_with("```")
    }

    pub fn error(&self, problem: impl ToString) -> Error {
        Error::At { line: self.number, problem: problem.to_string() }
    }
}

/// The lines of a file that may be gzipped, in any common encoding.
pub struct Lines<'a> {
    text: Box<dyn BufRead + Send + 'a>,
    /// A line feed, or the carriage return that Excel for Mac writes alone.
    line_end: u8,
    count: usize,
    failed: bool,
    peeked: VecDeque<Result<Line, Error>>,
}

impl<'a> Lines<'a> {
    pub fn new(bytes: impl Read + Send + 'a) -> io::Result<Self> {
        let mut bytes: Box<dyn BufRead + Send> = Box::new(BufReader::with_capacity(BUFFER, bytes));
        if bytes.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
            bytes = Box::new(BufReader::with_capacity(BUFFER, MultiGzDecoder::new(bytes)));
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        let start = bytes.fill_buf()?;
        detector.feed(start, false);
        let only_returns =
            !start.contains(&b'\n') && start.split_last().is_some_and(|(_, before)| before.contains(&b'\r'));
        // UTF-8 passes through, so that a bad byte further on is reported and not replaced.
        let encoding = Some(detector.guess(None, Utf8Detection::Allow)).filter(|encoding| encoding.name() != "UTF-8");
        let text = DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).strip_bom(true).build(bytes);
        Ok(Self {
            text: Box::new(BufReader::with_capacity(BUFFER, text)),
            line_end: if only_returns { b'\r' } else { b'\n' },
            count: 0,
            failed: false,
            peeked: VecDeque::new(),
        })
    }

    /// The first two lines that are not filler, which stay to be read. A JSON object is enough alone.
    pub fn head(&mut self) -> Result<String, Error> {
        let (mut head, mut found) = (String::new(), 0);
        while found < 2
            && self.peeked.len() < 1000
            && !head.trim_end().ends_with('}')
            && let Some(line) = self.read()
        {
            let line = line?;
            if !line.is_filler() {
                head.push_str(&line.text);
                found += 1;
            }
            self.peeked.push_back(Ok(line));
        }
        Ok(head)
    }

    fn read(&mut self) -> Option<Result<Line, Error>> {
        if self.failed {
            return None;
        }
        let line = self.read_line();
        self.failed = matches!(line, Err(Error::Io(_)));
        line.transpose()
    }

    fn read_line(&mut self) -> Result<Option<Line>, Error> {
        let mut bytes = Vec::new();
        if self.text.by_ref().take(LONGEST_LINE as u64 + 1).read_until(self.line_end, &mut bytes)? == 0 {
            return Ok(None);
        }
        self.count += 1;
        let refuse = |problem: &str| Err(Error::At { line: self.count, problem: problem.into() });
        if bytes.contains(&0) || (self.count == 1 && bytes.starts_with(b"%PDF-")) {
            return refuse("this is not text; copy the abstract out of it, or save it as plain text");
        }
        if bytes.len() > LONGEST_LINE {
            if !bytes.ends_with(&[self.line_end]) {
                self.text.skip_until(self.line_end)?;
            }
            return refuse(&format!("the line is longer than the limit of {} MiB", LONGEST_LINE >> 20));
        }
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Some(Line { number: self.count, text })),
            Err(_) => refuse("this line is not UTF-8, as the start of the file is; save the file as UTF-8"),
        }
    }
}

impl Iterator for Lines<'_> {
    type Item = Result<Line, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.peeked.pop_front().or_else(|| self.read())
    }
}
