use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::lab::{ADMIN_TOKEN, Lab};

#[test]
fn the_submitted_job_works_within_its_allocation_and_exits() {
    let lab = Lab::start();
    let ran = lab.launch("slurm", &["--workers", "2", "--cpus", "1"]);
    assert!(ran.status == 0 && ran.stdout.starts_with("submitted job array 17: 2 x 1 CPUs"), "{ran:?}");
    assert!(!lab.read("job").contains(ADMIN_TOKEN) && !lab.read("job-environment").contains(ADMIN_TOKEN));

    let mut task = lab.command("sh");
    task.arg("job").env_remove("COPPICE_TOKEN").env("SLURM_CPUS_PER_TASK", "1").env("SLURM_MEM_PER_NODE", "300");
    let task = task.output().unwrap();
    assert!(task.status.success(), "{task:?}");
    let worker = &lab.status()["workers"][0];
    assert!(worker["slots"] == 1 && worker["memory"] == 300 << 20 && worker["state"] == "left", "{worker}");

    assert_eq!(lab.launch("slurm", &["--stop"]).stdout, "cancelled job array 17\n");
    assert_eq!(lab.launch("slurm", &["--stop"]).stdout, "you have no job named coppice-worker\n");
}

#[test]
fn a_dry_run_prints_the_job_and_writes_nothing() {
    let lab = Lab::without_coordinator();
    let ran =
        lab.launch("slurm", &["--dry-run", "--workers", "9", "--time", "4:00:00", "--sbatch-option", "--qos=low"]);
    for part in
        ["'--array=1-9'", "--requeue", "--signal=B:USR1@30", "'--time=4:00:00' '--qos=low' <<", "--exit-when-idle"]
    {
        assert!(ran.status == 0 && ran.stdout.contains(part), "{part}: {ran:?}");
    }
    assert!(!lab.path("job").exists() && !lab.path(".local").exists());
}

#[test]
fn a_task_queues_itself_again_only_when_its_time_runs_out() {
    let lab = Lab::start();
    let ran = lab.launch("slurm", &["--until-done", "--workers", "1"]);
    assert_eq!(ran.status, 0, "{ran:?}");
    // A worker that finds no work left would end by itself before it could be signalled.
    let script = lab.read("job");
    std::fs::write(lab.path("waiting-job"), script.replace(" --exit-when-idle", "")).unwrap();
    let start = |script: &str| {
        let mut task = lab.command("sh");
        task.arg(script)
            .env("SLURM_ARRAY_JOB_ID", "17")
            .env("SLURM_ARRAY_TASK_ID", "3")
            .env("SLURM_CPUS_PER_TASK", "1");
        task.spawn().unwrap()
    };
    assert!(start("job").wait().unwrap().success() && !lab.path("scontrol").exists());
    for (signal, asked_of_slurm) in [(Signal::TERM, None), (Signal::USR1, Some("requeue 17_3\n"))] {
        let mut task = start("waiting-job");
        let has_joined = || lab.status()["workers"].as_array().unwrap().iter().any(|worker| worker["state"] == "idle");
        while !has_joined() {
            assert_eq!(task.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(50));
        }
        kill_process(Pid::from_child(&task), signal).unwrap();
        assert!(task.wait().unwrap().success() && !has_joined());
        assert_eq!(std::fs::read_to_string(lab.path("scontrol")).ok().as_deref(), asked_of_slurm);
    }
}
