//! Recognising a file by its content.

use std::fmt;

use der::{Decode, Header, Reader, SliceReader, Tag};

use super::document::Document;
use super::pem::{self, Label};
use super::text::Text;
use super::{foreign, header, outside, signed_data};
use crate::{Cause, Error};

/// How far into a file its BEGIN line may stand and still be recognised.
pub(crate) const RECOGNITION_LEN: usize = 256 << 10;

/// What a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    PublicKey,
    PrivateKey,
    ProtectedKey,
    Certificate,
    Request,
    Crl,
    Signature,
    Encrypted,
    Armored,
    /// An encrypted file that something has treated as text.
    Mangled,
    /// A page of a paper backup.
    PaperShare,
    /// Another tool's private key.
    ForeignKey(&'static str),
    /// Another tool's public key.
    ForeignPublicKey(&'static str),
    /// Any other sound file of another tool.
    Foreign(&'static str),
    Empty,
    Unknown,
}

/// How git tells a CMS signature from an OpenPGP or SSH one.
pub(crate) const GIT_LABEL: &str = "SIGNED MESSAGE";

const LABELS: [(&str, Kind); 11] = [
    ("PUBLIC KEY", Kind::PublicKey),
    ("PRIVATE KEY", Kind::PrivateKey),
    ("ENCRYPTED PRIVATE KEY", Kind::ProtectedKey),
    ("CERTIFICATE", Kind::Certificate),
    ("CERTIFICATE REQUEST", Kind::Request),
    ("NEW CERTIFICATE REQUEST", Kind::Request),
    ("X509 CRL", Kind::Crl),
    ("CMS", Kind::Signature),
    ("PKCS7", Kind::Signature),
    (GIT_LABEL, Kind::Signature),
    ("QCRYPT ENCRYPTED FILE", Kind::Armored),
];

impl Kind {
    /// Recognises a file from its start. A whole CMS bundle is of the kind of its first member.
    pub(crate) fn of(bytes: &[u8]) -> Self {
        let first_member = || match Self::of_binary(bytes) {
            Some(_) => Some(signed_data::bundle(bytes).ok()??[0].0),
            None => Some(Document::any(bytes).ok()?[0].members().ok()??[0].kind),
        };
        match Self::of_container(bytes) {
            Self::Signature => first_member().unwrap_or(Self::Signature),
            kind => kind,
        }
    }

    fn of_container(bytes: &[u8]) -> Self {
        if let Some(kind) = Self::of_binary(bytes) {
            return kind;
        }
        let text = Text::new(&bytes[..bytes.len().min(RECOGNITION_LEN)]);
        match pem::first_begin(&text) {
            // OpenSSL writes a curve's parameters above its key.
            Some((label, begin)) if Self::of_label(label) == foreign::PARAMETERS => {
                let next = pem::first_begin(&text[begin.end..]);
                next.map_or(foreign::PARAMETERS, |(label, _)| Self::of_label(label))
            }
            Some((label, _)) => Self::of_label(label),
            None if text.trim_ascii().is_empty() => Self::Empty,
            None if super::paper::is_page(&text) => Self::PaperShare,
            None => {
                let mut lines = text.split(|byte| b"\r\n".contains(byte));
                lines.find_map(foreign::of_line).unwrap_or(Self::Unknown)
            }
        }
    }

    /// Whether the file that starts with `bytes` holds a private key, ours or not, in any block or
    /// comment.
    pub(crate) fn holds_private_key(bytes: &[u8]) -> bool {
        let text = Text::new(bytes);
        let mut kinds = pem::labels(pem::BEGIN, &text).map(Self::of_label);
        Self::of(bytes).is_private_key() || kinds.any(Self::is_private_key)
    }

    /// Whether the file that starts with `bytes` is of this kind, or has a block that is.
    pub(crate) fn is_in(self, bytes: &[u8]) -> bool {
        let text = Text::new(bytes);
        Self::of(bytes) == self
            || pem::labels(pem::BEGIN, &text).any(|label| Self::of_label(label) == self)
    }

    pub(crate) fn is_private_key(self) -> bool {
        matches!(self, Self::PrivateKey | Self::ProtectedKey | Self::ForeignKey(_))
    }

    /// Whether a file of this kind is sure to hold no secret.
    pub(crate) fn is_public(self) -> bool {
        use Kind::{Certificate, Crl, ProtectedKey, PublicKey, Request, Signature};
        matches!(self, PublicKey | ProtectedKey | Certificate | Request | Crl | Signature)
    }

    pub(crate) fn label(self) -> &'static str {
        LABELS.iter().find(|(_, kind)| *kind == self).map_or("", |(label, _)| label)
    }

    /// The error for a file of this kind where `wanted` is needed.
    pub(crate) fn instead_of(self, wanted: &str) -> Error {
        let cause = format!("this is {self}, but {wanted} is needed");
        match self {
            Self::Mangled => Error::damaged(
                "this encrypted file was ruined by a text-mode redirect or transfer, \
                 which changed its line ends or encoding",
            )
            .because(Cause::TextModeTransfer),
            Self::Empty | Self::Unknown => Error::damaged(cause),
            Self::ForeignKey(_) | Self::ForeignPublicKey(_) if wanted.ends_with("key") => {
                Error::usage(format!("this is {self}, which qcrypt cannot use"))
                    .because(Cause::UnsupportedKey)
            }
            Self::PaperShare if wanted.ends_with("key") => {
                Error::usage(cause).because(Cause::PaperShare)
            }
            _ => Error::usage(cause),
        }
    }

    pub(crate) fn of_label(label: Label<'_>) -> Self {
        let label = label.squeezed();
        let ours = LABELS.iter().find(|(known, _)| known.replace(' ', "") == label);
        ours.map_or_else(|| foreign::of_label(&label), |(_, kind)| *kind)
    }

    pub(super) fn of_binary(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [] => Some(Self::Empty),
            _ if bytes.starts_with(header::MAGIC) => Some(Self::Encrypted),
            _ if header::is_mangled(bytes) => Some(Self::Mangled),
            _ => foreign::of_binary(bytes).or(match bytes {
                // BER of indefinite length, which only CMS allows.
                [0x30, 0x80, 0x06, ..] => Some(Self::Signature),
                _ => Self::of_der(bytes).ok().flatten(),
            }),
        }
    }

    /// Tells the structures apart by their first few tags, so that a cut file is still recognised.
    fn of_der(bytes: &[u8]) -> der::Result<Option<Self>> {
        let (Tag::Sequence, outer, _) = element(bytes)? else { return Ok(None) };
        let (first_tag, first, rest) = element(outer)?;
        Ok(match (first_tag, element(first).map(|(tag, ..)| tag)) {
            (Tag::Integer, _) if element(rest)?.0 == Tag::Sequence => Some(Self::PrivateKey),
            (Tag::ObjectIdentifier, _) => Some(Self::Signature),
            (Tag::Sequence, Ok(Tag::ObjectIdentifier)) => match element(rest)?.0 {
                Tag::BitString => Some(Self::PublicKey),
                Tag::OctetString => Some(Self::ProtectedKey),
                _ => None,
            },
            (Tag::Sequence, _) => Self::of_signed_part(first)?,
            _ => None,
        })
    }

    fn of_signed_part(mut fields: &[u8]) -> der::Result<Option<Self>> {
        let mut tags = [Tag::Null; 4];
        for tag in &mut tags {
            (*tag, _, fields) = element(fields)?;
            if tag.is_context_specific() {
                break;
            }
        }
        let is_time = |tag: &Tag| matches!(tag, Tag::UtcTime | Tag::GeneralizedTime);
        Ok(match tags {
            _ if tags.iter().any(is_time) => Some(Self::Crl),
            [Tag::Integer, _, _, Tag::ContextSpecific { .. }] => Some(Self::Request),
            [Tag::ContextSpecific { .. } | Tag::Integer, ..] => Some(Self::Certificate),
            _ => None,
        })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PublicKey => "a public key",
            Self::PrivateKey | Self::ProtectedKey => "a private key",
            Self::Certificate => "a certificate",
            Self::Request => "a certificate request",
            Self::Crl => "a revocation list",
            Self::Signature => "a CMS signature",
            Self::Encrypted | Self::Armored | Self::Mangled => "a qcrypt encrypted file",
            Self::ForeignKey(name) | Self::ForeignPublicKey(name) | Self::Foreign(name) => name,
            Self::PaperShare => "a share of a paper backup",
            Self::Empty => "an empty file",
            Self::Unknown => "no file that qcrypt recognises",
        })
    }
}

