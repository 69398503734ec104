//! What `bytes` and `bytearray` share, and `str` does not.

use crate::object::prelude::*;
use crate::rt::room::Room;
use crate::rt::simd;
use crate::types::bytearray::ByteArray;
use crate::types::format::percent;
use crate::types::str::{Name, StrBuilder, choose_quote, write_escaped};
use crate::types::text::{Shared, Text, is_space};

pub const HEX_DIGITS: &[u8; 16] = b"0123456789abcdef";

/// An integer in `range(256)`.
#[inline]
pub fn to_byte(vm: &Vm, value: &Value) -> PyResult<u8> {
    vm.to_clamped_index(value)?.try_into().map_err(|_| error!(vm, ValueError, "byte must be in range(0, 256)"))
}

/// The content of a `bytes` or `bytearray` of length one.
pub fn single_byte(value: &Value) -> Option<u8> {
    match value.downcast::<Bytes>() {
        Some(bytes) => <[u8; 1]>::try_from(bytes.as_bytes()).ok().map(|[byte]| byte),
        None => value.downcast::<ByteArray>().filter(|array| array.store.len() == 1)?.store.get(0),
    }
}

/// The content of a buffer, or of an iterable of integers.
pub fn collect(vm: &Vm, source: &Value, class: &str) -> PyResult<Vec<u8>> {
    let mut bytes = Vec::new();
    if vm.is_buffer(source) {
        return bytes.try_extend(vm, &vm.buffer_with(source, BufferFlags::FULL_RO)?.gather(vm)?).map(|()| bytes);
    }
    let Some(items) = vm.catch(vm.iterate(source), &exc::TypeError)?.filter(|_| !source.is_a(&STR)) else {
        return raise!(vm, TypeError, "cannot convert '{}' object to {class}", source.type_name());
    };
    bytes.grow(vm, source.exact::<List>().map_or(0, List::len))?;
    for item in items {
        let item = item?;
        let Ok(byte) = item.as_small_int().map_or_else(|| vm.to_clamped_index(&item), |n| Ok(n as isize))?.try_into()
        else {
            return raise!(
                vm,
                ValueError,
                "{} must be in range(0, 256)",
                if class == "bytes" { class } else { "byte" }
            );
        };
        bytes.try_push(vm, byte)?;
    }
    Ok(bytes)
}

/// What the arguments of `bytes()` or `bytearray()` stand for.
pub fn content_of(
    vm: &Vm,
    source: Option<&Value>,
    encoding: Option<Name>,
    errors: Option<Name>,
    class: &str,
) -> PyResult<Vec<u8>> {
    let mut bytes = Vec::new();
    match (source.and_then(Value::downcast::<Str>), encoding, source) {
        (Some(text), Some(Name(encoding)), _) => {
            bytes.try_extend(vm, vm.encode(text, encoding, errors.map(|name| name.0))?.as_bytes())?;
        }
        (Some(_), None, _) => return raise!(vm, TypeError, "string argument without an encoding"),
        (None, Some(_), _) => return raise!(vm, TypeError, "encoding without a string argument"),
        _ if errors.is_some() => return raise!(vm, TypeError, "errors without a string argument"),
        (.., None) => {}
        (.., Some(source)) => {
            let count =
                vm.is_index(source).then(|| vm.catch(vm.to_index(source, &exc::OverflowError), &exc::TypeError));
            let Some(count) = count.transpose()?.flatten() else { return collect(vm, source, class) };
            let count = usize::try_from(count).map_err(|_| error!(vm, ValueError, "negative count"))?;
            bytes = try_vec(vm, count)?;
            bytes.resize(count, 0);
        }
    }
    Ok(bytes)
}

/// Appends `b'...'`. A `bytearray` escapes apostrophes whichever quotes it has.
pub fn write_repr(out: &mut StrBuilder, bytes: &[u8], escape_apostrophes: bool) {
    let quote = choose_quote(bytes);
    out.push_ascii(&[b'b', quote]);
    write_escaped(out, bytes, if escape_apostrophes { b'\'' } else { quote });
    out.push_ascii(&[quote]);
}

