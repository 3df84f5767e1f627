//! Whole commands, for a reader to paste into a shell.

/// The coordinator's URL as one client reached it, which is the one address known to work from there.
#[derive(Clone)]
pub struct Address(pub String);

impl Address {
    /// A command that takes no study, such as `worker`.
    pub fn command(&self, words: &str) -> String {
        format!("coppice {words} --coordinator {}", shell_word(&self.0))
    }

    pub fn command_on(&self, verb: &str, study: &str) -> String {
        match study.starts_with('-') {
            true => format!("{} -- {}", self.command(verb), shell_word(study)),
            false => self.command(&format!("{verb} {}", shell_word(study))),
        }
    }
}

/// The word holds no backtick, since backticks mark where a command ends in the text around it.
fn shell_word(text: &str) -> String {
    let pieces = text.split('`').map(|piece| shlex::try_quote(piece).unwrap_or_default());
    Vec::from_iter(pieces).join(r#""$(printf '\140')""#)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_any_name_back_as_one_argument() {
        for name in ["churn", "it's \"a\" $study; *", "a `b` c", "--help"] {
            let command = Address("http://[::1]:7420".to_owned()).command_on("resume", name);
            let script = format!("coppice() {{ printf '%s\\n' \"$@\"; }}; {command}");
            let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            let arguments = String::from_utf8(output.stdout).unwrap();
            assert!(!command.contains('`') && arguments.lines().any(|line| line == name), "{command}");
            assert!(arguments.contains("--coordinator\nhttp://[::1]:7420\n"), "{arguments}");
        }
    }
}
