//! Every backend against a model that holds one coefficient in each byte.

use std::vec;
use std::vec::Vec;

use shake::{ExtendableOutput, Shake128, Shake128Reader, Update, XofReader};

use super::{Decoder, Ring, Threshold, sample_positions};
use crate::Backend;
use crate::kem::bike::Level;

#[test]
fn bytes_round_trip() {
    for (ring, mut random) in rings() {
        let element = pack(ring, &random.bits(ring.r()));
        let (mut stored, mut streamed) = (vec![0xff; ring.bytes()], Vec::new());
        ring.store(&mut stored, &element);
        ring.stream(&element, |piece| streamed.extend_from_slice(piece));
        assert_eq!(stored, streamed);
        assert!(ring.has_zero_padding(&stored).reveal());

        stored[ring.bytes() - 1] |= 1 << (ring.r() % 8);
        assert!(!ring.has_zero_padding(&stored).reveal());
        let mut loaded = dirty(ring.words());
        ring.load(&mut loaded, &stored);
        assert_eq!(loaded, element, "{ring:?}");
    }
}

#[test]
fn dense_products_match_the_model() {
    for (ring, mut random) in rings() {
        let all_ones = vec![1; ring.r()];
        for (a, b) in [(random.bits(ring.r()), random.bits(ring.r())), (all_ones.clone(), all_ones)]
        {
            let expected = pack(ring, &product(&a, &b));
            for backend in Backend::available() {
                let mut element = pack(ring, &a);
                ring.multiply(
                    backend,
                    &mut element,
                    &pack(ring, &b),
                    &mut dirty(ring.multiply_scratch()),
                );
                assert_eq!(element, expected, "{ring:?} on {}", backend.name());
            }
        }
    }
}

/// Too long for the model of bytes: every remainder by three in 256-bit and 512-bit lanes, for one
/// step of Toom's method and for two, and a length at which the scratch runs out for a third.
#[test]
fn long_dense_products_match_sparse_ones() {
    for lanes in [63, 64, 65, 66, 128, 130, 132, 190, 226, 700] {
        let (ring, mut random) = (Ring::new(256 * lanes - 1), Random::new(lanes));
        let dense = pack(ring, &random.bits(ring.r()));
        let mut positions = random.positions(2 * lanes.min(100), ring.r() - 1);
        positions.push(ring.r() as u32 - 1);
        let (mut expected, mut scratch) = (dense.clone(), dirty(ring.multiply_sparse_scratch()));
        ring.multiply_sparse(&mut expected, &positions, &mut scratch);
        let (sparse, mut scratch) =
            (pack(ring, &ones_at(&positions, ring.r())), dirty(ring.multiply_scratch()));
        for backend in Backend::available() {
            for (mut element, factor) in [(dense.clone(), &sparse), (sparse.clone(), &dense)] {
                ring.multiply(backend, &mut element, factor, &mut scratch);
                assert!(element == expected, "{ring:?} on {}", backend.name());
            }
        }
    }
}

#[test]
fn every_rotation_matches_the_model() {
    for (ring, mut random) in rings() {
        let bits = random.bits(ring.r());
        // With a key of one bit, one round of decoding divides by a power of x.
        let threshold = Threshold::new(0.0, 0.5, 0);
        let divider = Decoder { ring, blocks: 1, block_weight: 1, rounds: 1, threshold };
        let (packed, mut scratch) = (pack(ring, &bits), dirty(divider.scratch()));
        // Larger rings take every 37th power, which still meets every lane and every bit shift.
        let step = if ring.r() < 600 { 1 } else { 37 };
        for power in (0..ring.r()).step_by(step).chain([ring.r() - 1]) {
            let mut rotated = bits.clone();
            rotated.rotate_right(power);
            let (expected, mut element) = (pack(ring, &rotated), packed.clone());
            ring.multiply_sparse(&mut element, &[power as u32], &mut scratch);
            assert_eq!(element, expected, "x^{power} in {ring:?}");

            let mut key = vec![0; ring.bytes()];
            key[power / 8] = 1 << (power % 8);
            for backend in Backend::available() {
                let syndrome = &mut expected.clone();
                let _ = divider.decode(backend, &mut element, syndrome, &key, &mut scratch);
                assert_eq!(element, packed, "x^-{power} in {ring:?} on {}", backend.name());
            }
        }
    }
}

#[test]
fn sparse_products_match_the_model() {
    for (ring, mut random) in rings() {
        let (bits, positions) =
            (random.bits(ring.r()), random.positions(ring.r().min(9), ring.r()));
        let expected = pack(ring, &product(&ones_at(&positions, ring.r()), &bits));
        let mut element = pack(ring, &bits);
        ring.multiply_sparse(&mut element, &positions, &mut dirty(ring.multiply_sparse_scratch()));
        assert_eq!(element, expected, "{ring:?}");
    }
}

