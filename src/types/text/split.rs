//! Splitting, stripping and joining.

use super::{Shared, Text, put, search, utf8};
use crate::object::prelude::*;
use crate::rt::simd;
use crate::types::unicode;

/// A count in which anything negative means no limit.
pub(super) fn limit(count: Option<isize>) -> usize {
    count.and_then(|count| count.try_into().ok()).unwrap_or(usize::MAX)
}

impl Text<'_> {
    /// Moves forward from an offset over characters that pass a test.
    #[inline(always)]
    fn skip(&self, mut at: usize, passes: impl Fn(u32) -> bool) -> usize {
        let (bytes, is_wide) = (&**self, self.is_wide());
        while let Some(&byte) = bytes.get(at) {
            match if byte >= 0x80 && is_wide { utf8::decode(bytes, at) } else { (byte.into(), at + 1) } {
                (code, next) if passes(code) => at = next,
                _ => break,
            }
        }
        at
    }

    #[inline(always)]
    fn skip_back(&self, mut end: usize, passes: impl Fn(u32) -> bool) -> usize {
        let (bytes, is_wide) = (&**self, self.is_wide());
        while let Some(&byte) = bytes.get(end.wrapping_sub(1)) {
            let start = if byte >= 0x80 && is_wide { utf8::previous(bytes, end) } else { end - 1 };
            if !passes(if start + 1 < end { utf8::decode(bytes, start).0 } else { byte.into() }) {
                break;
            }
            end = start;
        }
        end
    }

    /// Where each whitespace character starts and ends.
    #[inline(always)]
    fn spaces(&self) -> impl Iterator<Item = (usize, usize)> {
        let (bytes, lowest) = (&**self, if self.is_str() { 0x1c } else { b' ' });
        // The first bytes of the spaces beyond ASCII.
        let [two, low, high] = if self.is_wide() { [0xc2, 0xe1, 0xe3] } else { [b' '; 3] };
        let test = move |lanes: simd::Lanes| {
            lanes.within(9, 13) | lanes.within(lowest, b' ') | lanes.is(two) | lanes.within(low, high)
        };
        simd::positions(bytes, test).filter_map(|at| match bytes[at] {
            ..0x80 => Some((at, at + 1)),
            _ => Some(utf8::decode(bytes, at)).filter(|&(code, _)| unicode::is_space(code)).map(|(_, end)| (at, end)),
        })
    }

    /// Where each line break starts and ends. The "\n" of a "\r\n" also comes by itself.
    #[inline(always)]
    fn line_breaks(&self) -> impl Iterator<Item = (usize, usize)> {
        let (bytes, is_str) = (&**self, self.is_str());
        let [two, three] = if self.is_wide() { [0xc2, 0xe2] } else { [b'\n'; 2] };
        let test =
            move |lanes: simd::Lanes| lanes.within(10, 13) | lanes.within(0x1c, 0x1e) | lanes.is(two) | lanes.is(three);
        simd::positions(bytes, test).filter_map(move |at| match bytes[at] {
            b'\n' => Some((at, at + 1)),
            b'\r' => Some((at, at + 1 + usize::from(bytes.get(at + 1) == Some(&b'\n')))),
            _ if !is_str => None,
            _ => Some(utf8::decode(bytes, at))
                .filter(|&(code, _)| unicode::is_line_break(code))
                .map(|(_, end)| (at, end)),
        })
    }

    fn separator<'b>(&self, vm: &Vm, value: &'b Value, expected: &str) -> PyResult<Text<'b>> {
        match self.operand(vm, value, || error!(vm, TypeError, "must be {expected}, not {}", value.type_name()))? {
            separator if separator.is_empty() => raise!(vm, ValueError, "empty separator"),
            separator => Ok(separator),
        }
    }

    #[inline(always)]
    fn trimmed(&self, vm: &Vm, (left, right): (bool, bool), strips: impl Fn(u32) -> bool + Copy) -> PyResult {
        let start = if left { self.skip(0, strips) } else { 0 };
        let end = if right && start < self.len() { self.skip_back(self.len(), strips) } else { self.len() };
        self.range(vm, start, end)
    }

    #[inline(always)]
    fn strip(&self, vm: &Vm, characters: Option<&Value>, sides: (bool, bool), method: &str) -> PyResult {
        let Some(characters) = characters else { return self.trimmed(vm, sides, |code| self.is_space(code)) };
        match &self.operand(vm, characters, || error!(vm, TypeError, "{method} arg must be None or str"))? {
            Text::Str(set) if !set.is_ascii() => self.trimmed(vm, sides, |code| set.code_points().any(|c| c == code)),
            set => {
                let set: &[u8] = set;
                self.trimmed(vm, sides, |code| set.iter().any(|&byte| u32::from(byte) == code))
            }
        }
    }

    fn partition(&self, vm: &Vm, separator: &Value, backwards: bool) -> PyResult {
        let needle = self.separator(vm, separator, "str")?;
        let found = if backwards { search::rfind(self, &needle) } else { search::find(self, &needle) };
        let (start, end) = match found {
            Some(start) => (start, start + needle.len()),
            None if backwards => (0, 0),
            None => (self.len(), self.len()),
        };
        let is_reusable = found.is_some() && !matches!(self, Text::Lent(_));
        let middle = if is_reusable { separator.clone() } else { self.part(vm, &self[start..end])? };
        (self.range(vm, 0, start)?, middle, self.range(vm, end, self.len())?).into_py(vm)
    }

    /// Joins pieces, whose sizes in bytes and in characters are added up first.
    #[inline(always)]
    fn assemble<'b>(
        &self,
        vm: &Vm,
        mut pieces: impl ExactSizeIterator<Item = &'b [u8]>,
        size: usize,
        len: usize,
    ) -> PyResult {
        let gaps = pieces.len().saturating_sub(1);
        let size = self.len().checked_mul(gaps).and_then(|gaps| gaps.checked_add(size));
        let size = size.ok_or_else(|| error!(vm, OverflowError, "join() result is too long for a Python string"))?;
        let separator = &**self;
        self.build(vm, size, len + self.length() * gaps, |mut out| {
            put(&mut out, pieces.next().unwrap_or_default());
            for piece in pieces {
                match *separator {
                    [] => {}
                    [byte] => put(&mut out, &[byte]),
                    _ => put(&mut out, separator),
                }
                put(&mut out, piece);
            }
        })
    }

    pub fn join(&self, vm: &Vm, items: &[Value]) -> PyResult {
        let refuse = |index: usize, expected: &str| {
            error!(vm, TypeError, "sequence item {index}: expected {expected}, {} found", items[index].type_name())
        };
        match (self, items) {
            (Text::Str(_), [only]) if only.is_exactly(&STR) => Ok(only.clone()),
            (Text::Bytes(_), [only]) if only.is_exactly(&BYTES) => Ok(only.clone()),
            (Text::Str(_), _) => {
                let (mut size, mut len) = (0, 0);
                for (index, item) in items.iter().enumerate() {
                    let text = item.downcast::<Str>().ok_or_else(|| refuse(index, "str instance"))?;
                    (size, len) = (size + text.as_bytes().len(), len + text.len());
                }
                self.assemble(
                    vm,
                    items.iter().map(|item| item.downcast::<Str>().map_or(&[][..], Str::as_bytes)),
                    size,
                    len,
                )
            }
            _ if items.iter().all(|item| item.is_exactly(&BYTES)) => {
                let pieces = || items.iter().map(|item| item.downcast::<Bytes>().map_or(&[][..], Bytes::as_bytes));
                let size = pieces().map(<[u8]>::len).sum();
                self.assemble(vm, pieces(), size, size)
            }
            _ => {
                let mut pieces = try_vec(vm, items.len())?;
                for (index, item) in items.iter().enumerate() {
                    pieces.push(vm.buffer(item).map_err(|_| refuse(index, "a bytes-like object"))?);
                }
                let size = pieces.iter().map(|piece| piece.len()).sum();
                self.assemble(vm, pieces.iter().map(Buffer::as_bytes), size, size)
            }
        }
    }
}

