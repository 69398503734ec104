//! `_struct`: values to and from packed binary data.

mod layout;

use crate::object::prelude::*;
use crate::object::slots::self_iter;
use alloc::rc::Rc;
use layout::Layout;

pub static DEF: ModuleDef = ModuleDef {
    name: "_struct",
    doc: "Convert between Python values and packed binary data.",
    functions: &[FUNCTIONS],
    types: &[&STRUCT],
    init: |vm, module| module.add(vm, "error", error_class(vm)),
};

fn error_class(vm: &Vm) -> PyResult<&'static Type> {
    static CLASS: Lazy<Type> = Lazy::new();
    CLASS.get_or_try(|| Type::create(vm, "struct.error", &[&exc::Exception], ""))
}

#[cold]
fn fail(vm: &Vm, message: core::fmt::Arguments) -> Raised {
    error_class(vm).map_or_else(|raised| raised, |class| vm.error(class, message))
}

payload! {
    struct Struct(StructData) of STRUCT { format: Field<Ref<Str>>, layout: Plain<Field<Rc<Layout>>> }
}

payload! {
    struct Unpacker(UnpackerData) of UNPACKER { layout: Plain<Rc<Layout>>, buffer: RefCell<Option<Buffer>>, offset: Cell<usize> }
}

native_type! {
    /// A compiled struct format.
    static STRUCT: Struct = "_struct.Struct" {
        flags: BASE | WEAKREF,
        members: [Struct::METHODS],
    }
    static UNPACKER: Unpacker = "_struct.unpack_iterator" {
        members: [Unpacker::METHODS],
        slots: { iter: self_iter, next: Unpacker::next },
    }
}

impl Unpacker {
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        if self.__length_hint__(vm) == 0 {
            drop(self.buffer.take());
        }
        let offset = self.offset.replace(self.offset.get() + self.layout.size);
        self.buffer.borrow().as_ref().map(|buffer| self.layout.unpack(vm, &buffer[offset..]).into_py(vm)).transpose()
    }
}

methods! { impl Unpacker as METHODS:
    /// Return how many items remain.
    #[signature = "($self, /)"]
    fn __length_hint__(&self, _vm: &Vm) -> usize {
        self.buffer.borrow().as_ref().map_or(0, |buffer| (buffer.len() - self.offset.get()) / self.layout.size)
    }
}

/// Where `size` bytes start in a buffer, given an offset that may count from the end.
fn locate(vm: &Vm, offset: isize, size: usize, len: usize, is_packing: bool) -> PyResult<usize> {
    let (verb, lack) = if is_packing { ("pack", "no space") } else { ("unpack", "not enough data") };
    let start = if offset < 0 { len.checked_add_signed(offset) } else { Some(offset as usize) };
    Err(match start {
        _ if offset < 0 && size > offset.unsigned_abs() => {
            fail(vm, format_args!("{lack} to {verb} {size} bytes at offset {offset}"))
        }
        None => fail(vm, format_args!("offset {offset} out of range for {len}-byte buffer")),
        Some(start) if start + size <= len => return Ok(start),
        Some(start) => {
            let (function, needed) = (if is_packing { "pack_into" } else { "unpack_from" }, start + size);
            let purpose = format!("for {verb}ing {size} bytes at offset {start} (actual buffer size is {len})");
            fail(vm, format_args!("{function} requires a buffer of at least {needed} bytes {purpose}"))
        }
    })
}

fn check_count(vm: &Vm, layout: &Layout, values: &[Value], function: &str) -> PyResult<()> {
    match (layout.count, values.len()) {
        (wanted, given) if wanted == given => Ok(()),
        (wanted, given) => Err(fail(vm, format_args!("{function} expected {wanted} items for packing (got {given})"))),
    }
}

