//! Outputs, pipes and names: nothing is lost and nothing is left behind.

use crate::rewriting::REMOTE;
use crate::sandbox::{CHUNK, Sandbox};

#[test]
fn an_input_or_key_is_never_the_output_by_any_spelling() {
    let sandbox = Sandbox::with_file(100);
    sandbox.ok("ln -s f soft; ln f hard; mkdir d; echo a.pub > list; echo pw > pw; cksum f f.qc a.* list pw > sums");
    for name in ["f", "./f", "d/../f", "$PWD/f", "soft", "hard", "a.pub", "list"] {
        sandbox.fails(&format!("qcrypt encrypt --force -R list -o {name} f"), 2, "same file");
    }
    sandbox.fails("qcrypt encrypt --force -r a.pub -o f < f", 2, "same file");
    sandbox.fails("qcrypt encrypt -r a.pub f >> f", 2, "same file");
    sandbox.fails("qcrypt encrypt --force --passphrase-file pw -o pw f", 2, "same file");
    sandbox.fails("qcrypt decrypt --force -i a.key -o f.qc f.qc", 2, "same file");
    sandbox.fails("qcrypt decrypt --force -i a.key -o a.key f.qc", 2, "private key");
    sandbox.fails("qcrypt encrypt --force -r a.pub -o a.key f", 2, "private key");
    sandbox.fails("qcrypt keygen --force -o a.key", 2, "private key");
    sandbox.fails("qcrypt kem encap -r a.pub --ciphertext x --secret ./x", 2, "two outputs");
    sandbox.ok("cksum f f.qc a.* list pw | cmp - sums");
}

#[test]
fn replacing_a_file_needs_force_and_keeps_links() {
    let sandbox = Sandbox::with_file(100);
    sandbox.ok("echo old > out; ln -s out link; echo old > b.pub");
    sandbox.fails("qcrypt decrypt -i a.key -o out f.qc", 2, "--force");
    sandbox.fails("qcrypt keygen -o b.key", 2, "b.pub: this file exists");
    sandbox.ok("test ! -e b.key; test $(cat out) = old");
    sandbox.ok("qcrypt decrypt -i a.key --force -o link f.qc; test -L link; cmp f out");
    sandbox.fails("qcrypt decrypt -i a.key -o new/ f.qc", 2, "directory");
}

#[test]
fn failure_a_full_disk_or_a_signal_leaves_nothing() {
    let sandbox = Sandbox::with_file(20 * CHUNK);
    sandbox.flip("f.qc", 15 * CHUNK, "bad.qc");
    sandbox.ok("echo old > old; mkfifo fifo");
    let before = sandbox.names();
    for output in ["-o new", "--force -o old"] {
        sandbox.fails(&format!("qcrypt decrypt -i a.key {output} bad.qc"), 3, "damaged");
        sandbox.fails(
            &format!("ulimit -f 500; qcrypt encrypt -r a.pub {output} f"),
            1,
            "too large",
        );
        for (signal, status) in [("INT", 130), ("TERM", 143)] {
            // The pipe holds less than is written, so the signal comes partway.
            let script = format!(
                "env --default-signal qcrypt encrypt -r a.pub {output} fifo &
                 exec 3> fifo; cat f f f >&3; kill -{signal} $!; wait $!"
            );
            sandbox.run(&script).exits(status);
        }
    }
    assert_eq!((sandbox.names(), sandbox.text("old")), (before, "old\n".to_owned()));
    sandbox.fails("qcrypt decrypt -i a.key -o /dev/full f.qc", 1, "/dev/full: No space left");
}

