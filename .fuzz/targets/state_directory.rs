//! What an account remembers: high-water marks, and the keys of known tokens. A damaged mark must
//! stop its key, and a damaged key must not stop its token.
//!
//! The input is a choice, and the file's content. A mark's checksum may be added, so that damage
//! gets past it.

#![no_main]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, thread};

use libfuzzer_sys::fuzz_target;
use qcrypt::device::{Device, Emulator, KnownTokens};
use qcrypt::{ErrorKind, KeyFile};
use qcrypt_fuzz::{ENGINE, Input, seed};
use sha2::{Digest, Sha256};

static SIGNER: LazyLock<(KeyFile, PathBuf)> = LazyLock::new(|| {
    let state = env::current_dir().unwrap().join("marked");
    // SAFETY: this is first used before any other thread exists.
    unsafe { env::set_var("XDG_STATE_HOME", &state) };
    let key = KeyFile::open("signer.key", None).unwrap();
    key.advance(&*ENGINE, 9, &|_, _| {}).unwrap();
    (KeyFile::open("signer.key", None).unwrap(), only_file_in(&state.join("qcrypt/marks")))
});

static TOKEN: LazyLock<(String, PathBuf)> = LazyLock::new(|| {
    let emulator = Emulator::open("token.flash").unwrap();
    let port = emulator.port();
    thread::spawn(move || emulator.run());
    let identity = connect(&port).token().unwrap().identity().unwrap();
    KnownTokens::in_directory("tokens").remember(identity).unwrap();
    connect(&port);
    (port, only_file_in(Path::new("tokens")))
});

fuzz_target!(init: seeds(), |data: &[u8]| {
    let mut input = Input(data);
    match (input.byte(), input.0) {
        (0, content) => {
            fs::write(&TOKEN.1, content).unwrap();
            assert!(connect(&TOKEN.0).token().is_ok());
        }
        (1..128, fields) => _ = accepts(&with_checksum(fields)),
        (_, content) => {
            let fields = &content[..content.len().saturating_sub(18)];
            assert!(!accepts(content) || content.is_empty() || content == with_checksum(fields));
        }
    }
});

fn seeds() {
    seed(&[&[128], &fs::read(&SIGNER.1).unwrap()]);
    seed(&[b"\x01qcrypt-mark/1 9 9"]);
    seed(&[b"\x01qcrypt-mark/2 9 9 32"]);
    seed(&[&[0], &fs::read(&TOKEN.1).unwrap()]);
}

fn accepts(mark: &[u8]) -> bool {
    let (key, path) = &*SIGNER;
    fs::write(path, mark).unwrap();
    key.check_mark().inspect_err(|error| assert_eq!(error.kind(), ErrorKind::UnsafeState)).is_ok()
}

fn with_checksum(fields: &[u8]) -> Vec<u8> {
    [fields, format!(" {}\n", hex::encode(&Sha256::digest(fields)[..8])).as_bytes()].concat()
}

fn connect(port: &str) -> Device {
    Device::builder(port).known_tokens(KnownTokens::in_directory("tokens")).open().unwrap()
}

fn only_file_in(folder: &Path) -> PathBuf {
    fs::read_dir(folder).unwrap().next().unwrap().unwrap().path()
}
