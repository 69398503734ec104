//! The iterators that pass on some of another's items.

use super::{reduced, state_items, warn_of_pickling};
use crate::object::prelude::*;
use crate::types::iterators::{next_matching, rebuilder};

/// Declares an iterator that is made from a function and an iterable, and has one flag of state.
macro_rules! with_function {
    ($(#[doc = $doc:literal])* $name:ident($data:ident) of $class:ident = $text:tt $short:literal, |$this:ident, $vm:ident| $next:expr) => {
        iterator! { $(#[doc = $doc])* $name($data) of $class = $text { function: Value, source: Value, has_switched: Cell<bool> } }

        impl $name {
            fn next(&self, $vm: &Vm) -> PyResult<Option<Value>> {
                let $this = self;
                $next
            }
        }

        methods! { impl $name as METHODS:
            /// Create the iterator from a function and an iterable.
            #[signature = "($type, *args, **kwargs)"]
            fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<$name>> {
                let args = args.for_new(vm, cls, $short, 2, 2)?;
                $name::alloc_as(vm, cls, $data { function: args[0].clone(), source: vm.iter(&args[1])?, has_switched: Cell::new(false) })
            }

            /// Say how to pickle the iterator.
            #[signature = "($self, /)"]
            fn __reduce__(&self, vm: &Vm) -> PyResult {
                reduced(vm, self.class(), (&self.function, &self.source), self.has_switched.get().then_some(Ok(1.into())))
            }

            /// Restore the iterator's state.
            #[signature = "($self, state, /)"]
            fn __setstate__(&self, vm: &Vm, has_switched: bool) -> PyResult<()> {
                warn_of_pickling(vm).map(|()| self.has_switched.set(has_switched))
            }
        }
    };
}

with_function! {
    /// An iterator over the items from the first that a function rejects.
    DropWhile(DropWhileData) of DROP_WHILE = "itertools.dropwhile" "dropwhile", |this, vm| {
        while let Some(item) = vm.next_inner(&this.source)? {
            if this.has_switched.get() || !vm.is_true(&vm.call1(&this.function, &item)?)? {
                this.has_switched.set(true);
                return Ok(Some(item));
            }
        }
        Ok(None)
    }
}

with_function! {
    /// An iterator over the items before the first that a function rejects.
    TakeWhile(TakeWhileData) of TAKE_WHILE = "itertools.takewhile" "takewhile", |this, vm| {
        let Some(item) = (if this.has_switched.get() { None } else { vm.next_inner(&this.source)? }) else { return Ok(None) };
        this.has_switched.set(!vm.is_true(&vm.call1(&this.function, &item)?)?);
        Ok((!this.has_switched.get()).then_some(item))
    }
}

with_function! {
    /// An iterator over the items that a function rejects, or that are false.
    FilterFalse(FilterFalseData) of FILTER_FALSE = "itertools.filterfalse" "filterfalse",
    |this, vm| next_matching(vm, &this.source, &this.function, false)
}

with_function! {
    /// An iterator over the results of a function, with each item as its arguments.
    Starmap(StarmapData) of STARMAP = "itertools.starmap" "starmap",
    |this, vm| vm.next_inner(&this.source)?.map(|args| vm.call(&this.function, vm.to_tuple(&args)?.items())).transpose()
}

iterator! {
    /// An iterator over the items whose selectors are true.
    Compress(CompressData) of COMPRESS = "itertools.compress" { source: Value, selectors: Value }
}

impl Compress {
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        while let Some(item) = vm.next_inner(&self.source)?
            && let Some(selector) = vm.next_inner(&self.selectors)?
        {
            if vm.is_true(&selector)? {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }
}

methods! { impl Compress as METHODS:
    /// Select from data.
    #[signature = "($type, /, data, selectors)"]
    fn __new__(cls: &Type, vm: &Vm, data: &Value, selectors: &Value) -> PyResult<Ref<Compress>> {
        Compress::alloc_as(vm, cls, CompressData { source: vm.iter(data)?, selectors: vm.iter(selectors)? })
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        reduced(vm, self.class(), (&self.source, &self.selectors), None)
    }
}

iterator! {
    /// An iterator over the items at the positions of a slice.
    Slice(SliceData) of SLICE = "itertools.islice" {
        source: Field<Option<Value>>,
        consumed: Cell<usize>,
        wanted: Cell<usize>,
        stop: usize,
        step: usize,
    }
}

impl Slice {
    #[inline]
    fn advance(&self, vm: &Vm, source: &Value) -> PyResult<Option<Value>> {
        while self.consumed.get() < self.stop.max(self.wanted.get())
            && let Some(item) = vm.next_inner(source)?
        {
            if self.consumed.replace(self.consumed.get() + 1) >= self.wanted.get() {
                self.wanted.update(|wanted| wanted.saturating_add(self.step).min(self.stop));
                return Ok(Some(item));
            }
        }
        Ok(None)
    }

    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let item = self.source.get().map_or(Ok(None), |source| self.advance(vm, &source));
        if !matches!(item, Ok(Some(_))) {
            self.source.set(None);
        }
        item
    }
}

methods! { impl Slice as METHODS:
    /// Slice an iterable by a stop, or by a start, a stop and a step.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Slice>> {
        let args = args.for_new(vm, cls, "islice", 2, 4)?;
        let bound = |index: usize, default: usize, least: isize, rule: &str| {
            let Some(value) = args.get(index).and_then(Value::non_none) else { return Ok(default) };
            let number = vm.catch(vm.to_isize(value), &exc::Exception)?.filter(|&number| number >= least);
            number.map(|number| number as usize).ok_or_else(|| error!(vm, ValueError, "{rule}"))
        };
        let is_full = args.len() > 2;
        let stop = bound(1 + usize::from(is_full), usize::MAX, 0, "Stop argument for islice() must be None or an integer: 0 <= x <= sys.maxsize.")?;
        let start = bound(if is_full { 1 } else { 2 }, 0, 0, "Indices for islice() must be None or an integer: 0 <= x <= sys.maxsize.")?;
        let step = bound(3, 1, 1, "Step for islice() must be a positive integer or None.")?;
        Slice::alloc_as(vm, cls, SliceData { source: Some(vm.iter(&args[0])?).into(), consumed: Cell::new(0), wanted: start.into(), stop, step })
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let Some(source) = self.source.get() else { return reduced(vm, self.class(), (Tuple::empty(), 0), None) };
        let args = (source, self.wanted.get(), Some(self.stop).filter(|&stop| stop != usize::MAX), self.step);
        reduced(vm, self.class(), args, Some(Ok(self.consumed.get().into())))
    }

    /// Restore how many items have been consumed.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, consumed: isize) -> PyResult<()> {
        warn_of_pickling(vm).map(|()| self.consumed.set(consumed.max(0) as usize))
    }
}

iterator! {
    /// An iterator over the runs of items that have equal keys, as pairs of a key and an iterator.
    GroupBy(GroupByData) of GROUP_BY = "itertools.groupby" {
        source: Value,
        key_function: Option<Value>,
        /// The key and the item that have been read, but not yet given out.
        ahead: Field<Option<(Value, Value)>>,
        group_key: Field<Option<Value>>,
        /// Only the newest group gives items.
        group_number: Cell<usize>,
    }
}

iterator! { Group(GroupData) of GROUP = "itertools._grouper" { parent: Ref<GroupBy>, key: Value, number: usize } }

impl GroupBy {
    /// The key of the next item.
    fn peek(&self, vm: &Vm) -> PyResult<Option<Value>> {
        if !self.ahead.is_set()
            && let Some(item) = vm.next_inner(&self.source)?
        {
            let key = self.key_function.as_ref().map_or(Ok(item.clone()), |function| vm.call1(function, &item))?;
            self.ahead.set(Some((key, item)));
        }
        Ok(self.ahead.get().map(|(key, _)| key))
    }

    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        self.group_number.update(|number| number + 1);
        while let Some(key) = self.peek(vm)? {
            if !self.group_key.get().map_or(Ok(false), |previous| vm.equals(&previous, &key))? {
                self.group_key.set(Some(key.clone()));
                return (key.clone(), Group::__new__(&GROUP, vm, self, key)).into_py(vm).map(Some);
            }
            self.ahead.set(None);
        }
        Ok(None)
    }
}

