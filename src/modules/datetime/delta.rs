//! `timedelta`.

use super::calendar::{Clock, DAY, SECOND};
use crate::object::prelude::*;
use crate::types::float::arithmetic::{round_even, trunc};
use crate::types::int::arithmetic::{self as int, AnyInt};

pub const MAX_DAYS: i32 = 999_999_999;

payload! {
    pub struct Delta(DeltaData) of DELTA {
        pub days: i32,
        /// The microseconds past those days.
        pub rest: i64,
    }
}

native_type! {
    /// A length of time, in days, seconds and microseconds.
    pub static DELTA: Delta = "datetime.timedelta" {
        flags: BASE,
        members: [Delta::METHODS],
        slots: {
            hash: Delta::hash,
            compare: |this: &Delta, _, other: &Value, op: CompareOp| {
                micros(other).map_or(Value::NOT_IMPLEMENTED, |other| op.holds(this.micros().cmp(&other)).into())
            },
            bool: |this: &Delta, _| this.micros() != 0,
            repr: Delta::repr,
            str: Delta::describe,
            neg: |this: &Delta, vm| Delta::new(vm, -this.micros()),
            pos: |this: &Delta, vm| Delta::new(vm, this.micros()),
            abs: |this: &Delta, vm| Delta::new(vm, this.micros().abs()),
            add: |vm, a, b| on_pair(vm, a, b, |a, b| Delta::new(vm, a + b)),
            floordiv: floor_divide,
            mul: |vm, a: &Value, b| if a.is_a(&DELTA) { scale(vm, a, b, false) } else { scale(vm, b, a, false) },
            rem: |vm, a, b| on_pair(vm, a, b, |a, b| Delta::of_int(vm, &int::modulo(vm, &a.into(), &b.into())?)),
            sub: |vm, a, b| on_pair(vm, a, b, |a, b| Delta::new(vm, a - b)),
            truediv: true_divide,
            divmod: |vm, a, b| on_pair(vm, a, b, |_, _| PyResult::Ok((floor_divide(vm, a, b)?, vm.binary(BinaryOp::Remainder, a, b)))),
        }
    }
}

pub fn micros(value: &Value) -> Option<i128> {
    value.downcast::<Delta>().map(Delta::micros)
}

fn on_pair<T: IntoPy>(vm: &Vm, a: &Value, b: &Value, apply: impl FnOnce(i128, i128) -> T) -> PyResult {
    micros(a).zip(micros(b)).map_or(Ok(Value::NOT_IMPLEMENTED), |(a, b)| apply(a, b).into_py(vm))
}

fn floor_divide(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    match micros(a) {
        Some(a) if b.is_int() => Delta::of_int(vm, &int::floor_divide(vm, &a.into(), b)?),
        _ => on_pair(vm, a, b, |a, b| int::floor_divide(vm, &a.into(), &b.into())),
    }
}

fn true_divide(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    if b.is_a(&DELTA) {
        on_pair(vm, a, b, |a, b| int::true_divide(vm, &a.into(), &b.into()))
    } else {
        scale(vm, a, b, true)
    }
}

/// Multiplies or divides by a number, exactly, and rounds to the nearest microsecond.
fn scale(vm: &Vm, delta: &Value, factor: &Value, divides: bool) -> PyResult {
    let Some(micros) = micros(delta).filter(|_| factor.is_int() || factor.is_a(&FLOAT)) else {
        return Ok(Value::NOT_IMPLEMENTED);
    };
    let ratio =
        if factor.is_int() { (factor, 1).into_py(vm) } else { vm.call_method(factor, name!("as_integer_ratio"), &[]) }?;
    let (above, below) = match ratio.downcast::<Tuple>().map(Tuple::items) {
        Some([above, below]) => {
            if divides {
                (below, above)
            } else {
                (above, below)
            }
        }
        Some(_) => return raise!(vm, ValueError, "as_integer_ratio() must return a 2-tuple"),
        None => {
            return raise!(
                vm,
                TypeError,
                "unexpected return type from as_integer_ratio(): expected tuple, got '{}'",
                ratio.type_name()
            );
        }
    };
    let (above, below) =
        (AnyInt::new(vm, &int::multiply(vm, &micros.into(), &vm.index(above)?)?)?, AnyInt::new(vm, below)?);
    let (above, below) = (above.view(), below.view());
    if below.big().is_zero() {
        return raise!(vm, ZeroDivisionError, "integer division or modulo by zero");
    }
    let above = if below.negative { above.big().negated() } else { above.big() };
    Delta::of_int(vm, &above.divide_to_nearest(below.big().absolute()).into_py(vm)?)
}

/// An integer, cut down to a size that is still far too long for a delta.
fn saturated(n: &Value) -> i128 {
    let n = n.int_view().unwrap_or_default();
    n.to_i128().unwrap_or(if n.negative { i128::MIN } else { i128::MAX }).clamp(-(1 << 80), 1 << 80)
}

impl Delta {
    #[inline]
    pub fn hash(&self, vm: &Vm) -> PyResult<i64> {
        vm.hash(&(self.days, self.rest / SECOND, self.rest % SECOND).into_py(vm)?)
    }

