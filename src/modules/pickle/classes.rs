//! `Pickler` and `Unpickler`: their settings, and the memos that last from one pickle to the next.

use super::input::{File, Input};
use super::opcode::HIGHEST_PROTOCOL;
use super::{cannot_dump, cannot_load, dump, follow, is_local, load, translate};
use crate::object::prelude::*;
use crate::types::str::Name;
use hashbrown::HashMap;

/// Objects by their number in a pickle, and numbers by the identity of their objects.
#[derive(Default, Clone)]
pub struct Memo {
    dense: Vec<Value>,
    /// Numbers that did not come in order.
    sparse: HashMap<usize, Value>,
    pub numbers: HashMap<u64, usize>,
}

impl Trace for Memo {
    fn trace(&self, visitor: &mut Visitor) {
        self.dense.iter().chain(self.sparse.values()).for_each(|value| visitor.visit(value));
    }

    fn cleared() -> Option<Memo> {
        Some(Memo::default())
    }
}

impl Memo {
    pub fn count(&self) -> usize {
        self.dense.len() + self.sparse.len()
    }

    /// Makes room for a small pickle, to be written or read.
    pub fn prepare(&mut self, is_writing: bool) {
        self.dense.reserve(64usize.saturating_sub(self.dense.len()));
        if is_writing && self.numbers.is_empty() {
            self.numbers.reserve(56);
        }
    }

    /// Lets every object be found by its identity.
    pub fn index(&mut self, vm: &Vm) -> PyResult<()> {
        self.numbers.try_reserve(self.dense.len()).map_err(|_| vm.memory_error())?;
        self.numbers.extend(self.dense.iter().map(Value::id).zip(0..));
        Ok(())
    }

    #[inline]
    pub fn get(&self, number: usize) -> Option<Value> {
        self.dense.get(number).or_else(|| self.sparse.get(&number)).cloned()
    }

    /// Gives back what had the number before, to be dropped once the memo is no longer borrowed.
    #[inline(always)]
    pub fn put(&mut self, vm: &Vm, number: usize, value: Value) -> PyResult<Option<Value>> {
        let is_next = number == self.dense.len() && self.sparse.is_empty();
        match self.dense.get_mut(number) {
            Some(slot) => Ok(Some(core::mem::replace(slot, value))),
            None if is_next => self.dense.try_push(vm, value).map(|()| None),
            None => Ok(self.sparse.insert(number, value)),
        }
    }

    fn to_dict(&self, vm: &Vm, by_identity: bool) -> PyResult<Ref<Dict>> {
        let dict = Dict::new(vm)?;
        for (number, value) in
            self.dense.iter().enumerate().chain(self.sparse.iter().map(|(&number, value)| (number, value)))
        {
            match by_identity {
                true => dict.set(vm, &value.id().into(), (number, value).into_py(vm)?)?,
                false => dict.set(vm, &number.into(), value.clone())?,
            }
        }
        Ok(dict)
    }

    fn from_value(vm: &Vm, source: Option<&Value>, owner: &str) -> PyResult<Memo> {
        let source = source.ok_or_else(|| error!(vm, TypeError, "attribute deletion is not supported"))?;
        if let Some(proxy) = source.downcast::<MemoProxy>() {
            return Ok(proxy.memo.borrow().clone());
        }
        let refuse = || {
            error!(
                vm,
                TypeError,
                "'memo' attribute must be a {owner}MemoProxy object or dict, not {}",
                source.type_name()
            )
        };
        let mut memo = Memo::default();
        for (key, entry) in source.downcast::<Dict>().ok_or_else(refuse)?.entries() {
            let (number, value) = match entry.downcast::<Tuple>().map(Tuple::items) {
                _ if owner == "Unpickler" => (&key, &entry),
                Some([number, value]) => (number, value),
                _ => return raise!(vm, TypeError, "'memo' values must be 2-item tuples"),
            };
            let number = match number.is_int().then(|| vm.to_isize(number)).transpose()? {
                None => return raise!(vm, TypeError, "memo key must be integers"),
                Some(..0) => return raise!(vm, ValueError, "memo key must be positive integers."),
                Some(number) => number as usize,
            };
            memo.numbers.insert(value.id(), number);
            memo.put(vm, number, value.clone())?;
        }
        Ok(memo)
    }
}

