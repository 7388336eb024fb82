//! `qcrypt inspect`

use std::io::Read;
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::ca::ContentsReport;
use super::cert::{CertificateReport, CrlReport, RequestReport, SignatureReport};
use super::cert::{describe_certificate, describe_crl, describe_request, describe_signature};
use super::key::{PaperShareReport, describe_shares};
use super::readers::{Namer, RecipientReport};
use super::session::{
    AnnotationsReport, Batch, IdentityArgs, Input, KeyReport, KnownArgs, PassphraseArgs,
    PassphraseSource, Session, Ui, describe_key,
};
use super::sign::input_name;
use crate::formats::document::{Document, Encoding, Kind, check_outside, wrong_kind};
use crate::formats::foreign::CA_BACKUP;
use crate::formats::keys::Protected;
use crate::formats::minisign;
use crate::pki::{Backup, Crl, Request};
use crate::{Certificate, EncryptedFile, PrivateKey, PublicKey, Result, Signature};
use crate::{FileFormat, stream};

const WANTED: &str = "a key, certificate, signature or encrypted file";

/// Say what files are, and who can open them
#[derive(Args)]
#[command(after_help = "\
Examples:
  qcrypt inspect backup.qc alice.pub
  qcrypt inspect -i alice.key --known team.txt secrets/*.qc
  qcrypt inspect --asn1 alice.key            # key material is never printed

No key is needed, except to name the recipients of an encrypted file: only they can tell each other.")]
pub(super) struct Inspect {
    /// The files, recognised by their content
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// List the ASN.1 structure instead, of any DER or PEM file
    #[arg(long, conflicts_with_all = ["identities", "known"])]
    asn1: bool,
    #[command(flatten)]
    identities: IdentityArgs,
    #[command(flatten)]
    known: KnownArgs,
    #[command(flatten)]
    passphrase_args: PassphraseArgs,
}

/// One structure in a file.
#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    description: Description,
    /// A file that is read as a stream has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    encoding: Option<&'static str>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Description {
    PublicKey(PublicKeyReport),
    PrivateKey(PrivateKeyReport),
    PaperShare(PaperShareReport),
    Encrypted(EncryptedReport),
    Signature(SignatureReport),
    Minisign(MinisignReport),
    Certificate(Box<CertificateReport>),
    Request(RequestReport),
    Crl(CrlReport),
    Backup(ContentsReport),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "minisign signature")]
struct MinisignReport {
    algorithm: &'static str,
    key_identifier: String,
    #[serde(flatten)]
    annotations: AnnotationsReport,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "public key")]
struct PublicKeyReport {
    #[serde(flatten)]
    key: KeyReport,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "private key")]
struct PrivateKeyReport {
    protected: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    kdf: Option<String>,
    /// `None` for a protected key whose passphrase was not given.
    #[serde(flatten)]
    key: Option<KeyReport>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "encrypted file")]
struct EncryptedReport {
    version: u8,
    armored: bool,
    signed: bool,
    recipients: Vec<RecipientReport>,
    header_bytes: u64,
    plaintext_bytes: Option<u64>,
    format: FileFormat,
    cipher: String,
    authenticated: bool,
    post_quantum: Option<bool>,
}

/// A report as text.
#[derive(Serialize)]
struct Section<'a> {
    file: &'a str,
    #[serde(flatten)]
    report: &'a Report,
}

impl Inspect {
    pub(super) fn run(self, session: &Session<'_>) -> Result<()> {
        if self.asn1 {
            return super::listing::run(session, &self.files);
        }
        let passphrase = &self.passphrase_args.source();
        let namer = Namer::new(session, &self.identities, &self.known, passphrase)?;
        let inspector = Inspector { session, passphrase, namer };
        describe_each(session, &self.files, |input| inspector.contents(input), Report::print)
    }
}

/// Reports on each structure that `read` finds in each file, and goes on past a file that fails.
pub(super) fn describe_each<T: Serialize + 'static>(
    session: &Session<'_>,
    files: &[PathBuf],
    read: impl Fn(Input) -> Result<Vec<T>>,
    print: impl Fn(&T, &Ui, &str) -> Result<()>,
) -> Result<()> {
    let (mut batch, mut gap) = (Batch::new(session.ui, files.len()), None);
    for path in files {
        let name = input_name(path);
        match session.input(Some(path)).and_then(&read) {
            Err(error) => batch.record(&name, Err(error))?,
            Ok(reports) => {
                for report in reports {
                    session.ui.answer_parts(gap.replace(""))?;
                    print(&report, session.ui, &name)?;
                    batch.record(&name, Ok(report))?;
                }
            }
        }
    }
    session.ui.answer(batch.finish("could not be described")?, &[])
}

impl Report {
    fn print(&self, ui: &Ui, file: &str) -> Result<()> {
        match &self.description {
            Description::Signature(signature) => self.print_signature(ui, file, signature),
            Description::Crl(list) => self.print_list(ui, file, list),
            _ => ui.answer_parts(Ui::fields(&Section { file, report: self })),
        }
    }

    /// Each signer's fields get names, because which of them it has varies.
    fn print_signature(&self, ui: &Ui, file: &str, signature: &SignatureReport) -> Result<()> {
        let description = Description::Signature(signature.without_signers());
        let report = &Self { description, ..*self };
        ui.answer_parts(Ui::fields(&Section { file, report }))?;
        (1..).zip(signature.signers()).try_for_each(|(number, signer)| {
            ui.answer_part(&format!("signer {number}:"))?;
            ui.answer_parts(Ui::fields(signer).iter().map(|row| format!("  {row}")))
        })
    }

    fn print_list(&self, ui: &Ui, file: &str, list: &CrlReport) -> Result<()> {
        // The revocations after the first go between the last two rows, in the second column.
        let (list, others) = list.abridged();
        let report = &Self { description: Description::Crl(list), ..*self };
        let mut rows = Ui::fields(&Section { file, report });
        let last = rows.pop().expect("the encoding is the last field");
        let indent = " ".repeat(last.rfind(' ').map_or(0, |space| space + 1));
        let others = others.map(|revocation| format!("{indent}{revocation}"));
        ui.answer_parts(rows.into_iter().chain(others).chain([last]))
    }
}

struct Inspector<'a> {
    session: &'a Session<'a>,
    passphrase: &'a PassphraseSource,
    namer: Option<Namer<'a>>,
}

impl Inspector<'_> {
    /// A report for each structure in the file.
    fn contents(&self, mut input: Input) -> Result<Vec<Report>> {
        let start = input.read_start()?;
        let kind = Kind::of(&start);
        if stream::is_encrypted(&start) {
            let (name, len) = (input.name.clone(), input.len);
            let file = EncryptedFile::new(start.chain(input))?;
            let mut report = EncryptedReport::new(&file, len)?;
            if let Some(namer) = &self.namer {
                report.recipients = namer.recipients(file, &name)?.unwrap_or(report.recipients);
            }
            let description = Description::Encrypted(report);
            return Ok(vec![Report { description, encoding: None }]);
        }
        if let Some(description) = describe_minisign(&start)? {
            return Ok(vec![Report { description, encoding: None }]);
        }
        if Signature::is_attached(start.as_slice()) {
            let (signature, len) = Signature::detach(start.chain(input))?;
            let report = describe_signature(&signature).with_content(len);
            return Ok(vec![Report {
                description: Description::Signature(report),
                encoding: None,
            }]);
        }
        if kind == CA_BACKUP {
            let backup = Backup::read(input.name.clone().as_ref(), start.chain(input))?;
            let report = ContentsReport::new(backup.certificate().subject(), backup.contents());
            return Ok(vec![Report { description: Description::Backup(report), encoding: None }]);
        }
        if kind == Kind::PaperShare {
            let shares = describe_shares(&input.read_document_after(&start)?)?;
            let report = |description| Report { description, encoding: None };
            return Ok(shares.into_iter().map(Description::PaperShare).map(report).collect());
        }
        if kind.label().is_empty() {
            return Err(wrong_kind(&start, WANTED));
        }
        let bytes = input.read_document_after(&start)?;
        let documents = Document::all(&bytes, WANTED)?;
        if let (Encoding::Pem, Err(stray)) = (documents[0].encoding, check_outside(&bytes)) {
            self.session.ui.warn(format!("{}: {stray}", input.name));
        }
        drop(bytes);
        let report = |document: Document| {
            let encoding = Some(if document.encoding == Encoding::Pem { "pem" } else { "der" });
            Ok(Report { description: self.describe(document, &input.name)?, encoding })
        };
        documents.into_iter().map(report).collect()
    }

    fn describe(&self, document: Document, name: &str) -> Result<Description> {
        let der = &document.der;
        Ok(match document.kind {
            Kind::PublicKey => {
                let key = describe_key(&PublicKey::from_der(der)?, None)?;
                Description::PublicKey(PublicKeyReport { key })
            }
            Kind::PrivateKey => self.private_key(Some(PrivateKey::from_der(der)?), None)?,
            Kind::ProtectedKey => {
                let kdf = Protected::decode(der)?.cost();
                let unlock = || self.session.unlock(der, &name, self.passphrase);
                let unlocked = self.passphrase.is_given().then(unlock).transpose()?;
                self.private_key(unlocked.map(|(key, _)| key), Some(kdf))?
            }
            Kind::Signature => Description::Signature(describe_signature(&Signature::decode(der)?)),
            Kind::Certificate => {
                Description::Certificate(describe_certificate(&Certificate::from_der(der)?).into())
            }
            Kind::Request => Description::Request(describe_request(&Request::from_der(der)?)),
            Kind::Crl => Description::Crl(describe_crl(&Crl::take(document)?)),
            other => return Err(other.instead_of(WANTED)),
        })
    }

    fn private_key(&self, key: Option<PrivateKey>, kdf: Option<String>) -> Result<Description> {
        let key = key.map(|key| describe_key(&self.session.host().public_key(&key)?, Some(&key)));
        let report = PrivateKeyReport { protected: kdf.is_some(), kdf, key: key.transpose()? };
        Ok(Description::PrivateKey(report))
    }
}

/// Returns `None` unless `file` is one sound key or signature of minisign 2.
fn describe_minisign(file: &[u8]) -> Result<Option<Description>> {
    if let Ok(key) = PublicKey::from_minisign(file) {
        return Ok(Some(Description::PublicKey(PublicKeyReport {
            key: describe_key(&key, None)?,
        })));
    }
    Ok(minisign::Signature::decode(file).ok().map(|signature| {
        Description::Minisign(MinisignReport {
            algorithm: minisign::ALGORITHM,
            key_identifier: minisign::key_name(signature.key_id),
            annotations: AnnotationsReport::new(&signature.annotations()),
        })
    }))
}

impl EncryptedReport {
    fn new(file: &EncryptedFile<impl Read>, len: Option<u64>) -> Result<Self> {
        Ok(Self {
            version: file.version(),
            armored: file.is_armored(),
            signed: file.is_signed(),
            recipients: file.recipients()?.into_iter().map(RecipientReport::from).collect(),
            header_bytes: file.header_len(),
            plaintext_bytes: len.and_then(|len| file.plaintext_len(len)),
            format: file.format(),
            cipher: file.cipher(),
            authenticated: file.is_authenticated(),
            post_quantum: file.is_post_quantum(),
        })
    }
}
