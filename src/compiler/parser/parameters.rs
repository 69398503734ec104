//! The parameters of a function or a lambda, and type parameters.

use alloc::format;

use super::{Kind, List, Parsed, Parser, Stop};
use crate::bytecode::Position;
use crate::compiler::ast::*;

/// The parameters seen so far.
#[derive(Default)]
struct Seen<'a> {
    positional_only: Option<List<&'a Arg<'a>>>,
    positional: List<&'a Arg<'a>>,
    defaults: List<&'a Expr<'a>>,
    star: bool,
    vararg: Option<&'a Arg<'a>>,
    keyword_only: List<&'a Arg<'a>>,
    keyword_defaults: List<OptExpr<'a>>,
    kwarg: Option<&'a Arg<'a>>,
}

impl<'a> Parser<'a> {
    /// Parameters up to `closing`, which is a colon for a lambda, and is not consumed.
    pub(super) fn parameters(&mut self, closing: Kind) -> Parsed<&'a Arguments<'a>> {
        let mut seen = Seen::default();
        while !self.at(closing) {
            let start = self.here();
            match self.peek() {
                Kind::Name | Kind::Star | Kind::DoubleStar | Kind::Slash if seen.kwarg.is_some() => {
                    return self.mistake(start, "arguments cannot follow var-keyword argument");
                }
                Kind::Slash => self.slash(&mut seen, closing)?,
                Kind::Star => self.star_parameter(&mut seen, closing)?,
                Kind::DoubleStar => {
                    self.advance();
                    seen.kwarg = Some(self.variadic_parameter(closing, "var-keyword")?);
                }
                Kind::LeftParen
                    if self.diagnosing && seen.defaults.is_empty() && seen.positional_only.is_none() && !seen.star =>
                {
                    self.advance();
                    while self.attempt(|parser| parser.parameter(closing, false))?.is_some() && self.eat(Kind::Comma) {}
                    let end = self.expect(Kind::RightParen)?.at;
                    let owner = if closing == Kind::Colon { "Lambda expression" } else { "Function" };
                    return self.fail(start.to(end), format!("{owner} parameters cannot be parenthesized"));
                }
                _ => self.named_parameter(&mut seen, closing)?,
            }
        }
        let context = self.context;
        Ok(context.alloc(Arguments {
            posonlyargs: context.slice(&seen.positional_only.unwrap_or_default()),
            args: context.slice(&seen.positional),
            vararg: seen.vararg,
            kwonlyargs: context.slice(&seen.keyword_only),
            kw_defaults: context.slice(&seen.keyword_defaults),
            kwarg: seen.kwarg,
            defaults: context.slice(&seen.defaults),
            at: Position::NONE,
        }))
    }

