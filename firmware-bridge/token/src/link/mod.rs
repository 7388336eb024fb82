//! The device's side of `docs/bridge.md`.
//!
//! An operation is straight-line code that pulls its request and pushes its reply. It waits inside
//! [`Link::reply`] until the host has passed those bytes, so repeats need no buffer of their own.

mod request;

use core::ops::Range;

use qcrypt_protocol::channel::{Channel, SEAL_LEN};
use qcrypt_protocol::token::PublicPart;
use qcrypt_protocol::{
    Command, Decoder, Header, Kind, Limits, OVERHEAD, Outcome, Progress, Status,
};

use crate::failure::{Failure, Result, print};
use crate::sealing::Unlocked;
use crate::{Board, WINDOW};

/// Three frames' worth of RAM count against the smallest operation, and this still fills 94% of the line.
pub const PAYLOAD: usize = 320;
/// What is left of that in the secure channel.
pub const SEALED_PAYLOAD: usize = PAYLOAD - SEAL_LEN;
pub const LIMITS: Limits =
    Limits { payload: PAYLOAD as u16, window: WINDOW as u16, has_channel: true, keeps_keys: false };
const IDLE_MILLISECONDS: u32 = 60_000;

pub struct Link<B> {
    pub board: B,
    /// What the PIN has opened, if it has been given on this link.
    unlocked: Option<Unlocked>,
    channel: Option<Channel>,
    /// Whether a sealed frame has come. Until then the handshake's own request goes on unsealed.
    is_secure: bool,
    public_part: PublicPart,
    decoder: Decoder<{ PAYLOAD + OVERHEAD }>,
    id: Option<u32>,
    heard: u32,
    request: u16,
    /// A command that has abandoned the request before it.
    waiting: Option<Command>,
    /// Whether the host has moved on from the request that is running.
    is_abandoned: bool,
    needs_touch: bool,
    /// A frame of this request that is still in the decoder, and has had no answer.
    unanswered: Option<Header>,
    accepted: u32,
    /// The part of the last accepted payload that the operation has not taken.
    unread: Range<usize>,
    replied: u32,
    work: u64,
}

impl<B: Board> Link<B> {
    pub const fn new(board: B) -> Self {
        Self {
            board,
            unlocked: None,
            channel: None,
            is_secure: false,
            public_part: PublicPart::NONE,
            decoder: Decoder::new(),
            id: None,
            heard: 0,
            request: 0,
            waiting: None,
            is_abandoned: false,
            needs_touch: false,
            unanswered: None,
            accepted: 0,
            unread: 0..0,
            replied: 0,
            work: 0,
        }
    }

    /// Waits for the next request.
    pub fn command(&mut self) -> Command {
        loop {
            if let Some(command) = self.waiting.take() {
                (self.accepted, self.unread, self.replied, self.work) = (0, 0..0, 0, 0);
                (self.is_abandoned, self.needs_touch) = (false, false);
                return command;
            }
            let _ = self.poll(true);
        }
    }

    pub fn unlocked(&self) -> Option<&Unlocked> {
        self.unlocked.as_ref()
    }

    /// Gives the link the PIN's authority, unless it may be another link by now.
    pub fn unlock(&mut self, unlocked: Unlocked) -> Result<()> {
        if self.is_abandoned {
            return Err(Failure::Abandoned);
        }
        self.unlocked = Some(unlocked);
        Ok(())
    }

    pub fn lock(&mut self) {
        self.unlocked = None;
    }

    /// The link's identifier, unless it has had its handshake.
    pub fn id_if_plain(&self) -> Option<u32> {
        self.id.filter(|_| self.channel.is_none())
    }

    /// Seals all later requests.
    pub fn secure(&mut self, channel: Channel) {
        (self.channel, self.unlocked) = (Some(channel), None);
    }

