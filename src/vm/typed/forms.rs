//! Which instances of the typed handlers exist. The numbers are operators, and the modes of `machine::from` and
//! `machine::to`. Frequent operators have an instance for each pair of modes; the others take what is simplest.

use super::machine::{from, to};
use super::tree::{ADD, Class, MULTIPLY, SUBTRACT};
use super::{access, control, numbers, wide};
use crate::vm::dispatch::Handler;
use crate::vm::fast::items::sequence;

const DIVIDE: u8 = crate::bytecode::BinaryOp::TrueDivide as u8;

/// The last modes that an operator's left and right operands may have.
pub fn operand_limits(class: Class, operator: u8) -> (u8, u8) {
    match (class, operator) {
        (Class::Float, ADD | SUBTRACT | MULTIPLY | DIVIDE) => (from::SPECIAL, from::SPECIAL),
        (Class::Int, ADD | SUBTRACT) => (from::COMBINED, from::ITEM),
        (Class::Int, _) => (from::ITEM, from::STACK),
        _ => (from::STACK, from::STACK),
    }
}

pub fn binary(class: Class, operator: u8, left: u8, right: u8, to: u8) -> Option<Handler> {
    use numbers::{float_binary, int_binary};
    // An update such as `point.x += dx` reads and writes one place.
    let updates = matches!(to, to::ATTRIBUTE | to::ITEM) && left == to;
    Some(match (class, operator) {
        (Class::Int, _) if updates && to == to::ITEM => {
            select!(int_binary[], (operator) in 0 10, (left) in 3, (right) in 0 1, (to) in 3)
        }
        (Class::Int, _) if updates => select!(int_binary[], (operator) in 0 10, (left) in 2, (right) in 0 1, (to) in 2),
        (Class::Int, ADD | SUBTRACT) => {
            select!(int_binary[], (operator) in 0 10, (left) in 0 1 2 3 4, (right) in 0 1 2 3, (to) in 0 1)
        }
        (Class::Int, _) => {
            select!(int_binary[], (operator) in 1 2 3 5 6 7 8 9 12 13 14, (left) in 0 1 2 3, (right) in 0 1, (to) in 0 1)
        }
        _ if updates && to == to::ITEM => {
            select!(float_binary[], (operator) in 0 5 10, (left) in 3, (right) in 0 1 4, (to) in 3)
        }
        _ if updates => select!(float_binary[], (operator) in 0 5 10, (left) in 2, (right) in 0 1 4, (to) in 2),
        (_, ADD | SUBTRACT | MULTIPLY | DIVIDE) => {
            select!(float_binary[], (operator) in 0 5 10 11, (left) in 0 1 2 3 4 5, (right) in 0 1 2 3 4 5, (to) in 0 1)
        }
        _ => select!(float_binary[], (operator) in 2 6 8 13 14, (left) in 0 1, (right) in 0 1, (to) in 0 1),
    })
}

pub fn wide_binary(operator: u8, left: u8, right: u8, to: u8) -> Option<Handler> {
    use wide::wide_binary;
    Some(match left {
        from::COMBINED => {
            select!(wide_binary[], (operator) in 0 1 2 3 5 6 7 9 10 12 13 14 15, (left) in 4, (right) in 0 1 2, (to) in 0 1)
        }
        from::STACK => {
            select!(wide_binary[], (operator) in 0 1 2 3 5 6 7 9 10 12 13 14 15, (left) in 1, (right) in 0 2 5, (to) in 0 1)
        }
        _ => {
            select!(wide_binary[], (operator) in 0 1 2 3 5 6 7 9 10 12 13 14 15, (left) in 0 2, (right) in 0 1 2, (to) in 0 1)
        }
    })
}

/// Moves a value without changing it.
pub fn transfer(class: Class, from: u8, to: u8) -> Option<Handler> {
    use {access::move_word, numbers::float_unary, numbers::int_unary, wide::move_wide};
    Some(match class {
        Class::Word => select!(move_word[], (from) in 0 1 2 3, (to) in 0 1 2 3 4 5 6 7),
        Class::Int => select!(int_unary[0], (from) in 1, (to) in 1 2 3 4 5),
        Class::Float => select!(float_unary[0], (from) in 1, (to) in 1 2 3 4 5),
        Class::Wide => select!(move_wide[], (from) in 1, (to) in 1 2 3 6),
    })
}

