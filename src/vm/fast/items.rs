//! Subscripts, and making and unpacking short sequences.

use super::arithmetic::number;
use super::keyed;
use super::prelude::*;
use crate::modules::array::{Array, ArrayData};
use crate::types::bytearray::ByteArrayData;
use crate::types::function::Function;
use crate::types::{bytes::BytesData, list::ListData, str::StrData, tuple::TupleData};
use crate::vm::entry;
use crate::vm::frame::Exit;

/// The kinds of sequence that are indexed without a call. A subscript's feedback is one of these.
pub mod sequence {
    pub const LIST: u8 = 1;
    pub const TUPLE: u8 = 2;
    pub const ASCII: u8 = 3;
    pub const BYTES: u8 = 4;
    pub const BYTEARRAY: u8 = 5;
    pub const ARRAY: u8 = 6;
}

fn sequence_kind(word: Word) -> Option<u8> {
    (exact::<ListData>(word).and(Some(sequence::LIST)))
        .or(exact::<TupleData>(word).and(Some(sequence::TUPLE)))
        .or(exact::<StrData>(word).filter(|text| text.is_ascii()).and(Some(sequence::ASCII)))
        .or(exact::<BytesData>(word).and(Some(sequence::BYTES)))
        .or(exact::<ByteArrayData>(word).and(Some(sequence::BYTEARRAY)))
        .or(exact::<ArrayData>(word).filter(|array| array.scalar.code != b'u').and(Some(sequence::ARRAY)))
}

/// The position that an index means, counting from the end if it is negative.
///
/// `Word::int` gives at least 2^50 in size for what is no integer, so an index needs no other check.
#[inline(always)]
fn position(index: i64, len: usize) -> Option<usize> {
    let mut position = index as usize;
    if position >= len {
        core::hint::cold_path();
        position = position.wrapping_add(len);
        if position >= len {
            return None;
        }
    }
    Some(position)
}

#[inline(always)]
pub fn list_words<'a>(word: Word) -> Option<&'a mut [Word]> {
    // SAFETY: handlers run no Python code while they use them.
    exact::<ListData>(word).map(|list| unsafe { list.words() })
}

#[inline(always)]
pub fn tuple_words<'a>(tuple: &Tuple) -> &'a [Word] {
    // SAFETY: a value is a word, and as for `header`.
    unsafe { core::slice::from_raw_parts(tuple.items().as_ptr().cast(), tuple.len()) }
}

#[inline(always)]
fn item<T: Copy>(items: &[T], index: i64) -> Option<T> {
    // SAFETY: a position is less than the length.
    Some(*unsafe { items.get_unchecked(position(index, items.len())?) })
}

/// The string of one character, once `make_ascii_characters` has been called.
#[inline(always)]
pub fn ascii_character(code: u8) -> Option<Word> {
    Str::existing_latin1(code).map(|text| text.as_value().word())
}

pub fn make_ascii_characters() {
    static MADE: spin::Once = spin::Once::new();
    MADE.call_once(|| (0..128).for_each(|code| _ = Str::latin1(code)));
}

/// An item of a sequence of the given kind, uncounted.
#[inline(always)]
pub fn peek_item<const KIND: u8>(container: Word, index: i64) -> Option<Word> {
    match KIND {
        sequence::LIST => item(list_words(container)?, index),
        sequence::TUPLE => item(tuple_words(exact(container)?), index),
        sequence::ASCII => {
            let text = exact::<StrData>(container).filter(|text| text.is_ascii())?;
            ascii_character(item(text.as_bytes(), index)?)
        }
        sequence::BYTES => Word::from_int(item(exact::<BytesData>(container)?.as_bytes(), index)?.into()),
        sequence::ARRAY => read_array(exact(container)?, index),
        _ => {
            let store = &exact::<ByteArrayData>(container)?.store;
            Word::from_int(store.get(position(index, store.len())?)?.into())
        }
    }
}

#[inline(always)]
pub fn list_item<'a>(container: Word, index: i64) -> Option<&'a mut Word> {
    let items = list_words(container)?;
    let position = position(index, items.len())?;
    // SAFETY: a position is less than the length.
    Some(unsafe { items.get_unchecked_mut(position) })
}

/// The bytes of an array's item.
#[inline(always)]
fn array_item(array: &Array, index: i64) -> Option<*mut u8> {
    let (bytes, shift) = (array.store.raw(), array.scalar.size.trailing_zeros());
    Some(bytes.cast::<u8>().wrapping_add(position(index, bytes.len() >> shift)? << shift))
}

