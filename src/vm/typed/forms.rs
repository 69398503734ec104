//! Which instances of the typed handlers exist. Frequent operators have one for most pairs of operand modes, and the
//! others take what is simplest. Whatever has no instance here goes by way of the stack.

use super::access::{self, attribute as attribute_of, cell as in_cell, expect, item as item_of, move_word};
use super::control::{call as call_known, call_builtin, call_method, compare, jump_if, test::*};
use super::machine::via::*;
use super::numbers::{self, float_binary, float_unary, function::*, int_binary, int_unary, operator::*};
use super::tree::Class;
use super::wide::{self, move_wide, wide_binary};
use crate::vm::dispatch::Handler;
use crate::vm::fast::items::sequence::{ARRAY, ASCII, BYTEARRAY, BYTES, LIST, TUPLE};

fn on_ints(op: u8, left: u8, right: u8, to: u8) -> Option<Handler> {
    Some(match (op, left, to) {
        (ADD | SUBTRACT, _, LEFT) => {
            select!(int_binary[], (op) in [ADD SUBTRACT], (left) in [PLACE ATTRIBUTE ITEM], (right) in [PLACE STACK IMMEDIATE ATTRIBUTE ITEM], (to) in [LEFT])
        }
        (_, _, LEFT) => {
            select!(int_binary[], (op) in [MULTIPLY AND OR XOR FLOOR_DIVIDE SHIFT_LEFT SHIFT_RIGHT], (left) in [PLACE ATTRIBUTE ITEM], (right) in [PLACE STACK IMMEDIATE], (to) in [LEFT])
        }
        (_, _, ITEM) => {
            select!(int_binary[], (op) in [ADD SUBTRACT], (left) in [PLACE STACK ITEM], (right) in [PLACE STACK IMMEDIATE], (to) in [ITEM])
        }
        (_, IMMEDIATE, _) => {
            select!(int_binary[], (op) in [SUBTRACT SHIFT_LEFT], (left) in [IMMEDIATE], (right) in [PLACE STACK], (to) in [STACK PLACE])
        }
        (ADD | SUBTRACT, ..) => {
            select!(int_binary[], (op) in [ADD SUBTRACT], (left) in [PLACE STACK ATTRIBUTE ITEM SUM PRODUCT SCALED], (right) in [PLACE STACK IMMEDIATE ATTRIBUTE ITEM], (to) in [STACK PLACE])
        }
        (_, PRODUCT | SCALED | SUM, _) => {
            select!(int_binary[], (op) in [REMAINDER AND SHIFT_RIGHT], (left) in [SUM PRODUCT SCALED], (right) in [PLACE IMMEDIATE], (to) in [STACK PLACE])
        }
        (_, ATTRIBUTE | ITEM, _) => {
            select!(int_binary[], (op) in [MULTIPLY AND XOR FLOOR_DIVIDE REMAINDER SHIFT_RIGHT MIN MAX], (left) in [ATTRIBUTE ITEM], (right) in [PLACE STACK IMMEDIATE], (to) in [STACK PLACE])
        }
        _ => {
            select!(int_binary[], (op) in [MULTIPLY AND OR XOR FLOOR_DIVIDE REMAINDER SHIFT_LEFT SHIFT_RIGHT POWER MIN MAX], (left) in [PLACE STACK], (right) in [PLACE STACK IMMEDIATE], (to) in [STACK PLACE])
        }
    })
}

