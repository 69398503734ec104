//! How a tuple is stored: its items inline after the payload.

use crate::object::prelude::*;
use crate::object::{Flags, allocate, allocate_at_once, allocate_exact, gc};

#[repr(C)]
pub struct TupleData {
    /// Grows only while the tuple is being filled.
    len: Cell<usize>,
}

payload!(pub type Tuple(TupleData) of TUPLE);

impl TupleData {
    #[inline(always)]
    fn raw_items(&self) -> *mut [Value] {
        core::ptr::slice_from_raw_parts_mut(
            (self as *const Self as usize + size_of::<Self>()) as *mut Value,
            self.len.get(),
        )
    }
}

impl Trace for TupleData {
    #[inline]
    fn trace(&self, visitor: &mut Visitor) {
        // SAFETY: the items follow the payload.
        unsafe { &*self.raw_items() }.iter().for_each(|item| visitor.visit(item));
    }
}

impl Drop for TupleData {
    #[inline]
    fn drop(&mut self) {
        for index in (0..self.len.get()).rev() {
            // SAFETY: the items follow the payload, and are not used again.
            unsafe { self.raw_items().cast::<Value>().add(index).drop_in_place() }
        }
    }
}

impl Tuple {
    #[inline]
    pub fn empty() -> Ref<Tuple> {
        static EMPTY: Lazy<Tuple> = Lazy::new();
        let empty = EMPTY.get_or_try(|| allocate_exact(Vm::current(), TupleData { len: Cell::new(0) }, 0, false));
        empty.expect("it is made during start-up").to_ref()
    }

    /// A tuple of `item(0)`, `item(1)` and so on. `item` may run Python code.
    #[inline(always)]
    pub fn from_fn(vm: &Vm, len: usize, item: impl FnMut(usize) -> PyResult) -> PyResult<Ref<Tuple>> {
        if len == 0 {
            return Ok(Tuple::empty());
        }
        let tuple = allocate_exact(vm, TupleData { len: Cell::new(0) }, len.saturating_mul(8), false)?;
        // A tuple that holds no container can never be part of a cycle.
        // SAFETY: the tuple is new, with room for the items.
        if unsafe { tuple.fill(len, item) }? {
            gc::track(tuple.header());
        }
        Ok(tuple)
    }

    /// `from_fn` for the interpreter's fast paths, unless that would take a call. `item` runs no Python code.
    #[inline(always)]
    pub fn try_from_fn(len: usize, mut item: impl FnMut(usize) -> Value) -> Option<Ref<Tuple>> {
        let tuple = allocate_at_once(|| TupleData { len: Cell::new(0) }, len * 8)?;
        // SAFETY: the tuple is new, with room for the items, and the collector has room for it.
        unsafe {
            if let Ok(true) = tuple.fill(len, |index| Ok(item(index))) {
                gc::track_in_room(tuple.header());
            }
        }
        Some(tuple)
    }

    /// Says whether any item is tracked.
    #[inline(always)]
    unsafe fn fill(&self, len: usize, mut item: impl FnMut(usize) -> PyResult) -> PyResult<bool> {
        let mut has_containers = false;
        for index in 0..len {
            let value = item(index)?;
            has_containers |= value.header().is_some_and(|header| header.has(Flags::TRACKED));
            // SAFETY: the caller made room.
            unsafe { self.tail::<Value>().add(index).write(value) };
            self.len.set(index + 1);
        }
        Ok(has_containers)
    }

    pub fn new(vm: &Vm, items: &[Value]) -> PyResult<Ref<Tuple>> {
        Tuple::from_fn(vm, items.len(), |index| Ok(items[index].clone()))
    }

    pub fn from_vec(vm: &Vm, mut items: Vec<Value>) -> PyResult<Ref<Tuple>> {
        Tuple::take_from(vm, &mut items)
    }

    #[inline(always)]
    pub fn from_array<const N: usize>(vm: &Vm, mut items: [Value; N]) -> PyResult<Ref<Tuple>> {
        Tuple::from_fn(vm, N, |index| Ok(core::mem::take(&mut items[index])))
    }

    /// Moves the items into a tuple, leaving `None`s.
    pub fn take_from(vm: &Vm, items: &mut [Value]) -> PyResult<Ref<Tuple>> {
        Tuple::from_fn(vm, items.len(), |index| Ok(core::mem::take(&mut items[index])))
    }

    /// A new instance of a subclass.
    pub fn new_as(vm: &Vm, class: &Type, items: &[Value]) -> PyResult<Ref<Tuple>> {
        let tuple = allocate(vm, class, TupleData { len: Cell::new(0) }, size_of_val(items))?;
        // SAFETY: the tuple is new, with room for the items.
        unsafe { tuple.fill(items.len(), |index| Ok(items[index].clone())) }?;
        Ok(tuple)
    }

    #[inline(always)]
    pub fn items(&self) -> &[Value] {
        // SAFETY: the items follow the payload, and never change.
        unsafe { &*self.raw_items() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.get()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
