//! Turning a general instruction into a tree. Its types come from its operands' trees, and from what it has met.

use super::access::CLASSES;
use super::control::test;
use super::numbers::{function, operator};
use super::scope::{Scope, borrowed_constant, slot_place};
use super::tree::{self, Class, Condition, Node, Tree, as_float, constant};
use crate::modules::math;
use crate::object::Shape;
use crate::types::builtin::Builtin;
use crate::types::function::Function;
use crate::vm::fast::arithmetic::met;
use crate::vm::fast::attributes::cached;
use crate::vm::fast::branches::jump_condition;
use crate::vm::fast::prelude::*;
use alloc::rc::Rc;

/// How many operands an instruction has, if it may have a typed form.
pub fn operand_count(op: Ip) -> Option<usize> {
    Some(match op.kind {
        Kind::LoadConstant | Kind::LoadGlobal | Kind::LoadName | Kind::LoadCell => 0,
        Kind::Move | Kind::Copy | Kind::Negative | Kind::Invert | Kind::LoadAttribute | Kind::LoadMethod => 1,
        Kind::StoreGlobal | Kind::StoreName | Kind::JumpIf | Kind::JumpIfNone => 1,
        Kind::GetItem | Kind::Binary | Kind::Compare | Kind::JumpIfCompare | Kind::JumpIfIs => 2,
        Kind::StoreAttribute | Kind::ListAppend => 2,
        Kind::SetItem => 3,
        Kind::Call | Kind::BuildTuple if !op.is_range() && op.cache[1].get() == 0 => op.count(),
        _ => return None,
    })
}

/// The class that an operator works in, given what it has met.
fn class_for(feedback: u16) -> Option<Class> {
    let is_always_float = |int, float| feedback & (int | float) == float;
    match feedback & !met::WIDE {
        met::INTS => Some(if feedback & met::WIDE == 0 { Class::Int } else { Class::Wide }),
        _ if feedback & !(met::INTS | met::FLOATS) != 0 => None,
        _ => (is_always_float(met::LEFT_INT, met::LEFT_FLOAT) || is_always_float(met::RIGHT_INT, met::RIGHT_FLOAT))
            .then_some(Class::Float),
    }
}

fn float_operands(feedback: u16, left: &Tree, right: &Tree) -> (Tree, Tree) {
    let convert = |tree: &Tree, bit| as_float(tree.clone(), feedback & bit != 0 || tree.class() != Class::Word);
    (convert(left, met::LEFT_INT), convert(right, met::RIGHT_INT))
}

/// Whether either operand is surely a float, so that a float is the right result whatever the other is.
fn has_float(feedback: u16, left: &Tree, right: &Tree) -> bool {
    let is_float = |tree: &Tree, int| {
        tree.class() == Class::Float || tree.class() == Class::Word && tree.integer().is_none() && feedback & int == 0
    };
    is_float(left, met::LEFT_INT) || is_float(right, met::RIGHT_INT)
}

/// The class that a comparison works in, with strings as words, and its operands in that class.
fn comparison(op: Ip, left: &Tree, right: &Tree) -> Option<(Class, Tree, Tree)> {
    let (feedback, operator) = (op.feedback().get(), general::operators::comparison(op));
    if feedback & met::FLOATS != 0 && feedback & !(met::INTS | met::FLOATS) == 0 {
        let (left, right) = float_operands(feedback, left, right);
        return Some((Class::Float, left, right));
    }
    let is_on_text = feedback == met::TEXT && matches!(operator, CompareOp::Eq | CompareOp::Ne);
    Some((if is_on_text { Class::Word } else { class_for(feedback)? }, left.clone(), right.clone()))
}

/// What an instruction jumps on.
pub fn condition(op: Ip, inputs: &[Tree]) -> Option<Condition> {
    let is_negated = op.has(mode::NEGATED);
    let test = |test, left: &Tree, right| Condition::Test(test, is_negated, [left.clone(), right]);
    Some(match (op.kind, inputs) {
        (Kind::JumpIfCompare, [left, right]) => match (comparison(op, left, right)?, jump_condition(op)) {
            ((Class::Word, a, b), operator) => Condition::Test(test::EQUAL_TEXT, operator == CompareOp::Ne, [a, b]),
            ((class, a, b), operator) if a.value().is_some() => Condition::Order(class, operator.swapped(), [b, a]),
            ((class, a, b), operator) => Condition::Order(class, operator, [a, b]),
        },
        (Kind::JumpIf, [value]) if value.class() == Class::Int => {
            let operator = if is_negated { CompareOp::Eq } else { CompareOp::Ne };
            Condition::Order(Class::Int, operator, [value.clone(), constant(0)])
        }
        (Kind::JumpIf, [value]) => test(test::TRUE, value, constant(0)),
        (Kind::JumpIfNone, [value]) => test(test::IDENTICAL, value, constant(Value::NONE)),
        (Kind::JumpIfIs, [left, right]) => test(test::IDENTICAL, left, right.clone()),
        _ => return None,
    })
}

