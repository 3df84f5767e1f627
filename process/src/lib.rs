//! The one way to run a child process, for whatever can crash or grow with the data.
//!
//! [`Program::start`] gives a [`Child`] with pipes to its stdin and stdout. The child sees no secret in its
//! environment, the end of its stderr is kept for its [`Exit`], and it does not outlive its parent. When the child is
//! Coppice itself, it begins with [`enter`].

mod activity;
mod child;
mod exit;
mod niceness;
mod os;
mod program;

pub use self::activity::{Activity, activity};
pub use self::child::Child;
pub use self::exit::{Ending, Exit};
pub use self::os::{STOP_SIGNALS, enter, exit_at_once};
pub use self::program::Program;
