//! What the words around a full stop say about it.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::listed;

#[derive(Clone, Copy, PartialEq)]
pub enum Abbreviation {
    /// Always leads into more: "e.g.", "vs.".
    Leading,
    /// Stands before a name: "Dr.". In other letter case it is another word, such as "ms" or "MR".
    Title,
    /// Stands before a number or a code: "Fig. 2", "no. K7".
    Numbering,
    /// May end a sentence, and does so when a capital follows: "etc.", "i.v.".
    Closing,
    /// Often part of a longer name: "U.S.", "Inc.".
    Name,
}

const LEADING: &str = "e.g eg i.e ie vs v.s versus cf c.f viz approx appr incl excl esp a.k.a w.r.t";
const TITLES: &str = "Dr Drs Prof Profs Mr Mrs Ms Messrs St Ste Mt Rev Hon Gen Col Lt Capt Sgt Assoc Asst";
const NUMBERING: &str = "no nos nr num fig figs FIG FIGS eq eqs eqn ref refs vol vols p pp ch chap sec sect tab suppl art reg \
    ver v ca c cat est avg max min jan feb mar apr jun jul aug sep sept oct nov dec";
const CLOSING: &str = "al etc resp sp spp ssp subsp var cv pv nov gen sv str aff wt conc temp vit ed eds \
    staph strep h hr hrs yr yrs wk wks mo mos";
const NAMES: &str =
    "inc ltd co corp bros dept univ natl inst jr sr ph.d phd govt soc acad proc int med sci res biol chem";

/// Words that open sentences and are hardly ever the rest of a name.
const OPENERS: &str = "a after all also although among an analyses analysis as at based because before between both but by \
    compared consequently conversely data despite during each few finally findings first for from further furthermore \
    given hence here herein how however if in it its little many methods more moreover most neither no none of on one \
    only other our outcomes over overall participants patients results second several similarly since some subjects such \
    that the their then there therefore these they this those three thus to two under unlike using we what when whereas \
    whether while with within yet";

/// Nouns that a lone capital letter completes: "vitamin D".
const LETTERED: &str = "appendix arm category class cluster cohort factor figure grade group groups hepatitis influenza \
    level model panel part phase protein site stage step study table type vitamin";

/// Words that an initial may follow: "by J. Smith".
const BEFORE_NAMES: &str = "against and by from of the with";

static KINDS: LazyLock<HashMap<&str, Abbreviation>> = LazyLock::new(|| {
    use Abbreviation::*;
    let lists = [(NAMES, Name), (CLOSING, Closing), (NUMBERING, Numbering), (LEADING, Leading), (TITLES, Title)];
    lists.iter().flat_map(|&(list, kind)| list.split_ascii_whitespace().map(move |word| (word, kind))).collect()
});

/// The kind of abbreviation that `word`, given without its last stop, is.
pub fn kind(word: &str) -> Option<Abbreviation> {
    // In capitals these are other things: "VS" is a ventral striatum, "NO" a gas.
    let acronym = word.len() > 1 && word.chars().all(|c| c.is_ascii_uppercase());
    let known = KINDS.get(word).or_else(|| KINDS.get(&*word.to_lowercase()).filter(|_| !acronym));
    let dotted = word.contains('.')
        && word.split('.').all(|part| (1..=2).contains(&part.len()) && part.chars().all(char::is_alphabetic));
    match known {
        Some(&kind) => Some(kind),
        None if dotted && word.starts_with(char::is_uppercase) => Some(Abbreviation::Name),
        None => dotted.then_some(Abbreviation::Closing),
    }
}

pub fn opens_sentences(word: &str) -> bool {
    listed(OPENERS, word)
}

pub fn takes_a_letter(word: &str) -> bool {
    listed(LETTERED, word)
}

pub fn may_precede_a_name(word: &str) -> bool {
    listed(BEFORE_NAMES, word)
}
