//! The bit-flipping decoder of BIKE v5.2, for any number of blocks.

use super::counters::Counters;
use super::lanes::{Portable, WIDEST, dispatch};
use super::{Ring, add, carve, walk, weight};
use crate::Backend;
use crate::secret::Mask;

/// A code's shape, and how to decode it.
#[derive(Clone, Copy, Debug)]
pub struct Decoder {
    /// The ring of the circulant blocks.
    pub ring: Ring,
    /// The number of blocks in the parity-check matrix, n0.
    pub blocks: usize,
    /// The weight of each block, d.
    pub block_weight: usize,
    /// How many rounds run, however soon the error is found.
    pub rounds: usize,
    /// How many unsatisfied checks flip a position.
    pub threshold: Threshold,
}

/// The flipping threshold: a line f(S) in the syndrome's weight S, above a floor that falls in
/// thirds from f of the first weight to a bare majority.
#[derive(Clone, Copy, Debug)]
pub struct Threshold {
    // A third of the slope and intercept, in fixed point, so that no secret is divided.
    slope: i64,
    intercept: i64,
    margin: u32,
}

impl Decoder {
    /// The scratch that [`Decoder::decode`] needs.
    pub const fn scratch(&self) -> usize {
        let ring = self.ring;
        let counting = Counters::words(ring, self.block_weight);
        let multiplying = ring.words() + ring.multiply_scratch();
        let listing = self.block_weight + WIDEST + Ring::support_scratch(self.block_weight);
        let shared = max(counting, max(multiplying, listing));
        self.plan_words() + ring.words() + walk::any_track_words(ring) + shared
    }

    /// Looks for a sparse `error` with the sum of errorᵢ × hᵢ equal to `syndrome`, and tells whether
    /// it found one. What it could not explain is left in `syndrome`.
    ///
    /// `parity_check` is the encodings of h₀, h₁ and so on, each of weight `block_weight`; `error`
    /// is as many elements in a row.
    #[must_use]
    pub fn decode(
        &self,
        backend: Backend,
        error: &mut [u32],
        syndrome: &mut [u32],
        parity_check: &[u8],
        scratch: &mut [u32],
    ) -> Mask {
        self.decode_while(backend, error, syndrome, parity_check, scratch, &mut |_| true)
    }

    /// For experiments: like [`Decoder::decode`], but `proceed` is shown the syndrome's secret
    /// weight before each round, and may stop the decoder.
    #[must_use]
    pub fn decode_while(
        &self,
        backend: Backend,
        error: &mut [u32],
        syndrome: &mut [u32],
        parity_check: &[u8],
        mut scratch: &mut [u32],
        proceed: &mut dyn FnMut(u32) -> bool,
    ) -> Mask {
        let Self { ring, blocks, block_weight, .. } = *self;
        assert_eq!(
            (error.len(), parity_check.len()),
            (blocks * ring.words(), blocks * ring.bytes())
        );
        let plans = carve(&mut scratch, self.plan_words());
        let at_start = carve(&mut scratch, ring.words());
        let track = carve(&mut scratch, walk::any_track_words(ring));
        self.plan(backend, plans, parity_check, track, scratch);

        error.fill(0);
        let first_weight = weight(syndrome);
        for round in 0..self.rounds {
            let unsatisfied = weight(syndrome);
            if !proceed(unsatisfied) {
                break;
            }
            let threshold = self.threshold.at(round, block_weight, first_weight, unsatisfied);
            // Every block is judged on this copy, as the syndrome stood when the round began.
            at_start.copy_from_slice(syndrome);
            let keys =
                parity_check.chunks_exact(ring.bytes()).zip(plans.chunks_exact(self.steps()));
            for (error, (encoded, plan)) in error.chunks_exact_mut(ring.words()).zip(keys) {
                self.judge(backend, at_start, plan, threshold, track, scratch);
                let flips = &mut track[..ring.words()];
                ring.truncate(flips);
                add(error, flips);

                if backend == Backend::Portable {
                    walk::multiply(ring, flips, &mut plan.iter().copied(), scratch);
                } else {
                    let (block, scratch) = scratch.split_at_mut(ring.words());
                    ring.load(block, encoded);
                    ring.multiply(backend, flips, block, scratch);
                }
                add(syndrome, flips);
            }
        }
        Mask::equal(weight(syndrome), 0)
    }

