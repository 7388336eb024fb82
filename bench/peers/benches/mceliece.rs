//! Classic McEliece beside PQClean's AVX2 code, the crate pq-mceliece and, with the feature of that
//! name, the system's libmceliece. Every side draws its randomness from the operating system inside
//! the timed call, and reads its own copy of the public key.

use std::hint::black_box;

use getrandom::SysRng;
use getrandom::rand_core::UnwrapErr;
use pq_mceliece::Algorithm;
use pqcrypto_traits::kem::{Ciphertext, PublicKey, SecretKey, SharedSecret};
use qcrypt_core::Backend;
use qcrypt_core::kem::mceliece::{self, Params, Size};
use qcrypt_peers::{avx2_alone, compare, random};

/// Times one parameter set against every peer.
macro_rules! compare_set {
    ($size:ident, $algorithm:ident, $name:ident, $library_name:literal, $pqclean_avx2:ident) => {{
        let case = Case::new(stringify!($name), Size::$size);

        // PQClean declares this only when it built its AVX2 code, which it then prefers.
        let _ = pqcrypto_classicmceliece::ffi::$pqclean_avx2;
        use pqcrypto_classicmceliece::$name as pqclean;
        let public_key = Box::new(pqclean::PublicKey::from_bytes(&case.public_key).unwrap());
        let private_key = pqclean::SecretKey::from_bytes(&case.private_key).unwrap();
        let ciphertext = pqclean::Ciphertext::from_bytes(&case.ciphertext).unwrap();
        case.compare(&Peer {
            name: "PQClean",
            avx2: true,
            generate: &|| consume(pqclean::keypair()),
            encapsulate: &|| consume(pqclean::encapsulate(&public_key)),
            decapsulate: &|| secret(pqclean::decapsulate(&ciphertext, &private_key).as_bytes()),
        });

        compare_pq_mceliece(&case, Algorithm::$algorithm);

        #[cfg(feature = "libmceliece")]
        {
            #[link(name = "mceliece")]
            unsafe extern "C" {
                #[link_name = concat!($library_name, "_keypair")]
                fn keypair(public_key: *mut u8, private_key: *mut u8);
                #[link_name = concat!($library_name, "_enc")]
                fn enc(ciphertext: *mut u8, secret: *mut u8, public_key: *const u8) -> i32;
                #[link_name = concat!($library_name, "_dec")]
                fn dec(secret: *mut u8, ciphertext: *const u8, private_key: *const u8) -> i32;
            }
            let public_key = case.public_key.clone();
            case.compare(&Peer {
                name: "libmceliece",
                avx2: true,
                generate: &|| {
                    let (mut public, mut private) = key_buffers(case.params);
                    // SAFETY: the buffers have the lengths of this parameter set.
                    unsafe { keypair(public.as_mut_ptr(), private.as_mut_ptr()) };
                },
                encapsulate: &|| {
                    let (mut out, mut secret) = ([0; MAX_CIPHERTEXT_LEN], [0; 32]);
                    // SAFETY: the buffers have at least the lengths of this parameter set.
                    unsafe { enc(out.as_mut_ptr(), secret.as_mut_ptr(), public_key.as_ptr()) };
                },
                decapsulate: &|| {
                    let (mut secret, key) = ([0; 32], &case.private_key);
                    // SAFETY: the buffers have the lengths of this parameter set.
                    unsafe { dec(secret.as_mut_ptr(), case.ciphertext.as_ptr(), key.as_ptr()) };
                    secret
                },
            });
        }
    }};
}

const MAX_CIPHERTEXT_LEN: usize = 208;

fn main() {
    // PQClean and libmceliece keep megabytes on the stack.
    let thread = std::thread::Builder::new().stack_size(64 << 20).spawn(|| {
        compare_set!(
            N348864,
            McEliece348864f,
            mceliece348864f,
            "mceliece_kem_348864f",
            PQCLEAN_MCELIECE348864F_AVX2_crypto_kem_dec
        );
        compare_set!(
            N6688128,
            McEliece6688128f,
            mceliece6688128f,
            "mceliece_kem_6688128f",
            PQCLEAN_MCELIECE6688128F_AVX2_crypto_kem_dec
        );
        compare_set!(
            N6960119,
            McEliece6960119f,
            mceliece6960119f,
            "mceliece_kem_6960119f",
            PQCLEAN_MCELIECE6960119F_AVX2_crypto_kem_dec
        );
    });
    thread.unwrap().join().unwrap();
}

