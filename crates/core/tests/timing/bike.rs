//! BIKE, and its kernels alone, where a small leak shows best.

use std::hint::black_box;

use qcrypt_core::kem::bike::{self, Level};
use qcrypt_core::kem::mdpc::Decoder;

use crate::{Classes, LIMIT, Random, avx512};

const LEVELS: [Level; 2] = [Level::L1, Level::L3];
/// The planted leak gets no more runs to show itself than a real one would.
const DECAPSULATIONS: usize = 100_000;

#[test]
#[ignore = "statistical"]
fn key_generation() {
    for level in LEVELS {
        let (mut public_key, mut private_key) = key_pair(level, 0);
        let (backend, name) = (avx512(), format!("BIKE {level:?} key generation"));
        Classes { fixed: &[0; 64], draw: &mut Random::fill }.assert_alike(&name, 20_000, |seed| {
            let seed = seed.as_array().unwrap();
            bike::generate(level, backend, seed, &mut public_key, &mut private_key);
        });
    }
}

#[test]
#[ignore = "statistical"]
fn encapsulation() {
    for level in LEVELS {
        let (public_key, mut ciphertext) = (key_pair(level, 0).0, vec![0; level.ciphertext_len()]);
        let (backend, name) = (avx512(), format!("BIKE {level:?} encapsulation"));
        Classes { fixed: &[0; 32], draw: &mut Random::fill }.assert_alike(&name, 100_000, |m| {
            bike::encapsulate(level, backend, &public_key, m.as_array().unwrap(), &mut ciphertext)
        });
    }
}

/// The other keys also fail to decode, so this compares acceptance with rejection too.
#[test]
#[ignore = "statistical"]
fn decapsulation() {
    for level in LEVELS {
        let (keys, ciphertext) = keys_and_ciphertext(level);
        let (backend, name) = (avx512(), format!("BIKE {level:?} decapsulation"));
        let classes = Classes { fixed: &keys[0], draw: &mut |random, key| random.pick(&keys, key) };
        classes.assert_alike(&name, DECAPSULATIONS, |key| {
            bike::decapsulate(level, backend, key, &ciphertext).unwrap()
        });
    }
}

#[test]
#[ignore = "statistical"]
fn a_planted_secret_branch_is_caught() {
    let (backend, (keys, ciphertext)) = (avx512(), keys_and_ciphertext(Level::L1));
    let classes = Classes { fixed: &keys[0], draw: &mut |random, key| random.pick(&keys, key) };
    let comparison =
        classes.compare("BIKE L1 decapsulation, with a planted leak", DECAPSULATIONS, |key| {
            // The tempting way to list a sparse key's ones: skip its empty bytes.
            key.iter().filter(|&&byte| byte != 0).for_each(|byte| _ = black_box(byte));
            bike::decapsulate(Level::L1, backend, key, &ciphertext).unwrap()
        });
    assert!(comparison.t.abs() > LIMIT);
}

#[test]
#[ignore = "statistical"]
fn dense_multiplication() {
    let (backend, ring) = (avx512(), Level::L1.decoder().ring);
    let (mut a, mut b) = (vec![0; ring.words()], vec![0; ring.words()]);
    let mut scratch = vec![0; ring.multiply_scratch()];
    // Not zeros, which speed up even a loop of XORs: see "What is not covered" in docs/security.md.
    let mut fixed = vec![0; 2 * ring.bytes()];
    Random::default().fill(&mut fixed);
    let classes = Classes { fixed: &fixed, draw: &mut Random::fill };
    classes.assert_alike("dense multiplication", 300_000, |both| {
        ring.load(&mut a, &both[..ring.bytes()]);
        ring.load(&mut b, &both[ring.bytes()..]);
        ring.multiply(backend, &mut a, &b, &mut scratch);
    });
}

#[test]
#[ignore = "statistical"]
fn rotation() {
    // With a key of one bit, a round of decoding is little more than a rotation.
    let decoder = Decoder { blocks: 1, block_weight: 1, rounds: 1, ..Level::L3.decoder() };
    let (backend, ring) = (avx512(), decoder.ring);
    let (mut error, mut syndrome) = (vec![0; ring.words()], vec![0; ring.words()]);
    let mut scratch = vec![0; decoder.scratch()];
    syndrome[..100].fill(0x1234_5678);
    let key = |power: usize, key: &mut [u8]| {
        key.fill(0);
        key[power / 8] = 1 << (power % 8);
    };
    let mut fixed = vec![0; ring.bytes()];
    key(0, &mut fixed);
    let mut draw = |random: &mut Random, drawn: &mut [u8]| key(random.below(ring.r()), drawn);
    Classes { fixed: &fixed, draw: &mut draw }.assert_alike("rotation", 1_000_000, |key| {
        let _ = black_box(decoder.decode(backend, &mut error, &mut syndrome, key, &mut scratch));
    });
}

fn key_pair(level: Level, number: u8) -> (Vec<u8>, Vec<u8>) {
    let mut keys = (vec![0; level.public_key_len()], vec![0; level.private_key_len()]);
    bike::generate(level, avx512(), &[number; 64], &mut keys.0, &mut keys.1);
    keys
}

/// Private keys, and a ciphertext for the first.
fn keys_and_ciphertext(level: Level) -> (Vec<Vec<u8>>, Vec<u8>) {
    let mut ciphertext = vec![0; level.ciphertext_len()];
    bike::encapsulate(level, avx512(), &key_pair(level, 0).0, &[1; 32], &mut ciphertext).unwrap();
    ((0..=u8::MAX).map(|number| key_pair(level, number).1).collect(), ciphertext)
}
