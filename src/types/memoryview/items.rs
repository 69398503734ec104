//! Reading, writing and comparing the items of a memoryview.

use super::MemoryView;
use crate::object::buffer::{Geometry, gather};
use crate::object::prelude::*;
use crate::types::scalar::{Kind, Scalar};
use crate::types::slice::{Slice, wrap_index};

/// The type that a format names, if it is a single native one.
pub fn native_scalar(format: &[u8]) -> Option<Scalar> {
    if let [code] | [b'@', code] = *format { Scalar::native(code) } else { None }
}

fn without_at(format: &[u8]) -> &[u8] {
    format.strip_prefix(b"@").unwrap_or(format)
}

/// What a subscript picks out.
enum Selection {
    Item(usize),
    Rows(Geometry),
}

impl MemoryView {
    fn scalar(&self, vm: &Vm) -> PyResult<Scalar> {
        native_scalar(&self.geometry.format).ok_or_else(|| match without_at(&self.geometry.format) {
            &[code] => error!(vm, NotImplementedError, "memoryview: format {} not supported", char::from(code)),
            _ => error!(
                vm,
                NotImplementedError,
                "memoryview: unsupported format {}",
                self.geometry.format.escape_ascii()
            ),
        })
    }

    fn locate(&self, vm: &Vm, indices: &[Value]) -> PyResult<usize> {
        let (geometry, given) = (&self.geometry, indices.len());
        match geometry.shape.len() {
            count if given < count => return raise!(vm, NotImplementedError, "sub-views are not implemented"),
            count if given > count => {
                return raise!(vm, TypeError, "cannot index {count}-dimension view with {given}-element tuple");
            }
            _ => {}
        }
        let (mut row, mut within) = (0, 0);
        for (dimension, (index, &extent)) in indices.iter().zip(&geometry.shape).enumerate() {
            let Some(index) = wrap_index(vm.to_index(index, &exc::IndexError)?, extent) else {
                return raise!(vm, IndexError, "index out of bounds on dimension {}", dimension + 1);
            };
            if dimension == 0 { row = index } else { within = within * extent + index }
        }
        Ok(geometry.row(row).start + within * geometry.item_size)
    }

    fn select(&self, vm: &Vm, key: &Value) -> PyResult<Selection> {
        let (geometry, tuple) = (&self.geometry, key.downcast::<Tuple>().map(Tuple::items));
        match (tuple, key.exact::<Slice>()) {
            (Some([]), _) if geometry.shape.is_empty() => Ok(Selection::Item(geometry.offset)),
            _ if geometry.shape.is_empty() => raise!(vm, TypeError, "invalid indexing of 0-dim memory"),
            _ if vm.is_index(key) && geometry.shape.len() > 1 => {
                raise!(vm, NotImplementedError, "multi-dimensional sub-views are not implemented")
            }
            _ if vm.is_index(key) => self.locate(vm, core::slice::from_ref(key)).map(Selection::Item),
            (_, Some(slice)) => {
                let (span, mut rows) = (slice.span(vm, geometry.rows())?, geometry.clone());
                rows.offset = if span.len == 0 { 0 } else { geometry.row(span.start).start };
                (rows.shape[0], rows.stride) = (span.len, geometry.stride.wrapping_mul(span.step));
                Ok(Selection::Rows(rows))
            }
            (Some(keys), _) if keys.iter().all(|key| vm.is_index(key)) => self.locate(vm, keys).map(Selection::Item),
            (Some(keys), _) if keys.iter().all(|key| key.exact::<Slice>().is_some()) => {
                raise!(vm, NotImplementedError, "multi-dimensional slicing is not implemented")
            }
            _ => raise!(vm, TypeError, "memoryview: invalid slice key"),
        }
    }

    pub(super) fn get_item(&self, vm: &Vm, key: &Value) -> PyResult {
        self.loan(vm)?;
        if self.geometry.shape.is_empty() && key.is(&Value::ELLIPSIS) {
            return Ok(self.to_value());
        }
        let early = key.exact::<Slice>().map(|_| self.derive(vm, Geometry::flat(b"B", 1, 0), true)).transpose()?;
        match self.select(vm, key)? {
            Selection::Item(offset) => self.scalar(vm)?.read(vm, &self.loan(vm)?.buffer[offset..]),
            // A slice is still good if one of its bounds releases this view.
            Selection::Rows(rows) => early.as_deref().unwrap_or(self).derive(vm, rows, self.readonly).into_py(vm),
        }
    }

