//! The exception classes, and the mapping that shows a context's flags or traps.

use super::rules::Conditions;
use crate::object::prelude::*;
use alloc::rc::Rc;

/// Each class, its conditions, and its bases. The signals come first, the most serious leading.
const CLASSES: [(&str, Conditions, &[&str]); 14] = [
    ("InvalidOperation", Conditions::ANY_INVALID, &["DecimalException"]),
    ("FloatOperation", Conditions::FLOAT, &["DecimalException", "TypeError"]),
    ("DivisionByZero", Conditions::DIVISION_BY_ZERO, &["DecimalException", "ZeroDivisionError"]),
    ("Overflow", Conditions::OVERFLOW, &["Inexact", "Rounded"]),
    ("Underflow", Conditions::UNDERFLOW, &["Inexact", "Rounded", "Subnormal"]),
    ("Subnormal", Conditions::SUBNORMAL, &["DecimalException"]),
    ("Inexact", Conditions::INEXACT, &["DecimalException"]),
    ("Rounded", Conditions::ROUNDED, &["DecimalException"]),
    ("Clamped", Conditions::CLAMPED, &["DecimalException"]),
    ("ConversionSyntax", Conditions::SYNTAX, &["InvalidOperation"]),
    ("DivisionImpossible", Conditions::IMPOSSIBLE, &["InvalidOperation"]),
    ("DivisionUndefined", Conditions::UNDEFINED, &["InvalidOperation", "ZeroDivisionError"]),
    ("InvalidContext", Conditions::BAD_CONTEXT, &["InvalidOperation"]),
    ("DecimalException", Conditions::empty(), &["ArithmeticError"]),
];
const SIGNALS: usize = 9;
const VALID_SIGNALS: &str = "valid values for signals are:\n  [InvalidOperation, FloatOperation, DivisionByZero,\n   \
    Overflow, Underflow, Subnormal, Inexact, Rounded,\n   Clamped]";

fn class(vm: &Vm, index: usize) -> PyResult<&'static Type> {
    static MADE: [Lazy<Type>; CLASSES.len()] = [const { Lazy::new() }; CLASSES.len()];
    let named = |name: &&str| match CLASSES.iter().position(|known| known.0 == *name) {
        Some(index) => class(vm, index),
        None if *name == "TypeError" => Ok(&exc::TypeError),
        None if *name == "ZeroDivisionError" => Ok(&exc::ZeroDivisionError),
        None => Ok(&exc::ArithmeticError),
    };
    let (name, _, bases) = CLASSES[index];
    MADE[index].get_or_try(|| {
        Type::create(vm, &format!("decimal.{name}"), &bases.iter().map(named).collect::<PyResult<Vec<_>>>()?, "")
    })
}

pub fn add_classes(vm: &Vm, module: &Module) -> PyResult<()> {
    CLASSES.iter().enumerate().try_for_each(|(index, (name, ..))| module.add(vm, name, class(vm, index)))
}

impl Conditions {
    fn of_signal(vm: &Vm, signal: &Value) -> PyResult<Conditions> {
        let index = (0..SIGNALS).find(|&index| class(vm, index).is_ok_and(|class| signal.is_object(class)));
        index.map(|index| CLASSES[index].1).ok_or_else(|| error!(vm, KeyError, "{VALID_SIGNALS}"))
    }

    /// Reads a list of signals, or a mapping.
    pub fn of_collection(vm: &Vm, signals: &Value) -> PyResult<Conditions> {
        match signals.downcast::<List>() {
            Some(list) => list.to_vec(vm)?.iter().map(|signal| Conditions::of_signal(vm, signal)).collect(),
            None => Conditions::of_mapping(vm, signals),
        }
    }

    /// Reads a mapping from every signal to whether it is set.
    pub fn of_mapping(vm: &Vm, mapping: &Value) -> PyResult<Conditions> {
        if let Some(view) = mapping.downcast::<SignalDict>() {
            return Ok(view.cell(vm)?.get());
        }
        let dict = mapping.downcast::<Dict>().ok_or_else(|| error!(vm, TypeError, "argument must be a signal dict"))?;
        let read = |index| match dict.get(vm, &class(vm, index)?.as_value())?.filter(|_| dict.len() == SIGNALS) {
            Some(setting) => Ok(if vm.is_true(&setting)? { CLASSES[index].1 } else { Conditions::empty() }),
            None => raise!(vm, KeyError, "invalid signal dict"),
        };
        (0..SIGNALS).map(read).collect()
    }

    fn indices(self) -> impl Iterator<Item = usize> {
        (0..SIGNALS).filter(move |&index| self.intersects(CLASSES[index].1))
    }

    pub fn signals(self, vm: &Vm) -> PyResult<Vec<Value>> {
        self.indices().map(|index| class(vm, index).into_py(vm)).collect()
    }

    pub fn names(self) -> String {
        let mut indices: Vec<_> = self.indices().collect();
        indices.sort_by_key(|&index| (self & CLASSES[index].1).bits().trailing_zeros());
        indices.iter().map(|&index| CLASSES[index].0).collect::<Vec<_>>().join(", ")
    }

