//! A scratch directory to run commands in.

#[path = "errexit.rs"]
mod errexit;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use assert_cmd::Command;
use serde_json::Value;
use shake::digest::{ExtendableOutput, Update};

pub const CHUNK: usize = 64 << 10;
pub const SEALED: usize = CHUNK + 16;

pub struct Sandbox {
    root: tempfile::TempDir,
    /// Runs before each script.
    pub prelude: &'static str,
    /// How long a script may take.
    pub patience: Duration,
}

impl Sandbox {
    pub fn new() -> Self {
        let patience = Duration::from_secs(240);
        let sandbox = Self { root: tempfile::tempdir().unwrap(), prelude: "", patience };
        std::fs::create_dir(sandbox.path("")).unwrap();
        sandbox
    }

    /// Holds `a.key`, `a.pub`, `len` bytes in `f`, and their encryption in `f.qc`.
    pub fn with_file(len: usize) -> Self {
        let sandbox = Self::new();
        sandbox.write("f", noise(len));
        sandbox.ok("qcrypt keygen -o a.key && qcrypt encrypt -r a.pub -o f.qc f");
        sandbox
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.path().join("work").join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Writes a copy of `from` with one bit changed.
    pub fn flip(&self, from: &str, offset: usize, to: &str) {
        let mut bytes = self.read(from);
        bytes[offset] ^= 1;
        self.write(to, bytes);
    }

    /// Compiles `source`, a path under `tests`, for `LD_PRELOAD`. The library lies outside the
    /// directory that tests list: `cli/faults.c` becomes `../faults.so`.
    pub fn build_preload(&self, source: &str, flags: &str) {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(source);
        let (name, source) = (source.file_stem().unwrap().display(), source.display());
        self.ok(&format!("cc -Wall -Werror -shared -fPIC {flags} -o ../{name}.so '{source}'"));
    }

    pub fn names(&self) -> BTreeSet<PathBuf> {
        self.path("").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    /// Runs a Bash script with no terminal, `qcrypt` on its path and directories of its own for
    /// signing state, the default identity and the agent.
    /// Any failure that the script does not handle ends it: see [`errexit`].
    #[track_caller]
    pub fn run(&self, script: &str) -> Outcome {
        let binaries = Path::new(env!("CARGO_BIN_EXE_qcrypt")).parent().unwrap();
        let guarded = errexit::guard(&[self.prelude, script].concat());
        let lost_failures = tempfile::NamedTempFile::new_in(&self.root).unwrap();
        let output = Command::new("setsid")
            .args([
                "--wait",
                "bash",
                "-eo",
                "pipefail",
                "-c",
                &[errexit::FUNCTIONS, &guarded].concat(),
            ])
            .current_dir(self.path(""))
            .env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()))
            .env("XDG_STATE_HOME", self.root.path().join("state"))
            .env("XDG_CONFIG_HOME", self.root.path().join("config"))
            .env("XDG_RUNTIME_DIR", self.root.path())
            .env("LOST_FAILURES", lost_failures.path())
            .env_remove("QCRYPT_DEVICE")
            .env_remove("QCRYPT_IDENTITY")
            .env_remove("QCRYPT_AGENT")
            .env("SHELL", "bash")
            .env("TERM", "xterm")
            .write_stdin([])
            .timeout(self.patience)
            .output()
            .unwrap();
        if output.status.success() {
            let lost = std::fs::read_to_string(lost_failures).unwrap();
            assert!(lost.is_empty(), "{script}\na failure went unnoticed: {lost}");
        }
        Outcome {
            script: script.to_owned(),
            status: output.status.code(),
            stdout: output.stdout,
            stderr: String::from_utf8(output.stderr).expect("messages are text"),
        }
    }

    #[track_caller]
    pub fn ok(&self, script: &str) -> Outcome {
        self.run(script).exits(0)
    }

    /// Expects this status, and `phrase` among the messages.
    #[track_caller]
    pub fn fails(&self, script: &str, status: i32, phrase: &str) -> Outcome {
        self.run(script).exits(status).says(phrase)
    }

    #[track_caller]
    pub fn json(&self, script: &str) -> Value {
        self.ok(script).json()
    }

    /// Runs `command` on a pseudo-terminal, whose screen becomes stdout, and types an answer at
    /// each passphrase prompt.
    pub fn on_terminal(&self, command: &str, answers: &[&str]) -> Outcome {
        let typing: String = (answers.iter().zip(1..))
            .map(|(answer, prompts)| {
                let asked = format!(
                    "[ $(grep -cE '((assphrase|PIN) for .*|again): ' ../screen) -ge {prompts} ]"
                );
                format!("until {asked}; do sleep 0.02; done; echo '{answer}'; ")
            })
            .collect();
        self.ok("rm -f ../screen ../ended; touch ../screen");
        self.run(&format!(
            "{{ {typing} until [ -e ../ended ]; do sleep 0.02; done; }} |
             script -qfec 'trap \"touch ../ended\" EXIT; stty cols 100; {command}' ../screen"
        ))
    }
}

pub struct Outcome {
    script: String,
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}\n{}", self.script, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, phrase: &str) -> Self {
        assert!(self.stderr.contains(phrase), "{}\nno '{phrase}' in: {}", self.script, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, phrase: &str) -> Self {
        let text = self.text();
        assert!(text.contains(phrase), "{}\nno '{phrase}' in: {text}", self.script);
        self
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.stdout).expect("stdout is one JSON value")
    }
}

/// The same pseudo-random bytes on every run.
pub fn noise(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    shake::Shake128::default().chain(len.to_le_bytes()).finalize_xof_into(&mut bytes);
    bytes
}

/// One DER element.
pub fn der(tag: u8, content: &[u8]) -> Vec<u8> {
    let len = der::Encode::to_der(&der::Length::try_from(content.len()).unwrap()).unwrap();
    [&[tag], len.as_slice(), content].concat()
}
