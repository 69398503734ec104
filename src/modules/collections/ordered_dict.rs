//! `OrderedDict`: a dict, with a second record of its keys' order.

use super::Order;
use crate::object::prelude::*;
use crate::types::dict::{DICT_ITEMS, DICT_KEYS, DICT_VALUES, DictData, DictView, Part};
use crate::types::iterators::rebuilder;

payload! { pub struct OrderedDict(OrderedDictData): DictData of ORDERED_DICT { base: DictData, order: Order } }
payload! {
    #[derive(Clone)]
    pub struct Walk(WalkData) of WALK {
        dict: RefCell<Option<Ref<OrderedDict>>>,
        /// The link that was given out last.
        link: Cell<usize>,
        version: usize,
        len: usize,
        part: Plain<Part>,
        forwards: bool,
    }
}

macro_rules! views {
    ($($class:ident $name:tt $base:ident)*) => {native_type! {$(
        static $class: DictView = $name {
            base: $base,
            members: [DictView::ORDERED_METHODS],
            slots: { iter: |view: &DictView, vm| Walk::new(vm, &view.dict.as_value(), *view.part, true) },
        }
    )*}};
}

views!(KEYS "odict_keys" DICT_KEYS VALUES "odict_values" DICT_VALUES ITEMS "odict_items" DICT_ITEMS);

native_type! {
    /// A dict whose order can be changed, and matters to equality.
    pub static ORDERED_DICT: OrderedDict = "collections.OrderedDict" {
        base: DICT,
        flags: BASE | DICT | WEAKREF,
        members: [OrderedDict::METHODS, crate::types::namespace::OWN_DICT],
        slots: {
            repr: OrderedDict::repr,
            compare: OrderedDict::compare,
            iter: |dict: &Value, vm| Walk::new(vm, dict, Part::Keys, true),
            setitem: OrderedDict::store,
            or: union,
            ior: |vm, a: &Value, b| absorb(vm, a, b).map(|()| a.clone()),
        },
    }
    static WALK: Walk = "odict_iterator" {
        members: [Walk::METHODS],
        slots: { iter: crate::object::slots::self_iter, next: |walk: &Walk, vm| walk.next(vm) },
    }
}

/// Adds the entries of a mapping or an iterable of pairs, through the target's own `__setitem__`.
fn absorb(vm: &Vm, target: &Value, source: &Value) -> PyResult<()> {
    if let Some(dict) = source.exact::<Dict>() {
        return dict.copy(vm)?.entries().try_for_each(|(key, value)| vm.set_item(target, &key, &value));
    }
    if let Some(keys) = vm.get_optional_attribute(source, name!("keys"))? {
        return vm
            .iterate(&vm.call(&keys, &[])?)?
            .try_for_each(|key| key.and_then(|key| vm.set_item(target, &key, &vm.get_item(source, &key)?)));
    }
    let items = vm.get_optional_attribute(source, name!("items"))?.map(|items| vm.call(&items, &[])).transpose()?;
    vm.iterate(items.as_ref().unwrap_or(source))?.try_for_each(|pair| {
        match &vm.iterate(&pair?)?.take(3).collect::<PyResult<Vec<_>>>()?[..] {
            [key, value] => vm.set_item(target, key, value),
            [] => raise!(vm, ValueError, "need more than 0 values to unpack"),
            [_] => raise!(vm, ValueError, "need more than 1 value to unpack"),
            _ => raise!(vm, ValueError, "too many values to unpack (expected 2)"),
        }
    })
}

fn union(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    if !a.is_a(&DICT) || !b.is_a(&DICT) {
        return Ok(Value::NOT_IMPLEMENTED);
    }
    let result = vm.call1(&if a.is_a(&ORDERED_DICT) { a } else { b }.class().to_value(), a)?;
    absorb(vm, &result, b).map(|()| result)
}

impl OrderedDict {
    fn store(&self, vm: &Vm, key: &Value, value: Option<&Value>) -> PyResult<()> {
        let Some(value) = value else { return self.take(vm, key)?.map(drop).ok_or_else(|| vm.key_error(key)) };
        let hash = vm.hash(key)?;
        if self.order.find(vm, key, hash)?.is_none() {
            self.order.push(vm, key.clone(), hash, Value::NONE)?;
        }
        self.base().set_hashed(vm, key, hash, value.clone())
    }

