//! Expressions that have no effect, with the type of each operator settled.

use super::access::CLASSES;
use super::numbers::{function, operator::*};
use crate::object::Word;
use crate::object::prelude::*;
use crate::vm::fast::branches;
use alloc::rc::Rc;

/// How a value is held in registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Word,
    Int,
    Float,
    Wide,
}

pub type Tree = Rc<Node>;

pub enum Node {
    Place(u64),
    /// The address of a module's variable.
    Global(u64),
    /// It may also have a place. Unless it is a number, something that is being watched keeps it alive.
    Constant(Value, Option<u64>),
    /// An object, and its shape's id with the offset above it.
    Attribute(Tree, u64),
    /// The kind of sequence, the sequence and the index.
    Item(u8, Tree, Tree),
    Cell(u64),
    Length(Tree),
    IsInstance(Tree, [u64; CLASSES]),
    /// An integer or a float, as a float.
    Number(Tree),
    /// An integer or a bool, as an integer.
    Count(Tree),
    Binary {
        class: Class,
        operator: u8,
        left: Tree,
        right: Tree,
    },
    /// Its operands are numbers of a class, or else strings.
    Comparison {
        class: Class,
        operator: CompareOp,
        left: Tree,
        right: Tree,
    },
    Unary {
        takes: Class,
        gives: Class,
        function: u8,
        input: Tree,
        kernel: Option<u64>,
    },
    /// An expression that is right only if the subject is the expected word, or has the shape with that id.
    Assuming {
        subject: Tree,
        is_shape: bool,
        expected: u64,
        tree: Tree,
    },
}

/// What a conditional jump is taken on.
#[derive(Clone)]
pub enum Condition {
    Order(Class, CompareOp, [Tree; 2]),
    /// One of `control::test`, and whether it is negated.
    Test(u8, bool, [Tree; 2]),
}

impl Condition {
    pub fn opposite(&self) -> Condition {
        match self.clone() {
            Condition::Order(class, operator, trees) => Condition::Order(class, branches::opposite(operator), trees),
            Condition::Test(test, is_negated, trees) => Condition::Test(test, !is_negated, trees),
        }
    }
}

impl Node {
    pub fn class(&self) -> Class {
        match self {
            Node::Length(_) | Node::Count(_) => Class::Int,
            Node::Number(_) => Class::Float,
            Node::Binary { class, .. } | Node::Unary { gives: class, .. } => *class,
            Node::Assuming { tree, .. } => tree.class(),
            _ => Class::Word,
        }
    }

    /// How many nodes it has, counting a shared one each time.
    pub fn size(&self) -> usize {
        1 + match self {
            Node::Place(_) | Node::Global(_) | Node::Constant(..) | Node::Cell(_) => 0,
            Node::Attribute(a, _) | Node::Length(a) | Node::IsInstance(a, _) | Node::Number(a) | Node::Count(a) => {
                a.size()
            }
            Node::Unary { input, .. } => input.size(),
            Node::Item(_, a, b) | Node::Assuming { subject: a, tree: b, .. } => a.size() + b.size(),
            Node::Binary { left, right, .. } | Node::Comparison { left, right, .. } => left.size() + right.size(),
        }
    }

    pub fn place(&self) -> Option<u64> {
        match *self {
            Node::Place(place) | Node::Constant(_, Some(place)) => Some(place),
            _ => None,
        }
    }

    pub fn value(&self) -> Option<&Value> {
        if let Node::Constant(value, _) = self { Some(value) } else { None }
    }

    pub fn integer(&self) -> Option<i128> {
        self.value().filter(|value| value.is_exactly(&INT))?.int_view()?.to_i128()
    }

    pub fn float(&self) -> Option<f64> {
        self.value()?.as_immediate_float()
    }

    /// The operands of a binary node of this class and operator.
    pub fn operands(&self, wanted: (Class, u8)) -> Option<(&Tree, &Tree)> {
        match self {
            Node::Binary { class, operator, left, right } if (*class, *operator) == wanted => Some((left, right)),
            _ => None,
        }
    }
}

pub fn constant(value: impl Into<Value>) -> Tree {
    Rc::new(Node::Constant(value.into(), None))
}

