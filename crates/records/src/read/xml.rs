//! Cuts an XML stream into records, and parses each alone, so that a broken one spoils no other.

use std::io::{self, BufRead, Read};

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::{Error, LONGEST_RECORD, Line, Lines};

/// The most levels of elements in one record.
const DEEPEST: usize = 128;
/// The most bytes in an element's name, which each of its attributes repeats.
const LONGEST_NAME: usize = 128;

/// An abstract that opens with `<p>` is still plain text.
pub fn recognise(start: &[u8]) -> bool {
    ["<?xml", "<!DOCTYPE", "<Pubmed"].iter().any(|opening| start.trim_ascii_start().starts_with(opening.as_bytes()))
}

pub struct Stream<'a> {
    source: Lines<'a>,
    /// What has been read and not yet handed on.
    bytes: Vec<u8>,
    /// The line on which `bytes` starts.
    line: usize,
    failed: bool,
}

impl<'a> Stream<'a> {
    /// Also returns the name of the root element.
    pub fn new(source: Lines<'a>) -> Result<(Self, String), Error> {
        let mut stream = Self { source, bytes: Vec::new(), line: 1, failed: false };
        while stream.read_tag()? {
            if memchr::memmem::find(&stream.bytes, b"<!ENTITY").is_some() {
                let problem = "this XML declares entities of its own, which can expand without end; the limit is none";
                return Err(Error::File(problem.into()));
            }
            let tag = stream.last_tag();
            if tag.first().is_some_and(u8::is_ascii_alphabetic) {
                let root = String::from_utf8_lossy(tag).into();
                return Ok((stream, root));
            }
            stream.discard(stream.bytes.len());
        }
        Err(Error::File("this XML has no elements".into()))
    }

    /// The text of the next element that has one of `names`, which never nest.
    pub fn next_element(&mut self, names: &[&str]) -> Option<Result<Line, Error>> {
        if self.failed {
            return None;
        }
        let element = self.read_element(names);
        self.failed = matches!(element, Err(Error::Io(_)));
        element.transpose()
    }

    fn read_element(&mut self, names: &[&str]) -> Result<Option<Line>, Error> {
        let is_named = |tag: &[u8]| names.iter().any(|name| name.as_bytes() == tag);
        let is_end = |tag: &[u8]| tag.strip_prefix(b"/").is_some_and(is_named);
        while !is_named(self.last_tag()) {
            let is_stray_end = is_end(self.last_tag());
            self.discard(self.bytes.len());
            if is_stray_end {
                return Err(Error::At { line: self.line, problem: "a record ends here that never began".into() });
            }
            if !self.read_tag()? {
                return Ok(None);
            }
        }
        self.discard(self.last_tag_start());
        let (number, mut too_long) = (self.line, false);
        let refuse = |problem: &str| Error::At { line: number, problem: problem.into() };
        loop {
            if !self.read_tag()? {
                self.bytes.clear();
                return Err(refuse("the file ends inside this record, so it has been cut short"));
            }
            too_long |= self.bytes.len() > LONGEST_RECORD;
            let tag = self.last_tag();
            if is_named(tag) {
                return Err(refuse("this record has no closing tag"));
            } else if is_end(tag) {
                let text = String::from_utf8(self.bytes.clone());
                self.discard(self.bytes.len());
                let text = text.map_err(|_| refuse("this record is not UTF-8, as the start of the file is"));
                return if too_long { Err(Error::too_long(number)) } else { Ok(Some(Line { number, text: text? })) };
            } else if too_long {
                self.discard(self.bytes.len());
            }
        }
    }

    /// Reads up to the next `>`, if the text has not ended.
    fn read_tag(&mut self) -> io::Result<bool> {
        Ok(self.source.text().take(LONGEST_RECORD as u64).read_until(b'>', &mut self.bytes)? > 0)
    }

    /// Stops at the `>` before, so that a text full of them is not searched again for each.
    fn last_tag_start(&self) -> usize {
        let before_end = &self.bytes[..self.bytes.len().saturating_sub(1)];
        before_end.iter().rposition(|byte| b"<>".contains(byte)).unwrap_or(0)
    }

    /// The name in the tag that `bytes` ends with, after its slash if it has one.
    fn last_tag(&self) -> &[u8] {
        let tag = self.bytes[self.last_tag_start()..].strip_circumfix(b"<", b">");
        tag.unwrap_or_default().split(u8::is_ascii_whitespace).next().unwrap_or_default()
    }

    fn discard(&mut self, length: usize) {
        self.line += memchr::memchr_iter(b'\n', &self.bytes[..length]).count();
        self.bytes.drain(..length);
    }
}

pub struct Element<'a> {
    pub tag: BytesStart<'a>,
    /// All between its tags, as XML.
    pub content: &'a str,
    pub children: Vec<Element<'a>>,
}

impl<'a> Element<'a> {
    pub fn parse(xml: &'a str) -> Result<Self, String> {
        let mut reader = Reader::from_str(xml);
        reader.config_mut().allow_dangling_amp = true;
        // Each open element, and where its content starts.
        let mut open: Vec<(Self, usize)> = Vec::new();
        loop {
            let before = reader.buffer_position() as usize;
            let event = reader.read_event().map_err(|error| format!("this record is not well-formed XML: {error}"))?;
            let closed = match event {
                Event::Start(_) if open.len() == DEEPEST => {
                    return Err(format!("this record's elements nest deeper than the limit of {DEEPEST} levels"));
                }
                Event::Start(tag) | Event::Empty(tag) if tag.name().into_inner().len() > LONGEST_NAME => {
                    return Err(format!("an element's name is longer than the limit of {LONGEST_NAME} bytes"));
                }
                Event::Start(tag) => {
                    open.push((Self { tag, content: "", children: Vec::new() }, reader.buffer_position() as usize));
                    None
                }
                Event::Empty(tag) => Some(Self { tag, content: "", children: Vec::new() }),
                Event::End(_) => open.pop().map(|(element, start)| Self { content: &xml[start..before], ..element }),
                Event::Eof => return Err("this record is not well-formed XML: an element never closes".into()),
                _ => None,
            };
            match (closed, open.last_mut()) {
                (Some(closed), Some((parent, _))) => parent.children.push(closed),
                (Some(closed), None) => return Ok(closed),
                (None, _) => {}
            }
        }
    }

    pub fn name(&self) -> &str {
        self.tag.name().into_inner()
    }

    /// Names and values, the values still as XML.
    pub fn attributes(&self) -> impl Iterator<Item = (&str, std::borrow::Cow<'_, str>)> {
        let mut attributes = self.tag.attributes();
        attributes.with_checks(false);
        attributes.map_while(Result::ok).map(|attribute| (attribute.key.into_inner(), attribute.value))
    }
}
