//! States through their whole lives, reloaded for every operation.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use qcrypt_core::Backend;
use qcrypt_core::sign::merkle::{Error, Node, OneThread, Params, Progress, State, Workers};
use sha2::{Digest, Sha256};

use super::Key;

/// Remembers what every one-time key of one public key has signed.
#[derive(Default)]
struct Audit(HashMap<([u8; 16], u32), Node>);

impl Audit {
    /// Signs a message never signed before, checks all that should follow, and returns the index.
    fn sign(&mut self, key: &mut Key) -> u64 {
        let state = key.state();
        let (index, remaining, progress) = (state.index(), state.remaining(), state.progress());
        let message = self.0.len().to_be_bytes();
        let signature = key.sign(&message).unwrap();
        let verified = key.public().verify(&message, &signature, key.backend).unwrap();
        assert_eq!(verified.index(), Some(index));
        for used in verified.leaves() {
            let first = self.0.entry((used.tree, used.leaf)).or_insert(used.digest);
            assert_eq!(*first, used.digest, "level {} reused a leaf at {index}", used.level);
        }
        assert_eq!(key.state().remaining(), remaining - 1);
        assert!(key.state().progress() > progress);
        index
    }

    fn exhaust(&mut self, key: &mut Key) -> Vec<u64> {
        let indexes = (0..key.state().remaining()).map(|_| self.sign(key)).collect();
        assert_eq!(key.sign(b"one more"), Err(Error::Exhausted));
        assert_eq!(key.state().index(), key.state().end());
        indexes
    }
}

/// Gives a changed state the checksum that matches it.
fn reseal(state: &mut [u8]) {
    let (body, checksum) = state.split_at_mut(state.len() - 32);
    checksum.copy_from_slice(&Sha256::digest(body));
}

struct Counting(u64);

impl Workers for Counting {
    fn run(
        &mut self,
        leaves: Range<u32>,
        compute: &(dyn Fn(u32) -> Node + Sync),
        collect: &mut dyn FnMut(Node),
    ) {
        self.0 += leaves.len() as u64;
        OneThread.run(leaves, compute, collect);
    }
}

#[test]
fn keys_sign_to_exhaustion() {
    for name in ["hss-h5-w8-shake256", "hss-h10-w2", "hss-h5-h5-w4", "xmss-sha2-10-192"] {
        let mut key = Key::new(name);
        let capacity = key.state().params().capacity();
        assert!(Audit::default().exhaust(&mut key).into_iter().eq(0..capacity), "{name}");
    }
}

#[test]
#[ignore = "makes 32,768 signatures"]
fn slow_three_levels_sign_to_exhaustion() {
    let indexes = Audit::default().exhaust(&mut Key::new("hss-h5-h5-h5-w2-sha256-192"));
    assert!(indexes.into_iter().eq(0..1 << 15));
}

#[test]
fn signing_crosses_the_boundaries_of_every_level() {
    for name in ["hss-h5-h5-h5-w2", "hss-h10-h5-h10-w2-sha256-192", "xmssmt-sha2-40-8-192"] {
        let (mut key, mut audit) = (Key::new(name), Audit::default());
        let capacity = key.state().params().capacity();
        for boundary in (10..capacity.ilog2()).step_by(5).map(|height| 1 << height) {
            key.advance(boundary - 35).unwrap();
            (boundary - 35..boundary + 35)
                .for_each(|index| assert_eq!(audit.sign(&mut key), index));
        }
        key.advance(capacity - 35).unwrap();
        assert_eq!(audit.exhaust(&mut key).len(), 35);
    }
}

#[test]
fn advancing_equals_stepping() {
    for name in ["hss-h5-h5-h5-w2", "hss-h5-h10-w2", "xmssmt-sha2-20-4-192"] {
        let fresh = Key::new(name);
        let (mut stepped, mut hopping) = (fresh.clone(), fresh.clone());
        for index in 0..1100 {
            let expected = stepped.sign(b"same").unwrap();
            if [0, 2, 31, 32, 35, 64, 700, 1023, 1026, 1057, 1099].contains(&index) {
                for key in [&mut fresh.clone(), &mut hopping] {
                    key.advance(index).unwrap();
                    assert!(key.sign(b"same").unwrap() == expected, "{name} at {index}");
                }
            }
        }
    }
}

