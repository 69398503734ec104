//! `time`, and the members that `datetime` shares with it.

use super::calendar::{Clock, Day, push_digits, write_offset};
use super::moment::DateTime;
use super::zone::{self, TimeZone};
use super::{invalid_isoformat, isoformat_argument, pickled_state};
use crate::object::Receiver;
use crate::object::prelude::*;
use crate::types::str::StrBuilder;
use core::cmp::Ordering;

payload! {
    pub struct Time(TimeData) of TIME { pub clock: Plain<Clock>, pub zone: Value }
}

native_type! {
    /// A time of day, perhaps in a time zone.
    pub static TIME: Time = "datetime.time" {
        flags: BASE,
        members: [Time::METHODS, Time::SHARED],
        slots: {
            hash: |this: Zoned, vm| Ok(super::hash_micros((this.local - this.offset(vm)?.unwrap_or(0)).into())),
            compare: Time::compare,
            repr: |this: Zoned, vm| this.repr(vm, ""),
            str: |this: &Value, vm: &Vm| vm.call_method(this, name!("isoformat"), &[]),
        }
    }
}

/// A time or a datetime.
#[derive(Clone, Copy)]
pub struct Zoned<'a> {
    object: &'a Value,
    clock: Clock,
    /// Microseconds by the wall clock, since midnight or since the day with ordinal 0.
    local: i64,
    zone: &'a Value,
    /// What the zone is asked about.
    moment: &'a Value,
}

impl<'a> Receiver<'a> for Zoned<'a> {
    #[inline]
    fn receive(vm: &Vm, object: &'a Value) -> PyResult<Zoned<'a>> {
        static NONE: Global<Value> = Global::new(Value::NONE);
        if let Some(this) = object.downcast::<DateTime>() {
            return Ok(Zoned { object, clock: *this.clock, local: this.local(), zone: &this.zone, moment: object });
        }
        <&Time>::receive(vm, object).map(|this| Zoned {
            object,
            clock: *this.clock,
            local: this.clock.micros(),
            zone: &this.zone,
            moment: &NONE,
        })
    }
}

impl Zoned<'_> {
    pub fn offset(self, vm: &Vm) -> PyResult<Option<i64>> {
        zone::offset(vm, self.zone, self.moment)
    }

    /// How much later than another it is, unless only one of them is aware.
    pub fn since(self, vm: &Vm, other: Zoned) -> PyResult<Option<i64>> {
        let (own, theirs) = if self.zone.is(other.zone) { (None, None) } else { (self.offset(vm)?, other.offset(vm)?) };
        Ok((own.is_some() == theirs.is_some())
            .then(|| self.local - own.unwrap_or(0) - other.local + theirs.unwrap_or(0)))
    }

    /// The answer to a comparison, given what `since` said.
    pub fn verdict(vm: &Vm, gap: Option<i64>, op: CompareOp, kind: &str) -> PyResult {
        match (gap, op) {
            (None, CompareOp::Eq | CompareOp::Ne) | (Some(_), _) => {
                Ok(op.holds(gap.map_or(Ordering::Less, |gap| gap.cmp(&0))).into())
            }
            (None, _) => raise!(vm, TypeError, "can't compare offset-naive and offset-aware {kind}"),
        }
    }

    pub fn repr(self, vm: &Vm, date: &str) -> PyResult<String> {
        let Clock { hour, minute, second, microsecond, fold } = self.clock;
        let count = if microsecond != 0 { 4 } else { 2 + usize::from(second != 0) };
        let mut fields: Vec<_> = [hour, minute, second, microsecond][..count].iter().map(i32::to_string).collect();
        fields.extend((fold != 0 && !date.is_empty()).then(|| "fold=1".into()));
        fields.extend(self.zone.non_none().map(|zone| vm.repr(zone)).transpose()?.map(|zone| format!("tzinfo={zone}")));
        fields.extend((fold != 0 && date.is_empty()).then(|| "fold=1".into()));
        Ok(format!("{}({date}{})", self.object.type_name(), fields.join(", ")))
    }

    pub fn finish_isoformat(self, vm: &Vm, mut out: StrBuilder, detail: Option<&str>) -> PyResult<Ref<Str>> {
        let levels = ["hours", "minutes", "seconds", "milliseconds", "microseconds"];
        let level = |name| {
            levels
                .iter()
                .position(|&level| level == name)
                .ok_or_else(|| error!(vm, ValueError, "Unknown timespec value"))
        };
        self.clock.write(&mut out, ":", detail.filter(|&name| name != "auto").map(level).transpose()?);
        self.offset(vm)?.into_iter().for_each(|offset| write_offset(&mut out, offset, ":"));
        out.finish(vm)
    }
}

