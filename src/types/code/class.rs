//! What Python sees of a code object.

use super::{Code, CodeBody, CodeHeader};
use crate::bytecode::{CodeFlags, Instructions, LocalKind, Opcode, line_table};
use crate::object::prelude::*;
use crate::types::code::to_constant;

native_type! {
    /// Compiled code: the body of a function, a class or a module.
    pub static CODE: Code = "code" {
        flags: WEAKREF,
        members: [Code::METHODS, Code::ATTRIBUTES],
        slots: { repr: Code::repr, hash: Code::hash, compare: Code::compare },
    }
}

/// The attributes that the constructor takes, in its order.
const FIELDS: [&str; 18] = [
    "co_argcount",
    "co_posonlyargcount",
    "co_kwonlyargcount",
    "co_nlocals",
    "co_stacksize",
    "co_flags",
    "co_code",
    "co_consts",
    "co_names",
    "co_varnames",
    "co_filename",
    "co_name",
    "co_qualname",
    "co_firstlineno",
    "co_linetable",
    "co_exceptiontable",
    "co_freevars",
    "co_cellvars",
];

/// Whether one constant can stand for the other, as `1.0` can't for `1`.
fn same_constant(vm: &Vm, a: &Value, b: &Value) -> PyResult<bool> {
    let _guard = vm.recurse(" in comparison")?;
    if let Some((a, b)) = a.exact::<Tuple>().zip(b.exact::<Tuple>()) {
        return a
            .items()
            .iter()
            .zip(b.items())
            .try_fold(a.len() == b.len(), |same, (a, b)| Ok(same && same_constant(vm, a, b)?));
    } else if a.is_a(&CODE) && b.is_a(&CODE) {
        return vm.equals(a, b);
    }
    Ok(a.is(b) || to_constant(vm, a)?.ok().zip(to_constant(vm, b)?.ok()).is_some_and(|(a, b)| a == b))
}

fn known(number: i32) -> Option<i32> {
    (number >= 0).then_some(number)
}

fn iterator<T: IntoPy>(vm: &Vm, items: impl Iterator<Item = T>) -> PyResult {
    vm.iter(&items.map(|item| item.into_py(vm)).collect::<PyResult<Vec<_>>>().into_py(vm)?)
}

impl Code {
    fn repr(&self, _vm: &Vm) -> String {
        let line = if self.first_line == 0 { -1 } else { self.first_line };
        format!(
            "<code object {} at {:#x}, file \"{}\", line {line}>",
            *self.name,
            self.as_value().id(),
            self.filename.get()
        )
    }

    /// All that equality looks at, but for the constants.
    fn identity(&self, vm: &Vm) -> PyResult {
        let body = self.body(vm)?;
        let numbers =
            (self.arg_count, self.positional_only_count, self.keyword_only_count, self.flags.bits(), self.first_line);
        (&*self.name, numbers, &body.code, &body.names, &body.local_names, (&body.line_table, &body.exception_table))
            .into_py(vm)
    }

    fn hash(&self, vm: &Vm) -> PyResult<i64> {
        vm.hash(&(self.identity(vm)?, &self.body(vm)?.constants).into_py(vm)?)
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        let Some(other) = other.downcast::<Code>() else { return Ok(Value::NOT_IMPLEMENTED) };
        let equal = vm.equals(&self.identity(vm)?, &other.identity(vm)?)?
            && same_constant(vm, &self.body(vm)?.constants.as_value(), &other.body(vm)?.constants.as_value())?;
        Ok(Value::from_equality(Some(equal), op))
    }

    pub fn variables(&self, vm: &Vm, kind: LocalKind) -> PyResult<Ref<Tuple>> {
        let body = self.body(vm)?;
        let names = body.local_names.items().iter().zip(body.local_kinds.as_bytes());
        Tuple::from_vec(vm, names.filter(|(_, bits)| *bits & kind.bits() != 0).map(|(name, _)| name.clone()).collect())
    }

