//! Reads marshalled data.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::{CodeParts, DIGIT_BITS, Error, FLAG_REF, MAX_DEPTH, Mutable, Scalar, regroup, tag};
use crate::bytecode::push_code_point;

/// Where the bytes come from.
pub trait Input<E> {
    /// The next `count` bytes, or fewer at the end of the data.
    fn take(&mut self, count: usize) -> Result<&[u8], E>;
}

impl<E> Input<E> for &[u8] {
    #[inline]
    fn take(&mut self, count: usize) -> Result<&[u8], E> {
        let (taken, rest) = self.split_at(count.min(self.len()));
        *self = rest;
        Ok(taken)
    }
}

/// Makes the values that the data describes.
pub trait Builder {
    type Value: Clone;
    type Error;

    fn error(&self, error: Error) -> Self::Error;
    /// Called before each container is read: a chance to check the native stack.
    fn descend(&self) -> Result<(), Self::Error> {
        Ok(())
    }
    fn scalar(&self, scalar: Scalar) -> Result<Self::Value, Self::Error>;
    fn tuple(&self, items: Vec<Self::Value>) -> Result<Self::Value, Self::Error>;
    fn frozenset(&self, items: Vec<Self::Value>) -> Result<Self::Value, Self::Error>;
    fn code(&self, parts: Box<CodeParts<Self::Value>>) -> Result<Self::Value, Self::Error>;
    fn empty(&self, kind: Mutable) -> Result<Self::Value, Self::Error>;
    /// Fills a container that `empty` made. A dict's keys and values alternate.
    fn fill(&self, kind: Mutable, container: &Self::Value, items: Vec<Self::Value>) -> Result<(), Self::Error>;
}

/// Reads one value, and leaves `input` just after it.
pub fn read<B: Builder>(builder: &B, input: &mut impl Input<B::Error>) -> Result<B::Value, B::Error> {
    Reader { builder, input, references: Vec::new(), depth: 0 }.required("NULL object in marshal data for object")
}

struct Reader<'a, B: Builder, I> {
    builder: &'a B,
    input: &'a mut I,
    /// `None` for a value that is still being read.
    references: Vec<Option<B::Value>>,
    depth: u32,
}

