//! A built-in's signature: parsed from its text at compile time, and the one argument parser that obeys it.

use super::prelude::*;

#[derive(Clone, Copy)]
pub struct Signature {
    pub text: &'static str,
    /// Parameters that take a positional argument, of which the first `positional_only` take no keyword.
    pub(super) positional: u8,
    positional_only: u8,
    pub(super) required_positional: u8,
    /// One bit for each parameter after `$self`. `*args` and `**kwargs` count as parameters.
    required: u32,
    pub(super) defaults_to_none: u32,
    star_args: bool,
    star_kwargs: bool,
    /// How many parameters there are.
    count: u8,
    /// The most arguments that need no parsing: they just fill the parameters in order.
    pub(super) plain_limit: u32,
}

/// The bounds of the comma-separated item that starts at `from`, and where the next one starts.
const fn item(text: &[u8], from: usize) -> (usize, usize) {
    let (mut start, mut depth, mut quoted) = (from, 0, false);
    while text[start] == b' ' {
        start += 1;
    }
    let mut end = start;
    while end < text.len() - 1 && (quoted || depth > 0 || text[end] != b',') {
        match text[end] {
            b'\'' => quoted = !quoted,
            b'(' if !quoted => depth += 1,
            b')' if !quoted => depth -= 1,
            _ => {}
        }
        end += 1;
    }
    (start, end)
}

impl Signature {
    pub const fn parse(source: &'static str) -> Signature {
        let text = source.as_bytes();
        assert!(text[0] == b'(' && text[text.len() - 1] == b')', "a signature is in parentheses");
        let mut this = Signature {
            text: source,
            positional: 0,
            positional_only: 0,
            required_positional: 0,
            required: 0,
            defaults_to_none: 0,
            star_args: false,
            star_kwargs: false,
            count: 0,
            plain_limit: 0,
        };
        let (mut from, mut index, mut keyword_only) = (1, 0, false);
        while from < text.len() - 1 {
            let (start, end) = item(text, from);
            from = end + 1;
            match text.split_at(end).0.split_at(start).1 {
                [b'$', ..] => continue,
                [b'/'] => {
                    this.positional_only = index;
                    continue;
                }
                [b'*'] => {
                    keyword_only = true;
                    continue;
                }
                [b'*', b'*', ..] => this.star_kwargs = true,
                [b'*', ..] => (this.star_args, keyword_only) = (true, true),
                parameter => {
                    let mut equals = 0;
                    while equals < parameter.len() && parameter[equals] != b'=' {
                        equals += 1;
                    }
                    if equals == parameter.len() {
                        this.required |= 1 << index;
                        this.required_positional += !keyword_only as u8;
                    } else if matches!(parameter.split_at(equals).1, b"=None") {
                        this.defaults_to_none |= 1 << index;
                    }
                    this.positional += !keyword_only as u8;
                }
            }
            index += 1;
        }
        this.count = index;
        this.plain_limit = if this.star_args { u32::MAX } else { this.positional as u32 };
        if this.required >> this.positional != 0 {
            // A required keyword means that no call is plain.
            this.required_positional = u8::MAX;
        }
        this
    }

