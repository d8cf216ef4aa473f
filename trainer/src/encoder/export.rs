//! An encoder of ours, as a folder that transformers loads as ELECTRA.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use imrad_corpus::vocabulary::SPECIAL;
use imrad_model::checkpoint::Checkpoint;
use imrad_model::pretrained;
use imrad_model::tensors::Stored;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};

use super::hub::MORPHEMES;

/// Writes into an empty folder.
pub fn export(Checkpoint { description, tensors }: &Checkpoint, folder: &Path) -> Result<()> {
    ensure!(!tensors.0.values().any(Stored::is_quantized), "this model is quantised; export the run that it came from");
    let encoder = &description.config.encoder;
    let theirs = pretrained::export(tensors, encoder);
    let views = theirs
        .0
        .iter()
        .map(|(name, stored)| Ok((name, TensorView::new(stored.dtype, stored.shape.clone(), &stored.bytes)?)));
    let format = [("format".into(), "pt".into())].into();
    fs::write(
        folder.join("model.safetensors"),
        safetensors::serialize(views.collect::<Result<Vec<_>>>()?, Some(format))?,
    )?;

    let mut tokenizer: Value = serde_json::from_str(&description.tokenizer)?;
    let id = |piece: &str| match &tokenizer["model"]["vocab"] {
        Value::Array(pieces) => pieces.iter().position(|entry| entry[0] == piece).map(Value::from),
        pieces => pieces.get(piece).cloned(),
    };
    let special = Vec::from_iter(SPECIAL.into_iter().filter_map(|piece| Some((piece, id(piece)?))));
    let [padding, opener, separator] = ["[PAD]", "[CLS]", "[SEP]"].map(id);

    let mut config = json!(encoder);
    let is_discriminator = tensors.0.contains_key("detector.dense.weight");
    config["architectures"] = json!([if is_discriminator { "ElectraForPreTraining" } else { "ElectraModel" }]);
    (config["model_type"], config["hidden_act"], config["pad_token_id"]) =
        (json!("electra"), json!("gelu"), json!(padding));

    let added = special.iter().map(|(piece, id)| {
        json!({ "id": id, "content": piece, "single_word": false, "lstrip": false, "rstrip": false, "normalized": false, "special": true })
    });
    let decoder = match tokenizer["model"]["type"] == "Unigram" {
        true => Value::Null,
        false => json!({ "type": "WordPiece", "prefix": "##", "cleanup": true }),
    };
    let parts = tokenizer.as_object_mut().context("the tokenizer is unreadable")?;
    let morphemes = parts.shift_remove("morphemes");
    let rest = json!({
        "version": "1.0", "truncation": null, "padding": null, "added_tokens": Vec::from_iter(added), "decoder": decoder,
        "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", opener], "sep": ["[SEP]", separator] },
    });
    parts.extend(rest.as_object().cloned().into_iter().flatten());

    let mut settings = json!({
        "tokenizer_class": "PreTrainedTokenizerFast", "model_max_length": encoder.max_position_embeddings,
        "model_input_names": ["input_ids", "token_type_ids", "attention_mask"],
    });
    for (piece, _) in special {
        settings[format!("{}_token", piece.trim_matches(['[', ']']).to_lowercase())] = piece.into();
    }
    let files = [("config.json", config), ("tokenizer.json", tokenizer), ("tokenizer_config.json", settings)];
    for (name, json) in files.into_iter().chain(morphemes.map(|step| (MORPHEMES, step))) {
        fs::write(folder.join(name), format!("{json:#}\n"))?;
    }
    Ok(())
}
