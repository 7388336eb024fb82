//! `qcrypt verify`

mod report;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueEnum};

use super::session::failure::Failure;
use super::session::{Content, Input, KeyArg, Session, SignerKeys, TrustArgs};
use super::sign::{ATTACHED, Format, input_name, own_name, signature_path, without_signatures};
use super::workload::{Workload, in_order};
use crate::error::About;
use crate::formats::SecretBytes;
use crate::formats::document::Kind;
use crate::pki::{SignatureFormat, Verified, Verifier};
use crate::{Cause, Error, ErrorKind, Result, Signature};
pub(super) use report::GoodSigner;
use report::{FileReport, Report};

/// Check the signatures of files
#[derive(Args)]
#[command(after_help = "\
Examples:
  qcrypt verify --signer release.pub app.tar.gz          # reads app.tar.gz.sig
  qcrypt verify --signer old.pub --signer new.pub dist/*.deb
  qcrypt verify --strict --signer team.pem --threshold 2 dist/*
  qcrypt verify --strict --roots ca.crt --crl ca.crl --name Release app.tar.gz
  qcrypt verify --signer release.pub -o notes.txt notes.txt.p7m
  qcrypt verify --signer boot.pub --format raw -x image.sig image.bin

Every file is checked. The exit status is the highest of theirs.")]
#[command(group = ArgGroup::new("trusted").required(true).multiple(true).args(["signers", "roots"]))]
pub(super) struct Verify {
    /// The signed files
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// Trusted public keys (a file, a directory or env://NAME); may be repeated
    #[arg(long = "signer", value_name = "KEY", conflicts_with = "roots")]
    signers: Vec<KeyArg>,
    /// Require this many distinct trusted keys among the signers
    #[arg(long, value_name = "N", default_value_t = 1)]
    threshold: usize,
    #[command(flatten)]
    trust: TrustArgs,
    /// With --roots, a signer's certificate, if the signature lacks it; may be repeated
    #[arg(long = "cert", value_name = "FILE", requires = "roots", conflicts_with = "signers")]
    certs: Vec<KeyArg>,
    /// The kind of signature [default: cms or minisign, by its content]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The name that the one file should have been signed under [default: its own]
    #[arg(long, value_name = "NAME")]
    file_name: Option<PathBuf>,
    /// The text that a raw SLH-DSA signature was bound to
    #[arg(long, value_name = "TEXT")]
    context: Option<String>,
    /// The signature of the one file [default: FILE.sig or FILE.minisig2]
    #[arg(short = 'x', long, value_name = "FILE")]
    signature: Option<PathBuf>,
    /// Look for the signatures in this directory, and not beside their files
    #[arg(long, value_name = "DIR", conflicts_with_all = ["signature", "output"])]
    signature_dir: Option<PathBuf>,
    /// FILE is a signature that holds its content: write that here, if the signature is good
    #[arg(short, long, value_name = "FILE", conflicts_with = "signature")]
    output: Option<PathBuf>,
}

/// An open file and its signature.
struct Job<'a> {
    /// It knows the file's name.
    verifier: Verifier<'a>,
    input: Input,
    signature_name: String,
    signature: SecretBytes,
}

impl Verify {
    pub(super) fn run(mut self, session: &Session<'_>) -> Result<()> {
        if let Some(output) = &self.output {
            return self.run_attached(session, output);
        }
        self.files = without_signatures(self.files);
        if self.signature.is_some() && self.files.len() > 1 {
            return Err(Error::usage("-x names one signature, but there are several files"));
        }
        if self.file_name.is_some() && self.files.len() > 1 {
            return Err(Error::usage("--file-name names one file, but there are several"));
        }
        let signers = session.signer_keys(&self.signers)?;
        let verifier = self.verifier(session, &signers)?;

        let (mut workload, mut reports, format) =
            (Workload::new(session, &self.files), Vec::new(), self.format);
        // A device takes one message at a time.
        let (threads, open) =
            (if session.has_device() { 1 } else { workload.threads() }, workload.opener());
        let jobs = self.files.iter().map(|path| (path, self.job(session, &verifier, path, &open)));
        let work =
            |(path, job): (_, Result<Job<'_>>)| (path, job.and_then(|job| job.verify(format)));
        // What stops the batch is among its failures.
        let _ = in_order(threads, jobs, work, |(path, verified): (&PathBuf, Result<Verified>)| {
            let signature = self.signature_of(path).as_deref().map(input_name);
            let mut report = FileReport::new(input_name(path), signature);
            let told = workload.printing(|| report.tell(session, &signers, &verified?));
            report.error = told.as_ref().err().map(Failure::of);
            reports.push(report);
            told.or_else(|error| workload.fail(&error))
        });

        drop(open);
        let (count, good) = (self.files.len(), reports.len() - workload.failed());
        let failure =
            workload.into_error(&format!("{} of {count} files did not verify", count - good));
        let report = Report::new(session, reports, failure.is_none());
        let Some(error) = failure else { return session.ui.done(report, &[]) };
        session.ui.report_with_failure(report);
        Err(error)
    }

    fn verifier<'a>(&self, session: &'a Session<'_>, signers: &SignerKeys) -> Result<Verifier<'a>> {
        let verifier = match self.trust.trust(session)? {
            Some(trust) => {
                let given = self.certs.iter().map(|file| session.certificates(file));
                Verifier::with_trust(
                    session.host(),
                    trust,
                    given.collect::<Result<Vec<_>>>()?.concat(),
                )
            }
            None => Verifier::with_keys(session.host(), signers.keys.clone())?,
        };
        let context = self.format.unwrap_or(Format::Cms).context(self.context.as_deref())?;
        let verifier = verifier.on_device(session.engine()).with_raw_context(context);
        let verifier = verifier.with_threshold(self.threshold)?;
        Ok(if session.is_strict() { verifier.strict() } else { verifier })
    }

    fn job<'a>(
        &self,
        session: &Session<'_>,
        verifier: &Verifier<'a>,
        path: &Path,
        open: &dyn Fn(&Path) -> Result<Input>,
    ) -> Result<Job<'a>> {
        let signature_path = (self.signature_of(path))
            .ok_or_else(|| Error::usage("stdin has no signature beside it; name one with -x"))?;
        let input = open(path)?;
        let mut file = session.input(Some(&signature_path)).map_err(|error| {
            let is_missing = self.signature.is_none() && !signature_path.exists();
            if is_missing { explain_missing(error, path) } else { error }
        })?;
        let signature = read_signature(&mut file, &[])?;
        let name = self.file_name.as_deref().or(own_name(path));
        let verifier = name.into_iter().fold(verifier.clone(), Verifier::with_file_name);
        Ok(Job { verifier, input, signature_name: file.name, signature })
    }

    /// Only `-o` makes FILE a signature. Were that guessed, anyone could wrap an old release in its
    /// signature, and pass the result off as a signed file.
    fn run_attached(&self, session: &Session<'_>, output: &Path) -> Result<()> {
        let [path] = &self.files[..] else {
            return Err(Error::usage("-o names one output, but there are several files"));
        };
        if let Some(format) = self.format.filter(|format| *format != Format::Cms) {
            let format = SignatureFormat::from(format);
            return Err(Error::usage(format!("a {format} signature holds no content for -o")));
        }
        let names = self.names_of_content(path, output);
        let mut output = session.output(Some(output), Content::TEXT)?;
        let signers = session.signer_keys(&self.signers)?;
        let verifier =
            names.iter().fold(self.verifier(session, &signers)?, Verifier::with_file_name);
        let input = session.watched_input(path)?;
        let (name, progress) = (input.name.clone(), input.progress.clone());
        let verified = match output.is_file() {
            true => verifier.extract_then_verify(input, |piece| Ok(output.write_all(piece)?)),
            false => verifier.verify_attached(input, &mut output),
        };
        progress.finish_and_clear();
        let verified = verified.about(&name)?;
        let mut report = FileReport::new(name.clone(), Some(name));
        report.output = Some(output.name.clone());
        output.commit_bulk()?;
        report.tell(session, &signers, &verified)?;
        session.ui.done(Report::new(session, vec![report], true), &[])
    }

    /// `NAME.p7m` claims to hold `NAME`. Whoever asks for the signed name with `-o` is not misled.
    fn names_of_content(&self, signature: &Path, output: &Path) -> Vec<PathBuf> {
        match &self.file_name {
            Some(name) => vec![name.clone()],
            None if signature.extension().is_some_and(|extension| extension == ATTACHED) => {
                vec![signature.with_extension(""), output.to_owned()]
            }
            None => Vec::new(),
        }
    }

    fn signature_of(&self, file: &Path) -> Option<PathBuf> {
        if self.signature.is_some() {
            return self.signature.clone();
        }
        let formats = match self.format {
            None => &[Format::Cms, Format::Minisign][..],
            Some(Format::Minisign) => &[Format::Minisign, Format::Cms],
            Some(_) => &[Format::Cms],
        };
        let directory = self.signature_dir.as_deref();
        let mut paths =
            formats.iter().flat_map(|it| signature_path(file, it.extension(), directory));
        paths.clone().find(|path| path.exists()).or_else(|| paths.next())
    }
}

impl Job<'_> {
    fn verify(self, given: Option<Format>) -> Result<Verified> {
        let Self { verifier, input, signature_name, signature } = self;
        let (name, found) = (input.name.clone(), SignatureFormat::of(&signature));
        let format = given.map(SignatureFormat::from).or(found).unwrap_or(SignatureFormat::Cms);
        let verified = match format {
            SignatureFormat::Cms => (parse_cms(&signature).about(signature_name))
                .and_then(|signature| verifier.verify(&signature, input)),
            _ => verifier.verify_as(format, &signature, input),
        };
        let explain = |error: Error| match found {
            Some(found)
                if let Some(flag) = given.and_then(|it| it.to_possible_value())
                    && found != format =>
            {
                let flag = flag.get_name();
                error.with_hint(format!("this is a {found} signature: leave out --format {flag}"))
            }
            _ if format != SignatureFormat::Cms && error.cause() == Cause::NoSignerCertificate => {
                error.with_hint("give it with --cert")
            }
            _ => error,
        };
        verified.map_err(explain).about(name)
    }
}

/// The rest of a signature whose `start` has been read. One that is too long is a bad signature
/// like any other.
pub(super) fn read_signature(input: &mut Input, start: &[u8]) -> Result<SecretBytes> {
    input.read_document_after(start).map_err(|error| match error.kind() {
        ErrorKind::Refused => error.with_kind(ErrorKind::Damaged),
        _ => error,
    })
}

fn explain_missing(error: Error, file: &Path) -> Error {
    let is_signature = |end| [Format::Cms, Format::Minisign].iter().any(|it| end == it.extension());
    error.with_hint(if holds_its_content(file) {
        "this is a signature that holds its content: take that out with -o FILE"
    } else if file.extension().is_some_and(is_signature) {
        "name the signed files, not their signatures: FILE.sig is found from FILE"
    } else {
        "name the signature with -x; for one inside a .qc file, use decrypt --signer"
    })
}

/// Only to choose a hint. A pipe is left alone.
fn holds_its_content(file: &Path) -> bool {
    file.is_file() && File::open(file).is_ok_and(Signature::is_attached)
}

fn parse_cms(bytes: &[u8]) -> Result<Signature> {
    Signature::from_bytes(bytes).map_err(|error| match Kind::of(bytes) {
        Kind::Unknown => error.with_hint("if it is a bare signature, add --format raw or lms"),
        _ => error,
    })
}