#[test]
fn positions_expand_and_are_listed_again() {
    for (ring, mut random) in rings() {
        let r = ring.r() as u32;
        let mut positions = random.positions(ring.r().min(70), 3 * ring.r());
        positions.extend([0, r - 1, r, 2 * r - 1, 2 * r, 3 * r - 1]);
        positions.sort_unstable();
        positions.dedup();
        for backend in Backend::available() {
            let mut blocks = dirty(3 * ring.words());
            ring.expand(backend, &mut blocks, &positions);
            assert_eq!(blocks, pack(ring, &ones_at(&positions, 3 * ring.r())), "{ring:?}");

            let first: Vec<u32> = positions.iter().copied().filter(|&p| p < r).collect();
            let (mut listed, mut scratch) =
                (dirty(first.len()), dirty(Ring::support_scratch(first.len())));
            ring.support(backend, &mut listed, &blocks[..ring.words()], &mut scratch);
            assert_eq!(listed, first, "{ring:?} on {}", backend.name());
        }
    }
}

#[test]
fn samples_stay_distinct_when_draws_collide() {
    for word in [0, 1 << 31, u32::MAX] {
        let mut positions = [0; 20];
        sample_positions(&mut positions, 23, || word);
        assert_eq!(ones_at(&positions, 23).iter().sum::<u8>(), 20);
    }
}

#[test]
fn exactly_the_units_are_inverted() {
    // 2 is primitive modulo some of these primes. Modulo 7, 31 and 127 odd non-units abound.
    let mut odd_non_units = 0;
    for r in [3, 7, 31, 37, 127, 131, 257, 509, 521, 1031, 3079, 4801] {
        let (ring, mut random) = (Ring::new(r), Random::new(r));
        let samples = (0..if r < 200 { 40 } else { 4 }).map(|_| random.bits(r));
        for bits in samples.chain([vec![0; r], vec![1; r], ones_at(&[0], r)]) {
            let is_unit = is_unit(&bits);
            odd_non_units += usize::from(!is_unit && bits.contains(&0) && weight(&bits) % 2 == 1);
            for backend in Backend::available() {
                let (mut inverse, mut scratch) =
                    (dirty(ring.words()), dirty(ring.invert_scratch()));
                let found = ring.invert(backend, &mut inverse, &pack(ring, &bits), &mut scratch);
                assert_eq!(found.reveal(), is_unit, "{ring:?} on {}", backend.name());
                assert_eq!(product(&unpack(ring, &inverse), &bits) == ones_at(&[0], r), is_unit);
            }
        }
    }
    assert!(odd_non_units > 10);
}

#[test]
fn thresholds_match_floating_point_at_every_weight() {
    for (level, line) in [
        (Level::L1, (0.006254868353074983, 11.101432337243956, 3)),
        (Level::L3, (0.004533882596007288, 13.282669604666431, 5)),
        (Level::L5, (0.0036083738659016262, 15.430866686308178, 6)),
    ] {
        let Decoder { ring, block_weight, threshold, .. } = level.decoder();
        for (round, weight) in (0..7).flat_map(|round| (0..=ring.r()).map(move |s| (round, s))) {
            for (first, now) in [(weight, 0), (0, weight)] {
                let fixed = threshold.at(round, block_weight, first as u32, now as u32);
                assert_eq!(fixed as usize, model_threshold(line, round, block_weight, first, now));
            }
        }
    }
}

