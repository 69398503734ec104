//! Safe calls into GMP, on little-endian limbs that we own.
//!
//! GMP aborts when memory runs out, so every call that needs scratch space first shows that it can be had.

use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::ptr::NonNull;
use gmp_mpfr_sys::gmp;
use smallvec::SmallVec;

/// A magnitude. Results may have zeros at the top; arguments may not.
pub type Limbs = SmallVec<u64, 6>;

/// The result, or the space to work it out in, is more than can be allocated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NoMemory;

/// GMP counts an integer's limbs in an `int`.
const MAX_LIMBS: usize = i32::MAX as usize / 2;

/// Below this many limbs, GMP's scratch space is on the stack or within the allocator's reserve.
const ALWAYS_AVAILABLE: usize = 1 << 13;

#[inline]
pub fn zeroed(count: usize) -> Result<Limbs, NoMemory> {
    if count <= 6 {
        return Ok(Limbs::inline_with_length([0; 6], count));
    }
    let mut limbs = reserve(count)?;
    limbs.resize(count, 0);
    Ok(Limbs::from_vec(limbs))
}

fn reserve(count: usize) -> Result<Vec<u64>, NoMemory> {
    let mut limbs = Vec::new();
    if count > MAX_LIMBS || limbs.try_reserve_exact(count).is_err() { Err(NoMemory) } else { Ok(limbs) }
}

/// Checks that an operation whose operands or result have `limbs` limbs can get its scratch space.
#[inline]
pub fn check_scratch(limbs: usize) -> Result<(), NoMemory> {
    if limbs < ALWAYS_AVAILABLE {
        return Ok(());
    }
    reserve(limbs.saturating_mul(8)).map(|space| drop(core::hint::black_box(space)))
}

/// A result of `count` limbs, all of which `write` must initialise.
#[inline]
unsafe fn written(count: usize, write: impl FnOnce(*mut u64)) -> Result<Limbs, NoMemory> {
    let mut limbs = if count <= 6 { Limbs::new() } else { Limbs::from_vec(reserve(count)?) };
    write(limbs.as_mut_ptr());
    // SAFETY: there is room for `count` limbs, and the caller promised to write them.
    unsafe { limbs.set_len(count) };
    Ok(limbs)
}

fn size(limbs: &[u64]) -> gmp::size_t {
    limbs.len() as gmp::size_t
}

fn is_normal(limbs: &[u64]) -> bool {
    limbs.last().is_some_and(|&top| top != 0)
}

pub fn add(long: &[u64], short: &[u64]) -> Result<Limbs, NoMemory> {
    assert!(long.len() >= short.len() && !short.is_empty());
    // SAFETY: the sizes are as `mpn_add` needs, and it writes all limbs but the carry.
    unsafe {
        written(long.len() + 1, |out| {
            out.add(long.len()).write(gmp::mpn_add(out, long.as_ptr(), size(long), short.as_ptr(), size(short)));
        })
    }
}

pub fn subtract(large: &[u64], small: &[u64]) -> Result<Limbs, NoMemory> {
    assert!(large.len() >= small.len() && !small.is_empty());
    // SAFETY: the sizes are as `mpn_sub` needs, and it writes every limb.
    unsafe {
        written(large.len(), |out| _ = gmp::mpn_sub(out, large.as_ptr(), size(large), small.as_ptr(), size(small)))
    }
}

pub fn multiply(long: &[u64], short: &[u64]) -> Result<Limbs, NoMemory> {
    assert!(long.len() >= short.len() && !short.is_empty());
    if short.len() > 32 {
        check_scratch(long.len() + short.len())?;
    }
    // SAFETY: the sizes are as these functions need, and each way writes every limb.
    unsafe {
        written(long.len() + short.len(), |out| match short {
            [limb] => out.add(long.len()).write(gmp::mpn_mul_1(out, long.as_ptr(), size(long), *limb)),
            _ if core::ptr::eq(long, short) => gmp::mpn_sqr(out, long.as_ptr(), size(long)),
            _ => _ = gmp::mpn_mul(out, long.as_ptr(), size(long), short.as_ptr(), size(short)),
        })
    }
}

/// The truncated quotient and the remainder.
pub fn divide(dividend: &[u64], divisor: &[u64]) -> Result<(Limbs, Limbs), NoMemory> {
    assert!(dividend.len() >= divisor.len() && is_normal(divisor));
    if divisor.len() > 2 {
        check_scratch(dividend.len())?;
    }
    let mut rest = zeroed(divisor.len())?;
    // SAFETY: the divisor's top limb is not zero, and both results have the sizes that `mpn_tdiv_qr` writes.
    let quotient = unsafe {
        written(dividend.len() - divisor.len() + 1, |out| {
            let (n, d) = (dividend.as_ptr(), divisor.as_ptr());
            gmp::mpn_tdiv_qr(out, rest.as_mut_ptr(), 0, n, size(dividend), d, size(divisor));
        })
    }?;
    Ok((quotient, rest))
}

pub fn remainder_by_limb(dividend: &[u64], divisor: u64) -> u64 {
    assert!(divisor != 0);
    // SAFETY: it only reads the limbs, and accepts none.
    unsafe { gmp::mpn_mod_1(dividend.as_ptr(), size(dividend), divisor) }
}

