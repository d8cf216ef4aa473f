//! What each format calls the parts of a reference.

use crate::Origin;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Id,
    Title,
    Abstract,
    Authors,
    Year,
    Journal,
    Doi,
    Pmid,
    Kind,
    Volume,
    Issue,
    Pages,
    LastPage,
    Issn,
    Language,
    Keywords,
    Url,
}

/// A row for each [`Part`], and a column for each tagged format: RIS, MEDLINE, EndNote, Web of Science and PubMed XML.
/// The best name comes first.
const TAGS: [[&[&str]; 5]; 17] = [
    [&["ID", "AN"], &["PMID"], &["%M", "%F"], &["UT"], &["PMID"]],
    [
        &["TI", "T1", "CT", "BT"],
        &["TI", "BTI", "TT"],
        &["%T"],
        &["TI"],
        &["ArticleTitle", "BookTitle", "VernacularTitle"],
    ],
    [&["AB", "N2"], &["AB", "OAB"], &["%X"], &["AB"], &["Abstract", "OtherAbstract"]],
    [&["AU", "A1"], &["FAU", "AU", "CN"], &["%A"], &["AF", "AU", "CA"], &["Author"]],
    [&["PY", "Y1", "DA"], &["DP"], &["%D", "%8"], &["PY", "EA"], &["PubDate", "ArticleDate"]],
    [&["JF", "T2", "JO", "JA", "J2", "J1"], &["JT", "TA"], &["%J", "%B"], &["SO"], &["Title", "MedlineTA"]],
    [&["DO", "DOI", "DI"], &["LID", "AID"], &["%R"], &["DI"], &["ArticleId[doi]", "ELocationID[doi]"]],
    [&["PMID", "PM"], &["PMID"], &[], &["PM"], &["PMID"]],
    [&["TY"], &["PT"], &["%0"], &["DT"], &["PublicationType"]],
    [&["VL"], &["VI"], &["%V"], &["VL"], &["Volume"]],
    [&["IS"], &["IP"], &["%N"], &["IS"], &["Issue"]],
    [&["SP"], &["PG"], &["%P"], &["BP"], &["MedlinePgn", "StartPage"]],
    [&["EP"], &[], &[], &["EP"], &["EndPage"]],
    [&["SN"], &["IS"], &["%@"], &["SN", "BN"], &["ISSNLinking", "ISSN[Print]", "ISSN[Electronic]"]],
    [&["LA"], &["LA"], &["%G"], &["LA"], &["Language"]],
    [&["KW"], &["MH", "OT"], &["%K"], &["DE", "ID"], &["MeshHeading", "Keyword"]],
    [&["UR", "L2"], &[], &["%U"], &[], &[]],
];

/// For each [`Part`], its names in tables, BibTeX and JSONL, as [`is_called`] compares them.
const WORDS: [&[&str]; 17] = [
    // In a table from Web of Science, `ID` holds keywords and `UT` the identifier.
    &["entrykey", "ut", "utuniquewosid", "id", "recordid", "eid", "key", "accessionnumber", "pmid"],
    &["title", "articletitle", "documenttitle", "itemtitle", "primarytitle", "papertitle", "ti", "t1"],
    &["abstract", "abstracts", "abstractnote", "abstracttext", "ab", "n2"],
    &["authors", "author", "authornames", "authorfullnames", "au"],
    &["year", "publicationyear", "pubyear", "publishedyear", "py", "date", "publicationdate"],
    &["journal", "journaltitle", "sourcetitle", "publicationtitle", "journalbook", "journalname", "booktitle", "so"],
    &["doi", "itemdoi", "di"],
    &["pmid", "pubmedid", "medlinepmid", "pm"],
    &["entrytype", "documenttype", "itemtype", "publicationtype", "dt"],
    &["volume", "vl"],
    &["issue", "number", "is"],
    &["pages", "pagestart", "startpage", "bp"],
    &["pageend", "endpage", "ep"],
    &["issn", "isbn", "sn"],
    &["language", "la"],
    &["keywords", "authorkeywords", "manualtags", "de"],
    &["url", "link"],
];

impl Part {
    pub fn names(self, origin: Origin) -> &'static [&'static str] {
        origin.tag_column().map_or(WORDS[self as usize], |column| TAGS[self as usize][column])
    }
}

impl Origin {
    fn tag_column(self) -> Option<usize> {
        [Self::Ris, Self::Medline, Self::Endnote, Self::WebOfScience, Self::PubmedXml]
            .iter()
            .position(|&tagged| tagged == self)
    }

    /// Whether `name` is that of any part.
    pub(crate) fn knows(self, name: &str) -> bool {
        match self.tag_column() {
            Some(column) => TAGS.iter().any(|part| part[column].contains(&name)),
            None => WORDS.iter().copied().flatten().any(|known| is_called(name, known)),
        }
    }

    /// Whether a field's `name` is the `known` one. Tags are exact, and words are not.
    pub(crate) fn calls(self, name: &str, known: &str) -> bool {
        if self.tag_column().is_some() { name == known } else { is_called(name, known) }
    }
}

/// Whether `name` is `known`, letter case, spaces and punctuation apart.
pub fn is_called(name: &str, known: &str) -> bool {
    name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).eq(known.chars())
}
