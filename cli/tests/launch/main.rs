//! `coppice launch`, with a real coordinator and real workers. The programs in `stand-ins/` take the place of ssh, cron
//! and Slurm; `scripts/check/` runs the real ones.

mod lab;
mod slurm;
mod ssh;

use crate::lab::Lab;

#[test]
fn bad_input_is_refused_before_any_host_is_contacted() {
    let lab = Lab::without_coordinator();
    let advertise = ["--advertise", lab.url.as_str()];
    for (arguments, cause) in [
        (vec!["ssh"], "no hosts are given"),
        (vec!["ssh", "--hosts", "absent"], "cannot read absent"),
        (vec!["ssh", "lab1"], "is its own machine"),
        (vec!["slurm"], "is its own machine"),
        (vec!["ssh", "lab1", "--memory", "lots"], "a worker would not start: invalid value 'lots'"),
        (vec!["slurm", "--", "--slot", "2"], "a worker would not start: unexpected argument '--slot'"),
        (vec!["slurm", "--stop", "--job-name", "a,b"], "use letters"),
        ([&["ssh", "lab1", "--binary", "absent"], &advertise[..]].concat(), "cannot read absent"),
    ] {
        let ran = lab.run(&[&["launch"], &arguments[..]].concat());
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{arguments:?}: {ran:?}");
    }
    assert!(!lab.path("ssh-calls").exists() && !lab.path("job").exists());
}

#[test]
fn completions_know_the_commands() {
    let lab = Lab::without_coordinator();
    for shell in ["bash", "zsh", "fish"] {
        let ran = lab.run(&["completions", shell]);
        assert!(ran.status == 0 && ran.stdout.contains("launch") && ran.stdout.contains("dry-run"), "{shell}");
    }
}
