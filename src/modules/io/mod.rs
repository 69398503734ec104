//! `_io`: files in three layers (raw, buffered, text), and streams in memory.

mod base;
mod buffered;
mod buffering;
mod bytes_io;
mod decoder;
mod file;
mod newlines;
mod pair;
mod string_io;
mod text;
mod text_reading;

pub use text::write_text;

use crate::object::prelude::*;
use buffered::{BUFFERED_RANDOM, BUFFERED_READER, BUFFERED_WRITER, Buffered};
use file::{FILE_IO, FileIo};
use text::{TEXT_WRAPPER, TextWrapper};

pub static DEF: ModuleDef = ModuleDef {
    name: "_io",
    doc: "Files and streams. The io module is their public face.",
    functions: &[FUNCTIONS],
    #[rustfmt::skip]
    types: &[
        &base::IO_BASE, &base::RAW_BASE, &base::BUFFERED_BASE, &base::TEXT_BASE, &FILE_IO, &BUFFERED_READER,
        &BUFFERED_WRITER, &BUFFERED_RANDOM, &pair::PAIR, &TEXT_WRAPPER, &bytes_io::BYTES_IO, &string_io::STRING_IO,
        &newlines::NEWLINE_DECODER,
    ],
    init: |vm, module| {
        module.add(vm, "DEFAULT_BUFFER_SIZE", DEFAULT_BUFFER_SIZE)?;
        module.add(vm, "BlockingIOError", &exc::BlockingIOError)?;
        module.add(vm, "open", open_function(vm))?;
        module.add(vm, "UnsupportedOperation", unsupported_class(vm))
    },
};

const DEFAULT_BUFFER_SIZE: usize = 8192;

/// `open`, which is the same object here and in `builtins`.
pub fn open_function(vm: &Vm) -> PyResult {
    use crate::types::builtin::Builtin;
    static FUNCTION: Lazy<Builtin> = Lazy::new();
    FUNCTION.get_or_try(|| Builtin::new(vm, &FUNCTIONS[0], Module::new(vm, name!("_io"))?.into())).into_py(vm)
}

fn unsupported_class(vm: &Vm) -> PyResult<&'static Type> {
    static CLASS: Lazy<Type> = Lazy::new();
    CLASS.get_or_try(|| Type::create(vm, "io.UnsupportedOperation", &[&exc::OSError, &exc::ValueError], ""))
}

#[cold]
fn unsupported<T>(vm: &Vm, message: &str) -> PyResult<T> {
    Err(vm.error(unsupported_class(vm)?, format_args!("{message}")))
}

/// `stream.name()`.
fn ask(vm: &Vm, stream: &Value, name: &Str) -> PyResult {
    vm.call_method(stream, name, &[])
}

fn ask_flag(vm: &Vm, stream: &Value, name: &Str) -> PyResult<bool> {
    vm.is_true(&ask(vm, stream, name)?)
}

/// Python's `try: first finally: second()`.
fn finally<T>(vm: &Vm, first: PyResult<impl Sized>, second: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let Some(earlier) = first.err().map(|_| vm.take_exception()) else { return second() };
    if second().is_ok() {
        return Err(vm.restore_exception(earlier));
    }
    let later = vm.take_exception();
    if !later.is(&earlier) {
        later.chain_to(earlier);
    }
    Err(vm.restore_exception(later))
}

/// Repeats a call that raises `InterruptedError`.
fn patiently(vm: &Vm, call: impl Fn() -> PyResult) -> PyResult {
    loop {
        if let Some(result) = vm.catch(call(), &exc::InterruptedError)? {
            return Ok(result);
        }
    }
}

/// How much to read at most. `None` and negative numbers mean no limit.
#[derive(Clone, Copy)]
struct Limit(isize);

