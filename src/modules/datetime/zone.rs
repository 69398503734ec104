//! `tzinfo` and `timezone`, and asking any zone about a moment.

use super::calendar::{DAY, write_offset};
use super::delta::{self, Delta};
use super::moment::DateTime;
use crate::object::prelude::*;
use crate::types::str::StrBuilder;

payload! {
    pub struct Zone(ZoneData) of TZINFO {}
}

payload! {
    pub struct TimeZone(TimeZoneData): ZoneData of TIMEZONE { base: ZoneData, offset: Ref<Delta>, name: Option<Ref<Str>> }
}

native_type! {
    /// The base class of time zones.
    pub static TZINFO: Zone = "datetime.tzinfo" { flags: BASE, members: [Zone::METHODS], }
    /// A time zone at a fixed offset from UTC.
    pub static TIMEZONE: TimeZone = "datetime.timezone" {
        base: TZINFO,
        members: [TimeZone::METHODS],
        slots: {
            hash: |this: &TimeZone, vm| this.offset.hash(vm),
            compare: |this: &TimeZone, _, other: &Value, op| {
                Value::from_equality(other.exact::<TimeZone>().map(|other| this.offset.micros() == other.offset.micros()), op)
            },
            repr: TimeZone::repr,
            str: TimeZone::describe,
        }
    }
}

const WITHIN_A_DAY: &str = "offset must be a timedelta strictly between -timedelta(hours=24) and timedelta(hours=24)";

pub fn checked(vm: &Vm, zone: Value) -> PyResult {
    if zone.is_none() || zone.downcast::<Zone>().is_some() {
        return Ok(zone);
    }
    raise!(vm, TypeError, "tzinfo argument must be None or of a tzinfo subclass, not type '{}'", zone.type_name())
}

/// What a zone's `utcoffset` or `dst` returns: a delta, or `None`.
pub fn ask(vm: &Vm, zone: &Value, method: &Str, moment: &Value) -> PyResult {
    if zone.is_none() {
        return Ok(Value::NONE);
    }
    let answer = vm.call_method(zone, method, core::slice::from_ref(moment))?;
    match delta::micros(&answer) {
        Some(micros) if micros.abs() >= DAY.into() => raise!(vm, ValueError, "{WITHIN_A_DAY}."),
        None if !answer.is_none() => {
            raise!(vm, TypeError, "tzinfo.{method}() must return None or timedelta, not '{}'", answer.type_name())
        }
        _ => Ok(answer),
    }
}

/// A zone's offset from UTC, in microseconds.
#[inline]
pub fn offset(vm: &Vm, zone: &Value, moment: &Value) -> PyResult<Option<i64>> {
    match zone.exact::<TimeZone>() {
        _ if zone.is_none() => Ok(None),
        Some(fixed) => Ok(Some(fixed.offset.micros() as i64)),
        None => Ok(delta::micros(&ask(vm, zone, name!("utcoffset"), moment)?).map(|micros| micros as i64)),
    }
}

pub fn name(vm: &Vm, zone: &Value, moment: &Value) -> PyResult {
    match zone
        .non_none()
        .map_or(Ok(Value::NONE), |zone| vm.call_method(zone, name!("tzname"), core::slice::from_ref(moment)))?
    {
        name if name.is_none() || name.is_a(&STR) => Ok(name),
        other => raise!(vm, TypeError, "tzinfo.tzname() must return None or a string, not '{}'", other.type_name()),
    }
}

/// The argument of `fromutc`.
pub fn own_moment<'a>(vm: &Vm, zone: &Value, moment: &'a Value) -> PyResult<&'a DateTime> {
    match moment.downcast::<DateTime>() {
        Some(moment) if moment.zone.is(zone) => Ok(moment),
        Some(_) => raise!(vm, ValueError, "fromutc: dt.tzinfo is not self"),
        None => raise!(vm, TypeError, "fromutc: argument must be a datetime"),
    }
}

