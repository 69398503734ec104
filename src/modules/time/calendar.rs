//! Between timestamps and dates, in UTC and in the local time zone.

use crate::object::prelude::*;
use crate::rt::clock::{self, SECOND};
use crate::rt::sys::Errno;
use crate::types::struct_sequence::{StructSequence, field_at};
use tz::{LocalTimeType, TimeZone, TimeZoneSettings};

#[rustfmt::skip]
pub static STRUCT_TIME: StructSequence = StructSequence::new("time.struct_time", "A date and a time of day.", &[
    "tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday", "tm_isdst", "tm_zone", "tm_gmtoff",
])
.visible(9);

const DAY: i64 = 86_400;
const YEAR: i64 = 365 * DAY + DAY / 4;
static ZONE: Global<RefCell<Option<TimeZone>>> = Global::new(RefCell::new(None));

fn load_zone(vm: &Vm) -> TimeZone {
    let variable = crate::modules::posix::environment(vm).and_then(|all| all.get(vm, &b"TZ".as_slice().into_py(vm)?));
    let name =
        variable.ok().flatten().and_then(|name| String::from_utf8(name.downcast::<Bytes>()?.as_bytes().to_vec()).ok());
    let read = |path: &str| crate::rt::io::read_file(path.as_bytes()).map_err(|_| "unreadable".into());
    let settings = TimeZoneSettings::new(&["/usr/share/zoneinfo"], read);
    // A zone with summer time but no dates for it has those of the United States.
    let parse = |name: &str| {
        settings.parse_posix_tz(name).or_else(|_| settings.parse_posix_tz(&format!("{name},M3.2.0,M11.1.0")))
    };
    parse(name.as_deref().unwrap_or("localtime")).unwrap_or_else(|_| TimeZone::utc())
}

/// The local zone's offset, name and season at a moment.
fn local_rule(vm: &Vm, timestamp: i64) -> LocalTimeType {
    let mut zone = ZONE.borrow_mut();
    let zone = TimeZone::as_ref(zone.get_or_insert_with(|| load_zone(vm)));
    let last = || zone.transitions().last().map(|last| &zone.local_time_types()[last.local_time_type_index()]);
    zone.find_local_time_type(timestamp).ok().or_else(last).copied().unwrap_or(LocalTimeType::utc())
}

fn zone_name(rule: &LocalTimeType) -> &str {
    Some(rule.time_zone_designation()).filter(|name| !name.is_empty()).unwrap_or("UTC")
}

pub fn publish_zone(vm: &Vm, module: &Module) -> PyResult<()> {
    let january = clock::realtime() / SECOND / YEAR * YEAR;
    let mut seasons = [local_rule(vm, january), local_rule(vm, january + YEAR / 2)];
    seasons.sort_by_key(LocalTimeType::ut_offset);
    let [winter, summer] = seasons;
    module.add(vm, "timezone", -winter.ut_offset())?;
    module.add(vm, "altzone", -summer.ut_offset())?;
    module.add(vm, "daylight", i32::from(winter.ut_offset() != summer.ut_offset()))?;
    module.add(vm, "tzname", (zone_name(&winter), zone_name(&summer)))
}

/// A timestamp, rounded down.
pub fn whole_seconds(vm: &Vm, time: &Value) -> PyResult<i64> {
    let whole = match time.as_float() {
        Some(time) if time.is_nan() => return raise!(vm, ValueError, "Invalid value NaN (not a number)"),
        Some(time) => (time.abs() < i64::MAX as f64).then(|| time as i64 - i64::from((time as i64) as f64 > time)),
        None => vm.index(time)?.as_i64(),
    };
    whole.ok_or_else(|| error!(vm, OverflowError, "timestamp out of range for platform time_t"))
}

/// The days from 1970 to the first of a month. Years are counted from March, so that a leap day comes last.
fn days_before(year: i64, month: i64) -> i64 {
    let months = year * 12 + month - 3;
    let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
    year * 365 + year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400) + (153 * month + 2) / 5 - 719_468
}

/// The fields of a `struct_time`.
pub struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
    /// Monday is 0.
    pub weekday: i64,
    pub day_of_year: i64,
    pub is_summer: i64,
    pub zone: Option<String>,
    pub offset: i64,
}

impl Civil {
    fn at(vm: &Vm, timestamp: i64, rule: &LocalTimeType, zone: &str) -> PyResult<Civil> {
        let local = timestamp.saturating_add(rule.ut_offset().into());
        let (days, time) = (local.div_euclid(DAY), local.rem_euclid(DAY));
        let estimate = 1971 + (days * 400).div_euclid(146_097);
        let year = (estimate - 2..=estimate).rfind(|&year| days_before(year, 1) <= days).unwrap_or(estimate);
        let month = (1..=12).rfind(|&month| days_before(year, month) <= days).unwrap_or(1);
        vm.checked(i32::try_from(year - 1900).map_err(|_| Errno::EOVERFLOW))?;
        Ok(Civil {
            year,
            month,
            day: days - days_before(year, month) + 1,
            hour: time / 3600,
            minute: time / 60 % 60,
            second: time % 60,
            weekday: (days + 3).rem_euclid(7),
            day_of_year: days - days_before(year, 1) + 1,
            is_summer: rule.is_dst().into(),
            zone: Some(zone.into()),
            offset: rule.ut_offset().into(),
        })
    }

