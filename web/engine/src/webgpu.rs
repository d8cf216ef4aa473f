//! Starts WebGPU, and trusts it only after it has given a known answer.

use imrad_model::Device;
use imrad_model::checkpoint::Opened;
use imrad_protocol::engine::Task;
use imrad_worker::Failure;

use crate::{Runner, on_cpu};

const PROBE: [&str; 2] = ["We enrolled 40 adults.", "Pain fell."];
/// As a share of the logits' range. The CPU rounds its activations and the GPU does not.
const TOLERANCE: f32 = 0.1;

/// A shader that fails to compile gives zeros and no error. The check also compiles every shader.
pub async fn on_webgpu(task: Task, checkpoint: Opened) -> Result<Runner, Failure> {
    let device = Device::wgpu_options().init_async().await?;
    let known = probe(&on_cpu(task, checkpoint.clone()).await?).await?;
    let runner = Runner::new(task, checkpoint, &device)?;
    let range = known.iter().copied().fold(f32::MIN, f32::max) - known.iter().copied().fold(f32::MAX, f32::min);
    if probe(&runner).await?.iter().zip(&known).any(|(ours, known)| (ours - known).abs() > TOLERANCE * range) {
        return Err("it gave a wrong answer to a known question".into());
    }
    Ok(runner)
}

async fn probe(runner: &Runner) -> Result<Vec<f32>, Failure> {
    Ok(match runner {
        Runner::Roles(labeller) => labeller.logits(&PROBE).await?,
        Runner::Entities(finder) => finder.logits(&PROBE.join(" ")).await?,
    })
}