fn on_floats(op: u8, left: u8, right: u8, to: u8) -> Option<Handler> {
    Some(match (op, left, to) {
        (_, _, LEFT) => {
            select!(float_binary[], (op) in [ADD SUBTRACT MULTIPLY DIVIDE], (left) in [PLACE ATTRIBUTE ITEM], (right) in [PLACE STACK IMMEDIATE ITEM], (to) in [LEFT])
        }
        (_, _, ITEM) => {
            select!(float_binary[], (op) in [ADD SUBTRACT MULTIPLY], (left) in [PLACE STACK ITEM], (right) in [PLACE STACK], (to) in [ITEM])
        }
        (_, IMMEDIATE, _) => {
            select!(float_binary[], (op) in [SUBTRACT DIVIDE], (left) in [IMMEDIATE], (right) in [PLACE STACK PRODUCT MIXED], (to) in [STACK PLACE])
        }
        (ADD | SUBTRACT | MULTIPLY | DIVIDE, ..) => {
            select!(float_binary[], (op) in [ADD SUBTRACT MULTIPLY DIVIDE], (left) in [PLACE STACK ATTRIBUTE ITEM PRODUCT MIXED], (right) in [PLACE STACK IMMEDIATE ATTRIBUTE ITEM PRODUCT MIXED], (to) in [STACK PLACE])
        }
        _ => {
            select!(float_binary[], (op) in [FLOOR_DIVIDE REMAINDER POWER MIN MAX], (left) in [PLACE STACK], (right) in [PLACE STACK IMMEDIATE], (to) in [STACK PLACE])
        }
    })
}

fn on_wide(op: u8, left: u8, right: u8, to: u8) -> Option<Handler> {
    Some(match left {
        PRODUCT | SCALED => {
            select!(wide_binary[], (op) in [ADD REMAINDER LOW_BITS], (left) in [PRODUCT SCALED], (right) in [PLACE IMMEDIATE], (to) in [STACK PLACE])
        }
        STACK => {
            select!(wide_binary[], (op) in [ADD SUBTRACT MULTIPLY AND OR XOR FLOOR_DIVIDE REMAINDER SHIFT_LEFT SHIFT_RIGHT WRAPPING_MULTIPLY WRAPPING_SHIFT LOW_BITS], (left) in [STACK], (right) in [PLACE IMMEDIATE ASIDE], (to) in [STACK PLACE])
        }
        _ => {
            select!(wide_binary[], (op) in [ADD SUBTRACT MULTIPLY AND OR XOR FLOOR_DIVIDE REMAINDER SHIFT_LEFT SHIFT_RIGHT WRAPPING_MULTIPLY WRAPPING_SHIFT LOW_BITS], (left) in [PLACE], (right) in [PLACE STACK IMMEDIATE], (to) in [STACK PLACE])
        }
    })
}

pub fn multiply_add(class: Class, op: u8, base: u8, a: u8, b: u8, to: u8) -> Option<Handler> {
    use numbers::{float_multiply_add, int_multiply_add};
    macro_rules! on_floats {
        ($bases:tt, $destinations:tt) => {
            match (a, b) {
                (PLACE, _) => on_floats!($bases, [PLACE], [PLACE IMMEDIATE ATTRIBUTE ITEM], $destinations),
                (STACK, _) => on_floats!($bases, [STACK], [PLACE STACK IMMEDIATE ATTRIBUTE ITEM], $destinations),
                (ITEM, _) => on_floats!($bases, [ITEM], [ITEM IMMEDIATE], $destinations),
                _ => on_floats!($bases, [ATTRIBUTE], [ATTRIBUTE], $destinations),
            }
        };
        ($bases:tt, $a:tt, $b:tt, $destinations:tt) => {
            select!(float_multiply_add[], (op) in [ADD SUBTRACT], (base) in $bases, (a) in $a, (b) in $b, (to) in $destinations)
        };
    }
    Some(match (class, to) {
        (Class::Float, LEFT) => on_floats!([PLACE ATTRIBUTE ITEM], [LEFT]),
        (Class::Float, _) => on_floats!([PLACE STACK IMMEDIATE ATTRIBUTE ITEM PRODUCT], [STACK PLACE]),
        (Class::Int, _) => select!(
            int_multiply_add[], (op) in [ADD], (base) in [PLACE STACK IMMEDIATE], (a) in [PLACE STACK],
            (b) in [PLACE STACK IMMEDIATE], (to) in [STACK PLACE]
        ),
        _ => return None,
    })
}

