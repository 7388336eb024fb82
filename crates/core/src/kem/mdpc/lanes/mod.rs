//! What a processor must supply for the algorithms to run on its vectors.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "x86_64")]
mod pclmul;
mod portable;
#[cfg_attr(all(feature = "cortex-m4", target_arch = "arm"), path = "cortex_m4.rs")]
mod product;

pub use portable::Portable;
pub use product::carryless_product;

/// Words in the widest lane that the memory layout allows for. Buffers are multiples of it.
pub const WIDEST: usize = 16;

/// The most lanes in a factor that is multiplied in registers.
pub const SHORT: usize = 3;

/// Operations on a lane of 32-bit words. None may take time that depends on a lane's contents.
pub trait Lanes: Copy {
    /// `WORDS` words, least significant first.
    type Lane: bytemuck::Pod;

    /// A power of two, at most [`WIDEST`].
    const WORDS: usize;
    const BITS: usize = 32 * Self::WORDS;
    /// Whether a lane is one register, so that a loop can afford to carry several.
    const IS_REGISTER: bool = true;
    /// Whether multiplication may spend some tens of KiB of code, on unrolling and on Toom's method.
    const SPENDS_CODE: bool = false;
    /// About how many squarings take as long as moving every bit at once. At least five.
    const SQUARINGS_PER_PERMUTATION: usize;

    /// Runs `body` with this processor's instructions enabled. Only code inlined into it may use
    /// them, so `body` and all that it calls with lanes are `#[inline(always)]`.
    fn enter<R>(self, body: impl FnOnce() -> R) -> R;

    /// [`Lanes::enter`], for a body that only loads, combines and stores lanes. It may get
    /// instructions with which the compiler would widen any other loop or copy beyond a lane.
    #[inline(always)]
    fn enter_kernel<R>(self, body: impl FnOnce() -> R) -> R {
        self.enter(body)
    }

    fn lanes(words: &[u32]) -> &[Self::Lane];
    fn lanes_mut(words: &mut [u32]) -> &mut [Self::Lane];

    fn splat(self, word: u32) -> Self::Lane;
    fn and(self, a: Self::Lane, b: Self::Lane) -> Self::Lane;
    fn xor(self, a: Self::Lane, b: Self::Lane) -> Self::Lane;
    /// Wrapping sums, word by word.
    fn add(self, a: Self::Lane, b: Self::Lane) -> Self::Lane;
    /// All ones in each word where `a == b`. Words are below 2^31.
    fn equal(self, a: Self::Lane, b: Self::Lane) -> Self::Lane;
    /// All ones in each word where `a < b`. Words are below 2^31.
    fn less(self, a: Self::Lane, b: Self::Lane) -> Self::Lane;

    /// The carry-less product, low half first.
    fn product(self, a: Self::Lane, b: Self::Lane) -> [Self::Lane; 2];
    /// The carry-less square, low half first.
    fn square(self, a: Self::Lane) -> [Self::Lane; 2];

    /// Sets `out` to the product of two polynomials of one length, of at most [`SHORT`] lanes.
    #[inline(always)]
    fn short_product(self, out: &mut [Self::Lane], a: &[Self::Lane], b: &[Self::Lane]) {
        super::multiply::few_lanes(self, out, a, b);
    }

    /// The words 0, 1, 2 and so on.
    #[inline(always)]
    fn ascending(self) -> Self::Lane {
        Self::lanes(&core::array::from_fn::<_, WIDEST, _>(|i| i as u32))[0]
    }

    #[inline(always)]
    fn xor3(self, a: Self::Lane, b: Self::Lane, c: Self::Lane) -> Self::Lane {
        self.xor(self.xor(a, b), c)
    }

    /// Bit by bit, `if_set` where `mask` is set and `if_clear` elsewhere.
    #[inline(always)]
    fn select(self, mask: Self::Lane, if_set: Self::Lane, if_clear: Self::Lane) -> Self::Lane {
        self.xor(if_clear, self.and(mask, self.xor(if_set, if_clear)))
    }

    /// Bit by bit, the value that at least two of the three have.
    #[inline(always)]
    fn majority(self, a: Self::Lane, b: Self::Lane, c: Self::Lane) -> Self::Lane {
        self.select(self.xor(a, b), c, a)
    }
}

