//! Built-in functions, methods and properties as static data.

use super::prelude::*;
use super::signature::Signature;

/// A built-in's entry point: the receiver (`self`, the class, or the module), then the arguments.
pub type NativeFn = fn(&Value, &Vm, &[Value], Option<&Tuple>, &'static NativeDef) -> PyResult;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NativeKind {
    /// A method, or a module's function.
    Method,
    ClassMethod,
    StaticMethod,
    Getter,
    Setter,
}

/// One built-in. `methods!` and `functions!` make these, calling a builder for each attribute.
#[derive(Clone, Copy)]
pub struct NativeDef {
    pub entry: NativeFn,
    pub name: &'static str,
    pub doc: &'static str,
    pub kind: NativeKind,
    pub(super) signature: Signature,
    /// Tells one method from all others, or is 0. Addresses can't: the compiler copies constants freely.
    id: u64,
    pub(super) has_older_wording: bool,
}

impl NativeDef {
    /// Python's name is the Rust one, less a leading `py_` or `r#`.
    pub const fn new(name: &'static str, entry: NativeFn) -> NativeDef {
        let name = match name.as_bytes() {
            [b'p', b'y', b'_', ..] => name.split_at(3).1,
            [b'r', b'#', ..] => name.split_at(2).1,
            _ => name,
        };
        NativeDef {
            entry,
            name,
            doc: "",
            kind: NativeKind::Method,
            signature: Signature::parse("()"),
            id: 0,
            has_older_wording: false,
        }
    }

    /// Derives the identity from the path of the Rust function.
    pub const fn defined_at(mut self, path: &str) -> NativeDef {
        let mut rest = path.as_bytes();
        while let [byte, tail @ ..] = rest {
            self.id = (self.id ^ *byte as u64).wrapping_mul(0x0100_0000_01B3);
            rest = tail;
        }
        self
    }

    #[inline]
    pub fn is(&self, other: &NativeDef) -> bool {
        self.id == other.id && (self.id != 0 || core::ptr::eq(self, other))
    }

    /// The first line of the doc comment is the docstring.
    pub const fn doc(self, line: &'static str) -> NativeDef {
        NativeDef { doc: if self.doc.is_empty() { line.trim_ascii() } else { self.doc }, ..self }
    }

    pub const fn signature(self, text: &'static str) -> NativeDef {
        NativeDef { signature: Signature::parse(text), ..self }
    }

    pub const fn name(self, name: &'static str) -> NativeDef {
        NativeDef { name, ..self }
    }

    /// A wrong number of arguments is reported as "f() takes at most 3 arguments (4 given)".
    pub const fn older_wording(self) -> NativeDef {
        NativeDef { has_older_wording: true, ..self }
    }

    pub const fn classmethod(self) -> NativeDef {
        NativeDef { kind: NativeKind::ClassMethod, ..self }
    }

    pub const fn staticmethod(self) -> NativeDef {
        NativeDef { kind: NativeKind::StaticMethod, ..self }
    }

    pub const fn getter(self) -> NativeDef {
        NativeDef { kind: NativeKind::Getter, ..self }
    }

    /// Deleting the attribute calls the setter without its argument, which only an `Option` accepts.
    pub const fn setter(self, name: &'static str) -> NativeDef {
        NativeDef { kind: NativeKind::Setter, ..self.name(name).signature("(value=..., /)") }
    }

    /// `__text_signature__`. A default written `...` has no value to show, so there is then none.
    pub fn public_signature(&self) -> Option<&'static str> {
        Some(self.signature.text).filter(|text| !text.contains("=..."))
    }

    /// `__doc__`. Where there is no `__text_signature__`, it starts with the signature.
    pub fn documentation(&self) -> Option<String> {
        let parameters =
            self.signature.text[1..].split(", ").filter(|item| !item.starts_with('$')).skip_while(|&item| item == "/");
        match self.public_signature() {
            _ if self.doc.is_empty() => None,
            None if !self.doc.starts_with(self.name) => {
                Some(format!("{}({}\n\n{}", self.name, parameters.collect::<Vec<_>>().join(", "), self.doc))
            }
            _ => Some(self.doc.into()),
        }
    }

    #[inline(always)]
    pub fn call(&'static self, this: &Value, vm: &Vm, args: Args) -> PyResult {
        (self.entry)(this, vm, args.values, args.names, self)
    }
}

/// A native module. List it in `modules/mod.rs`.
pub struct ModuleDef {
    pub name: &'static str,
    pub doc: &'static str,
    pub functions: &'static [&'static [NativeDef]],
    /// Added under their short names.
    pub types: &'static [&'static Type],
    /// Adds everything else.
    pub init: fn(&Vm, &Module) -> PyResult<()>,
}

/// Names a built-in in error messages.
pub struct Callee<'a> {
    pub def: &'static NativeDef,
    pub this: &'a Value,
}

impl Callee<'_> {
    pub fn is_constructor(&self) -> bool {
        matches!(self.def.name, "__new__" | "__init__")
    }

    /// The built-in type that defines it.
    fn owner(&self) -> Option<Ref<Type>> {
        let is_class = self.def.kind != NativeKind::Method || self.def.name == "__new__";
        let class = self.this.downcast::<Type>().filter(|_| is_class).unwrap_or_else(|| self.this.class());
        class.find_in_mro(|class| class.defines(self.def).then(|| class.to_ref()))
    }

    pub fn name(&self) -> String {
        match self.owner().filter(|_| self.is_constructor()) {
            Some(class) => class.name().to_string(),
            None => self.def.name.into(),
        }
    }

    pub fn qualified_name(&self) -> String {
        let module =
            self.this.downcast::<Module>().and_then(Module::name).filter(|name| name.as_bytes() != b"builtins");
        match self.owner().map(|class| class.name()).or(module) {
            Some(owner) if !self.is_constructor() => format!("{owner}.{}", self.def.name),
            _ => self.name(),
        }
    }
}

/// The argument for each of a built-in's `N` parameters.
#[inline(always)]
pub fn bind<'a, const N: usize>(
    vm: &Vm,
    def: &'static NativeDef,
    this: &Value,
    args: Args<'a>,
) -> PyResult<[Option<&'a Value>; N]> {
    let (signature, count) = (&def.signature, args.values.len());
    if args.names.is_none() && count >= signature.required_positional.into() && count <= signature.plain_limit as usize
    {
        let filled = if N > 1 { count.min(signature.positional.into()) } else { count };
        return Ok(core::array::from_fn(|index| args.values.get(index).filter(|_| index < filled)));
    }
    core::hint::cold_path();
    let mut bound = [None; N];
    signature.bind(vm, &Callee { def, this }, args, &mut bound)?;
    Ok(bound)
}
