//! The functions of `builtins` and `sys` that work with running frames.

use crate::object::prelude::*;
use crate::types::cell::VariableCell;
use crate::types::class::most_derived_metaclass;
use crate::types::function::Function;
use crate::types::struct_sequence::StructSequence;
use crate::vm::{FrameObject, RECURSION_LIMIT};

/// The bases of a class statement, with those that are not classes replaced by their `__mro_entries__`.
fn resolve_bases(vm: &Vm, written: &Tuple) -> PyResult<Ref<Tuple>> {
    let (mut bases, mut has_changed) = (Vec::new(), false);
    for base in written.items() {
        let is_class = base.downcast::<Type>().is_some();
        match if is_class { None } else { vm.get_optional_attribute(base, name!("__mro_entries__"))? } {
            Some(method) => {
                let entries = vm.call1(&method, &written.as_value())?.into_ref::<Tuple>();
                bases.try_extend(
                    vm,
                    entries.map_err(|_| error!(vm, TypeError, "__mro_entries__ must return a tuple"))?.items(),
                )?;
                has_changed = true;
            }
            None => bases.push(base.clone()),
        }
    }
    if has_changed { Tuple::from_vec(vm, bases) } else { Ok(written.to_ref()) }
}

fn prepare_namespace(vm: &Vm, metaclass: &Value, args: &[Value], keywords: &Dict) -> PyResult {
    let Some(prepare) = vm.get_optional_attribute(metaclass, name!("__prepare__"))? else {
        return Dict::new(vm).into_py(vm);
    };
    let namespace = vm.call_dict(&prepare, args, Some(keywords))?;
    if vm.is_mapping(&namespace) {
        return Ok(namespace);
    }
    let owner = metaclass.downcast::<Type>().map_or("<metaclass>".into(), |class| class.display_name().to_string());
    raise!(vm, TypeError, "{owner}.__prepare__() must return a mapping, not {}", namespace.type_name())
}

/// Checks that the metaclass has let `type.__new__` fill the cell that `super()` reads.
fn check_class_cell(vm: &Vm, cell: &VariableCell, name: &Value, class: &Value) -> PyResult<()> {
    match cell.content.get() {
        Some(content) if content.is(class) => Ok(()),
        Some(other) => raise!(
            vm,
            TypeError,
            "__class__ set to {} defining {} as {}",
            vm.repr(&other)?,
            vm.repr(name)?,
            vm.repr(class)?
        ),
        None => {
            let (name, class) = (vm.repr(name)?, vm.repr(class)?);
            raise!(
                vm,
                RuntimeError,
                "__class__ not set defining {name} as {class}. Was __classcell__ propagated to type.__new__?"
            )
        }
    }
}

