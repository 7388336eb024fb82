//! LMS with SHA-256 beside the `hbs-lms` crate, which hashes with the SHA extensions where there
//! are any. All runs on one thread, unless a row says otherwise.

use std::ops::Range;

use hbs_lms::{HssParameter, LmotsAlgorithm, LmsAlgorithm, Seed, Sha256_256};
use qcrypt_core::Backend;
use qcrypt_core::sign::merkle::{Family, Node, OneThread, Params, PublicKey, State, Workers};
use qcrypt_peers::{avx2_alone, compare, random};
use rayon::prelude::*;

const PEER: &str = "hbs-lms";
const MESSAGE: &[u8] = &[0x5a; 64];

/// A tree's height and Winternitz width.
#[derive(Clone, Copy)]
struct Set(u8, u8);

fn main() {
    let fastest = Backend::fastest();
    for (set, rounds) in [(Set(10, 4), 31), (Set(10, 8), 9), (Set(15, 4), 5), (Set(15, 8), 3)] {
        let key = compare_generation(set, rounds, fastest, "");
        compare_two_cores(set, rounds);
        compare_verification(set, key, fastest, "");
    }
    compare_signing(Set(15, 4));
    if let Some(avx2) = avx2_alone() {
        let key = compare_generation(Set(10, 4), 31, avx2, ", AVX2 alone");
        compare_verification(Set(10, 4), key, avx2, ", AVX2 alone");
    }
}

/// Returns the last key that qcrypt made.
fn compare_generation(set: Set, rounds: usize, backend: Backend, suffix: &str) -> Vec<u8> {
    let mut key = Vec::new();
    let ours = || key = generate(set, backend, &mut OneThread);
    compare(&set.work("key generation", suffix), PEER, rounds, ours, || Peer::generate(set, 0));
    key
}

fn compare_two_cores(set: Set, rounds: usize) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    compare(
        &set.work("key generation", ", two cores"),
        "qcrypt on one core",
        rounds,
        || pool.install(|| generate(set, Backend::fastest(), &mut Pool)),
        || generate(set, Backend::fastest(), &mut OneThread),
    );
}

/// The work depends on the digits signed, so both sides go through the same many signatures.
fn compare_verification(set: Set, mut stored: Vec<u8>, backend: Backend, suffix: &str) {
    let signatures: Vec<_> = (0..101).map(|_| sign(&mut stored)).collect();
    let key = State::load(&mut stored, backend).unwrap().public_key();
    let key = key.as_bytes();
    let (mut ours, mut theirs) = (signatures.iter().cycle(), signatures.iter().cycle());
    compare(
        &set.work("verification", suffix),
        PEER,
        1010,
        || {
            let key = PublicKey::parse(Family::Hss, key).unwrap();
            key.verify(MESSAGE, ours.next().unwrap(), backend).unwrap()
        },
        || hbs_lms::verify::<Sha256_256>(MESSAGE, theirs.next().unwrap(), key).unwrap(),
    );
}

/// qcrypt loads the stored state, reserves a leaf, signs and verifies. `hbs-lms` loads its key and
/// signs. It recomputes what its auxiliary data does not hold, so it runs with several sizes of
/// that; qcrypt's whole H15 state is under 4 KiB.
fn compare_signing(set: Set) {
    let mut ours = generate(set, Backend::fastest(), &mut OneThread);
    for kib in [4, 11, 100] {
        let mut peer = Peer::generate(set, kib << 10);
        let peer_name = format!("{PEER} with {kib} KiB of auxiliary data");
        compare(&set.work("signature", ""), &peer_name, 64, || sign(&mut ours), || peer.sign());
    }
}

impl Set {
    fn work(self, operation: &str, suffix: &str) -> String {
        format!("LMS H{} W{} {operation}{suffix}", self.0, self.1)
    }
}

/// Spreads leaves over the current thread pool, as the command does.
struct Pool;

impl Workers for Pool {
    fn run(
        &mut self,
        leaves: Range<u32>,
        compute: &(dyn Fn(u32) -> Node + Sync),
        collect: &mut dyn FnMut(Node),
    ) {
        leaves.into_par_iter().map(compute).collect::<Vec<_>>().into_iter().for_each(collect);
    }
}

fn generate(Set(height, width): Set, backend: Backend, workers: &mut dyn Workers) -> Vec<u8> {
    let params: Params = format!("hss-h{height}-w{width}").parse().unwrap();
    let (mut seed, mut state) = (vec![0; params.seed_len()], vec![0; params.state_len()]);
    random(&mut seed);
    State::generate(params, &seed, &mut state, backend, workers).unwrap();
    state
}

fn sign(stored: &mut [u8]) -> Vec<u8> {
    let mut state = State::load(stored, Backend::fastest()).unwrap();
    let mut signature = vec![0; state.params().signature_len()];
    let mut ticket = state.reserve(&mut signature).unwrap();
    ticket.update(MESSAGE);
    ticket.sign().unwrap();
    signature
}

struct Peer {
    private: Vec<u8>,
    auxiliary: Vec<u8>,
}

impl Peer {
    fn generate(Set(height, width): Set, auxiliary_len: usize) -> Self {
        let mut seed = Seed::default();
        random(seed.as_mut_slice());
        let height = if height == 10 { LmsAlgorithm::LmsH10 } else { LmsAlgorithm::LmsH15 };
        let width = if width == 4 { LmotsAlgorithm::LmotsW4 } else { LmotsAlgorithm::LmotsW8 };
        let parameters = [HssParameter::<Sha256_256>::new(width, height)];
        let mut space = vec![0; auxiliary_len];
        let mut auxiliary = &mut space[..];
        let given = (auxiliary_len > 0).then_some(&mut auxiliary);
        let (private, _) = hbs_lms::keygen(&parameters, &seed, given).unwrap();
        Self { private: private.as_slice().to_vec(), auxiliary: auxiliary.to_vec() }
    }

    fn sign(&mut self) -> Vec<u8> {
        let loaded = self.private.clone();
        let mut store = |next: &[u8]| {
            self.private.copy_from_slice(next);
            Ok(())
        };
        let auxiliary = Some(&mut &mut self.auxiliary[..]);
        let signature = hbs_lms::sign::<Sha256_256>(MESSAGE, &loaded, &mut store, auxiliary);
        signature.unwrap().as_ref().to_vec()
    }
}
