//! The iterators that can go on for ever.

use super::{reduced, state_items};
use crate::object::prelude::*;
use crate::types::sequence::join_reprs;

iterator! {
    /// An iterator over evenly spaced numbers.
    Count(CountData) of COUNT = "itertools.count" { next: Field<Value>, step: Value } repr: Count::repr
}

impl Count {
    #[inline]
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let current = self.next.get();
        self.next.set(match current.as_small_int().zip(self.step.as_small_int()) {
            Some((number, step)) => (number + step).into(),
            None => vm.binary(BinaryOp::Add, &current, &self.step)?,
        });
        Ok(Some(current))
    }

    fn arguments(&self) -> Vec<Value> {
        [self.next.get()].into_iter().chain((self.step.as_i64() != Some(1)).then(|| self.step.clone())).collect()
    }

    fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        join_reprs(vm, &format!("{}(", self.class().name()), self.arguments(), ")")
    }
}

methods! { impl Count as METHODS:
    /// Count from start, by step.
    #[signature = "($type, /, start=0, step=1)"]
    fn __new__(cls: &Type, vm: &Vm, start: Option<Value>, step: Option<Value>) -> PyResult<Ref<Count>> {
        let (start, step) = (start.unwrap_or(0.into()), step.unwrap_or(1.into()));
        let is_number = |value: &Value| {
            vm.is_index(value) || value.class().float_slot().or(value.class().int_slot()).is_some() || value.is_a(&crate::types::complex::COMPLEX)
        };
        if !is_number(&start) || !is_number(&step) {
            return raise!(vm, TypeError, "a number is required");
        }
        let next = if start.is_int() && step.as_i64() == Some(1) { vm.index(&start)? } else { start }.into();
        Count::alloc_as(vm, cls, CountData { next, step })
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        reduced(vm, self.class(), Tuple::from_vec(vm, self.arguments()), None)
    }
}

iterator! {
    /// An iterator that gives the items of an iterable again and again.
    Cycle(CycleData) of CYCLE = "itertools.cycle" {
        source: Field<Option<Value>>,
        saved: Field<Ref<List>>,
        index: Cell<usize>,
        is_all_saved: Cell<bool>,
    }
}

impl Cycle {
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let saved = self.saved.get();
        if let Some(source) = self.source.get() {
            match vm.next_inner(&source)? {
                Some(item) if self.is_all_saved.get() => return Ok(Some(item)),
                Some(item) => return saved.push(vm, item.clone()).map(|()| Some(item)),
                None => self.source.set(None),
            }
        }
        let index = self.index.get();
        self.index.set(if index + 1 < saved.len() { index + 1 } else { 0 });
        Ok(saved.get(index))
    }
}

methods! { impl Cycle as METHODS:
    /// Repeat an iterable.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Cycle>> {
        let (source, saved) = (Some(vm.iter(&args.for_new(vm, cls, "cycle", 1, 1)?[0])?).into(), List::new(vm, Vec::new())?.into());
        Cycle::alloc_as(vm, cls, CycleData { source, saved, index: Cell::new(0), is_all_saved: Cell::new(false) })
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let (saved, source) = (self.saved.get(), self.source.get());
        let state = (&saved, source.is_none() || self.is_all_saved.get()).into_py(vm);
        let rest = || -> PyResult {
            let rest = crate::types::iterators::ListIterator::new(&saved, vm)?;
            rest.index.set(self.index.get());
            Ok(rest.into())
        };
        reduced(vm, self.class(), (source.map_or_else(rest, Ok),), Some(state))
    }

    /// Restore the saved items.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, state: &Value) -> PyResult<()> {
        let state = state_items(vm, state, 2..=2)?;
        let saved = state[0].downcast::<List>().ok_or_else(|| error!(vm, TypeError, "the saved items must be a list"))?;
        self.is_all_saved.set(vm.to_isize(&state[1])? != 0);
        self.saved.set(saved.to_ref());
        self.index.set(0);
        Ok(())
    }
}

iterator! {
    /// An iterator that gives one object many times.
    Repeat(RepeatData) of REPEAT = "itertools.repeat" { item: Value, remaining: Cell<Option<usize>> } repr: Repeat::repr
}

impl Repeat {
    #[inline]
    fn next(&self, _vm: &Vm) -> Option<Value> {
        if let Some(remaining) = self.remaining.get() {
            self.remaining.set(Some(remaining.checked_sub(1)?));
        }
        Some(self.item.clone())
    }

    fn arguments(&self) -> Vec<Value> {
        [self.item.clone()].into_iter().chain(self.remaining.get().map(Value::from)).collect()
    }

    fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        join_reprs(vm, &format!("{}(", self.class().name()), self.arguments(), ")")
    }
}

methods! { impl Repeat as METHODS:
    /// Repeat an object some times, or for ever.
    #[signature = "($type, /, object, times=...)"]
    fn __new__(cls: &Type, vm: &Vm, item: Value, times: Option<isize>) -> PyResult<Ref<Repeat>> {
        Repeat::alloc_as(vm, cls, RepeatData { item, remaining: times.map(|times| times.max(0) as usize).into() })
    }

    /// Return how many items are left.
    #[signature = "($self, /)"]
    fn __length_hint__(&self, vm: &Vm) -> PyResult<usize> {
        self.remaining.get().ok_or_else(|| error!(vm, TypeError, "len() of unsized object"))
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        reduced(vm, self.class(), Tuple::from_vec(vm, self.arguments()), None)
    }
}
