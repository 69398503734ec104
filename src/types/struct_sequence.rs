//! Tuples with named fields, such as `os.stat_result`.
//!
//! ```ignore
//! static SIZE: StructSequence = StructSequence::new("os.terminal_size", "The size of a window.", &["columns", "lines"]);
//! SIZE.make(vm, &[columns.into(), lines.into()])
//! ```
//!
//! The class is made on first use. Fields past the visible ones are kept in slots.

use super::sequence::Items;
use crate::object::prelude::*;
use crate::object::{Receiver, TypeSpec, slots};

pub struct StructSequence {
    name: &'static str,
    doc: &'static str,
    /// An empty name is an item that has no attribute.
    fields: &'static [&'static str],
    visible: usize,
    is_constructible: bool,
    is_unwrapped: bool,
    /// Fills in fields that the constructor was not given.
    complete: fn(&mut [Value]),
    methods: &'static [NativeDef],
    class: Lazy<Type>,
}

static DECLARED: Global<RefCell<Vec<&'static StructSequence>>> = Global::new(RefCell::new(Vec::new()));

/// The getter of field `N`.
fn field<const N: usize>(this: &Value, vm: &Vm, _: &[Value], _: Option<&Tuple>, _: &'static NativeDef) -> PyResult {
    Ok(field_at(<&Tuple>::receive(vm, this)?, N))
}

/// Any field of an instance, visible or not.
pub fn field_at(record: &Tuple, index: usize) -> Value {
    record.items().at(index).or_else(|| record.header().slot(index - record.len())?.get()).into()
}

macro_rules! getters {
    ($($index:literal)*) => { [$(field::<$index>),*] };
}

const GETTERS: [crate::object::NativeFn; 20] = getters!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);

impl StructSequence {
    pub const fn new(name: &'static str, doc: &'static str, fields: &'static [&'static str]) -> StructSequence {
        assert!(fields.len() <= GETTERS.len());
        StructSequence {
            name,
            doc,
            fields,
            visible: fields.len(),
            is_constructible: true,
            is_unwrapped: false,
            complete: |_| {},
            methods: &[],
            class: Lazy::new(),
        }
    }

    /// Only the first `count` fields are items of the tuple.
    pub const fn visible(self, count: usize) -> StructSequence {
        StructSequence { visible: count, ..self }
    }

    /// Python code cannot make instances.
    pub const fn sealed(self) -> StructSequence {
        StructSequence { is_constructible: false, ..self }
    }

    /// The constructor takes the one field itself, and not a sequence.
    pub const fn unwrapped(self) -> StructSequence {
        StructSequence { is_unwrapped: true, ..self }
    }

    /// Adds methods, which may replace the usual ones.
    pub const fn with_methods(self, methods: &'static [NativeDef]) -> StructSequence {
        StructSequence { methods, ..self }
    }

    pub const fn completed_by(self, complete: fn(&mut [Value])) -> StructSequence {
        StructSequence { complete, ..self }
    }

    pub fn class(&'static self, vm: &Vm) -> PyResult<&'static Type> {
        self.class.get_or_try(|| self.build_class(vm))
    }

    /// An instance, from a value for every field.
    pub fn make(&'static self, vm: &Vm, fields: &[Value]) -> PyResult {
        let (items, hidden) = fields.split_at(self.visible);
        let record = Tuple::new_as(vm, self.class(vm)?, items)?;
        (0..)
            .map_while(|index| record.header().slot(index))
            .zip(hidden)
            .for_each(|(slot, value)| slot.set(Some(value.clone())));
        Ok(record.into())
    }

    fn of(vm: &Vm, class: &Type) -> PyResult<&'static StructSequence> {
        let found =
            DECLARED.borrow().iter().copied().find(|known| known.class.get().is_some_and(|known| known.is(class)));
        found.ok_or_else(|| error!(vm, TypeError, "'{}' is not a struct sequence", class.display_name()))
    }

    fn named(&self) -> impl Iterator<Item = (usize, &'static str)> {
        self.fields.iter().copied().enumerate().filter(|(_, name)| !name.is_empty())
    }

    fn build_class(&'static self, vm: &Vm) -> PyResult<Ref<Type>> {
        let getters: Vec<_> = self.named().map(|(index, name)| NativeDef::new(name, GETTERS[index]).getter()).collect();
        const SLOTS: &[slots::SlotDef] =
            &[slots::define::repr(|this, vm| repr(<&Tuple>::receive(vm, this)?, vm).into_py(vm))];
        let members = vec![Tuple::STRUCT_METHODS, self.methods, getters.leak()].leak();
        let spec = TypeSpec { name: self.name, doc: self.doc, flags: TypeFlags::empty(), members, slots: SLOTS };
        let class = Type::native_record(spec, self.fields.len() - self.visible).to_ref();
        let names =
            self.named().filter(|&(index, _)| index < self.visible).map(|(_, name)| Str::intern_static(name).into());
        let namespace = class.namespace(vm)?;
        class.modified();
        namespace.set_str(vm, name!("__match_args__"), Tuple::from_vec(vm, names.collect())?.into())?;
        namespace.set_str(vm, name!("n_sequence_fields"), self.visible.into())?;
        namespace.set_str(vm, name!("n_fields"), self.fields.len().into())?;
        namespace.set_str(vm, name!("n_unnamed_fields"), (self.fields.len() - self.named().count()).into())?;
        DECLARED.borrow_mut().push(self);
        Ok(class)
    }
}