pub fn binary(class: Class, op: u8, left: u8, right: u8, to: u8) -> Option<Handler> {
    match class {
        Class::Int => on_ints(op, left, right, to),
        Class::Float => on_floats(op, left, right, to),
        _ => on_wide(op, left, right, to),
    }
}

/// Moves a value without changing it.
pub fn transfer(class: Class, from: u8, to: u8) -> Option<Handler> {
    Some(match (class, from) {
        (Class::Word, TAKEN) => select!(move_word[TAKEN], (to) in [PLACE ATTRIBUTE ITEM GLOBAL ADDRESS APPEND]),
        (Class::Word, _) if to == PACKED => select!(move_word[], (from) in [PLACE STACK IMMEDIATE], (to) in [PACKED]),
        (Class::Word, _) => {
            select!(move_word[], (from) in [PLACE STACK IMMEDIATE ATTRIBUTE ITEM GLOBAL], (to) in [STACK PLACE ATTRIBUTE ITEM GLOBAL ADDRESS APPEND AS_INT AS_FLOAT])
        }
        (Class::Int, _) => {
            select!(int_unary[SAME], (from) in [STACK], (to) in [PLACE ATTRIBUTE ITEM GLOBAL ADDRESS APPEND PACKED])
        }
        (Class::Float, MIXED) => select!(float_unary[SAME, MIXED], (to) in [STACK PLACE]),
        (Class::Float, _) => {
            select!(float_unary[SAME], (from) in [STACK], (to) in [PLACE ATTRIBUTE ITEM GLOBAL ADDRESS APPEND PACKED])
        }
        (_, STACK) => select!(move_wide[STACK], (to) in [PLACE ATTRIBUTE ITEM GLOBAL ADDRESS AS_INT]),
        _ => select!(move_wide[], (from) in [PLACE IMMEDIATE ATTRIBUTE ITEM], (to) in [STACK]),
    })
}

pub fn unary(class: Class, function: u8, from: u8, to: u8) -> Option<Handler> {
    Some(match class {
        Class::Int => select!(int_unary[ABS], (from) in [PLACE STACK], (to) in [STACK PLACE]),
        _ => {
            select!(float_unary[], (function) in [ABS SQRT SQUARE KERNEL TRUNCATE FLOOR ROUND], (from) in [PLACE STACK], (to) in [STACK PLACE])
        }
    })
}

pub fn to_float(is_raw: bool) -> Handler {
    if is_raw { numbers::to_float::<true> } else { numbers::to_float::<false> }
}

pub fn to_wide(is_raw: bool) -> Handler {
    if is_raw { wide::to_wide::<true> } else { wide::to_wide::<false> }
}

pub fn to_count(from: u8) -> Option<Handler> {
    use numbers::to_count;
    Some(select!(to_count[], (from) in [PLACE STACK]))
}

pub fn attribute(object: u8, to: u8) -> Option<Handler> {
    Some(
        select!(attribute_of[], (object) in [PLACE STACK IMMEDIATE ATTRIBUTE ITEM], (to) in [STACK PLACE ADDRESS AS_INT AS_FLOAT]),
    )
}

pub fn item(kind: u8, container: u8, index: u8, to: u8) -> Option<Handler> {
    Some(match kind {
        LIST => {
            select!(item_of[LIST], (container) in [PLACE STACK IMMEDIATE ATTRIBUTE ITEM], (index) in [PLACE STACK IMMEDIATE SUM], (to) in [STACK PLACE ADDRESS AS_INT AS_FLOAT])
        }
        TUPLE => {
            select!(item_of[TUPLE], (container) in [PLACE STACK IMMEDIATE], (index) in [PLACE STACK IMMEDIATE], (to) in [STACK PLACE AS_INT AS_FLOAT])
        }
        ARRAY => {
            select!(item_of[ARRAY], (container) in [PLACE STACK], (index) in [PLACE STACK], (to) in [STACK PLACE AS_INT AS_FLOAT])
        }
        _ => {
            select!(item_of[], (kind) in [ASCII BYTES BYTEARRAY], (container) in [PLACE STACK], (index) in [PLACE STACK], (to) in [STACK PLACE AS_INT])
        }
    })
}

