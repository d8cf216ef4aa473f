//! RIS, with the labelled abstract and the user's work in notes.

use std::collections::HashSet;
use std::io::{self, Write};

use super::{entities_by_type, grouped};
use crate::markup::one_line;
use crate::names::Part;
use crate::review::{CORRECTIONS, DUPLICATE, MARK, MODEL, OURS, WARNING};
use crate::{Field, LabelledRecord, Origin, Record, Sentence};

/// Tags that repeat. EndNote writes their values on lines of their own, which other readers would join.
const LISTS: [&str; 8] = ["AU", "A1", "A2", "A3", "A4", "KW", "UR", "N1"];
/// A word in the source's name for a kind of reference, and the kind in RIS. The first that is found decides.
const KINDS: [(&str, &str); 13] = [
    ("article", "JOUR"),
    ("chapter", "CHAP"),
    ("section", "CHAP"),
    ("inbook", "CHAP"),
    ("incollection", "CHAP"),
    ("book review", "JOUR"),
    ("book", "BOOK"),
    ("proceedings", "CONF"),
    ("conference", "CONF"),
    ("thesis", "THES"),
    ("techreport", "RPRT"),
    ("unpublished", "UNPB"),
    ("misc", "GEN"),
];

pub fn write(out: &mut impl Write, labelled: &LabelledRecord) -> io::Result<()> {
    let record = &labelled.record;
    let mut tags = if record.origin == Origin::Ris { original(record) } else { converted(record) };
    tags.extend(notes(labelled).into_iter().map(|(name, value)| ("N1", format!("{name}: {value}"))));
    for (tag, value) in tags {
        write!(out, "{tag}  - {}\r\n", value.replace(|c: char| c.is_control() || "\u{2028}\u{2029}".contains(c), " "))?;
    }
    out.write_all(b"ER  - \r\n\r\n")
}

fn original(record: &Record) -> Vec<(&str, String)> {
    let mut tags = vec![("TY", record.first(Part::Kind).unwrap_or_else(|| "JOUR".into()))];
    for Field(tag, value) in record.fields.iter().filter(|field| field.0 != "TY") {
        if !matches!(tag.as_bytes(), [b'A'..=b'Z', b'A'..=b'Z' | b'0'..=b'9']) || tag == "ER" {
            tags.push(if tag == "DOI" { ("DO", value.clone()) } else { ("N1", format!("{tag}: {value}")) });
        } else if LISTS.contains(&tag.as_str()) {
            tags.extend(value.split('\n').map(|item| (tag.as_str(), item.into())));
        } else {
            tags.push((tag, value.clone()));
        }
    }
    tags.extend(record.entries().skip(record.fields.len()).map(|(name, value)| ("N1", format!("{name}: {value}"))));
    tags
}

/// What has a tag in RIS goes under it, and every other field into one note, with its name.
fn converted(record: &Record) -> Vec<(&str, String)> {
    let source_kind = record.first(Part::Kind).unwrap_or_default().to_lowercase();
    let kind = KINDS.iter().find(|(word, _)| source_kind.contains(word)).map_or("JOUR", |(_, kind)| kind);
    let pages = record.first(Part::Pages).unwrap_or_default();
    let (first_page, last_page) = pages.split_once(['-', '–']).unwrap_or((&pages, ""));
    let single = [
        ("TY", Some(kind.into())),
        ("ID", record.id.clone()),
        ("TI", record.title.clone()),
        ("PY", record.year().map(|year| year.to_string())),
        ("T2", record.journal()),
        ("VL", record.first(Part::Volume)),
        ("IS", record.first(Part::Issue)),
        ("SP", Some(first_page.into())),
        ("EP", record.first(Part::LastPage).or(Some(last_page.into()))),
        ("SN", record.first(Part::Issn)),
        ("LA", record.first(Part::Language)),
        ("DO", record.doi()),
        ("AN", record.pmid()),
        ("AB", record.text.clone()),
    ];
    let single = single.map(|(tag, value)| (tag, one_line(&value.unwrap_or_default())));
    let mut tags = single.to_vec();
    tags.extend(record.authors().into_iter().map(|author| ("AU", author)));
    for (_, list) in record.all(Part::Keywords) {
        let separator = if record.origin == Origin::Bibtex && !list.contains(';') { ',' } else { ';' };
        let plain = list.lines().map(|line| record.plain(line));
        tags.extend(
            plain.flat_map(|line| Vec::from_iter(line.split(separator).map(|keyword| ("KW", keyword.trim().into())))),
        );
    }
    let mut links = Vec::from_iter(record.all(Part::Url).map(|(_, link)| one_line(&link).replace("\\_", "_")));
    links.extend(record.pubmed_link().filter(|link| !links.contains(link)));
    tags.extend(links.into_iter().map(|link| ("UR", link)));
    tags.retain(|(_, value)| !value.is_empty());

    let lists = record.best(Part::Authors).into_iter().chain(record.all(Part::Keywords)).chain(record.all(Part::Url));
    let split: HashSet<&str> = lists.chain(record.best(Part::Pages)).map(|(name, _)| name).collect();
    let is_prose = |value: &str| {
        [&record.title, &record.text]
            .into_iter()
            .flatten()
            .any(|said| said.len() <= value.len() && *said == record.plain(value))
    };
    let is_said = |name: &str, value: &str| {
        let has_tag = || single.iter().any(|(_, said)| said == value) && record.origin.knows(name);
        value.is_empty() || split.contains(name) || has_tag() || is_prose(value)
    };
    let others = grouped(record.entries().filter(|(name, value)| !is_said(name, value.trim())), "; ");
    // Zotero makes an item of each note, and an article in XML has dozens of fields.
    let note = Vec::from_iter(others.iter().map(|(name, value)| format!("{name}: {value}"))).join(" | ");
    tags.extend((!note.is_empty()).then(|| ("N1", one_line(&note))));
    tags
}

fn notes(LabelledRecord { labelling, model, mark, duplicate_of, .. }: &LabelledRecord) -> Vec<(String, String)> {
    let sections = labelling.sentences.chunk_by(|one, next| one.role == next.role).filter_map(|section| {
        let text = Vec::from_iter(section.iter().map(|sentence| sentence.text.as_str())).join(" ");
        Some(format!("{}: {text}", section[0].role.as_ref()?.to_uppercase()))
    });
    let mut notes = vec![(format!("{OURS}abstract"), Vec::from_iter(sections).join(" "))];
    notes.extend(
        entities_by_type(labelling).into_iter().map(|(kind, entities)| (format!("{OURS}entities_{kind}"), entities)),
    );
    notes.extend(mark.map(|mark| (MARK.into(), mark.name().into())));
    notes.extend(duplicate_of.as_ref().map(|earlier| (DUPLICATE.into(), earlier.to_string())));
    notes.extend(labelling.sentences.iter().filter_map(Sentence::correction).map(|line| (CORRECTIONS.into(), line)));
    notes.extend(labelling.warning.clone().map(|warning| (WARNING.into(), warning)));
    notes.push((MODEL.into(), model.clone()));
    notes.into_iter().map(|(name, value)| (name, one_line(&value))).filter(|(_, value)| !value.is_empty()).collect()
}
