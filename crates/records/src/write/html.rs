//! One web page that runs no script and fetches nothing: a table with a column for each role.

use std::io::{self, Write};

use html_escape::encode_quoted_attribute as escaped;

use super::{Legend, entities_by_type, grouped, other_entries};
use crate::{LabelledRecord, Record, Sentence, Source};

const STYLE: &str = include_str!("html.css");

pub fn open(out: &mut impl Write, legend: &Legend) -> io::Result<()> {
    let columns = || legend.roles.iter().chain(&legend.entity_types).map(escaped).zip(2..);
    write!(
        out,
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>Labelled abstracts</title>\n<style>\n{STYLE}"
    )?;
    for (_, place) in columns() {
        writeln!(out, "#show-{place}:not(:checked) ~ table tr > :nth-child({place}) {{ display: none; }}")?;
    }
    writeln!(
        out,
        "</style>\n<h1>Labelled abstracts</h1>\n<p>Labelled by imrad with the model <b>{}</b>. It was unsure of \
         <span class=\"doubtful\">sentences like this</span>, and a person corrected \
         <span class=\"corrected\">those like this</span>.</p>",
        escaped(&legend.model)
    )?;
    for (name, place) in columns() {
        writeln!(
            out,
            "<input type=\"checkbox\" id=\"show-{place}\" checked><label for=\"show-{place}\">{name}</label>"
        )?;
    }
    write!(out, "<table>\n<thead><tr><th scope=\"col\">record</th>")?;
    columns().try_for_each(|(name, _)| write!(out, "<th scope=\"col\">{name}</th>"))?;
    writeln!(out, "</tr></thead>\n<tbody>")
}

pub fn write(out: &mut impl Write, labelled: &LabelledRecord, number: usize, legend: &Legend) -> io::Result<()> {
    let LabelledRecord { record, labelling, model, mark, duplicate_of } = labelled;
    write!(out, "<tr><th scope=\"row\">")?;
    write_citation(out, record, number)?;
    if let Some(mark) = mark {
        write!(out, "<p class=\"mark {0}\">{0}</p>", mark.name())?;
    }
    let notes = [
        duplicate_of.as_ref().map(|earlier| format!("Duplicate of {earlier}")),
        labelling.warning.clone(),
        (*model != legend.model && !model.is_empty()).then(|| format!("Labelled with {model}")),
    ];
    notes.iter().flatten().try_for_each(|note| write!(out, "<p class=\"note\">{}</p>", escaped(note)))?;
    // A correction may name a role that this model lacks.
    for sentence in &labelling.sentences {
        if let Some(role) = sentence.role.as_ref().filter(|role| !legend.roles.contains(role)) {
            write!(out, "<p>{}: ", escaped(role))?;
            write_sentence(out, sentence, role)?;
            write!(out, "</p>")?;
        }
    }
    write_whole(out, record)?;
    write!(out, "</th>")?;
    for role in &legend.roles {
        write!(out, "<td>")?;
        let mut sentences = labelling.sentences.iter().filter(|sentence| sentence.role.as_ref() == Some(role));
        sentences.try_for_each(|sentence| write_sentence(out, sentence, role))?;
        write!(out, "</td>")?;
    }
    let found = entities_by_type(labelling);
    for kind in &legend.entity_types {
        let entities = found.iter().find(|(found, _)| found == kind).map_or("", |(_, entities)| entities);
        write!(out, "<td>{}</td>", escaped(entities))?;
    }
    writeln!(out, "</tr>")
}

pub fn close(out: &mut impl Write, records: usize) -> io::Result<()> {
    writeln!(out, "</tbody>\n</table>\n<p>{records} record{}.</p>\n</html>", if records == 1 { "" } else { "s" })
}

fn write_citation(out: &mut impl Write, record: &Record, number: usize) -> io::Result<()> {
    let title = escaped(record.title.as_deref().or(record.id.as_deref()).unwrap_or("No title"));
    match record.link() {
        Some(link) => write!(out, "<b>{number}. <a href=\"{}\" rel=\"noreferrer\">{title}</a></b>", escaped(&link))?,
        None => write!(out, "<b>{number}. {title}</b>")?,
    }
    write!(out, "<p>{}</p>", escaped(&record.byline(2)))
}

fn write_whole(out: &mut impl Write, record: &Record) -> io::Result<()> {
    write!(
        out,
        "<details><summary>Whole record</summary><p>{}</p><dl>",
        escaped(record.text.as_deref().unwrap_or_default())
    )?;
    let id = record.id.as_deref().map(|id| ("id", id.into()));
    for (name, value) in id.into_iter().chain(grouped(other_entries(record), "; ")) {
        write!(out, "<dt>{}</dt><dd>{}</dd>", escaped(name), escaped(&value))?;
    }
    write!(out, "</dl></details>")
}

fn write_sentence(out: &mut impl Write, sentence: &Sentence, role: &str) -> io::Result<()> {
    let class = match sentence.source {
        Source::User => " class=\"corrected\"",
        _ if sentence.is_doubtful() => " class=\"doubtful\"",
        _ => "",
    };
    write!(out, "<span data-role=\"{}\"{class}>{}</span> ", escaped(role), escaped(&sentence.text))
}
