//! What a memoryview holds, and how it lends that on.

use super::MEMORYVIEW;
use crate::object::buffer::Geometry;
use crate::object::prelude::*;

payload! {
    /// One loan, which all the views cut from a first one share.
    pub struct Loan(LoanData) of LOAN { pub buffer: Buffer }
}

native_type! {
    static LOAN: Loan = "managedbuffer" {}
}

#[repr(C)]
pub struct MemoryViewData {
    /// Gone once the view is released, which it cannot be while it has exports.
    loan: Field<Option<Ref<Loan>>>,
    exports: Cell<usize>,
    pub geometry: Geometry,
    pub readonly: bool,
    /// No other view may be made from it.
    pub is_restricted: Cell<bool>,
    pub hash: Cell<Option<i64>>,
}

payload!(pub type MemoryView(MemoryViewData) of MEMORYVIEW);

impl Trace for MemoryViewData {
    fn trace(&self, visitor: &mut Visitor) {
        self.loan.trace(visitor);
    }

    fn unlink(&self) {
        if self.exports.get() == 0 {
            self.loan.set(None);
        }
    }
}

impl MemoryView {
    /// Python's `memoryview(object)`.
    pub fn new(vm: &Vm, object: &Value) -> PyResult<Ref<MemoryView>> {
        match object.downcast::<MemoryView>() {
            Some(view) => view.derive(vm, view.geometry.clone(), view.readonly),
            None if vm.is_buffer(object) => MemoryView::of(vm, vm.buffer_with(object, BufferFlags::FULL_RO)?),
            None => raise!(vm, TypeError, "memoryview: a bytes-like object is required, not '{}'", object.type_name()),
        }
    }

    pub fn of(vm: &Vm, buffer: Buffer) -> PyResult<Ref<MemoryView>> {
        let geometry = buffer.geometry().cloned().unwrap_or_else(|| Geometry::flat(b"B", 1, buffer.len()));
        let readonly = buffer.readonly;
        MemoryView::over(vm, Loan::alloc(vm, LoanData { buffer })?, geometry, readonly)
    }

    fn over(vm: &Vm, loan: Ref<Loan>, geometry: Geometry, readonly: bool) -> PyResult<Ref<MemoryView>> {
        let (loan, exports, hash) = (Some(loan).into(), Cell::new(0), Cell::new(None));
        MemoryView::alloc(
            vm,
            MemoryViewData { loan, exports, geometry, readonly, is_restricted: Cell::new(false), hash },
        )
    }

    /// Another view of the same bytes.
    pub fn derive(&self, vm: &Vm, geometry: Geometry, readonly: bool) -> PyResult<Ref<MemoryView>> {
        MemoryView::over(vm, self.shared_loan(vm)?, geometry, readonly)
    }

    fn shared_loan(&self, vm: &Vm) -> PyResult<Ref<Loan>> {
        match self.loan(vm)? {
            _ if self.is_restricted.get() => raise!(vm, ValueError, "cannot create new view on restricted memoryview"),
            loan => Ok(loan),
        }
    }

    #[inline]
    pub fn loan(&self, vm: &Vm) -> PyResult<Ref<Loan>> {
        self.loan.get().ok_or_else(|| error!(vm, ValueError, "operation forbidden on released memoryview object"))
    }

    pub fn is_released(&self) -> bool {
        !self.loan.is_set()
    }

    pub fn end_loan(&self, vm: &Vm) -> PyResult<()> {
        match self.exports.get() {
            0 => self.loan.set(None),
            count => {
                return raise!(
                    vm,
                    BufferError,
                    "memoryview has {count} exported buffer{}",
                    if count > 1 { "s" } else { "" }
                );
            }
        }
        Ok(())
    }

    pub(super) fn lend(&self, vm: &Vm, flags: BufferFlags) -> PyResult<Buffer> {
        let (loan, geometry) = (self.shared_loan(vm)?, &self.geometry);
        let is_contiguous = geometry.is_contiguous();
        let refusal = match flags {
            _ if flags.contains(BufferFlags::WRITABLE) && self.readonly => Some("writable"),
            _ if flags.contains(BufferFlags::F_CONTIGUOUS) && !self.is_fortran() => Some("Fortran contiguous"),
            _ if is_contiguous => None,
            _ if flags.contains(BufferFlags::ANY_CONTIGUOUS) => Some("contiguous"),
            _ => (flags.contains(BufferFlags::C_CONTIGUOUS) || !flags.contains(BufferFlags::STRIDES))
                .then_some("C-contiguous"),
        };
        if let Some(quality) = refusal {
            return raise!(vm, BufferError, "memoryview: underlying buffer is not {quality}");
        }
        let bytes = if is_contiguous { &loan.buffer[geometry.offset..][..geometry.byte_len()] } else { &loan.buffer };
        // SAFETY: the view keeps its loan while it has exports.
        let buffer = unsafe {
            Buffer::counted(self.to_value(), core::ptr::from_ref(bytes).cast_mut(), &self.exports, self.readonly)
        };
        Ok(match flags.contains(BufferFlags::ND) {
            true => buffer.with_geometry(Geometry {
                offset: if is_contiguous { 0 } else { geometry.offset },
                ..geometry.clone()
            }),
            false => buffer,
        })
    }

    pub(super) fn is_fortran(&self) -> bool {
        self.geometry.is_contiguous() && self.geometry.shape.iter().filter(|&&extent| extent > 1).count() <= 1
    }
}
