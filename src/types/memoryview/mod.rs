//! The `memoryview` type, and the buffer protocol as Python code sees it.

mod items;
mod storage;

pub use storage::MemoryView;

use crate::object::buffer::{Geometry, gather};
use crate::object::prelude::*;
use crate::object::slots::self_iter;
use crate::types::str::Name;
use items::native_scalar;

native_type! {
    /// A view of the memory of a bytes-like object, which is not copied.
    pub static MEMORYVIEW: MemoryView = "memoryview" {
        flags: WEAKREF | SEQUENCE,
        members: [MemoryView::METHODS, EXPORTER],
        slots: {
            hash: MemoryView::hash,
            compare: MemoryView::compare,
            iter: MemoryView::iterate,
            len: MemoryView::length,
            getitem: MemoryView::get_item,
            setitem: MemoryView::set_item,
            buffer: MemoryView::lend,
            repr: |this: &MemoryView, _| {
                format!("<{}memory at {:#x}>", if this.is_released() { "released " } else { "" }, this.as_value().id())
            },
        }
    }
    static MEMORY_ITERATOR: MemoryIterator = "memory_iterator" {
        slots: { iter: self_iter, next: MemoryIterator::next },
    }
}

payload! {
    struct MemoryIterator(MemoryIteratorData) of MEMORY_ITERATOR { view: Field<Option<Ref<MemoryView>>>, index: Cell<usize> }
}

impl MemoryIterator {
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let index = self.index.replace(self.index.get() + 1);
        let Some(view) = self.view.get().filter(|view| index < view.geometry.rows()) else {
            self.view.set(None);
            return Ok(None);
        };
        view.get_item(vm, &index.into()).map(Some)
    }
}

/// A built-in type's `__buffer__`.
pub fn from_slot(
    vm: &Vm,
    this: &Value,
    lend: fn(&Value, &Vm, BufferFlags) -> PyResult<Buffer>,
    flags: &Value,
) -> PyResult {
    let Ok(flags) = i32::try_from(vm.to_index(flags, &exc::OverflowError)?).map(BufferFlags::from_bits_retain) else {
        return raise!(vm, OverflowError, "buffer flags out of range");
    };
    match lend(this, vm, flags)? {
        buffer if buffer.readonly && flags.contains(BufferFlags::WRITABLE) => {
            raise!(vm, BufferError, "Object is not writable.")
        }
        buffer => MemoryView::of(vm, buffer).into_py(vm),
    }
}

/// The buffer slot of a class that defines `__buffer__`.
pub fn borrow_from_python(this: &Value, vm: &Vm, flags: BufferFlags) -> PyResult<Buffer> {
    let returned = vm.call_special(this, name!("__buffer__"), &[flags.bits().into()])?.unwrap_or_default();
    let Some(view) = returned.downcast::<MemoryView>() else {
        return raise!(vm, TypeError, "__buffer__ returned non-memoryview object");
    };
    view.lend_for(vm, this, flags)
}

/// The members of a built-in type whose buffers must be given back.
pub const EXPORTER: &[NativeDef] = MemoryView::EXPORTER;

methods! { impl MemoryView as EXPORTER:
    /// Release a view that __buffer__ gave.
    #[signature = "($self, buffer, /)"]
    fn __release_buffer__(this: &Value, vm: &Vm, view: &Value) -> PyResult<()> {
        let Some(view) = view.downcast::<MemoryView>() else { return raise!(vm, TypeError, "expected a memoryview object") };
        if !view.is_released() && !view.obj(vm)?.is(this) {
            return raise!(vm, ValueError, "memoryview's buffer does not point to this object");
        }
        view.end_loan(vm)
    }
}

fn is_byte_format(format: &[u8]) -> bool {
    native_scalar(format).is_some_and(|scalar| b"Bbc".contains(&scalar.code))
}

impl MemoryView {
    /// Lends the view on behalf of an object, which is told when the loan ends.
    pub fn lend_for(&self, vm: &Vm, lender: &Value, flags: BufferFlags) -> PyResult<Buffer> {
        let mut buffer = self.lend(vm, flags)?;
        buffer.details.get_or_insert_default().lender = Some((lender.clone(), self.to_value()));
        Ok(buffer)
    }

    /// The geometry, unless the view has been released.
    fn live(&self, vm: &Vm) -> PyResult<&Geometry> {
        self.loan(vm).map(|_| &self.geometry)
    }

    fn length(&self, vm: &Vm) -> PyResult<usize> {
        self.live(vm)?.shape.first().copied().ok_or_else(|| error!(vm, TypeError, "0-dim memory has no length"))
    }

    fn iterate(&self, vm: &Vm) -> PyResult<Ref<MemoryIterator>> {
        match self.geometry.shape.len() {
            0 => raise!(vm, TypeError, "invalid indexing of 0-dim memory"),
            1 => {
                MemoryIterator::alloc(vm, MemoryIteratorData { view: Some(self.to_ref()).into(), index: Cell::new(0) })
            }
            _ => raise!(vm, NotImplementedError, "multi-dimensional sub-views are not implemented"),
        }
    }