#[inline(always)]
fn read_array(array: &Array, index: i64) -> Option<Word> {
    let item = array_item(array, index)?;
    macro_rules! read {
        ($kind:ty) => {
            // SAFETY: the item is in the array, and has this type.
            unsafe { item.cast::<$kind>().read_unaligned() }
        };
    }
    if array.scalar.code == b'd' {
        return Word::from_float(read!(f64));
    }
    Word::from_int(match array.scalar.code {
        b'f' => return Word::from_float(read!(f32).into()),
        b'l' | b'q' => read!(i64),
        b'L' | b'Q' => read!(u64).try_into().ok()?,
        b'i' => read!(i32).into(),
        b'I' => read!(u32).into(),
        b'h' => read!(i16).into(),
        b'H' => read!(u16).into(),
        b'b' => read!(i8).into(),
        b'B' => read!(u8).into(),
        _ => return None,
    })
}

/// Stores an immediate number in a `bytearray` or an `array`.
#[inline(always)]
pub fn set_packed(container: Word, index: i64, value: Word) -> Option<()> {
    if let Some(ByteArrayData { store, .. }) = exact::<ByteArrayData>(container).map(|array| &**array) {
        return store.set(position(index, store.len())?, value.int().try_into().ok()?).then_some(());
    }
    let array = exact::<ArrayData>(container)?;
    let item = array_item(array, index)?;
    macro_rules! write {
        ($kind:ty) => {
            write!($kind, small_int(value)?.try_into().ok()?)
        };
        ($kind:ty, $number:expr) => {{
            let number: $kind = $number;
            // SAFETY: the item is in the array, and has this type.
            Some(unsafe { item.cast::<$kind>().write_unaligned(number) })
        }};
    }
    let float = || Some(number(value)).filter(|x| !x.is_nan());
    match array.scalar.code {
        b'd' => write!(f64, float()?),
        b'f' => write!(f32, float()? as f32),
        b'l' | b'q' => write!(i64, small_int(value)?),
        b'L' | b'Q' => write!(u64),
        b'i' => write!(i32),
        b'I' => write!(u32),
        b'h' => write!(i16),
        b'H' => write!(u16),
        b'b' => write!(i8),
        b'B' => write!(u8),
        _ => None,
    }
}

#[inline(always)]
pub fn small_int(word: Word) -> Option<i64> {
    word.is_int().then(|| word.int())
}

/// The kind of sequence that a subscript works on now, which becomes its feedback.
fn observe(cx: Cx, container: usize) -> Option<u8> {
    let kind = sequence_kind(cx.input(container).word()).filter(|_| cx.input(container + 1).word().is_int());
    cx.ip.feedback().set(kind.unwrap_or(0).into());
    if kind == Some(sequence::ASCII) {
        make_ascii_characters();
    }
    kind
}

pub fn get(cx: Cx) -> Option<Handler> {
    let container = cx.input(0);
    Some(match observe(cx, 0) {
        Some(kind) => select!(get_indexed[], (kind) in [1 2 3 4 5 6], cx.ip.owns(0)),
        None if container.exact::<Dict>().is_some() => keyed::get,
        None => python_getter(&container).and(Some(get_by_method as Handler))?,
    })
}

pub fn set(cx: Cx) -> Option<Handler> {
    Some(match observe(cx, 1) {
        Some(sequence::LIST) => select!(set_in_list[], cx.ip.owns(1)),
        Some(sequence::BYTEARRAY | sequence::ARRAY) => set_in_packed,
        _ => cx.input(1).exact::<Dict>().and(Some(keyed::set as Handler))?,
    })
}

#[inline(always)]
fn python_getter(container: &Value) -> Option<Ref<Function>> {
    container.class().lookup(name!("__getitem__"))?.into_ref::<Function>().ok()
}

pub fn build_tuple(cx: Cx) -> Option<Handler> {
    Some(select!(build_short_tuple[], (cx.ip.mode()) in [1 2 3 4]))
}

pub fn unpack(cx: Cx) -> Option<Handler> {
    Some(select!(unpack_sequence[], (cx.ip.mode()) in [1 2 3 4]))
}

/// The items of a list, a tuple, or an instance of a subclass of `tuple` that is iterated as one.
#[inline(always)]
pub fn plain_items<'a>(word: Word) -> Option<&'a [Word]> {
    if let Some(items) = exact(word).map(tuple_words).or_else(|| list_words(word).map(|items| &*items)) {
        return Some(items);
    }
    let object = header(word).filter(|object| core::ptr::eq(object.shape().layout(), TupleData::LAYOUT))?;
    // SAFETY: it has that layout.
    object.shape().class().shares_slot(&TUPLE, crate::object::Slot::Iter).then(|| tuple_words(unsafe { object.cast() }))
}