functions! { pub BUILTINS:
    /// Carry out a class statement, whose body is the given function.
    #[signature = "(*args, **kwargs)"]
    fn __build_class__(vm: &Vm, args: Args) -> PyResult {
        let [body, name, written @ ..] = args.positional() else { return raise!(vm, TypeError, "__build_class__: not enough arguments") };
        let body = body.downcast::<Function>().ok_or_else(|| error!(vm, TypeError, "__build_class__: func must be a function"))?;
        name.downcast::<Str>().ok_or_else(|| error!(vm, TypeError, "__build_class__: name is not a string"))?;
        let (written, keywords) = (Tuple::new(vm, written)?, args.keyword_dict(vm)?);
        let bases = resolve_bases(vm, &written)?;
        let implied = || bases.items().first().map_or(&TYPE, Value::class).to_value();
        let metaclass = match keywords.remove(vm, &name!("metaclass").as_value())?.unwrap_or_else(implied).into_ref::<Type>() {
            Ok(metaclass) => most_derived_metaclass(vm, &metaclass, &bases)?.into(),
            Err(callable) => callable,
        };
        let namespace = prepare_namespace(vm, &metaclass, &[name.clone(), bases.to_value()], &keywords)?;
        let cell = vm.run_body(body, &namespace)?;
        if !bases.is(&written) {
            vm.set_item(&namespace, &name!("__orig_bases__").as_value(), &written.as_value())?;
        }
        let class = vm.call_dict(&metaclass, &[name.clone(), bases.into(), namespace], Some(&keywords))?;
        if let Some(cell) = cell.downcast::<VariableCell>().filter(|_| class.downcast::<Type>().is_some()) {
            check_class_cell(vm, cell, name, &class)?;
        }
        Ok(class)
    }

    /// Return the dict of the current module's variables.
    fn globals(vm: &Vm) -> Option<Ref<Dict>> {
        vm.current_globals()
    }

    /// Return a mapping of the current scope's variables.
    fn locals(vm: &Vm) -> PyResult {
        vm.current_locals()
    }

    /// Return an object's __dict__, or with no argument, locals().
    #[signature = "(object=..., /)"]
    fn vars(vm: &Vm, object: Option<&Value>) -> PyResult {
        let Some(object) = object else { return vm.current_locals() };
        vm.get_optional_attribute(object, name!("__dict__"))?.ok_or_else(|| error!(vm, TypeError, "vars() argument must have __dict__ attribute"))
    }

    /// Return the sorted names of an object's attributes, or with no argument, of the current scope's variables.
    #[signature = "(object=..., /)"]
    pub fn dir(vm: &Vm, object: Option<&Value>) -> PyResult<Ref<List>> {
        let names = match object {
            Some(object) => vm.call_special(object, name!("__dir__"), &[])?.ok_or_else(|| error!(vm, TypeError, "object does not provide __dir__"))?,
            None => vm.call_method(&vm.current_locals()?, name!("keys"), &[])?,
        };
        let names = List::new(vm, vm.collect(&names)?)?;
        names.sort(vm, None, None).map(|()| names)
    }
}

static ASYNC_HOOKS: StructSequence = StructSequence::new(
    "asyncgen_hooks",
    "The functions that are called when an asynchronous generator starts and when it is abandoned.",
    &["firstiter", "finalizer"],
);

