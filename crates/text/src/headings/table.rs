//! The words that headings are made of. A phrase is a heading only if all its words are here.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::listed;
use crate::role::{Role, Roles};

const LONGEST_HEADING: usize = 9;

/// Nouns that name a role, in the singular. Of several, the last before any preposition decides.
const NOUNS: [(Role, &str); 6] = [
    (Role::Background, "background introduction context rationale motivation overview justification"),
    (Role::Objective, "aim objective object purpose goal hypothesis hypotheses question problem issue"),
    (
        Role::Methods,
        "method methodology design setting participant patient subject population sample sampling material animal \
        intervention exposure measure measurement endpoint procedure approach protocol technique selection source \
        extraction collection acquisition analysis analyses criteria eligibility strategy variable instrument \
        randomisation randomization blinding location duration presentation description report case history \
        diagnosis diagnoses treatment comparator predictor type covered experiment control cohort",
    ),
    (Role::Results, "result finding"),
    (
        Role::Conclusions,
        "conclusion interpretation discussion implication significance relevance recommendation limitation impact \
        lesson message perspective outlook summary opinion commentary remark originality value application caution",
    ),
    (
        Role::Other,
        "registration funding keyword copyright acknowledgment acknowledgement disclosure abbreviation sponsorship \
        availability identifier prospero",
    ),
];

/// Words that only qualify a noun.
const QUALIFIERS: &str = "a and author basic brief clinical concluding data evidence exclusion expert experimental future \
    general home implementation in inclusion key level literature main major number nursing of our outcome overall policy \
    practical practice primary principal principle public health recent research review reviewer scientific search \
    secondary social specific statement statistical study studies systematic take the this translational trial wider \
    work area article paper performing information learned management care";

/// Phrases whose role their last noun does not give. No role means that the model decides.
const PHRASES: [(&[Role], &str); 8] = [
    (
        &[Role::Background],
        "summary of background data|summary background data|what is known|what is known already|what is already known\
        |ethnopharmacological relevance|background data|background information|pharmacological relevance",
    ),
    (&[Role::Objective], "presentation of the hypothesis"),
    (&[Role::Methods, Role::Results], "outcome|data summary|evidence summary|case summary"),
    (&[Role::Background, Role::Objective], "importance|problem|statement of problem|statement of the problem"),
    (
        &[Role::Methods],
        "main outcome|primary outcome|secondary outcome|study outcome|end point|main end point|primary end point|size\
        |data|level of evidence|place|study group|patient concern|index test|reference test|reference standard|search",
    ),
    (&[Role::Results], "data synthesis|evidence synthesis|the role of chance|synthesis|harm"),
    (
        &[Role::Conclusions],
        "what is new|what this paper add|what this study add|future direction|future work|comment\
        |reason for caution",
    ),
    (
        &[Role::Other],
        "key word|competing interest|conflict of interest|funding source|source of funding|financial support\
        |primary funding source",
    ),
];

/// These mean too many things to decide a role.
const UNDECIDED: &str = "abstract|highlight|key point|observation|unlabelled|unlabeled";

static ROLE_OF: LazyLock<HashMap<&str, Roles>> = LazyLock::new(|| {
    let nouns =
        NOUNS.iter().flat_map(|&(role, nouns)| nouns.split_ascii_whitespace().map(move |noun| (noun, role.into())));
    QUALIFIERS.split_ascii_whitespace().map(|word| (word, Roles::NONE)).chain(nouns).collect()
});

/// The roles that `phrase` names, if it is a heading. "Abstract" is a heading with none.
pub fn heading_roles(phrase: &str) -> Option<Roles> {
    if phrase.len() > 12 * LONGEST_HEADING || phrase.contains(|c: char| c.is_numeric()) {
        return None;
    }
    let plain = crate::clean(phrase).to_lowercase().replace("(s)", "").replace("'s", "").replace("’s", "");
    let plain = plain.replace(['\'', '’'], "").replace('-', " ").replace([',', '/', '&'], " and ");
    let words: Vec<&str> = plain.split_whitespace().map(singular).collect();
    let unfinished = words.last().is_some_and(|last| listed("a and our the this", last));
    if words.len() > LONGEST_HEADING + 3 || words.first() == Some(&"and") || unfinished {
        return None;
    }
    let parts: Vec<&[&str]> =
        words.split(|&word| word == "and" || word == "or").filter(|part| !part.is_empty()).collect();
    let (mut roles, mut named) = (Roles::NONE, false);
    for part in parts {
        match part_roles(part) {
            Some(found) => (roles, named) = (roles.union(found), true),
            // "Primary and secondary outcomes"
            None if part.iter().all(|word| ROLE_OF.contains_key(word)) => {}
            None => return None,
        }
    }
    named.then_some(roles)
}

fn singular(word: &str) -> &str {
    let kept = ROLE_OF.contains_key(word) || ["is", "this", "as"].contains(&word);
    if kept { word } else { word.trim_suffix('s') }
}

fn part_roles(words: &[&str]) -> Option<Roles> {
    let phrase = words.join(" ");
    let among = |phrases: &str| phrases.split('|').any(|known| known == phrase);
    if let Some((roles, _)) = PHRASES.iter().find(|(_, phrases)| among(phrases)) {
        return Some(roles.iter().fold(Roles::NONE, |all, &role| all.union(role.into())));
    }
    if among(UNDECIDED) {
        return Some(Roles::NONE);
    }
    let (head, tail) =
        words.split_at(words.iter().position(|word| ["of", "for", "to", "in"].contains(word)).unwrap_or(words.len()));
    if head == ["summary"] && tail.len() > 1 {
        return part_roles(&tail[1..]);
    }
    let known = |words: &[&str]| words.iter().map(|word| ROLE_OF.get(word).copied()).collect::<Option<Vec<_>>>();
    let roles = known(head)?.into_iter().rfind(|roles| !roles.is_empty())?;
    // Implications can be for anything: "Implications for cancer survivors".
    let open_ended = matches!(head.last(), Some(&"implication" | &"relevance"))
        && tail.len() <= 4
        && !tail.iter().any(|word| listed("are is discussed", word));
    (tail.len() != 1 && (open_ended || known(tail.get(1..).unwrap_or_default()).is_some())).then_some(roles)
}
