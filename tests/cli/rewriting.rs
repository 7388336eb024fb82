//! A file that qcrypt changes keeps all that qcrypt does not understand, and no other is replaced.

use crate::paper::drop_seed;
use crate::sandbox::{CHUNK, Sandbox, der};
use crate::text::VARIANTS;

/// Runs the command after it on the file system of `filesystems.c`.
pub const REMOTE: &str = "LD_PRELOAD=../filesystems.so";

/// Has `a.key`, `f` and `f.qc`, and the stateful `h.key`.
fn with_keys() -> Sandbox {
    let sandbox = Sandbox::with_file(100);
    sandbox.ok("qcrypt keygen --alg hss-h5-h5-w2 -o h.key");
    sandbox
}

/// Each rewrites the file that is named first.
const REWRITES: [(&str, &str); 6] = [
    ("h.key", "qcrypt sign --force -k h.key f"),
    ("h.key", "qcrypt key advance h.key --to 9"),
    ("h.key", "qcrypt key delegate h.key >/dev/null"),
    ("h.key", "qcrypt encrypt -r a.pub --sign h.key f >/dev/null"),
    ("f.qc", "qcrypt rekey -i a.key -r a.pub --fresh --in-place f.qc"),
    ("a.key", "qcrypt key passwd --new-passphrase-file <(echo new) a.key"),
];

