//! Python objects as the marshal reader makes them and its writer takes them apart.

use super::code::{Code, CodeBody, CodeHeader, text_constant};
use super::complex::Complex;
use super::set::{FROZEN_SET, SET, Set};
use crate::bytecode::CodeFlags;
use crate::bytecode::marshal::{Builder, CodeParts, Error, Item, Mutable, Scalar, Source};
use crate::object::prelude::*;

pub struct Objects<'a> {
    pub vm: &'a Vm,
    /// The data holds a function's constants.
    pub intern_names: bool,
}

fn raise(vm: &Vm, error: Error) -> Raised {
    let class = match error {
        Error::Eof(_) => &exc::EOFError,
        Error::Value(_) => &exc::ValueError,
        Error::Type(_) => &exc::TypeError,
    };
    vm.error(class, format_args!("{}", error.message()))
}

impl Builder for Objects<'_> {
    type Value = Value;
    type Error = Raised;

    fn error(&self, error: Error) -> Raised {
        raise(self.vm, error)
    }

    fn descend(&self) -> PyResult<()> {
        if crate::rt::stack::is_low() { raise!(self.vm, ValueError, "recursion limit exceeded") } else { Ok(()) }
    }

    fn scalar(&self, scalar: Scalar) -> PyResult {
        let vm = self.vm;
        match scalar {
            Scalar::None => Ok(Value::NONE),
            Scalar::Ellipsis => Ok(Value::ELLIPSIS),
            Scalar::StopIteration => Ok(exc::StopIteration.to_value()),
            Scalar::Bool(value) => value.into_py(vm),
            Scalar::Int(value) => value.into_py(vm),
            Scalar::BigInt { negative, limbs } => Int::from_limbs(vm, negative, &limbs),
            Scalar::Float(value) => value.into_py(vm),
            Scalar::Complex(real, imaginary) => Complex::new(vm, real, imaginary).into_py(vm),
            Scalar::Bytes(bytes) => bytes[..].into_py(vm),
            Scalar::Str { text, .. } if !text.is_ascii() && str::from_utf8(text).is_err() => {
                vm.decode(text, "utf-8", Some("surrogatepass")).into_py(vm)
            }
            Scalar::Str { text, interned: true } => Str::intern(vm, text).into_py(vm),
            Scalar::Str { text, .. } if self.intern_names => text_constant(vm, text),
            Scalar::Str { text, .. } => Str::from_text(vm, text).into_py(vm),
        }
    }

    fn tuple(&self, items: Vec<Value>) -> PyResult {
        Tuple::from_vec(self.vm, items).into_py(self.vm)
    }

    fn frozenset(&self, items: Vec<Value>) -> PyResult {
        Set::frozen(self.vm, &items).into_py(self.vm)
    }

    fn code(&self, parts: Box<CodeParts<Value>>) -> PyResult {
        let vm = self.vm;
        let malformed = || error!(vm, ValueError, "bad marshal data (malformed code object)");
        let count = |count: i32| u32::try_from(count).map_err(|_| malformed());
        let text = |value: Value| value.into_ref::<Str>().map_err(|_| malformed());
        let bytes = |value: Value| value.into_ref::<Bytes>().map_err(|_| malformed());
        let tuple = |value: Value| value.into_ref::<Tuple>().map_err(|_| malformed());
        let names = |value: Value| {
            let names = tuple(value)?;
            if names.items().iter().all(|name| name.exact::<Str>().is_some_and(Str::is_interned)) {
                return Ok(names);
            }
            Tuple::from_fn(vm, names.len(), |index| text(names.items()[index].clone())?.interned(vm).into_py(vm))
        };
        let header = CodeHeader {
            name: text(parts.name)?,
            qualname: text(parts.qualname)?,
            filename: text(parts.filename)?,
            first_line: parts.first_line,
            flags: CodeFlags::from_bits_retain(count(parts.flags)?),
            counts: [count(parts.arg_count)?, count(parts.positional_only_count)?, count(parts.keyword_only_count)?],
        };
        let body = CodeBody {
            code: bytes(parts.code)?,
            constants: tuple(parts.constants)?,
            names: names(parts.names)?,
            local_names: names(parts.local_names)?,
            local_kinds: bytes(parts.local_kinds)?,
            line_table: bytes(parts.line_table)?,
            exception_table: bytes(parts.exception_table)?,
            stack_size: count(parts.stack_size)?,
        };
        Code::checked(vm, header, body).into_py(vm)
    }

    fn empty(&self, kind: Mutable) -> PyResult {
        match kind {
            Mutable::List => Vec::<Value>::new().into_py(self.vm),
            Mutable::Set => Set::new(self.vm).into_py(self.vm),
            Mutable::Dict => Dict::new(self.vm).into_py(self.vm),
        }
    }

    fn fill(&self, _: Mutable, container: &Value, items: Vec<Value>) -> PyResult<()> {
        if let Some(list) = container.downcast::<List>() {
            list.replace(items);
            Ok(())
        } else if let Some(set) = container.downcast::<Set>() {
            items.into_iter().try_for_each(|item| set.add(self.vm, item))
        } else {
            items.as_chunks().0.iter().try_for_each(|[key, value]| self.vm.set_item(container, key, value))
        }
    }
}

