//! The storage of a type, built-in or not, and lookup along its MRO.

use super::gc::LINK_SIZE;
use super::prelude::*;
use super::slots::{SlotDef, SlotFn};
use super::value::Class;
use super::{Header, InstanceData, Layout, Payload, Shape, Slot, heap, instance};
use core::fmt;

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct TypeFlags: u32 {
        /// It can be subclassed.
        const BASE = 1 << 0;
        /// Instances have a `__dict__`.
        const DICT = 1 << 1;
        /// Instances can be weakly referenced.
        const WEAKREF = 1 << 2;
        /// Instances match sequence patterns.
        const SEQUENCE = 1 << 3;
        /// Instances match mapping patterns.
        const MAPPING = 1 << 4;
        /// A class pattern's one positional sub-pattern matches the instance itself.
        const MATCH_SELF = 1 << 5;
        /// `__hash__` is `None`. A `compare` slot without a `hash` slot implies it.
        const UNHASHABLE = 1 << 6;
        /// Binding an instance to an object only supplies its first argument.
        const METHOD = 1 << 7;
        /// Instances have a variable size, so subclasses cannot add `__slots__`.
        const VARIABLE = 1 << 8;
        /// It was made at run time, and its instances hold references to it.
        const HEAP = 1 << 9;
        /// It has abstract methods.
        const ABSTRACT = 1 << 10;
        /// It was made at run time, but its attributes cannot be set.
        const IMMUTABLE = 1 << 11;
    }
}

impl TypeFlags {
    pub const INHERITED: TypeFlags = TypeFlags::DICT
        .union(TypeFlags::WEAKREF)
        .union(TypeFlags::SEQUENCE)
        .union(TypeFlags::MAPPING)
        .union(TypeFlags::MATCH_SELF)
        .union(TypeFlags::VARIABLE);
}

/// What `native_type!` says about a built-in type.
pub struct TypeSpec {
    pub name: &'static str,
    pub doc: &'static str,
    pub flags: TypeFlags,
    pub members: &'static [&'static [NativeDef]],
    pub slots: &'static [SlotDef],
}

impl TypeSpec {
    const fn member(&self, name: &str) -> Option<&'static NativeDef> {
        let mut list = 0;
        while list < self.members.len() {
            let mut index = 0;
            while index < self.members[list].len() {
                let def = &self.members[list][index];
                if def.name.len() == name.len() && def.name.eq_ignore_ascii_case(name) {
                    return Some(def);
                }
                index += 1;
            }
            list += 1;
        }
        None
    }

    pub const fn has_slot(&self, slot: Slot) -> bool {
        let mut index = 0;
        while index < self.slots.len() && self.slots[index].slot as u8 != slot as u8 {
            index += 1;
        }
        index < self.slots.len()
    }

    pub const fn is_unhashable(&self) -> bool {
        self.flags.contains(TypeFlags::UNHASHABLE) || self.has_slot(Slot::Compare) && !self.has_slot(Slot::Hash)
    }
}

#[repr(C)]
pub struct TypeData {
    pub root: Shape,
    flags: Cell<TypeFlags>,
    /// How instances are laid out: see `instance.rs`.
    prefix: u32,
    slot_count: u32,
    dict_offset: i32,
    /// The built-in `__new__` and `__init__` that apply, unless Python code overrides them.
    pub native_new: Cell<Option<&'static NativeDef>>,
    pub native_init: Cell<Option<&'static NativeDef>>,
    pub(super) first_shape: Cell<*const Shape>,
    /// The class's version when `python_initializer` last succeeded, and the function that it found.
    pub(super) initializer: Cell<(u32, super::Word)>,
    pub(crate) blueprint: Field<Option<Box<crate::vm::Blueprint>>>,
    /// The version at which its instances were last known to give their real class as `__class__`.
    pub(super) candid: Cell<u32>,
    /// For a metaclass, the version at which it was last known to have the `__instancecheck__` of `type`.
    pub(super) tests_plainly: Cell<u32>,
    pub(super) slots: [Cell<Option<SlotFn>>; Slot::COUNT],
    pub spec: Option<&'static TypeSpec>,
    #[allow(clippy::vec_box)] // Objects point into the boxes.
    pub(super) shapes: RefCell<Vec<Box<Shape>>>,
    /// A built-in type fills these in on first use.
    pub(crate) name: Field<Option<Ref<Str>>>,
    pub(crate) qualname: Field<Option<Ref<Str>>>,
    pub(crate) base: Field<Option<Ref<Type>>>,
    pub(crate) bases: Field<Option<Ref<Tuple>>>,
    pub(crate) mro: Field<Option<Ref<Tuple>>>,
    pub(crate) dict: Field<Option<Ref<Dict>>>,
    /// The names of the `__slots__` that this class adds, in the order of their places.
    pub(crate) slot_names: Field<Option<Ref<Tuple>>>,
    /// Not counted: a class takes itself off its bases' lists when it dies.
    subclasses: RefCell<Vec<*const Type>>,
}

