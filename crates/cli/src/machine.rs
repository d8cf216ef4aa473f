//! The options that say what a verb runs on.

use std::num::NonZeroUsize;

use anyhow::Result;
use imrad_model::Device;
use imrad_trainer::Cluster;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum DeviceName {
    /// A discrete GPU for training, if there is one; otherwise the CPU
    Auto,
    Cpu,
    /// A GPU, through Vulkan, Metal or DX12
    Wgpu,
    /// An NVIDIA GPU
    Cuda,
}

#[derive(clap::Args)]
pub struct Threads {
    /// CPU threads [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Threads {
    pub fn start(&self) -> Result<()> {
        Ok(rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, NonZeroUsize::get)).build_global()?)
    }
}

#[derive(clap::Args)]
pub struct Machine {
    #[command(flatten)]
    threads: Threads,
    /// Where the model runs
    #[arg(long, value_name = "D", default_value = "auto")]
    device: DeviceName,
}

impl Machine {
    /// Starts the threads and the device for labelling, where a GPU rarely repays the time it takes to start.
    pub fn start(&self) -> Result<Device> {
        self.threads.start()?;
        if self.device == DeviceName::Auto { Ok(Device::flex()) } else { open(self.device, 0) }
    }

    /// Runs `work` in each process of a cluster, with that process's device.
    pub fn train<R: Send>(&self, work: impl FnOnce(&Device, &Cluster) -> Result<R> + Send) -> Result<R> {
        self.threads.start()?;
        on_all_threads(|| Cluster::join(|cluster| work(&open(self.device, cluster.local_rank)?, cluster)))
    }
}

/// The `index`th device of a kind on this machine. A scheduler may show each process only its own.
#[cfg_attr(not(any(feature = "wgpu", feature = "cuda")), expect(unused_variables))]
fn open(name: DeviceName, index: usize) -> Result<Device> {
    match name {
        #[cfg(feature = "cuda")]
        DeviceName::Auto | DeviceName::Cuda if let Some(device) = cuda(index) => Ok(device),
        #[cfg(feature = "cuda")]
        DeviceName::Cuda => anyhow::bail!("found no CUDA device; try --device cpu"),
        #[cfg(feature = "wgpu")]
        DeviceName::Auto | DeviceName::Wgpu
            if let Some(device) = discrete(index).or_else(|| (index > 0).then(|| discrete(0))?) =>
        {
            Ok(device)
        }
        #[cfg(feature = "wgpu")]
        DeviceName::Wgpu => anyhow::Context::context(Device::wgpu_options().init(), "found no GPU; try --device cpu"),
        DeviceName::Auto | DeviceName::Cpu => Ok(Device::flex()),
        #[cfg(not(feature = "wgpu"))]
        DeviceName::Wgpu => anyhow::bail!("this imrad was built without `--features wgpu`"),
        #[cfg(not(feature = "cuda"))]
        DeviceName::Cuda => anyhow::bail!("this imrad was built without `--features cuda`; try --device wgpu"),
    }
}

#[cfg(feature = "cuda")]
fn cuda(index: usize) -> Option<Device> {
    let devices = Device::enumerate(burn::tensor::DeviceType::Cuda).into_vec();
    devices.get(index).or(devices.first()).cloned()
}

#[cfg(feature = "wgpu")]
fn discrete(index: usize) -> Option<Device> {
    use burn::tensor::{DeviceKind, wgpu::wgpu::DeviceType};
    // With no GPU, Linux's drivers take a while to say so, and print errors.
    if cfg!(target_os = "linux")
        && !["/dev/dri", "/dev/nvidiactl", "/dev/dxg"].iter().any(|node| std::path::Path::new(node).exists())
    {
        return None;
    }
    let (device, setup) = Device::wgpu_options().device_kind(DeviceKind::DiscreteGpu(index)).init_with_setup().ok()?;
    // burn may offer an adapter of unknown type in its place.
    let adapter = setup.adapter.get_info();
    (adapter.device_type == DeviceType::DiscreteGpu).then(|| {
        eprintln!("Using {}.", adapter.name);
        device
    })
}

/// Runs `work` on a thread of the pool, which then shares in each operation where another would sleep.
pub fn on_all_threads<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    rayon::scope(|_| work())
}
