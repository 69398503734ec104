//! What a code object becomes on its first call: its register code, the layout of its frames, and spare frames.

use super::frame::Fp;
use super::lower::{self, Lowered};
use super::op::{Ip, Op};
use super::tracing::Traced;
use super::typed::{self, Typed};
use crate::bytecode::{CodeFlags, LocalKind, line_table::LineIndex};
use crate::object::Word;
use crate::object::prelude::*;
use crate::types::code::{Code, CodeBody};
use crate::types::function::Function;
use core::cell::OnceCell;

/// A pool that has grown past this is cut back at the next collection.
const SPARE_FRAMES: u32 = 8;

/// The field of a code object that holds its program.
#[derive(Default)]
pub struct Compiled {
    program: OnceCell<Box<Program>>,
    scope: Cell<Scope>,
}

/// Which globals and built-ins the functions made from a code object have.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Scope {
    #[default]
    None,
    One(u64, u64),
    Many,
}

/// The field of a function that saves its callers a look at its code.
pub struct KnownProgram(Cell<*const Program>);

impl KnownProgram {
    #[inline]
    pub fn of(code: &Code) -> KnownProgram {
        KnownProgram(Cell::new(code.compiled.get().map_or(core::ptr::null(), core::ptr::from_ref)))
    }

    /// Call this whenever the function is given code.
    #[inline]
    pub fn follow(&self, code: &Code) {
        self.0.set(KnownProgram::of(code).0.get());
    }

    /// Callers may use it only while the function keeps this code, or a frame does.
    #[inline(always)]
    pub(super) fn get<'a>(&self) -> Option<&'a Program> {
        // SAFETY: the function's code owns it.
        unsafe { self.0.get().as_ref() }
    }
}

impl Compiled {
    #[inline(always)]
    pub fn get(&self) -> Option<&Program> {
        self.program.get().map(|program| &**program)
    }

    /// A function with these globals and built-ins now has this code.
    #[inline]
    pub fn add_scope(&self, globals: &Dict, builtins: &Value) {
        let scope = Scope::One(globals.as_value().id(), builtins.id());
        match self.scope.get() {
            Scope::None => self.scope.set(scope),
            known if known == scope || known == Scope::Many => {}
            _ => {
                self.scope.set(Scope::Many);
                self.get().inspect(|program| program.drop_typed_code());
            }
        }
    }

    pub(super) fn has_one_scope(&self) -> bool {
        self.scope.get() != Scope::Many
    }
}

/// An exception at the offsets `start..end` cuts the stack to `depth`, and goes on at the instruction `target`.
#[derive(Clone, Copy)]
pub struct Catch {
    pub start: u32,
    pub end: u32,
    pub target: u32,
    pub depth: u16,
    pub keeps_place: bool,
}

/// One version of a program's register code.
pub struct Listing {
    pub ops: Box<[Op]>,
    /// For each instruction, the offset of the bytecode that it came from.
    pub offsets: Box<[u32]>,
    pub catches: Box<[Catch]>,
}

impl Listing {
    #[inline]
    pub fn position(&self, address: usize) -> Option<usize> {
        Some(address.wrapping_sub(self.ops.as_ptr() as usize) / size_of::<Op>()).filter(|&at| at < self.ops.len())
    }

    pub fn ip(&self, position: usize) -> Ip {
        Ip::of(&self.ops[position])
    }

    pub fn catch_at(&self, offset: u32) -> Option<Catch> {
        let index = self.catches.partition_point(|catch| catch.end <= offset);
        self.catches.get(index).copied().filter(|catch| catch.start <= offset)
    }
}

