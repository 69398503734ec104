//! `_datetime`.

mod calendar;
mod clock;
mod date;
mod delta;
mod moment;
pub mod named_zone;
mod schedule;
mod zone;

use crate::object::prelude::*;
use calendar::{Clock, DAY, Day, MAX_ORDINAL};
use clock::{TIME, Time};
use date::{DATE, Date};
use delta::{DELTA, Delta, MAX_DAYS};
use moment::{DATETIME, DateTime};
use zone::{TIMEZONE, TZINFO, TimeZone};

pub static DEF: ModuleDef = ModuleDef {
    name: "_datetime",
    doc: "The types behind the datetime module.",
    functions: &[],
    types: &[&DATE, &DATETIME, &TIME, &DELTA, &TZINFO, &TIMEZONE],
    init,
};

fn init(vm: &Vm, module: &Module) -> PyResult<()> {
    let (first, last, midnight, latest) =
        (Day::from_ordinal(1), Day::from_ordinal(MAX_ORDINAL), Clock::default(), Clock::from_micros(DAY - 1));
    let (delta, longest) = (|micros: i128| Delta::new(vm, micros).into_py(vm), i128::from(MAX_DAYS) * i128::from(DAY));
    let date = |day| Date::create(vm, &DATE, day);
    let time = |clock| Time::create(vm, &TIME, clock, Value::NONE);
    let moment = |day, clock| DateTime::create(vm, &DATETIME, day, clock, Value::NONE);
    let zone = |minutes: i64| TimeZone::fixed(vm, minutes * 60 * calendar::SECOND, None);
    let limits = [
        (&DELTA, "resolution", [delta(-longest)?, delta(longest + i128::from(DAY) - 1)?, delta(1)?]),
        (&DATE, "resolution", [date(first)?, date(last)?, delta(DAY.into())?]),
        (&TIME, "resolution", [time(midnight)?, time(latest)?, delta(1)?]),
        (&DATETIME, "resolution", [moment(first, midnight)?, moment(last, latest)?, delta(1)?]),
        (&TIMEZONE, "utc", [zone(1 - 24 * 60)?, zone(24 * 60 - 1)?, zone(0)?]),
    ];
    for (class, third, values) in limits {
        class.modified();
        for (name, value) in ["min", "max", third].into_iter().zip(values) {
            class.namespace(vm)?.set_str(vm, Str::intern_static(name), value)?;
        }
    }
    module.add(vm, "UTC", zone(0))?;
    module.add_constants(vm, &[("MINYEAR", 1), ("MAXYEAR", 9999)])
}

/// The hash of a number of microseconds. Like a string's, it differs from run to run.
fn hash_micros(micros: i128) -> i64 {
    let micros = micros ^ i128::from(name!("datetime").hash());
    (micros as u64 ^ (micros >> 64) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(32) as i64 & i64::MAX
}

/// The bytes of a pickled date or time, if the first argument is that and `is_state` agrees.
fn pickled_state<const N: usize>(
    vm: &Vm,
    args: Args,
    is_state: impl Fn(&[u8; N]) -> bool,
) -> PyResult<Option<([u8; N], Value)>> {
    let ([state] | [state, _]) = args.values else { return Ok(None) };
    let bytes = match (state.downcast::<Bytes>(), state.downcast::<Str>()) {
        (Some(bytes), _) => bytes.to_ref(),
        (_, Some(text)) if text.len() == N => vm.encode(text, "latin-1", None).map_err(|_| {
            error!(vm, ValueError, "Failed to encode latin1 string when unpickling a date or time. pickle.load(data, encoding='latin1') is assumed.")
        })?,
        _ => return Ok(None),
    };
    let (Some(state), zone) =
        (bytes.as_bytes().try_into().ok().filter(is_state), Value::from(args.values.get(1).cloned()))
    else {
        return Ok(None);
    };
    if !zone.is_none() && !zone.is_a(&TZINFO) {
        return raise!(vm, TypeError, "bad tzinfo state arg");
    }
    Ok(Some((state, zone)))
}

/// `__format__`, for anything that has `strftime`.
fn format_by_pattern(this: &Value, vm: &Vm, pattern: &Str) -> PyResult {
    if pattern.is_empty() {
        vm.str(this).into_py(vm)
    } else {
        vm.call_method(this, name!("strftime"), &[pattern.into()])
    }
}

fn isoformat_argument<'a>(vm: &Vm, text: &'a Value) -> PyResult<&'a [u8]> {
    text.downcast::<Str>()
        .map(Str::as_bytes)
        .ok_or_else(|| error!(vm, TypeError, "fromisoformat: argument must be str"))
}

fn invalid_isoformat<T>(vm: &Vm, text: &Value) -> PyResult<T> {
    raise!(vm, ValueError, "Invalid isoformat string: {}", vm.repr(text)?)
}