/// A constant goes on the right where it can, since that has more forms.
pub fn binary(class: Class, operator: u8, left: Tree, right: Tree) -> Tree {
    let commutes = matches!(operator, ADD | MULTIPLY | AND | OR | XOR | WRAPPING_MULTIPLY)
        || class == Class::Int && operator >= MIN;
    let (left, right) = if commutes && left.value().is_some() { (right, left) } else { (left, right) };
    Rc::new(Node::Binary { class, operator, left, right })
}

/// An operand of a float operator. If it may be an integer, it is converted.
pub fn as_float(tree: Tree, may_be_int: bool) -> Tree {
    match tree.integer().filter(|n| n.unsigned_abs() <= 1 << 53) {
        Some(n) => constant(n as f64),
        None if tree.class() != Class::Float && tree.float().is_none() && may_be_int => Rc::new(Node::Number(tree)),
        None => tree,
    }
}

/// The same integer expression, where only its low 64 bits matter.
fn wrapping(tree: &Tree) -> Tree {
    let Node::Binary { class: Class::Int | Class::Wide, operator, left, right } = &**tree else { return tree.clone() };
    match *operator {
        MULTIPLY => binary(Class::Wide, WRAPPING_MULTIPLY, wrapping(left), wrapping(right)),
        SHIFT_LEFT => binary(Class::Wide, WRAPPING_SHIFT, wrapping(left), right.clone()),
        ADD | SUBTRACT | AND | OR | XOR => binary(Class::Wide, *operator, wrapping(left), wrapping(right)),
        _ => tree.clone(),
    }
}

/// The result of an operator on two constants, if it is an immediate number.
fn folded(operator: BinaryOp, left: &Node, right: &Node) -> Option<Tree> {
    let is_immediate = |word: Word| word.is_int() || word.is_float();
    let (a, b, vm) = (left.value()?, right.value()?, Vm::current());
    let is_quick =
        is_immediate(a.word()) && is_immediate(b.word()) && !matches!(operator, BinaryOp::Power | BinaryOp::LShift);
    let result = is_quick.then(|| vm.preserving_exception(|| vm.binary(operator, a, b).ok()))??;
    is_immediate(result.word()).then(|| constant(result))
}

/// An operator on integers, in its cheapest form. `is_mask` says whether a tree now has no more than 64 bits.
pub fn on_integers(class: Class, operator: BinaryOp, left: Tree, right: Tree, is_mask: &dyn Fn(&Node) -> bool) -> Tree {
    let power_of_two = right.integer().filter(|&n| n > 0 && n & (n - 1) == 0);
    match (operator, power_of_two) {
        _ if let Some(tree) = folded(operator, &left, &right) => tree,
        (BinaryOp::Remainder, Some(n)) => on_integers(class, BinaryOp::And, left, constant(n - 1), is_mask),
        (BinaryOp::FloorDivide, Some(n)) => binary(class, SHIFT_RIGHT, left, constant(n.ilog2())),
        (BinaryOp::Power, Some(2)) if left.size() <= 3 => binary(class, MULTIPLY, left.clone(), left),
        (BinaryOp::And, _) if class == Class::Wide && is_mask(&right) => {
            binary(class, LOW_BITS, wrapping(&left), right)
        }
        (BinaryOp::And, _) if class == Class::Wide && is_mask(&left) => binary(class, LOW_BITS, wrapping(&right), left),
        _ => binary(class, operator as u8, left, right),
    }
}

/// An operator on floats. Dividing by a power of two is multiplying by its inverse, bit for bit.
pub fn on_floats(operator: BinaryOp, left: Tree, right: Tree) -> Tree {
    match (operator, right.float()) {
        _ if let Some(tree) = folded(operator, &left, &right) => tree,
        (BinaryOp::TrueDivide, Some(x)) if x.is_normal() && x.to_bits() << 12 == 0 && x.recip().is_normal() => {
            binary(Class::Float, MULTIPLY, left, constant(x.recip()))
        }
        (BinaryOp::Power, Some(2.0)) => Rc::new(Node::Unary {
            takes: Class::Float,
            gives: Class::Float,
            function: function::SQUARE,
            input: left,
            kernel: None,
        }),
        _ => binary(Class::Float, operator as u8, left, right),
    }
}
