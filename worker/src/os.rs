//! Signals, priorities and the other corners of the operating system that a worker and its trainers need.
#![allow(unsafe_code)]

use std::future::poll_fn;
use std::io;
use std::task::Poll;

use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

use crate::niceness;

/// Ctrl-C; systemd, Docker and Slurm stopping a job; Slurm's warning before that; a terminal or session that closes.
const STOP_SIGNALS: [libc::c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGUSR1, libc::SIGHUP];

/// Starts to listen for SIGINT, SIGTERM, SIGUSR1 and SIGHUP. The future ends when one of them arrives.
pub fn stop_signal() -> io::Result<impl Future<Output = ()> + Send + 'static> {
    // Listening for a signal would undo `nohup`.
    let wanted = STOP_SIGNALS.into_iter().filter(|&number| number != libc::SIGHUP || !is_ignored(number));
    let mut signals = wanted.map(|number| signal(SignalKind::from_raw(number))).collect::<io::Result<Vec<_>>>()?;
    Ok(poll_fn(move |context| {
        let arrived = signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready());
        if arrived { Poll::Ready(()) } else { Poll::Pending }
    }))
}

fn is_ignored(number: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills in the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(number, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Sets up the process of a trainer before its program starts.
pub(crate) fn prepare_trainer(command: &mut Command, nice: Option<i32>) {
    let in_own_session = nice.is_some_and(niceness::needs_own_session);
    let prepare = move || {
        // These signals often reach a whole process group or cgroup. A trainer that died of one before its worker had
        // noticed would count as a crash.
        for number in STOP_SIGNALS {
            // SAFETY: this installs no handler.
            unsafe { libc::signal(number, libc::SIG_IGN) };
        }
        if let Some(nice) = nice {
            niceness::lower(nice, in_own_session);
        }
        // A trainer ends when its pipe closes, but a stopped one must first be woken. SIGKILL would be wrong here:
        // Linux also sends this signal when only the thread that started the trainer ends.
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::CONT))?;
        Ok(())
    };
    // SAFETY: the closure makes plain system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(prepare) };
}

/// Names this process for `top`, and puts it behind the worker and the desktop, for memory and for the CPU.
pub(crate) fn introduce_trainer() {
    if cfg!(target_os = "linux") {
        // Training works without either.
        let _ = std::fs::write("/proc/self/comm", "coppice-trainer");
        let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
        niceness::lower_own_autogroup();
    }
}

/// Skips C++ destructors, which could pull LightGBM's statics from under a thread that is training.
pub(crate) fn exit_at_once() -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}
