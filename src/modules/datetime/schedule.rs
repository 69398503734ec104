//! When a time zone's offset changes: a list of past changes, and a yearly rule for what follows.

use super::calendar::{DAY, Day, SECOND};
use super::delta::Delta;
use crate::object::prelude::*;

const HOUR: i64 = 3600;
const DAY_SECONDS: i64 = DAY / SECOND;

traced! {
    /// The way that clocks are set between two changes.
    #[derive(Clone)]
    pub struct Period { pub seconds: Plain<i64>, pub offset: Value, pub saving: Value, pub name: Value }
}

impl Period {
    fn new(vm: &Vm, seconds: i64, saving: i64, name: Value) -> PyResult<Period> {
        let delta = |seconds: i64| Delta::new(vm, i128::from(seconds) * i128::from(SECOND)).into_py(vm);
        Ok(Period { seconds: Plain(seconds), offset: delta(seconds)?, saving: delta(saving)?, name })
    }
}

/// Times are in seconds from the day with ordinal 0.
#[derive(Clone, Copy)]
struct Change {
    utc: i64,
    old_offset: i64,
    new_offset: i64,
    period: usize,
}

/// The clock that a time is read from.
#[derive(Clone, Copy)]
pub enum Reading {
    Utc,
    Local { fold: bool },
}

impl Change {
    fn time(&self, reading: Reading) -> i64 {
        self.utc.saturating_add(match reading {
            Reading::Utc => 0,
            Reading::Local { fold: false } => self.old_offset.max(self.new_offset),
            Reading::Local { fold: true } => self.old_offset.min(self.new_offset),
        })
    }
}

#[derive(Clone, Copy)]
enum YearDay {
    Numbered { day: i64, skips_leap_day: bool },
    Weekday { month: i32, week: i64, weekday: i64 },
}

impl YearDay {
    fn ordinal(self, year: i32) -> i64 {
        match self {
            YearDay::Numbered { day, skips_leap_day } => {
                let is_leap = Day { year, month: 2, day: 1 }.days_in_month() == 29;
                Day { year, month: 1, day: 0 }.ordinal() + day + i64::from(skips_leap_day && is_leap && day >= 59)
            }
            YearDay::Weekday { month, week, weekday } => {
                let first = Day { year, month, day: 1 };
                let later = (weekday - first.ordinal()).rem_euclid(7) + 7 * (week - 1);
                first.ordinal() + if later < first.days_in_month().into() { later } else { later - 7 }
            }
        }
    }
}

/// Reads the parts of a POSIX `TZ` string.
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take(&mut self, byte: u8) -> bool {
        self.0.first() == Some(&byte) && self.0.split_off_first().is_some()
    }

    fn run(&mut self, belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
        self.0.split_off(..self.0.iter().take_while(|byte| belongs(byte)).count()).unwrap_or_default()
    }

    fn number(&mut self, least_digits: usize, range: core::ops::RangeInclusive<i64>) -> Option<i64> {
        let digits = Some(self.run(u8::is_ascii_digit))
            .filter(|digits| (least_digits..=least_digits.max(3)).contains(&digits.len()))?;
        Some(digits.iter().fold(0, |n, digit| n * 10 + i64::from(digit - b'0'))).filter(|n| range.contains(n))
    }

    fn name(&mut self) -> Option<&'a [u8]> {
        match self.take(b'<') {
            true => {
                let name = self.run(|byte| byte.is_ascii_alphanumeric() || b"+-".contains(byte));
                self.take(b'>').then_some(name)
            }
            false => Some(self.run(u8::is_ascii_alphabetic)).filter(|name| !name.is_empty()),
        }
    }

    fn time(&mut self, most_hours: i64) -> Option<i64> {
        let sign = if !self.take(b'+') && self.take(b'-') { -1 } else { 1 };
        let hours = self.number(1, 0..=most_hours)?;
        let mut sixtieths = || if self.take(b':') { self.number(2, 0..=99) } else { Some(0) };
        Some(sign * (hours * HOUR + sixtieths()? * 60 + sixtieths()?))
    }

    fn rule(&mut self) -> Option<(YearDay, i64)> {
        self.take(b',').then_some(())?;
        let day = if self.take(b'M') {
            let month = self.number(1, 1..=12).filter(|_| self.take(b'.'))? as i32;
            YearDay::Weekday {
                month,
                week: self.number(1, 1..=5).filter(|_| self.take(b'.'))?,
                weekday: self.number(1, 0..=6)?,
            }
        } else {
            let skips_leap_day = self.take(b'J');
            YearDay::Numbered { day: self.number(1, skips_leap_day.into()..=365)?, skips_leap_day }
        };
        Some((day, if self.take(b'/') { self.time(167)? } else { 2 * HOUR }))
    }
}

/// The local times at which daylight saving starts and ends.
type Yearly = [(YearDay, i64); 2];
type Named<'a> = (&'a [u8], i64);

fn parse_rule(text: &[u8]) -> Option<(Named<'_>, Option<(Named<'_>, Yearly)>)> {
    let mut cursor = Cursor(text);
    let standard = (cursor.name()?, -cursor.time(24)?);
    if cursor.0.is_empty() {
        return Some((standard, None));
    }
    let summer = (cursor.name()?, if cursor.0.starts_with(b",") { standard.1 + HOUR } else { -cursor.time(24)? });
    let rules = [cursor.rule()?, cursor.rule()?];
    cursor.0.is_empty().then_some((standard, Some((summer, rules))))
}

