//! `range` and its iterators.

use super::iterators::rebuilder;
use super::slice::Slice;
use crate::object::prelude::*;
use crate::object::slots::self_iter;
use BinaryOp::{Add, FloorDivide, Multiply, Remainder, Subtract};

payload! {
    /// All four are exact integers, of any size.
    pub struct Range(RangeData) of RANGE {
        pub start: Plain<Value>,
        pub stop: Plain<Value>,
        pub step: Plain<Value>,
        pub length: Plain<Value>,
    }
}

payload! {
    pub struct RangeIterator(RangeIteratorData) of RANGE_ITERATOR {
        pub next: Cell<i64>,
        pub step: Cell<i64>,
        pub remaining: Cell<i64>,
    }
}

payload! {
    pub struct LongRangeIterator(LongRangeIteratorData) of LONG_RANGE_ITERATOR {
        next: Field<Value>,
        step: Value,
        remaining: Field<Value>,
    }
}

native_type! {
    /// range(stop) or range(start, stop, step=1): the integers from start, or 0, up to but not including stop.
    pub static RANGE: Range = "range" {
        flags: SEQUENCE,
        members: [Range::METHODS],
        slots: {
            repr: Range::repr,
            hash: |range: &Range, vm| Tuple::from_array(vm, range.essence())?.hash(vm),
            compare: Range::compare,
            iter: Range::iter,
            bool: |range: &Range, _| range.length.as_i64() != Some(0),
            len: |range: &Range, vm: &Vm| vm.to_isize(&range.length).map(|length| length as usize),
            getitem: Range::subscript,
            contains: Range::contains,
        },
    }
    pub static RANGE_ITERATOR: RangeIterator = "range_iterator" {
        members: [RangeIterator::METHODS],
        slots: { iter: self_iter, next: RangeIterator::advance },
    }
    pub static LONG_RANGE_ITERATOR: LongRangeIterator = "longrange_iterator" {
        members: [LongRangeIterator::METHODS],
        slots: { iter: self_iter, next: LongRangeIterator::advance },
    }
}

/// `start + count * step`.
fn stepped(vm: &Vm, start: &Value, count: &Value, step: &Value) -> PyResult {
    vm.binary(Add, start, &vm.binary(Multiply, count, step)?)
}

fn is_negative(number: &Value) -> bool {
    number.int_view().is_some_and(|view| view.negative)
}

/// The length of a range of immediate integers.
#[inline(always)]
pub fn small_length(start: i64, stop: i64, step: i64) -> i64 {
    let distance = ((stop - start) * step.signum()).max(0) as u64;
    (if step == 1 { distance } else { distance.div_ceil(step.unsigned_abs()) }) as i64
}

fn length_of(vm: &Vm, start: &Value, stop: &Value, step: &Value) -> PyResult {
    if let (Some(start), Some(stop), Some(step)) = (start.as_small_int(), stop.as_small_int(), step.as_small_int()) {
        return Ok(small_length(start, stop, step).into());
    }
    let negated = vm.binary(FloorDivide, &vm.binary(Subtract, start, stop)?, step)?;
    if is_negative(&negated) { vm.binary(Subtract, &0.into(), &negated) } else { Ok(0.into()) }
}

fn iterator(vm: &Vm, first: &Value, step: &Value, count: &Value) -> PyResult {
    if let (Some(first), Some(step), Some(count)) = (first.as_i64(), step.as_i64(), count.as_i64())
        && step.checked_mul(count).and_then(|span| first.checked_add(span)).is_some()
    {
        return RangeIterator::alloc(
            vm,
            RangeIteratorData { next: first.into(), step: step.into(), remaining: count.into() },
        )
        .into_py(vm);
    }
    let data =
        LongRangeIteratorData { next: first.clone().into(), step: step.clone(), remaining: count.clone().into() };
    LongRangeIterator::alloc(vm, data).into_py(vm)
}

fn reduce_iterator(vm: &Vm, next: Value, step: Value, remaining: &Value) -> PyResult {
    let stop = stepped(vm, &next, remaining, &step)?;
    (rebuilder(vm, name!("iter"))?, (Range::new(vm, next, stop, step)?,), ()).into_py(vm)
}

