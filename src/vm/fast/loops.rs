//! Loops over built-in iterators and generators.
//!
//! With `REPEATS`, a form stands for the typed jump at the end of a loop's body, and does the work of its target.

use super::generators::resume;
use super::items::{ascii_character, make_ascii_characters, spread, tuple_words};
use super::prelude::*;
use crate::rt::poll;
use crate::types::dict::{DictIteratorData, ITEM_ITERATOR, KEY_ITERATOR, VALUE_ITERATOR};
use crate::types::iterators::{EnumerateData, ListIteratorData, TupleIteratorData, ZipData};
use crate::types::range::RangeIteratorData;
use crate::types::set::SetIteratorData;
use crate::types::text::iterator::{BYTEARRAY_ITERATOR, BYTES_ITERATOR, STR_ASCII_ITERATOR, TextIteratorData};
use crate::types::{bytearray::ByteArrayData, bytes::BytesData, str::StrData};
use crate::vm::dispatch::declined;
use crate::vm::frame::Exit;
use crate::vm::generator::GeneratorData;
use crate::vm::{entry, typed};

/// The kinds of iterator that advance without a call. A loop's feedback is one of these, plus one of `shape`.
mod source {
    pub const RANGE: u8 = 1;
    pub const LIST: u8 = 2;
    pub const TUPLE: u8 = 3;
    /// Any of those.
    pub const ANY: u8 = 4;
    pub const ASCII: u8 = 5;
    pub const BYTES: u8 = 6;
    pub const BYTEARRAY: u8 = 7;
    pub const KEYS: u8 = 8;
    pub const VALUES: u8 = 9;
    pub const MASK: u8 = 15;
}

mod shape {
    pub const PLAIN: u8 = 1 << 4;
    pub const ENUMERATE: u8 = 2 << 4;
    pub const ZIP: u8 = 3 << 4;
    pub const GENERATOR: u8 = 4 << 4;
    pub const DICT_ITEMS: u8 = 5 << 4;
    pub const SET: u8 = 6 << 4;
}

#[inline(always)]
fn text_iterator<'a>(word: Word, class: &Type) -> Option<&'a Object<TextIteratorData>> {
    // SAFETY: callers name types that have this payload.
    unsafe { instance_of(word, class) }
}

#[inline(always)]
fn dict_iterator<'a>(word: Word, class: &Type) -> Option<&'a Object<DictIteratorData>> {
    // SAFETY: as above.
    unsafe { instance_of(word, class) }
}

/// The next item of an iterator of the given kind, uncounted. At the end there is none.
#[inline(always)]
fn upcoming<const KIND: u8>(iterator: Word) -> Option<Word> {
    // SAFETY (all): the borrow of the sequence ends at once.
    let text = |class| text_iterator(iterator, class).map(|it| (unsafe { it.source.peek() }.word(), it.offset.get()));
    match KIND {
        source::RANGE => {
            Word::from_int(exact::<RangeIteratorData>(iterator).filter(|range| range.remaining.get() > 0)?.next.get())
        }
        source::LIST => {
            let iterator = exact::<ListIteratorData>(iterator)?;
            unsafe { iterator.sequence.peek().as_ref()?.words() }.get(iterator.index.get()).copied()
        }
        source::TUPLE => {
            let iterator = exact::<TupleIteratorData>(iterator)?;
            tuple_words(unsafe { iterator.sequence.peek() }.as_ref()?).get(iterator.index.get()).copied()
        }
        source::ASCII => {
            let (source, offset) = text(&STR_ASCII_ITERATOR)?;
            ascii_character(*exact::<StrData>(source)?.as_bytes().get(offset)?)
        }
        source::BYTES => {
            let (source, offset) = text(&BYTES_ITERATOR)?;
            Word::from_int((*exact::<BytesData>(source)?.as_bytes().get(offset)?).into())
        }
        source::BYTEARRAY => {
            let (source, offset) = text(&BYTEARRAY_ITERATOR)?;
            Word::from_int(exact::<ByteArrayData>(source)?.store.get(offset)?.into())
        }
        source::KEYS => Some(dict_iterator(iterator, &KEY_ITERATOR)?.upcoming()?.key),
        source::VALUES => Some(dict_iterator(iterator, &VALUE_ITERATOR)?.upcoming()?.value),
        _ if exact::<ListIteratorData>(iterator).is_some() => upcoming::<{ source::LIST }>(iterator),
        _ if exact::<TupleIteratorData>(iterator).is_some() => upcoming::<{ source::TUPLE }>(iterator),
        _ => upcoming::<{ source::RANGE }>(iterator),
    }
}

