//! Expressions that have no effect, with the type of each operator settled.

use super::wide::operator::{LOW_BITS, WRAPPING_MULTIPLY, WRAPPING_SHIFT};
use crate::object::Word;
use crate::object::prelude::*;
use alloc::rc::Rc;

/// How a value is held in registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Word,
    Int,
    Float,
    Wide,
}

/// A place, and the word that it must hold.
pub type Expected = [u64; 2];

pub type Tree = Rc<Node>;

pub enum Node {
    Place(u64),
    Constant(Value),
    /// An object, and its shape's id with the offset above it.
    Attribute(Tree, u64),
    /// The kind of sequence, the sequence and the index.
    Item(u8, Tree, Tree),
    Cell(u64),
    /// The address of a variable of the expected module.
    OfModule(u64, Expected),
    Length(Tree, Expected),
    /// An integer or a float, as a float.
    Number(Tree),
    Binary {
        class: Class,
        operator: u8,
        left: Tree,
        right: Tree,
        callee: Option<Expected>,
    },
    Unary {
        takes: Class,
        gives: Class,
        function: u8,
        input: Tree,
        callee: [Expected; 2],
        kernel: Option<u64>,
    },
    /// An expression that is right only if the place holds what is expected.
    Assuming(Expected, Tree),
}

pub const ADD: u8 = BinaryOp::Add as u8;
pub const SUBTRACT: u8 = BinaryOp::Subtract as u8;
pub const MULTIPLY: u8 = BinaryOp::Multiply as u8;
pub const AND: u8 = BinaryOp::And as u8;

impl Node {
    pub fn class(&self) -> Class {
        match self {
            Node::Length(..) => Class::Int,
            Node::Number(_) => Class::Float,
            Node::Binary { class, .. } | Node::Unary { gives: class, .. } => *class,
            Node::Assuming(_, tree) => tree.class(),
            _ => Class::Word,
        }
    }

    pub fn is_place(&self) -> bool {
        matches!(self, Node::Place(_) | Node::Constant(_))
    }

    pub fn integer(&self) -> Option<i128> {
        if let Node::Constant(value) = self {
            value.int_view().filter(|_| value.is_exactly(&INT))?.to_i128()
        } else {
            None
        }
    }

    /// The two places that a binary node of this operator combines.
    pub fn pair(&self, wanted: u8) -> Option<(&Tree, &Tree)> {
        match self {
            Node::Binary { operator, left, right, .. }
                if *operator == wanted && left.is_place() && right.is_place() =>
            {
                Some((left, right))
            }
            _ => None,
        }
    }
}

pub fn constant(value: impl Into<Value>) -> Tree {
    Rc::new(Node::Constant(value.into()))
}

fn node(class: Class, operator: u8, left: Tree, right: Tree) -> Tree {
    Rc::new(Node::Binary { class, operator, left, right, callee: None })
}

/// An operand of a float operator. If it may be an integer, it is converted.
pub fn as_float(tree: Tree, may_be_int: bool) -> Tree {
    match tree.integer().and_then(|n| Word::from_int(n.try_into().ok()?)) {
        Some(word) => constant(word.int() as f64),
        None if tree.class() != Class::Float && may_be_int => Rc::new(Node::Number(tree)),
        None => tree,
    }
}

/// The same integer expression, where only its low 64 bits matter.
fn wrapping(tree: &Tree) -> Tree {
    let Node::Binary { class: Class::Int | Class::Wide, operator, left, right, callee: None } = &**tree else {
        return tree.clone();
    };
    match BinaryOp::ALL.get(usize::from(*operator)) {
        Some(BinaryOp::Multiply) => node(Class::Wide, WRAPPING_MULTIPLY, wrapping(left), wrapping(right)),
        Some(BinaryOp::LShift) => node(Class::Wide, WRAPPING_SHIFT, wrapping(left), right.clone()),
        Some(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => {
            node(Class::Wide, *operator, wrapping(left), wrapping(right))
        }
        _ => tree.clone(),
    }
}

/// An operator on integers, in its cheapest form. `is_mask` says whether a tree now has no more than 64 bits.
pub fn on_integers(class: Class, operator: BinaryOp, left: Tree, right: Tree, is_mask: &dyn Fn(&Node) -> bool) -> Tree {
    let power_of_two = right.integer().filter(|&n| n > 0 && n & (n - 1) == 0);
    match (operator, power_of_two) {
        (BinaryOp::Remainder, Some(n)) => on_integers(class, BinaryOp::And, left, constant(n - 1), is_mask),
        (BinaryOp::FloorDivide, Some(n)) => node(class, BinaryOp::RShift as u8, left, constant(n.ilog2())),
        (BinaryOp::Power, Some(2)) if left.is_place() => node(class, MULTIPLY, left.clone(), left),
        (BinaryOp::And, _) if class == Class::Wide && is_mask(&right) => node(class, LOW_BITS, wrapping(&left), right),
        (BinaryOp::And, _) if class == Class::Wide && is_mask(&left) => node(class, LOW_BITS, wrapping(&right), left),
        (BinaryOp::Subtract, _) if let Some(n) = right.integer().and_then(i128::checked_neg) => {
            node(class, ADD, left, constant(n))
        }
        _ => node(class, operator as u8, left, right),
    }
}

/// An operator on floats. Dividing by a power of two is multiplying by its inverse, bit for bit.
pub fn on_floats(operator: BinaryOp, left: Tree, right: Tree) -> Tree {
    let divisor = if let Node::Constant(value) = &*right { value.as_immediate_float() } else { None };
    match divisor.filter(|x| {
        operator == BinaryOp::TrueDivide && x.is_normal() && x.to_bits() << 12 == 0 && x.recip().is_normal()
    }) {
        Some(divisor) => node(Class::Float, MULTIPLY, left, constant(divisor.recip())),
        None => node(Class::Float, operator as u8, left, right),
    }
}
