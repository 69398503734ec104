//! The slots of a class written in Python. Each calls a special method, unless that is a built-in type's own.

use crate::object::prelude::*;
use crate::object::slots::{SlotDef, define};
use crate::object::{Method, Slot, Step, attribute};
use crate::types::builtin::Builtin;
use crate::types::descriptor::MethodDescriptor;
use crate::types::memoryview;
use crate::types::slot_wrapper::{SlotWrapper, Target};

pub(super) fn is_special(name: &Str) -> bool {
    name.as_bytes().starts_with(b"__") && name.as_bytes().ends_with(b"__")
}

#[inline]
fn try_method(vm: &Vm, this: &Value, slot: Slot, index: usize, args: &[Borrowed]) -> PyResult<Option<Value>> {
    vm.call_special(this, slot.name(index), Borrowed::as_values(args))
}

#[inline]
fn method(vm: &Vm, this: &Value, slot: Slot, index: usize, args: &[Borrowed]) -> PyResult {
    try_method(vm, this, slot, index, args)?.ok_or_else(|| error!(vm, AttributeError, "{}", slot.name(index)))
}

/// `method`, for one that a class can refuse by setting it to `None`.
fn refusable(vm: &Vm, this: &Value, slot: Slot, args: &[Borrowed], refusal: &str) -> PyResult {
    match this.class().lookup(slot.name(0)).filter(|found| !found.is_none()) {
        Some(found) => Method::bind(vm, found, this)?.call(vm, this, Args::new(Borrowed::as_values(args))),
        None => raise!(vm, TypeError, "'{}' object is not {refusal}", this.type_name()),
    }
}

fn unary<const SLOT: usize>(this: &Value, vm: &Vm) -> PyResult {
    method(vm, this, Slot::ALL[SLOT], 0, &[])
}

/// Calls the first of a slot's two methods to set, and the second to delete.
fn store(vm: &Vm, this: &Value, slot: Slot, key: &Value, value: Option<&Value>) -> PyResult<()> {
    match value {
        // A class such as `Counter` overrides only deletion.
        Some(value)
            if slot == Slot::SetItem
                && let Some(dict) = this.downcast::<Dict>()
                && this.class().inherits_from(&DICT, slot.name(0)) =>
        {
            return dict.set(vm, key, value.clone());
        }
        Some(value) => method(vm, this, slot, 0, &[key.borrowed(), value.borrowed()]),
        None => method(vm, this, slot, 1, &[key.borrowed()]),
    }
    .map(drop)
}

fn operand_method(vm: &Vm, this: &Value, slot: Slot, index: usize, other: &Value) -> PyResult {
    Ok(try_method(vm, this, slot, index, &[other.borrowed()])?.unwrap_or(Value::NOT_IMPLEMENTED))
}

fn compare(this: &Value, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
    let method = this.class().lookup(Slot::Compare.name(op as usize)).map(|found| Method::bind(vm, found, this));
    // A method that can't be bound counts as missing.
    match method.and_then(|method| method.inspect_err(|_| vm.clear_exception()).ok()) {
        Some(method) => method.call(vm, this, Args::new(core::slice::from_ref(other))),
        None => Ok(Value::NOT_IMPLEMENTED),
    }
}

fn in_place<const SLOT: usize>(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    method(vm, a, Slot::ALL[SLOT], 0, &[b.borrowed()])
}

fn binary<const SLOT: usize>(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    operator(vm, Slot::ALL[SLOT], a, b)
}

/// Tries the left operand's method and the right one's reflection, as far as either is written in Python.
#[inline(never)]
fn operator(vm: &Vm, slot: Slot, a: &Value, b: &Value) -> PyResult {
    let dispatches = |value: &Value| dispatcher(slot).is_some_and(|def| value.class().has_slot_def(def));
    let reflects = !a.class().is(b.class()) && dispatches(b);
    let goes_first =
        reflects && dispatches(a) && b.is_a(a.class()) && !b.class().inherits_from(a.class(), slot.name(1));
    let attempts = [(goes_first, b, 1, a), (dispatches(a), a, 0, b), (reflects && !goes_first, b, 1, a)];
    for (_, this, index, other) in attempts.into_iter().filter(|attempt| attempt.0) {
        let result = operand_method(vm, this, slot, index, other)?;
        if !result.is_not_implemented() {
            return Ok(result);
        }
    }
    Ok(Value::NOT_IMPLEMENTED)
}

