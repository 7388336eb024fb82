//! BER (X.690), read as it arrives.
//!
//! A CMS message that was written in one pass leaves its lengths open and cuts its content into
//! pieces. This reader walks such a message in bounded memory. It hands the small fields over as DER,
//! and the content as a stream.

use std::io::{self, BufRead, Read};

use crate::{Error, Result};

pub(crate) const INTEGER: u8 = 0x02;
pub(crate) const OCTET_STRING: u8 = 0x04;
pub(crate) const OID: u8 = 0x06;
pub(crate) const SEQUENCE: u8 = 0x30;
pub(crate) const SET: u8 = 0x31;
/// What closes an element of indefinite length.
pub(crate) const END_OF_CONTENTS: [u8; 2] = [0, 0];

pub(crate) const CONSTRUCTED: u8 = 0x20;
const INDEFINITE: u8 = 0x80;
const MAX_DEPTH: usize = 32;
/// The most room that a string gets before its bytes have arrived.
const MAX_STEP: u64 = 8 << 10;

/// The tag `[number]` of a constructed element.
pub(crate) const fn context(number: u8) -> u8 {
    0x80 | CONSTRUCTED | number
}

/// The start of a constructed element that [`END_OF_CONTENTS`] will close.
pub(crate) const fn open(tag: u8) -> [u8; 2] {
    [tag, INDEFINITE]
}

/// The tag and length of an element, as DER has them.
pub(crate) fn header(tag: u8, len: usize) -> Vec<u8> {
    let digits = len.to_be_bytes();
    match &digits[len.leading_zeros() as usize / 8..] {
        _ if len < 0x80 => vec![tag, len as u8],
        digits => [&[tag, 0x80 | digits.len() as u8], digits].concat(),
    }
}

/// A cursor in a BER structure. After [`BerReader::open_octets`], reading it yields that string.
pub(crate) struct BerReader<R> {
    input: R,
    position: u64,
    /// The constructed elements that have been entered, the innermost last.
    entered: Vec<Entered>,
    /// What has been read of the next element.
    next: Option<Next>,
    string: Option<OpenString>,
}

struct Entered {
    is_definite: bool,
    /// Where this element ends, or else the nearest one around it that has a length.
    limit: u64,
}

#[derive(Clone, Copy)]
enum Next {
    Element { tag: u8, len: Option<u64> },
    End,
}

struct OpenString {
    /// The depth at which the string itself stands.
    depth: usize,
    left_in_piece: u64,
}

impl<R: BufRead> BerReader<R> {
    pub(crate) fn new(input: R) -> Self {
        Self { input, position: 0, entered: Vec::new(), next: None, string: None }
    }

    /// How many bytes have been read.
    pub(crate) fn position(&self) -> u64 {
        self.position
    }

    /// The tag of the next element, or `None` at the end of the one that was entered.
    pub(crate) fn peek(&mut self) -> Result<Option<u8>> {
        Ok(match self.look_ahead()? {
            Next::Element { tag, .. } => Some(tag),
            Next::End => None,
        })
    }

    /// Steps into the next element, which must be constructed and have this tag.
    pub(crate) fn enter(&mut self, tag: u8) -> Result<()> {
        let len = self.take(tag)?;
        if self.entered.len() == MAX_DEPTH {
            return Err(Error::refused(format!("the ASN.1 has more than {MAX_DEPTH} levels")));
        }
        let limit = len.map_or(self.limit(), |len| self.position + len);
        self.entered.push(Entered { is_definite: len.is_some(), limit });
        Ok(())
    }

    /// Steps out of the element that was entered last, which must have no more fields.
    pub(crate) fn leave(&mut self) -> Result<()> {
        if self.peek()?.is_some() {
            return Err(self.malformed("a field is not expected"));
        }
        self.next = None;
        self.entered.pop();
        Ok(())
    }

    /// Leaves every element, and checks that nothing follows but a line end that a mailer added.
    pub(crate) fn finish(&mut self) -> Result<()> {
        while !self.entered.is_empty() {
            self.leave()?;
        }
        let mut rest = Vec::new();
        (&mut self.input).take(3).read_to_end(&mut rest)?;
        match rest[..] {
            [] | [b'\n'] | [b'\r', b'\n'] => Ok(()),
            _ => Err(Error::damaged("the file has extra bytes after the end of its message")),
        }
    }