impl Clock {
    pub fn checked(self, vm: &Vm) -> PyResult<Clock> {
        let limits = [
            ("hour", self.hour, 23),
            ("minute", self.minute, 59),
            ("second", self.second, 59),
            ("microsecond", self.microsecond, 999_999),
        ];
        match limits.into_iter().find(|&(_, field, max)| !(0..=max).contains(&field)) {
            Some((name, _, max)) => raise!(vm, ValueError, "{name} must be in 0..{max}"),
            None if self.fold & !1 != 0 => raise!(vm, ValueError, "fold must be either 0 or 1"),
            None => Ok(self),
        }
    }

    pub fn replaced(self, [hour, minute, second, microsecond, fold]: [Option<i32>; 5]) -> Clock {
        Clock {
            hour: hour.unwrap_or(self.hour),
            minute: minute.unwrap_or(self.minute),
            second: second.unwrap_or(self.second),
            microsecond: microsecond.unwrap_or(self.microsecond),
            fold: fold.unwrap_or(self.fold),
        }
    }

    pub fn from_state(state: &[u8], fold: u8) -> Clock {
        let microsecond = i32::from_be_bytes([0, state[3], state[4], state[5]]);
        Clock {
            hour: (state[0] & 0x7f).into(),
            minute: state[1].into(),
            second: state[2].into(),
            microsecond,
            fold: fold.into(),
        }
    }

    /// `class(*leading, hour, minute, second, microsecond, zone, fold=fold)`.
    pub fn construct(self, vm: &Vm, class: &Type, leading: &[i32], zone: Value) -> PyResult {
        let fields = [self.hour, self.minute, self.second, self.microsecond];
        let mut values: Vec<Value> = leading.iter().chain(&fields).map(|&field| field.into()).chain([zone]).collect();
        let names = (self.fold != 0).then(|| Tuple::new(vm, &[name!("fold").into()])).transpose()?;
        values.extend(names.as_ref().map(|_| self.fold.into()));
        vm.call_with(&class.as_value(), Args { values: &values, names: names.as_deref() })
    }
}

/// Reads the time and the zone of an ISO 8601 string.
pub fn parse_time(vm: &Vm, part: &[u8], whole: &Value) -> PyResult<(Clock, Value)> {
    let Some((clock, offset)) = Clock::parse_with_offset(part) else { return invalid_isoformat(vm, whole) };
    Ok((clock, offset.map(|offset| TimeZone::fixed(vm, offset, None)).into_py(vm)?))
}

/// `time.strftime`, with microseconds and the zone filled in first.
pub fn strftime(vm: &Vm, pattern: &Str, day: Day, clock: Clock, zone: &Value, moment: &Value) -> PyResult<Ref<Str>> {
    let (mut out, mut rest) = (StrBuilder::new(), pattern.as_bytes());
    while let Some(at) = memchr::memchr(b'%', rest) {
        out.push_text(&rest[..at]);
        let size =
            if rest[at..].starts_with(b"%:z") { 3 } else { 1 + usize::from(matches!(rest.get(at + 1), Some(..0x80))) };
        match &rest[at..][..size] {
            b"%f" => push_digits::<6>(&mut out, "", clock.microsecond),
            b"%z" | b"%:z" => zone::offset(vm, zone, moment)?
                .into_iter()
                .for_each(|offset| write_offset(&mut out, offset, &":"[..size - 2])),
            b"%Z" => {
                let name = zone::name(vm, zone, moment)?.non_none().cloned().unwrap_or_else(|| Str::empty().into());
                let escaped = vm.call_method(&name, name!("replace"), &[name!("%").into(), name!("%%").into()])?;
                let refuse = || error!(vm, TypeError, "tzname.replace() did not return a string");
                out.push_str(escaped.downcast::<Str>().ok_or_else(refuse)?);
            }
            other => out.push_ascii(other),
        }
        rest = &rest[at + size..];
    }
    out.push_text(rest);
    day.civil(clock, -1).strftime(vm, out.checked_bytes(vm)?)
}

impl Time {
    pub fn create(vm: &Vm, class: &Type, clock: Clock, zone: Value) -> PyResult {
        if class.is(&TIME) { Time::build(vm, class, clock, zone) } else { clock.construct(vm, class, &[], zone) }
    }

    fn build(vm: &Vm, class: &Type, clock: Clock, zone: Value) -> PyResult {
        Time::alloc_as(vm, class, TimeData { clock: Plain(clock.checked(vm)?), zone: zone::checked(vm, zone)? })
            .into_py(vm)
    }

    fn compare(this: Zoned, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        if other.downcast::<Time>().is_none() {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        Zoned::verdict(vm, this.since(vm, Zoned::receive(vm, other)?)?, op, "times")
    }
}

type Part = Option<i32>;

methods! { impl Time as FROM_FIELDS:
    #[signature = "($type, /, hour=0, minute=0, second=0, microsecond=0, tzinfo=None, *, fold=0)"]
    #[name = "function"]
    fn from_fields(cls: &Type, vm: &Vm, hour: Part, minute: Part, second: Part, micro: Part, zone: Option<Value>, fold: Part) -> PyResult {
        Time::build(vm, cls, Clock::default().replaced([hour, minute, second, micro, fold]), zone.into())
    }
}

methods! { impl Time as METHODS:
    /// Create a time from an hour, a minute, a second, a microsecond and a zone.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult {
        match pickled_state::<6>(vm, args, |state| state[0] & 0x7f < 24)? {
            Some((state, zone)) => Time::build(vm, cls, Clock::from_state(&state, state[0] >> 7), zone),
            None => Time::FROM_FIELDS[0].call(&cls.as_value(), vm, args),
        }
    }