/// [`Kind::instead_of`] for the file that starts with `bytes`, whose block may lie out of sight.
pub(crate) fn wrong_kind(bytes: &[u8], wanted: &str) -> Error {
    let start = Text::new(&bytes[..bytes.len().min(RECOGNITION_LEN)]);
    let fault = match Kind::of(bytes) {
        Kind::Unknown if pem::labels(pem::BEGIN, &start).next().is_some() => {
            "this text has a BEGIN line only inside a # comment".to_owned()
        }
        Kind::Unknown if outside::has_remnant(&start) => {
            "this is Base64 whose BEGIN line is missing or damaged".to_owned()
        }
        Kind::Unknown | Kind::Empty if bytes.len() >= RECOGNITION_LEN && !start.contains(&0) => {
            format!("this text has no BEGIN line in its first {} KiB", RECOGNITION_LEN >> 10)
        }
        kind => return kind.instead_of(wanted),
    };
    Error::damaged(format!("{fault}, but {wanted} is needed"))
}

/// The first element's tag and content, and what follows it. The content may be cut short.
pub(super) fn element(bytes: &[u8]) -> der::Result<(Tag, &[u8], &[u8])> {
    let mut reader = SliceReader::new(bytes)?;
    let header = Header::decode(&mut reader)?;
    let rest = reader.read_slice(reader.remaining_len())?;
    let (content, after) = rest.split_at(usize::try_from(header.length())?.min(rest.len()));
    Ok((header.tag(), content, after))
}
