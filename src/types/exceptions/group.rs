//! Exception groups, and the two operations behind `except*`.

use super::ExceptionData;
use crate::object::prelude::*;
use alloc::collections::BTreeSet;

payload! {
    pub struct Group(GroupData): ExceptionData of exc::BaseExceptionGroup {
        base: ExceptionData,
        pub message: Ref<Str>,
        pub exceptions: Ref<Tuple>,
    }
}

/// `ExceptionGroup`, the one built-in class with two bases.
pub fn exception_group_class(vm: &Vm) -> PyResult<&'static Type> {
    static CLASS: Lazy<Type> = Lazy::new();
    CLASS.get_or_try(|| Type::create(vm, "builtins.ExceptionGroup", &[&exc::BaseExceptionGroup, &exc::Exception], ""))
}

impl Vm {
    /// CHECK_EG_MATCH, once `class` is known to be valid: `(matched, rest)`, either of which may be `None`.
    pub fn match_exception_group(&self, exception: &Value, class: &Value) -> PyResult<(Value, Value)> {
        let is_group = exception.downcast::<Group>().is_some();
        if !exception.is_none() && is_of(exception, class) {
            return Ok((
                if is_group { exception.clone() } else { wrap(self, vec![exception.clone()], true)? },
                Value::NONE,
            ));
        }
        if !is_group {
            return Ok((Value::NONE, exception.clone()));
        }
        let (pair, owner) =
            (self.call_method(exception, name!("split"), core::slice::from_ref(class))?, exception.type_name());
        match pair.exact::<Tuple>().map(Tuple::items) {
            Some([matched, rest, ..]) => Ok((matched.clone(), rest.clone())),
            Some(items) => {
                raise!(self, TypeError, "{owner}.split must return a 2-tuple, got tuple of size {}", items.len())
            }
            None => raise!(self, TypeError, "{owner}.split must return a tuple, not {}", pair.type_name()),
        }
    }

    /// What a `try` with `except*` clauses ends by raising, or `None`.
    pub fn prepare_reraise_star(&self, original: &Value, raised: &List) -> PyResult {
        let Some(group) = original.downcast::<Group>() else { return Ok(raised.get(0).into()) };
        let metadata = |exception: &Exception| {
            [exception.traceback.get(), exception.cause.get().into(), exception.context.get().into()]
                .map(|link| link.id())
        };
        let (mut new, mut leaves) = (Vec::new(), BTreeSet::new());
        for value in raised.to_vec(self)? {
            match value.downcast::<Exception>() {
                Some(exception) if metadata(exception) == metadata(group.base()) => {
                    collect_leaves(self, &value, &mut leaves)?
                }
                Some(_) => new.push(value),
                None => {}
            }
        }
        new.extend(split(self, original, &|exception| Ok(leaves.contains(&exception.id())), false)?.0);
        if new.len() > 1 { wrap(self, new, false) } else { Ok(new.pop().into()) }
    }
}

fn wrap(vm: &Vm, exceptions: Vec<Value>, as_tuple: bool) -> PyResult {
    let exceptions = if as_tuple { Tuple::from_vec(vm, exceptions)?.into() } else { exceptions.into_py(vm)? };
    vm.call(&exc::BaseExceptionGroup.as_value(), &[Str::empty().into(), exceptions])
}

fn is_of(exception: &Value, classes: &Value) -> bool {
    let classes = classes.downcast::<Tuple>().map_or(core::slice::from_ref(classes), Tuple::items);
    classes.iter().filter_map(Value::downcast::<Type>).any(|class| exception.is_a(class))
}

fn collect_leaves(vm: &Vm, exception: &Value, leaves: &mut BTreeSet<u64>) -> PyResult<()> {
    let Some(group) = exception.downcast::<Group>() else {
        leaves.insert(exception.id());
        return Ok(());
    };
    let _depth = vm.recurse(" in collect_exception_group_leaf_ids")?;
    group.exceptions.items().iter().try_for_each(|inner| collect_leaves(vm, inner, leaves))
}

type Parts = (Option<Value>, Option<Value>);

fn split(vm: &Vm, exception: &Value, matches: &dyn Fn(&Value) -> PyResult<bool>, keep_rest: bool) -> PyResult<Parts> {
    if matches(exception)? {
        return Ok((Some(exception.clone()), None));
    }
    let Some(group) = exception.downcast::<Group>() else { return Ok((None, keep_rest.then(|| exception.clone()))) };
    let _depth = vm.recurse(" in exceptiongroup_split_recursive")?;
    let (mut matched, mut rest) = (Vec::new(), Vec::new());
    for inner in group.exceptions.items() {
        let parts = split(vm, inner, matches, keep_rest)?;
        matched.extend(parts.0);
        rest.extend(parts.1);
    }
    Ok((group.subset(vm, matched)?, group.subset(vm, rest)?))
}

