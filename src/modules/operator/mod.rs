//! `_operator`: the operators as functions.

mod getters;

use crate::object::Slot;
use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "_operator",
    doc: "The operators as functions.",
    functions: &[FUNCTIONS, UNARY, BINARY],
    types: &[&getters::ATTRIBUTE_GETTER, &getters::ITEM_GETTER, &getters::METHOD_CALLER],
    init: |_, _| Ok(()),
};

macro_rules! operators {
    ($list:ident $signature:literal |$vm:ident $(, $operand:ident)*| $($name:ident $doc:literal $result:expr;)*) => {
        operators!(@each $list $signature ($vm: &Vm $(, $operand: &Value)*) $vm $($name $doc $result;)*);
    };
    (@each $list:ident $signature:literal $parameters:tt $vm:ident $($name:ident $doc:literal $result:expr;)*) => {
        functions! { $list: $(#[doc = $doc] #[signature = $signature] fn $name $parameters -> PyResult { $result.into_py($vm) })* }
    };
}

operators! { UNARY "($module, a, /)" |vm, a|
    truth "Return bool(a)." vm.is_true(a);
    not_ "Return not a." !vm.is_true(a)?;
    index "Return a as an integer, by its __index__." vm.index(a);
    neg "Return -a." vm.unary(Slot::Neg, a);
    pos "Return +a." vm.unary(Slot::Pos, a);
    abs "Return abs(a)." vm.unary(Slot::Abs, a);
    inv "Return ~a." vm.unary(Slot::Invert, a);
    invert "Return ~a." vm.unary(Slot::Invert, a);
}

operators! { BINARY "($module, a, b, /)" |vm, a, b|
    lt "Return a < b." vm.compare(a, b, CompareOp::Lt);
    le "Return a <= b." vm.compare(a, b, CompareOp::Le);
    eq "Return a == b." vm.compare(a, b, CompareOp::Eq);
    ne "Return a != b." vm.compare(a, b, CompareOp::Ne);
    gt "Return a > b." vm.compare(a, b, CompareOp::Gt);
    ge "Return a >= b." vm.compare(a, b, CompareOp::Ge);
    is_ "Return a is b." a.is(b);
    is_not "Return a is not b." !a.is(b);
    add "Return a + b." vm.binary(BinaryOp::Add, a, b);
    sub "Return a - b." vm.binary(BinaryOp::Subtract, a, b);
    mul "Return a * b." vm.binary(BinaryOp::Multiply, a, b);
    matmul "Return a @ b." vm.binary(BinaryOp::MatrixMultiply, a, b);
    truediv "Return a / b." vm.binary(BinaryOp::TrueDivide, a, b);
    floordiv "Return a // b." vm.binary(BinaryOp::FloorDivide, a, b);
    py_mod "Return a % b." vm.binary(BinaryOp::Remainder, a, b);
    pow "Return a ** b." vm.binary(BinaryOp::Power, a, b);
    lshift "Return a << b." vm.binary(BinaryOp::LShift, a, b);
    rshift "Return a >> b." vm.binary(BinaryOp::RShift, a, b);
    and_ "Return a & b." vm.binary(BinaryOp::And, a, b);
    or_ "Return a | b." vm.binary(BinaryOp::Or, a, b);
    xor "Return a ^ b." vm.binary(BinaryOp::Xor, a, b);
    iadd "Return a after a += b." vm.in_place(BinaryOp::Add, a, b);
    isub "Return a after a -= b." vm.in_place(BinaryOp::Subtract, a, b);
    imul "Return a after a *= b." vm.in_place(BinaryOp::Multiply, a, b);
    imatmul "Return a after a @= b." vm.in_place(BinaryOp::MatrixMultiply, a, b);
    itruediv "Return a after a /= b." vm.in_place(BinaryOp::TrueDivide, a, b);
    ifloordiv "Return a after a //= b." vm.in_place(BinaryOp::FloorDivide, a, b);
    imod "Return a after a %= b." vm.in_place(BinaryOp::Remainder, a, b);
    ipow "Return a after a **= b." vm.in_place(BinaryOp::Power, a, b);
    ilshift "Return a after a <<= b." vm.in_place(BinaryOp::LShift, a, b);
    irshift "Return a after a >>= b." vm.in_place(BinaryOp::RShift, a, b);
    iand "Return a after a &= b." vm.in_place(BinaryOp::And, a, b);
    ior "Return a after a |= b." vm.in_place(BinaryOp::Or, a, b);
    ixor "Return a after a ^= b." vm.in_place(BinaryOp::Xor, a, b);
    concat "Return a + b, for sequences." vm.binary(BinaryOp::Add, sequence(vm, a)?, b);
    iconcat "Return a after a += b, for sequences." vm.in_place(BinaryOp::Add, sequence(vm, a)?, b);
    contains "Return b in a." vm.contains(a, b);
    getitem "Return a[b]." vm.get_item(a, b);
    delitem "Do del a[b]." vm.delete_item(a, b);
    countOf "Return how many items of a equal b." positions(vm, a, b)?.try_fold(0usize, |count, found| found.map(|_| count + 1));
    indexOf "Return the position of the first item of a that equals b."
        positions(vm, a, b)?.next().unwrap_or_else(|| raise!(vm, ValueError, "sequence.index(x): x not in sequence"));
}

fn sequence<'a>(vm: &Vm, value: &'a Value) -> PyResult<&'a Value> {
    if vm.is_sequence(value) {
        Ok(value)
    } else {
        raise!(vm, TypeError, "'{}' object can't be concatenated", value.type_name())
    }
}

