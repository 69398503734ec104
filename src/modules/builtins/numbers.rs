//! The built-in functions on numbers and characters.

use crate::object::Slot;
use crate::object::prelude::*;

fn in_base(vm: &Vm, number: &Value, base: u32) -> PyResult<Ref<Str>> {
    crate::types::int::text::to_str(vm, &vm.index(number)?, base)
}

functions! { pub FUNCTIONS:
    /// Return the magnitude of a number.
    #[signature = "($module, x, /)"]
    fn abs(vm: &Vm, number: &Value) -> PyResult {
        vm.unary(Slot::Abs, number)
    }

    /// Return the quotient and the remainder.
    #[signature = "($module, x, y, /)"]
    fn divmod(vm: &Vm, dividend: &Value, divisor: &Value) -> PyResult {
        vm.divmod(dividend, divisor)
    }

    /// Return base ** exp, modulo mod if that is given.
    #[signature = "($module, /, base, exp, mod=None)"]
    fn pow(vm: &Vm, base: &Value, exponent: &Value, modulus: Option<&Value>) -> PyResult {
        vm.power(base, exponent, modulus.unwrap_or(&Value::NONE))
    }

    /// Round to a number of decimal places, or to an integer. Halves go to the even neighbour.
    #[signature = "($module, /, number, ndigits=None)"]
    fn round(vm: &Vm, number: &Value, digits: Option<Value>) -> PyResult {
        vm.call_special(number, name!("__round__"), digits.as_slice())?
            .ok_or_else(|| error!(vm, TypeError, "type {} doesn't define __round__ method", number.type_name()))
    }

    #[doc = "Return an integer's literal in binary.\n\n>>> bin(10)\n'0b1010'"]
    #[signature = "($module, number, /)"]
    fn bin(vm: &Vm, number: &Value) -> PyResult<Ref<Str>> {
        in_base(vm, number, 2)
    }

    #[doc = "Return an integer's literal in octal.\n\n>>> oct(493)\n'0o755'"]
    #[signature = "($module, number, /)"]
    fn oct(vm: &Vm, number: &Value) -> PyResult<Ref<Str>> {
        in_base(vm, number, 8)
    }

    #[doc = "Return an integer's literal in hexadecimal.\n\n>>> hex(255)\n'0xff'"]
    #[signature = "($module, number, /)"]
    fn hex(vm: &Vm, number: &Value) -> PyResult<Ref<Str>> {
        in_base(vm, number, 16)
    }

    /// Return the character with this code point.
    #[signature = "($module, i, /)"]
    fn chr(vm: &Vm, code: i32) -> PyResult<Ref<Str>> {
        match code {
            0..0x11_0000 => Str::from_code_point(vm, code as u32),
            _ => raise!(vm, ValueError, "chr() arg not in range(0x110000)"),
        }
    }

    /// Return the code point of a character.
    #[signature = "($module, c, /)"]
    fn ord(vm: &Vm, character: &Value) -> PyResult<u32> {
        let (length, first) = if let Some(text) = character.downcast::<Str>() {
            (text.len(), text.code_points().next())
        } else if character.is_a(&BYTES) || character.is_a(&crate::types::bytearray::BYTEARRAY) {
            let bytes = vm.buffer(character)?;
            (bytes.as_bytes().len(), bytes.as_bytes().first().map(|&byte| byte.into()))
        } else {
            return raise!(vm, TypeError, "ord() expected string of length 1, but {} found", character.type_name());
        };
        first.filter(|_| length == 1).ok_or_else(|| error!(vm, TypeError, "ord() expected a character, but string of length {length} found"))
    }
}