payload! {
    pub struct MemoProxy(MemoProxyData) of PICKLER_MEMO { pub memo: RefCell<Memo> }
}

payload! {
    pub struct Pickler(PicklerData) of PICKLER {
        pub memo: Ref<MemoProxy>,
        pub write: Field<Option<Value>>,
        pub protocol: Cell<u8>,
        pub fixes_imports: Cell<bool>,
        pub is_fast: Cell<bool>,
        pub buffer_callback: Field<Option<Value>>,
        pub dispatch_table: Field<Option<Value>>,
        persistent_id: Field<Option<Value>>,
    }
}

payload! {
    pub struct Unpickler(UnpicklerData) of UNPICKLER {
        pub memo: Ref<MemoProxy>,
        file: Field<Option<Value>>,
        pub protocol: Cell<u8>,
        fixes_imports: Cell<bool>,
        /// The encoding and the error handler for Python 2's strings.
        pub decoding: Field<(String, String)>,
        pub buffers: Field<Option<Value>>,
        persistent_load: Field<Option<Value>>,
    }
}

native_type! {
    /// Writes pickles to a binary file.
    pub static PICKLER: Pickler = "_pickle.Pickler" { flags: BASE, members: [Pickler::METHODS], }
    /// Reads pickles from a binary file.
    pub static UNPICKLER: Unpickler = "_pickle.Unpickler" { flags: BASE, members: [Unpickler::METHODS], }
    static PICKLER_MEMO: MemoProxy = "_pickle.PicklerMemoProxy" { flags: UNHASHABLE, members: [MemoProxy::METHODS], }
    static UNPICKLER_MEMO: MemoProxy = "_pickle.UnpicklerMemoProxy" { flags: UNHASHABLE, members: [MemoProxy::METHODS], }
}

methods! { impl MemoProxy as METHODS:
    /// Forget every object.
    #[signature = "($self, /)"]
    fn clear(&self, _vm: &Vm) {
        drop(self.memo.take());
    }

    /// Return the memo as a dict.
    #[signature = "($self, /)"]
    fn copy(&self, vm: &Vm) -> PyResult<Ref<Dict>> {
        self.memo.borrow().to_dict(vm, self.is_exact())
    }

    /// Return how to rebuild the memo as a dict.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (&DICT, (self.copy(vm),)).into_py(vm)
    }
}

fn hook(vm: &Vm, value: Option<Value>, name: &str) -> PyResult<Option<Value>> {
    match value {
        None => raise!(vm, TypeError, "attribute deletion is not supported"),
        Some(value) if !vm.is_callable(&value) => {
            raise!(vm, TypeError, "{name} must be a callable taking one argument")
        }
        value => Ok(value),
    }
}

impl Pickler {
    pub fn configure(
        &self,
        vm: &Vm,
        protocol: Option<i64>,
        fix: Option<bool>,
        callback: Option<Value>,
    ) -> PyResult<()> {
        self.protocol.set(match protocol.unwrap_or(4) {
            ..0 => HIGHEST_PROTOCOL,
            protocol if protocol <= HIGHEST_PROTOCOL.into() => protocol as u8,
            _ => return raise!(vm, ValueError, "pickle protocol must be <= {HIGHEST_PROTOCOL}"),
        });
        if callback.is_some() && self.protocol.get() < 5 {
            return raise!(vm, ValueError, "buffer_callback needs protocol >= 5");
        }
        self.fixes_imports.set(fix != Some(false) && self.protocol.get() < 3);
        self.buffer_callback.set(callback);
        Ok(())
    }
}

