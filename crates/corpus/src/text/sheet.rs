//! A part of a corpus, as one thread writes it.

use ahash::AHashSet;

use super::clean::{self, Rule};
use super::field::Field;
use super::korean;
use super::report::Report;
use crate::chunks::CHUNK;
use crate::is_hangul;

/// Sentences that must stay out of a corpus, by their letters and digits.
#[derive(Default)]
pub struct HeldOut(AHashSet<String>);

impl HeldOut {
    /// From the text of a corpus.
    pub fn new(corpus: &str) -> Self {
        Self(corpus.lines().map(letters).collect())
    }

    fn has(&self, sentence: &str) -> bool {
        !self.0.is_empty() && self.0.contains(&letters(sentence))
    }
}

fn letters(sentence: &str) -> String {
    sentence.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect()
}

pub struct Sheet<'a> {
    /// A sentence on each line. A blank line comes before each field, and may come last.
    pub text: String,
    pub report: Report,
    field: Option<Field>,
    held_out: &'a HeldOut,
}

impl<'a> Sheet<'a> {
    /// Plain text goes on from the sheet before, until [`Self::end_field`].
    pub fn new(held_out: &'a HeldOut) -> Self {
        Self { text: String::with_capacity(2 * CHUNK), report: Report::default(), field: Some(Field::TEXT), held_out }
    }

    pub fn end_field(&mut self) {
        if self.text != "\n" && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Adds what `read` writes, or nothing if it fails.
    pub fn document(&mut self, read: impl FnOnce(&mut Self) -> anyhow::Result<()>) -> anyhow::Result<()> {
        self.end_field();
        let before = (self.text.len(), self.report.clone());
        self.report.documents += 1;
        read(self).inspect_err(|_| {
            self.text.truncate(before.0);
            self.report = before.1;
        })
    }

    pub fn paragraph(&mut self, field: Field, text: &str) {
        let line = clean::paragraph(text, &mut self.report);
        let spans = if line.contains(is_hangul) { korean::split(&line) } else { imrad_text::split(&line) };
        for sentence in spans.into_iter().map(|span| &line[span]) {
            if let Some(rule) =
                clean::refusal(sentence).or_else(|| self.held_out.has(sentence).then_some(Rule::HeldOut))
            {
                self.report.count(rule, sentence);
                continue;
            }
            if self.field.replace(field) != Some(field) {
                self.end_field();
            }
            self.text.extend([sentence, "\n"]);
            self.report.sentences[field.0] += 1;
        }
    }
}
