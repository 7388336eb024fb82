//! The host's side of `docs/bridge.md`: requests of any length, over a line that loses bytes.

mod handshake;
mod reply;
mod request;

use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, Instant};

use qcrypt_protocol::channel::{Channel, SEAL_LEN};
use qcrypt_protocol::token::PublicPart;
use qcrypt_protocol::{
    Command, Header, Kind, Limits, MAX_PAYLOAD, OVERHEAD, Outcome, Progress, Status, VERSION,
};

use super::pace::Pace;
use super::port::Port;
use super::{Event, KnownTokens, Observer, Settings, TokenIdentity, failed, nonsense};
use crate::engines::random;
use crate::formats::SecretBytes;
use crate::{Cause, Error, Result};

pub(super) struct Link {
    port: Port,
    observer: Arc<dyn Observer>,
    timeout: Duration,
    limits: Limits,
    pace: Pace,
    known_tokens: Option<KnownTokens>,
    /// Who answered the first greeting. Nobody else may answer a later one.
    identity: Option<TokenIdentity>,
    channel: Option<Channel>,
    /// Whether an answer to this request has failed authentication.
    has_seen_forgery: bool,
    /// False after a greeting that failed, and after the host has ended the link.
    is_open: bool,
    id: u32,
    request: u16,
    /// What the request sends unsealed within the channel.
    public_part: PublicPart,
    sequence: u8,
    /// When the device last showed that the request is moving.
    advanced: Instant,
}

/// How a request ended.
pub(super) struct Reply {
    pub(super) outcome: Outcome,
    /// Empty unless the request succeeded.
    pub(super) bytes: SecretBytes,
    /// The device's own words for a failure.
    pub(super) text: String,
}

impl Link {
    pub(super) fn open(settings: &Settings, observer: Arc<dyn Observer>) -> Result<Self> {
        let mut link = Self {
            port: Port::open(settings, observer.clone())?,
            observer,
            timeout: settings.timeout,
            limits: Limits {
                payload: MAX_PAYLOAD as u16,
                window: 0,
                has_channel: false,
                keeps_keys: false,
            },
            pace: Pace::new(MAX_PAYLOAD),
            known_tokens: settings.known_tokens.clone(),
            identity: None,
            channel: None,
            has_seen_forgery: false,
            is_open: false,
            id: 0,
            request: 0,
            public_part: PublicPart::NONE,
            sequence: 0,
            advanced: Instant::now(),
        };
        link.identity = link.greet()?;
        link.is_open = true;
        Ok(link)
    }

    pub(super) fn identity(&self) -> Option<TokenIdentity> {
        self.identity
    }

    pub(super) fn keeps_keys(&self) -> bool {
        self.limits.keeps_keys
    }

    /// Sends all of `input`, whose length is `len` if known, and collects the reply.
    pub(super) fn request(
        &mut self,
        command: Command,
        public_part: PublicPart,
        input: &mut dyn Read,
        len: Option<u64>,
    ) -> Result<Reply> {
        let mut answer =
            if self.is_open { self.begin(command, public_part)? } else { Kind::Closed };
        if answer == Kind::Closed {
            // The link timed out while the host was busy, and nothing of this request has run.
            self.is_open = false;
            if self.greet()? != self.identity {
                let error = Error::refused("another token has taken the place of the first");
                return Err(error.because(Cause::UnknownToken));
            }
            self.is_open = true;
            answer = self.begin(command, public_part)?;
        }
        self.complete(answer, input, len)
    }

    /// The rest of a request whose `Begin` has had this `answer`.
    fn complete(
        &mut self,
        mut answer: Kind,
        input: &mut dyn Read,
        len: Option<u64>,
    ) -> Result<Reply> {
        let (mut bytes, mut payload, line_bytes) = (SecretBytes::default(), 0, self.port.sent);
        if answer == Kind::Ack {
            answer = self.write(input, len, &mut payload)?;
        }
        self.observer.observe(Event::Sent { payload, line: self.port.sent - line_bytes });
        if answer == Kind::Ack {
            answer = self.read(&mut bytes, None)?;
        }
        if answer == Kind::Closed {
            return Err(failed("the device was reset, or ended the link, during the operation"));
        }
        let (outcome, text) = Outcome::parse(self.port.payload()).ok_or_else(nonsense)?;
        if outcome.status != Status::Ok {
            bytes = SecretBytes::default();
        }
        Ok(Reply { outcome, bytes, text: String::from_utf8_lossy(text).into_owned() })
    }

    /// Opens a link, and the secure channel if the device has one.
    fn greet(&mut self) -> Result<Option<TokenIdentity>> {
        (self.id, self.request, self.channel) = (u32::from_le_bytes(*random()?), 0, None);
        self.advanced = Instant::now();
        self.ask(Kind::Open, 0, &[VERSION], |answer| answer.kind == Kind::Opened)
            .map_err(|error| error.because(Cause::NoGreeting))?;
        self.limits = match self.port.payload() {
            [version, ..] if *version != VERSION => {
                return Err(failed(format!(
                    "the device speaks version {version} of the protocol, and qcrypt {VERSION}"
                )));
            }
            payload => Limits::parse(payload).ok_or_else(nonsense)?,
        };
        self.pace.limit(self.limits.payload.into());
        if !self.limits.has_channel {
            return Ok(None);
        }
        let opened = self.port.payload().to_vec();
        let (identity, channel) = self.shake_hands(&opened)?;
        self.channel = Some(channel);
        self.pace.limit(usize::from(self.limits.payload) - SEAL_LEN);
        Ok(Some(identity))
    }

