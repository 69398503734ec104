//! Finding and counting substrings. Well-formed text can be searched byte by byte, whatever it holds.

use super::{Shared, Text};
use crate::object::prelude::*;
use crate::rt::simd;
use memchr::memmem;

/// A needle up to this long is sought by its two ends. A longer one needs a search that stays linear.
const SHORT: usize = 32;

/// `a == b` for slices of the same length, which are mostly short.
#[inline(always)]
pub fn same(a: &[u8], b: &[u8]) -> bool {
    simd::first_word(a) == simd::first_word(&b[..a.len()]) && (a.len() <= 8 || a == b)
}

/// The offsets of a short needle, which may overlap.
#[inline(always)]
fn occurrences(haystack: &[u8], needle: &[u8]) -> impl Iterator<Item = usize> {
    let last = needle.len() - 1;
    simd::pairs(haystack, needle[0], last, needle[last])
        .filter(move |&at| last < 2 || same(needle, &haystack[at..=at + last]))
}

#[inline]
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match *needle {
        [] => Some(0),
        [byte] => simd::find_byte(haystack, byte),
        _ => find_several(haystack, needle),
    }
}

fn find_several(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    if needle.len() <= SHORT { occurrences(haystack, needle).next() } else { memmem::find(haystack, needle) }
}

pub fn rfind(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    if let [byte] = *needle { simd::rfind_byte(haystack, byte) } else { memmem::rfind(haystack, needle) }
}

/// Visits the offsets of the first `limit` matches that do not overlap. The needle is not empty.
#[inline(always)]
pub fn for_each_match(
    haystack: &[u8],
    needle: &[u8],
    limit: usize,
    mut visit: impl FnMut(usize) -> PyResult<()>,
) -> PyResult<()> {
    if needle.len() > SHORT {
        return memmem::find_iter(haystack, needle).take(limit).try_for_each(&mut visit as &mut dyn FnMut(_) -> _);
    }
    let (mut found, mut free, mut left) = (occurrences(haystack, needle), 0, limit);
    while left > 0
        && let Some(at) = found.next()
    {
        if at >= free {
            visit(at)?;
            (free, left) = (at + needle.len(), left - 1);
        }
    }
    Ok(())
}

pub fn count(haystack: &[u8], needle: &[u8], limit: usize) -> usize {
    if let (&[byte], usize::MAX) = (needle, limit) {
        return simd::count(haystack, |lanes| lanes.is(byte));
    }
    let mut count = 0;
    _ = for_each_match(haystack, needle, limit, |_| {
        count += 1;
        Ok(())
    });
    count
}

/// The `start` or `end` of a search.
pub struct Bound(isize);

impl FromValue<'_> for Bound {
    #[inline]
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Bound> {
        if !vm.is_index(value) {
            return raise!(vm, TypeError, "slice indices must be integers or None or have an __index__ method");
        }
        vm.to_clamped_index(value).map(Bound)
    }
}

