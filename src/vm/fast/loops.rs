//! Loops over built-in iterators, and switching to and from generators.

use super::items::{spread, tuple_words};
use super::prelude::*;
use crate::types::dict::{DictIteratorData, ITEM_ITERATOR};
use crate::types::iterators::{EnumerateData, ListIteratorData, TupleIteratorData, ZipData};
use crate::types::range::RangeIteratorData;
use crate::vm::frame::Exit;
use crate::vm::generator::GeneratorData;
use crate::vm::{Generator, entry};

/// The kinds of iterator that advance without a call. A loop's feedback is one of these.
pub mod source {
    pub const RANGE: u8 = 1;
    pub const LIST: u8 = 2;
    pub const TUPLE: u8 = 3;
    /// Any of those.
    pub const ANY: u8 = 4;
}

/// The next item of an iterator of the given kind, uncounted. At the end there is none.
#[inline(always)]
pub fn upcoming<const KIND: u8>(iterator: Word) -> Option<Word> {
    // SAFETY (both): the borrow of the sequence ends at once.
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
        _ => upcoming::<{ source::LIST }>(iterator)
            .or_else(|| upcoming::<{ source::RANGE }>(iterator))
            .or_else(|| upcoming::<{ source::TUPLE }>(iterator)),
    }
}

/// Moves past the item that `upcoming` has given.
#[inline(always)]
pub fn advance<const KIND: u8>(iterator: Word) {
    // SAFETY: `upcoming` has checked the type, and the iterators over lists and tuples have one layout.
    unsafe {
        if KIND == source::RANGE || KIND == source::ANY && exact::<RangeIteratorData>(iterator).is_some() {
            let range = iterator.header().cast::<RangeIteratorData>();
            range.next.set(range.next.get().wrapping_add(range.step.get()));
            range.remaining.update(|count| count - 1);
        } else {
            iterator.header().cast::<ListIteratorData>().index.update(|index| index + 1);
        }
    }
}

fn source_kind(iterator: Word) -> Option<u8> {
    (exact::<RangeIteratorData>(iterator).and(Some(source::RANGE)))
        .or(exact::<ListIteratorData>(iterator).and(Some(source::LIST)))
        .or(exact::<TupleIteratorData>(iterator).and(Some(source::TUPLE)))
}

/// How many variables the loop's item is at once unpacked into.
fn unpacked_count(ip: Ip) -> u8 {
    let next = ip.next();
    if next.kind == Kind::Unpack && next.owns(0) && next.operand(0) == ip.dst { next.mode() } else { 0 }
}

pub fn for_each(cx: Cx) -> Option<Handler> {
    let (iterator, count) = (cx.input(0), unpacked_count(cx.ip));
    let kind = source_kind(iterator.word());
    let known = cx.ip.feedback().get() as u8;
    let kind = kind.map(|kind| if known == 0 || known == kind { kind } else { source::ANY });
    cx.ip.feedback().set(kind.unwrap_or(0).into());
    let word = iterator.word();
    Some(match kind {
        Some(kind) => select!(next_item[], (kind) in 1 2 3 4),
        None if exact::<GeneratorData>(word).is_some() => next_from_generator,
        None if count == 2 && exact::<EnumerateData>(word).is_some() => next_numbered,
        None if count == 2 && iterator.is_exactly(&ITEM_ITERATOR) => next_entry,
        None => exact::<ZipData>(word).and(Some(select!(next_row[], (count) in 2 3 4)))?,
    })
}

pub fn send(cx: Cx) -> Option<Handler> {
    general::coroutines::as_delegate(&cx.input(1)).and(Some(send_to_generator as Handler))
}

/// Goes on in a generator that `accepts` the word.
#[inline(always)]
fn resume(cpu: Cpu, generator: &Generator, exit: Exit, sent: Word) -> Outcome {
    cpu.fp.ip.set(cpu.ip);
    let frame = generator.enter(cpu.vm, cpu.fp, exit);
    Cpu::new(frame.ip.get(), frame, cpu.vm).store_returned(sent)
}

