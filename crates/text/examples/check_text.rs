//! Checks the heading table against NLM's list, and the splitter against labelled abstracts.
//!
//! `gunzip -c ABSTRACTS.txt.gz | cargo run --release --example check_text NLM_HEADINGS.txt`
//!
//! The abstracts are in PubMed RCT's format. Each disagreement goes to standard error.

use std::error::Error;
use std::io::{read_to_string, stdin};

use imrad_text::{Role, heading_roles, language, sentences};

fn main() -> Result<(), Box<dyn Error>> {
    let list = std::fs::read_to_string(std::env::args().nth(1).ok_or("name NLM's list of headings")?)?;
    let (mut known, mut decided, mut agreed) = (0, 0, 0);
    for line in list.lines() {
        let fields: Vec<&str> = line.split('|').collect();
        let Some(roles) = heading_roles(fields[0]) else { continue };
        let theirs = Role::from_name(&fields[1].to_lowercase()).ok_or("unknown label")?;
        known += 1;
        // NLM has no label for funding and registration.
        if !roles.is_empty() && roles != Role::Other.into() {
            decided += 1;
            if roles.contains(theirs) { agreed += 1 } else { eprintln!("heading: {line}") }
        }
    }
    println!("{known} of {} headings known; {agreed} of the {decided} with a role agree", list.lines().count());

    let (mut abstracts, mut given, mut found, mut same, mut refused, mut governed) = (0, 0, 0, 0, 0, 0);
    for block in read_to_string(stdin())?.split("\n\n").filter(|block| block.contains('\t')) {
        let expected: Vec<&str> = block.lines().filter_map(|line| Some(line.split_once('\t')?.1)).collect();
        let text = expected.join(" ");
        let ours = sentences(&text);
        for sentence in ours.iter().map(|sentence| &text[sentence.span.clone()]) {
            if expected.contains(&sentence) { same += 1 } else { eprintln!("sentence: {sentence}") }
        }
        if let Err(reason) = language::check(&text, Some("eng")) {
            refused += 1;
            eprintln!("refused: {reason} {text}");
        }
        if ours.iter().any(|sentence| !sentence.roles.is_empty()) {
            governed += 1;
            eprintln!("governed: {text}");
        }
        (abstracts, given, found) = (abstracts + 1, given + expected.len(), found + ours.len());
    }
    println!("{abstracts} abstracts: {same} of {given} sentences found exactly, among {found}");
    println!("{refused} refused as not English; {governed} have headings that decide roles");
    Ok(())
}
