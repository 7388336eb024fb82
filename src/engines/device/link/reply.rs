//! Collecting the reply to a request, however long the device computes or waits for its button.

use std::time::{Duration, Instant};

use qcrypt_protocol::token::AWAITING_TOUCH;
use qcrypt_protocol::{Kind, MAX_PAYLOAD};

use super::Link;
use crate::engines::device::{Event, nonsense};
use crate::formats::SecretBytes;
use crate::{Cause, Error, Result};

/// Three times the largest public key.
const MAX_REPLY: usize = 4 << 20;

impl Link {
    /// Collects the reply, and returns the answer that ends it: `Data` once it has `enough` bytes.
    pub(super) fn read(&mut self, reply: &mut SecretBytes, enough: Option<usize>) -> Result<Kind> {
        let (began, mut prompted) = (Instant::now(), None);
        loop {
            let lacking = enough.map_or(usize::MAX, |enough| enough.saturating_sub(reply.len()));
            if lacking == 0 {
                return Ok(Kind::Data);
            }
            let (offset, wanted) = (reply.len() as u64, self.pace.payload().min(lacking) as u16);
            let answer = self.ask(Kind::Read, offset, &wanted.to_le_bytes(), |answer| {
                matches!(answer.kind, Kind::Busy | Kind::Done | Kind::Closed)
                    || answer.kind == Kind::Data && answer.offset == offset as u32
            })?;
            match (answer.kind, self.port.payload()) {
                (Kind::Busy, reason) if reason == AWAITING_TOUCH => {
                    let prompted = *prompted.get_or_insert_with(|| {
                        self.observer.observe(Event::AwaitingTouch);
                        Instant::now()
                    });
                    self.wait_on_touch(prompted.elapsed())?;
                }
                (Kind::Busy, _) => self.wait_on_busy(began.elapsed()),
                (Kind::Data, data) if data.is_empty() || reply.len() > MAX_REPLY => {
                    return Err(nonsense());
                }
                (Kind::Data, data) => {
                    append(reply, data);
                    self.advanced = Instant::now();
                    self.pace.grow();
                    if offset > MAX_PAYLOAD as u64 {
                        self.observer.observe(Event::Receiving(reply.len() as u64));
                    }
                }
                (last, _) => return Ok(last),
            }
        }
    }

    fn wait_on_touch(&mut self, waited: Duration) -> Result<()> {
        if waited > self.timeout {
            // A later press must confirm nothing.
            self.close();
            let timeout = humantime::format_duration(self.timeout);
            let error = Error::refused(format!("the token's button was not pressed in {timeout}"));
            return Err(error.because(Cause::NoTouch));
        }
        self.wait_on_busy(waited);
        Ok(())
    }
}

/// Grows `reply` without leaving a copy of it behind.
fn append(reply: &mut SecretBytes, data: &[u8]) {
    if reply.len() + data.len() > reply.capacity() {
        let mut larger = Vec::with_capacity(2 * (reply.len() + data.len()));
        larger.extend_from_slice(reply);
        *reply = larger.into();
    }
    reply.extend_from_slice(data);
}