    /// Raises the most serious signal, with a list of all the conditions.
    #[cold]
    pub fn trap(self, vm: &Vm) -> PyResult<()> {
        let invalid = self.contains(Conditions::INVALID).then_some(0);
        let details = (SIGNALS..CLASSES.len()).filter(|&index| self.intersects(CLASSES[index].1));
        let all = invalid.into_iter().chain(details).chain((self - Conditions::ANY_INVALID).indices());
        let all = all.map(|index| class(vm, index).into_py(vm)).collect::<PyResult<Vec<_>>>().into_py(vm)?;
        Err(vm.raise_new(class(vm, self.indices().next().unwrap_or(0))?, &[all]))
    }

    fn to_dict(self, vm: &Vm) -> PyResult<Ref<Dict>> {
        let dict = Dict::new(vm)?;
        for (index, (_, conditions, _)) in CLASSES[..SIGNALS].iter().enumerate() {
            dict.set(vm, &class(vm, index)?.as_value(), self.intersects(*conditions).into())?;
        }
        Ok(dict)
    }
}

payload! { pub struct SignalDict(SignalDictData) of SIGNAL_DICT { shared: Plain<Option<Rc<Cell<Conditions>>>> } }

native_type! {
    /// Whether each signal is set.
    static SIGNAL_DICT: SignalDict = "decimal.SignalDictMixin" {
        flags: BASE,
        members: [SignalDict::METHODS],
        slots: {
            len: |this: &SignalDict, vm| this.cell(vm).map(|_| SIGNALS),
            iter: |this: &SignalDict, vm: &Vm| vm.iter(&this.copy(vm)?.as_value()),
            getitem: |this: &SignalDict, vm, key| PyResult::Ok(this.cell(vm)?.get().intersects(Conditions::of_signal(vm, key)?)),
            setitem: SignalDict::store,
            compare: SignalDict::compare,
            repr: SignalDict::repr,
        },
    }
}

impl SignalDict {
    pub fn view(vm: &Vm, shared: &Rc<Cell<Conditions>>) -> PyResult<Ref<SignalDict>> {
        static WITH_MIXINS: Lazy<Type> = Lazy::new();
        let class = WITH_MIXINS.get_or_try(|| {
            let bases = (vm.import_attribute("collections.abc", "MutableMapping"), &SIGNAL_DICT).into_py(vm)?;
            let namespace = Dict::new(vm)?;
            // These come after the abstract methods in the MRO.
            for name in
                ["__len__", "__iter__", "__getitem__", "__setitem__", "__delitem__", "__eq__"].map(Str::intern_static)
            {
                namespace.set_str(vm, name, SIGNAL_DICT.lookup(name).into())?;
            }
            namespace.set_str(vm, name!("__module__"), name!("abc").into())?;
            let class = vm.call(&TYPE.as_value(), &[name!("SignalDict").into(), bases, namespace.into()])?;
            Ok(class.into_ref::<Type>().unwrap_or_else(|_| SIGNAL_DICT.to_ref()))
        })?;
        SignalDict::alloc_as(vm, class, SignalDictData { shared: Plain(Some(shared.clone())) })
    }

    fn cell(&self, vm: &Vm) -> PyResult<&Cell<Conditions>> {
        self.shared.as_deref().ok_or_else(|| error!(vm, ValueError, "invalid signal dict"))
    }

    fn store(&self, vm: &Vm, key: &Value, value: Option<&Value>) -> PyResult<()> {
        let (cell, value) =
            (self.cell(vm)?, value.ok_or_else(|| error!(vm, ValueError, "signal keys cannot be deleted"))?);
        let (signal, on) = (Conditions::of_signal(vm, key)?, vm.is_true(value)?);
        cell.update(|set| if on { set | signal } else { set - signal });
        Ok(())
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        let mine = self.cell(vm)?.get();
        let is_mapping = other.is_a(&DICT) || other.is_a(&SIGNAL_DICT);
        let theirs = if is_mapping { vm.catch(Conditions::of_mapping(vm, other), &exc::KeyError)? } else { None };
        Ok(Value::from_equality(theirs.map(|theirs| mine.indices().eq(theirs.indices())), op))
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let set = self.cell(vm)?.get();
        let entries = CLASSES[..SIGNALS].iter().map(|(name, conditions, _)| {
            format!("<class 'decimal.{name}'>:{}", if set.intersects(*conditions) { "True" } else { "False" })
        });
        Ok(format!("{{{}}}", entries.collect::<Vec<_>>().join(", ")))
    }
}

methods! { impl SignalDict as METHODS:
    /// Create a mapping that belongs to no context.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<SignalDict>> {
        SignalDict::alloc_as(vm, cls, SignalDictData { shared: Plain(None) })
    }

    /// Return the settings as a dict.
    #[signature = "($self, /)"]
    fn copy(&self, vm: &Vm) -> PyResult<Ref<Dict>> {
        self.cell(vm)?.get().to_dict(vm)
    }
}
