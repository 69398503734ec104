//! Where an object's own attributes live: `__slots__`, inline values, or a dict.
//!
//! ```text
//! plain class:           [GC link] header [slots ...] [inline values ..., or the dict]
//! built-in's subclass:   [... slots] [dict] [GC link] header payload
//! ```

use super::gc::{self, LINK_SIZE};
use super::prelude::*;
use super::{Flags, Header, Shape, Slot, heap};
use crate::types::function::Function;
use crate::types::root::is_objects;

/// No instance has room for more inline attributes than this.
const MAX_INLINE: usize = 56;

payload! {
    /// An instance of `object`, or of a class that derives from no other built-in.
    pub struct Instance(InstanceData) of OBJECT {}
}

impl Instance {
    /// What `object.__new__(class)` makes. The class must have `object`'s layout.
    pub fn create(vm: &Vm, class: &Type) -> PyResult<Value> {
        if !class.has_flag(TypeFlags::HEAP) || !class.is_plain() {
            return Ok(Instance::alloc_as(vm, class, InstanceData {})?.into());
        }
        // SAFETY: the shape is the class's own.
        unsafe { Instance::with_shape(class.first_shape()) }.ok_or_else(|| vm.memory_error())
    }

    /// # Safety
    /// The shape is the `first_shape` of a plain heap class.
    #[inline(always)]
    pub(crate) unsafe fn with_shape(shape: &Shape) -> Option<Value> {
        let class = shape.class();
        let slots = class.slot_count();
        let header = heap::reserve(shape, LINK_SIZE, size_of::<Header>() + (slots + shape.capacity()) * 8);
        // SAFETY: the block is new, with room for the slots. Inline values are set as the shape grows.
        unsafe {
            let header = header.as_ref()?;
            for index in 0..slots {
                ((header.address() + size_of::<Header>()) as *mut usize).add(index).write_volatile(0);
            }
            class.header().retain();
            gc::track(header);
            Some(header.as_value().word().into_value())
        }
    }
}

/// Destroys an instance of a plain heap class.
pub(super) unsafe fn destroy_plain(header: *mut Header) {
    // SAFETY: the last reference has gone.
    unsafe {
        let object = &*header;
        let class = object.shape().class();
        if object.has(Flags::WEAKLY_REFERENCED) || class.finalize_slot().is_some() {
            return heap::destroy_any(header);
        }
        let class = class.as_value().word();
        gc::untrack(object);
        heap::nested(header, || {
            let shape = object.shape();
            let slots = shape.class().slot_count();
            let words = slots + if shape.is_inline() { shape.count() } else { shape.class().has_dict().into() };
            let first = (object.address() + size_of::<Header>()) as *mut Option<Value>;
            (0..words).for_each(|index| first.add(index).drop_in_place());
            heap::free(header, LINK_SIZE);
            class.release();
        });
    }
}

impl Type {
    /// The shape that a new instance of a plain heap class starts on.
    pub fn first_shape(&self) -> &Shape {
        if !self.has_dict() {
            return &self.root;
        }
        if self.first_shape.get().is_null() {
            let capacity = crate::vm::expected_attributes(self).clamp(1, MAX_INLINE);
            self.start_instances_with(capacity);
        }
        // SAFETY: the class owns the shape.
        unsafe { &*self.first_shape.get() }
    }

    /// The class's `__init__`, if calling the class does no more than make a plain instance and call that function.
    #[inline]
    pub fn python_initializer(&self) -> Option<Ref<Function>> {
        if let Some((function, _)) = self.known_constructor() {
            return Some(function.to_ref());
        }
        let is_plain = self.is_plain() && is_objects(self.native_new.get()) && !self.has_flag(TypeFlags::ABSTRACT);
        if !is_plain || self.native_init.get().is_some() || !self.class().shares_slot(&TYPE, Slot::Call) {
            return None;
        }
        let function = self.lookup(name!("__init__"))?.into_ref::<Function>().ok()?;
        self.first_shape();
        self.initializer.set((self.version()?, function.as_value().word()));
        Some(function)
    }

    /// What `python_initializer` last found, if that still holds, and the shape that instances start on.
    #[inline(always)]
    pub fn known_constructor(&self) -> Option<(&Function, &Shape)> {
        let (version, function) = self.initializer.get();
        // SAFETY: the class has not changed, so its namespaces hold the function, and it owns the shape.
        (version == self.root.id() && self.class().shares_slot(&TYPE, Slot::Call))
            .then(|| unsafe { (function.header().cast(), self.first_shape.get().as_ref().unwrap_or(&self.root)) })
    }

    fn start_instances_with(&self, capacity: usize) {
        // Blocks come in multiples of 16 bytes, so an odd number of words is free.
        let capacity = ((capacity + self.slot_count()) | 1) - self.slot_count();
        self.first_shape.set(Shape::empty(self, capacity as u16));
    }

    /// Gives later instances more room than the one that has just run out.
    fn outgrown(&self, shape: &Shape) {
        if shape.count() == self.first_shape().capacity() && shape.count() < MAX_INLINE {
            self.start_instances_with((shape.count() + 2 + shape.count() / 2).min(MAX_INLINE));
            self.modified();
        }
    }
}

