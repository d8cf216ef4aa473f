//! Labels the library's records on as many engines as the machine has room for.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use futures::channel::oneshot;
use futures::future::{AbortHandle, abortable, try_join_all};
use futures::lock::Mutex;
use imrad_protocol::engine::Task;
use imrad_protocol::library::{Reply, Request};
use js_sys::Date;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;

use super::Batch;
use crate::engine::{Engine, probe, settings};
use crate::state::{EngineKind, Status};

/// Each engine holds its own copy of a model.
const MOST_ENGINES: usize = 8;
/// The jobs that repay the start of another engine: on the CPU, and on WebGPU.
const WORTH_AN_ENGINE: [usize; 2] = [8, 500];
/// Jobs that an engine has at once, so that it never waits for the next.
const IN_HAND: usize = 3;
const IDLE: Duration = Duration::from_millis(200);

/// Runs a pool whenever there is work that is neither cancelled nor failed.
pub fn keep_running(batch: Batch) {
    let failed = move || matches!(*batch.status.read(), Status::Failed(_));
    let wanted = Memo::new(move |_| batch.view.read().waiting > 0 && !batch.cancelled.get() && !failed());
    Effect::new(move |running: Option<Option<AbortHandle>>| {
        if let Some(running) = running.flatten() {
            running.abort();
            batch.jobs_per_second.set(None);
            if matches!(*batch.status.read_untracked(), Status::Downloading(_)) {
                batch.status.set(Status::Ready);
            }
            batch.refresh();
        }
        let (pool, handle) = wanted.get().then(|| abortable(Pool { batch, done: Cell::default() }.run()))?;
        spawn_local(async move {
            if let Ok(Err(failure)) = pool.await {
                batch.status.set(Status::Failed(failure));
            }
        });
        Some(handle)
    });
}

struct Pool {
    batch: Batch,
    /// When the first job ended, and how many have since.
    done: Cell<Option<(f64, f64)>>,
}

impl Pool {
    async fn run(self) -> Result<(), String> {
        self.release();
        if settings::engine()? == Some(EngineKind::WebGpu) {
            self.on_gpu().await;
        }
        let cores = window().navigator().hardware_concurrency() as usize;
        // On a larger machine, one core is left for the page.
        let engines = if cores > 4 { cores - 1 } else { cores }.clamp(1, MOST_ENGINES);
        let on_cpu = try_join_all((0..engines).map(|number| self.on_cpu(number)));
        let beside = async {
            self.until_waiting(WORTH_AN_ENGINE[1]).await;
            if settings::engine()?.is_none() && probe::has_real_gpu().await {
                self.on_gpu().await;
            }
            Ok(())
        };
        futures::future::try_join(on_cpu, beside).await.map(drop)
    }

    async fn on_cpu(&self, number: usize) -> Result<(), String> {
        if number > 0 {
            self.until_waiting(number * WORTH_AN_ENGINE[0]).await;
        }
        self.work(EngineKind::Cpu).await
    }

    /// Ends only if WebGPU fails, and leaves its jobs to the CPU.
    async fn on_gpu(&self) {
        drop(self.work(EngineKind::WebGpu).await);
        self.release();
    }

    /// Also waits for a first answer, since by then the model is in the browser's cache.
    async fn until_waiting(&self, jobs: usize) {
        while self.done.get().is_none() || self.batch.view.read_untracked().waiting < jobs {
            pause().await;
        }
    }

    fn release(&self) {
        drop(self.batch.ask(&Request::Release, &JsValue::NULL));
    }

    async fn work(&self, kind: EngineKind) -> Result<(), String> {
        let engines = [Mutex::new(None), Mutex::new(None)];
        let one_after_another = async || {
            while let Some((reply, _)) = self.batch.ask(&Request::Claim, &JsValue::NULL).await {
                let Reply::Job(job, text) = reply else {
                    pause().await;
                    continue;
                };
                let engine = self.engine(&engines[job.task as usize], kind, job.task).await?;
                let labelling = engine.label(text).await?.labelling;
                drop(self.batch.ask(&Request::Finish(job, engine.model.clone(), labelling), &JsValue::NULL));
                self.count();
            }
            Ok::<_, String>(())
        };
        try_join_all((0..IN_HAND).map(|_| one_after_another())).await.map(drop)
    }

    async fn engine(
        &self,
        place: &Mutex<Option<Rc<Engine>>>,
        kind: EngineKind,
        task: Task,
    ) -> Result<Rc<Engine>, String> {
        let (mut place, status) = (place.lock().await, self.batch.status);
        if let Some(engine) = &*place {
            return Ok(engine.clone());
        }
        // A model that is in the browser's cache is there before a third report.
        let reports = Cell::new(0);
        let report = move |progress| {
            if reports.replace(reports.get() + 1) > 1 {
                status.set(Status::Downloading(progress));
            }
        };
        let engine = Engine::load(kind, task, report).await;
        status.set(Status::Ready);
        Ok(place.insert(Rc::new(engine?)).clone())
    }

    fn count(&self) {
        let (since, jobs) = self.done.get().map_or((Date::now(), 0.0), |(since, jobs)| (since, jobs + 1.0));
        self.done.set(Some((since, jobs)));
        let seconds = (Date::now() - since) / 1000.0;
        *self.batch.jobs_per_second.write_untracked() = (seconds > 2.0).then(|| jobs / seconds);
        self.batch.refresh_soon();
    }
}

async fn pause() {
    let (wake, woken) = oneshot::channel::<()>();
    set_timeout(move || drop(wake), IDLE);
    let _ = woken.await;
}
