//! Reads the search language, which docs/site.md describes.

use std::iter::Peekable;
use std::vec::IntoIter;

use crate::query::{Part, Query, Term};

/// The most characters in a search.
const LONGEST: usize = 2000;
const DEEPEST: usize = 20;

impl Query {
    /// What is only half typed, such as an open quote, is read as far as it goes.
    pub fn parse(text: &str, roles: &[String]) -> Result<Self, String> {
        if text.chars().count() > LONGEST {
            return Err(format!("The search is over the limit of {LONGEST} characters."));
        }
        let (mut tokens, mut all) = (tokens(text, roles)?.into_iter().peekable(), Vec::new());
        while tokens.peek().is_some() {
            all.extend(group(&mut tokens, None, 0)?);
        }
        Ok(Self::All(all))
    }
}

#[derive(PartialEq)]
enum Token<'a> {
    Words(&'a str),
    Part(Part),
    Not,
    And,
    Or,
    Open,
    Close,
}

type Tokens<'a> = Peekable<IntoIter<Token<'a>>>;

fn tokens<'a>(mut text: &'a str, roles: &[String]) -> Result<Vec<Token<'a>>, String> {
    let (is_quote, mut tokens) = (|c| matches!(c, '"' | '“' | '”' | '„'), Vec::new());
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next() else { return Ok(tokens) };
        let after = &text[first.len_utf8()..];
        let (word, rest) = text
            .split_at(text.find(|c: char| c.is_whitespace() || is_quote(c) || "()".contains(c)).unwrap_or(text.len()));
        let token;
        (token, text) = match (first, word) {
            ('(', _) => (Token::Open, after),
            (')', _) => (Token::Close, after),
            ('-' | '–' | '−', _) if !after.starts_with(char::is_whitespace) => (Token::Not, after),
            _ if is_quote(first) => {
                let (phrase, rest) = after.split_once(is_quote).unwrap_or((after, ""));
                (Token::Words(phrase), rest)
            }
            (_, "AND") => (Token::And, rest),
            (_, "OR") => (Token::Or, rest),
            (_, "NOT") => (Token::Not, rest),
            _ => match word.split_once(':').filter(|(name, _)| is_name(name, roles)) {
                Some((name, _)) => (Token::Part(part(name, roles)?), &text[name.len() + 1..]),
                None => (Token::Words(word), rest),
            },
        };
        tokens.push(token);
    }
}

/// In `1:2` and `https://`, the colon is only punctuation.
fn is_name(name: &str, roles: &[String]) -> bool {
    let is_word = name.len() > 2 && name.chars().all(char::is_alphabetic) && !["http", "https", "doi"].contains(&name);
    is_word || roles.iter().any(|role| role.replace(' ', "_") == name)
}

/// The start of a name is enough, and so is a plural.
fn part(name: &str, roles: &[String]) -> Result<Part, String> {
    let names = Vec::from_iter(roles.iter().map(|role| role.replace(' ', "_")).chain(["title".into()]));
    let typed = name.to_lowercase();
    let near = Vec::from_iter((0..names.len()).filter(|&index| names[index].starts_with(typed.trim_end_matches('s'))));
    match names.iter().position(|name| *name == typed).or(near.first().copied().filter(|_| near.len() == 1)) {
        Some(index) => Ok(if index < roles.len() { Part::Role(index) } else { Part::Title }),
        None => Err(format!("There is no part called “{name}”. Search within {}, or use quotes.", names.join(", "))),
    }
}

/// All up to a closing bracket. `OR` binds more tightly than `AND`.
fn group(tokens: &mut Tokens, part: Option<Part>, depth: usize) -> Result<Option<Query>, String> {
    let mut all: Vec<Vec<Query>> = Vec::new();
    while tokens.next_if_eq(&Token::Close).is_none() && tokens.peek().is_some() {
        let or = tokens.next_if_eq(&Token::Or).is_some();
        match (one(tokens, part, depth)?, all.last_mut()) {
            (Some(query), Some(any)) if or => any.push(query),
            (query, _) => all.extend(query.map(|query| vec![query])),
        }
    }
    Ok((!all.is_empty()).then(|| Query::All(all.into_iter().map(Query::Any).collect())))
}

fn one(tokens: &mut Tokens, part: Option<Part>, depth: usize) -> Result<Option<Query>, String> {
    if depth > DEEPEST {
        return Err(format!("The search is nested more than {DEEPEST} deep."));
    }
    Ok(match tokens.next_if(|token| *token != Token::Close) {
        Some(Token::Words(words)) => Term::new(words, part).map(|term| Query::Term(term.into())),
        Some(Token::Part(part)) => one(tokens, Some(part), depth + 1)?,
        Some(Token::Not) => one(tokens, part, depth + 1)?.map(|query| Query::Not(query.into())),
        Some(Token::Open) => group(tokens, part, depth + 1)?,
        _ => None,
    })
}