    fn take(&self, vm: &Vm, key: &Value) -> PyResult<Option<Value>> {
        let hash = vm.hash(key)?;
        let _link = self.order.find(vm, key, hash)?.map(|link| self.order.remove(link));
        self.take_value(vm, key, hash)
    }

    fn take_value(&self, vm: &Vm, key: &Value, hash: i64) -> PyResult<Option<Value>> {
        Ok(self.base().find(vm, key, hash)?.and_then(|entry| self.base().remove_at(entry)).map(|(_, value)| value))
    }

    fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        if self.base().is_empty() {
            return Str::format(vm, format_args!("{}()", self.class().name()));
        }
        let Some(_guard) = vm.enter_repr(&self.as_value()) else { return Str::new(vm, "...") };
        let plain = Dict::new(vm)?;
        plain.update(vm, &self.as_value())?;
        crate::types::sequence::join_reprs(vm, &format!("{}(", self.class().name()), [plain.into()], ")")
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        let Some(dict) = other.downcast::<Dict>().filter(|_| matches!(op, CompareOp::Eq | CompareOp::Ne)) else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let mut is_equal = self.base().equals(vm, dict)?;
        if is_equal && other.is_a(&ORDERED_DICT) {
            let (mine, theirs) =
                (Walk::new(vm, &self.as_value(), Part::Keys, true)?, Walk::new(vm, other, Part::Keys, true)?);
            while is_equal && let (Some(a), Some(b)) = (mine.next(vm)?, theirs.next(vm)?) {
                is_equal = vm.equals(&a, &b)?;
            }
        }
        Ok(Value::from_equality(Some(is_equal), op))
    }
}

methods! { impl OrderedDict as METHODS:
    /// Create an empty dict.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<OrderedDict>> {
        OrderedDict::alloc_as(vm, cls, OrderedDictData { base: DictData::default(), order: Order::new(vm)? })
    }

    /// Add the entries of a mapping or of an iterable of pairs, then the keywords.
    #[signature = "($self, /, *args, **kwargs)"]
    fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        self.update(vm, args)
    }

    /// Add the entries of a mapping or of an iterable of pairs, then the keywords.
    #[signature = "($self, /, *args, **kwargs)"]
    fn update(&self, vm: &Vm, args: Args) -> PyResult<()> {
        match args.positional() {
            [] => {}
            [source] => absorb(vm, &self.as_value(), source)?,
            all => return raise!(vm, TypeError, "expected at most 1 argument, got {}", all.len()),
        }
        args.keywords().try_for_each(|(name, value)| vm.set_item(&self.as_value(), &name.as_value(), value))
    }

    /// Create a dict in which all the given keys have the same value.
    #[classmethod]
    #[signature = "($type, /, iterable, value=None)"]
    fn fromkeys(cls: &Type, vm: &Vm, keys: &Value, value: Option<&Value>) -> PyResult {
        Dict::fromkeys(cls, vm, keys, value)
    }

    /// Return the value of a key, after giving it the default if it had none.
    #[signature = "($self, /, key, default=None)"]
    fn setdefault(&self, vm: &Vm, key: &Value, default: Option<Value>) -> PyResult {
        let (this, default) = (self.as_value(), Value::from(default));
        if vm.contains(&this, key)? { vm.get_item(&this, key) } else { vm.set_item(&this, key, &default).map(|()| default) }
    }

    /// Take out a key and return its value, or the default if there is none.
    #[signature = "($self, /, key, default=...)"]
    fn pop(&self, vm: &Vm, key: &Value, default: Option<Value>) -> PyResult {
        self.take(vm, key)?.or(default).ok_or_else(|| vm.key_error(key))
    }

    /// Take out and return the last key and its value, or the first.
    #[signature = "($self, /, last=True)"]
    fn popitem(&self, vm: &Vm, last: Option<bool>) -> PyResult<(Value, Value)> {
        let link = self.order.neighbour(0, last == Some(false)).ok_or_else(|| error!(vm, KeyError, "dictionary is empty"))?;
        let (key, hash) = self.order.key(link);
        self.order.remove(link);
        self.take_value(vm, &key, hash)?.ok_or_else(|| vm.key_error(&key)).map(|value| (key, value))
    }

    /// Make a key the last, or the first.
    #[signature = "($self, /, key, last=True)"]
    fn move_to_end(&self, vm: &Vm, key: &Value, last: Option<bool>) -> PyResult<()> {
        let link = self.order.find(vm, key, vm.hash(key)?)?.ok_or_else(|| vm.key_error(key))?;
        self.order.move_to_end(link, last != Some(false));
        Ok(())
    }

    /// Return a view of the keys.
    #[signature = "($self, /)"]
    fn keys(&self, vm: &Vm) -> PyResult<Ref<DictView>> {
        DictView::new_as(vm, &KEYS, self.base(), Part::Keys)
    }

    /// Return a view of the values.
    #[signature = "($self, /)"]
    fn values(&self, vm: &Vm) -> PyResult<Ref<DictView>> {
        DictView::new_as(vm, &VALUES, self.base(), Part::Values)
    }

    /// Return a view of the pairs of key and value.
    #[signature = "($self, /)"]
    fn items(&self, vm: &Vm) -> PyResult<Ref<DictView>> {
        DictView::new_as(vm, &ITEMS, self.base(), Part::Items)
    }

    /// Take out all the entries.
    #[signature = "($self, /)"]
    fn py_clear(&self, _vm: &Vm) {
        self.base().clear();
        Trace::unlink(&self.order);
    }

    /// Return a dict of this class with the same entries.
    #[signature = "($self, /)"]
    fn copy(&self, vm: &Vm) -> PyResult {
        let (copy, keys) = (vm.call(&self.class().to_value(), &[])?, Walk::new(vm, &self.as_value(), Part::Keys, true)?);
        while let Some(key) = keys.next(vm)? {
            vm.set_item(&copy, &key, &vm.get_item(&self.as_value(), &key)?)?;
        }
        Ok(copy)
    }

    /// Return an iterator from the last key to the first.
    #[signature = "($self, /)"]
    fn __reversed__(&self, vm: &Vm) -> PyResult<Ref<Walk>> {
        Walk::new(vm, &self.as_value(), Part::Keys, false)
    }

    /// Say how to pickle the dict.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let state = vm.call_method(&self.as_value(), name!("__getstate__"), &[])?;
        let items = vm.iter(&vm.call_method(&self.as_value(), name!("items"), &[])?)?;
        (self.class(), Tuple::empty(), state, (), items).into_py(vm)
    }

    /// Return the size of the dict in bytes.
    #[signature = "($self, /)"]
    fn __sizeof__(&self, _vm: &Vm) -> usize {
        self.as_value().basic_size() + self.base.block_size() + self.order.table_bytes()
    }
}

