//! Certificates, requests, revocation lists and signatures as fields to print.

use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};

use crate::cli::session::{AnnotationsReport, fingerprint};
use crate::formats::cms::SignerId;
use crate::pki::{Crl, Request, algorithm_name};
use crate::{Certificate, Signature};

/// What the operator of a CA needs to see of a certificate.
#[derive(Serialize)]
pub(in crate::cli) struct Summary {
    pub(in crate::cli) subject: String,
    alt_names: Vec<String>,
    issuer: String,
    pub(in crate::cli) serial: String,
    pub(in crate::cli) profile: Option<String>,
    not_before: String,
    pub(in crate::cli) not_after: String,
    pub(in crate::cli) algorithm: String,
    fingerprint: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "certificate")]
pub(in crate::cli) struct CertificateReport {
    #[serde(flatten)]
    summary: Summary,
    ca: bool,
    path_length: Option<u8>,
    usage: Vec<String>,
    permitted_names: Vec<String>,
    excluded_names: Vec<String>,
    policies: Vec<String>,
    policy_mappings: Vec<PolicyMapping>,
    require_explicit_policy: Option<u8>,
    inhibit_policy_mapping: Option<u8>,
    inhibit_any_policy: Option<u8>,
    distribution_points: Vec<String>,
    unsupported_extensions: Vec<String>,
    key_identifier: Option<String>,
    authority_key_identifier: Option<String>,
    signature_algorithm: String,
    certificate_sha256: String,
}

#[derive(Serialize)]
struct PolicyMapping {
    issuer_policy: String,
    subject_policy: String,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "certificate request")]
pub(in crate::cli) struct RequestReport {
    subject: String,
    alt_names: Vec<String>,
    algorithm: String,
    fingerprint: Option<String>,
    signer_certificate: Option<CertificateId>,
    signature_algorithm: String,
}

#[derive(Serialize)]
struct CertificateId {
    issuer: String,
    serial: String,
}

#[derive(Clone, Serialize)]
#[serde(tag = "type", rename = "revocation list")]
pub(in crate::cli) struct CrlReport {
    issuer: String,
    number: Option<u64>,
    this_update: String,
    next_update: Option<String>,
    authority_key_identifier: Option<String>,
    signature_algorithm: String,
    restrictions: Vec<String>,
    revoked: Revocations,
}

/// The first so many of a list's entries. There may be millions, so each is decoded as it is printed.
#[derive(Clone)]
struct Revocations(Crl, usize);

#[derive(Serialize)]
struct RevocationReport {
    serial: String,
    time: String,
    reason: String,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "signature")]
pub(in crate::cli) struct SignatureReport {
    signers: Vec<SignerReport>,
    /// Why each other signer cannot be checked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped_signers: Vec<String>,
    certificates: usize,
    /// The length of the content, if the signature holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    content_bytes: Option<u64>,
}

#[derive(Serialize)]
struct SignerReport {
    algorithm: String,
    digest: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    key_identifier: Option<String>,
    #[serde(flatten)]
    annotations: AnnotationsReport,
}

pub(in crate::cli) fn describe_briefly(certificate: &Certificate) -> Summary {
    Summary {
        subject: certificate.subject(),
        alt_names: texts(certificate.alt_names()),
        issuer: certificate.issuer_name().to_string(),
        serial: certificate.serial().to_string(),
        profile: certificate.profile().map(|profile| profile.to_string()),
        not_before: certificate.not_before().to_string(),
        not_after: certificate.not_after().to_string(),
        algorithm: certificate.key_algorithm().to_owned(),
        fingerprint: certificate.public_key().ok().map(fingerprint),
    }
}

