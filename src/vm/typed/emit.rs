//! Writing typed instructions for trees. A function gives `None` if no instruction fits, or the registers run out.

use super::machine::{FLOAT_REGISTERS, INT_REGISTERS, from, to};
use super::numbers::function;
use super::tree::{self, Class, Node, Tree};
use super::wide::operator::{LOW_BITS, WRAPPING_MULTIPLY};
use super::{Site, forms, wide};
use crate::object::prelude::*;
use crate::vm::Kind;
use crate::vm::dispatch::{self, Handler};
use crate::vm::fast::items::sequence;
use crate::vm::op::Op;
use smallvec::{SmallVec, smallvec};

/// An operand or a destination: its mode, and its words in the instruction.
#[derive(Clone)]
pub struct Part {
    pub mode: u8,
    pub words: SmallVec<[u64; 2]>,
}

impl Part {
    pub fn new(mode: u8, words: &[u64]) -> Part {
        Part { mode, words: words.into() }
    }
}

#[derive(Default)]
pub struct Emitter {
    pub code: Vec<u64>,
    pub sites: Vec<Site>,
    /// The places of constants, and whatever else the code names by address.
    #[allow(clippy::vec_box)] // The code points into the boxes.
    pub kept: Vec<Box<Value>>,
    /// What the next instruction's `Site` says.
    pub restart: u32,
    pub source: u32,
    /// How many registers and spare wide integers are in use.
    ints: u8,
    floats: u8,
    spares: u8,
}

impl Emitter {
    fn begin(&mut self) {
        self.sites.push(Site { at: self.code.len() as u32, restart: self.restart, source: self.source });
    }

    pub fn instruction(&mut self, handler: Handler, parts: &[&[u64]]) {
        self.begin();
        self.code.push(u64::from(dispatch::opcode_of(handler)) | (Kind::Typed as u64) << 16);
        parts.iter().for_each(|words| self.code.extend_from_slice(words));
    }

    pub fn copy(&mut self, op: &Op) {
        self.begin();
        self.code.extend(op.to_words());
    }

    /// Keeps what `write` writes only if it succeeds and `keeps`.
    pub fn attempt(&mut self, keeps: bool, write: impl FnOnce(&mut Emitter) -> Option<()>) -> Option<()> {
        let before = (self.code.len(), self.sites.len(), self.kept.len(), self.ints, self.floats, self.spares);
        let result = write(self);
        if result.is_none() || !keeps {
            self.code.truncate(before.0);
            self.sites.truncate(before.1);
            self.kept.truncate(before.2);
            (self.ints, self.floats, self.spares) = (before.3, before.4, before.5);
        }
        result
    }

    /// Ends a statement, which leaves the registers free.
    pub fn finish(&mut self) {
        (self.ints, self.floats, self.spares) = (0, 0, 0);
    }

    pub fn keep(&mut self, value: Value) -> u64 {
        let kept = Box::new(value);
        let address = &raw const *kept as u64;
        self.kept.push(kept);
        address
    }

    pub fn place(&mut self, tree: &Node) -> Option<u64> {
        match tree {
            Node::Place(place) => Some(*place),
            Node::Constant(value) => Some(self.keep(value.clone())),
            _ => None,
        }
    }

    fn places(&mut self, mode: u8, (first, second): (&Tree, &Tree)) -> Option<Part> {
        Some(Part { mode, words: smallvec![self.place(first)?, self.place(second)?] })
    }

    /// The operand for a word that needs no instruction of its own, if its mode is no later than `last`.
    pub fn inline(&mut self, tree: &Node, last: u8) -> Option<Part> {
        match tree {
            Node::Attribute(object, site) if last >= from::ATTRIBUTE => {
                Some(Part::new(from::ATTRIBUTE, &[self.place(object)?, *site]))
            }
            Node::Item(sequence::LIST, list, index) if last >= from::ITEM => self.places(from::ITEM, (list, index)),
            _ => Some(Part::new(from::PLACE, &[self.place(tree)?])),
        }
    }

    fn stacked(&mut self, tree: &Tree, destination: u8) -> Option<Part> {
        self.value(tree, &Part::new(destination, &[])).map(|()| Part::new(from::STACK, &[]))
    }

    pub fn word(&mut self, tree: &Tree, last: u8) -> Option<Part> {
        self.inline(tree, last)
            .or_else(|| self.stacked(Some(tree).filter(|tree| tree.class() == Class::Word)?, to::STACK))
    }

