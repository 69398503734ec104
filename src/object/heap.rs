//! Allocating and destroying objects.
//!
//! ```text
//! [size, if large] [__slots__ and __dict__ of a built-in's subclass] [GC link] header payload [tail]
//! ```
//!
//! Whatever a subclass adds goes before the header, so a payload is always at the same offset.

use super::gc::{self, LINK_SIZE};
use super::{Flags, Global, Header, Object, Payload, PyResult, Ref, Shape, Type, TypeFlags, Value, weak};
use crate::rt::alloc::{self as allocator, SMALL_LIMIT};
use crate::vm::Vm;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::hint::cold_path;

const SIZE_WORD: usize = 8;

/// Reserves a block and writes the header at `prefix` bytes into it. Returns null if memory has run out.
#[inline(always)]
pub(super) fn reserve(shape: *const Shape, prefix: usize, size: usize) -> *mut Header {
    let total = size.saturating_add(prefix);
    let (block, flags) = if total <= SMALL_LIMIT {
        (allocator::allocate_small(total), Flags::empty())
    } else {
        (reserve_large(total), Flags::LARGE)
    };
    if block.is_null() {
        cold_path();
        return block.cast();
    }
    // SAFETY: the block has room for the prefix and a header.
    unsafe {
        let header = block.add(prefix).cast::<Header>();
        header.write(Header::new(shape, flags));
        header
    }
}

#[inline(never)]
fn reserve_large(size: usize) -> *mut u8 {
    if size > isize::MAX as usize / 2 {
        return core::ptr::null_mut();
    }
    let block = allocator::allocate(size + SIZE_WORD);
    // SAFETY: the block has room for its size.
    unsafe { record_size(block, size) }
}

unsafe fn record_size(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() {
        return block;
    }
    // SAFETY: the caller made room.
    unsafe {
        block.cast::<usize>().write(size);
        block.add(SIZE_WORD)
    }
}

/// # Safety
/// The object is dead, and was reserved with this prefix.
#[inline(always)]
pub(super) unsafe fn free(header: *mut Header, prefix: usize) {
    // SAFETY: undoes `reserve`.
    unsafe {
        let start = (header as usize - prefix) as *mut u8;
        if (*header).has(Flags::LARGE) {
            cold_path();
            let block = start.sub(SIZE_WORD);
            allocator::free(block, block.cast::<usize>().read() + SIZE_WORD);
        } else {
            allocator::free_small(start);
        }
    }
}

const fn exact_prefix<T: Payload>() -> usize {
    if T::TRACED { LINK_SIZE } else { 0 }
}

/// Makes an object of the payload's own type, with `tail` bytes after it. The caller fills the tail
/// before any Python code can run.
#[inline(always)]
pub(crate) fn allocate_exact<T: Payload>(vm: &Vm, data: T, tail: usize, track: bool) -> PyResult<Ref<Object<T>>> {
    let class = T::class();
    if T::TRACED && class.prefix() != LINK_SIZE || !T::TRACED && class.prefix() != 0 {
        return allocate(vm, class, data, tail);
    }
    let header = reserve(&class.root, exact_prefix::<T>(), size_of::<Object<T>>().saturating_add(tail));
    if header.is_null() {
        return Err(vm.memory_error());
    }
    // SAFETY: the block is new, and large enough.
    unsafe {
        header.add(1).cast::<T>().write(data);
        if T::TRACED && track {
            gc::track(&*header);
        }
        Ok(Ref::from_raw(header))
    }
}

/// `allocate_exact` for a small container, if the allocator and the collector have room ready. It is not tracked yet.
#[inline(always)]
pub(crate) fn allocate_at_once<T: Payload>(data: impl FnOnce() -> T, tail: usize) -> Option<Ref<Object<T>>> {
    let size = LINK_SIZE + size_of::<Object<T>>() + tail;
    let block = (T::TRACED && size <= SMALL_LIMIT && gc::has_room()).then(|| allocator::allocate_at_once(size))??;
    // SAFETY: the block is new, and large enough.
    unsafe {
        let header = block.as_ptr().add(LINK_SIZE).cast::<Header>();
        header.write(Header::new(&T::class().root, Flags::empty()));
        header.add(1).cast::<T>().write(data());
        Some(Ref::from_raw(header))
    }
}

