//! Writes marshalled data.

use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;

use hashbrown::HashMap;

use super::{CodeParts, DIGIT_BITS, Error, FLAG_REF, MAX_DEPTH, Scalar, regroup, tag};

/// One level of a value.
pub enum Item<'a, V> {
    Scalar(Scalar<'a>),
    Tuple(Vec<V>),
    List(Vec<V>),
    Set(Vec<V>),
    FrozenSet(Vec<V>),
    /// Keys and values alternate.
    Dict(Vec<V>),
    Code(Box<CodeParts<V>>),
}

/// Takes values apart.
pub trait Source {
    type Value: Clone;
    type Error;

    fn error(&self, error: Error) -> Self::Error;
    /// The address of a value that may occur again. Later occurrences are written as references.
    fn identity(&self, value: &Self::Value) -> Option<usize>;
    fn describe<'a>(&self, value: &'a Self::Value) -> Result<Item<'a, Self::Value>, Self::Error>;
}

pub fn write<S: Source>(source: &S, value: &S::Value, version: i32) -> Result<Vec<u8>, S::Error> {
    Writer::run(source, value, version, 0)
}

struct Writer<'a, S: Source> {
    source: &'a S,
    version: i32,
    output: Vec<u8>,
    /// Each value is kept alive beside its number, so that its address is not reused.
    references: HashMap<usize, (usize, S::Value)>,
    depth: u32,
}

