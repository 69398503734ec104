//! `cmath`: functions of complex numbers, with Kahan's formulas and the special values of C99's Annex G.

use super::math::{add_constants, domain_error, range_error, within_tolerance};
use crate::object::prelude::*;
use crate::types::complex::{Z, z};
use crate::types::float::arithmetic;
use core::f64::consts::{E, FRAC_PI_2, LN_2, LN_10};
use fpmath::{atan2, hypot, ln, ln_1p, scalbn};

pub static DEF: ModuleDef = ModuleDef {
    name: "cmath",
    doc: "Mathematical functions of complex numbers.",
    functions: &[UNARY, FUNCTIONS],
    types: &[],
    init: |vm, module| {
        add_constants(vm, module)?;
        module.add(vm, "infj", z(0.0, INF))?;
        module.add(vm, "nanj", z(0.0, NAN))
    },
};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;
/// Above this, intermediate results may overflow.
const LARGE: f64 = f64::MAX / 4.0;
/// `ln(LARGE)`, near enough.
const LARGE_EXPONENT: f64 = 708.396_418_532_264;

fn times_i(w: Z) -> Z {
    z(-w.im, w.re)
}

fn over_i(w: Z) -> Z {
    z(w.im, -w.re)
}

fn is_large(w: Z) -> bool {
    w.re.abs() > LARGE || w.im.abs() > LARGE || w.is_infinite()
}

/// `ln(2 * abs(w))`, for a large `w`.
fn ln_of_double(w: Z) -> f64 {
    ln(z(w.re / 2.0, w.im / 2.0).abs()) + 2.0 * LN_2
}

/// A product in which a zero, with its sign, beats an infinity or a NaN.
fn scaled(factor: f64, size: f64) -> f64 {
    if factor == 0.0 && !size.is_finite() { factor * if size < 0.0 { -1.0 } else { 1.0 } } else { factor * size }
}

fn square_root(w: Z) -> Z {
    let (x, y) = (w.re.abs(), w.im.abs());
    let larger = match (x, y) {
        (_, INF) => return z(INF, w.im),
        (0.0, 0.0) => return z(0.0, w.im),
        (INF, _) if y.is_nan() => return if w.re > 0.0 { z(INF, NAN) } else { z(NAN, INF) },
        _ if x.max(y) < f64::MIN_POSITIVE => {
            scalbn(arithmetic::sqrt(scalbn(x, 53) + hypot(scalbn(x, 53), scalbn(y, 53))), -27)
        }
        _ => 2.0 * arithmetic::sqrt(x / 8.0 + hypot(x / 8.0, y / 8.0)),
    };
    let smaller = y / (2.0 * larger);
    if w.re >= 0.0 { z(larger, smaller.copysign(w.im)) } else { z(smaller, larger.copysign(w.im)) }
}

fn logarithm(w: Z) -> Z {
    let (low, high) = if w.re.abs() < w.im.abs() { (w.re.abs(), w.im.abs()) } else { (w.im.abs(), w.re.abs()) };
    let length = match w.abs() {
        _ if is_large(w) => ln(z(low / 2.0, high / 2.0).abs()) + LN_2,
        _ if high < f64::MIN_POSITIVE => ln(hypot(scalbn(low, 53), scalbn(high, 53))) - 53.0 * LN_2,
        0.71..=1.73 => ln_1p((high - 1.0) * (high + 1.0) + low * low) / 2.0,
        length => ln(length),
    };
    z(length, w.phase())
}

/// The point at an angle on an ellipse with these two radii.
fn turn(angle: f64, across: f64, up: f64) -> Z {
    z(fpmath::cos(angle) * across, scaled(fpmath::sin(angle), up))
}

/// `turn`, with radii that are exponential in the real part, and may overflow where the result does not.
fn spiral(w: Z, across: fn(f64) -> f64, up: fn(f64) -> f64) -> Z {
    if w.re.abs() <= LARGE_EXPONENT {
        return turn(w.im, across(w.re), up(w.re));
    }
    let less = w.re - 1f64.copysign(w.re);
    let point = turn(w.im, across(less), up(less));
    z(point.re * E, point.im * E)
}

fn exponential(w: Z) -> Z {
    match w.re {
        INF if !w.im.is_finite() => z(INF, NAN),
        f64::NEG_INFINITY if !w.im.is_finite() => Z::ZERO,
        ..0.0 => turn(w.im, fpmath::exp(w.re), fpmath::exp(w.re)),
        _ => spiral(w, fpmath::exp, fpmath::exp),
    }
}

