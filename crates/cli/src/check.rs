use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use imrad_trainer::data::check::check;

/// Count the labels in data sets, and find overlap and bad sentences
#[derive(clap::Args)]
pub struct Options {
    /// Labelled sentences: the training set first, then the other splits
    #[arg(required = true)]
    data: Vec<PathBuf>,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let findings = check(&self.data)?;
        write!(std::io::stdout(), "{}", findings.text)?;
        ensure!(findings.errors == 0, "{} to fix", findings.errors);
        Ok(())
    }
}
