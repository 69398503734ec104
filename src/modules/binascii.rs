//! `binascii`: binary data to and from printable ASCII, and checksums.

use crate::object::prelude::*;
use crate::rt::room::Room;
use crate::rt::simd::{base64, checksums};
use crate::types::bytes::{HEX_DIGITS, hex, read_hex, write_hex};
use crate::types::codecs::utf7::BASE64;

pub static DEF: ModuleDef = ModuleDef {
    name: "binascii",
    doc: "Convert between binary data and ASCII.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |vm, module| {
        module.add(vm, "Error", error_class(vm))?;
        module.add(vm, "Incomplete", Type::create(vm, "binascii.Incomplete", &[&exc::Exception], ""))
    },
};

fn error_class(vm: &Vm) -> PyResult<&'static Type> {
    static CLASS: Lazy<Type> = Lazy::new();
    CLASS.get_or_try(|| Type::create(vm, "binascii.Error", &[&exc::ValueError], ""))
}

#[cold]
fn fail<T>(vm: &Vm, message: &str) -> PyResult<T> {
    Err(vm.error(error_class(vm)?, format_args!("{message}")))
}

/// A bytes-like object, or a string of ASCII.
struct Ascii(Buffer);

impl FromValue<'_> for Ascii {
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Ascii> {
        match value.downcast::<Str>() {
            Some(text) if text.is_ascii() => Ok(Ascii(Buffer::of_text(text))),
            Some(_) => raise!(vm, ValueError, "string argument should contain only ASCII characters"),
            None => vm.buffer(value).map(Ascii).map_err(|_| {
                error!(vm, TypeError, "argument should be bytes, buffer or ASCII string, not '{}'", value.type_name())
            }),
        }
    }
}

const INVALID: u8 = 0xff;

/// The value of each byte as a digit of an alphabet.
const fn values_of(alphabet: &[u8]) -> [u8; 256] {
    let (mut values, mut index) = ([INVALID; 256], 0);
    while index < alphabet.len() {
        values[alphabet[index] as usize] = index as u8;
        index += 1;
    }
    values
}

static SEXTETS: [u8; 256] = values_of(BASE64);

#[inline(always)]
fn to_sextets([a, b, c]: [u8; 3]) -> [u8; 4] {
    let bits = u32::from_be_bytes([0, a, b, c]);
    [18, 12, 6, 0].map(|shift| (bits >> shift & 63) as u8)
}

#[inline(always)]
fn from_sextets(sextets: [u8; 4]) -> [u8; 3] {
    let [_, bytes @ ..] = sextets.iter().fold(0, |bits, &sextet| bits << 6 | u32::from(sextet)).to_be_bytes();
    bytes
}

fn padded(chunk: &[u8]) -> [u8; 3] {
    core::array::from_fn(|index| chunk.get(index).copied().unwrap_or(0))
}

fn hex_pair(high: u8, low: u8) -> Option<u8> {
    let mut byte = [0];
    read_hex(&mut byte, &[high, low]).then_some(byte[0])
}

fn decode_base64(vm: &Vm, mut rest: &[u8], strict: bool) -> PyResult<Vec<u8>> {
    if strict && rest.starts_with(b"=") {
        return fail(vm, "Leading padding not allowed");
    }
    let (mut out, mut quad, mut filled, mut pads) = (try_vec(vm, rest.len() / 4 * 3 + 8)?, [0; 4], 0, 0);
    loop {
        if (filled, pads) == (0, 0) {
            out.write_spare(|room| rest.split_off(..base64::decode(rest, room)).map_or(0, |read| read.len() / 4 * 3));
        }
        while let (0, 0, Some((digits, later))) = (filled, pads, rest.split_first_chunk()) {
            let sextets = digits.map(|digit| SEXTETS[usize::from(digit)]);
            if u32::from_ne_bytes(sextets) & 0x8080_8080 != 0 {
                break;
            }
            out.extend_from_slice(&from_sextets(sextets));
            rest = later;
        }
        match rest.split_off_first().map(|&digit| (digit, SEXTETS[usize::from(digit)])) {
            None => break,
            Some((b'=', _)) if strict && filled == 0 => return fail(vm, "Excess padding not allowed"),
            Some((b'=', _)) if filled >= 2 && filled + pads == 3 => {
                out.extend_from_slice(&from_sextets(quad)[..filled - 1]);
                return if strict && !rest.is_empty() { fail(vm, "Excess data after padding") } else { Ok(out) };
            }
            Some((b'=', _)) => pads += 1,
            Some((_, INVALID)) if strict => return fail(vm, "Only base64 data is allowed"),
            Some((_, INVALID)) => {}
            Some(_) if strict && pads > 0 => return fail(vm, "Discontinuous padding not allowed"),
            Some((_, sextet)) => {
                (quad[filled], filled, pads) = (sextet, (filled + 1) % 4, 0);
                out.extend_from_slice(&from_sextets(quad)[..if filled == 0 { 3 } else { 0 }]);
            }
        }
    }
    match (filled, out.len() / 3 * 4 + 1) {
        (0, _) => Ok(out),
        (1, count) => fail(
            vm,
            &format!(
                "Invalid base64-encoded string: number of data characters ({count}) cannot be 1 more than a multiple of 4"
            ),
        ),
        _ => fail(vm, "Incorrect padding"),
    }
}

