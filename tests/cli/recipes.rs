//! The commands that the manual gives.

use crate::sandbox::Sandbox;
use crate::token::Rig;

/// The fenced blocks of one language.
pub fn blocks<'a>(page: &'a str, language: &str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn the_readme_works_as_written() {
    let uses = blocks(include_str!("../../README.md"), "sh").filter(|b| !b.starts_with("cargo"));
    let script = String::from_iter(uses);
    let outcome = Sandbox::new().ok(&format!("mkdir docs; touch docs/page\n{script}"));
    outcome.prints("docs/page").says("good signature");
}

#[test]
fn the_page_on_encrypting_works_as_written() {
    let script = String::from_iter(blocks(include_str!("../../docs/encryption.md"), "sh"));
    let outcome = Sandbox::new().ok(&format!("mkdir docs; touch docs/page\n{script}"));
    let outcome = outcome.prints("ustar").prints("docs/page").prints("-TOKEN=first\n+TOKEN=second");
    outcome.prints("would drop entry 2").says("lost 65536 bytes").says("0 added, 1 dropped");
}

#[test]
#[ignore = "needs sops"]
fn the_recipe_for_sops_works_as_written() {
    let script = String::from_iter(blocks(include_str!("../../docs/encryption.md"), "bash"));
    let sandbox = Sandbox::new();
    sandbox.ok(&script).prints("password: sesame");
    assert!(!sandbox.text("app.yaml").contains("sesame"));
}

#[test]
fn the_page_on_the_agent_works_as_written() {
    let script = String::from_iter(blocks(include_str!("../../docs/agent.md"), "sh"));
    let outcome = Sandbox::new().ok(&format!("export PASSPHRASE=sesame\n{script}"));
    outcome.prints("DB_PASSWORD=hunter2").prints("me.key").says("has forgotten");
}

#[test]
fn the_page_on_signing_works_as_written() {
    let page = include_str!("../../docs/signing.md").split("\n## Which key").next().unwrap();
    let mut blocks = blocks(page, "sh");
    let sandbox = Sandbox::new();
    let quick = blocks.next().unwrap().replace("--sign ", "--alg slh-dsa-sha2-128f ");
    sandbox.ok(&format!(
        "mkdir dist; date | tee app.{{tar.gz,deb,zip}} disk.img notes.txt dist/a >dist/b; {quick}
         for name in ann bob carol; do qcrypt keygen --alg ml-dsa-44 -o $name.key; done
         qcrypt ca init ca --subject CN=Root --alg hss-h5-w2; cp ca/ca.crt .; qcrypt ca crl ca -o ca.crl
         qcrypt ca sign ca --public-key release.pub --subject CN=Release -o release.crt"
    ));
    sandbox
        .ok(&String::from_iter(blocks))
        .says("good signature by CN=Release")
        .says("good signature by carol.pub")
        .says("dist/b: signed");
    sandbox.ok("qcrypt verify --strict --signer release.pub disk.img");
}

#[test]
fn the_recipes_for_other_verifiers_work_as_written() {
    let (_, rest) = include_str!("../../docs/signing.md").split_once("\n## Checking with").unwrap();
    let script = String::from_iter(blocks(rest.split("\n## Raw").next().unwrap(), "sh"));
    Sandbox::new()
        .ok(&format!(
            "date | tee app.tar.gz >image.bin; qcrypt keygen --sign -o release.key
             {script} cmp vendor.pub firmware.pub; wc -c firmware.lms image.bin.sig"
        ))
        .says("good signature by minisign.pub")
        .prints("56 firmware.lms\n1452 image.bin.sig");
}