    pub fn int(&mut self, tree: &Tree, last: u8) -> Option<Part> {
        match (tree.class(), tree.pair(tree::ADD), tree.pair(tree::AND)) {
            (Class::Float, ..) => None,
            (Class::Int, Some(pair), _) if last >= from::COMBINED => self.places(from::COMBINED, pair),
            (Class::Int, _, Some(pair)) if last >= from::SPECIAL => self.places(from::SPECIAL, pair),
            (Class::Int, ..) => self.stacked(tree, to::STACK),
            _ => self.inline(tree, last).or_else(|| self.stacked(tree, to::INT)),
        }
    }

    pub fn float(&mut self, tree: &Tree, last: u8) -> Option<Part> {
        match (&**tree, tree.class(), tree.pair(tree::MULTIPLY)) {
            (Node::Number(number), ..) if number.is_place() && last >= from::SPECIAL => {
                Some(Part::new(from::SPECIAL, &[self.place(number)?]))
            }
            (_, Class::Float, Some(pair)) if last >= from::COMBINED => self.places(from::COMBINED, pair),
            (_, Class::Float, _) => self.stacked(tree, to::STACK),
            (_, Class::Word, _) => self.inline(tree, last).or_else(|| self.stacked(tree, to::FLOAT)),
            _ => None,
        }
    }

    /// A wide operand that needs no instruction of its own.
    fn inline_wide(&mut self, tree: &Tree, product: Option<u8>) -> Option<Part> {
        match product.and_then(|product| tree.pair(product)).filter(|_| tree.class() != Class::Float) {
            Some(pair) => self.places(from::COMBINED, pair),
            None => self.inline(tree, from::ATTRIBUTE),
        }
    }

    fn stacked_wide(&mut self, tree: &Tree) -> Option<Part> {
        match &**tree {
            Node::Binary { class: Class::Int, operator, left, right, callee: None }
                if *operator != BinaryOp::Power as u8 =>
            {
                self.wide_binary(*operator, left, right, &Part::new(to::STACK, &[]))?;
            }
            _ if tree.class() == Class::Float || self.ints != 0 => return None,
            _ => {
                self.stacked(tree, to::STACK)?;
                if tree.class() != Class::Wide {
                    self.instruction(forms::to_wide(tree.class() == Class::Int), &[]);
                }
            }
        }
        self.ints = 0;
        Some(Part::new(from::STACK, &[]))
    }

    /// The left and right operands of an instruction on wide integers.
    pub fn wide_operands(&mut self, left: &Tree, right: &Tree, product: Option<u8>) -> Option<(Part, Part)> {
        (self.ints == 0).then_some(())?;
        let (left_part, right_part) = (self.inline_wide(left, product), self.inline_wide(right, None));
        let right_part = match (right_part, &left_part) {
            (Some(part), _) => part,
            (None, Some(_)) => self.stacked_wide(right)?,
            (None, None) => {
                self.stacked_wide(right)?;
                let spare = Some(self.spares.into()).filter(|&spare| spare < wide::SPARES as u64)?;
                self.instruction(wide::set_aside, &[&[spare]]);
                self.spares += 1;
                Part::new(from::SPECIAL, &[spare])
            }
        };
        Some((left_part.or_else(|| self.stacked_wide(left))?, right_part))
    }

    fn wide_binary(&mut self, operator: u8, left: &Tree, right: &Tree, destination: &Part) -> Option<()> {
        let product = if operator == LOW_BITS { WRAPPING_MULTIPLY } else { tree::MULTIPLY };
        let (left, right) = self.wide_operands(left, right, Some(product))?;
        self.instruction(
            forms::wide_binary(operator, left.mode, right.mode, destination.mode)?,
            &[&right.words, &left.words, &destination.words],
        );
        Some(())
    }

    /// Where a statement stores, given as the expression that would read it back.
    pub fn destination(&mut self, target: &Tree) -> Option<Part> {
        match self.inline(target, from::ITEM) {
            Some(part) if part.mode == from::PLACE => Some(Part { mode: to::PLACE, ..part }),
            Some(part) => Some(part),
            None => {
                self.direct(target, &Part::new(to::ADDRESS, &[]))?;
                self.ints += 1;
                Some(Part::new(to::ADDRESS, &[]))
            }
        }
    }

