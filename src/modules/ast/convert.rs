//! Syntax trees to and from Python objects, by way of their untyped form.

use super::{Classes, Node, NodeData, POSITION, classes};
use crate::bytecode::Position;
use crate::compiler::ast::reflect::{Attributes, FieldType, Part, Reflected};
use crate::compiler::ast::{Group, Mod, validate};
use crate::compiler::{Context, Mode, Options};
use crate::object::prelude::*;
use crate::types::code::{Constants, to_constant};

pub fn to_python<'a>(vm: &Vm, context: &'a Context, tree: &'a Mod<'a>) -> PyResult {
    export(vm, classes(vm)?, vm.compiler_outcome(context, b"", tree.reflect(context))?)
}

fn export(vm: &Vm, classes: &Classes, part: Reflected) -> PyResult {
    match part {
        Reflected::None => Ok(Value::NONE),
        Reflected::Int(number) => Ok(number.into()),
        Reflected::Text(text) => Str::intern(vm, text.as_bytes()).into_py(vm),
        Reflected::Constant(constant) => Constants::default().value(vm, constant),
        Reflected::List(items) => {
            items.iter().map(|&item| export(vm, classes, item)).collect::<PyResult<Vec<_>>>().into_py(vm)
        }
        Reflected::Node { group, class, fields, at } => {
            let kind = &classes.nodes[group as usize][class];
            if let Some(shared) = &kind.shared {
                return Ok(shared.clone());
            }
            let _guard = vm.recurse(" during ast construction")?;
            let node = Node::alloc_as(vm, &kind.class, NodeData {})?.into_value();
            kind.fields
                .iter()
                .zip(fields)
                .try_for_each(|(name, &field)| vm.set_attribute(&node, name, &export(vm, classes, field)?))?;
            if group.info().attributes != Attributes::None {
                let numbers = [at.line, at.column, at.end_line, at.end_column];
                classes
                    .position
                    .iter()
                    .zip(numbers)
                    .try_for_each(|(name, number)| vm.set_attribute(&node, name, &number.into()))?;
            }
            Ok(node)
        }
    }
}

/// A tree that is safe to compile.
pub fn from_python<'a>(vm: &Vm, context: &'a Context, node: &Value, options: &Options) -> PyResult<&'a Mod<'a>> {
    let importer = Importer { vm, context, classes: classes(vm)? };
    let expected = match options.mode {
        Mode::Exec => 0,
        Mode::Single => 1,
        Mode::Eval => 2,
        Mode::FuncType => 3,
    };
    let expected = &importer.classes.nodes[Group::Mod as usize][expected].class;
    if !node.is_a(expected) {
        return raise!(vm, TypeError, "expected {} node, got {}", expected.name(), node.class().name());
    }
    let tree = <&Mod>::build(context, importer.node(Group::Mod, node)?)
        .and_then(|tree| validate::validate(context, tree).map(|()| tree));
    vm.compiler_outcome(context, options.filename, tree)
}

struct Importer<'v, 'a> {
    vm: &'v Vm,
    context: &'a Context,
    classes: &'v Classes,
}

impl<'a> Importer<'_, 'a> {
    fn number(&self, value: &Value) -> PyResult<i32> {
        if !value.is_int() {
            return raise!(self.vm, ValueError, "invalid integer value: {}", self.vm.repr(value)?);
        }
        Ok(self.vm.to_bounded_int(value, i32::MIN.into(), i32::MAX.into(), "int")? as i32)
    }

    fn part(&self, kind: FieldType, value: &Value) -> PyResult<Reflected<'a>> {
        let vm = self.vm;
        match kind {
            FieldType::Constant => match to_constant(vm, value)? {
                Ok(constant) => Ok(Reflected::Constant(self.context.constant(constant))),
                Err(other) => raise!(vm, TypeError, "got an invalid type in Constant: {}", other.class().name()),
            },
            FieldType::Int => self.number(value).map(Reflected::Int),
            FieldType::Node(group) => self.node(group, value),
            _ if value.is_none() => Ok(Reflected::None),
            FieldType::Optional(&inner) | FieldType::List(&inner) => self.part(inner, value),
            FieldType::Identifier | FieldType::String => match value.exact::<Str>() {
                Some(text) => Ok(Reflected::Text(self.context.text(text.to_utf8(vm)?))),
                None => raise!(vm, TypeError, "AST {} must be of type str", super::type_text(kind)),
            },
        }
    }

    fn position(&self, group: Group, node: &Value) -> PyResult<Position> {
        let (info, mut numbers) = (group.info(), [-1; 4]);
        for (index, name) in self.classes.position.iter().enumerate().filter(|_| info.attributes != Attributes::None) {
            let is_optional = index >= 2 && info.attributes == Attributes::OptionalEnd;
            numbers[index] =
                match self.vm.get_optional_attribute(node, name)?.filter(|value| !(is_optional && value.is_none())) {
                    Some(value) => self.number(&value)?,
                    None if is_optional => numbers[index - 2],
                    None => {
                        return raise!(
                            self.vm,
                            TypeError,
                            "required field \"{}\" missing from {}",
                            POSITION[index],
                            info.name
                        );
                    }
                };
        }
        let [line, column, end_line, end_column] = numbers;
        Ok(Position { line, column, end_line, end_column })
    }

    fn node(&self, group: Group, node: &Value) -> PyResult<Reflected<'a>> {
        let (vm, info, kinds) = (self.vm, group.info(), &self.classes.nodes[group as usize]);
        let is_product = info.classes[0].name == info.name;
        if node.is_none() && !is_product && kinds[0].shared.is_none() {
            return Ok(Reflected::None);
        }
        let _guard = vm.recurse(" while traversing a node")?;
        let at = if is_product { None } else { Some(self.position(group, node)?) };
        let Some(class) = kinds.iter().position(|kind| is_product || node.is_a(&kind.class)) else {
            return raise!(vm, TypeError, "expected some sort of {}, but got {}", info.name, vm.repr(node)?);
        };
        let (owner, mut fields) = (info.classes[class].name, Vec::new());
        for (field, name) in info.classes[class].fields.iter().zip(&kinds[class].fields) {
            fields.push(match (field.kind, vm.get_optional_attribute(node, name)?) {
                (FieldType::Optional(_), None) => Reflected::None,
                (FieldType::List(_), None) => Reflected::List(&[]),
                (_, None) => return raise!(vm, TypeError, "required field \"{name}\" missing from {owner}"),
                (FieldType::List(&inner), Some(value)) => {
                    let list = value.downcast::<List>();
                    let list = list.ok_or_else(|| {
                        error!(vm, TypeError, "{owner} field \"{name}\" must be a list, not a {}", value.class().name())
                    })?;
                    Reflected::List(self.context.slice(
                        &list.to_vec(vm)?.iter().map(|item| self.part(inner, item)).collect::<PyResult<Vec<_>>>()?,
                    ))
                }
                (kind, Some(value)) => match self.part(kind, &value)? {
                    Reflected::None if !matches!(kind, FieldType::Optional(_)) => {
                        return raise!(vm, ValueError, "field '{name}' is required for {owner}");
                    }
                    part => part,
                },
            });
        }
        Ok(Reflected::Node {
            group,
            class,
            fields: self.context.slice(&fields),
            at: at.map_or_else(|| self.position(group, node), Ok)?,
        })
    }
}