pub fn cell(to: u8) -> Option<Handler> {
    Some(select!(in_cell[], (to) in [STACK PLACE AS_INT AS_FLOAT]))
}

pub fn length(from: u8, to: u8) -> Option<Handler> {
    use access::length;
    Some(select!(length[], (from) in [PLACE STACK IMMEDIATE ATTRIBUTE], (to) in [STACK PLACE]))
}

pub fn is_instance(from: u8) -> Option<Handler> {
    use access::is_instance;
    Some(select!(is_instance[], (from) in [PLACE STACK]))
}

pub fn expectation(is_shape: bool, from: u8) -> Option<Handler> {
    Some(select!(expect[], is_shape, (from) in [PLACE STACK]))
}

pub fn comparison(class: Class, left: u8, right: u8, to: u8) -> Option<Handler> {
    let test = if class == Class::Int {
        INTS
    } else if class == Class::Float {
        FLOATS
    } else {
        EQUAL_TEXT
    };
    Some(
        select!(compare[], (test) in [INTS FLOATS EQUAL_TEXT], (left) in [PLACE STACK], (right) in [PLACE STACK IMMEDIATE], (to) in [STACK AS_INT]),
    )
}

/// `op` is a `CompareOp`.
pub fn jump_on_order(class: Class, op: u8, left: u8, right: u8) -> Option<Handler> {
    use {numbers::jump_if_floats, numbers::jump_if_ints, wide::jump_if_wide};
    Some(match (class, left) {
        (Class::Int, _) => {
            select!(jump_if_ints[], (op) in [0 1 2 3 4 5], (left) in [PLACE STACK ATTRIBUTE ITEM MASKED], (right) in [PLACE STACK IMMEDIATE ATTRIBUTE ITEM])
        }
        (Class::Float, _) => {
            select!(jump_if_floats[], (op) in [0 1 2 3 4 5], (left) in [PLACE STACK ATTRIBUTE ITEM MIXED], (right) in [PLACE STACK IMMEDIATE])
        }
        (_, STACK) => {
            select!(jump_if_wide[], (op) in [0 1 2 3 4 5], (left) in [STACK], (right) in [PLACE IMMEDIATE ASIDE])
        }
        _ => select!(jump_if_wide[], (op) in [0 1 2 3 4 5], (left) in [PLACE], (right) in [PLACE STACK IMMEDIATE]),
    })
}

pub fn jump_on_test(test: u8, is_negated: bool, left: u8, right: u8) -> Option<Handler> {
    Some(match test {
        TRUE => select!(jump_if[TRUE], is_negated, (left) in [PLACE STACK ATTRIBUTE ITEM], (right) in [IMMEDIATE]),
        _ => {
            select!(jump_if[], (test) in [IDENTICAL EQUAL_TEXT], is_negated, (left) in [PLACE STACK ATTRIBUTE ITEM], (right) in [PLACE STACK IMMEDIATE])
        }
    })
}

/// `receiver` is `IMMEDIATE` for a function that has none.
pub fn call(receiver: u8, count: usize) -> Option<Handler> {
    Some(select!(call_known[], (receiver) in [PLACE STACK IMMEDIATE ATTRIBUTE], (count) in [0 1 2 3 4 5 6]))
}

/// The same for a built-in.
pub fn builtin(receiver: u8, count: usize) -> Option<Handler> {
    Some(select!(call_builtin[], (receiver) in [PLACE STACK IMMEDIATE ATTRIBUTE], (count) in [0 1 2 3]))
}

pub fn method(receiver: u8) -> Option<Handler> {
    Some(select!(call_method[], (receiver) in [PLACE STACK ATTRIBUTE]))
}
