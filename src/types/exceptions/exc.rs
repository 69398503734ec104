//! The tree of built-in exception classes.
#![allow(non_upper_case_globals)]

use super::{self as payload, Group, OsError};
use crate::object::Type;

macro_rules! exceptions {
    (
        special: [$($special:ident),*]
        $($payload:ty { $($name:ident($base:ident) $doc:literal,)* })*
    ) => {
        $($(exceptions!(@one $payload, $name, $base, stringify!($name), $doc);)*)*

        /// All of them but `ExceptionGroup`, which has two bases and is made at run time.
        pub static ALL: &[&Type] = &[$(&$special,)* $($(&$name,)*)*];
    };
    (@one $payload:ty, $name:ident, $base:ident, $text:expr, $doc:literal) => {
        native_type! { #[doc = $doc] pub static $name: $payload = $text { base: $base, flags: BASE, } }
    };
}

native_type! {
    /// The root of all exceptions.
    pub static BaseException: payload::Exception = "BaseException" {
        flags: BASE | DICT,
        members: [payload::Exception::METHODS, crate::types::namespace::OWN_DICT],
        slots: { str: payload::Exception::str, repr: payload::Exception::repr },
    }
    /// A mapping has no such key.
    pub static KeyError: payload::Exception = "KeyError" {
        base: LookupError,
        flags: BASE,
        slots: { str: payload::Exception::key_error_str },
    }
    /// An iterator has no more items.
    pub static StopIteration: payload::StopIteration = "StopIteration" {
        base: Exception,
        flags: BASE,
        members: [payload::StopIteration::NEW, payload::StopIteration::ATTRIBUTES, payload::StopIteration::METHODS],
    }
    /// The program asks to end.
    pub static SystemExit: payload::SystemExit = "SystemExit" {
        base: BaseException,
        flags: BASE,
        members: [payload::SystemExit::NEW, payload::SystemExit::ATTRIBUTES, payload::SystemExit::METHODS],
    }
    /// A module, or a name in it, cannot be imported.
    pub static ImportError: payload::ImportError = "ImportError" {
        base: Exception,
        flags: BASE,
        members: [payload::ImportError::NEW, payload::ImportError::ATTRIBUTES, payload::ImportError::METHODS],
        slots: { str: payload::ImportError::str },
    }
    /// A variable is not defined.
    pub static NameError: payload::NameError = "NameError" {
        base: Exception,
        flags: BASE,
        members: [payload::NameError::NEW, payload::NameError::ATTRIBUTES, payload::NameError::METHODS],
    }
    /// An object has no such attribute.
    pub static AttributeError: payload::AttributeError = "AttributeError" {
        base: Exception,
        flags: BASE,
        members: [payload::AttributeError::NEW, payload::AttributeError::ATTRIBUTES, payload::AttributeError::METHODS],
    }
    /// Source code is not valid Python.
    pub static SyntaxError: payload::SyntaxError = "SyntaxError" {
        base: Exception,
        flags: BASE,
        members: [payload::SyntaxError::NEW, payload::SyntaxError::ATTRIBUTES, payload::SyntaxError::METHODS],
        slots: { str: payload::SyntaxError::str },
    }
    /// The operating system reports a failure.
    pub static OSError: OsError = "OSError" {
        base: Exception,
        flags: BASE,
        members: [OsError::ATTRIBUTES, OsError::METHODS],
        slots: { str: OsError::str },
    }
    /// Text cannot be encoded.
    pub static UnicodeEncodeError: payload::UnicodeError = "UnicodeEncodeError" {
        base: UnicodeError,
        flags: BASE,
        members: [payload::UnicodeError::NEW, payload::UnicodeError::ATTRIBUTES, payload::UnicodeError::METHODS],
        slots: { str: payload::UnicodeError::str },
    }
    /// Bytes cannot be decoded.
    pub static UnicodeDecodeError: payload::UnicodeError = "UnicodeDecodeError" {
        base: UnicodeError,
        flags: BASE,
        members: [payload::UnicodeError::NEW, payload::UnicodeError::ATTRIBUTES, payload::UnicodeError::METHODS],
        slots: { str: payload::UnicodeError::str },
    }
    /// Text cannot be translated.
    pub static UnicodeTranslateError: payload::UnicodeError = "UnicodeTranslateError" {
        base: UnicodeError,
        flags: BASE,
        members: [payload::UnicodeError::NEW, payload::UnicodeError::ATTRIBUTES, payload::UnicodeError::METHODS],
        slots: { str: payload::UnicodeError::str },
    }
    /// Several unrelated exceptions, raised together.
    pub static BaseExceptionGroup: Group = "BaseExceptionGroup" {
        base: BaseException,
        flags: BASE,
        members: [Group::METHODS, crate::types::sequence::GENERIC],
        slots: { str: Group::str },
    }
}

exceptions! {
    special: [
        BaseException, KeyError, StopIteration, SystemExit, ImportError, NameError, AttributeError, SyntaxError, OSError,
        UnicodeEncodeError, UnicodeDecodeError, UnicodeTranslateError, BaseExceptionGroup
    ]
    payload::Exception {
        Exception(BaseException) "The root of all exceptions that do not ask to exit.",
        GeneratorExit(BaseException) "A generator is being closed.",
        KeyboardInterrupt(BaseException) "The user has interrupted the program.",
        ArithmeticError(Exception) "A calculation has failed.",
        FloatingPointError(ArithmeticError) "A floating-point calculation has failed.",
        OverflowError(ArithmeticError) "A result is too large to represent.",
        ZeroDivisionError(ArithmeticError) "A divisor is zero.",
        AssertionError(Exception) "An assert statement has failed.",
        BufferError(Exception) "A buffer cannot be used in this way now.",
        EOFError(Exception) "The input has ended early.",
        LookupError(Exception) "A key or an index is not valid.",
        IndexError(LookupError) "An index is out of range.",
        MemoryError(Exception) "Memory has run out.",
        ReferenceError(Exception) "The object behind a weak proxy has died.",
        RuntimeError(Exception) "An error that fits no other class.",
        NotImplementedError(RuntimeError) "An operation has no implementation.",
        RecursionError(RuntimeError) "Calls are nested too deeply.",
        StopAsyncIteration(Exception) "An asynchronous iterator has no more items.",
        SystemError(Exception) "The interpreter has found a fault of its own.",
        TypeError(Exception) "A value has the wrong type.",
        ValueError(Exception) "A value has the right type, but is not acceptable.",
        UnicodeError(ValueError) "Text cannot be converted.",
        Warning(Exception) "The root of all warnings.",
        BytesWarning(Warning) "Bytes are mixed up with text.",
        DeprecationWarning(Warning) "A feature is going away.",
        EncodingWarning(Warning) "An encoding was left to the default.",
        FutureWarning(Warning) "A behaviour is going to change.",
        ImportWarning(Warning) "An import is probably mistaken.",
        PendingDeprecationWarning(Warning) "A feature will be deprecated.",
        ResourceWarning(Warning) "A resource was not released.",
        RuntimeWarning(Warning) "The program does something dubious.",
        SyntaxWarning(Warning) "The source says something dubious.",
        UnicodeWarning(Warning) "Text is converted dubiously.",
        UserWarning(Warning) "A warning from the program itself.",
    }
    payload::ImportError { ModuleNotFoundError(ImportError) "There is no such module.", }
    payload::NameError { UnboundLocalError(NameError) "A local variable has no value yet.", }
    payload::SyntaxError {
        IndentationError(SyntaxError) "Source code is wrongly indented.",
        TabError(IndentationError) "Indentation mixes tabs and spaces ambiguously.",
    }
    OsError {
        BlockingIOError(OSError) "The operation would have to wait.",
        ChildProcessError(OSError) "There is no such child process.",
        ConnectionError(OSError) "A connection has failed.",
        BrokenPipeError(ConnectionError) "The other end has been closed.",
        ConnectionAbortedError(ConnectionError) "The connection was aborted.",
        ConnectionRefusedError(ConnectionError) "The connection was refused.",
        ConnectionResetError(ConnectionError) "The connection was reset.",
        FileExistsError(OSError) "The file is already there.",
        FileNotFoundError(OSError) "There is no such file.",
        InterruptedError(OSError) "A signal interrupted the operation.",
        IsADirectoryError(OSError) "The operation does not apply to a directory.",
        NotADirectoryError(OSError) "The operation applies only to a directory.",
        PermissionError(OSError) "The operation is not allowed.",
        ProcessLookupError(OSError) "There is no such process.",
        TimeoutError(OSError) "The time allowed has passed.",
    }
}
