//! How a float is stored when it is not immediate: a NaN, or an instance of a subclass.

use crate::object::prelude::*;

payload! {
    pub struct Float(FloatData) of FLOAT {
        pub value: f64,
    }
}

impl From<f64> for Value {
    #[inline(always)]
    fn from(value: f64) -> Value {
        #[cold]
        #[inline(never)]
        fn nan(value: f64) -> Value {
            Vm::current().infallibly(|vm| Float::alloc(vm, FloatData { value })).into_value()
        }
        Value::immediate_float(value).unwrap_or_else(|| nan(value))
    }
}

impl Value {
    /// The number, if it is a `float` or an instance of a subclass.
    #[inline]
    pub fn as_float(&self) -> Option<f64> {
        self.as_immediate_float().or_else(|| self.downcast::<Float>().map(|float| float.value))
    }
}
