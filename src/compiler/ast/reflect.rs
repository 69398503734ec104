//! Generates, from the table of nodes, their types, a visitor, a schema, and conversions to and from an untyped form.
//! The `_ast` module needs only the schema and the untyped form.

use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;

use super::{Group, Remark, Visitor};
use crate::bytecode::{Constant, Position};
use crate::compiler::{Context, Error, ErrorKind, Result};

/// Whether the nodes of a group carry a position, and whether its end may be left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attributes {
    None,
    OptionalEnd,
    Required,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FieldType {
    Identifier,
    String,
    Int,
    Constant,
    Node(Group),
    Optional(&'static FieldType),
    List(&'static FieldType),
}

pub struct FieldInfo {
    pub(super) spelling: &'static str,
    pub kind: FieldType,
}

impl FieldInfo {
    pub fn name(&self) -> &'static str {
        self.spelling.trim_start_matches("r#")
    }
}

pub struct ClassInfo {
    pub name: &'static str,
    pub fields: &'static [FieldInfo],
}

/// An abstract class with its concrete ones, or a lone class, which then has the group's name.
pub struct GroupInfo {
    pub name: &'static str,
    pub attributes: Attributes,
    pub classes: &'static [ClassInfo],
}

#[derive(Clone, Copy)]
pub enum Reflected<'a> {
    None,
    Int(i32),
    Text(&'a str),
    Constant(&'a Constant),
    List(&'a [Reflected<'a>]),
    Node { group: Group, class: usize, fields: &'a [Reflected<'a>], at: Position },
}

/// Anything that can be a field of a node.
pub trait Part<'a>: Copy {
    const TYPE: FieldType;

    fn accept(self, _: &mut dyn Visitor<'a>) -> Result {
        Ok(())
    }
    fn reflect(self, context: &'a Context) -> Result<Reflected<'a>>;
    fn build(context: &'a Context, value: Reflected<'a>) -> Result<Self>;
}

/// Only the items of lists can fail to fit the schema, by being `None`.
pub(super) fn mismatch(expected: FieldType) -> Box<Error> {
    let noun = match expected {
        FieldType::Node(Group::Expr) => "expression",
        FieldType::Node(Group::Stmt) => "statement",
        FieldType::Node(group) => group.info().name,
        _ => "identifier",
    };
    Error::new(ErrorKind::Value, format!("None disallowed in {noun} list"))
}

macro_rules! leaf {
    ($a:lifetime, $type:ty, $kind:ident, $variant:ident, $wrap:expr, $unwrap:pat => $inner:ident) => {
        impl<$a> Part<$a> for $type {
            const TYPE: FieldType = FieldType::$kind;

            fn reflect(self, _: &$a Context) -> Result<Reflected<$a>> {
                let $unwrap = self;
                Ok(Reflected::$variant($inner))
            }

            fn build(_: &$a Context, value: Reflected<$a>) -> Result<Self> {
                if let Reflected::$variant(inner) = value { Ok($wrap(inner)) } else { Err(mismatch(Self::TYPE)) }
            }
        }
    };
}

