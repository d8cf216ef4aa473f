//! The fields of a patent in KIPO's or the USPTO's XML. No DTD is fetched, and no declared entity is expanded.

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{EUC_KR, Encoding, UTF_8};
use quick_xml::Reader;
use quick_xml::events::Event;

use super::clean::Rule;
use super::field::{Field, plain_name};
use super::sheet::Sheet;

const FORMULAS: [&str; 7] = ["maths", "math", "chemistry", "formula", "inlineformulae", "tables", "table"];
/// These hold numbers and names, and no prose.
const NOT_PROSE: [&str; 7] =
    ["documentid", "category", "classificationnational", "classificationcpctext", "sequencelist", "amendstatus", "img"];
const PARAGRAPHS: [&str; 6] = ["p", "li", "dd", "heading", "patcit", "nplcit"];
/// These may lie within a word.
const INLINE: [&str; 11] = ["b", "i", "u", "o", "sub", "sup", "sub2", "sup2", "smallcaps", "figref", "claimref"];

/// One XML document, in the encoding that it declares.
pub fn read(bytes: &[u8], sheet: &mut Sheet) -> Result<()> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let label = match Reader::from_str(start.trim_start()).read_event() {
        Ok(Event::Decl(declaration)) => declaration.encoding().transpose()?.map(|label| label.to_lowercase()),
        _ => None,
    };
    let declared = match label.as_deref() {
        None => UTF_8,
        // Windows' names for EUC-KR, which the web's list lacks.
        Some("cp949" | "ms949" | "uhc") => EUC_KR,
        Some(label) => {
            Encoding::for_label(label.as_bytes()).with_context(|| format!("its encoding, {label}, is unknown"))?
        }
    };
    // UTF-16 became UTF-8 as the file was read.
    let (xml, used, malformed) = declared.output_encoding().decode(bytes);
    ensure!(!malformed, "it is not all in {}; declare the encoding that it was saved in", used.name());
    read_markup(&xml, sheet)
}

/// A document, or a run of elements from one.
pub fn read_markup(xml: &str, sheet: &mut Sheet) -> Result<()> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().allow_dangling_amp = true;
    // For each open element: the field that it is in, and whether it is a paragraph.
    let mut open = Vec::<(Option<Field>, bool)>::new();
    let (mut text, mut in_formula, mut found) = (String::new(), false, false);
    loop {
        let field = open.last().and_then(|&(field, _)| field);
        let mut end_paragraph = |text: &mut String| {
            field.inspect(|&field| sheet.paragraph(field, text));
            text.clear();
        };
        let line = |reader: &Reader<_>| {
            1 + memchr::memchr_iter(b'\n', &xml.as_bytes()[..reader.error_position() as usize]).count()
        };
        let event = reader.read_event();
        match event
            .map_err(|error| anyhow::anyhow!("it is not well-formed XML, at its line {}: {error}", line(&reader)))?
        {
            Event::Start(tag) => {
                let name = plain_name(tag.local_name().into_inner());
                let is_formula = FORMULAS.contains(&&*name);
                if is_formula || NOT_PROSE.contains(&&*name) {
                    let skipped = reader.read_to_end(tag.name()).context("it is not well-formed XML")?;
                    if is_formula && field.is_some() {
                        sheet.report.count(Rule::Markup, &xml[skipped.start as usize..skipped.end as usize]);
                    }
                    text.push(' ');
                    continue;
                }
                // Outside a patent's own names, these are too common to mean a field.
                let own =
                    Field::named(&name).filter(|&own| own != Field::TEXT && name != "title" && name != "citation");
                let is_paragraph = own.is_some() || PARAGRAPHS.contains(&&*name);
                if is_paragraph {
                    end_paragraph(&mut text);
                } else if !INLINE.contains(&&*name) {
                    text.push(' ');
                }
                found |= own.is_some();
                open.push((own.or(field), is_paragraph));
            }
            Event::End(tag) => match open.pop() {
                Some(_) if tag.local_name().into_inner() == "heading" => {
                    if let Some(((field @ Some(_), _), under)) = open.last_mut().zip(Field::under(&text)) {
                        *field = Some(under);
                    }
                    text.clear();
                }
                Some((_, true)) => end_paragraph(&mut text),
                _ => {}
            },
            Event::Empty(_) => text.push(' '),
            Event::PI(instruction) if instruction.target() == "in-line-formulae" => {
                in_formula = instruction.content().contains("lead");
            }
            Event::Text(words) if in_formula => sheet.report.count(Rule::Markup, &words.into_inner()),
            _ if field.is_some() && in_formula => {
                ensure!(reader.buffer_position() < xml.len() as u64, "a formula never ends")
            }
            Event::Text(words) if field.is_some() => text.push_str(&words.into_inner()),
            Event::CData(words) if field.is_some() => text.push_str(&words.into_inner()),
            Event::GeneralRef(name) if field.is_some() => {
                let reference = format!("&{};", name.into_inner());
                let decoded = html_escape::decode_html_entities(&reference);
                text.push_str(if decoded == reference { " " } else { &decoded });
            }
            Event::Eof if !open.is_empty() => bail!("it ends inside an element, so it has been cut short"),
            Event::Eof if !found => bail!("it has none of a patent's fields"),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}