fn compare_pq_mceliece(case: &Case, algorithm: Algorithm) {
    let public_key = algorithm.encapsulation_key_from_bytes(&case.public_key).unwrap();
    let private_key = algorithm.decapsulation_key_from_bytes(&case.private_key).unwrap();
    let ciphertext = algorithm.ciphertext_from_bytes(&case.ciphertext).unwrap();
    case.compare(&Peer {
        name: "pq-mceliece",
        avx2: false,
        generate: &|| consume(algorithm.generate_keypair(UnwrapErr(SysRng))),
        encapsulate: &|| consume(public_key.encapsulate(UnwrapErr(SysRng)).unwrap()),
        decapsulate: &|| secret(private_key.decapsulate(&ciphertext).unwrap().value()),
    });
}

/// Another implementation, holding the keys and ciphertext of a [`Case`].
struct Peer<'a> {
    name: &'a str,
    /// Whether it stops at AVX2, so that our AVX2 path is timed against it too.
    avx2: bool,
    generate: &'a dyn Fn(),
    encapsulate: &'a dyn Fn(),
    decapsulate: &'a dyn Fn() -> [u8; 32],
}

struct Case {
    name: &'static str,
    params: Params,
    public_key: Vec<u8>,
    private_key: Vec<u8>,
    ciphertext: Vec<u8>,
}

impl Case {
    fn new(name: &'static str, size: Size) -> Self {
        let (params, backend) = (Params { size, fast: true, confirmed: false }, Backend::fastest());
        let (public_key, private_key) = generate(params, backend);
        let mut ciphertext = vec![0; params.ciphertext_len()];
        mceliece::encapsulate(params, backend, &public_key, &mut random, &mut ciphertext).unwrap();
        Self { name, params, public_key, private_key, ciphertext }
    }

    fn compare(&self, peer: &Peer) {
        self.compare_on(Backend::fastest(), "", peer);
        if let Some(avx2) = avx2_alone().filter(|_| peer.avx2) {
            self.compare_on(avx2, ", AVX2 alone", peer);
        }
    }

    fn compare_on(&self, backend: Backend, remark: &str, peer: &Peer) {
        let Self { name, params, public_key, private_key, ciphertext } = self;
        let work = |operation| format!("{name} {operation}{remark}");
        let generate = || generate(*params, backend);
        compare(&work("key generation"), peer.name, 21, generate, peer.generate);

        let out = &mut [0; MAX_CIPHERTEXT_LEN][..ciphertext.len()];
        let encapsulate =
            || mceliece::encapsulate(*params, backend, public_key, &mut random, out).unwrap();
        compare(&work("encapsulation"), peer.name, 2001, encapsulate, peer.encapsulate);

        let decapsulate =
            || mceliece::decapsulate(*params, backend, private_key, ciphertext).unwrap();
        assert_eq!(*decapsulate(), (peer.decapsulate)());
        compare(&work("decapsulation"), peer.name, 2001, decapsulate, peer.decapsulate);
    }
}

fn generate(params: Params, backend: Backend) -> (Vec<u8>, Vec<u8>) {
    let mut seed = [0; 32];
    random(&mut seed);
    let mut workspace = vec![0; params.workspace_words()];
    let (mut public_key, mut private_key) = key_buffers(params);
    mceliece::generate(params, backend, &seed, &mut workspace, &mut public_key, &mut private_key);
    (public_key, private_key)
}

fn key_buffers(params: Params) -> (Vec<u8>, Vec<u8>) {
    (vec![0; params.public_key_len()], vec![0; params.private_key_len()])
}

fn consume<T>(result: T) {
    black_box(&result);
}

fn secret(bytes: &[u8]) -> [u8; 32] {
    bytes.try_into().unwrap()
}
