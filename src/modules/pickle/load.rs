//! The pickle machine.

use super::cannot_load;
use super::classes::Unpickler;
use super::input::Input;
use super::opcode::*;
use crate::object::prelude::*;
use crate::types::bytearray::ByteArray;
use crate::types::codecs::{escape, simple};
use crate::types::int::big::Big;
use crate::types::memoryview::MemoryView;
use crate::types::set::{SET, Set};
use crate::types::{float, int};

struct Machine<'a> {
    vm: &'a Vm,
    unpickler: &'a Unpickler,
    input: Input<'a>,
    stack: Vec<Value>,
    /// The heights of the stack at each mark. Nothing reaches below the last.
    marks: Vec<usize>,
}

pub fn run(vm: &Vm, unpickler: &Unpickler, input: Input) -> PyResult {
    let mut machine = Machine { vm, unpickler, input, stack: Vec::with_capacity(64), marks: Vec::with_capacity(8) };
    unpickler.memo.memo.borrow_mut().prepare(false);
    unpickler.protocol.set(0);
    loop {
        if !machine.input.has(1)? {
            return raise!(vm, EOFError, "Ran out of input");
        }
        match machine.input.number::<1>()? as u8 {
            STOP => return machine.input.settle().and_then(|()| machine.pop()),
            opcode => {
                if let Some(value) = machine.step(opcode)? {
                    machine.stack.try_push(vm, value)?;
                }
            }
        }
    }
}

#[inline]
fn text(vm: &Vm, bytes: &[u8]) -> PyResult {
    Ok(simple::decode_utf8(vm, bytes, Some("surrogatepass"), true)?.0.into())
}

fn integer(vm: &Vm, digits: &[u8], base: u32) -> PyResult {
    int::text::parse(vm, digits, base, || vm.repr(&vm.decode(digits, "latin-1", None)?.into()))
}

