//! A sentence on each line, after its role.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::LabelledRecord;

pub fn write(out: &mut impl Write, labelled: &LabelledRecord, first: bool, coloured: bool) -> io::Result<()> {
    let LabelledRecord { record, labelling } = labelled;
    let paint = |style| if coloured { style } else { Style::new() };
    let bold = paint(Style::new().bold());
    if !first {
        writeln!(out)?;
    }
    let name: Vec<String> = [&record.id, &record.title].into_iter().flatten().map(|part| one_line(part)).collect();
    if !name.is_empty() {
        writeln!(out, "{bold}{}{bold:#}", name.join("  "))?;
    }
    if let Some(warning) = &labelling.warning {
        writeln!(out, "{bold}warning:{bold:#} {warning}")?;
    }
    let roles = labelling.sentences.iter().filter_map(|sentence| sentence.role.as_deref());
    let width = roles.map(|role| role.chars().count()).fold("conclusions".len(), usize::max) + 1;
    for sentence in &labelling.sentences {
        let role = sentence.role.as_deref().unwrap_or("-");
        let style = paint(colour(role));
        let label = one_line(role) + if sentence.is_doubtful() { "?" } else { "" };
        writeln!(out, "{style}{label:width$}{style:#} {}", one_line(&sentence.text))?;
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

/// Without line breaks, and without the control characters that a terminal would obey.
fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}
