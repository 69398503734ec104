//! The ways that an instruction can read a tree itself, with no instruction before it.

use super::machine::{index_bias, via};
use super::numbers::operator::{ADD, AND, MULTIPLY, SUBTRACT, WRAPPING_MULTIPLY};
use super::tree::{Class, Node, Tree};
use crate::vm::fast::items::sequence;
use smallvec::SmallVec;

/// An operand or a destination: its mode, and its words in the instruction.
#[derive(Clone, PartialEq)]
pub struct Part {
    pub mode: u8,
    pub words: SmallVec<u64, 3>,
}

impl Part {
    pub fn new(mode: u8, words: &[u64]) -> Part {
        Part { mode, words: words.into() }
    }
}

/// What an instruction needs of an operand.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Value(Class),
    Index,
    /// A wide integer of which only the low 64 bits matter.
    LowBits,
}

impl Need {
    pub fn class(self) -> Class {
        match self {
            Need::Value(class) => class,
            Need::Index => Class::Int,
            Need::LowBits => Class::Wide,
        }
    }
}

/// The words of an index that is a place, give or take a constant.
fn index(tree: &Node) -> Option<[u64; 2]> {
    let shifted = |operator, sign: i32| {
        let (place, offset) = tree.operands((Class::Int, operator))?;
        Some((place.place()?, i32::try_from(offset.integer()?).ok()?.checked_mul(sign)?))
    };
    let (place, offset) =
        tree.place().map(|place| (place, 0)).or_else(|| shifted(ADD, 1)).or_else(|| shifted(SUBTRACT, -1))?;
    Some([place, index_bias(offset)])
}

pub fn item(mode: u8, container: &Node, position: &Node) -> Option<Part> {
    let [place, bias] = index(position)?;
    Some(Part::new(mode, &[container.place()?, place, bias]))
}

/// Where a word is, for reading or writing.
pub fn location(tree: &Node) -> Option<Part> {
    match tree {
        Node::Global(address) => Some(Part::new(via::GLOBAL, &[*address])),
        Node::Attribute(object, site) => Some(Part::new(via::ATTRIBUTE, &[object.place()?, *site])),
        Node::Item(sequence::LIST, list, position) => item(via::ITEM, list, position),
        _ => Some(Part::new(via::PLACE, &[tree.place()?])),
    }
}

fn immediate(tree: &Node, class: Class) -> Option<Part> {
    let bits = match class {
        Class::Word => tree.value()?.word().0,
        Class::Int => i64::try_from(tree.integer()?).ok()? as u64,
        Class::Wide => tree.integer()?.try_into().ok()?,
        Class::Float => tree.float()?.to_bits(),
    };
    Some(Part::new(via::IMMEDIATE, &[bits]))
}

fn combination(tree: &Node, need: Need) -> Option<Part> {
    let places = |mode, class, operator| {
        let (left, right) = tree.operands((class, operator))?;
        Some(Part::new(mode, &[left.place()?, right.place()?]))
    };
    let with_constant = |mode, class, operator| {
        let (left, right) = tree.operands((class, operator))?;
        Some(Part::new(mode, &[left.place()?, immediate(right, need.class())?.words[0]]))
    };
    let product =
        |class, operator| with_constant(via::SCALED, class, operator).or_else(|| places(via::PRODUCT, class, operator));
    match (need, tree) {
        (Need::Value(Class::Float), Node::Number(number)) => Some(Part::new(via::MIXED, &[number.place()?])),
        (Need::Value(Class::Float), _) => places(via::PRODUCT, Class::Float, MULTIPLY),
        (Need::Value(Class::Int), _) => places(via::SUM, Class::Int, ADD)
            .or_else(|| product(Class::Int, MULTIPLY))
            .or_else(|| with_constant(via::MASKED, Class::Int, AND)),
        (Need::Value(Class::Wide), _) => product(Class::Wide, MULTIPLY).or_else(|| product(Class::Int, MULTIPLY)),
        (Need::LowBits, _) => product(Class::Wide, WRAPPING_MULTIPLY),
        (Need::Index, _) => places(via::SUM, Class::Int, ADD),
        (Need::Value(Class::Word), _) => None,
    }
}

/// The ways to get an operand, best first. The last is the stack.
pub fn choices(tree: &Tree, need: Need) -> SmallVec<Part, 3> {
    let located =
        if need == Need::Index { index(tree).map(|words| Part::new(via::PLACE, &words)) } else { location(tree) };
    [immediate(tree, need.class()), located, combination(tree, need), Some(Part::new(via::STACK, &[]))]
        .into_iter()
        .flatten()
        .collect()
}
