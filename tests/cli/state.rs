//! A leaf never signs twice, whatever happens to the process or the key file.

use der::Decode;

use crate::sandbox::Sandbox;
use crate::signing::with_key;

/// The writes and syncs that store the key and then the mark.
const COMMIT_CALLS: usize = 6;

pub fn index(sandbox: &Sandbox, key: &str) -> u64 {
    sandbox.json(&format!("qcrypt key status --json {key}"))["index"].as_u64().unwrap()
}

/// Runs `command` with a fault at each call in turn, and hands its status to `check`.
pub fn at_every_fault(sandbox: &Sandbox, command: &str, mut check: impl FnMut(usize, bool, i32)) {
    sandbox.build_preload("cli/faults.c", "");
    for kill in ["", "FAULT_KILL=1"] {
        for call in 1.. {
            let fault = format!("FAULT_AT={call} {kill} LD_PRELOAD=../faults.so");
            let outcome = sandbox.run(&format!("rm -f ../faulted; {fault} {command}; exit"));
            if !sandbox.path("../faulted").exists() {
                assert!(call > COMMIT_CALLS, "only {call} calls were intercepted");
                check(call, false, outcome.exits(0).status.unwrap());
                break;
            }
            check(call, !kill.is_empty(), outcome.status.unwrap());
        }
    }
}

#[test]
fn a_failure_or_kill_at_every_write_and_sync_repeats_no_leaf() {
    let sandbox = with_key("hss-h5-h5-w2");
    sandbox.ok("qcrypt key advance s.key --to 20");
    let mut round = 0;
    at_every_fault(&sandbox, "qcrypt sign -k s.key f", |call, killed, status| {
        if call <= COMMIT_CALLS {
            assert_eq!(status, if killed { 128 + 9 } else { 6 }, "at call {call}");
        }
        assert_eq!(sandbox.path("f.sig").exists(), status == 0, "at call {call}");
        round += 1;
        sandbox.ok(&format!(
            "if [ -e f.sig ]; then mv f.sig {round}a.sig; fi
             echo {round} | qcrypt sign -k s.key -o {round}b.sig; echo {round} >>f"
        ));
    });
    sandbox.ok("qcrypt audit --signer s.pub *.sig; ! ls .qcrypt-*");
    assert!(index(&sandbox, "s.key") > 32);
}

