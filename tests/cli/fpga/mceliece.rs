//! The Classic McEliece designs. Tests named `slow_` run with `.ci/fpga --slow`.

#[path = "../../../crates/core/tests/conformance/nist.rs"]
mod nist;

use qcrypt_core::Backend;
use qcrypt_core::registry::STANDARD;
use sha2::{Digest, Sha256};

use super::Board;
use crate::paper::drop_seed;
use crate::sandbox::noise;

const SMALL: &str = "mceliece348864";
const SMALL_DIGEST: &str = "6f0f50626df15ce403c0c1d5f91648245282afebcac90e5db3595ce9b20b1817";
const LARGE: &str = "mceliece6960119";
const LARGE_DIGEST: &str = "8feea532732502134b7965fd495e6618b09f0b4747c2d94b29a85a90a0b6cc8a";

#[test]
#[ignore = "needs Verilator"]
fn the_small_design_gives_the_known_answers() {
    check_known_answers(&Board::new(SMALL), SMALL, SMALL_DIGEST);
}

#[test]
#[ignore = "needs Verilator"]
fn slow_the_large_design_gives_the_known_answers_in_the_papers_cycles() {
    let [keygen, encap, decap] = check_known_answers(&Board::new(LARGE), LARGE, LARGE_DIGEST);
    assert!(keygen <= 966_400 && decap <= 17_055, "{keygen} and {decap} cycles");
    assert_eq!(encap, 13 * 119, "a cycle for each row of the key");
}

#[test]
#[ignore = "needs Verilator"]
fn slow_the_other_forms_give_the_known_answers() {
    for form in [0, 1] {
        check_known_answers(&Board::new(&format!("{SMALL} Form={form}")), SMALL, SMALL_DIGEST);
    }
}

