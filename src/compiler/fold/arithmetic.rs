//! Python's operators on constants. `None` leaves the operation to run time: it fails, or its result is too large.

use alloc::rc::Rc;
use alloc::vec::Vec;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};

use crate::bytecode::{Constant, code_points, push_code_point};
use crate::compiler::ast::{Operator, UnaryOperator};

const MAX_BITS: u64 = 128;
const MAX_ITEMS: usize = 256;
const MAX_NESTED_ITEMS: usize = 1024;
const MAX_TEXT: usize = 4096;

fn integer(value: &Constant) -> Option<BigInt> {
    match value {
        Constant::Bool(value) => Some(u8::from(*value).into()),
        Constant::Int(value) => Some((*value).into()),
        Constant::BigInt(value) => Some((**value).clone()),
        _ => None,
    }
}

fn real(value: &Constant) -> Option<f64> {
    match value {
        Constant::Float(value) => Some(*value),
        _ => integer(value)?.to_f64().filter(|value| value.is_finite()),
    }
}

fn complex(value: &Constant) -> Option<(f64, f64)> {
    if let Constant::Complex(real, imaginary) = value { Some((*real, *imaginary)) } else { Some((real(value)?, 0.0)) }
}

pub fn unary(op: UnaryOperator, operand: &Constant) -> Option<Constant> {
    Some(match (op, operand) {
        (UnaryOperator::Not, _) => Constant::Bool(!operand.is_true()),
        (UnaryOperator::UAdd, Constant::Float(_) | Constant::Complex(..)) => operand.clone(),
        (UnaryOperator::USub, Constant::Float(value)) => Constant::Float(-value),
        (UnaryOperator::USub, Constant::Complex(real, imaginary)) => Constant::Complex(-real, -imaginary),
        // `~True` has a warning to give.
        (UnaryOperator::Invert, Constant::Bool(_)) => return None,
        (UnaryOperator::UAdd, _) => Constant::from_big(integer(operand)?),
        (UnaryOperator::USub, _) => Constant::from_big(-integer(operand)?),
        (UnaryOperator::Invert, _) => Constant::from_big(!integer(operand)?),
    })
}

pub fn binary(left: &Constant, op: Operator, right: &Constant) -> Option<Constant> {
    use Constant::{Bool, Bytes, Complex, Str, Tuple};
    match (left, op, right) {
        (Bool(a), Operator::BitAnd, Bool(b)) => Some(Bool(a & b)),
        (Bool(a), Operator::BitOr, Bool(b)) => Some(Bool(a | b)),
        (Bool(a), Operator::BitXor, Bool(b)) => Some(Bool(a ^ b)),
        (Str(a), Operator::Add, Str(b)) => Some(Str([&a[..], b].concat().into())),
        (Bytes(a), Operator::Add, Bytes(b)) => Some(Bytes([&a[..], b].concat().into())),
        (Tuple(a), Operator::Add, Tuple(b)) => Some(Tuple([&a[..], b].concat().into())),
        (sequence @ (Str(_) | Bytes(_) | Tuple(_)), Operator::Mult, count)
        | (count, Operator::Mult, sequence @ (Str(_) | Bytes(_) | Tuple(_))) => {
            repeat(sequence, integer(count)?.to_i64()?)
        }
        (Complex(..), ..) | (.., Complex(..)) => on_complex(complex(left)?, op, complex(right)?),
        _ => match integer(left).zip(integer(right)) {
            Some((a, b)) => on_integers(a, op, b),
            None => on_floats(real(left)?, op, real(right)?),
        },
    }
}

fn nested_items(value: &Constant) -> usize {
    match value {
        Constant::Tuple(items) => items.len() + items.iter().map(nested_items).sum::<usize>(),
        _ => 0,
    }
}

fn repeat(sequence: &Constant, count: i64) -> Option<Constant> {
    fn repeated<T: Clone>(items: &[T], count: usize) -> Rc<[T]> {
        items.iter().cycle().take(items.len() * count).cloned().collect()
    }
    if !sequence.is_true() {
        return Some(sequence.clone());
    }
    let count = usize::try_from(count).ok()?;
    match sequence {
        Constant::Str(text) if count <= MAX_TEXT / code_points(text).count() => {
            Some(Constant::Str(repeated(text, count)))
        }
        Constant::Bytes(bytes) if count <= MAX_TEXT / bytes.len() => Some(Constant::Bytes(repeated(bytes, count))),
        Constant::Tuple(items)
            if count <= MAX_ITEMS / items.len() && nested_items(sequence) * count <= MAX_NESTED_ITEMS =>
        {
            Some(Constant::Tuple(repeated(items, count)))
        }
        _ => None,
    }
}

