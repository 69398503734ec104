//! `datetime`.

use super::calendar::{Clock, DAY, Day, EPOCH, SECOND};
use super::clock::{TIME, Time, Zoned, parse_time};
use super::date::{DATE, Date, DateData};
use super::delta::{self, Delta};
use super::zone::{self, TimeZone, Zone};
use super::{invalid_isoformat, isoformat_argument, pickled_state};
use crate::modules::time::{Civil, whole_seconds};
use crate::object::Receiver;
use crate::object::prelude::*;
use crate::types::float::arithmetic::{round_even, trunc};
use crate::types::str::{Character, CodePoints, StrBuilder};

payload! {
    pub struct DateTime(DateTimeData): DateData of DATETIME { pub base: DateData, pub clock: Plain<Clock>, pub zone: Value }
}

native_type! {
    /// A date and a time of day, perhaps in a time zone.
    pub static DATETIME: DateTime = "datetime.datetime" {
        base: DATE,
        flags: BASE,
        members: [DateTime::METHODS, Time::SHARED],
        slots: {
            hash: |this: &DateTime, vm| Ok(super::hash_micros((this.local() - this.offset_in_fold(vm, 0)?.unwrap_or(0)).into())),
            compare: DateTime::compare,
            repr: DateTime::repr,
            str: |this: &Value, vm: &Vm| vm.call_method(this, name!("isoformat"), &[name!(" ").into()]),
            add: add,
            sub: subtract,
        }
    }
}

const DAY_SECONDS: i64 = DAY / SECOND;

fn add(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    let pair =
        a.downcast::<DateTime>().zip(delta::micros(b)).or_else(|| b.downcast::<DateTime>().zip(delta::micros(a)));
    pair.map_or(Ok(Value::NOT_IMPLEMENTED), |(moment, micros)| moment.shifted(vm, micros))
}

fn subtract(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    match (a.downcast::<DateTime>(), delta::micros(b)) {
        (Some(moment), Some(micros)) => moment.shifted(vm, -micros),
        (Some(_), _) if b.downcast::<DateTime>().is_some() => {
            match Zoned::receive(vm, a)?.since(vm, Zoned::receive(vm, b)?)? {
                Some(gap) => Delta::new(vm, gap.into()).into_py(vm),
                None => raise!(vm, TypeError, "can't subtract offset-naive and offset-aware datetimes"),
            }
        }
        _ => Ok(Value::NOT_IMPLEMENTED),
    }
}

/// The day and the time that are this many microseconds after the day with ordinal 0.
fn split(vm: &Vm, local: i128) -> PyResult<(Day, Clock)> {
    let local = i64::try_from(local).unwrap_or(0);
    Ok((Day::reached(vm, local.div_euclid(DAY))?, Clock::from_micros(local.rem_euclid(DAY))))
}

/// What the local wall clock shows at a timestamp, in seconds since 1970.
fn wall_clock(vm: &Vm, timestamp: i64) -> PyResult<i64> {
    Ok(timestamp + Civil::local(vm, timestamp)?.offset)
}

/// The timestamp at which the local wall clock shows this. Where it does so twice or never, the fold picks a side.
fn resolve_local(vm: &Vm, wall: i64, fold: i32) -> PyResult<i64> {
    let by_offset_at = |timestamp| PyResult::Ok(wall - Civil::local(vm, timestamp)?.offset);
    let (before, after) = (by_offset_at(wall - DAY_SECONDS)?, by_offset_at(wall + DAY_SECONDS)?);
    let (preferred, other) = if fold == 0 { (before, after) } else { (after, before) };
    Ok(if wall_clock(vm, preferred)? != wall && wall_clock(vm, other)? == wall { other } else { preferred })
}

/// A timestamp as seconds and microseconds, rounded to nearest.
fn parse_timestamp(vm: &Vm, timestamp: &Value) -> PyResult<(i64, i64)> {
    let Some(x) = timestamp.as_float() else { return Ok((whole_seconds(vm, timestamp)?, 0)) };
    let micros = round_even((x - trunc(x)) * 1e6) as i64;
    Ok((whole_seconds(vm, &trunc(x).into())? + micros.div_euclid(SECOND), micros.rem_euclid(SECOND)))
}

fn now() -> (i64, i64) {
    let micros = crate::rt::clock::realtime() / 1000;
    (micros.div_euclid(SECOND), micros.rem_euclid(SECOND))
}