#[test]
fn the_recipes_for_stateful_keys_work_as_written() {
    let (_, rest) = include_str!("../../docs/signing.md").split_once("\n## Raw SLH-DSA").unwrap();
    let script = String::from_iter(blocks(rest, "sh"));
    let outcome = Sandbox::new().ok(&format!(
        "mkdir archive; echo Dear Bob | tee image.bin archive/a >letter.txt
         for key in boot alice; do qcrypt keygen --alg slh-dsa-sha2-128f -o $key.key; done
         for key in release restored; do qcrypt keygen --alg hss-h5-h5-h5-h5-w2 -o $key.key; done
         qcrypt keygen --alg hss-h10-w2 -o firmware.key; qcrypt keygen -o bob.key
         qcrypt sign -k release.key archive/a; {script} qcrypt key status --json restored.key"
    ));
    outcome.says("good signature by boot.pub").prints("Dear Bob").prints(r#""index":65536"#);
}

#[test]
fn the_page_on_other_tools_works_as_written() {
    let script = String::from_iter(blocks(include_str!("../../docs/interop.md"), "sh"));
    Sandbox::new().ok(&format!("echo Dear Bob >letter.txt\n{script}")).prints("Dear Bob");
}

#[test]
fn the_page_on_the_papers_works_as_written() {
    let script = String::from_iter(blocks(include_str!("../../docs/papers.md"), "sh"));
    let outcome = Sandbox::new().ok(&format!("echo remember >notes.txt\n{script}"));
    outcome.prints("remember\nremember\n").says("good signature");
}

#[test]
fn the_page_on_devices_works_as_written() {
    let uses = blocks(include_str!("../../docs/devices.md"), "sh");
    let script = String::from_iter(uses);
    let script = script.replace("qcrypt ", "qcrypt --pin-file pin ").replace("=auto", "=tty");
    let outcome = Rig::around(Sandbox::new()).ok(&format!(
        "echo sesame >pin; mkdir dist; date | tee report.pdf >dist/app.tar.gz
         qcrypt ca init root --subject CN=Root --alg hss-h5-w4; qcrypt ca crl root -o root.crl
         qcrypt keygen -o bob.key; qcrypt ca sign root --public-key bob.pub --subject CN=Bob -o bob.crt
         {script}"
    ));
    outcome.prints("attack at dawn").says("good signature").says("restored.key");
}

/// wolfBoot's own tools are in no package, so a file stands for the digest that they write.
#[test]
fn our_part_of_the_recipe_for_wolfboot_works_as_written() {
    let (_, section) = include_str!("../../docs/firmware.md").split_once("\n## wolfBoot").unwrap();
    let lines = blocks(section, "console").next().unwrap().lines();
    let ours = Vec::from_iter(lines.filter_map(|line| line.strip_prefix("$ qcrypt ")));
    let digest = "test-app/image_v1_digest.bin";
    Sandbox::new()
        .ok(&format!(
            "mkdir test-app; head -c 32 /dev/urandom >{digest}; qcrypt {}
             qcrypt verify --signer boot.pub --format raw -x image.sig {digest}; wc -c boot.der image.sig",
            ours.join("\nqcrypt ")
        ))
        .prints("60 boot.der\n1456 image.sig");
}

#[test]
fn the_release_works_as_written() {
    let (page, _) =
        include_str!("../../docs/ci.md").split_once("\n## Where the key lives").unwrap();
    let steps =
        Vec::from_iter(blocks(page, "sh").map(|step| step.replace("--sign ", "--alg ml-dsa-44 ")));
    let [install, keys, approve, publish, customer] = &steps[..] else { panic!("{steps:?}") };
    let job = blocks(page, "yaml").flat_map(str::lines).find_map(|line| line.split_once("run: "));
    let (sandbox, job) = (Sandbox::new(), job.unwrap().1);
    // The archive has the layout that `packaging/static` gives it.
    sandbox.ok(&format!(
        "export HOME=$PWD/home DOWNLOADS=site GITHUB_REF_NAME=v1.2; archive=qcrypt-1-$(uname -m)-linux
         mkdir -p $archive/bin dist site; ln -s $(command -v qcrypt) $archive/bin; date | tee dist/app.deb >dist/app.tar.gz
         tar -czf $archive.tar.gz $archive; sha256sum $archive.tar.gz >SHA256SUMS
         {install} hash -r; [ $(command -v qcrypt) = ~/.local/bin/qcrypt ]
         {keys} export BUILD_KEY=$(cat build.key); rm build.key
         {job}; cp -r dist early; {approve} {publish} cp signers.pem site; cp signers.pem early"
    ));
    sandbox.ok(&format!("cd site; {customer}")).says("v1.2").says("approved");
    sandbox.fails(&format!("cd early; {customer}"), 5, "only 1 of the 2");
    let swap = "for end in '' .sig; do cp app.deb$end app.tar.gz$end; done";
    sandbox.fails(&format!("cd site; {swap}; {customer}"), 5, "named 'app.deb'");
    sandbox.fails(&format!("cd site; date >>app.tar.gz; {customer}"), 3, "bad signature");
}

#[test]
fn each_ci_recipe_signs_a_release() {
    let (_, page) =
        include_str!("../../docs/ci.md").split_once("\n## Where the key lives").unwrap();
    let recipes: Vec<&str> = page.split("\n### ").skip(1).collect();
    assert_eq!(recipes.len(), 4);
    for recipe in recipes {
        let rig = Rig::around(Sandbox::new());
        let device = if recipe.starts_with("A token") { "QCRYPT_DEVICE=tty" } else { "" };
        let run = |script: &str| {
            rig.ok(&format!(
                "export HOME=$PWD TOKEN_PIN=sesame {device}
                 if [ -e release.key ]; then export RELEASE_KEY=$(tr -d ' \\n' <release.key); fi
                 {script}"
            ))
        };
        run(&String::from_iter(blocks(recipe, "sh")));
        let jobs: Vec<&str> = blocks(recipe, "yaml").collect();
        assert_eq!(jobs.len(), 2);
        for job in jobs {
            let commands = job.lines().filter_map(|line| Some(&line[line.find("qcrypt ")?..]));
            run("rm -rf dist; mkdir dist; date +%N >dist/app.tar.gz; date >dist/app.deb");
            run(&Vec::from_iter(commands).join("\n"));
            rig.ok("qcrypt verify --signer $(find -name release.pub) dist/*.{deb,gz}");
        }
    }
}
