//! Replacing and padding.

use super::search::{count, for_each_match};
use super::{Shared, Text, fill_with, put};
use crate::object::prelude::*;
use crate::rt::simd;
use crate::types::bytes::single_byte;

impl Text<'_> {
    fn argument<'b>(&self, vm: &Vm, value: &'b Value, which: &str) -> PyResult<Text<'b>> {
        self.operand(vm, value, || match value.is_none() {
            true => error!(vm, TypeError, "{which} must be str, not None"),
            false => error!(vm, TypeError, "{which} must be str, not {}", value.type_name()),
        })
    }

    /// Pads to a width. `left` says how much of the margin goes on the left.
    fn pad(
        &self,
        vm: &Vm,
        width: isize,
        fill: Option<&Value>,
        method: &str,
        left: impl FnOnce(usize) -> usize,
    ) -> PyResult {
        let byte;
        let fill: &[u8] = match fill.map(|fill| (fill, fill.downcast::<Str>())) {
            None => b" ",
            Some((fill, _)) if !self.is_str() => {
                let found = if fill.is_none() { "None".into() } else { fill.type_name().to_string() };
                let refuse =
                    || error!(vm, TypeError, "{method}() argument 2 must be a byte string of length 1, not {found}");
                byte = [single_byte(fill).ok_or_else(refuse)?];
                &byte
            }
            Some((_, Some(text))) if text.len() == 1 => text.as_bytes(),
            Some((_, Some(_))) => {
                return raise!(vm, TypeError, "The fill character must be exactly one character long");
            }
            Some((fill, None)) => {
                return raise!(
                    vm,
                    TypeError,
                    "The fill character must be a unicode character, not {}",
                    fill.type_name()
                );
            }
        };
        let margin @ 1.. = (width.max(0) as usize).saturating_sub(self.length()) else { return self.unchanged(vm) };
        self.build(vm, margin.saturating_mul(fill.len()).saturating_add(self.len()), width as usize, |out| {
            let (before, mut rest) = out.split_at_mut(left(margin) * fill.len());
            fill_with(before, fill);
            put(&mut rest, self);
            fill_with(rest, fill);
        })
    }
}

methods! { impl Shared as EDIT:
    /// Return a copy with new in place of each old, or of the first count of them.
    #[signature = "($self, old, new, count=-1, /)"]
    fn replace(this: Text, vm: &Vm, old: &Value, new: &Value, limit: Option<isize>) -> PyResult {
        let (old, new) = (this.argument(vm, old, "replace() argument 1")?, this.argument(vm, new, "replace() argument 2")?);
        let (limit, bytes, old_bytes, new_bytes) = (super::split::limit(limit), &*this, &*old, &*new);
        if let (&[old], &[new], usize::MAX) = (old_bytes, new_bytes, limit) {
            let Some(_) = simd::find_byte(bytes, old) else { return this.unchanged(vm) };
            return this.mapped(vm, move |byte| if byte == old { new } else { byte });
        }
        let count = if old.is_empty() { limit.min(this.length() + 1) } else { count(&this, &old, limit) };
        if count == 0 || old.len() == new.len() && old_bytes == new_bytes {
            return this.unchanged(vm);
        }
        let size = new.len().checked_mul(count).and_then(|added| added.checked_add(this.len() - old.len() * count));
        let Some(size) = size.filter(|&size| size <= isize::MAX as usize) else {
            return raise!(vm, OverflowError, "replace {} is too long", if this.is_str() { "string" } else { "bytes" });
        };
        this.build(vm, size, this.length() - old.length() * count + new.length() * count, |mut out| {
            let mut copied = 0;
            let mut substitute = |at: usize| {
                put(&mut out, &bytes[core::mem::replace(&mut copied, at + old_bytes.len())..at]);
                put(&mut out, new_bytes);
                Ok(())
            };
            _ = match old.is_empty() {
                true => (0..count).try_for_each(|position| substitute(this.offset_of(position))),
                false => for_each_match(&this, &old, count, substitute),
            };
            put(&mut out, &this[copied..]);
        })
    }

    /// Return a copy without the prefix, if it is there.
    #[signature = "($self, prefix, /)"]
    fn removeprefix(this: Text, vm: &Vm, prefix: &Value) -> PyResult {
        this.part(vm, this.strip_prefix(&*this.argument(vm, prefix, "removeprefix() argument")?).unwrap_or(&this))
    }

    /// Return a copy without the suffix, if it is there.
    #[signature = "($self, suffix, /)"]
    fn removesuffix(this: Text, vm: &Vm, suffix: &Value) -> PyResult {
        this.part(vm, this.strip_suffix(&*this.argument(vm, suffix, "removesuffix() argument")?).unwrap_or(&this))
    }

    /// Return a copy centered in a field of the given width.
    #[signature = "($self, width, fillchar=' ', /)"]
    fn center(this: Text, vm: &Vm, width: isize, fill: Option<&Value>) -> PyResult {
        this.pad(vm, width, fill, "center", |margin| margin / 2 + (margin & width as usize & 1))
    }

    /// Return a copy at the left of a field of the given width.
    #[signature = "($self, width, fillchar=' ', /)"]
    fn ljust(this: Text, vm: &Vm, width: isize, fill: Option<&Value>) -> PyResult {
        this.pad(vm, width, fill, "ljust", |_| 0)
    }

    /// Return a copy at the right of a field of the given width.
    #[signature = "($self, width, fillchar=' ', /)"]
    fn rjust(this: Text, vm: &Vm, width: isize, fill: Option<&Value>) -> PyResult {
        this.pad(vm, width, fill, "rjust", |margin| margin)
    }

    /// Return a copy with zeros after any sign, up to the given width.
    #[signature = "($self, width, /)"]
    fn zfill(this: Text, vm: &Vm, width: isize) -> PyResult {
        let margin @ 1.. = (width.max(0) as usize).saturating_sub(this.length()) else { return this.unchanged(vm) };
        let (sign, digits) = this.split_at(usize::from(matches!(this.first(), Some(b'+' | b'-'))));
        this.build(vm, this.len() + margin, width as usize, |mut out| {
            put(&mut out, sign);
            out[..margin].fill(b'0');
            out[margin..].copy_from_slice(digits);
        })
    }

    /// Return a copy with spaces in place of tabs.
    #[signature = "($self, /, tabsize=8)"]
    fn expandtabs(this: Text, vm: &Vm, tab_size: Option<i32>) -> PyResult {
        let tab_size = tab_size.unwrap_or(8).max(0) as usize;
        // Each stretch of text between tabs, with the spaces before it.
        let stretches = || {
            this.split(|&byte| byte == b'\t').scan(None, |column: &mut Option<usize>, stretch| {
                let spaces = column.and_then(|column| column.checked_rem(tab_size)).map_or(0, |used| tab_size - used);
                let line = memchr::memrchr2(b'\n', b'\r', stretch).map_or(stretch, |at| &stretch[at + 1..]);
                *column = Some(this.measure(line));
                Some((spaces, stretch))
            })
        };
        if !(*this).contains(&b'\t') {
            return this.unchanged(vm);
        }
        let size: usize = stretches().map(|(spaces, stretch)| spaces + stretch.len()).sum();
        this.build(vm, size, size - (this.len() - this.length()), |mut out| {
            for (spaces, stretch) in stretches() {
                out.split_off_mut(..spaces).unwrap_or_default().fill(b' ');
                put(&mut out, stretch);
            }
        })
    }
}
