//! Sums, products and norms that keep more precision than a float has.

use crate::object::prelude::*;
use crate::types::float::arithmetic::{decompose, sqrt};
use crate::types::int::big::Big;
use crate::types::int::big_convert::round_to_float;
use smallvec::SmallVec;

/// `a + b` rounded, and what the rounding lost.
#[inline]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let part = sum - a;
    (sum, (a - (sum - part)) + (b - part))
}

/// `a * b` rounded, and what the rounding lost, by Dekker's splitting.
#[inline]
fn two_product(a: f64, b: f64) -> (f64, f64) {
    let split = |x: f64| {
        let high = f64::from_bits((x.to_bits() + (1 << 26)) & !((1 << 27) - 1));
        (high, x - high)
    };
    let ((a_high, a_low), (b_high, b_low), product) = (split(a), split(b), a * b);
    (product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low)
}

/// An exact sum of finite floats: a count of 2**-1074, in digits of 64 bits that have room for carries.
struct ExactSum([i128; 33]);

impl ExactSum {
    #[inline]
    fn add(&mut self, x: f64) {
        let (mantissa, exponent) = decompose(x);
        let place = (exponent + 1074) as usize;
        let shifted = i128::from(if x < 0.0 { -(mantissa as i64) } else { mantissa as i64 }) << (place % 64);
        self.0[place / 64] += i128::from(shifted as u64);
        self.0[place / 64 + 1] += shifted >> 64;
    }

    fn round(&self, vm: &Vm) -> PyResult<f64> {
        let (mut bytes, mut carry) = ([0; 35 * 8], 0);
        for (index, chunk) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
            carry += self.0.get(index).unwrap_or(&0);
            (*chunk, carry) = ((carry as u64).to_le_bytes(), carry >> 64);
        }
        let total = vm.or_memory_error(Big::from_bytes(&bytes, true, true))?;
        let (total, excess) = (total.view(), total.view().bit_length() as i64 - 64);
        let leading = match excess {
            -64 => return Ok(0.0),
            ..0 => total.limb(0) << -excess,
            _ => vm.or_memory_error(total.absolute().shift_right(excess as u64))?.view().limb(0),
        };
        let magnitude = round_to_float(leading, (total.trailing_zeros() as i64) < excess, excess - 1074);
        Ok(if total.negative { -magnitude } else { magnitude })
    }
}

/// The length of a vector, nearly always correctly rounded.
fn norm(coordinates: &[f64]) -> f64 {
    let largest = coordinates.iter().fold(0.0, |largest, x| x.abs().max(largest));
    if largest.is_finite() && coordinates.iter().any(|x| x.is_nan()) {
        return f64::NAN;
    }
    if largest == 0.0 || largest.is_infinite() {
        return largest;
    }
    let exponent = if (1e-100..1e100).contains(&largest) { 0 } else { fpmath::frexp(largest).1 };
    let scale = |x: f64, exponent| if exponent == 0 { x } else { fpmath::scalbn(x, exponent) };
    let (sum, error) = coordinates.iter().fold((0.0, 0.0), |(sum, error), &x| {
        let (square, lost) = two_product(scale(x, -exponent), scale(x, -exponent));
        let (sum, spilled) = two_sum(sum, square);
        (sum, error + (lost + spilled))
    });
    // One step of Newton's method takes in what the sum lost.
    let root = sqrt(sum + error);
    let (square, lost) = two_product(root, root);
    scale(root + ((sum - square) + (error - lost)) / (2.0 * root), exponent)
}

/// A sum of products of floats, in three times their precision.
#[derive(Default)]
struct DotProduct([f64; 3]);

impl DotProduct {
    /// Adds a product, and says whether the sum could take it.
    fn add(&mut self, a: f64, b: f64) -> bool {
        let [high, middle, low] = self.0;
        let (product, lost) = two_product(a, b);
        let (high, spilled) = two_sum(high, product);
        let (middle, first) = two_sum(middle, lost);
        let (middle, second) = two_sum(middle, spilled);
        let fits = high.is_finite() && lost.is_finite();
        if fits {
            self.0 = [high, middle, low + first + second];
        }
        fits
    }

    fn total(&self) -> f64 {
        let (sum, lost) = two_sum(self.0[1], self.0[0]);
        self.0[2] + lost + sum
    }
}

