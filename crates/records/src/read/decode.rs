//! Turns bytes into UTF-8, whatever their encoding and whether or not they are gzipped.

use std::io::{self, BufRead, BufReader, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

/// The encoding is told from this many bytes, or from as many as a pipe has ready.
pub const BUFFER: usize = 1 << 16;

pub type Bytes<'a> = Box<dyn BufRead + Send + 'a>;

fn buffered<'a>(bytes: impl Read + Send + 'a) -> Bytes<'a> {
    Box::new(BufReader::with_capacity(BUFFER, bytes))
}

pub fn utf8<'a>(bytes: impl Read + Send + 'a) -> io::Result<Bytes<'a>> {
    let mut bytes = buffered(bytes);
    if bytes.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        bytes = buffered(MultiGzDecoder::new(bytes));
    }
    Ok(buffered(Decoder { bytes, only_ascii: true }))
}

/// ASCII says nothing of the encoding, and an export's first accent may be far down. So the detector waits for it.
struct Decoder<'a> {
    bytes: Bytes<'a>,
    only_ascii: bool,
}

impl Read for Decoder<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.only_ascii && !self.bytes.fill_buf()?.is_ascii() {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(self.bytes.fill_buf()?, false);
            // UTF-8 passes through, so that a bad byte further on is reported and not replaced.
            let encoding =
                Some(detector.guess(None, Utf8Detection::Allow)).filter(|encoding| encoding.name() != "UTF-8");
            let bytes = std::mem::replace(&mut self.bytes, Box::new(io::empty()));
            self.bytes = buffered(
                DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).strip_bom(true).build(bytes),
            );
            self.only_ascii = false;
        }
        self.bytes.read(out)
    }
}