fn power_with_modulus(vm: &Vm, a: &Value, b: &Value, modulus: &Value) -> PyResult {
    match dispatcher(Slot::PowMod).is_some_and(|def| a.class().has_slot_def(def)) {
        true => method(vm, a, Slot::PowMod, 0, &[b.borrowed(), modulus.borrowed()]),
        false => Ok(Value::NOT_IMPLEMENTED),
    }
}

fn get_attribute(this: &Value, vm: &Vm, name: &Str) -> PyResult {
    let (class, args) = (this.class(), [name.as_value()]);
    let Some(fallback) = class.lookup(Slot::GetAttr.name(1)) else { return method(vm, this, Slot::GetAttr, 0, &args) };
    let found = match class.inherits_from(&OBJECT, Slot::GetAttr.name(0)) {
        true => attribute::generic_find(this, vm, name),
        false => method(vm, this, Slot::GetAttr, 0, &args).map(Some),
    };
    match vm.catch(found, &exc::AttributeError)?.flatten() {
        Some(value) => Ok(value),
        None => Method::bind(vm, fallback, this)?.call(vm, this, Args::new(Borrowed::as_values(&args))),
    }
}

fn call(this: &Value, vm: &Vm, args: Args) -> PyResult {
    let _depth = vm.recurse(" while calling a Python object")?;
    Method::bind(vm, this.class().lookup(Slot::Call.name(0)).into(), this)?.call(vm, this, args)
}

fn get_descriptor(this: &Value, vm: &Vm, object: Option<&Value>, class: Option<&Value>) -> PyResult {
    let (Some(get), none) = (this.class().lookup(Slot::DescrGet.name(0)), Value::NONE) else { return Ok(this.clone()) };
    vm.call(
        &get,
        Borrowed::as_values(&[this.borrowed(), object.unwrap_or(&none).borrowed(), class.unwrap_or(&none).borrowed()]),
    )
}

fn hash(this: &Value, vm: &Vm) -> PyResult<i64> {
    match method(vm, this, Slot::Hash, 0, &[])? {
        result if !result.is_int() => raise!(vm, TypeError, "__hash__ method should return an integer"),
        result => result.as_i64().map_or_else(|| vm.hash(&vm.index(&result)?), |hash| Ok(hash - i64::from(hash == -1))),
    }
}

fn truth(this: &Value, vm: &Vm) -> PyResult<bool> {
    let result = method(vm, this, Slot::Bool, 0, &[])?;
    result
        .as_bool()
        .ok_or_else(|| error!(vm, TypeError, "__bool__ should return bool, returned {}", result.type_name()))
}

fn length(this: &Value, vm: &Vm) -> PyResult<usize> {
    let length = vm.index(&method(vm, this, Slot::Len, 0, &[])?)?;
    if length.int_view().is_some_and(|length| length.negative) {
        return raise!(vm, ValueError, "__len__() should return >= 0");
    }
    Ok(vm.to_index(&length, &exc::OverflowError)? as usize)
}

fn finalize(this: &Value, vm: &Vm) -> PyResult<()> {
    let Some(found) = this.class().lookup(Slot::Finalize.name(0)) else { return Ok(()) };
    let method = Method::bind(vm, found, this)?;
    if method.call(vm, this, Args::NONE).is_err() {
        vm.write_unraisable(None, Some(&method.callable));
    }
    Ok(())
}

/// The slot's function in a class that defines its special method. Sequence operators have none: numeric ones serve.
#[inline]
fn dispatcher(slot: Slot) -> Option<SlotDef> {
    macro_rules! dispatchers {
        ($($function:ident: $($slot:ident $key:ident)*;)*) => {
            &[
                define::finalize(finalize),
                define::call(call),
                define::getattr(get_attribute),
                define::setattr(|this, vm, name, value| store(vm, this, Slot::SetAttr, &name.as_value(), value)),
                define::descr_get(get_descriptor),
                define::descr_set(|this, vm, object, value| store(vm, this, Slot::DescrSet, object, value)),
                define::hash(hash),
                define::compare(compare),
                define::iter(|this, vm| refusable(vm, this, Slot::Iter, &[], "iterable")),
                define::next(|this, vm| method(vm, this, Slot::Next, 0, &[]).map(|item| Step::new(Some(item)))),
                define::bool(truth),
                define::len(length),
                define::getitem(|this, vm, key| method(vm, this, Slot::GetItem, 0, &[key.borrowed()])),
                define::setitem(|this, vm, key, value| store(vm, this, Slot::SetItem, key, value)),
                define::contains(|this, vm, item| vm.is_true(&refusable(vm, this, Slot::Contains, &[item.borrowed()], "a container")?)),
                define::buffer(memoryview::borrow_from_python),
                define::pow_mod(power_with_modulus),
                $($(define::$key($function::<{ Slot::$slot as usize }>),)*)*
            ]
        };
    }
    static TABLE: [Option<SlotDef>; Slot::COUNT] = SlotDef::by_slot(dispatchers! {
        unary: Repr repr Str str Index index Int int Float float Neg neg Pos pos Abs abs Invert invert
            Await awaitable AsyncIter aiter AsyncNext anext;
        binary: Add add And and FloorDiv floordiv LeftShift lshift MatMul matmul Mul mul Mod rem Or or Pow pow
            RightShift rshift Sub sub TrueDiv truediv Xor xor DivMod divmod;
        in_place: InplaceAdd iadd InplaceAnd iand InplaceFloorDiv ifloordiv InplaceLeftShift ilshift
            InplaceMatMul imatmul InplaceMul imul InplaceMod irem InplaceOr ior InplacePow ipow
            InplaceRightShift irshift InplaceSub isub InplaceTrueDiv itruediv InplaceXor ixor;
    });
    TABLE[slot as usize]
}