#[test]
fn decoding_matches_the_model_whether_or_not_it_succeeds() {
    let mut outcomes = [0; 2];
    // Block weights cover each remainder modulo 4; the last line is above any possible count.
    for (r, blocks, block_weight, intercept) in [
        (257, 2, 1, 1.01),
        (509, 2, 14, 6.01),
        (1023, 3, 15, 6.01),
        (1025, 4, 16, 7.01),
        (4801, 2, 45, 14.01),
        (3593, 3, 51, 17.01),
        (3079, 4, 55, 19.01),
        (511, 2, 7, 8.01),
    ] {
        let (ring, mut random, line) = (Ring::new(r), Random::new(r), (0.0061803, intercept, 1));
        let threshold = Threshold::new(line.0, line.1, line.2);
        let decoder = Decoder { ring, blocks, block_weight, rounds: 7, threshold };
        let key: Vec<_> =
            (0..blocks).map(|_| ones_at(&random.positions(block_weight, r), r)).collect();
        let mut encoded = vec![0; blocks * ring.bytes()];
        for (encoded, block) in encoded.chunks_mut(ring.bytes()).zip(&key) {
            ring.store(encoded, &pack(ring, block));
        }
        for errors in [r / 200, r / 70, r / 20] {
            let error = ones_at(&random.positions(errors, blocks * r), blocks * r);
            let first = syndrome(&key, &error);
            let (found, left) = model_decode(line, &key, &first);
            outcomes[usize::from(found == error)] += 1;
            for backend in Backend::available() {
                let (mut error, mut syndrome) = (dirty(blocks * ring.words()), pack(ring, &first));
                let mut scratch = dirty(decoder.scratch());
                let decoded =
                    decoder.decode(backend, &mut error, &mut syndrome, &encoded, &mut scratch);
                assert!((error, syndrome) == (pack(ring, &found), pack(ring, &left)), "{ring:?}");
                assert_eq!(decoded.reveal(), weight(&left) == 0);
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count >= 6), "{outcomes:?}");
}

/// Sizes on both sides of each word and lane boundary, and of each change in Karatsuba's splits.
fn rings() -> impl Iterator<Item = (Ring, Random)> {
    let boundaries = [8, 32, 64, 96].into_iter().chain((1..=26).map(|lanes| 128 * lanes));
    let sizes = boundaries.chain([4096, 4352, 8192]).flat_map(|bits| [bits - 1, bits + 1]);
    sizes.chain([3, 12_323]).map(|r| (Ring::new(r), Random::new(r)))
}

struct Random(Shake128Reader);

impl Random {
    fn new(seed: usize) -> Self {
        Self(Shake128::default().chain((seed as u64).to_le_bytes()).finalize_xof())
    }

    fn bits(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        self.0.read(&mut bytes);
        bytes.iter().map(|byte| byte & 1).collect()
    }

    fn positions(&mut self, count: usize, bound: usize) -> Vec<u32> {
        let (mut positions, mut word) = (vec![0; count], [0; 4]);
        sample_positions(&mut positions, bound, || {
            self.0.read(&mut word);
            u32::from_le_bytes(word)
        });
        positions
    }
}

fn dirty(words: usize) -> Vec<u32> {
    vec![0xdead_beef; words]
}

/// Packs one or more elements in a row.
fn pack(ring: Ring, bits: &[u8]) -> Vec<u32> {
    let mut words = vec![0; bits.len() / ring.r() * ring.words()];
    for (words, bits) in words.chunks_mut(ring.words()).zip(bits.chunks(ring.r())) {
        bits.iter().enumerate().for_each(|(i, &bit)| words[i / 32] |= u32::from(bit) << (i % 32));
    }
    words
}

fn unpack(ring: Ring, words: &[u32]) -> Vec<u8> {
    (0..ring.r()).map(|i| (words[i / 32] >> (i % 32)) as u8 & 1).collect()
}

fn ones_at(positions: &[u32], len: usize) -> Vec<u8> {
    let mut bits = vec![0; len];
    positions.iter().for_each(|&position| bits[position as usize] = 1);
    bits
}

fn ones(bits: &[u8]) -> impl Iterator<Item = usize> {
    (0..bits.len()).filter(|&i| bits[i] == 1)
}

fn weight(bits: &[u8]) -> usize {
    ones(bits).count()
}

fn xor(sum: &mut [u8], term: &[u8]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum ^= term);
}

fn product(a: &[u8], b: &[u8]) -> Vec<u8> {
    let (mut sum, twice) = (vec![0; a.len()], b.repeat(2));
    ones(a).for_each(|power| xor(&mut sum, &twice[a.len() - power..]));
    sum
}

/// Euclid's algorithm on the element and x^r - 1.
fn is_unit(bits: &[u8]) -> bool {
    let degree = |bits: &[u8]| bits.iter().rposition(|&bit| bit == 1);
    let (mut a, mut b) = (ones_at(&[0, bits.len() as u32], bits.len() + 1), bits.to_vec());
    while let Some(divisor) = degree(&b) {
        while let Some(shift) = degree(&a).and_then(|degree| degree.checked_sub(divisor)) {
            xor(&mut a[shift..], &b);
        }
        (a, b) = (b, a);
    }
    degree(&a) == Some(0)
}

fn syndrome(key: &[Vec<u8>], error: &[u8]) -> Vec<u8> {
    let mut sum = vec![0; key[0].len()];
    key.iter().zip(error.chunks(sum.len())).for_each(|(h, e)| xor(&mut sum, &product(h, e)));
    sum
}

fn model_threshold(
    (a, b, delta): (f64, f64, u32),
    round: usize,
    d: usize,
    first: usize,
    now: usize,
) -> usize {
    let (f, m) = (a * first as f64 + b, (d + 1) as f64 / 2.0);
    let floor = [f, (2.0 * f + m) / 3.0, (f + 2.0 * m) / 3.0, m, m, m, m][round] + f64::from(delta);
    floor.max(a * now as f64 + b).ceil() as usize
}

/// The error found and the syndrome left.
fn model_decode(line: (f64, f64, u32), key: &[Vec<u8>], first: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let r = first.len();
    let (mut error, mut left) = (vec![0; key.len() * r], first.to_vec());
    for round in 0..7 {
        let threshold = model_threshold(line, round, weight(&key[0]), weight(first), weight(&left));
        for (error, block) in error.chunks_mut(r).zip(key) {
            let support: Vec<usize> = ones(block).collect();
            for (j, bit) in error.iter_mut().enumerate() {
                let unsatisfied = support.iter().filter(|&p| left[(j + p) % r] == 1).count();
                *bit ^= u8::from(unsatisfied >= threshold);
            }
        }
        left = syndrome(key, &error);
        xor(&mut left, first);
    }
    (error, left)
}
