//! The manual's first commands for each design. `.ci/full` runs its others.

use std::path::Path;

use crate::recipes::blocks;
use crate::sandbox::{Outcome, Sandbox};

#[test]
#[ignore = "needs Verilator"]
fn slow_the_page_on_mceliece_works_as_written() {
    let page = include_str!("../../../docs/fpga.md");
    let (_, cycles) = page.split_once(r#"# "device": {"cycles": "#).unwrap();
    let outcome = follow(page, "cat copy.txt");
    outcome
        .prints(&format!(r#""cycles":{},"#, cycles.split(',').next().unwrap()))
        .prints("remember");
}

#[test]
#[ignore = "needs Verilator"]
fn the_page_on_the_other_cores_works_as_written() {
    follow(include_str!("../../../docs/fpga-cores.md"), "").prints("remember");
}

fn follow(page: &str, then: &str) -> Outcome {
    let script = blocks(page, "sh").next().unwrap().replace("/tmp/fpga", "./tty");
    let builds = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap().display();
    let mut sandbox = Sandbox::new();
    // The script builds its simulator.
    sandbox.patience *= 4;
    sandbox.ok(&format!(
        "export CARGO_TARGET_DIR='{builds}'; ln -s '{}/firmware-bridge' .; echo remember >notes.txt
         {script} {then}
         kill $!",
        env!("CARGO_MANIFEST_DIR")
    ))
}
