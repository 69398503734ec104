//! The iterators that join items, or iterables.

use super::{reduced, state_items, warn_of_pickling};
use crate::object::prelude::*;
use crate::types::iterators::iterate_each;

iterator! {
    /// An iterator over running totals.
    Accumulate(AccumulateData) of ACCUMULATE = "itertools.accumulate" {
        source: Value,
        function: Option<Value>,
        total: Field<Option<Value>>,
        /// Whether the total is the initial one, and has still to be given out.
        is_initial: Cell<bool>,
    }
}

impl Accumulate {
    #[inline]
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        if !self.is_initial.take() {
            let Some(item) = vm.next_inner(&self.source)? else { return Ok(None) };
            self.total.set(Some(match (self.total.get(), &self.function) {
                (None, _) => item,
                (Some(total), None) => vm.binary(BinaryOp::Add, &total, &item)?,
                (Some(total), Some(function)) => vm.call2(function, &total, &item)?,
            }));
        }
        Ok(self.total.get())
    }
}

methods! { impl Accumulate as METHODS:
    /// Accumulate an iterable by a function, by default addition.
    #[signature = "($type, /, iterable, func=None, *, initial=None)"]
    fn __new__(cls: &Type, vm: &Vm, iterable: &Value, function: Option<Value>, initial: Option<Value>) -> PyResult<Ref<Accumulate>> {
        Accumulate::alloc_as(vm, cls, AccumulateData { source: vm.iter(iterable)?, function, is_initial: initial.is_some().into(), total: initial.into() })
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let state = self.total.get().map(|total| (total, self.is_initial.get()).into_py(vm));
        reduced(vm, self.class(), (&self.source, self.function.clone()), state)
    }

    /// Restore the total.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, state: &Value) -> PyResult<()> {
        let state = state_items(vm, state, 2..=2)?;
        self.total.set(Some(state[0].clone()));
        vm.is_true(&state[1]).map(|is_initial| self.is_initial.set(is_initial))
    }
}

iterator! {
    /// An iterator over tuples of n items. The last may be shorter.
    Batched(BatchedData) of BATCHED = "itertools.batched" { source: Field<Option<Value>>, size: usize }
}

impl Batched {
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let Some(source) = self.source.take() else { return Ok(None) };
        let mut batch = Vec::new();
        while batch.len() < self.size
            && let Some(item) = vm.next_inner(&source)?
        {
            batch.try_push(vm, item)?;
        }
        self.source.set((!batch.is_empty()).then_some(source));
        (!batch.is_empty()).then(|| Tuple::from_vec(vm, batch).into_py(vm)).transpose()
    }
}

methods! { impl Batched as METHODS:
    /// Cut an iterable into batches.
    #[signature = "($type, /, iterable, n)"]
    fn __new__(cls: &Type, vm: &Vm, iterable: &Value, size: isize) -> PyResult<Ref<Batched>> {
        if size < 1 {
            return raise!(vm, ValueError, "n must be at least one");
        }
        Batched::alloc_as(vm, cls, BatchedData { source: Some(vm.iter(iterable)?).into(), size: size as usize })
    }
}

iterator! {
    /// An iterator over each item with the one after it.
    Pairwise(PairwiseData) of PAIRWISE = "itertools.pairwise" { source: Field<Option<Value>>, previous: Field<Option<Value>> }
}

impl Pairwise {
    /// Takes an item, and remembers it as the previous one.
    fn pull(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let item = self.source.get().map_or(Ok(None), |source| vm.next_inner(&source));
        self.previous.set(item.clone().ok().flatten());
        if !self.previous.is_set() {
            self.source.set(None);
        }
        item
    }

    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let Some(first) = self.previous.get().map_or_else(|| self.pull(vm), |first| Ok(Some(first)))? else {
            return Ok(None);
        };
        self.pull(vm)?.map(|second| (first, second).into_py(vm)).transpose()
    }
}

methods! { impl Pairwise as METHODS:
    /// Pair up the neighbours in an iterable.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Pairwise>> {
        let source = Some(vm.iter(&args.for_new(vm, cls, "pairwise", 1, 1)?[0])?).into();
        Pairwise::alloc_as(vm, cls, PairwiseData { source, previous: Field::none() })
    }
}

iterator! {
    /// An iterator over tuples of one item from each iterable, until the longest ends.
    ZipLongest(ZipLongestData) of ZIP_LONGEST = "itertools.zip_longest" {
        sources: Box<[Field<Option<Value>>]>,
        active: Cell<usize>,
        fill: Field<Value>,
    }
}

impl ZipLongest {
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let row = Tuple::from_fn(vm, self.sources.len(), |index| {
            let Some(source) = self.sources[index].get().filter(|_| self.active.get() > 0) else {
                return Ok(self.fill.get());
            };
            let item = vm.next_inner(&source).inspect_err(|_| self.active.set(0))?;
            if item.is_none() && self.sources[index].take().is_some() {
                self.active.update(|count| count.saturating_sub(1));
            }
            Ok(item.unwrap_or_else(|| self.fill.get()))
        })?;
        Ok((self.active.get() > 0).then(|| row.into()))
    }
}

methods! { impl ZipLongest as METHODS:
    /// Iterate in step, with fillvalue in place of items that have run out.
    #[signature = "($type, *iterables, fillvalue=None)"]
    fn __new__(cls: &Type, vm: &Vm, iterables: &[Value], fill: Option<Value>) -> PyResult<Ref<ZipLongest>> {
        let sources = iterate_each(vm, iterables)?.items().iter().map(|source| Some(source.clone()).into()).collect();
        ZipLongest::alloc_as(vm, cls, ZipLongestData { sources, active: iterables.len().into(), fill: Value::from(fill).into() })
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let sources = self.sources.iter().map(|source| source.get().unwrap_or_else(|| Tuple::empty().into()));
        reduced(vm, self.class(), Tuple::from_vec(vm, sources.collect()), Some(Ok(self.fill.get())))
    }

    /// Restore the fill value.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, fill: Value) -> PyResult<()> {
        warn_of_pickling(vm).map(|()| self.fill.set(fill))
    }
}