fn encode_quoted(vm: &Vm, data: &[u8], quote_tabs: bool, is_text: bool, is_header: bool) -> PyResult<Vec<u8>> {
    const WIDTH: usize = 76;
    let has_crlf = memchr::memchr(b'\n', data).is_some_and(|at| data[..at].ends_with(b"\r"));
    let newline = &b"\r\n"[usize::from(!has_crlf)..];
    let escape = |byte: u8| {
        [b'=', HEX_DIGITS[usize::from(byte >> 4)], HEX_DIGITS[usize::from(byte & 15)]].map(|b| b.to_ascii_uppercase())
    };
    let (mut out, mut column) = (try_vec::<u8>(vm, data.len() * 5)?, 0);
    for (at, &byte) in data.iter().enumerate() {
        let next = data.get(at + 1).copied();
        let must_escape = match byte {
            b'\r' if is_text && next == Some(b'\n') => continue,
            b'\n' if is_text => {
                let trailing = out.pop_if(|last| matches!(last, b' ' | b'\t'));
                out.extend(trailing.into_iter().flat_map(escape).chain(newline.iter().copied()));
                column = 0;
                continue;
            }
            b'\r' | b'\n' => !is_text,
            b' ' | b'\t' => quote_tabs || next.is_none(),
            b'.' => column == 0 && matches!(next, None | Some(b'\n' | b'\r' | 0)),
            b'_' => is_header,
            _ => byte == b'=' || !byte.is_ascii_graphic(),
        };
        let size = if must_escape { 3 } else { 1 };
        if column + size >= WIDTH && (must_escape || next.is_some_and(|next| next != b'\n')) {
            out.extend(b"=".iter().chain(newline));
            column = 0;
        }
        column += size;
        if must_escape {
            out.extend(escape(byte))
        } else {
            out.push(if is_header && byte == b' ' { b'_' } else { byte })
        }
    }
    Ok(out)
}

/// The first 32 bits of an integer of any size.
pub struct Checksum(pub u32);

impl FromValue<'_> for Checksum {
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Checksum> {
        let mut bytes = [0; 4];
        vm.index(value)?.int_view().unwrap_or_default().big().write_bytes(&mut bytes, true);
        Ok(Checksum(u32::from_le_bytes(bytes)))
    }
}