#[test]
fn kills_at_arbitrary_moments_repeat_no_leaf() {
    let sandbox = with_key("hss-h5-h5-w4");
    sandbox.ok("for n in $(seq 10 69); do
                    echo $n >m$n; qcrypt sign -q -k s.key m$n & sleep 0.0$((n % 3))$((n % 10))
                    kill -9 $! || true; wait $! || true
                done
                qcrypt sign -k s.key f; qcrypt audit --signer s.pub *.sig");
}

#[test]
fn sixty_four_signers_get_sixty_four_leaves() {
    let sandbox = with_key("hss-h5-h5-w4");
    // Half keep their marks elsewhere, so that only the key's own lock separates them.
    sandbox.ok("ln -s s.key link.key
                for n in $(seq 32); do
                    echo a$n | qcrypt sign --wait 3m -k s.key -o a$n.sig &
                    echo b$n | XDG_STATE_HOME=$PWD/other qcrypt sign --wait 3m -k link.key -o b$n.sig &
                done; wait; test -L link.key");
    sandbox.ok("qcrypt audit --signer s.pub *.sig").says("64 signatures use 66 leaves");
    assert_eq!(index(&sandbox, "s.key"), 64);
}

#[test]
fn copies_that_race_cannot_both_sign() {
    let sandbox = with_key("hss-h5-w4");
    sandbox.ok("for n in $(seq 8); do cp s.key $n.key; done
                for n in $(seq 8); do echo $n | qcrypt sign -k $n.key -o $n.sig & done; wait
                test $(ls *.sig | wc -l) = 1");
}

#[test]
fn a_held_lock_spends_nothing() {
    let sandbox = with_key("hss-h5-w4");
    for verb in ["sign -k s.key f", "key advance s.key --to 9", "key passwd --remove s.key"] {
        sandbox.fails(&format!("flock s.key qcrypt {verb} --wait 50ms"), 75, "nothing was spent");
    }
    assert_eq!(index(&sandbox, "s.key"), 0);
}

#[test]
fn a_key_that_cannot_be_saved_does_not_sign() {
    let sandbox = with_key("hss-h5-w4");
    for (command, cause) in [
        ("qcrypt sign -k <(cat s.key) f", "regular file"),
        ("qcrypt sign -k - f <s.key", "regular file"),
        ("K=$(cat s.key) qcrypt sign -k env://K f", "regular file"),
        ("cp s.key r.key; chmod 400 r.key; qcrypt sign -k r.key f", "cannot be saved"),
        ("cp s.key h.key; ln h.key h2.key; qcrypt sign -k h.key f", "hard links"),
        ("XDG_STATE_HOME=/dev/null qcrypt sign -k s.key f", "XDG_STATE_HOME"),
        ("ulimit -f 1; qcrypt sign -k s.key f", "cannot be saved"),
    ] {
        sandbox.fails(command, 6, cause);
        assert!(!sandbox.path("f.sig").exists());
    }
    assert_eq!(index(&sandbox, "s.key"), 0);
}

#[test]
fn an_old_copy_is_refused_until_it_is_advanced() {
    let sandbox = with_key("xmssmt-sha2-20-4-256");
    sandbox.ok("cp s.key old.key; echo 2 >g; qcrypt sign -k s.key f g; cp old.key s.key");
    sandbox.fails("qcrypt sign -k s.key -o x.sig f", 6, "--to 2");
    sandbox.fails("qcrypt key status s.key --min-remaining 1", 6, "old copy");
    assert_eq!(sandbox.json("qcrypt key status --json s.key")["safe"], false);
    sandbox.fails("qcrypt key advance s.key --to 1", 6, "old copy");
    sandbox.ok("qcrypt key advance s.key --to 2; echo x | qcrypt sign -k s.key -o x.sig");
    sandbox.fails("qcrypt key advance s.key --to 2", 2, "cannot move back");
    sandbox.fails("qcrypt key advance s.key --to 99999999", 2, "past the key's end");
    sandbox.ok("qcrypt audit --signer s.pub *.sig");
    sandbox.fails(
        "echo 0 >>$XDG_STATE_HOME/qcrypt/marks/*; qcrypt sign -k s.key -o y f",
        6,
        "damaged",
    );
}

#[test]
fn a_key_signs_to_its_last_leaf_and_no_further() {
    let sandbox = with_key("hss-h5-w4");
    sandbox.ok("qcrypt key status s.key --min-remaining 32");
    sandbox.fails("qcrypt key status s.key --min-remaining 33", 7, "32 signatures left");
    sandbox.ok("for n in $(seq 31); do echo $n >m$n; qcrypt sign -k s.key m$n; done; echo >g");
    sandbox.fails("qcrypt sign -k s.key f g", 7, "1 signatures left");
    sandbox.fails("qcrypt sign -k s.key --min-remaining 1 f", 7, "must keep 1");
    sandbox.ok("qcrypt sign -k s.key f; qcrypt verify --signer s.pub f m? m??");
    sandbox.fails("qcrypt sign -k s.key g", 7, "exhausted");
    let report = sandbox.json("qcrypt key status --json s.key");
    assert!(report["index"] == 32 && report["remaining"] == 0);
}

#[test]
fn a_corrupt_state_is_detected_wherever_it_is() {
    let sandbox = Sandbox::new();
    sandbox.ok("qcrypt keygen --alg hss-h5-h5-w4 --format der -o s.key; echo >f");
    let key = sandbox.read("s.key");
    let state_len = pkcs8::PrivateKeyInfoRef::from_der(&key).unwrap().private_key.as_bytes().len();
    let (start, index_field) = (key.len() - state_len, 48);
    for offset in (0..state_len).step_by(397).chain([index_field, state_len - 1]) {
        sandbox.flip("s.key", start + offset, "bad.key");
        sandbox.fails("qcrypt sign -k bad.key f", 6, "signing state");
    }
}

#[test]
fn mistakes_are_found_before_a_leaf_is_spent() {
    let sandbox = with_key("hss-h5-w4");
    sandbox.ok("echo >g; echo >g.sig; mkdir d; qcrypt keygen -o e.key");
    for format in ["cms", "raw"] {
        let sign = format!("qcrypt sign -k s.key --format {format}");
        sandbox.fails(&format!("{sign} f missing"), 1, "missing:");
        sandbox.fails(&format!("{sign} f d"), 1, "directory");
        sandbox.fails(&format!("{sign} f g"), 2, "--force");
        sandbox.fails(&format!("{sign} f ./f"), 2, "two outputs");
        sandbox.fails(&format!("{sign} -o nowhere/x f"), 1, "nowhere/x");
    }
    sandbox.fails("qcrypt encrypt --sign s.key -r e.pub -o g f", 2, "--force");
    sandbox.fails("qcrypt encrypt --sign s.key -r missing -o x f", 1, "missing");
    assert!(index(&sandbox, "s.key") == 0 && !sandbox.path("f.sig").exists());
}

#[test]
fn a_passphrase_changes_none_of_this() {
    let sandbox = Sandbox::new();
    sandbox.ok("echo one >p1; echo two >p2
                qcrypt keygen --alg hss-h5-w4 --passphrase-file p1 -o s.key; cp s.key old.key
                for n in 1 2 3; do
                    echo $n | qcrypt sign --passphrase-file p1 --wait 3m -k s.key -o $n.sig &
                done; wait
                grep -q ENCRYPTED s.key; test $(stat -c %a s.key) = 600
                qcrypt key passwd --passphrase-file p1 --new-passphrase-file p2 s.key
                echo 4 | qcrypt sign --passphrase-file p2 -k s.key -o 4.sig");
    sandbox.ok("qcrypt audit --signer s.pub *.sig").says("4 signatures use 4 leaves");
    sandbox.fails("qcrypt sign --passphrase-file p1 -k s.key p1", 4, "wrong passphrase");
    sandbox.fails("qcrypt sign --passphrase-file p1 -k old.key p1", 6, "old copy");
}