#[test]
#[ignore = "needs Verilator"]
fn a_key_from_the_device_is_the_key_of_its_seed_and_opens_files() {
    let board = Board::new(SMALL);
    board.write("f", noise(1000));
    // A random key can need twenty attempts, and each takes minutes on a netlist. This one needs two.
    board.build_preload("frozen/fixed_randomness.c", "-DKEY_NUMBER=6");
    let fixed = "LD_PRELOAD=../fixed_randomness.so";
    let keygen = "keygen --alg mceliece348864 --json -o";
    let report = board.json(&format!("{fixed} d {keygen} a.key"));
    let bytes_per_attempt = 4 * 4096 + 2 * 64;
    assert_eq!(report["device"]["payload_bytes"], 2 * bytes_per_attempt);
    board.ok(&format!("{fixed} qcrypt {keygen} s.key; cmp a.key s.key; cmp a.pub s.pub"));
    board.ok("
        qcrypt key public a.key | cmp - a.pub
        qcrypt key status a.key | grep 'has seed: *yes'
        qcrypt keygen --alg mceliece348864f -o b.key
        d encrypt -r b.pub f | qcrypt decrypt -i b.key | cmp - f
        qcrypt encrypt -r b.pub -r a.pub f | d decrypt -i a.key | cmp - f");
}

#[test]
#[ignore = "needs Verilator"]
fn slow_the_large_design_serves_its_hybrid_and_confirmed_sets() {
    let board = Board::new(LARGE);
    board.write("f", noise(1000));
    for name in ["mceliece6960119-xwing", "mceliece6960119pcf"] {
        board.fails(&format!("d keygen --alg {name} -o a.key"), 8, "does not offer keygen with");
        board.ok(&format!(
            "qcrypt keygen --alg {name} -o a.key; d encrypt -r a.pub -o f.qc f
             qcrypt decrypt -i a.key f.qc | cmp - f; d decrypt -i a.key f.qc | cmp - f"
        ));
        check_rejection(&board);
        board.ok("rm a.* f.qc");
    }
    board.ok("d keygen --alg mceliece6960119pc -o a.key; qcrypt key public a.key | cmp - a.pub");
}

#[test]
#[ignore = "needs Verilator"]
fn every_key_and_ciphertext_takes_the_same_cycles_and_gives_the_software_secret() {
    let board = Board::new(SMALL);
    let counts = [(); 2].map(|()| {
        board.ok("rm -f a.*; qcrypt keygen --alg mceliece348864f -o a.key");
        check_rejection(&board)
    });
    assert_eq!(counts[0], counts[1]);
}

#[test]
#[ignore = "needs Verilator"]
fn what_the_design_lacks_is_refused_with_what_it_offers() {
    let board = Board::new(SMALL);
    board.ok("d device info").prints("accelerator").prints("mceliece348864f");
    board.ok("qcrypt keygen -o b.key; qcrypt encrypt -r b.pub -o f.qc b.pub");
    for command in [
        "keygen --alg mceliece348864f -o a.key",
        "keygen --alg mceliece6960119-xwing -o a.key",
        "keygen --sign -o a.key",
        "encrypt -r b.pub -o a.qc b.pub",
        "decrypt -i b.key f.qc",
        "decrypt -i device:0 f.qc",
    ] {
        board
            .fails(&format!("d {command}"), 8, "does not offer")
            .says("keygen with mceliece348864;");
    }
    board.ok("! ls a.*");
}

#[test]
#[ignore = "needs Verilator"]
fn line_faults_and_a_killed_host_are_survived() {
    let board = Board::new("mceliece348864 --drop 0.0003 --corrupt 0.0003");
    board.ok(r#"
        qcrypt keygen --alg mceliece348864f -o a.key; mkfifo trace
        qcrypt $line --trace kem encap -r a.pub --ciphertext lost --secret gone 2>trace &
        exec 3<trace; grep -qm 5 '> Write' <&3; kill -KILL $!; wait $! || [ ! -e lost ]
        qcrypt kem encap -r a.pub --ciphertext ct --secret ss
        for turn in 1 2 3; do d kem decap -i a.key --ciphertext ct --secret - --trace | cmp - ss; done"#)
        .says("no answer; repeating");
}

#[test]
#[ignore = "needs Verilator"]
fn slow_faults_planted_in_the_rtl_are_caught() {
    let board = Board::faulty(
        SMALL,
        &[
            ("mceliece/rtl/row_multiplier.sv", "word_i & error", "word_i | error"),
            ("mceliece/rtl/berlekamp_massey.sv", "order_q <= step_q >> 1", "order_q < step_q >> 1"),
            ("mceliece/rtl/mceliece_generator.sv", "key_row_q + 1'b1", "key_row_q"),
        ],
    );
    board.write("f", noise(1000));
    board.ok("qcrypt keygen --alg mceliece348864 -o a.key; qcrypt encrypt -r a.pub -o f.qc f");
    board.fails("d encrypt -r a.pub -o out.qc f", 8, "computed a wrong ciphertext");
    board.fails("d keygen --alg mceliece348864 -o out.key", 8, "computed a wrong key");
    board.run("d decrypt -i a.key -o out.txt f.qc").exits(4);
    board.ok("! ls out.*");
}

/// Rebuilds the first record of NIST's file, with the public key and the secret from the device.
/// Returns the cycles of one attempt at a key, of encapsulation and of decapsulation.
fn check_known_answers(board: &Board, name: &str, digest: &str) -> [u64; 3] {
    let kem = STANDARD.by_name(name).unwrap().unwrap().kem().unwrap();
    let seed = nist::record_seeds().next().unwrap();
    let mut generator = nist::Drbg::new(&seed);
    let (backend, random) = (Backend::fastest(), &mut |bytes: &mut [u8]| generator.fill(bytes));
    let [mut public_key, mut private_key, mut ciphertext] =
        [kem.public_key_len(), kem.private_key_len(), kem.ciphertext_len()].map(|len| vec![0; len]);
    let mut workspace = vec![0; kem.workspace_words()];
    kem.generate(backend, random, &mut workspace, &mut public_key, &mut private_key);
    kem.encapsulate(backend, &public_key, random, &mut ciphertext).unwrap();

    board.ok(&format!("qcrypt keygen --alg {name} --format der -o other.key"));
    drop_seed(board, "other.key");
    let file = board.read("other.key");
    board.write("a.key", [&file[..file.len() - private_key.len()], &private_key].concat());
    board.write("ct", &ciphertext);
    let cycles = [
        "d key public --format raw -o pk a.key --json",
        "d kem encap -r <(qcrypt key public a.key) --ciphertext ct2 --secret ss2 --json",
        "d kem decap -i a.key --ciphertext ct --secret ss --json",
    ]
    .map(|command| board.cycles(command));
    board.ok("qcrypt kem decap -i a.key --ciphertext ct2 --secret - | cmp - ss2");

    let (public_key, secret) = (board.read("pk"), board.read("ss"));
    let record = nist::record(0, [&seed, &public_key, &private_key, &ciphertext, &secret]);
    assert_eq!(hex::encode(Sha256::digest(record)), digest);
    cycles
}

/// Decapsulates a sound ciphertext and some that do not decode. Returns the cycles that all take.
fn check_rejection(board: &Board) -> u64 {
    board.ok("qcrypt kem encap --force -r a.pub --ciphertext sound --secret ss");
    let len = board.read("sound").len();
    board.flip("sound", 0, "first");
    board.flip("sound", len - 1, "last");
    board.write("zeros", vec![0; len]);
    let counts = ["sound", "first", "last", "zeros"].map(|name| {
        let decap = format!("kem decap -i a.key --ciphertext {name} --force --secret");
        let cycles = board.cycles(&format!("d {decap} got --json; qcrypt {decap} - | cmp - got"));
        assert_eq!(board.read("got") == board.read("ss"), name == "sound");
        cycles
    });
    assert_eq!(counts, [counts[0]; 4]);
    counts[0]
}
