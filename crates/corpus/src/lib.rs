//! From a domain's raw text to what pre-training reads: sentences, then a vocabulary, then shards of tokens.

mod chunks;
pub mod morphemes;
mod nouns;
pub mod ordered;
pub mod prune;
pub mod shards;
pub mod text;
pub mod tokenizer;
pub mod vocabulary;

fn is_hangul(c: char) -> bool {
    ('가'..='힣').contains(&c)
}