methods! { impl GroupBy as METHODS:
    /// Group an iterable by a function of each item, or by the item itself.
    #[signature = "($type, /, iterable, key=None)"]
    fn __new__(cls: &Type, vm: &Vm, iterable: &Value, key_function: Option<Value>) -> PyResult<Ref<GroupBy>> {
        let (ahead, group_key, group_number) = Default::default();
        GroupBy::alloc_as(vm, cls, GroupByData { source: vm.iter(iterable)?, key_function, ahead, group_key, group_number })
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let state = self.ahead.get().zip(self.group_key.get()).map(|((key, item), group_key)| (key, item, group_key).into_py(vm));
        reduced(vm, self.class(), (&self.source, self.key_function.clone()), state)
    }

    /// Restore the item that was read ahead.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, state: &Value) -> PyResult<()> {
        let state = state_items(vm, state, 3..=3)?;
        self.ahead.set(Some((state[0].clone(), state[1].clone())));
        self.group_key.set(Some(state[2].clone()));
        Ok(())
    }
}

impl Group {
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let key = if self.number == self.parent.group_number.get() { self.parent.peek(vm)? } else { None };
        let belongs = key.map_or(Ok(false), |key| vm.equals(&self.key, &key))?;
        Ok(belongs.then(|| self.parent.ahead.take()).flatten().map(|(_, item)| item))
    }
}

methods! { impl Group as METHODS:
    /// Create the iterator over the current group.
    #[signature = "($type, parent, tgtkey, /)"]
    fn __new__(cls: &Type, vm: &Vm, parent: &GroupBy, key: Value) -> PyResult<Ref<Group>> {
        Group::alloc_as(vm, cls, GroupData { parent: parent.to_ref(), key, number: parent.group_number.get() })
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        match self.number == self.parent.group_number.get() {
            true => reduced(vm, self.class(), (&self.parent, &self.key), None),
            false => (rebuilder(vm, name!("iter")), (Tuple::empty(),)).into_py(vm),
        }
    }
}