impl Range {
    /// The items, if they are all immediate integers.
    #[inline]
    pub fn small_items(&self) -> Option<impl ExactSizeIterator<Item = Value>> {
        let (start, step, length) =
            (self.start.as_small_int()?, self.step.as_small_int()?, self.length.as_small_int()?);
        self.stop.as_small_int().map(|_| (0..length as usize).map(move |index| (start + index as i64 * step).into()))
    }

    /// The arguments are exact integers, and the step is not zero.
    pub fn new(vm: &Vm, start: Value, stop: Value, step: Value) -> PyResult<Ref<Range>> {
        let length = Plain(length_of(vm, &start, &stop, &step)?);
        Range::alloc(vm, RangeData { start: Plain(start), stop: Plain(stop), step: Plain(step), length })
    }

    pub fn iter(&self, vm: &Vm) -> PyResult {
        iterator(vm, &self.start, &self.step, &self.length)
    }

    fn at(&self, vm: &Vm, index: &Value) -> PyResult {
        stepped(vm, &self.start, index, &self.step)
    }

    /// The length, start and step, less what makes no difference to the items.
    fn essence(&self) -> [Value; 3] {
        let length = self.length.as_i64().unwrap_or(i64::MAX);
        [
            self.length.0.clone(),
            (length > 0).then(|| self.start.0.clone()).into(),
            (length > 1).then(|| self.step.0.clone()).into(),
        ]
    }

    fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let parts = [&self.start, &self.stop, &self.step].map(|part| part.0.clone());
        super::sequence::join_reprs(
            vm,
            "range(",
            parts.into_iter().take(if self.step.as_i64() == Some(1) { 2 } else { 3 }),
            ")",
        )
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        match (other.exact::<Range>(), op) {
            (Some(other), CompareOp::Eq | CompareOp::Ne) => {
                super::sequence::compare(vm, &self.essence()[..], &other.essence()[..], op)
            }
            _ => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    fn subscript(&self, vm: &Vm, key: &Value) -> PyResult {
        if let Some(slice) = key.exact::<Slice>() {
            let (start, stop, step) = slice.long_indices(vm, &self.length)?;
            return Range::new(vm, self.at(vm, &start)?, self.at(vm, &stop)?, vm.binary(Multiply, &self.step, &step)?)
                .into_py(vm);
        }
        if !vm.is_index(key) {
            return raise!(vm, TypeError, "range indices must be integers or slices, not {}", key.type_name());
        }
        let index = vm.index(key)?;
        let index = if is_negative(&index) { vm.binary(Add, &index, &self.length)? } else { index };
        if is_negative(&index) || !vm.less(&index, &self.length)? {
            return raise!(vm, IndexError, "range object index out of range");
        }
        self.at(vm, &index)
    }

    /// The position of an integer, by arithmetic.
    fn locate(&self, vm: &Vm, number: &Value) -> PyResult<Option<Value>> {
        let offset = vm.binary(Subtract, number, &self.start)?;
        let index = vm.binary(FloorDivide, &offset, &self.step)?;
        let is_inside = !is_negative(&index) && vm.less(&index, &self.length)?;
        Ok((is_inside && !vm.is_true(&vm.binary(Remainder, &offset, &self.step)?)?).then_some(index))
    }

    /// The positions of the items that equal a value, up to `limit` of them.
    fn positions(&self, vm: &Vm, value: &Value, limit: usize) -> PyResult<Vec<Value>> {
        if value.is_exactly(&INT) || value.as_bool().is_some() {
            return Ok(self.locate(vm, value)?.into_iter().collect());
        }
        let found = vm.iterate(&self.as_value())?.enumerate().filter_map(|(index, item)| {
            item.and_then(|item| Ok(vm.equals(&item, value)?.then(|| index.into()))).transpose()
        });
        found.take(limit).collect()
    }

    fn contains(&self, vm: &Vm, value: &Value) -> PyResult<bool> {
        if let [Some(number), Some(start), Some(stop), Some(1)] =
            [value, &self.start, &self.stop, &self.step].map(Value::as_small_int)
        {
            return Ok((start..stop).contains(&number));
        }
        Ok(!self.positions(vm, value, 1)?.is_empty())
    }
}

methods! { impl Range as METHODS:
    /// Create a range from a stop, or from a start, a stop and a step.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(_cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Range>> {
        let args = args.between(vm, "range", 1, 3)?;
        if let [stop] = args {
            return Range::new(vm, 0.into(), vm.index(stop)?, 1.into());
        }
        let (start, stop) = (vm.index(&args[0])?, vm.index(&args[1])?);
        let step = args.get(2).map_or(Ok(1.into()), |step| vm.index(step))?;
        if step.as_i64() == Some(0) {
            return raise!(vm, ValueError, "range() arg 3 must not be zero");
        }
        Range::new(vm, start, stop, step)
    }