    /// Sets the start of `track` to the positions of a block that fail `threshold` checks or more.
    fn judge(
        &self,
        backend: Backend,
        syndrome: &[u32],
        plan: &[u32],
        threshold: u32,
        track: &mut [u32],
        scratch: &mut [u32],
    ) {
        let Self { ring, block_weight, .. } = *self;
        dispatch!(backend, |cpu| {
            let plan = &plan[..walk::vector::steps(cpu, ring, block_weight)];
            let mut counters = Counters::new(ring, block_weight, plan.len(), scratch);
            walk::vector::count(cpu, ring, &mut counters, syndrome, plan, track);
            counters.at_least(cpu, &mut track[..ring.words()], threshold);
        }, else {
            let mut counters = Counters::new(ring, block_weight, plan.len(), scratch);
            walk::count(ring, &mut counters, syndrome, plan, track);
            counters.at_least(Portable, &mut track[..ring.words()], threshold);
        });
    }

    /// The length of a block's plan.
    const fn steps(&self) -> usize {
        walk::steps(self.ring, self.block_weight)
    }

    const fn plan_words(&self) -> usize {
        (self.blocks * self.steps()).next_multiple_of(WIDEST)
    }

    /// Position j takes part in check j + p for each one p of its block, so rotating the syndrome
    /// by -p brings that check to j. A block's plan is the walk past its ones.
    fn plan(
        &self,
        backend: Backend,
        plans: &mut [u32],
        parity_check: &[u8],
        block: &mut [u32],
        scratch: &mut [u32],
    ) {
        let (ring, block) = (self.ring, &mut block[..self.ring.words()]);
        let (ones, scratch) = scratch.split_at_mut(self.block_weight.next_multiple_of(WIDEST));
        let ones = &mut ones[..self.block_weight];
        let blocks = parity_check.chunks_exact(ring.bytes());
        for (plan, encoded) in plans.chunks_exact_mut(self.steps()).zip(blocks) {
            ring.load(block, encoded);
            ring.support(backend, ones, block, scratch);
            dispatch!(backend, |cpu| walk::vector::plan(cpu, ring, plan, ones), else {
                plan.iter_mut().zip(walk::route(ring, ones)).for_each(|(to, step)| *to = step);
            });
        }
    }
}

impl Threshold {
    const FRACTION_BITS: u32 = 40;
    const ONE: i64 = 1 << Self::FRACTION_BITS;

    /// The line f(S) = `slope` × S + `intercept`, with each floor raised by `margin` (δ).
    pub const fn new(slope: f64, intercept: f64, margin: u32) -> Self {
        let third = Self::ONE as f64 / 3.0;
        Self { slope: (slope * third) as i64, intercept: (intercept * third) as i64, margin }
    }

    /// The least count that flips a position in `round`, from the syndrome's first weight and its
    /// present one.
    pub fn at(&self, round: usize, block_weight: usize, first_weight: u32, weight: u32) -> u32 {
        let third_of_line = |weight: u32| self.slope * i64::from(weight) + self.intercept;
        let ceiling = |value: i64| ((value + Self::ONE - 1) >> Self::FRACTION_BITS) as u32;
        let majority = (block_weight as i64 + 1) * (Self::ONE / 2);
        let third_of_majority = (block_weight as i64 + 1) * (Self::ONE / 6);
        let thirds_left = 3 - round.min(3) as i64;
        let floor = majority + thirds_left * (third_of_line(first_weight) - third_of_majority);
        let (floor, line) = (ceiling(floor) + self.margin, ceiling(3 * third_of_line(weight)));
        Mask::less(line, floor).select(floor, line)
    }
}

const fn max(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}