/// Makes a container of a built-in type that has this payload. It is built in place, so `build` must run no Python code.
#[inline(always)]
pub(crate) fn allocate_built<T: Payload>(
    vm: &Vm,
    class: &'static Type,
    build: impl FnOnce() -> T,
) -> PyResult<Ref<Object<T>>> {
    assert!(
        T::TRACED && core::ptr::eq(class.root.layout(), T::LAYOUT) && class.spec.is_some() && class.slot_count() == 0
    );
    let header = reserve(&class.root, LINK_SIZE + 8 * usize::from(class.has_dict()), size_of::<Object<T>>());
    if header.is_null() {
        return Err(vm.memory_error());
    }
    // SAFETY: the block is new, and large enough. Its first word is the link, or a dict that zero leaves unset.
    unsafe {
        header.byte_sub(class.prefix()).cast::<usize>().write(0);
        header.add(1).cast::<T>().write(build());
        gc::track(&*header);
        Ok(Ref::from_raw(header))
    }
}

/// `allocate_exact`, for any class that has this payload.
pub(crate) fn allocate<T: Payload>(vm: &Vm, class: &Type, data: T, tail: usize) -> PyResult<Ref<Object<T>>> {
    let header = reserve_instance(vm, class, T::LAYOUT, size_of::<Object<T>>().saturating_add(tail))?;
    // SAFETY: the block is new and large enough, and nothing looks at it before it is filled.
    unsafe {
        header.add(1).cast::<T>().write(data);
        Ok(Ref::from_raw(header))
    }
}

fn reserve_instance(vm: &Vm, class: &Type, layout: &super::Layout, size: usize) -> PyResult<*mut Header> {
    if !core::ptr::eq(class.root.layout(), layout) {
        return raise!(vm, TypeError, "cannot create '{}' instances this way", class.display_name());
    }
    let prefix = class.prefix();
    let header = reserve(&class.root, prefix, size);
    if header.is_null() {
        return Err(vm.memory_error());
    }
    // SAFETY: the prefix belongs to the block. Zero is an unset slot or dict.
    unsafe {
        for word in 1..=prefix / 8 {
            header.cast::<usize>().sub(word).write_volatile(0);
        }
        if prefix != 0 {
            gc::track(&*header);
        }
    }
    if class.has_flag(TypeFlags::HEAP) {
        class.header().retain();
    }
    Ok(header)
}

/// How many bytes an object without a prefix may use, given that it uses `size`.
#[inline]
pub(crate) fn allocation_capacity(header: &Header, size: usize) -> usize {
    if header.has(Flags::LARGE) {
        // SAFETY: a large block starts with its size.
        unsafe { ((header.address() - SIZE_WORD) as *const usize).read() }
    } else if crate::rt::checks::ENABLED {
        size
    } else {
        size.next_multiple_of(16)
    }
}

/// Moves an object to a block of `capacity` bytes, keeping its first `used`. Returns null, and leaves
/// the object where it is, if memory has run out.
///
/// # Safety
/// The caller holds the only reference, and the object has no prefix.
pub(crate) unsafe fn resize(header: *mut Header, used: usize, capacity: usize) -> *mut Header {
    // SAFETY: nothing else knows the old address.
    unsafe {
        if (*header).has(Flags::LARGE) && capacity > SMALL_LIMIT && capacity < isize::MAX as usize / 2 {
            let block = (header as usize - SIZE_WORD) as *mut u8;
            let old = block.cast::<usize>().read();
            return record_size(allocator::reallocate(block, old + SIZE_WORD, capacity + SIZE_WORD), capacity).cast();
        }
        let new = reserve((*header).shape(), 0, capacity);
        if !new.is_null() {
            let payload = (header as usize + size_of::<Header>()) as *const u8;
            payload.copy_to_nonoverlapping(new.add(1).cast(), used - size_of::<Header>());
            free(header, 0);
        }
        new
    }
}

/// # Safety
/// The caller gives up a reference to the object.
#[inline(always)]
pub(super) unsafe fn release(header: *mut Header) {
    // SAFETY: the object is alive until its last reference goes.
    unsafe {
        if (*header).decrement() {
            ((*header).shape().destroy)(header);
        }
    }
}

/// # Safety
/// The word is an object whose last reference has gone.
#[inline(always)]
pub(crate) unsafe fn destroy(object: super::Word) {
    // SAFETY: the caller's promise.
    unsafe { (object.header().shape().destroy)(object.0 as *mut Header) }
}

/// Destroys an instance of a static type, unless it has weak references, a dict, or a finalizer that has yet to run.
pub(super) unsafe fn destroy_exact<T: Payload, const HAS_DICT: bool, const HAS_FINALIZER: bool>(header: *mut Header) {
    // SAFETY: the last reference has gone, and a dict is the first word of the prefix.
    unsafe {
        let (object, prefix) = (&*header, if HAS_DICT { LINK_SIZE + 8 } else { exact_prefix::<T>() });
        if object.has(Flags::WEAKLY_REFERENCED)
            || HAS_FINALIZER && !object.has(Flags::FINALIZED)
            || HAS_DICT && header.byte_sub(prefix).cast::<usize>().read() != 0
        {
            return destroy_any(header);
        }
        let release_contents = || {
            core::ptr::drop_in_place(header.cast::<Object<T>>());
            free(header, prefix);
        };
        if prefix == 0 {
            return release_contents();
        }
        gc::untrack(object);
        nested(header, release_contents);
    }
}

