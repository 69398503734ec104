//! Attribute sites. One caches a shape's id and a `Place`; one that meets many shapes asks the shared table.

use super::calls::{enter, frame_for};
use super::keyed;
use super::places::{self, Place};
use super::prelude::*;
use crate::object::{Shape, attribute};
use crate::types::descriptor::MethodDescriptor;
use crate::types::dict::DictData;
use crate::types::function::{Function, FunctionData};
use crate::types::method::{ClassMethod, StaticMethod};
use crate::types::module::ModuleData;
use crate::types::property::PropertyData;
use crate::vm::frame::Exit;

/// What a site's cache holds. It is kept in `Op::mode`.
pub mod cached {
    pub const NOTHING: u8 = 0;
    /// Two pairs of a shape and an offset.
    pub const INLINE: u8 = 1;
    /// A shape, whether the method is a built-in that applies to it, and the method.
    pub const METHOD: u8 = 2;
    pub const CONSTANT: u8 = 3;
    pub const MODULE: u8 = 4;
    pub const OF_CLASS: u8 = 5;
    pub const CLASS_METHOD: u8 = 6;
    pub const ADDED: u8 = 7;
    pub const SHARED: u8 = 8;
}

fn fill(ip: Ip, kind: u8, first: u32, second: u32, word: u64) -> u8 {
    ip.half(0).set(first);
    ip.half(1).set(second);
    ip.cache[1].set(word);
    ip.mode.set(kind);
    kind
}

fn fill_shared(cx: Cx) -> u8 {
    fill(cx.ip, cached::SHARED, 0, 0, cx.name().as_value().word().0)
}

/// Caches a place for a shape. A site that has outgrown its cache turns to the shared table.
fn fill_for(cx: Cx, shape: &Shape, place: Place) -> u8 {
    let (ip, id) = (cx.ip, shape.id());
    // A shape whose class has changed will not come again under the same id.
    let is_stale = |half| !Shape::is_live(ip.half(half).get());
    let is_first = match ip.mode() {
        cached::INLINE => is_stale(0) && is_stale(2),
        cached::METHOD | cached::CONSTANT | cached::ADDED => is_stale(0),
        kind => kind == cached::NOTHING,
    };
    match place {
        Place::Inline(offset) if is_first => fill(ip, cached::INLINE, id, offset as u32, u32::MAX.into()),
        Place::Inline(offset) if ip.mode() == cached::INLINE && ip.half(2).get() == u32::MAX => {
            fill(ip, cached::INLINE, id, offset as u32, ip.cache[0].get())
        }
        Place::Method(word) if is_first && ip.kind == Kind::LoadMethod => {
            let method = borrowed(word);
            let applies = method.exact::<MethodDescriptor>().is_some_and(|it| shape.class().is_subtype(&it.base.owner));
            fill(ip, cached::METHOD, id, applies.into(), word.0)
        }
        Place::Constant(word) if is_first => fill(ip, cached::CONSTANT, id, 0, word.0),
        Place::Added(offset, next) if is_first => fill(ip, cached::ADDED, id, offset as u32, next as u64),
        _ => fill_shared(cx),
    }
}

fn fill_for_module(cx: Cx, module: &Module) -> Option<u8> {
    let dict = module.dict();
    let address = dict.value_address(dict.find_str(cx.name()).filter(|_| MODULE.lookup(cx.name()).is_none())?);
    Some(fill(cx.ip, cached::MODULE, dict.cache_keys_version()?, 0, address as u64))
}

