//! Pickling arrays as bytes, with a number that says how another machine should read them.

use super::{ARRAY, Array, scalar_of};
use crate::object::prelude::*;
use crate::types::scalar::Scalar;
use crate::types::str::Character;

/// The type code of each numbered format. After the first two, odd numbers are big-endian.
const FORMATS: &[u8; 18] = b"BbHHhhIIiiLLllffdd";
const ENCODINGS: [&str; 4] = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"];

fn format_of(scalar: Scalar) -> usize {
    let is_same =
        |&code: &u8| Scalar::native(code).is_some_and(|known| (known.kind, known.size) == (scalar.kind, scalar.size));
    FORMATS.iter().position(is_same).filter(|_| scalar.code != b'u').unwrap_or(FORMATS.len() + 2)
}

methods! { impl Array as PICKLING:
    /// Return how to rebuild the array under a pickle protocol.
    #[signature = "($self, value, /)"]
    fn __reduce_ex__(&self, vm: &Vm, protocol: &Value) -> PyResult {
        let Some(protocol) = protocol.as_i64() else { return raise!(vm, TypeError, "__reduce_ex__ argument should be an integer") };
        let (class, state) = (self.class().to_value(), vm.get_optional_attribute(&self.as_value(), name!("__dict__"))?);
        if protocol < 3 {
            return (class, (self.typecode(vm), self.tolist(vm)), state).into_py(vm);
        }
        let args = (class, self.typecode(vm), format_of(*self.scalar), self.tobytes(vm));
        (vm.import_attribute("array", "_array_reconstructor"), args, state).into_py(vm)
    }
}

functions! { pub FUNCTIONS:
    /// Rebuild a pickled array.
    #[signature = "($module, arraytype, typecode, mformat_code, items, /)"]
    fn _array_reconstructor(vm: &Vm, class: &Value, code: Character, format: i32, items: &Value) -> PyResult<Ref<Array>> {
        let Some(class) = class.downcast::<Type>() else {
            return raise!(vm, TypeError, "first argument must be a type object, not {}", class.type_name());
        };
        if !class.is_subtype(&ARRAY) {
            return raise!(vm, TypeError, "{} is not a subtype of array.array", class.display_name());
        }
        let Some(mut scalar) = scalar_of(code.0) else { return raise!(vm, ValueError, "second argument must be a valid type code") };
        let format @ ..22 = format as usize else {
            return raise!(vm, ValueError, "third argument must be a valid machine format code.");
        };
        let Some(bytes) = items.downcast::<Bytes>().map(Bytes::as_bytes) else {
            return raise!(vm, TypeError, "fourth argument should be bytes, not {}", items.type_name());
        };
        let initial = match FORMATS.get(format).and_then(|&code| Scalar::native(code)) {
            _ if format == format_of(scalar) => items.clone(),
            None => vm.decode(bytes, ENCODINGS[format - FORMATS.len()], Some("surrogatepass"))?.into(),
            Some(stored) if bytes.len() % stored.size() != 0 => return raise!(vm, ValueError, "string length is not a multiple of itemsize"),
            Some(stored) => {
                scalar = if format < 14 { stored } else { scalar };
                let stored = Scalar { big_endian: format % 2 == 1, ..stored };
                bytes.chunks(stored.size()).map(|item| stored.read(vm, item)).collect::<PyResult<Vec<_>>>().into_py(vm)?
            }
        };
        let array = Array::create(vm, class, scalar, b"")?;
        array.initialize(vm, &initial).map(|()| array)
    }
}
