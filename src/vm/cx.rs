//! What the general form of an instruction works with.
//!
//! It may raise at any point before `finish`: operands stay in their slots, where unwinding releases them.

use super::dispatch::{self, Handler};
use super::frame::Fp;
use super::op::{Ip, MAX_LISTED, NEVER, Slot, mode};
use crate::object::Word;
use crate::object::prelude::*;

/// How many misses a specialised form suffers before it is reconsidered.
const PATIENCE: u8 = 12;
/// How long an instruction waits after no form has fitted.
const LONG_WAIT: u8 = 200;

#[derive(Clone, Copy)]
pub struct Cx<'a> {
    pub ip: Ip,
    pub fp: Fp,
    pub vm: &'a Vm,
}

impl<'a> Cx<'a> {
    #[inline(always)]
    pub fn slot(self, slot: Slot) -> Borrowed<'a> {
        // SAFETY: only this instruction can write to the frame while it runs.
        unsafe { self.fp.get(slot).borrow() }
    }

    #[inline(always)]
    pub fn input(self, index: usize) -> Borrowed<'a> {
        self.slot(self.ip.operand(index))
    }

    /// An operand as a reference of the caller's own. Operands must be taken in order.
    #[inline(always)]
    pub fn take(self, index: usize) -> Value {
        let slot = self.ip.operand(index);
        if self.ip.owns(index) { self.fp.take(slot.into()) } else { Value::clone(&self.slot(slot)) }
    }

    /// `take`, for a list of operands.
    #[inline(always)]
    pub fn take_listed(self, index: usize) -> Value {
        if self.ip.is_range() { self.fp.take(usize::from(self.ip.operand(0)) + index) } else { self.take(index) }
    }

    /// Lends a list of operands as a slice.
    #[inline(always)]
    pub fn with_list<T>(self, body: impl FnOnce(&[Value]) -> T) -> T {
        let mut listed = [const { core::mem::MaybeUninit::<Word>::uninit() }; MAX_LISTED];
        let count = self.ip.count();
        let first = if self.ip.is_range() {
            self.fp.address(self.ip.operand(0).into())
        } else {
            for (index, word) in listed.iter_mut().take(count).enumerate() {
                word.write(self.fp.get(self.ip.operand(index)));
            }
            listed.as_mut_ptr().cast()
        };
        // SAFETY: that many words are set, and the frame keeps their values alive.
        body(unsafe { core::slice::from_raw_parts(first.cast(), count) })
    }

    /// Releases the operands that are temporaries.
    #[inline(always)]
    pub fn consume(self) {
        let mut owned = self.ip.owned;
        while owned != 0 {
            drop(self.fp.take(self.ip.operand(owned.trailing_zeros() as usize).into()));
            owned &= owned - 1;
        }
    }

    #[inline(always)]
    pub fn consume_list(self) {
        if self.ip.is_range() {
            (0..self.ip.count()).for_each(|index| drop(self.take_listed(index)));
        }
        self.consume();
    }

    /// Ends an instruction that has no result.
    #[inline(always)]
    pub fn done(self) -> PyResult<Ip> {
        self.consume();
        Ok(self.ip.next())
    }

    #[inline(always)]
    pub fn finish(self, result: impl Into<Value>) -> PyResult<Ip> {
        let result = result.into();
        self.consume();
        self.fp.store(self.ip.dst.into(), result);
        Ok(self.ip.next())
    }

    #[inline(always)]
    pub fn finish_list(self, result: impl Into<Value>) -> PyResult<Ip> {
        self.consume_list();
        self.fp.store(self.ip.dst.into(), result.into());
        Ok(self.ip.next())
    }

    /// Ends an instruction whose second result goes where the operand `index` says.
    pub fn finish_pair(self, first: Value, index: usize, second: Value) -> PyResult<Ip> {
        self.consume();
        self.fp.store(self.ip.dst.into(), first);
        self.fp.store(self.ip.operand(index).into(), second);
        Ok(self.ip.next())
    }

    /// Ends a conditional jump.
    #[inline(always)]
    pub fn branch(self, condition: bool) -> PyResult<Ip> {
        self.consume();
        Ok(if condition != self.ip.has(mode::NEGATED) { self.ip.target() } else { self.ip.next() })
    }

    #[inline(always)]
    pub fn name(self) -> &'a Str {
        self.fp.program().name(self.ip.index())
    }

    /// Counts a general execution, and when it is time, lets `choose` pick a form for the present operands.
    #[inline(always)]
    pub fn specialise(self, choose: fn(Cx) -> Option<Handler>) {
        match self.ip.countdown.get() {
            0 => self.choose_form(choose),
            NEVER => {}
            left => self.ip.countdown.set(left - 1),
        }
    }

    #[inline(never)]
    fn choose_form(self, choose: fn(Cx) -> Option<Handler>) {
        if !self.fp.program().is_diverted() {
            let form = choose(self);
            self.ip.countdown.set(if form.is_some() { PATIENCE } else { LONG_WAIT });
            self.ip.opcode.set(form.map_or(self.ip.kind as u16, dispatch::opcode_of));
        }
    }

    /// Raises the error for bytecode that no compiler would emit.
    #[cold]
    pub fn malformed(self) -> Raised {
        error!(self.vm, SystemError, "bad bytecode: wrong type of operand for {:?}", self.ip.kind)
    }

    /// An operand whose type CPython takes on trust.
    #[inline(always)]
    pub fn expect<T: crate::object::Payload>(self, index: usize) -> PyResult<&'a Object<T>> {
        self.input(index).into_downcast().ok_or_else(|| self.malformed())
    }
}
