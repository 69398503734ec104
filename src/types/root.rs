//! `object`.

use crate::object::prelude::*;
use crate::object::{Instance, TypeSpec};

pub static OBJECT: Type = Type::native::<Instance>(
    &raw const OBJECT,
    &TypeSpec { name: "object", doc: "", flags: TypeFlags::BASE, members: &[], slots: &[] },
    None,
);
