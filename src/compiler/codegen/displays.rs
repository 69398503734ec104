//! Lists, tuples, sets and dicts, and unpacking into several targets.

use alloc::format;
use alloc::rc::Rc;
use alloc::vec::Vec;

use super::{Generator, STACK_GUIDELINE, fail};
use crate::bytecode::Opcode::{self, *};
use crate::bytecode::{Constant, Intrinsic1, Position};
use crate::compiler::Result;
use crate::compiler::ast::*;

/// A key with its value. The key is `None` for `**value`.
pub type Pair<'a> = (OptExpr<'a>, &'a Expr<'a>);

impl<'a> Generator<'a, '_> {
    /// `build` is the instruction for the kind of display, whose first `pushed` items are on the stack already.
    pub(super) fn display(&mut self, at: Position, items: &[&'a Expr<'a>], pushed: u32, build: Opcode) -> Result {
        let (start, add, extend) =
            if build == BuildSet { (BuildSet, SetAdd, SetUpdate) } else { (BuildList, ListAppend, ListExtend) };
        let constants: Option<Rc<[Constant]>> = items.iter().map(|item| item.constant().cloned()).collect();
        let big = items.len() + pushed as usize > STACK_GUIDELINE;
        match (
            constants.filter(|_| items.len() > 2),
            if big { Some(0) } else { items.iter().position(|item| item.is_starred()) },
        ) {
            (Some(constants), _) if build == BuildTuple && pushed == 0 => {
                return Ok(self.load(at, Constant::Tuple(constants)));
            }
            (Some(constants), _) => {
                self.emit(at, start, pushed);
                self.load(
                    at,
                    if build == BuildSet { Constant::FrozenSet(constants) } else { Constant::Tuple(constants) },
                );
                self.emit(at, extend, 1);
            }
            (None, None) => return self.expressions(items).map(|()| self.emit(at, build, items.len() as u32 + pushed)),
            (None, Some(plain)) => {
                self.expressions(&items[..plain])?;
                self.emit(at, start, plain as u32 + pushed);
                for &item in &items[plain..] {
                    let (value, opcode) =
                        if let ExprKind::Starred { value, .. } = item.kind() { (value, extend) } else { (item, add) };
                    self.expression(value)?;
                    self.emit(at, opcode, 1);
                }
            }
        }
        if build == BuildTuple {
            self.intrinsic(at, Intrinsic1::ListToTuple);
        }
        Ok(())
    }

    /// Unpacks a sequence for items of which `stars` says which are starred. `places` name the construct in errors.
    pub(super) fn unpack(
        &mut self,
        at: Position,
        stars: impl ExactSizeIterator<Item = bool>,
        places: [&str; 2],
    ) -> Result {
        let count = stars.len();
        match stars.enumerate().filter_map(|(index, starred)| starred.then_some(index)).collect::<Vec<_>>()[..] {
            [] => self.emit(at, UnpackSequence, count as u32),
            [star, ..] if star >= 1 << 8 || count - star > 1 << 23 => {
                return fail(at, format!("too many expressions in star-unpacking {}", places[0]));
            }
            [star] => self.emit(at, UnpackEx, (star + ((count - star - 1) << 8)) as u32),
            _ => return fail(at, format!("multiple starred {} in {}", places[1], places[0])),
        }
        Ok(())
    }

    pub(super) fn targets(&mut self, at: Position, targets: Exprs<'a>, usage: Usage) -> Result {
        if usage == Usage::Del {
            return self.expressions(targets);
        }
        self.unpack(at, targets.iter().map(|target| target.is_starred()), ["assignment", "expressions"])?;
        targets.iter().try_for_each(|&target| {
            self.expression(if let ExprKind::Starred { value, .. } = target.kind() { value } else { target })
        })
    }

    pub(super) fn dict(&mut self, at: Position, keys: &[OptExpr<'a>], values: Exprs<'a>) -> Result {
        let pairs: Vec<Pair> = keys.iter().copied().zip(values.iter().copied()).collect();
        self.mapping(at, &pairs, DictUpdate)
    }

    /// Builds a dict in pieces that `merge` joins: `DICT_UPDATE` for a display, `DICT_MERGE` for keyword arguments.
    pub(super) fn mapping(&mut self, at: Position, pairs: &[Pair<'a>], merge: Opcode) -> Result {
        let longest = if merge == DictUpdate { STACK_GUIDELINE / 2 + 2 } else { usize::MAX };
        let pieces =
            pairs.chunk_by(|first, second| first.0.is_some() && second.0.is_some()).flat_map(|run| run.chunks(longest));
        if pairs.first().is_none_or(|first| first.0.is_none()) {
            self.emit(at, BuildMap, 0);
        }
        for (index, piece) in pieces.enumerate() {
            match piece {
                [(None, value)] => self.expression(value)?,
                _ => self.plain_mapping(at, piece, merge)?,
            }
            if index > 0 || piece[0].0.is_none() {
                self.emit(at, merge, 1);
            }
        }
        Ok(())
    }

    fn plain_mapping(&mut self, at: Position, pairs: &[Pair<'a>], merge: Opcode) -> Result {
        let (count, big) = (pairs.len() as u32, pairs.len() * 2 > STACK_GUIDELINE);
        let keys: Option<Rc<[Constant]>> = pairs.iter().map(|pair| pair.0?.constant().cloned()).collect();
        if let Some(keys) = keys.filter(|_| count > 1 && !big) {
            pairs.iter().try_for_each(|pair| self.expression(pair.1))?;
            self.load(at, Constant::Tuple(keys));
            self.emit(at, BuildConstKeyMap, count);
            return Ok(());
        }
        let step_at = if merge == DictMerge { Position::NONE } else { at };
        if big {
            self.emit(step_at, BuildMap, 0);
        }
        for (key, value) in pairs {
            self.expressions(key.as_slice())?;
            self.expression(value)?;
            if big {
                self.emit(step_at, MapAdd, 1);
            }
        }
        if !big {
            self.emit(at, BuildMap, count);
        }
        Ok(())
    }
}
