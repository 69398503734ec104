//! `_csv`: dialects, and the readers and writers that follow them.

mod reader;
mod writer;

use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "_csv",
    doc: "Read and write comma-separated values.",
    functions: &[FUNCTIONS],
    types: &[&DIALECT],
    init: |vm, module| {
        let styles = ["MINIMAL", "ALL", "NONNUMERIC", "NONE", "STRINGS", "NOTNULL"];
        styles.iter().enumerate().try_for_each(|(number, style)| module.add(vm, &format!("QUOTE_{style}"), number))?;
        module.add(vm, "Reader", &reader::READER)?;
        module.add(vm, "Writer", &writer::WRITER)?;
        module.add(vm, "Error", error_class(vm))?;
        module.add(vm, "__version__", "1.0")?;
        module.add(vm, "_dialects", dialects(vm))
    },
};

static FIELD_LIMIT: Global<Cell<isize>> = Global::new(Cell::new(128 << 10));

fn error_class(vm: &Vm) -> PyResult<&'static Type> {
    static CLASS: Lazy<Type> = Lazy::new();
    CLASS.get_or_try(|| Type::create(vm, "_csv.Error", &[&exc::Exception], ""))
}

#[cold]
fn fail<T>(vm: &Vm, message: &str) -> PyResult<T> {
    Err(vm.error(error_class(vm)?, format_args!("{message}")))
}

fn dialects(vm: &Vm) -> PyResult<&'static Dict> {
    static DIALECTS: Lazy<Dict> = Lazy::new();
    DIALECTS.get_or_try(|| Dict::new(vm))
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Minimal,
    All,
    NonNumeric,
    None,
    Strings,
    NotNull,
}

payload! {
    struct Dialect(DialectData) of DIALECT {
        delimiter: u32,
        quote: Option<u32>,
        escape: Option<u32>,
        terminator: Ref<Str>,
        quoting: Plain<Quoting>,
        doubles_quotes: bool,
        skips_spaces: bool,
        is_strict: bool,
    }
}

native_type! {
    /// The conventions of a CSV file.
    static DIALECT: Dialect = "_csv.Dialect" { flags: BASE, members: [Dialect::METHODS], }
}

fn character(
    vm: &Vm,
    name: &str,
    value: Option<&Value>,
    default: Option<char>,
    may_be_none: bool,
) -> PyResult<Option<u32>> {
    match value.map(|value| (value, value.as_character())) {
        None => Ok(default.map(u32::from)),
        Some((_, Some(code))) => Ok(Some(code)),
        Some((value, _)) if value.is_none() && may_be_none => Ok(None),
        Some((value, _)) if value.is_a(&STR) => raise!(vm, TypeError, "\"{name}\" must be a 1-character string"),
        Some((value, _)) => {
            raise!(
                vm,
                TypeError,
                "\"{name}\" must be string{}, not {}",
                if may_be_none { " or None" } else { "" },
                value.type_name()
            )
        }
    }
}

impl Dialect {
    /// The dialect of a reader or a writer: perhaps a base, and settings by keyword.
    fn of(vm: &Vm, function: &str, args: Args) -> PyResult<Ref<Dialect>> {
        Args::new(args.positional()).between(vm, function, 1, 2)?;
        let dialect = vm.call_with(&DIALECT.as_value(), Args { values: &args.values[1..], ..args })?;
        dialect.into_ref::<Dialect>().or_else(|_| fail(vm, "unknown dialect"))
    }

    /// The quote character, if fields are ever quoted.
    fn active_quote(&self) -> Option<u32> {
        self.quote.filter(|_| *self.quoting != Quoting::None)
    }
}

