//! Conversions between Python values and the parameter and return types of built-ins.

use super::native::Callee;
use super::prelude::*;
use super::{NativeKind, Payload};

/// Which parameter of which built-in is being converted.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub def: &'static NativeDef,
    pub this: &'a Value,
    pub index: usize,
}

impl Argument<'_> {
    /// The parameter's name in the signature.
    pub fn name(&self) -> &'static str {
        self.def.signature.names().nth(self.index).unwrap_or_default()
    }

    /// The function's name, as error messages give it.
    pub fn function(&self) -> String {
        Callee { def: self.def, this: self.this }.name()
    }

    /// Raises "f() argument 1 must be `expected`, not int".
    #[cold]
    #[inline(never)]
    pub fn mismatch(self, vm: &Vm, expected: &str, value: &Value) -> Raised {
        let signature = &self.def.signature;
        let found = if value.is_none() { "None".into() } else { value.type_name().to_string() };
        if self.def.kind == NativeKind::Setter {
            return error!(vm, TypeError, "{} must be set to a {expected} object", self.def.name);
        }
        let which = match signature.is_positional_only(self.index) {
            true if signature.is_single() => String::new(),
            true => format!(" {}", self.index + 1),
            false => format!(" '{}'", self.name()),
        };
        error!(vm, TypeError, "{}() argument{which} must be {expected}, not {found}", self.function())
    }

    #[cold]
    #[inline(never)]
    fn missing(self, vm: &Vm) -> Raised {
        match self.def.kind {
            NativeKind::Setter => error!(vm, TypeError, "{} may not be deleted", self.def.name),
            _ => error!(vm, TypeError, "{}() missing required argument '{}'", self.function(), self.name()),
        }
    }
}

/// A type that one argument converts to. Implement this to add a parameter type.
pub trait FromValue<'a>: Sized {
    fn from_value(vm: &Vm, value: &'a Value, argument: Argument) -> PyResult<Self>;
}

/// A parameter type: any `FromValue`, an `Option` of one, `&[Value]` for `*args`, or `Args` for the rest.
pub trait FromArg<'a>: Sized {
    fn from_arg(vm: &Vm, value: Option<&'a Value>, args: Args<'a>, argument: Argument) -> PyResult<Self>;
}

impl<'a, T: FromValue<'a>> FromArg<'a> for T {
    #[inline(always)]
    fn from_arg(vm: &Vm, value: Option<&'a Value>, _: Args<'a>, argument: Argument) -> PyResult<T> {
        match value {
            Some(value) => T::from_value(vm, value, argument),
            None => Err(argument.missing(vm)),
        }
    }
}

/// `None` if the argument is omitted, or is `None` where the signature's default is.
impl<'a, T: FromValue<'a>> FromArg<'a> for Option<T> {
    #[inline(always)]
    fn from_arg(vm: &Vm, value: Option<&'a Value>, _: Args<'a>, argument: Argument) -> PyResult<Self> {
        match value {
            Some(value) if !(value.is_none() && argument.def.signature.defaults_to_none >> argument.index & 1 != 0) => {
                T::from_value(vm, value, argument).map(Some)
            }
            _ => Ok(None),
        }
    }
}

impl<'a> FromArg<'a> for &'a [Value] {
    #[inline(always)]
    fn from_arg(_: &Vm, _: Option<&'a Value>, args: Args<'a>, argument: Argument) -> PyResult<Self> {
        Ok(args.positional().get(argument.index..).unwrap_or_default())
    }
}

/// The remaining positional arguments, and all the keywords. Parameters before it must be positional-only.
impl<'a> FromArg<'a> for Args<'a> {
    #[inline(always)]
    fn from_arg(_: &Vm, _: Option<&'a Value>, args: Args<'a>, argument: Argument) -> PyResult<Self> {
        Ok(Args { values: &args.values[argument.index.min(args.positional().len())..], names: args.names })
    }
}

impl<'a> FromValue<'a> for &'a Value {
    #[inline(always)]
    fn from_value(_: &Vm, value: &'a Value, _: Argument) -> PyResult<Self> {
        Ok(value)
    }
}

impl FromValue<'_> for Value {
    #[inline(always)]
    fn from_value(_: &Vm, value: &Value, _: Argument) -> PyResult<Self> {
        Ok(value.clone())
    }
}

impl<'a, T: Payload> FromValue<'a> for &'a Object<T> {
    #[inline(always)]
    fn from_value(vm: &Vm, value: &'a Value, argument: Argument) -> PyResult<Self> {
        value.downcast::<Object<T>>().ok_or_else(|| argument.mismatch(vm, T::class().static_name(), value))
    }
}

/// A `str` without lone surrogates.
impl<'a> FromValue<'a> for &'a str {
    fn from_value(vm: &Vm, value: &'a Value, argument: Argument) -> PyResult<Self> {
        <&Str>::from_value(vm, value, argument)?.to_utf8(vm)
    }
}

