//! The command line: a file per verb, over a [`Session`] that owns all files, prompts and printing.
//!
//! This module is public only for the binaries and the man pages. It is not part of the library's
//! interface.

pub mod age;
mod agent;
mod algorithms;
mod audit;
mod bench;
mod ca;
mod cert;
mod completions;
mod decrypt;
mod device;
mod each;
mod edit;
mod encrypt;
mod format;
mod git;
mod hash;
mod help;
mod hints;
mod inspect;
mod kem;
mod key;
mod keygen;
mod lab;
mod listing;
mod persichetti;
mod readers;
mod rekey;
mod session;
mod sign;
mod size;
mod usage;
mod verify;
mod workload;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::builder::FalseyValueParser;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::Result;
use session::{DeviceArgs, Session, Ui};

/// Each exit status and its meaning.
pub const EXIT_STATUSES: [(u8, &str); 11] = [
    (0, "done and checked"),
    (1, "I/O or other failure"),
    (2, "usage"),
    (3, "damaged data or bad signature"),
    (4, "no matching key, wrong passphrase or PIN"),
    (5, "untrusted, expired, revoked, or refused by policy"),
    (6, "signing state is unsafe"),
    (7, "key exhausted, or below --min-remaining"),
    (8, "device missing or link failed"),
    (75, "lock busy; nothing was spent"),
    (141, "the output pipe was closed"),
];

/// Post-quantum file encryption and signing
#[derive(Parser)]
#[command(name = "qcrypt", version, after_help = help::after_help(), max_term_width = 100)]
struct Cli<V: Subcommand = Verb> {
    #[command(subcommand)]
    verb: V,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    device: DeviceArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
struct Options {
    /// Print one JSON object: on stdout, or on stderr when stdout carries data
    #[arg(long, global = true)]
    json: bool,
    /// Print no messages but errors and trust warnings
    #[arg(short, long, global = true)]
    quiet: bool,
    /// Replace output files that exist (never an input, a private key or a CA's record)
    #[arg(long, global = true)]
    force: bool,
    /// Return only when every output has reached the disk, as before deleting the original
    #[arg(long, global = true)]
    sync: bool,
    /// Use at most N threads [default: one per core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Accept algorithms of the research tier
    #[arg(long, global = true)]
    allow_weak: bool,
    /// Accept signatures by RSA, ECDSA and Ed25519 keys, and encrypt to age's X25519 keys
    #[arg(long, global = true)]
    allow_classical: bool,
    /// Refuse whatever would only get a trust warning, such as a CA without a current list
    #[arg(long, global = true, env = "QCRYPT_STRICT", value_parser = FalseyValueParser::new())]
    strict: bool,
}

#[derive(Subcommand)]
enum Verb {
    Keygen(keygen::Keygen),
    #[command(flatten)]
    Main(MainVerb),
    Edit(edit::Edit),
    Rekey(rekey::Rekey),
    Sign(sign::Sign),
    Verify(verify::Verify),
    Audit(audit::Audit),
    #[command(subcommand, after_help = "Example:\n  qcrypt git setup -k me.key --signer team.pem")]
    Git(git::Git),
    #[command(subcommand, after_help = "Example:\n  qcrypt key status alice.key")]
    Key(key::Key),
    #[command(subcommand, after_help = "Example:\n  qcrypt agent add alice.key --for 8h")]
    Agent(agent::Agent),
    #[command(
        subcommand,
        after_help = "Example:\n  qcrypt ca init root --subject 'CN=Example Root'"
    )]
    Ca(ca::Ca),
    #[command(
        subcommand,
        after_help = "Example:\n  qcrypt cert verify bob.crt --roots root/ca.crt"
    )]
    Cert(cert::Cert),
    Inspect(inspect::Inspect),
    #[command(
        subcommand,
        after_help = "Example:\n  qcrypt kem encap -r alice.pub --ciphertext ct.bin --secret ss.bin"
    )]
    Kem(kem::Kem),
    #[command(subcommand)]
    Device(device::Device),
    Algorithms(algorithms::Algorithms),
    Bench(bench::Bench),
    Hash(hash::Hash),
    #[command(subcommand, after_help = "Example:\n  qcrypt lab traversal --height 10 --retain 2")]
    Lab(lab::Lab),
    Completions(completions::Completions),
}

#[derive(Subcommand)]
enum MainVerb {
    Encrypt(encrypt::Encrypt),
    Decrypt(decrypt::Decrypt),
}

impl Verb {
    fn run(self, session: &Session<'_>) -> Result<()> {
        match self {
            Self::Keygen(verb) => verb.run(session),
            Self::Main(MainVerb::Encrypt(verb)) => verb.run(session),
            Self::Main(MainVerb::Decrypt(verb)) => verb.run(session),
            Self::Edit(verb) => verb.run(session),
            Self::Rekey(verb) => verb.run(session),
            Self::Sign(verb) => verb.run(session),
            Self::Verify(verb) => verb.run(session),
            Self::Audit(verb) => verb.run(session),
            Self::Git(verb) => verb.run(session),
            Self::Key(verb) => verb.run(session),
            Self::Agent(verb) => verb.run(session),
            Self::Ca(verb) => verb.run(session),
            Self::Cert(verb) => verb.run(session),
            Self::Inspect(verb) => verb.run(session),
            Self::Kem(verb) => verb.run(session),
            Self::Device(verb) => verb.run(session),
            Self::Algorithms(verb) => verb.run(session),
            Self::Bench(verb) => verb.run(session),
            Self::Hash(verb) => verb.run(session),
            Self::Lab(verb) => verb.run(session),
            Self::Completions(verb) => verb.run(session),
        }
    }
}

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = git::translate(std::env::args_os().collect());
    let Cli { verb, options, mut device } = match parse(&arguments) {
        Ok(cli) => cli,
        Err(error) => return Ui::new(arguments.contains(&"--json".into()), false).fail(&error),
    };
    device.may_go_unused =
        matches!(verb, Verb::Agent(_) | Verb::Device(_) | Verb::Git(_) | Verb::Completions(_));
    let ui = Ui::new(options.json, options.quiet);
    match Session::new(&ui, options, &device).and_then(|session| verb.run(&session)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => ui.fail(&device.explain(error)),
    }
}

/// The verbs and their arguments.
pub fn command() -> clap::Command {
    <Cli>::command()
}

fn parse(arguments: &[OsString]) -> Result<Cli> {
    arguments.iter().try_for_each(|argument| session::check_not_key_text(argument))?;
    // A parser for every verb takes a quarter of a small file's time to build.
    if arguments.iter().filter_map(|argument| argument.to_str()).any(MainVerb::has_subcommand)
        && let Ok(Cli { verb, options, device }) = Cli::try_parse_from(arguments)
    {
        return Ok(Cli { verb: Verb::Main(verb), options, device });
    }
    let matches = help::group_verbs(command()).try_get_matches_from(arguments);
    matches
        .and_then(|mut it| Cli::from_arg_matches_mut(&mut it))
        .map_err(|error| usage::explain(&error))
}