    /// Return how many items equal the value.
    #[signature = "($self, value, /)"]
    fn count(&self, vm: &Vm, value: &Value) -> PyResult<usize> {
        Ok(self.positions(vm, value, usize::MAX)?.len())
    }

    /// Return the position of the value.
    #[signature = "($self, value, /)"]
    fn index(&self, vm: &Vm, value: &Value) -> PyResult {
        match self.positions(vm, value, 1)?.pop() {
            Some(index) => Ok(index),
            None if value.is_int() => raise!(vm, ValueError, "{} is not in range", vm.repr(value)?),
            None => raise!(vm, ValueError, "sequence.index(x): x not in sequence"),
        }
    }

    /// Return an iterator from the last item to the first.
    #[signature = "($self, /)"]
    fn __reversed__(&self, vm: &Vm) -> PyResult {
        let last = self.at(vm, &vm.binary(Subtract, &self.length, &1.into())?)?;
        iterator(vm, &last, &vm.binary(Subtract, &0.into(), &self.step)?, &self.length)
    }

    /// Say how to pickle the range.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (&RANGE, (&*self.start, &*self.stop, &*self.step)).into_py(vm)
    }

    #[getter]
    fn py_start(&self, _vm: &Vm) -> Value {
        self.start.0.clone()
    }

    #[getter]
    fn py_stop(&self, _vm: &Vm) -> Value {
        self.stop.0.clone()
    }

    #[getter]
    fn py_step(&self, _vm: &Vm) -> Value {
        self.step.0.clone()
    }
}

impl RangeIterator {
    #[inline]
    fn advance(&self, _vm: &Vm) -> Option<Value> {
        (self.remaining.get() > 0).then(|| {
            self.remaining.update(|count| count - 1);
            self.next.replace(self.next.get() + self.step.get()).into()
        })
    }
}

methods! { impl RangeIterator as METHODS:
    /// Return how many items are left.
    #[signature = "($self, /)"]
    fn __length_hint__(&self, _vm: &Vm) -> i64 {
        self.remaining.get()
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        reduce_iterator(vm, self.next.get().into(), self.step.get().into(), &self.remaining.get().into())
    }

    /// Skip items.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, _vm: &Vm, count: i64) {
        let count = count.min(self.remaining.get()).max(0);
        self.next.update(|next| next + count * self.step.get());
        self.remaining.update(|remaining| remaining - count);
    }
}

impl LongRangeIterator {
    fn advance(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let item = vm.is_true(&self.remaining.get())?.then(|| self.next.get());
        self.__setstate__(vm, &1.into()).map(|()| item)
    }
}

methods! { impl LongRangeIterator as METHODS:
    /// Return how many items are left.
    #[signature = "($self, /)"]
    fn __length_hint__(&self, _vm: &Vm) -> Value {
        self.remaining.get()
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        reduce_iterator(vm, self.next.get(), self.step.clone(), &self.remaining.get())
    }

    /// Skip items.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, count: &Value) -> PyResult<()> {
        let (count, remaining) = (vm.index(count)?, self.remaining.get());
        let count = if vm.less(&remaining, &count)? { &remaining } else { &count };
        if !is_negative(count) {
            self.next.set(stepped(vm, &self.next.get(), count, &self.step)?);
            self.remaining.set(vm.binary(Subtract, &remaining, count)?);
        }
        Ok(())
    }
}
