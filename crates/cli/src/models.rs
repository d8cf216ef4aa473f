//! Finds the models that a verb is to use.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use imrad_model::checkpoint::Opened;
use imrad_model::{Device, EntityFinder, Labeller};
use imrad_records::write::Legend;
use imrad_records::{LabelledRecord, Labelling, Record, model_names};
use imrad_trainer::run;

use crate::input::{self, STANDARD_INPUT};

/// The models that ship with imrad, each with its file's name.
static ROLES: (&str, &[u8]) = ("roles.safetensors", include_bytes!("../../../models/roles.safetensors"));
static ENTITIES: (&str, &[u8]) = ("entities.safetensors", include_bytes!("../../../models/entities.safetensors"));

/// What a model that is only pre-trained is not for.
pub const UNTUNED: &str = "use until `imrad train --encoder` has fine-tuned it";

/// What labels a record.
pub struct Models {
    labeller: Labeller,
    finder: Option<EntityFinder>,
    pub legend: Legend,
}

impl Models {
    /// Each of `paths` takes the place of the built-in model for its task.
    pub fn load(paths: &[PathBuf], wants_entities: bool, device: &Device) -> Result<Self> {
        let [mut roles, mut entities] = [None, None];
        for path in paths {
            let checkpoint = run::open(path)?;
            let name = checkpoint.name(&path.file_name().unwrap_or(path.as_os_str()).to_string_lossy());
            let place = if checkpoint.finds_entities() { &mut entities } else { &mut roles };
            ensure!(
                place.replace((name, checkpoint)).is_none(),
                "give at most one --model of roles and one of entities"
            );
        }
        let built_in = |(file, bytes)| Opened::read(bytes).map(|checkpoint| (checkpoint.name(file), checkpoint));
        let (name, checkpoint) = roles.map_or_else(|| built_in(ROLES), Ok)?;
        let labeller = Labeller::new(checkpoint, device).with_context(|| format!("cannot load {name}"))?;
        let entities = entities.map(Ok).or_else(|| wants_entities.then(|| built_in(ENTITIES))).transpose()?;
        let model = model_names(&name, entities.as_ref().map(|(name, _)| name.as_str()));
        let load =
            |(name, checkpoint)| EntityFinder::new(checkpoint, device).with_context(|| format!("cannot load {name}"));
        let finder = entities.map(load).transpose()?;
        let entity_types = finder.iter().flat_map(EntityFinder::types).cloned().collect();
        Ok(Self { legend: Legend { model, roles: labeller.labels().to_vec(), entity_types }, labeller, finder })
    }

    pub fn label(&self, record: Record) -> Result<LabelledRecord> {
        let mut labelling =
            record.text.as_deref().map_or(Ok(Labelling::no_abstract()), |text| self.labeller.label(text))?;
        let text = record.text.as_deref().unwrap_or_default();
        labelling.entities = self.finder.as_ref().map(|finder| finder.find(text)).transpose()?;
        Ok(LabelledRecord::new(record, labelling, &self.legend.model))
    }
}

pub fn finders(paths: &[PathBuf], device: &Device) -> Result<Vec<EntityFinder>> {
    let load = |path: &PathBuf| {
        EntityFinder::new(run::open(path)?, device).with_context(|| format!("cannot load {}", path.display()))
    };
    paths.iter().map(load).collect()
}

/// [`ensure_distinct`] for files, of which one may be standard input, and for checkpoints or runs.
pub fn ensure_no_input_is(output: &Path, files: &[PathBuf], models: &[PathBuf]) -> Result<()> {
    let models = models.iter().map(|path| run::model_path(path)).collect::<Result<Vec<_>>>()?;
    let reads_it = files.iter().any(|file| file == STANDARD_INPUT) && input::is_redirected(output);
    ensure_distinct(output, files.iter().chain(&models).map(PathBuf::as_path).chain(reads_it.then_some(output)))
}

/// Refuses an output that would replace an input.
pub fn ensure_distinct<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let clash = inputs.into_iter().any(|input| same_file::is_same_file(input, output).unwrap_or(false));
    ensure!(!clash, "{} is also an input; write to another file", output.display());
    Ok(())
}