/// The operands as floats, if both are plain numbers and one is a float.
fn float_pair(a: &Value, b: &Value) -> Option<(f64, f64)> {
    let plain = |value: &Value| {
        let is_plain_int = value.is_exactly(&INT) || value.as_bool().is_some();
        value.as_immediate_float().or_else(|| value.int_view().filter(|_| is_plain_int)?.big().to_float())
    };
    (a.word().is_float() || b.word().is_float()).then(|| plain(a).zip(plain(b)))?
}

functions! { pub FUNCTIONS:
    /// Return the correctly rounded sum of the numbers.
    #[signature = "($module, seq, /)"]
    fn fsum(vm: &Vm, numbers: &Value) -> PyResult<f64> {
        let overflow = || error!(vm, OverflowError, "intermediate overflow in fsum");
        let (mut sum, mut rough, mut infinities, mut special) = (ExactSum([0; 33]), 0.0, 0.0, 0.0);
        for number in vm.iterate(numbers)? {
            match vm.to_f64(&number?)? {
                x if x.is_finite() => {
                    sum.add(x);
                    rough += x;
                    if f64::is_infinite(rough) {
                        rough = Some(sum.round(vm)?).filter(|exact| exact.is_finite()).ok_or_else(overflow)?;
                    }
                }
                x => (infinities, special) = (infinities + if x.is_nan() { 0.0 } else { x }, special + x),
            }
        }
        match special {
            _ if f64::is_nan(infinities) => raise!(vm, ValueError, "-inf + inf in fsum"),
            0.0 => Some(sum.round(vm)?).filter(|exact| exact.is_finite()).ok_or_else(overflow),
            _ => Ok(special),
        }
    }

    /// Return the distance of a point from the origin.
    #[signature = "($module, *coordinates)"]
    fn hypot(vm: &Vm, coordinates: &[Value]) -> PyResult<f64> {
        if let [x, y] = coordinates {
            return Ok(norm(&[vm.to_f64(x)?, vm.to_f64(y)?]));
        }
        Ok(norm(&coordinates.iter().map(|x| vm.to_f64(x)).collect::<PyResult<SmallVec<f64, 8>>>()?))
    }

    /// Return the distance between two points.
    #[signature = "($module, p, q, /)"]
    fn dist(vm: &Vm, p: &Value, q: &Value) -> PyResult<f64> {
        let (p, q) = (vm.to_tuple(p)?, vm.to_tuple(q)?);
        if p.len() != q.len() {
            return raise!(vm, ValueError, "both points must have the same number of dimensions");
        }
        let gaps = p.items().iter().zip(q.items()).map(|(p, q)| Ok(vm.to_f64(p)? - vm.to_f64(q)?));
        Ok(norm(&gaps.collect::<PyResult<SmallVec<f64, 8>>>()?))
    }

    /// Return the product of start and the items.
    #[signature = "($module, iterable, /, *, start=1)"]
    fn prod(vm: &Vm, items: &Value, start: Option<Value>) -> PyResult {
        vm.iterate(items)?.try_fold(start.unwrap_or(1.into()), |product, item| {
            let item = item?;
            match product.as_immediate_float().zip(item.as_immediate_float()) {
                Some((a, b)) => Ok((a * b).into()),
                None if let Some((a, b)) = product.as_small_int().zip(item.as_small_int()) => Ok((i128::from(a) * i128::from(b)).into()),
                None => vm.binary(BinaryOp::Multiply, &product, &item),
            }
        })
    }

    /// Return the sum of the products of corresponding items.
    #[signature = "($module, p, q, /)"]
    fn sumprod(vm: &Vm, p: &Value, q: &Value) -> PyResult {
        let (mut p, mut q) = (vm.iterate(p)?, vm.iterate(q)?);
        // The first run of products of floats is summed apart.
        let (mut total, mut run, mut may_run) = (Value::from(0), None::<DotProduct>, true);
        loop {
            let pair = match (p.next().transpose()?, q.next().transpose()?) {
                (Some(a), Some(b)) => Some((a, b)),
                (None, None) => None,
                _ => return raise!(vm, ValueError, "Inputs are not the same length"),
            };
            let floats = pair.as_ref().filter(|_| may_run).and_then(|(a, b)| float_pair(a, b));
            if floats.is_some_and(|(a, b)| run.get_or_insert_default().add(a, b)) {
                continue;
            }
            if let Some(run) = run.take() {
                (total, may_run) = (vm.binary(BinaryOp::Add, &total, &run.total().into())?, false);
            }
            let Some((a, b)) = pair else { return Ok(total) };
            total = vm.binary(BinaryOp::Add, &total, &vm.binary(BinaryOp::Multiply, &a, &b)?)?;
        }
    }
}