pub(in crate::cli) fn describe_certificate(certificate: &Certificate) -> CertificateReport {
    let policy_claims = certificate.policy_claims();
    let mappings = policy_claims.mappings.iter().map(|(from, to)| PolicyMapping {
        issuer_policy: from.to_string(),
        subject_policy: to.to_string(),
    });
    CertificateReport {
        summary: describe_briefly(certificate),
        ca: certificate.is_ca(),
        path_length: certificate.path_len(),
        usage: certificate.usages(),
        permitted_names: texts(certificate.name_constraints().permitted()),
        excluded_names: texts(certificate.name_constraints().excluded()),
        policies: texts(certificate.policies()),
        policy_mappings: mappings.collect(),
        require_explicit_policy: policy_claims.require_explicit,
        inhibit_policy_mapping: policy_claims.inhibit_mapping,
        inhibit_any_policy: policy_claims.inhibit_any,
        distribution_points: certificate.distribution_points(),
        unsupported_extensions: certificate.unsupported_extensions().to_vec(),
        key_identifier: certificate.key_identifier().map(hex::encode),
        authority_key_identifier: certificate.authority_key_identifier().map(hex::encode),
        signature_algorithm: certificate.signature_algorithm(),
        certificate_sha256: hex::encode(Sha256::digest(certificate.as_der())),
    }
}

pub(in crate::cli) fn describe_request(request: &Request) -> RequestReport {
    RequestReport {
        subject: request.subject_name().to_string(),
        alt_names: texts(request.alt_names()),
        algorithm: request.key_algorithm().to_owned(),
        fingerprint: request.public_key().ok().map(fingerprint),
        signer_certificate: request.signer_certificate().map(|(issuer, serial)| CertificateId {
            issuer: issuer.to_string(),
            serial: serial.to_string(),
        }),
        signature_algorithm: request.signature_algorithm(),
    }
}

pub(in crate::cli) fn describe_crl(crl: &Crl) -> CrlReport {
    CrlReport {
        issuer: crl.issuer().to_string(),
        number: crl.number(),
        this_update: crl.this_update().to_string(),
        next_update: crl.next_update().map(|time| time.to_string()),
        authority_key_identifier: crl.authority_key_identifier().map(hex::encode),
        signature_algorithm: crl.signature_algorithm(),
        restrictions: crl.restrictions(),
        revoked: Revocations(crl.clone(), usize::MAX),
    }
}

pub(in crate::cli) fn describe_signature(signature: &Signature) -> SignatureReport {
    let parsed = signature.parsed();
    let signers = parsed.signers.iter().map(|signer| {
        let statement = &signer.statement;
        SignerReport {
            algorithm: algorithm_name(&statement.algorithm.into()),
            digest: format!("{}:{}", statement.digest.name(), hex::encode(&statement.hash)),
            key_identifier: match &signer.identifier {
                SignerId::Key(identifier) => Some(hex::encode(identifier.as_bytes())),
                SignerId::Certificate(_) => None,
            },
            annotations: AnnotationsReport::new(&statement.annotations),
        }
    });
    SignatureReport {
        signers: signers.collect(),
        skipped_signers: parsed.skipped.iter().map(ToString::to_string).collect(),
        certificates: parsed.certificates.len(),
        content_bytes: None,
    }
}

impl SignatureReport {
    pub(in crate::cli) fn signers(&self) -> &[impl Serialize] {
        &self.signers
    }

    pub(in crate::cli) fn without_signers(&self) -> Self {
        Self { signers: Vec::new(), skipped_signers: self.skipped_signers.clone(), ..*self }
    }

    pub(in crate::cli) fn with_content(self, len: u64) -> Self {
        Self { content_bytes: Some(len), ..self }
    }
}

impl CrlReport {
    /// The report with only its first revocation, and each of the others in words.
    pub(in crate::cli) fn abridged(&self) -> (Self, impl Iterator<Item = String>) {
        let Revocations(crl, _) = &self.revoked;
        let others = crl.revocations().skip(1);
        let others =
            others.map(|each| format!("{}, {}, {}", each.serial(), each.time(), each.reason()));
        (Self { revoked: Revocations(crl.clone(), 1), ..self.clone() }, others)
    }
}

impl Serialize for Revocations {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.revocations().take(self.1).map(|each| RevocationReport {
            serial: each.serial().to_string(),
            time: each.time().to_string(),
            reason: each.reason().to_string(),
        }))
    }
}

fn texts(items: &[impl ToString]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}
