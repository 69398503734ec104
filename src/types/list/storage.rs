//! How a list is stored. Its items are never lent out, and none is released while the list is being changed.

use crate::object::prelude::*;
use crate::types::slice::Span;
use core::cell::UnsafeCell;

#[repr(C)]
pub struct ListData {
    items: UnsafeCell<Vec<Value>>,
}

payload!(pub type List(ListData) of LIST);

impl Trace for ListData {
    #[inline]
    fn trace(&self, visitor: &mut Visitor) {
        self.edit(|items| items.trace(visitor));
    }

    fn unlink(&self) {
        drop(ListData::new(self.edit(core::mem::take)));
    }
}

/// The last item goes first, as in CPython.
impl Drop for ListData {
    #[inline]
    fn drop(&mut self) {
        let items = self.items.get_mut();
        while items
            .last_chunk::<8>()
            .is_some_and(|last| last.iter().fold(true, |all, item| all & item.header().is_none()))
        {
            // SAFETY: numbers and the like need no release.
            unsafe { items.set_len(items.len() - 8) };
        }
        core::mem::take(items).into_iter().rev().for_each(drop);
    }
}

impl ListData {
    pub fn new(items: Vec<Value>) -> ListData {
        ListData { items: UnsafeCell::new(items) }
    }

    /// `change` must not run Python code, raise, release a value or touch this list.
    #[inline(always)]
    fn edit<T>(&self, change: impl FnOnce(&mut Vec<Value>) -> T) -> T {
        // SAFETY: by that rule, which every caller in this file keeps, the borrow is the only one.
        change(unsafe { &mut *self.items.get() })
    }
}

impl List {
    #[inline]
    pub fn new(vm: &Vm, items: Vec<Value>) -> PyResult<Ref<List>> {
        List::alloc(vm, ListData::new(items))
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.edit(|items| items.len())
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The items, for the interpreter's fast paths.
    ///
    /// # Safety
    /// No Python code runs, and the list is not resized, while they are in use.
    #[inline(always)]
    pub(crate) unsafe fn words<'a>(&self) -> &'a mut [crate::object::Word] {
        // SAFETY: a value is a word, and the rest is the caller's promise.
        self.edit(|items| unsafe { core::slice::from_raw_parts_mut(items.as_mut_ptr().cast(), items.len()) })
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<Value> {
        self.edit(|items| items.get(index).cloned())
    }

    /// Replaces an item, and says whether there was one.
    #[inline]
    pub fn set(&self, index: usize, mut value: Value) -> bool {
        self.edit(|items| items.get_mut(index).map(|item| core::mem::swap(item, &mut value))).is_some()
    }

    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.edit(|items| items.len() != items.capacity())
    }

    /// Appends if there is room already. Otherwise the value comes back.
    #[inline(always)]
    pub fn push_within_capacity(&self, value: Value) -> Result<(), Value> {
        self.edit(|items| {
            if items.len() == items.capacity() {
                return Err(value);
            }
            items.push(value);
            Ok(())
        })
    }

    #[inline]
    pub fn push(&self, vm: &Vm, value: Value) -> PyResult<()> {
        self.push_within_capacity(value).or_else(|value| {
            self.reserve(vm, 1)?;
            self.edit(|items| items.push(value));
            Ok(())
        })
    }

    /// Makes room for more items, growing by a half.
    pub fn reserve(&self, vm: &Vm, additional: usize) -> PyResult<()> {
        if self.capacity() == 0 && additional != 0 {
            return try_vec(vm, additional.max(4)).map(|items| drop(self.replace(items)));
        }
        let grown = self.edit(|items| match items.capacity() - items.len() < additional {
            true => items.try_reserve_exact(additional.max(items.len() / 2 + 4)),
            false => Ok(()),
        });
        grown.map_err(|_| vm.memory_error())
    }

    #[inline]
    pub fn pop(&self) -> Option<Value> {
        self.edit(Vec::pop)
    }

    /// Swaps in other items, and returns the old ones.
    #[inline]
    pub fn replace(&self, new: Vec<Value>) -> Vec<Value> {
        self.edit(|items| core::mem::replace(items, new))
    }

    pub fn extend_from_slice(&self, vm: &Vm, new: &[Value]) -> PyResult<()> {
        self.reserve(vm, new.len())?;
        self.edit(|items| items.extend_from_slice(new));
        Ok(())
    }

    #[inline]
    pub fn to_vec(&self, vm: &Vm) -> PyResult<Vec<Value>> {
        let mut copy = try_vec(vm, self.len())?;
        self.append_to(&mut copy);
        Ok(copy)
    }

    /// Puts a value before a position, or last.
    pub fn insert(&self, vm: &Vm, index: usize, value: Value) -> PyResult<()> {
        self.reserve(vm, 1)?;
        self.edit(|items| items.insert(index.min(items.len()), value));
        Ok(())
    }

    pub fn remove(&self, index: usize) -> Option<Value> {
        self.edit(|items| (index < items.len()).then(|| items.remove(index)))
    }

    #[inline]
    pub fn swap(&self, first: usize, second: usize) {
        self.edit(|items| {
            if first.max(second) < items.len() {
                items.swap(first, second);
            }
        });
    }

    pub fn reverse(&self) {
        self.edit(|items| items.reverse());
    }

    pub fn capacity(&self) -> usize {
        self.edit(|items| items.capacity())
    }

    /// `Items::skip_from`.
    #[inline(always)]
    pub fn scan(&self, start: usize, skips: impl FnMut(Borrowed) -> bool) -> usize {
        self.edit(|items| crate::types::sequence::Items::skip_from(&items[..], start, skips))
    }

    /// Adds the items to a vector that has room for them.
    #[inline]
    pub fn append_to(&self, copy: &mut Vec<Value>) {
        self.edit(|items| copy.extend(items.iter().cloned()));
    }

    /// The order of two items, if `quick_order` knows it.
    #[inline(always)]
    pub fn quick_order(&self, first: usize, second: usize) -> Option<core::cmp::Ordering> {
        self.edit(|items| crate::types::sequence::quick_order(items.get(first)?, items.get(second)?))
    }

    /// Copies the items of a span that was clipped to the present length.
    #[inline]
    pub fn select(&self, vm: &Vm, span: Span) -> PyResult<Vec<Value>> {
        let mut copy = try_vec(vm, span.len)?;
        self.edit(|items| match span.step {
            1 => copy.extend_from_slice(items.get(span.start..span.start + span.len).unwrap_or_default()),
            _ => copy.extend((0..span.len).map(|index| items.get(span.position(index)).cloned().unwrap_or_default())),
        });
        Ok(copy)
    }

    /// Replaces `len` items from `start` on, and returns them.
    pub fn splice(&self, vm: &Vm, start: usize, len: usize, new: Vec<Value>) -> PyResult<Vec<Value>> {
        self.reserve(vm, new.len().saturating_sub(len))?;
        let mut old = try_vec(vm, len)?;
        self.edit(|items| old.extend(items.splice(start.min(items.len())..(start + len).min(items.len()), new)));
        Ok(old)
    }

    pub fn to_tuple(&self, vm: &Vm) -> PyResult<Ref<Tuple>> {
        Tuple::from_fn(vm, self.len(), |index| Ok(self.get(index).unwrap_or_default()))
    }
}
