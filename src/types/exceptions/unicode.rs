//! The errors of encoding, decoding and translating, which share one payload.

use super::ExceptionData;
use crate::object::prelude::*;

exception_with!(UnicodeError(UnicodeErrorData) of UnicodeEncodeError { encoding, object, reason } and {
    start: Cell<isize>, end: Cell<isize>
});

impl UnicodeError {
    fn is_kind(&self, class: &Type) -> bool {
        self.class().is_subtype(class)
    }

    pub(super) fn str(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        if self.object.get().is_none() {
            return Ok(Str::empty());
        }
        let (reason, encoding) = (vm.str(&self.reason.get())?, vm.str(&self.encoding.get())?);
        let (object, start, end) = (self.object.get(), self.start.get(), self.end.get());
        let only = usize::try_from(start).ok().filter(|_| end.checked_sub(start) == Some(1));
        let is_decoding = self.is_kind(&exc::UnicodeDecodeError);
        let unit = only.and_then(|index| match is_decoding {
            true => object.downcast::<Bytes>()?.as_bytes().get(index).map(|byte| format!("byte {byte:#04x}")),
            false => object.downcast::<Str>()?.code_point_at(index).map(|code| match code {
                ..0x100 => format!("character '\\x{code:02x}'"),
                0x100..0x1_0000 => format!("character '\\u{code:04x}'"),
                _ => format!("character '\\U{code:08x}'"),
            }),
        });
        let units = if is_decoding { "bytes" } else { "characters" };
        let what = match unit {
            Some(unit) => format!("{unit} in position {start}"),
            None => format!("{units} in position {start}-{}", end.wrapping_sub(1)),
        };
        if self.is_kind(&exc::UnicodeTranslateError) {
            return Str::format(vm, format_args!("can't translate {what}: {reason}"));
        }
        let verb = if is_decoding { "decode" } else { "encode" };
        Str::format(vm, format_args!("'{encoding}' codec can't {verb} {what}: {reason}"))
    }
}

fn set_position(vm: &Vm, position: &Cell<isize>, value: Option<&Value>) -> PyResult<()> {
    match value {
        None => raise!(vm, TypeError, "can't delete numeric/char attribute"),
        Some(value) if !value.is_int() => raise!(vm, TypeError, "an integer is required"),
        Some(value) => vm.to_isize(value).map(|value| position.set(value)),
    }
}

methods! { impl UnicodeError as METHODS:
    /// Store what could not be converted, where, and why.
    #[signature = "($self, /, *args, **kwargs)"]
    fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        self.base().__init__(vm, args)?;
        let (first, given) = (usize::from(!self.is_kind(&exc::UnicodeTranslateError)), args.values.len());
        let Some([object, start, end, reason]) = args.values.get(first..) else {
            return raise!(vm, TypeError, "function takes exactly {} arguments ({given} given)", first + 4);
        };
        let is_decoding = self.is_kind(&exc::UnicodeDecodeError);
        for index in [0, if is_decoding { 0 } else { first }, first + 3] {
            if args.values[index].downcast::<Str>().is_none() {
                return raise!(vm, TypeError, "argument {} must be str, not {}", index + 1, args.values[index].type_name());
            }
        }
        self.start.set(vm.to_isize(start)?);
        self.end.set(vm.to_isize(end)?);
        let is_other_buffer = is_decoding && object.downcast::<Bytes>().is_none();
        self.object.set(if is_other_buffer { vm.buffer(object)?.as_bytes().into_py(vm)? } else { object.clone() });
        self.encoding.set(args.values[..first].first().cloned().into());
        self.reason.set(reason.clone());
        Ok(())
    }

    #[getter]
    fn py_start(&self, _vm: &Vm) -> isize {
        self.start.get()
    }

    #[setter = "start"]
    fn set_start(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        set_position(vm, &self.start, value)
    }

    #[getter]
    fn py_end(&self, _vm: &Vm) -> isize {
        self.end.get()
    }

    #[setter = "end"]
    fn set_end(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        set_position(vm, &self.end, value)
    }
}
