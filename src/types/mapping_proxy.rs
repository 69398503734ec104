//! `mappingproxy`: a read-only view of a mapping.

use crate::object::prelude::*;

payload! { pub struct MappingProxy(MappingProxyData) of MAPPING_PROXY { pub mapping: Value } }

native_type! {
    /// A read-only view of a mapping.
    pub static MAPPING_PROXY: MappingProxy = "mappingproxy" {
        flags: MAPPING,
        members: [MappingProxy::METHODS, super::sequence::GENERIC],
        slots: {
            repr: |proxy: &MappingProxy, vm| super::sequence::join_reprs(vm, "mappingproxy(", [proxy.mapping.clone()], ")"),
            str: |proxy: &MappingProxy, vm: &Vm| vm.str(&proxy.mapping),
            hash: |proxy: &MappingProxy, vm: &Vm| vm.hash(&proxy.mapping),
            compare: |proxy: &MappingProxy, vm: &Vm, other, op| vm.compare(&proxy.mapping, other, op),
            iter: |proxy: &MappingProxy, vm: &Vm| vm.iter(proxy.inner(vm)?),
            len: |proxy: &MappingProxy, vm: &Vm| vm.len(proxy.inner(vm)?),
            getitem: |proxy: &MappingProxy, vm: &Vm, key| vm.get_item(proxy.inner(vm)?, key),
            contains: |proxy: &MappingProxy, vm: &Vm, key| vm.contains(proxy.inner(vm)?, key),
            or: |vm: &Vm, a, b| vm.binary(BinaryOp::Or, unwrap(vm, a)?, unwrap(vm, b)?),
            ior: |vm: &Vm, _, _| -> PyResult { raise!(vm, TypeError, "'|=' is not supported by mappingproxy; use '|' instead") },
        },
    }
}

fn unwrap<'a>(vm: &Vm, value: &'a Value) -> PyResult<&'a Value> {
    value.exact::<MappingProxy>().map_or(Ok(value), |proxy| proxy.inner(vm))
}

impl MappingProxy {
    pub fn new(vm: &Vm, mapping: Value) -> PyResult<Ref<MappingProxy>> {
        MappingProxy::alloc(vm, MappingProxyData { mapping })
    }

    /// The mapping, which may be another proxy, and so on to any depth.
    fn inner(&self, vm: &Vm) -> PyResult<&Value> {
        vm.check_stack().map(|()| &self.mapping)
    }
}

methods! { impl MappingProxy as METHODS:
    /// Wrap a mapping.
    #[signature = "($type, /, mapping)"]
    fn __new__(_cls: &Type, vm: &Vm, mapping: Value) -> PyResult<Ref<MappingProxy>> {
        if !vm.is_mapping(&mapping) || mapping.is_a(&LIST) || mapping.is_a(&TUPLE) {
            return raise!(vm, TypeError, "mappingproxy() argument must be a mapping, not {}", mapping.type_name());
        }
        MappingProxy::new(vm, mapping)
    }

    /// Return the value of a key, or the default if there is none.
    #[signature = "($self, key, default=None, /)"]
    fn get(&self, vm: &Vm, key: Value, default: Option<Value>) -> PyResult {
        vm.call_method(self.inner(vm)?, name!("get"), &[key, default.into()])
    }

    /// Return a view of the keys.
    #[signature = "($self, /)"]
    fn keys(&self, vm: &Vm) -> PyResult {
        vm.call_method(self.inner(vm)?, name!("keys"), &[])
    }

    /// Return a view of the values.
    #[signature = "($self, /)"]
    fn values(&self, vm: &Vm) -> PyResult {
        vm.call_method(self.inner(vm)?, name!("values"), &[])
    }

    /// Return a view of the pairs of key and value.
    #[signature = "($self, /)"]
    fn items(&self, vm: &Vm) -> PyResult {
        vm.call_method(self.inner(vm)?, name!("items"), &[])
    }

    /// Return a copy of the mapping.
    #[signature = "($self, /)"]
    fn copy(&self, vm: &Vm) -> PyResult {
        vm.call_method(self.inner(vm)?, name!("copy"), &[])
    }

    /// Return an iterator from the last key to the first.
    #[signature = "($self, /)"]
    fn __reversed__(&self, vm: &Vm) -> PyResult {
        vm.call_method(self.inner(vm)?, name!("__reversed__"), &[])
    }
}
