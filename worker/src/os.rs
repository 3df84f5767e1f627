//! The signals that stop a worker.
#![allow(unsafe_code)]

use std::future::poll_fn;
use std::io;
use std::task::Poll;

use coppice_process::STOP_SIGNALS;
use tokio::signal::unix::{SignalKind, signal};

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
