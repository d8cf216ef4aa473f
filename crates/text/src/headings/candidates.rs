//! Finds what looks like a heading by its words and its punctuation.

use std::ops::Range;

use super::run_in::{continues, ends_in_lower_case, may_precede, run_in, starts_afresh};
use super::{Form, Heading, LONGEST, heading_roles};
use crate::role::Roles;
use crate::split::{after_blanks, asides, trimmed};
use crate::{is_blank, is_line_break, listed};

/// Where a heading could start.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Sentence,
    Line,
    /// In mid-line, after a section that lacks its last full stop.
    Word,
}

pub(super) fn find(text: &str, sentences: &[Range<usize>]) -> Vec<Heading> {
    let mut headings: Vec<Heading> = Vec::new();
    let mut starts = sentences.iter().map(|span| span.start).peekable();
    let (mut free, mut new_line, mut new_word) = (after_blanks(text, 0), true, true);
    let mut asides = asides(text).into_iter().peekable();
    for (at, c) in text.char_indices() {
        asides.next_if(|aside| aside.end <= at);
        let place = if starts.next_if_eq(&at).is_some() || at == free {
            Some(Place::Sentence)
        } else if asides.peek().is_some_and(|aside| aside.start < at) {
            // "(ClinicalTrials.gov Identifier: …)" may wrap anywhere.
            None
        } else if !c.is_uppercase() {
            (new_line && matches!(c, '#' | '*')).then_some(Place::Line)
        } else if new_line {
            Some(Place::Line)
        } else {
            new_word.then_some(Place::Word)
        };
        if let Some(heading) = place.filter(|_| at >= free).and_then(|place| heading_at(text, at, place)) {
            free = after_blanks(text, heading.span.end);
            headings.push(heading);
        }
        new_line = is_line_break(c) || (new_line && is_blank(c));
        new_word = is_blank(c);
    }
    headings
}

fn heading_at(text: &str, start: usize, place: Place) -> Option<Heading> {
    let is_decoration = |c| matches!(c, '#' | '*' | '_' | '[' | '【' | '•' | ' ');
    let window = &text[start..text.floor_char_boundary(start + 2 * LONGEST)];
    let from = start + window.len() - window.trim_start_matches(is_decoration).len();
    let in_phrase = |c: char| c.is_alphabetic() || is_blank(c) || "&/,()'’-".contains(c);
    let rest = &text[from..text.floor_char_boundary(from + LONGEST)];
    let run = &rest[..rest.find(|c| !in_phrase(c)).unwrap_or(rest.len())];
    let heading = |phrase: &str, end, roles, form| Heading {
        span: start..end,
        roles,
        form,
        capitals: !phrase.contains(char::is_lowercase),
    };
    // Of other words in mid-line, too many are something else: "P Value: 0.03".
    let is_unstopped = place == Place::Word && run.contains(char::is_lowercase);
    let last_word = run.split_whitespace().next_back()?;
    if is_unstopped && !listed("conclusion conclusions method methods results", last_word) {
        return None;
    }

    let line = run.split(is_line_break).next().unwrap_or(run);
    let dashed = line.split_once(" - ").map_or("", |(phrase, _)| phrase);
    // In capitals, a heading's second line looks like the start of a section.
    let phrases = if run.contains(char::is_lowercase) { [dashed, line, run] } else { [dashed, run, line] };
    for phrase in phrases {
        let phrase = phrase.trim_end_matches(is_blank);
        if let Some(end) = end_of_mark(text, from + phrase.len(), place)
            && let Some(roles) = heading_roles(phrase)
        {
            let form = match &text[from + phrase.len()..end] {
                _ if is_unstopped => Form::Unstopped,
                mark if mark.contains([':', '：']) => Form::Colon,
                mark if mark.contains('.') => Form::Stop,
                _ => Form::Marked,
            };
            // In wrapped text, a sentence's first word may end a line: "… seen. Patients⏎(n = 30)".
            let ends_line = text[from + phrase.len()..end].chars().all(is_blank);
            let earlier = text[..start].trim_end_matches(|c| is_blank(c) && !is_line_break(c));
            let opens_line = earlier.is_empty() || earlier.ends_with(is_line_break);
            if ends_line && !opens_line && end < text.len() && !may_precede(phrase, &text[end..]) {
                break;
            }
            // "Design Cohort study." is a heading and a sentence.
            if form == Form::Stop && ends_in_lower_case(phrase) && run_in(&text[from..], phrase).is_some() {
                break;
            }
            return Some(heading(phrase, end, roles, form));
        }
    }
    if place != Place::Sentence {
        return None;
    }
    let letters = line.chars().filter(char::is_ascii_uppercase).count();
    if letters > 5 && !line.contains(char::is_lowercase) && text[from + line.len()..].starts_with(':') {
        return Some(heading(line, from + line.len() + 1, Roles::NONE, Form::Unknown));
    }
    run_in(&text[from..], line).map(|(phrase, roles)| heading(phrase, from + phrase.len(), roles, Form::RunIn))
}

/// The end of what sets off a phrase that ends at `at`, if something does.
fn end_of_mark(text: &str, at: usize, place: Place) -> Option<usize> {
    let is_emphasis = |c| matches!(c, '*' | '_');
    let after_emphasis = text[at..].trim_start_matches(is_emphasis);
    let rest = after_emphasis.trim_start_matches(|c| is_blank(c) && !is_line_break(c));
    let marked = if let Some(rest) = rest.strip_prefix([':', '：']) {
        Some(rest.strip_prefix(['-', '–']).filter(|rest| rest.starts_with(is_blank)).unwrap_or(rest))
    } else if place == Place::Word {
        None
    } else if rest.is_empty() || rest.starts_with(is_line_break) {
        // A wrapped line can hold one word too, but then its sentence goes on.
        (place == Place::Sentence && !continues(rest) || starts_afresh(rest)).then_some(rest)
    } else if place == Place::Line {
        None
    } else if let Some(rest) = rest.strip_prefix('.') {
        Some(rest).filter(|rest| trimmed(rest, 0..rest.floor_char_boundary(LONGEST)).is_some())
    } else {
        let dash = rest.strip_prefix(['—', '–']).or(rest.strip_prefix("- ")).filter(|rest| !continues(rest));
        let emphasised = at + after_emphasis.len() < text.len() && !continues(rest);
        rest.strip_prefix([']', '】']).or(dash).or(emphasised.then_some(rest))
    };
    marked.map(|rest| text.len() - rest.trim_start_matches(is_emphasis).len())
}