    /// Sends the next part of the reply, and returns once the host has it.
    pub fn reply(&mut self, bytes: &[u8]) -> Result<()> {
        let start = self.replied;
        self.replied += bytes.len() as u32;
        loop {
            let Some(frame) = self.next_read(true)? else { continue };
            let wanted = self.decoder.payload().first_chunk().map(|len| u16::from_le_bytes(*len));
            let most = if self.is_secure { SEALED_PAYLOAD } else { PAYLOAD };
            let wanted = usize::from(wanted.unwrap_or(1)).clamp(1, most);
            match bytes.get(frame.offset.wrapping_sub(start) as usize..) {
                Some([]) => {
                    self.unanswered = Some(frame);
                    return Ok(());
                }
                Some(rest) => {
                    self.answer(frame, Kind::Data, frame.offset, &rest[..wanted.min(rest.len())]);
                }
                None => self.answer(frame, Kind::Busy, 0, &[]),
            }
        }
    }

    /// Lets a long computation answer the host, and learn whether it is still wanted.
    pub fn report(&mut self, progress: Progress) -> Result<()> {
        while let Some(frame) = self.next_read(false)? {
            self.answer(frame, Kind::Busy, 0, &progress.to_bytes());
        }
        Ok(())
    }

    /// Tells the host to wait, between the steps of a slow change that must go on whatever it
    /// does. Call this only when no bytes of the request are unread.
    #[inline(never)]
    pub fn stall(&mut self) {
        loop {
            match self.poll(false) {
                Ok(Some(frame)) => self.answer(frame, Kind::Busy, 0, &[]),
                Ok(None) => return,
                Err(_) => {}
            }
        }
    }

    /// Counts `compute` as the algorithm's own work.
    pub fn work<T>(&mut self, compute: impl FnOnce() -> T) -> T {
        self.start_work();
        let result = compute();
        self.stop_work();
        result
    }

    pub fn start_work(&mut self) {
        self.board.hold_interrupts(true);
        self.work = self.work.wrapping_sub(self.board.count());
    }

    pub fn stop_work(&mut self) {
        self.work = self.work.wrapping_add(self.board.count());
        self.board.hold_interrupts(false);
    }

    /// Gives the outcome of the request that began at the count `began`, until another begins.
    #[inline(never)]
    pub fn finish(&mut self, result: Result<()>, began: u64) {
        let total = self.board.count() - began;
        let memory = self.board.scrub();
        if result == Err(Failure::Abandoned) {
            return;
        }
        let status = result.map_or_else(Failure::status, |()| Status::Ok);
        let mut payload = [0; Outcome::LEN + 128];
        let (outcome, text) = payload.split_at_mut(Outcome::LEN);
        outcome.copy_from_slice(&Outcome { status, memory, work: self.work, total }.to_bytes());
        let len = Outcome::LEN + result.err().map_or(0, |failure| print(text, &failure).len());
        // The last frame may have held a PIN or part of a key.
        self.decoder.clear();
        while let Ok(frame) = if result.is_ok() { self.next_read(true) } else { self.frame(true) } {
            if let Some(frame) = frame {
                self.answer(frame, Kind::Done, 0, &payload[..len]);
            }
        }
    }

    /// [`Link::frame`] once the request stream has ended, when only a `Read` means anything.
    fn next_read(&mut self, wait: bool) -> Result<Option<Header>> {
        loop {
            match self.frame(wait)? {
                Some(frame) if frame.kind != Kind::Read => {
                    self.answer(frame, Kind::Ack, self.accepted, &[]);
                }
                read => return Ok(read),
            }
        }
    }

    /// The next frame of the running request, if one has come. Answers all others.
    fn frame(&mut self, wait: bool) -> Result<Option<Header>> {
        if self.is_abandoned { Err(Failure::Abandoned) } else { self.poll(wait) }
    }