fn fill_for_class(cx: Cx, class: &Type) -> Option<u8> {
    let (name, meta) = (cx.name(), class.class());
    let is_plain =
        meta.shares_slot(&TYPE, crate::object::Slot::GetAttr) || meta.inherits_from(&TYPE, name!("__getattribute__"));
    if !is_plain
        || !matches!(cx.ip.mode(), cached::NOTHING | cached::OF_CLASS | cached::CLASS_METHOD)
        || meta.lookup(name).is_some_and(|it| it.class().is_mutable() || attribute::is_data_descriptor(&it))
    {
        return None;
    }
    let found = class.lookup(name)?;
    let kind = match found.exact::<ClassMethod>().is_some() && cx.ip.kind == Kind::LoadMethod {
        true => cached::CLASS_METHOD,
        false => cached::OF_CLASS,
    };
    if kind == cached::OF_CLASS {
        of_class(found.word())?;
    }
    Some(fill(cx.ip, kind, class.version()?, class.header().shape().cache_id()?, found.word().0))
}

/// What an entry of a class's namespace gives when it is read through the class, if that takes no call.
#[inline(always)]
fn of_class(found: Word) -> Option<Word> {
    let Some(object) = header(found) else { return Some(found) };
    let class = object.shape().class();
    if class.descr_get_slot().is_none() || class.has_flag(TypeFlags::METHOD) {
        return Some(found);
    }
    peek(&object.as_value().exact::<StaticMethod>()?.callable)
}

pub fn load(cx: Cx) -> Option<Handler> {
    let object = cx.input(0);
    let shape = object.header()?.shape();
    let kind = match (object.exact::<Module>(), object.downcast::<Type>()) {
        (Some(module), _) => fill_for_module(cx, module)?,
        (_, Some(class)) => fill_for_class(cx, class)?,
        _ => fill_for(cx, shape, places::find::<false>(shape, cx.name())),
    };
    let (is_owned, is_method) = (cx.ip.owns(0), cx.ip.kind == Kind::LoadMethod);
    Some(match kind {
        cached::METHOD | cached::CLASS_METHOD => select!(load_bound[], (kind) in [2 6], is_owned),
        cached::SHARED => select!(load_shared[], is_method),
        _ => select!(load_value[], (kind) in [1 3 4 5], is_owned, is_method),
    })
}

pub fn store(cx: Cx) -> Option<Handler> {
    let object = cx.input(1);
    let shape = object.header()?.shape();
    Some(
        select!(store_value[], (fill_for(cx, shape, places::find::<true>(shape, cx.name()))) in [1 7 8], cx.ip.owns(1)),
    )
}

/// The offset that an `INLINE` site has for the object's shape.
#[inline(always)]
pub fn inline_offset(object: &Header, site: Ip) -> Option<i32> {
    let id = object.shape().id();
    if id == site.half(0).get() {
        return Some(site.half(1).get() as i32);
    }
    core::hint::cold_path();
    (id == site.half(2).get()).then(|| site.half(3).get() as i32)
}

/// The attribute that a site's cache gives for an object, uncounted.
#[inline(always)]
pub fn peek_cached<const KIND: u8>(object: Word, site: Ip) -> Option<Word> {
    let (word, object) = (Word(site.cache[1].get()), header(object)?);
    match KIND {
        cached::INLINE => places::read(object, inline_offset(object, site)?),
        cached::METHOD | cached::CONSTANT => (object.shape().id() == site.half(0).get()).then_some(word),
        cached::MODULE => {
            exact::<ModuleData>(object.as_value().word())?;
            let dict = exact::<DictData>(places::read(object, MODULE.dict_offset() as i32)?)?;
            // SAFETY: the keys have not changed, so the entry is still there.
            (dict.keys_version() == site.half(0).get()).then(|| unsafe { (word.0 as *const Word).read() })
        }
        _ => {
            // SAFETY: the shape is that of a metaclass.
            let class = (object.shape().id() == site.half(1).get())
                .then(|| unsafe { object.cast::<crate::object::TypeData>() })?;
            let found = (class.root.id() == site.half(0).get()).then_some(word)?;
            if KIND == cached::OF_CLASS {
                return of_class(found);
            }
            let callable = peek(&header(found)?.as_value().exact::<ClassMethod>()?.callable)?;
            header(callable)?.as_value().exact::<Function>().and(Some(callable))
        }
    }
}