#[test]
fn devices_and_fifos_are_written_and_not_replaced() {
    Sandbox::with_file(CHUNK).ok("
        qcrypt decrypt -i a.key -o /dev/null f.qc; test -c /dev/null
        mkfifo fifo; cmp fifo f & qcrypt decrypt -i a.key -o fifo f.qc; wait $!; test -p fifo
        qcrypt decrypt -i a.key -o /dev/stdout f.qc | cmp - f
        { echo first; qcrypt decrypt -i a.key -o /dev/stdout f.qc; } > out; cmp out <(echo first; cat f)
        qcrypt decrypt -i a.key -o /dev/fd/5 f.qc 5> five; cmp five f");
}

#[test]
fn a_pipe_may_deliver_a_byte_at_a_time() {
    Sandbox::with_file(CHUNK + 3).ok("
        drip() { dd bs=1 status=none; }
        drip < f | qcrypt encrypt -r a.pub | drip | qcrypt decrypt -i a.key | cmp - f
        qcrypt encrypt -a -r a.pub f | iconv -t utf-16 | drip | qcrypt decrypt -i a.key | cmp - f");
}

#[test]
fn a_reader_that_closes_early_ends_the_program_quietly() {
    let sandbox = Sandbox::with_file(100 * CHUNK);
    for command in
        ["decrypt -i a.key f.qc", "encrypt -r a.pub /dev/zero", "encrypt --json -a -r a.pub f"]
    {
        let outcome = sandbox.run(&format!("qcrypt {command} | head -c 1")).exits(141);
        assert_eq!(outcome.stderr, "");
    }
}

#[test]
fn a_change_in_place_without_the_passphrase_leaves_the_original() {
    let sandbox = Sandbox::new();
    sandbox.ok("P=right qcrypt keygen --passphrase-env P -o a.key; cp a.key copy");
    sandbox.fails(
        "P=wrong qcrypt key passwd --passphrase-env P --remove a.key",
        4,
        "wrong passphrase",
    );
    sandbox.fails("P=right qcrypt key passwd --passphrase-env P a.key", 2, "--new-passphrase-file");
    assert_eq!((sandbox.read("a.key"), sandbox.names().len()), (sandbox.read("copy"), 3));
}

#[test]
fn any_file_name_works() {
    Sandbox::with_file(100).ok(r#"
        for name in 'two words' 'ключ-鍵' $'not\xff\xfeutf8' $'new\nline' ./-dash; do
            cp f "$name"; qcrypt keygen -o "$name.key"
            qcrypt encrypt -r "$name.pub" -o "$name.qc" "$name"
            qcrypt decrypt --json -i "$name.key" -o "$name.out" "$name.qc"; cmp f "$name.out"
        done"#);
}

#[test]
fn a_small_stack_is_enough() {
    Sandbox::with_file(20 * CHUNK).ok("
        ulimit -s 1024
        for algorithm in bike-l5-xwing mceliece6960119-xwing mceliece8192128pcf; do
            qcrypt keygen --alg $algorithm -o $algorithm.key
            qcrypt encrypt -r $algorithm.pub f | qcrypt decrypt -i $algorithm.key | cmp - f
        done");
}

#[test]
fn secrets_are_readable_by_their_owner_alone() {
    let outcome = Sandbox::new().ok("
        umask 022; qcrypt keygen -o a.key; echo text | qcrypt encrypt -r a.pub -o f.qc
        qcrypt decrypt -i a.key -o f f.qc; qcrypt kem encap -r a.pub --ciphertext ct --secret ss
        stat -c %a a.key f ss a.pub f.qc ct");
    assert_eq!(outcome.text(), "600\n600\n600\n644\n644\n644\n");
}

#[test]
fn no_signal_leaves_plaintext_where_files_need_a_name() {
    let sandbox = Sandbox::with_file(40 * CHUNK);
    sandbox.build_preload("cli/filesystems.c", "");
    sandbox.ok("mkfifo fifo");
    let before = sandbox.names();
    let start = |wrapper: &str| {
        format!(
            "ulimit -c 0; {REMOTE} {wrapper} qcrypt decrypt -i a.key -o out fifo &
             exec 3> fifo; head -c 2M f.qc >&3; test -s .qcrypt-*"
        )
    };
    for (signal, status) in [("HUP", 129), ("QUIT", 131), ("TERM", 143), ("XCPU", 152)] {
        let start = start("env --default-signal");
        sandbox.run(&format!("{start}; kill -{signal} $!; wait $!")).exits(status);
        assert_eq!(sandbox.names(), before, "{signal}");
    }
    let start = start("nohup");
    sandbox.ok(&format!(
        "{start}; kill -HUP $!; tail -c +2097153 f.qc >&3; exec 3>&-; wait $!; cmp f out"
    ));
}

#[test]
fn sync_makes_any_output_and_its_name_last() {
    let sandbox = Sandbox::with_file(100);
    sandbox.build_preload("cli/filesystems.c", "");
    sandbox.ok(&format!("{REMOTE} qcrypt encrypt -r a.pub -o plain f; test ! -e ../synced"));
    for command in
        ["encrypt -r a.pub -o out f", "encrypt -r a.pub f > out", "decrypt -i a.key -o out f.qc"]
    {
        sandbox.ok(&format!(
            "rm -f out ../synced; {REMOTE} qcrypt --sync {command}
             stat -c %i out . | cmp - <(tail -n 2 ../synced)"
        ));
    }
    sandbox.ok("qcrypt encrypt --sync -r a.pub f | cat >/dev/null").says("cannot make it last");
}

#[test]
fn an_input_that_is_empty_or_changes_gets_a_warning() {
    let sandbox = Sandbox::with_file(100 * CHUNK);
    sandbox.ok("cp f.qc g.qc; : | qcrypt encrypt -r a.pub --force -o g.qc").says("input was empty");
    // The pipe is full, so the change comes partway.
    for (change, warning) in
        [("truncate -s 1M g", "shrank by 5505024"), ("echo >> g", "changed while")]
    {
        let script = format!(
            "cp f g; qcrypt encrypt -r a.pub g | {{ dd bs=64K count=2 status=none; {change}; cat; }} > g.qc
             qcrypt decrypt -i a.key --force -o out g.qc; cmp -n 1M out f"
        );
        sandbox.ok(&script).says(warning);
    }
    assert_eq!(sandbox.read("out"), sandbox.read("g"));
}

#[test]
fn the_report_never_shares_a_stream_with_the_data() {
    let sandbox = Sandbox::with_file(100);
    let decrypt = "qcrypt decrypt --json -i a.key f.qc";
    sandbox.ok(&format!("{decrypt} -o /dev/fd/3 3>&1 | cmp - f")).says(r#""bytes":100"#);
    sandbox.ok(&format!("{decrypt} -o /dev/fd/3 >out 3>&1; cmp out f")).says(r#""bytes":100"#);
    sandbox.run(&format!("{decrypt} 2>&1")).exits(2).prints("leaves none for --json");
    sandbox.ok(&format!("{decrypt} >/dev/null 2>&1"));
}

#[test]
fn force_replaces_nothing_that_cannot_be_made_again() {
    let sandbox = Sandbox::with_file(100);
    sandbox.ok("qcrypt keygen --alg hss-h5-w2 -o h.key; qcrypt sign -k h.key f; ln -s $XDG_STATE_HOME/qcrypt/marks/* mark
                for n in $(seq 50); do cat a.pub; done > late; cat a.key >> late; sed 's/^/# /' a.key > retired");
    sandbox.ok("qcrypt ca init ca --alg hss-h5-w2 --subject CN=CA
                qcrypt ca sign ca --public-key a.pub --subject CN=A --profile kem >/dev/null");
    for name in ["ca/issued/*.der", "ca/ca.crt", "ca/qcrypt-ca.json"] {
        let script = format!("names=({name}); qcrypt encrypt -r a.pub --force -o $names f");
        sandbox.fails(&script, 2, "a CA's record");
    }
    for (name, what) in
        [("late", "private key"), ("retired", "private key"), ("mark", "high-water mark")]
    {
        sandbox.fails(&format!("qcrypt encrypt -r a.pub --force -o {name} f"), 2, what);
    }
}

#[test]
fn a_file_is_read_from_where_its_descriptor_stands() {
    Sandbox::with_file(30 * CHUNK + 7).ok("
        skip() { dd bs=$1 count=1 of=/dev/null status=none; }
        { skip 1001; qcrypt encrypt -r a.pub; cat; } < f | qcrypt decrypt -i a.key | cmp - <(tail -c +1002 f)
        cat <(printf abc) f.qc > g.qc; { skip 3; qcrypt decrypt -i a.key; } < g.qc | cmp - f
        qcrypt decrypt -i a.key --offset 1M --length 2kB f.qc | cmp - <(dd if=f bs=1 skip=1M count=2000)");
}
