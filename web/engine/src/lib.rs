//! A worker that loads a checkpoint and labels what the page sends it.

mod download;
#[cfg(feature = "webgpu")]
pub mod webgpu;

use imrad_model::checkpoint::Opened;
use imrad_model::{Device, EntityFinder, Labeller, Tokenizer};
use imrad_protocol::engine::{Model, Reply, Request, Task};
use imrad_records::Labelling;
use imrad_worker::{Failure, scope};
use wasm_bindgen::JsValue;

use download::Download;

pub enum Runner {
    Roles(Box<Labeller>),
    Entities(Box<EntityFinder>),
}

impl Runner {
    fn new(task: Task, checkpoint: Opened, device: &Device) -> Result<Self, Failure> {
        Ok(match task {
            Task::Roles => Self::Roles(Labeller::new(checkpoint, device)?.into()),
            Task::Entities => Self::Entities(EntityFinder::new(checkpoint, device)?.into()),
        })
    }

    async fn label(&self, text: &str) -> Result<Labelling, Failure> {
        Ok(match self {
            Self::Roles(labeller) => labeller.label_async(text).await?,
            Self::Entities(finder) => {
                Labelling { entities: Some(finder.find_async(text).await?), ..Labelling::default() }
            }
        })
    }
}

pub async fn on_cpu(task: Task, checkpoint: Opened) -> Result<Runner, Failure> {
    Runner::new(task, checkpoint, &Device::flex())
}

/// Answers the page for as long as the worker lives.
pub fn serve(load: impl AsyncFn(Task, Opened) -> Result<Runner, Failure> + 'static) {
    let mut runner = None;
    imrad_worker::serve(async move |request, _| {
        let reply = match request {
            Request::Load(task, url) => {
                let checkpoint = Opened::receive(Download::start(&url).await?, Tokenizer::new).await?;
                let name = checkpoint
                    .name(url.split(['?', '#']).next().and_then(|path| path.rsplit('/').next()).unwrap_or(&url));
                let labels = checkpoint.description.labels.clone();
                runner = Some(load(task, checkpoint).await?);
                Reply::Loaded(Model { name, labels })
            }
            Request::Label(text) => {
                let clock = scope().performance().ok_or("the browser has no clock")?;
                let started = clock.now();
                let labelling = runner.as_ref().ok_or("no model is loaded")?.label(&text).await?;
                Reply::Labelled { labelling, milliseconds: clock.now() - started }
            }
        };
        Ok((reply, JsValue::NULL))
    });
}