/// What rotating by a secret distance in vectors needs besides.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub trait Funnel: Lanes {
    /// A secret shift distance, prepared once for many lanes.
    type Shift: Copy;

    /// Prepares a shift by `bits`, which is below `BITS`.
    fn shift(self, bits: u32) -> Self::Shift;
    /// `high` shifted up, with the top of `low` shifted in.
    fn funnel(self, low: Self::Lane, high: Self::Lane, shift: &Self::Shift) -> Self::Lane;

    /// [`Lanes::select`] for a mask whose words are all ones or all zeros.
    #[inline(always)]
    fn select_words(
        self,
        mask: Self::Lane,
        if_set: Self::Lane,
        if_clear: Self::Lane,
    ) -> Self::Lane {
        self.select(mask, if_set, if_clear)
    }
}

/// What HQC needs besides, for its sparse vectors and its codes. Their words are too short to fill
/// 512-bit lanes, so a lane here has at most eight words.
pub trait Arithmetic: Lanes {
    /// Four secret bytes, prepared once for many calls of [`Arithmetic::sum_chosen`].
    type Terms: Copy;

    /// Wrapping differences, word by word.
    fn subtract(self, a: Self::Lane, b: Self::Lane) -> Self::Lane;
    /// The greater of each two words, which are below 2^31.
    fn max(self, a: Self::Lane, b: Self::Lane) -> Self::Lane;
    /// Each word shifted up by a public number of `bits`, below 32.
    fn shift_up(self, a: Self::Lane, bits: u32) -> Self::Lane;
    /// Each word shifted down by a public number of `bits`, below 32.
    fn shift_down(self, a: Self::Lane, bits: u32) -> Self::Lane;
    /// All ones in each byte whose top bit is set.
    fn spread_top_bits(self, a: Self::Lane) -> Self::Lane;
    /// All ones in each byte where `a == b`.
    fn equal_bytes(self, a: Self::Lane, b: Self::Lane) -> Self::Lane;

    fn terms(self, bytes: &[u8; 4]) -> Self::Terms;
    /// For each byte of `choices`, which is below 16, the xor of the terms whose bits it has.
    fn sum_chosen(self, terms: &Self::Terms, choices: Self::Lane) -> Self::Lane;

    /// A lane with `byte` in every place.
    #[inline(always)]
    fn splat_byte(self, byte: u8) -> Self::Lane {
        self.splat(u32::from_ne_bytes([byte; 4]))
    }
}

/// A table for a byte shuffle: in each 16 bytes, the xor of every subset of `terms`.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
fn subset_sums<L: Arithmetic>(cpu: L, terms: &[u8; 4]) -> L::Lane {
    let mut table = cpu.splat(0);
    for (bit, &term) in terms.iter().enumerate() {
        let has_bit: [u8; 32] = core::array::from_fn(|i| (i as u8 >> bit & 1).wrapping_neg());
        let has_bit = bytemuck::pod_read_unaligned(&has_bit[..size_of::<L::Lane>()]);
        table = cpu.xor(table, cpu.and(has_bit, cpu.splat_byte(term)));
    }
    table
}

/// Evaluates `$body` with `$cpu` bound to the [`Lanes`] of `$backend`, or else `$portable` if that is
/// given and the backend has no vectors.
macro_rules! dispatch {
    ($backend:expr, |$cpu:ident| $body:expr) => {
        dispatch!($backend, |$cpu| $body, else {
            let $cpu = $crate::kem::mdpc::lanes::Portable;
            $body
        })
    };
    ($backend:expr, |$cpu:ident| $body:expr, else $portable:expr) => {
        match $backend {
            $crate::Backend::Portable => $portable,
            #[cfg(target_arch = "x86_64")]
            $crate::Backend::Avx2($cpu) => dispatch!($cpu, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::Backend::Avx512F($cpu) => dispatch!($cpu, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::Backend::Avx512($cpu) => dispatch!($cpu, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::Backend::Neon($cpu) => dispatch!($cpu, $body),
        }
    };
    ($cpu:ident, $body:expr) => {
        $crate::kem::mdpc::lanes::Lanes::enter(
            $cpu,
            #[inline(always)]
            || $body,
        )
    };
}
pub(in crate::kem) use dispatch;

/// [`dispatch`] to the [`Arithmetic`] of `$backend`, which for AVX-512 is that of AVX2.
macro_rules! dispatch_arithmetic {
    ($backend:expr, |$cpu:ident| $body:expr) => {
        match $backend {
            #[cfg(target_arch = "x86_64")]
            backend if let Some($cpu) = backend.avx2() => {
                $crate::kem::mdpc::lanes::dispatch!($cpu, $body)
            }
            #[cfg(target_arch = "aarch64")]
            $crate::Backend::Neon($cpu) => $crate::kem::mdpc::lanes::dispatch!($cpu, $body),
            _ => {
                let $cpu = $crate::kem::mdpc::lanes::Portable;
                $body
            }
        }
    };
}
pub(in crate::kem) use dispatch_arithmetic;
