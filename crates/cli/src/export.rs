use std::path::PathBuf;

use anyhow::Result;
use imrad_trainer::encoder::export::export;
use imrad_trainer::{files, run};

/// Write a run's encoder as a folder that transformers loads as ELECTRA
#[derive(clap::Args)]
pub struct Options {
    /// A run, or a checkpoint in f32
    run: PathBuf,
    /// The folder to make
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let checkpoint = run::checkpoint(&self.run)?;
        files::create_folder(&self.output, |folder| export(&checkpoint, folder))?;
        eprintln!("Wrote {}.", self.output.display());
        Ok(())
    }
}
