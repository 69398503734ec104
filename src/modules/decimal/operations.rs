//! The operations that `Context` and `Decimal` offer as methods, each declared once.

use super::class::{Decimal, Operand};
use super::context::{Chosen, Context};
use super::number::{Kind, Number};
use super::rules::Rules;
use crate::object::prelude::*;
use core::cmp::Ordering::{Greater, Less};

/// `Decimal` has the first three groups, and `Context` has all five.
macro_rules! operations {
    (
        without_context { $(#[doc = $doc0:literal] $name0:ident: $plain:expr;)* }
        unary { $(#[doc = $doc1:literal] $name1:ident: $unary:expr;)* }
        binary { $(#[doc = $doc2:literal] $name2:ident: $binary:expr;)* }
        context_unary { $(#[doc = $doc3:literal] $name3:ident: $context_unary:expr;)* }
        context_binary { $(#[doc = $doc4:literal] $name4:ident: $context_binary:expr;)* }
    ) => {
        methods! { impl Decimal as OPERATIONS:
            $(#[doc = $doc0] #[signature = "($self, /)"]
            fn $name0(&self, vm: &Vm) -> PyResult { inspect(vm, &self.number(), $plain) })*
            $(#[doc = $doc1] #[signature = "($self, /, context=None)"]
            fn $name1(&self, vm: &Vm, context: Chosen) -> PyResult { unary(vm, &context.0, &self.number(), $unary) })*
            $(#[doc = $doc2] #[signature = "($self, /, other, context=None)"]
            fn $name2(&self, vm: &Vm, other: Operand, context: Chosen) -> PyResult {
                binary(vm, &context.0, &self.number(), &other.0, $binary)
            })*
        }
        operations! { @context
            [$($doc1 $name1 $unary;)* $($doc3 $name3 $context_unary;)*]
            [$($doc2 $name2 $binary;)* $($doc4 $name4 $context_binary;)*]
            [$($doc0 $name0 $plain;)*]
        }
    };
    (@context
        [$($doc1:literal $name1:ident $unary:expr;)*]
        [$($doc2:literal $name2:ident $binary:expr;)*]
        [$($doc0:literal $name0:ident $plain:expr;)*]
    ) => {
        methods! { impl Context as OPERATIONS:
            $(#[doc = $doc0] #[signature = "($self, x, /)"]
            fn $name0(&self, vm: &Vm, x: Operand) -> PyResult { inspect(vm, &x.0, $plain) })*
            $(#[doc = $doc1] #[signature = "($self, x, /)"]
            fn $name1(&self, vm: &Vm, x: Operand) -> PyResult { unary(vm, self, &x.0, $unary) })*
            $(#[doc = $doc2] #[signature = "($self, x, y, /)"]
            fn $name2(&self, vm: &Vm, x: Operand, y: Operand) -> PyResult { binary(vm, self, &x.0, &y.0, $binary) })*
        }
    };
}

fn inspect<T: IntoPy>(vm: &Vm, x: &Number, operation: fn(&Number) -> T) -> PyResult {
    operation(x).into_py(vm)
}

#[inline(never)]
fn unary<T: IntoPy>(vm: &Vm, context: &Context, x: &Number, operation: fn(&Rules, &Number) -> T) -> PyResult {
    context.run(vm, |rules| operation(rules, x))
}

#[inline(never)]
fn binary<T: IntoPy>(
    vm: &Vm,
    context: &Context,
    x: &Number,
    y: &Number,
    operation: fn(&Rules, &Number, &Number) -> T,
) -> PyResult {
    context.run(vm, |rules| operation(rules, x, y))
}

operations! {
    without_context {
        /// Return the number without its sign, unrounded.
        copy_abs: |x| x.with_sign(false);
        /// Return the number with the other sign, unrounded.
        copy_negate: |x| x.with_sign(!x.negative);
        /// Return whether the number is neither infinite nor a NaN.
        is_finite: Number::is_finite;
        /// Return whether the number is infinite.
        is_infinite: Number::is_infinite;
        /// Return whether the number is a NaN of either kind.
        is_nan: Number::is_nan;
        /// Return whether the number is a quiet NaN.
        is_qnan: |x| x.kind == Kind::Quiet;
        /// Return whether the number is a signaling NaN.
        is_snan: |x| x.kind == Kind::Signaling;
        /// Return whether the number has a minus sign.
        is_signed: |x| x.negative;
        /// Return whether the number is a zero.
        is_zero: Number::is_zero;
    }
    unary {
        /// Return e to the power of the number.
        exp: Rules::exp;
        /// Return the natural logarithm.
        ln: |rules, x| rules.log(x, false);
        /// Return the logarithm to base 10.
        log10: |rules, x| rules.log(x, true);
        /// Return the exponent of the first digit, as a Decimal.
        logb: Rules::logb;
        /// Return the square root.
        sqrt: Rules::sqrt;
        /// Return the number with ones for zeros and zeros for ones.
        logical_invert: Rules::logical_invert;
        /// Return the closest number below that the context can hold.
        next_minus: |rules, x| rules.neighbour(x, true);
        /// Return the closest number above that the context can hold.
        next_plus: |rules, x| rules.neighbour(x, false);
        /// Return the number rounded, and without trailing zeros.
        normalize: Rules::normalize;
        /// Return whether the number is finite, and neither zero nor subnormal.
        is_normal: |rules, x| x.is_finite() && !x.is_zero() && !rules.is_subnormal(x);
        /// Return whether the number is too small to have the full precision.
        is_subnormal: |rules, x| rules.is_subnormal(x);
        /// Return the kind of number, such as '+Normal' or 'sNaN'.
        number_class: |rules, x| rules.number_class(x);
        /// Return the number as text in which any exponent is a multiple of 3.
        to_eng_string: |rules, x| x.to_text(Vm::current(), rules.capitals, true);
    }
    binary {
        /// Return -1, 0 or 1 by the order of two numbers, or a NaN.
        compare: Rules::compare;
        /// Like compare(), but any NaN signals.
        compare_signal: Rules::compare_signal;
        /// Return -1, 0 or 1 by an order that tells all representations apart.
        compare_total: |_, x, y| Number::from(x.compare_total(y) as i64);
        /// Like compare_total(), without the signs.
        compare_total_mag: |_, x, y| Number::from(x.with_sign(false).compare_total(&y.with_sign(false)) as i64);
        /// Return the first number with the sign of the second.
        copy_sign: |_, x, y| x.with_sign(y.negative);
        /// Return the digit-wise and.
        logical_and: |rules, x, y| rules.logical(x, y, |a, b| a & b);
        /// Return the digit-wise or.
        logical_or: |rules, x, y| rules.logical(x, y, |a, b| a | b);
        /// Return the digit-wise exclusive or.
        logical_xor: |rules, x, y| rules.logical(x, y, |a, b| a ^ b);
        /// Return the greater number, ignoring a quiet NaN.
        max: |rules, x, y| rules.extreme(x, y, Number::compare, Greater);
        /// Return the number that is further from zero.
        max_mag: |rules, x, y| rules.extreme(x, y, Number::compare_magnitudes, Greater);
        /// Return the lesser number, ignoring a quiet NaN.
        min: |rules, x, y| rules.extreme(x, y, Number::compare, Less);
        /// Return the number that is closer to zero.
        min_mag: |rules, x, y| rules.extreme(x, y, Number::compare_magnitudes, Less);
        /// Return the neighbour of the first number that is on the side of the second.
        next_toward: Rules::next_toward;
        /// Return the remainder that is closest to zero.
        remainder_near: Rules::remainder_near;
        /// Return the number with its digits rotated to the left.
        rotate: |rules, x, y| rules.shift(x, y, true);
        /// Return the number with its digits shifted to the left.
        shift: |rules, x, y| rules.shift(x, y, false);
        /// Return the first number with the second added to its exponent.
        scaleb: Rules::scaleb;
        /// Return whether two numbers have the same exponent.
        same_quantum: |_, x, y| x.is_nan() && y.is_nan() || x.kind == y.kind && x.exponent == y.exponent;
    }
    context_unary {
        /// Return the absolute value.
        abs: Rules::abs;
        /// Return -x.
        minus: Rules::minus;
        /// Return +x.
        plus: Rules::plus;
        /// Return the number as a Decimal, unrounded.
        copy_decimal: |_, x| x.clone();
        /// The older name of to_integral_value().
        to_integral: Rules::to_integral_value;
        /// Return the nearest whole number.
        to_integral_value: Rules::to_integral_value;
        /// Return the nearest whole number, signalling if it differs.
        to_integral_exact: Rules::to_integral_exact;
        /// Return the number as text.
        to_sci_string: |rules, x| x.to_text(Vm::current(), rules.capitals, false);
    }
    context_binary {
        /// Return x + y.
        add: Rules::add;
        /// Return x - y.
        subtract: Rules::subtract;
        /// Return x * y.
        multiply: Rules::multiply;
        /// Return x / y.
        divide: Rules::divide;
        /// Return x // y.
        divide_int: Rules::divide_int;
        /// Return x % y.
        remainder: Rules::remainder;
        /// Return x // y and x % y.
        divmod: |rules, x, y| (rules.divide_int(x, y), rules.remainder(x, y));
        /// Return x rounded to the exponent of y.
        quantize: Rules::quantize;
    }
}