    /// Read a time in one of the forms of ISO 8601.
    #[classmethod]
    #[signature = "($type, time_string, /)"]
    fn fromisoformat(cls: &Type, vm: &Vm, text: &Value) -> PyResult {
        let bytes = isoformat_argument(vm, text)?;
        let (clock, zone) = parse_time(vm, bytes.strip_prefix(b"T").unwrap_or(bytes), text)?;
        Time::create(vm, cls, clock, zone)
    }

    /// Return a copy with some fields changed.
    #[signature = "($self, /, hour=..., minute=..., second=..., microsecond=..., tzinfo=..., *, fold=...)"]
    fn replace(&self, vm: &Vm, hour: Part, minute: Part, second: Part, micro: Part, zone: Option<&Value>, fold: Part) -> PyResult {
        Time::build(vm, self.class(), self.clock.replaced([hour, minute, second, micro, fold]), zone.unwrap_or(&self.zone).clone())
    }

    /// Return the time as HH:MM:SS.ffffff+HH:MM, down to the unit that timespec names.
    #[signature = "($self, /, timespec='auto')"]
    fn isoformat(this: Zoned, vm: &Vm, detail: Option<&str>) -> PyResult<Ref<Str>> {
        this.finish_isoformat(vm, StrBuilder::new(), detail)
    }

    /// Return the time as a pattern lays it out.
    #[signature = "($self, /, format)"]
    fn py_strftime(&self, vm: &Vm, pattern: &Str) -> PyResult<Ref<Str>> {
        strftime(vm, pattern, Day { year: 1900, month: 1, day: 1 }, *self.clock, &self.zone, &Value::NONE)
    }

    /// Format the time with strftime.
    #[signature = "($self, format_spec, /)"]
    fn __format__(this: &Value, vm: &Vm, pattern: &Str) -> PyResult {
        super::format_by_pattern(this, vm, pattern)
    }
}

methods! { impl Time as SHARED:
    /// Return how far the zone is ahead of UTC, or None.
    #[signature = "($self, /)"]
    fn utcoffset(this: Zoned, vm: &Vm) -> PyResult {
        zone::ask(vm, this.zone, name!("utcoffset"), this.moment)
    }

    /// Return how much of the offset is daylight saving, or None.
    #[signature = "($self, /)"]
    fn dst(this: Zoned, vm: &Vm) -> PyResult {
        zone::ask(vm, this.zone, name!("dst"), this.moment)
    }

    /// Return the name of the zone, or None.
    #[signature = "($self, /)"]
    fn tzname(this: Zoned, vm: &Vm) -> PyResult {
        zone::name(vm, this.zone, this.moment)
    }

    /// Return how to rebuild the object under a pickle protocol.
    #[signature = "($self, protocol, /)"]
    fn __reduce_ex__(this: Zoned, vm: &Vm, protocol: i32) -> PyResult {
        let Clock { hour, minute, second, microsecond: micro, fold } = this.clock;
        let date = this.object.downcast::<DateTime>().map(|moment| moment.base.date.state());
        let time = [hour, minute, second, micro >> 16, micro >> 8, micro].map(|field| field as u8);
        let mut state: Vec<u8> = date.into_iter().flatten().chain(time).collect();
        state[date.map_or(0, |_| 2)] |= u8::from(fold != 0 && protocol > 3) << 7;
        let args = if this.zone.is_none() { (state,).into_py(vm) } else { (state, this.zone).into_py(vm) };
        (this.object.class(), args).into_py(vm)
    }

    /// Return how to rebuild the object.
    #[signature = "($self, /)"]
    fn __reduce__(this: Zoned, vm: &Vm) -> PyResult {
        Time::__reduce_ex__(this, vm, 2)
    }

    #[getter]
    fn hour(this: Zoned, _vm: &Vm) -> i32 {
        this.clock.hour
    }

    #[getter]
    fn minute(this: Zoned, _vm: &Vm) -> i32 {
        this.clock.minute
    }

    #[getter]
    fn second(this: Zoned, _vm: &Vm) -> i32 {
        this.clock.second
    }

    #[getter]
    fn microsecond(this: Zoned, _vm: &Vm) -> i32 {
        this.clock.microsecond
    }

    #[getter]
    fn fold(this: Zoned, _vm: &Vm) -> i32 {
        this.clock.fold
    }

    #[getter]
    fn tzinfo(this: Zoned, _vm: &Vm) -> Value {
        this.zone.clone()
    }
}