leaf!('a, &'a str, Identifier, Text, core::convert::identity, text => text);
leaf!('a, Remark<'a>, String, Text, Remark, Remark(text) => text);
leaf!('a, i32, Int, Int, core::convert::identity, number => number);
leaf!('a, &'a Constant, Constant, Constant, core::convert::identity, value => value);

impl<'a, T: Part<'a>> Part<'a> for Option<T> {
    const TYPE: FieldType = FieldType::Optional(&T::TYPE);

    fn accept(self, visitor: &mut dyn Visitor<'a>) -> Result {
        self.map_or(Ok(()), |part| part.accept(visitor))
    }

    fn reflect(self, context: &'a Context) -> Result<Reflected<'a>> {
        self.map_or(Ok(Reflected::None), |part| part.reflect(context))
    }

    fn build(context: &'a Context, value: Reflected<'a>) -> Result<Self> {
        if let Reflected::None = value { Ok(None) } else { T::build(context, value).map(Some) }
    }
}

impl<'a, T: Part<'a>> Part<'a> for &'a [T] {
    const TYPE: FieldType = FieldType::List(&T::TYPE);

    fn accept(self, visitor: &mut dyn Visitor<'a>) -> Result {
        for part in self {
            part.accept(visitor)?;
        }
        Ok(())
    }

    fn reflect(self, context: &'a Context) -> Result<Reflected<'a>> {
        let mut items = Vec::with_capacity(self.len());
        for part in self {
            items.push(part.reflect(context)?);
        }
        Ok(Reflected::List(context.slice(&items)))
    }

    fn build(context: &'a Context, value: Reflected<'a>) -> Result<Self> {
        let Reflected::List(items) = value else { return Err(mismatch(Self::TYPE)) };
        let mut parts = Vec::with_capacity(items.len());
        for &item in items {
            parts.push(T::build(context, item)?);
        }
        Ok(context.slice(&parts))
    }
}

macro_rules! class_info {
    ($name:expr, $($field:ident: $type:ty),*) => {
        ClassInfo {
            name: $name,
            fields: &[$(FieldInfo { spelling: stringify!($field), kind: <$type as Part>::TYPE }),*],
        }
    };
}

macro_rules! tree {
    ($a:lifetime;
     sums { $($sum:ident($kind:ident) $sum_name:literal $sum_attributes:ident, $sum_hook:ident {
         $($variant:ident { $($field:ident: $type:ty),* })*
     })* }
     products { $($product:ident $product_name:literal $product_attributes:ident, $product_hook:ident {
         $($member:ident: $member_type:ty),*
     })* }
     choices { $($choice:ident $choice_name:literal { $($option:ident)* })* }
    ) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Group {
            $($sum,)* $($product,)* $($choice,)*
        }

        struct Schema<$a>(core::marker::PhantomData<&$a ()>);

        impl<$a> Schema<$a> {
            const GROUPS: &'static [GroupInfo] = &[
                $(GroupInfo {
                    name: $sum_name,
                    attributes: Attributes::$sum_attributes,
                    classes: &[$(class_info!(stringify!($variant), $($field: $type),*)),*],
                },)*
                $(GroupInfo {
                    name: $product_name,
                    attributes: Attributes::$product_attributes,
                    classes: &[class_info!($product_name, $($member: $member_type),*)],
                },)*
                $(GroupInfo {
                    name: $choice_name,
                    attributes: Attributes::None,
                    classes: &[$(class_info!(stringify!($option),)),*],
                },)*
            ];
        }

        impl Group {
            pub const ALL: &[Group] = &[$(Group::$sum,)* $(Group::$product,)* $(Group::$choice,)*];

            pub fn info(self) -> &'static GroupInfo {
                &Schema::GROUPS[self as usize]
            }
        }

        /// Each method visits the node's children, in the order of its fields, unless it is overridden.
        pub trait Visitor<$a> {
            fn as_dyn(&mut self) -> &mut dyn Visitor<$a>;
            $(fn $sum_hook(&mut self, node: &$a $sum<$a>) -> Result {
                node.walk(self.as_dyn())
            })*
            $(fn $product_hook(&mut self, node: &$a $product<$a>) -> Result {
                node.walk(self.as_dyn())
            })*
        }

        $(
            #[derive(Clone, Copy)]
            pub enum $kind<$a> {
                $($variant { $($field: $type),* },)*
            }

            /// The kind can be replaced in place: the parser turns expressions into targets, and constants are folded.
            pub struct $sum<$a> {
                kind: Cell<$kind<$a>>,
                pub at: Position,
            }

            impl<$a> $sum<$a> {
                pub fn new(context: &$a Context, at: Position, kind: $kind<$a>) -> &$a Self {
                    context.alloc($sum { kind: Cell::new(kind), at })
                }

                #[inline]
                pub fn kind(&self) -> $kind<$a> {
                    self.kind.get()
                }

                /// The index of its class in its group.
                pub fn class(&self) -> usize {
                    enum Class { $($variant),* }
                    match self.kind() {
                        $($kind::$variant { .. } => Class::$variant as usize,)*
                    }
                }

                pub fn replace(&self, kind: $kind<$a>) {
                    self.kind.set(kind);
                }

                pub fn walk(&self, visitor: &mut dyn Visitor<$a>) -> Result {
                    match self.kind() {
                        $($kind::$variant { $($field),* } => { $($field.accept(visitor)?;)* })*
                    }
                    Ok(())
                }
            }

            impl<$a> Part<$a> for &$a $sum<$a> {
                const TYPE: FieldType = FieldType::Node(Group::$sum);

                fn accept(self, visitor: &mut dyn Visitor<$a>) -> Result {
                    visitor.$sum_hook(self)
                }

                fn reflect(self, context: &$a Context) -> Result<Reflected<$a>> {
                    context.descend()?;
                    let fields: &[Reflected] = match self.kind() {
                        $($kind::$variant { $($field),* } => context.slice(&[$($field.reflect(context)?),*]),)*
                    };
                    Ok(Reflected::Node { group: Group::$sum, class: self.class(), fields, at: self.at })
                }

                fn build(context: &$a Context, value: Reflected<$a>) -> Result<Self> {
                    enum Class { $($variant),* }
                    context.descend()?;
                    match value {
                        $(Reflected::Node { class, fields: &[$($field),*], at, .. }
                            if class == Class::$variant as usize =>
                        {
                            Ok($sum::new(context, at, $kind::$variant { $($field: Part::build(context, $field)?),* }))
                        })*
                        _ => Err(reflect::mismatch(Self::TYPE)),
                    }
                }
            }
        )*

        $(
            #[derive(Clone, Copy)]
            pub struct $product<$a> {
                $(pub $member: $member_type,)*
                pub at: Position,
            }

            impl<$a> $product<$a> {
                pub fn walk(&self, visitor: &mut dyn Visitor<$a>) -> Result {
                    $(self.$member.accept(visitor)?;)*
                    Ok(())
                }
            }

            impl<$a> Part<$a> for &$a $product<$a> {
                const TYPE: FieldType = FieldType::Node(Group::$product);

                fn accept(self, visitor: &mut dyn Visitor<$a>) -> Result {
                    visitor.$product_hook(self)
                }

                fn reflect(self, context: &$a Context) -> Result<Reflected<$a>> {
                    let fields = context.slice(&[$(self.$member.reflect(context)?),*]);
                    Ok(Reflected::Node { group: Group::$product, class: 0, fields, at: self.at })
                }

                fn build(context: &$a Context, value: Reflected<$a>) -> Result<Self> {
                    let Reflected::Node { fields: &[$($member),*], at, .. } = value else {
                        return Err(reflect::mismatch(Self::TYPE));
                    };
                    Ok(context.alloc($product { $($member: Part::build(context, $member)?,)* at }))
                }
            }
        )*

        $(
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub enum $choice {
                $($option,)*
            }

            impl<$a> Part<$a> for $choice {
                const TYPE: FieldType = FieldType::Node(Group::$choice);

                fn reflect(self, _: &$a Context) -> Result<Reflected<$a>> {
                    Ok(Reflected::Node { group: Group::$choice, class: self as usize, fields: &[], at: Position::NONE })
                }

                fn build(_: &$a Context, value: Reflected<$a>) -> Result<Self> {
                    let Reflected::Node { class, .. } = value else { return Err(reflect::mismatch(Self::TYPE)) };
                    Ok([$($choice::$option),*][class])
                }
            }
        )*
    };
}