impl FromValue<'_> for Limit {
    #[inline]
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Limit> {
        match value.non_none() {
            None => Ok(Limit(-1)),
            Some(value) if vm.is_index(value) => vm.to_index(value, &exc::OverflowError).map(Limit),
            Some(value) => raise!(vm, TypeError, "argument should be integer or None, not '{}'", value.type_name()),
        }
    }
}

/// `usize::MAX` if there is none.
#[inline]
fn at_most(limit: Option<Limit>) -> usize {
    limit.and_then(|limit| limit.0.try_into().ok()).unwrap_or(usize::MAX)
}

/// A parameter that is a string or `None`, whose default may not be `None`.
struct OptionalText<'a>(Option<&'a Str>);

impl<'a> FromValue<'a> for OptionalText<'a> {
    fn from_value(vm: &Vm, value: &'a Value, argument: Argument) -> PyResult<Self> {
        match value.downcast::<Str>() {
            None if !value.is_none() => Err(argument.mismatch(vm, "str or None", value)),
            Some(text) if text.to_utf8(vm)?.contains('\0') => raise!(vm, ValueError, "embedded null character"),
            text => Ok(OptionalText(text)),
        }
    }
}

fn text_of<'a>(parameter: Option<OptionalText<'a>>) -> Option<&'a Str> {
    parameter?.0
}

/// Whether one of `sys.flags` is set.
fn has_flag(vm: &Vm, name: &Str) -> PyResult<bool> {
    vm.sys_attribute(name!("flags")).map_or(Ok(false), |flags| vm.is_true(&vm.get_attribute(&flags, name)?))
}

fn warn_of_default_encoding(vm: &Vm, stack_level: usize) -> PyResult<()> {
    match has_flag(vm, name!("warn_default_encoding"))? {
        true => vm.warn(&exc::EncodingWarning, stack_level, format_args!("'encoding' argument not specified")),
        false => Ok(()),
    }
}

/// `sys.stdin`, `sys.stdout` or `sys.stderr`, or `None` if the descriptor is not open.
pub fn standard_stream(vm: &Vm, fd: i32, encoding: &str, errors: &str, buffered: bool) -> PyResult {
    let (name, mode, class) = match fd {
        0 => ("<stdin>", "r", &BUFFERED_READER),
        1 => ("<stdout>", "w", &BUFFERED_WRITER),
        _ => ("<stderr>", "w", &BUFFERED_WRITER),
    };
    let raw = FileIo::__new__(&FILE_IO, vm, Args::NONE)?;
    if vm.catch(raw.__init__(vm, &fd.into(), Some(mode), Some(false), None), &exc::OSError)?.is_none() {
        return Ok(Value::NONE);
    }
    vm.set_attribute(&raw.as_value(), name!("name"), &name.into_py(vm)?)?;
    let by_line = buffered && (fd == 2 || raw.isatty(vm)?);
    let buffer =
        if buffered || fd == 0 { Buffered::over(vm, class, &raw.as_value(), DEFAULT_BUFFER_SIZE)? } else { raw.into() };
    let (encoding, errors) = (Str::new(vm, encoding)?, Str::new(vm, errors)?);
    let text = TextWrapper::__new__(&TEXT_WRAPPER, vm, Args::NONE)?;
    text.attach(vm, buffer, Some(&encoding), Some(&errors), Some(Str::latin1(b'\n')), [by_line, !buffered])?;
    vm.set_attribute(&text.as_value(), name!("mode"), &mode.into_py(vm)?)?;
    Ok(text.into())
}

