//! PubMed XML. An article's tree becomes a list of fields, named after its elements and as `Element@Attribute`.

use imrad_text::heading_roles;

use super::xml::{Element, Stream};
use super::{Error, Lines};
use crate::markup::{from_xml, heading};
use crate::{Field, Origin, Record};

const ARTICLES: [&str; 2] = ["PubmedArticle", "PubmedBookArticle"];
/// Elements whose parts make one field, and what joins the parts.
const GROUPS: [(&str, &str); 7] = [
    ("MeshHeading", "/"),
    ("Chemical", " "),
    ("Grant", "/"),
    ("Reference", " "),
    ("CommentsCorrections", " "),
    ("Investigator", ", "),
    ("PersonalNameSubject", ", "),
];
const NAME_PARTS: [&str; 4] = ["LastName", "ForeName", "Suffix", "CollectiveName"];
/// Attributes that say what an element is, and so join its name: `ArticleId[doi]`.
const KINDS: [&str; 4] = ["IdType", "EIdType", "IssnType", "PubStatus"];
/// The DTD's defaults, which say nothing.
const DEFAULTS: [(&str, &str); 4] = [("ValidYN", "Y"), ("CompleteYN", "Y"), ("MajorTopicYN", "N"), ("Version", "1")];

pub fn records(lines: Lines) -> Result<impl Iterator<Item = Result<Record, Error>>, Error> {
    let (mut stream, root) = Stream::new(lines)?;
    if !root.starts_with("Pubmed") {
        let root = root.escape_debug().take(40).collect::<String>();
        return Err(Error::File(format!(
            "this is a web page or XML, but not PubMed's: it opens with <{root}>; export RIS instead"
        )));
    }
    Ok(std::iter::from_fn(move || stream.next_element(&ARTICLES)).map(|article| {
        let article = article?;
        let mut fields = Vec::new();
        flatten(&Element::parse(&article.text).map_err(|problem| article.error(problem))?, &mut fields);
        Ok(Record::from_fields(Origin::PubmedXml, fields))
    }))
}

fn flatten(element: &Element, fields: &mut Vec<Field>) {
    let name = element.name();
    let kind = element.attributes().find(|(attribute, _)| KINDS.contains(attribute));
    let field = |value| Field(kind.as_ref().map_or_else(|| name.into(), |(_, kind)| format!("{name}[{kind}]")), value);
    let is_date = name.contains("Date");
    let joiner = GROUPS.iter().find(|(group, _)| *group == name).map(|(_, joiner)| *joiner).or(is_date.then_some(" "));
    let is_in_field: fn(&str) -> bool = if ["Abstract", "OtherAbstract"].contains(&name) {
        fields.push(field(sections(element)));
        |child| child == "AbstractText"
    } else if name == "Author" {
        let parts = element.children.iter().filter(|child| NAME_PARTS.contains(&child.name()));
        fields.push(field(Vec::from_iter(parts.map(|part| from_xml(part.content))).join(", ")));
        |child| NAME_PARTS.contains(&child)
    } else if joiner.is_some() || holds_text(element) {
        fields.push(field(text(element, joiner.unwrap_or(" "))));
        |_| true
    } else {
        |_| false
    };
    add_attributes(element, fields);
    for child in &element.children {
        if is_in_field(child.name()) { add_all_attributes(child, fields) } else { flatten(child, fields) }
    }
}

/// PubMed's own elements have capitals, and those of inline markup have none.
fn is_inline(element: &Element) -> bool {
    element.name().starts_with(char::is_lowercase) || element.name() == "DispFormula"
}

fn holds_text(element: &Element) -> bool {
    element.children.iter().all(is_inline) || !element.content.trim_start().starts_with('<')
}

fn text(element: &Element, joiner: &str) -> String {
    if holds_text(element) {
        return from_xml(element.content);
    }
    Vec::from_iter(element.children.iter().map(|child| text(child, joiner))).join(joiner)
}

fn add_attributes(element: &Element, fields: &mut Vec<Field>) {
    let telling =
        element.attributes().filter(|(name, value)| !KINDS.contains(name) && !DEFAULTS.contains(&(name, value)));
    fields.extend(telling.map(|(name, value)| Field([element.name(), name].join("@"), from_xml(&value))));
}

fn add_all_attributes(element: &Element, fields: &mut Vec<Field>) {
    if !is_inline(element) {
        add_attributes(element, fields);
        element.children.iter().for_each(|child| add_all_attributes(child, fields));
    }
}

/// The abstract, with its sections' labels as headings.
fn sections(element: &Element) -> String {
    let sections = element.children.iter().filter(|child| child.name() == "AbstractText").map(|section| {
        let attribute = |wanted| {
            let value = section.attributes().find(|(name, _)| *name == wanted).map(|(_, value)| from_xml(&value));
            value.filter(|value| !["", "UNLABELLED", "UNASSIGNED"].contains(&value.as_str()))
        };
        let opening = match (attribute("Label"), attribute("NlmCategory")) {
            // The Library's category speaks for a label in unknown words.
            (Some(label), Some(category)) if heading_roles(&label).is_none() => {
                format!("{}({label}) ", heading(&category))
            }
            (label, category) => label.or(category).map(|label| heading(&label)).unwrap_or_default(),
        };
        (opening + &from_xml(section.content)).trim().to_string()
    });
    Vec::from_iter(sections.filter(|section| !section.is_empty())).join(" ")
}