/// A form for when all the results go straight on to locals.
pub fn unpack_many(cx: Cx) -> Option<Handler> {
    let (count, mut op) = (cx.ip.index(), cx.ip);
    let is_stored = |offset| {
        op = op.next();
        let is_local = |op: Ip| usize::from(op.dst) >= cx.fp.program().first_local();
        op.kind == Kind::Move && usize::from(op.operand(0)) == usize::from(cx.ip.dst) + offset && is_local(op)
    };
    (cx.ip.mode() == 0 && (0..count).rev().all(is_stored)).then_some(unpack_to_locals)
}

/// Stores results that the caller owns where an `Unpack` says, and goes on after it.
#[inline(always)]
pub fn spread<const N: usize>(cpu: Cpu, mut items: [Word; N], consumed: Word) -> Outcome {
    for (index, item) in items.iter_mut().enumerate() {
        *item = cpu.fp.replace(cpu.ip.output(index), *item);
    }
    cpu.release_all_and_goto(items, consumed, cpu.ip.next())
}

handler! {
    fn get_indexed[const KIND: u8, const OWNED: bool](cpu) {
        let item = guard!(cpu, peek_item::<KIND>(cpu.word(0), cpu.word(1).int()));
        cpu.finish(retained(item), cpu.consumed::<OWNED>(0))
    }

    fn get_by_method(cpu) {
        guard!(cpu, header(cpu.word(0)).filter(|object| object.shape().class().has_flag(TypeFlags::HEAP)));
        cpu.call(|cx| {
            let Some(function) = python_getter(&cx.input(0)) else { return general::operators::get_item(cx) };
            let frame = entry::prepare(cx.vm, &function, Some(&cx.input(0)), Args::new(core::slice::from_ref(&cx.input(1))))?;
            cx.consume();
            Ok(entry::begin(cx.vm, frame, Exit::Store))
        })
    }

    fn set_in_list[const OWNED: bool](cpu) {
        let place = guard!(cpu, list_item(cpu.word(1), cpu.word(2).int()));
        let old = core::mem::replace(place, cpu.take(0));
        cpu.release_both_and_goto(old, cpu.consumed::<OWNED>(1), cpu.ip.next())
    }

    fn set_in_packed(cpu) {
        guard!(cpu, set_packed(cpu.word(1), cpu.word(2).int(), cpu.word(0)));
        cpu.release_and_goto(cpu.consumed_if_owned(1), cpu.ip.next())
    }

    pub fn list_append(cpu) {
        match exact::<ListData>(cpu.word(1)).filter(|list| list.has_room()) {
            Some(list) => core::mem::forget(list.push_within_capacity(owned(cpu.take(0)))),
            None => return cpu.run(general::build::list_append),
        }
        cpu.next()
    }

    fn build_short_tuple[const N: usize](cpu) {
        match Tuple::try_from_fn(N, |index| owned(cpu.take(index))) {
            Some(tuple) => cpu.store(tuple.into_value().into_word()),
            None => cpu.run(general::build::tuple),
        }
    }

    /// It does the work of the moves after it, up to one that would free what it replaces.
    fn unpack_to_locals(cpu) {
        let mut items = guard!(cpu, plain_items(cpu.word(0)).filter(|items| items.len() == cpu.ip.index()));
        // The sequence may be in one of the locals.
        let (sequence, mut next) = (cpu.take(0), cpu.ip.next());
        while let [item, rest @ ..] = items {
            let old = cpu.fp.get(next.dst);
            if header(old).is_some_and(Header::is_unique) {
                core::hint::cold_path();
                break;
            }
            cpu.fp.replace(next.dst, retained(*item));
            dies(old);
            (items, next) = (rest, next.next());
        }
        for (slot, &item) in (usize::from(cpu.ip.dst)..).zip(items.iter().rev()) {
            cpu.fp.replace(slot, retained(item));
        }
        cpu.release_and_goto(sequence, next)
    }

    fn unpack_sequence[const N: usize](cpu) {
        let items: [Word; N] = guard!(cpu, plain_items(cpu.word(0)).and_then(|items| items.try_into().ok()));
        items.iter().for_each(|&item| _ = retained(item));
        spread(cpu, items, cpu.consumed_if_owned(0))
    }
}
