//! BIKE, and the QC-MDPC operations that BIKE itself does not call.

use qcrypt_core::kem::bike::{self, Level};
use qcrypt_core::kem::mdpc::{Ring, weight};
use qcrypt_core::secret::{classify, declassify};

use crate::assert_constant_time;

#[test]
fn l1() {
    every_operation(Level::L1);
}

#[test]
#[ignore = "large"]
fn l3() {
    every_operation(Level::L3);
}

#[test]
#[ignore = "large"]
fn l5() {
    every_operation(Level::L5);
}

#[test]
fn sparse_multiplication() {
    let ring = Ring::new(4801);
    assert_constant_time(|_| {
        let (mut element, mut positions) = (vec![0; ring.words()], [0, 77, 4800]);
        element[1] = 1;
        classify(&mut element[..]);
        classify(&mut positions);
        ring.multiply_sparse(
            &mut element,
            &positions,
            &mut vec![0; ring.multiply_sparse_scratch()],
        );
        declassify(&mut element[..]);
        assert_eq!(weight(&element), 3);
    });
}

/// Public keys and ciphertexts are compared as they come, so they must come declassified.
fn every_operation(level: Level) {
    assert_constant_time(|backend| {
        let (mut seed, mut message) = ([1; 64], [2; 32]);
        classify(&mut seed);
        classify(&mut message);
        let mut public_key = vec![0; level.public_key_len()];
        let mut private_key = vec![0; level.private_key_len()];
        bike::generate(level, backend, &seed, &mut public_key, &mut private_key);
        classify(&mut private_key[..]);

        let mut derived = vec![0; level.public_key_len()];
        bike::derive_public_key(level, backend, &private_key, &mut derived).unwrap();
        assert_eq!(derived, public_key);

        let mut ciphertext = vec![0; level.ciphertext_len()];
        let mut sent =
            bike::encapsulate(level, backend, &public_key, &message, &mut ciphertext).unwrap();
        let mut forged = ciphertext.clone();
        forged[..100].fill(0);
        assert_ne!(forged, ciphertext);

        declassify(&mut *sent);
        for (ciphertext, genuine) in [(ciphertext, true), (forged, false)] {
            let mut received =
                bike::decapsulate(level, backend, &private_key, &ciphertext).unwrap();
            declassify(&mut *received);
            assert_eq!(received == sent, genuine);
        }
    });
}