methods! { impl DictView as ORDERED_METHODS:
    /// Return an iterator from the last entry to the first.
    #[name = "__reversed__"]
    #[signature = "($self, /)"]
    fn walk_backwards(&self, vm: &Vm) -> PyResult<Ref<Walk>> {
        Walk::new(vm, &self.dict.as_value(), *self.part, false)
    }
}

impl Walk {
    fn new(vm: &Vm, dict: &Value, part: Part, forwards: bool) -> PyResult<Ref<Walk>> {
        let dict: &OrderedDict = crate::object::Receiver::receive(vm, dict)?;
        let (version, len) = (dict.order.version(), dict.base().len());
        Walk::alloc(
            vm,
            WalkData {
                dict: Some(dict.to_ref()).into(),
                link: Cell::new(0),
                version,
                len,
                part: Plain(part),
                forwards,
            },
        )
    }
}

impl WalkData {
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let Some(dict) = self.dict.take() else { return Ok(None) };
        if dict.order.version() != self.version {
            return raise!(vm, RuntimeError, "OrderedDict mutated during iteration");
        }
        let Some(link) = dict.order.neighbour(self.link.get(), self.forwards) else { return Ok(None) };
        if dict.base().len() != self.len {
            return raise!(vm, RuntimeError, "OrderedDict changed size during iteration");
        }
        // After the last key has been given out, changes no longer matter.
        self.dict.replace(dict.order.neighbour(link, self.forwards).map(|_| dict.clone()));
        self.link.set(link);
        let (key, _) = dict.order.key(link);
        if *self.part == Part::Keys {
            return Ok(Some(key));
        }
        let value = dict.base().get(vm, &key)?.ok_or_else(|| vm.key_error(&key))?;
        self.part.of(vm, (key, value)).map(Some)
    }
}

methods! { impl Walk as METHODS:
    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let copy = WalkData::clone(self);
        let rest = core::iter::from_fn(|| copy.next(vm).transpose()).collect::<PyResult<Vec<_>>>()?;
        (rebuilder(vm, name!("iter")), (rest,)).into_py(vm)
    }
}