impl<S: Source> Writer<'_, S> {
    fn run(source: &S, value: &S::Value, version: i32, depth: u32) -> Result<Vec<u8>, S::Error> {
        let mut writer = Writer { source, version, output: Vec::new(), references: HashMap::new(), depth };
        writer.value(value)?;
        Ok(writer.output)
    }

    fn int(&mut self, value: i32) {
        self.output.extend(value.to_le_bytes());
    }

    fn sized(&mut self, tag: u8, size: usize) -> Result<(), S::Error> {
        let size = i32::try_from(size).map_err(|_| self.source.error(Error::Value("unmarshallable object")))?;
        self.output.push(tag);
        self.int(size);
        Ok(())
    }

    fn value(&mut self, value: &S::Value) -> Result<(), S::Error> {
        if self.depth >= MAX_DEPTH {
            return Err(self.source.error(Error::Value("object too deeply nested to marshal")));
        }
        let mut flag = 0;
        if let Some(identity) = self.source.identity(value).filter(|_| self.version >= 3) {
            if let Some(&(number, _)) = self.references.get(&identity) {
                return self.sized(tag::REF, number);
            }
            self.references.insert(identity, (self.references.len(), value.clone()));
            flag = FLAG_REF;
        }
        let start = self.output.len();
        self.depth += 1;
        match self.source.describe(value)? {
            Item::Scalar(scalar) => self.scalar(scalar)?,
            Item::Tuple(items) if self.version >= 4 && items.len() < 256 => {
                self.output.extend([tag::SMALL_TUPLE, items.len() as u8]);
                self.values(&items)?;
            }
            Item::Tuple(items) => self.sequence(tag::TUPLE, &items)?,
            Item::List(items) => self.sequence(tag::LIST, &items)?,
            Item::Set(items) => self.set(tag::SET, items)?,
            Item::FrozenSet(items) => self.set(tag::FROZENSET, items)?,
            Item::Dict(items) => {
                self.output.push(tag::DICT);
                self.values(&items)?;
                self.output.push(tag::NULL);
            }
            Item::Code(parts) => self.code(&parts)?,
        }
        self.depth -= 1;
        self.output[start] |= flag;
        Ok(())
    }

    fn values(&mut self, items: &[S::Value]) -> Result<(), S::Error> {
        items.iter().try_for_each(|item| self.value(item))
    }

    fn sequence(&mut self, tag: u8, items: &[S::Value]) -> Result<(), S::Error> {
        self.sized(tag, items.len())?;
        self.values(items)
    }

    /// Members are ordered by their own encodings, so that the output does not depend on hashes.
    #[inline(never)]
    fn set(&mut self, tag: u8, items: Vec<S::Value>) -> Result<(), S::Error> {
        let keyed = items.into_iter().map(|item| Ok((Self::run(self.source, &item, self.version, self.depth)?, item)));
        let mut keyed = keyed.collect::<Result<Vec<_>, _>>()?;
        keyed.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        self.sized(tag, keyed.len())?;
        keyed.iter().try_for_each(|(_, item)| self.value(item))
    }

    fn code(&mut self, parts: &CodeParts<S::Value>) -> Result<(), S::Error> {
        self.output.push(tag::CODE);
        let CodeParts { code, constants, names, local_names, local_kinds, filename, name, qualname, .. } = parts;
        for number in [parts.arg_count, parts.positional_only_count, parts.keyword_only_count, parts.stack_size] {
            self.int(number);
        }
        self.int(parts.flags);
        for part in [code, constants, names, local_names, local_kinds, filename, name, qualname] {
            self.value(part)?;
        }
        self.int(parts.first_line);
        self.value(&parts.line_table)?;
        self.value(&parts.exception_table)
    }

    #[inline(never)]
    fn scalar(&mut self, scalar: Scalar) -> Result<(), S::Error> {
        match scalar {
            Scalar::None => self.output.push(tag::NONE),
            Scalar::Ellipsis => self.output.push(tag::ELLIPSIS),
            Scalar::StopIteration => self.output.push(tag::STOP_ITERATION),
            Scalar::Bool(value) => self.output.push(if value { tag::TRUE } else { tag::FALSE }),
            Scalar::Int(value) => match i32::try_from(value) {
                Ok(value) => {
                    self.output.push(tag::INT);
                    self.int(value);
                }
                Err(_) => self.long(value < 0, &[value.unsigned_abs()]),
            },
            Scalar::BigInt { negative, limbs } => self.long(negative, &limbs),
            Scalar::Float(value) => self.floats(tag::FLOAT, tag::TEXT_FLOAT, &[value]),
            Scalar::Complex(real, imaginary) => self.floats(tag::COMPLEX, tag::TEXT_COMPLEX, &[real, imaginary]),
            Scalar::Bytes(bytes) => {
                self.sized(tag::BYTES, bytes.len())?;
                self.output.extend_from_slice(&bytes);
            }
            Scalar::Str { text, interned } => {
                let pick = |plain, marked| if interned && self.version >= 3 { marked } else { plain };
                match (self.version >= 4 && text.is_ascii(), u8::try_from(text.len())) {
                    (true, Ok(size)) => self.output.extend([pick(tag::SHORT_ASCII, tag::SHORT_ASCII_INTERNED), size]),
                    (true, Err(_)) => self.sized(pick(tag::ASCII, tag::ASCII_INTERNED), text.len())?,
                    (false, _) => self.sized(pick(tag::UNICODE, tag::INTERNED), text.len())?,
                }
                self.output.extend_from_slice(text);
            }
        }
        Ok(())
    }

    fn long(&mut self, negative: bool, limbs: &[u64]) {
        let digits = regroup(limbs.iter().copied(), 64, DIGIT_BITS);
        self.output.push(tag::LONG);
        self.int(if negative { -(digits.len() as i32) } else { digits.len() as i32 });
        self.output.extend(digits.iter().flat_map(|&digit| (digit as u16).to_le_bytes()));
    }

    fn floats(&mut self, binary_tag: u8, text_tag: u8, values: &[f64]) {
        self.output.push(if self.version > 1 { binary_tag } else { text_tag });
        for value in values {
            if self.version > 1 {
                self.output.extend(value.to_le_bytes());
            } else {
                let text = format!("{value:?}");
                self.output.push(text.len() as u8);
                self.output.extend(text.bytes());
            }
        }
    }
}
