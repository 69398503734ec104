//! The special methods of built-in types, such as `int.__add__`, which call their slots.

use super::descriptor::{Descriptor, DescriptorData};
use super::memoryview;
use crate::object::Slot;
use crate::object::prelude::*;

#[derive(Clone, Copy)]
pub enum Target {
    /// A slot, by one of its names.
    Slot(Slot, usize),
    Init(&'static NativeDef),
}

payload! {
    pub struct SlotWrapper(SlotWrapperData): DescriptorData of WRAPPER_DESCRIPTOR {
        pub base: DescriptorData,
        pub target: Plain<Target>,
    }
}

payload! { pub struct MethodWrapper(MethodWrapperData) of METHOD_WRAPPER { wrapper: Ref<SlotWrapper>, receiver: Value } }

native_type! {
    pub static WRAPPER_DESCRIPTOR: SlotWrapper = "wrapper_descriptor" {
        flags: METHOD,
        members: [Descriptor::METHODS, SlotWrapper::METHODS],
        slots: { descr_get: SlotWrapper::bind, call: SlotWrapper::call, repr: Descriptor::repr },
    }

    pub static METHOD_WRAPPER: MethodWrapper = "method-wrapper" {
        members: [MethodWrapper::METHODS],
        slots: {
            call: MethodWrapper::call,
            repr: MethodWrapper::repr,
            compare: MethodWrapper::compare,
            hash: MethodWrapper::hash,
        },
    }
}

/// How many arguments a special method takes after its receiver, and their names.
fn parameters(slot: Slot, index: usize) -> (usize, usize, &'static str) {
    match (slot, index) {
        (Slot::Call, _) => (0, usize::MAX, "($self, /, *args, **kwargs)"),
        (Slot::GetAttr, _) | (Slot::SetAttr, 1) => (1, 1, "($self, name, /)"),
        (Slot::SetAttr, _) => (2, 2, "($self, name, value, /)"),
        (Slot::DescrGet, _) => (1, 2, "($self, instance, owner=None, /)"),
        (Slot::DescrSet, 0) => (2, 2, "($self, instance, value, /)"),
        (Slot::DescrSet, _) => (1, 1, "($self, instance, /)"),
        (Slot::SetItem, 0) => (2, 2, "($self, key, value, /)"),
        (Slot::SetItem | Slot::GetItem | Slot::Contains, _) => (1, 1, "($self, key, /)"),
        (Slot::Pow | Slot::PowMod | Slot::InplacePow, _) => (1, 2, "($self, value, mod=None, /)"),
        (Slot::Buffer, _) => (1, 1, "($self, flags, /)"),
        (Slot::Finalize | Slot::Hash | Slot::Next | Slot::Bool | Slot::Len, _) => (0, 0, "($self, /)"),
        _ if slot.is_unary() => (0, 0, "($self, /)"),
        _ => (1, 1, "($self, value, /)"),
    }
}

/// What calls a special method.
fn expression(slot: Slot, index: usize) -> String {
    let operator = |base: Slot| BinaryOp::ALL.get((slot as usize).wrapping_sub(base as usize)).map(|op| op.symbol());
    let infix = |symbol: &str| if index == 0 { format!("self {symbol} value") } else { format!("value {symbol} self") };
    let text = match slot {
        Slot::Compare => return format!("self {} value", CompareOp::ALL[index].symbol()),
        Slot::Concat => return infix("+"),
        Slot::Repeat => return infix("*"),
        _ if let Some(symbol) = operator(Slot::Add) => return infix(symbol),
        _ if let Some(symbol) = operator(Slot::InplaceAdd) => return format!("self {symbol}= value"),
        Slot::InplaceConcat => "self += value",
        Slot::InplaceRepeat => "self *= value",
        Slot::DivMod => ["divmod(self, value)", "divmod(value, self)"][index],
        Slot::Call => "self(*args, **kwargs)",
        Slot::GetAttr => "getattr(self, name)",
        Slot::SetAttr => ["setattr(self, name, value)", "delattr(self, name)"][index],
        Slot::GetItem => "self[key]",
        Slot::SetItem => ["self[key] = value", "del self[key]"][index],
        Slot::Contains => "key in self",
        Slot::DescrGet => "reading the attribute that this describes",
        Slot::DescrSet => {
            ["setting the attribute that this describes", "deleting the attribute that this describes"][index]
        }
        Slot::Finalize => "what happens just before the object is freed",
        Slot::Buffer => "memoryview(self)",
        Slot::Await => "await self",
        Slot::Index => "operator.index(self)",
        Slot::Neg => "-self",
        Slot::Pos => "+self",
        Slot::Invert => "~self",
        _ => return format!("{}(self)", slot.names()[index].trim_matches('_')),
    };
    text.into()
}

/// Refuses to go around the `__setattr__` of a built-in type, which may guard the object's consistency.
fn check_setter(vm: &Vm, owner: &Type, object: &Value, name: &Str) -> PyResult<()> {
    let builtin = core::iter::successors(Some(object.class().to_ref()), |class| class.base_class())
        .find(|class| class.spec.is_some());
    match builtin.is_some_and(|builtin| builtin.shares_slot(owner, Slot::SetAttr)) {
        true => Ok(()),
        false => raise!(vm, TypeError, "can't apply this {name} to {} object", object.type_name()),
    }
}

impl SlotWrapper {
    pub fn new(vm: &Vm, base: DescriptorData, target: Target) -> PyResult {
        Ok(SlotWrapper::alloc(vm, SlotWrapperData { base, target: Plain(target) })?.into())
    }

