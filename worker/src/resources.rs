//! How many cores and how much memory a worker may use when nobody says.

use std::num::NonZeroUsize;

use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

const MEBIBYTE: u64 = 1 << 20;
/// Where the system does not tell, no job is turned down.
const UNKNOWN_MEMORY: u64 = 1 << 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resources {
    pub slots: NonZeroUsize,
    /// In bytes, for all trainers together.
    pub memory: u64,
}

impl Resources {
    /// What the machine, this process's cgroup and its Slurm allocation all allow.
    pub fn detect() -> Self {
        let memory = usable_memory().unwrap_or(UNKNOWN_MEMORY);
        // This honours the cgroup's CPU quota and the affinity mask.
        let slots = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Self { slots, memory }.within_slurm_allocation(|name| std::env::var(name).ok())
    }

    /// Slurm only confines a job where the cluster is set up to, so its word is taken as well as the cgroup's.
    pub fn within_slurm_allocation(self, variable: impl Fn(&str) -> Option<String>) -> Self {
        // `--mem=0` means all of the node.
        let number = |name| variable(name)?.trim().parse::<NonZeroUsize>().ok();
        let cpus = number("SLURM_CPUS_PER_TASK").or_else(|| number("SLURM_CPUS_ON_NODE"));
        let by_cpu = || Some(number("SLURM_MEM_PER_CPU")?.saturating_mul(cpus.unwrap_or(NonZeroUsize::MIN)));
        let mebibytes = number("SLURM_MEM_PER_NODE").or_else(by_cpu);
        Self {
            slots: cpus.map_or(self.slots, |cpus| cpus.min(self.slots)),
            memory: mebibytes.map_or(self.memory, |size| (size.get() as u64).saturating_mul(MEBIBYTE).min(self.memory)),
        }
    }
}

fn usable_memory() -> Option<u64> {
    let (mut system, pid) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    // A fifth is left for the system and for whoever sits at the machine.
    let machine = Some(system.total_memory() / 5 * 4).filter(|&bytes| bytes > 0)?;
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
    let cgroup = system.process(pid).and_then(Process::cgroup_limits);
    Some(cgroup.map_or(machine, |limits| machine.min(limits.total_memory)))
}