/// Destroys any object: finalizer, weak references, attributes, payload, and its hold on its class.
pub(super) unsafe fn destroy_any(header: *mut Header) {
    // SAFETY: the last reference has gone.
    unsafe {
        let object = &*header;
        if object.shape().class().finalize_slot().is_some() && !object.has(Flags::FINALIZED) {
            if FINALIZERS_RUNNING.get() >= MAX_NESTING {
                return AWAITING_FINALIZER.borrow_mut().push(object.to_value());
            }
            object.retain();
            finalize(object);
            if !object.decrement() {
                return;
            }
        }
        gc::untrack(object);
        if object.has(Flags::WEAKLY_REFERENCED) {
            outside_destruction(|| weak::referent_died(object));
        }
        nested(header, || {
            let shape = object.shape();
            let class: *const Type = shape.class();
            let (prefix, is_heap_type) = ((*class).prefix(), (*class).has_flag(TypeFlags::HEAP));
            object.release_attributes();
            (shape.layout().drop)(header);
            free(header, prefix);
            if is_heap_type {
                release(class as *mut Header);
            }
        });
    }
}

/// Runs the finalizer of a live object, once.
pub(super) fn finalize(object: &Header) {
    let Some(finalizer) = object.shape().class().finalize_slot() else { return };
    if !object.has(Flags::FINALIZED) {
        object.insert(Flags::FINALIZED);
        let vm = Vm::current();
        FINALIZERS_RUNNING.update(|count| count + 1);
        outside_destruction(|| {
            vm.preserving_exception(|| {
                if finalizer(&object.as_value(), vm).is_err() {
                    vm.write_unraisable(None, Some(&object.as_value()));
                }
            })
        });
        FINALIZERS_RUNNING.update(|count| count - 1);
        if !AWAITING_FINALIZER.borrow().is_empty() {
            release_awaiting();
        }
    }
}

static FINALIZERS_RUNNING: Global<Cell<u32>> = Global::new(Cell::new(0));
/// Objects that died under too many finalizers, as in a chain of generators. They stay alive until their turn.
static AWAITING_FINALIZER: Global<RefCell<Vec<Value>>> = Global::new(RefCell::new(Vec::new()));

#[cold]
fn release_awaiting() {
    static DRAINING: Global<Cell<bool>> = Global::new(Cell::new(false));
    if FINALIZERS_RUNNING.get() < MAX_NESTING && !DRAINING.replace(true) {
        let next = || AWAITING_FINALIZER.borrow_mut().pop_if(|_| FINALIZERS_RUNNING.get() < MAX_NESTING);
        outside_destruction(|| core::iter::from_fn(next).for_each(drop));
        DRAINING.set(false);
    }
}

/// Destruction nests this deep. Deeper objects wait in a queue, so that long chains need no stack.
const MAX_NESTING: u32 = 64;

static NESTING: Global<Cell<u32>> = Global::new(Cell::new(0));
static POSTPONED: Global<RefCell<Vec<*mut Header>>> = Global::new(RefCell::new(Vec::new()));

#[inline(always)]
pub(super) unsafe fn nested(header: *mut Header, release_contents: impl FnOnce()) {
    let depth = NESTING.get();
    if depth >= MAX_NESTING {
        // SAFETY: passed on.
        return unsafe { postpone(header) };
    }
    NESTING.set(depth + 1);
    release_contents();
    NESTING.set(depth);
}

/// The first object to reach the limit destroys itself and all that is postponed meanwhile.
#[cold]
#[inline(never)]
unsafe fn postpone(header: *mut Header) {
    static DRAINING: Global<Cell<bool>> = Global::new(Cell::new(false));
    POSTPONED.borrow_mut().push(header);
    if DRAINING.replace(true) {
        return;
    }
    let depth = NESTING.replace(0);
    let next = || POSTPONED.borrow_mut().pop();
    while let Some(header) = next() {
        // SAFETY: the object is dead, and destroying it again repeats only steps that are already done.
        unsafe { ((*header).shape().destroy)(header) };
    }
    NESTING.set(depth);
    DRAINING.set(false);
}

/// Python code starts with no nesting, so that what it frees dies at once.
fn outside_destruction(run: impl FnOnce()) {
    let depth = NESTING.replace(0);
    run();
    NESTING.set(depth);
}

impl Value {
    /// The bytes that the object's fixed part takes.
    pub fn basic_size(&self) -> usize {
        self.shape().layout().size()
    }
}
