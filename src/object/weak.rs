//! Weak references. A table maps each weakly referenced object to its list of references, so that
//! other objects pay only one header bit.

use super::prelude::*;
use super::{Flags, Header};
use crate::types::weakref::WEAK_REF;
use core::hash::BuildHasherDefault;
use core::ptr::null;
use hashbrown::HashMap;

payload! {
    /// A `weakref.ref`, or a proxy.
    pub struct WeakRef(WeakRefData) of WEAK_REF {
        pub callback: Field<Option<Value>>,
        pub hash: Cell<Option<i64>>,
        links: Plain<Links>,
    }
}

/// A place in the referent's list. Shared references, which have no callback, come first.
#[derive(Default)]
struct Links {
    referent: Cell<*const Header>,
    previous: Cell<*const Links>,
    next: Cell<*const Links>,
    owner: Cell<*const WeakRef>,
}

type Lists = HashMap<usize, *const Links, BuildHasherDefault<super::AddressHasher>>;
static LISTS: Global<RefCell<Lists>> = Global::new(RefCell::new(HashMap::with_hasher(BuildHasherDefault::new())));

impl Links {
    fn detach(&self) {
        // SAFETY: a referent detaches its references before it dies, and a reference detaches itself.
        unsafe {
            let Some(referent) = self.referent.replace(null()).as_ref() else { return };
            let (previous, next) = (self.previous.get(), self.next.get());
            if let Some(next) = next.as_ref() {
                next.previous.set(previous);
            }
            if let Some(previous) = previous.as_ref() {
                previous.next.set(next);
            } else if next.is_null() {
                LISTS.borrow_mut().remove(&referent.address());
                referent.remove(Flags::WEAKLY_REFERENCED);
            } else {
                LISTS.borrow_mut().insert(referent.address(), next);
            }
        }
    }
}

impl Drop for WeakRefData {
    fn drop(&mut self) {
        self.links.detach();
    }
}

/// The references to an object, including any that are being destroyed. No Python code may run meanwhile.
fn list<'a>(referent: &Header) -> impl Iterator<Item = &'a WeakRef> {
    let first = referent.has(Flags::WEAKLY_REFERENCED).then(|| LISTS.borrow()[&referent.address()]);
    // SAFETY: everything on a list is allocated.
    unsafe { core::iter::successors(first.map(|links| &*links), |links| links.next.get().as_ref()) }
        .map(|links| unsafe { &*links.owner.get() })
}

impl WeakRef {
    /// A weak reference of the given class. Those of a built-in class without a callback are shared.
    pub fn new(vm: &Vm, class: &Type, target: &Value, callback: Option<Value>) -> PyResult<Ref<WeakRef>> {
        let Some(referent) = target.header().filter(|_| target.class().has_flag(TypeFlags::WEAKREF)) else {
            return raise!(vm, TypeError, "cannot create weak reference to '{}' object", target.type_name());
        };
        let shareable = callback.is_none() && !class.has_flag(TypeFlags::HEAP);
        let shared = || list(referent).take_while(|other| other.is_shareable());
        if let Some(existing) = shared().find(|other| shareable && other.class().is(class) && other.is_alive()) {
            return Ok(existing.to_ref());
        }
        let data = WeakRefData { callback: callback.into(), hash: Cell::new(None), links: Plain::default() };
        let new = WeakRef::alloc_as(vm, class, data)?;
        let links: &Links = &new.links;
        links.owner.set(&*new);
        links.referent.set(referent);
        let next = match shared().last().filter(|_| !(shareable && class.is(&WEAK_REF))) {
            Some(previous) => {
                links.previous.set(&*previous.links);
                previous.links.next.replace(links)
            }
            None => LISTS.borrow_mut().insert(referent.address(), links).unwrap_or(null()),
        };
        links.next.set(next);
        // SAFETY: everything on a list is allocated.
        if let Some(next) = unsafe { next.as_ref() } {
            next.previous.set(links);
        }
        referent.insert(Flags::WEAKLY_REFERENCED);
        Ok(new)
    }

    fn is_shareable(&self) -> bool {
        !self.callback.is_set() && !self.class().has_flag(TypeFlags::HEAP)
    }

    fn is_alive(&self) -> bool {
        self.header().count() != 0
    }

    /// The referent, unless it has died.
    #[inline]
    pub fn upgrade(&self) -> Option<Value> {
        // SAFETY: a referent detaches its references before it is freed.
        unsafe { self.links.referent.get().as_ref() }.filter(|header| header.count() != 0).map(Header::to_value)
    }
}

pub fn references_to(object: &Value) -> Vec<Ref<WeakRef>> {
    let references = object.header().into_iter().flat_map(list);
    references.filter(|reference| reference.is_alive()).map(WeakRef::to_ref).collect()
}

/// Clears the references to an object, and gathers those whose callbacks are due.
fn detach_all(referent: &Header, due: &mut Vec<Ref<WeakRef>>) {
    while let Some(reference) = list(referent).next() {
        reference.links.detach();
        if reference.callback.is_set() && reference.is_alive() {
            due.push(reference.to_ref());
        }
    }
}

fn run_callbacks(vm: &Vm, due: Vec<Ref<WeakRef>>) {
    for reference in due {
        let Some(callback) = reference.callback.take() else { continue };
        vm.preserving_exception(|| {
            if vm.call1(&callback, &reference.as_value()).is_err() {
                vm.write_unraisable(None, Some(&callback));
            }
        });
    }
}

pub(super) fn referent_died(referent: &Header) {
    let mut due = Vec::new();
    detach_all(referent, &mut due);
    run_callbacks(Vm::current(), due);
}

/// Clears the references to and among cyclic garbage. Only references that outlive it get their callbacks.
pub(super) fn garbage_found(vm: &Vm, garbage: &[Value]) {
    garbage.iter().filter_map(Value::downcast::<WeakRef>).for_each(|reference| reference.links.detach());
    let mut due = Vec::new();
    garbage.iter().filter_map(Value::header).for_each(|referent| detach_all(referent, &mut due));
    run_callbacks(vm, due);
}

/// Clears the references to these objects, without callbacks.
pub(super) fn forget(objects: &[Value]) {
    objects.iter().filter_map(Value::header).for_each(|referent| detach_all(referent, &mut Vec::new()));
}
