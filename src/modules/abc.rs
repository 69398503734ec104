//! `_abc`: the registries and caches behind abstract base classes.

use crate::object::AddressHasher;
use crate::object::prelude::*;
use crate::object::weak::WeakRef;
use crate::types::method::is_abstract;
use crate::types::set::Set;
use crate::types::weakref::WEAK_REF;
use core::hash::BuildHasherDefault;
use hashbrown::HashMap;

pub static DEF: ModuleDef = ModuleDef {
    name: "_abc",
    doc: "The machinery of abstract base classes.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |_, _| Ok(()),
};

/// How many registrations there have been. Each may turn any "no" into a "yes".
static REGISTRATIONS: Global<Cell<u64>> = Global::new(Cell::new(0));

/// Classes, held weakly, by their addresses.
#[derive(Default)]
struct WeakSet(RefCell<HashMap<usize, Ref<WeakRef>, BuildHasherDefault<AddressHasher>>>);

impl WeakSet {
    #[inline]
    fn contains(&self, class: &Value) -> bool {
        self.0.borrow().get(&(class.id() as usize)).is_some_and(|reference| reference.upgrade().is_some())
    }

    fn add(&self, vm: &Vm, class: &Value) -> PyResult<()> {
        let (reference, mut members) = (WeakRef::new(vm, &WEAK_REF, class, None)?, self.0.borrow_mut());
        if members.len() == members.capacity() {
            members.retain(|_, reference| reference.upgrade().is_some());
            let room = members.len();
            members.reserve(room);
        }
        members.insert(class.id() as usize, reference);
        Ok(())
    }

    fn members(&self) -> Vec<Value> {
        self.0.borrow().values().filter_map(|reference| reference.upgrade()).collect()
    }

    fn references(&self, vm: &Vm) -> PyResult<Ref<Set>> {
        let set = Set::new(vm)?;
        self.members().iter().try_for_each(|class| set.add(vm, WeakRef::new(vm, &WEAK_REF, class, None)?.into()))?;
        Ok(set)
    }
}

payload! {
    #[derive(Default)]
    struct State(StateData) of STATE {
        registry: Plain<WeakSet>,
        subclasses: Plain<WeakSet>,
        others: Plain<WeakSet>,
        /// The number of registrations for which `others` holds.
        others_version: Cell<u64>,
    }
}

native_type! {
    /// What an abstract base class knows about other classes.
    static STATE: State = "_abc._abc_data" {}
}

fn state(vm: &Vm, class: &Value) -> PyResult<Ref<State>> {
    let own = class.downcast::<Type>().and_then(|class| class.lookup(name!("_abc_impl")));
    let state = own.map_or_else(|| vm.get_attribute(class, name!("_abc_impl")), Ok)?.into_ref::<State>();
    state.map_err(|_| error!(vm, TypeError, "_abc_impl is set to a wrong type"))
}

impl State {
    #[inline]
    fn known(&self, class: &Value) -> Option<bool> {
        let is_other = || self.others_version.get() == REGISTRATIONS.get() && self.others.contains(class);
        if self.subclasses.contains(class) { Some(true) } else { is_other().then_some(false) }
    }

    fn decide(&self, vm: &Vm, class: &Value, subclass: &Type) -> PyResult<bool> {
        let verdict = vm.call_method(class, name!("__subclasshook__"), &[subclass.to_value()])?;
        if !verdict.is_not_implemented() {
            let problem = "__subclasshook__ must return either False, True, or NotImplemented";
            return verdict.as_bool().ok_or_else(|| error!(vm, AssertionError, "{problem}"));
        }
        if class.downcast::<Type>().is_some_and(|class| subclass.is_subtype(class))
            || self.registry.contains(&subclass.as_value())
        {
            return Ok(true);
        }
        let any = |others: Vec<Value>| {
            others.iter().try_fold(false, |any, other| Ok(any || vm.is_subclass(&subclass.as_value(), other)?))
        };
        if any(self.registry.members())? {
            return Ok(true);
        }
        let derived = vm.call_method(class, name!("__subclasses__"), &[])?.into_ref::<List>();
        any(derived.map_err(|_| error!(vm, TypeError, "__subclasses__() must return a list"))?.to_vec(vm)?)
    }
}

fn abstract_methods(vm: &Vm, class: &Value) -> PyResult<Ref<Set>> {
    let mut names = Vec::new();
    let namespace = Dict::new(vm)?;
    namespace.update(vm, &vm.get_attribute(class, name!("__dict__"))?)?;
    for (name, value) in namespace.entries() {
        names.extend(is_abstract(vm, Some(value))?.then_some(name));
    }
    for base in vm.collect(&vm.get_attribute(class, name!("__bases__"))?)? {
        for name in vm
            .get_optional_attribute(&base, name!("__abstractmethods__"))?
            .map_or(Ok(Vec::new()), |names| vm.collect(&names))?
        {
            names
                .extend(is_abstract(vm, vm.get_optional_attribute(class, vm.attribute_name(&name)?)?)?.then_some(name));
        }
    }
    Set::frozen(vm, &names)
}

