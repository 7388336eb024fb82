//! The name, the time and the comment in a signature.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::signing::with_key;

fn signed(sandbox: &Sandbox, arguments: &str) -> Value {
    let report = sandbox.json(&format!("qcrypt verify --json --signer s.pub {arguments}"));
    ["name", "time", "comment"].map(|field| report["signatures"][0][field].clone()).into()
}

#[test]
fn verify_and_inspect_show_what_was_signed() {
    let sandbox = with_key("ml-dsa-44");
    // The encoding of a time changes in 2050.
    for (seconds, time) in [("0", "1970-01-01T00:00:00Z"), ("2556144000", "2051-01-01T00:00:00Z")] {
        sandbox.ok(&format!(
            "SOURCE_DATE_EPOCH={seconds} qcrypt sign --force -k s.key --comment '-rc1 für alle' $PWD/f"
        ));
        assert_eq!(signed(&sandbox, "f"), json!(["f", time, "-rc1 für alle"]));
        sandbox.ok("qcrypt verify --signer s.pub f").says(time).says("comment:  -rc1 für alle");
        sandbox.ok("qcrypt inspect f.sig").prints(time).prints("comment:         -rc1 für alle");
    }
    let today =
        sandbox.ok("date -u +%F; SOURCE_DATE_EPOCH= qcrypt sign --force -k s.key f; date -u +%F");
    assert!(today.text().contains(&signed(&sandbox, "f")[1].as_str().unwrap()[..10]));
    sandbox.ok("qcrypt sign --force --no-time -k s.key f");
    assert_eq!(signed(&sandbox, "f"), json!(["f", null, null]));
    for bad in ["yesterday", "-1", "1.5", "253402300800", "18446744073709551615"] {
        sandbox.fails(
            &format!("SOURCE_DATE_EPOCH={bad} qcrypt sign -k s.key -o x f"),
            2,
            "SOURCE_DATE",
        );
    }
    sandbox.fails(
        &format!("qcrypt sign -k s.key -o x --comment {} f", "a".repeat(4097)),
        2,
        "4096",
    );
    sandbox.fails("qcrypt sign -k s.key -o x --format raw --comment a f", 2, "no room");
}

#[test]
fn another_name_is_a_trust_warning() {
    let sandbox = with_key("ml-dsa-44");
    sandbox.ok("qcrypt sign -k s.key f; qcrypt sign --attach -k s.key f; mkdir d; cp f f.sig d
        for end in '' .sig .p7m; do cp f$end g$end; done");
    let (verify, warning) = ("qcrypt verify -q --signer s.pub", "a file named 'f', not 'g'");
    for arguments in ["g", "-o - g.p7m"] {
        sandbox.ok(&format!("{verify} {arguments}")).says(warning);
        assert_eq!(
            sandbox.fails(&format!("{verify} --strict {arguments}"), 5, warning).stdout,
            b""
        );
    }
    sandbox.fails(&format!("{verify} --strict --file-name g -x f.sig <f"), 5, warning);
    for arguments in ["d/f", "--file-name f g", "-x g.sig <g", "-x g.sig <(cat g)", "-o copy f.p7m"]
    {
        assert_eq!(sandbox.ok(&format!("{verify} --strict {arguments}")).stderr, "");
    }
    sandbox.fails("qcrypt sign -k s.key --resume g", 2, "exists");
}

#[test]
fn a_signature_without_a_name_fits_any() {
    let sandbox = with_key("ml-dsa-44");
    for arguments in ["--no-name f", "<f", "<(cat f)", "/dev/stdin <f"] {
        sandbox.ok(&format!("cp f g; qcrypt sign --force -k s.key -o g.sig {arguments}"));
        assert_eq!(signed(&sandbox, "--strict g")[0], Value::Null);
    }
}

#[test]
fn names_and_comments_stay_text() {
    let sandbox = with_key("ml-dsa-44");
    let outcome = sandbox.ok(
        r"name=$'a\e[2J\n\xff'; cp f $'caf\xc3\xa9'; cp f $'cafe\xcc\x81'; IFS=; cp f $name
        qcrypt sign -k s.key --comment $'x\r\nf: good \xe2\x80\xae' $name $'caf\xc3\xa9'
        qcrypt verify --strict --signer s.pub $name; qcrypt verify --signer s.pub -x $name.sig f
        qcrypt verify --strict --signer s.pub -x $'caf\xc3\xa9.sig' $'cafe\xcc\x81'
        qcrypt inspect $name.sig >&2; qcrypt verify --json --signer s.pub $name >&2",
    );
    assert!(!outcome.stderr.contains(['\x1b', '\r', '\u{202e}']), "{}", outcome.stderr);
    outcome.says(r"x\r\nf: good \u{202e}").says(r"named 'a\u{1b}[2J\n\xff'");
}
