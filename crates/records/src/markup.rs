//! Turns the HTML and JATS in titles and abstracts into plain text.
//!
//! An HTML parser would not do: in `a<b and c>d` it sees a tag, and drops the words.

use imrad_text::heading_roles;

const INLINE: &str = "a i em italic u underline sub inf sc scp small span font tt code monospace strike ext-link xref \
    named-content styled-content inline-formula tex-math formula math mi mn mo mrow msub msup mtext uri email";
const BLOCKS: &str = "p br hr div sec section abstract abstracttext ul ol li list list-item table tr td th blockquote \
    disp-formula dispformula break";
const TITLES: &str = "title h1 h2 h3 h4 h5 h6";
/// A longer title is a sentence, and no heading.
const LONGEST_HEADING: usize = 80;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Inline,
    Superscript,
    Bold,
    Block,
    Title,
}

struct Tag {
    kind: Kind,
    closes: bool,
    length: usize,
}

/// Text in which `<` and `&` may be markup or may be themselves.
pub fn plain(text: &str) -> String {
    resolve(text, false)
}

/// The content of a well-formed XML element, in which every `<` is markup.
pub fn from_xml(content: &str) -> String {
    resolve(content, true)
}

/// Without line breaks, runs of spaces, or the control characters that a terminal would obey.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    // Splitting at every space would take most of the time that reading takes.
    let runs = text.split(|c: char| !matches!(c, ' '..='~') && (c.is_whitespace() || c.is_control()));
    for words in runs.flat_map(|run| run.split("  ")).map(str::trim_ascii).filter(|words| !words.is_empty()) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(words);
    }
    line
}

/// A section's label in capitals, which `imrad_text` takes as a heading even in mid-line or in words that it lacks.
pub fn heading(label: &str) -> String {
    let label = label.trim_matches(|c: char| c.is_whitespace() || c == ':');
    if label.is_empty() || label.len() > LONGEST_HEADING {
        return format!(" {label} ");
    }
    format!(" {}: ", label.trim_end_matches('.').to_uppercase())
}

/// Opens a superscript. `10<sup>9</sup>` must not read as 109.
pub fn raise(before: &mut String, after: &str) {
    if before.ends_with(|c: char| c.is_ascii_digit())
        && after.starts_with(|c: char| c.is_ascii_digit() || "-−–&".contains(c))
    {
        before.push('^');
    }
}

fn resolve(text: &str, is_xml: bool) -> String {
    let (mut out, mut rest) = (String::new(), text);
    // Where in `out` the open title or bold text starts.
    let mut opened: Option<(Kind, usize)> = None;
    while let Some(at) = memchr::memchr2(b'<', b'&', rest.as_bytes()) {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        if let Some(entity) = entity(rest) {
            out.push_str(&html_escape::decode_html_entities(entity));
            rest = &rest[entity.len()..];
        } else if is_xml && let Some((text, after)) = between(rest, "<![CDATA[", "]]>") {
            out.push_str(text);
            rest = after;
        } else if is_xml && let Some((_, after)) = between(rest, "<!--", "-->").or_else(|| between(rest, "<?", "?>")) {
            rest = after;
        } else if let Some(Tag { kind, closes, length }) = tag(rest, is_xml) {
            rest = &rest[length..];
            match kind {
                Kind::Block => out.push(' '),
                Kind::Superscript if !closes => raise(&mut out, rest),
                Kind::Title if !closes => opened = Some((kind, out.len())),
                Kind::Bold if !closes => opened = opened.or(Some((kind, out.len()))),
                _ => match opened.take_if(|(open, _)| *open == kind) {
                    Some((Kind::Title, start)) => {
                        let label = out.split_off(start);
                        out.push_str(&heading(&label));
                    }
                    Some((_, start)) if is_bold_heading(&out[..start], &out[start..], rest) => out.push_str(": "),
                    _ => {}
                },
            }
        } else {
            out.push_str(&rest[..1]);
            rest = &rest[1..];
        }
    }
    if out.is_empty() { one_line(rest) } else { one_line(&(out + rest)) }
}

fn is_bold_heading(before: &str, bold: &str, after: &str) -> bool {
    bold.ends_with(char::is_alphabetic)
        && heading_roles(bold).is_some()
        && after.trim_start().starts_with(|c: char| c.is_uppercase() || c.is_numeric() || c == '<')
        && before.trim_end().chars().next_back().is_none_or(|c| ".?!)".contains(c))
}

fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<(&'a str, &'a str)> {
    let inside = text.strip_prefix(open)?;
    Some(inside.split_once(close).unwrap_or((inside, "")))
}

/// The `&name;` or `&#number;` that opens `text`.
fn entity(text: &str) -> Option<&str> {
    let end = 1 + text.strip_prefix('&')?.find(|c: char| !c.is_ascii_alphanumeric() && c != '#')?;
    text[end..].starts_with(';').then(|| &text[..=end])
}

/// The tag that opens `text`. Outside XML it needs a known name or a namespace, and attributes that look like some.
fn tag(text: &str, is_xml: bool) -> Option<Tag> {
    let after = text.strip_prefix('<')?;
    let end = after.find(['<', '>']).filter(|&end| after[end..].starts_with('>'))?;
    let inside = after[..end].trim_start_matches('/').trim_end_matches('/');
    let (name, attributes) = inside.split_once(char::is_whitespace).unwrap_or((inside, ""));
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":-_".contains(&byte));
    let has_attributes = attributes.split_whitespace().next().is_none_or(|first| first.contains('='));
    if !(is_xml || is_name && has_attributes) {
        return None;
    }
    let local = name.rsplit(':').next()?;
    let among = |names: &str| names.split(' ').any(|known| known.eq_ignore_ascii_case(local));
    let kinds = [
        ("sup", Kind::Superscript),
        ("b strong bold", Kind::Bold),
        (TITLES, Kind::Title),
        (BLOCKS, Kind::Block),
        (INLINE, Kind::Inline),
    ];
    let known = kinds.into_iter().find_map(|(names, kind)| among(names).then_some(kind));
    let kind = known.or((is_xml || local != name).then_some(Kind::Inline))?;
    Some(Tag { kind, closes: after.starts_with('/'), length: end + 2 })
}
