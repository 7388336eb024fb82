//! Constant-time building blocks of quasi-cyclic moderate-density parity-check codes. HQC
//! works in the same rings.
//!
//! Sizes are run-time values and memory comes from the caller, so one compiled body serves every
//! parameter set. An element of a [`Ring`] is a slice of [`Ring::words`] little-endian words whose
//! bits from `r` up are zero. Each operation that takes `scratch` has a `const fn` that gives its
//! length in words. Scratch may hold anything before, and holds secrets after: [`Scratch`] wipes
//! them.
//!
//! Slices of the wrong length are a programming error, and panic.

mod check;
mod counters;
mod decoder;
mod frobenius;
mod invert;
pub(super) mod lanes;
mod multiply;
mod ring;
mod scratch;
mod sparse;
#[cfg(test)]
mod tests;
mod toom;
mod unrolled;
mod walk;

pub use decoder::{Decoder, Threshold};
pub use lanes::carryless_product;
pub use ring::{Ring, add, equal, store_words, stream_words, weight};
pub use scratch::{Scratch, carve, on_stack};
pub use sparse::{flip_bits, random_words, sample_positions};
