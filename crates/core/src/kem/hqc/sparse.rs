//! Adding a sparse vector, given as its secret positions, to a dense one, and multiplying by it.
//!
//! Every byte is touched for every position, so adding would take as long as a multiplication if it
//! went word by word. Instead the vector is taken as rows of 256 bytes, and four positions go at a
//! time: a byte's row and its column each say which of the four lie there.

use bytemuck::bytes_of;

use super::Level;
use crate::Backend;
use crate::kem::mdpc::lanes::{Arithmetic, dispatch_arithmetic};
use crate::kem::mdpc::{Ring, flip_bits};
use crate::secret::wipe;

const ROW_WORDS: usize = 256 / 4;
/// Enough for 2^16 bits.
const MAX_ROWS: usize = 32;
/// The most positions of any level, in whole groups.
const MAX_WEIGHT: usize = Level::L5.error_weight().next_multiple_of(4);

/// A sparse factor, in the form that its backend multiplies by fastest: its positions without
/// vectors, and otherwise its bits.
pub struct Factor<'a> {
    ring: Ring,
    backend: Backend,
    words: &'a mut [u32],
    weight: usize,
}

impl<'a> Factor<'a> {
    /// A factor that is yet to be set, in an element's `words`.
    pub fn new(ring: Ring, backend: Backend, words: &'a mut [u32]) -> Self {
        Self { ring, backend, words, weight: 0 }
    }

    pub fn set(&mut self, positions: &[u32]) {
        self.weight = positions.len();
        if self.backend == Backend::Portable {
            self.words[..self.weight].copy_from_slice(positions);
        } else {
            self.words.fill(0);
            add(self.backend, self.words, positions);
        }
    }

    /// Multiplies `element` by this, in the scratch of [`Ring::multiply`].
    pub fn multiply(&self, element: &mut [u32], scratch: &mut [u32]) {
        if self.backend == Backend::Portable {
            self.ring.multiply_sparse(element, &self.words[..self.weight], scratch);
        } else {
            self.ring.multiply(self.backend, element, self.words, scratch);
        }
    }
}

/// Flips the bits of `element` at `positions`.
pub fn add(backend: Backend, element: &mut [u32], positions: &[u32]) {
    if cfg!(target_pointer_width = "32") {
        return flip_bits(element, positions.iter().copied());
    }
    assert!(element.len() <= MAX_ROWS * ROW_WORDS);
    // A place that no position takes flips no bit.
    let mut fields = [[0; MAX_WEIGHT]; 3];
    let [rows, columns, bits] = &mut fields;
    for (i, position) in positions.iter().enumerate() {
        (rows[i], columns[i], bits[i]) =
            ((position >> 11) as u8, (position >> 3) as u8, 1 << (position % 8));
    }
    let [rows, columns, bits] = [rows, columns, bits].map(|field| field.as_chunks().0);
    dispatch_arithmetic!(backend, |cpu| for group in 0..positions.len().div_ceil(4) {
        add_group(cpu, element, &rows[group], &columns[group], &bits[group]);
    });
    wipe(&mut fields);
}

#[inline(always)]
fn add_group<L: Arithmetic>(
    cpu: L,
    element: &mut [u32],
    rows: &[u8; 4],
    columns: &[u8; 4],
    bits: &[u8; 4],
) {
    let in_row = one_hot::<L, { MAX_ROWS / 4 }>(cpu, rows).map(u32::to_le);
    let in_column = one_hot::<L, ROW_WORDS>(cpu, columns);
    let (mut in_row, bits) = (bytes_of(&in_row).iter(), cpu.terms(bits));

    // Whole rows are apart from the last, so that their loop has a constant length.
    let (whole, last) = element.as_chunks_mut::<ROW_WORDS>();
    for (row, &in_row) in whole.iter_mut().zip(&mut in_row) {
        add_to_row(cpu, row, in_row, &in_column, &bits);
    }
    add_to_row(cpu, last, in_row.next().copied().unwrap_or(0), &in_column, &bits);
}

#[inline(always)]
fn add_to_row<L: Arithmetic>(
    cpu: L,
    row: &mut [u32],
    in_row: u8,
    in_column: &[u32; ROW_WORDS],
    bits: &L::Terms,
) {
    let in_row = cpu.splat_byte(in_row);
    for (lane, &in_column) in L::lanes_mut(row).iter_mut().zip(L::lanes(in_column)) {
        *lane = cpu.xor(*lane, cpu.sum_chosen(bits, cpu.and(in_row, in_column)));
    }
}

/// Little-endian words in which byte `places[i]` has bit i, for each i, and no other bit is set.
#[inline(always)]
fn one_hot<L: Arithmetic, const WORDS: usize>(cpu: L, places: &[u8; 4]) -> [u32; WORDS] {
    let mut words = [0; WORDS];
    for (lane, &numbers) in L::lanes_mut(&mut words).iter_mut().zip(L::lanes(&BYTE_NUMBERS)) {
        for (i, &place) in places.iter().enumerate() {
            let is_here = cpu.equal_bytes(numbers, cpu.splat_byte(place));
            *lane = cpu.xor(*lane, cpu.and(is_here, cpu.splat_byte(1 << i)));
        }
    }
    words
}

/// The bytes 0 to 255, as little-endian words.
const BYTE_NUMBERS: [u32; ROW_WORDS] = {
    let (mut words, mut i) = ([0; ROW_WORDS], 0);
    while i < ROW_WORDS {
        words[i] = 0x0302_0100 + 0x0404_0404 * i as u32;
        i += 1;
    }
    words
};
