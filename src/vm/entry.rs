//! Starting frames: from an instruction, which goes on in the callee, or from Rust, which waits for the result.

use super::dispatch::{self, Outcome};
use super::frame::{Exit, Fp};
use super::op::Ip;
use super::{Program, arguments, tracing, unwind};
use crate::bytecode::CodeFlags;
use crate::object::prelude::*;
use crate::rt::poll::{self, Request};
use crate::types::code::Code;
use crate::types::function::Function;

pub static RECURSION_LIMIT: Global<Cell<u32>> = Global::new(Cell::new(1000));

/// Whether a frame may call another without any further ado.
#[inline(always)]
pub fn may_call(caller: Fp) -> bool {
    caller.depth.get() < RECURSION_LIMIT.get() && !poll::due()
}

#[inline(always)]
pub fn check_depth(vm: &Vm) -> PyResult<()> {
    if vm.frame.get().depth.get() < RECURSION_LIMIT.get() { Ok(()) } else { Err(vm.recursion_error("")) }
}

/// A frame for a call, with its arguments bound. `receiver` goes before the others.
#[inline(always)]
pub fn prepare(vm: &Vm, function: &Function, receiver: Option<&Value>, args: Args) -> PyResult<Fp> {
    check_depth(vm)?;
    let program = Program::of_function(vm, function)?;
    let frame = program.new_frame(vm, function)?;
    let skipped = usize::from(receiver.is_some());
    if args.names.is_none() && args.values.len() + skipped == program.arity as usize {
        let first = program.first_local();
        if let Some(receiver) = receiver {
            frame.replace(first, receiver.clone().into_word());
        }
        for (index, value) in args.values.iter().enumerate() {
            frame.replace(first + skipped + index, value.clone().into_word());
        }
    } else {
        arguments::bind(vm, frame, receiver, args).inspect_err(|_| frame.retire(vm))?;
        if !program.flags.contains(CodeFlags::OPTIMIZED) {
            frame.held.set(Some(function.globals.to_value()));
        }
    }
    Ok(frame)
}

/// Makes a frame the running one, and gives the instruction to go on at.
#[inline(always)]
pub fn begin(vm: &Vm, frame: Fp, exit: Exit) -> Ip {
    frame.enter(vm, vm.frame.get(), exit);
    proceed(vm, frame.ip.get())
}

/// Attends to tracing and polling, before a frame that has just been entered goes on at `ip`.
#[inline(always)]
pub fn proceed(vm: &Vm, ip: Ip) -> Ip {
    if vm.is_tracing() {
        tracing::on_entry(vm.frame.get());
    }
    if poll::due() { attend(vm, ip) } else { ip }
}

/// Polls, then goes on at `ip` by way of `dispatch::run`, which gives back any native stack that has been used.
#[cold]
#[inline(never)]
pub fn attend(vm: &Vm, ip: Ip) -> Ip {
    // The jump that ends a `while` loop has no handler of its own, so the target's applies.
    vm.frame.get().ip.set(ip);
    if vm.poll_in_native_loop().is_err() {
        return unwind::raised(vm);
    }
    dispatch::leave_with(vm, Outcome::AGAIN)
}

/// Calls a Python function from Rust.
pub fn call_function(vm: &Vm, function: &Function, receiver: Option<&Value>, args: Args) -> PyResult {
    let frame = prepare(vm, function, receiver, args)?;
    dispatch::run(vm, begin(vm, frame, Exit::Native))
}

impl Vm {
    /// Runs module-level or class-level code. It takes its built-ins from `globals["__builtins__"]`, if that is there.
    pub fn run_code(&self, code: &Code, globals: &Dict, locals: &Value, closure: Option<&Tuple>) -> PyResult {
        let function = Function::new(self, code, globals, closure.map(Tuple::to_ref))?;
        self.run_body(&function, locals)
    }

    /// Calls a function that takes no arguments, with this mapping as its namespace.
    pub fn run_body(&self, function: &Function, namespace: &Value) -> PyResult {
        let _depth = self.recurse("")?;
        let frame = prepare(self, function, None, Args::NONE)?;
        frame.held.set(Some(namespace.clone()));
        dispatch::run(self, begin(self, frame, Exit::Native))
    }

    /// Does what `poll::due` has asked for: signal handlers, other threads, a collection, or `MemoryError`.
    #[cold]
    #[inline(never)]
    pub fn poll_in_native_loop(&self) -> PyResult<()> {
        let requests = poll::take();
        if requests.contains(Request::COLLECT) {
            Program::trim_pools();
            crate::modules::gc::collect_automatically(self);
        }
        if requests.contains(Request::SWITCH_THREAD) {
            self.yield_to_other_threads();
        }
        if requests.intersects(Request::SIGNAL | Request::CALLBACK) {
            self.check_signals()?;
        }
        if requests.contains(Request::OUT_OF_MEMORY) {
            Program::trim_pools();
            let raised = self.memory_error();
            crate::rt::alloc::refill_reserve();
            return Err(raised);
        }
        Ok(())
    }
}
