//! Gathers tagged lines into records, in any [`Dialect`].

use super::dialects::Dialect;
use super::{Error, LONGEST_RECORD, Line, Lines};
use crate::review::OURS;
use crate::{Field, Origin, Record, Review, markup};

/// More text than this after the last record is no footer.
const MOST_STRAY_LINES: usize = 5;

pub fn records(mut lines: Lines, dialect: &'static Dialect) -> impl Iterator<Item = Result<Record, Error>> {
    std::iter::from_fn(move || next_record(&mut lines, dialect))
}

/// A record that has not ended yet.
#[derive(Default)]
struct Draft {
    fields: Vec<Field>,
    first_line: usize,
    bytes: usize,
    has_first_tag: bool,
    after_blank: bool,
    /// The untagged lines before the first field.
    stray_lines: usize,
    problem: Option<Error>,
}

fn next_record(lines: &mut Lines, dialect: &Dialect) -> Option<Result<Record, Error>> {
    let mut draft = Draft::default();
    while let Some(line) = lines.next() {
        let line = match line {
            Ok(line) => line,
            Err(error) if draft.fields.is_empty() || matches!(error, Error::Io(_)) => return Some(Err(error)),
            Err(error) => {
                draft.problem.get_or_insert(error);
                continue;
            }
        };
        let Some((tag, value)) = (dialect.split)(line.content()) else {
            draft.continue_field(&line, dialect);
            continue;
        };
        let tag = if dialect.origin == Origin::Endnote { tag.into() } else { tag.to_ascii_uppercase() };
        let frames_file = dialect.origin == Origin::WebOfScience && ["FN", "VR", "EF"].contains(&&*tag);
        if dialect.has_end && tag == "ER" {
            if !draft.fields.is_empty() {
                return Some(draft.finish(dialect));
            }
        } else if draft.ends_before(&tag, dialect) {
            lines.put_back(line);
            return Some(draft.finish(dialect));
        } else if !frames_file {
            draft.add_field(tag, value, &line, dialect);
        }
    }
    if draft.fields.is_empty() && draft.stray_lines > MOST_STRAY_LINES {
        let problem = "from here on the file has no record in the format of its start; give each format its own file";
        return Some(Err(Error::At { line: draft.first_line, problem: problem.into() }));
    }
    if dialect.has_end {
        let problem = "the file ends before this record's `ER` line, so it may have been cut short".into();
        draft.problem.get_or_insert(Error::At { line: draft.first_line, problem });
    }
    (!draft.fields.is_empty()).then(|| draft.finish(dialect))
}

impl Draft {
    fn ends_before(&self, tag: &str, dialect: &Dialect) -> bool {
        let (Some(Field(first, _)), Some(Field(last, _))) = (self.fields.first(), self.fields.last()) else {
            return false;
        };
        // A blank line may also stand inside a record. PubMed's last field is `SO`.
        let is_parted = !dialect.has_end && self.after_blank && (!self.has_first_tag || tag == first || last == "SO");
        is_parted || self.has_first_tag && tag == dialect.first
    }

    fn add_field(&mut self, tag: String, value: &str, line: &Line, dialect: &Dialect) {
        if self.fields.is_empty() {
            self.first_line = line.number;
        }
        self.has_first_tag |= tag == dialect.first;
        self.after_blank = false;
        if self.has_room_for(line) || self.fields.is_empty() {
            self.fields.push(Field(tag, value.into()));
        }
    }

    /// Untagged lines between records, such as Ovid's numbers and links, belong to none.
    fn continue_field(&mut self, line: &Line, dialect: &Dialect) {
        let text = line.content().trim_start();
        self.after_blank = text.is_empty();
        if text.is_empty() || line.is_fence() {
            return;
        }
        if self.fields.is_empty() {
            if self.stray_lines == 0 {
                self.first_line = line.number;
            }
            self.stray_lines += 1;
        } else if self.has_room_for(line)
            && let Some(Field(tag, value)) = self.fields.last_mut()
        {
            if !value.is_empty() {
                value.push(if (dialect.wraps)(tag) { ' ' } else { '\n' });
            }
            value.push_str(text);
        }
    }

    fn has_room_for(&mut self, line: &Line) -> bool {
        self.bytes = self.bytes.saturating_add(line.text.len());
        self.bytes <= LONGEST_RECORD
    }

    fn finish(mut self, dialect: &Dialect) -> Result<Record, Error> {
        if self.bytes > LONGEST_RECORD {
            return Err(Error::too_long(self.first_line));
        }
        if let Some(problem) = self.problem {
            return Err(problem);
        }
        let review = take_our_notes(&mut self.fields);
        Ok(Record { review, ..Record::from_fields(dialect.origin, self.fields) })
    }
}

/// A reference manager may have wrapped our notes in HTML, or merged them with the user's, a line for each.
fn take_our_notes(fields: &mut Vec<Field>) -> Review {
    let mut review = Review::default();
    fields.retain_mut(|Field(tag, note)| {
        if !["N1", "%Z"].contains(&tag.as_str()) || !note.contains(OURS) {
            return true;
        }
        let kept = note.lines().filter_map(|line| {
            let plain = if line.starts_with(OURS) { line.into() } else { markup::plain(line) };
            match plain.split_once(": ").filter(|_| plain.starts_with(OURS)) {
                Some((name, value)) => review.restore(name, value).map(|typed| format!("mark: {typed}")),
                None => Some(line.into()),
            }
        });
        *note = Vec::from_iter(kept).join("\n");
        !note.is_empty()
    });
    review
}
