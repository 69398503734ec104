//! Reading a callee's code in place of a call: all of a small function, or just its early returns.

use super::infer::{self, operand_count};
use super::scope::{Scope, borrowed_constant};
use super::tree::{Condition, Tree};
use crate::types::function::Function;
use crate::vm::Program;
use crate::vm::fast::calls::program_of;
use crate::vm::fast::prelude::*;
use alloc::rc::Rc;

/// Limits on what is inlined: the instructions and tests on one path, the nodes of a tree, and how deep calls nest.
const MOST_INSTRUCTIONS: usize = 32;
const MOST_TESTS: u8 = 4;
const MOST_NODES: usize = 48;
const MOST_NESTED: u8 = 2;

/// What a call comes to, as far as that follows from expressions that have no effect.
pub enum Course {
    /// The result, and how often the callee has returned that way.
    Returns(Tree, u32),
    /// Where the condition holds, and where it does not.
    Forks(Condition, Box<[Course; 2]>),
    /// The call has to be made.
    Calls,
}

impl Course {
    fn returns(&self) -> u32 {
        match self {
            Course::Returns(_, count) => *count,
            Course::Forks(_, ways) => ways.iter().map(Course::returns).sum(),
            Course::Calls => 0,
        }
    }
}

/// One way through a callee.
#[derive(Clone)]
struct Path {
    slots: Vec<Option<Tree>>,
    /// Whatever might raise must end up in a test or in the result.
    unused: Vec<Tree>,
    tests_left: u8,
}

fn may_raise(tree: &&Tree) -> bool {
    tree.place().is_none() && tree.value().is_none()
}

impl Scope {
    /// The program of a function that takes this many arguments. It is watched from now on.
    pub fn program(&mut self, function: &Function, count: usize) -> Option<&'static Program> {
        let program =
            program_of(function).filter(|program| program.arity as usize == count && !program.is_diverted())?;
        self.watch(function.as_value().id());
        self.watch(program.address());
        Some(program)
    }

    /// The result of a short function that only works out a value. The function must be known to stay alive.
    pub fn inline(&mut self, function: &Function, args: &[Tree]) -> Option<Tree> {
        if let Course::Returns(tree, _) = self.course(function, args, 0)? { Some(tree) } else { None }
    }

    /// The ways that a function returns at once, if it has taken them often enough to repay the tests.
    pub fn shortcuts(&mut self, function: &Function, args: &[Tree]) -> Option<Course> {
        let returns = program_of(function)?.general.ops.iter().filter(|op| op.kind == Kind::Return);
        let total: u32 = returns.map(|op| u32::from(op.feedback().get())).sum();
        self.course(function, args, MOST_TESTS).filter(|course| course.returns() * 4 > total)
    }

    fn course(&mut self, function: &Function, args: &[Tree], tests_left: u8) -> Option<Course> {
        let depth = self.inlined.as_ref().map_or(0, |inlined| inlined.2);
        let program = self.program(function, args.len()).filter(|_| depth < MOST_NESTED)?;
        let mut slots = vec![None; program.end_of_locals()];
        slots.extend(program.constants.iter().map(|&word| borrowed_constant(word)));
        slots[program.first_local()..].iter_mut().zip(args).for_each(|(slot, arg)| *slot = Some(arg.clone()));
        let path = Path { slots, unused: args.iter().filter(may_raise).cloned().collect(), tests_left };
        let outer = self.inlined.replace((function.to_ref(), program, depth + 1));
        let course = self.follow(program.general.ip(0), path);
        self.inlined = outer;
        course
    }

    fn follow(&mut self, mut op: Ip, mut path: Path) -> Option<Course> {
        for _ in 0..MOST_INSTRUCTIONS {
            let count = match op.kind {
                Kind::Return => 1,
                Kind::Jump => {
                    op = op.target();
                    continue;
                }
                Kind::LoadCell => return None,
                _ => operand_count(op)?,
            };
            let input = |index| path.slots[usize::from(op.operand(index))].clone();
            let inputs = (0..count).map(input).collect::<Option<Vec<_>>>()?;
            path.unused.retain(|tree| !inputs.iter().any(|input| Rc::ptr_eq(input, tree)));
            if op.kind == Kind::Return {
                return path.unused.is_empty().then(|| Course::Returns(inputs[0].clone(), op.feedback().get().into()));
            }
            if let Some(condition) = infer::condition(op, &inputs) {
                path.tests_left = path.tests_left.checked_sub(1)?;
                return match [op.target(), op.next()].map(|next| self.follow(next, path.clone())) {
                    [None, None] => None,
                    ways => Some(Course::Forks(condition, ways.map(|way| way.unwrap_or(Course::Calls)).into())),
                };
            }
            let tree = self.expression(op, &inputs).filter(|tree| tree.size() <= MOST_NODES)?;
            path.unused.extend(Some(&tree).filter(may_raise).cloned());
            path.slots[usize::from(op.dst)] = Some(tree);
            op = op.next();
        }
        None
    }
}
