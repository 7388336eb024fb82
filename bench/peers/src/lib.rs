//! Interleaved timing: a machine's speed drifts, so only ratios from one run mean anything.

use std::hint::black_box;
use std::time::Instant;

use qcrypt_core::Backend;

/// Runs both sides in turn `rounds` times, and prints a table row: their medians in microseconds,
/// and the peer's over ours.
pub fn compare<A, B>(
    work: &str,
    peer_name: &str,
    rounds: usize,
    mut ours: impl FnMut() -> A,
    mut peer: impl FnMut() -> B,
) {
    let (ours, peer): (Vec<f64>, Vec<f64>) =
        (0..rounds).map(|_| (micros(&mut ours), micros(&mut peer))).unzip();
    let (ours, peer) = (median(ours), median(peer));
    println!("| {work} | {peer_name} | {ours:.1} | {peer:.1} | {:.2} |", peer / ours);
}

/// The AVX2 backend, if a faster one would otherwise keep it from being timed.
pub fn avx2_alone() -> Option<Backend> {
    Backend::available().find(|backend| backend.name() == "avx2" && *backend != Backend::fastest())
}

/// Fills `bytes` from the operating system, as the peers do inside their timed calls.
pub fn random(bytes: &mut [u8]) {
    getrandom::fill(bytes).expect("the operating system supplies randomness");
}

fn micros<T>(operation: &mut impl FnMut() -> T) -> f64 {
    let start = Instant::now();
    black_box(operation());
    start.elapsed().as_secs_f64() * 1e6
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