#[test]
fn the_text_around_a_key_survives_however_it_was_saved() {
    let sandbox = with_keys();
    let without_key = |bytes: Vec<u8>| {
        let ascii: Vec<u8> = bytes.into_iter().filter(|&byte| byte != 0).collect();
        let find = |word: &[u8]| ascii.windows(word.len()).position(|at| at == word).unwrap();
        [&ascii[..find(b"BEGIN PRIVATE")], &ascii[find(b"END PRIVATE")..]].concat()
    };
    for (variant, count) in VARIANTS.iter().zip(0..) {
        sandbox.ok(&format!(
            "qcrypt key advance h.key --to {count}
             {{ cat a.pub; echo 'Signs releases.'; cat h.key h.pub; }} | {{ {variant}; }} > both"
        ));
        let before = sandbox.read("both");
        sandbox.ok("qcrypt sign --force -k both f; qcrypt verify --signer h.pub f");
        assert_eq!(sandbox.json("qcrypt key status --json both")["index"], count + 1);
        assert!(without_key(sandbox.read("both")) == without_key(before), "{variant}");
    }
    sandbox.ok("cat a.pub a.key h.pub > both; cp both before; export P=new
                qcrypt key passwd --new-passphrase-env P both; grep -q ENCRYPTED both
                qcrypt key passwd --passphrase-env P --remove both; cmp both before");
}

#[test]
fn a_file_that_cannot_be_kept_whole_is_refused_before_a_leaf_is_spent() {
    let sandbox = with_keys();
    for (file, cause) in [
        ("sed '3i # a note' h.key", "a comment stands between"),
        ("iconv -t utf-16 h.key; printf x", "not all of it is"),
    ] {
        sandbox.ok(&format!("{{ {file}; }} > odd.key; cp odd.key before"));
        sandbox.fails("qcrypt sign -k odd.key f", 6, cause);
        sandbox.ok("cmp odd.key before; test ! -e f.sig");
    }
    assert_eq!(sandbox.json("qcrypt sign --json -k h.key f")["signatures"][0]["index"], 0);
}

#[test]
fn a_new_passphrase_keeps_the_attributes_of_pkcs8() {
    let sandbox = Sandbox::new();
    sandbox.ok("qcrypt keygen --sign --format der -o s.key");
    drop_seed(&sandbox, "s.key");
    let name = [der(6, &[42]), der(0x31, b"\x0c\x02me")].concat();
    let attributes = der(0xa0, &der(0x30, &name));
    let key = der(0x30, &[&sandbox.read("s.key")[2..], &attributes].concat());
    sandbox.write("s.key", &key);
    sandbox.ok("export P=new; qcrypt key passwd --new-passphrase-env P s.key
                qcrypt key passwd --passphrase-env P --remove s.key");
    assert_eq!(sandbox.read("s.key"), key);
}

#[test]
fn rekeying_keeps_the_text_above_armor_and_its_form() {
    let sandbox = Sandbox::with_file(5 * CHUNK);
    sandbox.ok("qcrypt encrypt -a -r a.pub -o f.asc f");
    for variant in VARIANTS {
        sandbox.ok(&format!("{{ echo 'Payroll, 2031'; cat f.asc; echo; }} | {{ {variant}; }} > v"));
        let before = sandbox.read("v");
        sandbox.ok("qcrypt rekey -i a.key -r a.pub --fresh --in-place v
                    qcrypt decrypt -i a.key v | cmp - f");
        let after = sandbox.read("v");
        let ends = |file: &[u8]| [&file[..50], &file[file.len() - 35..]].concat();
        assert!(after != before && ends(&after) == ends(&before), "{variant}");
    }
}

/// `user::rw- user:4242:rw- group::--- mask::rw- other::---`, as Linux stores it.
fn acl() -> Vec<u8> {
    let entries = [(1u16, 6u16, !0u32), (2, 6, 4242), (4, 0, !0), (0x10, 6, !0), (0x20, 0, !0)];
    let entries = entries.map(|(tag, rights, id)| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
    });
    [2u32.to_le_bytes().to_vec(), entries.concat()].concat()
}

#[test]
fn the_mode_and_acl_stay_and_none_is_inherited() {
    const ACCESS: &str = "system.posix_acl_access";
    for has_acl in [true, false] {
        let sandbox = with_keys();
        for (name, command) in REWRITES {
            let path = sandbox.path(name);
            sandbox.ok(&format!("chmod 640 {name}"));
            match has_acl {
                true => xattr::set(&path, ACCESS, &acl()).unwrap(),
                false => xattr::set(sandbox.path(""), "system.posix_acl_default", &acl()).unwrap(),
            }
            xattr::set(&path, "user.origin", b"vault").unwrap();
            let state = || {
                let attributes =
                    [ACCESS, "user.origin"].map(|name| xattr::get(&path, name).unwrap());
                (sandbox.ok(&format!("stat -c '%a %u %g' {name}")).text(), attributes)
            };
            let (before, content) = (state(), sandbox.read(name));
            sandbox.ok(command);
            assert!(sandbox.read(name) != content && state() == before, "{command}");
        }
    }
}

#[test]
#[ignore = "needs root, to act as other users"]
fn the_owner_stays_or_nothing_is_spent() {
    let sandbox = with_keys();
    let as_user =
        "XDG_STATE_HOME=$PWD/marks setpriv --reuid 4242 --regid 4242 --clear-groups ./qcrypt";
    sandbox.ok("cp $(which qcrypt) .; chmod 777 . ..; chown 4243:4243 h.key; chmod 666 h.key
                qcrypt key advance h.key --to 1; test $(stat -c %u:%g h.key) = 4243:4243; cp h.key before");
    sandbox.fails(&format!("{as_user} sign -k h.key f"), 6, "lose the file's owner");
    sandbox.ok("cmp h.key before; chown 4242:0 h.key; chmod 640 h.key");
    sandbox.fails(&format!("{as_user} sign -k h.key f"), 6, "lose the file's group");
    sandbox.ok(&format!(
        "chmod 600 h.key; {as_user} sign -k h.key f; chown 4242 a.key; chmod 400 a.key
         P=new {as_user} key passwd --new-passphrase-env P a.key; test $(stat -c %a a.key) = 400"
    ));
}

#[test]
fn a_file_that_another_program_changes_meanwhile_is_not_replaced() {
    let sandbox = with_keys();
    sandbox.build_preload("cli/filesystems.c", "");
    sandbox.ok("qcrypt keygen -o other.key");
    for (name, command) in REWRITES {
        for (intruder, left) in [
            ("mv $F old; cp other.key $F", "cmp old before; cmp $F other.key"),
            ("cat other.key >> $F", "cat before other.key | cmp - $F"),
            ("mv $F old; ln -s old $F", "test -L $F; cmp old before"),
            ("mv $F old", "test ! -e $F; cmp old before"),
        ] {
            sandbox.ok(&format!("cp {name} before"));
            let script = format!("export F={name}; INTRUDER='{intruder}' {REMOTE} {command}");
            sandbox.fails(&script, 75, "another program");
            sandbox.ok(&format!("F={name}; {left}; rm -f old $F; mv before $F; test -z \"$(ls -A | sed -n /^.qcrypt/p)\""));
        }
    }
    let intruded = format!("INTRUDER='cp other.key out' {REMOTE} qcrypt decrypt -i a.key");
    sandbox.fails(&format!("echo old > out; {intruded} --force -o out f.qc"), 2, "private key");
    sandbox.ok("cmp out other.key");
}

#[test]
fn every_rewrite_works_under_the_locking_rules_of_nfs_and_smb() {
    let sandbox = with_keys();
    sandbox.build_preload("cli/filesystems.c", "");
    sandbox.fails(&format!("{REMOTE} flock --nonblock 3 3<f"), 65, "");
    sandbox.fails(&format!("flock f env {REMOTE} cat f"), 1, "Permission denied");
    sandbox.ok("head -c 2M /dev/zero | qcrypt encrypt -r a.pub --force -o f.qc");
    for (_, command) in REWRITES {
        sandbox.ok(&format!("{REMOTE} {command}"));
    }
    sandbox.ok(&format!(
        "{REMOTE} qcrypt ca init ca --alg hss-h5-w2 --subject CN=CA; {REMOTE} qcrypt ca crl ca"
    ));
}

#[test]
fn rekeying_can_keep_the_time_and_warns_of_an_outdated_signature() {
    let sandbox = with_keys();
    let rekey = "qcrypt rekey -i a.key -r a.pub --fresh --in-place";
    sandbox.ok(&format!(
        "touch -d @1000 f.qc; {rekey} --keep-times f.qc; test $(stat -c %Y f.qc) = 1000"
    ));
    sandbox.ok("qcrypt sign -k h.key f.qc");
    sandbox
        .ok(&format!("{rekey} f.qc; test $(stat -c %Y f.qc) != 1000"))
        .says("f.qc.sig no longer fits");
}