#[repr(C)]
pub struct Program {
    /// The number of parameters, if they are all positional. Otherwise no call has this many arguments.
    pub arity: u32,
    first_local: u32,
    end_of_locals: u32,
    /// How many more returns and loop iterations make it hot.
    pub(super) heat: Cell<u32>,
    pub(super) pool: Cell<Fp>,
    /// Where a call begins.
    pub start: Cell<Ip>,
    /// The names of the parameters that are not starred, and how many take an argument by position, or only so.
    parameters: *const [Value],
    pub positional: u32,
    pub positional_only: u32,
    pub flags: CodeFlags,
    has_fixed_parameters: bool,
    code: *const Code,
    body: *const CodeBody,
    /// What follows the locals in each frame. The code owns them.
    pub(super) constants: Box<[Word]>,
    /// How many frames it has, in use or spare, and whether it is on the list of those with many.
    frame_count: Cell<u32>,
    is_crowded: Cell<bool>,
    pub general: Listing,
    pub(super) typed: Typed,
    pub traced: OnceCell<Box<Traced>>,
    /// Whether the general instructions have been patched to send frames to the traced ones.
    pub(super) diverted: Cell<bool>,
    lines: OnceCell<LineIndex>,
}

static CROWDED: Global<RefCell<Vec<Ref<Code>>>> = Global::new(RefCell::new(Vec::new()));