impl Group {
    /// A group like this one, of other exceptions.
    fn subset(&self, vm: &Vm, exceptions: Vec<Value>) -> PyResult<Option<Value>> {
        if exceptions.is_empty() {
            return Ok(None);
        }
        let derived = vm.call_method(&self.as_value(), name!("derive"), &[exceptions.into_py(vm)?])?;
        let Some(new) = derived.downcast::<Group>() else {
            return raise!(vm, TypeError, "derive must return an instance of BaseExceptionGroup");
        };
        if !self.base.traceback.get().is_none() {
            new.base.traceback.set(self.base.traceback.get());
        }
        new.base.context.set(self.base.context.get());
        new.base().set_cause(self.base.cause.get());
        if let Some(notes) =
            vm.get_optional_attribute(&self.as_value(), name!("__notes__"))?.filter(|notes| vm.is_sequence(notes))
        {
            vm.set_attribute(&derived, name!("__notes__"), &vm.collect(&notes).into_py(vm)?)?;
        }
        Ok(Some(derived))
    }

    fn split_by(&self, vm: &Vm, condition: &Value, keep_rest: bool) -> PyResult<Parts> {
        let is_class =
            |value: &Value| value.downcast::<Type>().is_some_and(|class| class.is_subtype(&exc::BaseException));
        if is_class(condition) || condition.exact::<Tuple>().is_some_and(|classes| classes.items().iter().all(is_class))
        {
            split(vm, &self.as_value(), &|exception| Ok(is_of(exception, condition)), keep_rest)
        } else if condition.class().static_name() == "function" {
            split(vm, &self.as_value(), &|exception| vm.is_true(&vm.call1(condition, exception)?), keep_rest)
        } else {
            raise!(vm, TypeError, "expected a function, exception type or tuple of exception types")
        }
    }

    pub(super) fn str(&self, _vm: &Vm) -> String {
        let count = self.exceptions.len();
        format!("{} ({count} sub-exception{})", self.message, if count > 1 { "s" } else { "" })
    }
}

methods! { impl Group as METHODS:
    /// Create a group, which is an ExceptionGroup if it can be.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Group>> {
        let (args, function) = (args.positional(), "BaseExceptionGroup.__new__()");
        let [message, exceptions] = args else {
            return raise!(vm, TypeError, "{function} takes exactly 2 arguments ({} given)", args.len());
        };
        let Some(message) = message.downcast::<Str>().map(Str::to_ref) else {
            let found = if message.is_none() { "None".into() } else { message.type_name().to_string() };
            return raise!(vm, TypeError, "{function} argument 1 must be str, not {found}");
        };
        if !vm.is_sequence(exceptions) {
            return raise!(vm, TypeError, "second argument (exceptions) must be a sequence");
        }
        let exceptions = vm.to_tuple(exceptions)?;
        if exceptions.is_empty() {
            return raise!(vm, ValueError, "second argument (exceptions) must be a non-empty sequence");
        }
        if let Some(index) = exceptions.items().iter().position(|item| item.downcast::<Exception>().is_none()) {
            return raise!(vm, ValueError, "Item {index} of second argument (exceptions) is not an exception");
        }
        let (ordinary, is_ordinary) = (exception_group_class(vm)?, exceptions.items().iter().all(|item| item.is_a(&exc::Exception)));
        if !is_ordinary && cls.is_subtype(&exc::Exception) {
            let place = if cls.is(ordinary) { "an ExceptionGroup".into() } else { format!("'{}'", cls.display_name()) };
            return raise!(vm, TypeError, "Cannot nest BaseExceptions in {place}");
        }
        let class = if is_ordinary && cls.is(&exc::BaseExceptionGroup) { ordinary } else { cls };
        Group::alloc_as(vm, class, GroupData { base: ExceptionData::new(Tuple::new(vm, args)?), message, exceptions })
    }

    /// Return a group with the same message and other exceptions.
    #[signature = "($self, excs, /)"]
    fn derive(&self, vm: &Vm, exceptions: &Value) -> PyResult {
        vm.call2(&exc::BaseExceptionGroup.as_value(), &self.message.as_value(), exceptions)
    }

    /// Return the part of the group that meets the condition, and the rest.
    #[signature = "($self, matcher_value, /)"]
    fn split(&self, vm: &Vm, condition: &Value) -> PyResult<Parts> {
        self.split_by(vm, condition, true)
    }

    /// Return the part of the group that meets the condition.
    #[signature = "($self, matcher_value, /)"]
    fn subgroup(&self, vm: &Vm, condition: &Value) -> PyResult<Option<Value>> {
        Ok(self.split_by(vm, condition, false)?.0)
    }

    #[getter]
    fn py_message(&self, _vm: &Vm) -> Ref<Str> {
        self.message.clone()
    }

    #[getter]
    fn py_exceptions(&self, _vm: &Vm) -> Ref<Tuple> {
        self.exceptions.clone()
    }
}