    fn hash(&self, vm: &Vm) -> PyResult<i64> {
        if let Some(hash) = self.hash.get() {
            return Ok(hash);
        }
        let owner = self.obj(vm)?;
        if !self.readonly {
            return raise!(vm, ValueError, "cannot hash writable memoryview object");
        }
        if !is_byte_format(&self.geometry.format) {
            return raise!(vm, ValueError, "memoryview: hashing is restricted to formats 'B', 'b' or 'c'");
        }
        vm.hash(&owner)?;
        let hash = self.tobytes(vm, None)?.hash();
        self.hash.set(Some(hash));
        Ok(hash)
    }

    /// The items with the first index varying fastest.
    fn transposed(&self, vm: &Vm, items: &[u8]) -> PyResult<Ref<Bytes>> {
        let (shape, size) = (&self.geometry.shape, self.geometry.item_size);
        Bytes::build(vm, items.len(), |out| {
            for (index, slot) in out.chunks_mut(size).enumerate() {
                let (source, _) = shape
                    .iter()
                    .fold((0, index), |(source, rest), &extent| (source * extent + rest % extent, rest / extent));
                slot.copy_from_slice(&items[source * size..][..size]);
            }
        })
    }
}

fn parse_shape(vm: &Vm, shape: &Value) -> PyResult<Vec<usize>> {
    if !shape.is_a(&LIST) && !shape.is_a(&TUPLE) {
        return raise!(vm, TypeError, "shape must be a list or a tuple");
    }
    let extents = vm.collect(shape)?;
    if extents.len() > 64 {
        return raise!(vm, ValueError, "memoryview: number of dimensions must not exceed 64");
    }
    let extent = |extent: &Value| match extent.is_int().then(|| vm.to_isize(extent)).transpose()? {
        Some(extent @ 1..) => Ok(extent as usize),
        Some(_) => raise!(vm, ValueError, "memoryview.cast(): elements of shape must be integers > 0"),
        None => raise!(vm, TypeError, "memoryview.cast(): elements of shape must be integers"),
    };
    extents.iter().map(extent).collect()
}