#[test]
fn the_longest_jump_costs_less_than_two_key_generations() {
    let params: Params = "hss-h5-h5-h10-h5-h5-w2".parse().unwrap();
    let (seed, mut bytes) = (vec![1; params.seed_len()], vec![0; params.state_len()]);
    let mut leaves = Counting(0);
    let mut state =
        State::generate(params, &seed, &mut bytes, Backend::fastest(), &mut leaves).unwrap();
    assert_eq!(leaves.0, params.generation_leaves());
    let mut leaves = Counting(0);
    state.advance_to(params.capacity() / 2 - 1, &mut leaves).unwrap();
    assert!(leaves.0 < 2 * params.generation_leaves());
}

#[test]
fn refused_requests_change_nothing() {
    let mut key = Key::new("hss-h5-h5-w2");
    key.advance(1000 - 32).unwrap();
    let before = key.bytes.clone();
    for target in [967, 1025, u64::MAX] {
        assert_eq!(key.advance(target), Err(Error::Advance { target, index: 968, end: 1024 }));
    }
    assert_eq!(key.delegate(2).err(), Some(Error::ShareSize { trees: 2, most: 1 }));
    assert!(matches!(key.delegate(0), Err(Error::ShareSize { .. })));
    assert!(matches!(key.state().reserve(&mut [0; 9]), Err(Error::Length { actual: 9, .. })));
    assert!(key.bytes == before);

    key.advance(1024).unwrap();
    assert_eq!((key.state().remaining(), key.sign(b"")), (0, Err(Error::Exhausted)));
    for name in ["hss-h5-w2", "xmssmt-sha2-20-4-192"] {
        assert_eq!(Key::new(name).delegate(1).err(), Some(Error::NotDelegable));
    }
}

#[test]
fn shares_divide_the_leaves_among_them() {
    let (mut parent, mut audit) = (Key::new("hss-h5-h5-w2"), Audit::default());
    let mut indexes: Vec<u64> = (0..7).map(|_| audit.sign(&mut parent)).collect();
    let mut first = parent.delegate(5).unwrap();
    let second = parent.delegate(1).unwrap();
    assert_eq!(parent.state().progress(), Progress { frontier: 7 * 32, index: 7 });
    indexes.extend((0..3).map(|_| audit.sign(&mut first)));
    let nested = first.delegate(2).unwrap();
    // Stop at the very end of a tree, and give away all that is left.
    indexes.extend((0..25 + 32).map(|_| audit.sign(&mut parent)));
    let last = parent.delegate(24).unwrap();

    for (mut key, first_tree) in [(parent, 0), (first, 1), (second, 6), (nested, 2), (last, 8)] {
        indexes.extend(audit.exhaust(&mut key));
        assert_eq!(key.state().share(), first_tree * 32);
    }
    indexes.sort_unstable();
    assert!(indexes.into_iter().eq(0..1024));
}

#[test]
fn a_share_may_span_upper_trees_and_signs_as_its_parent_would() {
    let (mut parent, mut audit) = (Key::new("hss-h5-h5-h5-w2"), Audit::default());
    parent.advance(1024 - 64 - 3).unwrap();
    let mut undivided = parent.clone();
    let mut share = parent.delegate(4).unwrap();
    assert_eq!([(); 4].map(|()| audit.sign(&mut parent)), [957, 958, 959, 1088]);
    assert!(audit.exhaust(&mut share.clone()).into_iter().eq(960..1088));
    for index in [960, 1030, 1087] {
        share.advance(index).unwrap();
        undivided.advance(index).unwrap();
        assert!(share.sign(b"same") == undivided.sign(b"same"));
    }
}

#[test]
fn advancing_into_a_share_lands_after_it() {
    let mut key = Key::new("hss-h5-h5-w2");
    key.delegate(2).unwrap();
    key.advance(40).unwrap();
    assert_eq!(Audit::default().sign(&mut key), 96);
}

