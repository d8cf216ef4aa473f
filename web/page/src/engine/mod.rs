//! Keeps the labels in step with the text, on the best engine that works.

mod probe;
mod settings;
mod worker;

use futures::StreamExt;
use futures::channel::{mpsc, oneshot};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::state::{EngineKind, Labelled, State, Status};
use settings::Settings;
use worker::Engine;

/// Starts labelling. Returns what starts it again after a failure.
pub fn start(state: State) -> impl Fn() + Clone + Send + Sync {
    let ((change, mut changes), (retry, mut retries)) = (mpsc::unbounded(), mpsc::unbounded());
    Effect::watch(move || state.text.track(), move |_, _, _| drop(change.unbounded_send(())), false);
    spawn_local(async move {
        while let Err(failure) = run(state, &mut changes).await {
            state.labelled.set(None);
            state.status.set(Status::Failed(failure));
            retries.next().await;
        }
    });
    move || drop(retry.unbounded_send(()))
}

async fn run(state: State, changes: &mut mpsc::UnboundedReceiver<()>) -> Result<(), String> {
    let settings = Settings::from_address()?;
    let mut engines = Engines { state, model: settings.model, cpu: None, gpu: None };
    state.fallback.set(None);
    if settings.engine == Some(EngineKind::WebGpu) {
        match engines.load(EngineKind::WebGpu).await {
            Ok(gpu) => engines.gpu = Some(gpu),
            Err(failure) => engines.give_up_gpu(&failure),
        }
    }
    if engines.gpu.is_none() {
        engines.cpu().await?;
    }

    let (sender, mut winner) = oneshot::channel();
    let mut trial = settings.engine.is_none().then_some(sender);
    loop {
        // Only the latest text matters, however many keys were pressed meanwhile.
        while changes.try_recv().is_ok() {}
        if let Ok(Some(gpu)) = winner.try_recv() {
            engines.gpu = Some(gpu);
        }
        let text = state.text.get_untracked();
        let labelled = if text.trim().is_empty() { None } else { Some(engines.label(text).await?) };
        if labelled.as_ref().is_some_and(|labelled| labelled.labelling.warning.is_none())
            && let Some(sender) = trial.take()
        {
            spawn_local(try_gpu(state, engines.model.clone(), sender));
        }
        state.labelled.set(labelled);
        if changes.next().await.is_none() {
            return Ok(());
        }
    }
}

struct Engines {
    state: State,
    model: String,
    cpu: Option<Engine>,
    gpu: Option<Engine>,
}

impl Engines {
    /// Starts an engine that the visitor is waiting for.
    async fn load(&self, kind: EngineKind) -> Result<Engine, String> {
        let State { engine, status, labels, .. } = self.state;
        engine.set(kind);
        status.set(Status::Starting);
        if kind == EngineKind::WebGpu && probe::adapter().await.is_none() {
            return Err("this browser does not offer it".into());
        }
        let loaded = Engine::load(kind, &self.model, |progress| status.set(Status::Downloading(progress))).await?;
        labels.set(loaded.labels.clone());
        status.set(Status::Ready);
        Ok(loaded)
    }

    async fn cpu(&mut self) -> Result<&mut Engine, String> {
        let cpu = match self.cpu.take() {
            Some(cpu) => cpu,
            None => self.load(EngineKind::Cpu).await?,
        };
        Ok(self.cpu.insert(cpu))
    }

    fn give_up_gpu(&mut self, failure: &str) {
        self.gpu = None;
        self.state.fallback.set(Some(format!("WebGPU is not in use: {failure}.")));
    }

    async fn label(&mut self, text: String) -> Result<Labelled, String> {
        if let Some(gpu) = &mut self.gpu {
            match gpu.label(text.clone()).await {
                Ok(labelled) => {
                    self.state.engine.set(EngineKind::WebGpu);
                    return Ok(labelled);
                }
                Err(failure) => self.give_up_gpu(&failure),
            }
        }
        self.state.engine.set(EngineKind::Cpu);
        self.cpu().await?.label(text).await
    }
}

/// Sends a WebGPU engine if there is real hardware, and it is right, and it beats the CPU on the text in hand.
async fn try_gpu(state: State, model: String, winner: oneshot::Sender<Engine>) {
    let trial = async {
        let first = state.labelled.get_untracked()?;
        probe::adapter().await.filter(|adapter| adapter.is_hardware)?;
        let mut gpu = Engine::load(EngineKind::WebGpu, &model, |_| ()).await.ok()?;
        let latest = state.labelled.get_untracked().filter(|labelled| labelled.labelling.warning.is_none());
        let on_cpu = latest.unwrap_or(first);
        // The first run on a text of this size also allocates the GPU's buffers.
        gpu.label(on_cpu.text.clone()).await.ok()?;
        (gpu.label(on_cpu.text).await.ok()?.milliseconds < on_cpu.milliseconds).then_some(gpu)
    };
    if let Some(gpu) = trial.await {
        drop(winner.send(gpu));
    }
}
