//! The form in which the library is built into the binary. Unlike marshal's, it lets a function's body be skipped
//! until it is needed, and files be found without reading any others.
//!
//! A number is seven bits to a byte, lowest first, and a string is its length and its bytes. The data is our own, so it is trusted.

use alloc::vec::Vec;

use super::{CodeUnit, Constant, Opcode, marshal};

fn put_number(data: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        data.push(number as u8 | 0x80);
        number >>= 7;
    }
    data.push(number as u8);
}

fn put_string(data: &mut Vec<u8>, bytes: &[u8]) {
    put_number(data, bytes.len() as u32);
    data.extend(bytes);
}

/// The kinds of constant.
pub const CODE: u32 = 0;
pub const TEXT: u32 = 1;
pub const NAME: u32 = 2;
pub const MARSHALLED: u32 = 3;
/// These two have no string. The second is an integer, to which its value is added.
pub const NONE: u32 = 4;
pub const ZERO: u32 = 5;

/// Constants that look like names are interned, since programs use them as names.
pub fn looks_like_name(text: &[u8]) -> bool {
    text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// The name, qualified name, first line, flags and three counts of parameters, then the body. That starts with the
/// constants, so that the docstring can be read alone.
pub fn pack_code(unit: &CodeUnit) -> Result<Vec<u8>, marshal::Error> {
    let mut data = Vec::new();
    put_string(&mut data, &unit.name);
    put_string(&mut data, &unit.qualname);
    let counts = [unit.arg_count, unit.positional_only_count, unit.keyword_only_count];
    [unit.first_line as u32, unit.flags.bits()]
        .into_iter()
        .chain(counts)
        .for_each(|number| put_number(&mut data, number));
    put_number(&mut data, unit.constants.len() as u32);
    unit.constants.iter().try_for_each(|constant| put_constant(&mut data, constant))?;
    put_number(&mut data, unit.stack_size);
    put_number(&mut data, unit.code.len() as u32);
    for bytes in [&without_caches(&unit.code)[..], &unit.local_kinds, &unit.line_table, &unit.exception_table] {
        put_string(&mut data, bytes);
    }
    for names in [&unit.names, &unit.local_names] {
        put_number(&mut data, names.len() as u32);
        names.iter().for_each(|name| put_string(&mut data, name));
    }
    Ok(data)
}

/// The bytes from an instruction to the next. Its caches are zeros, and make up most of `co_code`.
fn stride(opcode: u8) -> usize {
    2 + 2 * Opcode::from_u8(opcode).map_or(0, Opcode::caches) as usize
}

fn without_caches(mut code: &[u8]) -> Vec<u8> {
    let mut instructions = Vec::new();
    while let [opcode, arg, ..] = *code {
        instructions.extend([opcode, arg]);
        code = &code[stride(opcode)..];
    }
    instructions
}

/// Spreads packed instructions over a buffer of the size of their `co_code`.
pub fn restore_caches(instructions: &[u8], code: &mut [u8]) {
    code.fill(0);
    let mut at = 0;
    for instruction in instructions.as_chunks::<2>().0 {
        code[at..][..2].copy_from_slice(instruction);
        at += stride(instruction[0]);
    }
}

fn put_constant(data: &mut Vec<u8>, constant: &Constant) -> Result<(), marshal::Error> {
    let (kind, bytes) = match constant {
        Constant::Code(inner) => (CODE, Some(pack_code(inner)?)),
        Constant::Str(text) => (if looks_like_name(text) { NAME } else { TEXT }, Some(text.to_vec())),
        Constant::None => (NONE, None),
        Constant::Int(value @ 0..0x1000_0000) => (ZERO + *value as u32, None),
        _ => (MARSHALLED, Some(marshal::dump(constant)?)),
    };
    put_number(data, kind);
    bytes.inspect(|bytes| put_string(data, bytes));
    Ok(())
}

#[derive(Clone, Copy, Default)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn number(&mut self) -> u32 {
        let (mut number, mut shift) = (0, 0);
        while let Some(&byte) = self.0.split_off_first() {
            number |= u32::from(byte & 0x7F) << shift;
            shift += 7;
            if byte < 0x80 {
                break;
            }
        }
        number
    }

    #[inline]
    pub fn string(&mut self) -> &'a [u8] {
        let length = self.number() as usize;
        self.0.split_off(..length).unwrap_or_default()
    }
}

