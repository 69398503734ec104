//! Turns a file's bytes into the text that the lexer reads: the BOM, the coding line, and line endings.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;

use unicode_general_category::{GeneralCategory, get_general_category};

use super::{Error, ErrorKind, Result};
use crate::bytecode::Position;

/// Decodes bytes with the named codec, or says why it can't.
pub type Codec<'a> = &'a dyn Fn(&str, &[u8]) -> core::result::Result<String, String>;

fn error_on_line(line: usize, message: String) -> Box<Error> {
    let mut error = Error::new(ErrorKind::Syntax, message);
    error.at.line = line as i32;
    error
}

/// The encoding that a comment on one of the first two lines declares.
fn declared_encoding(bytes: &[u8]) -> Option<&str> {
    let mut rest = bytes;
    for _ in 0..2 {
        let end = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let line = rest[..end].trim_ascii_start();
        if line.first().is_some_and(|&byte| byte != b'#') {
            return None;
        }
        for index in memchr::memmem::find_iter(line, b"coding") {
            if let [b':' | b'=', tail @ ..] = &line[index + 6..] {
                let tail = tail.trim_ascii_start();
                let length =
                    tail.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)).count();
                if length > 0 {
                    return str::from_utf8(&tail[..length]).ok();
                }
            }
        }
        rest = rest.get(end + if rest[end..].starts_with(b"\r\n") { 2 } else { 1 }..)?;
    }
    None
}

fn normal_name(encoding: &str) -> &str {
    let lower = encoding.to_ascii_lowercase().replace('_', "-");
    let is = |name: &str| lower.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
    if is("utf-8") {
        "utf-8"
    } else if is("latin-1") || is("iso-8859-1") || is("iso-latin-1") {
        "iso-8859-1"
    } else {
        encoding
    }
}

/// `script` names the file when it is the program being run, whose errors are worded differently.
pub fn decode<'s>(bytes: &'s [u8], script: Option<&str>, codec: Codec) -> Result<Cow<'s, str>> {
    let stripped = bytes.strip_prefix(b"\xEF\xBB\xBF");
    let bytes = stripped.unwrap_or(bytes);
    let declared = declared_encoding(bytes).map(normal_name);
    match declared {
        None | Some("utf-8") => str::from_utf8(bytes)
            .map(Cow::Borrowed)
            .map_err(|error| invalid_utf8(bytes, error, script.filter(|_| declared.is_none() && stripped.is_none()))),
        Some(encoding) if stripped.is_some() => Err(error_on_line(0, format!("encoding problem: {encoding} with BOM"))),
        Some("iso-8859-1") => Ok(Cow::Owned(bytes.iter().map(|&byte| byte as char).collect())),
        Some(encoding) => codec(encoding, bytes).map(Cow::Owned).map_err(|reason| {
            error_on_line(0, if script.is_some() { format!("encoding problem: {encoding}") } else { reason })
        }),
    }
}

fn invalid_utf8(bytes: &[u8], error: core::str::Utf8Error, script: Option<&str>) -> Box<Error> {
    let offset = error.valid_up_to();
    let (byte, line) = (bytes[offset], memchr::memchr_iter(b'\n', &bytes[..offset]).count() + 1);
    if let Some(file) = script {
        let message = format!(
            "Non-UTF-8 code starting with '\\x{byte:02x}' in file {file} on line {line}, but no encoding declared; \
             see https://peps.python.org/pep-0263/ for details"
        );
        return Error::new(ErrorKind::Syntax, message);
    }
    let line_start = memchr::memrchr(b'\n', &bytes[..offset]).map_or(0, |newline| newline + 1);
    let before = &bytes[line_start..offset];
    let next_ends_token = bytes.get(offset + 1).is_none_or(|next| b"'\"\n".contains(next));
    let reason = match byte {
        0xC2..=0xF4 if next_ends_token => "unexpected end of data",
        0xC2..=0xF4 => "invalid continuation byte",
        _ => "invalid start byte",
    };
    let position = before.iter().rev().take_while(|byte| !b"'\"".contains(byte)).count();
    let message =
        format!("(unicode error) 'utf-8' codec can't decode byte 0x{byte:02x} in position {position}: {reason}");
    let mut error = error_on_line(line, message);
    let column = String::from_utf8_lossy(before).chars().count() as i32 + 1;
    error.at = Position { end_line: error.at.line, column, end_column: column + 1, ..error.at };
    error.text = Some(line_from(bytes, line_start));
    error
}

/// Makes every line end in `\n`, the last one too if `end_with_newline`.
pub fn normalize_newlines(text: &str, end_with_newline: bool) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text = Cow::Owned(text.replace("\r\n", "\n").replace('\r', "\n"));
    }
    if end_with_newline && !text.ends_with('\n') {
        text.to_mut().push('\n');
    }
    text
}

/// The line that starts at `start`, with its newline.
pub fn line_from(source: &[u8], start: usize) -> String {
    let rest = &source[start..];
    String::from_utf8_lossy(&rest[..memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1)]).into_owned()
}

/// The character with a name or an alias, in either case.
pub fn character_named(name: &str) -> Option<char> {
    /// The aliases of Unicode 15 that the crate's table lacks.
    const NEWEST: [(&str, char); 3] = [
        ("EM", '\u{19}'),
        ("ARABIC SMALL HIGH LIGATURE ALEF WITH YEH BARREE", '\u{616}'),
        ("SUNDANESE LETTER ARCHAIC I", '\u{1BBD}'),
    ];
    let newest = || NEWEST.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(name)).map(|&(_, character)| character);
    unicode_names2::character(name).or_else(newest)
}

/// Whether `repr` shows a character as it is.
pub fn is_printable(character: char) -> bool {
    use GeneralCategory::*;
    character == ' '
        || !matches!(
            get_general_category(character),
            Control
                | Format
                | Surrogate
                | PrivateUse
                | Unassigned
                | LineSeparator
                | ParagraphSeparator
                | SpaceSeparator
        )
}

pub fn reject_nulls(bytes: &[u8], script: bool) -> Result {
    let Some(offset) = memchr::memchr(0, bytes) else { return Ok(()) };
    if !script {
        return Err(Error::new(ErrorKind::Syntax, "source code string cannot contain null bytes"));
    }
    let before = &bytes[..offset];
    let mut error =
        error_on_line(memchr::memchr_iter(b'\n', before).count() + 1, "source code cannot contain null bytes".into());
    error.at = Position { end_line: error.at.line, column: 0, end_column: 0, ..error.at };
    error.text = Some(line_from(before, memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1)));
    Err(error)
}