pub fn square_root(square: &[u64]) -> Result<Limbs, NoMemory> {
    assert!(is_normal(square));
    check_scratch(square.len())?;
    // SAFETY: the top limb is not zero, and the root has half as many limbs, rounded up.
    unsafe {
        written(square.len().div_ceil(2), |out| {
            gmp::mpn_sqrtrem(out, core::ptr::null_mut(), square.as_ptr(), size(square));
        })
    }
}

/// The values of a number's digits, most significant first, perhaps with leading zeros.
pub fn to_digits(number: &[u64], base: u32) -> Result<Vec<u8>, NoMemory> {
    assert!(is_normal(number) && (2..=36).contains(&base));
    check_scratch(number.len() * 2)?;
    let mut clobbered = zeroed(number.len() + 1)?;
    clobbered[..number.len()].copy_from_slice(number);
    let mut digits = Vec::<u8>::new();
    digits.try_reserve_exact(number.len() * 64 / base.ilog2() as usize + 2).map_err(|_| NoMemory)?;
    // SAFETY: there is room for the largest number of this size and one digit more; it says how many it wrote.
    unsafe {
        let count = gmp::mpn_get_str(digits.as_mut_ptr(), base as i32, clobbered.as_mut_ptr(), size(number));
        digits.set_len(count);
    }
    Ok(digits)
}

/// The number whose digits, most significant first, have these values.
pub fn from_digits(digits: &[u8], base: u32) -> Result<Limbs, NoMemory> {
    assert!(!digits.is_empty() && (2..=36).contains(&base));
    let count = digits.len() * (base.ilog2() as usize + 1) / 64 + 2;
    check_scratch(count)?;
    let mut limbs = zeroed(count)?;
    // SAFETY: there is room for the largest number of this many digits and one limb more.
    let used = unsafe { gmp::mpn_set_str(limbs.as_mut_ptr(), digits.as_ptr(), digits.len(), base as i32) };
    limbs.truncate(used as usize);
    Ok(limbs)
}

/// A read-only `mpz` over borrowed limbs.
fn view(limbs: &[u64]) -> gmp::mpz_t {
    assert!(limbs.len() <= MAX_LIMBS && limbs.last() != Some(&0));
    let limbs_or_zero = if limbs.is_empty() { &[0] } else { limbs };
    gmp::mpz_t { alloc: 0, size: limbs.len() as i32, d: NonNull::from(limbs_or_zero).cast() }
}

/// Copies out the magnitude that `compute` leaves in a new `mpz`.
fn computed(scratch: usize, compute: impl FnOnce(*mut gmp::mpz_t)) -> Result<Limbs, NoMemory> {
    check_scratch(scratch)?;
    let mut number = MaybeUninit::uninit();
    // SAFETY: the number is initialised before use and cleared once, after its limbs are copied.
    unsafe {
        gmp::mpz_init(number.as_mut_ptr());
        compute(number.as_mut_ptr());
        let number = number.assume_init_mut();
        let count = number.size.unsigned_abs() as usize;
        let limbs = written(count, |out| out.copy_from_nonoverlapping(number.d.as_ptr(), count));
        gmp::mpz_clear(number);
        limbs
    }
}

/// `base ** exponent`, where the caller has worked out that the result has about `result_limbs` limbs.
pub fn power(base: &[u64], exponent: u64, result_limbs: usize) -> Result<Limbs, NoMemory> {
    // SAFETY: the view is only read.
    computed(result_limbs, |out| unsafe { gmp::mpz_pow_ui(out, &view(base), exponent) })
}

pub fn modular_power(base: &[u64], exponent: &[u64], modulus: &[u64]) -> Result<Limbs, NoMemory> {
    assert!(is_normal(modulus));
    let scratch = base.len().max(modulus.len() * 64);
    // SAFETY: the views are only read, and the modulus is not zero.
    computed(scratch, |out| unsafe { gmp::mpz_powm(out, &view(base), &view(exponent), &view(modulus)) })
}

pub fn modular_inverse(number: &[u64], modulus: &[u64]) -> Result<Option<Limbs>, NoMemory> {
    assert!(is_normal(modulus));
    let mut exists = false;
    // SAFETY: the views are only read, and the modulus is not zero.
    let inverse = computed(number.len() + modulus.len(), |out| unsafe {
        exists = gmp::mpz_invert(out, &view(number), &view(modulus)) != 0;
    })?;
    Ok(exists.then_some(inverse))
}

pub fn gcd(a: &[u64], b: &[u64]) -> Result<Limbs, NoMemory> {
    // SAFETY: the views are only read.
    computed(a.len() + b.len(), |out| unsafe { gmp::mpz_gcd(out, &view(a), &view(b)) })
}

fn limbs_in_product(factors: u64, bits_each: u64) -> usize {
    (factors.saturating_mul(bits_each) / 64) as usize
}

pub fn factorial(n: u64) -> Result<Limbs, NoMemory> {
    // SAFETY: any argument is valid.
    computed(limbs_in_product(n, (n | 1).ilog2().into()), |out| unsafe { gmp::mpz_fac_ui(out, n) })
}

pub fn binomial(n: &[u64], k: u64) -> Result<Limbs, NoMemory> {
    let bound = limbs_in_product(k, n.len() as u64 * 64);
    // SAFETY: the view is only read.
    unsafe {
        match *n {
            [n] => computed(bound.min(n as usize / 64), |out| gmp::mpz_bin_uiui(out, n, k)),
            _ => computed(bound, |out| gmp::mpz_bin_ui(out, &view(n), k)),
        }
    }
}