    /// The next element, which must have this tag, as DER. It may take `max_len` bytes of the input.
    pub(crate) fn element(&mut self, tag: u8, max_len: usize) -> Result<Vec<u8>> {
        let mut der = Vec::new();
        self.transcribe(tag, &Budget::new(self.position, max_len), &mut der).map(|()| der)
    }

    /// [`BerReader::element`] for a field that may be absent.
    pub(crate) fn optional(&mut self, tag: u8, max_len: usize) -> Result<Option<Vec<u8>>> {
        (self.peek()? == Some(tag)).then(|| self.element(tag, max_len)).transpose()
    }

    /// The content of the next element, which must be primitive and have this tag.
    pub(crate) fn primitive(&mut self, tag: u8, max_len: usize) -> Result<Vec<u8>> {
        let mut content = Vec::new();
        self.copy_string(tag, &Budget::new(self.position, max_len), &mut content).map(|()| content)
    }

    /// Starts on an OCTET STRING, whole or in pieces. `tag` is [`OCTET_STRING`], or its implicit tag
    /// in either form. Read it to its end before calling anything else.
    pub(crate) fn open_octets(&mut self, tag: u8) -> Result<()> {
        let depth = self.entered.len();
        let left_in_piece = self.start_piece(tag)?;
        self.string = Some(OpenString { depth, left_in_piece });
        Ok(())
    }

    /// Returns the length of a primitive piece. A constructed one is entered, and counts as empty.
    fn start_piece(&mut self, tag: u8) -> Result<u64> {
        match self.peek()? == Some(tag | CONSTRUCTED) {
            true => self.enter(tag | CONSTRUCTED).map(|()| 0),
            false => self.take(tag & !CONSTRUCTED).map(Option::unwrap_or_default),
        }
    }

    fn read_string(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let Some(OpenString { depth, left_in_piece: mut left }) = self.string else { return Ok(0) };
        while left == 0 {
            if self.entered.len() == depth {
                self.string = None;
                return Ok(0);
            }
            match self.peek()? {
                Some(_) => left = self.start_piece(OCTET_STRING)?,
                None => self.leave()?,
            }
        }
        let len = left.min(buffer.len() as u64) as usize;
        self.read_bytes(&mut buffer[..len])?;
        self.string = Some(OpenString { depth, left_in_piece: left - len as u64 });
        Ok(len)
    }

    /// Appends the next element to `der`, with definite lengths and its OCTET STRINGs joined.
    fn transcribe(&mut self, mut tag: u8, budget: &Budget, der: &mut Vec<u8>) -> Result<()> {
        let start = der.len();
        if tag & CONSTRUCTED == 0 || tag == OCTET_STRING | CONSTRUCTED {
            tag &= !CONSTRUCTED;
            self.copy_string(tag, budget, der)?;
        } else {
            self.enter(tag)?;
            while let Some(inner) = self.peek()? {
                budget.check(self.position)?;
                self.transcribe(inner, budget, der)?;
            }
            self.leave()?;
        }
        der.splice(start..start, header(tag, der.len() - start));
        Ok(())
    }

    /// Allocates only as the bytes arrive, whatever length they claim.
    fn copy_string(&mut self, tag: u8, budget: &Budget, bytes: &mut Vec<u8>) -> Result<()> {
        self.open_octets(tag)?;
        // `read_to_end` would clear kilobytes of room for each string, and most have a few bytes.
        while let Some(OpenString { left_in_piece, .. }) = self.string {
            let room = budget.end.saturating_sub(self.position) + 1;
            let start = bytes.len();
            bytes.resize(start + left_in_piece.clamp(1, MAX_STEP).min(room) as usize, 0);
            let len = self.read_string(&mut bytes[start..])?;
            bytes.truncate(start + len);
            budget.check(self.position)?;
        }
        Ok(())
    }

    /// Passes the header of the next element, and returns its length if that is definite.
    fn take(&mut self, wanted: u8) -> Result<Option<u64>> {
        match self.look_ahead()? {
            Next::Element { tag, len } if tag == wanted => {
                self.next = None;
                Ok(len)
            }
            Next::Element { tag, .. } => {
                Err(self.malformed(&format!("the tag is {tag:#04x}, and not {wanted:#04x}")))
            }
            Next::End => Err(self.malformed("a field is missing")),
        }
    }

    fn look_ahead(&mut self) -> Result<Next> {
        let next = match (self.next, self.entered.last()) {
            (Some(next), _) => next,
            (None, Some(outer)) if outer.is_definite && outer.limit == self.position => Next::End,
            (None, _) => self.read_header()?,
        };
        Ok(*self.next.insert(next))
    }