/// An inline attribute, if the site has met one shape.
pub fn attribute(site: Ip, object: &Tree) -> Option<Tree> {
    let is_monomorphic = site.mode() == cached::INLINE && site.half(2).get() == u32::MAX;
    is_monomorphic.then(|| Rc::new(Node::Attribute(object.clone(), site.cache[0].get())))
}

/// The method or constant that a site has cached, unless its class has changed since.
pub fn cached_value(site: Ip) -> Option<Value> {
    Shape::is_live(site.half(0).get()).then(|| owned(retained(Word(site.cache[1].get()))))
}

/// A tree that is right for objects of the shape that a site has cached.
pub fn for_shape(site: Ip, object: &Tree, tree: Tree) -> Tree {
    Rc::new(Node::Assuming { subject: object.clone(), is_shape: true, expected: site.half(0).get().into(), tree })
}

pub fn item(site: Ip, container: &Tree, index: &Tree) -> Option<Tree> {
    Some(site.feedback().get() as u8)
        .filter(|&kind| kind != 0)
        .map(|kind| Rc::new(Node::Item(kind, container.clone(), index.clone())))
}

/// A call of `isinstance` with constant classes that leave the test to `type`.
pub fn instance_test(callee: &Node, object: &Tree, classes: &[Tree]) -> Option<Tree> {
    callee
        .value()?
        .exact::<Builtin>()
        .filter(|builtin| builtin.is_of_builtins() && builtin.def.name == "isinstance")?;
    let classes = classes
        .iter()
        .map(|class| class.value()?.exact::<Type>().map(|class| class.as_value().id()))
        .collect::<Option<Vec<_>>>()?;
    let all =
        (1..=CLASSES).contains(&classes.len()).then(|| core::array::from_fn(|index| classes[index % classes.len()]))?;
    Some(Rc::new(Node::IsInstance(object.clone(), all)))
}

impl Scope {
    fn integers(&self, class: Class, operator: BinaryOp, left: &Tree, right: &Tree) -> Tree {
        let fits =
            |value: Value| value.int_view().and_then(|int| int.to_i128()).is_some_and(|n| u64::try_from(n).is_ok());
        tree::on_integers(class, operator, left.clone(), right.clone(), &|tree| {
            self.present_value(tree).is_some_and(fits)
        })
    }

    fn binary(&self, op: Ip, left: &Tree, right: &Tree) -> Option<Tree> {
        let (operator, feedback) = (general::operators::binary_operator(op).0, op.feedback().get());
        if feedback == met::INTS | met::BOOL
            && matches!(operator, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply)
        {
            let count = |tree: &Tree| {
                if tree.class() == Class::Word && tree.integer().is_none() {
                    Rc::new(Node::Count(tree.clone()))
                } else {
                    tree.clone()
                }
            };
            return Some(self.integers(Class::Int, operator, &count(left), &count(right)));
        }
        let is_wide_constant = feedback & met::WIDE != 0 && right.integer().is_some();
        let is_division = operator == BinaryOp::TrueDivide
            && feedback != 0
            && feedback & !(met::INTS | met::FLOATS | if is_wide_constant { met::WIDE } else { 0 }) == 0;
        match if is_division { Class::Float } else { class_for(feedback)? } {
            Class::Float if is_division || has_float(feedback, left, right) => {
                let (left, right) = float_operands(feedback, left, right);
                Some(tree::on_floats(operator, left, right))
            }
            Class::Float => None,
            class => Some(self.integers(class, operator, left, right)),
        }
    }

    fn unary(&self, op: Ip, input: &Tree) -> Option<Tree> {
        let feedback = op.feedback().get();
        let class = if feedback & met::WIDE == 0 { Class::Int } else { Class::Wide };
        match (op.kind, feedback & !met::WIDE) {
            (Kind::Negative, met::LEFT_FLOAT) if input.integer().is_none() => {
                Some(tree::on_floats(BinaryOp::Multiply, input.clone(), constant(-1.0)))
            }
            (Kind::Negative, met::LEFT_INT) if input.float().is_none() => {
                Some(self.integers(class, BinaryOp::Subtract, &constant(0), input))
            }
            (Kind::Invert, met::LEFT_INT) => Some(self.integers(class, BinaryOp::Xor, input, &constant(-1))),
            _ => None,
        }
    }