/// Moves past the item that `upcoming` has given, and counts that.
#[inline(always)]
fn advance<const KIND: u8>(iterator: Word, item: Word) -> Word {
    // SAFETY: `upcoming` has checked the type, and the iterators over lists and tuples have one layout.
    unsafe {
        if KIND == source::RANGE || KIND == source::ANY && exact::<RangeIteratorData>(iterator).is_some() {
            let range = iterator.header().cast::<RangeIteratorData>();
            range.next.set(range.next.get().wrapping_add(range.step.get()));
            range.remaining.update(|count| count - 1);
        } else if KIND >= source::KEYS {
            iterator.header().cast::<DictIteratorData>().advance();
        } else if KIND > source::ANY {
            iterator.header().cast::<TextIteratorData>().offset.update(|offset| offset + 1);
        } else {
            iterator.header().cast::<ListIteratorData>().index.update(|index| index + 1);
        }
    }
    if gives_numbers(KIND) { item } else { retained(item) }
}

#[inline(always)]
fn gives_numbers(kind: u8) -> bool {
    matches!(kind, source::RANGE | source::BYTES | source::BYTEARRAY)
}

#[inline(always)]
fn source_kind(iterator: Word) -> u8 {
    (exact::<RangeIteratorData>(iterator).and(Some(source::RANGE)))
        .or(exact::<ListIteratorData>(iterator).and(Some(source::LIST)))
        .or(exact::<TupleIteratorData>(iterator).and(Some(source::TUPLE)))
        .or(text_iterator(iterator, &STR_ASCII_ITERATOR).and(Some(source::ASCII)))
        .or(text_iterator(iterator, &BYTES_ITERATOR).and(Some(source::BYTES)))
        .or(text_iterator(iterator, &BYTEARRAY_ITERATOR).and(Some(source::BYTEARRAY)))
        .or(dict_iterator(iterator, &KEY_ITERATOR).and(Some(source::KEYS)))
        .or(dict_iterator(iterator, &VALUE_ITERATOR).and(Some(source::VALUES)))
        .unwrap_or(0)
}

/// A kind that covers both, or else the second.
fn merged(first: u8, second: u8) -> u8 {
    let is_mixed = first != second && [first, second].iter().all(|kind| (source::RANGE..=source::ANY).contains(kind));
    if is_mixed { source::ANY } else { second }
}

/// How many variables the loop's item is at once unpacked into.
fn unpacked_count(ip: Ip) -> u8 {
    let next = ip.next();
    if next.kind == Kind::Unpack && next.owns(0) && next.operand(0) == ip.dst { next.mode() } else { 0 }
}

