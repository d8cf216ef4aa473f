use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use imrad_corpus::prune::prune;
use imrad_model::checkpoint::{Checkpoint, HeadConfig};
use imrad_model::tensors::Stored;
use imrad_trainer::{dictionary, files, run};

use crate::models;

const WORDS: &str = "encoder.words.weight";

/// Turn a run's model into one small file, for `label` and the page
#[derive(clap::Args)]
pub struct Options {
    /// A run, or a checkpoint in f32
    run: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "MODEL.safetensors")]
    output: PathBuf,
    /// Bits to store for each weight; the model computes in int8 whatever they are
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u8).range(2..=8))]
    bits: u8,
    /// The same for the tokens' embeddings [default: as --bits]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(2..=8))]
    embedding_bits: Option<u8>,
    /// Keep only this many pieces of the vocabulary: those that --corpus uses most
    #[arg(long, value_name = "N", requires = "corpus")]
    vocab_size: Option<usize>,
    /// Text like that which the model will read; may be repeated
    #[arg(long, value_name = "CORPUS.txt", requires = "vocab_size")]
    corpus: Vec<PathBuf>,
}

impl Options {
    pub fn run(self) -> Result<()> {
        models::ensure_no_input_is(&self.output, &self.corpus, std::slice::from_ref(&self.run))?;
        let Checkpoint { mut description, mut tensors } = run::checkpoint(&self.run)?;
        let head = description.config.head;
        ensure!(!matches!(head, HeadConfig::Detection { .. }), head.is_not_for(models::UNTUNED));
        let is_plain = self.bits == 8 && self.embedding_bits.is_none() && self.vocab_size.is_none();
        ensure!(
            is_plain || !tensors.0.values().any(Stored::is_quantized),
            "this model is quantised already; start from its run"
        );
        if let Some(size) = self.vocab_size {
            let old = dictionary::tokenizer(&description.tokenizer)?;
            let (tokenizer, mut kept) = prune(&description.tokenizer, &old, &self.corpus, size)?;
            kept.retain(|&id| id < description.config.encoder.vocab_size);
            (description.tokenizer, description.config.encoder.vocab_size) = (tokenizer, kept.len());
            let words = tensors.0.get_mut(WORDS).context("the model has no embeddings")?;
            *words = words.rows(kept);
        }
        let bits = |name: &str| self.embedding_bits.filter(|_| name == WORDS).unwrap_or(self.bits).into();
        let checkpoint = Checkpoint { description, tensors: tensors.quantize(bits)? };
        files::replace(&self.output, |out| Ok(checkpoint.write(out)?))?;
        eprintln!("Wrote {} ({:.1} MB).", self.output.display(), self.output.metadata()?.len() as f64 / 1e6);
        Ok(())
    }
}
