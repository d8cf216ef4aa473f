//! The options that say what a verb runs on.

use std::num::NonZeroUsize;

use anyhow::Result;
use imrad_model::Device;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum DeviceName {
    /// The CPU
    Auto,
    Cpu,
    /// A GPU, through Vulkan, Metal or DX12
    #[cfg(feature = "wgpu")]
    Wgpu,
}

#[derive(clap::Args)]
pub struct Machine {
    /// CPU threads [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Where the model runs
    #[arg(long, value_name = "D", default_value = "auto")]
    device: DeviceName,
}

impl Machine {
    /// Starts the threads and the device.
    pub fn start(&self) -> Result<Device> {
        let threads = self.threads.map_or(0, NonZeroUsize::get);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
        match self.device {
            DeviceName::Auto | DeviceName::Cpu => Ok(Device::flex()),
            #[cfg(feature = "wgpu")]
            DeviceName::Wgpu => {
                anyhow::Context::context(Device::wgpu_options().init(), "found no GPU; try --device cpu")
            }
        }
    }
}

/// Runs `work` on a thread of the pool, which then shares in each operation where another would sleep.
pub fn on_all_threads<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    rayon::scope(|_| work())
}
