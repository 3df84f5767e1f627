//! Reading hosts. Launching itself is tested through the binary, in `cli/tests/launch`.

use std::num::NonZeroUsize;

use coppice_launch::Error;
use coppice_launch::ssh::{Host, hosts};

fn from_file(text: &str, names: &[String]) -> Result<Vec<Host>, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    hosts(names, Some(file.path()))
}

#[test]
fn a_hosts_file_has_comments_settings_and_repeats() {
    let text = "\u{feff}# the lab\r\nlab1 slots=2 memory=4G # by the door\r\n\r\n  ana@lab2\nlab1\n";
    let hosts = from_file(text, &["lab1".to_owned(), "lab3".to_owned()]).unwrap();
    let plain = |name: &str| Host { name: name.to_owned(), slots: None, memory: None };
    let first = Host { slots: NonZeroUsize::new(2), memory: Some("4G".to_owned()), ..plain("lab1") };
    assert_eq!(hosts, [first, plain("ana@lab2"), plain("lab3")]);
}

#[test]
fn a_bad_line_is_refused_with_its_number() {
    for (line, cause) in [
        ("-v", "`-v` is not a host"),
        ("ana@-v", "`ana@-v` is not a host"),
        ("lab1,lab2", "`lab1,lab2` is not a host"),
        ("lab1 lab2", "`lab2` is not a setting"),
        ("lab1 slots=0", "`slots=0` is not a setting"),
        ("lab1 memory=", "`memory=` is not a setting"),
    ] {
        let error = from_file(&format!("lab0\n{line}\n"), &[]).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(&format!("line 2: {cause}")), "{error}");
    }
    assert!(matches!(from_file("# nobody\n", &[]), Err(Error::NoHosts)));
}

#[test]
fn a_port_makes_the_destination_a_url() {
    for (name, destination) in [
        ("ana@lab1", "ana@lab1"),
        ("ana@lab1:2222", "ssh://ana@lab1:2222"),
        ("ssh://lab1", "ssh://lab1"),
        ("2001:db8::1", "2001:db8::1"),
        ("[2001:db8::1]:2222", "ssh://[2001:db8::1]:2222"),
    ] {
        assert_eq!(hosts(&[name.to_owned()], None).unwrap()[0].destination(), destination);
    }
}