methods! { impl Struct as METHODS:
    /// Create a struct that has no format yet.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Struct>> {
        Struct::alloc_as(vm, cls, StructData { format: Str::empty().into(), layout: Plain::default() })
    }

    /// Compile a format.
    #[signature = "($self, /, format)"]
    fn __init__(&self, vm: &Vm, format: &Value) -> PyResult<()> {
        let bytes = match (format.downcast::<Str>(), format.downcast::<Bytes>()) {
            (Some(text), _) => vm.encode(text, "ascii", None)?,
            (_, Some(bytes)) => bytes.to_ref(),
            _ => return raise!(vm, TypeError, "Struct() argument 1 must be a str or bytes object, not {}", format.type_name()),
        };
        self.layout.set(Rc::new(Layout::parse(vm, bytes.as_bytes())?));
        self.format.set(Str::from_text(vm, bytes.as_bytes())?);
        Ok(())
    }

    /// Return the values packed into bytes.
    #[signature = "($self, /, *values)"]
    fn pack(&self, vm: &Vm, values: &[Value]) -> PyResult<Ref<Bytes>> {
        let (layout, mut packed) = (self.layout.get(), Ok(()));
        check_count(vm, &layout, values, "pack")?;
        let bytes = Bytes::build(vm, layout.size, |out| packed = layout.pack(vm, values, out));
        packed.and(bytes)
    }

    /// Pack values into a writable buffer, at an offset.
    #[signature = "($self, /, *args)"]
    fn pack_into(&self, vm: &Vm, args: &[Value]) -> PyResult<()> {
        let [target, offset, values @ ..] = args else {
            return Err(fail(vm, format_args!("pack_into expected {} argument", if args.is_empty() { "buffer" } else { "offset" })));
        };
        let layout = self.layout.get();
        check_count(vm, &layout, values, "pack_into")?;
        let Ok(buffer) = vm.buffer_with(target, BufferFlags::WRITABLE) else {
            return raise!(vm, TypeError, "argument must be read-write bytes-like object, not {}", target.type_name());
        };
        let start = locate(vm, vm.to_index(offset, &exc::IndexError)?, layout.size, buffer.len(), true)?;
        // A value may be the buffer itself, so the bytes are gathered apart.
        let mut packed = smallvec::SmallVec::<u8, 64>::new();
        packed.resize(layout.size, 0);
        layout.pack(vm, values, &mut packed)?;
        buffer.as_mut_bytes()[start..][..layout.size].copy_from_slice(&packed);
        Ok(())
    }

    /// Return the values in a buffer of exactly the struct's size.
    #[signature = "($self, buffer, /)"]
    fn unpack(&self, vm: &Vm, buffer: Buffer) -> PyResult<Ref<Tuple>> {
        match self.layout.get() {
            layout if layout.size == buffer.len() => layout.unpack(vm, &buffer),
            layout => Err(fail(vm, format_args!("unpack requires a buffer of {} bytes", layout.size))),
        }
    }

    /// Return the values at an offset in a buffer.
    #[signature = "($self, /, buffer, offset=0)"]
    fn unpack_from(&self, vm: &Vm, buffer: Buffer, offset: Option<isize>) -> PyResult<Ref<Tuple>> {
        let layout = self.layout.get();
        layout.unpack(vm, &buffer[locate(vm, offset.unwrap_or(0), layout.size, buffer.len(), false)?..])
    }

    /// Iterate over the values of each struct in a buffer.
    #[signature = "($self, buffer, /)"]
    fn iter_unpack(&self, vm: &Vm, buffer: Buffer) -> PyResult<Ref<Unpacker>> {
        let layout = Plain(self.layout.get());
        match buffer.len().checked_rem(layout.size) {
            None => Err(fail(vm, format_args!("cannot iteratively unpack with a struct of length 0"))),
            Some(0) => Unpacker::alloc(vm, UnpackerData { layout, buffer: RefCell::new(Some(buffer)), offset: Cell::new(0) }),
            Some(_) => Err(fail(vm, format_args!("iterative unpacking requires a buffer of a multiple of {} bytes", layout.size))),
        }
    }

    /// The format string.
    #[getter]
    fn py_format(&self, _vm: &Vm) -> Ref<Str> {
        self.format.get()
    }

    /// The size of the packed data, in bytes.
    #[getter]
    fn size(&self, _vm: &Vm) -> usize {
        self.layout.get().size
    }
}

fn cache(vm: &Vm) -> PyResult<&'static Dict> {
    static CACHE: Lazy<Dict> = Lazy::new();
    CACHE.get_or_try(|| Dict::new(vm))
}

/// The struct of a format, of which the last hundred or so are kept.
fn compiled(vm: &Vm, format: Option<&Value>) -> PyResult<Ref<Struct>> {
    let (cache, format) = (cache(vm)?, format.ok_or_else(|| error!(vm, TypeError, "missing format argument"))?);
    if let Some(Ok(known)) = cache.get(vm, format)?.map(Value::into_ref::<Struct>) {
        return Ok(known);
    }
    let new = Struct::__new__(&STRUCT, vm, Args::NONE)?;
    new.__init__(vm, format)?;
    if cache.len() >= 100 {
        cache.clear();
    }
    cache.set(vm, format, new.to_value()).map(|()| new)
}

functions! { FUNCTIONS:
    /// Return the size in bytes of a format's packed data.
    #[signature = "($module, format, /)"]
    fn calcsize(vm: &Vm, format: &Value) -> PyResult<usize> {
        Ok(compiled(vm, Some(format))?.size(vm))
    }

    /// Given a format and values, return them packed into bytes.
    #[signature = "($module, /, *args)"]
    fn pack(vm: &Vm, args: &[Value]) -> PyResult<Ref<Bytes>> {
        compiled(vm, args.first())?.pack(vm, &args[1..])
    }

    /// Given a format, a writable buffer, an offset and values, pack the values there.
    #[signature = "($module, /, *args)"]
    fn pack_into(vm: &Vm, args: &[Value]) -> PyResult<()> {
        compiled(vm, args.first())?.pack_into(vm, &args[1..])
    }

    /// Return the values in a buffer of exactly the format's size.
    #[signature = "($module, format, buffer, /)"]
    fn unpack(vm: &Vm, format: &Value, buffer: &Value) -> PyResult<Ref<Tuple>> {
        compiled(vm, Some(format))?.unpack(vm, vm.buffer(buffer)?)
    }

    /// Return the values at an offset in a buffer.
    #[signature = "($module, format, /, buffer, offset=0)"]
    fn unpack_from(vm: &Vm, format: &Value, buffer: Buffer, offset: Option<isize>) -> PyResult<Ref<Tuple>> {
        compiled(vm, Some(format))?.unpack_from(vm, buffer, offset)
    }

    /// Iterate over the values of each struct in a buffer.
    #[signature = "($module, format, buffer, /)"]
    fn iter_unpack(vm: &Vm, format: &Value, buffer: Buffer) -> PyResult<Ref<Unpacker>> {
        compiled(vm, Some(format))?.iter_unpack(vm, buffer)
    }

    /// Forget the compiled formats.
    #[signature = "($module, /)"]
    fn _clearcache(vm: &Vm) -> PyResult<()> {
        cache(vm).map(Dict::clear)
    }
}
