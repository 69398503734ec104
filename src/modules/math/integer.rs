//! The functions of `math` that work on integers of any size.

use crate::object::prelude::*;
use crate::rt::gmp;
use crate::types::int::arithmetic::AnyInt;
use crate::types::int::big::{Big, BigView, Outcome, gcd_u64};

fn fold(vm: &Vm, values: &[Value], start: i128, combine: fn(BigView, BigView) -> Outcome) -> PyResult<Big> {
    values.iter().try_fold(Big::from(start), |result, value| {
        vm.or_memory_error(combine(result.view(), AnyInt::new(vm, value)?.view().big()))
    })
}

/// `n - k`, unless `k` is greater.
fn remaining(vm: &Vm, n: BigView, k: BigView) -> PyResult<Option<Big>> {
    if n.negative || k.negative {
        return raise!(vm, ValueError, "{} must be a non-negative integer", if n.negative { "n" } else { "k" });
    }
    Ok(Some(vm.or_memory_error(n.minus(k))?).filter(|rest| !rest.view().negative))
}

fn count(vm: &Vm, k: BigView, name: &str) -> PyResult<u64> {
    let count = k.magnitude().and_then(|k| i64::try_from(k).ok());
    count.map(i64::unsigned_abs).ok_or_else(|| error!(vm, OverflowError, "{name} not exceed {}", i64::MAX))
}

fn factorial_of(n: u64) -> Outcome {
    if n <= 20 {
        Ok(Big::from_magnitude(false, (1..n + 1).product::<u64>().into()))
    } else if n <= 34 {
        Ok(Big::from_magnitude(false, (1..=u128::from(n)).product()))
    } else {
        Ok(Big::new(false, gmp::factorial(n)?))
    }
}

fn choose(n: BigView, k: u64) -> Outcome {
    let small = |n: u64| (0..k).try_fold(1u64, |ways, taken| Some(ways.checked_mul(n - taken)? / (taken + 1)));
    match n.magnitude().and_then(|n| small(n.try_into().ok()?)) {
        Some(ways) => Ok(Big::from_magnitude(false, ways.into())),
        None => Ok(Big::new(false, gmp::binomial(n.limbs, k)?)),
    }
}

functions! { pub FUNCTIONS:
    /// Return the greatest common divisor of the integers.
    #[signature = "($module, *integers)"]
    fn gcd(vm: &Vm, values: &[Value]) -> PyResult {
        if let [a, b] = values && let (Some(a), Some(b)) = (a.as_small_int(), b.as_small_int()) {
            return Ok(gcd_u64(a.unsigned_abs(), b.unsigned_abs()).into());
        }
        fold(vm, values, 0, |a, b| a.gcd(b)).into_py(vm)
    }

    /// Return the least common multiple of the integers.
    #[signature = "($module, *integers)"]
    fn lcm(vm: &Vm, values: &[Value]) -> PyResult<Big> {
        fold(vm, values, 1, |a, b| match a.is_zero() {
            true => Ok(Big::default()),
            false => a.floor_divide(a.gcd(b)?.view())?.view().times(b.absolute()),
        })
    }

    /// Return the whole part of the square root of n.
    #[signature = "($module, n, /)"]
    fn isqrt(vm: &Vm, n: AnyInt) -> PyResult {
        match (n.view(), n.0.as_small_int()) {
            (n, _) if n.negative => raise!(vm, ValueError, "isqrt() argument must be nonnegative"),
            // Below 2**52, the rounded root never reaches the next integer.
            (_, Some(n)) => Ok((crate::types::float::arithmetic::sqrt(n as f64) as i64).into()),
            (n, _) => n.big().square_root().into_py(vm),
        }
    }

    /// Return the product of the integers from 1 to n.
    #[signature = "($module, n, /)"]
    fn factorial(vm: &Vm, n: AnyInt) -> PyResult {
        if n.view().negative {
            return raise!(vm, ValueError, "factorial() not defined for negative values");
        }
        factorial_of(count(vm, n.view().big(), "factorial() argument should")?).into_py(vm)
    }

    /// Return the number of ways to choose k of n items, without order.
    #[signature = "($module, n, k, /)"]
    fn comb(vm: &Vm, n: AnyInt, k: AnyInt) -> PyResult {
        let (n, k) = (n.view(), k.view());
        let Some(rest) = remaining(vm, n.big(), k.big())? else { return Ok(0.into()) };
        let fewer = if rest.view().compare(k.big()).is_lt() { rest.view() } else { k.big() };
        choose(n.big(), count(vm, fewer, "min(n - k, k) must")?).into_py(vm)
    }

    /// Return the number of ways to choose k of n items, in order.
    #[signature = "($module, n, k=None, /)"]
    fn perm(vm: &Vm, n: AnyInt, k: Option<AnyInt>) -> PyResult {
        let Some(k) = k else { return factorial(vm, n) };
        if remaining(vm, n.view().big(), k.view().big())?.is_none() {
            return Ok(0.into());
        }
        let k = count(vm, k.view().big(), "k must")?;
        factorial_of(k).and_then(|orders| choose(n.view().big(), k)?.view().times(orders.view())).into_py(vm)
    }
}
