//! The parts of a reference, whatever format it came in.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::names::{Part, is_called};
use crate::record::as_words;
use crate::{Field, Origin, Record, latex, markup};

/// What databases and data frames write in place of an abstract.
const PLACEHOLDERS: [&str; 10] = [
    "",
    "noabstractavailable",
    "noabstract",
    "abstractnotavailable",
    "noabstractisavailable",
    "notavailable",
    "na",
    "nan",
    "none",
    "null",
];

/// Each of these looks through the record's fields, so keep the answer if it is wanted often.
impl Record {
    /// Bare, as in `10.1000/xyz`.
    pub fn doi(&self) -> Option<String> {
        let links = self.all(Part::Url).filter(|(_, link)| link.contains("doi.org/"));
        self.all(Part::Doi).chain(links).find_map(|(_, value)| doi_in(&value))
    }

    /// Digits only.
    pub fn pmid(&self) -> Option<String> {
        let named = self.all(Part::Pmid).find_map(|(_, value)| leading_pmid(value.trim_start_matches("PMID:")));
        let after = |link: &str, site| leading_pmid(link.split_once(site)?.1);
        let linked =
            |link: &str| after(link, "pubmed.ncbi.nlm.nih.gov/").or_else(|| after(link, "nlm.nih.gov/pubmed/"));
        named
            .or_else(|| self.all(Part::Url).find_map(|(_, link)| linked(&link)))
            .or_else(|| self.pmid_in_other_fields())
    }

    pub fn authors(&self) -> Vec<String> {
        let best = self.best(Part::Authors);
        let names = best.iter().flat_map(|(_, value)| match self.origin {
            Origin::Bibtex => latex::split_names(value),
            Origin::Table | Origin::Jsonl => split_cell_of_names(&markup::plain(value)),
            _ => value.lines().map(String::from).collect(),
        });
        names.map(|name| self.plain(&name)).filter(|name| !name.is_empty()).collect()
    }

    pub fn year(&self) -> Option<u16> {
        self.all(Part::Year).find_map(|(_, date)| {
            // A spreadsheet may have made it `2,019`.
            let date = String::from_iter(date.nfkc());
            let date = if date.len() == 5 { date.replace([',', '.', ' '], "") } else { date };
            let numbers = date.split(|c: char| !c.is_ascii_digit()).filter(|digits| [4, 8].contains(&digits.len()));
            numbers.filter_map(|digits| digits[..4].parse().ok()).find(|year| (1400..2200).contains(year))
        })
    }

    pub fn journal(&self) -> Option<String> {
        self.first(Part::Journal)
    }

    /// The first few authors, the year and the journal, as one line.
    pub fn byline(&self, most_authors: usize) -> String {
        let authors = self.authors();
        let others = if authors.len() > most_authors { " et al." } else { "" };
        let authors = authors[..most_authors.min(authors.len())].join("; ") + others;
        let parts = [Some(authors), self.year().map(|year| year.to_string()), self.journal()];
        Vec::from_iter(parts.into_iter().flatten().filter(|part| !part.is_empty())).join(" · ")
    }

    /// The address of the record's DOI, or else of its page in PubMed. No other site can be smuggled into it.
    pub fn link(&self) -> Option<String> {
        let escape = |doi: String| doi.replace('%', "%25").replace('#', "%23").replace('?', "%3F");
        self.doi().map(|doi| format!("https://doi.org/{}", escape(doi))).or_else(|| self.pubmed_link())
    }

    pub fn pubmed_link(&self) -> Option<String> {
        self.pmid().map(|pmid| format!("https://pubmed.ncbi.nlm.nih.gov/{pmid}/"))
    }

    /// A record of `fields`, whose id, title and abstract go by the format's names for them.
    pub(crate) fn from_fields(origin: Origin, fields: Vec<Field>) -> Self {
        let mut record = Self { origin, fields, ..Self::default() };
        let id = record.all(Part::Id).next().map(|(_, id)| markup::one_line(&id));
        let mut paragraphs = record.best(Part::Abstract);
        // Some exporters give each paragraph a field, and some repeat the whole. PubMed's repeats are translations.
        paragraphs.dedup();
        if [Origin::Medline, Origin::PubmedXml].contains(&origin) {
            paragraphs.truncate(1);
        }
        let text = Vec::from_iter(paragraphs.iter().map(|(_, paragraph)| record.plain(paragraph))).join(" ");
        (record.id, record.title, record.text) = (id, record.first(Part::Title), unless_placeholder(text));
        record
    }