impl Source for Objects<'_> {
    type Value = Value;
    type Error = Raised;

    fn error(&self, error: Error) -> Raised {
        raise(self.vm, error)
    }

    fn identity(&self, value: &Value) -> Option<usize> {
        value.header().map(|header| header.address())
    }

    fn describe<'a>(&self, value: &'a Value) -> PyResult<Item<'a, Value>> {
        let vm = self.vm;
        self.descend()?;
        Ok(Item::Scalar(if let Some(text) = value.exact::<Str>() {
            Scalar::Str { text: text.as_bytes(), interned: text.is_interned() }
        } else if value.is_none() {
            Scalar::None
        } else if value.is(&Value::ELLIPSIS) {
            Scalar::Ellipsis
        } else if value.is_object(&exc::StopIteration) {
            Scalar::StopIteration
        } else if let Some(flag) = value.as_bool() {
            Scalar::Bool(flag)
        } else if let Some(int) = value.int_view().filter(|_| value.is_exactly(&INT)) {
            int.to_i64().map_or_else(
                || Scalar::BigInt { negative: int.negative, limbs: int.limbs().to_vec().into() },
                Scalar::Int,
            )
        } else if let Some(float) = value.as_float().filter(|_| value.is_exactly(&FLOAT)) {
            Scalar::Float(float)
        } else if let Some(complex) = value.exact::<Complex>() {
            Scalar::Complex(complex.real, complex.imag)
        } else if let Some(bytes) = value.exact::<Bytes>() {
            Scalar::Bytes(bytes.as_bytes().into())
        } else if let Some(code) = value.exact::<Code>() {
            return parts_of(vm, code).map(|parts| Item::Code(Box::new(parts)));
        } else if let Some(dict) = value.exact::<Dict>() {
            return Ok(Item::Dict(dict.entries().flat_map(<[Value; 2]>::from).collect()));
        } else if let Some(kind) = [&TUPLE, &LIST, &SET, &FROZEN_SET].iter().position(|class| value.is_exactly(class)) {
            return Ok([Item::Tuple, Item::List, Item::Set, Item::FrozenSet][kind](vm.collect(value)?));
        } else if vm.is_buffer(value) {
            Scalar::Bytes(vm.buffer(value)?.to_vec().into())
        } else {
            return raise!(vm, ValueError, "unmarshallable object");
        }))
    }
}

fn parts_of(vm: &Vm, code: &Code) -> PyResult<CodeParts<Value>> {
    let body = code.body(vm)?;
    Ok(CodeParts {
        arg_count: code.arg_count as i32,
        positional_only_count: code.positional_only_count as i32,
        keyword_only_count: code.keyword_only_count as i32,
        stack_size: body.stack_size as i32,
        flags: code.flags.bits() as i32,
        code: body.code.to_value(),
        constants: body.constants.to_value(),
        names: body.names.to_value(),
        local_names: body.local_names.to_value(),
        local_kinds: body.local_kinds.to_value(),
        filename: code.filename.get().into(),
        name: code.name.to_value(),
        qualname: code.qualname.to_value(),
        first_line: code.first_line,
        line_table: body.line_table.to_value(),
        exception_table: body.exception_table.to_value(),
    })
}
