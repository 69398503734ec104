//! Turning a general instruction into a tree. Its types come from its operands' trees, and from what it has met.

use super::machine::slot_place;
use super::numbers::{function, operator};
use super::tree::{self, Class, Expected, Node, Tree, as_float, constant};
use crate::modules::math;
use crate::types::builtin::Builtin;
use crate::vm::fast::arithmetic::met;
use crate::vm::fast::attributes::cached;
use crate::vm::fast::prelude::*;
use crate::vm::frame::Fp;
use crate::vm::op::Slot;
use alloc::rc::Rc;

/// What typed code may rely on, and what it has relied on.
pub struct Scope {
    /// A frame that is running the code.
    pub frame: Fp,
    pub binds_globals: bool,
    /// The versions of the dicts whose entries the code names by address.
    pub watched: Vec<u32>,
    /// What the code compares by identity.
    pub kept: Vec<Value>,
}

/// The class that an operator works in, given what it has met.
pub fn class_for(feedback: u16) -> Option<Class> {
    let is_always_float = |int, float| feedback & (int | float) == float;
    match feedback & !met::WIDE {
        met::INTS => Some(if feedback & met::WIDE == 0 { Class::Int } else { Class::Wide }),
        _ if feedback & (met::WIDE | met::OTHER | met::TEXT) != 0 => None,
        _ => (is_always_float(met::LEFT_INT, met::LEFT_FLOAT) || is_always_float(met::RIGHT_INT, met::RIGHT_FLOAT))
            .then_some(Class::Float),
    }
}

pub fn float_operands(feedback: u16, left: &Tree, right: &Tree) -> (Tree, Tree) {
    let convert = |tree: &Tree, bit| as_float(tree.clone(), feedback & bit != 0 || tree.class() != Class::Word);
    (convert(left, met::LEFT_INT), convert(right, met::RIGHT_INT))
}

/// An inline attribute, if the site has met one shape.
pub fn attribute(site: Ip, object: &Tree) -> Option<Tree> {
    let is_monomorphic = site.mode() == cached::INLINE && site.half(2).get() == u32::MAX;
    is_monomorphic.then(|| Rc::new(Node::Attribute(object.clone(), site.cache[0].get())))
}

pub fn item(site: Ip, container: &Tree, index: &Tree) -> Option<Tree> {
    Some(site.feedback().get() as u8)
        .filter(|&kind| kind != 0)
        .map(|kind| Rc::new(Node::Item(kind, container.clone(), index.clone())))
}

impl Scope {
    pub fn slot(&self, slot: Slot) -> Tree {
        match self.frame.value(slot.into()).filter(|_| usize::from(slot) >= self.frame.program().end_of_locals()) {
            Some(value) => constant(value),
            None => Rc::new(Node::Place(slot_place(slot))),
        }
    }

    fn entry(&mut self, dict: &Dict, name: &Str) -> Option<Option<u64>> {
        let version = dict.cache_keys_version().filter(|_| dict.is_exact())?;
        if !self.watched.contains(&version) {
            self.watched.push(version);
        }
        Some(dict.find_str(name).map(|number| dict.value_address(number) as u64))
    }

    /// The variable that an instruction loads or stores by name.
    pub fn global(&mut self, op: Ip) -> Option<Tree> {
        let (function, name) = (self.frame.function(), self.frame.program().name(op.index()));
        let is_name = matches!(op.kind, Kind::LoadName | Kind::StoreName);
        if !self.binds_globals || is_name && !self.frame.namespace()?.is_object(&function.globals) {
            return None;
        }
        let address = match self.entry(&function.globals, name)? {
            None if matches!(op.kind, Kind::LoadName | Kind::LoadGlobal) => {
                self.entry(function.builtins.exact::<Dict>()?, name)?
            }
            address => address,
        };
        Some(Rc::new(Node::Place(address?)))
    }

    /// What a tree that is only a variable holds now.
    pub fn present_value(&self, tree: &Node) -> Option<Value> {
        match *tree {
            Node::Constant(ref value) => Some(value.clone()),
            Node::Place(place) if (place as i64) < 0 => {
                self.frame.value(place.wrapping_sub(slot_place(0)) as usize / 8)
            }
            // SAFETY: the address has just been taken from a dict.
            Node::Place(address) | Node::OfModule(address, _) => {
                Some(owned(retained(unsafe { (address as *const Word).read() })))
            }
            _ => None,
        }
    }

    /// The checks that a variable still holds what it does now.
    fn expect(&mut self, tree: &Node) -> Option<(Value, [Expected; 2])> {
        let value = self.present_value(tree)?;
        self.kept.push(value.clone());
        let word = value.word().0;
        match *tree {
            Node::Place(place) => Some((value, [[place, word]; 2])),
            Node::OfModule(address, module) => Some((value, [module, [address, word]])),
            _ => None,
        }
    }

    fn of_module(&mut self, site: Ip, object: &Node) -> Option<Tree> {
        let is_global = matches!(object, Node::Place(place) if *place as i64 > 0);
        (is_global && site.mode() == cached::MODULE).then_some(())?;
        let (module, [expected, _]) = self.expect(object)?;
        let address = self.entry(&module.exact::<Module>()?.dict(), self.frame.program().name(site.index()))??;
        Some(Rc::new(Node::OfModule(address, expected)))
    }

