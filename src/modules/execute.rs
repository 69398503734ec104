//! `compile`, `exec`, `eval` and `__import__`, and the bridge from the compiler's errors to exceptions.

use crate::bytecode::{CodeFlags, LocalKind};
use crate::compiler::{self, Context, Error, ErrorKind, Flags, Mode, Options, Source};
use crate::modules::ast;
use crate::modules::posix::fs_decode;
use crate::modules::sys::config;
use crate::object::prelude::*;
use crate::types::code::Code;

/// How much of the native stack the compiler may use.
pub fn compiler_context() -> Context {
    Context::new(crate::rt::stack::room())
}

/// The options that the interpreter's settings imply.
pub fn compiler_options(filename: &Str, mode: Mode) -> Options<'_> {
    Options {
        optimize: config().optimize.min(2) as u8,
        max_int_digits: crate::types::int::MAX_STR_DIGITS.get(),
        codec: &|encoding, bytes| {
            let vm = Vm::current();
            let text = vm.decode(bytes, encoding, None).and_then(|text| text.to_utf8(vm).map(String::from));
            text.map_err(|_| vm.str(&vm.take_exception().as_value()).map_or(String::new(), |reason| reason.to_string()))
        },
        ..Options::new(filename.as_bytes(), mode)
    }
}

impl Vm {
    pub fn compile_source(&self, source: Source, options: &Options) -> PyResult<Ref<Code>> {
        let context = compiler_context();
        let unit =
            compiler::parse(&context, source, options).and_then(|tree| compiler::generate(&context, tree, options));
        Code::from_unit(self, &self.compiler_outcome(&context, options.filename, unit)?)
    }

    /// Assembles the text of a `.pya` file.
    pub fn assemble(&self, contents: &[u8], filename: &Str) -> PyResult<Ref<Code>> {
        let (context, options) = (compiler_context(), compiler_options(filename, Mode::Exec));
        let unit = compiler::source::decode(contents, None, options.codec)
            .and_then(|text| compiler::assembly::assemble(&context, &text, options.filename));
        Code::from_unit(self, &self.compiler_outcome(&context, options.filename, unit)?)
    }

    /// Issues a compilation's warnings, and raises its error.
    pub fn compiler_outcome<T>(&self, context: &Context, filename: &[u8], outcome: compiler::Result<T>) -> PyResult<T> {
        for warning in context.take_warnings() {
            let args = [
                warning.message.as_str().into_py(self)?,
                exc::SyntaxWarning.to_value(),
                Str::from_text(self, filename)?.into(),
                warning.at.line.into(),
            ];
            if self
                .catch(self.call(&self.import_attribute("_warnings", "warn_explicit")?, &args), &exc::SyntaxWarning)?
                .is_none()
            {
                return self.raise_compiler_error(*warning, filename);
            }
        }
        outcome.or_else(|error| self.raise_compiler_error(*error, filename))
    }

    pub fn raise_compiler_error<T>(&self, error: Error, filename: &[u8]) -> PyResult<T> {
        let class = match error.kind {
            ErrorKind::Syntax => &exc::SyntaxError,
            ErrorKind::Indentation => &exc::IndentationError,
            ErrorKind::Tab => &exc::TabError,
            ErrorKind::Recursion => &exc::RecursionError,
            ErrorKind::Memory => &exc::MemoryError,
            ErrorKind::Value => &exc::ValueError,
            ErrorKind::Type => &exc::TypeError,
        };
        let at = error.at;
        if !error.is_syntax() || at == crate::bytecode::Position::NONE {
            return Err(self.error(class, format_args!("{}", error.message)));
        }
        let text = error.text.or_else(|| source_line(filename, at.line));
        let end = |value: i32| (at.end_line >= 0).then_some(value);
        let details = (Str::from_text(self, filename), at.line, at.column, text, end(at.end_line), end(at.end_column));
        let exception = self.call(&class.as_value(), &[error.message.into_py(self)?, details.into_py(self)?])?;
        Err(exception.into_ref::<Exception>().map_or_else(|_| self.memory_error(), |exception| self.raise(exception)))
    }
}

/// A line of a file, with its newline.
pub fn source_line(filename: &[u8], line: i32) -> Option<String> {
    let is_file = !filename.starts_with(b"<") && !filename.starts_with(b"/dev/");
    let read = || crate::rt::io::read_file(filename).or_else(|errno| super::import::mounted::read(errno, filename));
    let contents = is_file.then(read)?.ok()?;
    let text = compiler::source::decode(&contents, None, &|_, _| Err(String::new())).ok()?;
    compiler::source::normalize_newlines(&text, false)
        .split_inclusive('\n')
        .nth(usize::try_from(line).ok()?.checked_sub(1)?)
        .map(String::from)
}