fn hyperbolic_cosine(w: Z) -> Z {
    match w.re.abs() {
        0.0 if !w.im.is_finite() => z(NAN, 0.0),
        INF if !w.im.is_finite() => z(INF, NAN),
        x if x.is_nan() && w.im == 0.0 => z(NAN, 0.0),
        _ => spiral(w, fpmath::cosh, fpmath::sinh),
    }
}

fn hyperbolic_sine(w: Z) -> Z {
    match w.re.abs() {
        x @ (0.0 | INF) if !w.im.is_finite() => z(x, NAN),
        _ => spiral(w, fpmath::sinh, fpmath::cosh),
    }
}

fn hyperbolic_tangent(w: Z) -> Z {
    match w.re.abs() {
        INF if !w.im.is_finite() => z(1f64.copysign(w.re), 0.0),
        x if x.is_nan() => z(NAN, if w.im == 0.0 { w.im } else { NAN }),
        x if x > LARGE_EXPONENT && w.im.is_finite() => {
            z(1f64.copysign(w.re), 4.0 * fpmath::sin(w.im) * fpmath::cos(w.im) * fpmath::exp(-2.0 * x))
        }
        _ => {
            let (along, up, shrink) = (fpmath::tanh(w.re), fpmath::tan(w.im), 1.0 / fpmath::cosh(w.re));
            let divisor = 1.0 + (along * up) * (along * up);
            z(along * (1.0 + up * up) / divisor, up / divisor * shrink * shrink)
        }
    }
}

fn arc_cosine(w: Z) -> Z {
    if is_large(w) {
        return z(
            atan2(w.im.abs(), w.re),
            if w.im.is_nan() { ln_of_double(w) } else { ln_of_double(w).copysign(-w.im) },
        );
    }
    let (a, b) = (square_root(z(1.0 - w.re, -w.im)), square_root(z(1.0 + w.re, w.im)));
    z(
        if w.re == 0.0 && w.im.is_nan() { FRAC_PI_2 } else { 2.0 * atan2(a.re, b.re) },
        fpmath::asinh(b.re * a.im - b.im * a.re),
    )
}

fn inverse_hyperbolic_cosine(w: Z) -> Z {
    if is_large(w) {
        return z(ln_of_double(w), w.phase());
    }
    let (a, b) = (square_root(z(w.re - 1.0, w.im)), square_root(z(w.re + 1.0, w.im)));
    z(fpmath::asinh(a.re * b.re + a.im * b.im), 2.0 * atan2(a.im, b.re))
}

fn inverse_hyperbolic_sine(w: Z) -> Z {
    if is_large(w) {
        return z(
            if w.re.is_nan() { ln_of_double(w) } else { ln_of_double(w).copysign(w.re) },
            atan2(w.im, w.re.abs()),
        );
    }
    let (a, b) = (square_root(z(1.0 + w.im, -w.re)), square_root(z(1.0 - w.im, w.re)));
    z(fpmath::asinh(a.re * b.im - b.re * a.im), if w.im == 0.0 { w.im } else { atan2(w.im, a.re * b.re - a.im * b.im) })
}

fn inverse_hyperbolic_tangent(w: Z) -> Z {
    let (x, y) = (w.re, w.im.abs());
    match x {
        ..0.0 => -inverse_hyperbolic_tangent(-w),
        _ if w.is_infinite() => {
            z(if x.is_nan() { 0.0 } else { 0f64.copysign(x) }, if y.is_nan() { NAN } else { FRAC_PI_2.copysign(w.im) })
        }
        _ if w.is_nan() => z(if x == 0.0 { x } else { NAN }, NAN),
        _ if x.max(y) > arithmetic::sqrt(LARGE) => {
            let half = hypot(x / 2.0, y / 2.0);
            z(x / 4.0 / half / half, FRAC_PI_2.copysign(w.im))
        }
        1.0 if y < arithmetic::sqrt(f64::MIN_POSITIVE) => {
            z(-ln(arithmetic::sqrt(y) / arithmetic::sqrt(hypot(y, 2.0))), (atan2(2.0, -y) / 2.0).copysign(w.im))
        }
        _ => z(
            ln_1p(4.0 * x / ((1.0 - x) * (1.0 - x) + y * y)) / 4.0,
            -atan2(-2.0 * w.im, (1.0 - x) * (1.0 + x) - y * y) / 2.0,
        ),
    }
}

/// Passes a result on, unless it has a new NaN or a new infinity. An infinity is an overflow, or else a pole.
fn checked(vm: &Vm, result: Z, argument: Z, overflows: bool) -> PyResult<Z> {
    match result {
        _ if result.is_nan() && !argument.is_nan() => Err(domain_error(vm)),
        _ if result.is_infinite() && argument.is_finite() => {
            Err(if overflows { range_error(vm) } else { domain_error(vm) })
        }
        _ => Ok(result),
    }
}

