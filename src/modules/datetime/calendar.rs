//! The proleptic Gregorian calendar, the time of day, and their ISO 8601 forms.

use crate::types::str::StrBuilder;

pub const SECOND: i64 = 1_000_000;
pub const DAY: i64 = 86_400 * SECOND;
/// The ordinal of 1970-01-01.
pub const EPOCH: i64 = 719_163;
pub const MAX_ORDINAL: i64 = 3_652_059;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day {
    pub year: i32,
    pub month: i32,
    pub day: i32,
}

#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub hour: i32,
    pub minute: i32,
    pub second: i32,
    pub microsecond: i32,
    pub fold: i32,
}

/// Appends a number of exactly `N` digits.
pub fn push_digits<const N: usize>(out: &mut StrBuilder, before: &str, n: i32) {
    let mut digits = [b'0'; N];
    crate::types::int::big_convert::write_decimal(&mut digits, n as u64);
    out.push_ascii(before.as_bytes());
    out.push_ascii(&digits);
}

fn take_digits(text: &mut &[u8], count: usize) -> Option<i32> {
    text.split_off(..count)?
        .iter()
        .try_fold(0, |n, &digit| digit.is_ascii_digit().then(|| n * 10 + i32::from(digit - b'0')))
}

fn take(text: &mut &[u8], byte: u8) -> bool {
    text.starts_with(&[byte]) && text.split_off_first().is_some()
}

impl Day {
    pub fn days_in_month(self) -> i32 {
        let is_leap = self.year % 4 == 0 && (self.year % 100 != 0 || self.year % 400 == 0);
        if self.month == 2 { 28 + i32::from(is_leap) } else { 30 + (self.month + self.month / 8) % 2 }
    }

    /// Years are counted from March, so that a leap day comes last.
    pub fn ordinal(self) -> i64 {
        let (year, month) = (i64::from(self.year) - i64::from(self.month < 3), i64::from(self.month + 9) % 12);
        year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + i64::from(self.day) - 306
    }

    pub fn from_ordinal(ordinal: i64) -> Day {
        let quarters = 4 * (ordinal + 305) + 3;
        let (century, quarters) = (quarters.div_euclid(146_097), quarters.rem_euclid(146_097) | 3);
        let fifths = quarters % 1461 / 4 * 5 + 2;
        let (year, month) = ((100 * century + quarters / 1461) as i32, (fifths / 153) as i32);
        Day { year: year + i32::from(month >= 10), month: (month + 2) % 12 + 1, day: (fifths % 153 / 5) as i32 + 1 }
    }

    /// Monday is 0.
    pub fn weekday(self) -> i64 {
        (self.ordinal() + 6) % 7
    }

    pub fn day_of_year(self) -> i64 {
        self.ordinal() - Day { month: 1, day: 0, ..self }.ordinal()
    }

    /// The ISO year and week, which are those of the week's Thursday.
    pub fn iso_week(self) -> (i32, i64) {
        let thursday = Day::from_ordinal(self.ordinal() - self.weekday() + 3);
        (thursday.year, (thursday.day_of_year() + 6) / 7)
    }

    pub fn from_iso_week(year: i32, week: i32, weekday: i32) -> Option<Day> {
        let fourth = Day { year, month: 1, day: 4 };
        let day =
            Day::from_ordinal(fourth.ordinal() - fourth.weekday() + 7 * (i64::from(week) - 1) + i64::from(weekday) - 1);
        ((1..=53).contains(&week) && day.iso_week() == (year, week.into())).then_some(day)
    }

    pub fn write(self, out: &mut StrBuilder) {
        push_digits::<4>(out, "", self.year);
        push_digits::<2>(out, "-", self.month);
        push_digits::<2>(out, "-", self.day);
    }