fn hex_separator(vm: &Vm, separator: &Value) -> PyResult<u8> {
    if vm.len(separator)? != 1 {
        return raise!(vm, ValueError, "sep must be length 1.");
    }
    match separator.downcast::<Str>().map(Str::as_bytes).or(separator.downcast::<Bytes>().map(Bytes::as_bytes)) {
        Some(&[byte @ ..0x80]) => Ok(byte),
        Some(_) => raise!(vm, ValueError, "sep must be ASCII."),
        None => raise!(vm, TypeError, "sep must be str or bytes."),
    }
}

/// Writes two digits for each byte.
pub fn write_hex(out: &mut [u8], bytes: &[u8]) {
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 };
    let pairs = out.as_chunks_mut().0.iter_mut().zip(bytes);
    simd::widest(bytes.len(), || pairs.for_each(|(pair, &byte)| *pair = [digit(byte >> 4), digit(byte & 15)]));
}

/// Writes a byte for each pair of digits, and says whether they all were digits.
pub fn read_hex(out: &mut [u8], digits: &[u8]) -> bool {
    let is_digit = |byte: u8| (byte.wrapping_sub(b'0') < 10) | ((byte | 0x20).wrapping_sub(b'a') < 6);
    let value = |byte: u8| (byte & 15) + if byte > b'9' { 9 } else { 0 };
    simd::widest(digits.len(), || {
        out.iter_mut().zip(digits.as_chunks().0).for_each(|(slot, &[high, low])| *slot = value(high) << 4 | value(low));
        digits.iter().fold(true, |all, &byte| all & is_digit(byte))
    })
}

/// Two digits for each byte, with a separator between groups, which count from the right unless negative.
pub fn hex(vm: &Vm, bytes: &[u8], separator: Option<&Value>, group: Option<i32>) -> PyResult<Ref<Str>> {
    let separator = separator.map(|separator| hex_separator(vm, separator)).transpose()?;
    let group = separator.map_or(0, |_| group.unwrap_or(1));
    let size = if group == 0 { usize::MAX } else { group.unsigned_abs() as usize };
    let Some(gaps) = bytes.len().checked_sub(1).map(|last| last / size) else { return Ok(Str::empty()) };
    let (first, rest) = bytes.split_at(if group < 0 { size.min(bytes.len()) } else { bytes.len() - gaps * size });
    let len = 2 * bytes.len() + gaps;
    Str::build(vm, len, len, |mut out| {
        for chunk in [first].into_iter().chain(rest.chunks(size)) {
            write_hex(out.split_off_mut(..2 * chunk.len()).unwrap_or_default(), chunk);
            if let Some(slot) = out.split_off_first_mut() {
                *slot = separator.unwrap_or_default();
            }
        }
    })
}

impl Shared {
    /// `template % values`.
    pub fn interpolate(vm: &Vm, template: Option<Text>, values: &Value) -> PyResult {
        let Some(template) = template else { return Ok(Value::NOT_IMPLEMENTED) };
        let mut out = StrBuilder::new();
        percent::write(&mut out, vm, &template, values, false)?;
        template.same_type(vm, out.checked_bytes(vm)?)
    }
}

impl Text<'_> {
    /// Other bytes, as a value of the receiver's type.
    fn same_type(&self, vm: &Vm, bytes: &[u8]) -> PyResult {
        if let Text::Bytes(_) = self { bytes.into_py(vm) } else { ByteArray::copy_of(vm, bytes).into_py(vm) }
    }
}