impl Header {
    /// # Safety
    /// The object has an initialised attribute word at this offset.
    #[inline(always)]
    pub(crate) unsafe fn word_at<T>(&self, offset: isize) -> &Field<Option<T>> {
        // SAFETY: the caller's promise.
        unsafe { &*(self.address().wrapping_add_signed(offset) as *const Field<Option<T>>) }
    }

    /// One of the `__slots__` that the class has.
    pub fn slot(&self, index: usize) -> Option<&Field<Option<Value>>> {
        let class = self.shape().class();
        // SAFETY: the class reserved the slot.
        (index < class.slot_count()).then(|| unsafe { self.word_at(class.slot_offset(index)) })
    }

    #[inline]
    fn inline_values(&self) -> &[Field<Value>] {
        let shape = self.shape();
        let first = self.address().wrapping_add_signed(shape.class().dict_offset());
        // SAFETY: the shape counts the values that are set.
        unsafe { core::slice::from_raw_parts(first as *const Field<Value>, shape.count()) }
    }

    /// The word that holds the dict, unless there is none or the attributes are inline.
    #[inline]
    pub fn dict_field(&self) -> Option<&Field<Option<Ref<Dict>>>> {
        let shape = self.shape();
        let offset = shape.class().dict_offset();
        // SAFETY: the class reserved the word.
        (offset != 0 && !shape.is_inline()).then(|| unsafe { self.word_at(offset) })
    }

    /// The object's `__dict__`, made if need be. `None` if the type has none.
    pub fn dict(&self, vm: &Vm) -> PyResult<Option<Ref<Dict>>> {
        let shape = self.shape();
        if shape.is_inline() {
            let dict = Dict::with_capacity(vm, shape.count())?;
            for (name, value) in shape.names().iter().zip(self.inline_values()) {
                dict.set_str(vm, name, value.get())?;
            }
            self.inline_values().iter().for_each(Field::unlink);
            // SAFETY: the inline values are released, and the first one's word becomes the dict's.
            unsafe {
                self.set_shape(&shape.class().root);
                let word = self.address().wrapping_add_signed(shape.class().dict_offset());
                (word as *mut Ref<Dict>).write(dict);
            }
        }
        let Some(field) = self.dict_field() else { return Ok(None) };
        if !field.is_set() {
            field.set(Some(Dict::new(vm)?));
        }
        Ok(field.get())
    }

    /// An attribute of the object itself. The name must be interned.
    #[inline]
    pub fn own_attribute(&self, vm: &Vm, name: &Str) -> PyResult<Option<Value>> {
        let shape = self.shape();
        if shape.is_inline() {
            return Ok(shape.position(name).map(|index| self.inline_values()[index].get()));
        }
        match self.dict_field().and_then(Field::get) {
            Some(dict) => dict.get(vm, &name.as_value()),
            None => Ok(None),
        }
    }

    /// Sets an attribute of the object itself, and says whether it can have one. The name must be interned.
    pub fn set_own_attribute(&self, vm: &Vm, name: &Str, value: Value) -> PyResult<bool> {
        let shape = self.shape();
        if shape.is_inline() {
            if let Some(index) = shape.position(name) {
                self.inline_values()[index].set(value);
                return Ok(true);
            }
            if let Some(next) = shape.with(name) {
                // SAFETY: `with` found room for one more value.
                unsafe {
                    self.inline_values().as_ptr().add(shape.count()).cast::<Value>().cast_mut().write(value);
                    self.set_shape(next);
                }
                return Ok(true);
            }
            shape.class().outgrown(shape);
        }
        let Some(dict) = self.dict(vm)? else { return Ok(false) };
        dict.set_str(vm, name, value).map(|()| true)
    }

    /// Makes the object an instance of `class`, if the two classes lay their instances out alike.
    pub fn change_class(&self, vm: &Vm, class: &Type) -> PyResult<bool> {
        let old = self.shape().class().to_ref();
        let alike = core::ptr::eq(old.root.layout(), class.root.layout())
            && (old.prefix(), old.slot_count(), old.dict_offset())
                == (class.prefix(), class.slot_count(), class.dict_offset());
        if alike {
            self.dict(vm)?;
            crate::vm::watch::changed(self.address() as u64);
            if class.has_flag(TypeFlags::HEAP) {
                class.header().retain();
            }
            // SAFETY: the layouts agree, and each instance of a heap class holds a reference to it.
            unsafe {
                self.set_shape(&class.root);
                if old.has_flag(TypeFlags::HEAP) {
                    old.as_value().word().release();
                }
            }
        }
        Ok(alike)
    }

    fn slots(&self) -> impl Iterator<Item = &Field<Option<Value>>> {
        (0..).map_while(|index| self.slot(index))
    }

    #[inline]
    pub(super) fn trace_attributes(&self, visitor: &mut Visitor) {
        self.slots().for_each(|slot| slot.trace(visitor));
        match self.dict_field() {
            Some(dict) => dict.trace(visitor),
            None => self.inline_values().iter().for_each(|value| value.trace(visitor)),
        }
    }

    /// Releases the attributes of an object that Python code can no longer reach.
    pub(super) fn release_attributes(&self) {
        self.slots().for_each(Field::unlink);
        match self.dict_field() {
            Some(dict) => dict.unlink(),
            None => self.inline_values().iter().for_each(Field::unlink),
        }
    }
}