#[derive(Clone, Copy)]
pub struct File<'a> {
    pub path: &'a [u8],
    /// Packed code, or nothing for a file that is not compiled in advance.
    pub code: &'a [u8],
    /// The contents in zlib's format, and their size when expanded.
    pub compressed: &'a [u8],
    pub size: u32,
}

impl File<'_> {
    /// Writes the contents to a buffer of their size.
    pub fn expand(&self, room: &mut [u8]) {
        _ = zlib_rs::decompress_slice(room, self.compressed, Default::default());
    }
}

pub fn compress(contents: &[u8]) -> Vec<u8> {
    let mut buffer = alloc::vec![0; zlib_rs::compress_bound(contents.len())];
    zlib_rs::compress_slice(&mut buffer, contents, zlib_rs::DeflateConfig::best_compression()).0.to_vec()
}

/// The folder that the files came from, an index sorted by path, the paths, all the code, and all the contents.
/// Like parts are together, in the order of `files`, so that start-up touches few pages.
pub fn pack_archive(origin: &[u8], files: &[File]) -> Vec<u8> {
    let (mut entries, mut parts) = (Vec::new(), [const { Vec::new() }; 3]);
    for file in files {
        let mut entry = Vec::new();
        for (part, bytes) in parts.iter_mut().zip([file.path, file.code, file.compressed]) {
            entry.extend([part.len(), bytes.len()].map(|number| (number as u32).to_le_bytes()).as_flattened());
            part.extend(bytes);
        }
        entry.extend(file.size.to_le_bytes());
        entries.push((file.path, entry));
    }
    entries.sort();
    let index: Vec<u8> = entries.into_iter().flat_map(|(_, entry)| entry).collect();
    let mut data = Vec::new();
    [origin, &index, &parts[0], &parts[1], &parts[2]].into_iter().for_each(|part| put_string(&mut data, part));
    data
}

#[derive(Clone, Copy)]
pub struct Archive<'a> {
    pub origin: &'a [u8],
    index: &'a [[u8; 28]],
    parts: [&'a [u8]; 3],
}

impl<'a> Archive<'a> {
    pub fn new(data: &'a [u8]) -> Archive<'a> {
        let mut reader = Reader(data);
        Archive {
            origin: reader.string(),
            index: reader.string().as_chunks().0,
            parts: core::array::from_fn(|_| reader.string()),
        }
    }

    /// One of the three parts of a file. The index has the offset and length of each, then the file's size.
    fn part(&self, entry: &[u8; 28], part: usize) -> &'a [u8] {
        let [offset, length] = [0, 1].map(|index| u32::from_le_bytes(entry.as_chunks().0[2 * part + index]) as usize);
        &self.parts[part][offset..][..length]
    }

    fn file(&self, entry: &[u8; 28]) -> File<'a> {
        let [path, code, compressed] = [0, 1, 2].map(|part| self.part(entry, part));
        File { path, code, compressed, size: u32::from_le_bytes(entry.as_chunks().0[6]) }
    }

    /// The files whose paths start with `prefix`, in order.
    pub fn under(self, prefix: &[u8]) -> impl Iterator<Item = File<'a>> {
        let first = self.index.partition_point(|entry| self.part(entry, 0) < prefix);
        self.index[first..]
            .iter()
            .map(move |entry| self.file(entry))
            .take_while(move |file| file.path.starts_with(prefix))
    }

    pub fn find(self, path: &[u8]) -> Option<File<'a>> {
        self.under(path).next().filter(|file| file.path == path)
    }
}
