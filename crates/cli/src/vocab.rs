use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use imrad_corpus::vocabulary::{Learnt, Method, Words};
use imrad_trainer::{dictionary, files};

use crate::machine::Threads;
use crate::models;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum MethodName {
    /// BERT's, for any language that has spaces
    Wordpiece,
    /// For Korean: morphemes, then WordPiece
    Mwp,
    /// For Korean: morphemes with nouns mined from the corpus, then SentencePiece
    Msp,
}

/// Learn a vocabulary from a corpus
#[derive(clap::Args)]
pub struct Options {
    /// What `imrad corpus` wrote
    #[arg(value_name = "CORPUS.txt", required = true)]
    corpus: Vec<PathBuf>,
    #[arg(long, default_value = "wordpiece")]
    method: MethodName,
    /// Pieces in the vocabulary [default: 30000; for mwp 35000, and for msp 19400]
    #[arg(long, value_name = "N")]
    size: Option<usize>,
    /// Other sizes to report on
    #[arg(long, value_name = "N,N,…", value_delimiter = ',')]
    compare: Vec<usize>,
    /// Tell capitals from small letters, as mwp and msp always do
    #[arg(long)]
    cased: bool,
    /// For msp: how often the corpus must have a noun
    #[arg(long, value_name = "N", default_value_t = 10)]
    noun_count: u64,
    /// The tokenizer to write
    #[arg(short, long, value_name = "VOCAB.json", default_value = "vocab.json")]
    output: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

impl Options {
    pub fn run(self) -> Result<()> {
        self.threads.start()?;
        ensure!(
            self.output.extension().is_some_and(|extension| extension == "json"),
            "the vocabulary's name must end in .json"
        );
        models::ensure_distinct(&self.output, self.corpus.iter().map(PathBuf::as_path))?;
        let dictionary = &if self.method == MethodName::Wordpiece { PathBuf::new() } else { dictionary::korean()? };
        let (method, usual_size) = match self.method {
            MethodName::Wordpiece => (Method::WordPiece { cased: self.cased }, 30_000),
            MethodName::Mwp => (Method::Mwp { dictionary }, 35_000),
            MethodName::Msp => (Method::Msp { dictionary, fewest: self.noun_count }, 19_400),
        };
        let (words, mut out) = (Words::count(&self.corpus, method)?, std::io::stdout());
        if self.method == MethodName::Msp {
            eprintln!("Mined {} nouns.", words.mined_nouns);
        }
        let chosen = words.learn(self.size.unwrap_or(usual_size))?;
        files::replace(&self.output, |out| Ok(writeln!(out, "{}", chosen.tokenizer)?))?;
        eprintln!("Wrote {}. On sentences that it was not learnt from:", self.output.display());
        writeln!(out, "    size  tokens per word  unknown")?;
        for learnt in [Ok(chosen)].into_iter().chain(self.compare.iter().map(|&size| words.learn(size))) {
            let Learnt { size, tokens_per_word, unknown_rate, .. } = learnt?;
            writeln!(out, "{size:8}  {tokens_per_word:15.3}  {:6.3}%", 100.0 * unknown_rate)?;
        }
        Ok(())
    }
}
