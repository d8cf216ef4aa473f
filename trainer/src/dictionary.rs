//! The mecab-ko dictionary, which is fetched and built the first time that a Korean tokenizer needs it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use imrad_corpus::morphemes;
use imrad_model::Tokenizer;

use crate::data::Source;
use crate::files;

/// The last release of lindera's package that carries the dictionary's source (Apache-2.0).
const URL: &str = "https://static.crates.io/crates/lindera-ko-dic/lindera-ko-dic-0.23.0.crate";
const GIT_HASH: &str = "5ee1a12e6174f99d292a3156c629fe0252c4d45a";

/// The folder of the built dictionary.
pub fn korean() -> Result<PathBuf> {
    let folder = files::cache()?.join(morphemes::folder_name());
    if !folder.exists() {
        let package = Source::Download { url: URL.into(), git_hash: GIT_HASH.into() }.fetch()?;
        eprintln!("Building the mecab-ko dictionary, once, in {}", folder.display());
        let built = files::create_folder(&folder, |folder| morphemes::build_dictionary(files::open(&package)?, folder));
        // Another process may have finished first.
        if !folder.exists() {
            built.context("cannot build the mecab-ko dictionary")?;
        }
    }
    Ok(folder)
}

/// Reads any `tokenizer.json` of ours, with the dictionary if it needs that.
pub fn tokenizer(json: &str) -> Result<Tokenizer> {
    imrad_corpus::tokenizer::load(json, korean)
}
