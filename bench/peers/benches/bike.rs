//! BIKE beside liboqs. Both sides draw their randomness from the operating system while timed.
//!
//! liboqs picks its kernels in every operation, by asking `OQS_CPU_has_extension`. For the AVX2
//! rows that function denies AVX-512 and VPCLMULQDQ, so the same build runs its AVX2 code.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use oqs::ffi::common::OQS_CPU_EXT::{self, OQS_CPU_EXT_AVX512, OQS_CPU_EXT_VPCLMULQDQ};
use oqs::kem::{Algorithm, Kem};
use qcrypt_core::Backend;
use qcrypt_core::kem::bike::{self, Level};
use qcrypt_peers::{avx2_alone, compare, random};

const ROUNDS: usize = 1001;

static AVX2_ONLY: AtomicBool = AtomicBool::new(false);
static DENIALS: AtomicUsize = AtomicUsize::new(0);

fn main() {
    oqs::init();
    compare_levels(Backend::fastest(), "", "liboqs");
    if let Some(avx2) = avx2_alone() {
        AVX2_ONLY.store(true, Relaxed);
        compare_levels(avx2, ", AVX2 alone", "liboqs AVX2");
        assert!(DENIALS.load(Relaxed) > ROUNDS, "liboqs no longer asks in every operation");
    }
}

/// The linker puts this between liboqs and its own check; see build.rs.
#[unsafe(no_mangle)]
extern "C" fn __wrap_OQS_CPU_has_extension(extension: OQS_CPU_EXT) -> c_int {
    unsafe extern "C" {
        safe fn __real_OQS_CPU_has_extension(extension: OQS_CPU_EXT) -> c_int;
    }
    if AVX2_ONLY.load(Relaxed) && matches!(extension, OQS_CPU_EXT_AVX512 | OQS_CPU_EXT_VPCLMULQDQ) {
        DENIALS.store(DENIALS.load(Relaxed) + 1, Relaxed);
        return 0;
    }
    __real_OQS_CPU_has_extension(extension)
}

fn compare_levels(backend: Backend, suffix: &str, peer_name: &str) {
    for (level, algorithm) in [
        (Level::L1, Algorithm::BikeL1),
        (Level::L3, Algorithm::BikeL3),
        (Level::L5, Algorithm::BikeL5),
    ] {
        let work = |operation: &str| format!("BIKE {level:?} {operation}{suffix}");
        compare_level(level, backend, &work, peer_name, &Kem::new(algorithm).unwrap());
    }
}

fn compare_level(
    level: Level,
    backend: Backend,
    work: &dyn Fn(&str) -> String,
    peer_name: &str,
    peer: &Kem,
) {
    let generate = || {
        let mut seed = [0; 64];
        random(&mut seed);
        let mut keys = (vec![0; level.public_key_len()], vec![0; level.private_key_len()]);
        bike::generate(level, backend, &seed, &mut keys.0, &mut keys.1);
        keys
    };
    let encapsulate = |public_key: &[u8]| {
        let (mut message, mut ciphertext) = ([0; 32], vec![0; level.ciphertext_len()]);
        random(&mut message);
        let secret = bike::encapsulate(level, backend, public_key, &message, &mut ciphertext);
        (ciphertext, secret.unwrap())
    };
    let (public_key, private_key) = generate();
    let (peer_public_key, peer_private_key) = peer.keypair().unwrap();

    // Each side decapsulates what the other made, which shows that both run the same scheme.
    let (ciphertext, secret) =
        peer.encapsulate(peer.public_key_from_bytes(&public_key).unwrap()).unwrap();
    let decapsulate =
        || bike::decapsulate(level, backend, &private_key, ciphertext.as_ref()).unwrap();
    assert_eq!(decapsulate()[..], *secret.as_ref());
    let (peer_ciphertext, secret) = encapsulate(peer_public_key.as_ref());
    let peer_ciphertext = peer.ciphertext_from_bytes(&peer_ciphertext).unwrap();
    let peer_decapsulate = || peer.decapsulate(&peer_private_key, peer_ciphertext).unwrap();
    assert_eq!(secret[..], *peer_decapsulate().as_ref());

    compare(&work("key generation"), peer_name, ROUNDS, generate, || peer.keypair().unwrap());
    compare(
        &work("encapsulation"),
        peer_name,
        ROUNDS,
        || encapsulate(&public_key),
        || peer.encapsulate(&peer_public_key).unwrap(),
    );
    compare(&work("decapsulation"), peer_name, ROUNDS, decapsulate, peer_decapsulate);
}