impl Machine<'_> {
    /// The height of the stack without its top `count` items, which must be above the last mark.
    #[inline(always)]
    fn below(&self, count: usize) -> PyResult<usize> {
        match self.stack.len().checked_sub(count) {
            Some(height) if height >= self.marks.last().copied().unwrap_or(0) => Ok(height),
            _ => cannot_load(
                self.vm,
                if self.marks.is_empty() { "unpickling stack underflow" } else { "unexpected MARK found" },
            ),
        }
    }

    #[inline(always)]
    fn top(&self) -> PyResult {
        Ok(self.stack[self.below(1)?].clone())
    }

    fn pop(&mut self) -> PyResult {
        self.below(1).map(|_| self.stack.pop().unwrap_or_default())
    }

    fn pop_mark(&mut self) -> PyResult<usize> {
        self.marks.pop().map_or_else(|| cannot_load(self.vm, "could not find MARK"), Ok)
    }

    fn marked(&mut self) -> PyResult<Vec<Value>> {
        self.pop_mark().map(|height| self.stack.split_off(height))
    }

    fn tuple_above(&mut self, height: usize) -> PyResult {
        let tuple = Tuple::take_from(self.vm, &mut self.stack[height..]);
        self.stack.truncate(height);
        tuple.into_py(self.vm)
    }

    /// Runs one instruction, and gives what it pushes.
    #[inline(always)]
    fn step(&mut self, opcode: u8) -> PyResult<Option<Value>> {
        let (vm, input) = (self.vm, &mut self.input);
        let value = match opcode {
            NONE => Value::NONE,
            NEWTRUE | NEWFALSE => (opcode == NEWTRUE).into(),
            BININT1 => input.number::<1>()?.into(),
            BININT2 => input.number::<2>()?.into(),
            BININT => (input.number::<4>()? as i32).into(),
            LONG1 => Big::from_bytes(input.counted::<1>()?, true, true).into_py(vm)?,
            BINFLOAT => f64::from_bits(input.number::<8>()?.swap_bytes() as u64).into(),
            SHORT_BINUNICODE => text(vm, input.counted::<1>()?)?,
            BINUNICODE => text(vm, input.counted::<4>()?)?,
            SHORT_BINBYTES => input.counted::<1>().into_py(vm)?,
            EMPTY_TUPLE => Tuple::empty().into(),
            EMPTY_LIST => List::new(vm, Vec::new())?.into(),
            EMPTY_DICT => Dict::new(vm)?.into(),
            TUPLE1..=TUPLE3 => self.tuple_above(self.below(usize::from(opcode - TUPLE1) + 1)?)?,
            MAKE_TUPLE => self.pop_mark().and_then(|height| self.tuple_above(height))?,
            BINGET => input.number::<1>().and_then(|number| self.recall(number))?,
            LONG_BINGET => input.number::<4>().and_then(|number| self.recall(number))?,
            _ => return self.effect(opcode),
        };
        Ok(Some(value))
    }

    #[inline(always)]
    fn effect(&mut self, opcode: u8) -> PyResult<Option<Value>> {
        match opcode {
            MARK => self.marks.try_push(self.vm, self.stack.len()),
            MEMOIZE => self.remember(None),
            BINPUT => self.input.number::<1>().and_then(|number| self.remember(Some(number))),
            LONG_BINPUT => self.input.number::<4>().and_then(|number| self.remember(Some(number))),
            APPEND => self.append(self.below(2)? + 1),
            APPENDS => self.pop_mark().and_then(|height| self.append(height)),
            SETITEM => self.set_items(self.below(3)? + 1),
            SETITEMS => self.pop_mark().and_then(|height| self.set_items(height)),
            BUILD => self.build(),
            _ => return self.rare(opcode),
        }
        .map(|()| None)
    }

    #[inline(never)]
    fn rare(&mut self, opcode: u8) -> PyResult<Option<Value>> {
        let vm = self.vm;
        match opcode {
            PROTO => match self.input.number::<1>()? as u8 {
                protocol @ ..=HIGHEST_PROTOCOL => self.unpickler.protocol.set(protocol),
                protocol => return raise!(vm, ValueError, "unsupported pickle protocol: {protocol}"),
            },
            FRAME => match isize::try_from(self.input.number::<8>()?) {
                Ok(size) if self.input.has(size as usize)? => {}
                Ok(_) => return self.input.truncated(),
                Err(_) => {
                    return raise!(vm, OverflowError, "FRAME length exceeds system's maximum of {} bytes", isize::MAX);
                }
            },
            POP if self.marks.last() == Some(&self.stack.len()) => _ = self.marks.pop(),
            POP => drop(self.pop()?),
            POP_MARK => drop(self.marked()?),
            PUT => match usize::try_from(self.line_number()?) {
                Ok(number) => self.remember(Some(number))?,
                Err(_) => return raise!(vm, ValueError, "negative PUT argument"),
            },
            ADDITEMS => {
                let (items, set) = (self.marked()?, self.top()?);
                match set.is_a(&SET) {
                    true => drop(vm.call2(
                        &vm.get_attribute(&SET.as_value(), name!("update"))?,
                        &set,
                        &items.into_py(vm)?,
                    )?),
                    false => {
                        items.into_iter().try_for_each(|item| vm.call_method(&set, name!("add"), &[item]).map(drop))?
                    }
                }
            }
            _ => return self.rare_value(opcode).map(Some),
        }
        Ok(None)
    }

    fn rare_value(&mut self, opcode: u8) -> PyResult {
        let (vm, input) = (self.vm, &mut self.input);
        match opcode {
            DUP => self.top(),
            TEXT_INT => match input.line()? {
                [b'0', digit @ (b'0' | b'1')] => Ok((*digit == b'1').into()),
                digits => {
                    integer(vm, digits, 10).map_err(|_| error!(vm, ValueError, "could not convert string to int"))
                }
            },
            LONG => input.line().and_then(|digits| integer(vm, digits.strip_suffix(b"L").unwrap_or(digits), 0)),
            LONG4 | BINSTRING => match usize::try_from(input.number::<4>()? as i32) {
                Ok(len) if opcode == LONG4 => Big::from_bytes(input.take(len)?, true, true).into_py(vm),
                Ok(len) => old_string(vm, self.unpickler, input.take(len)?),
                Err(_) => cannot_load(
                    vm,
                    &format!("{} pickle has negative byte count", if opcode == LONG4 { "LONG" } else { "BINSTRING" }),
                ),
            },
            TEXT_FLOAT => float::text::parse(input.line()?)
                .map(Value::from)
                .ok_or_else(|| error!(vm, ValueError, "could not convert string to float")),
            STRING => match input.line()? {
                [open @ (b'\'' | b'"'), inner @ .., close] if open == close => {
                    old_string(vm, self.unpickler, &escape::decode_bytes(vm, inner, None)?)
                }
                _ => cannot_load(vm, "the STRING opcode argument must be quoted"),
            },
            SHORT_BINSTRING => old_string(vm, self.unpickler, input.counted::<1>()?),
            UNICODE => Ok(escape::decode_text(vm, input.line()?, None, true, true)?.0.into()),
            BINUNICODE8 => text(vm, input.counted::<8>()?),
            BINBYTES => input.counted::<4>().into_py(vm),
            BINBYTES8 => input.counted::<8>().into_py(vm),
            BYTEARRAY8 => ByteArray::copy_of(vm, input.counted::<8>()?).into_py(vm),
            GET => self.line_number().and_then(|number| self.recall(number as usize)),
            EMPTY_SET => vm.call(&SET.as_value(), &[]),
            MAKE_FROZENSET => Set::frozen(vm, &self.marked()?).into_py(vm),
            MAKE_LIST => self.marked().into_py(vm),
            MAKE_DICT => {
                let height = self.pop_mark()?;
                self.stack.insert(height, Dict::new(vm)?.into());
                self.set_items(height + 1).and_then(|()| self.pop())
            }
            NEXT_BUFFER => match self.unpickler.buffers.get() {
                Some(buffers) => {
                    vm.next(&buffers)?.map_or_else(|| cannot_load(vm, "not enough out-of-band buffers"), Ok)
                }
                None => cannot_load(vm, "pickle stream refers to out-of-band data but no *buffers* argument was given"),
            },
            READONLY_BUFFER => {
                let object = self.pop()?;
                let view = MemoryView::new(vm, &object)?;
                if view.readonly { Ok(object) } else { view.derive(vm, view.geometry.clone(), true).into_py(vm) }
            }
            PERSID => match input.line()? {
                id if id.is_ascii() => text(vm, id).and_then(|id| self.persistent(&id)),
                _ => cannot_load(vm, "persistent IDs in protocol 0 must be ASCII strings"),
            },
            BINPERSID => self.pop().and_then(|id| self.persistent(&id)),
            _ => self.object(opcode),
        }
    }

    /// The instructions that find classes and call them.
    fn object(&mut self, opcode: u8) -> PyResult {
        let vm = self.vm;
        match opcode {
            GLOBAL => self.named_global("utf-8"),
            STACK_GLOBAL => match (self.pop()?, self.pop()?) {
                (name, module) if name.is_exactly(&STR) && module.is_exactly(&STR) => self.find_class(&[module, name]),
                _ => cannot_load(vm, "STACK_GLOBAL requires str"),
            },
            EXT1 => self.input.number::<1>().and_then(|code| self.extension(code as i32)),
            EXT2 => self.input.number::<2>().and_then(|code| self.extension(code as i32)),
            EXT4 => self.input.number::<4>().and_then(|code| self.extension(code as i32)),
            REDUCE => {
                let (args, function) = (self.pop()?, self.pop()?);
                vm.call(
                    &function,
                    args.downcast::<Tuple>()
                        .ok_or_else(|| error!(vm, TypeError, "argument list must be a tuple"))?
                        .items(),
                )
            }
            INST => self.marked().and_then(|args| instantiate(vm, &self.named_global("ascii")?, &args)),
            OBJ => match self.marked()?.split_first() {
                Some((class, args)) => instantiate(vm, class, args),
                None => cannot_load(vm, "unpickling stack underflow"),
            },
            NEWOBJ | NEWOBJ_EX => {
                let keywords = (opcode == NEWOBJ_EX).then(|| self.pop()).transpose()?;
                let (args, class) = (self.pop()?, self.pop()?);
                for (name, value, wanted) in [
                    ("class", Some(&class), &TYPE),
                    ("args", Some(&args), &TUPLE),
                    ("kwargs", keywords.as_ref(), &DICT),
                ] {
                    if let Some(value) = value.filter(|value| !value.is_a(wanted)) {
                        let (suffix, wanted) = (if opcode == NEWOBJ { "" } else { "_EX" }, wanted.name());
                        return cannot_load(
                            vm,
                            &format!("NEWOBJ{suffix} {name} argument must be a {wanted}, not {}", value.type_name()),
                        );
                    }
                }
                let all = [core::slice::from_ref(&class), vm.to_tuple(&args)?.items()].concat();
                vm.call_dict(
                    &vm.get_attribute(&class, name!("__new__"))?,
                    &all,
                    keywords.as_ref().and_then(Value::downcast::<Dict>),
                )
            }
            b' '..=b'~' if !b"'\\".contains(&opcode) => {
                cannot_load(vm, &format!("invalid load key, '{}'.", char::from(opcode)))
            }
            _ => cannot_load(vm, &format!("invalid load key, '\\x{opcode:02x}'.")),
        }
    }

    fn line_number(&mut self) -> PyResult<isize> {
        self.vm.to_isize(&integer(self.vm, self.input.line()?, 10)?)
    }

    #[inline]
    fn recall(&self, number: usize) -> PyResult {
        let found = self.unpickler.memo.memo.borrow().get(number);
        found.map_or_else(|| cannot_load(self.vm, &format!("Memo value not found at index {}", number as isize)), Ok)
    }

    #[inline(always)]
    fn remember(&self, number: Option<usize>) -> PyResult<()> {
        let (value, mut memo) = (self.top()?, self.unpickler.memo.memo.borrow_mut());
        let number = number.unwrap_or(memo.count());
        let old = memo.put(self.vm, number, value);
        drop(memo);
        old.map(drop)
    }

    /// The container that is just under a height.
    fn target(&self, height: usize) -> PyResult {
        Ok(self.stack[self.below(self.stack.len() - height + 1)?].clone())
    }

    fn append(&mut self, height: usize) -> PyResult<()> {
        let (vm, target) = (self.vm, self.target(height)?);
        if let Some(list) = target.exact::<List>() {
            if list.is_empty() && self.stack.len() - height < 1000 {
                list.replace(self.stack.split_off(height));
                return Ok(());
            }
            list.reserve(vm, self.stack.len() - height)?;
            return self.stack.drain(height..).try_for_each(|item| list.push(vm, item));
        }
        let items = self.stack.split_off(height);
        match vm.get_optional_attribute(&target, name!("extend"))? {
            Some(extend) if !items.is_empty() => vm.call1(&extend, &items.into_py(vm)?).map(drop),
            _ => items.into_iter().try_for_each(|item| vm.call_method(&target, name!("append"), &[item]).map(drop)),
        }
    }

    fn set_items(&mut self, height: usize) -> PyResult<()> {
        let (vm, target) = (self.vm, self.target(height)?);
        let (pairs, []) = self.stack[height..].as_chunks_mut() else {
            return cannot_load(vm, "odd number of items for SETITEMS");
        };
        match target.exact::<Dict>() {
            Some(dict) => {
                dict.reserve(vm, pairs.len())?;
                pairs.iter_mut().try_for_each(|[key, value]| dict.set(vm, key, core::mem::take(value)))?;
            }
            None => pairs.iter().try_for_each(|[key, value]| vm.set_item(&target, key, value))?,
        }
        self.stack.truncate(height);
        Ok(())
    }

    fn build(&mut self) -> PyResult<()> {
        self.below(2)?;
        let (vm, state, object) = (self.vm, self.pop()?, self.top()?);
        if let Some(set_state) = vm.get_optional_attribute(&object, name!("__setstate__"))? {
            return vm.call1(&set_state, &state).map(drop);
        }
        let (state, slots) = match state.downcast::<Tuple>().map(Tuple::items) {
            Some([state, slots]) => (state, Some(slots)),
            _ => (&state, None),
        };
        if !state.is_none() {
            let Some(state) = state.downcast::<Dict>() else { return cannot_load(vm, "state is not a dictionary") };
            let attributes = vm.get_attribute(&object, name!("__dict__"))?;
            for (name, value) in state.entries() {
                vm.set_item(
                    &attributes,
                    &name.exact::<Str>().map_or(Ok(name.clone()), |name| name.interned(vm).into_py(vm))?,
                    &value,
                )?;
            }
        }
        match slots.map(Value::downcast::<Dict>) {
            None => Ok(()),
            Some(None) => cannot_load(vm, "slot state is not a dictionary"),
            Some(Some(slots)) => slots
                .entries()
                .try_for_each(|(name, value)| vm.set_attribute(&object, vm.attribute_name(&name)?, &value)),
        }
    }

    fn find_class(&self, names: &[Value]) -> PyResult {
        self.vm.call_method(&self.unpickler.as_value(), name!("find_class"), names)
    }

    fn named_global(&mut self, encoding: &str) -> PyResult {
        let mut name = || match self.input.line()? {
            [] => self.input.truncated(),
            line => self.vm.decode(line, encoding, None).into_py(self.vm),
        };
        let names = [name()?, name()?];
        self.find_class(&names)
    }

    fn extension(&self, code: i32) -> PyResult {
        let (vm, key, cache) = (self.vm, Value::from(code), self.vm.import_attribute("copyreg", "_extension_cache")?);
        if code <= 0 {
            return cannot_load(vm, "EXT specifies code <= 0");
        }
        if let Some(known) = vm.get_optional_item(&cache, &key)? {
            return Ok(known);
        }
        let names = vm.get_optional_item(&vm.import_attribute("copyreg", "_inverted_registry")?, &key)?;
        let found = self.find_class(
            &vm.collect(&names.ok_or_else(|| error!(vm, ValueError, "unregistered extension code {code}"))?)?,
        )?;
        vm.set_item(&cache, &key, &found).map(|()| found)
    }

    fn persistent(&self, id: &Value) -> PyResult {
        match self.vm.get_optional_attribute(&self.unpickler.as_value(), name!("persistent_load"))? {
            Some(load) => self.vm.call1(&load, id),
            None => cannot_load(
                self.vm,
                "A load persistent id instruction was encountered, but no persistent_load function was specified.",
            ),
        }
    }
}

/// A string of Python 2.
fn old_string(vm: &Vm, unpickler: &Unpickler, bytes: &[u8]) -> PyResult {
    let (encoding, errors) = unpickler.decoding.get();
    if encoding == "bytes" { bytes.into_py(vm) } else { vm.decode(bytes, &encoding, Some(&errors)).into_py(vm) }
}

fn instantiate(vm: &Vm, class: &Value, args: &[Value]) -> PyResult {
    if args.is_empty() && class.is_a(&TYPE) && !vm.has_attribute(class, name!("__getinitargs__"))? {
        return vm.call_method(class, name!("__new__"), core::slice::from_ref(class));
    }
    vm.call(class, args)
}