impl Cpu {
    /// Ends a load with a value that needs no receiver.
    #[inline(always)]
    fn finish_load<const METHOD: bool>(self, value: Word, consumed: Word) -> Outcome {
        if METHOD {
            self.fp.replace(self.ip.operand(1), Word::EMPTY);
        }
        self.finish(value, consumed)
    }

    /// Ends a `LoadMethod`. Both results go to temporaries, which hold nothing to release.
    #[inline(always)]
    fn finish_method(self, method: Word, receiver: Word) -> Outcome {
        self.fp.replace(self.ip.dst, retained(method));
        self.fp.replace(self.ip.operand(1), receiver);
        self.next()
    }
}

/// A load whose place needs a call, or was not in the table.
fn load_elsewhere<const METHOD: bool>(cx: Cx) -> PyResult<Ip> {
    let (vm, object, name) = (cx.vm, cx.input(0), cx.name());
    let finish = |value| if METHOD { cx.finish_pair(value, 1, Value::EMPTY) } else { cx.finish(value) };
    match places::find::<false>(object.shape(), name) {
        Place::Property(property) if METHOD => {
            return finish(vm.bind(owned(retained(property)), Some(&object), object.class())?);
        }
        Place::Getter(getter) => return finish(getter.call(&object, vm, Args::NONE)?),
        Place::Method(method) if !METHOD => {
            return finish(vm.bind(owned(retained(method)), Some(&object), object.class())?);
        }
        _ => {}
    }
    if METHOD { general::attributes::load_method(cx) } else { general::attributes::load(cx) }
}

fn store_elsewhere(cx: Cx) -> PyResult<Ip> {
    let (object, name) = (cx.input(1), cx.name());
    match (places::find::<true>(object.shape(), name), object.header()) {
        (Place::InDict(_), Some(object)) => object.set_own_attribute(cx.vm, name, cx.take(0)).and_then(|_| cx.done()),
        _ => general::attributes::store(cx),
    }
}

