//! Code objects and constants, to and from the compiler's plain data and the embedded library's.

use alloc::rc::Rc;

use hashbrown::HashMap;

use super::{Code, CodeBody, CodeHeader};
use crate::bytecode::packed::{self, Reader};
use crate::bytecode::{CodeFlags, CodeUnit, Constant, Text, marshal};
use crate::object::prelude::*;
use crate::types::complex::Complex;
use crate::types::marshal::Objects;
use crate::types::set::Set;

pub fn text_constant(vm: &Vm, text: &[u8]) -> PyResult {
    if packed::looks_like_name(text) { Str::intern(vm, text) } else { Str::from_text(vm, text) }.into_py(vm)
}

/// Makes one object for equal constants, throughout a compilation.
#[derive(Default)]
pub struct Constants<'c>(HashMap<&'c Constant, Value>);

impl<'c> Constants<'c> {
    pub fn value(&mut self, vm: &Vm, constant: &'c Constant) -> PyResult {
        let mut all = |items: &'c [Constant]| {
            vm.recurse(" during compilation")
                .and_then(|_guard| Tuple::from_fn(vm, items.len(), |index| self.value(vm, &items[index])))
        };
        let value = match constant {
            Constant::None => return Ok(Value::NONE),
            Constant::Ellipsis => return Ok(Value::ELLIPSIS),
            Constant::Bool(value) => return value.into_py(vm),
            Constant::Int(value) => return value.into_py(vm),
            Constant::Float(value) => return value.into_py(vm),
            Constant::Code(unit) => return self.code(vm, unit).into_py(vm),
            Constant::BigInt(value) => {
                let (negative, limbs) = Constant::limbs(value);
                Int::from_limbs(vm, negative, &limbs)?
            }
            Constant::Complex(real, imaginary) => Complex::new(vm, *real, *imaginary).into_py(vm)?,
            Constant::Str(text) => text_constant(vm, text)?,
            Constant::Bytes(bytes) => bytes[..].into_py(vm)?,
            Constant::Tuple(items) => all(items)?.into(),
            Constant::FrozenSet(items) => {
                // CPython fills the set a second time, in the order of the first, and programs can see the result.
                let first: Vec<Value> = Set::frozen(vm, all(items)?.items())?.keys().collect();
                Set::frozen(vm, &first)?.into()
            }
        };
        Ok(self.0.entry(constant).or_insert(value).clone())
    }

    fn code(&mut self, vm: &Vm, unit: &'c CodeUnit) -> PyResult<Ref<Code>> {
        let names =
            |names: &[Text]| Tuple::from_fn(vm, names.len(), |index| Str::intern(vm, &names[index]).into_py(vm));
        let header = CodeHeader {
            name: Str::intern(vm, &unit.name)?,
            qualname: Str::intern(vm, &unit.qualname)?,
            filename: Str::intern(vm, &unit.filename)?,
            first_line: unit.first_line,
            flags: unit.flags,
            counts: [unit.arg_count, unit.positional_only_count, unit.keyword_only_count],
        };
        let body = CodeBody {
            code: Bytes::new(vm, &unit.code)?,
            constants: Tuple::from_fn(vm, unit.constants.len(), |index| self.value(vm, &unit.constants[index]))?,
            names: names(&unit.names)?,
            local_names: names(&unit.local_names)?,
            local_kinds: Bytes::new(vm, &unit.local_kinds)?,
            line_table: Bytes::new(vm, &unit.line_table)?,
            exception_table: Bytes::new(vm, &unit.exception_table)?,
            stack_size: unit.stack_size,
        };
        Code::new(vm, header, body)
    }
}