fn positions(vm: &Vm, items: &Value, wanted: &Value) -> PyResult<impl Iterator<Item = PyResult<usize>>> {
    let check = move |(index, item): (usize, PyResult)| {
        item.and_then(|item| Ok(vm.equals(&item, wanted)?.then_some(index))).transpose()
    };
    Ok(vm.iterate(items)?.enumerate().filter_map(check))
}

functions! { FUNCTIONS:
    /// Do a[b] = c.
    #[signature = "($module, a, b, c, /)"]
    fn setitem(vm: &Vm, container: &Value, key: &Value, value: &Value) -> PyResult<()> {
        vm.set_item(container, key, value)
    }

    /// Return obj(*args, **kwargs).
    #[signature = "($module, obj, /, *args, **kwargs)"]
    fn call(vm: &Vm, function: &Value, args: Args) -> PyResult {
        let _depth = vm.recurse(" while calling a Python object")?;
        vm.call_with(function, args)
    }

    /// Return an estimate of how many items an object has, or the default.
    #[signature = "($module, obj, default=0, /)"]
    fn length_hint(vm: &Vm, object: &Value, default: Option<isize>) -> PyResult<isize> {
        vm.length_hint(object, default.unwrap_or(0) as usize).map(|hint| hint as isize)
    }

    /// Return a == b, in a time that does not depend on where they differ.
    #[signature = "($module, a, b, /)"]
    pub fn _compare_digest(vm: &Vm, a: &Value, b: &Value) -> PyResult<bool> {
        let (a, b) = match (a.downcast::<Str>(), b.downcast::<Str>()) {
            (Some(a), Some(b)) if a.is_ascii() && b.is_ascii() => (Buffer::of_text(a), Buffer::of_text(b)),
            (Some(_), Some(_)) => return raise!(vm, TypeError, "comparing strings with non-ASCII characters is not supported"),
            _ if !vm.is_buffer(a) && !vm.is_buffer(b) => {
                return raise!(vm, TypeError, "unsupported operand types(s) or combination of types: '{}' and '{}'", a.type_name(), b.type_name());
            }
            _ => (vm.buffer(a)?, vm.buffer(b)?),
        };
        let (a, b) = (a.as_bytes(), b.as_bytes());
        let compared = if a.len() == b.len() { a } else { b };
        Ok(compared.iter().zip(b).fold(u8::from(a.len() != b.len()), |sum, (x, y)| core::hint::black_box(sum | x ^ y)) == 0)
    }
}