    fn bind(&self, vm: &Vm, object: Option<&Value>, _: Option<&Value>) -> PyResult {
        let Some(object) = object else { return Ok(self.to_value()) };
        self.base.check(vm, object)?;
        Ok(MethodWrapper::alloc(vm, MethodWrapperData { wrapper: self.to_ref(), receiver: object.clone() })?.into())
    }

    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        let (receiver, args) = self.base.receiver(vm, args)?;
        if !receiver.is_a(&self.base.owner) {
            let (name, owner, class) = (&self.base.name, self.base.owner.display_name(), receiver.type_name());
            return raise!(vm, TypeError, "descriptor '{name}' requires a '{owner}' object but received a '{class}'");
        }
        self.call_on(vm, receiver, args)
    }

    fn call_on(&self, vm: &Vm, this: &Value, args: Args) -> PyResult {
        let (slot, index) = match *self.target {
            Target::Init(def) => return def.call(this, vm, args),
            Target::Slot(slot, index) => (slot, index),
        };
        let (min, max, _) = parameters(slot, index);
        match args.values.len() {
            _ if slot == Slot::Call => {}
            _ if args.names.is_some() => {
                return raise!(vm, TypeError, "wrapper {}() takes no keyword arguments", self.base.name);
            }
            given if min == max && given != min => {
                return raise!(
                    vm,
                    TypeError,
                    "expected {min} argument{}, got {given}",
                    if min == 1 { "" } else { "s" }
                );
            }
            _ => drop(args.between(vm, "", min, max)?),
        }
        self.run_slot(vm, slot, index, this, args).unwrap_or(Ok(Value::NOT_IMPLEMENTED))
    }

