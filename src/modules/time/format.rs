//! Dates and times as text, in the C locale.

use super::calendar::{Civil, localtime};
use crate::object::prelude::*;
use crate::types::str::StrBuilder;

const DAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December",
];

/// What a directive stands for.
enum Piece {
    /// A number, with its usual width and padding.
    Number(i64, usize, u8),
    Text(String),
    Format(&'static str),
}

impl Civil {
    /// Checks each field's range. Zero stands for the first month or day.
    fn validated(mut self, vm: &Vm) -> PyResult<Civil> {
        self.weekday = (self.weekday + 1) % 7;
        let fields = [
            (self.month, 12, "month"),
            (self.day, 31, "day of month"),
            (self.hour, 23, "hour"),
            (self.minute, 59, "minute"),
            (self.second, 61, "seconds"),
            (self.weekday, 6, "day of week"),
            (self.day_of_year, 366, "day of year"),
        ];
        if let Some((.., name)) = fields.iter().find(|(value, most, _)| !(0..=*most).contains(value)) {
            return raise!(vm, ValueError, "{name} out of range");
        }
        let (month, day, day_of_year) = (self.month.max(1), self.day.max(1), self.day_of_year.max(1));
        Ok(Civil { month, day, day_of_year, weekday: (self.weekday + 6) % 7, ..self })
    }

    /// The ISO 8601 year and week, which are those of the week's Thursday.
    fn iso_week(&self) -> (i64, i64) {
        let length = |year: i64| 365 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
        match self.day_of_year - 1 - self.weekday + 3 {
            thursday @ ..0 => (self.year - 1, (thursday + length(self.year - 1)) / 7 + 1),
            thursday if thursday >= length(self.year) => (self.year + 1, 1),
            thursday => (self.year, thursday / 7 + 1),
        }
    }

    fn zone_name(&self, vm: &Vm) -> PyResult<String> {
        match &self.zone {
            Some(zone) => Ok(zone.clone()),
            None if self.is_summer < 0 => Ok(String::new()),
            None => Ok(vm
                .str(&vm.get_item(&vm.import_attribute("time", "tzname")?, &self.is_summer.min(1).into())?)?
                .to_string()),
        }
    }

    fn piece(&self, vm: &Vm, directive: u8) -> PyResult<Option<Piece>> {
        let (day, month) = (DAYS[self.weekday as usize], MONTHS[self.month as usize - 1]);
        let (from_sunday, hour_of_12, minutes_east) =
            ((self.weekday + 1) % 7, (self.hour + 11) % 12 + 1, self.offset / 60);
        let (two_digits, text) = (|number| Piece::Number(number, 2, b'0'), |text: &str| Piece::Text(text.into()));
        Ok(Some(match directive {
            b'a' => text(&day[..3]),
            b'A' => text(day),
            b'b' | b'h' => text(&month[..3]),
            b'B' => text(month),
            b'c' => Piece::Format("%a %b %e %H:%M:%S %Y"),
            b'C' => two_digits(self.year.div_euclid(100)),
            b'd' => two_digits(self.day),
            b'D' | b'x' => Piece::Format("%m/%d/%y"),
            b'e' => Piece::Number(self.day, 2, b' '),
            b'F' => Piece::Format("%Y-%m-%d"),
            b'g' => two_digits(self.iso_week().0.rem_euclid(100)),
            b'G' => Piece::Number(self.iso_week().0, 1, b'0'),
            b'H' => two_digits(self.hour),
            b'I' => two_digits(hour_of_12),
            b'j' => Piece::Number(self.day_of_year, 3, b'0'),
            b'k' => Piece::Number(self.hour, 2, b' '),
            b'l' => Piece::Number(hour_of_12, 2, b' '),
            b'm' => two_digits(self.month),
            b'M' => two_digits(self.minute),
            b'n' => text("\n"),
            b'p' => text(if self.hour < 12 { "AM" } else { "PM" }),
            b'P' => text(if self.hour < 12 { "am" } else { "pm" }),
            b'r' => Piece::Format("%I:%M:%S %p"),
            b'R' => Piece::Format("%H:%M"),
            b's' => Piece::Number(self.timestamp(vm), 1, b' '),
            b'S' => two_digits(self.second),
            b't' => text("\t"),
            b'T' | b'X' => Piece::Format("%H:%M:%S"),
            b'u' => Piece::Number(self.weekday + 1, 1, b'0'),
            b'U' => two_digits((self.day_of_year + 6 - from_sunday) / 7),
            b'V' => two_digits(self.iso_week().1),
            b'w' => Piece::Number(from_sunday, 1, b'0'),
            b'W' => two_digits((self.day_of_year + 6 - self.weekday) / 7),
            b'y' => two_digits(self.year.rem_euclid(100)),
            b'Y' => Piece::Number(self.year, 1, b'0'),
            b'z' if self.is_summer < 0 => text(""),
            b'z' => Piece::Text(format!("{:+05}", minutes_east / 60 * 100 + minutes_east % 60)),
            b'Z' => Piece::Text(self.zone_name(vm)?),
            b'%' => text("%"),
            _ => return Ok(None),
        }))
    }