    pub(super) fn set_item(&self, vm: &Vm, key: &Value, value: Option<&Value>) -> PyResult<()> {
        let scalar = self.loan(vm).and_then(|_| self.scalar(vm))?;
        let value = match value {
            _ if self.readonly => return raise!(vm, TypeError, "cannot modify read-only memory"),
            None => return raise!(vm, TypeError, "cannot delete memory"),
            Some(value) => value,
        };
        let is_whole = self.geometry.shape.is_empty() && key.is(&Value::ELLIPSIS);
        let offset = match if is_whole { Selection::Item(self.geometry.offset) } else { self.select(vm, key)? } {
            Selection::Rows(rows) => return self.assign(vm, &rows, value),
            Selection::Item(offset) => offset,
        };
        let code = char::from(scalar.code);
        let Some(bits) = vm.catch(scalar.bits_of(vm, value), &exc::TypeError).transpose() else {
            return raise!(vm, TypeError, "memoryview: invalid type for format '{code}'");
        };
        let Some(bits) = vm.catch(bits, &exc::OverflowError)?.flatten() else {
            return raise!(vm, ValueError, "memoryview: invalid value for format '{code}'");
        };
        scalar.store(bits, &mut self.loan(vm)?.buffer.as_mut_bytes()[offset..]);
        Ok(())
    }

    fn assign(&self, vm: &Vm, rows: &Geometry, value: &Value) -> PyResult<()> {
        if rows.shape.len() != 1 {
            return raise!(
                vm,
                NotImplementedError,
                "memoryview slice assignments are currently restricted to ndim = 1"
            );
        }
        let (source, loan) = (vm.buffer_with(value, BufferFlags::FULL_RO)?, self.loan(vm)?);
        let plain = Geometry::flat(b"B", 1, source.len());
        let theirs = source.geometry().unwrap_or(&plain);
        if without_at(&theirs.format) != without_at(&rows.format) || theirs.shape != rows.shape {
            return raise!(vm, ValueError, "memoryview assignment: lvalue and rvalue have different structures");
        }
        let (mut items, mut copy) = (&*source.gather(vm)?, Vec::new());
        if loan.buffer.overlaps(items) {
            copy.try_extend(vm, items)?;
            items = &copy;
        }
        let target = loan.buffer.as_mut_bytes();
        match rows.is_contiguous() {
            true => target[rows.offset..][..items.len()].copy_from_slice(items),
            false => items
                .chunks(rows.item_size)
                .enumerate()
                .for_each(|(row, item)| target[rows.row(row)].copy_from_slice(item)),
        }
        Ok(())
    }

    pub(super) fn to_list(&self, vm: &Vm) -> PyResult {
        fn nest(vm: &Vm, scalar: Scalar, bytes: &[u8], shape: &[usize]) -> PyResult {
            let Some((&extent, inner)) = shape.split_first() else { return scalar.read(vm, bytes) };
            let mut items = try_vec(vm, extent)?;
            for row in bytes.chunks((bytes.len() / extent.max(1)).max(1)) {
                items.push(if inner.is_empty() { scalar.read(vm, row) } else { nest(vm, scalar, row, inner) }?);
            }
            items.into_py(vm)
        }
        let loan = self.loan(vm)?;
        nest(vm, self.scalar(vm)?, &gather(vm, &loan.buffer, &self.geometry)?, &self.geometry.shape)
    }

    pub(super) fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        if !matches!(op, CompareOp::Eq | CompareOp::Ne) || !self.is_released() && !vm.is_buffer(other) {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        let equal = match MemoryView::new(vm, other).map_err(|_| vm.clear_exception()) {
            Ok(other) if !self.is_released() => Some(self.equals(vm, &other)?),
            _ => (self.is_released() || other.downcast::<MemoryView>().is_some()).then(|| other.is_object(self)),
        };
        Ok(Value::from_equality(equal, op))
    }

    fn equals(&self, vm: &Vm, other: &MemoryView) -> PyResult<bool> {
        let scalars = native_scalar(&self.geometry.format).zip(native_scalar(&other.geometry.format));
        let Some((left, right)) = scalars.filter(|_| self.geometry.shape == other.geometry.shape) else {
            return Ok(false);
        };
        let loans = (self.loan(vm)?, other.loan(vm)?);
        let (a, b) = (gather(vm, &loans.0.buffer, &self.geometry)?, gather(vm, &loans.1.buffer, &other.geometry)?);
        if left == right && !matches!(left.kind, Kind::Float | Kind::Bool) {
            return Ok(a == b);
        }
        for (a, b) in a.chunks(left.size()).zip(b.chunks(right.size())) {
            if !vm.equals(&left.read(vm, a)?, &right.read(vm, b)?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