    fn integers(&self, class: Class, operator: BinaryOp, left: &Tree, right: &Tree) -> Tree {
        let fits =
            |value: Value| value.int_view().and_then(|int| int.to_i128()).is_some_and(|n| u64::try_from(n).is_ok());
        tree::on_integers(class, operator, left.clone(), right.clone(), &|tree| {
            self.present_value(tree).is_some_and(fits)
        })
    }

    fn binary(&self, op: Ip, left: &Tree, right: &Tree) -> Option<Tree> {
        let (operator, feedback) = (general::operators::binary_operator(op).0, op.feedback().get());
        let is_division =
            operator == BinaryOp::TrueDivide && feedback != 0 && feedback & !(met::INTS | met::FLOATS) == 0;
        match if is_division { Class::Float } else { class_for(feedback)? } {
            Class::Float => {
                let (left, right) = float_operands(feedback, left, right);
                Some(tree::on_floats(operator, left, right))
            }
            class => Some(self.integers(class, operator, left, right)),
        }
    }

    fn unary(&self, op: Ip, input: &Tree) -> Option<Tree> {
        let feedback = op.feedback().get();
        let class = if feedback & met::WIDE == 0 { Class::Int } else { Class::Wide };
        match (op.kind, feedback & !met::WIDE) {
            (Kind::Negative, met::LEFT_FLOAT) => {
                Some(tree::on_floats(BinaryOp::Multiply, input.clone(), constant(-1.0)))
            }
            (Kind::Negative, met::LEFT_INT) => Some(self.integers(class, BinaryOp::Subtract, &constant(0), input)),
            (Kind::Invert, met::LEFT_INT) => Some(self.integers(class, BinaryOp::Xor, input, &constant(-1))),
            _ => None,
        }
    }

    /// A call of a built-in that has no effect.
    fn call(&mut self, op: Ip, callee: &Node, args: &[Tree]) -> Option<Tree> {
        let (value, checks) = self.expect(callee)?;
        let feedback = op.half(0).get() as u16;
        let class = [(met::LEFT_INT, Class::Int), (met::LEFT_FLOAT, Class::Float)]
            .into_iter()
            .find(|&(bit, _)| feedback == bit)
            .map(|it| it.1);
        let unary = |takes, gives, function, kernel| {
            let [input] = args else { return None };
            let input = if takes == Class::Float {
                as_float(input.clone(), class != Some(Class::Float))
            } else {
                input.clone()
            };
            Some(Rc::new(Node::Unary { takes, gives, function, input, callee: checks, kernel }))
        };
        if value.is_object(&INT) {
            return unary(class.filter(|&class| class == Class::Float)?, Class::Int, function::TRUNCATE, None);
        }
        if let (true, [input], Some(_), Node::Place(_)) = (value.is_object(&FLOAT), args, class, callee) {
            return Some(Rc::new(Node::Assuming(checks[0], as_float(input.clone(), true))));
        }
        let builtin = value.exact::<Builtin>()?;
        if builtin.is_of_builtins() && matches!(callee, Node::Place(_)) {
            return match (builtin.def.name, args) {
                ("len", [sequence]) => Some(Rc::new(Node::Length(sequence.clone(), checks[0]))),
                ("abs", _) => unary(class?, class?, function::ABS, None),
                (name @ ("min" | "max"), [first, _, ..]) => {
                    let (class, operator) = (class?, if name == "min" { operator::MIN } else { operator::MAX });
                    let join = |left, right: &Tree| {
                        Rc::new(Node::Binary { class, operator, left, right: right.clone(), callee: Some(checks[0]) })
                    };
                    Some(args[1..].iter().fold(first.clone(), join))
                }
                _ => None,
            };
        }
        let is_math = builtin.receiver.exact::<Module>().is_some()
            && math::DEF.functions.iter().any(|list| list.as_ptr_range().contains(&(builtin.def as *const _)));
        match builtin.def.name {
            _ if !is_math || feedback & !(met::LEFT_INT | met::LEFT_FLOAT) != 0 => None,
            "sqrt" => unary(Class::Float, Class::Float, function::SQRT, None),
            "fabs" => unary(Class::Float, Class::Float, function::ABS, None),
            "floor" => unary(Class::Float, Class::Int, function::FLOOR, None),
            _ => unary(Class::Float, Class::Float, function::KERNEL, Some(math::kernel(builtin.def)? as usize as u64)),
        }
    }

    /// The tree for an instruction that has no effect, given those of its operands.
    pub fn expression(&mut self, op: Ip, inputs: &[Tree]) -> Option<Tree> {
        match (op.kind, inputs) {
            (Kind::Move | Kind::Copy, [input]) => Some(input.clone()),
            (Kind::LoadConstant, _) => Some(Word(op.cache[0].get()))
                .filter(|&word| word != Word::EMPTY)
                .map(|word| constant(owned(retained(word)))),
            (Kind::LoadGlobal | Kind::LoadName, _) => self.global(op),
            (Kind::LoadCell, _) => Some(Rc::new(Node::Cell(slot_place(op.index().try_into().ok()?)))),
            (Kind::LoadAttribute, [object]) => attribute(op, object).or_else(|| self.of_module(op, object)),
            (Kind::GetItem, [container, index]) => item(op, container, index),
            (Kind::Binary, [left, right]) => self.binary(op, left, right),
            (Kind::Negative | Kind::Invert, [input]) => self.unary(op, input),
            (Kind::Call, [callee, args @ ..]) if args.len() <= 3 => self.call(op, callee, args),
            _ => None,
        }
    }
}