methods! { impl Shared as BINARY:
    /// Return the bytes as a string, read in an encoding.
    #[signature = "($self, /, encoding='utf-8', errors='strict')"]
    fn decode(this: Text, vm: &Vm, encoding: Option<Name>, errors: Option<Name>) -> PyResult<Ref<Str>> {
        vm.decode(&this, encoding.map_or("utf-8", |name| name.0), errors.map(|name| name.0))
    }

    #[doc = "Return two hexadecimal digits for each byte, with sep between groups of bytes_per_sep.\n\n>>> b'abc'.hex(':')\n'61:62:63'"]
    #[signature = "($self, /, sep=..., bytes_per_sep=1)"]
    fn hex(this: Text, vm: &Vm, separator: Option<&Value>, group: Option<i32>) -> PyResult<Ref<Str>> {
        hex(vm, &this, separator, group)
    }

    /// Read pairs of hexadecimal digits, which spaces may separate.
    #[classmethod]
    #[signature = "($type, string, /)"]
    fn fromhex(cls: &Type, vm: &Vm, string: &Str) -> PyResult {
        let refuse = |at| error!(vm, ValueError, "non-hexadecimal number found in fromhex() arg at position {at}");
        let text = string.as_bytes();
        if !string.is_ascii() {
            return Err(refuse(text.iter().take_while(|byte| byte.is_ascii()).count()));
        }
        let digit = |at: usize| text.get(at).and_then(|&byte| char::from(byte).to_digit(16)).ok_or_else(|| refuse(at));
        let (mut bytes, mut at) = (try_vec(vm, text.len() / 2)?, 0);
        bytes.write_spare(|room| if text.len().is_multiple_of(2) && read_hex(room, text) { text.len() / 2 } else { 0 });
        at += 2 * bytes.len();
        while let Some(&first) = text.get(at) {
            if !is_space(first) {
                bytes.push((digit(at)? << 4 | digit(at + 1)?) as u8);
                at += 1;
            }
            at += 1;
        }
        let plain = if cls.is_subtype(&BYTES) { bytes.into_py(vm)? } else { ByteArray::new(vm, bytes)?.into() };
        if plain.is_exactly(cls) { Ok(plain) } else { vm.call1(&cls.as_value(), &plain) }
    }

    /// Return a copy without the bytes in delete, and with the others looked up in a table of 256.
    #[signature = "($self, table, /, delete=b'')"]
    fn translate(this: Text, vm: &Vm, table: &Value, deleted: Option<&Value>) -> PyResult {
        let table: [u8; 256] = match table.non_none() {
            None => core::array::from_fn(|byte| byte as u8),
            Some(table) => (*vm.buffer(table)?)
                .try_into()
                .map_err(|_| error!(vm, ValueError, "translation table must be 256 characters long"))?,
        };
        let look_up = |&byte: &u8| table[usize::from(byte)];
        let Some(deleted) = deleted else {
            let is_same = this.iter().all(|byte| look_up(byte) == *byte);
            return if is_same { this.part(vm, &this) } else { this.mapped(vm, |byte| look_up(&byte)) };
        };
        let (mut bytes, mut keeps) = (try_vec(vm, this.len())?, [true; 256]);
        vm.buffer(deleted)?.iter().for_each(|&byte| keeps[usize::from(byte)] = false);
        bytes.extend(this.iter().filter(|&&byte| keeps[usize::from(byte)]).map(look_up));
        if bytes == *this { this.part(vm, &this) } else { this.same_type(vm, &bytes) }
    }

    /// Return a table for translate() that maps each byte of frm to the one at its place in to.
    #[staticmethod]
    #[signature = "(frm, to, /)"]
    fn maketrans(_cls: &Value, vm: &Vm, from: Buffer, to: Buffer) -> PyResult<Vec<u8>> {
        if from.len() != to.len() {
            return raise!(vm, ValueError, "maketrans arguments must have same length");
        }
        let mut table: Vec<u8> = (0..=255).collect();
        from.iter().zip(&*to).for_each(|(&from, &to)| table[usize::from(from)] = to);
        Ok(table)
    }
}
