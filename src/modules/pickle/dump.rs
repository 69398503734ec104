//! Writing pickles: frames, the memo, and the types that have instructions of their own.

use super::classes::Pickler;
use super::opcode::*;
use super::{PICKLE_BUFFER, PickleBuffer, cannot_dump};
use crate::object::prelude::*;
use crate::rt::room::Room;
use crate::types::bytearray::{BYTEARRAY, ByteArray};
use crate::types::sequence::Items;
use crate::types::set::{FROZEN_SET, SET};
use crate::types::str::StrBuilder;
use crate::types::text::copy_short;

const BATCH: usize = 1000;
const FRAME_TARGET: usize = 64 << 10;
const FRAME_HEADER: usize = 9;

pub struct Dumper<'a> {
    pub vm: &'a Vm,
    pub pickler: &'a Pickler,
    pub protocol: u8,
    pub reducer_override: Option<Value>,
    pub dispatch_table: Option<Value>,
    persistent_id: Option<Value>,
    out: Vec<u8>,
    /// Where the header of the open frame is.
    frame: Option<usize>,
    /// Without a memo, the containers that are being written.
    open: Vec<u64>,
    /// Until Python code runs, an object that only its container refers to can't come up again, so the memo need not
    /// be able to find it. `is_lone` says that of the object in hand.
    skips_lone: bool,
    is_lone: bool,
}

/// Pickles an object, and returns whatever has not yet been written to the file.
pub fn run(vm: &Vm, pickler: &Pickler, object: &Value) -> PyResult<Vec<u8>> {
    let hook =
        |name| if pickler.write.is_set() { vm.get_optional_attribute(&pickler.as_value(), name) } else { Ok(None) };
    let mut dumper = Dumper {
        vm,
        pickler,
        protocol: pickler.protocol.get(),
        reducer_override: hook(name!("reducer_override"))?,
        dispatch_table: hook(name!("dispatch_table"))?,
        persistent_id: hook(name!("persistent_id"))?,
        out: Vec::with_capacity(512),
        frame: None,
        open: Vec::new(),
        skips_lone: !pickler.write.is_set(),
        is_lone: false,
    };
    pickler.memo.memo.borrow_mut().prepare(true);
    if dumper.protocol >= 2 {
        dumper.write(&[PROTO, dumper.protocol])?;
    }
    dumper.open_frame()?;
    dumper.save(object)?;
    dumper.write(&[STOP])?;
    dumper.close_frame();
    Ok(dumper.out)
}

