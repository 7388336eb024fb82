//! The walk in vector registers.
//!
//! The track moves only by whole lanes, and the rest of the distance is shifted out as it is read.

use core::cell::Cell;
use core::hint::black_box;

use super::{Step, repeat_start};
use crate::kem::mdpc::Ring;
use crate::kem::mdpc::counters::Counters;
use crate::kem::mdpc::lanes::{Funnel, WIDEST};
use crate::secret::Mask;

/// The most lanes that one step skips.
const REACH: usize = 7;
/// Lanes are moved in groups of this many.
const GROUP: usize = 4;

/// The words that the track needs beyond an element's.
pub const MARGIN: usize = (GROUP + REACH) * WIDEST;

/// Sets the start of `plan` to the walk that [`count`] takes past the secret `ones`, which it changes.
#[inline(always)]
pub fn plan<L: Funnel>(_: L, ring: Ring, plan: &mut [Step], ones: &mut [u32]) {
    // A funnel's result starts from 1 to BITS bits into a lane, so the walk stops a bit early.
    for one in &mut *ones {
        *one = Mask::equal(*one, 0).select(ring.r() as u32, *one).wrapping_sub(1);
    }
    let route = super::route_in_strides(ring, ones, longest_stride::<L>());
    plan.iter_mut().zip(route).for_each(|(to, step)| *to = step);
}

/// The steps of that walk past `weight` ones.
#[inline(always)]
pub fn steps<L: Funnel>(_: L, ring: Ring, weight: usize) -> usize {
    super::steps_in_strides(ring, weight, longest_stride::<L>())
}

/// Counts, for each position j, the ones of `element` at j + p over the ones p that `route` passes.
#[inline(always)]
pub fn count<L: Funnel>(
    cpu: L,
    ring: Ring,
    counters: &mut Counters<'_>,
    element: &[u32],
    route: &[Step],
    track: &mut [u32],
) {
    track[..element.len()].copy_from_slice(element);
    repeat_start::<{ 2 * WIDEST }>(ring, track);
    let track = L::lanes_mut(track);
    // These lanes hold r bits from wherever in the first the walk stands.
    let held = ring.r() / L::BITS + 2;
    let wrap = cpu.shift((ring.r() % L::BITS) as u32);
    let mut offset = 0_u32;
    for &step in route {
        for i in 0..REACH {
            track[held + i] = cpu.funnel(track[i + 1], track[i + 2], &wrap);
        }
        offset = offset.wrapping_add(step & u32::MAX >> 1);
        skip(cpu, &mut track[..held.next_multiple_of(GROUP) + REACH], offset >> L::BITS.ilog2());
        offset &= L::BITS as u32 - 1;

        let shift = cpu.shift(offset ^ (L::BITS as u32 - 1));
        let is_one = cpu.splat(Mask::from_bit(step >> 31).u32());
        counters.add(
            cpu,
            track.windows(2),
            #[inline(always)]
            |pair: &[L::Lane]| cpu.and(is_one, cpu.funnel(pair[0], pair[1], &shift)),
        );
    }
}

const fn longest_stride<L: Funnel>() -> u32 {
    (REACH * L::BITS) as u32
}

/// Moves `track` down by a secret number of `lanes`, at most [`REACH`].
#[inline(always)]
fn skip<L: Funnel>(cpu: L, track: &mut [L::Lane], lanes: u32) {
    let mut shifter = Shifter::new(cpu, lanes);
    let track = Cell::from_mut(track).as_slice_of_cells();
    let (start, ahead) = track.split_at(REACH);
    for lane in start {
        shifter.push(lane.get());
    }
    for (to, from) in track.as_chunks::<GROUP>().0.iter().zip(ahead.as_chunks::<GROUP>().0) {
        for (to, from) in to.iter().zip(from) {
            to.set(shifter.push(from.get()));
        }
    }
}

/// A barrel shifter for a stream of lanes, small enough for registers. Its three stages each delay
/// the stream, by one, two and four lanes, unless their mask is set.
struct Shifter<L: Funnel> {
    cpu: L,
    masks: [L::Lane; 3],
    delayed: (L::Lane, [L::Lane; 2], [L::Lane; 4]),
}

impl<L: Funnel> Shifter<L> {
    #[inline(always)]
    fn new(cpu: L, lanes: u32) -> Self {
        let [one, two, four] = [0, 1, 2].map(|bit| Mask::from_bit(lanes >> bit).u32());
        // A compiler that knew every word of a mask to be the same could branch on it.
        let masks = black_box([cpu.splat(one), cpu.splat(two), cpu.splat(four)]);
        let zero = cpu.splat(0);
        Self { cpu, masks, delayed: (zero, [zero; 2], [zero; 4]) }
    }

    #[inline(always)]
    fn push(&mut self, lane: L::Lane) -> L::Lane {
        let (one, two, four) = self.delayed;
        let first = self.cpu.select_words(self.masks[0], lane, one);
        let second = self.cpu.select_words(self.masks[1], first, two[0]);
        self.delayed = (lane, [two[1], first], [four[1], four[2], four[3], second]);
        self.cpu.select_words(self.masks[2], second, four[0])
    }
}
