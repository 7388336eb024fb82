//! Building, installing and updating the boards' own images, in Renode. `.ci/renode` runs these.

use std::process::Command;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::{Rig, contains};
use crate::recipes::blocks;

const RUN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/firmware-bridge/cortex-m/run");
/// In the file of a chip, its UICR or its option bytes follow flash.
const CONFIGURATION: usize = 1 << 20;
const BLANK: [u8; 4] = [0xff; 4];
const NORDICS_CODE: &[u8] = b"where Nordic's USB bootloader would be";

/// A sandbox with the builds `v1` and `v2` of docs/boards.md, and that page's command to update.
fn built(board: &str) -> (Rig, String) {
    let page = String::from_iter(blocks(include_str!("../../../docs/boards.md"), "sh"));
    let (builds, update) = page.split_once("qcrypt device update --device auto").unwrap();
    let mut rig = Rig::unplugged();
    // Two builds, or half a megabyte through an emulated serial port, take minutes.
    rig.sandbox.patience *= 5;
    rig.ok(&format!("SRC='{}'\n{}", env!("CARGO_MANIFEST_DIR"), builds.replace("nrf52840", board)));
    (rig, format!("t device update {update}"))
}

fn boot(rig: &mut Rig, board: &str, options: &[&str]) {
    rig.start(Command::new(RUN), &[&["--board", board], options].concat());
}

/// Runs `update`, and cuts the power once the bootloader has erased the header at `slot`.
fn interrupt(rig: &mut Rig, update: &str, chip: &str, slot: usize) {
    rig.ok(&format!("(set +e\n{update}\n) </dev/null >/dev/null 2>&1 & echo $$ >group"));
    let began = Instant::now();
    while rig.read(chip)[slot..].starts_with(b"qcrypt") {
        assert!(began.elapsed().as_secs() < 600);
        std::thread::sleep(Duration::from_millis(20));
    }
    rig.unplug();
    rig.ok("kill -- -$(cat group) || true");
    assert!(rig.read(chip)[slot..].starts_with(&BLANK));
}

/// A new dongle after `nrfutil`. For Nordic's MBR and bootloader it has a jump to the application.
fn new_dongle(rig: &Rig) -> Vec<u8> {
    let application = rig.read("v1/install-usb.bin");
    let mut chip = vec![0xff; CONFIGURATION + 4096];
    let mut put = |at: usize, bytes: &[u8]| chip[at..][..bytes.len()].copy_from_slice(bytes);
    // The stack, the reset vector, `ldr r0, [pc]; bx r0`, and the application's reset vector.
    put(
        0,
        &[&application[..4], &[9, 0, 0, 0, 0x00, 0x48, 0x00, 0x47], &application[4..8]].concat(),
    );
    put(0x1000, &application);
    put(0xe_0000, NORDICS_CODE);
    put(CONFIGURATION + 0x14, &0xe_0000u32.to_le_bytes());
    chip
}

