//! What every stage of one compilation shares: the arena, the warnings, the guard on recursion, and errors.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::RefCell;

use crate::bytecode::{Constant, Position};

/// The Python exception that reports an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Syntax,
    Indentation,
    Tab,
    Recursion,
    Memory,
    Value,
    Type,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// As `SyntaxError` holds them: columns count from 1.
    pub at: Position,
    /// The offending line, when the lexer or the parser found the error.
    pub text: Option<String>,
}

pub type Result<T = ()> = core::result::Result<T, Box<Error>>;

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Box<Error> {
        Box::new(Error { kind, message: message.into(), at: Position::NONE, text: None })
    }

    /// A syntax error over a node of the tree.
    pub fn syntax(at: Position, message: impl Into<String>) -> Box<Error> {
        let at = Position { column: at.column.wrapping_add(1), end_column: at.end_column.wrapping_add(1), ..at };
        Box::new(Error { kind: ErrorKind::Syntax, message: message.into(), at, text: None })
    }

    pub fn is_syntax(&self) -> bool {
        matches!(self.kind, ErrorKind::Syntax | ErrorKind::Indentation | ErrorKind::Tab)
    }
}

/// A `SyntaxWarning`, held as the error that it becomes when warnings are errors.
pub type Warning = Box<Error>;

pub struct Context {
    nodes: bumpalo::Bump,
    constants: typed_arena::Arena<Constant>,
    warnings: RefCell<Vec<Warning>>,
    stack_floor: usize,
}

fn stack_address() -> usize {
    let marker = 0u8;
    (&raw const marker).addr()
}

impl Context {
    /// `stack` is how many bytes of the native stack the compiler may use below its caller.
    pub fn new(stack: usize) -> Context {
        Context {
            nodes: bumpalo::Bump::new(),
            constants: typed_arena::Arena::new(),
            warnings: RefCell::default(),
            stack_floor: stack_address().saturating_sub(stack),
        }
    }

    pub fn alloc<T>(&self, node: T) -> &T {
        self.nodes.alloc(node)
    }

    pub fn slice<T: Copy>(&self, items: &[T]) -> &[T] {
        self.nodes.alloc_slice_copy(items)
    }

    pub fn text(&self, text: &str) -> &str {
        self.nodes.alloc_str(text)
    }

    pub fn constant(&self, constant: Constant) -> &Constant {
        self.constants.alloc(constant)
    }

    pub fn warn(&self, warning: Warning) {
        self.warnings.borrow_mut().push(warning);
    }

    pub fn take_warnings(&self) -> Vec<Warning> {
        self.warnings.take()
    }

    pub fn stack_is_low(&self) -> bool {
        stack_address() < self.stack_floor
    }

    /// Called on each step down the tree.
    pub fn descend(&self) -> Result {
        if self.stack_is_low() { Err(Self::too_deep()) } else { Ok(()) }
    }

    pub fn too_deep() -> Box<Error> {
        Error::new(ErrorKind::Recursion, "maximum recursion depth exceeded during compilation")
    }
}
