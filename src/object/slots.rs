//! Type slots: the function that a type has for each operator, and the special names behind it.
//!
//! In `native_type!`, a slot's function takes its receiver as a method does (`&self` or `this: &Value`).
//! Where the table says `Value` it may return any `IntoPy`, and elsewhere it may leave out the `PyResult`.
//! `next` returns `PyResult<Option<Value>>`. A `None` for the value of a `set` slot means deletion.
//! Binary slots are called with the operands in order, either of which may be the instance, and return
//! `Value::NOT_IMPLEMENTED` to decline. So does `compare`.

use super::prelude::*;

pub type UnaryFn = fn(&Value, &Vm) -> PyResult;
pub type OperandFn = fn(&Value, &Vm, &Value) -> PyResult;
pub type BinaryFn = fn(&Vm, &Value, &Value) -> PyResult;
pub type StoreFn = fn(&Value, &Vm, &Value, Option<&Value>) -> PyResult<()>;
pub type RepeatFn = fn(&Value, &Vm, isize) -> PyResult;

/// A slot's function with its signature forgotten. The slot that holds it says which it has.
#[derive(Clone, Copy)]
pub struct SlotFn(fn());

impl SlotFn {
    pub fn is(self, other: SlotFn) -> bool {
        core::ptr::fn_addr_eq(self.0, other.0)
    }
}

/// An iterator's next item or its end, in one word.
#[repr(transparent)]
pub struct Step(Value);

impl Step {
    #[inline(always)]
    pub fn new(item: Option<Value>) -> Step {
        Step(item.unwrap_or(Value::EMPTY))
    }

    #[inline(always)]
    pub fn item(self) -> Option<Value> {
        (!self.0.is_empty_slot()).then_some(self.0)
    }
}

/// A slot with a function of the right signature for it.
#[derive(Clone, Copy)]
pub struct SlotDef {
    pub(super) slot: Slot,
    pub(super) function: SlotFn,
}

impl SlotDef {
    /// A table that is indexed by slot.
    pub const fn by_slot(defs: &[SlotDef]) -> [Option<SlotDef>; Slot::COUNT] {
        let (mut table, mut index) = ([None; Slot::COUNT], 0);
        while index < defs.len() {
            table[defs[index].slot as usize] = Some(defs[index]);
            index += 1;
        }
        table
    }

    pub fn slot(&self) -> Slot {
        self.slot
    }
}

macro_rules! slots {
    ($($variant:ident $key:ident $getter:ident: $kind:ty = [$($name:literal)*];)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Slot { $($variant),* }

        impl Slot {
            pub const ALL: &'static [Slot] = &[$(Slot::$variant),*];

            /// The special methods that stand for the slot.
            pub const fn names(self) -> &'static [&'static str] {
                const NAMES: &[&[&str]] = &[$(&[$($name),*]),*];
                NAMES[self as usize]
            }
        }

        /// Pairs each slot with a function.
        pub mod define {
            use super::*;
            $(pub const fn $key(function: $kind) -> SlotDef {
                // SAFETY: only the slot's getter turns it back.
                SlotDef { slot: Slot::$variant, function: SlotFn(unsafe { core::mem::transmute::<$kind, fn()>(function) }) }
            })*
        }

        impl Type {$(
            #[inline(always)]
            pub fn $getter(&self) -> Option<$kind> {
                // SAFETY: only `define` makes what a slot holds.
                self.slot(Slot::$variant).map(|function| unsafe { core::mem::transmute::<fn(), $kind>(function.0) })
            }
        )*}
    };
}

