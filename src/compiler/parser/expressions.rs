//! Expressions down to their operands. Operators are parsed by precedence climbing, from a table with a row a token.

use super::{Kind, List, Parsed, ParsedExpr, Parser, Rule, Stop};
use crate::bytecode::{CodeFlags, Position};
use crate::compiler::ast::*;

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Power {
    None,
    Or,
    And,
    Not,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Unary,
    Exponent,
}

#[derive(Clone, Copy)]
enum Infix {
    None,
    Boolean(BoolOperator),
    Compare(Comparison),
    Binary(Operator),
}

#[derive(Clone, Copy)]
struct Row {
    /// The operator that the token is before an operand, and what that operand may hold.
    prefix: Option<(UnaryOperator, Power)>,
    infix: Infix,
    /// How tightly `infix` binds, and the loosest operator that its right operand may hold.
    left: Power,
    right: Power,
    /// The operator of an augmented assignment.
    augmented: Option<Operator>,
}

static ROWS: [Row; Kind::COUNT] = {
    use {Comparison as C, Kind as K, Operator as O, Power as P};
    const EMPTY: Row = Row { prefix: None, infix: Infix::None, left: P::None, right: P::None, augmented: None };
    const fn binary(operator: Operator, left: Power, right: Power) -> Row {
        Row { infix: Infix::Binary(operator), left, right, ..EMPTY }
    }
    const fn compare(operator: Comparison) -> Row {
        Row { infix: Infix::Compare(operator), left: P::Comparison, right: P::BitOr, ..EMPTY }
    }
    const fn augmented(operator: Operator) -> Row {
        Row { augmented: Some(operator), ..EMPTY }
    }
    let rows = [
        (K::Or, Row { infix: Infix::Boolean(BoolOperator::Or), left: P::Or, right: P::And, ..EMPTY }),
        (K::And, Row { infix: Infix::Boolean(BoolOperator::And), left: P::And, right: P::Not, ..EMPTY }),
        (K::Not, Row { prefix: Some((UnaryOperator::Not, P::Not)), ..compare(C::NotIn) }),
        (K::In, compare(C::In)),
        (K::Is, compare(C::Is)),
        (K::EqualEqual, compare(C::Eq)),
        (K::NotEqual, compare(C::NotEq)),
        (K::Less, compare(C::Lt)),
        (K::LessEqual, compare(C::LtE)),
        (K::Greater, compare(C::Gt)),
        (K::GreaterEqual, compare(C::GtE)),
        (K::Bar, binary(O::BitOr, P::BitOr, P::BitXor)),
        (K::Caret, binary(O::BitXor, P::BitXor, P::BitAnd)),
        (K::Ampersand, binary(O::BitAnd, P::BitAnd, P::Shift)),
        (K::LeftShift, binary(O::LShift, P::Shift, P::Sum)),
        (K::RightShift, binary(O::RShift, P::Shift, P::Sum)),
        (K::Plus, Row { prefix: Some((UnaryOperator::UAdd, P::Unary)), ..binary(O::Add, P::Sum, P::Product) }),
        (K::Minus, Row { prefix: Some((UnaryOperator::USub, P::Unary)), ..binary(O::Sub, P::Sum, P::Product) }),
        (K::Star, binary(O::Mult, P::Product, P::Unary)),
        (K::Slash, binary(O::Div, P::Product, P::Unary)),
        (K::DoubleSlash, binary(O::FloorDiv, P::Product, P::Unary)),
        (K::Percent, binary(O::Mod, P::Product, P::Unary)),
        (K::At, binary(O::MatMult, P::Product, P::Unary)),
        (K::Tilde, Row { prefix: Some((UnaryOperator::Invert, P::Unary)), ..EMPTY }),
        (K::DoubleStar, binary(O::Pow, P::Exponent, P::Unary)),
        (K::PlusEqual, augmented(O::Add)),
        (K::MinusEqual, augmented(O::Sub)),
        (K::StarEqual, augmented(O::Mult)),
        (K::AtEqual, augmented(O::MatMult)),
        (K::SlashEqual, augmented(O::Div)),
        (K::PercentEqual, augmented(O::Mod)),
        (K::AmpersandEqual, augmented(O::BitAnd)),
        (K::BarEqual, augmented(O::BitOr)),
        (K::CaretEqual, augmented(O::BitXor)),
        (K::LeftShiftEqual, augmented(O::LShift)),
        (K::RightShiftEqual, augmented(O::RShift)),
        (K::DoubleStarEqual, augmented(O::Pow)),
        (K::DoubleSlashEqual, augmented(O::FloorDiv)),
    ];
    let (mut table, mut index) = ([EMPTY; Kind::COUNT], 0);
    while index < rows.len() {
        table[rows[index].0 as usize] = rows[index].1;
        index += 1;
    }
    table
};

pub(super) fn augmented_operator(kind: Kind) -> Option<Operator> {
    ROWS[kind as usize].augmented
}

