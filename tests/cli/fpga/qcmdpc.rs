//! The designs `qcmdpc-light` and `qcmdpc-fast`.

use super::Board;
use crate::sandbox::noise;

const SET: &str = "qcmdpc-mceliece-80";
const R: u64 = 4801;

#[test]
#[ignore = "needs Verilator"]
fn the_light_design_encrypts_and_decrypts_in_the_papers_cycles() {
    let board = Board::new("qcmdpc-light");
    let (encap, decap) = round_trip(&board, SET);
    // The work leaves out the error's 302 words, which are added at five cycles each.
    assert!(encap + 5 * 302 <= 735_158, "{encap} cycles");
    // The syndrome and every iteration take a sweep each, and 84 errors need two or more.
    const SWEEP: u64 = R * 160;
    const { assert!(SWEEP <= 1_474_511) };
    assert!(decap >= 3 * SWEEP && decap % SWEEP == 158, "{decap} cycles");
}

#[test]
#[ignore = "needs Verilator"]
fn slow_the_light_design_rejects_as_software_does_when_it_shuffles() {
    let (_, [_, _, undecodable]) = Board::new("qcmdpc-light Shuffle=1").agrees_with_software(SET);
    assert_eq!(undecodable / (R * 273), 27, "three attempts, of nine sweeps each");
}

#[test]
#[ignore = "needs Verilator"]
fn the_fast_design_agrees_with_software_and_bounds_its_work() {
    let board = Board::new("qcmdpc-fast");
    let (encap, [_, _, undecodable]) = board.agrees_with_software(SET);
    assert_eq!((encap, undecodable / R), (R, 27));

    board.write("f", noise(1000));
    board.ok("d --allow-weak encrypt -r a.pub f >f.out");
    board.ok("d --allow-weak decrypt -i a.key f.out | cmp - f");
    board.fails("d encrypt -r a.pub -o f.qc f", 5, "--allow-weak");
    board.ok("qcrypt keygen -o b.key");
    board.fails("d encrypt -r b.pub -o f.qc f", 8, "qcmdpc-fast does not offer").says(SET);
}

#[test]
#[ignore = "needs Verilator"]
fn slow_the_parallel_decoder_averages_the_papers_cycles() {
    // The mean is seven standard errors below the bound.
    const TRIALS: u64 = 400;
    let board = Board::new("qcmdpc-fast");
    let mean = (0..TRIALS).map(|_| round_trip(&board, SET).1).sum::<u64>() / TRIALS;
    println!("{mean} cycles on average");
    assert!(mean <= 17_000, "{mean} cycles");
}

#[test]
#[ignore = "needs Verilator"]
fn slow_the_other_forms_agree_with_software() {
    Board::new("qcmdpc-fast Parallel=0").agrees_with_software(SET);
    round_trip(&Board::new("qcmdpc-light R=9857 W=142 T=134"), "qcmdpc-mceliece-128");
}

#[test]
#[ignore = "needs Verilator"]
fn slow_faults_planted_in_the_rtl_are_caught() {
    let carry = ("qcmdpc-light/rtl/qcmdpc_light_encoder.sv", "below} >> TopBit + 1", "below}");
    let sum = ("qcmdpc-light/rtl/qcmdpc_light_decoder.sv", "= syndrome_q ^ (", "= syndrome_q | (");
    Board::faulty("qcmdpc-light", &[carry, sum]).is_found_faulty(SET);
    let sum = ("qcmdpc-fast/rtl/qcmdpc_fast_encoder.sv", "sum ^= key_q", "sum |= key_q");
    let flip = ("qcmdpc-fast/rtl/qcmdpc_fast_decoder.sv", "^= divided(h1_q)", "^= h1_q");
    Board::faulty("qcmdpc-fast", &[sum, flip]).is_found_faulty(SET);
}

/// Has the device do both halves with a new key. Returns the cycles of each.
fn round_trip(board: &Board, name: &str) -> (u64, u64) {
    let encap = board.encapsulate(name);
    let decap = board.cycles(
        "d --allow-weak kem decap -i a.key --ciphertext sound --secret got --force --json
         cmp got ss",
    );
    (encap, decap)
}