#[test]
fn a_share_holds_only_its_own_seeds() {
    let top: Vec<u8> = (1..=48).collect();
    let (seed, id) = top.split_at(32);
    let child =
        |leaf: u32| Sha256::digest([id, &leaf.to_be_bytes(), &[0xff, 0xfe, 0xff], seed].concat());
    let holds = |key: &Key, secret: &[u8]| key.bytes.windows(32).any(|bytes| bytes == secret);
    let trees = |key: &Key| (0..32).filter(|&leaf| holds(key, &child(leaf))).collect::<Vec<_>>();

    let mut parent = Key::new("hss-h5-h5-w2");
    let mut share = parent.delegate(4).unwrap();
    let nested = share.delegate(2).unwrap();
    assert_eq!((trees(&share), trees(&nested)), (vec![1, 4], vec![2, 3]));
    assert_eq!([&parent, &share, &nested].map(|key| holds(key, seed)), [true, false, false]);
    let last = nested.clone().split(20).unwrap();
    assert_eq!(trees(&last), [3]);
    share.split(32).unwrap();
    assert_eq!(trees(&share), [1]);
}

#[test]
fn any_mix_of_shares_gives_each_leaf_to_one_state() {
    let names = ["hss-h5-w2", "hss-h5-h5-w2", "hss-h5-h5-h5-w2", "xmssmt-sha2-20-4-192"];
    for (name, seed) in names.into_iter().flat_map(|name| (0..3u8).map(move |seed| (name, seed))) {
        let mut draws = (0u8..).map(|step| u64::from(Sha256::digest([seed, step])[0]));
        let mut below = |bound: u64| draws.next().unwrap() % bound;
        // What is left crosses a border of every level but the top one.
        let mut key = Key::new(name);
        let capacity = key.state().params().capacity();
        let end = if capacity > 1024 { 1024 + 100 } else { capacity };
        key.split(capacity - end).ok();
        key.advance(end.saturating_sub(200)).unwrap();

        let (mut keys, mut audit, mut indexes) = (vec![key], Audit::default(), Vec::new());
        for _ in 0..30 {
            let place = below(keys.len() as u64) as usize;
            let key = &mut keys[place];
            let remaining = key.state().remaining();
            let share = match below(4) {
                _ if remaining == 0 => continue,
                0 => {
                    indexes.push(audit.sign(key));
                    continue;
                }
                1 if key.state().delegable_trees() > 0 => {
                    let most = key.state().delegable_trees();
                    key.delegate(1 + below(most))
                }
                2 => key.split(remaining),
                _ => key.split(1 + below(remaining)),
            };
            let mut share = share.unwrap();
            assert_eq!(key.state().remaining() + share.state().remaining(), remaining);
            keys.push(share);
        }
        let identity = |key: &mut Key| (key.state().share(), key.state().generation());
        assert_eq!(keys.iter_mut().map(identity).collect::<HashSet<_>>().len(), keys.len());
        indexes.extend(keys.iter_mut().flat_map(|key| audit.exhaust(key)));
        indexes.sort_unstable();
        assert!(indexes.into_iter().eq(end.saturating_sub(200)..end), "{name}, seed {seed}");
    }
}

#[test]
fn a_share_by_leaves_comes_from_the_end_and_signs_as_its_parent_would() {
    for name in ["hss-h10-w2", "xmss-sha2-10-192", "hss-h5-h5-w2"] {
        let mut key = Key::new(name);
        let mut undivided = key.clone();
        for leaves in [0, 1025] {
            assert_eq!(key.split(leaves).err(), Some(Error::ShareLeaves { leaves, most: 1024 }));
        }
        let mut share = key.split(24).unwrap();
        assert_eq!([undivided.bytes[0], key.bytes[0], share.bytes[0]], [1, 2, 2]);
        assert_eq!(key.advance(1001), Err(Error::Advance { target: 1001, index: 0, end: 1000 }));
        undivided.advance(1000).unwrap();
        assert!(share.sign(b"same") == undivided.sign(b"same"));
        key.advance(1000).unwrap();
        assert_eq!((key.state().delegable_trees(), key.sign(b"")), (0, Err(Error::Exhausted)));
    }
}