    /// Each directive may have GNU's flags and a width.
    fn format(&self, vm: &Vm, mut format: &[u8]) -> PyResult<Ref<Str>> {
        let mut out = StrBuilder::new();
        while let Some(percent) = memchr::memchr(b'%', format) {
            out.push_text(&format[..percent]);
            let rest = &format[percent + 1..];
            let (flags, rest) = rest.split_at(rest.iter().take_while(|byte| b"_-0^#".contains(byte)).count());
            let (digits, rest) = rest.split_at(rest.iter().take(4).take_while(|byte| byte.is_ascii_digit()).count());
            let rest = rest.strip_prefix(b"E").or(rest.strip_prefix(b"O")).unwrap_or(rest);
            let Some(piece) = rest.first().map_or(Ok(None), |&directive| self.piece(vm, directive))? else {
                out.push("%");
                format = &format[percent + 1..];
                continue;
            };
            let width = digits.iter().fold(0, |width, digit| width * 10 + usize::from(digit - b'0'));
            let text = match piece {
                Piece::Number(number, usual, padding) => {
                    match (flags.iter().rfind(|flag| b"_-0".contains(flag)).unwrap_or(&padding), width.max(usual)) {
                        (b'-', _) => format!("{number:width$}"),
                        (b'0', width) => format!("{number:0width$}"),
                        (_, width) => format!("{number:width$}"),
                    }
                }
                Piece::Text(text) => format!("{text:>width$}"),
                Piece::Format(inner) => format!("{:>width$}", self.format(vm, inner.as_bytes())?.to_string()),
            };
            out.push(&if flags.contains(&b'^') || flags.contains(&b'#') { text.to_ascii_uppercase() } else { text });
            format = &rest[1..];
        }
        out.push_text(format);
        out.finish(vm)
    }

    pub fn strftime(self, vm: &Vm, format: &[u8]) -> PyResult<Ref<Str>> {
        self.validated(vm)?.format(vm, format)
    }
}

functions! { pub FUNCTIONS:
    /// Return a date and time, by default now, as the format lays it out.
    #[signature = "($module, format, tuple=..., /)"]
    fn strftime(vm: &Vm, format: &Str, time: Option<Civil>) -> PyResult<Ref<Str>> {
        time.map_or_else(|| localtime(vm, None), Ok)?.strftime(vm, format.as_bytes())
    }

    /// Return a date and time, by default now, as in 'Tue Jan  5 17:26:48 2027'.
    #[signature = "($module, tuple=..., /)"]
    fn asctime(vm: &Vm, time: Option<Civil>) -> PyResult<Ref<Str>> {
        strftime(vm, name!("%c"), time)
    }

    /// Return a timestamp, by default now, as asctime gives its local time.
    #[signature = "($module, seconds=..., /)"]
    fn ctime(vm: &Vm, time: Option<&Value>) -> PyResult<Ref<Str>> {
        asctime(vm, Some(localtime(vm, time.and_then(Value::non_none))?))
    }

    /// Parse text that has this format into a struct_time.
    #[signature = "($module, /, *args)"]
    fn strptime(vm: &Vm, args: &[Value]) -> PyResult {
        vm.call(&vm.import_attribute("_strptime", "_strptime_time")?, args)
    }
}
