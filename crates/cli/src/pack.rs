use std::path::PathBuf;

use anyhow::Result;
use imrad_corpus::shards::{Packing, pack};
use imrad_trainer::{dictionary, encoder, files, progress};

use crate::machine::Threads;

const SHARD_BYTES: usize = 256 << 20;

/// Tokenise a corpus once, into the shards that pre-training reads
#[derive(clap::Args)]
pub struct Options {
    /// What `imrad corpus` wrote
    #[arg(value_name = "CORPUS.txt", required = true)]
    corpus: Vec<PathBuf>,
    /// What `imrad vocab` wrote, or the encoder that is to learn on
    #[arg(long, value_name = "VOCAB.json|ENCODER", default_value = "vocab.json")]
    vocab: String,
    /// Tokens in each record
    #[arg(long, value_name = "N", default_value_t = 512, value_parser = clap::value_parser!(u16).range(8..))]
    length: u16,
    /// The folder to make
    #[arg(short, long, value_name = "SHARDS", default_value = "shards")]
    output: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

impl Options {
    pub fn run(self) -> Result<()> {
        self.threads.start()?;
        let (json, length) = (&encoder::tokenizer_of(&self.vocab)?.to_string(), self.length.into());
        let packing = Packing { tokenizer: &dictionary::tokenizer(json)?, json, length, shard_bytes: SHARD_BYTES };
        let bar = progress::bar("records", None);
        let index = files::create_folder(&self.output, |folder| {
            pack(&self.corpus, packing, folder, |records| bar.set_position(records as u64))
        })?;
        bar.finish_and_clear();
        eprintln!("Wrote {} records of {length} tokens to {}.", index.records, self.output.display());
        Ok(())
    }
}