slots! {
    Finalize finalize finalize_slot: fn(&Value, &Vm) -> PyResult<()> = ["__del__"];
    Call call call_slot: fn(&Value, &Vm, Args) -> PyResult = ["__call__"];
    GetAttr getattr getattr_slot: fn(&Value, &Vm, &Str) -> PyResult = ["__getattribute__" "__getattr__"];
    SetAttr setattr setattr_slot: fn(&Value, &Vm, &Str, Option<&Value>) -> PyResult<()> = ["__setattr__" "__delattr__"];
    DescrGet descr_get descr_get_slot: fn(&Value, &Vm, Option<&Value>, Option<&Value>) -> PyResult = ["__get__"];
    DescrSet descr_set descr_set_slot: StoreFn = ["__set__" "__delete__"];
    Hash hash hash_slot: fn(&Value, &Vm) -> PyResult<i64> = ["__hash__"];
    Compare compare compare_slot: fn(&Value, &Vm, &Value, CompareOp) -> PyResult
        = ["__lt__" "__le__" "__eq__" "__ne__" "__gt__" "__ge__"];
    Iter iter iter_slot: UnaryFn = ["__iter__"];
    Next next next_slot: fn(&Value, &Vm) -> PyResult<Step> = ["__next__"];
    Bool bool bool_slot: fn(&Value, &Vm) -> PyResult<bool> = ["__bool__"];
    Len len len_slot: fn(&Value, &Vm) -> PyResult<usize> = ["__len__"];
    GetItem getitem getitem_slot: OperandFn = ["__getitem__"];
    SetItem setitem setitem_slot: StoreFn = ["__setitem__" "__delitem__"];
    Contains contains contains_slot: fn(&Value, &Vm, &Value) -> PyResult<bool> = ["__contains__"];
    Buffer buffer buffer_slot: fn(&Value, &Vm, BufferFlags) -> PyResult<Buffer> = ["__buffer__"];
    Repr repr repr_slot: UnaryFn = ["__repr__"];
    Str str str_slot: UnaryFn = ["__str__"];
    Index index index_slot: UnaryFn = ["__index__"];
    Int int int_slot: UnaryFn = ["__int__"];
    Float float float_slot: UnaryFn = ["__float__"];
    Neg neg neg_slot: UnaryFn = ["__neg__"];
    Pos pos pos_slot: UnaryFn = ["__pos__"];
    Abs abs abs_slot: UnaryFn = ["__abs__"];
    Invert invert invert_slot: UnaryFn = ["__invert__"];
    Await awaitable await_slot: UnaryFn = ["__await__"];
    AsyncIter aiter aiter_slot: UnaryFn = ["__aiter__"];
    AsyncNext anext anext_slot: UnaryFn = ["__anext__"];
    Add add add_slot: BinaryFn = ["__add__" "__radd__"];
    And and and_slot: BinaryFn = ["__and__" "__rand__"];
    FloorDiv floordiv floordiv_slot: BinaryFn = ["__floordiv__" "__rfloordiv__"];
    LeftShift lshift lshift_slot: BinaryFn = ["__lshift__" "__rlshift__"];
    MatMul matmul matmul_slot: BinaryFn = ["__matmul__" "__rmatmul__"];
    Mul mul mul_slot: BinaryFn = ["__mul__" "__rmul__"];
    Mod rem rem_slot: BinaryFn = ["__mod__" "__rmod__"];
    Or or or_slot: BinaryFn = ["__or__" "__ror__"];
    Pow pow pow_slot: BinaryFn = ["__pow__" "__rpow__"];
    RightShift rshift rshift_slot: BinaryFn = ["__rshift__" "__rrshift__"];
    Sub sub sub_slot: BinaryFn = ["__sub__" "__rsub__"];
    TrueDiv truediv truediv_slot: BinaryFn = ["__truediv__" "__rtruediv__"];
    Xor xor xor_slot: BinaryFn = ["__xor__" "__rxor__"];
    DivMod divmod divmod_slot: BinaryFn = ["__divmod__" "__rdivmod__"];
    InplaceAdd iadd iadd_slot: BinaryFn = ["__iadd__"];
    InplaceAnd iand iand_slot: BinaryFn = ["__iand__"];
    InplaceFloorDiv ifloordiv ifloordiv_slot: BinaryFn = ["__ifloordiv__"];
    InplaceLeftShift ilshift ilshift_slot: BinaryFn = ["__ilshift__"];
    InplaceMatMul imatmul imatmul_slot: BinaryFn = ["__imatmul__"];
    InplaceMul imul imul_slot: BinaryFn = ["__imul__"];
    InplaceMod irem irem_slot: BinaryFn = ["__imod__"];
    InplaceOr ior ior_slot: BinaryFn = ["__ior__"];
    InplacePow ipow ipow_slot: BinaryFn = ["__ipow__"];
    InplaceRightShift irshift irshift_slot: BinaryFn = ["__irshift__"];
    InplaceSub isub isub_slot: BinaryFn = ["__isub__"];
    InplaceTrueDiv itruediv itruediv_slot: BinaryFn = ["__itruediv__"];
    InplaceXor ixor ixor_slot: BinaryFn = ["__ixor__"];
    PowMod pow_mod pow_mod_slot: fn(&Vm, &Value, &Value, &Value) -> PyResult = ["__pow__" "__rpow__"];
    Concat concat concat_slot: OperandFn = ["__add__"];
    Repeat repeat repeat_slot: RepeatFn = ["__mul__" "__rmul__"];
    InplaceConcat inplace_concat inplace_concat_slot: OperandFn = ["__iadd__"];
    InplaceRepeat inplace_repeat inplace_repeat_slot: RepeatFn = ["__imul__"];
}

