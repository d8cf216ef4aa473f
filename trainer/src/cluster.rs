//! The processes that train one model together, through MPI. Without a launcher there is one.

use anyhow::Result;
#[cfg(feature = "mpi")]
use mpi::{collective::SystemOperation, topology::SimpleCommunicator, traits::*};

/// Launchers put the number of processes in one of these.
const SIZES: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];

pub struct Cluster {
    pub rank: usize,
    pub size: usize,
    /// The rank among the processes on this machine.
    pub local_rank: usize,
}

impl Cluster {
    /// Runs `work` in each process. If it fails in one, all stop.
    pub fn join<R>(work: impl FnOnce(&Self) -> Result<R>) -> Result<R> {
        let launched =
            SIZES.iter().filter_map(|name| std::env::var(name).ok()?.parse::<usize>().ok()).any(|size| size > 1);
        if launched { Self::join_launched(work) } else { work(&Self { rank: 0, size: 1, local_rank: 0 }) }
    }

    /// The leader alone writes files and reports.
    pub fn is_leader(&self) -> bool {
        self.rank == 0
    }

    /// Waits for every process, and tells each whether any said yes.
    pub(crate) fn any(&self, yes: bool) -> bool {
        let mut votes = [f32::from(yes)];
        self.sum(&mut votes);
        votes[0] > 0.0
    }
}

#[cfg(feature = "mpi")]
impl Cluster {
    fn join_launched<R>(work: impl FnOnce(&Self) -> Result<R>) -> Result<R> {
        let started = mpi::initialize_with_threading(mpi::Threading::Funneled);
        let (universe, _) = anyhow::Context::context(started, "MPI has been started already")?;
        let world = universe.world();
        anyhow::ensure!(
            world.size() > 1,
            "the launcher started several processes, but MPI sees only one; with srun, add --mpi=pmix"
        );
        let local_rank = world.split_shared(world.rank()).rank() as usize;
        let cluster = Self { rank: world.rank() as usize, size: world.size() as usize, local_rank };
        // Returning would wait for the others, which are waiting for this one.
        work(&cluster).inspect_err(|error| {
            eprintln!("error in rank {}: {error:#}", cluster.rank);
            world.abort(1)
        })
    }

    /// Replaces each value by its sum over the processes.
    pub(crate) fn sum(&self, values: &mut [f32]) {
        if self.size > 1 {
            SimpleCommunicator::world().all_reduce_into(&values.to_vec()[..], values, SystemOperation::sum());
        }
    }
}

#[cfg(not(feature = "mpi"))]
impl Cluster {
    fn join_launched<R>(_: impl FnOnce(&Self) -> Result<R>) -> Result<R> {
        anyhow::bail!("this is one of several processes, but imrad was built without `--features mpi`")
    }

    pub(crate) fn sum(&self, _: &mut [f32]) {}
}
