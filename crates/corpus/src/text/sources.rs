//! Walks files, folders and archives, and cuts what is in them into parts.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{SendError, SyncSender};

use anyhow::{Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use imrad_records::read::{self, Content};
use walkdir::WalkDir;
use zip::ZipArchive;

use super::parts::{Layout, Part};
use crate::chunks::CHUNK;

/// The most archives within archives.
const DEEPEST: usize = 4;
/// The most bytes in one XML document.
const LARGEST_DOCUMENT: usize = 256 << 20;
const RECORDS_AT_ONCE: usize = 32;
/// What lies beside the XML in a patent office's archives.
const NOT_TEXT: [&str; 16] =
    ["tif", "tiff", "jpg", "jpeg", "png", "gif", "bmp", "pdf", "dtd", "xsd", "xsl", "ent", "cdx", "mol", "nb", "seq"];

/// A part, and the name of its file.
pub type Named = (Arc<str>, Part);

/// Stops when nobody is listening. `output` is passed over if a folder holds it.
pub fn send_all(paths: &[PathBuf], output: Option<&Path>, queue: SyncSender<Named>) -> Result<(), SendError<Named>> {
    let output = output.and_then(|output| output.canonicalize().ok());
    let is_output = |path: &Path| {
        output.as_ref().is_some_and(|output| {
            output.file_name() == path.file_name() && path.canonicalize().is_ok_and(|path| path == *output)
        })
    };
    for path in paths {
        let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || is_wanted(entry.file_name().as_ref())) {
            let name = entry.as_ref().map_or(path.as_path(), |entry| entry.path()).to_string_lossy().into();
            Source { name, depth: 0, queue: &queue }.or_broken(|source| match entry? {
                entry if entry.file_type().is_dir() || is_output(entry.path()) => Ok(()),
                entry => source.file(File::open(entry.path())?),
            })?;
        }
    }
    Ok(())
}

fn is_wanted(path: &Path) -> bool {
    let is_hidden =
        |part: &std::ffi::OsStr| part == "__MACOSX" || (part != "." && part.as_encoded_bytes().starts_with(b"."));
    !path.iter().any(is_hidden)
        && !path.extension().is_some_and(|own| NOT_TEXT.iter().any(|other| own.eq_ignore_ascii_case(other)))
}

struct Source<'a> {
    name: Arc<str>,
    depth: usize,
    queue: &'a SyncSender<Named>,
}