/// Lends the text of a `str` or of a buffer. `complaint` is for anything else.
pub fn with_source<T>(vm: &Vm, value: &Value, complaint: &str, run: impl FnOnce(Source) -> PyResult<T>) -> PyResult<T> {
    match value.downcast::<Str>() {
        Some(text) => run(Source::Text(text.to_utf8(vm)?)),
        None if vm.is_buffer(value) => run(Source::Bytes(Bytes::new(vm, &vm.buffer(value)?)?.as_bytes())),
        None => raise!(vm, TypeError, "{complaint}"),
    }
}

/// A `str`, `bytes` or path-like file name as text.
pub fn file_name(vm: &Vm, value: &Value) -> PyResult<Ref<Str>> {
    let path =
        if value.is_a(&STR) { value.clone() } else { vm.call1(&vm.import_attribute("posix", "fspath")?, value)? };
    let name = path.into_ref::<Str>().or_else(|bytes| fs_decode(vm, &vm.buffer(&bytes)?))?;
    if name.as_bytes().contains(&0) { raise!(vm, ValueError, "embedded null character") } else { Ok(name) }
}

fn inherited_futures(vm: &Vm) -> CodeFlags {
    vm.current_code().map_or(CodeFlags::empty(), |code| *code.flags & CodeFlags::FUTURES)
}

/// What `exec` and `eval` share, once each has checked its namespaces in its own words.
fn run(
    vm: &Vm,
    mode: Mode,
    source: &Value,
    globals: Option<&Dict>,
    locals: Option<&Value>,
    closure: Option<&Tuple>,
) -> PyResult {
    let function = if mode == Mode::Eval { "eval" } else { "exec" };
    let locals = locals.cloned().or(globals.map(Dict::to_value)).map_or_else(|| vm.current_locals(), Ok)?;
    let Some(globals) = globals.map(Dict::to_ref).or_else(|| vm.current_globals()) else {
        return raise!(vm, TypeError, "{function} must be given globals and locals when called without a frame");
    };
    globals.set_default(
        vm,
        &name!("__builtins__").as_value(),
        &vm.current_builtins().unwrap_or_else(|| vm.builtins().into()),
    )?;
    let compile = |mut source: Source| {
        if mode == Mode::Eval {
            source = match source {
                Source::Text(text) => Source::Text(text.trim_start_matches([' ', '\t'])),
                Source::Bytes(bytes) => {
                    Source::Bytes(&bytes[bytes.iter().take_while(|byte| b" \t".contains(byte)).count()..])
                }
            };
        }
        vm.compile_source(
            source,
            &Options { futures: inherited_futures(vm), ..compiler_options(name!("<string>"), mode) },
        )
    };
    let code = match source.downcast::<Code>() {
        Some(code) => code.to_ref(),
        None => {
            with_source(vm, source, &format!("{function}() arg 1 must be a string, bytes or code object"), compile)?
        }
    };
    vm.audit("exec", || (&code,))?;
    vm.run_code(&code, &globals, &locals, closure)
}

