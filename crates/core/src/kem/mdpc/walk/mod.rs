//! Products with a sparse vector of secret positions.
//!
//! Rotating by a secret distance costs a pass over the element for each bit of the distance. So
//! instead of one long rotation for each one of the sparse vector, this walks once round the ring
//! in short strides, and stops at each one. However the ones lie, [`steps`] strides suffice, and
//! every walk takes that many.

#[cfg(all(feature = "cortex-m4", target_arch = "arm"))]
mod cortex_m4;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub mod vector;

use core::hint::black_box;

#[cfg(all(feature = "cortex-m4", target_arch = "arm"))]
use cortex_m4::shift_down;

use super::Ring;
use super::counters::Counters;
use super::lanes::{Lanes, Portable};
use crate::secret::Mask;

/// A stride is shorter than this many words.
const REACH: usize = 16;
const LONGEST_STRIDE: u32 = 32 * REACH as u32 - 1;

/// A secret step: its stride in bits, and in the top bit whether it ends at a one.
pub type Step = u32;

impl Ring {
    /// The scratch that [`Ring::multiply_sparse`] needs.
    pub const fn multiply_sparse_scratch(self) -> usize {
        track_words(self)
    }

    /// Multiplies `element` by the sum of x^p over the distinct secret `positions`, each below `r`.
    ///
    /// Without a carry-less multiplier this is faster than [`Ring::multiply`].
    pub fn multiply_sparse(self, element: &mut [u32], positions: &[u32], scratch: &mut [u32]) {
        multiply(self, element, &mut route(self, positions), scratch);
    }
}

/// The steps in a walk past `weight` ones. A walk in vectors takes no more.
pub const fn steps(ring: Ring, weight: usize) -> usize {
    steps_in_strides(ring, weight, LONGEST_STRIDE)
}

const fn steps_in_strides(ring: Ring, weight: usize, longest: u32) -> usize {
    // Each of the weight + 1 gaps takes a step, and one more for every longest stride within it.
    weight + 1 + ring.r() / longest as usize
}

/// The words in which an element can be rotated, with or without vectors.
pub const fn any_track_words(ring: Ring) -> usize {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    return ring.words() + vector::MARGIN;
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    track_words(ring)
}

/// The words in which an element can be rotated without vectors.
const fn track_words(ring: Ring) -> usize {
    padded(ring.r().div_ceil(32)) + REACH
}

/// The walk from position 0 to position r, past the distinct secret `positions` in any order.
pub fn route(ring: Ring, positions: &[u32]) -> impl Iterator<Item = Step> {
    route_in_strides(ring, positions, LONGEST_STRIDE)
}

#[inline(always)]
fn route_in_strides(ring: Ring, positions: &[u32], longest: u32) -> impl Iterator<Item = Step> {
    let (r, mut here, mut unvisited) = (ring.r() as u32, 0_u32, 0);
    // The barrier hides that this shift makes a mask, which invites a branch.
    let sign = black_box(31);
    (0..steps_in_strides(ring, positions.len(), longest)).map(move |_| {
        let ahead = positions.iter().fold(r.wrapping_sub(unvisited), |least, position| {
            // One that was visited wraps round, to further than the end.
            let excess = (position.wrapping_sub(unvisited) & u32::MAX >> 1).wrapping_sub(least);
            least.wrapping_add(excess & (excess.cast_signed() >> sign).cast_unsigned())
        });
        let next = unvisited.wrapping_add(ahead);
        let arrives = Mask::less(next.wrapping_sub(here), longest + 1);
        let stride = arrives.select(next.wrapping_sub(here), longest);
        let is_one = arrives & Mask::less(next, r);
        here = here.wrapping_add(stride);
        unvisited = is_one.select(next.wrapping_add(1), unvisited);
        stride | is_one.u32() << 31
    })
}

/// Multiplies `element` by the sparse vector that `route` passes.
///
/// This is Horner's rule: a copy that is added at position p is then rotated down by r - p.
pub fn multiply(
    ring: Ring,
    element: &mut [u32],
    route: &mut dyn Iterator<Item = Step>,
    track: &mut [u32],
) {
    let track = &mut track[..track_words(ring)];
    track.fill(0);
    for step in route {
        let is_one = take(ring, track, step);
        let terms = element.as_chunks::<8>().0;
        for (sums, terms) in track.as_chunks_mut::<8>().0.iter_mut().zip(terms) {
            *sums = core::array::from_fn(|i| sums[i] ^ terms[i] & is_one);
        }
    }
    element.copy_from_slice(&track[..ring.words()]);
    ring.truncate(element);
}

/// Counts, for each position j, the ones of `element` at j + p over the ones p that `route` passes.
pub fn count(
    ring: Ring,
    counters: &mut Counters<'_>,
    element: &[u32],
    route: &[Step],
    track: &mut [u32],
) {
    let track = &mut track[..track_words(ring)];
    track[..element.len()].copy_from_slice(element);
    for &step in route {
        let is_one = Portable.splat(take(ring, track, step));
        let lanes = Portable::lanes(track).iter();
        counters.add(Portable, lanes, |&lane| Portable.and(lane, is_one));
    }
}

/// Rotates the element at the start of `track` down by a stride. Bits from `r` up are arbitrary,
/// before and after. Returns all ones if the step ends at a one.
fn take(ring: Ring, track: &mut [u32], step: Step) -> u32 {
    repeat_start::<REACH>(ring, track);
    shift_down(track, ring.r() / 32 + 1, step & LONGEST_STRIDE);
    Mask::from_bit(step >> 31).u32()
}

/// Repeats the first `WORDS` words of `track` from bit `r`.
#[inline(always)]
fn repeat_start<const WORDS: usize>(ring: Ring, track: &mut [u32]) {
    let (last, bits) = (ring.r() / 32, ring.r() % 32);
    // In a small ring the two overlap, so this goes downwards.
    for i in (1..=WORDS).rev() {
        track[last + i] = track[i - 1] >> (32 - bits) | track[i] << bits;
    }
    track[last] = track[last] & ((1 << bits) - 1) | track[0] << bits;
}

/// The words that a kernel may overwrite to give `len`: it keeps a few more for its later passes,
/// and works in groups.
const fn padded(len: usize) -> usize {
    (len + 4).next_multiple_of(32)
}

/// Sets the first `len` words of `track` to those from the secret bit `start`, a stride.
#[cfg(not(all(feature = "cortex-m4", target_arch = "arm")))]
fn shift_down(track: &mut [u32], len: usize, start: u32) {
    #[inline(always)]
    fn skip<const WORDS: usize>(track: &mut [u32], len: usize, start: u32) {
        let (skips, track) =
            (Mask::from_bit(start / 32 / WORDS as u32), &mut track[..len + 2 * WORDS]);
        for i in 0..track.len() - WORDS {
            track[i] = skips.select(track[i + WORDS], track[i]);
        }
    }
    skip::<8>(track, len, start);
    skip::<4>(track, len, start);
    skip::<2>(track, len, start);
    skip::<1>(track, len, start);
    // Valgrind cannot follow a secret through a vector shift, so this multiplies.
    let (factor, track) = (u64::from(black_box(1_u32 << (!start % 32))), &mut track[..=len]);
    for i in 0..len {
        let [low, high] = [track[i], track[i + 1]].map(|word| u64::from(word).wrapping_mul(factor));
        track[i] = (low >> 31 | high << 1) as u32;
    }
}
