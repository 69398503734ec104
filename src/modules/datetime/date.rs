//! `date`.

use super::calendar::{Clock, DAY, Day, MAX_ORDINAL};
use super::clock::strftime;
use super::delta::Delta;
use super::moment::{DATETIME, DateTime};
use super::{invalid_isoformat, isoformat_argument, pickled_state};
use crate::modules::time::{Civil, whole_seconds};
use crate::object::prelude::*;
use crate::types::str::StrBuilder;
use crate::types::struct_sequence::StructSequence;

payload! {
    pub struct Date(DateData) of DATE { pub date: Plain<Day> }
}

native_type! {
    /// A year, a month and a day.
    pub static DATE: Date = "datetime.date" {
        flags: BASE,
        members: [Date::METHODS],
        slots: {
            hash: |this: &Date, _| super::hash_micros(this.date.ordinal().into()),
            compare: |this: &Date, _, other: &Value, op: CompareOp| {
                other.downcast::<Date>().map_or(Value::NOT_IMPLEMENTED, |other| op.holds(this.date.cmp(&other.date)).into())
            },
            repr: |this: &Date, _| format!("{}({}, {}, {})", this.class().display_name(), this.date.year, this.date.month, this.date.day),
            str: |this: &Value, vm: &Vm| vm.call_method(this, name!("isoformat"), &[]),
            add: add,
            sub: subtract,
        }
    }
}

static ISO_DATE: StructSequence = StructSequence::new(
    "datetime.IsoCalendarDate",
    "A date by its ISO year, week and weekday.",
    &["year", "week", "weekday"],
)
.with_methods(Date::ISO_PICKLING);

/// A date that is not a datetime.
fn plain(value: &Value) -> Option<&Date> {
    value.downcast::<Date>().filter(|_| value.downcast::<DateTime>().is_none())
}

fn add(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    let pair = plain(a).zip(b.downcast::<Delta>()).or_else(|| plain(b).zip(a.downcast::<Delta>()));
    pair.map_or(Ok(Value::NOT_IMPLEMENTED), |(date, delta)| date.shifted(vm, delta.days))
}

fn subtract(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    match (plain(a), plain(b), b.downcast::<Delta>()) {
        (Some(a), Some(b), _) => Delta::new(vm, ((a.date.ordinal() - b.date.ordinal()) * DAY).into()).into_py(vm),
        (Some(date), _, Some(delta)) => date.shifted(vm, -delta.days),
        _ => Ok(Value::NOT_IMPLEMENTED),
    }
}

impl Day {
    pub fn checked(self, vm: &Vm) -> PyResult<Day> {
        match self {
            Day { year: ..=0 | 10_000.., .. } => raise!(vm, ValueError, "year {} is out of range", self.year),
            Day { month: ..=0 | 13.., .. } => raise!(vm, ValueError, "month must be in 1..12"),
            _ if !(1..=self.days_in_month()).contains(&self.day) => {
                raise!(vm, ValueError, "day is out of range for month")
            }
            _ => Ok(self),
        }
    }

    /// The result of arithmetic.
    pub fn reached(vm: &Vm, ordinal: i64) -> PyResult<Day> {
        match ordinal {
            1..=MAX_ORDINAL => Ok(Day::from_ordinal(ordinal)),
            _ => raise!(vm, OverflowError, "date value out of range"),
        }
    }

    pub fn replaced(self, year: Option<i32>, month: Option<i32>, day: Option<i32>) -> Day {
        Day { year: year.unwrap_or(self.year), month: month.unwrap_or(self.month), day: day.unwrap_or(self.day) }
    }

    pub fn state(self) -> [u8; 4] {
        [self.year >> 8, self.year, self.month, self.day].map(|field| field as u8)
    }

    pub fn from_state(state: &[u8]) -> Day {
        Day {
            year: i32::from(state[0]) << 8 | i32::from(state[1]),
            month: (state[2] & 0x7f).into(),
            day: state[3].into(),
        }
    }

