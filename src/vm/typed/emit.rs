//! Writing typed instructions for trees. A function gives `None` if no instruction fits, or the registers run out.

use super::machine::{REGISTERS, via};
use super::numbers::operator::{ADD, LOW_BITS, MIN, MULTIPLY, POWER, SUBTRACT};
use super::operands::{self, Need, Part, choices};
use super::tree::{Class, Condition, Node, Tree};
use super::{Site, control, forms, wide};
use crate::object::prelude::*;
use crate::vm::Kind;
use crate::vm::dispatch::{self, Handler};
use crate::vm::fast::items::sequence;
use crate::vm::op::{Op, Slot};

/// How many registers and spare wide integers are in use.
#[derive(Default, Clone, Copy)]
struct Usage {
    ints: u8,
    floats: u8,
    spares: u8,
}

#[derive(Default)]
pub struct Emitter {
    pub code: Vec<u64>,
    pub sites: Vec<Site>,
    /// What the next instruction's `Site` says.
    pub restart: u32,
    pub source: u32,
    usage: Usage,
    /// How many operands have been sent to the stack, or tried.
    pushes: usize,
}

/// An instruction, and the operands that must be on the stack for it.
struct Fused<'a> {
    handler: Handler,
    pushed: Vec<&'a Tree>,
    words: Vec<u64>,
}

pub type Operand<'a> = (&'a Tree, Need);

