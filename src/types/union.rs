//! `types.UnionType`, the value of `int | str`, and the way in to `_typing` for the instructions of PEP 695.

use super::generic_alias::{GENERIC_ALIAS, parameters, substituted, type_text};
use super::set::Set;
use crate::bytecode::{Intrinsic1, Intrinsic2};
use crate::object::attribute;
use crate::object::prelude::*;

payload! {
    pub struct Union(UnionData) of UNION {
        pub args: Ref<Tuple>,
        parameters: Field<Option<Value>>,
    }
}

native_type! {
    /// A union of types, such as int | str.
    pub static UNION: Union = "types.UnionType" {
        members: [Union::METHODS],
        slots: {
            repr: Union::repr,
            hash: |union: &Union, vm: &Vm| -> PyResult<i64> { vm.hash(&union.members(vm)?) },
            compare: Union::compare,
            getattr: Union::get_attribute,
            getitem: Union::substitute,
            or: Vm::union_type,
        },
    }
}

impl Vm {
    /// `a | b` on types, or `NotImplemented`.
    pub fn union_type(&self, a: &Value, b: &Value) -> PyResult {
        let is_alias = |value: &Value| {
            self.modules()
                .get_str(name!("_typing"))
                .and_then(|module| module.downcast::<Module>()?.dict().get_str(name!("TypeAliasType")))
                .is_some_and(|class| class.is_object(value.class()))
        };
        let mut members: Vec<Value> = Vec::new();
        for operand in [a, b] {
            let none = Value::NONE.class().to_value();
            let items = match operand.downcast::<Union>() {
                Some(union) => union.args.items(),
                None if operand.is_none() => core::slice::from_ref(&none),
                None if operand.is_a(&TYPE) || operand.is_a(&GENERIC_ALIAS) || is_alias(operand) => {
                    core::slice::from_ref(operand)
                }
                None => return Ok(Value::NOT_IMPLEMENTED),
            };
            let earlier = members.len();
            for item in items {
                let same = |known: &Value| {
                    if known.is_a(&GENERIC_ALIAS) && item.is_a(&GENERIC_ALIAS) {
                        self.equals(known, item)
                    } else {
                        Ok(known.is(item))
                    }
                };
                if !members[..earlier].iter().try_fold(false, |found, known| Ok(found || same(known)?))? {
                    members.push(item.clone());
                }
            }
        }
        match &members[..] {
            [_] => Ok(a.clone()),
            _ => Union::alloc(self, UnionData { args: Tuple::from_vec(self, members)?, parameters: Field::none() })
                .into_py(self),
        }
    }

    /// The intrinsics of PEP 695, by `CALL_INTRINSIC_1`'s argument or, with `second`, `CALL_INTRINSIC_2`'s.
    pub fn typing_intrinsic(&self, number: u8, first: &Value, second: Option<&Value>) -> PyResult {
        let name = match second {
            None => Intrinsic1::from_number(number.into()).map(Intrinsic1::name),
            Some(parameters) if u32::from(number) == Intrinsic2::SetFunctionTypeParams.number() => {
                return self.set_attribute(first, name!("__type_params__"), parameters).map(|()| first.clone());
            }
            Some(_) => Intrinsic2::from_number(number.into()).map(Intrinsic2::name),
        };
        let function =
            self.import_attribute("_typing", &format!("_{}", name.unwrap_or_default().to_ascii_lowercase()))?;
        second.map_or_else(|| self.call1(&function, first), |second| self.call2(&function, first, second))
    }
}

impl Union {
    fn members(&self, vm: &Vm) -> PyResult {
        Set::frozen(vm, self.args.items()).into_py(vm)
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let text =
            |item: &Value| if item.is_object(Value::NONE.class()) { Ok("None".into()) } else { type_text(vm, item) };
        Ok(self.args.items().iter().map(text).collect::<PyResult<Vec<_>>>()?.join(" | "))
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        let equal = other.downcast::<Union>().map(|other| vm.equals(&self.members(vm)?, &other.members(vm)?));
        Ok(Value::from_equality(equal.transpose()?, op))
    }

    fn get_attribute(&self, vm: &Vm, name: &Str) -> PyResult {
        if name == "__module__" {
            vm.get_attribute(&UNION.as_value(), name)
        } else {
            attribute::generic_get(&self.as_value(), vm, name)
        }
    }

    fn substitute(&self, vm: &Vm, item: &Value) -> PyResult {
        let args = substituted(vm, &self.as_value(), &self.args, self.__parameters__(vm)?, item)?;
        let mut members = args.items().iter();
        let first = members.next().cloned().into();
        members.try_fold(first, |union: Value, member| vm.binary(BinaryOp::Or, &union, member))
    }
}

methods! { impl Union as METHODS:
    /// Tell whether an object is an instance of any of the types.
    #[signature = "($self, instance, /)"]
    fn __instancecheck__(&self, vm: &Vm, instance: &Value) -> PyResult<bool> {
        vm.is_instance(instance, &self.args.as_value())
    }

    /// Tell whether a class derives from any of the types.
    #[signature = "($self, subclass, /)"]
    fn __subclasscheck__(&self, vm: &Vm, class: &Value) -> PyResult<bool> {
        vm.is_subclass(class, &self.args.as_value())
    }

    #[getter]
    fn __args__(&self, _vm: &Vm) -> Ref<Tuple> {
        self.args.clone()
    }

    #[getter]
    fn __parameters__(&self, vm: &Vm) -> PyResult {
        parameters(vm, &self.args, &self.parameters)
    }
}
