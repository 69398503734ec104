//! Shapes: an object's type, and which attributes it holds inline.
//!
//! Every type has a root shape, which has no inline attributes. Instances of plain classes start on an
//! empty shape instead, and move along a tree of transitions as attributes are added.
//!
//! An inline cache stores a shape's id. Ids are never reused, and changing a class resets the ids of
//! all its shapes, so one comparison checks both the object's layout and the contents of its class.

use super::{AddressHasher, Global, Header, Layout, Ref, Type};
use crate::types::str::Str;
use alloc::{boxed::Box, vec::Vec};
use core::cell::{Cell, RefCell, UnsafeCell};
use core::hash::BuildHasherDefault;
use hashbrown::HashSet;

/// Past this many shapes, a class's unusual instances keep their attributes in dicts.
const MAX_SHAPES: usize = 192;

static LIVE_IDS: Global<RefCell<HashSet<usize, BuildHasherDefault<AddressHasher>>>> =
    Global::new(RefCell::new(HashSet::with_hasher(BuildHasherDefault::new())));

#[repr(C)]
pub struct Shape {
    id: Cell<u32>,
    /// How many inline attributes are set, and how many there is room for. The root has no room.
    count: u16,
    capacity: u16,
    class: *const Type,
    layout: &'static Layout,
    pub(super) destroy: unsafe fn(*mut Header),
    names: Vec<Ref<Str>>,
    transitions: UnsafeCell<Vec<*const Shape>>,
}

impl Shape {
    pub(super) const fn root(class: *const Type, layout: &'static Layout, destroy: unsafe fn(*mut Header)) -> Shape {
        let transitions = UnsafeCell::new(Vec::new());
        Shape { id: Cell::new(0), count: 0, capacity: 0, class, layout, destroy, names: Vec::new(), transitions }
    }

    pub(super) fn set_class(&mut self, class: *const Type) {
        self.class = class;
    }

    #[inline(always)]
    pub fn class(&self) -> &Type {
        // SAFETY: a type owns its shapes.
        unsafe { &*self.class }
    }

    #[inline(always)]
    pub fn layout(&self) -> &'static Layout {
        self.layout
    }

    /// The id to compare with a cache's. It is zero while no cache may match.
    #[inline(always)]
    pub fn id(&self) -> u32 {
        self.id.get()
    }

    /// The id to store in a cache, unless ids have run out.
    pub fn cache_id(&self) -> Option<u32> {
        self.class().version()?;
        self.assign_id()
    }

    pub(super) fn assign_id(&self) -> Option<u32> {
        static LAST_ID: Global<Cell<u32>> = Global::new(Cell::new(0));
        // An empty cache holds the largest id, so that is never given out.
        if self.id() == 0 && LAST_ID.get() < u32::MAX - 1 {
            LAST_ID.set(LAST_ID.get() + 1);
            self.id.set(LAST_ID.get());
            LIVE_IDS.borrow_mut().insert(self.id() as usize);
        }
        (self.id() != 0).then(|| self.id())
    }

    pub(super) fn reset_id(&self) {
        if self.id() != 0 {
            LIVE_IDS.borrow_mut().remove(&(self.id.replace(0) as usize));
        }
    }

    /// The entry for an id and a name in a cache. Both come in even steps, which multiplying spreads best.
    #[inline(always)]
    pub fn spread<const SIZE: usize>(id: u32, name_address: usize) -> usize {
        let sum = id.wrapping_mul(0x6C07_8965).wrapping_add(((name_address >> 4) as u32).wrapping_mul(0x9E37_79B1));
        (sum >> (32 - SIZE.ilog2())) as usize
    }

    /// Whether some shape still has this id, so that what was cached with it is alive.
    pub fn is_live(id: u32) -> bool {
        LIVE_IDS.borrow().contains(&(id as usize))
    }

    /// Whether attributes are inline. If not, they are in the object's dict, if it has one.
    #[inline(always)]
    pub fn is_inline(&self) -> bool {
        self.capacity != 0
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count.into()
    }

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.capacity.into()
    }

    pub fn names(&self) -> &[Ref<Str>] {
        &self.names
    }

    /// The position of an inline attribute. The name must be interned.
    #[inline]
    pub fn position(&self, name: &Str) -> Option<usize> {
        self.names.iter().position(|known| known.is(name))
    }

    /// A new shape with no attributes and room for `capacity`.
    pub(super) fn empty(class: &Type, capacity: u16) -> &Shape {
        class.root.derive(Vec::new(), capacity)
    }

    /// The shape after adding an interned name, if there is room for it.
    pub fn with(&self, name: &Str) -> Option<&Shape> {
        // SAFETY: transitions point into the class's own shapes, and only this function touches the list.
        unsafe {
            let transitions = &mut *self.transitions.get();
            if let Some(&next) = transitions.iter().find(|&&next| (&(*next).names)[self.count()].is(name)) {
                return Some(&*next);
            }
            if self.count == self.capacity || self.class().shapes.borrow().len() >= MAX_SHAPES {
                return None;
            }
            let next = self.derive(self.names.iter().cloned().chain([name.to_ref()]).collect(), self.capacity);
            transitions.push(next);
            Some(next)
        }
    }

    fn derive(&self, names: Vec<Ref<Str>>, capacity: u16) -> &Shape {
        let count = names.len() as u16;
        let shape = Box::new(Shape { count, capacity, names, ..Shape::root(self.class, self.layout, self.destroy) });
        let address: *const Shape = &*shape;
        self.class().shapes.borrow_mut().push(shape);
        // SAFETY: the class keeps the box for as long as it lives.
        unsafe { &*address }
    }
}