methods! { impl Pickler as METHODS:
    /// Create a pickler that has no file yet.
    #[signature = "($type, *args, **kwargs)"]
    pub fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Pickler>> {
        let data = PicklerData {
            memo: MemoProxy::alloc(vm, MemoProxyData { memo: RefCell::default() })?,
            write: Field::none(),
            protocol: Cell::new(0),
            fixes_imports: Cell::new(false),
            is_fast: Cell::new(false),
            buffer_callback: Field::none(),
            dispatch_table: Field::none(),
            persistent_id: Field::none(),
        };
        Pickler::alloc_as(vm, cls, data)
    }

    /// Set the file and the protocol.
    #[signature = "($self, /, file, protocol=None, fix_imports=True, buffer_callback=None)"]
    pub fn __init__(&self, vm: &Vm, file: &Value, protocol: Option<i64>, fix: Option<bool>, callback: Option<Value>) -> PyResult<()> {
        self.configure(vm, protocol, fix, callback)?;
        let write = vm.get_optional_attribute(file, name!("write"))?;
        self.write.set(Some(write.ok_or_else(|| error!(vm, TypeError, "file must have a 'write' attribute"))?));
        self.clear_memo(vm);
        Ok(())
    }

    /// Write a pickle of an object.
    #[signature = "($self, obj, /)"]
    pub fn dump(&self, vm: &Vm, object: &Value) -> PyResult<()> {
        match self.write.get() {
            Some(write) => vm.call1(&write, &dump::run(vm, self, object).into_py(vm)?).map(drop),
            None => cannot_dump(vm, &format!("Pickler.__init__() was not called by {}.__init__()", self.class().display_name())),
        }
    }

    /// Forget which objects have been written.
    #[signature = "($self, /)"]
    fn clear_memo(&self, vm: &Vm) {
        self.memo.clear(vm);
    }

    #[getter]
    fn py_memo(&self, _vm: &Vm) -> Value {
        self.memo.to_value()
    }

    #[setter = "memo"]
    fn set_memo(&self, vm: &Vm, source: Option<&Value>) -> PyResult<()> {
        Memo::from_value(vm, source, "Pickler").map(|memo| drop(self.memo.memo.replace(memo)))
    }

    #[getter]
    fn bin(&self, _vm: &Vm) -> u8 {
        self.protocol.get().min(1)
    }

    #[getter]
    fn fast(&self, _vm: &Vm) -> u8 {
        self.is_fast.get().into()
    }

    #[setter = "fast"]
    fn set_fast(&self, _vm: &Vm, is_fast: i32) {
        self.is_fast.set(is_fast != 0);
    }

    #[getter]
    fn py_dispatch_table(&self, vm: &Vm) -> PyResult {
        self.dispatch_table.get().ok_or_else(|| vm.no_attribute(&self.as_value(), name!("dispatch_table")))
    }

    #[setter = "dispatch_table"]
    fn set_dispatch_table(&self, _vm: &Vm, table: Option<Value>) {
        self.dispatch_table.set(table);
    }

    #[getter]
    fn py_persistent_id(&self, vm: &Vm) -> PyResult {
        self.persistent_id.get().ok_or_else(|| error!(vm, AttributeError, "persistent_id"))
    }

    #[setter = "persistent_id"]
    fn set_persistent_id(&self, vm: &Vm, function: Option<Value>) -> PyResult<()> {
        hook(vm, function, "persistent_id").map(|function| self.persistent_id.set(function))
    }
}

