//! Damaged payloads, and files of the wrong kind.

use crate::sandbox::{CHUNK, SEALED, Sandbox, der, noise};

#[test]
fn only_authenticated_bytes_leave_a_damaged_file() {
    let sandbox = Sandbox::with_file(10 * CHUNK);
    let (plaintext, file) = (sandbox.read("f"), sandbox.read("f.qc"));
    let start = |chunk: usize| file.len() - (10 - chunk) * SEALED;
    let chunks = |from, to| &file[start(from)..start(to)];
    let cases: [(Vec<u8>, usize, &str); 8] = [
        (file[..start(0)].to_vec(), 0, "last chunk is missing"),
        (file[..start(4)].to_vec(), 3, "last chunk is missing"),
        (file[..start(6)].to_vec(), 5, "last chunk is missing"),
        (file[..file.len() - 1].to_vec(), 9, "cut short"),
        ([&file[..], b"\n"].concat(), 9, "extra bytes after"),
        ([&file[..], &file[..]].concat(), 9, "extra bytes after"),
        ([&file[..start(5)], chunks(6, 7), chunks(5, 6), chunks(7, 10)].concat(), 5, "chunk 5"),
        ([&file[..start(2)], chunks(3, 10)].concat(), 2, "chunk 2"),
    ];
    for (damaged, good_chunks, cause) in cases {
        sandbox.write("bad.qc", damaged);
        for threads in [1, 4] {
            let script = format!("qcrypt decrypt --threads {threads} -i a.key bad.qc");
            let outcome = sandbox.fails(&script, 3, cause).says("bad.qc: ");
            assert!(outcome.stdout == plaintext[..good_chunks * CHUNK], "{cause}");
        }
    }
}

#[test]
fn damaged_armor_names_its_fault() {
    let sandbox = Sandbox::with_file(1000);
    sandbox.ok("qcrypt encrypt -a -r a.pub -o f.asc f");
    for (damage, cause) in [
        ("head -n -1 f.asc", "no END line"),
        ("head -c -9 f.asc", "END line is damaged"),
        ("cat f.asc f.asc", "extra text after"),
        ("sed '9s/./!/' f.asc", "Base64"),
        ("sed 2d f.asc", "does not hold"),
    ] {
        sandbox.fails(&format!("{damage} > bad; qcrypt decrypt -i a.key bad"), 3, cause);
    }
}

#[test]
fn a_text_mode_redirect_is_diagnosed() {
    let sandbox = Sandbox::with_file(1000);
    for conversion in [
        r"sed 's/$/\r/'",
        r"tr -d '\r'",
        "iconv -f latin1 -t utf-8",
        "iconv -f cp437 -t utf-16",
        r"tr '\200-\377' '?'",
    ] {
        sandbox.ok(&format!("LC_ALL=C {conversion} < f.qc > bad"));
        for verb in ["decrypt -i a.key", "inspect"] {
            sandbox.fails(&format!("qcrypt {verb} bad"), 3, "text-mode").says("-o").says("-a");
        }
    }
}

#[test]
fn the_wrong_kind_of_file_is_named_beside_what_was_wanted() {
    let sandbox = Sandbox::with_file(10);
    sandbox.write("f.age", "age-encryption.org/v1\n-> X25519 abc\n");
    sandbox.write("age.key", "# created today\nAGE-SECRET-KEY-1QQQ\n");
    sandbox.write("f.gpg", [0x85, 0x01, 0x0c, 0x03, 0xaa, 0xbb]);
    sandbox.write("f.asc", "-----BEGIN PGP MESSAGE-----\n\nAAAA\n-----END PGP MESSAGE-----\n");
    sandbox.write("empty", "");
    let ed448 = [der(0x30, &der(6, &[43, 101, 113])), der(3, &[0; 58])].concat();
    sandbox.write("ed.pub", der(0x30, &ed448));
    for (arguments, status, message) in [
        ("encrypt -r a.key f", 2, "a.key: this is a private key, but a public key is needed"),
        ("decrypt -i a.pub f.qc", 2, "a.pub: this is a public key, but a private key is needed"),
        ("decrypt -i f.qc a.key", 2, "this is a qcrypt encrypted file, but a private key"),
        ("decrypt -i age.key f.qc", 3, "this is an age identity"),
        ("decrypt -i a.key f.age", 3, "cut short inside its header"),
        ("decrypt -i a.key f.gpg", 3, "this is an OpenPGP file"),
        ("decrypt -i a.key f.asc", 3, "this is an OpenPGP file"),
        ("decrypt -i a.key a.pub", 3, "this is a public key"),
        ("decrypt -i a.key empty", 3, "this is an empty file"),
        ("encrypt -r ed.pub f", 2, "does not use Ed448 keys"),
        ("encrypt -r <(cat a.pub a.pub) f", 2, "holds 2 blocks"),
        ("encrypt -r a.pub .", 1, "this is a directory"),
        ("encrypt -r a.pub missing", 1, "missing: No such file"),
        ("verify f", 2, "needs --signer <KEY> or --roots <FILE>\n"),
        (
            "rekey -i a.key --add a.pub f.qc",
            2,
            "needs --output <FILE> or --in-place or --dry-run\n",
        ),
        ("inspect f", 3, "no file that qcrypt recognises"),
    ] {
        sandbox.fails(&format!("qcrypt {arguments}"), status, message);
    }
}

#[test]
fn endless_and_deep_input_is_refused() {
    let sandbox = Sandbox::with_file(10);
    sandbox.fails("qcrypt encrypt -r /dev/zero f", 5, "64 MiB");
    sandbox.fails("qcrypt decrypt -i a.key /dev/zero", 3, "no file that qcrypt recognises");
    sandbox.write("deep", (0..500).fold(Vec::new(), |inner, _| der(0x30, &inner)));
    sandbox.fails("qcrypt inspect --asn1 deep", 5, "32 levels");
    sandbox.write("noise", noise(300));
    sandbox.fails("qcrypt inspect --asn1 noise", 3, "malformed ASN.1");
}

#[test]
fn floods_of_small_parts_meet_a_limit_that_is_named() {
    let sandbox = Sandbox::with_file(10);
    let block = "-----BEGIN PUBLIC KEY-----\n-----END PUBLIC KEY-----\n";
    sandbox.write("blocks", block.repeat(4097));
    sandbox.fails("qcrypt inspect blocks", 5, "4096 PEM blocks");
    sandbox.write("long.sig", der(0x30, &[der(0x06, &[42]), der(0xa0, &[0; 4 << 20])].concat()));
    sandbox.fails("qcrypt inspect long.sig", 3, "at most 4 MiB");
    sandbox.ok("{ seq 100000; cat a.pub; } > low.pub");
    for command in ["inspect", "decrypt -i a.key", "encrypt f -r"] {
        sandbox.fails(&format!("qcrypt {command} low.pub"), 3, "first 256 KiB");
    }
}

#[test]
fn slips_of_the_hand_are_explained() {
    let sandbox = Sandbox::with_file(10);
    sandbox.fails("qcrypt keygen -o b.pub", 2, "names the private key");
    assert!(!sandbox.path("b.pub").exists());
    sandbox.fails("qcrypt encrypt -r \"$UNSET\" f", 2, "name is empty");
    sandbox.ok("qcrypt keygen --alg hss-h5-w4 -o s.key && qcrypt sign -k s.key f");
    sandbox.fails("qcrypt verify --signer s.pub f.sig", 1, "not their signatures");
    sandbox.fails("qcrypt verify --signer s.pub f.qc", 1, "decrypt --signer");
}