methods! { impl Dialect as METHODS:
    /// Make a dialect from another, or from a name, with some settings changed.
    #[signature = "($type, /, dialect=..., delimiter=..., doublequote=..., escapechar=..., lineterminator=..., quotechar=..., \
                   quoting=..., skipinitialspace=..., strict=...)"]
    fn __new__(
        cls: &Type,
        vm: &Vm,
        base: Option<Value>,
        delimiter: Option<Value>,
        doubles: Option<Value>,
        escape: Option<Value>,
        terminator: Option<Value>,
        quote: Option<Value>,
        quoting: Option<Value>,
        skips: Option<Value>,
        strict: Option<Value>,
    ) -> PyResult<Ref<Dialect>> {
        let base = base.map(|base| if base.is_a(&STR) { get_dialect(vm, &base) } else { Ok(base) }).transpose()?;
        let mut settings = [delimiter, doubles, escape, terminator, quote, quoting, skips, strict];
        if let Some(same) = base.as_ref().and_then(Value::downcast::<Dialect>).filter(|_| settings.iter().all(Option::is_none)) {
            return Ok(same.to_ref());
        }
        let names = ["delimiter", "doublequote", "escapechar", "lineterminator", "quotechar", "quoting", "skipinitialspace", "strict"];
        for (setting, name) in settings.iter_mut().zip(names).filter(|(setting, _)| setting.is_none()) {
            *setting = base.as_ref().and_then(|base| vm.get_attribute(base, Str::intern_static(name)).map_err(|_| vm.clear_exception()).ok());
        }
        let [delimiter, doubles, escape, terminator, quote, quoting, skips, strict] = settings.each_ref().map(Option::as_ref);
        let truth = |value: Option<&Value>, default| value.map_or(Ok(default), |value| vm.is_true(value));
        let delimiter = character(vm, "delimiter", delimiter, Some(','), false)?.unwrap_or_default();
        let escape = character(vm, "escapechar", escape, None, true)?;
        let Some(terminator) = terminator.map_or(Some(name!("\r\n")), Value::downcast::<Str>).map(Str::to_ref) else {
            return raise!(vm, TypeError, "\"lineterminator\" must be a string");
        };
        let quote = character(vm, "quotechar", quote, Some('"'), true)?;
        let styles = [Quoting::Minimal, Quoting::All, Quoting::NonNumeric, Quoting::None, Quoting::Strings, Quoting::NotNull];
        let quoting = match quoting {
            None => quote.map_or(Quoting::None, |_| Quoting::Minimal),
            Some(number) if !number.is_exactly(&INT) => return raise!(vm, TypeError, "\"quoting\" must be an integer"),
            Some(number) => *styles.get(vm.to_isize(number)? as usize).ok_or_else(|| error!(vm, TypeError, "bad \"quoting\" value"))?,
        };
        if quote.is_none() && quoting != Quoting::None {
            return raise!(vm, TypeError, "quotechar must be set if quoting enabled");
        }
        let (doubles_quotes, skips_spaces, is_strict) = (truth(doubles, true)?, truth(skips, false)?, truth(strict, false)?);
        let data = DialectData { delimiter, quote, escape, terminator, quoting: Plain(quoting), doubles_quotes, skips_spaces, is_strict };
        Dialect::alloc_as(vm, cls, data)
    }

    /// Refuse to be pickled.
    #[signature = "($self, /, *args)"]
    fn __reduce__(&self, vm: &Vm, _args: &[Value]) -> PyResult {
        raise!(vm, TypeError, "cannot pickle '{}' instances", self.class().name())
    }

    #[getter]
    fn py_delimiter(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        Str::from_code_point(vm, self.delimiter)
    }

    #[getter]
    fn quotechar(&self, vm: &Vm) -> Option<PyResult<Ref<Str>>> {
        self.quote.map(|code| Str::from_code_point(vm, code))
    }

    #[getter]
    fn escapechar(&self, vm: &Vm) -> Option<PyResult<Ref<Str>>> {
        self.escape.map(|code| Str::from_code_point(vm, code))
    }

    #[getter]
    fn lineterminator(&self, _vm: &Vm) -> Ref<Str> {
        self.terminator.clone()
    }

    #[getter]
    fn py_quoting(&self, _vm: &Vm) -> u8 {
        *self.quoting as u8
    }

    #[getter]
    fn doublequote(&self, _vm: &Vm) -> bool {
        self.doubles_quotes
    }

    #[getter]
    fn skipinitialspace(&self, _vm: &Vm) -> bool {
        self.skips_spaces
    }

    #[getter]
    fn strict(&self, _vm: &Vm) -> bool {
        self.is_strict
    }
}

functions! { FUNCTIONS:
    /// Given an iterable of lines and a dialect, return an iterator over their rows.
    #[signature = "($module, /, *args, **fmtparams)"]
    fn py_reader(vm: &Vm, args: Args) -> PyResult<Ref<reader::Reader>> {
        let dialect = Dialect::of(vm, "reader", args)?;
        reader::Reader::new(vm, vm.iter(&args.values[0])?, dialect)
    }

    /// Given a file and a dialect, return an object that writes rows to it.
    #[signature = "($module, /, *args, **fmtparams)"]
    fn py_writer(vm: &Vm, args: Args) -> PyResult<Ref<writer::Writer>> {
        let dialect = Dialect::of(vm, "writer", args)?;
        match vm.get_optional_attribute(&args.values[0], name!("write"))? {
            Some(write) if vm.is_callable(&write) => writer::Writer::alloc(vm, writer::WriterData { write, dialect }),
            _ => raise!(vm, TypeError, "argument 1 must have a \"write\" method"),
        }
    }

    /// Given a name and a dialect, make the dialect known by that name.
    #[signature = "($module, /, *args, **fmtparams)"]
    fn register_dialect(vm: &Vm, args: Args) -> PyResult<()> {
        if args.positional().first().is_some_and(|name| !name.is_a(&STR)) {
            return raise!(vm, TypeError, "dialect name must be a string");
        }
        let dialect = Dialect::of(vm, "register_dialect", args)?;
        dialects(vm)?.set(vm, &args.values[0], dialect.into())
    }

    /// Forget the dialect with a name.
    #[signature = "($module, /, name)"]
    fn unregister_dialect(vm: &Vm, name: &Value) -> PyResult<()> {
        dialects(vm)?.remove(vm, name)?.map_or_else(|| fail(vm, "unknown dialect"), |_| Ok(()))
    }

    /// Return the dialect with a name.
    #[signature = "($module, /, name)"]
    fn get_dialect(vm: &Vm, name: &Value) -> PyResult {
        dialects(vm)?.get(vm, name)?.map_or_else(|| fail(vm, "unknown dialect"), Ok)
    }

    /// Return the names of the known dialects.
    #[signature = "($module, /)"]
    fn list_dialects(vm: &Vm) -> PyResult<Vec<Value>> {
        vm.collect(&dialects(vm)?.as_value())
    }

    /// Return the greatest length of a field, and perhaps set another.
    #[signature = "($module, /, new_limit=...)"]
    fn field_size_limit(vm: &Vm, limit: Option<&Value>) -> PyResult<isize> {
        match limit {
            None => Ok(FIELD_LIMIT.get()),
            Some(limit) if limit.is_exactly(&INT) => Ok(FIELD_LIMIT.replace(vm.to_isize(limit)?)),
            Some(_) => raise!(vm, TypeError, "limit must be an integer"),
        }
    }
}