    /// A call of a built-in that has no effect. `feedback` is what its arguments have been.
    fn builtin(&self, callee: &Value, feedback: u16, args: &[Tree]) -> Option<Tree> {
        let class = [(met::LEFT_INT, Class::Int), (met::LEFT_FLOAT, Class::Float)]
            .into_iter()
            .find(|&(bit, _)| feedback == bit)
            .map(|it| it.1);
        let unary = |takes, gives, function, kernel| {
            let [input] = args else { return None };
            let converts = takes == Class::Float && class != Some(Class::Float);
            let input = if converts { as_float(input.clone(), true) } else { input.clone() };
            Some(Rc::new(Node::Unary { takes, gives, function, input, kernel }))
        };
        let from_float = class.filter(|&class| class == Class::Float);
        if callee.is_object(&INT) {
            return unary(from_float?, Class::Int, function::TRUNCATE, None);
        }
        if let (true, [input], Some(_)) = (callee.is_object(&FLOAT), args, class) {
            return Some(as_float(input.clone(), true));
        }
        let builtin = callee.exact::<Builtin>()?;
        if builtin.is_of_builtins() {
            return match (builtin.def.name, args) {
                ("len", [sequence]) => Some(Rc::new(Node::Length(sequence.clone()))),
                ("abs", _) => unary(class?, class?, function::ABS, None),
                ("round", _) => unary(from_float?, Class::Int, function::ROUND, None),
                (name @ ("min" | "max"), [first, rest @ ..]) if !rest.is_empty() => {
                    let (class, operator) = (class?, if name == "min" { operator::MIN } else { operator::MAX });
                    Some(
                        rest.iter()
                            .fold(first.clone(), |left, right| tree::binary(class, operator, left, right.clone())),
                    )
                }
                _ => None,
            };
        }
        let is_math = math::DEF.functions.iter().any(|list| list.as_ptr_range().contains(&(builtin.def as *const _)));
        match builtin.def.name {
            _ if !is_math || feedback & !(met::LEFT_INT | met::LEFT_FLOAT) != 0 => None,
            "sqrt" => unary(Class::Float, Class::Float, function::SQRT, None),
            "fabs" => unary(Class::Float, Class::Float, function::ABS, None),
            "floor" => unary(Class::Float, Class::Int, function::FLOOR, None),
            _ => unary(Class::Float, Class::Float, function::KERNEL, Some(math::kernel(builtin.def)? as usize as u64)),
        }
    }

    fn call(&mut self, op: Ip, callee: &Tree, args: &[Tree]) -> Option<Tree> {
        if let Some(function) = callee.value().and_then(Value::exact::<Function>) {
            return self.inline(function, args);
        }
        if let [object, class] = args
            && let Some(test) = instance_test(callee, object, core::slice::from_ref(class))
        {
            return Some(test);
        }
        let value = self.present_value(callee).filter(|_| args.len() <= 3)?;
        let tree = self.builtin(&value, op.half(0).get() as u16, args)?;
        Some(self.assuming(callee, value, tree))
    }

    /// The tree for an instruction that has no effect, given those of its operands.
    pub fn expression(&mut self, op: Ip, inputs: &[Tree]) -> Option<Tree> {
        match (op.kind, inputs) {
            (Kind::Move | Kind::Copy, [input]) => Some(input.clone()),
            (Kind::LoadConstant, _) => borrowed_constant(Word(op.cache[0].get())),
            (Kind::LoadGlobal | Kind::LoadName, _) => self.global(op),
            (Kind::LoadCell, _) => Some(Rc::new(Node::Cell(slot_place(op.index().try_into().ok()?)))),
            (Kind::LoadAttribute, [object]) if op.mode() == cached::CONSTANT => {
                Some(for_shape(op, object, constant(cached_value(op)?)))
            }
            (Kind::LoadAttribute, [object]) => {
                attribute(op, object).or_else(|| self.of_module(op, object)).or_else(|| self.of_class(op, object))
            }
            (Kind::GetItem, [container, index]) => item(op, container, index),
            (Kind::Binary, [left, right]) => self.binary(op, left, right),
            (Kind::Compare, [left, right]) => {
                let (class, left, right) = comparison(op, left, right).filter(|it| it.0 != Class::Wide)?;
                Some(Rc::new(Node::Comparison { class, operator: general::operators::comparison(op), left, right }))
            }
            (Kind::Negative | Kind::Invert, [input]) => self.unary(op, input),
            (Kind::Call, [callee, args @ ..]) => self.call(op, callee, args),
            _ => None,
        }
    }
}