impl<'a> Parser<'a> {
    /// One item, or a tuple of them if there is a comma.
    pub(super) fn tuple_or_single(&mut self, rule: Rule<'a, &'a Expr<'a>>) -> ParsedExpr<'a> {
        let start = self.here();
        let first = rule(self)?;
        if !self.at(Kind::Comma) {
            return Ok(first);
        }
        let elts = self.rest_of_list(first, rule)?;
        self.eat(Kind::Comma);
        Ok(self.node(start, ExprKind::Tuple { elts, ctx: Usage::Load }))
    }

    pub(super) fn starred(&mut self, operand: Rule<'a, &'a Expr<'a>>) -> ParsedExpr<'a> {
        let start = self.expect(Kind::Star)?.at;
        let value = operand(self)?;
        Ok(self.node(start, ExprKind::Starred { value, ctx: Usage::Load }))
    }

    pub(super) fn star_expressions(&mut self) -> ParsedExpr<'a> {
        self.tuple_or_single(
            |parser| if parser.at(Kind::Star) { parser.starred(Self::bitwise_or) } else { parser.expression() },
        )
    }

    pub(super) fn star_named_expression(&mut self) -> ParsedExpr<'a> {
        if self.at(Kind::Star) { self.starred(Self::bitwise_or) } else { self.named_expression() }
    }