#[test]
#[ignore = "needs Renode"]
fn a_dongle_sheds_nordics_bootloader_and_outlasts_a_cut_in_its_update() {
    let (mut rig, update) = built("nrf52840");
    rig.write("flash.nrf52840", new_dongle(&rig));
    boot(&mut rig, "nrf52840", &[]);
    rig.ok("t device init; t keygen --slot 0 --touch --alg bike-l1 -o a.pub
        qcrypt encrypt -r a.pub -o f.qc pin");
    let chip = rig.read("flash.nrf52840");
    assert!(
        chip[..0x3e00] == rig.read("v1/install.bin")[..0x3e00] && !contains(&chip, NORDICS_CODE)
    );
    // The address of Nordic's bootloader, APPROTECT and REGOUT0.
    assert_eq!([0x16, 0x208, 0x304].map(|at| chip[CONFIGURATION + at]), [0xff, 0, 0xfc]);

    interrupt(&mut rig, &update, "flash.nrf52840", 272 << 10);
    boot(&mut rig, "nrf52840", &[]);
    assert_eq!(rig.json("t device info --json")["firmware_version"], 2);
    rig.ok("t --strict decrypt -i device:0 f.qc | cmp - pin").says("press the token's button");
    rig.fails("t device update v1/update.img", 5, "older than the token's 2");
    rig.ok(&update).says("press the token's button").says("runs version 2");
}

#[test]
#[ignore = "needs Renode"]
fn a_dongle_that_must_keep_nordics_bootloader_never_becomes_a_token() {
    let (mut rig, _) = built("nrf52840");
    let mut chip = new_dongle(&rig);
    chip[0xff8..][..4].copy_from_slice(&0xe_0000u32.to_le_bytes());
    rig.write("flash.nrf52840", &chip);
    boot(&mut rig, "nrf52840", &[]);
    rig.fails("qcrypt device info --device tty --timeout 20s", 8, "has not answered");
    // Our bootloader ran, and changed nothing but the supply.
    chip[CONFIGURATION + 0x304] = 0xfc;
    assert!(rig.read("flash.nrf52840") == chip);
}

#[test]
#[ignore = "needs Renode"]
fn an_stm32_keeps_the_keys_of_the_first_release_through_a_cut_in_its_update() {
    let (mut rig, update) = built("stm32f405");
    let release = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/0.1.0");
    rig.ok(&format!("gunzip <'{release}/token.flash.gz' >flash; echo frozen >pin"));
    let decrypt =
        format!("t decrypt -i device:0 '{release}/kem/bike-l3-xwing.qc' | cmp - '{release}/short'");
    boot(&mut rig, "stm32f405", &["--install", "v1/install.bin"]);
    rig.ok(&decrypt);
    // Brown-out level 3, and read-out protection of level 1.
    assert_eq!(rig.read("flash.stm32f405")[CONFIGURATION..][..2], [0xe0, 0x55]);

    interrupt(&mut rig, &update, "flash.stm32f405", 16 << 10);
    boot(&mut rig, "stm32f405", &[]);
    rig.fails("t device info", 8, "waits for the rest of an update");
    rig.fails("t device update v1/update.img", 5, "only the interrupted update, of version 2");
    rig.ok(&update).says("runs version 2");
    rig.ok(&decrypt);
    rig.fails("t device update v1/update.img", 5, "older than the token's 2");
    rig.ok(&update).says("runs version 2");
}

/// The dongle has the same guard and handler. But when an exception's frame cannot be stacked,
/// Renode 1.16 pops one from address 0, where that board has flash, and then stops.
#[test]
#[ignore = "needs Renode"]
fn an_stm32_resets_when_its_stack_overflows() {
    let (mut rig, _) = built("stm32f405");
    // A program's first word is its stack pointer, and a handshake needs more than this leaves.
    let (mut program, manifest) = (rig.read("v1/program.bin"), rig.read("v1/manifest"));
    program[..4].copy_from_slice(&0x2000_4000_u32.to_le_bytes());
    let fields = &manifest[..manifest.len() - 32];
    rig.write("v1/manifest", [fields, &Sha256::digest(&program)].concat());
    rig.write("v1/program.bin", program);
    rig.ok("qcrypt sign --force -k update.key --format lms v1/manifest");
    rig.ok(&format!("'{}' pack v1", RUN.replace("m/run", "m/image")));
    boot(&mut rig, "stm32f405", &["--install", "v1/install.bin"]);
    // The watchdog would take longer than the host waits.
    for _ in 0..2 {
        rig.fails("qcrypt device info --device tty", 8, "it ended the link");
    }
}

#[test]
#[ignore = "needs Python"]
fn no_image_builds_without_a_fit_update_key() {
    let rig = Rig::unplugged();
    let build = format!("'{}' build nrf52840 --version 1 -o out", RUN.replace("m/run", "m/image"));
    rig.fails(&build, 2, "--update-key");
    for (algorithm, cause) in [("hss-h5-h5-w4", "one LMS tree"), ("hss-h5-w2", "do not fit")] {
        rig.ok(&format!("qcrypt keygen --alg {algorithm} -o {algorithm}.key"));
        rig.fails(&format!("{build} --update-key {algorithm}.pub"), 1, cause);
    }
    assert!(!rig.path("out").exists());
}
