//! The processes under test, and their children.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::wait_for;

/// It leads a process group, as a shell's job does. Dropping it kills the group.
pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn start(command: &mut Command, log: PathBuf) -> Self {
        let output = File::create(&log).unwrap();
        command.process_group(0).stdin(Stdio::null()).stdout(output.try_clone().unwrap()).stderr(output);
        // The tests may run under `nohup`, and a worker would take its ignored SIGHUP for its own user's wish.
        // SAFETY: the closure makes one plain system call, which installs no handler.
        #[allow(unsafe_code)]
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            })
        };
        Self { child: command.spawn().unwrap(), log }
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn signal_group(&self, signal: Signal) {
        // The group may have ended on an earlier signal.
        let _ = kill_process_group(Pid::from_child(&self.child), signal);
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn wait(&mut self) -> ExitStatus {
        wait_for("a process to exit", || self.child.try_wait().unwrap())
    }

    /// What it has written to stdout and stderr.
    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap_or_default()
    }

    /// Waits for `text` in the log, and returns the rest of its line.
    pub fn logged(&self, text: &str) -> String {
        wait_for(&format!("{text:?} in {}", self.log.display()), || {
            Some(self.log().split_once(text)?.1.split_once('\n')?.0.to_owned())
        })
    }

    pub fn trainers(&self) -> Vec<Trainer> {
        let system = look_up(ProcessesToUpdate::All, ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always));
        let is_trainer = |process: &&sysinfo::Process| {
            let is_child = process.parent().is_some_and(|parent| parent.as_u32() == self.child.id());
            is_child && process.cmd().last().is_some_and(|argument| argument == "trainer")
        };
        system.processes().values().filter(is_trainer).map(|process| Trainer(process.pid())).collect()
    }

    /// Waits until it has exactly one trainer.
    pub fn trainer(&self) -> Trainer {
        wait_for("one trainer", || <[Trainer; 1]>::try_from(self.trainers()).ok())[0]
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.is_running() || std::thread::panicking() {
            self.signal_group(Signal::KILL);
            let _ = self.child.wait();
        }
        if std::thread::panicking() {
            eprintln!("--- {}\n{}", self.log.display(), self.log());
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trainer(sysinfo::Pid);

impl Trainer {
    pub fn pid(self) -> Pid {
        Pid::from_raw(self.0.as_u32() as i32).unwrap()
    }

    /// Says whether it was still there.
    pub fn signal(self, signal: Signal) -> bool {
        kill_process(self.pid(), signal).is_ok()
    }

    pub fn wait_until_gone(self) {
        wait_for("a trainer to end", || {
            let system = look_up(ProcessesToUpdate::Some(&[self.0]), ProcessRefreshKind::nothing());
            system.process(self.0).is_none_or(|process| process.status() == ProcessStatus::Zombie).then_some(())
        });
    }

    pub fn cpu_seconds(self) -> f64 {
        let system = look_up(ProcessesToUpdate::Some(&[self.0]), ProcessRefreshKind::nothing().with_cpu());
        system.process(self.0).unwrap().accumulated_cpu_time() as f64 / 1000.0
    }

    /// Lets a frozen trainer run for a moment.
    pub fn step(self) {
        self.signal(Signal::CONT);
        std::thread::sleep(std::time::Duration::from_millis(2));
        self.signal(Signal::STOP);
    }

    pub fn environment(self) -> String {
        let wanted = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
        format!("{:?}", look_up(ProcessesToUpdate::Some(&[self.0]), wanted).process(self.0).unwrap().environ())
    }
}

fn look_up(processes: ProcessesToUpdate, wanted: ProcessRefreshKind) -> System {
    let mut system = System::new().unwrap();
    system.refresh_processes_specifics(processes, false, wanted.without_tasks());
    system
}