impl Type {
    /// The built-in type whose own special method of this name it is, if this class may use that type's slot.
    fn builtin_provider(&self, found: &Value, name: &Str) -> Option<Ref<Type>> {
        let wrapper = found.exact::<SlotWrapper>().map(|wrapper| &wrapper.base);
        let descriptor = wrapper.or(found.exact::<MethodDescriptor>().map(|method| &method.base))?;
        (descriptor.name.is(name) && self.is_subtype(&descriptor.owner)).then(|| descriptor.owner.clone())
    }

    fn update_slot(&self, slot: Slot) {
        let mut provider: Option<Ref<Type>> = None;
        for name in (0..slot.names().len()).map(|index| slot.name(index)) {
            // The class is still changing, so a cached answer would be thrown away.
            let Some(found) = self.find_in_mro(|class| class.own_attribute(name)) else { continue };
            let agrees = |owner: &Ref<Type>| provider.as_ref().is_none_or(|earlier| earlier.shares_slot(owner, slot));
            match (self.builtin_provider(&found, name).filter(agrees), dispatcher(slot)) {
                // A built-in may have the method without the slot, and then only the method will do.
                (Some(owner), _) if owner.slot(slot).is_some() || found.exact::<SlotWrapper>().is_some() => {
                    provider = Some(owner)
                }
                (_, Some(def)) if !(slot == Slot::Hash && found.is_none()) => return self.fill_slot(def),
                _ => return self.inherit_slot(slot, None),
            }
        }
        self.inherit_slot(slot, provider.as_deref());
    }

    fn update_constructors(&self) {
        let new = self.lookup(name!("__new__"));
        let is_native = new.as_ref().and_then(Value::exact::<Builtin>).is_some_and(|new| new.is_constructor);
        // The base that gives instances their layout must make them, whichever built-in comes first in the MRO.
        self.native_new.set(self.builtin_base().native_new.get().filter(|_| is_native));
        let init = self.lookup(name!("__init__"));
        let init = init.as_ref().and_then(Value::exact::<SlotWrapper>).filter(|init| self.is_subtype(&init.base.owner));
        self.native_init.set(init.and_then(|init| if let Target::Init(def) = *init.target { Some(def) } else { None }));
    }

    pub(super) fn update_slots_named(&self, name: &Str) {
        match name.as_bytes() {
            b"__new__" | b"__init__" => self.update_constructors(),
            name => Slot::named(name).for_each(|slot| self.update_slot(slot)),
        }
    }

    /// `update_all_slots`, for a new class that has inherited its slots from one of several bases.
    pub(super) fn update_disputed_slots(&self, bases: &Tuple) {
        let is_disputed =
            |slot| bases.items().iter().filter_map(Value::downcast::<Type>).any(|base| !self.shares_slot(base, slot));
        Slot::ALL.iter().filter(|&&slot| is_disputed(slot)).for_each(|&slot| self.update_slot(slot));
        self.update_constructors();
    }

    pub(super) fn update_all_slots(&self) {
        Slot::ALL.iter().for_each(|&slot| self.update_slot(slot));
        self.update_constructors();
    }

    /// `update_all_slots`, for a new class whose MRO is itself and then its base's.
    pub(super) fn inherit_slots(&self, base: &Type, namespace: &Dict) {
        Slot::ALL.iter().for_each(|&slot| self.inherit_slot(slot, Some(base)));
        self.native_new.set(base.native_new.get());
        self.native_init.set(base.native_init.get());
        for (name, _) in namespace.entries() {
            name.downcast::<Str>().filter(|name| is_special(name)).inspect(|name| self.update_slots_named(name));
        }
    }
}