functions! { pub SYS:
    /// Return the frame that is this many calls below the running one.
    #[signature = "(depth=0, /)"]
    fn _getframe(vm: &Vm, depth: Option<i32>) -> PyResult<Ref<FrameObject>> {
        let frame = vm.frame_object(depth.unwrap_or(0).max(0) as usize)?;
        let frame = frame.ok_or_else(|| error!(vm, ValueError, "call stack is not deep enough"))?;
        vm.audit("sys._getframe", || (&frame,)).map(|()| frame)
    }

    /// Return the name of the module whose code is this many calls below the running frame.
    #[signature = "(depth=0)"]
    fn _getframemodulename(vm: &Vm, depth: Option<i32>) -> PyResult<Option<Value>> {
        vm.audit("sys._getframemodulename", || (depth.unwrap_or(0),))?;
        Ok(vm.function_at(depth.unwrap_or(0).max(0) as usize).map(|function| function.module.get()))
    }

    /// Return the exception that is being handled.
    fn exception(vm: &Vm) -> Option<Ref<Exception>> {
        vm.handled_exception()
    }

    /// Return the running frame of each thread, by its identifier.
    fn _current_frames(vm: &Vm) -> PyResult<Ref<Dict>> {
        vm.audit("sys._current_frames", Tuple::empty)?;
        vm.survey_threads(|thread| Ok(thread.frame_object(0)?.map(Value::from)))
    }

    /// Return the exception that each thread is handling, by its identifier.
    fn _current_exceptions(vm: &Vm) -> PyResult<Ref<Dict>> {
        vm.audit("sys._current_exceptions", Tuple::empty)?;
        vm.survey_threads(|thread| Ok(Some(thread.handled_exception().into())))
    }

    /// Return the class, value and traceback of the exception that is being handled.
    fn exc_info(vm: &Vm) -> (Value, Value, Value) {
        vm.handled_exception().map(|it| (it.class().to_value(), it.to_value(), it.traceback.get())).unwrap_or_default()
    }

    /// Set the function that is told of each call, line, return and exception in this thread.
    #[signature = "(function, /)"]
    fn settrace(vm: &Vm, function: &Value) -> PyResult<()> {
        vm.audit("sys.settrace", Tuple::empty).map(|()| vm.set_tracer(function.non_none().cloned()))
    }

    /// Return the function that settrace() has set.
    fn gettrace(vm: &Vm) -> Option<Value> {
        vm.tracer()
    }

    /// Set the function that is told of each call and return in this thread.
    #[signature = "(function, /)"]
    fn setprofile(vm: &Vm, function: &Value) -> PyResult<()> {
        vm.audit("sys.setprofile", Tuple::empty).map(|()| vm.set_profiler(function.non_none().cloned()))
    }

    /// Return the function that setprofile() has set.
    fn getprofile(vm: &Vm) -> Option<Value> {
        vm.profiler()
    }

    /// Call a function with tracing on, from inside a tracer.
    #[signature = "(func, args, /)"]
    fn call_tracing(vm: &Vm, function: &Value, args: &Tuple) -> PyResult {
        vm.with_tracing(true, || vm.call(function, args.items()))
    }

    /// Return how deep Python calls may nest.
    fn getrecursionlimit(_vm: &Vm) -> u32 {
        RECURSION_LIMIT.get()
    }

    /// Set how deep Python calls may nest.
    #[signature = "(limit, /)"]
    fn setrecursionlimit(vm: &Vm, limit: i32) -> PyResult<()> {
        /// The native stack that a call may take when it passes through a built-in.
        const STACK_PER_CALL: usize = 2048;
        let (limit, depth) = (u32::try_from(limit).unwrap_or(0), vm.depth());
        if limit == 0 {
            return raise!(vm, ValueError, "recursion limit must be greater or equal than 1");
        }
        if depth >= limit {
            return raise!(vm, RecursionError, "cannot set the recursion limit to {limit} at the recursion depth {depth}: the limit is too low");
        }
        RECURSION_LIMIT.set(limit);
        crate::rt::stack::allow(limit as usize * STACK_PER_CALL);
        Ok(())
    }

    /// Return the hooks for asynchronous generators.
    fn get_asyncgen_hooks(vm: &Vm) -> PyResult {
        ASYNC_HOOKS.make(vm, &[vm.async_hooks.first_iteration.get().into(), vm.async_hooks.finalizer.get().into()]).into_py(vm)
    }

    /// Set the hooks for asynchronous generators.
    #[signature = "(firstiter=..., finalizer=...)"]
    fn set_asyncgen_hooks(vm: &Vm, first: Option<&Value>, finalizer: Option<&Value>) -> PyResult<()> {
        for (name, hook, value) in [("finalizer", &vm.async_hooks.finalizer, finalizer), ("firstiter", &vm.async_hooks.first_iteration, first)] {
            match value.map(Value::non_none) {
                Some(Some(value)) if !vm.is_callable(value) => return raise!(vm, TypeError, "callable {name} expected, got {}", value.type_name()),
                Some(value) => hook.set(value.cloned()),
                None => {}
            }
        }
        Ok(())
    }

    /// Return how many frames a new coroutine remembers in cr_origin.
    fn get_coroutine_origin_tracking_depth(vm: &Vm) -> usize {
        vm.async_hooks.origin_depth.get()
    }

    /// Set how many frames a new coroutine remembers in cr_origin.
    #[signature = "(depth)"]
    fn set_coroutine_origin_tracking_depth(vm: &Vm, depth: i32) -> PyResult<()> {
        vm.async_hooks.origin_depth.set(depth.try_into().map_err(|_| error!(vm, ValueError, "depth must be >= 0"))?);
        Ok(())
    }
}
