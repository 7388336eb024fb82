//! How an operation reads its request, which may end only once the button has been pressed.

use core::ops::Range;

use qcrypt_protocol::token::AWAITING_TOUCH;
use qcrypt_protocol::{Kind, Status};

use super::{Link, PAYLOAD};
use crate::Board;
use crate::failure::{Failure, Result};

/// A press must not confirm the request of a host that has gone.
const TOUCH_SILENCE_MILLISECONDS: u32 = 5_000;
/// A host without the secure channel knows of no button, and would wait for ever.
const PLAIN_TOUCH_MILLISECONDS: u32 = 15_000;

const NO_TOUCH: Failure = Failure::Refused(Status::Untrusted, "the token's button was not pressed");

impl<B: Board> Link<B> {
    /// Lets the request end only once the button has been pressed, if the board has one.
    pub fn require_touch(&mut self) {
        self.needs_touch = B::HAS_BUTTON;
    }

    /// Takes at most `most` bytes of the request, and none only at its end.
    fn piece(&mut self, most: usize) -> Result<Range<usize>> {
        while self.unread.is_empty() {
            let Some(frame) = self.frame(true)? else { continue };
            match frame.kind {
                Kind::Read => {
                    self.unanswered = Some(frame);
                    if self.needs_touch {
                        self.await_touch()?;
                    }
                    return Ok(0..0);
                }
                Kind::Write if frame.offset == self.accepted => {
                    self.unread = 0..self.decoder.payload().len();
                    self.accepted = self.accepted.wrapping_add(self.unread.end as u32);
                }
                _ => {}
            }
            // The window is the board's buffer, and this frame has left that.
            self.answer(frame, Kind::Ack, self.accepted, &[]);
        }
        let start = self.unread.start;
        self.unread.start += most.min(self.unread.len());
        Ok(start..self.unread.start)
    }

    #[inline(never)]
    fn await_touch(&mut self) -> Result<()> {
        // An earlier press was not for this request.
        self.board.take_press();
        self.board.show_prompt(true);
        let result = self.answer_until_press();
        self.board.show_prompt(false);
        self.needs_touch = result.is_err();
        result
    }

    fn answer_until_press(&mut self) -> Result<()> {
        let began = self.board.milliseconds();
        loop {
            if let Some(frame) = self.next_read(true)? {
                self.answer(frame, Kind::Busy, 0, &AWAITING_TOUCH);
            }
            let now = self.board.milliseconds();
            if now.wrapping_sub(self.heard) > TOUCH_SILENCE_MILLISECONDS
                || !self.is_secure && now.wrapping_sub(began) > PLAIN_TOUCH_MILLISECONDS
            {
                return Err(NO_TOUCH);
            } else if self.board.take_press() {
                return Ok(());
            }
        }
    }

    /// Reads into `buffer` until it is full or the request ends, and returns how many bytes.
    pub fn read_some(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let mut len = 0;
        while len < buffer.len() {
            let piece = self.piece(buffer.len() - len)?;
            if piece.is_empty() {
                break;
            }
            buffer[len..][..piece.len()].copy_from_slice(&self.decoder.payload()[piece.clone()]);
            len += piece.len();
        }
        Ok(len)
    }

    pub fn read_exact(&mut self, buffer: &mut [u8]) -> Result<()> {
        if self.read_some(buffer)? == buffer.len() { Ok(()) } else { Err(Failure::TOO_SHORT) }
    }

    pub fn read_array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_exact(&mut bytes).map(|()| bytes)
    }

    /// Reads a length of one byte, and then that many bytes, which must fit in `buffer`.
    pub fn read_counted<'a>(&mut self, buffer: &'a mut [u8]) -> Result<&'a [u8]> {
        let [len] = self.read_array()?;
        let bytes = buffer.get_mut(..len.into()).ok_or(Failure::TOO_LONG)?;
        self.read_exact(bytes).map(|()| &*bytes)
    }

    /// Reads the rest of the request, which must fit in `buffer`.
    pub fn read_rest<'a>(&mut self, buffer: &'a mut [u8]) -> Result<&'a mut [u8]> {
        let len = self.read_some(buffer)?;
        self.end().map(|()| &mut buffer[..len])
    }

    /// Waits for the end of the request. Nothing that lasts may happen before it.
    pub fn end(&mut self) -> Result<()> {
        if self.piece(1)?.is_empty() { Ok(()) } else { Err(Failure::TOO_LONG) }
    }

    /// Gives the rest of the request to `absorb` as it arrives, and counts that as work.
    pub fn stream(&mut self, absorb: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        loop {
            let piece = self.piece(PAYLOAD)?;
            if piece.is_empty() {
                return Ok(());
            }
            self.start_work();
            let result = absorb(&self.decoder.payload()[piece]);
            self.stop_work();
            result?;
        }
    }

    /// [`Link::stream`] for the next `len` bytes.
    pub fn stream_exact(&mut self, mut len: usize, absorb: &mut dyn FnMut(&[u8])) -> Result<()> {
        while len > 0 {
            let piece = self.piece(len)?;
            if piece.is_empty() {
                return Err(Failure::TOO_SHORT);
            }
            len -= piece.len();
            self.start_work();
            absorb(&self.decoder.payload()[piece]);
            self.stop_work();
        }
        Ok(())
    }
}
