//! Sending the bytes of a request, with as many frames in flight as the device's window holds.

use std::collections::VecDeque;
use std::io::Read;
use std::time::{Duration, Instant};

use qcrypt_protocol::channel::SEAL_LEN;
use qcrypt_protocol::{Kind, OVERHEAD};
use zeroize::Zeroizing;

use super::{Link, is_final};
use crate::Result;
use crate::engines::device::Event;

/// How much of a request is read ahead. It is more than a window can hold.
const READ_AHEAD: usize = 16 << 10;
/// A loss wastes every frame behind it, so a noisy line keeps few in flight.
const MAX_IN_FLIGHT: usize = 8;

/// A `Write` that awaits its answer.
struct Flight {
    sequence: u8,
    end: u64,
    len: usize,
    sent: Instant,
    /// It follows a loss that is being repaired already.
    is_doomed: bool,
}

impl Link {
    /// Keeps the window full until the device has `accepted` everything (`Ack`) or ends the request.
    pub(super) fn write(
        &mut self,
        input: &mut dyn Read,
        len: Option<u64>,
        accepted: &mut u64,
    ) -> Result<Kind> {
        // The bytes from `accepted` on. It never grows, which would leave a copy of a key behind.
        let mut backlog = Zeroizing::new(Vec::with_capacity(READ_AHEAD));
        let mut flights = VecDeque::<Flight>::new();
        let (mut next, mut has_ended) = (0, false);
        loop {
            if !has_ended && backlog.len() <= READ_AHEAD / 2 {
                let (room, began) = (READ_AHEAD - 1 - backlog.len(), Instant::now());
                has_ended = input.take(room as u64).read_to_end(&mut backlog)? < room;
                self.advanced += began.elapsed();
            }
            if backlog.is_empty() {
                return Ok(Kind::Ack);
            }
            let mut in_flight: usize = flights.iter().map(|flight| flight.len).sum();
            while let unsent @ [_, ..] = &backlog[(next - *accepted) as usize..] {
                let (most, overhead) = self.frame_at(next);
                let payload = &unsent[..most.min(unsent.len())];
                let len = payload.len() + overhead;
                if in_flight + len > self.limits.window.into() || flights.len() == MAX_IN_FLIGHT {
                    break;
                }
                let sequence = self.send(Kind::Write, next, payload)?;
                (next, in_flight) = (next + payload.len() as u64, in_flight + len);
                let sent = Instant::now();
                flights.push_back(Flight { sequence, end: next, len, sent, is_doomed: false });
            }

            let Some(answer) = self.answer(in_flight, |_| true)? else {
                self.pace.shrink();
                flights.clear();
                next = *accepted;
                continue;
            };
            if is_final(answer) {
                return Ok(answer.kind);
            }
            let gained = answer.offset.wrapping_sub(*accepted as u32) as usize;
            if answer.kind == Kind::Ack && (1..=backlog.len()).contains(&gained) {
                backlog.drain(..gained);
                *accepted += gained as u64;
                next = next.max(*accepted);
                self.advanced = Instant::now();
                self.observer.observe(Event::Sending { done: *accepted, total: len });
            }
            let place = flights.iter().position(|flight| flight.sequence == answer.sequence);
            let Some(flight) = place.and_then(|place| flights.drain(..=place).next_back()) else {
                continue;
            };
            self.pace.answered(flight.sent.elapsed());
            if flight.end <= *accepted {
                self.pace.grow();
            } else if !flight.is_doomed {
                match answer.kind {
                    Kind::Busy => self.wait_on_busy(Duration::ZERO),
                    _ => self.pace.shrink(),
                }
                flights.iter_mut().for_each(|flight| flight.is_doomed = true);
                next = *accepted;
            }
        }
    }

    /// The most request bytes for the `Write` at `offset`, and the bytes that its frame adds.
    fn frame_at(&self, offset: u64) -> (usize, usize) {
        let (offset, public, payload) = (offset as u32, self.public_part, self.pace.payload());
        if self.channel.is_none() {
            (payload, OVERHEAD)
        } else if public.contains(offset) {
            ((payload + SEAL_LEN).min((public.end - offset) as usize), OVERHEAD)
        } else if offset < public.start {
            (payload.min((public.start - offset) as usize), OVERHEAD + SEAL_LEN)
        } else {
            (payload, OVERHEAD + SEAL_LEN)
        }
    }
}