pub fn for_each(cx: Cx) -> Option<Handler> {
    let (word, is_pair) = (cx.input(0).word(), unpacked_count(cx.ip) == 2);
    let (shape, kind) = match (exact::<EnumerateData>(word), exact::<ZipData>(word)) {
        (Some(numbering), _) if is_pair => (shape::ENUMERATE, source_kind(numbering.iterator.word())),
        (_, Some(zip)) => (shape::ZIP, tuple_words(&zip.iterators).iter().copied().map(source_kind).fold(0, merged)),
        _ if exact::<GeneratorData>(word).is_some() => (shape::GENERATOR, 0),
        _ if is_pair && cx.input(0).is_exactly(&ITEM_ITERATOR) => (shape::DICT_ITEMS, 0),
        _ if exact::<SetIteratorData>(word).is_some() => (shape::SET, 0),
        _ => (shape::PLAIN, source_kind(word)),
    };
    if kind == source::ASCII {
        make_ascii_characters();
    }
    cx.ip.feedback().update(|before| (shape | merged(before as u8 & source::MASK, kind)).into());
    form(cx.ip, false)
}

/// The form that a `ForEach` has feedback for.
pub fn form(op: Ip, repeats: bool) -> Option<Handler> {
    let (feedback, count) = (op.feedback().get() as u8, unpacked_count(op));
    let kind = feedback & source::MASK;
    Some(match feedback - kind {
        shape::PLAIN => select!(next_item[], (kind) in [1 2 3 4 5 6 7 8 9], repeats),
        shape::ENUMERATE => select!(next_numbered[], (kind) in [0 1 2 3 4 5 6 7 8 9], repeats),
        shape::ZIP if kind > source::ANY => select!(next_row[], (kind) in [5 6], (count) in [2], repeats),
        shape::ZIP if kind == source::LIST => select!(next_row[2], (count) in [2 3 4], repeats),
        shape::ZIP if kind != 0 => select!(next_row[4], (count) in [2 3 4], repeats),
        shape::GENERATOR => select!(next_from_generator[], repeats),
        shape::SET => select!(next_member[], repeats),
        shape::DICT_ITEMS => select!(next_entry[], repeats),
        _ => return None,
    })
}

/// `spread`, for two results and nothing consumed.
#[inline(always)]
fn spread_pair(unpack: Cpu, first: Word, second: Word) -> Outcome {
    let old = unpack.fp.replace(unpack.ip.output(0), first);
    unpack.release_both_and_goto(old, unpack.fp.replace(unpack.ip.output(1), second), unpack.ip.next())
}

/// Declares forms of `ForEach`. Where `sure!` fails, the loop's head takes over, or else the given handler.
macro_rules! loop_forms {
    ($(fn $name:ident [$($generics:tt)*] ($cpu:ident) else $otherwise:ident $body:block)*) => {
        handler! {$(
            fn $name[$($generics)* const REPEATS: bool]($cpu) {
                if REPEATS && poll::due() {
                    return $cpu.jump(typed::jump);
                }
                let $cpu = if REPEATS { $cpu.at($cpu.ip.typed_target()) } else { $cpu };
                macro_rules! sure {
                    ($option:expr) => {
                        match $option {
                            Some(value) => value,
                            None => {
                                core::hint::cold_path();
                                return if REPEATS { $cpu.dispatch() } else { $cpu.jump($otherwise) };
                            }
                        }
                    };
                }
                $body
            }
        )*}
    };
}