    pub fn local(vm: &Vm, timestamp: i64) -> PyResult<Civil> {
        let rule = local_rule(vm, timestamp);
        Civil::at(vm, timestamp, &rule, zone_name(&rule))
    }

    /// The timestamp that it is in the local zone. Fields that are out of range carry over.
    pub(super) fn timestamp(&self, vm: &Vm) -> i64 {
        let wall = (days_before(self.year, self.month) + self.day - 1) * DAY
            + self.hour * 3600
            + self.minute * 60
            + self.second;
        let is_in_season = |rule: &LocalTimeType| self.is_summer < 0 || rule.is_dst() == (self.is_summer > 0);
        let holds =
            |rule: &LocalTimeType| local_rule(vm, wall - i64::from(rule.ut_offset())).ut_offset() == rule.ut_offset();
        let near = [-DAY, DAY].map(|shift| local_rule(vm, wall + shift));
        let months_around =
            (1..=12).flat_map(|months| [-months, months]).map(|months| local_rule(vm, wall + months * 30 * DAY));
        let exact = near.into_iter().find(|rule| is_in_season(rule) && holds(rule));
        let rule = exact.or_else(|| near.into_iter().chain(months_around).find(is_in_season));
        wall - rule.map_or(i64::from(near[0].ut_offset()) + if self.is_summer > 0 { 3600 } else { 0 }, |rule| {
            rule.ut_offset().into()
        })
    }
}

impl IntoPy for Civil {
    fn into_py(self, vm: &Vm) -> PyResult {
        let numbers = [
            self.year,
            self.month,
            self.day,
            self.hour,
            self.minute,
            self.second,
            self.weekday,
            self.day_of_year,
            self.is_summer,
        ];
        STRUCT_TIME.make(vm, &[&numbers.map(Value::from)[..], &[self.zone.into_py(vm)?, self.offset.into()]].concat())
    }
}

impl FromValue<'_> for Civil {
    fn from_value(vm: &Vm, value: &Value, argument: Argument) -> PyResult<Civil> {
        let Some(tuple) = value.downcast::<Tuple>() else {
            return raise!(vm, TypeError, "Tuple or struct_time argument required");
        };
        let numbers = tuple
            .items()
            .iter()
            .map(|item| i32::from_value(vm, item, argument).map(i64::from))
            .collect::<PyResult<Vec<_>>>()?;
        let [year, month, day, hour, minute, second, weekday, day_of_year, is_summer] = numbers[..] else {
            return raise!(vm, TypeError, "{}(): illegal time tuple argument", argument.function());
        };
        if year - 1900 < i32::MIN.into() {
            return raise!(vm, OverflowError, "year out of range");
        }
        let is_record = value.is_exactly(STRUCT_TIME.class(vm)?);
        let [zone, offset] = [9, 10].map(|index| if is_record { field_at(tuple, index) } else { Value::NONE });
        let (zone, offset) = (zone.downcast::<Str>().map(Str::to_string), offset.as_i64().unwrap_or(0));
        Ok(Civil { year, month, day, hour, minute, second, weekday, day_of_year, is_summer, zone, offset })
    }
}

fn given_or_now(vm: &Vm, time: Option<&Value>) -> PyResult<i64> {
    time.map_or_else(|| Ok(clock::realtime().div_euclid(SECOND)), |time| whole_seconds(vm, time))
}

functions! { pub FUNCTIONS:
    /// Return the date and time in UTC of a timestamp, or of now.
    #[signature = "($module, seconds=None, /)"]
    fn gmtime(vm: &Vm, time: Option<&Value>) -> PyResult<Civil> {
        Civil::at(vm, given_or_now(vm, time)?, &LocalTimeType::utc(), "GMT")
    }

    /// Return the local date and time of a timestamp, or of now.
    #[signature = "($module, seconds=None, /)"]
    pub fn localtime(vm: &Vm, time: Option<&Value>) -> PyResult<Civil> {
        Civil::local(vm, given_or_now(vm, time)?)
    }

    /// Return the timestamp of a local date and time.
    #[signature = "($module, tuple, /)"]
    fn mktime(vm: &Vm, time: Civil) -> f64 {
        time.timestamp(vm) as f64
    }

    /// Read the time zone again from the TZ variable.
    #[signature = "($module, /)"]
    fn tzset(vm: &Vm) -> PyResult<()> {
        ZONE.take();
        vm.import("time")?.downcast::<Module>().map_or(Ok(()), |module| publish_zone(vm, module))
    }
}