functions! { FUNCTIONS:
    /// Open a file, and return a stream of text or, with 'b' in the mode, of bytes.
    #[signature = "($module, /, file, mode='r', buffering=-1, encoding=None, errors=None, newline=None, closefd=True, opener=None)"]
    fn open(
        vm: &Vm, file: &Value, mode: Option<&str>, buffering: Option<i32>, encoding: Option<OptionalText>,
        errors: Option<OptionalText>, newline: Option<OptionalText>, closefd: Option<bool>, opener: Option<&Value>,
    ) -> PyResult {
        let is_number = vm.is_index(file) || file.as_float().is_some();
        let file = if is_number { file.clone() } else { super::posix::fspath(vm, file)? };
        let (mode, buffering, options) = (mode.unwrap_or("r"), buffering.unwrap_or(-1), [encoding, errors, newline].map(text_of));
        if mode.chars().any(|letter| !"xrwa+tb".contains(letter) || mode.matches(letter).count() > 1) {
            return raise!(vm, ValueError, "invalid mode: '{mode}'");
        }
        let is_binary = mode.contains('b');
        if is_binary && mode.contains('t') {
            return raise!(vm, ValueError, "can't have text and binary mode at once");
        }
        if mode.matches(['x', 'r', 'w', 'a']).count() > 1 {
            return raise!(vm, ValueError, "must have exactly one of create/read/write/append mode");
        }
        if is_binary && let Some(index) = options.iter().position(Option::is_some) {
            return raise!(vm, ValueError, "binary mode doesn't take {} argument", ["an encoding", "an errors", "a newline"][index]);
        }
        if is_binary && buffering == 1 {
            let message = "line buffering (buffering=1) isn't supported in binary mode, the default buffer size will be used";
            vm.warn(&exc::RuntimeWarning, 1, format_args!("{message}"))?;
        }
        let raw = FileIo::__new__(&FILE_IO, vm, Args::NONE)?;
        raw.__init__(vm, &file, Some(&mode.replace('t', "")), closefd, opener)?;
        let mut outermost = raw.to_value();
        let mut add_layers = || {
            if buffering == 0 {
                return if is_binary { Ok(()) } else { raise!(vm, ValueError, "can't have unbuffered text I/O") };
            }
            let class = if mode.contains('+') { &BUFFERED_RANDOM } else if mode.contains('r') { &BUFFERED_READER } else { &BUFFERED_WRITER };
            outermost = Buffered::over(vm, class, &outermost, if buffering > 1 { buffering as usize } else { raw._blksize(vm).clamp(DEFAULT_BUFFER_SIZE, 1 << 20) })?;
            if !is_binary {
                let by_line = buffering == 1 || buffering < 0 && raw.may_be_terminal() && raw.isatty(vm)?;
                let text = TextWrapper::__new__(&TEXT_WRAPPER, vm, Args::NONE)?;
                text.attach(vm, outermost.clone(), options[0], options[1], options[2], [by_line, false])?;
                outermost = text.into();
                vm.set_attribute(&outermost, name!("mode"), &mode.into_py(vm)?)?;
            }
            Ok(())
        };
        match add_layers() {
            Ok(()) => Ok(outermost),
            failure => finally(vm, failure, || ask(vm, &outermost, name!("close"))),
        }
    }

    /// Open a file of code, for reading as bytes.
    #[signature = "($module, /, path)"]
    fn open_code(vm: &Vm, path: &Str) -> PyResult {
        open(vm, &path.as_value(), Some("rb"), None, None, None, None, None, None)
    }

    /// Return the encoding, or the default one if it is None.
    #[signature = "($module, encoding, stacklevel=2, /)"]
    fn text_encoding(vm: &Vm, encoding: Value, stack_level: Option<i32>) -> PyResult {
        if !encoding.is_none() {
            return Ok(encoding);
        }
        warn_of_default_encoding(vm, stack_level.unwrap_or(2).max(1) as usize)?;
        if has_flag(vm, name!("utf8_mode"))? { "utf-8" } else { "locale" }.into_py(vm)
    }
}

/// How near a kind of stream is to the device, if the class is one.
pub fn layer(class: &Type) -> Option<usize> {
    [&base::TEXT_BASE, &base::BUFFERED_BASE, &base::RAW_BASE].iter().position(|layer| class.is_subtype(layer))
}