fn deprecated(vm: &Vm, method: &str, replacement: &str) -> PyResult<()> {
    let message = format_args!(
        "datetime.datetime.{method}() is deprecated and scheduled for removal in a future version. \
         Use timezone-aware objects to represent datetimes in UTC: datetime.datetime.{replacement}datetime.UTC)."
    );
    vm.warn(&exc::DeprecationWarning, 1, message)
}

impl DateTime {
    pub fn create(vm: &Vm, class: &Type, day: Day, clock: Clock, zone: Value) -> PyResult {
        match class.is(&DATETIME) {
            true => DateTime::build(vm, class, day, clock, zone).into_py(vm),
            false => clock.construct(vm, class, &[day.year, day.month, day.day], zone),
        }
    }

    fn build(vm: &Vm, class: &Type, day: Day, clock: Clock, zone: Value) -> PyResult<Ref<DateTime>> {
        let (base, clock) = (DateData { date: Plain(day.checked(vm)?) }, Plain(clock.checked(vm)?));
        DateTime::alloc_as(vm, class, DateTimeData { base, clock, zone: zone::checked(vm, zone)? })
    }

    /// Microseconds by the wall clock since the day with ordinal 0.
    pub fn local(&self) -> i64 {
        self.base.date.ordinal() * DAY + self.clock.micros()
    }

    pub fn shifted(&self, vm: &Vm, micros: i128) -> PyResult {
        let (day, clock) = split(vm, i128::from(self.local()) + micros)?;
        DateTime::create(vm, self.class(), day, clock, self.zone.clone())
    }

    fn offset_in_fold(&self, vm: &Vm, fold: i32) -> PyResult<Option<i64>> {
        if fold == self.clock.fold || self.zone.is_none() {
            return zone::offset(vm, &self.zone, &self.as_value());
        }
        DateTime::build(vm, self.class(), *self.base.date, Clock { fold, ..*self.clock }, self.zone.clone())?
            .offset_in_fold(vm, fold)
    }

    /// Microseconds in UTC since 1970. A naive datetime is taken to be local.
    fn instant(&self, vm: &Vm) -> PyResult<i64> {
        let wall = self.local() - EPOCH * DAY;
        match zone::offset(vm, &self.zone, &self.as_value())? {
            Some(offset) => Ok(wall - offset),
            None => Ok(resolve_local(vm, wall.div_euclid(SECOND), self.clock.fold)? * SECOND + wall.rem_euclid(SECOND)),
        }
    }

    fn compare(&self, vm: &Vm, value: &Value, op: CompareOp) -> PyResult {
        let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
        let Some(other) = value.downcast::<DateTime>() else {
            return match value.downcast::<Date>() {
                Some(_) if !is_equality => {
                    raise!(vm, TypeError, "can't compare {} to {}", self.class().display_name(), value.type_name())
                }
                date => Ok(Value::from_equality(date.map(|_| false), op)),
            };
        };
        let gap = Zoned::receive(vm, &self.as_value())?.since(vm, Zoned::receive(vm, value)?)?;
        // Across zones, a time whose offset depends on its fold equals nothing, so that equal times hash alike.
        let is_ambiguous =
            |moment: &DateTime| PyResult::Ok(moment.offset_in_fold(vm, 0)? != moment.offset_in_fold(vm, 1)?);
        let is_void = is_equality
            && gap == Some(0)
            && !self.zone.is(&other.zone)
            && (is_ambiguous(self)? || is_ambiguous(other)?);
        Zoned::verdict(vm, gap.filter(|_| !is_void), op, "datetimes")
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let Day { year, month, day } = *self.base.date;
        Zoned::receive(vm, &self.as_value())?.repr(vm, &format!("{year}, {month}, {day}, "))
    }

    /// What a clock shows that has counted these seconds since 1970.
    fn showing(vm: &Vm, class: &Type, (seconds, micros): (i64, i64), fold: bool, zone: Value) -> PyResult {
        if seconds.unsigned_abs() >> 55 != 0 {
            return raise!(vm, OverflowError, "timestamp out of range for platform time_t");
        }
        let day = Day::from_ordinal(EPOCH + seconds.div_euclid(DAY_SECONDS));
        let clock =
            Clock { fold: fold.into(), ..Clock::from_micros(seconds.rem_euclid(DAY_SECONDS) * SECOND + micros) };
        DateTime::create(vm, class, day, clock, zone)
    }

