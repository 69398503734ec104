//! The macros that declare payloads, types and built-ins. Each expands to data and small safe shims.

/// Raises an exception and gives its `Raised`: `error!(vm, TypeError, "bad {what}")`.
macro_rules! error {
    ($vm:expr, $class:ident, $($message:tt)+) => {
        $vm.error(&$crate::types::exceptions::exc::$class, format_args!($($message)+))
    };
}

/// `Err(error!(..))`.
macro_rules! raise {
    ($($all:tt)+) => { Err(error!($($all)+)) };
}

/// An interned `&'static Str`, made the first time that this place runs.
macro_rules! name {
    ($text:expr) => {{
        static NAME: $crate::object::Lazy<$crate::types::str::Str> = $crate::object::Lazy::new();
        NAME.name($text)
    }};
}

/// Declares a struct that the collector can look into, through all its fields.
macro_rules! traced {
    ($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $kind:ty),* $(,)?
    }) => {
        $(#[$meta])*
        $vis struct $name { $($(#[$field_meta])* $field_vis $field: $kind),* }

        #[allow(unused_variables)]
        impl $crate::object::Trace for $name {
            const TRACED: bool = false $(|| <$kind as $crate::object::Trace>::TRACED)*;

            #[inline]
            fn trace(&self, visitor: &mut $crate::object::Visitor) {
                $($crate::object::Trace::trace(&self.$field, visitor);)*
            }

            fn unlink(&self) {
                $($crate::object::Trace::unlink(&self.$field);)*
            }
        }
    };
}

/// Declares the data of a built-in type, and names the object that holds it.
///
/// ```ignore
/// payload! { pub struct Cell(CellData) of CELL { content: Field<Option<Value>> } }
/// payload! { pub struct DefaultDict(DefaultDictData): DictData of DEFAULT_DICT { base: DictData, factory: Field<Value> } }
/// ```
///
/// `Cell` is then `Object<CellData>`: write `impl Cell`, `Ref<Cell>`, `Cell::alloc(vm, CellData { .. })`.
/// A payload that extends another starts with it, in a field named `base`; `self.base()` is the object as
/// its parent. The form without fields takes a struct that implements `Trace` by hand.
macro_rules! payload {
    ($(#[$meta:meta])* $vis:vis struct $name:ident($data:ident) $(: $parent:ident)? of $class:path { $($fields:tt)* }) => {
        traced! { $(#[$meta])* #[repr(C)] $vis struct $data { $($fields)* } }
        payload! { $vis type $name($data) $(: $parent)? of $class }
    };
    ($vis:vis type $name:ident($data:ident) $(: $parent:ident)? of $class:path) => {
        $vis type $name = $crate::object::Object<$data>;

        const _: () = {
            static LAYOUT: $crate::object::Layout = $crate::object::Layout::of::<$data>(payload!(@parent $($parent)?));

            impl $crate::object::Payload for $data {
                const LAYOUT: &'static $crate::object::Layout = &LAYOUT;

                #[inline(always)]
                fn class() -> &'static $crate::object::Type {
                    &$class
                }
            }

            $(
                assert!(memoffset::offset_of!($data, base) == 0);

                impl $name {
                    #[allow(unsafe_code, dead_code)]
                    #[inline(always)]
                    pub fn base(&self) -> &$crate::object::Object<$parent> {
                        let _: &$parent = &self.base;
                        // SAFETY: the payload starts with its parent, as was just checked.
                        unsafe { self.header().cast() }
                    }
                }
            )?
        };
    };
    (@parent) => { None };
    (@parent $parent:ident) => { Some(<$parent as $crate::object::Payload>::LAYOUT) };
}

/// Declares built-in types as static data. All keys are optional, but keep their order.
///
/// ```ignore
/// native_type! {
///     /// The docstring.
///     pub static DEQUE: Deque = "collections.deque" {
///         base: OBJECT,
///         flags: BASE | SEQUENCE | WEAKREF | UNHASHABLE,
///         members: [Deque::METHODS],
///         slots: { len: Deque::length, getitem: Deque::item, add: add_deques },
///     }
/// }
/// ```
///
/// `slots.rs` lists the slots and their signatures. A type can be called if a member is named `__new__`
/// or its base, other than `object`, can.
macro_rules! native_type {
    ($($(#[doc = $doc:literal])* $vis:vis static $name:ident: $object:ty = $python_name:tt {
        $(base: $base:path,)?
        $(flags: $($flag:ident)|+,)?
        $(members: [$($members:expr),* $(,)?],)?
        $(slots: { $($slot:ident: $function:expr),* $(,)? } $(,)?)?
    })+) => {$(
        $(#[doc = $doc])*
        #[allow(non_upper_case_globals, clippy::redundant_closure_call)]
        $vis static $name: $crate::object::Type = $crate::object::Type::native::<$object>(
            &raw const $name,
            &const { $crate::object::TypeSpec {
                name: $python_name,
                doc: concat!($($doc),*).trim_ascii(),
                flags: $crate::object::TypeFlags::empty()$($(.union($crate::object::TypeFlags::$flag))+)?,
                members: &[$($($members),*)?],
                slots: &[$($($crate::object::slots::define::$slot(slot_shim!($slot, $function))),*)?],
            } },
            Some(native_type!(@base $($base)?)),
        );
    )+};
    (@base) => { &$crate::types::root::OBJECT };
    (@base $base:path) => { &$base };
}

/// Adapts a function to a slot: it checks the receiver, and converts the result.
macro_rules! slot_shim {
    (@value $f:expr $(, $arg:ident)*) => {
        |this, vm $(, $arg)*| $crate::object::IntoPy::into_py(($f)($crate::object::Receiver::receive(vm, this)?, vm $(, $arg)*), vm)
    };
    (@plain $f:expr $(, $arg:ident)*) => {
        |this, vm $(, $arg)*| $crate::object::IntoResult::into_result(($f)($crate::object::Receiver::receive(vm, this)?, vm $(, $arg)*))
    };
    (@unary $f:expr) => { slot_shim!(@value $f) };
    (next, $f:expr) => {
        |this, vm| $crate::object::IntoResult::into_result(($f)($crate::object::Receiver::receive(vm, this)?, vm)).map($crate::object::Step::new)
    };
    (hash, $f:expr) => { slot_shim!(@plain $f) };
    (len, $f:expr) => { slot_shim!(@plain $f) };
    (bool, $f:expr) => { slot_shim!(@plain $f) };
    (finalize, $f:expr) => { slot_shim!(@plain $f) };
    (contains, $f:expr) => { slot_shim!(@plain $f, a) };
    (buffer, $f:expr) => { slot_shim!(@plain $f, a) };
    (setattr, $f:expr) => { slot_shim!(@plain $f, a, b) };
    (setitem, $f:expr) => { slot_shim!(@plain $f, a, b) };
    (descr_set, $f:expr) => { slot_shim!(@plain $f, a, b) };
    (call, $f:expr) => { slot_shim!(@value $f, a) };
    (getattr, $f:expr) => { slot_shim!(@value $f, a) };
    (getitem, $f:expr) => { slot_shim!(@value $f, a) };
    (concat, $f:expr) => { slot_shim!(@value $f, a) };
    (repeat, $f:expr) => { slot_shim!(@value $f, a) };
    (inplace_concat, $f:expr) => { slot_shim!(@value $f, a) };
    (inplace_repeat, $f:expr) => { slot_shim!(@value $f, a) };
    (compare, $f:expr) => { slot_shim!(@value $f, a, b) };
    (descr_get, $f:expr) => { slot_shim!(@value $f, a, b) };
    (pow_mod, $f:expr) => { |vm, a, b, c| $crate::object::IntoPy::into_py(($f)(vm, a, b, c), vm) };
    (repr, $f:expr) => { slot_shim!(@unary $f) };
    (str, $f:expr) => { slot_shim!(@unary $f) };
    (iter, $f:expr) => { slot_shim!(@unary $f) };
    (index, $f:expr) => { slot_shim!(@unary $f) };
    (int, $f:expr) => { slot_shim!(@unary $f) };
    (float, $f:expr) => { slot_shim!(@unary $f) };
    (neg, $f:expr) => { slot_shim!(@unary $f) };
    (pos, $f:expr) => { slot_shim!(@unary $f) };
    (abs, $f:expr) => { slot_shim!(@unary $f) };
    (invert, $f:expr) => { slot_shim!(@unary $f) };
    (awaitable, $f:expr) => { slot_shim!(@unary $f) };
    (aiter, $f:expr) => { slot_shim!(@unary $f) };
    (anext, $f:expr) => { slot_shim!(@unary $f) };
    ($binary:ident, $f:expr) => { |vm, a, b| $crate::object::IntoPy::into_py(($f)(vm, a, b), vm) };
}

/// Declares a type's methods and properties, as ordinary Rust functions and as the list `Owner::NAME`.
///
/// ```ignore
/// methods! { impl Str as METHODS:
///     /// Return the string centered in a field of the given width.
///     #[signature = "($self, width, fillchar=' ', /)"]
///     fn center(&self, vm: &Vm, width: isize, fill: Option<CodePoint>) -> PyResult<Ref<Str>> { .. }
/// }
/// ```
///
/// The receiver is `&self`, `this: &Value`, or `cls: &Type` for `__new__`, class and static methods. Next
/// comes the `Vm`, then one `FromArg` for each parameter of the signature. The result is any `IntoPy`.
/// Other attributes: `#[classmethod]`, `#[staticmethod]`, `#[getter]`, `#[setter = "name"]` and
/// `#[name = "python_name"]`. A leading `py_` is not part of the Python name.
macro_rules! methods {
    (impl $owner:ty as $list:ident: $(
        $(#[$key:ident $(= $setting:literal)?])*
        $vis:vis fn $name:ident $(<$life:lifetime>)? ($($parameters:tt)*) $(-> $result:ty)? $body:block
    )*) => {
        #[allow(clippy::too_many_arguments, clippy::wrong_self_convention, non_snake_case)]
        impl $owner {
            pub const $list: &'static [$crate::object::NativeDef] = &[$(
                $crate::object::NativeDef::new(stringify!($name), native_shim!(method $name <$owner>::$name; $($parameters)*))
                    .defined_at(concat!(module_path!(), stringify!($owner), stringify!($name)))
                    $(.$key($($setting)?))*
            ),*];

            $(#[inline] $vis fn $name $(<$life>)? ($($parameters)*) $(-> $result)? $body)*
        }
    };
}

/// Declares a module's functions, as `methods!` does. Their first parameter is the `Vm`.
macro_rules! functions {
    ($list_vis:vis $list:ident: $(
        $(#[$key:ident $(= $setting:literal)?])*
        $vis:vis fn $name:ident $(<$life:lifetime>)? ($($parameters:tt)*) $(-> $result:ty)? $body:block
    )*) => {
        $list_vis const $list: &[$crate::object::NativeDef] = &[$(
            $crate::object::NativeDef::new(stringify!($name), native_shim!(function $name self::$name; $($parameters)*))
                $(.$key($($setting)?))*
        ),*];

        $(#[inline] #[allow(clippy::too_many_arguments, non_snake_case)] $vis fn $name $(<$life>)? ($($parameters)*) $(-> $result)? $body)*
    };
}

/// The shim is a function with the built-in's own name, for profiles and for the linker's order of code.
macro_rules! native_shim {
    (method $shim:ident $f:expr; &$($life:lifetime)? $this:ident, $vm:tt: $vm_kind:ty $(, $($name:ident)+: $kind:ty)* $(,)?) => {
        native_shim!(@shim $shim $f, [receiver], $([$($name)+])*)
    };
    (method $shim:ident $f:expr; $this:tt: $this_kind:ty, $vm:tt: $vm_kind:ty $(, $($name:ident)+: $kind:ty)* $(,)?) => {
        native_shim!(@shim $shim $f, [receiver], $([$($name)+])*)
    };
    (function $shim:ident $f:expr; $vm:tt: $vm_kind:ty $(, $($name:ident)+: $kind:ty)* $(,)?) => {
        native_shim!(@shim $shim $f, [], $([$($name)+])*)
    };
    (@shim $shim:ident $f:expr, [$($receiver:ident)?], $($parameter:tt)*) => {{
        #[allow(non_snake_case)]
        fn $shim(
            this: &$crate::object::Value,
            vm: &$crate::vm::Vm,
            values: &[$crate::object::Value],
            names: Option<&$crate::types::tuple::Tuple>,
            def: &'static $crate::object::NativeDef,
        ) -> $crate::object::PyResult {
            let args = $crate::object::Args { values, names };
            let _bound = $crate::object::bind::<{ 0 $(+ native_shim!(@each $parameter, 1))* }>(vm, def, this, args)?;
            let mut _index = 0;
            let result = $f(
                $(native_shim!(@each $receiver, $crate::object::Receiver::receive(vm, this)?),)?
                vm
                $(, native_shim!(@each $parameter, {
                    _index += 1;
                    let argument = $crate::object::Argument { def, this, index: _index - 1 };
                    $crate::object::FromArg::from_arg(vm, _bound[_index - 1], args, argument)?
                }))*
            );
            $crate::object::IntoPy::into_py(result, vm)
        }
        $shim
    }};
    (@each $ignored:tt, $result:expr) => { $result };
}