payload!(pub type Type(TypeData) of TYPE);

impl Trace for TypeData {
    fn trace(&self, visitor: &mut Visitor) {
        [&self.bases, &self.mro].into_iter().for_each(|tuple| tuple.trace(visitor));
        [&self.name, &self.qualname].into_iter().for_each(|name| name.trace(visitor));
        self.base.trace(visitor);
        self.dict.trace(visitor);
    }

    fn unlink(&self) {
        self.root.class().modified();
        // The MRO starts with the class itself. Without it, lookups follow `base`.
        self.mro.unlink();
        if let Some(dict) = self.dict.get() {
            dict.clear();
        }
    }
}

impl Drop for TypeData {
    fn drop(&mut self) {
        self.root.class().leave_bases();
    }
}

/// The dict of a built-in's subclass is just before the GC link, and its slots are before that.
const PREFIX_DICT_OFFSET: i32 = -(LINK_SIZE as i32) - 8;

impl TypeData {
    const fn blank(root: Shape, flags: TypeFlags) -> TypeData {
        TypeData {
            root,
            flags: Cell::new(flags),
            prefix: 0,
            slot_count: 0,
            dict_offset: 0,
            native_new: Cell::new(None),
            native_init: Cell::new(None),
            first_shape: Cell::new(core::ptr::null()),
            initializer: Cell::new((u32::MAX, super::Word::EMPTY)),
            blueprint: Field::none(),
            candid: Cell::new(u32::MAX),
            tests_plainly: Cell::new(u32::MAX),
            slots: [const { Cell::new(None) }; Slot::COUNT],
            spec: None,
            shapes: RefCell::new(Vec::new()),
            name: Field::none(),
            qualname: Field::none(),
            base: Field::none(),
            bases: Field::none(),
            mro: Field::none(),
            dict: Field::none(),
            slot_names: Field::none(),
            subclasses: RefCell::new(Vec::new()),
        }
    }
}

impl Type {
    /// Builds a static type at compile time, inheriting slots from its base.
    pub const fn native<C: Class>(this: *const Type, spec: &'static TypeSpec, base: Option<&'static Type>) -> Type {
        let layout: &Layout = C::Data::LAYOUT;
        let mut flags = spec.flags;
        let mut slots = [None; Slot::COUNT];
        let (mut new, mut init) = (spec.member("__new__"), spec.member("__init__"));
        let mut index = 0;
        if let Some(base) = base {
            let base = &base.data;
            flags = flags.union(base.flags.get().intersection(TypeFlags::INHERITED));
            while index < Slot::COUNT {
                slots[index] = base.slots[index].get();
                index += 1;
            }
            if new.is_none() && !matches!(base.spec, Some(spec) if matches!(spec.name.as_bytes(), b"object")) {
                new = base.native_new.get();
            }
            if init.is_none() {
                init = base.native_init.get();
            }
        }
        index = 0;
        while index < spec.slots.len() {
            slots[spec.slots[index].slot as usize] = Some(spec.slots[index].function);
            index += 1;
        }
        if spec.is_unhashable() {
            slots[Slot::Hash as usize] = None;
        }
        let has_dict = flags.contains(TypeFlags::DICT);
        let destroy = match (has_dict, slots[Slot::Finalize as usize].is_some()) {
            (false, false) => heap::destroy_exact::<C::Data, false, false>,
            (false, true) => heap::destroy_exact::<C::Data, false, true>,
            (true, false) => heap::destroy_exact::<C::Data, true, false>,
            (true, true) => heap::destroy_any,
        };
        let mut data = TypeData::blank(Shape::root(this, layout, destroy), flags);
        data.prefix = if has_dict { LINK_SIZE + 8 } else { C::Data::TRACED as usize * LINK_SIZE } as u32;
        data.dict_offset = if has_dict { PREFIX_DICT_OFFSET } else { 0 };
        data.native_new = Cell::new(new);
        data.native_init = Cell::new(init);
        data.spec = Some(spec);
        index = 0;
        while index < Slot::COUNT {
            data.slots[index] = Cell::new(slots[index]);
            index += 1;
        }
        if let Some(base) = base {
            core::mem::forget(core::mem::replace(&mut data.base, Field::new(Some(Ref::of_static(base)))));
        }
        Object::immortal(&raw const TYPE.data.root, data)
    }