    fn begin(&mut self, command: Command, public_part: PublicPart) -> Result<Kind> {
        self.next_request();
        self.observer.observe(Event::Begin(command));
        let mut payload = command.to_bytes().to_vec();
        if self.channel.is_some() && public_part != PublicPart::NONE {
            self.public_part = public_part;
            payload.extend(public_part.to_bytes());
        }
        let began = Instant::now();
        let accepts =
            |answer: Header| matches!(answer.kind, Kind::Ack | Kind::Busy) || is_final(answer);
        loop {
            match self.ask(Kind::Begin, 0, &payload, accepts)?.kind {
                Kind::Busy => self.wait_on_busy(began.elapsed()),
                answer => return Ok(answer),
            }
        }
    }

    fn next_request(&mut self) {
        self.request = self.request.checked_add(1).unwrap_or(1);
        (self.public_part, self.has_seen_forgery) = (PublicPart::NONE, false);
        self.advanced = Instant::now();
    }

    /// Ending the link withdraws the PIN's authority. If that fails, the device's own timer does it.
    fn close(&mut self) {
        if std::mem::take(&mut self.is_open) && self.request > 0 {
            // The handshake's own number would tell the token that this frame is not sealed.
            self.next_request();
            let timeout = std::mem::replace(&mut self.timeout, Duration::from_millis(500));
            let _ = self.ask(Kind::Close, 0, &[], |answer| answer.kind == Kind::Closed);
            self.timeout = timeout;
        }
    }

    /// Polls so that the delay is a small part of the time `waited`.
    fn wait_on_busy(&mut self, waited: Duration) {
        if let Some(progress) = Progress::parse(self.port.payload()) {
            self.observer.observe(Event::Working(progress));
        }
        std::thread::sleep(
            (waited / 16).clamp(Duration::from_millis(1), Duration::from_millis(50)),
        );
        self.advanced = Instant::now();
    }

    /// Sends one frame until it gets an answer that `accepts` takes.
    fn ask(
        &mut self,
        kind: Kind,
        offset: u64,
        payload: &[u8],
        accepts: impl Fn(Header) -> bool,
    ) -> Result<Header> {
        loop {
            let (sent, heard) = (Instant::now(), self.port.received);
            let sequence = self.send(kind, offset, payload)?;
            match self.answer(payload.len() + OVERHEAD, &accepts)? {
                Some(answer) if answer.sequence == sequence => {
                    self.pace.answered(sent.elapsed());
                    return Ok(answer);
                }
                Some(answer) => return Ok(answer),
                // An answer came, but damaged. Total silence says nothing about long frames.
                None if self.port.received > heard => self.pace.shrink(),
                None => {}
            }
        }
    }

    /// Waits for an answer to any of `in_flight` bytes. After a silence it prepares the line for a
    /// repeat, or gives up.
    fn answer(
        &mut self,
        in_flight: usize,
        accepts: impl Fn(Header) -> bool,
    ) -> Result<Option<Header>> {
        let on_the_line = self.port.time_for(in_flight + self.pace.payload() + OVERHEAD);
        if self.advanced.elapsed().saturating_sub(on_the_line) > self.timeout {
            let timeout = humantime::format_duration(self.timeout);
            let cause = match self.has_seen_forgery {
                true => format!("for {timeout} the token's answers were altered or replayed"),
                false => format!("the device has not answered for {timeout}"),
            };
            return Err(failed(cause).because(Cause::DeviceTimeout));
        }
        let deadline = Instant::now() + on_the_line + self.pace.patience().min(self.timeout);
        while let Some(answer) = self.port.receive(deadline)? {
            let is_ours = (answer.link, answer.request) == (self.id, self.request);
            if is_ours && self.admit(answer) && accepts(answer) {
                return Ok(Some(answer));
            }
        }
        self.observer.observe(Event::Silence);
        let filler = usize::from(self.limits.payload);
        self.port.resynchronise(filler)?;
        self.pace.back_off(self.port.time_for(filler + OVERHEAD));
        Ok(None)
    }

    /// Unseals an answer that must be sealed. One that fails counts as lost.
    fn admit(&mut self, answer: Header) -> bool {
        let Some(channel) = &mut self.channel else { return true };
        // A false one can only make the request fail, since its last bytes are sealed.
        let acknowledges_public_part = answer.kind == Kind::Ack
            && self.port.payload().is_empty()
            && (1..=self.public_part.end).contains(&answer.offset);
        let is_admitted =
            answer.kind == Kind::Closed || acknowledges_public_part || self.port.unseal(channel);
        self.has_seen_forgery |= !is_admitted && !self.port.payload().is_empty();
        is_admitted
    }

    fn send(&mut self, kind: Kind, offset: u64, payload: &[u8]) -> Result<u8> {
        self.sequence = self.sequence.wrapping_add(1);
        let Self { sequence, id: link, request, .. } = *self;
        let header = Header { kind, sequence, link, request, offset: offset as u32 };
        let is_public = kind == Kind::Write && self.public_part.contains(header.offset);
        self.port.send(header, payload, self.channel.as_mut().filter(|_| !is_public))?;
        Ok(sequence)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.close();
    }
}

fn is_final(answer: Header) -> bool {
    matches!(answer.kind, Kind::Done | Kind::Closed)
}