    fn run_slot(&self, vm: &Vm, slot: Slot, index: usize, this: &Value, args: Args) -> Option<PyResult> {
        let (owner, first, second) = (&*self.base.owner, args.values.first().unwrap_or(this), args.values.get(1));
        let (left, right) = if index == 0 { (this, first) } else { (first, this) };
        Some(match slot {
            Slot::Finalize => owner.finalize_slot()?(this, vm).into_py(vm),
            Slot::Call => owner.call_slot()?(this, vm, args),
            Slot::GetAttr => {
                let get = owner.getattr_slot()?;
                vm.attribute_name(first).and_then(|name| get(this, vm, name))
            }
            Slot::SetAttr => {
                let set = owner.setattr_slot()?;
                let name = check_setter(vm, owner, this, &self.base.name).and_then(|()| vm.attribute_name(first));
                name.and_then(|name| set(this, vm, name, second)).into_py(vm)
            }
            Slot::DescrGet => match (first.non_none(), second.and_then(Value::non_none)) {
                (None, None) => raise!(vm, TypeError, "__get__(None, None) is invalid"),
                (object, class) => owner.descr_get_slot()?(this, vm, object, class),
            },
            Slot::DescrSet => owner.descr_set_slot()?(this, vm, first, second).into_py(vm),
            Slot::Hash => owner.hash_slot()?(this, vm).into_py(vm),
            Slot::Compare => owner.compare_slot()?(this, vm, first, CompareOp::ALL[index]),
            Slot::Next => owner.next_slot()?(this, vm)
                .and_then(|step| step.item().ok_or_else(|| vm.raise_new(&exc::StopIteration, &[]))),
            Slot::Bool => owner.bool_slot()?(this, vm).into_py(vm),
            Slot::Len => owner.len_slot()?(this, vm).into_py(vm),
            Slot::GetItem => owner.getitem_slot()?(this, vm, first),
            Slot::SetItem => owner.setitem_slot()?(this, vm, first, second).into_py(vm),
            Slot::Contains => owner.contains_slot()?(this, vm, first).into_py(vm),
            Slot::Buffer => memoryview::from_slot(vm, this, owner.buffer_slot()?, first).into_py(vm),
            Slot::Concat => owner.concat_slot()?(this, vm, first),
            Slot::InplaceConcat => owner.inplace_concat_slot()?(this, vm, first),
            Slot::Repeat | Slot::InplaceRepeat => {
                let repeat = if slot == Slot::Repeat { owner.repeat_slot() } else { owner.inplace_repeat_slot() }?;
                vm.to_index(first, &exc::OverflowError).and_then(|times| repeat(this, vm, times))
            }
            _ if slot.is_unary() => owner.unary_slot(slot)?(this, vm),
            _ => match second.and_then(Value::non_none) {
                Some(modulus) => owner.pow_mod_slot()?(vm, left, right, modulus),
                None => owner.binary_slot(slot)?(vm, left, right),
            },
        })
    }
}

methods! { impl SlotWrapper as METHODS:
    #[getter]
    fn __doc__(&self, _vm: &Vm) -> String {
        match *self.target {
            Target::Init(def) => def.doc.into(),
            Target::Slot(slot, index) => format!("Implement {}.", expression(slot, index)),
        }
    }

    #[getter]
    fn __text_signature__(&self, _vm: &Vm) -> &'static str {
        match *self.target {
            Target::Init(_) => parameters(Slot::Call, 0).2,
            Target::Slot(slot, index) => parameters(slot, index).2,
        }
    }
}

impl MethodWrapper {
    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        self.wrapper.call_on(vm, &self.receiver, args)
    }

    fn repr(&self, _: &Vm) -> String {
        let (name, class) = (&self.wrapper.base.name, self.receiver.type_name());
        format!("<method-wrapper '{name}' of {class} object at {:#x}>", self.receiver.id())
    }

    fn compare(&self, _: &Vm, other: &Value, op: CompareOp) -> Value {
        let same = |other: &MethodWrapper| self.wrapper.is(&other.wrapper) && self.receiver.is(&other.receiver);
        Value::from_equality(other.downcast::<MethodWrapper>().map(same), op)
    }

    fn hash(&self, _: &Vm) -> i64 {
        (self.receiver.identity_hash() ^ self.wrapper.as_value().identity_hash()) & i64::MAX
    }
}

methods! { impl MethodWrapper as METHODS:
    /// Tell pickle how to find it.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (vm.import_attribute("builtins", "getattr"), (&self.receiver, &self.wrapper.base.name)).into_py(vm)
    }

    #[getter]
    fn __self__(&self, _vm: &Vm) -> &Value {
        &self.receiver
    }

    #[getter]
    fn __name__(&self, _vm: &Vm) -> &Str {
        &self.wrapper.base.name
    }

    #[getter]
    fn __qualname__(&self, vm: &Vm) -> String {
        self.wrapper.base().__qualname__(vm)
    }

    #[getter]
    fn __objclass__(&self, _vm: &Vm) -> &Type {
        &self.wrapper.base.owner
    }

    #[getter]
    fn __doc__(&self, vm: &Vm) -> String {
        self.wrapper.__doc__(vm)
    }

    #[getter]
    fn __text_signature__(&self, vm: &Vm) -> &'static str {
        self.wrapper.__text_signature__(vm)
    }
}