impl Dumper<'_> {
    #[inline(always)]
    pub fn write(&mut self, bytes: &[u8]) -> PyResult<()> {
        self.out.try_extend(self.vm, bytes)
    }

    /// An instruction with a little-endian number of `size` bytes.
    #[inline(always)]
    pub fn numbered(&mut self, opcode: u8, number: u64, size: usize) -> PyResult<()> {
        self.out.grow(self.vm, 9)?;
        self.out.write_spare(|room| {
            room[0] = opcode;
            room[1..9].copy_from_slice(&number.to_le_bytes());
            1 + size
        });
        Ok(())
    }

    pub fn line(&mut self, opcode: u8, text: &[u8]) -> PyResult<()> {
        [&[opcode], text, b"\n"].into_iter().try_for_each(|part| self.write(part))
    }

    fn open_frame(&mut self) -> PyResult<()> {
        self.frame = (self.protocol >= 4).then_some(self.out.len());
        self.frame.map_or(Ok(()), |_| self.write(&[FRAME; FRAME_HEADER]))
    }

    fn close_frame(&mut self) {
        let Some(start) = self.frame.take() else { return };
        match self.out.len() - start - FRAME_HEADER {
            ..4 => drop(self.out.drain(start..start + FRAME_HEADER)),
            size => self.out[start + 1..start + FRAME_HEADER].copy_from_slice(&size.to_le_bytes()),
        }
    }

    /// Hands what there is to the file, if there is one.
    fn flush(&mut self) -> PyResult<()> {
        let Some(write) = self.pickler.write.get() else { return Ok(()) };
        self.vm.call1(&write, &core::mem::take(&mut self.out).into_py(self.vm)?).map(drop)
    }

    /// Bytes after the smallest of three instructions, for lengths of 1, 4 and 8 bytes, that the protocol has.
    #[inline]
    fn counted(&mut self, opcodes: [Option<u8>; 3], bytes: &[u8], what: &str) -> PyResult<()> {
        let fits = |(opcode, size): (Option<u8>, usize)| {
            opcode.filter(|_| size == 8 || bytes.len() >> (8 * size) == 0).zip(Some(size))
        };
        let Some((opcode, size)) = opcodes.into_iter().zip([1, 4, 8]).find_map(fits) else {
            return raise!(
                self.vm,
                OverflowError,
                "serializing a {what} larger than 4 GiB requires pickle protocol 4 or higher"
            );
        };
        if bytes.len() < FRAME_TARGET {
            self.numbered(opcode, bytes.len() as u64, size)?;
            return self.write(bytes);
        }
        self.close_frame();
        self.numbered(opcode, bytes.len() as u64, size)?;
        self.flush()?;
        self.write(bytes)?;
        self.flush()?;
        self.open_frame()
    }

    #[inline]
    pub fn remembered(&self, object: &Value) -> Option<usize> {
        self.pickler.memo.memo.borrow().numbers.get(&object.id()).copied()
    }

    fn memo_instruction(&mut self, [text, short, long]: [u8; 3], number: usize) -> PyResult<()> {
        match number {
            _ if self.protocol == 0 => self.line(text, number.to_string().as_bytes()),
            ..0x100 => self.numbered(short, number as u64, 1),
            _ => self.numbered(long, number as u64, 4),
        }
    }

    pub fn recall(&mut self, number: usize) -> PyResult<()> {
        self.memo_instruction([GET, BINGET, LONG_BINGET], number)
    }

    #[inline(always)]
    pub fn remember(&mut self, object: &Value) -> PyResult<()> {
        if self.pickler.is_fast.get() {
            return Ok(());
        }
        let mut memo = self.pickler.memo.memo.borrow_mut();
        let number = memo.count();
        if !core::mem::take(&mut self.is_lone) {
            memo.numbers.try_reserve(1).map_err(|_| self.vm.memory_error())?;
            memo.numbers.insert(object.id(), number);
        }
        let _old = memo.put(self.vm, number, object.clone())?;
        drop(memo);
        if self.protocol >= 4 {
            self.write(&[MEMOIZE])
        } else {
            self.memo_instruction([PUT, BINPUT, LONG_BINPUT], number)
        }
    }

    #[inline]
    pub fn save(&mut self, object: &Value) -> PyResult<()> {
        let is_full = self.frame.is_some_and(|start| self.out.len() - start >= FRAME_HEADER + FRAME_TARGET);
        if is_full || self.persistent_id.is_some() { self.save_with_care(object) } else { self.save_itself(object) }
    }

    #[inline(never)]
    fn save_with_care(&mut self, object: &Value) -> PyResult<()> {
        if self.frame.is_some_and(|start| self.out.len() - start >= FRAME_HEADER + FRAME_TARGET) {
            self.close_frame();
            self.flush()?;
            self.open_frame()?;
        }
        match self.persistent_id.as_ref().map(|identify| self.vm.call1(identify, object)).transpose()? {
            Some(id) if !id.is_none() => self.save_persistent(&id),
            _ => self.save_itself(object),
        }
    }

    fn save_persistent(&mut self, id: &Value) -> PyResult<()> {
        if self.protocol > 0 {
            return self.save_itself(id).and_then(|()| self.write(&[BINPERSID]));
        }
        match self.vm.str(id)? {
            text if text.is_ascii() => self.line(PERSID, text.as_bytes()),
            _ => cannot_dump(self.vm, "persistent IDs in protocol 0 must be ASCII strings"),
        }
    }

    fn save_itself(&mut self, object: &Value) -> PyResult<()> {
        if let Some(text) = object.exact::<Str>() {
            return match (!self.is_lone).then(|| self.remembered(object)).flatten() {
                Some(number) => self.recall(number),
                None => self.save_text(text).and_then(|()| self.remember(object)),
            };
        }
        match object.as_small_int() {
            Some(n @ 0..0x100) if self.protocol > 0 => self.write(&[BININT1, n as u8]),
            _ => self.save_other(object),
        }
    }

    #[inline(never)]
    fn save_other(&mut self, object: &Value) -> PyResult<()> {
        let (vm, class) = (self.vm, object.class());
        match (object.as_bool(), object.as_float().filter(|_| class.is(&FLOAT))) {
            _ if class.is(&INT) => return self.save_int(object),
            _ if object.is_none() => return self.write(&[NONE]),
            (Some(truth), _) if self.protocol >= 2 => return self.write(&[NEWFALSE - u8::from(truth)]),
            (Some(truth), _) => return self.line(TEXT_INT, &[b'0', b'0' + u8::from(truth)]),
            (_, Some(x)) if self.protocol > 0 => return self.numbered(BINFLOAT, x.to_bits().swap_bytes(), 8),
            (_, Some(x)) => return self.line(TEXT_FLOAT, &crate::types::float::text::repr(x)),
            _ => {}
        }
        if !self.is_lone
            && let Some(number) = self.remembered(object)
        {
            return self.recall(number);
        }
        let _depth = vm.recurse(" while pickling an object")?;
        if !self.pickler.is_fast.get() {
            return self.save_compound(object);
        }
        if self.open.contains(&object.id()) {
            return raise!(
                vm,
                ValueError,
                "fast mode: can't pickle cyclic objects including object type {} at {:#x}",
                object.type_name(),
                object.id()
            );
        }
        self.open.push(object.id());
        self.save_compound(object).map(|()| _ = self.open.pop())
    }

    fn save_compound(&mut self, object: &Value) -> PyResult<()> {
        let (vm, class) = (self.vm, object.class());
        if let Some(dict) = object.exact::<Dict>() {
            self.start_container(object, EMPTY_DICT, MAKE_DICT)?;
            let len = dict.len();
            self.save_batches(dict.entries().map(|pair| Ok([pair.0, pair.1])), Some(len), [SETITEM, SETITEMS])?;
            if dict.len() == len {
                Ok(())
            } else {
                raise!(vm, RuntimeError, "dictionary changed size during iteration")
            }
        } else if let Some(list) = object.exact::<List>() {
            self.start_container(object, EMPTY_LIST, MAKE_LIST)?;
            self.save_batches(list.walk().map(|item| Ok([item])), Some(list.len()), [APPEND, APPENDS])
        } else if let Some(tuple) = object.exact::<Tuple>() {
            self.save_tuple(tuple)
        } else if class.is(&SET) || class.is(&FROZEN_SET) {
            self.save_set(object)
        } else if class.is(&BYTES) || class.is(&BYTEARRAY) {
            self.save_binary(object, &vm.buffer(object)?, object.downcast::<ByteArray>().is_some())
        } else if class.is(&PICKLE_BUFFER) {
            self.before_python().and_then(|()| self.save_buffer(object))
        } else {
            self.before_python().and_then(|()| self.save_by_reduction(object))
        }
    }

    fn before_python(&mut self) -> PyResult<()> {
        if core::mem::take(&mut self.skips_lone) { self.pickler.memo.memo.borrow_mut().index(self.vm) } else { Ok(()) }
    }

    /// Saves what a container holds, given a reference of our own.
    #[inline(always)]
    fn save_member(&mut self, member: &Value) -> PyResult<()> {
        // These are remembered before anything else is saved.
        let is_prompt = || member.is_exactly(&STR) || member.is_exactly(&DICT) || member.is_exactly(&LIST);
        self.is_lone = self.skips_lone && member.header().is_some_and(|header| header.count() == 2) && is_prompt();
        self.save(member)
    }

    fn start_container(&mut self, object: &Value, empty: u8, make: u8) -> PyResult<()> {
        if self.protocol > 0 { self.write(&[empty]) } else { self.write(&[MARK, make]) }?;
        self.remember(object)
    }

    /// Adds items, or keys with their values, to the container on the stack. `len` is that of a built-in one.
    pub fn save_batches<const N: usize>(
        &mut self,
        items: impl Iterator<Item = PyResult<[Value; N]>>,
        len: Option<usize>,
        [one, many]: [u8; 2],
    ) -> PyResult<()> {
        let (mut items, mut count) = (items.peekable(), 0);
        while let Some(item) = items.next().transpose()? {
            let is_alone =
                self.protocol == 0 || count % BATCH == 0 && len.map_or_else(|| items.peek().is_none(), |len| len == 1);
            if count % BATCH == 0 && !is_alone {
                self.write(&[MARK])?;
            }
            for part in &item {
                self.save_member(part)?;
            }
            count += 1;
            if is_alone || count % BATCH == 0 || items.peek().is_none() {
                self.write(&[if is_alone { one } else { many }])?;
                count = 0;
            }
        }
        Ok(())
    }

    fn save_int(&mut self, object: &Value) -> PyResult<()> {
        let (vm, n) = (self.vm, object.int_view().unwrap_or_default());
        match n.to_i64().and_then(|n| i32::try_from(n).ok()) {
            Some(_) if self.protocol == 0 => self.line(TEXT_INT, vm.repr(object)?.as_bytes()),
            Some(n @ 0..0x100) => self.numbered(BININT1, n as u64, 1),
            Some(n @ 0..0x1_0000) => self.numbered(BININT2, n as u64, 2),
            Some(n) => self.numbered(BININT, n as u64, 4),
            None if self.protocol < 2 => self.line(LONG, format!("{}L", vm.repr(object)?).as_bytes()),
            None => {
                let short = (n.big().bit_length() / 8) as usize;
                let len = short + usize::from(!n.big().fits_bytes(short, true));
                if len < 0x100 { self.numbered(LONG1, len as u64, 1) } else { self.numbered(LONG4, len as u64, 4) }?;
                self.write(Bytes::build(vm, len, |out| n.big().write_bytes(out, true))?.as_bytes())
            }
        }
    }

    #[inline(always)]
    fn save_text(&mut self, text: &Str) -> PyResult<()> {
        let (4.., bytes, Ok(size)) = (self.protocol, text.as_bytes(), u8::try_from(text.as_bytes().len())) else {
            return self.save_any_text(text);
        };
        self.out.grow(self.vm, 2 + bytes.len())?;
        self.out.write_spare(|room| {
            room[..2].copy_from_slice(&[SHORT_BINUNICODE, size]);
            copy_short(&mut room[2..], bytes);
            2 + bytes.len()
        });
        Ok(())
    }

    #[inline(never)]
    fn save_any_text(&mut self, text: &Str) -> PyResult<()> {
        if self.protocol > 0 {
            let modern = |opcode| (self.protocol >= 4).then_some(opcode);
            return self.counted(
                [modern(SHORT_BINUNICODE), Some(BINUNICODE), modern(BINUNICODE8)],
                text.as_bytes(),
                "string",
            );
        }
        let mut escaped = StrBuilder::new();
        for code in text.code_points() {
            match u8::try_from(code) {
                Ok(b'\\' | 0 | b'\n' | b'\r' | 0x1a) => escaped.push_fmt(format_args!("\\u{code:04x}")),
                Ok(byte) => escaped.push_counted(&[byte], 1),
                Err(_) => escaped.push_hex_escape(code),
            }
        }
        self.line(UNICODE, escaped.checked_bytes(self.vm)?)
    }

    fn save_binary(&mut self, object: &Value, bytes: &[u8], is_mutable: bool) -> PyResult<()> {
        let (vm, class) = (self.vm, if is_mutable { &BYTEARRAY } else { &BYTES });
        let recipe = match (is_mutable, self.protocol) {
            (true, 5..) => {
                return self.counted([None, None, Some(BYTEARRAY8)], bytes, "").and_then(|()| self.remember(object));
            }
            (false, 3..) => {
                self.counted(
                    [Some(SHORT_BINBYTES), Some(BINBYTES), (self.protocol >= 4).then_some(BINBYTES8)],
                    bytes,
                    "bytes object",
                )?;
                return self.remember(object);
            }
            _ if bytes.is_empty() => (class, Tuple::empty()).into_py(vm),
            (true, _) => (class, (bytes,)).into_py(vm),
            (false, _) => {
                (vm.import_attribute("_codecs", "encode"), (vm.decode(bytes, "latin-1", None), name!("latin1")))
                    .into_py(vm)
            }
        };
        self.save_recipe(&recipe?, object)
    }

    fn save_buffer(&mut self, object: &Value) -> PyResult<()> {
        let vm = self.vm;
        if self.protocol < 5 {
            return cannot_dump(vm, "PickleBuffer can only be pickled with protocol >= 5");
        }
        if object
            .downcast::<PickleBuffer>()
            .map(|buffer| buffer.view(vm))
            .transpose()?
            .is_some_and(|view| !view.geometry.is_contiguous())
        {
            return cannot_dump(vm, "PickleBuffer can not be pickled when pointing to a non-contiguous buffer");
        }
        let bytes = vm.buffer(object)?;
        match self
            .pickler
            .buffer_callback
            .get()
            .map_or(Ok(true), |callback| vm.is_true(&vm.call1(&callback, object)?))?
        {
            true => self.save_binary(object, &bytes, !bytes.readonly),
            false => self.write(&[NEXT_BUFFER, READONLY_BUFFER][..1 + usize::from(bytes.readonly)]),
        }
    }

    /// Ends an immutable container. If one of its items led back to it, it exists already, and the items are dropped.
    fn finish_immutable(&mut self, object: &Value, make: u8, undo: &[u8]) -> PyResult<()> {
        match self.remembered(object) {
            Some(number) => self.write(undo).and_then(|()| self.recall(number)),
            None => self.write(&[make]).and_then(|()| self.remember(object)),
        }
    }

    fn save_tuple(&mut self, tuple: &Tuple) -> PyResult<()> {
        let (len, is_short) = (tuple.len(), tuple.len() <= 3 && self.protocol >= 2);
        if len == 0 {
            return if self.protocol > 0 { self.write(&[EMPTY_TUPLE]) } else { self.write(&[MARK, MAKE_TUPLE]) };
        }
        self.write(&[MARK][usize::from(is_short)..])?;
        tuple.items().iter().try_for_each(|item| self.save(item))?;
        match self.protocol {
            _ if is_short => self.finish_immutable(&tuple.as_value(), TUPLE1 + len as u8 - 1, &[POP; 3][..len]),
            0 => self.finish_immutable(&tuple.as_value(), MAKE_TUPLE, &vec![POP; len + 1]),
            _ => self.finish_immutable(&tuple.as_value(), MAKE_TUPLE, &[POP_MARK]),
        }
    }

    fn save_set(&mut self, set: &Value) -> PyResult<()> {
        let (vm, items) = (self.vm, self.vm.collect(set)?);
        if self.protocol < 4 {
            return self.save_recipe(&(set.class(), (items,)).into_py(vm)?, set);
        }
        if set.is_exactly(&FROZEN_SET) {
            self.write(&[MARK])?;
            items.iter().try_for_each(|item| self.save(item))?;
            return self.finish_immutable(set, MAKE_FROZENSET, &[POP_MARK]);
        }
        self.start_container(set, EMPTY_SET, EMPTY_SET)?;
        self.save_batches(items.iter().map(|item| Ok([item.clone()])), Some(usize::MAX), [ADDITEMS; 2])?;
        if vm.len(set)? == items.len() { Ok(()) } else { raise!(vm, RuntimeError, "set changed size during iteration") }
    }
}