    pub(super) fn yield_or_star_expressions(&mut self) -> ParsedExpr<'a> {
        if self.at(Kind::Yield) { self.yield_expression() } else { self.star_expressions() }
    }

    pub(super) fn yield_expression(&mut self) -> ParsedExpr<'a> {
        let start = self.expect(Kind::Yield)?.at;
        let kind = match self.after(Kind::From, Self::expression)? {
            Some(value) => ExprKind::YieldFrom { value },
            None => ExprKind::Yield { value: self.attempt(Self::star_expressions)? },
        };
        Ok(self.node(start, kind))
    }

    pub(super) fn named_expression(&mut self) -> ParsedExpr<'a> {
        if !(self.at(Kind::Name) && self.peek_second() == Kind::ColonEqual) {
            self.diagnose(Self::mistaken_named_expression)?;
        }
        self.walrus_or_expression()
    }

    pub(super) fn walrus_or_expression(&mut self) -> ParsedExpr<'a> {
        if self.at(Kind::Name) && self.peek_second() == Kind::ColonEqual {
            let start = self.here();
            let target = Expr::new(self.context, start, ExprKind::Name { id: self.name()?, ctx: Usage::Store });
            self.advance();
            let value = self.expression()?;
            self.require_version(8, "Assignment expressions are")?;
            return Ok(self.node(start, ExprKind::NamedExpr { target, value }));
        }
        let expression = self.expression()?;
        if self.at(Kind::ColonEqual) { Err(Stop::NoMatch) } else { Ok(expression) }
    }

    /// Runs a rule once at each place, while diagnosing. `key` tells the rules apart.
    #[inline]
    pub(super) fn memoized(&mut self, key: u8, rule: Rule<'a, &'a Expr<'a>>) -> ParsedExpr<'a> {
        if !self.diagnosing && self.memo.is_empty() {
            return rule(self);
        }
        let key = (self.next, key);
        let (outcome, end) = self.memo.get(&key).copied().unwrap_or_else(|| (rule(self), self.next));
        self.memo.insert(key, (outcome, end));
        self.next = end;
        outcome
    }

    pub(super) fn expression(&mut self) -> ParsedExpr<'a> {
        self.memoized(0, |parser| {
            parser.nested(|parser| {
                parser.diagnose(Self::mistaken_expression)?;
                parser.conditional()
            })
        })
    }

    pub(super) fn conditional(&mut self) -> ParsedExpr<'a> {
        if self.at(Kind::Lambda) {
            return self.nested(Self::lambda);
        }
        let start = self.here();
        let body = self.disjunction()?;
        let branches = self.after(Kind::If, |parser| {
            let test = parser.disjunction()?;
            parser.expect(Kind::Else)?;
            Ok((test, parser.expression()?))
        })?;
        Ok(branches.map_or(body, |(test, orelse)| self.node(start, ExprKind::IfExp { test, body, orelse })))
    }

    fn lambda(&mut self) -> ParsedExpr<'a> {
        let start = self.advance().at;
        let args = self.parameters(Kind::Colon)?;
        self.expect(Kind::Colon)?;
        if self.diagnosing && self.at(Kind::FStringMiddle) {
            return self.fail(self.since(start), "f-string: lambda expressions are not allowed without parentheses");
        }
        let body = self.expression()?;
        Ok(self.node(start, ExprKind::Lambda { args, body }))
    }

    pub(super) fn disjunction(&mut self) -> ParsedExpr<'a> {
        self.operation(Power::Or)
    }

    pub(super) fn bitwise_or(&mut self) -> ParsedExpr<'a> {
        self.operation(Power::BitOr)
    }

    /// An expression whose operators bind at least as tightly as `loosest`.
    fn operation(&mut self, loosest: Power) -> ParsedExpr<'a> {
        let start = self.here();
        let mut left = match ROWS[self.peek() as usize].prefix {
            Some((op, power)) if power >= loosest => {
                self.advance();
                let operand = self.nested(|parser| parser.operation(power))?;
                self.node(start, ExprKind::UnaryOp { op, operand })
            }
            _ => self.await_primary()?,
        };
        loop {
            let row = ROWS[self.peek() as usize];
            if row.left < loosest {
                return Ok(left);
            }
            match self.attempt(|parser| parser.infix(start, left, row))? {
                Some(combined) => left = combined,
                None => return Ok(left),
            }
        }
    }

    fn infix(&mut self, start: Position, left: &'a Expr<'a>, row: Row) -> ParsedExpr<'a> {
        let kind = match row.infix {
            Infix::None => return Err(Stop::NoMatch),
            Infix::Binary(op) => {
                self.advance();
                let right = self.nested(|parser| parser.operation(row.right))?;
                if op == Operator::MatMult {
                    self.require_version(5, "The '@' operator is")?;
                }
                ExprKind::BinOp { left, op, right }
            }
            Infix::Boolean(op) => {
                let (keyword, mut values) = (self.advance().kind, List::new());
                values.extend([left, self.operation(row.right)?]);
                while let Some(value) =
                    self.attempt(|parser| parser.expect(keyword).and_then(|_| parser.operation(row.right)))?
                {
                    values.push(value);
                }
                ExprKind::BoolOp { op, values: self.context.slice(&values) }
            }
            Infix::Compare(_) => {
                let (mut ops, mut comparators) = (List::new(), List::new());
                while let Some((op, right)) = self.attempt(Self::comparison)? {
                    ops.push(op);
                    comparators.push(right);
                }
                if ops.is_empty() {
                    return Err(Stop::NoMatch);
                }
                ExprKind::Compare { left, ops: self.context.slice(&ops), comparators: self.context.slice(&comparators) }
            }
        };
        Ok(self.node(start, kind))
    }

    fn comparison(&mut self) -> Parsed<(Comparison, &'a Expr<'a>)> {
        let Infix::Compare(mut op) = ROWS[self.peek() as usize].infix else { return Err(Stop::NoMatch) };
        let token = self.advance();
        match op {
            Comparison::NotIn => drop(self.expect(Kind::In)?),
            Comparison::Is if self.eat(Kind::Not) => op = Comparison::IsNot,
            Comparison::NotEq => {
                match (self.options.futures.contains(CodeFlags::FUTURE_BARRY_AS_BDFL), self.text(token)) {
                    (true, "!=") => return self.fail_at_furthest("with Barry as BDFL, use '<>' instead of '!='"),
                    (false, "<>") => return Err(Stop::NoMatch),
                    _ => {}
                }
            }
            _ => {}
        }
        Ok((op, self.bitwise_or()?))
    }

    fn await_primary(&mut self) -> ParsedExpr<'a> {
        if !self.at(Kind::Await) {
            return self.primary();
        }
        let start = self.advance().at;
        let value = self.primary()?;
        self.require_version(5, "Await expressions are")?;
        Ok(self.node(start, ExprKind::Await { value }))
    }

    pub(super) fn primary(&mut self) -> ParsedExpr<'a> {
        self.memoized(1, |parser| {
            let start = parser.here();
            let mut value = parser.atom()?;
            while matches!(parser.peek(), Kind::Dot | Kind::LeftParen | Kind::LeftBracket)
                && let Some(kind) = parser.attempt(|parser| parser.trailer(value))?
            {
                value = parser.node(start, kind);
            }
            Ok(value)
        })
    }

    fn trailer(&mut self, value: &'a Expr<'a>) -> Parsed<ExprKind<'a>> {
        let opening = self.advance();
        match opening.kind {
            Kind::Dot => Ok(ExprKind::Attribute { value, attr: self.name()?, ctx: Usage::Load }),
            Kind::LeftParen => {
                let (args, keywords) = self.call_arguments(Some(opening.at))?;
                Ok(ExprKind::Call { func: value, args, keywords })
            }
            _ => {
                let mut slice = self.tuple_or_single(Self::slice)?;
                if slice.is_starred() {
                    slice =
                        self.node(slice.at, ExprKind::Tuple { elts: self.context.slice(&[slice]), ctx: Usage::Load });
                }
                self.expect(Kind::RightBracket)?;
                Ok(ExprKind::Subscript { value, slice, ctx: Usage::Load })
            }
        }
    }

    fn slice(&mut self) -> ParsedExpr<'a> {
        let (start, first) = (self.here(), self.next);
        if self.at(Kind::Star) {
            return self.starred_argument();
        }
        let lower = self.attempt(Self::expression)?;
        if self.eat(Kind::Colon) {
            let upper = self.attempt(Self::expression)?;
            let step = if self.eat(Kind::Colon) { self.attempt(Self::expression)? } else { None };
            return Ok(self.node(start, ExprKind::Slice { lower, upper, step }));
        }
        if self.diagnosing || self.at(Kind::ColonEqual) && self.next == first + 1 {
            self.next = first;
            return self.named_expression();
        }
        lower.ok_or(Stop::NoMatch)
    }
}