/// Ends a loop whose iterator has run out, or declines if it is not of the expected kind.
#[inline(always)]
fn run_out<const KIND: u8>(cpu: Cpu) -> Outcome {
    let word = cpu.word(0);
    let has_ended = match KIND {
        source::RANGE => exact::<RangeIteratorData>(word).is_some_and(|range| range.remaining.get() == 0),
        // One that something else can still reach must also let go of its sequence.
        _ => {
            source_kind(word) > Some(source::RANGE)
                && header(word).is_some_and(Header::is_unique)
                && upcoming::<{ source::ANY }>(word).is_none()
        }
    };
    guard!(cpu, if has_ended);
    cpu.release_and_goto(cpu.consumed::<true>(0), cpu.ip.target())
}

handler! {
    pub fn next_item[const KIND: u8](cpu) {
        let iterator = cpu.word(0);
        let Some(item) = upcoming::<KIND>(iterator) else {
            core::hint::cold_path();
            return cpu.at(cpu.ip).jump(end_of_items::<KIND>);
        };
        advance::<KIND>(iterator);
        cpu.store(if KIND == source::RANGE { item } else { retained(item) })
    }

    fn end_of_items[const KIND: u8](cpu) {
        run_out::<KIND>(cpu)
    }

    fn next_from_generator(cpu) {
        let generator = guard!(cpu, exact::<GeneratorData>(cpu.word(0)).filter(|generator| generator.accepts(true)));
        guard!(cpu, if entry::may_call(cpu.fp));
        resume(cpu, generator, Exit::ForEach, Word::NONE)
    }

    fn next_numbered(cpu) {
        let numbering = guard!(cpu, exact::<EnumerateData>(cpu.word(0)));
        // SAFETY: the borrow ends at once.
        let (index, inner) = (unsafe { numbering.index.peek() }.word(), numbering.iterator.word());
        let Some((item, following)) = upcoming::<{ source::ANY }>(inner).zip(Word::from_int(index.int() + 1)).filter(|_| index.is_int()) else {
            return cpu.run(next_numbered_by_call);
        };
        advance::<{ source::ANY }>(inner);
        core::mem::forget(numbering.index.replace(owned(following)));
        spread(cpu.at(cpu.ip.next()), [index, retained(item)], Word::EMPTY)
    }

    fn next_row[const N: usize](cpu) {
        let zip = guard!(cpu, exact::<ZipData>(cpu.word(0)));
        let inner: [Word; N] = guard!(cpu, tuple_words(&zip.iterators).try_into().ok());
        let mut items = [Word::EMPTY; N];
        for index in 0..N {
            // One iterator may stand for several, as in `zip(it, it)`.
            guard!(cpu, if (0..index).all(|earlier| inner[earlier] != inner[index]));
            items[index] = guard!(cpu, upcoming::<{ source::ANY }>(inner[index]));
        }
        for index in 0..N {
            advance::<{ source::ANY }>(inner[index]);
            retained(items[index]);
        }
        spread(cpu.at(cpu.ip.next()), items, Word::EMPTY)
    }

    fn next_entry(cpu) {
        guard!(cpu, header(cpu.word(0)).filter(|iterator| iterator.shape().class().is(&ITEM_ITERATOR)));
        cpu.run(|cx| store_pair(cx, cx.expect::<DictIteratorData>(0)?.next_pair(cx.vm)?))
    }

    fn send_to_generator(cpu) {
        let receiver = guard!(cpu, header(cpu.word(1))).as_value().into_downcast::<GeneratorData>();
        let receiver = receiver.filter(|it| !it.class().is(&crate::types::generator::ASYNC_GENERATOR));
        let generator = guard!(cpu, receiver.filter(|generator| generator.accepts(cpu.word(0) == Word::NONE)));
        guard!(cpu, if entry::may_call(cpu.fp));
        resume(cpu, generator, Exit::Send, cpu.take(0))
    }

    pub fn yield_value(cpu) {
        let Some(generator) = cpu.fp.generator() else { return cpu.run(|cx| Err(cx.malformed())) };
        let (value, exit) = (cpu.take(0), cpu.fp.exit.get());
        cpu.fp.ip.set(cpu.ip);
        let caller = generator.suspend(cpu.vm, cpu.fp);
        if exit == Exit::Native { Outcome(value.0) } else { Cpu::new(caller.ip.get(), caller, cpu.vm).store(value) }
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

fn next_numbered_by_call(cx: Cx) -> PyResult<Ip> {
    let numbering = cx.expect::<EnumerateData>(0)?;
    let item = cx.vm.next(&numbering.iterator)?;
    store_pair(cx, item.map(|item| Ok((numbering.count(cx.vm)?, item))).transpose()?)
}
