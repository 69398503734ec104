//! Where an attribute is, for all objects of one shape, and a table of the answers that busy sites share.

use super::prelude::*;
use crate::object::{Shape, attribute};
use crate::types::descriptor::{DataDescriptor, Storage};
use crate::types::property::Property;

/// Words here are uncounted: a change to the class that holds one resets the ids of its shapes.
#[derive(Clone, Copy)]
pub enum Place {
    /// At this offset in the object. An unset slot holds zero.
    Inline(i32),
    /// A method of the class, which no attribute of the object can hide.
    Method(Word),
    /// Any other value of the class that needs no binding.
    Constant(Word),
    Property(Word),
    Getter(&'static NativeDef),
    /// In the object's dict, unless what the class has takes precedence. That is this word, which may be empty.
    InDict(Word),
    /// The same for an object that has no dict. It has its own value at the offset, unless that is zero.
    Unsettled(Word, i32),
    /// A new attribute, which goes at this offset and leads to this shape.
    Added(i32, *const Shape),
    Unknown,
}

fn inline_offset(shape: &Shape, position: usize) -> i32 {
    (shape.class().dict_offset() + 8 * position as isize) as i32
}

fn builtin_place(class: &Type, found: &Value) -> Option<Place> {
    match *found.downcast::<DataDescriptor>().filter(|descriptor| class.is_subtype(&descriptor.base.owner))?.storage {
        Storage::Slot(index) => (index < class.slot_count()).then(|| Place::Inline(class.slot_offset(index) as i32)),
        Storage::Computed { getter, .. } => Some(Place::Getter(getter)),
    }
}

fn place_to_load(shape: &Shape, name: &Str) -> Option<Place> {
    let class = shape.class();
    let is_generic = attribute::has_generic_getattr(class);
    if !is_generic && !class.inherits_from(&OBJECT, name!("__getattribute__")) {
        return None;
    }
    let found = class.lookup(name);
    match &found {
        Some(found) if found.class().is_mutable() => return Some(unsettled(shape, name, found.word())),
        Some(found) if attribute::is_data_descriptor(found) => {
            let place =
                builtin_place(class, found).or(found.exact::<Property>().and(Some(Place::Property(found.word()))));
            // `__getattr__` has its say if a getter raises `AttributeError`.
            return place.filter(|place| is_generic || matches!(place, Place::Inline(_)));
        }
        _ => {}
    }
    if let Some(position) = shape.position(name) {
        return Some(Place::Inline(inline_offset(shape, position)));
    }
    let has_own_dict = class.has_dict() && !shape.is_inline();
    Some(match found {
        Some(found) if !has_own_dict && found.class().has_flag(TypeFlags::METHOD) => Place::Method(found.word()),
        Some(found) if !has_own_dict && found.class().descr_get_slot().is_none() => Place::Constant(found.word()),
        found => unsettled(shape, name, found.map_or(Word::EMPTY, |found| found.word())),
    })
}

fn unsettled(shape: &Shape, name: &Str, found: Word) -> Place {
    match shape.class().has_dict() && !shape.is_inline() {
        true => Place::InDict(found),
        false => Place::Unsettled(found, shape.position(name).map_or(0, |position| inline_offset(shape, position))),
    }
}

fn place_to_store(shape: &Shape, name: &Str) -> Option<Place> {
    let class = shape.class();
    if !class.shares_slot(&OBJECT, crate::object::Slot::SetAttr) {
        return None;
    }
    if let Some(found) =
        class.lookup(name).filter(|found| found.class().is_mutable() || found.class().descr_set_slot().is_some())
    {
        let slot = builtin_place(class, &found).filter(|place| matches!(place, Place::Inline(_)));
        return slot.or(found.exact::<Property>().and(Some(Place::Property(found.word()))));
    }
    match shape.position(name) {
        Some(position) => Some(Place::Inline(inline_offset(shape, position))),
        None if shape.is_inline() => Some(Place::Added(inline_offset(shape, shape.count()), shape.with(name)?)),
        None => class.has_dict().then_some(Place::InDict(Word::EMPTY)),
    }
}

struct Entry {
    shape: Cell<u32>,
    /// Counted, so that its address is not reused.
    name: Field<Option<Value>>,
    place: Cell<Place>,
}

const TABLE_SIZE: usize = 2048;

#[inline(always)]
fn entry<const STORE: bool>(shape: u32, name: Word) -> &'static Entry {
    const fn blank() -> Entry {
        Entry { shape: Cell::new(0), name: Field::none(), place: Cell::new(Place::Inline(0)) }
    }
    static TABLES: Global<[[Entry; TABLE_SIZE]; 2]> = Global::new([const { [const { blank() }; TABLE_SIZE] }; 2]);
    &TABLES[usize::from(STORE)][Shape::spread::<TABLE_SIZE>(shape, name.0 as usize)]
}

/// The place, if the table has it.
#[inline(always)]
pub fn known<const STORE: bool>(shape: &Shape, name: Word) -> Option<Place> {
    let entry = entry::<STORE>(shape.id(), name);
    (entry.shape.get() == shape.id() && peek(&entry.name) == Some(name)).then(|| entry.place.get())
}

#[inline(always)]
pub fn find<const STORE: bool>(shape: &Shape, name: &Str) -> Place {
    known::<STORE>(shape, name.as_value().word()).unwrap_or_else(|| work_out::<STORE>(shape, name))
}

#[inline(never)]
fn work_out<const STORE: bool>(shape: &Shape, name: &Str) -> Place {
    let place = if STORE { place_to_store(shape, name) } else { place_to_load(shape, name) }.unwrap_or(Place::Unknown);
    let Some(id) = shape.cache_id() else { return Place::Unknown };
    let entry = entry::<STORE>(id, name.as_value().word());
    entry.shape.set(id);
    entry.place.set(place);
    entry.name.set(Some(name.to_value()));
    place
}

/// The word at an offset that a `Place` gave for the object's shape.
#[inline(always)]
pub fn field(object: &Header, offset: i32) -> *mut Word {
    object.address().wrapping_add_signed(offset as isize) as *mut Word
}

/// What is at such an offset, uncounted.
#[inline(always)]
pub fn read(object: &Header, offset: i32) -> Option<Word> {
    // SAFETY: the shape says that the word is initialised.
    Some(unsafe { field(object, offset).read() }).filter(|word| word.0 != 0)
}

/// Writes there, and returns what the caller must release.
#[inline(always)]
pub fn write(object: &Header, offset: i32, word: Word) -> Word {
    // SAFETY: as above.
    Some(unsafe { field(object, offset).replace(word) }).filter(|old| old.0 != 0).unwrap_or(Word::EMPTY)
}

/// Carries out `Place::Added`.
#[inline(always)]
pub fn add(object: &Header, offset: i32, shape: *const Shape, word: Word) {
    // SAFETY: the new shape has room for one more value, which is this one.
    unsafe {
        field(object, offset).write(word);
        object.set_shape(shape);
    }
}