    /// `fields` has a value for each of `FIELDS`. `complain` words the error for one of the wrong type.
    fn construct(vm: &Vm, fields: &[Value], complain: &dyn Fn(usize) -> String) -> PyResult<Ref<Code>> {
        macro_rules! field {
            ($index:expr, $kind:ident, $noun:literal) => {
                fields[$index].downcast::<$kind>().ok_or_else(|| {
                    error!(vm, TypeError, "{} must be {}, not {}", complain($index), $noun, fields[$index].type_name())
                })?
            };
        }
        let number = |index: usize| match vm.to_bounded_int(&fields[index], i32::MIN.into(), i32::MAX.into(), "int")? {
            ..0 => raise!(vm, ValueError, "{} must be a positive integer", FIELDS[index]),
            number => Ok(number as u32),
        };
        let names = |index: usize| {
            let copy = |name: &Value| match name.downcast::<Str>() {
                Some(name) => Str::intern(vm, name.as_bytes()).into_py(vm),
                None => raise!(vm, TypeError, "name tuples must contain only strings, not '{}'", name.type_name()),
            };
            field!(index, Tuple, "tuple").items().iter().map(copy).collect::<PyResult<Vec<Value>>>()
        };
        let header = CodeHeader {
            counts: [number(0)?, number(1)?, number(2)?],
            flags: CodeFlags::from_bits_retain(number(5)?),
            filename: field!(10, Str, "str").to_ref(),
            name: field!(11, Str, "str").to_ref(),
            qualname: field!(12, Str, "str").to_ref(),
            first_line: number(13)? as i32,
        };
        let (code, mut variables) = (field!(6, Bytes, "bytes").to_ref(), names(9)?);
        let (locals, mut kinds) = (variables.len(), vec![LocalKind::LOCAL.bits(); variables.len()]);
        if number(3)? as usize != locals {
            return raise!(vm, ValueError, "code: co_nlocals != len(co_varnames)");
        }
        for (index, kind) in [(17, LocalKind::CELL), (16, LocalKind::FREE)] {
            for name in names(index)? {
                match variables[..locals].iter().position(|local| kind == LocalKind::CELL && local.is(&name)) {
                    Some(local) => kinds[local] |= kind.bits(),
                    None => {
                        variables.push(name);
                        kinds.push(kind.bits());
                    }
                }
            }
        }
        if !header.flags.contains(CodeFlags::OPTIMIZED) {
            for cleared in
                Instructions::new(code.as_bytes()).flatten().filter(|found| found.opcode == Opcode::LoadFastAndClear)
            {
                let Some(kind) = kinds[..locals].get_mut(cleared.arg as usize) else {
                    return raise!(vm, ValueError, "code: LOAD_FAST_AND_CLEAR oparg {} out of range", cleared.arg);
                };
                *kind |= LocalKind::HIDDEN.bits();
            }
        }
        let body = CodeBody {
            code,
            constants: field!(7, Tuple, "tuple").to_ref(),
            names: Tuple::from_vec(vm, names(8)?)?,
            local_names: Tuple::from_vec(vm, variables)?,
            local_kinds: Bytes::new(vm, &kinds)?,
            line_table: field!(14, Bytes, "bytes").to_ref(),
            exception_table: field!(15, Bytes, "bytes").to_ref(),
            stack_size: number(4)?,
        };
        let [positional, positional_only, keyword_only] = header.counts.map(Value::from);
        let (names, sizes) = (
            [body.code.to_value(), header.filename.to_value(), header.name.to_value()],
            [locals.into(), body.stack_size.into(), header.flags.bits().into()],
        );
        vm.audit("code.__new__", || {
            Tuple::new(vm, [names, [positional, positional_only, keyword_only], sizes].as_flattened())
        })?;
        Code::checked(vm, header, body)
    }
}

macro_rules! attributes {
    (|$code:ident, $vm:ident| $($name:ident: $value:expr;)*) => {
        methods! { impl Code as ATTRIBUTES: $(
            #[getter]
            fn $name(&self, $vm: &Vm) -> PyResult {
                let $code = self;
                $value.into_py($vm)
            }
        )* }
    };
}