fn on_integers(a: BigInt, op: Operator, b: BigInt) -> Option<Constant> {
    let trivial = a.is_zero() || b.is_zero();
    Some(Constant::from_big(match op {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::BitAnd => a & b,
        Operator::BitOr => a | b,
        Operator::BitXor => a ^ b,
        Operator::Mult if trivial || a.bits() + b.bits() <= MAX_BITS => a * b,
        Operator::FloorDiv if !b.is_zero() => a.div_floor(&b),
        Operator::Mod if !b.is_zero() => a.mod_floor(&b),
        // Floats hold these exactly, so their quotient is correctly rounded.
        Operator::Div
            if [&a, &b].iter().all(|n| n.bits() - n.trailing_zeros().unwrap_or(0) <= 53 && n.bits() < 500) =>
        {
            return on_floats(a.to_f64()?, op, b.to_f64()?);
        }
        Operator::Pow if b.is_negative() && a.bits() < 1024 => return on_floats(a.to_f64()?, op, b.to_f64()?),
        Operator::Pow if trivial || a.bits() <= MAX_BITS / b.to_u64()? => a.pow(b.to_u32()?),
        Operator::LShift if trivial || a.bits() + u64::from(b.to_u32()?) <= MAX_BITS => a << b.to_u32()?,
        Operator::RShift => a >> b.to_u32()?,
        _ => return None,
    }))
}

fn on_floats(a: f64, op: Operator, b: f64) -> Option<Constant> {
    let remainder = || match a % b {
        0.0 => 0f64.copysign(b),
        rest if (rest < 0.0) != (b < 0.0) => rest + b,
        rest => rest,
    };
    Some(Constant::Float(match op {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mult => a * b,
        Operator::Div if b != 0.0 => a / b,
        Operator::Mod if b != 0.0 => remainder(),
        Operator::FloorDiv if b != 0.0 && (a / b).abs() < 1e15 => fpmath::round((a - remainder()) / b).copysign(a / b),
        Operator::Pow if a.is_finite() && b.is_finite() => Some(fpmath::pow(a, b)).filter(|power| power.is_finite())?,
        _ => return None,
    }))
}

fn on_complex((a, b): (f64, f64), op: Operator, (c, d): (f64, f64)) -> Option<Constant> {
    match op {
        Operator::Add => Some(Constant::Complex(a + c, b + d)),
        Operator::Sub => Some(Constant::Complex(a - c, b - d)),
        Operator::Mult => Some(Constant::Complex(a * c - b * d, a * d + b * c)),
        Operator::Div if c != 0.0 && c.abs() >= d.abs() => {
            let (ratio, scale) = (d / c, c + d * (d / c));
            Some(Constant::Complex((a + b * ratio) / scale, (b - a * ratio) / scale))
        }
        Operator::Div if d.abs() > c.abs() => {
            let (ratio, scale) = (c / d, c * (c / d) + d);
            Some(Constant::Complex((a * ratio + b) / scale, (b * ratio - a) / scale))
        }
        _ => None,
    }
}

pub fn item(sequence: &Constant, index: &Constant) -> Option<Constant> {
    fn at<T: Clone>(items: &[T], index: isize) -> Option<T> {
        items.get(if index < 0 { items.len().checked_add_signed(index)? } else { index as usize }).cloned()
    }
    let index = integer(index)?.to_isize()?;
    match sequence {
        Constant::Tuple(items) => at(items, index),
        Constant::Bytes(bytes) => Some(Constant::Int(at(bytes, index)?.into())),
        Constant::Str(text) => {
            let mut character = Vec::new();
            push_code_point(&mut character, at(&code_points(text).collect::<Vec<_>>(), index)?);
            Some(Constant::Str(character.into()))
        }
        _ => None,
    }
}

/// One constant for all those that Python finds equal, such as `1`, `1.0` and `True`.
pub fn canonical(value: &Constant) -> Constant {
    match *value {
        Constant::Bool(value) => Constant::Int(value.into()),
        Constant::Float(real) | Constant::Complex(real, 0.0) => {
            BigInt::from_f64(real).filter(|_| real % 1.0 == 0.0).map_or(Constant::Float(real), Constant::from_big)
        }
        Constant::Complex(real, imaginary) => Constant::Complex(real + 0.0, imaginary),
        _ => value.clone(),
    }
}