impl Source<'_> {
    fn send(&self, part: Part) -> Result<()> {
        self.queue.send((self.name.clone(), part)).map_err(|_| io::Error::from(io::ErrorKind::BrokenPipe).into())
    }

    fn or_broken(&self, read: impl FnOnce(&Self) -> Result<()>) -> Result<(), SendError<Named>> {
        read(self).or_else(|error| self.queue.send((self.name.clone(), Part::Broken(error))))
    }

    fn within(&self, name: Arc<str>) -> Result<Self> {
        ensure!(self.depth < DEEPEST, "archives nest deeper than the limit of {DEEPEST}");
        Ok(Self { name, depth: self.depth + 1, queue: self.queue })
    }

    fn file(&self, file: File) -> Result<()> {
        let mut bytes = BufReader::new(file);
        if is_zip(bytes.fill_buf()?) && bytes.rewind().is_ok() { self.archive(bytes) } else { self.stream(&mut bytes) }
    }

    fn archive(&self, file: BufReader<File>) -> Result<()> {
        let mut archive = ZipArchive::new(file)?;
        if archive.index_for_name("xl/workbook.xml").is_some() {
            let mut file = archive.into_inner();
            file.rewind()?;
            return self.text(file);
        }
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index);
            let name = entry.as_ref().map_or_else(
                |_| format!("file {}", index + 1),
                |entry| String::from_utf8_lossy(entry.name_raw()).into(),
            );
            if !name.ends_with('/') && is_wanted(name.as_ref()) {
                let read = |source: &Self| source.stream(entry.as_mut().map_err(|error| anyhow::anyhow!("{error}"))?);
                self.within(format!("{}: {name}", self.name).into())?
                    .or_broken(read)
                    .map_err(|_| io::Error::from(io::ErrorKind::BrokenPipe))?;
            }
        }
        Ok(())
    }

    fn stream(&self, bytes: &mut (dyn Read + Send)) -> Result<()> {
        let mut head = Vec::new();
        bytes.take(2048).read_to_end(&mut head)?;
        let mut bytes = BufReader::with_capacity(CHUNK, Cursor::new(&head).chain(bytes));
        if head.starts_with(&[0x1f, 0x8b]) {
            self.within(self.name.clone())?.stream(&mut MultiGzDecoder::new(bytes))
        } else if is_zip(&head) {
            // A zip's index is at its end.
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut bytes, &mut copy)?;
            self.archive(BufReader::new(copy))
        } else if is_patent(&head) {
            self.documents(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(bytes))
        } else {
            self.text(bytes)
        }
    }

    /// The USPTO's weekly files are thousands of documents, end to end.
    fn documents(&self, mut bytes: impl Read) -> Result<()> {
        const OPENING: &[u8] = b"<?xml ";
        let (mut pending, mut number) = (Vec::new(), 1);
        loop {
            let from = pending.len().saturating_sub(OPENING.len() - 1);
            let ended = bytes.by_ref().take(CHUNK as u64).read_to_end(&mut pending)? == 0;
            let mut start = 0;
            for at in memchr::memmem::find_iter(&pending[from..], OPENING).map(|at| from + at) {
                if pending[start..at].contains(&b'<') {
                    self.send(Part::Xml(pending[start..at].into(), number))?;
                    (start, number) = (at, number + 1);
                }
            }
            pending.drain(..start);
            if ended {
                return self.send(Part::Xml(pending, number));
            } else if pending.len() > LARGEST_DOCUMENT {
                bail!("document {number} is larger than the limit of {} MiB", LARGEST_DOCUMENT >> 20);
            }
        }
    }

    fn text(&self, bytes: impl Read + Send) -> Result<()> {
        let (layout, lines) = match read::content(bytes, None)? {
            Content::Export(records) => {
                return self.batches(records, |_| CHUNK / RECORDS_AT_ONCE, |records, _| Part::Records(records));
            }
            Content::Jsonl(lines) => (Layout::Jsonl, lines),
            Content::Text(mut lines) => (Layout::of(&lines.head()?), lines),
        };
        // A line with no stop may go on in the next, so a part rarely ends there.
        let size = |line: &read::Line| {
            if line.text.trim_end().ends_with(char::is_alphabetic) { line.text.len() / 16 + 1 } else { line.text.len() }
        };
        self.batches(lines, size, |lines, first| Part::Lines(lines, layout, first))
    }

    fn batches<T>(
        &self,
        items: impl Iterator<Item = Result<T, read::Error>>,
        size: impl Fn(&T) -> usize,
        part: impl Fn(Vec<T>, bool) -> Part,
    ) -> Result<()> {
        let (mut batch, mut total, mut first) = (Vec::new(), 0, true);
        for item in items {
            match item {
                Ok(item) => {
                    total += size(&item);
                    batch.push(item);
                }
                Err(error @ read::Error::File(_)) => return Err(error.into()),
                Err(error) => self.send(Part::Broken(error.into()))?,
            }
            if total >= CHUNK {
                self.send(part(std::mem::take(&mut batch), std::mem::take(&mut first)))?;
                total = 0;
            }
        }
        self.send(part(batch, first))
    }
}

fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04")
}

/// Any XML but PubMed's, which is an export. A mark of byte order, and UTF-16's zeros, are passed over.
fn is_patent(head: &[u8]) -> bool {
    let head = String::from_iter(head.iter().filter(|byte| (1..128).contains(*byte)).map(|&byte| char::from(byte)));
    let (head, is_markup) =
        (head.trim_start(), |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic() || "?!".contains(c)));
    head.strip_prefix('<').is_some_and(is_markup) && !head.starts_with("<doc ") && !head.contains("<Pubmed")
}