    pub fn civil(self, clock: Clock, is_summer: i64) -> Civil {
        let [year, month, day, hour, minute, second] =
            [self.year, self.month, self.day, clock.hour, clock.minute, clock.second].map(i64::from);
        let (weekday, day_of_year) = (self.weekday(), self.day_of_year());
        Civil { year, month, day, hour, minute, second, weekday, day_of_year, is_summer, zone: None, offset: 0 }
    }
}

impl Date {
    /// `class(year, month, day)`.
    pub fn create(vm: &Vm, class: &Type, day: Day) -> PyResult {
        match class {
            _ if class.is(&DATE) => Date::alloc(vm, DateData { date: Plain(day.checked(vm)?) }).into_py(vm),
            _ if class.is(&DATETIME) => DateTime::create(vm, class, day, Clock::default(), Value::NONE),
            _ => vm.call(&class.as_value(), &[day.year, day.month, day.day].map(Value::from)),
        }
    }

    fn shifted(&self, vm: &Vm, days: i32) -> PyResult {
        Date::create(vm, self.class(), Day::reached(vm, self.date.ordinal() + i64::from(days))?)
    }

    fn clock(&self) -> Clock {
        self.as_value().downcast::<DateTime>().map(|moment| *moment.clock).unwrap_or_default()
    }
}

methods! { impl Date as ISO_PICKLING:
    /// Return how to rebuild the fields, as a plain tuple.
    #[signature = "($self, /)"]
    #[name = "__reduce__"]
    fn reduce_iso_date(this: &Tuple, vm: &Vm) -> PyResult {
        (&TUPLE, (Tuple::new(vm, this.items()),)).into_py(vm)
    }
}

methods! { impl Date as FROM_FIELDS:
    #[signature = "($type, /, year, month, day)"]
    #[name = "function"]
    fn from_fields(cls: &Type, vm: &Vm, year: i32, month: i32, day: i32) -> PyResult<Ref<Date>> {
        Date::alloc_as(vm, cls, DateData { date: Plain(Day { year, month, day }.checked(vm)?) })
    }
}