#[test]
fn a_tree_that_a_share_has_linked_is_linked_again_only_with_the_same_root() {
    // The roots of levels 1 and 2, as far before the bounds and the checksum as they lie.
    for (distance, index) in [(64, 1024), (32, 1056)] {
        let mut key = Key::new("hss-h5-h5-h5-w2");
        key.split((1 << 15) - 1060).unwrap();
        let body = key.bytes.len() - 32;
        key.bytes[body - 24 - distance] ^= 1;
        reseal(&mut key.bytes);
        key.advance(index - 1).unwrap();
        key.sign(b"").unwrap();
        assert_eq!(key.sign(b""), Err(Error::Corrupt("a tree's root has changed")));
    }
}

#[test]
fn an_unused_ticket_is_wiped_and_its_leaf_is_gone() {
    let mut key = Key::new("hss-h5-w2");
    let mut state = key.state();
    let mut buffers = [(); 3].map(|()| vec![0; state.params().signature_len()]);
    let [first, second, third] = buffers.each_mut().map(|buffer| state.reserve(buffer).unwrap());
    drop(second);
    for (ticket, index) in [(third, 2), (first, 0)] {
        let verified = state.public_key().verify(b"", ticket.sign().unwrap(), Backend::Portable);
        assert_eq!(verified.unwrap().index(), Some(index));
    }
    assert!(buffers[1].iter().all(|&byte| byte == 0));
}

#[test]
fn any_damage_is_found_on_load() {
    let Key { mut bytes, backend } = Key::new("hss-h5-w4");
    for at in 0..bytes.len() {
        assert!(State::load(&mut bytes[..at], backend).is_err());
        bytes[at] ^= 2;
        let error = State::load(&mut bytes, backend).err().unwrap();
        assert!(if at == 0 {
            error == Error::Version(3)
        } else {
            matches!(error, Error::Corrupt(_))
        });
        bytes[at] ^= 2;
    }
}

#[test]
fn damage_under_a_matching_checksum_never_yields_a_bad_signature() {
    let mut whole = Key::new("hss-h5-h5-h5-w2-sha256-192");
    whole.advance(1023 - 64).unwrap();
    let mut share = whole.delegate(2).unwrap();
    share.advance(991).unwrap();
    let mut tall = Key::new("hss-h10-w2-sha256-192");
    tall.advance(511).unwrap();
    let last = tall.clone().split(9).unwrap();
    for (original, stride) in [(whole, 23), (share, 23), (tall, 7), (last, 7)] {
        let body = original.bytes.len() - 32;
        let mut refused = 0;
        for at in (1..110).chain((110..body).step_by(stride)) {
            let mut key = original.clone();
            key.bytes[at] ^= 1 << (at % 8);
            reseal(&mut key.bytes);
            for _ in 0..2 {
                match key.sign(b"message") {
                    Ok(signature) => {
                        original
                            .clone()
                            .public()
                            .verify(b"message", &signature, key.backend)
                            .unwrap();
                    }
                    Err(Error::Corrupt(_) | Error::Exhausted) => refused += 1,
                    Err(other) => panic!("{other} for byte {at}"),
                }
            }
        }
        assert!(refused > 100);
    }
}

#[test]
fn a_link_that_names_another_leaf_yields_no_ticket() {
    let Key { mut bytes, backend } = Key::new("hss-h5-h5-w4");
    // The link starts with its leaf's number, after the header, the public key and the secrets.
    let link = 49 + 60 + 48;
    bytes[link + 3] = 1;
    reseal(&mut bytes);
    let mut state = State::load(&mut bytes, backend).unwrap();
    let mut buffer = vec![0; state.params().signature_len()];
    let index = state.reserve(&mut buffer).map(|ticket| ticket.index());
    assert!(matches!(index, Err(Error::Corrupt(_))), "{index:?}");
    assert!(buffer.iter().all(|&byte| byte == 0));
}

/// Key files outlive this code, so the bytes must never change.
#[test]
fn the_stored_layout_is_pinned() {
    let mut digest = Sha256::new();
    for name in ["hss-h5-h5-h10-w2", "xmssmt-sha2-20-4-192"] {
        let mut key = Key::new(name);
        for _ in 0..70 {
            key.sign(b"").unwrap();
        }
        if let Ok(share) = key.delegate(2) {
            digest.update(share.bytes);
        }
        digest.update(key.bytes);
    }
    assert_eq!(
        hex::encode(digest.finalize()),
        "e20b5dc24574779f8ccdb61d4abbc6a347f8010fea85e87a10d37e8919ffd566"
    );
}
