//! `slice`, and resolving subscripts against a length.

use crate::object::prelude::*;

payload! {
    pub struct Slice(SliceData) of SLICE { pub start: Value, pub stop: Value, pub step: Value }
}

native_type! {
    /// slice(stop) or slice(start, stop, step=None): the bounds and step of an extended subscript, such as a[1:9:2].
    pub static SLICE: Slice = "slice" {
        members: [Slice::METHODS],
        slots: { repr: Slice::repr, hash: Slice::hash, compare: Slice::compare },
    }
}

/// A slice as machine integers, not yet clipped to a length.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub start: isize,
    pub stop: isize,
    pub step: isize,
}

/// The positions that a slice selects. When there are none and the step is 1, `start` is where to insert.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: usize,
    pub step: isize,
    pub len: usize,
}

impl Bounds {
    #[inline]
    pub fn clip(self, length: usize) -> Span {
        let (length, step) = (length as isize, self.step);
        let low = -isize::from(step < 0);
        let clip = |bound: isize| if bound < 0 { (bound + length).max(low) } else { bound.min(length + low) };
        let (start, stop) = (clip(self.start), clip(self.stop));
        let distance = if step < 0 { start - stop } else { stop - start }.max(0) as usize;
        let len = if step == 1 { distance } else { distance.div_ceil(step.unsigned_abs()) };
        Span { start: start.max(0) as usize, step, len }
    }
}

impl Span {
    #[inline(always)]
    pub fn position(self, index: usize) -> usize {
        self.start.wrapping_add_signed(self.step.wrapping_mul(index as isize))
    }

    #[inline]
    pub fn positions(self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator {
        (0..self.len).map(move |index| self.position(index))
    }

    /// The same positions, from the lowest up.
    pub fn ascending(self) -> Span {
        if self.step > 0 {
            self
        } else {
            Span { start: self.position(self.len.saturating_sub(1)), step: -self.step, ..self }
        }
    }
}

/// A position that counts from the end if it is negative, if it is in range.
#[inline(always)]
pub fn wrap_index(index: isize, len: usize) -> Option<usize> {
    let index = if index < 0 { len.wrapping_add_signed(index) } else { index as usize };
    (index < len).then_some(index)
}

/// What is between the brackets, for a sequence.
pub enum Subscript {
    Index(isize),
    Slice(Bounds),
}

impl Subscript {
    /// `None` if the key is neither an integer nor a slice. Python code may run, so read the length afterwards.
    #[inline]
    pub fn parse(vm: &Vm, key: &Value) -> PyResult<Option<Subscript>> {
        Ok(match (key.as_small_int(), key.exact::<Slice>()) {
            (Some(index), _) => Some(Subscript::Index(index as isize)),
            (_, Some(slice)) => Some(Subscript::Slice(slice.bounds(vm)?)),
            _ if vm.is_index(key) => Some(Subscript::Index(vm.to_index(key, &exc::IndexError)?)),
            _ => None,
        })
    }

    /// `parse`, raising "`kind` indices must be integers or slices".
    #[inline]
    pub fn of(vm: &Vm, key: &Value, kind: &str) -> PyResult<Subscript> {
        Subscript::parse(vm, key)?
            .ok_or_else(|| error!(vm, TypeError, "{kind} indices must be integers or slices, not {}", key.type_name()))
    }
}

fn check_bound(vm: &Vm, bound: &Value) -> PyResult<()> {
    match vm.is_index(bound) {
        true => Ok(()),
        false => raise!(vm, TypeError, "slice indices must be integers or None or have an __index__ method"),
    }
}

/// One bound of a slice, saturated.
#[inline]
pub fn slice_bound(vm: &Vm, bound: &Value, default: isize) -> PyResult<isize> {
    match bound.as_small_int() {
        Some(bound) => Ok(bound as isize),
        None if bound.is_none() => Ok(default),
        None => check_bound(vm, bound).and_then(|()| vm.to_clamped_index(bound)),
    }
}

impl Bounds {
    /// The bounds of `[start:stop:step]`, without making the slice.
    #[inline]
    pub fn new(vm: &Vm, start: &Value, stop: &Value, step: &Value) -> PyResult<Bounds> {
        let step = slice_bound(vm, step, 1)?.max(-isize::MAX);
        let (first, last) = match step {
            0 => return raise!(vm, ValueError, "slice step cannot be zero"),
            1.. => (0, isize::MAX),
            _ => (isize::MAX, isize::MIN),
        };
        Ok(Bounds { start: slice_bound(vm, start, first)?, stop: slice_bound(vm, stop, last)?, step })
    }
}

impl Slice {
    #[inline]
    pub fn new(vm: &Vm, start: Value, stop: Value, step: Value) -> PyResult<Ref<Slice>> {
        Slice::alloc(vm, SliceData { start, stop, step })
    }

