//! Keeps the labels in step with the text in the box, on the best engine that works.

pub mod probe;
pub mod settings;
mod worker;

use futures::StreamExt;
use futures::channel::{mpsc, oneshot};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::state::{EngineKind, Labelled, Standing, Status};
pub use worker::Engine;

/// Starts labelling, once `text` is wanted. Setting a failed status to `Starting` tries again.
pub fn start(standing: Standing, text: Signal<Option<String>>) {
    let ((change, mut changes), (retry, mut retries)) = (mpsc::unbounded(), mpsc::unbounded());
    Effect::watch(move || text.track(), move |_, _, _| drop(change.unbounded_send(())), false);
    Effect::watch(move || standing.status.track(), move |_, _, _| drop(retry.unbounded_send(())), false);
    spawn_local(async move {
        while text.read_untracked().is_none() && changes.next().await.is_some() {}
        while let Err(failure) = run(standing, text, &mut changes).await {
            standing.labelled.set(None);
            standing.status.set(Status::Failed(failure));
            while *standing.status.read_untracked() != Status::Starting && retries.next().await.is_some() {}
        }
    });
}

async fn run(
    standing: Standing,
    text: Signal<Option<String>>,
    changes: &mut mpsc::UnboundedReceiver<()>,
) -> Result<(), String> {
    let (asked, mut engines) = (settings::engine()?, Engines { standing, cpu: None, gpu: None });
    standing.fallback.set(None);
    if asked == Some(EngineKind::WebGpu) {
        match engines.load(EngineKind::WebGpu).await {
            Ok(gpu) => engines.gpu = Some(gpu),
            Err(failure) => engines.give_up_gpu(&failure),
        }
    }
    if engines.gpu.is_none() {
        engines.cpu().await?;
    }

    let (sender, mut winner) = oneshot::channel();
    let mut trial = asked.is_none().then_some(sender);
    loop {
        // Only the latest text matters, however many keys were pressed meanwhile.
        while changes.try_recv().is_ok() {}
        if let Ok(Some(gpu)) = winner.try_recv() {
            engines.gpu = Some(gpu);
        }
        let labelled = match text.get_untracked().filter(|text| !text.trim().is_empty()) {
            Some(text) => Some(engines.label(text).await?),
            None => None,
        };
        if labelled.as_ref().is_some_and(|labelled| labelled.labelling.warning.is_none())
            && let Some(sender) = trial.take()
        {
            spawn_local(try_gpu(standing, sender));
        }
        standing.labelled.set(labelled);
        if changes.next().await.is_none() {
            return Ok(());
        }
    }
}

struct Engines {
    standing: Standing,
    cpu: Option<Engine>,
    gpu: Option<Engine>,
}

impl Engines {
    /// Starts an engine that the visitor is waiting for.
    async fn load(&self, kind: EngineKind) -> Result<Engine, String> {
        let Standing { task, engine, status, labels, .. } = self.standing;
        engine.set(kind);
        status.set(Status::Starting);
        let loaded = Engine::load(kind, task, move |progress| status.set(Status::Downloading(progress))).await?;
        labels.set(loaded.model.labels.clone());
        status.set(Status::Ready);
        Ok(loaded)
    }

    async fn cpu(&mut self) -> Result<&Engine, String> {
        let cpu = match self.cpu.take() {
            Some(cpu) => cpu,
            None => self.load(EngineKind::Cpu).await?,
        };
        Ok(self.cpu.insert(cpu))
    }

    fn give_up_gpu(&mut self, failure: &str) {
        self.gpu = None;
        self.standing.fallback.set(Some(format!("WebGPU is not in use: {failure}.")));
    }

    async fn label(&mut self, text: String) -> Result<Labelled, String> {
        if let Some(gpu) = &self.gpu {
            match gpu.label(text.clone()).await {
                Ok(labelled) => {
                    self.standing.engine.set(EngineKind::WebGpu);
                    return Ok(labelled);
                }
                Err(failure) => self.give_up_gpu(&failure),
            }
        }
        self.standing.engine.set(EngineKind::Cpu);
        self.cpu().await?.label(text).await
    }
}

/// Sends a WebGPU engine if there is real hardware, and it is right, and it beats the CPU on the text in hand.
async fn try_gpu(standing: Standing, winner: oneshot::Sender<Engine>) {
    let trial = async {
        let first = standing.labelled.get_untracked()?;
        probe::has_real_gpu().await.then_some(())?;
        let gpu = Engine::load(EngineKind::WebGpu, standing.task, |_| ()).await.ok()?;
        let latest = standing.labelled.get_untracked().filter(|labelled| labelled.labelling.warning.is_none());
        let on_cpu = latest.unwrap_or(first);
        // The first run on a text of this size also allocates the GPU's buffers.
        gpu.label(on_cpu.text.clone()).await.ok()?;
        (gpu.label(on_cpu.text).await.ok()?.milliseconds < on_cpu.milliseconds).then_some(gpu)
    };
    if let Some(gpu) = trial.await {
        drop(winner.send(gpu));
    }
}
