//! Iterators that draw on other iterators, or on a function.

use super::{iterate_each, rebuilder};
use crate::object::prelude::*;
use crate::object::slots::self_iter;
use crate::types::sequence::GENERIC;
use smallvec::SmallVec;

payload! {
    pub struct Enumerate(EnumerateData) of ENUMERATE {
        /// The next number: any exact `int`.
        pub index: Field<Value>,
        pub iterator: Value,
    }
}
payload! { pub struct Zip(ZipData) of ZIP { pub iterators: Ref<Tuple>, pub strict: Cell<bool> } }
payload! { pub struct Map(MapData) of MAP { function: Value, iterators: Ref<Tuple> } }
payload! { pub struct Filter(FilterData) of FILTER { predicate: Value, iterator: Value } }
payload! {
    pub struct CallableIterator(CallableIteratorData) of CALLABLE_ITERATOR {
        /// The function and the result that ends the iteration.
        source: Field<Option<(Value, Value)>>,
    }
}

native_type! {
    /// An iterator over pairs of a count and an item.
    pub static ENUMERATE: Enumerate = "enumerate" {
        flags: BASE,
        members: [Enumerate::METHODS, GENERIC],
        slots: { iter: self_iter, next: Enumerate::next },
    }
    #[doc = "An iterator over tuples of one item from each iterable, until the shortest ends.\n\n>>> list(zip('abc', [1, 2]))\n[('a', 1), ('b', 2)]"]
    pub static ZIP: Zip = "zip" { flags: BASE, members: [Zip::METHODS], slots: { iter: self_iter, next: Zip::next }, }
    /// map(function, *iterables): an iterator over the results of a function on the items of iterables.
    pub static MAP: Map = "map" { flags: BASE, members: [Map::METHODS], slots: { iter: self_iter, next: Map::next }, }
    /// filter(function or None, iterable): an iterator over the items that a function accepts, or that are true.
    pub static FILTER: Filter = "filter" {
        flags: BASE,
        members: [Filter::METHODS],
        slots: { iter: self_iter, next: Filter::next },
    }
    pub static CALLABLE_ITERATOR: CallableIterator = "callable_iterator" {
        members: [CallableIterator::METHODS],
        slots: { iter: self_iter, next: CallableIterator::next },
    }
}

impl Enumerate {
    /// The next number.
    #[inline]
    pub fn count(&self, vm: &Vm) -> PyResult {
        let index = self.index.get();
        let next =
            index.as_small_int().map_or_else(|| vm.binary(BinaryOp::Add, &index, &1.into()), |n| Ok((n + 1).into()));
        self.index.set(next?);
        Ok(index)
    }

    #[inline]
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let Some(item) = vm.next_inner(&self.iterator)? else { return Ok(None) };
        Ok(Some(Tuple::from_array(vm, [self.count(vm)?, item])?.into()))
    }
}

methods! { impl Enumerate as METHODS:
    /// Number the items of an iterable.
    #[signature = "($type, /, iterable, start=0)"]
    fn __new__(cls: &Type, vm: &Vm, iterable: &Value, start: Option<&Value>) -> PyResult<Ref<Enumerate>> {
        let index = start.map_or(Ok(0.into()), |start| vm.index(start))?.into();
        Enumerate::alloc_as(vm, cls, EnumerateData { index, iterator: vm.iter(iterable)? })
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (self.class(), (&self.iterator, self.index.get())).into_py(vm)
    }
}

type Row = SmallVec<Value, 4>;

/// The next item of each iterator, as far as the first that has ended.
#[inline]
fn next_row(vm: &Vm, iterators: &[Value]) -> PyResult<Row> {
    let mut row = Row::new();
    for iterator in iterators {
        let Some(item) = vm.next_inner(iterator)? else { break };
        row.push(item);
    }
    Ok(row)
}

