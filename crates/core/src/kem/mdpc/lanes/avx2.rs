//! 256-bit lanes, multiplied with PCLMULQDQ.

#![allow(unsafe_code)]

use core::arch::x86_64::*;
use core::hint::black_box;
use core::mem::transmute;

use super::{Arithmetic, Funnel, Lanes, pclmul, subset_sums};
use crate::simd::{Avx2, Avx512F};

type Lane = [u32; 8];

/// For each word of a result, the word that is shifted up and the word that fills in below it.
#[derive(Clone, Copy)]
pub struct Shift {
    upper: WordShift,
    lower: WordShift,
    up: __m256i,
    down: __m256i,
}

/// A shift by whole words across two lanes: blend them, then rotate the blend.
#[derive(Clone, Copy)]
struct WordShift {
    from_high: __m256i,
    order: __m256i,
}

/// A token that proves AVX2 and PCLMULQDQ. The trait is private, so no other type can claim it.
trait HasAvx2: Copy {
    /// Whether it proves AVX-512VL too.
    const HAS_VL: bool;

    fn as_avx2(self) -> Avx2;
}

impl HasAvx2 for Avx2 {
    const HAS_VL: bool = false;

    #[inline(always)]
    fn as_avx2(self) -> Avx2 {
        self
    }
}

/// Without VPCLMULQDQ, 512-bit lanes would only cost Skylake a vector port and a quarter of its
/// clock. These lanes gain from twice the registers, and from logic on three operands.
impl HasAvx2 for Avx512F {
    const HAS_VL: bool = true;

    #[inline(always)]
    fn as_avx2(self) -> Avx2 {
        self.avx2()
    }
}

impl<Token: HasAvx2> Lanes for Token {
    type Lane = Lane;

    const WORDS: usize = 8;
    const SPENDS_CODE: bool = true;
    const SQUARINGS_PER_PERMUTATION: usize = 8;

    #[inline(always)]
    fn enter<R>(self, body: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,pclmulqdq,bmi1,bmi2,popcnt")]
        fn enabled<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: `self` proves these features.
        unsafe { enabled(body) }
    }

    #[inline(always)]
    fn enter_kernel<R>(self, body: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512vl,pclmulqdq,bmi1,bmi2,popcnt")]
        fn enabled<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: `self` proves these features if it proves AVX-512VL.
        if Self::HAS_VL { unsafe { enabled(body) } } else { self.enter(body) }
    }

    #[inline(always)]
    fn lanes(words: &[u32]) -> &[Lane] {
        words.as_chunks().0
    }

    #[inline(always)]
    fn lanes_mut(words: &mut [u32]) -> &mut [Lane] {
        words.as_chunks_mut().0
    }

    #[inline(always)]
    fn splat(self, word: u32) -> Lane {
        // SAFETY: `self` proves AVX2.
        lane(unsafe { _mm256_set1_epi32(word.cast_signed()) })
    }

    #[inline(always)]
    fn and(self, a: Lane, b: Lane) -> Lane {
        // SAFETY: `self` proves AVX2.
        lane(unsafe { _mm256_and_si256(vector(a), vector(b)) })
    }

    #[inline(always)]
    fn xor(self, a: Lane, b: Lane) -> Lane {
        // SAFETY: `self` proves AVX2.
        lane(unsafe { _mm256_xor_si256(vector(a), vector(b)) })
    }

    #[inline(always)]
    fn add(self, a: Lane, b: Lane) -> Lane {
        // SAFETY: `self` proves AVX2.
        lane(unsafe { _mm256_add_epi32(vector(a), vector(b)) })
    }

    #[inline(always)]
    fn equal(self, a: Lane, b: Lane) -> Lane {
        // SAFETY: `self` proves AVX2.
        lane(unsafe { _mm256_cmpeq_epi32(vector(a), vector(b)) })
    }

    #[inline(always)]
    fn less(self, a: Lane, b: Lane) -> Lane {
        // SAFETY: `self` proves AVX2.
        lane(unsafe { _mm256_cmpgt_epi32(vector(b), vector(a)) })
    }

    #[inline(always)]
    fn product(self, a: Lane, b: Lane) -> [Lane; 2] {
        let mut product = [a; 2];
        self.short_product(&mut product, &[a], &[b]);
        product
    }

    #[inline(always)]
    fn short_product(self, out: &mut [Lane], a: &[Lane], b: &[Lane]) {
        pclmul::product(self.as_avx2(), out, a, b);
    }

    #[inline(always)]
    fn square(self, a: Lane) -> [Lane; 2] {
        let [low, high] = halves(a);
        // SAFETY: `self` proves AVX2 and PCLMULQDQ.
        unsafe { [lane(square128(low)), lane(square128(high))] }
    }
}

impl<Token: HasAvx2> Funnel for Token {
    type Shift = Shift;

