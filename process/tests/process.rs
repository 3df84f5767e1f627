//! Real children, which are shell scripts.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use coppice_process::{Ending, Program};

fn shell(script: &str) -> Program {
    Program::new("sh").arguments(["-c", script])
}

fn is_running(id: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", id]).output().unwrap().stdout;
    !matches!(state.trim_ascii(), [] | [b'Z', ..])
}

#[test]
fn each_way_to_end_has_its_type_and_its_last_words() {
    let exit = |script| shell(script).start().unwrap().0.finish();
    assert_eq!(exit("kill -KILL $$").ending, Ending::Killed);
    assert_eq!(exit("ulimit -c 0; kill -ABRT $$").ending, Ending::Aborted);
    assert_eq!(exit("kill -INT $$; kill -TERM $$").ending, Ending::Exited(0));
    assert_eq!(exit("exec sleep 600").ending, Ending::Stuck);
    let noisy = exit("yes noise | head -n 100000 >&2; echo the cause >&2; exit 3");
    assert_eq!(noisy.ending, Ending::Exited(3));
    assert!(noisy.last_words.ends_with("noise\nthe cause") && noisy.last_words.len() <= 1500, "{noisy}");
}

#[test]
fn a_child_sees_only_the_variables_that_are_named() {
    let script = r#"read -r line; echo "$line $GIVEN $CARGO_PKG_NAME ${CARGO_MANIFEST_DIR-hidden}""#;
    let program = shell(script).variables([("GIVEN", "given")]).inheriting(&["CARGO_PKG_NAME"]);
    // The thread that starts a child may end before it.
    let (_child, mut stdin, mut stdout) = std::thread::spawn(move || program.start().unwrap()).join().unwrap();
    writeln!(stdin, "piped").unwrap();
    let mut said = String::new();
    stdout.read_to_string(&mut said).unwrap();
    assert_eq!(said, "piped given coppice-process hidden\n");
}

#[test]
fn dropping_a_child_ends_it() {
    let (child, _stdin, _stdout) = shell("exec sleep 600").start().unwrap();
    let id = child.id().to_string();
    assert!(is_running(&id));
    drop(child);
    assert!(!is_running(&id));
}

/// The test runs itself again, as the parent that is killed.
#[cfg(target_os = "linux")]
#[test]
fn a_child_that_never_reads_its_pipe_dies_with_its_parent() {
    if std::env::var_os("AS_PARENT").is_some() {
        let (child, _stdin, _stdout) = shell("exec sleep 600").start().unwrap();
        eprintln!("{}", child.id());
        std::thread::sleep(Duration::from_secs(600));
    }
    let mut parent = Command::new(std::env::current_exe().unwrap());
    parent.args(["dies_with_its_parent", "--nocapture"]).env("AS_PARENT", "1");
    let mut parent = parent.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let id = BufReader::new(parent.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(is_running(&id));
    parent.kill().and_then(|()| parent.wait()).unwrap();
    let start = Instant::now();
    while is_running(&id) {
        assert!(start.elapsed() < Duration::from_secs(60), "the child is an orphan");
    }
}
