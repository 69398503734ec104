//! `math`: the functions of real numbers.

mod integer;
pub mod normal;
mod sums;

use crate::object::prelude::*;
use crate::types::float::arithmetic::{self, ceil, floor, fmod, trunc};
use core::f64::consts;

pub static DEF: ModuleDef = ModuleDef {
    name: "math",
    doc: "Mathematical functions of real numbers.",
    functions: &[UNARY, FUNCTIONS, integer::FUNCTIONS, sums::FUNCTIONS],
    types: &[],
    init: add_constants,
};

pub fn add_constants(vm: &Vm, module: &Module) -> PyResult<()> {
    let constants =
        [("pi", consts::PI), ("e", consts::E), ("tau", consts::TAU), ("inf", f64::INFINITY), ("nan", f64::NAN)];
    constants.into_iter().try_for_each(|(name, value)| module.add(vm, name, value))
}

pub fn domain_error(vm: &Vm) -> Raised {
    error!(vm, ValueError, "math domain error")
}

pub fn range_error(vm: &Vm) -> Raised {
    error!(vm, OverflowError, "math range error")
}

/// Passes a result on, unless it is a new NaN or infinity. An infinity is an overflow, or else a pole.
#[inline]
fn checked(vm: &Vm, result: f64, arguments: &[f64], overflows: bool) -> PyResult<f64> {
    match result {
        _ if result.is_finite() || arguments.iter().any(|x| x.is_nan()) => Ok(result),
        _ if result.is_nan() => Err(domain_error(vm)),
        _ if arguments.iter().any(|x| x.is_infinite()) => Ok(result),
        _ => Err(if overflows { range_error(vm) } else { domain_error(vm) }),
    }
}

fn is_gamma_pole(x: f64) -> bool {
    x <= 0.0 && trunc(x) == x
}