    #[inline(always)]
    fn shift(self, bits: u32) -> Shift {
        let by_words = |words: u32| WordShift {
            from_high: vector(self.less(self.ascending(), self.splat(8 - words))),
            order: vector(self.add(self.ascending(), self.splat(8 - words))),
        };
        // Were the counts known to be uniform, the compiler would pick the single-count shift,
        // through which Valgrind cannot follow a secret. Only they pass the barrier, since a whole
        // `Shift` that did would be reloaded after each store.
        let [up, down] = black_box([self.splat(bits % 32), self.splat(32 - bits % 32)]);
        let (upper, lower) = (by_words(bits / 32), by_words(bits / 32 + 1));
        Shift { upper, lower, up: vector(up), down: vector(down) }
    }

    #[inline(always)]
    fn funnel(self, low: Lane, high: Lane, shift: &Shift) -> Lane {
        let upper = vector(self.select_words(lane(shift.upper.from_high), high, low));
        let lower = vector(self.select_words(lane(shift.lower.from_high), high, low));
        // SAFETY: `self` proves AVX2.
        lane(unsafe {
            _mm256_or_si256(
                _mm256_sllv_epi32(_mm256_permutevar8x32_epi32(upper, shift.upper.order), shift.up),
                _mm256_srlv_epi32(
                    _mm256_permutevar8x32_epi32(lower, shift.lower.order),
                    shift.down,
                ),
            )
        })
    }

    /// One blend, where a choice of bits takes three instructions.
    #[inline(always)]
    fn select_words(self, mask: Lane, if_set: Lane, if_clear: Lane) -> Lane {
        // SAFETY: `self` proves AVX2.
        lane(unsafe {
            _mm256_castps_si256(_mm256_blendv_ps(
                _mm256_castsi256_ps(vector(if_clear)),
                _mm256_castsi256_ps(vector(if_set)),
                _mm256_castsi256_ps(vector(mask)),
            ))
        })
    }
}

impl Arithmetic for Avx2 {
    type Terms = Lane;

    #[inline(always)]
    fn subtract(self, a: Lane, b: Lane) -> Lane {
        // SAFETY: `self` proves AVX2.
        lane(unsafe { _mm256_sub_epi32(vector(a), vector(b)) })
    }

    #[inline(always)]
    fn max(self, a: Lane, b: Lane) -> Lane {
        // SAFETY: `self` proves AVX2.
        lane(unsafe { _mm256_max_epi32(vector(a), vector(b)) })
    }

    #[inline(always)]
    fn shift_up(self, a: Lane, bits: u32) -> Lane {
        // SAFETY: `self` proves AVX2.
        lane(unsafe { _mm256_sllv_epi32(vector(a), vector(self.splat(bits))) })
    }

    #[inline(always)]
    fn shift_down(self, a: Lane, bits: u32) -> Lane {
        // SAFETY: `self` proves AVX2.
        lane(unsafe { _mm256_srlv_epi32(vector(a), vector(self.splat(bits))) })
    }

    #[inline(always)]
    fn spread_top_bits(self, a: Lane) -> Lane {
        // SAFETY: `self` proves AVX2.
        lane(unsafe { _mm256_cmpgt_epi8(_mm256_setzero_si256(), vector(a)) })
    }

    #[inline(always)]
    fn equal_bytes(self, a: Lane, b: Lane) -> Lane {
        // SAFETY: `self` proves AVX2.
        lane(unsafe { _mm256_cmpeq_epi8(vector(a), vector(b)) })
    }

    #[inline(always)]
    fn splat_byte(self, byte: u8) -> Lane {
        // SAFETY: `self` proves AVX2.
        lane(unsafe { _mm256_set1_epi8(byte.cast_signed()) })
    }

    #[inline(always)]
    fn terms(self, bytes: &[u8; 4]) -> Lane {
        subset_sums(self, bytes)
    }

    #[inline(always)]
    fn sum_chosen(self, terms: &Lane, choices: Lane) -> Lane {
        // SAFETY: `self` proves AVX2.
        lane(unsafe { _mm256_shuffle_epi8(vector(*terms), vector(choices)) })
    }
}

#[inline]
#[target_feature(enable = "avx2,pclmulqdq")]
fn square128(a: __m128i) -> __m256i {
    _mm256_set_m128i(_mm_clmulepi64_si128::<0x11>(a, a), _mm_clmulepi64_si128::<0x00>(a, a))
}

#[inline(always)]
fn vector(lane: Lane) -> __m256i {
    // SAFETY: both types are 32 bytes, of which every pattern is valid.
    unsafe { transmute(lane) }
}

#[inline(always)]
fn halves(lane: Lane) -> [__m128i; 2] {
    // SAFETY: both types are 32 bytes, of which every pattern is valid.
    unsafe { transmute(lane) }
}

#[inline(always)]
fn lane(vector: __m256i) -> Lane {
    // SAFETY: both types are 32 bytes, of which every pattern is valid.
    unsafe { transmute(vector) }
}