methods! { impl Zone as METHODS:
    /// Create a zone.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Zone>> {
        Zone::alloc_as(vm, cls, ZoneData {})
    }

    /// Return the zone's name at a moment. A subclass supplies this.
    #[signature = "($self, dt, /)"]
    fn tzname(&self, vm: &Vm, _moment: &Value) -> PyResult {
        raise!(vm, NotImplementedError, "a tzinfo subclass must implement tzname()")
    }

    /// Return how far the zone is ahead of UTC at a moment. A subclass supplies this.
    #[signature = "($self, dt, /)"]
    fn utcoffset(&self, vm: &Vm, _moment: &Value) -> PyResult {
        raise!(vm, NotImplementedError, "a tzinfo subclass must implement utcoffset()")
    }

    /// Return how much of the offset is daylight saving at a moment. A subclass supplies this.
    #[signature = "($self, dt, /)"]
    fn dst(&self, vm: &Vm, _moment: &Value) -> PyResult {
        raise!(vm, NotImplementedError, "a tzinfo subclass must implement dst()")
    }

    /// Convert a datetime whose fields are in UTC to local time.
    #[signature = "($self, dt, /)"]
    fn fromutc(this: &Value, vm: &Vm, value: &Value) -> PyResult {
        let required = |method: &Str, moment: &Value, message: &str| {
            delta::micros(&ask(vm, this, method, moment)?).ok_or_else(|| error!(vm, ValueError, "fromutc: {message}"))
        };
        let moment = own_moment(vm, this, value)?;
        let offset = required(name!("utcoffset"), value, "non-None utcoffset() result required")?;
        let standard = moment.shifted(vm, offset - required(name!("dst"), value, "non-None dst() result required")?)?;
        match required(name!("dst"), &standard, "tz.dst() gave inconsistent results; cannot convert")? {
            0 => Ok(standard),
            saving => own_moment(vm, this, &standard)?.shifted(vm, saving),
        }
    }

    /// Return how to rebuild the zone.
    #[signature = "($self, /)"]
    fn __reduce__(this: &Value, vm: &Vm) -> PyResult {
        let args = vm.get_optional_attribute(this, name!("__getinitargs__"))?.map_or(Ok(Tuple::empty().into()), |get| vm.call(&get, &[]))?;
        let state = vm.call_method(this, name!("__getstate__"), &[])?;
        (this.class(), args, state).into_py(vm)
    }
}

impl TimeZone {
    pub fn fixed(vm: &Vm, offset: i64, name: Option<&Str>) -> PyResult {
        TimeZone::__new__(&TIMEZONE, vm, &*Delta::new(vm, offset.into())?, name).into_py(vm)
    }

    fn check(&self, vm: &Vm, moment: &Value, method: &str) -> PyResult<()> {
        if moment.is_none() || moment.downcast::<DateTime>().is_some() {
            return Ok(());
        }
        raise!(vm, TypeError, "{method}(dt) argument must be a datetime instance or None, not {}", moment.type_name())
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let offset = vm.repr(&self.offset.as_value())?;
        Ok(match &self.name {
            Some(name) => format!("datetime.timezone({offset}, {})", vm.repr(&name.as_value())?),
            None if self.offset.micros() == 0 => "datetime.timezone.utc".into(),
            None => format!("datetime.timezone({offset})"),
        })
    }

    fn describe(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let mut out = StrBuilder::new();
        out.push("UTC");
        if self.offset.micros() != 0 {
            write_offset(&mut out, self.offset.micros() as i64, ":");
        }
        self.name.clone().map_or_else(|| out.finish(vm), Ok)
    }
}

methods! { impl TimeZone as METHODS:
    /// Create a zone with an offset of less than a day, and perhaps a name.
    #[signature = "($type, /, offset, name=...)"]
    fn __new__(_cls: &Type, vm: &Vm, offset: &Delta, name: Option<&Str>) -> PyResult<Ref<TimeZone>> {
        static UTC: Lazy<TimeZone> = Lazy::new();
        let make = || TimeZone::alloc(vm, TimeZoneData { base: ZoneData {}, offset: offset.to_ref(), name: name.map(Str::to_ref) });
        match offset.micros().abs() {
            0 if name.is_none() => UTC.get_or_try(make).map(TimeZone::to_ref),
            micros if micros < DAY.into() => make(),
            _ => raise!(vm, ValueError, "{WITHIN_A_DAY}, not {}.", vm.repr(&offset.as_value())?),
        }
    }

    /// Return the name, or else one made from the offset.
    #[signature = "($self, dt, /)"]
    fn tzname(&self, vm: &Vm, moment: &Value) -> PyResult<Ref<Str>> {
        self.check(vm, moment, "tzname").and_then(|()| self.describe(vm))
    }

    /// Return the offset.
    #[signature = "($self, dt, /)"]
    fn utcoffset(&self, vm: &Vm, moment: &Value) -> PyResult<Ref<Delta>> {
        self.check(vm, moment, "utcoffset").map(|()| self.offset.clone())
    }

    /// Return None.
    #[signature = "($self, dt, /)"]
    fn dst(&self, vm: &Vm, moment: &Value) -> PyResult<()> {
        self.check(vm, moment, "dst")
    }

    /// Convert a datetime whose fields are in UTC to local time.
    #[signature = "($self, dt, /)"]
    fn fromutc(&self, vm: &Vm, moment: &Value) -> PyResult {
        own_moment(vm, &self.as_value(), moment)?.shifted(vm, self.offset.micros())
    }

    /// Return the arguments that rebuild the zone.
    #[signature = "($self, /)"]
    fn __getinitargs__(&self, vm: &Vm) -> PyResult {
        self.name.as_ref().map_or_else(|| (&self.offset,).into_py(vm), |name| (&self.offset, name).into_py(vm))
    }
}
