//! ELECTRA and BERT encoders as Hugging Face's transformers saves them.

use serde_json::{Value, json};

use crate::Error;
use crate::encoder::EncoderConfig;
use crate::tensors::{Stored, Tensors};

/// Our module, and the modules of theirs whose rows it stacks.
const EMBEDDINGS: [(&str, &[&str]); 5] = [
    ("words", &["embeddings.word_embeddings"]),
    ("positions", &["embeddings.position_embeddings"]),
    ("types", &["embeddings.token_type_embeddings"]),
    ("embedding_norm", &["embeddings.LayerNorm"]),
    ("projection", &["embeddings_project"]),
];
const LAYER: [(&str, &[&str]); 6] = [
    ("qkv", &["attention.self.query", "attention.self.key", "attention.self.value"]),
    ("attention_output", &["attention.output.dense"]),
    ("attention_norm", &["attention.output.LayerNorm"]),
    ("intermediate", &["intermediate.dense"]),
    ("output", &["output.dense"]),
    ("output_norm", &["output.LayerNorm"]),
];
const DETECTOR: [(&str, &[&str]); 2] = [("dense", &["dense"]), ("classifier", &["dense_prediction"])];
const DETECTOR_PREFIX: &str = "discriminator_predictions.";

/// Reads a `config.json`, and refuses what our encoder would compute differently.
pub fn config(json: &[u8]) -> Result<EncoderConfig, Error> {
    let unreadable = |error| Error::Unsupported(format!("config.json is unreadable: {error}"));
    let mut fields: serde_json::Map<String, Value> = serde_json::from_slice(json).map_err(unreadable)?;
    for (key, supported) in [
        ("model_type", &["electra", "bert"][..]),
        ("hidden_act", &["gelu"]),
        ("position_embedding_type", &["absolute"]),
    ] {
        if let Some(value) = fields.get(key).and_then(Value::as_str).filter(|value| !supported.contains(value)) {
            let supported = supported.join(" or ");
            return Err(Error::Unsupported(format!(
                "the encoder's {key} is {value}, and imrad supports only {supported}"
            )));
        }
    }
    let hidden = fields.get("hidden_size").cloned().unwrap_or_default();
    fields.entry("embedding_size").or_insert(hidden);
    fields.entry("layer_norm_eps").or_insert(1e-12.into());
    serde_json::from_value(fields.into()).map_err(unreadable)
}

/// A `tokenizer.json` for an encoder that has only a `vocab.txt`, and perhaps a `tokenizer_config.json`.
pub fn tokenizer(vocabulary: &str, settings: &Value) -> Value {
    let tokens = || vocabulary.trim_start_matches('\u{feff}').lines();
    let has_capitals =
        tokens().any(|token| !token.starts_with('[') && token.contains(|c: char| c.is_ascii_uppercase()));
    json!({
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": true,
            "handle_chinese_chars": settings["tokenize_chinese_chars"].as_bool().unwrap_or(true),
            "strip_accents": settings["strip_accents"],
            "lowercase": settings["do_lower_case"].as_bool().unwrap_or(!has_capitals),
        },
        "pre_tokenizer": { "type": "BertPreTokenizer" },
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": Value::from_iter(tokens().zip(0..)),
        },
    })
}

/// Each tensor that we may share with transformers: our name, and theirs for each of its parts.
fn names(config: &EncoderConfig) -> impl Iterator<Item = (String, Vec<String>)> {
    let layers = (0..config.num_hidden_layers)
        .map(|layer| (format!("encoder.layers.{layer}."), format!("encoder.layer.{layer}."), &LAYER[..]));
    let others = [("encoder.", "", &EMBEDDINGS[..]), ("detector.", DETECTOR_PREFIX, &DETECTOR)];
    let groups = others.into_iter().map(|(ours, theirs, modules)| (ours.into(), theirs.into(), modules)).chain(layers);
    groups.flat_map(|(ours, theirs, modules): (String, String, _)| {
        let tensors = modules.iter().flat_map(|module| ["weight", "bias"].map(|kind| (module, kind)));
        tensors.map(move |((module, parts), kind)| {
            (format!("{ours}{module}.{kind}"), parts.iter().map(|part| format!("{theirs}{part}.{kind}")).collect())
        })
    })
}

/// The encoder's tensors under our names, with a discriminator's head if there is one. Other heads are left behind.
pub fn import<'a>(theirs: Tensors<'a>, config: &EncoderConfig) -> Tensors<'a> {
    let plain_name = |name: String| {
        let name = name.strip_prefix("electra.").or(name.strip_prefix("bert.")).unwrap_or(&name);
        name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
    };
    let mut theirs = Tensors(theirs.0.into_iter().map(|(name, stored)| (plain_name(name), stored)).collect());
    let stacked = |(ours, parts): (String, Vec<String>)| {
        let parts = parts.iter().map(|part| theirs.0.remove(part)).collect::<Option<Vec<_>>>()?;
        Some((ours, parts.into_iter().reduce(stack)?))
    };
    Tensors(names(config).filter_map(stacked).collect())
}

/// The reverse of [`import`], with the names of transformers' ELECTRA.
pub fn export(ours: &Tensors, config: &EncoderConfig) -> Tensors<'static> {
    let mut theirs = Tensors::default();
    for (stored, parts) in names(config).filter_map(|(name, parts)| Some((ours.0.get(&name)?, parts))) {
        let rows = stored.shape[0] / parts.len();
        for (index, part) in parts.into_iter().enumerate() {
            let name = if part.starts_with(DETECTOR_PREFIX) { part } else { format!("electra.{part}") };
            theirs.0.insert(name, stored.rows(index * rows..(index + 1) * rows));
        }
    }
    theirs
}

/// Parts that do not fit give `top` alone, which the loader then refuses by its shape.
fn stack<'a>(mut top: Stored<'a>, bottom: Stored) -> Stored<'a> {
    if top.dtype == bottom.dtype && !top.shape.is_empty() && top.shape.get(1..) == bottom.shape.get(1..) {
        top.shape[0] += bottom.shape[0];
        top.bytes.to_mut().extend_from_slice(&bottom.bytes);
    }
    top
}
