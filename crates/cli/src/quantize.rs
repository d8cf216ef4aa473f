use std::path::PathBuf;

use anyhow::{Context, Result};
use imrad_model::checkpoint::Checkpoint;
use imrad_trainer::{files, run};

use crate::models;

/// Turn a run's model into one int8 file, for `label` and the page
#[derive(clap::Args)]
pub struct Options {
    /// A run, or a checkpoint in f32
    run: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "MODEL.safetensors")]
    output: PathBuf,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let path = run::model_path(&self.run)?;
        models::ensure_distinct(&self.output, [path.as_path()])?;
        let file = files::open(&path)?;
        let mut checkpoint = Checkpoint::read(file).with_context(|| format!("cannot load {}", path.display()))?;
        checkpoint.tensors = checkpoint.tensors.quantize()?;
        files::replace(&self.output, |out| Ok(checkpoint.write(out)?))?;
        eprintln!("Wrote {} ({:.1} MB).", self.output.display(), self.output.metadata()?.len() as f64 / 1e6);
        Ok(())
    }
}