macro_rules! unary {
    ($(#[doc = $doc:literal] $name:ident = $kernel:expr, overflows if $overflows:expr;)*) => {
        functions! { UNARY: $(
            #[doc = $doc]
            #[signature = "($module, x, /)"]
            fn $name(vm: &Vm, x: f64) -> PyResult<f64> {
                checked(vm, $kernel(x), &[x], $overflows(x))
            }
        )*}

        /// What a function of this module computes from one float. It is the whole answer wherever it is finite.
        pub fn kernel(def: &NativeDef) -> Option<fn(f64) -> f64> {
            DEF.functions.iter().find(|list| list.as_ptr_range().contains(&core::ptr::from_ref(def)))?;
            match def.name {
                $(stringify!($name) => Some($kernel),)*
                "log" => Some(fpmath::ln),
                "log2" => Some(fpmath::log2),
                "log10" => Some(fpmath::log10),
                _ => None,
            }
        }
    };
}

fn never(_: f64) -> bool {
    false
}

fn always(_: f64) -> bool {
    true
}

fn ln_gamma(x: f64) -> f64 {
    if x.is_infinite() { f64::INFINITY } else { fpmath::ln_gamma(x).0 }
}

unary! {
    /// Return the square root of x.
    sqrt = arithmetic::sqrt, overflows if never;
    /// Return the cube root of x.
    cbrt = fpmath::cbrt, overflows if never;
    /// Return the magnitude of x, as a float.
    fabs = f64::abs, overflows if never;
    /// Return e to the power x.
    exp = fpmath::exp, overflows if always;
    /// Return 2 to the power x.
    exp2 = fpmath::exp2, overflows if always;
    /// Return exp(x) - 1, accurately for small x.
    expm1 = fpmath::exp_m1, overflows if always;
    /// Return log(1 + x), accurately for small x.
    log1p = fpmath::ln_1p, overflows if never;
    /// Return the sine of x radians.
    sin = fpmath::sin, overflows if never;
    /// Return the cosine of x radians.
    cos = fpmath::cos, overflows if never;
    /// Return the tangent of x radians.
    tan = fpmath::tan, overflows if never;
    /// Return the arc sine of x, in radians.
    asin = fpmath::asin, overflows if never;
    /// Return the arc cosine of x, in radians.
    acos = fpmath::acos, overflows if never;
    /// Return the arc tangent of x, in radians.
    atan = fpmath::atan, overflows if never;
    /// Return the hyperbolic sine of x.
    sinh = fpmath::sinh, overflows if always;
    /// Return the hyperbolic cosine of x.
    cosh = fpmath::cosh, overflows if always;
    /// Return the hyperbolic tangent of x.
    tanh = fpmath::tanh, overflows if never;
    /// Return the inverse hyperbolic sine of x.
    asinh = fpmath::asinh, overflows if never;
    /// Return the inverse hyperbolic cosine of x.
    acosh = fpmath::acosh, overflows if never;
    /// Return the inverse hyperbolic tangent of x.
    atanh = fpmath::atanh, overflows if never;
    /// Return the error function at x.
    erf = fpmath::erf, overflows if never;
    /// Return 1 - erf(x), accurately for large x.
    erfc = fpmath::erfc, overflows if never;
    /// Return the gamma function at x.
    gamma = fpmath::gamma, overflows if |x| !is_gamma_pole(x);
    /// Return the natural logarithm of the magnitude of the gamma function at x.
    lgamma = ln_gamma, overflows if |x| !is_gamma_pole(x);
}

/// A logarithm, of an integer of any size too.
#[inline(always)]
fn logarithm(vm: &Vm, value: &Value, function: fn(f64) -> f64) -> PyResult<f64> {
    if value.header().is_some()
        && let Some(n) = value.int_view().filter(|n| n.limbs().len() > 15 && n.big().to_float().is_none())
    {
        let (fraction, exponent) = n.big().frexp();
        return if n.negative {
            Err(domain_error(vm))
        } else {
            Ok(function(fraction) + function(2.0) * exponent as f64)
        };
    }
    let x = vm.to_f64(value)?;
    checked(vm, function(x), &[x], false)
}

/// A float of moderate size, truncated and as it is.
#[inline(always)]
fn whole_part(value: &Value) -> Option<(i64, f64)> {
    value.as_immediate_float().filter(|x| x.abs() < 1e15).map(|x| (x as i64, x))
}

#[inline(never)]
fn round_with(vm: &Vm, value: &Value, method: &Str, round: fn(f64) -> f64) -> PyResult {
    if value.word().is_int() {
        return Ok(value.clone());
    }
    let own = if value.word().is_float() { None } else { vm.call_special(value, method, &[])? };
    own.map_or_else(|| vm.truncate_float(round(vm.to_f64(value)?)), Ok)
}

/// Whether two numbers are close, given the magnitudes of each and of their difference.
pub fn within_tolerance(
    vm: &Vm,
    [a, b, gap]: [f64; 3],
    relative: Option<f64>,
    absolute: Option<f64>,
) -> PyResult<bool> {
    let (relative, absolute) = (relative.unwrap_or(1e-9), absolute.unwrap_or(0.0));
    if relative < 0.0 || absolute < 0.0 {
        return raise!(vm, ValueError, "tolerances must be non-negative");
    }
    Ok(!a.is_infinite() && !b.is_infinite() && (gap <= relative * a || gap <= relative * b || gap <= absolute))
}

/// A float's place among all floats, in order.
fn rank(x: f64) -> i128 {
    i128::from(x.abs().to_bits()) * if x < 0.0 { -1 } else { 1 }
}

functions! { FUNCTIONS:
    /// Return the logarithm of x, to the base e unless another is given.
    #[signature = "($module, x, base=..., /)"]
    fn log(vm: &Vm, x: &Value, base: Option<&Value>) -> PyResult {
        let natural = logarithm(vm, x, fpmath::ln)?.into();
        let Some(base) = base else { return Ok(natural) };
        vm.binary(BinaryOp::TrueDivide, &natural, &logarithm(vm, base, fpmath::ln)?.into())
    }

    /// Return the logarithm of x to the base 2.
    #[signature = "($module, x, /)"]
    fn log2(vm: &Vm, x: &Value) -> PyResult<f64> {
        logarithm(vm, x, fpmath::log2)
    }

    /// Return the logarithm of x to the base 10.
    #[signature = "($module, x, /)"]
    fn log10(vm: &Vm, x: &Value) -> PyResult<f64> {
        logarithm(vm, x, fpmath::log10)
    }

    /// Return the greatest integer that is not greater than x.
    #[signature = "($module, x, /)"]
    fn py_floor(vm: &Vm, x: &Value) -> PyResult {
        match whole_part(x) {
            Some((whole, x)) => Ok((whole - i64::from(whole as f64 > x)).into()),
            None => round_with(vm, x, name!("__floor__"), floor),
        }
    }

    /// Return the least integer that is not less than x.
    #[signature = "($module, x, /)"]
    fn py_ceil(vm: &Vm, x: &Value) -> PyResult {
        match whole_part(x) {
            Some((whole, x)) => Ok((whole + i64::from((whole as f64) < x)).into()),
            None => round_with(vm, x, name!("__ceil__"), ceil),
        }
    }

    /// Return the nearest integer to x towards zero.
    #[signature = "($module, x, /)"]
    fn py_trunc(vm: &Vm, x: &Value) -> PyResult {
        let truncated = vm.call_special(x, name!("__trunc__"), &[])?;
        truncated.ok_or_else(|| error!(vm, TypeError, "type {} doesn't define __trunc__ method", x.type_name()))
    }

    /// Return x to the power y, as a float.
    #[signature = "($module, x, y, /)"]
    fn pow(vm: &Vm, x: f64, y: f64) -> PyResult<f64> {
        checked(vm, arithmetic::pow(x, y), &[x, y], x != 0.0)
    }

    /// Return the angle of the point (x, y), in radians.
    #[signature = "($module, y, x, /)"]
    fn atan2(_vm: &Vm, y: f64, x: f64) -> f64 {
        fpmath::atan2(y, x)
    }

    /// Return the magnitude of x with the sign of y.
    #[signature = "($module, x, y, /)"]
    fn copysign(_vm: &Vm, x: f64, y: f64) -> f64 {
        x.copysign(y)
    }

    /// Return the remainder of x / y, with the sign of x.
    #[signature = "($module, x, y, /)"]
    fn py_fmod(vm: &Vm, x: f64, y: f64) -> PyResult<f64> {
        checked(vm, fmod(x, y), &[x, y], false)
    }

    /// Return x less the nearest multiple of y, with ties to the even multiple.
    #[signature = "($module, x, y, /)"]
    fn remainder(vm: &Vm, x: f64, y: f64) -> PyResult<f64> {
        let (size, step) = (x.abs(), y.abs());
        let below = fmod(size, step);
        let is_odd = || fmod(size, 2.0 * step) >= step;
        let nearest = if below > step - below || below == step - below && is_odd() { below - step } else { below };
        checked(vm, 1f64.copysign(x) * nearest, &[x, y], false)
    }

    /// Return the fraction and the whole part of x, both with its sign.
    #[signature = "($module, x, /)"]
    fn modf(_vm: &Vm, x: f64) -> (f64, f64) {
        (if x.is_infinite() { 0.0 } else { x - trunc(x) }.copysign(x), trunc(x))
    }

    /// Return m and e such that x is m * 2**e and 0.5 <= abs(m) < 1.
    #[signature = "($module, x, /)"]
    fn frexp(_vm: &Vm, x: f64) -> (f64, i32) {
        if x.is_finite() && x != 0.0 { fpmath::frexp(x) } else { (x, 0) }
    }

    /// Return x * 2**i.
    #[signature = "($module, x, i, /)"]
    fn ldexp(vm: &Vm, x: f64, exponent: &Value) -> PyResult<f64> {
        if !exponent.is_int() {
            return raise!(vm, TypeError, "Expected an int as second argument to ldexp.");
        }
        checked(vm, fpmath::scalbn(x, vm.to_clamped_index(exponent)?.clamp(-5000, 5000) as i32), &[x], true)
    }

    /// Convert radians to degrees.
    #[signature = "($module, x, /)"]
    fn degrees(_vm: &Vm, x: f64) -> f64 {
        x * (180.0 / consts::PI)
    }

    /// Convert degrees to radians.
    #[signature = "($module, x, /)"]
    fn radians(_vm: &Vm, x: f64) -> f64 {
        x * (consts::PI / 180.0)
    }

    /// Return whether x is neither infinite nor a NaN.
    #[signature = "($module, x, /)"]
    fn isfinite(_vm: &Vm, x: f64) -> bool {
        x.is_finite()
    }

    /// Return whether x is infinite.
    #[signature = "($module, x, /)"]
    fn isinf(_vm: &Vm, x: f64) -> bool {
        x.is_infinite()
    }

    /// Return whether x is a NaN.
    #[signature = "($module, x, /)"]
    fn isnan(_vm: &Vm, x: f64) -> bool {
        x.is_nan()
    }

    /// Return whether a and b differ by no more than either tolerance.
    #[signature = "($module, /, a, b, *, rel_tol=1e-09, abs_tol=0.0)"]
    fn isclose(vm: &Vm, a: f64, b: f64, relative: Option<f64>, absolute: Option<f64>) -> PyResult<bool> {
        Ok(within_tolerance(vm, [a, b, a - b].map(f64::abs), relative, absolute)? || a == b)
    }

    /// Return the float that is a number of steps from x towards y.
    #[signature = "($module, x, y, /, *, steps=None)"]
    fn nextafter(vm: &Vm, x: f64, y: f64, steps: Option<crate::types::int::arithmetic::AnyInt>) -> PyResult<f64> {
        let steps = match steps.as_ref().map(|steps| steps.view()) {
            Some(steps) if steps.negative => return raise!(vm, ValueError, "steps must be a non-negative integer"),
            steps => steps.map_or(Some(1), |steps| steps.to_i128()).unwrap_or(i128::MAX),
        };
        let gap = rank(y) - rank(x);
        Ok(match steps {
            _ if steps == 0 || x.is_nan() => x,
            _ if y.is_nan() || gap == 0 => y,
            _ => {
                let place = rank(x) + steps.min(gap.abs()) * gap.signum();
                f64::from_bits(place.unsigned_abs() as u64).copysign(if place == 0 { x } else { place as f64 })
            }
        })
    }

    /// Return the value of the last bit of x.
    #[signature = "($module, x, /)"]
    fn ulp(_vm: &Vm, x: f64) -> f64 {
        if x.is_finite() { fpmath::scalbn(1.0, arithmetic::decompose(x).1) } else { x.abs() }
    }
}