macro_rules! unary {
    ($(#[doc = $doc:literal] $name:ident = $kernel:expr, overflows: $overflows:literal;)*) => {
        functions! { UNARY: $(
            #[doc = $doc]
            #[signature = "($module, z, /)"]
            fn $name(vm: &Vm, w: Z) -> PyResult<Z> {
                let kernel: fn(Z) -> Z = $kernel;
                checked(vm, kernel(w), w, $overflows)
            }
        )*}
    };
}

unary! {
    /// Return the square root of z.
    sqrt = square_root, overflows: false;
    /// Return e to the power z.
    exp = exponential, overflows: true;
    /// Return the logarithm of z to the base 10.
    log10 = |w| z(logarithm(w).re / LN_10, w.phase() / LN_10), overflows: false;
    /// Return the sine of z.
    sin = |w| over_i(hyperbolic_sine(times_i(w))), overflows: true;
    /// Return the cosine of z.
    cos = |w| hyperbolic_cosine(times_i(w)), overflows: true;
    /// Return the tangent of z.
    tan = |w| over_i(hyperbolic_tangent(times_i(w))), overflows: true;
    /// Return the hyperbolic sine of z.
    sinh = hyperbolic_sine, overflows: true;
    /// Return the hyperbolic cosine of z.
    cosh = hyperbolic_cosine, overflows: true;
    /// Return the hyperbolic tangent of z.
    tanh = hyperbolic_tangent, overflows: true;
    /// Return the arc sine of z.
    asin = |w| over_i(inverse_hyperbolic_sine(times_i(w))), overflows: false;
    /// Return the arc cosine of z.
    acos = arc_cosine, overflows: false;
    /// Return the arc tangent of z.
    atan = |w| over_i(inverse_hyperbolic_tangent(times_i(w))), overflows: false;
    /// Return the inverse hyperbolic sine of z.
    asinh = inverse_hyperbolic_sine, overflows: false;
    /// Return the inverse hyperbolic cosine of z.
    acosh = inverse_hyperbolic_cosine, overflows: false;
    /// Return the inverse hyperbolic tangent of z.
    atanh = inverse_hyperbolic_tangent, overflows: false;
}

functions! { FUNCTIONS:
    /// Return the logarithm of z, to the base e unless another is given.
    #[signature = "($module, z, base=..., /)"]
    fn log(vm: &Vm, w: Z, base: Option<Z>) -> PyResult<Z> {
        match base {
            None => checked(vm, logarithm(w), w, false),
            Some(base) => logarithm(w).divide(logarithm(base)).ok_or_else(|| domain_error(vm)),
        }
    }

    /// Return the angle of z, in radians.
    #[signature = "($module, z, /)"]
    fn phase(_vm: &Vm, w: Z) -> f64 {
        w.phase()
    }

    /// Return the magnitude and the angle of z.
    #[signature = "($module, z, /)"]
    fn polar(vm: &Vm, w: Z) -> PyResult<(f64, f64)> {
        checked(vm, z(w.abs(), w.phase()), w, true).map(|pair| (pair.re, pair.im))
    }

    /// Return the number with a magnitude and an angle.
    #[signature = "($module, r, phi, /)"]
    fn rect(vm: &Vm, length: f64, angle: f64) -> PyResult<Z> {
        let point = match length.abs() {
            0.0 if !angle.is_finite() => Z::ZERO,
            INF if !angle.is_finite() => z(INF, NAN),
            size if size.is_nan() && angle == 0.0 => z(NAN, 0.0),
            _ => turn(angle, length, length),
        };
        checked(vm, point, z(length, angle), true)
    }

    /// Return whether both parts of z are finite.
    #[signature = "($module, z, /)"]
    fn isfinite(_vm: &Vm, w: Z) -> bool {
        w.is_finite()
    }

    /// Return whether either part of z is infinite.
    #[signature = "($module, z, /)"]
    fn isinf(_vm: &Vm, w: Z) -> bool {
        w.is_infinite()
    }

    /// Return whether either part of z is a NaN.
    #[signature = "($module, z, /)"]
    fn isnan(_vm: &Vm, w: Z) -> bool {
        w.is_nan()
    }

    /// Return whether a and b differ by no more than either tolerance.
    #[signature = "($module, /, a, b, *, rel_tol=1e-09, abs_tol=0.0)"]
    fn isclose(vm: &Vm, a: Z, b: Z, relative: Option<f64>, absolute: Option<f64>) -> PyResult<bool> {
        Ok(within_tolerance(vm, [a, b, a - b].map(Z::abs), relative, absolute)? || a == b)
    }
}