impl Zip {
    #[inline]
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        if let [first, second] = self.iterators.items() {
            let Some(first) = vm.next_inner(first)? else { return self.finish(vm, 0).map(|()| None) };
            let Some(second) = vm.next_inner(second)? else { return self.finish(vm, 1).map(|()| None) };
            return Ok(Some(Tuple::from_array(vm, [first, second])?.into()));
        }
        let mut row = next_row(vm, self.iterators.items())?;
        if row.len() < self.iterators.len() || row.is_empty() {
            return self.finish(vm, row.len()).map(|()| None);
        }
        Ok(Some(Tuple::take_from(vm, &mut row)?.into()))
    }

    /// In strict mode, checks that the iterator at position `ended` did not end alone.
    pub fn finish(&self, vm: &Vm, ended: usize) -> PyResult<()> {
        let mismatch = |index: usize, comparison: &str| {
            let earlier = if index == 1 { " 1".into() } else { format!("s 1-{index}") };
            raise!(vm, ValueError, "zip() argument {} is {comparison} than argument{earlier}", index + 1)
        };
        if !self.strict.get() {
            return Ok(());
        }
        if ended > 0 {
            return mismatch(ended, "shorter");
        }
        for (index, iterator) in self.iterators.items().iter().enumerate().skip(1) {
            if vm.next_inner(iterator)?.is_some() {
                return mismatch(index, "longer");
            }
        }
        Ok(())
    }
}

methods! { impl Zip as METHODS:
    /// Iterate over several iterables in step. With strict, they must be equally long.
    #[signature = "($type, *iterables, strict=False)"]
    fn __new__(cls: &Type, vm: &Vm, iterables: &[Value], strict: Option<bool>) -> PyResult<Ref<Zip>> {
        Zip::alloc_as(vm, cls, ZipData { iterators: iterate_each(vm, iterables)?, strict: strict.unwrap_or(false).into() })
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let (class, iterators) = (self.class(), &self.iterators);
        if self.strict.get() { (class, iterators, true).into_py(vm) } else { (class, iterators).into_py(vm) }
    }

    /// Restore strictness.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, _vm: &Vm, strict: bool) {
        self.strict.set(strict);
    }
}

impl Map {
    #[inline]
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        if let [only] = self.iterators.items() {
            return vm.next_inner(only)?.map(|item| vm.call1(&self.function, &item)).transpose();
        }
        let row = next_row(vm, self.iterators.items())?;
        (row.len() == self.iterators.len()).then(|| vm.call(&self.function, &row)).transpose()
    }
}

methods! { impl Map as METHODS:
    /// Apply a function to the items of iterables.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Map>> {
        match args.for_new(vm, cls, "map", 0, usize::MAX)? {
            [] | [_] => raise!(vm, TypeError, "map() must have at least two arguments."),
            [function, iterables @ ..] => {
                Map::alloc_as(vm, cls, MapData { function: function.clone(), iterators: iterate_each(vm, iterables)? })
            }
        }
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (self.class(), Tuple::from_array(vm, [self.function.clone()])?.concat(vm, &self.iterators.as_value())).into_py(vm)
    }
}

/// The next item whose truth, or that of the predicate on it, is `wanted`.
#[inline]
pub fn next_matching(vm: &Vm, iterator: &Value, predicate: &Value, wanted: bool) -> PyResult<Option<Value>> {
    let is_plain = predicate.is_none() || predicate.is_object(&BOOL);
    while let Some(item) = vm.next_inner(iterator)? {
        if wanted == if is_plain { vm.is_true(&item)? } else { vm.is_true(&vm.call1(predicate, &item)?)? } {
            return Ok(Some(item));
        }
    }
    Ok(None)
}

impl Filter {
    #[inline]
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        next_matching(vm, &self.iterator, &self.predicate, true)
    }
}

methods! { impl Filter as METHODS:
    /// Select items of an iterable.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Filter>> {
        let args = args.for_new(vm, cls, "filter", 2, 2)?;
        Filter::alloc_as(vm, cls, FilterData { predicate: args[0].clone(), iterator: vm.iter(&args[1])? })
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (self.class(), (&self.predicate, &self.iterator)).into_py(vm)
    }
}

impl CallableIterator {
    pub fn new(vm: &Vm, function: Value, sentinel: Value) -> PyResult<Ref<Self>> {
        Self::alloc(vm, CallableIteratorData { source: Some((function, sentinel)).into() })
    }

    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let Some((function, sentinel)) = self.source.get() else { return Ok(None) };
        if let Some(item) = vm.catch(vm.call(&function, &[]), &exc::StopIteration)?
            && self.source.is_set()
            && !vm.equals(&sentinel, &item)?
        {
            return Ok(Some(item));
        }
        self.source.set(None);
        Ok(None)
    }
}

methods! { impl CallableIterator as METHODS:
    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let iter = rebuilder(vm, name!("iter"))?;
        (iter, self.source.get().map_or_else(|| (Tuple::empty(),).into_py(vm), |source| source.into_py(vm))).into_py(vm)
    }
}
