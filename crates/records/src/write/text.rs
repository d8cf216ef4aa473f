//! A sentence on each line, after its role.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::entities_by_type;
use crate::markup::one_line;
use crate::{LabelledRecord, Source};

pub fn write(out: &mut impl Write, labelled: &LabelledRecord, first: bool, coloured: bool) -> io::Result<()> {
    let LabelledRecord { record, labelling, mark, duplicate_of, .. } = labelled;
    let paint = |style| if coloured { style } else { Style::new() };
    let bold = paint(Style::new().bold());
    if !first {
        writeln!(out)?;
    }
    let name: Vec<String> = [&record.id, &record.title].into_iter().flatten().map(|part| one_line(part)).collect();
    if !name.is_empty() {
        writeln!(out, "{bold}{}{bold:#}", name.join("  "))?;
    }
    let notes = [
        ("mark", mark.map(|mark| mark.name().into())),
        ("duplicate of", duplicate_of.as_ref().map(ToString::to_string)),
        ("warning", labelling.warning.clone()),
    ];
    for (name, note) in notes.iter().filter_map(|(name, note)| Some((name, note.as_ref()?))) {
        writeln!(out, "{bold}{name}:{bold:#} {note}")?;
    }
    let roles = labelling.sentences.iter().filter_map(|sentence| sentence.role.as_deref());
    let width = roles.map(|role| role.chars().count()).fold("conclusions".len(), usize::max) + 1;
    for sentence in &labelling.sentences {
        let role = sentence.role.as_deref().unwrap_or("-");
        let style = paint(colour(role));
        let doubt = if sentence.is_doubtful() { "?" } else { "" };
        let label = one_line(role) + if sentence.source == Source::User { "*" } else { doubt };
        writeln!(out, "{style}{label:width$}{style:#} {}", one_line(&sentence.text))?;
    }
    for (kind, entities) in entities_by_type(labelling) {
        writeln!(out, "{bold}{}:{bold:#} {}", one_line(kind), one_line(&entities))?;
    }
    Ok(())
}

fn colour(role: &str) -> Style {
    let colour = match role {
        "background" => AnsiColor::Cyan,
        "objective" => AnsiColor::Magenta,
        "methods" => AnsiColor::Blue,
        "results" => AnsiColor::Green,
        "conclusions" => AnsiColor::Yellow,
        _ => return Style::new().bold(),
    };
    colour.on_default().bold()
}