traced! {
    pub struct Schedule {
        periods: Vec<Period>,
        changes: Plain<Vec<Change>>,
        /// The periods before the first change and after the last. With a yearly rule, summer follows the second.
        ends: Plain<[usize; 2]>,
        yearly: Plain<Option<Yearly>>,
    }
}

impl Schedule {
    /// Reads a TZif file.
    pub fn load(vm: &Vm, file: &Value) -> PyResult<Schedule> {
        let data = vm.collect(&vm.call1(&vm.import_attribute("zoneinfo._common", "load_data")?, file)?)?;
        let [indices, times, offsets, summers, names, rule] = &data[..] else {
            return raise!(vm, ValueError, "Invalid data result type");
        };
        let numbers =
            |column| vm.collect(column)?.iter().map(|n| Ok(vm.to_isize(n)? as i64)).collect::<PyResult<Vec<_>>>();
        let kinds: Vec<_> = numbers(offsets)?
            .into_iter()
            .zip(numbers(summers)?)
            .map(|(offset, summer)| (offset, summer != 0))
            .collect();
        let (names, order): (_, Vec<_>) =
            (vm.collect(names)?, numbers(indices)?.into_iter().map(|index| index as usize).collect());
        if let Some(index) = order.iter().find(|&&index| index >= kinds.len().min(names.len())) {
            return raise!(vm, ValueError, "Invalid transition index found while reading: {index}");
        }

        // The file says which periods are summer time, but not by how much. Their neighbours show that.
        let saving = |index: usize| {
            let uses = (1..order.len()).filter(|&at| order[at] == index);
            let neighbours =
                uses.flat_map(|at| [order.get(at - 1), order.get(at + 1).filter(|_| index + 1 < kinds.len())]);
            let standard =
                neighbours.flatten().map(|&other| kinds[other]).find(|other| !other.1 && other.0 != kinds[index].0);
            standard.map_or(HOUR, |other| kinds[index].0.saturating_sub(other.0))
        };
        let period = |(index, (&(offset, is_summer), name))| {
            Period::new(vm, offset, if is_summer { saving(index) } else { 0 }, name)
        };
        let mut periods = kinds.iter().zip(names).enumerate().map(period).collect::<PyResult<Vec<_>>>()?;
        let first = kinds[..periods.len()].iter().position(|kind| !kind.1).unwrap_or(0);
        let changes = numbers(times)?.into_iter().zip(&order).scan(0, |previous, (time, &period)| {
            let (utc, old) =
                (time.saturating_add(super::calendar::EPOCH * DAY_SECONDS), core::mem::replace(previous, period));
            Some(Change { utc, old_offset: kinds[old].0, new_offset: kinds[period].0, period })
        });
        let changes = Plain(changes.collect());

        let Some(text) = rule.downcast::<Bytes>().filter(|text| !text.as_bytes().is_empty()) else {
            let last = order.last().copied().or(periods.len().checked_sub(1));
            let last = last.ok_or_else(|| error!(vm, ValueError, "No time zone information found."))?;
            return Ok(Schedule { periods, changes, ends: Plain([first, last]), yearly: Plain(None) });
        };
        let Some((standard, summer)) = parse_rule(text.as_bytes()) else {
            return raise!(vm, ValueError, "Malformed TZ string: {}", vm.repr(rule)?);
        };
        let ends = Plain([first, periods.len()]);
        for (name, offset) in [Some(standard), summer.map(|summer| summer.0)].into_iter().flatten() {
            periods.push(Period::new(vm, offset, offset - standard.1, Str::from_text(vm, name)?.into())?);
        }
        Ok(Schedule { periods, changes, ends, yearly: Plain(summer.map(|summer| summer.1)) })
    }

    /// The only period, if clocks never change.
    pub fn constant(&self) -> Option<&Period> {
        let last = &self.periods[self.ends[1]];
        let name = |period: &Period| period.name.downcast::<Str>().map(|name| name.as_bytes().to_vec());
        self.periods.iter().all(|period| *period.seconds == *last.seconds && name(period) == name(last)).then_some(last)
    }

    fn changes_of(&self, [start, end]: Yearly, year: i32) -> [Change; 2] {
        let change = |(day, time): (YearDay, i64), from: usize, period: usize| {
            let (old_offset, new_offset) = (*self.periods[from].seconds, *self.periods[period].seconds);
            Change { utc: day.ordinal(year) * DAY_SECONDS + time - old_offset, old_offset, new_offset, period }
        };
        let (standard, summer) = (self.ends[1], self.ends[1] + 1);
        let (start, end) = (change(start, standard, summer), change(end, summer, standard));
        if start.utc < end.utc { [start, end] } else { [end, start] }
    }

    /// The period at a time and, for a time in UTC, whether clocks are showing it for the second time.
    pub fn find(&self, time: i64, year: i32, reading: Reading) -> (&Period, bool) {
        let search = |changes: &[Change], before: usize| {
            changes[..changes.partition_point(|change| change.time(reading) <= time)].last().map_or(
                (before, false),
                |change| {
                    (
                        change.period,
                        time.saturating_sub(change.utc) < change.old_offset.saturating_sub(change.new_offset),
                    )
                },
            )
        };
        let (period, repeats) = match (self.changes.last().is_none_or(|last| time > last.time(reading)), *self.yearly) {
            (false, _) => search(&self.changes, self.ends[0]),
            (true, None) => (self.ends[1], search(&self.changes, 0).1),
            (true, Some(yearly)) => {
                let changes = self.changes_of(yearly, year);
                search(&changes, changes[1].period)
            }
        };
        (&self.periods[period], repeats)
    }
}
