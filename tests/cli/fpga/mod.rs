//! The FPGA designs, simulated by Verilator, through the command. `.ci/fpga` runs these tests.
//!
//! `QCRYPT_FPGA_OPTIONS` adds to the arguments of every `run`, as `--netlist` does.

mod bike;
mod kept_keys;
mod manual;
mod mceliece;
mod qcmdpc;
mod quasi_cyclic;
mod rfsb;

use std::ops::Deref;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::sandbox::Sandbox;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/firmware-bridge/fpga");

macro_rules! prelude {
    ($baud:literal) => {
        concat!(
            "line='--device tty --timeout 90s --baud ",
            $baud,
            "'; d() { qcrypt $line \"$@\"; }\n"
        )
    };
}

/// A sandbox with a design at `tty`, and the shell function `d` that runs qcrypt on it with the
/// options in `$line`.
struct Board {
    sandbox: Sandbox,
    simulator: Child,
}

impl Board {
    /// `arguments` are those of `run`: a design, and any options.
    fn new(arguments: &str) -> Self {
        Self::start(Sandbox::new(), Path::new(SOURCES), arguments)
    }

    /// A design with faults, or other changes, in a copy of its RTL. Each replaces some text in a file.
    fn faulty(arguments: &str, faults: &[(&str, &str, &str)]) -> Self {
        let sandbox = Sandbox::new();
        sandbox.ok(&format!("cp -r '{SOURCES}' rtl"));
        for (file, sound, faulty) in faults {
            let file = format!("rtl/{file}");
            let text = sandbox.text(&file);
            assert!(text.contains(sound), "{file} no longer has '{sound}'");
            sandbox.write(&file, text.replace(sound, faulty));
        }
        let sources = sandbox.path("rtl");
        Self::start(sandbox, &sources, arguments)
    }

    fn start(mut sandbox: Sandbox, sources: &Path, arguments: &str) -> Self {
        sandbox.prelude = prelude!(3000000);
        // An attempt at a key can take a minute, and one random key in 200 needs sixteen.
        sandbox.patience *= 5;
        let options = std::env::var("QCRYPT_FPGA_OPTIONS").unwrap_or_default();
        if options.contains("--netlist") {
            sandbox.patience *= 3;
            // A host that took the line for faster would repeat itself until the line overflowed.
            // The rate is the simulator's `kIdleBaud`.
            sandbox.prelude = prelude!(1200);
        }
        let simulator = Command::new(sources.join("run"))
            .args(arguments.split(' '))
            .args(options.split_whitespace())
            .args(["--link", "tty"])
            .current_dir(sandbox.path(""))
            .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap())
            .stdin(Stdio::null())
            .spawn()
            .unwrap();
        let mut board = Self { sandbox, simulator };
        while !board.path("tty").exists() {
            assert_eq!(board.simulator.try_wait().unwrap(), None, "the simulator did not start");
            std::thread::sleep(Duration::from_millis(20));
        }
        board
    }

    /// Runs a command that prints JSON, and returns the cycles of the core.
    fn cycles(&self, script: &str) -> u64 {
        self.json(script)["device"]["cycles"].as_u64().unwrap()
    }
}

impl Deref for Board {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.simulator), Signal::TERM);
        let status = self.simulator.wait().unwrap();
        // The RTL's own assertions end the simulator.
        let is_clean = status.success() && !self.path("tty").is_symlink();
        assert!(is_clean || std::thread::panicking(), "the simulator ended with {status}");
    }
}