    fn parameter(&mut self, closing: Kind, may_unpack: bool) -> Parsed<Arg<'a>> {
        let (start, arg) = (self.here(), self.name()?);
        let annotation = match closing != Kind::Colon && self.eat(Kind::Colon) {
            true if may_unpack && self.at(Kind::Star) => Some(self.starred(Self::bitwise_or)?),
            true => Some(self.expression()?),
            false => None,
        };
        Ok(Arg { arg, annotation, type_comment: None, at: self.since(start) })
    }

    /// The comma after a parameter, which the last one may lack, and its type comment.
    fn end_parameter(&mut self, parameter: Arg<'a>, closing: Kind) -> Parsed<&'a Arg<'a>> {
        let (comma, type_comment) = (self.eat(Kind::Comma), self.type_comment());
        if comma || self.at(closing) {
            Ok(self.context.alloc(Arg { type_comment, ..parameter }))
        } else {
            Err(Stop::NoMatch)
        }
    }

    fn named_parameter(&mut self, seen: &mut Seen<'a>, closing: Kind) -> Parsed<()> {
        let parameter = self.parameter(closing, false)?;
        let default = match self.expect(Kind::Equal) {
            Ok(equal) if matches!(self.peek(), Kind::RightParen | Kind::Comma) => {
                return self.mistake(equal.at, "expected default value expression");
            }
            Ok(_) => Some(self.expression()?),
            Err(_) => None,
        };
        let parameter = self.end_parameter(parameter, closing)?;
        if seen.star {
            seen.keyword_only.push(parameter);
            seen.keyword_defaults.push(default);
        } else if default.is_none() && !seen.defaults.is_empty() {
            return self.mistake(parameter.at, "parameter without a default follows parameter with a default");
        } else {
            seen.positional.push(parameter);
            seen.defaults.extend(default);
        }
        Ok(())
    }

    fn slash(&mut self, seen: &mut Seen<'a>, closing: Kind) -> Parsed<()> {
        let at = self.here();
        if seen.star {
            return self.mistake(at, "/ must be ahead of *");
        } else if seen.positional_only.is_some() {
            return self.mistake(at, "/ may appear only once");
        } else if seen.positional.is_empty() {
            let followed = self.diagnosing && self.peek_second() == Kind::Comma;
            return if followed { self.fail(at, "at least one argument must precede /") } else { Err(Stop::NoMatch) };
        }
        self.advance();
        seen.positional_only = Some(core::mem::take(&mut seen.positional));
        let next = self.here();
        if self.at(Kind::Star) {
            return self.mistake(next, "expected comma between / and *");
        }
        self.require_version(8, "Positional-only parameters are")?;
        if self.eat(Kind::Comma) || self.at(closing) { Ok(()) } else { Err(Stop::NoMatch) }
    }

    fn star_parameter(&mut self, seen: &mut Seen<'a>, closing: Kind) -> Parsed<()> {
        let at = self.here();
        if core::mem::replace(&mut seen.star, true) {
            let followed = self.diagnosing && matches!(self.peek_second(), Kind::Name | Kind::Comma);
            return if followed { self.fail(at, "* argument may appear only once") } else { Err(Stop::NoMatch) };
        }
        self.advance();
        if self.at(Kind::Name) {
            seen.vararg = Some(self.variadic_parameter(closing, "var-positional")?);
            return Ok(());
        }
        let comma = self.eat(Kind::Comma);
        if self.at(closing) || comma && self.at(Kind::DoubleStar) {
            let at = if closing == Kind::Colon { self.here() } else { at };
            return self.mistake(at, "named arguments must follow bare *");
        } else if comma && self.at(Kind::TypeComment) {
            let at = self.here();
            return self.mistake(at, "bare * has associated type comment");
        }
        if comma { Ok(()) } else { Err(Stop::NoMatch) }
    }

    fn variadic_parameter(&mut self, closing: Kind, noun: &str) -> Parsed<&'a Arg<'a>> {
        let parameter = self.parameter(closing, noun == "var-positional")?;
        if !parameter.annotation.is_some_and(Expr::is_starred)
            && let Ok(equal) = self.expect(Kind::Equal)
        {
            return self.mistake(equal.at, format!("{noun} argument cannot have default value"));
        }
        self.end_parameter(parameter, closing)
    }

    pub(super) fn type_parameters(&mut self) -> Parsed<TypeParams<'a>> {
        let parameters = self.after(Kind::LeftBracket, |parser| {
            let parameters = parser.separated(Self::type_parameter)?;
            parser.eat(Kind::Comma);
            parser.expect(Kind::RightBracket)?;
            parser.require_version(12, "Type parameter lists are").map(|()| parameters)
        })?;
        Ok(parameters.unwrap_or_default())
    }

    fn type_parameter(&mut self) -> Parsed<&'a TypeParam<'a>> {
        let start = self.here();
        let prefix =
            if matches!(self.peek(), Kind::Star | Kind::DoubleStar) { self.advance().kind } else { Kind::Name };
        let (name, colon) = (self.name()?, self.here());
        let bound = self.after(Kind::Colon, Self::expression)?;
        let (kind, noun) = match prefix {
            Kind::Star => (TypeParamKind::TypeVarTuple { name }, Some("TypeVarTuple")),
            Kind::DoubleStar => (TypeParamKind::ParamSpec { name }, Some("ParamSpec")),
            _ => (TypeParamKind::TypeVar { name, bound }, None),
        };
        if let (Some(bound), Some(noun)) = (bound, noun) {
            let limit = if matches!(bound.kind(), ExprKind::Tuple { .. }) { "constraints" } else { "bound" };
            return self.fail_from(colon, format!("cannot use {limit} with {noun}"));
        }
        Ok(TypeParam::new(self.context, self.since(start), kind))
    }
}
