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
    for part in ["--array=1-9 ", "--requeue", "--signal=B:USR1@30", "--time=4:00:00 --qos=low <<", "--exit-when-idle"] {
        assert!(ran.status == 0 && ran.stdout.contains(part), "{part}: {ran:?}");
    }
    assert!(!lab.path("job").exists() && !lab.path(".local").exists());
}
