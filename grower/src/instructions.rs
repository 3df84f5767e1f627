//! The instruction sets. Every kernel is written once, over [`Vectors`], and compiled for each.

use std::fmt;

#[cfg(target_arch = "x86_64")]
use fearless_simd::{Avx2, Avx512, Level, f64x8};
use fearless_simd::{Fallback, Simd, SimdFloat, f64x4};

/// An instruction set that this processor is known to have.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(pub(crate) Token);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Token {
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    Portable(Fallback),
}

impl InstructionSet {
    /// Those of this processor, the fastest first. The portable one is always there.
    pub fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        let special = [Level::new().as_avx512().map(Token::Avx512), Level::new().as_avx2().map(Token::Avx2)];
        #[cfg(not(target_arch = "x86_64"))]
        let special: [Option<Token>; 0] = [];
        special.into_iter().flatten().chain([Token::Portable(Fallback::new())]).map(Self).collect()
    }

    pub fn fastest() -> Self {
        Self::available()[0]
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) => "avx2",
            Token::Portable(_) => "portable",
        }
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Evaluates an expression with `$simd` bound to the [`Vectors`] of an [`InstructionSet`].
macro_rules! with_vectors {
    ($instructions:expr, $simd:ident => $expression:expr) => {
        match $instructions.0 {
            #[cfg(target_arch = "x86_64")]
            $crate::instructions::Token::Avx512($simd) => $expression,
            #[cfg(target_arch = "x86_64")]
            $crate::instructions::Token::Avx2($simd) => $expression,
            $crate::instructions::Token::Portable($simd) => $expression,
        }
    };
}
pub(crate) use with_vectors;

/// Compiles a block for the instruction set. All that the block calls must be `#[inline(always)]` to be so too.
macro_rules! kernel {
    ($simd:expr, $body:block) => {
        fearless_simd::Simd::vectorize(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use kernel;

pub(crate) trait Vectors: Simd {
    /// Four or eight doubles.
    type Widest: SimdFloat<Self, Element = f64>;
    /// Whether `f64::mul_add` is one instruction, and not a slow call.
    const HAS_FMA: bool;
    /// Whether an instruction can leave lanes alone at no cost. It then has eight doubles, and otherwise four.
    const HAS_MASKS: bool;
    /// Whether moving chosen lanes to the front of a vector beats moving them one by one.
    const COMPRESSES: bool;
    /// The time of summing a byte of flagged cells, over that of summing one listed cell.
    const FLAG_PRICE: f64;
}

#[cfg(target_arch = "x86_64")]
impl Vectors for Avx512 {
    type Widest = f64x8<Self>;
    const HAS_FMA: bool = true;
    const HAS_MASKS: bool = true;
    const COMPRESSES: bool = true;
    const FLAG_PRICE: f64 = 0.8;
}

#[cfg(target_arch = "x86_64")]
impl Vectors for Avx2 {
    type Widest = f64x4<Self>;
    const HAS_FMA: bool = true;
    const HAS_MASKS: bool = false;
    const COMPRESSES: bool = true;
    const FLAG_PRICE: f64 = 1.6;
}

impl Vectors for Fallback {
    type Widest = f64x4<Self>;
    const HAS_FMA: bool = cfg!(target_arch = "aarch64");
    const HAS_MASKS: bool = false;
    const COMPRESSES: bool = false;
    const FLAG_PRICE: f64 = 5.0;
}

/// Asks for the cache line of `items[index]`, which need not exist.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    // SAFETY: every x86-64 processor has the instruction, and it faults on no address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(index).cast());
    }
}