loop_forms! {
    fn next_item[const KIND: u8,](cpu) else end_of_items {
        let iterator = cpu.word(0);
        let item = advance::<KIND>(iterator, sure!(upcoming::<KIND>(iterator)));
        if gives_numbers(KIND) { cpu.store_number(item) } else { cpu.store(item) }
    }

    fn next_numbered[const KIND: u8,](cpu) else next_numbered_by_call {
        let numbering = sure!(exact::<EnumerateData>(cpu.word(0)).filter(|_| KIND != 0));
        // SAFETY: the borrow ends at once.
        let (index, inner) = (unsafe { numbering.index.peek() }.word(), numbering.iterator.word());
        let following = sure!(Word::from_int(index.int() + 1).filter(|_| index.is_int()));
        let item = advance::<KIND>(inner, sure!(upcoming::<KIND>(inner)));
        core::mem::forget(numbering.index.replace(owned(following)));
        spread_pair(cpu.at(cpu.ip.next()), index, item)
    }

    fn next_row[const KIND: u8, const N: usize,](cpu) else declined {
        let zip = sure!(exact::<ZipData>(cpu.word(0)));
        let inner: [Word; N] = sure!(tuple_words(&zip.iterators).try_into().ok());
        let mut items = [Word::EMPTY; N];
        for index in 0..N {
            // One iterator may stand for several, as in `zip(it, it)`.
            items[index] = sure!(upcoming::<KIND>(inner[index]).filter(|_| (0..index).all(|earlier| inner[earlier] != inner[index])));
        }
        (0..N).for_each(|index| _ = advance::<KIND>(inner[index], items[index]));
        let unpack = cpu.at(cpu.ip.next());
        if N == 2 { spread_pair(unpack, items[0], items[1]) } else { spread(unpack, items, Word::EMPTY) }
    }

    fn next_from_generator[](cpu) else declined {
        let generator = exact::<GeneratorData>(cpu.word(0)).filter(|it| it.accepts(true) && entry::may_call(cpu.fp));
        resume(cpu, sure!(generator), Exit::ForEach, Word::NONE)
    }

    fn next_entry[](cpu) else next_entry_by_call {
        let iterator = sure!(dict_iterator(cpu.word(0), &ITEM_ITERATOR));
        let entry = sure!(iterator.upcoming());
        iterator.advance();
        spread_pair(cpu.at(cpu.ip.next()), retained(entry.key), retained(entry.value))
    }

    fn next_member[](cpu) else end_of_items {
        cpu.store(sure!(exact::<SetIteratorData>(cpu.word(0)).and_then(|iterator| iterator.next_at_once())).into_word())
    }
}

handler! {
    /// Ends a loop whose iterator has run out, or declines if it is not of the expected kind.
    fn end_of_items(cpu) {
        let word = cpu.word(0);
        let has_ended = match source_kind(word) {
            source::RANGE => exact::<RangeIteratorData>(word).is_some_and(|range| range.remaining.get() == 0),
            // One that something else can still reach must also let go of its sequence.
            source::LIST | source::TUPLE => header(word).is_some_and(Header::is_unique) && upcoming::<{ source::ANY }>(word).is_none(),
            0 if exact::<SetIteratorData>(word).is_none() => false,
            kind if kind == cpu.ip.feedback().get() as u8 & source::MASK => return cpu.run(general::coroutines::for_each),
            _ => false,
        };
        guard!(cpu, if has_ended);
        cpu.release_and_goto(cpu.consumed::<true>(0), cpu.ip.target())
    }

    fn next_entry_by_call(cpu) {
        guard!(cpu, dict_iterator(cpu.word(0), &ITEM_ITERATOR));
        cpu.call(|cx| store_pair(cx, cx.expect::<DictIteratorData>(0)?.next_pair(cx.vm)?))
    }

    fn next_numbered_by_call(cpu) {
        let expected = cpu.ip.feedback().get() as u8 & source::MASK;
        guard!(cpu, exact::<EnumerateData>(cpu.word(0)).filter(|it| expected == 0 || source_kind(it.iterator.word()) == 0));
        cpu.call(|cx| {
            let numbering = cx.expect::<EnumerateData>(0)?;
            let item = cx.vm.next(&numbering.iterator)?;
            store_pair(cx, item.map(|item| Ok((numbering.count(cx.vm)?, item))).transpose()?)
        })
    }
}

/// Does the work of a loop and the `Unpack` after it.
#[inline(always)]
fn store_pair(cx: Cx, pair: Option<(Value, Value)>) -> PyResult<Ip> {
    let Some((first, second)) = pair else { return cx.branch(true) };
    let unpack = cx.ip.next();
    cx.fp.store(unpack.output(0).into(), first);
    cx.fp.store(unpack.output(1).into(), second);
    Ok(unpack.next())
}