const PATTERNS: TypeFlags = TypeFlags::SEQUENCE.union(TypeFlags::MAPPING);

/// Makes a class and its subclasses match sequence or mapping patterns.
fn set_pattern(class: &Type, flag: TypeFlags) {
    if class.is_mutable() && class.flags() & PATTERNS != flag {
        class.set_flag(PATTERNS, false);
        class.set_flag(flag, true);
        class.subclasses().iter().for_each(|subclass| set_pattern(subclass, flag));
    }
}

functions! { FUNCTIONS:
    /// Set up a new abstract base class.
    #[signature = "(self, /)"]
    fn _abc_init(vm: &Vm, class: &Value) -> PyResult<()> {
        vm.set_attribute(class, name!("__abstractmethods__"), &abstract_methods(vm, class)?.into())?;
        let state = State::alloc(vm, StateData { others_version: REGISTRATIONS.clone(), ..StateData::default() })?;
        vm.set_attribute(class, name!("_abc_impl"), &state.into())?;
        let Some(class) = class.downcast::<Type>().filter(|class| class.is_mutable()) else { return Ok(()) };
        let Some(flags) = class.own_attribute(name!("__abc_tpflags__")) else { return Ok(()) };
        match flags.as_i64().unwrap_or(0) >> 5 & 3 {
            0 => {}
            3 => return raise!(vm, TypeError, "__abc_tpflags__ cannot be both Py_TPFLAGS_SEQUENCE and Py_TPFLAGS_MAPPING"),
            bits => set_pattern(class, if bits == 1 { TypeFlags::SEQUENCE } else { TypeFlags::MAPPING }),
        }
        class.store(vm, name!("__abc_tpflags__"), None).map(drop)
    }

    /// Declare a class to be a virtual subclass.
    #[signature = "(self, subclass, /)"]
    fn _abc_register(vm: &Vm, class: &Value, subclass: &Value) -> PyResult {
        let registered = subclass.downcast::<Type>().ok_or_else(|| error!(vm, TypeError, "Can only register classes"))?;
        if !vm.is_subclass(subclass, class)? {
            if vm.is_subclass(class, subclass)? {
                return raise!(vm, RuntimeError, "Refusing to create an inheritance cycle");
            }
            state(vm, class)?.registry.add(vm, subclass)?;
            REGISTRATIONS.update(|count| count + 1);
            class.downcast::<Type>().filter(|class| class.has_flag(PATTERNS)).inspect(|class| set_pattern(registered, class.flags() & PATTERNS));
        }
        Ok(subclass.clone())
    }

    /// Return whether an object is an instance, real or virtual.
    #[signature = "(self, instance, /)"]
    fn _abc_instancecheck(vm: &Vm, class: &Value, instance: &Value) -> PyResult {
        let (state, real, claimed) = (state(vm, class)?, instance.class().to_value(), vm.get_attribute(instance, name!("__class__"))?);
        if let Some(answer) = state.known(&claimed).filter(|&answer| answer || claimed.is(&real)) {
            return Ok(answer.into());
        }
        let check = |subclass| vm.call_method(class, name!("__subclasscheck__"), core::slice::from_ref(subclass));
        let answer = check(&claimed)?;
        if claimed.is(&real) || vm.is_true(&answer)? { Ok(answer) } else { check(&real) }
    }

    /// Return whether a class is a subclass, real or virtual.
    #[signature = "(self, subclass, /)"]
    fn _abc_subclasscheck(vm: &Vm, class: &Value, subclass: &Value) -> PyResult<bool> {
        let candidate = subclass.downcast::<Type>().ok_or_else(|| error!(vm, TypeError, "issubclass() arg 1 must be a class"))?;
        let state = state(vm, class)?;
        if let Some(answer) = state.known(subclass) {
            return Ok(answer);
        }
        if state.others_version.replace(REGISTRATIONS.get()) != REGISTRATIONS.get() {
            state.others.0.0.take();
        }
        let answer = state.decide(vm, class, candidate)?;
        if answer { &state.subclasses } else { &state.others }.add(vm, subclass).map(|()| answer)
    }

    /// Return a number that changes with each registration.
    fn get_cache_token(_vm: &Vm) -> u64 {
        REGISTRATIONS.get()
    }

    /// Return the registry, the two caches and the version of the second.
    #[signature = "(self, /)"]
    fn _get_dump(vm: &Vm, class: &Value) -> PyResult {
        let state = state(vm, class)?;
        (state.registry.references(vm), state.subclasses.references(vm), state.others.references(vm), state.others_version.get()).into_py(vm)
    }

    /// Forget the registered classes.
    #[signature = "(self, /)"]
    fn _reset_registry(vm: &Vm, class: &Value) -> PyResult<()> {
        state(vm, class).map(|state| drop(state.registry.0.0.take()))
    }

    /// Forget the cached answers.
    #[signature = "(self, /)"]
    fn _reset_caches(vm: &Vm, class: &Value) -> PyResult<()> {
        state(vm, class).map(|state| drop([state.subclasses.0.0.take(), state.others.0.0.take()]))
    }
}