impl<B: Builder, I: Input<B::Error>> Reader<'_, B, I> {
    fn invalid<T>(&self, message: &'static str) -> Result<T, B::Error> {
        Err(self.builder.error(Error::Value(message)))
    }

    fn bytes(&mut self, count: usize) -> Result<&[u8], B::Error> {
        let bytes = self.input.take(count)?;
        if bytes.len() == count { Ok(bytes) } else { Err(self.builder.error(Error::Eof("marshal data too short"))) }
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], B::Error> {
        let mut array = [0; N];
        array.copy_from_slice(self.bytes(N)?);
        Ok(array)
    }

    fn byte(&mut self) -> Result<u8, B::Error> {
        let byte = self.input.take(1)?.first().copied();
        byte.ok_or_else(|| self.builder.error(Error::Eof("EOF read where object expected")))
    }

    fn int(&mut self) -> Result<i32, B::Error> {
        self.array().map(i32::from_le_bytes)
    }

    fn size(&mut self, complaint: &'static str) -> Result<usize, B::Error> {
        usize::try_from(self.int()?).or_else(|_| self.invalid(complaint))
    }

    fn float(&mut self, binary: bool) -> Result<f64, B::Error> {
        if binary {
            return self.array().map(f64::from_le_bytes);
        }
        let length = self.byte()?;
        let value = str::from_utf8(self.bytes(length.into())?).ok().and_then(|text| text.parse().ok());
        value.map_or_else(|| self.invalid("could not convert string to float"), Ok)
    }

    fn required(&mut self, complaint: &'static str) -> Result<B::Value, B::Error> {
        self.value()?.ok_or_else(|| self.builder.error(Error::Type(complaint)))
    }

    fn items(&mut self, count: usize, complaint: &'static str) -> Result<Vec<B::Value>, B::Error> {
        // The count is not trusted until the items have been seen.
        let mut items = Vec::with_capacity(count.min(1024));
        for _ in 0..count {
            items.push(self.required(complaint)?);
        }
        Ok(items)
    }

    /// The next value, or `None` for the mark that ends a dict.
    fn value(&mut self) -> Result<Option<B::Value>, B::Error> {
        let byte = self.byte()?;
        if self.depth >= MAX_DEPTH {
            return self.invalid("recursion limit exceeded");
        }
        let tag = byte & !FLAG_REF;
        let singleton = |scalar| self.builder.scalar(scalar).map(Some);
        match tag {
            tag::NULL => return Ok(None),
            tag::NONE => return singleton(Scalar::None),
            tag::ELLIPSIS => return singleton(Scalar::Ellipsis),
            tag::STOP_ITERATION => return singleton(Scalar::StopIteration),
            tag::TRUE | tag::FALSE => return singleton(Scalar::Bool(tag == tag::TRUE)),
            tag::REF => {
                let index = self.int()? as usize;
                let known = self.references.get(index).filter(|value| value.is_some());
                return known.cloned().map_or_else(|| self.invalid("bad marshal data (invalid reference)"), Ok);
            }
            _ => {}
        }
        let slot = (byte & FLAG_REF != 0).then(|| {
            self.references.push(None);
            self.references.len() - 1
        });
        let value = match tag {
            tag::TUPLE | tag::SMALL_TUPLE | tag::FROZENSET | tag::CODE | tag::LIST | tag::SET | tag::DICT => {
                self.builder.descend()?;
                self.depth += 1;
                let value = self.container(tag, slot)?;
                self.depth -= 1;
                value
            }
            _ => self.scalar(tag)?,
        };
        self.remember(slot, &value);
        Ok(Some(value))
    }

    fn remember(&mut self, slot: Option<usize>, value: &B::Value) {
        if let Some(slot) = slot {
            self.references[slot] = Some(value.clone());
        }
    }

    #[inline(never)]
    fn scalar(&mut self, tag: u8) -> Result<B::Value, B::Error> {
        let builder = self.builder;
        match tag {
            tag::INT => builder.scalar(Scalar::Int(self.int()?.into())),
            tag::INT64 => builder.scalar(Scalar::Int(i64::from_le_bytes(self.array()?))),
            tag::LONG => self.long(),
            tag::FLOAT | tag::TEXT_FLOAT => builder.scalar(Scalar::Float(self.float(tag == tag::FLOAT)?)),
            tag::COMPLEX | tag::TEXT_COMPLEX => {
                builder.scalar(Scalar::Complex(self.float(tag == tag::COMPLEX)?, self.float(tag == tag::COMPLEX)?))
            }
            tag::BYTES => {
                let size = self.size("bad marshal data (bytes object size out of range)")?;
                builder.scalar(Scalar::Bytes(self.bytes(size)?.into()))
            }
            tag::UNICODE | tag::INTERNED => {
                let size = self.size("bad marshal data (string size out of range)")?;
                builder.scalar(Scalar::Str { text: self.bytes(size)?, interned: tag == tag::INTERNED })
            }
            tag::ASCII | tag::ASCII_INTERNED | tag::SHORT_ASCII | tag::SHORT_ASCII_INTERNED => {
                let size = match tag {
                    tag::ASCII | tag::ASCII_INTERNED => self.size("bad marshal data (string size out of range)")?,
                    _ => self.byte()?.into(),
                };
                let (text, interned) = (self.bytes(size)?, tag.is_ascii_uppercase());
                if text.is_ascii() {
                    return builder.scalar(Scalar::Str { text, interned });
                }
                let mut widened = Vec::new();
                text.iter().for_each(|&byte| push_code_point(&mut widened, byte.into()));
                builder.scalar(Scalar::Str { text: &widened, interned })
            }
            _ => self.invalid("bad marshal data (unknown type code)"),
        }
    }

    fn long(&mut self) -> Result<B::Value, B::Error> {
        let (builder, count) = (self.builder, self.int()?);
        if count == i32::MIN {
            return self.invalid("bad marshal data (long size out of range)");
        }
        let pairs = self.bytes(2 * count.unsigned_abs() as usize)?.as_chunks::<2>().0;
        let digits = pairs.iter().map(|&pair| u64::from(u16::from_le_bytes(pair)));
        if digits.clone().any(|digit| digit >> DIGIT_BITS != 0) {
            return self.invalid("bad marshal data (digit out of range in long)");
        }
        if pairs.last() == Some(&[0, 0]) {
            return self.invalid("bad marshal data (unnormalized long data)");
        }
        builder.scalar(Scalar::BigInt { negative: count < 0, limbs: regroup(digits, DIGIT_BITS, 64).into() })
    }

    fn container(&mut self, tag: u8, slot: Option<usize>) -> Result<B::Value, B::Error> {
        let builder = self.builder;
        let count = match tag {
            tag::CODE => return self.code(),
            tag::DICT => 0,
            tag::SMALL_TUPLE => self.byte()?.into(),
            tag::TUPLE => self.size("bad marshal data (tuple size out of range)")?,
            tag::LIST => self.size("bad marshal data (list size out of range)")?,
            _ => self.size("bad marshal data (set size out of range)")?,
        };
        let kind = match tag {
            tag::LIST => Mutable::List,
            tag::SET => Mutable::Set,
            tag::DICT => Mutable::Dict,
            tag::FROZENSET => return builder.frozenset(self.items(count, "NULL object in marshal data for set")?),
            _ => return builder.tuple(self.items(count, "NULL object in marshal data for tuple")?),
        };
        let container = builder.empty(kind)?;
        self.remember(slot, &container);
        let items = match kind {
            Mutable::List => self.items(count, "NULL object in marshal data for list")?,
            Mutable::Set => self.items(count, "NULL object in marshal data for set")?,
            Mutable::Dict => core::iter::from_fn(|| self.value().transpose()).collect::<Result<_, _>>()?,
        };
        builder.fill(kind, &container, items)?;
        Ok(container)
    }

    #[inline(never)]
    fn code(&mut self) -> Result<B::Value, B::Error> {
        const MISSING: &str = "NULL object in marshal data for code";
        let parts = Box::new(CodeParts {
            arg_count: self.int()?,
            positional_only_count: self.int()?,
            keyword_only_count: self.int()?,
            stack_size: self.int()?,
            flags: self.int()?,
            code: self.required(MISSING)?,
            constants: self.required(MISSING)?,
            names: self.required(MISSING)?,
            local_names: self.required(MISSING)?,
            local_kinds: self.required(MISSING)?,
            filename: self.required(MISSING)?,
            name: self.required(MISSING)?,
            qualname: self.required(MISSING)?,
            first_line: self.int()?,
            line_table: self.required(MISSING)?,
            exception_table: self.required(MISSING)?,
        });
        self.builder.code(parts)
    }
}