    /// A final built-in subclass of `tuple`, made at run time and kept for good, whose instances have hidden slots.
    pub fn native_record(spec: TypeSpec, slot_count: usize) -> &'static Type {
        let place = Box::leak(Box::<Type>::new_uninit());
        let mut class = Type::native::<Tuple>(place.as_ptr(), Box::leak(Box::new(spec)), Some(&TUPLE));
        if slot_count > 0 {
            class.data.root = Shape::root(place.as_ptr(), TUPLE.root.layout(), heap::destroy_any);
            class.data.slot_count = slot_count as u32;
            class.data.prefix = (LINK_SIZE + 8 + 8 * slot_count) as u32;
        }
        place.write(class)
    }

    /// Allocates a class whose instances are its base's with `added_slots` more slots. The caller fills in
    /// its names, bases, MRO, dict and slots.
    pub fn derive(vm: &Vm, metaclass: &Type, base: &Type, flags: TypeFlags, added_slots: usize) -> PyResult<Ref<Type>> {
        let flags = flags | TypeFlags::HEAP | (base.flags() & TypeFlags::INHERITED);
        let (has_dict, slot_count) = (flags.contains(TypeFlags::DICT), base.slot_count + added_slots as u32);
        let destroy = if base.is_plain() { instance::destroy_plain } else { heap::destroy_any };
        let mut data = TypeData::blank(Shape::root(core::ptr::null(), base.root.layout(), destroy), flags);
        data.slot_count = slot_count;
        (data.prefix, data.dict_offset) = match base.is_plain() {
            true => (LINK_SIZE as u32, (size_of::<Header>() as u32 + 8 * slot_count) as i32),
            false if has_dict || slot_count > 0 => (LINK_SIZE as u32 + 8 + 8 * slot_count, PREFIX_DICT_OFFSET),
            false => (LINK_SIZE as u32, 0),
        };
        data.dict_offset *= i32::from(has_dict);
        data.base.set(Some(base.to_ref()));
        // Should the allocation fail, the data is dropped, and must then name a class that has no bases.
        data.root.set_class(&OBJECT);
        let class = Type::alloc_as(vm, metaclass, data)?;
        // SAFETY: nothing else refers to the new class yet.
        unsafe { (*(class.header().address() as *mut Type)).data.root.set_class(&*class) };
        Ok(class)
    }

    #[inline(always)]
    pub fn flags(&self) -> TypeFlags {
        self.flags.get()
    }

    /// Whether it has any of these flags.
    #[inline(always)]
    pub fn has_flag(&self, flags: TypeFlags) -> bool {
        self.flags.get().intersects(flags)
    }

    /// Changes flags that have no bearing on the layout of instances.
    pub fn set_flag(&self, flag: TypeFlags, on: bool) {
        let flag = flag - TypeFlags::DICT - TypeFlags::HEAP;
        self.flags.update(|flags| if on { flags | flag } else { flags - flag });
    }

    pub fn is_mutable(&self) -> bool {
        self.has_flag(TypeFlags::HEAP) && !self.has_flag(TypeFlags::IMMUTABLE)
    }

    #[inline(always)]
    pub fn slot(&self, slot: Slot) -> Option<SlotFn> {
        self.slots[slot as usize].get()
    }

    #[inline(always)]
    pub(super) fn prefix(&self) -> usize {
        self.prefix as usize
    }

    /// Whether the collector looks at its instances.
    pub fn is_container(&self) -> bool {
        self.prefix != 0
    }

    /// Whether its instances have no payload.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        core::ptr::eq(self.root.layout(), InstanceData::LAYOUT)
    }

    #[inline(always)]
    pub fn has_dict(&self) -> bool {
        self.dict_offset != 0
    }

    /// Where an instance has its dict or its first inline attribute, or zero.
    #[inline(always)]
    pub fn dict_offset(&self) -> isize {
        self.dict_offset as isize
    }

    #[inline(always)]
    pub fn slot_count(&self) -> usize {
        self.slot_count as usize
    }

    #[inline]
    pub fn slot_offset(&self, index: usize) -> isize {
        let distance = 8 * index as isize;
        if self.is_plain() {
            size_of::<Header>() as isize + distance
        } else {
            PREFIX_DICT_OFFSET as isize - 8 - distance
        }
    }

    /// A built-in type's name with its module, such as `collections.deque`.
    pub fn static_name(&self) -> &'static str {
        self.spec.map_or("", |spec| spec.name)
    }

    /// `__name__`.
    pub fn name(&self) -> Ref<Str> {
        self.name.get().unwrap_or_else(|| {
            let name = Str::intern_static(self.static_name().rsplit('.').next().unwrap_or_default()).to_ref();
            self.name.set(Some(name.clone()));
            name
        })
    }

    pub fn qualname(&self) -> Ref<Str> {
        self.qualname.get().unwrap_or_else(|| self.name())
    }

    /// The name that error messages give.
    pub fn display_name(&self) -> impl fmt::Display + '_ {
        fmt::from_fn(|out| match self.spec {
            Some(spec) => fmt::Display::fmt(spec.name, out),
            None => fmt::Display::fmt(&self.name(), out),
        })
    }

    /// `__base__`.
    pub fn base_class(&self) -> Option<Ref<Type>> {
        self.base.get()
    }

    /// Whether one of its own members is this built-in.
    pub fn defines(&self, def: &NativeDef) -> bool {
        self.spec.is_some_and(|spec| spec.members.iter().any(|list| list.iter().any(|own| own.is(def))))
    }

    /// The first result of `find` over the classes of the MRO.
    #[inline]
    pub fn find_in_mro<T>(&self, mut find: impl FnMut(&Type) -> Option<T>) -> Option<T> {
        match self.mro.get() {
            Some(mro) => mro.items().iter().filter_map(Value::downcast::<Type>).find_map(find),
            None => {
                core::iter::successors(Some(self.to_ref()), |class| class.base.get()).find_map(|class| find(&class))
            }
        }
    }

    /// Whether `other` is in the MRO.
    #[inline(always)]
    pub fn is_subtype(&self, other: &Type) -> bool {
        self.is(other) || self.inherits(other)
    }

    #[inline(never)]
    fn inherits(&self, other: &Type) -> bool {
        self.has_ancestor(|class| class == other.as_value().word())
    }

    /// Whether a class of the MRO passes a test, which must change no class.
    #[inline(always)]
    pub fn has_ancestor(&self, test: impl Fn(super::Word) -> bool) -> bool {
        let mut class = self;
        // SAFETY: nothing here changes a class.
        unsafe {
            loop {
                match (class.mro.peek(), class.base.peek()) {
                    (Some(mro), _) => return mro.items().iter().any(|class| test(class.word())),
                    _ if test(class.as_value().word()) => return true,
                    (_, Some(base)) => class = base,
                    _ => return false,
                }
            }
        }
    }

    /// Whether `may_feign_class` has said no, and the class has not changed since.
    #[inline(always)]
    pub fn is_known_candid(&self) -> bool {
        self.candid.get() == self.root.id()
    }

    /// Whether it is a metaclass that is known to have the `__instancecheck__` of `type`.
    #[inline(always)]
    pub fn is_known_to_test_plainly(&self) -> bool {
        self.is(&TYPE) || self.tests_plainly.get() == self.root.id()
    }

    /// The id of the class's present contents, unless ids have run out.
    ///
    /// A class has an id only if all that it inherits from have, so `modified` can stop at one without.
    #[inline]
    pub fn version(&self) -> Option<u32> {
        if self.root.id() != 0 { Some(self.root.id()) } else { self.assign_version() }
    }

    #[cold]
    fn assign_version(&self) -> Option<u32> {
        if self.has_flag(TypeFlags::HEAP) {
            // A custom `mro()` may name a class that does not tell this one of its changes.
            let mro = self.mro.get().filter(|_| self.class().is(&TYPE) || !self.has_custom_mro())?;
            for class in mro.items().iter().rev().filter_map(Value::downcast::<Type>) {
                class.root.assign_id()?;
            }
        }
        self.root.assign_id()
    }

    fn has_custom_mro(&self) -> bool {
        let defines_mro = |class: &Type| class.has_flag(TypeFlags::HEAP).then(|| class.own_attribute(name!("mro")))?;
        self.class().find_in_mro(defines_mro).is_some()
    }

    /// Invalidates every cache that knows about this class or a subclass. Call it before a change.
    pub fn modified(&self) {
        let (mut first, mut pending) = (Some(self as *const Type), Vec::new());
        while let Some(class) = first.take().or_else(|| pending.pop()) {
            // SAFETY: classes on the lists of subclasses are allocated.
            let class = unsafe { &*class };
            if class.root.id() != 0 {
                class.root.reset_id();
                crate::vm::watch::rebound(class.as_value().id());
                class.shapes.borrow().iter().for_each(|shape| shape.reset_id());
                pending.extend(class.subclasses.borrow().iter());
            }
        }
    }

    pub fn subclasses(&self) -> Vec<Ref<Type>> {
        // SAFETY: classes on the list are allocated.
        let classes = self.subclasses.borrow().iter().map(|&class| unsafe { &*class }).collect::<Vec<_>>();
        classes.into_iter().filter(|class| class.header().count() != 0).map(Type::to_ref).collect()
    }

    fn for_each_base(&self, visit: impl FnMut(&Type)) {
        // SAFETY: `visit` leaves the field alone.
        if let Some(bases) = unsafe { self.bases.peek() } {
            bases.items().iter().filter_map(Value::downcast::<Type>).for_each(visit);
        }
    }

    /// Sets `__bases__`, and moves the class to their lists of subclasses.
    pub(crate) fn set_bases(&self, bases: Ref<Tuple>) -> Option<Ref<Tuple>> {
        self.leave_bases();
        let old = self.bases.replace(Some(bases));
        self.for_each_base(|base| base.subclasses.borrow_mut().push(self));
        old
    }

    fn leave_bases(&self) {
        self.for_each_base(|base| {
            let mut siblings = base.subclasses.borrow_mut();
            if let Some(index) = siblings.iter().rposition(|&class| core::ptr::eq(class, self)) {
                siblings.remove(index);
            }
        });
    }

    /// The class's own namespace. A built-in type builds it on first use.
    #[inline]
    pub fn namespace(&self, vm: &Vm) -> PyResult<Ref<Dict>> {
        self.dict.get().map_or_else(|| crate::types::class::build_namespace(vm, self), Ok)
    }

    /// An entry of the class's own namespace.
    pub fn own_attribute(&self, name: &Str) -> Option<Value> {
        let vm = Vm::current();
        let dict = self.dict.get().or_else(|| vm.preserving_exception(|| self.namespace(vm).ok()));
        dict?.get_str(name)
    }

    /// Finds a name along the MRO, without binding what it finds.
    #[inline]
    pub fn lookup(&self, name: &Str) -> Option<Value> {
        let entry = LookupCache::entry(self.root.id(), name);
        if entry.version.get() == self.root.id() && entry.name.get() == name.header().address() {
            // SAFETY: the class has not changed, so its namespaces still hold the value.
            return entry.found.get().map(|word| unsafe { word.retain().into_value() });
        }
        self.lookup_uncached(name)
    }

    #[inline(never)]
    fn lookup_uncached(&self, name: &Str) -> Option<Value> {
        let found = self.find_in_mro(|class| class.own_attribute(name));
        if let Some(version) = self.version().filter(|_| name.is_interned()) {
            let entry = LookupCache::entry(version, name);
            entry.version.set(version);
            entry.found.set(found.as_ref().map(Value::word));
            name.header().retain();
            let old = entry.name.replace(name.header().address());
            if old != 0 {
                // SAFETY: the entry held a reference to its name.
                unsafe { super::Word(old as u64).release() };
            }
        }
        found
    }
}

/// Recent results of `lookup`. An entry owns its name, so that the address cannot be reused.
struct LookupCache {
    version: Cell<u32>,
    name: Cell<usize>,
    found: Cell<Option<super::Word>>,
}

impl LookupCache {
    #[inline(always)]
    fn entry(version: u32, name: &Str) -> &'static LookupCache {
        const SIZE: usize = 2048;
        static ENTRIES: Global<[LookupCache; SIZE]> = Global::new(
            [const { LookupCache { version: Cell::new(0), name: Cell::new(0), found: Cell::new(None) } }; SIZE],
        );
        &ENTRIES[Shape::spread::<SIZE>(version, name.header().address())]
    }
}