functions! { pub FUNCTIONS:
    /// Compile source text or a syntax tree into a code object, or parse text into a tree.
    #[signature = "($module, /, source, filename, mode, flags=0, dont_inherit=False, optimize=-1, *, _feature_version=-1)"]
    fn compile(vm: &Vm, source: &Value, filename: &Value, mode: &str, flags: Option<i32>, dont_inherit: Option<bool>, optimize: Option<i32>, version: Option<i32>) -> PyResult {
        let (filename, bits) = (file_name(vm, filename)?, flags.unwrap_or(0) as u32);
        let flags = Flags::from_bits_truncate(bits);
        if bits & !(flags.bits() | CodeFlags::FUTURES.bits() | CodeFlags::NESTED.bits()) != 0 {
            return raise!(vm, ValueError, "compile(): unrecognised flags");
        }
        let only_tree = flags.contains(Flags::ONLY_AST);
        let mode = match mode {
            "exec" => Mode::Exec,
            "eval" => Mode::Eval,
            "single" => Mode::Single,
            "func_type" if only_tree => Mode::FuncType,
            "func_type" => return raise!(vm, ValueError, "compile() mode 'func_type' requires flag PyCF_ONLY_AST"),
            _ if only_tree => return raise!(vm, ValueError, "compile() mode must be 'exec', 'eval', 'single' or 'func_type'"),
            _ => return raise!(vm, ValueError, "compile() mode must be 'exec', 'eval' or 'single'"),
        };
        let mut options = Options { flags, futures: CodeFlags::from_bits_retain(bits) & CodeFlags::FUTURES, ..compiler_options(&filename, mode) };
        match optimize.unwrap_or(-1) {
            -1 => {}
            level @ 0..=2 => options.optimize = level as u8,
            _ => return raise!(vm, ValueError, "compile(): invalid optimize value"),
        }
        if dont_inherit != Some(true) {
            options.futures |= inherited_futures(vm);
        }
        options.feature_version = version.filter(|&version| version >= 0 && only_tree).unwrap_or(options.feature_version);
        vm.audit("compile", || (source, &filename))?;
        let context = compiler_context();
        let tree = match ast::is_node(source) {
            true if only_tree => return Ok(source.clone()),
            true => ast::from_python(vm, &context, source, &options)?,
            false => with_source(vm, source, "compile() arg 1 must be a string, bytes or AST object", |source| {
                vm.compiler_outcome(&context, options.filename, compiler::parse(&context, source, &options))
            })?,
        };
        if only_tree {
            return ast::to_python(vm, &context, tree);
        }
        Code::from_unit(vm, &vm.compiler_outcome(&context, options.filename, compiler::generate(&context, tree, &options))?).into_py(vm)
    }

    /// Return the value of an expression, given as text or as a code object.
    #[signature = "($module, source, globals=None, locals=None, /)"]
    fn eval(vm: &Vm, source: &Value, globals: Option<&Value>, locals: Option<&Value>) -> PyResult {
        if locals.is_some_and(|locals| !vm.is_mapping(locals)) {
            return raise!(vm, TypeError, "locals must be a mapping");
        } else if let Some(other) = globals.filter(|globals| !globals.is_a(&DICT)) {
            return raise!(vm, TypeError, "globals must be a {}", if vm.is_mapping(other) { "real dict; try eval(expr, {}, mapping)" } else { "dict" });
        } else if let Some(code) = source.downcast::<Code>() && !code.variables(vm, LocalKind::FREE)?.is_empty() {
            return raise!(vm, TypeError, "code object passed to eval() may not contain free variables");
        }
        run(vm, Mode::Eval, source, globals.and_then(Value::downcast::<Dict>), locals, None)
    }

    /// Run statements, given as text or as a code object.
    #[signature = "($module, source, globals=None, locals=None, /, *, closure=None)"]
    fn exec(vm: &Vm, source: &Value, globals: Option<&Value>, locals: Option<&Value>, closure: Option<&Value>) -> PyResult<()> {
        if let Some(other) = globals.filter(|globals| !globals.is_a(&DICT)) {
            return raise!(vm, TypeError, "exec() globals must be a dict, not {}", other.type_name());
        } else if let Some(other) = locals.filter(|locals| !vm.is_mapping(locals)) {
            return raise!(vm, TypeError, "locals must be a mapping or None, not {}", other.type_name());
        }
        let free = source.downcast::<Code>().map(|code| code.variables(vm, LocalKind::FREE)).transpose()?.map(|names| names.len());
        let is_cell = |item: &Value| item.downcast::<crate::types::cell::VariableCell>().is_some();
        let cells = closure.and_then(Value::exact::<Tuple>).filter(|cells| Some(cells.len()) == free && cells.items().iter().all(is_cell));
        match free {
            None if closure.is_some() => raise!(vm, TypeError, "closure can only be used when source is a code object"),
            Some(0) if closure.is_some() => raise!(vm, TypeError, "cannot use a closure with this code object"),
            Some(count @ 1..) if cells.is_none() => raise!(vm, TypeError, "code object requires a closure of exactly length {count}"),
            _ => run(vm, Mode::Exec, source, globals.and_then(Value::downcast::<Dict>), locals, cells).map(drop),
        }
    }

    /// Import a module, as the import statement does.
    #[signature = "($module, /, name, globals=None, locals=None, fromlist=(), level=0)"]
    fn __import__(vm: &Vm, name: &Value, globals: Option<Value>, _locals: Option<&Value>, from_list: Option<Value>, level: Option<i32>) -> PyResult {
        let name = name.downcast::<Str>().ok_or_else(|| error!(vm, TypeError, "module name must be a string"))?;
        vm.import_name(name, &globals.into(), &from_list.into(), &level.unwrap_or(0).into())
    }
}
