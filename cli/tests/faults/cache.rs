//! The split cache: damaged, shared, full and unusable.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::SystemTime;

use coppice_proto::status::WorkerState;

use crate::lab::{Lab, Study};
use crate::{JOBS, lab};

fn cached_splits(lab: &Lab) -> Vec<PathBuf> {
    let files = fs::read_dir(lab.path("cache")).unwrap().map(|file| file.unwrap().path());
    let mut splits: Vec<_> = files.filter(|path| path.extension().is_some_and(|end| end == "split")).collect();
    splits.sort();
    splits
}

/// Returns the worker's log.
fn work_off(lab: &Lab, flags: &[&str]) -> String {
    let mut worker = lab.spawn_worker("worker", &[flags, &["--exit-when-idle"]].concat());
    assert!(worker.wait().success());
    worker.log()
}

#[test]
fn damaged_files_are_fetched_again_and_sound_ones_are_not() {
    let lab = lab(&[]);
    lab.submit();
    work_off(&lab, &[]);
    let splits = cached_splits(&lab);
    let sound: Vec<_> = splits.iter().map(|path| fs::read(path).unwrap()).collect();
    let mut flipped = sound[0].clone();
    flipped[sound[0].len() / 2] ^= 1;
    let damage = [&flipped, &sound[1][..100], &[], &sound[4]];
    splits.iter().zip(damage).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    let untouched = fs::metadata(&splits[4]).unwrap().ino();

    lab.coppice(&["delete", Study::NAME]);
    lab.submit();
    assert_eq!(work_off(&lab, &[]).matches(".split again").count(), damage.len());
    assert!(splits.iter().map(|path| fs::read(path).unwrap()).eq(sound.iter().cloned()));
    assert_eq!(fs::metadata(&splits[4]).unwrap().ino(), untouched);
    assert_eq!(lab.setbacks(), []);
    lab.assert_undisturbed();
}

#[test]
fn a_worker_prefers_the_job_whose_split_it_holds() {
    let lab = lab(&[]);
    lab.submit();
    work_off(&lab, &[]);
    let by_start = || lab.query::<(String,)>("SELECT split FROM jobs ORDER BY started");
    let last = by_start().pop().unwrap();
    let others = cached_splits(&lab).into_iter().filter(|path| path.file_stem().unwrap() != &*last.0);
    others.for_each(|path| fs::remove_file(path).unwrap());
    lab.coppice(&["delete", Study::NAME]);
    lab.submit();
    work_off(&lab, &[]);
    assert_eq!(by_start()[0], last);
}

#[test]
fn the_cache_keeps_the_latest_splits_that_fit_and_spares_other_files() {
    let lab = lab(&[]);
    fs::create_dir(lab.path("cache")).unwrap();
    let [notes, abandoned] = ["cache/notes.txt", "cache/.coppice-partial-old"].map(|name| lab.path(name));
    for path in [&notes, &abandoned] {
        File::create(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    lab.submit();
    let splits: Vec<(String, i32)> =
        lab.query("SELECT hash, length(data) FROM split_chunks JOIN jobs ON split = hash ORDER BY turn");
    let latest = &splits[JOBS - 2..];
    work_off(&lab, &[&format!("--cache-size={}", latest[0].1 + latest[1].1)]);
    let mut expected: Vec<_> = latest.iter().map(|(hash, _)| lab.path(&format!("cache/{hash}.split"))).collect();
    expected.sort();
    assert_eq!(cached_splits(&lab), expected);
    assert!(notes.exists() && !abandoned.exists());
    lab.assert_undisturbed();
}

#[test]
fn workers_that_evict_each_others_splits_still_finish() {
    let lab = lab(&["--attempts=1"]);
    let _workers = ["a", "b", "c"].map(|name| lab.worker(name, &["--cache-size=0", "--slots=2"]));
    lab.submit();
    lab.assert_undisturbed();
}

#[test]
fn a_worker_without_a_cache_benches_itself_until_it_has_one() {
    let lab = lab(&["--attempts=1"]);
    let _worker = lab.worker("worker", &[]);
    fs::remove_dir(lab.path("cache")).unwrap();
    fs::write(lab.path("cache"), "a file in the folder's place").unwrap();
    lab.submit();
    let benched = lab.wait_for_worker("worker", |worker| worker.state == WorkerState::Benched).benched.unwrap();
    assert!(benched.contains("--cache-dir"), "{benched}");

    let mut newcomer = lab.spawn_worker("newcomer", &[]);
    assert_eq!(newcomer.wait().code(), Some(1));
    newcomer.logged("this worker cannot train: cannot use the cache folder");
    fs::remove_file(lab.path("cache")).unwrap();
    lab.assert_undisturbed();
}
