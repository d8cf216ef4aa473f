//! A role for each sentence, after Choi et al., "Sequential Sentence Classification Model based on ELECTRA".

mod head;

use std::ops::Range;

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use imrad_kernels::Precision;
use imrad_kernels::rows::ranges;

use head::Head;

use crate::checkpoint::Description;
use crate::document::{Document, Noise, Window};
use crate::encoder::{Encoder, Pass, Sequences};
use crate::loader::Loader;
use crate::{Error, ops};

#[derive(Module, Debug)]
pub struct RoleModel {
    encoder: Encoder,
    head: Head,
}

impl RoleModel {
    /// Takes the encoder from one loader and the head from another, which may draw it afresh.
    ///
    /// The head is always on the CPU. On a GPU its many small steps would cost more than they compute.
    pub fn from_parts(encoder: &Loader, head: &Loader, description: &Description) -> Result<Self, Error> {
        let config = &description.config;
        Ok(Self {
            encoder: Encoder::load(encoder.at("encoder"), &config.encoder)?,
            head: Head::load(
                head.on_cpu().at("head"),
                config.head,
                config.encoder.hidden_size,
                description.labels.len(),
            )?,
        })
    }

    /// The logits of every sentence of every document, `[sentences, labels]`.
    pub fn forward(&self, documents: &[&Document], precision: Precision, noise: Option<Noise>) -> Tensor<2> {
        let pass = |rows, site| Pass::over(documents, rows, site, precision, noise);
        let windows: Vec<&Window> = documents.iter().flat_map(|document| document.windows()).collect();
        let pieces = self.pieces(&windows, &pass(Document::tokens, 0)).to_device(&Device::flex());
        self.logits(pieces, documents, &pass(Document::sentences, 1))
    }

    /// A vector for each sentence, or part of one, in each window: `[pieces, hidden]`.
    pub(crate) fn pieces(&self, windows: &[&Window], pass: &Pass) -> Tensor<2> {
        let ids: Vec<u32> = windows.iter().flat_map(|window| &window.ids).copied().collect();
        let lengths: Vec<usize> = windows.iter().map(|window| window.ids.len()).collect();
        let (mut segments, mut spans) = (Vec::new(), Vec::<Range<usize>>::new());
        for (window, rows) in windows.iter().zip(ranges(&lengths)) {
            // `[CLS]` belongs to no sentence.
            segments.push(1);
            segments.extend(&window.pieces);
            spans.extend(ranges(&window.pieces).map(|piece| rows.start + 1 + piece.start..rows.start + 1 + piece.end));
        }
        let last_lengths = if self.head.masks_sentences() {
            &segments
        } else {
            spans.iter_mut().for_each(|span| span.start = span.end - 1);
            &lengths
        };
        ops::maximum(self.encoder.forward(Sequences { last_lengths, ..Sequences::new(&ids, &lengths) }, pass), &spans)
    }

    /// From the vectors of all the documents' pieces to `[sentences, labels]`.
    pub(crate) fn logits(&self, mut vectors: Tensor<2>, documents: &[&Document], pass: &Pass) -> Tensor<2> {
        let pieces: Vec<usize> = documents.iter().flat_map(|document| &document.pieces_of_sentences).copied().collect();
        if pieces.iter().any(|&count| count > 1) {
            vectors = ops::maximum(vectors, &Vec::from_iter(ranges(&pieces)));
        }
        let lengths: Vec<usize> = documents.iter().map(|document| document.sentences()).collect();
        self.head.forward(vectors, &lengths, pass)
    }
}
