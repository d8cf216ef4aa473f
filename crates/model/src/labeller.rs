//! From pasted text to labelled sentences.

use std::io::Read;

use burn::tensor::{Device, Tensor};
use imrad_records::{LONGEST_ABSTRACT, Labelling, Sentence, Source};
use imrad_text::{Role, Roles, code_points, language};

use crate::checkpoint::{Description, Opened};
use crate::document::Document;
use crate::encoder::Pass;
use crate::loader::Loader;
use crate::roles::RoleModel;
use crate::{Error, Precision, Tokenizer, ops, rounded};

/// A loaded checkpoint. Threads can share one.
pub struct Labeller {
    model: RoleModel,
    tokenizer: Tokenizer,
    description: Description,
    /// What each label means to a heading, if the labels are the usual roles.
    roles: Option<Vec<Role>>,
    windows_at_once: usize,
}

impl Labeller {
    /// Reads a checkpoint. `Device::flex()` is the CPU.
    pub fn load(checkpoint: impl Read, device: &Device) -> Result<Self, Error> {
        Self::new(Opened::read(checkpoint)?, device)
    }

    pub fn new(Opened { description, tokenizer, tensors, .. }: Opened, device: &Device) -> Result<Self, Error> {
        let roles: Option<Vec<Role>> = description.labels.iter().map(|label| Role::from_name(label)).collect();
        let loader = Loader::new(tensors, device);
        Ok(Self {
            model: RoleModel::from_parts(&loader, &loader, &description)?,
            tokenizer,
            roles: roles.filter(|roles| Role::ALL.iter().all(|role| *role == Role::Other || roles.contains(role))),
            // A CPU wants its activations in the cache, and a GPU wants one read-back.
            windows_at_once: if ops::is_cpu(device) { 1 } else { 16 },
            description,
        })
    }

    /// The roles that the model knows.
    pub fn labels(&self) -> &[String] {
        &self.description.labels
    }

    /// Splits one abstract into sentences and labels them. Text that cannot be labelled gets a warning.
    pub fn label(&self, text: &str) -> Result<Labelling, Error> {
        pollster::block_on(self.label_async(text))
    }

    /// [`Self::label`] for a browser, which cannot block while a GPU works.
    pub async fn label_async(&self, text: &str) -> Result<Labelling, Error> {
        if text.len() > LONGEST_ABSTRACT && text.chars().count() > LONGEST_ABSTRACT {
            return Ok(Labelling::warning(format!("The text is over the limit of {LONGEST_ABSTRACT} characters.")));
        }
        let found = imrad_text::sentences(text);
        let mut sentences = unlabelled(text, &found);
        let words = Vec::from_iter(sentences.iter().map(|sentence| sentence.text.as_str()));
        if let Err(mismatch) = language::check(&words.join(" "), self.description.config.language.as_deref()) {
            return Ok(Labelling { sentences, entities: None, warning: Some(mismatch.to_string()) });
        }
        let logits = self.logits(&words).await?;
        for ((sentence, found), logits) in sentences.iter_mut().zip(&found).zip(logits.chunks(self.labels().len())) {
            self.decide(sentence, logits, found.roles);
        }
        Ok(Labelling { sentences, entities: None, warning: None })
    }

    /// The calibrated logits of sentences that are already split, as rows of `[sentences, labels]`.
    pub async fn logits(&self, sentences: &[&str]) -> Result<Vec<f32>, Error> {
        self.logits_of_all(&[sentences], Precision::F32).await
    }

    /// [`Self::logits`] of several abstracts, one after another, which a GPU takes together.
    pub async fn logits_of_all(&self, abstracts: &[&[&str]], precision: Precision) -> Result<Vec<f32>, Error> {
        let window = self.description.config.encoder.max_position_embeddings;
        let document = |sentences: &&[&str]| Document::new(sentences.iter().copied(), &self.tokenizer, window);
        let documents: Vec<_> =
            abstracts.iter().filter(|sentences| !sentences.is_empty()).map(document).collect::<Result<_, _>>()?;
        if documents.is_empty() {
            return Ok(Vec::new());
        }
        let (pass, mut pieces) = (Pass { precision, dropout: None }, Vec::new());
        for windows in Vec::from_iter(documents.iter().flat_map(Document::windows)).chunks(self.windows_at_once) {
            pieces.push(ops::read_back(self.model.pieces(windows, &pass)).await?);
        }
        let logits = self.model.logits(Tensor::cat(pieces, 0), &Vec::from_iter(&documents), &pass);
        self.description.calibration.apply(logits)
    }

    /// Picks the likeliest of the labels that the author's heading allows.
    fn decide(&self, sentence: &mut Sentence, logits: &[f32], heading: Roles) {
        let allowed = self.roles.iter().flatten().map(|&role| heading.contains(role));
        let mut candidates: Vec<usize> =
            allowed.enumerate().filter_map(|(label, allowed)| allowed.then_some(label)).collect();
        if candidates.is_empty() {
            candidates.extend(0..logits.len());
        } else {
            sentence.source = Source::Heading;
        }
        let best = *candidates.iter().max_by(|&&a, &&b| logits[a].total_cmp(&logits[b])).expect("a model has labels");
        let odds: f32 = candidates.iter().map(|&label| (logits[label] - logits[best]).exp()).sum();
        sentence.role = Some(self.labels()[best].clone());
        sentence.confidence = Some(rounded(odds.recip().into()) as f32);
    }
}

/// The sentences with offsets in code points, and no roles yet.
fn unlabelled(text: &str, found: &[imrad_text::Sentence]) -> Vec<Sentence> {
    let mut point_at = code_points(text);
    let sentence = |found: &imrad_text::Sentence| Sentence {
        start: point_at(found.span.start),
        end: point_at(found.span.end),
        text: text[found.span.clone()].into(),
        role: None,
        confidence: None,
        source: Source::Model,
    };
    found.iter().map(sentence).collect()
}
