//! Making a child yield to the person at the machine.
//!
//! Linux puts each session in an autogroup, shares the CPU equally between those, and weighs niceness only inside one.
//! So a child at nice 19 takes half of a core from a program in another terminal, unless its group is as nice. The
//! parent's group will not do: it may be the user's own shell's, and heartbeats must not starve.

use std::io::ErrorKind;
use std::time::Duration;

use rustix::process;

const AUTOGROUP: &str = "/proc/self/autogroup";
/// Without privileges, the whole machine may change ten autogroups a second.
const ASK_AGAIN_AFTER: Duration = Duration::from_millis(100);
/// Enough for every slot of a large machine to start at once.
const MOST_TRIES: u32 = 600;

/// Whether a child of this niceness needs a session of its own. Where it does not, Ctrl-Z should go on reaching it.
pub fn needs_own_session(nice: i32) -> bool {
    nice > 0 && std::fs::read("/proc/sys/kernel/sched_autogroup_enabled").is_ok_and(|flag| flag.starts_with(b"1"))
}

/// For a new process, before its program starts. It makes only plain system calls.
pub fn lower(nice: i32, in_own_session: bool) {
    // Refused only where the parent is nicer than that already.
    let _ = process::setpriority_process(None, nice);
    if in_own_session {
        let _ = process::setsid();
    }
}

/// For a child that has started: if it has a session of its own, its autogroup becomes as nice as it is.
pub fn lower_own_autogroup() {
    let leads_session = process::getsid(None).is_ok_and(|session| session == process::getpid());
    let Some(nice) = process::getpriority_process(None).ok().filter(|&nice| nice > 0 && leads_session) else { return };
    for _ in 0..MOST_TRIES {
        match std::fs::write(AUTOGROUP, nice.to_string()) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => std::thread::sleep(ASK_AGAIN_AFTER),
            // It works without it.
            _ => return,
        }
    }
}