impl Program {
    #[inline]
    pub fn of<'a>(vm: &Vm, code: &'a Code) -> PyResult<&'a Program> {
        code.compiled.get().map_or_else(|| Program::build(vm, code), Ok)
    }

    /// The program of a function's present code.
    #[inline(always)]
    pub fn of_function<'a>(vm: &Vm, function: &'a Function) -> PyResult<&'a Program> {
        if let Some(program) = function.program.get() {
            return Ok(program);
        }
        core::hint::cold_path();
        // Making the program runs no Python code, so the function keeps its code.
        Program::of(vm, &function.code.get())?;
        function.program.follow(&function.code.get());
        Program::of_function(vm, function)
    }

    #[inline(never)]
    fn build<'a>(vm: &Vm, code: &'a Code) -> PyResult<&'a Program> {
        let body = code.body(vm)?;
        let Lowered { listing, constants, first_local, .. } = lower::lower(vm, code, body, lower::Style::Fused)?;
        let is_unstarred = code.flags.intersection(CodeFlags::VARARGS | CodeFlags::VARKEYWORDS | CodeFlags::OPTIMIZED)
            == CodeFlags::OPTIMIZED;
        let program = Program {
            has_fixed_parameters: is_unstarred && code.arg_count + code.keyword_only_count < u64::BITS,
            arity: if is_unstarred && code.keyword_only_count == 0 { code.arg_count } else { u32::MAX },
            parameters: &body.local_names.items()[..code.arg_count as usize + code.keyword_only_count as usize],
            positional: code.arg_count,
            positional_only: code.positional_only_count,
            flags: *code.flags,
            first_local,
            end_of_locals: first_local + body.local_names.len() as u32,
            frame_count: Cell::new(0),
            is_crowded: Cell::new(false),
            pool: Cell::new(Fp::ROOT),
            start: Cell::new(listing.ip(0)),
            code,
            body,
            constants: constants.into(),
            general: listing,
            heat: Cell::new(typed::heat_limit()),
            typed: Typed::default(),
            traced: OnceCell::new(),
            diverted: Cell::new(false),
            lines: OnceCell::new(),
        };
        Ok(code.compiled.program.get_or_init(|| Box::new(program)))
    }

    #[inline(always)]
    pub fn code(&self) -> &Code {
        // SAFETY: the code owns the program.
        unsafe { &*self.code }
    }

    #[inline(always)]
    pub fn body(&self) -> &CodeBody {
        // SAFETY: the code owns both, and sets its body once.
        unsafe { &*self.body }
    }

    #[inline(always)]
    pub fn first_local(&self) -> usize {
        self.first_local as usize
    }

    #[inline(always)]
    pub fn end_of_locals(&self) -> usize {
        self.end_of_locals as usize
    }

    #[inline(always)]
    pub fn name(&self, index: usize) -> &Str {
        // SAFETY: lowering has checked the index, and that all names are strings.
        unsafe { self.body().names.items().get_unchecked(index).word().header().cast() }
    }

    #[inline(always)]
    pub fn parameters(&self) -> &[Value] {
        // SAFETY: they are in the code's body.
        unsafe { &*self.parameters }
    }

    /// The name and kind of the variable in a slot.
    pub fn variable(&self, slot: usize) -> (&Str, LocalKind) {
        let (body, index) = (self.body(), slot - self.first_local());
        // SAFETY: lowering has checked that all names are strings.
        let name = unsafe { body.local_names.items()[index].word().header().cast() };
        (name, LocalKind::from_bits_retain(body.local_kinds.as_bytes()[index]))
    }

    /// What typed code watches when it has taken in this program's.
    pub fn address(&self) -> u64 {
        self as *const Program as u64
    }

    /// Whether it is a function with fewer than 64 parameters, none of them starred.
    #[inline(always)]
    pub fn has_fixed_parameters(&self) -> bool {
        self.has_fixed_parameters
    }

    pub fn is_diverted(&self) -> bool {
        self.diverted.get()
    }

    /// The listing that has an instruction at this address, and its position there. Typed code counts as general.
    #[inline]
    pub fn locate(&self, address: usize) -> Option<(&Listing, usize)> {
        let mut listings = core::iter::once(&self.general).chain(self.traced.get().map(|traced| &traced.listing));
        let typed = || Some((&self.general, self.typed_source(address)?));
        listings.find_map(|listing| Some((listing, listing.position(address)?))).or_else(typed)
    }

    pub fn offset_of(&self, address: usize) -> u32 {
        self.locate(address).map_or(0, |(listing, position)| listing.offsets[position])
    }

    pub fn line_at(&self, offset: u32) -> Option<i32> {
        let index = || LineIndex::new(self.body().line_table.as_bytes(), self.code().first_line);
        self.lines.get_or_init(index).line_at(offset)
    }

    /// Starts to use a spare frame, which takes over a reference to the function.
    #[inline(always)]
    pub fn use_frame(&self, frame: Fp, function: Word) {
        self.pool.set(frame.caller.get());
        frame.function.set(function);
    }

    #[inline(always)]
    pub fn spare_frame(&self) -> Option<Fp> {
        Some(self.pool.get()).filter(|&frame| frame != Fp::ROOT)
    }

    /// A frame with empty locals, which the caller must enter or retire.
    #[inline]
    pub fn new_frame(&self, vm: &Vm, function: &Function) -> PyResult<Fp> {
        let frame = self.spare_frame().map_or_else(|| self.allocate_frame(vm), Ok)?;
        self.use_frame(frame, function.to_value().into_word());
        frame.ip.set(self.start.get());
        Ok(frame)
    }

    #[inline(never)]
    fn allocate_frame(&self, vm: &Vm) -> PyResult<Fp> {
        let frame = Fp::allocate(self).ok_or_else(|| vm.memory_error())?;
        self.frame_count.update(|count| count + 1);
        if self.frame_count.get() >= SPARE_FRAMES && !self.is_crowded.replace(true) {
            CROWDED.borrow_mut().push(self.code().to_ref());
        }
        Ok(frame)
    }

    pub fn has_frames_in_use(&self) -> bool {
        self.pool.get().chain().count() < self.frame_count.get() as usize
    }

    fn empty_pool(&self) {
        while let Some(frame) = self.spare_frame() {
            self.pool.set(frame.caller.get());
            self.frame_count.update(|count| count - 1);
            // SAFETY: it has just left the pool.
            unsafe { frame.free(self) };
        }
    }

    /// Frees the frames that deep recursion, or many generators, have left in pools.
    pub fn trim_pools() {
        let mut crowded = CROWDED.take();
        crowded.retain(|code| {
            let Some(program) = code.compiled.get() else { return false };
            program.empty_pool();
            // Frames that are still in use will come back to the pool.
            program.is_crowded.set(program.frame_count.get() >= SPARE_FRAMES);
            program.is_crowded.get()
        });
        CROWDED.borrow_mut().append(&mut crowded);
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.drop_typed_code();
        self.empty_pool();
    }
}