fn repr(record: &Tuple, vm: &Vm) -> PyResult<String> {
    let kind = StructSequence::of(vm, record.class())?;
    let parts = kind.named().zip(record.items()).map(|((_, name), item)| Ok(format!("{name}={}", vm.repr(item)?)));
    Ok(format!("{}({})", kind.name, parts.collect::<PyResult<Vec<_>>>()?.join(", ")))
}

methods! { impl Tuple as STRUCT_METHODS:
    /// Create an instance from a sequence, and a dict of the fields that it lacks.
    #[name = "__new__"]
    #[signature = "($type, /, sequence, dict={})"]
    fn new_struct(cls: &Type, vm: &Vm, sequence: &Value, extra: Option<&Value>) -> PyResult {
        let kind = StructSequence::of(vm, cls)?;
        let (name, least, most) = (kind.name, kind.visible, kind.fields.len());
        if !kind.is_constructible {
            return raise!(vm, TypeError, "cannot create '{name}' instances");
        }
        if kind.is_unwrapped {
            return kind.make(vm, core::slice::from_ref(sequence));
        }
        if !vm.is_iterable(sequence) {
            return raise!(vm, TypeError, "constructor requires a sequence");
        }
        let mut fields = vm.collect(sequence)?;
        let extra = extra.map(|extra| extra.downcast::<Dict>().ok_or_else(|| error!(vm, TypeError, "{name}() takes a dict as second arg, if any")));
        let (extra, given) = (extra.transpose()?, fields.len());
        if !(least..=most).contains(&given) {
            let (bound, limit) = if given < least { ("an at least", least) } else { ("an at most", most) };
            let bound = if least == most { "a" } else { bound };
            return raise!(vm, TypeError, "{name}() takes {bound} {limit}-sequence ({given}-sequence given)");
        }
        fields.extend(kind.fields[given..].iter().map(|name| extra.and_then(|extra| extra.get_str(Str::intern_static(name))).into()));
        (kind.complete)(&mut fields);
        kind.make(vm, &fields)
    }

    /// Say how to pickle the instance.
    #[name = "__reduce__"]
    #[signature = "($self, /)"]
    fn reduce_struct(&self, vm: &Vm) -> PyResult {
        if StructSequence::of(vm, self.class())?.is_unwrapped {
            return (self.class(), Tuple::new(vm, self.items())).into_py(vm);
        }
        let hidden = Dict::new(vm)?;
        for (index, name) in StructSequence::of(vm, self.class())?.fields.iter().enumerate().skip(self.len()) {
            hidden.set_str(vm, Str::intern_static(name), field_at(self, index))?;
        }
        (self.class(), (Tuple::new(vm, self.items()), hidden)).into_py(vm)
    }
}