methods! { impl MemoryView as METHODS:
    /// Make a view of a bytes-like object.
    #[signature = "($type, /, object)"]
    fn __new__(_cls: &Type, vm: &Vm, object: &Value) -> PyResult<Ref<MemoryView>> {
        MemoryView::new(vm, object)
    }

    /// Make a view of a bytes-like object, asking for it with the given flags.
    #[classmethod]
    #[signature = "($type, /, object, flags)"]
    fn _from_flags(_cls: &Type, vm: &Vm, object: &Value, flags: i32) -> PyResult<Ref<MemoryView>> {
        MemoryView::of(vm, vm.buffer_with(object, BufferFlags::from_bits_retain(flags))?)
    }

    /// Let go of the memory.
    #[signature = "($self, /)"]
    fn release(&self, vm: &Vm) -> PyResult<()> {
        self.end_loan(vm)
    }

    /// Return the view.
    #[signature = "($self, /)"]
    fn __enter__(&self, vm: &Vm) -> PyResult {
        self.live(vm).map(|_| self.to_value())
    }

    /// Let go of the memory.
    #[signature = "($self, /, *exc_info)"]
    fn __exit__(&self, vm: &Vm, _details: &[Value]) -> PyResult<()> {
        self.end_loan(vm)
    }

    /// Return a copy of the items as bytes, in C or Fortran order.
    #[signature = "($self, /, order=None)"]
    fn tobytes(&self, vm: &Vm, order: Option<Name>) -> PyResult<Ref<Bytes>> {
        let loan = self.loan(vm)?;
        let items = gather(vm, &loan.buffer, &self.geometry)?;
        match order.map_or("C", |name| name.0) {
            "C" | "A" => Bytes::new(vm, &items),
            "F" => self.transposed(vm, &items),
            _ => raise!(vm, ValueError, "order must be 'C', 'F' or 'A'"),
        }
    }

    #[doc = "Return two hexadecimal digits for each byte, with sep between groups of bytes_per_sep.\n\n>>> memoryview(b'abc').hex(':')\n'61:62:63'"]
    #[signature = "($self, /, sep=..., bytes_per_sep=1)"]
    fn hex(&self, vm: &Vm, separator: Option<&Value>, group: Option<i32>) -> PyResult<Ref<Str>> {
        crate::types::bytes::hex(vm, &gather(vm, &self.loan(vm)?.buffer, &self.geometry)?, separator, group)
    }

    /// Return the items as a list.
    #[signature = "($self, /)"]
    fn tolist(&self, vm: &Vm) -> PyResult {
        self.to_list(vm)
    }

    /// Return a view that cannot be written to.
    #[signature = "($self, /)"]
    fn toreadonly(&self, vm: &Vm) -> PyResult<Ref<MemoryView>> {
        self.derive(vm, self.geometry.clone(), true)
    }

    /// Return a view of the same bytes with another format or shape.
    #[signature = "($self, /, format, shape=...)"]
    fn cast(&self, vm: &Vm, format: &Str, shape: Option<&Value>) -> PyResult<Ref<MemoryView>> {
        let old = self.live(vm)?;
        if !old.is_contiguous() {
            return raise!(vm, TypeError, "memoryview: casts are restricted to C-contiguous views");
        }
        if (shape.is_some() || old.shape.len() != 1) && old.shape.contains(&0) {
            return raise!(vm, TypeError, "memoryview: cannot cast view with zeros in shape or strides");
        }
        let shape = shape.map(|shape| parse_shape(vm, shape)).transpose()?;
        if shape.as_ref().is_some_and(|shape| shape.len() != 1 && old.shape.len() != 1) {
            return raise!(vm, TypeError, "memoryview: cast must be 1D -> ND or ND -> 1D");
        }
        let Some(size) = native_scalar(format.as_bytes()).map(|scalar| scalar.size()) else {
            let wanted = "a native single character format prefixed with an optional '@'";
            return raise!(vm, ValueError, "memoryview: destination format must be {wanted}");
        };
        if !is_byte_format(&old.format) && !is_byte_format(format.as_bytes()) {
            return raise!(vm, TypeError, "memoryview: cannot cast between two non-byte formats");
        }
        if old.byte_len() % size != 0 {
            return raise!(vm, TypeError, "memoryview: length is not a multiple of itemsize");
        }
        let mut new = Geometry { offset: old.offset, ..Geometry::flat(format.as_bytes(), size, old.byte_len() / size) };
        if let Some(shape) = shape {
            match shape.iter().try_fold(size as isize, |total, &extent| total.checked_mul(extent as isize)) {
                None => return raise!(vm, ValueError, "memoryview.cast(): product(shape) > SSIZE_MAX"),
                Some(total) if total as usize == old.byte_len() => new.shape = shape.into(),
                Some(_) => return raise!(vm, TypeError, "memoryview: product(shape) * itemsize != buffer size"),
            }
            new.stride = new.row_size() as isize;
        }
        self.derive(vm, new, self.readonly)
    }

    /// The object whose memory this is.
    #[getter]
    fn obj(&self, vm: &Vm) -> PyResult {
        let buffer = &self.loan(vm)?.buffer;
        Ok(buffer.details.as_ref().and_then(|details| details.lender.as_ref()).map_or(buffer.owner(), |pair| &pair.0).clone())
    }

    /// The size of all the items, in bytes.
    #[getter]
    fn nbytes(&self, vm: &Vm) -> PyResult<usize> {
        self.live(vm).map(Geometry::byte_len)
    }

    /// Whether the memory cannot be written to.
    #[getter]
    fn py_readonly(&self, vm: &Vm) -> PyResult<bool> {
        self.live(vm).map(|_| self.readonly)
    }

    /// The size of one item, in bytes.
    #[getter]
    fn itemsize(&self, vm: &Vm) -> PyResult<usize> {
        Ok(self.live(vm)?.item_size)
    }

    /// The type of an item, as the struct module writes it.
    #[getter]
    fn py_format(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        Str::from_text(vm, &self.live(vm)?.format)
    }

    /// The number of dimensions.
    #[getter]
    fn ndim(&self, vm: &Vm) -> PyResult<usize> {
        Ok(self.live(vm)?.shape.len())
    }

    /// The length of each dimension.
    #[getter]
    fn shape(&self, vm: &Vm) -> PyResult<Ref<Tuple>> {
        let shape = &self.live(vm)?.shape;
        Tuple::from_fn(vm, shape.len(), |index| Ok(shape[index].into()))
    }

    /// The distance in bytes between neighbours along each dimension.
    #[getter]
    fn strides(&self, vm: &Vm) -> PyResult<Ref<Tuple>> {
        let Geometry { shape, item_size, stride, .. } = self.live(vm)?;
        let inner = |index: usize| shape[index + 1..].iter().product::<usize>() * item_size;
        Tuple::from_fn(vm, shape.len(), |index| Ok(if index == 0 { (*stride).into() } else { inner(index).into() }))
    }

    /// Offsets for memory that is reached through pointers, of which there are none.
    #[getter]
    fn suboffsets(&self, vm: &Vm) -> PyResult<Ref<Tuple>> {
        self.live(vm).map(|_| Tuple::empty())
    }

    /// Whether the items lie together, with the last index varying fastest.
    #[getter]
    fn c_contiguous(&self, vm: &Vm) -> PyResult<bool> {
        self.live(vm).map(Geometry::is_contiguous)
    }

    /// Whether the items lie together, with the first index varying fastest.
    #[getter]
    fn f_contiguous(&self, vm: &Vm) -> PyResult<bool> {
        self.live(vm).map(|_| self.is_fortran())
    }

    /// Whether the items lie together, in either order.
    #[getter]
    fn contiguous(&self, vm: &Vm) -> PyResult<bool> {
        self.c_contiguous(vm)
    }
}