    /// [`Link::frame`] for the host's latest request, which may not be running yet.
    fn poll(&mut self, wait: bool) -> Result<Option<Header>> {
        if let Some(frame) = self.unanswered.take() {
            return Ok(Some(frame));
        }
        loop {
            let len = self.board.receive(self.decoder.space(), wait);
            let frame = self.decoder.advance(len).filter(|frame| !frame.kind.is_answer());
            let frame = frame.filter(|&frame| self.admit(frame));
            let now = self.board.milliseconds();
            let Some(frame) = frame else {
                if self.id.is_some() && now.wrapping_sub(self.heard) > IDLE_MILLISECONDS {
                    return self.switch_to(None);
                } else if len == 0 {
                    return Ok(None);
                }
                continue;
            };
            let is_ours = self.id == Some(frame.link);
            if is_ours || frame.kind == Kind::Open {
                self.heard = now;
            }
            match frame.kind {
                Kind::Open => {
                    self.answer(frame, Kind::Opened, 0, &LIMITS.to_bytes());
                    return self.switch_to(Some(frame.link));
                }
                Kind::Close if is_ours => {
                    self.answer(frame, Kind::Closed, 0, &[]);
                    return self.switch_to(None);
                }
                _ if !is_ours || frame.request == 0 => {}
                _ if frame.request == self.request => return Ok(Some(frame)),
                Kind::Begin => {
                    if let Some((command, public_part)) = self.parse_begin() {
                        self.decoder.clear();
                        (self.waiting, self.request) = (Some(command), frame.request);
                        (self.public_part, self.unanswered) = (public_part, Some(frame));
                        self.is_abandoned = true;
                        return Err(Failure::Abandoned);
                    }
                }
                _ => {}
            }
            self.answer(frame, Kind::Closed, 0, &[]);
        }
    }

    /// Unseals a frame that must be sealed. One that fails is dropped, as if the line had lost it.
    fn admit(&mut self, frame: Header) -> bool {
        let is_public = self.is_public(frame);
        let Some(channel) = &mut self.channel else { return true };
        let ends_handshake = !self.is_secure && frame.request == self.request;
        if frame.kind == Kind::Open || self.id != Some(frame.link) || ends_handshake {
            return true;
        } else if is_public {
            return self.decoder.payload().len() as u32 <= self.public_part.end - frame.offset;
        }
        let is_authentic = self.decoder.unseal(channel);
        self.is_secure |= is_authentic;
        is_authentic
    }

    fn is_public(&self, frame: Header) -> bool {
        (frame.kind, frame.request) == (Kind::Write, self.request)
            && self.public_part.contains(frame.offset)
    }

    fn parse_begin(&self) -> Option<(Command, PublicPart)> {
        let (command, rest) = self.decoder.payload().split_first_chunk::<4>()?;
        let public_part = match rest {
            [] => PublicPart::NONE,
            rest => PublicPart::parse(rest).filter(|_| self.is_secure)?,
        };
        Some((Command::parse(command)?, public_part))
    }

    /// Ends the link, and opens the one called `id`.
    fn switch_to<T>(&mut self, id: Option<u32>) -> Result<T> {
        self.decoder.clear();
        (self.id, self.request, self.waiting, self.is_abandoned) = (id, 0, None, true);
        (self.unlocked, self.channel, self.is_secure) = (None, None, false);
        Err(Failure::Abandoned)
    }

    fn answer(&mut self, frame: Header, kind: Kind, offset: u32, payload: &[u8]) {
        let is_plain = matches!(kind, Kind::Opened | Kind::Closed)
            || kind == Kind::Ack && self.is_public(frame);
        let header = Header { kind, offset, ..frame };
        match &mut self.channel {
            Some(channel) if self.is_secure && !is_plain => {
                send_sealed(&mut self.board, channel, header, payload);
            }
            _ => header.encode(payload, |part| self.board.send(part)),
        }
    }
}

/// Not inlined, so that the copy is on the stack only while it is sent.
#[inline(never)]
fn send_sealed(board: &mut impl Board, channel: &mut Channel, header: Header, payload: &[u8]) {
    let copy = &mut [0; SEALED_PAYLOAD][..payload.len()];
    copy.copy_from_slice(payload);
    header.encode_sealed(channel, copy, |part| board.send(part));
}