methods! { impl Date as METHODS:
    /// Create a date from a year, a month and a day.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult {
        match pickled_state::<4>(vm, args, |state| (1..=12).contains(&state[2]))?.map(|(state, _)| Day::from_state(&state)) {
            Some(day) => Date::alloc_as(vm, cls, DateData { date: Plain(day) }).into_py(vm),
            None => Date::FROM_FIELDS[0].call(&cls.as_value(), vm, args),
        }
    }

    /// Return the present local date.
    #[classmethod]
    #[signature = "($type, /)"]
    fn today(cls: &Type, vm: &Vm) -> PyResult {
        vm.call_method(&cls.as_value(), name!("fromtimestamp"), &[vm.call(&vm.import_attribute("time", "time")?, &[])?])
    }

    /// Return the local date of a POSIX timestamp.
    #[classmethod]
    #[signature = "($type, timestamp, /)"]
    fn fromtimestamp(cls: &Type, vm: &Vm, timestamp: &Value) -> PyResult {
        let Civil { year, month, day, .. } = Civil::local(vm, whole_seconds(vm, timestamp)?)?;
        Date::create(vm, cls, Day { year: year as i32, month: month as i32, day: day as i32 })
    }

    /// Return the date with an ordinal, where 0001-01-01 has 1.
    #[classmethod]
    #[signature = "($type, ordinal, /)"]
    fn fromordinal(cls: &Type, vm: &Vm, ordinal: i32) -> PyResult {
        if ordinal < 1 { raise!(vm, ValueError, "ordinal must be >= 1") } else { Date::create(vm, cls, Day::from_ordinal(ordinal.into())) }
    }

    /// Read a date in one of the forms of ISO 8601.
    #[classmethod]
    #[signature = "($type, date_string, /)"]
    fn fromisoformat(cls: &Type, vm: &Vm, text: &Value) -> PyResult {
        let mut rest = isoformat_argument(vm, text)?;
        Day::take(&mut rest).filter(|_| rest.is_empty()).map_or_else(|| invalid_isoformat(vm, text), |day| Date::create(vm, cls, day))
    }

    /// Return the date with an ISO year, week and weekday.
    #[classmethod]
    #[signature = "($type, /, year, week, day)"]
    fn fromisocalendar(cls: &Type, vm: &Vm, year: &Value, week: &Value, weekday: &Value) -> PyResult {
        let part = |part| i32::try_from(vm.to_clamped_index(part)?).map_err(|_| error!(vm, ValueError, "ISO calendar component out of range"));
        match (part(year)?, part(week)?, part(weekday)?) {
            (year @ (..=0 | 10_000..), ..) => raise!(vm, ValueError, "Year is out of range: {year}"),
            (year, week, _) if Day::from_iso_week(year, week, 1).is_none() => raise!(vm, ValueError, "Invalid week: {week}"),
            (year, week, weekday) => match Day::from_iso_week(year, week, weekday) {
                Some(day) => Date::create(vm, cls, day),
                None => raise!(vm, ValueError, "Invalid day: {weekday} (range is [1, 7])"),
            },
        }
    }

    /// Return a copy with some fields changed.
    #[signature = "($self, /, year=..., month=..., day=...)"]
    fn replace(&self, vm: &Vm, year: Option<i32>, month: Option<i32>, day: Option<i32>) -> PyResult<Ref<Date>> {
        let Day { year, month, day } = self.date.replaced(year, month, day);
        Date::from_fields(self.class(), vm, year, month, day)
    }

    /// Return the date as YYYY-MM-DD.
    #[signature = "($self, /)"]
    fn isoformat(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let mut out = StrBuilder::new();
        self.date.write(&mut out);
        out.finish(vm)
    }

    /// Return the date and time as time.ctime() writes them.
    #[signature = "($self, /)"]
    fn ctime(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        self.date.civil(self.clock(), -1).strftime(vm, format!("%a %b %e %T {:04}", self.date.year).as_bytes())
    }

    /// Return the date and time as a pattern lays them out.
    #[signature = "($self, /, format)"]
    fn py_strftime(&self, vm: &Vm, pattern: &Str) -> PyResult<Ref<Str>> {
        let this = self.as_value();
        let zone = this.downcast::<DateTime>().map(|moment| moment.zone.clone()).into();
        strftime(vm, pattern, *self.date, self.clock(), &zone, &this)
    }

    /// Format the date with strftime.
    #[signature = "($self, format_spec, /)"]
    fn __format__(this: &Value, vm: &Vm, pattern: &Str) -> PyResult {
        super::format_by_pattern(this, vm, pattern)
    }

    /// Return the fields as a time.struct_time.
    #[signature = "($self, /)"]
    fn timetuple(&self, _vm: &Vm) -> Civil {
        self.date.civil(Clock::default(), -1)
    }

    /// Return the ordinal, where 0001-01-01 has 1.
    #[signature = "($self, /)"]
    fn toordinal(&self, _vm: &Vm) -> i64 {
        self.date.ordinal()
    }

    /// Return the day of the week, where Monday is 0.
    #[signature = "($self, /)"]
    fn weekday(&self, _vm: &Vm) -> i64 {
        self.date.weekday()
    }

    /// Return the day of the week, where Monday is 1.
    #[signature = "($self, /)"]
    fn isoweekday(&self, _vm: &Vm) -> i64 {
        self.date.weekday() + 1
    }

    /// Return the ISO year, week and weekday.
    #[signature = "($self, /)"]
    fn isocalendar(&self, vm: &Vm) -> PyResult {
        let (year, week) = self.date.iso_week();
        ISO_DATE.make(vm, &[year.into(), week.into(), self.isoweekday(vm).into()])
    }

    /// Return how to rebuild the date.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (self.class(), (&self.date.state()[..],)).into_py(vm)
    }

    #[getter]
    fn year(&self, _vm: &Vm) -> i32 {
        self.date.year
    }

    #[getter]
    fn month(&self, _vm: &Vm) -> i32 {
        self.date.month
    }

    #[getter]
    fn day(&self, _vm: &Vm) -> i32 {
        self.date.day
    }
}