/// The constant that a value is, or else the part of it that no constant can be.
pub fn to_constant(vm: &Vm, value: &Value) -> PyResult<Result<Constant, Value>> {
    let _guard = vm.recurse(" during compilation")?;
    let all = |items: &[Value]| {
        items.iter().map(|item| to_constant(vm, item)).collect::<PyResult<Result<Rc<[Constant]>, Value>>>()
    };
    Ok(Ok(if value.is_none() {
        Constant::None
    } else if value.is(&Value::ELLIPSIS) {
        Constant::Ellipsis
    } else if let Some(flag) = value.as_bool() {
        Constant::Bool(flag)
    } else if let Some(int) = value.int_view().filter(|_| value.is_exactly(&INT)) {
        Constant::from_limbs(int.negative, int.limbs())
    } else if let Some(float) = value.as_float().filter(|_| value.is_exactly(&FLOAT)) {
        Constant::Float(float)
    } else if let Some(complex) = value.exact::<Complex>() {
        Constant::Complex(complex.real, complex.imag)
    } else if let Some(text) = value.exact::<Str>() {
        Constant::Str(text.as_bytes().into())
    } else if let Some(bytes) = value.exact::<Bytes>() {
        Constant::Bytes(bytes.as_bytes().into())
    } else if let Some(tuple) = value.exact::<Tuple>() {
        return Ok(all(tuple.items())?.map(Constant::Tuple));
    } else if let Some(set) = value.downcast::<Set>().filter(|_| value.is_exactly(&crate::types::set::FROZEN_SET)) {
        return Ok(all(&set.keys().collect::<Vec<_>>())?.map(Constant::FrozenSet));
    } else {
        return Ok(Err(value.clone()));
    }))
}

impl Code {
    pub fn from_unit(vm: &Vm, unit: &CodeUnit) -> PyResult<Ref<Code>> {
        Constants::default().code(vm, unit)
    }

    /// Reads only the header. The body is decoded when it is first needed.
    pub fn from_packed(vm: &Vm, data: &'static [u8], filename: Ref<Str>) -> PyResult<Ref<Code>> {
        let mut reader = Reader(data);
        let (name, qualname) = (Str::intern(vm, reader.string())?, reader.string());
        let header = CodeHeader {
            qualname: if qualname == name.as_bytes() { name.clone() } else { Str::from_text(vm, qualname)? },
            name,
            filename,
            first_line: reader.number() as i32,
            flags: CodeFlags::from_bits_retain(reader.number()),
            counts: core::array::from_fn(|_| reader.number()),
        };
        header.allocate(vm, reader, None)
    }

    /// The first constant, if it is a string. Decorators ask for it from functions that may never run.
    pub fn docstring(&self, vm: &Vm) -> PyResult {
        let mut reader = *self.packed;
        match self.body.get() {
            Some(body) => Ok(body.constants.items().first().filter(|first| first.is_a(&STR)).cloned().into()),
            None if reader.number() > 0 && matches!({ reader }.number(), packed::TEXT | packed::NAME) => {
                self.unpack_constant(vm, &mut reader)
            }
            None => Ok(Value::NONE),
        }
    }

    #[inline]
    fn unpack_constant(&self, vm: &Vm, reader: &mut Reader<'static>) -> PyResult {
        match reader.number() {
            packed::CODE => Code::from_packed(vm, reader.string(), self.filename.get()).into_py(vm),
            packed::TEXT => Str::from_text(vm, reader.string()).into_py(vm),
            packed::NAME => Str::intern(vm, reader.string()).into_py(vm),
            packed::MARSHALLED => marshal::read(&Objects { vm, intern_names: true }, &mut reader.string()),
            packed::NONE => Ok(Value::NONE),
            integer => i64::from(integer - packed::ZERO).into_py(vm),
        }
    }

    #[inline(never)]
    pub(super) fn unpack(&self, vm: &Vm) -> PyResult<&CodeBody> {
        let mut reader = *self.packed;
        let constants = Tuple::from_fn(vm, reader.number() as usize, |_| self.unpack_constant(vm, &mut reader))?;
        let stack_size = reader.number();
        let code = Bytes::build(vm, reader.number() as usize, |code| packed::restore_caches(reader.string(), code))?;
        let [local_kinds, line_table, exception_table] = core::array::from_fn(|_| Bytes::new(vm, reader.string()));
        let [names, local_names] = core::array::from_fn(|_| {
            Tuple::from_fn(vm, reader.number() as usize, |_| Str::intern(vm, reader.string()).into_py(vm))
        });
        let (local_kinds, line_table, exception_table) = (local_kinds?, line_table?, exception_table?);
        let body = CodeBody {
            code,
            constants,
            names: names?,
            local_names: local_names?,
            local_kinds,
            line_table,
            exception_table,
            stack_size,
        };
        Ok(self.body.get_or_init(|| body))
    }
}