impl Unpickler {
    pub fn configure(
        &self,
        vm: &Vm,
        fix: Option<bool>,
        encoding: Option<Name>,
        errors: Option<Name>,
        buffers: Option<&Value>,
    ) -> PyResult<()> {
        self.fixes_imports.set(fix != Some(false));
        self.decoding
            .set((encoding.map_or("ASCII", |name| name.0).into(), errors.map_or("strict", |name| name.0).into()));
        self.buffers.set(buffers.and_then(Value::non_none).map(|buffers| vm.iter(buffers)).transpose()?);
        Ok(())
    }
}

methods! { impl Unpickler as METHODS:
    /// Create an unpickler that has no file yet.
    #[signature = "($type, *args, **kwargs)"]
    pub fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Unpickler>> {
        let data = UnpicklerData {
            memo: MemoProxy::alloc_as(vm, &UNPICKLER_MEMO, MemoProxyData { memo: RefCell::default() })?,
            file: Field::none(),
            protocol: Cell::new(0),
            fixes_imports: Cell::new(true),
            decoding: Field::default(),
            buffers: Field::none(),
            persistent_load: Field::none(),
        };
        Unpickler::alloc_as(vm, cls, data)
    }

    /// Set the file, and how to read what Python 2 wrote.
    #[signature = "($self, /, file, *, fix_imports=True, encoding='ASCII', errors='strict', buffers=())"]
    pub fn __init__(&self, vm: &Vm, file: &Value, fix: Option<bool>, encoding: Option<Name>, errors: Option<Name>, buffers: Option<&Value>) -> PyResult<()> {
        File::of(vm, file)?;
        self.file.set(Some(file.clone()));
        self.memo.clear(vm);
        self.configure(vm, fix, encoding, errors, buffers)
    }

    /// Read the next pickled object.
    #[signature = "($self, /)"]
    pub fn load(&self, vm: &Vm) -> PyResult {
        match self.file.get() {
            Some(file) => load::run(vm, self, Input::new(vm, Buffer::of_text(name!("")), Some(File::of(vm, &file)?))),
            None => cannot_load(vm, &format!("Unpickler.__init__() was not called by {}.__init__()", self.class().display_name())),
        }
    }

    /// Import a module, and return the class or function in it that a pickle names.
    #[signature = "($self, module_name, global_name, /)"]
    fn find_class(&self, vm: &Vm, module: Value, name: Value) -> PyResult {
        vm.audit("pickle.find_class", || (&module, &name))?;
        let is_old = self.protocol.get() < 3 && self.fixes_imports.get();
        let (module, name) = if is_old { translate(vm, "", module, name)? } else { (module, name) };
        let module = module.downcast::<Str>().ok_or_else(|| error!(vm, TypeError, "module name must be a string"))?;
        let (module, path) = (vm.import(module.to_utf8(vm)?)?, vm.attribute_name(&name)?);
        let found = match self.protocol.get() {
            _ if is_local(path) => None,
            4.. => follow(vm, &module, path)?.map(|(_, found)| found),
            _ => vm.get_optional_attribute(&module, path)?,
        };
        let kind = if is_local(path) { "local attribute" } else { "attribute" };
        found.map_or_else(|| raise!(vm, AttributeError, "Can't get {kind} {} on {}", vm.repr(&name)?, vm.repr(&module)?), Ok)
    }

    #[getter]
    fn py_memo(&self, _vm: &Vm) -> Value {
        self.memo.to_value()
    }

    #[setter = "memo"]
    fn set_memo(&self, vm: &Vm, source: Option<&Value>) -> PyResult<()> {
        Memo::from_value(vm, source, "Unpickler").map(|memo| drop(self.memo.memo.replace(memo)))
    }

    #[getter]
    fn py_persistent_load(&self, vm: &Vm) -> PyResult {
        self.persistent_load.get().ok_or_else(|| error!(vm, AttributeError, "persistent_load"))
    }

    #[setter = "persistent_load"]
    fn set_persistent_load(&self, vm: &Vm, function: Option<Value>) -> PyResult<()> {
        hook(vm, function, "persistent_load").map(|function| self.persistent_load.set(function))
    }
}