    /// A field's value without its markup.
    pub(crate) fn plain(&self, value: &str) -> String {
        match self.origin {
            Origin::Bibtex => markup::plain(&latex::plain(value)),
            Origin::PubmedXml => value.into(),
            _ => markup::plain(value),
        }
    }

    pub(crate) fn first(&self, part: Part) -> Option<String> {
        self.all(part).next().map(|(_, value)| self.plain(&value))
    }

    /// The fields under the best name that `part` has here.
    pub(crate) fn best(&self, part: Part) -> Vec<(&str, Cow<'_, str>)> {
        let mut best = None;
        self.all(part).take_while(|(name, _)| best.get_or_insert(*name) == name).collect()
    }

    /// The names and values of the fields that hold `part` and are not blank, best first.
    pub(crate) fn all(&self, part: Part) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
        let keys = part.names(Origin::Jsonl).iter().flat_map(|known| {
            let named = self.rest.iter().filter(move |(name, _)| is_called(name, known));
            named.filter_map(|(name, value)| Some((name.as_str(), as_words(value)?)))
        });
        let fields = part.names(self.origin).iter().flat_map(move |known| {
            let named = self.fields.iter().filter(move |Field(name, _)| self.origin.calls(name, known));
            named.map(|Field(name, value)| (name.as_str(), value.into()))
        });
        keys.chain(fields).filter(|(_, value): &(_, Cow<str>)| !["", "NA"].contains(&value.trim()))
    }

    /// RIS and EndNote have no tag for a PMID, so each exporter puts it somewhere else.
    fn pmid_in_other_fields(&self) -> Option<String> {
        let values = |names: &'static [&str]| {
            self.fields
                .iter()
                .filter(move |Field(name, _)| names.contains(&name.as_str()))
                .map(|field| field.1.as_str())
        };
        let from =
            |database: &str| values(&["DB", "DP", "%~", "%W"]).any(|name| name.to_lowercase().contains(database));
        let announced = |line: &str| {
            let prefixed = |prefix| leading_pmid(line.trim_start().strip_prefix(prefix)?.trim_start_matches(':'));
            ["PMID", "PUBMED", "MEDLINE:"].into_iter().find_map(prefixed)
        };
        let holders: &[&str] = match self.origin {
            Origin::Ris if from("ovid medline") => &["ID"],
            Origin::Ris if from("scopus") => &["C2"],
            Origin::Ris if from("embase") => &["C5"],
            Origin::Ris | Origin::Endnote if from("pubmed") || from("nlm") || from("medline") => &["AN", "%M"],
            _ => &[],
        };
        let notes = values(&["AN", "N1", "UT", "%M", "%Z", "note", "Extra"]);
        values(holders).find_map(leading_pmid).or_else(|| notes.flat_map(str::lines).find_map(announced))
    }
}

pub(crate) fn unless_placeholder(text: String) -> Option<String> {
    (!PLACEHOLDERS.iter().any(|placeholder| is_called(&text, placeholder))).then_some(text)
}

fn doi_in(text: &str) -> Option<String> {
    let text = text.replace("%2F", "/").replace("%2f", "/").replace(['\\', '{', '}'], "");
    text.split(|c: char| c.is_whitespace() || c.is_control()).find_map(|word| {
        let doi = word[word.find("10.")?..].trim_end_matches(['.', ',', ';']);
        let (registrant, item) = doi.strip_prefix("10.")?.split_once('/')?;
        let numeric = registrant.len() >= 4 && registrant.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        (numeric && !item.is_empty()).then(|| doi.into())
    })
}

/// A spreadsheet may have made it `31001.0`. One in exponent notation has lost digits.
fn leading_pmid(text: &str) -> Option<String> {
    let word = text.trim_start().split(|c: char| !c.is_ascii_alphanumeric() && c != '.').next()?;
    let number: u32 = word.trim_end_matches('.').trim_end_matches(".0").parse().ok()?;
    (number > 0).then(|| number.to_string())
}

/// `Ito, K.; Roy, A.`, `Ito, K. and Roy, A.` or `Ito K, Roy A.`
fn split_cell_of_names(cell: &str) -> Vec<String> {
    let ends_in_initials =
        |name: &str| name.trim().rsplit_once(' ').is_some_and(|(_, last)| !last.contains(char::is_lowercase));
    let separator = if cell.contains(';') {
        ";"
    } else if cell.split(',').all(ends_in_initials) {
        ","
    } else {
        " and "
    };
    cell.split(separator).map(String::from).collect()
}
