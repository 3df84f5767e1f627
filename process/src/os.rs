//! What happens inside a child: before its program starts, at its start and at its end.
#![allow(unsafe_code)]

use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::niceness;

/// Ctrl-C; systemd, Docker and Slurm stopping a job; Slurm's warning before that; a terminal or session that closes.
pub const STOP_SIGNALS: [libc::c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGUSR1, libc::SIGHUP];

pub(crate) fn prepare(command: &mut Command, nice: Option<i32>) {
    let (in_own_session, parent) = (nice.is_some_and(niceness::needs_own_session), rustix::process::getpid());
    let prepare = move || {
        // These signals often reach a whole process group or cgroup. A child that died of one before its parent had
        // noticed would count as a crash.
        for number in STOP_SIGNALS {
            // SAFETY: this installs no handler.
            unsafe { libc::signal(number, libc::SIG_IGN) };
        }
        if let Some(nice) = nice {
            niceness::lower(nice, in_own_session);
        }
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
        // The parent may have been killed before that took hold.
        if rustix::process::getppid() == Some(parent) { Ok(()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
    };
    // SAFETY: the closure makes plain system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(prepare) };
}

/// Names this process for `top`, and puts it behind its parent and the desktop, for memory and for the CPU.
///
/// Returns the pipe to the parent. Stdout leads to stderr from now on, since LightGBM's prints would garble replies.
pub fn enter(name: &str) -> io::Result<File> {
    if cfg!(target_os = "linux") {
        // The child works without either.
        let _ = fs::write("/proc/self/comm", name);
        let _ = fs::write("/proc/self/oom_score_adj", "1000");
        niceness::lower_own_autogroup();
    }
    let replies = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok(replies)
}

/// Skips C++ destructors, which could pull LightGBM's statics from under a thread that is training.
pub fn exit_at_once() -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}