    fn at(vm: &Vm, class: &Type, (seconds, micros): (i64, i64), zone: Option<Value>) -> PyResult {
        if let Some(zone) = zone.map(|zone| zone::checked(vm, zone)).transpose()? {
            return vm.call_method(
                &zone,
                name!("fromutc"),
                &[DateTime::showing(vm, class, (seconds, micros), false, zone.clone())?],
            );
        }
        let wall = wall_clock(vm, seconds)?;
        DateTime::showing(vm, class, (wall, micros), resolve_local(vm, wall, 0)? != seconds, Value::NONE)
    }
}

type Part = Option<i32>;

methods! { impl DateTime as FROM_FIELDS:
    #[signature = "($type, /, year, month, day, hour=0, minute=0, second=0, microsecond=0, tzinfo=None, *, fold=0)"]
    #[name = "function"]
    fn from_fields(
        cls: &Type, vm: &Vm, year: i32, month: i32, day: i32,
        hour: Part, minute: Part, second: Part, micro: Part, zone: Option<Value>, fold: Part,
    ) -> PyResult<Ref<DateTime>> {
        DateTime::build(vm, cls, Day { year, month, day }, Clock::default().replaced([hour, minute, second, micro, fold]), zone.into())
    }
}

methods! { impl DateTime as METHODS:
    /// Create a datetime from a year, a month, a day, and perhaps a time and a zone.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult {
        match pickled_state::<10>(vm, args, |state| (1..=12).contains(&(state[2] & 0x7f)))? {
            Some((state, zone)) => DateTime::build(vm, cls, Day::from_state(&state), Clock::from_state(&state[4..], state[2] >> 7), zone).into_py(vm),
            None => DateTime::FROM_FIELDS[0].call(&cls.as_value(), vm, args),
        }
    }

    /// Return the present moment, in a zone or in local time.
    #[classmethod]
    #[signature = "($type, /, tz=None)"]
    fn py_now(cls: &Type, vm: &Vm, zone: Option<Value>) -> PyResult {
        DateTime::at(vm, cls, now(), zone)
    }

    /// Return the present moment in UTC, with no zone.
    #[classmethod]
    #[signature = "($type, /)"]
    fn utcnow(cls: &Type, vm: &Vm) -> PyResult {
        deprecated(vm, "utcnow", "now(")?;
        DateTime::showing(vm, cls, now(), false, Value::NONE)
    }

    /// Return the moment of a POSIX timestamp, in a zone or in local time.
    #[classmethod]
    #[signature = "($type, /, timestamp, tz=None)"]
    fn fromtimestamp(cls: &Type, vm: &Vm, timestamp: &Value, zone: Option<Value>) -> PyResult {
        DateTime::at(vm, cls, parse_timestamp(vm, timestamp)?, zone)
    }

    /// Return the moment of a POSIX timestamp in UTC, with no zone.
    #[classmethod]
    #[signature = "($type, timestamp, /)"]
    fn utcfromtimestamp(cls: &Type, vm: &Vm, timestamp: &Value) -> PyResult {
        deprecated(vm, "utcfromtimestamp", "fromtimestamp(timestamp, ")?;
        DateTime::showing(vm, cls, parse_timestamp(vm, timestamp)?, false, Value::NONE)
    }

    /// Read a string as a pattern describes it.
    #[classmethod]
    #[signature = "($type, date_string, format, /)"]
    fn strptime(cls: &Type, vm: &Vm, text: &Str, pattern: &Str) -> PyResult {
        vm.call(&vm.import_attribute("_strptime", "_strptime_datetime")?, &[cls.into(), text.into(), pattern.into()])
    }

    /// Join a date and a time.
    #[classmethod]
    #[signature = "($type, /, date, time, tzinfo=...)"]
    fn combine(cls: &Type, vm: &Vm, date: &Date, time: &Time, zone: Option<&Value>) -> PyResult {
        DateTime::create(vm, cls, *date.date, *time.clock, zone.unwrap_or(&time.zone).clone())
    }

    /// Read a date and a time in one of the forms of ISO 8601.
    #[classmethod]
    #[signature = "($type, date_string, /)"]
    fn fromisoformat(cls: &Type, vm: &Vm, text: &Value) -> PyResult {
        let mut rest = CodePoints(isoformat_argument(vm, text)?);
        let Some(day) = Day::take(&mut rest.0) else { return invalid_isoformat(vm, text) };
        let (clock, zone) = rest.next().map(|_| parse_time(vm, rest.0, text)).transpose()?.unwrap_or_default();
        DateTime::create(vm, cls, day, clock, zone)
    }

    /// Return the date.
    #[signature = "($self, /)"]
    fn date(&self, vm: &Vm) -> PyResult {
        Date::create(vm, &DATE, *self.base.date)
    }

    /// Return the time, with no zone.
    #[signature = "($self, /)"]
    fn time(&self, vm: &Vm) -> PyResult {
        Time::create(vm, &TIME, *self.clock, Value::NONE)
    }

    /// Return the time, with the zone.
    #[signature = "($self, /)"]
    fn timetz(&self, vm: &Vm) -> PyResult {
        Time::create(vm, &TIME, *self.clock, self.zone.clone())
    }

    /// Return a copy with some fields changed.
    #[signature = "($self, /, year=..., month=..., day=..., hour=..., minute=..., second=..., microsecond=..., tzinfo=..., *, fold=...)"]
    fn replace(
        &self, vm: &Vm, year: Part, month: Part, day: Part,
        hour: Part, minute: Part, second: Part, micro: Part, zone: Option<&Value>, fold: Part,
    ) -> PyResult<Ref<DateTime>> {
        let (day, clock) = (self.base.date.replaced(year, month, day), self.clock.replaced([hour, minute, second, micro, fold]));
        DateTime::build(vm, self.class(), day, clock, zone.unwrap_or(&self.zone).clone())
    }

    /// Return the same moment in another zone, by default the local one.
    #[signature = "($self, /, tz=None)"]
    fn astimezone(&self, vm: &Vm, zone: Option<Value>) -> PyResult {
        let zone = zone::checked(vm, zone.into())?;
        if zone.downcast::<Zone>().is_some() && zone.is(&self.zone) {
            return Ok(self.to_value());
        }
        let instant = self.instant(vm)?;
        let (day, clock) = split(vm, (instant + EPOCH * DAY).into())?;
        let local_zone = || {
            let Civil { offset, zone, .. } = Civil::local(vm, instant.div_euclid(SECOND))?;
            TimeZone::fixed(vm, offset * SECOND, Some(&*Str::new(vm, &zone.unwrap_or_default())?))
        };
        let zone = if zone.is_none() { local_zone()? } else { zone };
        vm.call_method(&zone, name!("fromutc"), &[DateTime::create(vm, self.class(), day, clock, zone.clone())?])
    }

    /// Return the POSIX timestamp, as a float.
    #[signature = "($self, /)"]
    fn timestamp(&self, vm: &Vm) -> PyResult {
        match self.instant(vm)? {
            instant if self.zone.is_none() => Ok((instant.div_euclid(SECOND) as f64 + instant.rem_euclid(SECOND) as f64 / 1e6).into()),
            instant => crate::types::int::arithmetic::true_divide(vm, &instant.into(), &SECOND.into()),
        }
    }

    /// Return the fields as a time.struct_time.
    #[signature = "($self, /)"]
    fn timetuple(&self, vm: &Vm) -> PyResult<Civil> {
        let saving = delta::micros(&zone::ask(vm, &self.zone, name!("dst"), &self.as_value())?);
        Ok(self.base.date.civil(*self.clock, saving.map_or(-1, |saving| (saving != 0).into())))
    }

    /// Return the fields in UTC as a time.struct_time.
    #[signature = "($self, /)"]
    fn utctimetuple(&self, vm: &Vm) -> PyResult<Civil> {
        let offset = zone::offset(vm, &self.zone, &self.as_value())?.unwrap_or(0);
        split(vm, (self.local() - offset).into()).map(|(day, clock)| day.civil(clock, 0))
    }

    /// Return the date, sep, and the time down to the unit that timespec names, as ISO 8601 writes them.
    #[signature = "($self, /, sep='T', timespec='auto')"]
    fn isoformat(&self, vm: &Vm, separator: Option<Character>, detail: Option<&str>) -> PyResult<Ref<Str>> {
        let mut out = StrBuilder::new();
        self.base.date.write(&mut out);
        out.push_code_point(separator.map_or('T'.into(), |separator| separator.0));
        Zoned::receive(vm, &self.as_value())?.finish_isoformat(vm, out, detail)
    }
}