    #[inline]
    pub fn bounds(&self, vm: &Vm) -> PyResult<Bounds> {
        Bounds::new(vm, &self.start, &self.stop, &self.step)
    }

    /// The positions selected from a sequence whose length cannot change.
    #[inline]
    pub fn span(&self, vm: &Vm, length: usize) -> PyResult<Span> {
        Ok(self.bounds(vm)?.clip(length))
    }

    fn parts(&self) -> [Value; 3] {
        [self.start.clone(), self.stop.clone(), self.step.clone()]
    }

    /// The start, stop and step for a length of any size.
    pub fn long_indices(&self, vm: &Vm, length: &Value) -> PyResult<(Value, Value, Value)> {
        let number = |bound: &Value| check_bound(vm, bound).and_then(|()| vm.index(bound));
        let step = self.step.non_none().map_or(Ok(1.into()), number)?;
        if !vm.is_true(&step)? {
            return raise!(vm, ValueError, "slice step cannot be zero");
        }
        let is_backward = vm.less(&step, &0.into())?;
        let low = Value::from(-i32::from(is_backward));
        let high = vm.binary(BinaryOp::Add, length, &low)?;
        let clip = |bound: &Value, default: &Value| {
            let Some(bound) = bound.non_none().map(number).transpose()? else { return Ok(default.clone()) };
            if !vm.less(&bound, &0.into())? {
                return Ok(if vm.less(&high, &bound)? { high.clone() } else { bound });
            }
            let bound = vm.binary(BinaryOp::Add, &bound, length)?;
            Ok(if vm.less(&bound, &low)? { low.clone() } else { bound })
        };
        let (first, last) = if is_backward { (&high, &low) } else { (&low, &high) };
        Ok((clip(&self.start, first)?, clip(&self.stop, last)?, step))
    }

    fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        super::sequence::join_reprs(vm, "slice(", self.parts(), ")")
    }

    fn hash(&self, vm: &Vm) -> PyResult<i64> {
        super::tuple::mix_hashes(vm, &self.parts()).map(super::tuple::finish_hash)
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        let Some(other) = other.exact::<Slice>() else { return Ok(Value::NOT_IMPLEMENTED) };
        super::sequence::compare(vm, &self.parts()[..], &other.parts()[..], op)
    }
}

methods! { impl Slice as METHODS:
    /// Create a slice from a stop, or from a start, a stop and a step.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(_cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Slice>> {
        match args.between(vm, "slice", 1, 3)? {
            [stop] => Slice::new(vm, Value::NONE, stop.clone(), Value::NONE),
            all => Slice::new(vm, all[0].clone(), all[1].clone(), all.get(2).cloned().into()),
        }
    }

    /// Return the start, stop and step that the slice has in a sequence of this length.
    #[signature = "($self, length, /)"]
    fn indices(&self, vm: &Vm, length: &Value) -> PyResult<(Value, Value, Value)> {
        let length = vm.index(length)?;
        if vm.less(&length, &0.into())? {
            return raise!(vm, ValueError, "length should not be negative");
        }
        self.long_indices(vm, &length)
    }

    /// Say how to pickle the slice.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (&SLICE, Tuple::from_array(vm, self.parts())).into_py(vm)
    }

    #[getter]
    fn py_start(&self, _vm: &Vm) -> Value {
        self.start.clone()
    }

    #[getter]
    fn py_stop(&self, _vm: &Vm) -> Value {
        self.stop.clone()
    }

    #[getter]
    fn py_step(&self, _vm: &Vm) -> Value {
        self.step.clone()
    }
}