handler! {
    fn load_value[const KIND: u8, const OWNED: bool, const METHOD: bool](cpu) {
        let value = retained(guard!(cpu, peek_cached::<KIND>(cpu.word(0), cpu.ip)));
        cpu.finish_load::<METHOD>(value, cpu.consumed::<OWNED>(0))
    }

    fn load_bound[const KIND: u8, const OWNED: bool](cpu) {
        let method = guard!(cpu, peek_cached::<KIND>(cpu.word(0), cpu.ip));
        cpu.finish_method(method, if OWNED { cpu.consumed::<true>(0) } else { retained(cpu.word(0)) })
    }

    fn load_shared[const METHOD: bool](cpu) {
        let object = guard!(cpu, header(cpu.word(0)));
        match places::known::<false>(object.shape(), Word(cpu.ip.cache[1].get())) {
            Some(Place::Method(method)) if METHOD => cpu.finish_method(method, cpu.take(0)),
            Some(Place::Inline(offset)) if !METHOD && let Some(value) = places::read(object, offset) => {
                cpu.finish_load::<METHOD>(retained(value), cpu.consumed_if_owned(0))
            }
            _ => cpu.jump(load_shared_otherwise::<METHOD>),
        }
    }

    /// The rarer places. They are apart, so that the common one needs no table of jumps.
    fn load_shared_otherwise[const METHOD: bool](cpu) {
        let object = guard!(cpu, header(cpu.word(0)));
        let value = match places::known::<false>(object.shape(), Word(cpu.ip.cache[1].get())) {
            Some(Place::Inline(offset)) => places::read(object, offset),
            Some(Place::Constant(value)) => Some(value),
            Some(Place::InDict(inherited)) => return cpu.jump_with(load_from_dict::<METHOD>, [inherited]),
            Some(Place::Unsettled(inherited, offset)) => {
                let own = Some(offset).filter(|&offset| offset != 0).and_then(|offset| places::read(object, offset));
                return cpu.jump_with(load_either::<METHOD>, [inherited, own.unwrap_or(Word::EMPTY)]);
            }
            Some(Place::Property(property)) if !METHOD => return cpu.jump_with(call_accessor::<false>, [property]),
            _ => None,
        };
        match value {
            Some(value) => cpu.finish_load::<METHOD>(retained(value), cpu.consumed_if_owned(0)),
            None => cpu.run(load_elsewhere::<METHOD>),
        }
    }

    /// It is passed what `Place::InDict` holds.
    fn load_from_dict[const METHOD: bool](cpu) {
        let object = guard!(cpu, header(cpu.word(0)));
        let own = match places::read(object, object.shape().class().dict_offset() as i32) {
            Some(dict) => exact(dict).and_then(|dict| keyed::peek_value(dict, Word(cpu.ip.cache[1].get()))),
            None => Some(None),
        };
        match own {
            Some(own) => cpu.jump_with(load_either::<METHOD>, [cpu.passed(0), own.unwrap_or(Word::EMPTY)]),
            None => cpu.run(load_elsewhere::<METHOD>),
        }
    }

    /// It is passed what the class has and what the object has. Either may be empty.
    fn load_either[const METHOD: bool](cpu) {
        let (inherited, own) = (cpu.passed(0), cpu.passed(1));
        let class = header(inherited).map(|inherited| inherited.shape().class()).filter(|it| it.descr_get_slot().is_some());
        let value = match class {
            Some(class) if class.descr_set_slot().is_some() => Word::EMPTY,
            _ if own != Word::EMPTY => own,
            Some(class) if METHOD && class.has_flag(TypeFlags::METHOD) => return cpu.finish_method(inherited, cpu.take(0)),
            Some(_) => Word::EMPTY,
            None => inherited,
        };
        if value == Word::EMPTY {
            return cpu.run(load_elsewhere::<METHOD>);
        }
        cpu.finish_load::<METHOD>(retained(value), cpu.consumed_if_owned(0))
    }

    /// Calls the getter or the setter of the property that is passed.
    fn call_accessor[const SETS: bool](cpu) {
        let accessor = exact::<PropertyData>(cpu.passed(0)).and_then(|it| peek(if SETS { &it.setter } else { &it.getter }));
        let function = accessor.and_then(exact::<FunctionData>);
        let Some((function, (program, frame))) = function.and_then(|it| Some((it, frame_for(cpu, it, 1 + usize::from(SETS))?))) else {
            return if SETS { cpu.run(general::attributes::store) } else { cpu.run(general::attributes::load) };
        };
        program.use_frame(frame, function.to_value().into_word());
        if SETS {
            frame.replace(program.first_local() + 1, cpu.take(0));
        }
        frame.replace(program.first_local(), cpu.take(SETS.into()));
        enter(cpu, program, frame, if SETS { Exit::Discard } else { Exit::Store }).dispatch()
    }

    fn store_value[const KIND: u8, const OWNED: bool](cpu) {
        let (object, site) = (guard!(cpu, header(cpu.word(1))), cpu.ip);
        let place = match KIND {
            cached::INLINE => Place::Inline(guard!(cpu, inline_offset(object, site))),
            cached::ADDED => {
                guard!(cpu, if object.shape().id() == site.half(0).get());
                Place::Added(site.half(1).get() as i32, site.cache[1].get() as *const Shape)
            }
            _ => places::known::<true>(object.shape(), Word(site.cache[1].get())).unwrap_or(Place::Unknown),
        };
        let old = match place {
            Place::Inline(offset) => places::write(object, offset, cpu.take(0)),
            Place::Added(offset, shape) => {
                places::add(object, offset, shape, cpu.take(0));
                Word::EMPTY
            }
            Place::Property(property) => return cpu.jump_with(call_accessor::<true>, [property]),
            _ => return cpu.run(store_elsewhere),
        };
        cpu.release_both_and_goto(old, cpu.consumed::<OWNED>(1), site.next())
    }
}
