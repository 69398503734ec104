//! Writes constants as `repr` would.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::source::is_printable;
use crate::bytecode::{Constant, code_points};

pub fn repr(constant: &Constant) -> String {
    let list = |items: &[Constant]| items.iter().map(repr).collect::<Vec<_>>().join(", ");
    match constant {
        Constant::None => "None".into(),
        Constant::Ellipsis => "Ellipsis".into(),
        Constant::Bool(value) => if *value { "True" } else { "False" }.into(),
        Constant::Int(value) => value.to_string(),
        Constant::BigInt(value) => value.to_string(),
        Constant::Float(value) => float(*value),
        Constant::Complex(real, imaginary) => {
            let part = |value: f64| String::from(float(value).trim_end_matches(".0"));
            let sign = if imaginary.is_sign_negative() && !imaginary.is_nan() { "" } else { "+" };
            if real.to_bits() == 0 {
                part(*imaginary) + "j"
            } else {
                format!("({}{sign}{}j)", part(*real), part(*imaginary))
            }
        }
        Constant::Str(text) => quoted(text, code_points(text), is_printable),
        Constant::Bytes(bytes) => {
            format!("b{}", quoted(bytes, bytes.iter().map(|&byte| byte.into()), |byte| matches!(byte, ' '..='~')))
        }
        Constant::Tuple(items) => format!("({}{})", list(items), if items.len() == 1 { "," } else { "" }),
        Constant::FrozenSet(items) if items.is_empty() => "frozenset()".into(),
        Constant::FrozenSet(items) => format!("frozenset({{{}}})", list(items)),
        Constant::Code(code) => {
            let (name, file) = (String::from_utf8_lossy(&code.name), String::from_utf8_lossy(&code.filename));
            format!("<code object {name} at {:p}, file \"{file}\", line {}>", *code, code.first_line)
        }
    }
}

fn float(value: f64) -> String {
    let scientific = format!("{value:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        None => scientific.to_lowercase(),
        Some((_, -4..16)) => format!("{value:?}"),
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
    }
}

fn quoted(bytes: &[u8], points: impl Iterator<Item = u32>, printable: fn(char) -> bool) -> String {
    let quote = if bytes.contains(&b'\'') && !bytes.contains(&b'"') { '"' } else { '\'' };
    let mut text = String::from(quote);
    for point in points {
        match char::from_u32(point) {
            Some(character) if character == quote || character == '\\' => text.extend(['\\', character]),
            Some(character @ ('\n' | '\r' | '\t')) => text.extend(character.escape_default()),
            Some(character) if printable(character) => text.push(character),
            _ if point < 0x100 => text += &format!("\\x{point:02x}"),
            _ if point < 0x1_0000 => text += &format!("\\u{point:04x}"),
            _ => text += &format!("\\U{point:08x}"),
        }
    }
    text.push(quote);
    text
}