    /// The parameters' names, with the stars of `*args` and `**kwargs`.
    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        let (text, mut from) = (self.text, 1);
        let items = core::iter::from_fn(move || {
            let (start, end) = (from < text.len() - 1).then(|| item(text.as_bytes(), from))?;
            from = end + 1;
            text[start..end].split('=').next()
        });
        items.filter(|name| !matches!(name.as_bytes(), [b'$', ..] | b"/" | b"*"))
    }

    pub(super) fn takes_keywords(&self) -> bool {
        self.count - u8::from(self.star_args) > self.positional_only
    }

    /// The number of the parameter that has this name, and no star.
    #[inline]
    fn position(&self, name: &[u8]) -> Option<usize> {
        let (text, mut from, mut index) = (self.text.as_bytes(), 1, 0);
        while from < text.len() - 1 {
            let (start, end) = item(text, from);
            from = end + 1;
            match &text[start..end] {
                [b'$', ..] | b"/" | b"*" => continue,
                [b'*', ..] => {}
                parameter if matches!(parameter.strip_prefix(name), Some([] | [b'=', ..])) => return Some(index),
                _ => {}
            }
            index += 1;
        }
        None
    }

    pub(super) fn is_positional_only(&self, index: usize) -> bool {
        index < self.positional_only.into()
    }

    /// Whether CPython would pass the one argument bare, which changes its error messages.
    pub(super) fn is_single(&self) -> bool {
        self.positional == 1 && self.required == 1 && !self.star_args && !self.takes_keywords()
    }

    /// Matches arguments with parameters, or raises the `TypeError` that CPython would.
    #[inline(never)]
    pub(super) fn bind<'a>(
        &self,
        vm: &Vm,
        callee: &super::native::Callee,
        args: Args<'a>,
        bound: &mut [Option<&'a Value>],
    ) -> PyResult<()> {
        let given = args.positional();
        let (max, min) =
            (usize::from(self.positional), (self.required & ((1 << self.positional) - 1)).count_ones() as usize);
        let too_many = given.len() > max && !self.star_args;
        if (too_many || given.len() < min || args.names.is_some()) && !self.takes_keywords() {
            return Err(self.reject_positional(vm, callee, args, min));
        }
        if too_many || given.len() < min.min(self.positional_only.into()) {
            return Err(self.reject_count(vm, callee, args, min));
        }
        bound.iter_mut().zip(given).take(max).for_each(|(slot, value)| *slot = Some(value));
        let mut unknown = None;
        for (name, value) in args.keywords() {
            match self.position(name.as_bytes()).filter(|&index| !self.is_positional_only(index)) {
                Some(index) if index < given.len().min(max) => {
                    let (function, position) = (callee.name(), index + 1);
                    return raise!(
                        vm,
                        TypeError,
                        "argument for {function}() given by name ('{name}') and position ({position})"
                    );
                }
                Some(index) if index < bound.len() => bound[index] = Some(value),
                _ if self.star_kwargs => {}
                _ => unknown = unknown.or(Some(name)),
            }
        }
        let missing = (0..bound.len()).find(|&index| self.required >> index & 1 != 0 && bound[index].is_none());
        if (missing.is_some() || unknown.is_some()) && !self.star_args && args.values.len() > self.count.into() {
            return Err(self.reject_count(vm, callee, args, min));
        }
        if let Some(index) = missing {
            let (function, name) = (callee.name(), self.names().nth(index).unwrap_or_default());
            return raise!(vm, TypeError, "{function}() missing required argument '{name}' (pos {})", index + 1);
        }
        match unknown {
            Some(name) => raise!(vm, TypeError, "'{name}' is an invalid keyword argument for {}()", callee.name()),
            None => Ok(()),
        }
    }

    /// The error of a function that takes no keywords.
    #[cold]
    fn reject_positional(&self, vm: &Vm, callee: &super::native::Callee, args: Args, min: usize) -> Raised {
        let (function, given) = (callee.qualified_name(), args.values.len());
        if args.names.is_some() {
            error!(vm, TypeError, "{function}() takes no keyword arguments")
        } else if self.plain_limit == 0 {
            error!(vm, TypeError, "{function}() takes no arguments ({given} given)")
        } else if callee.def.has_older_wording {
            let (bound, limit) = if given < min { ("least", min) } else { ("most", self.positional.into()) };
            let plural = if limit == 1 { "" } else { "s" };
            error!(vm, TypeError, "{}() takes at {bound} {limit} argument{plural} ({given} given)", callee.name())
        } else if self.is_single() && !callee.is_constructor() {
            error!(vm, TypeError, "{function}() takes exactly one argument ({given} given)")
        } else {
            args.between(vm, &callee.name(), min, self.plain_limit as usize).err().unwrap_or(Raised::already())
        }
    }

    #[cold]
    fn reject_count(&self, vm: &Vm, callee: &super::native::Callee, args: Args, min: usize) -> Raised {
        let (function, given, max) = (callee.name(), args.positional().len(), usize::from(self.positional));
        let (all, total) = (usize::from(self.count), args.values.len());
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        if total > all && !self.star_args && !self.star_kwargs {
            let kind = if given == 0 { "keyword " } else { "" };
            return error!(
                vm,
                TypeError,
                "{function}() takes at most {all} {kind}argument{} ({total} given)",
                plural(all)
            );
        }
        if max == 0 {
            return error!(vm, TypeError, "{function}() takes no positional arguments");
        }
        let least = min.min(self.positional_only.into());
        let (bound, limit) = match given > max {
            true => (if min < max { "at most" } else { "exactly" }, max),
            false => (if least < max || self.star_args { "at least" } else { "exactly" }, least),
        };
        error!(vm, TypeError, "{function}() takes {bound} {limit} positional argument{} ({given} given)", plural(limit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_kinds_and_defaults() {
        let signature = Signature::parse("($self, a, /, b=', ', c=(1, 2), *rest, key=None)");
        assert_eq!(signature.names().collect::<Vec<_>>(), ["a", "b", "c", "*rest", "key"]);
        assert_eq!((signature.positional, signature.positional_only, signature.required_positional), (3, 1, 1));
        assert_eq!((signature.required, signature.defaults_to_none), (0b1, 0b10000));
        assert!(signature.star_args && !signature.star_kwargs);
    }
}
