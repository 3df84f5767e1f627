//! Whether a silent process is computing.

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

pub struct Activity {
    pub cpu_seconds: f64,
    /// It is running, or waiting for a core.
    pub wants_cpu: bool,
}

pub fn activity(pid: u32) -> Option<Activity> {
    let (pid, mut system) = (Pid::from_u32(pid), System::new().ok()?);
    let cpu = ProcessRefreshKind::nothing().without_tasks().with_cpu();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, cpu);
    let process = system.process(pid)?;
    // Other systems can call a process running while its threads sleep.
    let wants_cpu = cfg!(target_os = "linux") && process.status() == ProcessStatus::Run;
    Some(Activity { cpu_seconds: process.accumulated_cpu_time() as f64 / 1000.0, wants_cpu })
}