attributes! { |code, vm|
    co_name: &*code.name;
    co_qualname: &*code.qualname;
    co_filename: code.filename.get();
    co_firstlineno: code.first_line;
    co_flags: code.flags.bits();
    co_argcount: code.arg_count;
    co_posonlyargcount: code.positional_only_count;
    co_kwonlyargcount: code.keyword_only_count;
    co_stacksize: code.body(vm)?.stack_size;
    co_code: &code.body(vm)?.code;
    _co_code_adaptive: &code.body(vm)?.code;
    co_consts: &code.body(vm)?.constants;
    co_names: &code.body(vm)?.names;
    co_linetable: &code.body(vm)?.line_table;
    co_exceptiontable: &code.body(vm)?.exception_table;
    co_nlocals: code.variables(vm, LocalKind::LOCAL)?.len();
    co_varnames: code.variables(vm, LocalKind::LOCAL);
    co_cellvars: code.variables(vm, LocalKind::CELL);
    co_freevars: code.variables(vm, LocalKind::FREE);
}

methods! { impl Code as METHODS:
    /// Create a code object from its parts.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(_cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Code>> {
        let mut fields = args.between(vm, "code", FIELDS.len() - 2, FIELDS.len())?.to_vec();
        fields.resize(FIELDS.len(), Tuple::empty().into());
        Code::construct(vm, &fields, &|index| format!("code() argument {}", index + 1))
    }

    /// Return a copy with new values for the attributes that the keywords name.
    #[signature = "($self, /, *args, **kwargs)"]
    fn replace(&self, vm: &Vm, args: Args) -> PyResult<Ref<Code>> {
        if !args.positional().is_empty() {
            return raise!(vm, TypeError, "replace() takes no positional arguments");
        }
        let mut fields = FIELDS.iter().map(|name| vm.get_attribute(&self.as_value(), Str::intern_static(name))).collect::<PyResult<Vec<_>>>()?;
        for (name, value) in args.keywords() {
            let index = FIELDS.iter().position(|field| name == *field);
            fields[index.ok_or_else(|| error!(vm, TypeError, "'{name}' is an invalid keyword argument for replace()"))?] = value.clone();
        }
        Code::construct(vm, &fields, &|index| format!("replace() argument '{}'", FIELDS[index]))
    }

    /// Iterate over (start, end, line) for the ranges of bytecode that share a line.
    #[signature = "($self, /)"]
    fn co_lines(&self, vm: &Vm) -> PyResult {
        let ranges = line_table::line_ranges(self.body(vm)?.line_table.as_bytes(), self.first_line);
        iterator(vm, ranges.map(|(start, end, line)| (2 * u64::from(start), 2 * u64::from(end), known(line))))
    }

    /// Iterate over (line, end line, column, end column) for each code unit.
    #[signature = "($self, /)"]
    fn co_positions(&self, vm: &Vm) -> PyResult {
        let entries = line_table::entries(self.body(vm)?.line_table.as_bytes(), self.first_line);
        let positions = entries.flat_map(|entry| (entry.start..entry.end).map(move |_| entry.position));
        iterator(vm, positions.map(|at| (known(at.line), known(at.end_line), known(at.column), known(at.end_column))))
    }

    /// Return the name of the variable that an instruction's argument means.
    #[signature = "($self, /, oparg)"]
    fn _varname_from_oparg(&self, vm: &Vm, oparg: i32) -> PyResult {
        self.body(vm)?.local_names.items().get(oparg as usize).cloned().ok_or_else(|| error!(vm, IndexError, "tuple index out of range"))
    }

    #[getter]
    fn co_lnotab(&self, vm: &Vm) -> PyResult<Vec<u8>> {
        vm.warn(&exc::DeprecationWarning, 1, format_args!("co_lnotab is deprecated, use co_lines instead."))?;
        let (mut table, mut last_start, mut last_line) = (Vec::new(), 0, i64::from(self.first_line));
        for (start, _, line) in line_table::line_ranges(self.body(vm)?.line_table.as_bytes(), self.first_line) {
            let (mut bytes, mut lines) = (2 * i64::from(start - last_start), i64::from(line) - last_line);
            if line >= 0 && lines != 0 {
                (last_start, last_line) = (start, line.into());
            }
            while line >= 0 && lines != 0 {
                let (across, down) = if bytes > 255 { (255, 0) } else { (bytes, lines.clamp(-128, 127)) };
                table.try_extend(vm, &[across as u8, down as u8])?;
                (bytes, lines) = (bytes - across, lines - down);
            }
        }
        Ok(table)
    }
}