impl Text<'_> {
    /// The offset and the content of `self[start:end]`, unless the start is past the end.
    #[inline(always)]
    fn window(&self, start: Option<Bound>, end: Option<Bound>) -> Option<(usize, &[u8])> {
        if start.is_none() && end.is_none() {
            return Some((0, self));
        }
        let len = self.length();
        let resolve = |Bound(index)| if index < 0 { len.saturating_add_signed(index) } else { index as usize };
        let (start, end) = (start.map_or(0, resolve), end.map_or(len, resolve).min(len));
        let offset = self.offset_of(start);
        (start <= end).then(|| (offset, &self[offset..self.offset_of(end)]))
    }

    /// Runs `search` on what is sought, which in bytes may be an integer.
    #[inline(always)]
    fn with_needle<T>(&self, vm: &Vm, needle: &Value, search: impl FnOnce(&[u8]) -> T) -> PyResult<T> {
        let (byte, operand);
        let needle: &[u8] = if self.is_str() || vm.is_buffer(needle) {
            operand = self.operand(vm, needle, || error!(vm, TypeError, "must be str, not {}", needle.type_name()))?;
            &operand
        } else if vm.is_index(needle) {
            byte = [crate::types::bytes::to_byte(vm, needle)?];
            &byte
        } else {
            return raise!(
                vm,
                TypeError,
                "argument should be integer or bytes-like object, not '{}'",
                needle.type_name()
            );
        };
        Ok(search(needle))
    }

    #[inline(always)]
    fn locate(
        &self,
        vm: &Vm,
        needle: &Value,
        window: Option<(usize, &[u8])>,
        backwards: bool,
    ) -> PyResult<Option<usize>> {
        self.with_needle(vm, needle, |needle| {
            let (offset, window) = window?;
            Some(self.position_of(offset + if backwards { rfind(window, needle) } else { find(window, needle) }?))
        })
    }

    fn insist(&self, vm: &Vm, found: PyResult<isize>) -> PyResult<isize> {
        match found? {
            -1 => raise!(vm, ValueError, "{} not found", if self.is_str() { "substring" } else { "subsection" }),
            position => Ok(position),
        }
    }

    #[inline(always)]
    fn has_affix(&self, vm: &Vm, affix: &Value, method: &str, matches: impl Fn(&[u8]) -> bool) -> PyResult<bool> {
        if let (Text::Str(_), Some(affix)) = (self, affix.downcast::<Str>()) {
            return Ok(matches(affix.as_bytes()));
        }
        let (kind, tuple) = (if self.is_str() { "str" } else { "bytes" }, affix.downcast::<Tuple>());
        if tuple.is_none() && (self.is_str() || !vm.is_buffer(affix)) {
            let found = affix.type_name();
            return raise!(vm, TypeError, "{method} first arg must be {kind} or a tuple of {kind}, not {found}");
        }
        for item in tuple.map_or(core::slice::from_ref(affix), Tuple::items) {
            let refuse = || error!(vm, TypeError, "tuple for {method} must only contain str, not {}", item.type_name());
            if matches(&self.operand(vm, item, refuse)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn contains(self, vm: &Vm, item: &Value) -> PyResult<bool> {
        if !self.is_str() && vm.is_index(item) {
            return Ok(simd::find_byte(&self, crate::types::bytes::to_byte(vm, item)?).is_some());
        }
        let refuse =
            || error!(vm, TypeError, "'in <string>' requires string as left operand, not {}", item.type_name());
        Ok(find(&self, &self.operand(vm, item, refuse)?).is_some())
    }
}

methods! { impl Shared as SEARCH:
    /// Return the lowest index of sub within [start:end], or -1.
    #[signature = "($self, sub, start=None, end=None, /)"]
    #[older_wording]
    fn find(this: Text, vm: &Vm, sub: &Value, start: Option<Bound>, end: Option<Bound>) -> PyResult<isize> {
        Ok(this.locate(vm, sub, this.window(start, end), false)?.map_or(-1, |position| position as isize))
    }

    /// Return the highest index of sub within [start:end], or -1.
    #[signature = "($self, sub, start=None, end=None, /)"]
    #[older_wording]
    fn rfind(this: Text, vm: &Vm, sub: &Value, start: Option<Bound>, end: Option<Bound>) -> PyResult<isize> {
        Ok(this.locate(vm, sub, this.window(start, end), true)?.map_or(-1, |position| position as isize))
    }

    /// Like find, but raise ValueError if sub is missing.
    #[signature = "($self, sub, start=None, end=None, /)"]
    #[older_wording]
    fn index(this: &Value, vm: &Vm, sub: &Value, start: Option<Bound>, end: Option<Bound>) -> PyResult<isize> {
        let text = || <Text as crate::object::Receiver>::receive(vm, this);
        text()?.insist(vm, Shared::find(text()?, vm, sub, start, end))
    }

    /// Like rfind, but raise ValueError if sub is missing.
    #[signature = "($self, sub, start=None, end=None, /)"]
    #[older_wording]
    fn rindex(this: &Value, vm: &Vm, sub: &Value, start: Option<Bound>, end: Option<Bound>) -> PyResult<isize> {
        let text = || <Text as crate::object::Receiver>::receive(vm, this);
        text()?.insist(vm, Shared::rfind(text()?, vm, sub, start, end))
    }

    /// Return how many times sub occurs within [start:end], without overlaps.
    #[signature = "($self, sub, start=None, end=None, /)"]
    #[older_wording]
    fn count(this: Text, vm: &Vm, sub: &Value, start: Option<Bound>, end: Option<Bound>) -> PyResult<usize> {
        this.with_needle(vm, sub, |needle| match this.window(start, end) {
            None => 0,
            Some((_, window)) if needle.is_empty() => this.measure(window) + 1,
            Some((_, window)) => count(window, needle, usize::MAX),
        })
    }

    /// Return whether [start:end] starts with the prefix, or with any in a tuple.
    #[signature = "($self, prefix, start=None, end=None, /)"]
    #[older_wording]
    fn startswith(this: Text, vm: &Vm, prefix: &Value, start: Option<Bound>, end: Option<Bound>) -> PyResult<bool> {
        let window = this.window(start, end);
        this.has_affix(vm, prefix, "startswith", |prefix| {
            window.and_then(|(_, window)| window.get(..prefix.len())).is_some_and(|head| same(head, prefix))
        })
    }

    /// Return whether [start:end] ends with the suffix, or with any in a tuple.
    #[signature = "($self, suffix, start=None, end=None, /)"]
    #[older_wording]
    fn endswith(this: Text, vm: &Vm, suffix: &Value, start: Option<Bound>, end: Option<Bound>) -> PyResult<bool> {
        let window = this.window(start, end);
        this.has_affix(vm, suffix, "endswith", |suffix| {
            let tail = window.and_then(|(_, window)| window.get(window.len().checked_sub(suffix.len())?..));
            tail.is_some_and(|tail| same(tail, suffix))
        })
    }
}