    fn read_header(&mut self) -> Result<Next> {
        let mut start = [0; 2];
        self.read_bytes(&mut start)?;
        let [tag, first] = start;
        let len = match first {
            ..INDEFINITE => Some(first.into()),
            INDEFINITE if tag & CONSTRUCTED != 0 => None,
            0x81..=0x88 => {
                let mut digits = [0; 8];
                self.read_bytes(&mut digits[usize::from(0x88 - first)..])?;
                Some(u64::from_be_bytes(digits))
            }
            _ => return Err(self.malformed("a length is invalid")),
        };
        if self.position.checked_add(len.unwrap_or(0)).is_none_or(|end| end > self.limit()) {
            return Err(self.malformed("an element is longer than the one that holds it"));
        }
        let is_open = self.entered.last().is_some_and(|outer| !outer.is_definite);
        match tag {
            0 if is_open && start == END_OF_CONTENTS => Ok(Next::End),
            // CMS has no tag whose number needs a second byte.
            _ if tag & !CONSTRUCTED == 0 || tag & 0x1f == 0x1f => {
                Err(self.malformed("a tag is invalid"))
            }
            _ => Ok(Next::Element { tag, len }),
        }
    }

    fn read_bytes(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.input.read_exact(bytes).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Error::damaged("the message is cut short"),
            _ => error.into(),
        })?;
        self.position += bytes.len() as u64;
        Ok(())
    }

    fn limit(&self) -> u64 {
        self.entered.last().map_or(u64::MAX, |outer| outer.limit)
    }

    fn malformed(&self, fault: &str) -> Error {
        Error::damaged(format!("the message is damaged before byte {}: {fault}", self.position))
    }
}

impl<R: BufRead> Read for BerReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.read_string(buffer)?)
    }
}

/// How far into the input a field that is held in memory may reach.
struct Budget {
    end: u64,
    len: usize,
}

impl Budget {
    fn new(position: u64, len: usize) -> Self {
        Self { end: position + len as u64, len }
    }

    fn check(&self, position: u64) -> Result<()> {
        if position > self.end {
            let limit = self.len;
            return Err(Error::damaged(format!(
                "a field of the message is longer than its limit of {limit} bytes"
            )));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    fn to_der(ber: &str, max_len: usize) -> Result<String> {
        let ber = hex::decode(ber.replace(' ', "")).unwrap();
        let mut reader = BerReader::new(ber.as_slice());
        let der = reader.element(SEQUENCE, max_len)?;
        reader.finish().map(|()| hex::encode(der))
    }

    #[test]
    fn every_encoding_of_a_value_gives_the_same_der() {
        for ber in [
            "3009 020107 a004 0402aabb",
            "3080 020107 a080 0402aabb 0000 0000",
            "30820011 02810107 a00b 2480 0401aa 0400 0000 ffff",
            "3080 020107 a080 2480 0401aa 2403 0401bb 0400 2400 0000 0000 0000",
        ] {
            let expected = (!ber.ends_with("ffff")).then_some("3009020107a0040402aabb");
            assert_eq!(to_der(ber, 64).ok().as_deref(), expected, "{ber}");
        }
    }

    #[test]
    fn faults_are_named() {
        let deep = "3080".repeat(MAX_DEPTH + 1);
        for (ber, kind, phrase) in [
            ("3080 020107", ErrorKind::Damaged, "cut short"),
            ("3003 020207 00", ErrorKind::Damaged, "longer than the one"),
            ("3004 3080 0500 0000", ErrorKind::Damaged, "longer than the one"),
            ("3002 0000", ErrorKind::Damaged, "tag is invalid"),
            ("3080 0480 0000 0000", ErrorKind::Damaged, "length is invalid"),
            ("3080 0488ffffffffffffffff", ErrorKind::Damaged, "longer than the one"),
            ("3080 2480 020107 0000 0000", ErrorKind::Damaged, "the tag is 0x02"),
            ("3000 00", ErrorKind::Damaged, "extra bytes"),
            (&deep, ErrorKind::Refused, "32 levels"),
        ] {
            let error = to_der(ber, 128).unwrap_err();
            assert!(error.kind() == kind && error.to_string().contains(phrase), "{ber}: {error}");
        }
        let error = to_der("3080 0405 0102030405 0000", 6).unwrap_err();
        assert!(error.to_string().contains("limit of 6 bytes"));
    }
}
