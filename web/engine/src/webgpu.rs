//! Starts WebGPU, and trusts it only after it has given a known answer.

use std::io::Read;

use imrad_model::{Device, Labeller};

use crate::{Failure, Parts, on_cpu};

const PROBE: [&str; 2] = ["We enrolled 40 adults.", "Pain fell."];
/// As a share of the logits' range. The CPU rounds its activations and the GPU does not.
const TOLERANCE: f32 = 0.1;

/// A shader that fails to compile gives zeros and no error. The check also compiles every shader.
pub async fn on_webgpu(mut parts: Parts) -> Result<Labeller, Failure> {
    let device = Device::wgpu_options().init_async().await?;
    let mut checkpoint = Vec::new();
    parts.read_to_end(&mut checkpoint)?;
    let known = on_cpu(&checkpoint[..]).await?.logits(&PROBE).await?;
    let labeller = Labeller::load(&checkpoint[..], &device)?;
    let range = known.iter().copied().fold(f32::MIN, f32::max) - known.iter().copied().fold(f32::MAX, f32::min);
    if labeller.logits(&PROBE).await?.iter().zip(&known).any(|(ours, known)| (ours - known).abs() > TOLERANCE * range) {
        return Err("it gave a wrong answer to a known question".into());
    }
    Ok(labeller)
}