/// Any object, by its truth.
impl FromValue<'_> for bool {
    #[inline]
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Self> {
        vm.is_true(value)
    }
}

/// Any real number.
impl FromValue<'_> for f64 {
    #[inline]
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Self> {
        vm.to_f64(value)
    }
}

macro_rules! integers {
    ($($kind:ty => $c_name:literal),*) => {$(
        /// Anything with `__index__` that fits.
        impl FromValue<'_> for $kind {
            #[inline]
            fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Self> {
                if let Some(n) = value.as_small_int().and_then(|n| n.try_into().ok()) {
                    return Ok(n);
                }
                vm.to_bounded_int(value, <$kind>::MIN as i128, <$kind>::MAX as i128, $c_name).map(|n| n as $kind)
            }
        }
    )*};
}

integers!(isize => "ssize_t", i64 => "long", i32 => "int", i16 => "short", usize => "size_t");
integers!(u64 => "unsigned long", u32 => "unsigned int", u16 => "unsigned short", u8 => "unsigned char");

/// The first parameter of a method or slot: `&self`, `cls: &Type`, or `this: &Value` for immediates.
pub trait Receiver<'a>: Sized {
    fn receive(vm: &Vm, this: &'a Value) -> PyResult<Self>;
}

impl<'a> Receiver<'a> for &'a Value {
    #[inline(always)]
    fn receive(_: &Vm, this: &'a Value) -> PyResult<Self> {
        Ok(this)
    }
}

impl<'a, T: Payload> Receiver<'a> for &'a Object<T> {
    #[inline(always)]
    fn receive(vm: &Vm, this: &'a Value) -> PyResult<Self> {
        this.downcast::<Object<T>>().ok_or_else(|| wrong_receiver(vm, T::class(), this))
    }
}

#[cold]
#[inline(never)]
fn wrong_receiver(vm: &Vm, class: &Type, this: &Value) -> Raised {
    error!(
        vm,
        TypeError,
        "descriptor requires a '{}' object but received a '{}'",
        class.display_name(),
        this.type_name()
    )
}

/// A type that a built-in may return.
pub trait IntoPy {
    fn into_py(self, vm: &Vm) -> PyResult;
}

macro_rules! into_py {
    ($($(<$param:ident $(: $bound:ident)?>)? for $kind:ty => |$this:pat_param, $vm:pat_param| $body:expr;)*) => {$(
        impl$(<$param $(: $bound)?>)? IntoPy for $kind {
            #[inline(always)]
            fn into_py(self, $vm: &Vm) -> PyResult {
                let $this = self;
                $body
            }
        }
    )*};
    ($($kind:ty),*) => { into_py!($(for $kind => |this, _| Ok(this.into());)*); };
}

into_py! {
    for () => |(), _| Ok(Value::NONE);
    for Value => |this, _| Ok(this);
    for &Value => |this, _| Ok(this.clone());
    for Borrowed<'_> => |this, _| Ok(Value::clone(&this));
    for &str => |this, vm| Str::new(vm, this).map(Ref::into_value);
    for String => |this, vm| this.as_str().into_py(vm);
    for &[u8] => |this, vm| Bytes::new(vm, this).map(Ref::into_value);
    for Vec<u8> => |this, vm| this.as_slice().into_py(vm);
    for Vec<Value> => |this, vm| List::new(vm, this).map(Ref::into_value);
    <T> for Ref<Object<T>> => |this, _| Ok(this.into());
    <T> for &Object<T> => |this, _| Ok(this.into());
    <T> for &Ref<Object<T>> => |this, _| Ok(this.to_value());
    <T: IntoPy> for Option<T> => |this, vm| this.map_or(Ok(Value::NONE), |value| value.into_py(vm));
    <T: IntoPy> for PyResult<T> => |this, vm| this?.into_py(vm);
}

into_py!(bool, f64, i8, i16, i32, i64, isize, i128, u8, u16, u32, u64, usize, u128);

macro_rules! tuples {
    ($(($($item:ident $index:tt),+))*) => {$(
        impl<$($item: IntoPy),+> IntoPy for ($($item,)+) {
            #[inline]
            fn into_py(self, vm: &Vm) -> PyResult {
                Tuple::from_array(vm, [$(self.$index.into_py(vm)?),+]).map(Ref::into_value)
            }
        }
    )*};
}

tuples!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));

/// Lets a slot that cannot fail return its result bare.
pub trait IntoResult<T> {
    fn into_result(self) -> PyResult<T>;
}

impl<T> IntoResult<T> for T {
    #[inline(always)]
    fn into_result(self) -> PyResult<T> {
        Ok(self)
    }
}

impl<T> IntoResult<T> for PyResult<T> {
    #[inline(always)]
    fn into_result(self) -> PyResult<T> {
        self
    }
}