methods! { impl Shared as SPLIT:
    /// Return the parts between separators, or between runs of whitespace, making at most maxsplit cuts.
    #[signature = "($self, /, sep=None, maxsplit=-1)"]
    fn split(this: Text, vm: &Vm, separator: Option<&Value>, cuts: Option<isize>) -> PyResult<Vec<Value>> {
        let (mut parts, mut start, cuts) = (Vec::with_capacity(12), 0, limit(cuts));
        if let Some(separator) = separator {
            let separator = &*this.separator(vm, separator, "str or None")?;
            search::for_each_match(&this, separator, cuts, |end| {
                parts.try_push(vm, this.range(vm, core::mem::replace(&mut start, end + separator.len()), end)?)
            })?;
            return parts.try_push(vm, this.range(vm, start, this.len())?).map(|()| parts);
        }
        for (end, next) in this.spaces() {
            if end > start {
                if parts.len() == cuts {
                    break;
                }
                parts.try_push(vm, this.range(vm, start, end)?)?;
            }
            start = next;
        }
        if start < this.len() {
            parts.try_push(vm, this.range(vm, start, this.len())?)?;
        }
        Ok(parts)
    }

    /// Like split, but cut from the right.
    #[signature = "($self, /, sep=None, maxsplit=-1)"]
    fn rsplit(this: Text, vm: &Vm, separator: Option<&Value>, cuts: Option<isize>) -> PyResult<Vec<Value>> {
        let (mut parts, mut end, cuts) = (Vec::with_capacity(8), this.len(), limit(cuts));
        if let Some(separator) = separator {
            let separator = this.separator(vm, separator, "str or None")?;
            while let Some(found) = (parts.len() < cuts).then(|| search::rfind(&this[..end], &separator)).flatten() {
                parts.try_push(vm, this.part(vm, &this[found + separator.len()..core::mem::replace(&mut end, found)])?)?;
            }
            parts.try_push(vm, this.part(vm, &this[..end])?)?;
        } else {
            while let stop @ 1.. = this.skip_back(end, |code| this.is_space(code)) {
                end = if parts.len() == cuts { 0 } else { this.skip_back(stop, |code| !this.is_space(code)) };
                parts.try_push(vm, this.range(vm, end, stop)?)?;
            }
        }
        parts.reverse();
        Ok(parts)
    }

    /// Return the lines, with their line breaks if keepends is true.
    #[signature = "($self, /, keepends=False)"]
    fn splitlines(this: Text, vm: &Vm, keep_ends: Option<bool>) -> PyResult<Vec<Value>> {
        let (mut lines, mut start) = (Vec::with_capacity(8), 0);
        for (end, next) in this.line_breaks() {
            if end >= start {
                lines.try_push(vm, this.range(vm, start, if keep_ends == Some(true) { next } else { end })?)?;
                start = next;
            }
        }
        if start < this.len() {
            lines.try_push(vm, this.range(vm, start, this.len())?)?;
        }
        Ok(lines)
    }

    /// Return what comes before the first separator, the separator, and what comes after it.
    #[signature = "($self, sep, /)"]
    fn partition(this: Text, vm: &Vm, separator: &Value) -> PyResult {
        this.partition(vm, separator, false)
    }

    /// Return what comes before the last separator, the separator, and what comes after it.
    #[signature = "($self, sep, /)"]
    fn rpartition(this: Text, vm: &Vm, separator: &Value) -> PyResult {
        this.partition(vm, separator, true)
    }

    /// Return a copy without whitespace, or any of the given characters, at either end.
    #[signature = "($self, chars=None, /)"]
    fn strip(this: Text, vm: &Vm, characters: Option<&Value>) -> PyResult {
        this.strip(vm, characters, (true, true), "strip")
    }

    /// Return a copy without whitespace, or any of the given characters, at the start.
    #[signature = "($self, chars=None, /)"]
    fn lstrip(this: Text, vm: &Vm, characters: Option<&Value>) -> PyResult {
        this.strip(vm, characters, (true, false), "lstrip")
    }

    /// Return a copy without whitespace, or any of the given characters, at the end.
    #[signature = "($self, chars=None, /)"]
    fn rstrip(this: Text, vm: &Vm, characters: Option<&Value>) -> PyResult {
        this.strip(vm, characters, (false, true), "rstrip")
    }

    /// Return the items of the iterable, with this between them.
    #[signature = "($self, iterable, /)"]
    fn join(this: Text, vm: &Vm, iterable: &Value) -> PyResult {
        if let Some(tuple) = iterable.exact::<Tuple>() {
            return this.join(vm, tuple.items());
        }
        if let Some(list) = iterable.exact::<List>().filter(|_| this.is_str()) {
            // Joining strings runs no Python code, so nothing can see the list without its items.
            let items = list.replace(Vec::new());
            let joined = this.join(vm, &items);
            list.replace(items);
            return joined;
        }
        if !vm.is_iterable(iterable) {
            return raise!(vm, TypeError, "can only join an iterable");
        }
        this.join(vm, &vm.collect(iterable)?)
    }
}
