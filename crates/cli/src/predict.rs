use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use imrad_corpus::ordered;
use imrad_model::answers::{Answer, Answerer};
use imrad_model::checkpoint::HeadConfig;
use imrad_model::classes::Classifier;
use imrad_model::{Device, EntityFinder, on_this_thread, rounded};
use imrad_records::Record;
use imrad_trainer::data::{documents, questions};
use imrad_trainer::scores::Prediction;
use imrad_trainer::{files, run};
use serde_json::{Value, json};

use crate::input::{self, STANDARD_INPUT};
use crate::machine::Machine;
use crate::models;

/// Use a model of classes, answers or entities, and write JSONL with a line for each input
#[derive(clap::Args)]
pub struct Options {
    /// A checkpoint or a run
    #[arg(value_name = "MODEL|RUN")]
    model: PathBuf,
    /// What `label` reads; or questions, as SQuAD's JSON or as JSONL with `question` and `context`
    #[arg(value_name = "FILE", default_value = STANDARD_INPUT)]
    files: Vec<PathBuf>,
    /// Ask this of each text in the files
    #[arg(long, value_name = "TEXT")]
    question: Option<String>,
    /// The column of a table that holds the text [default: a classifier's own, or the one with a usual name]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Write to this file, whole or not at all
    #[arg(short, long, value_name = "OUT.jsonl")]
    output: Option<PathBuf>,
    #[command(flatten)]
    machine: Machine,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let device = self.machine.start()?;
        let Some(output) = &self.output else { return self.predict(&device, &mut io::stdout().lock()) };
        models::ensure_no_input_is(output, &self.files, std::slice::from_ref(&self.model))?;
        files::replace(output, |out| self.predict(&device, out))
    }

    fn predict(&self, device: &Device, out: &mut dyn Write) -> Result<()> {
        let checkpoint = run::open(&self.model)?;
        let (config, column) = (checkpoint.description.config.clone(), self.column.as_deref());
        let is_answerer = matches!(config.head, HeadConfig::Answers(_));
        ensure!(is_answerer || self.question.is_none(), config.head.is_not_for("--question"));
        match (config.head, &self.question) {
            (HeadConfig::Classes, _) => {
                let (classifier, mut columns) =
                    (Classifier::new(checkpoint, device)?, config.columns.unwrap_or_default());
                columns.text = column.map_or(columns.text, |column| vec![column.into()]);
                write_all(input::records(&self.files, columns.text.last().map(String::as_str)), out, |record| {
                    let parts = documents::parts(&record, &columns)?;
                    let logits = (!parts.is_empty()).then(|| classifier.logits(&parts)).transpose()?;
                    let (class, confidence) = logits.map(|logits| Prediction { logits, truth: 0 }.answer()).unzip();
                    let class = class.map(|class| &classifier.description.labels[class]);
                    Ok(
                        json!({ "id": record.id, "text": parts.join("\n"), "class": class, "confidence": confidence.map(rounded) }),
                    )
                })
            }
            (HeadConfig::Spans(_), _) => {
                let finder = EntityFinder::new(checkpoint, device)?;
                write_all(input::records(&self.files, column), out, |record| {
                    Ok(json!({ "id": record.id, "text": text(&record), "entities": finder.find(text(&record))? }))
                })
            }
            (HeadConfig::Answers(_), Some(question)) => {
                let answerer = Answerer::new(checkpoint, device)?;
                write_all(input::records(&self.files, column), out, |record| {
                    answer(&answerer, json!(record.id), question, text(&record))
                })
            }
            (HeadConfig::Answers(_), None) => {
                let answerer = Answerer::new(checkpoint, device)?;
                self.files.iter().try_for_each(|file| {
                    let asked = input::bytes(file).map_err(Into::into).and_then(questions::parse);
                    let asked = asked
                        .with_context(|| format!("in {}, which needs questions or --question", input::name(file)))?;
                    write_all(asked.into_iter().map(Ok), out, |item| {
                        answer(&answerer, item.id, &item.question, &item.context)
                    })
                })
            }
            (HeadConfig::Detection { .. }, _) => bail!(config.head.is_not_for(models::UNTUNED)),
            (HeadConfig::Sequential { .. } | HeadConfig::Sep, _) => {
                bail!("this model gives roles; use it with `imrad label --model`")
            }
        }
    }
}

fn write_all<T>(
    items: impl Iterator<Item = Result<T>> + Send,
    out: &mut dyn Write,
    work: impl Fn(T) -> Result<Value> + Sync,
) -> Result<()> {
    let work = |item: Result<T>| on_this_thread(|| work(item?));
    ordered::map(items, rayon::current_num_threads(), work, |line| Ok(writeln!(out, "{}", line?)?))
}

fn text(record: &Record) -> &str {
    let other = || ["text", "context"].iter().find_map(|key| record.rest.get(*key)?.as_str());
    record.text.as_deref().or_else(other).unwrap_or_default()
}

fn answer(answerer: &Answerer, id: Value, question: &str, context: &str) -> Result<Value> {
    let mut line =
        json!({ "id": id, "question": question, "answer": null, "start": null, "end": null, "confidence": null });
    if let Some(Answer { bytes, probability }) = answerer.answer(question, context)? {
        let mut point_at = imrad_text::code_points(context);
        (line["start"], line["end"]) = (point_at(bytes.start).into(), point_at(bytes.end).into());
        (line["answer"], line["confidence"]) = (context[bytes].into(), rounded(probability.into()).into());
    }
    Ok(line)
}