pub const WORD: Need = Need::Value(Class::Word);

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

    /// Releases a temporary, even if the code has been dropped meanwhile.
    pub fn release(&mut self, slot: Slot) {
        let release = Op { owned: 1, ..Op::new(Kind::Release) };
        release.set_operand(0, slot);
        self.restart = super::NO_RESTART;
        self.copy(&release);
    }

    /// Where the last instruction is.
    pub fn last(&self) -> u32 {
        self.sites.last().map_or(0, |site| site.at)
    }

    /// Makes the instruction at `jump` go to `target`.
    pub fn aim(&mut self, jump: u32, target: u32) {
        let (at, distance) = (jump as usize, 8 * (i64::from(target) - i64::from(jump)));
        // Both kinds of instruction keep it in the top half of a word.
        let word = if self.code[at] >> 16 & 0xFF == Kind::Typed as u64 { at } else { at + 3 };
        self.code[word] = self.code[word] & u64::from(u32::MAX) | (distance as u64) << 32;
    }

    pub fn jump_if(&mut self, condition: &Condition) -> Option<()> {
        match *condition {
            Condition::Order(class, operator, [ref left, ref right]) => {
                self.with_two((left, Need::Value(class)), (right, Need::Value(class)), &[], |left, right| {
                    forms::jump_on_order(class, operator as u8, left, right)
                })
            }
            Condition::Test(test, is_negated, [ref left, ref right]) => {
                self.with_two((left, WORD), (right, WORD), &[], |left, right| {
                    forms::jump_on_test(test, is_negated, left, right)
                })
            }
        }
    }

    /// Keeps what `write` writes only if it succeeds and `keeps`.
    pub fn attempt(&mut self, keeps: bool, write: impl FnOnce(&mut Emitter) -> Option<()>) -> Option<()> {
        let (length, sites, usage, restart) = (self.code.len(), self.sites.len(), self.usage, self.restart);
        let result = write(self);
        if result.is_none() || !keeps {
            self.code.truncate(length);
            self.sites.truncate(sites);
            (self.usage, self.restart) = (usage, restart);
        }
        result
    }

    /// Ends a statement, which leaves the registers free.
    pub fn finish(&mut self) {
        self.usage = Usage::default();
    }

    /// Counts a value of this class as the only one that has been pushed since `before`.
    fn pushed(&mut self, before: Usage, class: Class) -> Option<()> {
        self.usage = before;
        match class {
            Class::Float => self.usage.floats += 1,
            Class::Wide => self.usage.ints += 2,
            Class::Int | Class::Word => self.usage.ints += 1,
        }
        (self.usage.ints.max(self.usage.floats) <= REGISTERS).then_some(())
    }

    /// Puts a tree's value on the stack, in the given class.
    fn push(&mut self, tree: &Tree, class: Class) -> Option<()> {
        let before = self.usage;
        self.pushes += 1;
        match (class, tree.class()) {
            (wanted, own) if wanted == own => self.send(tree, &Part::new(via::STACK, &[])),
            (Class::Int, Class::Word | Class::Wide) => self.send(tree, &Part::new(via::AS_INT, &[])),
            (Class::Float, Class::Word) => self.send(tree, &Part::new(via::AS_FLOAT, &[])),
            (Class::Wide, Class::Word | Class::Int) => self.widen(tree),
            _ => None,
        }?;
        self.pushed(before, class)
    }

    fn widen(&mut self, tree: &Tree) -> Option<()> {
        let direct = choices(tree, Need::Value(Class::Wide))
            .into_iter()
            .find_map(|part| Some((forms::transfer(Class::Wide, part.mode, via::STACK)?, part)));
        match (&**tree, direct, tree.integer()) {
            (_, Some((handler, part)), _) => self.instruction(handler, &[&part.words]),
            (.., Some(n)) => self.instruction(wide::wide_constant, &[&[n as u64, (n >> 64) as u64]]),
            (Node::Binary { operator, left, right, .. }, ..) if *operator < MIN && *operator != POWER => {
                self.binary(Class::Wide, *operator, left, right, &Part::new(via::STACK, &[]))?;
            }
            _ => {
                self.push(tree, tree.class())?;
                self.instruction(forms::to_wide(tree.class() == Class::Int), &[]);
            }
        }
        Some(())
    }

    /// Writes the instruction that `form` gives for the best mode of one operand. `rest` follows the operand's words.
    pub fn with_one(
        &mut self,
        (tree, need): Operand,
        rest: &[&[u64]],
        form: impl Fn(u8) -> Option<Handler>,
    ) -> Option<()> {
        let (handler, part) = choices(tree, need).into_iter().find_map(|part| Some((form(part.mode)?, part)))?;
        if part.mode == via::STACK {
            self.push(tree, need.class())?;
        }
        self.instruction(handler, &[&part.words, &rest.concat()]);
        Some(())
    }

    /// The same for two. `form` also gives the words that follow theirs.
    fn with_parts<'a>(
        &mut self,
        left: Operand,
        right: Operand,
        form: impl Fn(&Part, u8) -> Option<(Handler, &'a [u64])>,
    ) -> Option<()> {
        let (lefts, mut rights) = (choices(left.0, left.1), choices(right.0, right.1));
        // Two wide integers do not fit in the registers.
        rights.extend((right.1.class() == Class::Wide).then(|| Part::new(via::ASIDE, &[self.usage.spares.into()])));
        let pairs = lefts.iter().flat_map(|a| rights.iter().map(move |b| (a, b)));
        let cost = |part: &Part| u8::from(part.mode == via::STACK) + 2 * u8::from(part.mode == via::ASIDE);
        let ((handler, rest), a, b) =
            pairs.filter_map(|(a, b)| Some((form(a, b.mode)?, a, b))).min_by_key(|(_, a, b)| cost(a) + cost(b))?;
        if b.mode == via::ASIDE {
            let before = Some(self.usage).filter(|usage| usize::from(usage.spares) < wide::SPARES)?;
            self.push(right.0, Class::Wide)?;
            self.instruction(wide::set_aside, &[&b.words]);
            self.usage = Usage { spares: before.spares + 1, ..before };
        }
        for (part, (tree, need)) in [(a, left), (b, right)] {
            if part.mode == via::STACK {
                self.push(tree, need.class())?;
            }
        }
        self.instruction(handler, &[&b.words, &a.words, rest]);
        Some(())
    }

    pub fn with_two(
        &mut self,
        left: Operand,
        right: Operand,
        rest: &[u64],
        form: impl Fn(u8, u8) -> Option<Handler>,
    ) -> Option<()> {
        self.with_parts(left, right, |a, b| Some((form(a.mode, b)?, rest)))
    }

    /// Chooses the one instruction that adds a product to `base`, or subtracts it.
    fn multiply_add<'a>(class: Class, operator: u8, base: &'a Tree, product: &'a Node, to: &Part) -> Option<Fused<'a>> {
        let ((first, second), need) = (product.operands((class, MULTIPLY))?, Need::Value(class));
        let mut found = Vec::new();
        for (first, second) in [(first, second), (second, first)] {
            for (a, b) in
                choices(first, need).iter().flat_map(|a| choices(second, need).into_iter().map(move |b| (a, b)))
            {
                for part in choices(base, need) {
                    let form = |to| forms::multiply_add(class, operator, part.mode, a.mode, b.mode, to);
                    let update = form(via::LEFT).filter(|_| part == *to).map(|form| (form, &[][..]));
                    let Some((handler, rest)) = update.or_else(|| Some((form(to.mode)?, &to.words[..]))) else {
                        continue;
                    };
                    let operands = [(&part, base), (a, first), (&b, second)];
                    let pushed = operands.iter().filter(|it| it.0.mode == via::STACK).map(|it| it.1).collect();
                    found.push(Fused { handler, pushed, words: [&b.words, &a.words, &part.words, rest].concat() });
                }
            }
        }
        found.into_iter().min_by_key(|fused| fused.pushed.len())
    }

    fn binary(&mut self, class: Class, operator: u8, left: &Tree, right: &Tree, to: &Part) -> Option<()> {
        let fused = [(left, right), (right, left)].into_iter().take(match operator {
            ADD => 2,
            SUBTRACT => 1,
            _ => 0,
        });
        let fused = fused.filter_map(|(base, product)| Emitter::multiply_add(class, operator, base, product, to));
        if let Some(Fused { handler, pushed, words }) = fused.min_by_key(|fused| fused.pushed.len()) {
            pushed.into_iter().try_for_each(|tree| self.push(tree, class))?;
            self.instruction(handler, &[&words]);
            return Some(());
        }
        let need = Need::Value(class);
        self.with_parts((left, if operator == LOW_BITS { Need::LowBits } else { need }), (right, need), |a, b| {
            let update =
                forms::binary(class, operator, a.mode, b, via::LEFT).filter(|_| a == to).map(|form| (form, &[][..]));
            update.or_else(|| Some((forms::binary(class, operator, a.mode, b, to.mode)?, &to.words[..])))
        })
    }

    /// Where a statement stores, given as the expression that would read it back.
    pub fn destination(&mut self, target: &Tree) -> Option<Part> {
        if let Node::Item(sequence::BYTEARRAY | sequence::ARRAY, container, index) = &**target {
            return operands::item(via::PACKED, container, index);
        }
        operands::location(target).or_else(|| {
            let (before, address) = (self.usage, Part::new(via::ADDRESS, &[]));
            self.root(target, &address)?;
            self.pushed(before, Class::Word).map(|()| address)
        })
    }

    /// Works out a tree, and sends its value to a destination.
    pub fn send(&mut self, tree: &Tree, to: &Part) -> Option<()> {
        let class = tree.class();
        if let Node::Assuming { subject, is_shape, expected, tree } = &**tree {
            let before = self.usage;
            self.with_one((subject, WORD), &[&[*expected]], |from| forms::expectation(*is_shape, from))?;
            self.usage = before;
            return self.send(tree, to);
        }
        // For a read, `via::ADDRESS` would ask for its own address. Only `Count` may take a comparison as a number.
        let is_barred = class == Class::Word
            && (to.mode == via::ADDRESS || to.mode == via::AS_INT && matches!(**tree, Node::Comparison { .. }));
        let pushes = self.pushes;
        if !is_barred && self.attempt(true, |code| code.root(tree, to)).is_some() {
            return Some(());
        }
        // If an operand was at fault, a second try would only fail again, and at each level.
        (to.mode != via::STACK && self.pushes == pushes).then_some(())?;
        self.with_one((tree, Need::Value(class)), &[&to.words], |from| forms::transfer(class, from, to.mode))
    }

    /// The same, if the instruction for the tree's root can reach the destination itself.
    fn root(&mut self, tree: &Tree, destination: &Part) -> Option<()> {
        let (to, last) = (destination.mode, &destination.words[..]);
        match &**tree {
            Node::Place(_) | Node::Global(_) | Node::Constant(..) => {
                let part = choices(tree, WORD).swap_remove(0);
                self.instruction(forms::transfer(Class::Word, part.mode, to)?, &[&part.words, last]);
            }
            Node::Attribute(object, site) => {
                self.with_one((object, WORD), &[&[*site], last], |from| forms::attribute(from, to))?
            }
            Node::Item(kind, container, index) => {
                self.with_two((container, WORD), (index, Need::Index), last, |container, index| {
                    forms::item(*kind, container, index, to)
                })?;
            }
            Node::Cell(place) => self.instruction(forms::cell(to)?, &[&[*place], last]),
            Node::Length(sequence) => self.with_one((sequence, WORD), &[last], |from| forms::length(from, to))?,
            Node::Number(number) if let Some(place) = number.place() => {
                self.instruction(forms::transfer(Class::Float, via::MIXED, to)?, &[&[place], last]);
            }
            Node::Binary { class, operator, left, right } => {
                self.binary(*class, *operator, left, right, destination)?
            }
            Node::Comparison { class, operator, left, right } => {
                let (need, orderings) = (Need::Value(*class), [control::orderings(*operator)]);
                self.with_two((left, need), (right, need), &orderings, |left, right| {
                    forms::comparison(*class, left, right, to)
                })?;
            }
            Node::Unary { takes, function, input, kernel, .. } => {
                self.with_one((input, Need::Value(*takes)), &[kernel.as_slice(), last], |from| {
                    forms::unary(*takes, *function, from, to)
                })?;
            }
            _ if to != via::STACK => return None,
            Node::IsInstance(object, classes) => self.with_one((object, WORD), &[classes], forms::is_instance)?,
            Node::Number(number) => {
                let is_word = number.class() == Class::Word;
                self.push(number, if is_word { Class::Word } else { Class::Int })?;
                self.instruction(forms::to_float(!is_word), &[]);
            }
            Node::Count(flag) if let Node::Comparison { .. } = **flag => {
                self.root(flag, &Part::new(via::AS_INT, &[]))?
            }
            Node::Count(flag) => self.with_one((flag, WORD), &[], forms::to_count)?,
            Node::Assuming { .. } => return None,
        }
        Some(())
    }
}
