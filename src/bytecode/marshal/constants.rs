//! Marshals `Constant`s, and with them whole trees of `CodeUnit`s.

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::vec::Vec;

use super::{Builder, CodeParts, Error, Item, Mutable, Scalar, Source, VERSION};
use crate::bytecode::{CodeFlags, CodeUnit, Constant, Text};

pub fn load(mut data: &[u8]) -> Result<Constant, Error> {
    super::read(&Constants, &mut data)
}

pub fn dump(constant: &Constant) -> Result<Vec<u8>, Error> {
    super::write(&Constants, constant, VERSION)
}

struct Constants;

const NOT_CONSTANT: Error = Error::Value("bad marshal data (not a constant)");
const BAD_CODE: Error = Error::Value("bad marshal data (malformed code object)");

impl Builder for Constants {
    type Value = Constant;
    type Error = Error;

    fn error(&self, error: Error) -> Error {
        error
    }

    fn scalar(&self, scalar: Scalar) -> Result<Constant, Error> {
        Ok(match scalar {
            Scalar::None => Constant::None,
            Scalar::Ellipsis => Constant::Ellipsis,
            Scalar::StopIteration => return Err(NOT_CONSTANT),
            Scalar::Bool(value) => Constant::Bool(value),
            Scalar::Int(value) => Constant::Int(value),
            Scalar::BigInt { negative, limbs } => Constant::from_limbs(negative, &limbs),
            Scalar::Float(value) => Constant::Float(value),
            Scalar::Complex(real, imaginary) => Constant::Complex(real, imaginary),
            Scalar::Bytes(bytes) => Constant::Bytes(bytes.into()),
            Scalar::Str { text, .. } => {
                // What UTF-8 rejects must be a surrogate: 0xED, then two stray continuation bytes.
                let rejected: Vec<u8> = text.utf8_chunks().flat_map(|chunk| chunk.invalid()).copied().collect();
                if !rejected.chunks(3).all(|bytes| matches!(bytes, [0xED, 0xA0..=0xBF, 0x80..=0xBF])) {
                    return Err(Error::Value("bad marshal data (invalid UTF-8)"));
                }
                Constant::Str(text.into())
            }
        })
    }

    fn tuple(&self, items: Vec<Constant>) -> Result<Constant, Error> {
        Ok(Constant::Tuple(items.into()))
    }

    fn frozenset(&self, items: Vec<Constant>) -> Result<Constant, Error> {
        Ok(Constant::FrozenSet(items.into()))
    }

    fn code(&self, parts: Box<CodeParts<Constant>>) -> Result<Constant, Error> {
        let count = |count| u32::try_from(count).map_err(|_| BAD_CODE);
        let text = |part: &Constant| if let Constant::Str(text) = part { Ok(text.clone()) } else { Err(BAD_CODE) };
        let bytes = |part| if let Constant::Bytes(bytes) = part { Ok(bytes.to_vec()) } else { Err(BAD_CODE) };
        let items = |part| if let Constant::Tuple(items) = part { Ok(items) } else { Err(BAD_CODE) };
        let texts = |part| items(part)?.iter().map(text).collect::<Result<Vec<_>, _>>();
        let unit = CodeUnit {
            name: text(&parts.name)?,
            qualname: text(&parts.qualname)?,
            filename: text(&parts.filename)?,
            first_line: parts.first_line,
            flags: CodeFlags::from_bits_retain(count(parts.flags)?),
            arg_count: count(parts.arg_count)?,
            positional_only_count: count(parts.positional_only_count)?,
            keyword_only_count: count(parts.keyword_only_count)?,
            stack_size: count(parts.stack_size)?,
            code: bytes(parts.code)?,
            constants: items(parts.constants)?.to_vec(),
            names: texts(parts.names)?,
            local_names: texts(parts.local_names)?,
            local_kinds: bytes(parts.local_kinds)?,
            line_table: bytes(parts.line_table)?,
            exception_table: bytes(parts.exception_table)?,
        };
        let consistent = unit.code.len().is_multiple_of(2) && unit.local_names.len() == unit.local_kinds.len();
        if consistent { Ok(Constant::Code(Rc::new(unit))) } else { Err(BAD_CODE) }
    }

    fn empty(&self, _: Mutable) -> Result<Constant, Error> {
        Err(NOT_CONSTANT)
    }

    fn fill(&self, _: Mutable, _: &Constant, _: Vec<Constant>) -> Result<(), Error> {
        Err(NOT_CONSTANT)
    }
}

impl Source for Constants {
    type Value = Constant;
    type Error = Error;

    fn error(&self, error: Error) -> Error {
        error
    }

    fn identity(&self, value: &Constant) -> Option<usize> {
        if let Constant::Str(text) = value { Some(text.as_ptr().addr()) } else { None }
    }

    fn describe<'a>(&self, value: &'a Constant) -> Result<Item<'a, Constant>, Error> {
        Ok(Item::Scalar(match value {
            Constant::None => Scalar::None,
            Constant::Ellipsis => Scalar::Ellipsis,
            Constant::Bool(value) => Scalar::Bool(*value),
            Constant::Int(value) => Scalar::Int(*value),
            Constant::BigInt(value) => {
                let (negative, limbs) = Constant::limbs(value);
                Scalar::BigInt { negative, limbs: limbs.into() }
            }
            Constant::Float(value) => Scalar::Float(*value),
            Constant::Complex(real, imaginary) => Scalar::Complex(*real, *imaginary),
            Constant::Str(text) => Scalar::Str { text, interned: false },
            Constant::Bytes(bytes) => Scalar::Bytes(bytes[..].into()),
            Constant::Tuple(items) => return Ok(Item::Tuple(items.to_vec())),
            Constant::FrozenSet(items) => return Ok(Item::FrozenSet(items.to_vec())),
            Constant::Code(unit) => return Ok(Item::Code(Box::new(parts_of(unit)))),
        }))
    }
}

fn parts_of(unit: &CodeUnit) -> CodeParts<Constant> {
    let texts = |texts: &[Text]| Constant::Tuple(texts.iter().cloned().map(Constant::Str).collect());
    CodeParts {
        arg_count: unit.arg_count as i32,
        positional_only_count: unit.positional_only_count as i32,
        keyword_only_count: unit.keyword_only_count as i32,
        stack_size: unit.stack_size as i32,
        flags: unit.flags.bits() as i32,
        code: Constant::Bytes(unit.code[..].into()),
        constants: Constant::Tuple(unit.constants[..].into()),
        names: texts(&unit.names),
        local_names: texts(&unit.local_names),
        local_kinds: Constant::Bytes(unit.local_kinds[..].into()),
        filename: Constant::Str(unit.filename.clone()),
        name: Constant::Str(unit.name.clone()),
        qualname: Constant::Str(unit.qualname.clone()),
        first_line: unit.first_line,
        line_table: Constant::Bytes(unit.line_table[..].into()),
        exception_table: Constant::Bytes(unit.exception_table[..].into()),
    }
}