    /// Works out a tree, and sends its value to a destination.
    pub fn value(&mut self, tree: &Tree, destination: &Part) -> Option<()> {
        let (ints, floats, spares, class) = (self.ints, self.floats, self.spares, tree.class());
        // For a read, `to::ADDRESS` would ask for its own address.
        let is_direct = (destination.mode != to::ADDRESS || class != Class::Word)
            && self.attempt(true, |code| code.direct(tree, destination)).is_some();
        if !is_direct {
            (destination.mode != to::STACK).then_some(())?;
            let source = match class {
                Class::Word => self.word(tree, from::ITEM)?,
                Class::Int => self.int(tree, from::STACK)?,
                Class::Float => self.float(tree, from::STACK)?,
                Class::Wide => self.stacked_wide(tree)?,
            };
            self.instruction(
                forms::transfer(class, source.mode, destination.mode)?,
                &[&source.words, &destination.words],
            );
        }
        (self.ints, self.floats, self.spares) = (ints, floats, spares);
        match (destination.mode, class) {
            (to::FLOAT, _) | (to::STACK, Class::Float) => self.floats += 1,
            (to::STACK, Class::Wide) => self.ints += 2,
            (to::INT | to::STACK, _) => self.ints += 1,
            _ => {}
        }
        (self.ints <= INT_REGISTERS && self.floats <= FLOAT_REGISTERS).then_some(())
    }

    /// The same, if the instruction for the tree's root can reach the destination itself.
    fn direct(&mut self, tree: &Tree, destination: &Part) -> Option<()> {
        let (to, last) = (destination.mode, &destination.words[..]);
        match &**tree {
            Node::Place(_) | Node::Constant(_) => {
                let place = self.place(tree)?;
                self.instruction(forms::transfer(Class::Word, from::PLACE, to)?, &[&[place], last]);
            }
            Node::Attribute(object, site) => {
                let object = self.word(object, from::ITEM)?;
                self.instruction(forms::attribute(object.mode, to)?, &[&object.words, &[*site], last]);
            }
            Node::Item(kind, container, index) => {
                let is_list = *kind == sequence::LIST;
                let container = self.word(container, if is_list { from::ITEM } else { from::ATTRIBUTE })?;
                let index = match index.pair(tree::ADD).filter(|_| index.class() == Class::Int) {
                    Some(pair) => self.places(from::COMBINED, pair)?,
                    None => self.int(index, from::STACK)?,
                };
                self.instruction(
                    forms::item(*kind, container.mode, index.mode, to)?,
                    &[&index.words, &container.words, last],
                );
            }
            Node::Cell(place) => self.instruction(forms::cell(to)?, &[&[*place], last]),
            Node::OfModule(address, module) => self.instruction(forms::of_module(to)?, &[&[*address], module, last]),
            Node::Length(sequence, callee) => {
                let sequence = self.word(sequence, from::ITEM)?;
                self.instruction(forms::length(sequence.mode, to)?, &[&sequence.words, callee, last]);
            }
            Node::Number(number) if number.is_place() => {
                let place = self.place(number)?;
                self.instruction(forms::float_unary(function::SAME, from::SPECIAL, to)?, &[&[place], last]);
            }
            Node::Number(number) => {
                let is_word = number.class() == Class::Word;
                if is_word { self.stacked(number, to::STACK) } else { self.int(number, from::PLACE) }
                    .filter(|_| to == to::STACK)?;
                self.instruction(forms::to_float(!is_word), &[]);
            }
            Node::Binary { class: Class::Wide, operator, left, right, .. } => {
                self.wide_binary(*operator, left, right, destination)?
            }
            Node::Binary { class, operator, left, right, callee } => {
                let (left_last, right_last) = forms::operand_limits(*class, *operator);
                let operand = if *class == Class::Int { Emitter::int } else { Emitter::float };
                let (left, right) = (operand(self, left, left_last)?, operand(self, right, right_last)?);
                let handler = forms::binary(*class, *operator, left.mode, right.mode, to)?;
                self.instruction(
                    handler,
                    &[&right.words, &left.words, callee.as_ref().map_or(&[], |callee| callee), last],
                );
            }
            Node::Unary { takes, function, input, callee, kernel, .. } => {
                let input =
                    if *takes == Class::Int { self.int(input, from::STACK)? } else { self.float(input, from::STACK)? };
                let handler = if *takes == Class::Int {
                    forms::int_abs(input.mode, to)?
                } else {
                    forms::float_unary(*function, input.mode, to)?
                };
                self.instruction(handler, &[&input.words, callee.as_flattened(), kernel.as_slice(), last]);
            }
            Node::Assuming(expected, tree) => {
                self.instruction(super::access::expect, &[expected]);
                self.value(tree, destination)?;
            }
        }
        Some(())
    }
}
