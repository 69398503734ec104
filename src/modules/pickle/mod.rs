//! `_pickle`.

mod classes;
mod dump;
mod input;
mod load;
mod opcode;
mod reduce;

use crate::object::prelude::*;
use crate::types::memoryview::MemoryView;
use crate::types::str::Name;
use classes::{PICKLER, Pickler, UNPICKLER, Unpickler};

pub static DEF: ModuleDef = ModuleDef {
    name: "_pickle",
    doc: "The pickler and the unpickler behind the pickle module.",
    functions: &[FUNCTIONS],
    types: &[&PICKLER, &UNPICKLER, &PICKLE_BUFFER],
    init: |vm, module| (0..ERRORS.len()).try_for_each(|index| module.add(vm, ERRORS[index], error_class(vm, index))),
};

const ERRORS: [&str; 3] = ["PickleError", "PicklingError", "UnpicklingError"];

fn error_class(vm: &Vm, index: usize) -> PyResult<&'static Type> {
    static CLASSES: [Lazy<Type>; 3] = [const { Lazy::new() }; 3];
    CLASSES[index].get_or_try(|| {
        Type::create(
            vm,
            &format!("_pickle.{}", ERRORS[index]),
            &[if index == 0 { &exc::Exception } else { error_class(vm, 0)? }],
            "",
        )
    })
}

#[cold]
fn cannot_dump<T>(vm: &Vm, message: &str) -> PyResult<T> {
    Err(vm.error(error_class(vm, 1)?, format_args!("{message}")))
}

#[cold]
fn cannot_load<T>(vm: &Vm, message: &str) -> PyResult<T> {
    Err(vm.error(error_class(vm, 2)?, format_args!("{message}")))
}

/// Follows a dotted name, and gives the last two objects on the way.
fn follow(vm: &Vm, start: &Value, path: &Str) -> PyResult<Option<(Value, Value)>> {
    let (mut parent, mut found) = (Value::NONE, start.clone());
    for name in path.as_bytes().split(|&byte| byte == b'.') {
        let Some(next) = vm.get_optional_attribute(&found, &*Str::intern(vm, name)?)? else { return Ok(None) };
        parent = core::mem::replace(&mut found, next);
    }
    Ok(Some((parent, found)))
}

fn is_local(path: &Str) -> bool {
    path.as_bytes().split(|&byte| byte == b'.').any(|name| name == b"<locals>")
}

/// A module and a name as the other major version of Python has them. `direction` is "" or "REVERSE_".
fn translate(vm: &Vm, direction: &str, module: Value, name: Value) -> PyResult<(Value, Value)> {
    let table = |kind| vm.import_attribute("_compat_pickle", &format!("{direction}{kind}_MAPPING"));
    let renamed = vm.get_optional_item(&table("NAME")?, &(&module, &name).into_py(vm)?)?;
    match renamed.as_ref().and_then(Value::downcast::<Tuple>).map(Tuple::items) {
        Some([module, name]) => Ok((module.clone(), name.clone())),
        _ => Ok((vm.get_optional_item(&table("IMPORT")?, &module)?.unwrap_or(module), name)),
    }
}

payload! {
    struct PickleBuffer(PickleBufferData) of PICKLE_BUFFER { view: Field<Option<Ref<MemoryView>>> }
}

native_type! {
    /// A buffer that may be pickled out of band.
    static PICKLE_BUFFER: PickleBuffer = "pickle.PickleBuffer" {
        flags: WEAKREF,
        members: [PickleBuffer::METHODS],
        slots: { buffer: |this: &PickleBuffer, vm: &Vm, flags| vm.buffer_with(this.view(vm)?.loan(vm)?.buffer.owner(), flags) },
    }
}

impl PickleBuffer {
    fn view(&self, vm: &Vm) -> PyResult<Ref<MemoryView>> {
        self.view.get().ok_or_else(|| error!(vm, ValueError, "operation forbidden on released PickleBuffer object"))
    }
}

methods! { impl PickleBuffer as METHODS:
    /// Wrap a bytes-like object.
    #[signature = "($type, buffer, /)"]
    fn __new__(_cls: &Type, vm: &Vm, object: &Value) -> PyResult<Ref<PickleBuffer>> {
        let view = MemoryView::of(vm, vm.buffer_with(object, BufferFlags::FULL_RO)?)?;
        PickleBuffer::alloc(vm, PickleBufferData { view: Some(view).into() })
    }

    /// Return a flat view of the bytes.
    #[signature = "($self, /)"]
    fn raw(&self, vm: &Vm) -> PyResult<Ref<MemoryView>> {
        if !self.view(vm)?.geometry.is_contiguous() {
            return raise!(vm, BufferError, "cannot extract raw buffer from non-contiguous buffer");
        }
        MemoryView::of(vm, vm.buffer(&self.as_value())?)
    }

    /// Let go of the buffer.
    #[signature = "($self, /)"]
    fn release(&self, _vm: &Vm) {
        self.view.set(None);
    }
}

functions! { FUNCTIONS:
    /// Write a pickle of an object to a file.
    #[signature = "($module, /, obj, file, protocol=None, *, fix_imports=True, buffer_callback=None)"]
    fn py_dump(vm: &Vm, object: &Value, file: &Value, protocol: Option<i64>, fix: Option<bool>, callback: Option<Value>) -> PyResult<()> {
        let pickler = Pickler::__new__(&PICKLER, vm, Args::NONE)?;
        pickler.__init__(vm, file, protocol, fix, callback)?;
        pickler.dump(vm, object)
    }

    /// Return a pickle of an object.
    #[signature = "($module, /, obj, protocol=None, *, fix_imports=True, buffer_callback=None)"]
    fn dumps(vm: &Vm, object: &Value, protocol: Option<i64>, fix: Option<bool>, callback: Option<Value>) -> PyResult<Vec<u8>> {
        let pickler = Pickler::__new__(&PICKLER, vm, Args::NONE)?;
        pickler.configure(vm, protocol, fix, callback)?;
        dump::run(vm, &pickler, object)
    }

    /// Read a pickled object from a file.
    #[signature = "($module, /, file, *, fix_imports=True, encoding='ASCII', errors='strict', buffers=())"]
    fn py_load(vm: &Vm, file: &Value, fix: Option<bool>, encoding: Option<Name>, errors: Option<Name>, buffers: Option<&Value>) -> PyResult {
        let unpickler = Unpickler::__new__(&UNPICKLER, vm, Args::NONE)?;
        unpickler.__init__(vm, file, fix, encoding, errors, buffers)?;
        unpickler.load(vm)
    }

    /// Read a pickled object from bytes.
    #[signature = "($module, data, /, *, fix_imports=True, encoding='ASCII', errors='strict', buffers=())"]
    fn loads(vm: &Vm, data: Buffer, fix: Option<bool>, encoding: Option<Name>, errors: Option<Name>, buffers: Option<&Value>) -> PyResult {
        let unpickler = Unpickler::__new__(&UNPICKLER, vm, Args::NONE)?;
        unpickler.configure(vm, fix, encoding, errors, buffers)?;
        load::run(vm, &unpickler, input::Input::new(vm, data, None))
    }
}