impl Slot {
    pub const COUNT: usize = Slot::ALL.len();

    /// The binary slots are in the order of `BinaryOp`.
    #[inline(always)]
    pub fn of(op: BinaryOp) -> Slot {
        Slot::ALL[Slot::Add as usize + op as usize]
    }

    #[inline(always)]
    pub fn in_place(op: BinaryOp) -> Slot {
        Slot::ALL[Slot::InplaceAdd as usize + op as usize]
    }

    pub fn is_unary(self) -> bool {
        self == Slot::Iter || (Slot::Repr as u8..=Slot::AsyncNext as u8).contains(&(self as u8))
    }

    #[inline(always)]
    pub fn is_binary(self) -> bool {
        (Slot::Add as u8..=Slot::InplaceXor as u8).contains(&(self as u8))
    }

    /// The slots that a special method stands for.
    pub fn named(name: &[u8]) -> impl Iterator<Item = Slot> {
        const fn bucket(name: &[u8]) -> usize {
            match name {
                [_, _, first, .., last, _, _] => (*first as usize * 31 + *last as usize * 7 + name.len()) % 256,
                _ => 0,
            }
        }
        /// One bit for each slot with a name in the bucket.
        static CANDIDATES: [u128; 256] = {
            let (mut table, mut slot) = ([0; 256], 0);
            while slot < Slot::COUNT {
                let mut names = Slot::ALL[slot].names();
                while let [name, rest @ ..] = names {
                    table[bucket(name.as_bytes())] |= 1 << slot;
                    names = rest;
                }
                slot += 1;
            }
            table
        };
        let mut left = CANDIDATES[bucket(name)];
        let candidates = core::iter::from_fn(move || {
            let slot = *Slot::ALL.get(left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some(slot)
        });
        candidates.filter(move |slot| slot.names().iter().any(|known| known.as_bytes() == name))
    }

    /// One of `names`, interned.
    #[inline]
    pub fn name(self, index: usize) -> &'static Str {
        static NAMES: [[Lazy<Str>; 6]; Slot::COUNT] = [const { [const { Lazy::new() }; 6] }; Slot::COUNT];
        NAMES[self as usize][index].name(self.names()[index])
    }
}

impl Type {
    #[inline(always)]
    pub fn binary_slot(&self, slot: Slot) -> Option<BinaryFn> {
        // SAFETY: every binary slot has this signature.
        self.slot(slot).filter(|_| slot.is_binary()).map(|f| unsafe { core::mem::transmute::<fn(), BinaryFn>(f.0) })
    }

    #[inline(always)]
    pub fn unary_slot(&self, slot: Slot) -> Option<UnaryFn> {
        // SAFETY: every unary slot has this signature.
        self.slot(slot).filter(|_| slot.is_unary()).map(|f| unsafe { core::mem::transmute::<fn(), UnaryFn>(f.0) })
    }

    /// Whether the slot holds this very function.
    #[inline(always)]
    pub fn has_slot_def(&self, def: SlotDef) -> bool {
        self.slot(def.slot).is_some_and(|function| function.is(def.function))
    }

    /// Whether the two types have the same function in a slot, or both none.
    #[inline(always)]
    pub fn shares_slot(&self, other: &Type, slot: Slot) -> bool {
        self.slot(slot).map(|f| f.0 as usize) == other.slot(slot).map(|f| f.0 as usize)
    }

    pub(crate) fn fill_slot(&self, def: SlotDef) {
        self.slots[def.slot as usize].set(Some(def.function));
    }

    /// Copies a slot from another type, or empties it.
    pub(crate) fn inherit_slot(&self, slot: Slot, from: Option<&Type>) {
        self.slots[slot as usize].set(from.and_then(|class| class.slot(slot)));
    }
}

/// The `iter` slot of an iterator.
pub fn self_iter(this: &Value, _: &Vm) -> Value {
    this.clone()
}
