//! A `struct` format, parsed, and how values go in and out of it.

use super::fail;
use crate::object::prelude::*;
use crate::types::bytearray::BYTEARRAY;
use crate::types::scalar::{Kind, Scalar};

#[derive(Clone, Copy)]
enum Shape {
    /// This many of a scalar.
    Scalars(Scalar, usize),
    /// `s`, with its size.
    Padded(usize),
    /// `p`, with its size.
    Counted(usize),
}

#[derive(Default)]
pub struct Layout {
    runs: Vec<(usize, Shape)>,
    pub size: usize,
    /// How many values it holds.
    pub count: usize,
    is_native: bool,
}

impl Layout {
    pub fn parse(vm: &Vm, format: &[u8]) -> PyResult<Layout> {
        if format.contains(&0) {
            return Err(fail(vm, format_args!("embedded null character")));
        }
        let (order, mut rest) = match format {
            [order @ (b'@' | b'=' | b'<' | b'>' | b'!'), rest @ ..] => (*order, rest),
            _ => (b'@', format),
        };
        let mut layout = Layout { is_native: order == b'@', ..Layout::default() };
        let too_long = || fail(vm, format_args!("total struct size too long"));
        while let Some(&first) = rest.first() {
            let digits =
                rest.split_off(..rest.iter().take_while(|byte| byte.is_ascii_digit()).count()).unwrap_or_default();
            let count =
                digits.iter().try_fold(0isize, |n, digit| n.checked_mul(10)?.checked_add((digit - b'0').into()));
            let count = if digits.is_empty() { 1 } else { count.ok_or_else(too_long)? as usize };
            let code = *rest
                .split_off_first()
                .ok_or_else(|| fail(vm, format_args!("repeat count given without format specifier")))?;
            let (shape, size) = match code {
                _ if crate::types::text::is_space(first) => continue,
                b'x' => (None, 1),
                b's' => (Some(Shape::Padded(count)), 1),
                b'p' => (Some(Shape::Counted(count)), 1),
                _ => {
                    let scalar = Scalar::native(code).filter(|_| layout.is_native || !b"nNP".contains(&code));
                    let mut scalar = scalar.ok_or_else(|| fail(vm, format_args!("bad char in struct format")))?;
                    scalar.big_endian = matches!(order, b'>' | b'!');
                    if layout.is_native {
                        layout.size = layout.size.next_multiple_of(scalar.size());
                    } else if code | 0x20 == b'l' {
                        scalar.size = 4;
                    }
                    (Some(Shape::Scalars(scalar, count)), scalar.size())
                }
            };
            if let Some(shape) = shape {
                layout.runs.try_push(vm, (layout.size, shape))?;
                layout.count += if let Shape::Scalars(..) = shape { count } else { 1 };
            }
            let end = count.checked_mul(size).and_then(|size| size.checked_add(layout.size));
            layout.size = end.filter(|&end| end <= isize::MAX as usize).ok_or_else(too_long)?;
        }
        Ok(layout)
    }

    /// The values in bytes of the right size.
    pub fn unpack(&self, vm: &Vm, bytes: &[u8]) -> PyResult<Ref<Tuple>> {
        let (mut run, mut index) = (0, 0);
        Tuple::from_fn(vm, self.count, |_| {
            loop {
                let (offset, shape) = self.runs[run];
                if let Shape::Scalars(scalar, count) = shape
                    && index < count
                {
                    index += 1;
                    return scalar.read(vm, &bytes[offset + (index - 1) * scalar.size()..]);
                }
                (run, index) = (run + 1, 0);
                match shape {
                    Shape::Scalars(..) => {}
                    Shape::Padded(size) | Shape::Counted(size @ 0) => return bytes[offset..][..size].into_py(vm),
                    Shape::Counted(size) => {
                        return bytes[offset + 1..][..usize::from(bytes[offset]).min(size - 1)].into_py(vm);
                    }
                }
            }
        })
    }

    /// Writes the right number of values over bytes of the right size.
    pub fn pack(&self, vm: &Vm, mut values: &[Value], out: &mut [u8]) -> PyResult<()> {
        out.fill(0);
        for &(offset, shape) in &self.runs {
            let (size, prefix) = match shape {
                Shape::Padded(size) => (size, 0),
                Shape::Counted(size) => (size, size.min(1)),
                Shape::Scalars(scalar, count) => {
                    for (index, value) in values.split_off(..count).unwrap_or_default().iter().enumerate() {
                        scalar.store(self.bits(vm, scalar, value)?, &mut out[offset + index * scalar.size()..]);
                    }
                    continue;
                }
            };
            let Some(value) = values.split_off_first().filter(|value| value.is_a(&BYTES) || value.is_a(&BYTEARRAY))
            else {
                let code = if let Shape::Padded(_) = shape { 's' } else { 'p' };
                return Err(fail(vm, format_args!("argument for '{code}' must be a bytes object")));
            };
            let bytes = vm.buffer(value)?;
            let len = bytes.len().min(size - prefix);
            out[offset + prefix..][..len].copy_from_slice(&bytes[..len]);
            out[offset..][..prefix].fill(len.min(255) as u8);
        }
        Ok(())
    }

    #[inline]
    fn bits(&self, vm: &Vm, scalar: Scalar, value: &Value) -> PyResult<u64> {
        let overflows = |bits: u64| {
            let is_single = scalar.code == b'f' && !self.is_native;
            is_single && f32::from_bits(bits as u32).is_infinite() && vm.to_f64(value).is_ok_and(f64::is_finite)
        };
        match scalar.bits_of(vm, value) {
            Ok(Some(bits)) if !overflows(bits) => Ok(bits),
            failure => Err(explain(vm, scalar, value, failure.err())),
        }
    }
}

/// Why a value does not go in a scalar.
#[cold]
fn explain(vm: &Vm, scalar: Scalar, value: &Value, raised: Option<Raised>) -> Raised {
    let code = char::from(scalar.code);
    match (scalar.kind, raised) {
        (Kind::Byte, _) => fail(vm, format_args!("char format requires a bytes object of length 1")),
        (Kind::Float, Some(_)) => fail(vm, format_args!("required argument is not a float")),
        (Kind::Float, None) if value.is_int() => fail(vm, format_args!("int too large to convert")),
        (Kind::Float, None) => error!(vm, OverflowError, "float too large to pack with {code} format"),
        (Kind::Signed | Kind::Unsigned, Some(_)) if !vm.is_index(value) => {
            fail(vm, format_args!("required argument is not an integer"))
        }
        (_, Some(raised)) => raised,
        _ if code == 'P' => fail(vm, format_args!("int too large to convert")),
        _ => fail(vm, format_args!("'{code}' format requires {} <= number <= {}", scalar.range().0, scalar.range().1)),
    }
}