    pub fn micros(&self) -> i128 {
        i128::from(self.days) * i128::from(DAY) + i128::from(self.rest)
    }

    pub fn new(vm: &Vm, micros: i128) -> PyResult<Ref<Delta>> {
        Delta::alloc(vm, Delta::split(vm, micros)?)
    }

    fn of_int(vm: &Vm, micros: &Value) -> PyResult {
        Delta::new(vm, saturated(micros)).into_py(vm)
    }

    #[inline]
    fn split(vm: &Vm, micros: i128) -> PyResult<DeltaData> {
        let days = i64::try_from(micros)
            .map_or_else(|_| micros.div_euclid(DAY.into()), |micros| micros.div_euclid(DAY).into());
        match i32::try_from(days) {
            Ok(days) if (-MAX_DAYS..=MAX_DAYS).contains(&days) => {
                Ok(DeltaData { days, rest: (micros - i128::from(days) * i128::from(DAY)) as i64 })
            }
            Ok(days) => raise!(vm, OverflowError, "days={days}; must have magnitude <= {MAX_DAYS}"),
            Err(_) => raise!(vm, OverflowError, "Python int too large to convert to C int"),
        }
    }

    fn fields(&self) -> (i64, i64, i64) {
        (self.days.into(), self.rest / SECOND, self.rest % SECOND)
    }

    fn repr(&self, _: &Vm) -> String {
        let fields = ["days", "seconds", "microseconds"].into_iter().zip(<[i64; 3]>::from(self.fields()));
        let fields: Vec<_> = fields.filter(|&(_, n)| n != 0).map(|(name, n)| format!("{name}={n}")).collect();
        format!("{}({})", self.class().display_name(), if fields.is_empty() { "0".into() } else { fields.join(", ") })
    }

    fn describe(&self, _: &Vm) -> String {
        let (Clock { hour, minute, second, microsecond, .. }, days) = (Clock::from_micros(self.rest), self.days);
        let days =
            if days == 0 { String::new() } else { format!("{days} day{}, ", if days.abs() == 1 { "" } else { "s" }) };
        let fraction = if microsecond == 0 { String::new() } else { format!(".{microsecond:06}") };
        format!("{days}{hour}:{minute:02}:{second:02}{fraction}")
    }
}

methods! { impl Delta as METHODS:
    /// Add up the given amounts, to the nearest microsecond.
    #[signature = "($type, /, days=0, seconds=0, microseconds=0, milliseconds=0, minutes=0, hours=0, weeks=0)"]
    fn __new__(
        cls: &Type,
        vm: &Vm,
        days: Option<&Value>,
        seconds: Option<&Value>,
        micros: Option<&Value>,
        millis: Option<&Value>,
        minutes: Option<&Value>,
        hours: Option<&Value>,
        weeks: Option<&Value>,
    ) -> PyResult<Ref<Delta>> {
        let amounts = [
            ("microseconds", micros, 1),
            ("milliseconds", millis, 1000),
            ("seconds", seconds, SECOND),
            ("minutes", minutes, 60 * SECOND),
            ("hours", hours, 3600 * SECOND),
            ("days", days, DAY),
            ("weeks", weeks, 7 * DAY),
        ];
        let (mut total, mut leftover) = (0, 0.0);
        for (name, amount, unit) in amounts {
            total += match amount.map(|amount| (amount, amount.as_float())) {
                None => continue,
                Some((amount, _)) if amount.is_int() => saturated(amount) * i128::from(unit),
                Some((_, Some(x))) => {
                    let (whole, part) = (saturated(&vm.truncate_float(x)?), (x - trunc(x)) * unit as f64);
                    leftover += part - trunc(part);
                    whole * i128::from(unit) + i128::from(part as i64)
                }
                Some((other, _)) => return raise!(vm, TypeError, "unsupported type for timedelta {name} component: {}", other.type_name()),
            };
        }
        let parity = (total & 1) as i32;
        let rounded = if (leftover - trunc(leftover)).abs() == 0.5 { round_even(leftover + f64::from(parity)) as i32 - parity } else { round_even(leftover) as i32 };
        Delta::alloc_as(vm, cls, Delta::split(vm, total + i128::from(rounded))?)
    }

    /// Return the length in seconds, as a float.
    #[signature = "($self, /)"]
    fn total_seconds(&self, vm: &Vm) -> PyResult {
        int::true_divide(vm, &self.micros().into(), &SECOND.into())
    }

    /// Return how to rebuild the delta.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (self.class(), self.fields()).into_py(vm)
    }

    /// The whole days, which may be negative.
    #[getter]
    fn py_days(&self, _vm: &Vm) -> i32 {
        self.days
    }

    /// The whole seconds past the days.
    #[getter]
    fn seconds(&self, _vm: &Vm) -> i64 {
        self.fields().1
    }

    /// The microseconds past the seconds.
    #[getter]
    fn microseconds(&self, _vm: &Vm) -> i64 {
        self.fields().2
    }
}