functions! { FUNCTIONS:
    /// Encode data as a line of base64.
    #[signature = "($module, data, /, *, newline=True)"]
    fn b2a_base64(vm: &Vm, data: Buffer, newline: Option<bool>) -> PyResult<Ref<Bytes>> {
        let encode = |triple| to_sextets(triple).map(|sextet| BASE64[usize::from(sextet)]);
        Bytes::build(vm, data.len().div_ceil(3) * 4 + usize::from(newline != Some(false)), |out| {
            let done = base64::encode(&data, out);
            let ((quads, ending), (triples, rest)) = (out[done / 3 * 4..].as_chunks_mut(), data[done..].as_chunks());
            quads.iter_mut().zip(triples).for_each(|(quad, &triple)| *quad = encode(triple));
            if let Some(last) = quads.get_mut(triples.len()) {
                *last = encode(padded(rest));
                last[rest.len() + 1..].fill(b'=');
            }
            ending.fill(b'\n');
        })
    }

    /// Decode base64. Unless strict_mode is true, other characters are skipped.
    #[signature = "($module, data, /, *, strict_mode=False)"]
    fn a2b_base64(vm: &Vm, data: Ascii, strict: Option<bool>) -> PyResult<Vec<u8>> {
        decode_base64(vm, &data.0, strict == Some(true))
    }

    /// Return two hexadecimal digits for each byte, with sep between groups of bytes_per_sep.
    #[signature = "($module, /, data, sep=..., bytes_per_sep=1)"]
    fn b2a_hex(vm: &Vm, data: Buffer, separator: Option<&Value>, group: Option<i32>) -> PyResult<Ref<Bytes>> {
        match separator {
            None => Bytes::build(vm, 2 * data.len(), |out| write_hex(out, &data)),
            _ => vm.encode(&*hex(vm, &data, separator, group)?, "latin-1", None),
        }
    }

    /// Return two hexadecimal digits for each byte, with sep between groups of bytes_per_sep.
    #[signature = "($module, /, data, sep=..., bytes_per_sep=1)"]
    fn hexlify(vm: &Vm, data: Buffer, separator: Option<&Value>, group: Option<i32>) -> PyResult<Ref<Bytes>> {
        b2a_hex(vm, data, separator, group)
    }

    /// Decode pairs of hexadecimal digits.
    #[signature = "($module, hexstr, /)"]
    fn a2b_hex(vm: &Vm, digits: Ascii) -> PyResult<Ref<Bytes>> {
        let ((pairs, []), mut is_valid) = (digits.0.as_chunks::<2>(), true) else { return fail(vm, "Odd-length string") };
        let bytes = Bytes::build(vm, pairs.len(), |out| is_valid = read_hex(out, &digits.0));
        if is_valid { bytes } else { fail(vm, "Non-hexadecimal digit found") }
    }

    /// Decode pairs of hexadecimal digits.
    #[signature = "($module, hexstr, /)"]
    fn unhexlify(vm: &Vm, digits: Ascii) -> PyResult<Ref<Bytes>> {
        a2b_hex(vm, digits)
    }

    /// Encode up to 45 bytes as a uuencoded line.
    #[signature = "($module, data, /, *, backtick=False)"]
    fn b2a_uu(vm: &Vm, data: Buffer, backtick: Option<bool>) -> PyResult<Vec<u8>> {
        if data.len() > 45 {
            return fail(vm, "At most 45 bytes at once");
        }
        let sextets = [data.len() as u8].into_iter().chain(data.chunks(3).map(padded).flat_map(to_sextets));
        Ok(sextets.map(|sextet| if sextet == 0 && backtick == Some(true) { b'`' } else { b' ' + sextet }).chain(*b"\n").collect())
    }

    /// Decode a uuencoded line.
    #[signature = "($module, data, /)"]
    fn a2b_uu(vm: &Vm, data: Ascii) -> PyResult<Vec<u8>> {
        let (&first, rest) = data.0.split_first().unwrap_or((&0, &[]));
        let len = usize::from(first.wrapping_sub(b' ') & 63);
        let (digits, trailing) = rest.split_at((len * 4).div_ceil(3).min(rest.len()));
        if !digits.iter().all(|digit| matches!(digit, b' '..=b'`' | b'\n' | b'\r')) {
            return fail(vm, "Illegal char");
        }
        if !trailing.iter().all(|byte| b" `\n\r".contains(byte)) {
            return fail(vm, "Trailing garbage");
        }
        let sextet = |at: usize| digits.get(at).map_or(0, |digit| digit.saturating_sub(b' ') & 63);
        Ok((0..).flat_map(|quad| from_sextets([0, 1, 2, 3].map(|index| sextet(4 * quad + index)))).take(len).collect())
    }

    /// Encode data as quoted-printable.
    #[signature = "($module, /, data, quotetabs=False, istext=True, header=False)"]
    fn b2a_qp(vm: &Vm, data: Buffer, tabs: Option<bool>, is_text: Option<bool>, header: Option<bool>) -> PyResult<Vec<u8>> {
        encode_quoted(vm, &data, tabs == Some(true), is_text != Some(false), header == Some(true))
    }

    /// Decode quoted-printable data.
    #[signature = "($module, /, data, header=False)"]
    fn a2b_qp(vm: &Vm, data: Ascii, header: Option<bool>) -> PyResult<Vec<u8>> {
        let (mut out, mut rest) = (try_vec(vm, data.0.len())?, &*data.0);
        loop {
            let (byte, size) = match *rest {
                [] | [b'='] => return Ok(out),
                [b'=', b'\n' | b'\r', ..] => (None, memchr::memchr(b'\n', rest).map_or(rest.len(), |at| at + 1)),
                [b'=', b'=', ..] => (Some(b'='), 2),
                [b'=', high, low, ..] if let Some(byte) = hex_pair(high, low) => (Some(byte), 3),
                [b'_', ..] if header == Some(true) => (Some(b' '), 1),
                [byte, ..] => (Some(byte), 1),
            };
            out.extend(byte);
            rest = &rest[size..];
        }
    }

    /// Return the CRC-CCITT of data, going on from crc.
    #[signature = "($module, data, crc, /)"]
    fn crc_hqx(_vm: &Vm, data: Buffer, crc: Checksum) -> u16 {
        data.iter().fold(crc.0 as u16, |crc, &byte| {
            let top = crc >> 8 ^ u16::from(byte);
            let top = top ^ top >> 4;
            crc << 8 ^ top << 12 ^ top << 5 ^ top
        })
    }

    /// Return the CRC-32 of data, going on from crc.
    #[signature = "($module, data, crc=0, /)"]
    pub fn crc32(_vm: &Vm, data: Buffer, crc: Option<Checksum>) -> u32 {
        checksums::crc32(crc.map_or(0, |crc| crc.0), &data)
    }
}