    /// Takes a date by month or by week, with or without dashes. Its fields may be out of range.
    pub fn take(text: &mut &[u8]) -> Option<Day> {
        let (year, has_dashes) = (take_digits(text, 4)?, take(text, b'-'));
        if !take(text, b'W') {
            let month = take_digits(text, 2).filter(|_| take(text, b'-') == has_dashes)?;
            return Some(Day { year, month, day: take_digits(text, 2)? });
        }
        let week = take_digits(text, 2)?;
        // What follows may be a weekday, or a separator and a time, whose digits come in pairs.
        let has_weekday = match (has_dashes, text.iter().take_while(|byte| byte.is_ascii_digit()).count()) {
            (true, _) => !text.get(2).is_some_and(u8::is_ascii_digit) && take(text, b'-'),
            (false, digits) => digits == 1 || digits > 0 && digits % 2 == 0,
        };
        Day::from_iso_week(year, week, if has_weekday { take_digits(text, 1)? } else { 1 })
    }
}

impl Clock {
    /// Since midnight.
    pub fn micros(self) -> i64 {
        ((i64::from(self.hour) * 60 + i64::from(self.minute)) * 60 + i64::from(self.second)) * SECOND
            + i64::from(self.microsecond)
    }

    pub fn from_micros(micros: i64) -> Clock {
        let (seconds, microsecond) = ((micros / SECOND) as i32, (micros % SECOND) as i32);
        Clock { hour: seconds / 3600, minute: seconds / 60 % 60, second: seconds % 60, microsecond, fold: 0 }
    }

    /// Writes hours, and then as many of minutes, seconds, milliseconds and microseconds as `detail` says.
    pub fn write(self, out: &mut StrBuilder, separator: &str, detail: Option<usize>) {
        let detail = detail.unwrap_or(if self.microsecond == 0 { 2 } else { 4 });
        push_digits::<2>(out, "", self.hour);
        [self.minute, self.second].into_iter().take(detail).for_each(|n| push_digits::<2>(out, separator, n));
        match detail {
            3 => push_digits::<3>(out, ".", self.microsecond / 1000),
            4 => push_digits::<6>(out, ".", self.microsecond),
            _ => {}
        }
    }

    fn parse(mut text: &[u8]) -> Option<Clock> {
        let (text, mut fields) = (&mut text, [0; 3]);
        let has_colons = text.get(2) == Some(&b':');
        for (index, field) in fields.iter_mut().enumerate() {
            if index > 0 && (matches!(text, [] | [b'.' | b',', ..]) || has_colons && !take(text, b':')) {
                break;
            }
            *field = take_digits(text, 2)?;
        }
        let microsecond = match *text {
            [] => 0,
            [b'.' | b',', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => {
                digits.iter().chain(b"00000").take(6).fold(0, |n, digit| n * 10 + i32::from(digit - b'0'))
            }
            _ => return None,
        };
        Some(Clock { hour: fields[0], minute: fields[1], second: fields[2], microsecond, fold: 0 })
    }

    /// Reads a time, whose fields may be out of range, and any offset from UTC.
    pub fn parse_with_offset(text: &[u8]) -> Option<(Clock, Option<i64>)> {
        let (time, zone) = text.split_at(text.iter().position(|byte| b"Z+-".contains(byte)).unwrap_or(text.len()));
        let offset = match zone {
            [] => None,
            b"Z" => Some(0),
            [b'+', offset @ ..] => Some(Clock::parse(offset)?.micros()),
            [b'-', offset @ ..] => Some(-Clock::parse(offset)?.micros()),
            _ => return None,
        };
        Some((Clock::parse(time)?, offset))
    }
}

/// Appends an offset from UTC of less than a day, as `+HH:MM`, with seconds only if there are any.
pub fn write_offset(out: &mut StrBuilder, offset: i64, separator: &str) {
    out.push(if offset < 0 { "-" } else { "+" });
    Clock::from_micros(offset.abs()).write(out, separator, (offset % (60 * SECOND) == 0).then_some(1));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinals_count_every_day() {
        let mut day = Day { year: 1, month: 1, day: 1 };
        for ordinal in 1..=MAX_ORDINAL {
            assert!(day.ordinal() == ordinal && Day::from_ordinal(ordinal) == day, "ordinal {ordinal}");
            day = match day {
                _ if day.day < day.days_in_month() => Day { day: day.day + 1, ..day },
                Day { month: 12, year, .. } => Day { year: year + 1, month: 1, day: 1 },
                _ => Day { month: day.month + 1, day: 1, ..day },
            };
        }
        assert_eq!(day.year, 10_000);
    }
}
