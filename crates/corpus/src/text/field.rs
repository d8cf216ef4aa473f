//! The parts of a patent that a corpus takes, and what files call them.

/// An index into the paper's 16 fields and `text`, which is for all that is not a patent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field(pub usize);

/// Each field's name, then its XML elements and JSON keys, in lower case and without hyphens or underscores.
pub const FIELDS: [(&str, &[&str]); 17] = [
    ("title", &["inventiontitle", "title"]),
    ("technical field", &["technicalfield"]),
    ("background art", &["backgroundart"]),
    ("technical problem", &["techproblem", "technicalproblem"]),
    ("solution to problem", &["techsolution", "technicalsolution", "solutiontoproblem", "summaryofinvention"]),
    ("advantageous effects", &["advantageouseffects"]),
    ("description of drawings", &["descriptionofdrawings", "briefdescriptionofdrawings"]),
    ("detailed description", &["detaileddescription", "description", "disclosure"]),
    ("embodiment", &["descriptionofembodiments", "embodimentsexample", "embodiment", "bestmode", "modeforinvention"]),
    ("reference signs", &["referencesignslist", "referencesigns"]),
    ("citation", &["citationlist", "citation"]),
    ("patent citation", &["patentliterature", "patentcitation"]),
    ("non-patent citation", &["nonpatentliterature", "nonpatentcitation", "othercit"]),
    ("claims", &["claims", "claim"]),
    ("keywords", &["keywords", "keyword"]),
    ("abstract", &["abstract", "summary"]),
    ("text", &["text", "body", "content", "context", "sentences"]),
];

/// Words in a USPTO heading, and the field under it. The first that matches decides.
const HEADINGS: [(&str, Field); 9] = [
    ("detailed", Field(7)),
    ("drawing", Field(6)),
    ("figure", Field(6)),
    ("field", Field(1)),
    ("background", Field(2)),
    ("problem", Field(3)),
    ("summary", Field(4)),
    ("embodiment", Field(8)),
    ("example", Field(8)),
];

impl Field {
    pub const TITLE: Self = Self(0);
    pub const ABSTRACT: Self = Self(15);
    pub const TEXT: Self = Self(16);

    /// `name` has been through [`plain_name`].
    pub fn named(name: &str) -> Option<Self> {
        FIELDS.iter().position(|(_, names)| names.contains(&name)).map(Self)
    }

    pub fn under(heading: &str) -> Option<Self> {
        let heading = heading.to_lowercase();
        HEADINGS.iter().find(|(word, _)| heading.contains(word)).map(|&(_, field)| field)
    }
}

/// The same for `invention-title`, `invention_title` and `InventionTitle`.
pub fn plain_name(name: &str) -> String {
    let mut name = name.to_ascii_lowercase();
    name.retain(|c| c.is_ascii_alphanumeric());
    name
}
