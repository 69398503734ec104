//! The arguments of a call.

use super::prelude::*;

/// Positional arguments, then keyword arguments, whose names are in a tuple of strings.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    pub values: &'a [Value],
    /// Never an empty tuple.
    pub names: Option<&'a Tuple>,
}

impl<'a> Args<'a> {
    pub const NONE: Args<'static> = Args { values: &[], names: None };

    #[inline(always)]
    pub fn new(positional: &'a [Value]) -> Args<'a> {
        Args { values: positional, names: None }
    }

    #[inline(always)]
    pub fn keyword_count(&self) -> usize {
        self.names.map_or(0, Tuple::len)
    }

    #[inline(always)]
    pub fn positional(&self) -> &'a [Value] {
        &self.values[..self.values.len() - self.keyword_count()]
    }

    #[inline]
    pub fn keywords(&self) -> Keywords<'a> {
        let names = self.names.map_or(&[][..], Tuple::items);
        Keywords(names.iter().zip(&self.values[self.values.len() - names.len()..]))
    }

    /// Takes off the first positional argument.
    #[inline]
    pub fn split_first(&self) -> Option<(&'a Value, Args<'a>)> {
        Some((self.positional().first()?, Args { values: &self.values[1..], names: self.names }))
    }

    /// The keyword arguments as a new dict.
    pub fn keyword_dict(&self, vm: &Vm) -> PyResult<Ref<Dict>> {
        let dict = Dict::with_capacity(vm, self.keyword_count())?;
        self.keywords().try_for_each(|(name, value)| dict.set_str(vm, name, value.clone()))?;
        Ok(dict)
    }

    /// The positional arguments of a function that takes no others.
    pub fn no_keywords(&self, vm: &Vm, function: &str) -> PyResult<&'a [Value]> {
        match self.names {
            None => Ok(self.values),
            Some(_) => raise!(vm, TypeError, "{function}() takes no keyword arguments"),
        }
    }

    /// `between` for a `__new__`. It leaves keywords to a subclass that has its own `__init__`.
    #[inline]
    pub fn for_new(&self, vm: &Vm, class: &Type, function: &str, min: usize, max: usize) -> PyResult<&'a [Value]> {
        self.names.map_or(*self, |_| self.unless_overridden(class, name!("__init__"))).between(vm, function, min, max)
    }

    /// `between` for an `__init__`. It leaves keywords to a subclass that has its own `__new__`.
    #[inline]
    pub fn for_init(&self, vm: &Vm, class: &Type, function: &str, min: usize, max: usize) -> PyResult<&'a [Value]> {
        self.names.map_or(*self, |_| self.unless_overridden(class, name!("__new__"))).between(vm, function, min, max)
    }

    #[cold]
    fn unless_overridden(&self, class: &Type, method: &Str) -> Args<'a> {
        let overrides = |class: &Type| class.spec.is_none().then(|| class.own_attribute(method))?;
        if class.find_in_mro(overrides).is_some() { Args::new(self.positional()) } else { *self }
    }

    /// `no_keywords`, also checking how many there are.
    #[inline(always)]
    pub fn between(&self, vm: &Vm, function: &str, min: usize, max: usize) -> PyResult<&'a [Value]> {
        match self.names.is_none() && (min..=max).contains(&self.values.len()) {
            true => Ok(self.values),
            false => self.explain_count(vm, function, min, max),
        }
    }

    #[cold]
    fn explain_count(&self, vm: &Vm, function: &str, min: usize, max: usize) -> PyResult<&'a [Value]> {
        let given = self.no_keywords(vm, function)?.len();
        if (min..=max).contains(&given) {
            return Ok(self.values);
        }
        let (bound, limit) = if given < min { ("at least ", min) } else { ("at most ", max) };
        let bound = if min == max { "" } else { bound };
        let plural = if limit == 1 { "" } else { "s" };
        raise!(vm, TypeError, "{function} expected {bound}{limit} argument{plural}, got {given}")
    }
}

/// Iterates over keyword arguments as `(name, value)`.
#[derive(Clone)]
pub struct Keywords<'a>(core::iter::Zip<core::slice::Iter<'a, Value>, core::slice::Iter<'a, Value>>);

impl<'a> Iterator for Keywords<'a> {
    type Item = (&'a Str, &'a Value);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.find_map(|(name, value)| Some((name.downcast::<Str>()?, value)))
    }
}