pub fn float_unary(function: u8, from: u8, to: u8) -> Option<Handler> {
    use numbers::float_unary;
    Some(match function {
        numbers::function::SAME => select!(float_unary[0], (from) in 5, (to) in 0 1),
        _ => select!(float_unary[], (function) in 1 2 3 4 5, (from) in 0 1, (to) in 0 1),
    })
}

pub fn int_abs(from: u8, to: u8) -> Option<Handler> {
    use numbers::int_unary;
    Some(select!(int_unary[1], (from) in 0 1, (to) in 0 1))
}

pub fn to_float(is_raw: bool) -> Handler {
    if is_raw { numbers::to_float::<true> } else { numbers::to_float::<false> }
}

pub fn to_wide(is_raw: bool) -> Handler {
    if is_raw { wide::to_wide::<true> } else { wide::to_wide::<false> }
}

pub fn attribute(object: u8, to: u8) -> Option<Handler> {
    use access::attribute;
    Some(select!(attribute[], (object) in 0 1 2 3, (to) in 0 1 4 6 7))
}

pub fn item(kind: u8, container: u8, index: u8, to: u8) -> Option<Handler> {
    use access::item;
    Some(match kind {
        sequence::LIST => select!(item[1], (container) in 0 1 2 3, (index) in 0 1 4, (to) in 0 1 4 6 7),
        sequence::TUPLE => select!(item[2], (container) in 0 1 2, (index) in 0 1 4, (to) in 0 1 6 7),
        sequence::ASCII => select!(item[3], (container) in 0 1 2, (index) in 0 1 4, (to) in 0 1),
        _ => select!(item[], (kind) in 4 5, (container) in 0 1 2, (index) in 0 1 4, (to) in 0 1 6),
    })
}

pub fn cell(to: u8) -> Option<Handler> {
    use access::cell;
    Some(select!(cell[], (to) in 0 1 6 7))
}

pub fn of_module(to: u8) -> Option<Handler> {
    use access::of_module;
    Some(select!(of_module[], (to) in 0 1 6 7))
}

pub fn length(from: u8, to: u8) -> Option<Handler> {
    use access::length;
    Some(select!(length[], (from) in 0 1 2 3, (to) in 0 1))
}

/// The last modes that the operands of `comparison` may have.
pub fn comparison_limits(class: Class) -> (u8, u8) {
    if class == Class::Int { (from::SPECIAL, from::ITEM) } else { (from::SPECIAL, from::STACK) }
}

pub fn comparison(class: Class, operator: u8, left: u8, right: u8) -> Option<Handler> {
    use {numbers::jump_if_floats, numbers::jump_if_ints, wide::jump_if_wide};
    Some(match class {
        Class::Int => select!(jump_if_ints[], (operator) in 0 1 2 3 4 5, (left) in 0 1 2 3 4 5, (right) in 0 1 2 3),
        Class::Float => select!(jump_if_floats[], (operator) in 0 1 2 3 4 5, (left) in 0 1 2 3 4 5, (right) in 0 1),
        _ => select!(jump_if_wide[], (operator) in 0 1 2 3 4 5, (left) in 0 1 2, (right) in 0 1 2 5),
    })
}

pub fn test(test: u8, is_negated: bool, left: u8, right: u8) -> Option<Handler> {
    use control::jump_if;
    Some(match test {
        control::test::TRUE => select!(jump_if[0], is_negated, (left) in 0 1 2 3, (right) in 0),
        _ => select!(jump_if[], (test) in 1 2, is_negated, (left) in 0 1 2 3, (right) in 0 1),
    })
}

pub fn next_item(kind: u8) -> Option<Handler> {
    use control::next_item;
    Some(select!(next_item[], (kind) in 1 2 3 4))
}

/// `receiver` is the mode of a method's receiver.
pub fn call(count: usize, receiver: Option<u8>) -> Option<Handler> {
    use control::{call_function, call_method};
    Some(match receiver {
        Some(receiver) => select!(call_method[], (count) in 0 1 2 3 4 5 6, (receiver) in 0 1 2),
        None => select!(call_function[], (count) in 0 1 2 3 4 5 6 7),
    })
}
