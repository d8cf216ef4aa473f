//! Keeps the pieces of a WordPiece vocabulary that a corpus uses most. Other words are then spelt with shorter ones.

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use imrad_model::Tokenizer;
use serde_json::{Value, json};

use crate::chunks::chunks;
use crate::vocabulary::SPECIAL;
use crate::{ordered, tokenizer};

/// A `tokenizer.json` of at most `size` pieces, and the id that each of them had.
pub fn prune(json: &str, old: &Tokenizer, corpus: &[PathBuf], size: usize) -> Result<(String, Vec<usize>)> {
    let mut json: Value = serde_json::from_str(json)?;
    let mut counts = vec![0u64; tokenizer::size(&json)];
    let encode =
        |chunk: Result<String>| anyhow::Ok(chunk?.lines().map(|line| old.encode(line)).collect::<Result<Vec<_>, _>>()?);
    ordered::map(chunks(corpus), rayon::current_num_threads(), encode, |lines| {
        lines?.iter().flatten().for_each(|token| counts[token.id as usize] += 1);
        anyhow::Ok(())
    })?;
    let vocabulary = json["model"]["vocab"].as_object().context("only a WordPiece vocabulary can be pruned")?;
    let mut pieces = Vec::from_iter(vocabulary.iter().filter_map(|(piece, id)| Some((piece, id.as_u64()? as usize))));
    let is_character = |piece: &str| piece.trim_prefix("##").chars().count() == 1;
    let is_needed = |piece: &str, id: usize| {
        SPECIAL.contains(&piece) || (is_character(piece) && (piece.is_ascii() || counts[id] > 0))
    };
    // Among unused pieces, an early one is common in the vocabulary's own corpus, unless it is a placeholder or a character.
    let is_filler = |piece: &str| piece.starts_with("[unused") || is_character(piece);
    pieces.sort_by_key(|&(piece, id)| (!is_needed(piece, id), Reverse(counts[id]), is_filler(piece), id));
    let needed = pieces.partition_point(|&(piece, id)| is_needed(piece, id));
    ensure!(needed <= size, "a vocabulary of {size} is too small: {needed} pieces are needed to spell the corpus");
    pieces.truncate(size);
    pieces.sort_by_key(|&(_, id)| id);
    let kept = pieces.iter().map(|&(_, id)| id).collect();
    json["model"]["vocab"] = Value::from_iter(pieces.iter().map(|(piece, _)| piece.to_string()).zip(0..));
    // The other parts name the old ids.
    let mut pruned = json!({});
    for part in ["normalizer", "pre_tokenizer", "morphemes", "model"].into_iter().filter(|part| !json[part].is_null()) {
        pruned[part] = json[part].clone();
    }
    Ok((pruned.to_string(), kept))
}
