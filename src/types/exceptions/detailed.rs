//! The exception classes that have a few attributes of their own.

use super::ExceptionData;
use crate::object::prelude::*;

exception_with!(StopIteration(StopIterationData) of StopIteration { value });
exception_with!(SystemExit(SystemExitData) of SystemExit { code });
exception_with!(ImportError(ImportErrorData) of ImportError { msg, name, path, name_from });
exception_with!(NameError(NameErrorData) of NameError { name });
exception_with!(AttributeError(AttributeErrorData) of AttributeError { name, obj });
exception_with!(SyntaxError(SyntaxErrorData) of SyntaxError {
    msg, filename, lineno, offset, text, end_lineno, end_offset, print_file_and_line
});

methods! { impl StopIteration as METHODS:
    /// Store the result of the iteration.
    #[signature = "($self, /, *args, **kwargs)"]
    fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        self.base().__init__(vm, args)?;
        self.value.set(args.values.first().cloned().into());
        Ok(())
    }
}

methods! { impl SystemExit as METHODS:
    /// Store the exit status.
    #[signature = "($self, /, *args, **kwargs)"]
    fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        self.base().__init__(vm, args)?;
        match args.values {
            [] => {}
            [code] => self.code.set(code.clone()),
            _ => self.code.set(self.base.args.get().into()),
        }
        Ok(())
    }
}

impl ImportError {
    pub(super) fn str(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        self.msg.get().exact::<Str>().map_or_else(|| self.base().str(vm), |message| Ok(message.to_ref()))
    }
}

methods! { impl ImportError as METHODS:
    /// Store the message, and the module's name and path.
    #[signature = "($self, /, *args, name=None, path=None, name_from=None)"]
    fn __init__(&self, vm: &Vm, args: &[Value], name: Option<Value>, path: Option<Value>, from: Option<Value>) -> PyResult<()> {
        self.base().set_arguments(vm, args)?;
        self.name.set(name.into());
        self.path.set(path.into());
        self.name_from.set(from.into());
        self.msg.set(if let [message] = args { message.clone() } else { Value::NONE });
        Ok(())
    }

    /// Say how to pickle the exception.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let extra = [(name!("name"), self.name.get()), (name!("path"), self.path.get()), (name!("name_from"), self.name_from.get())];
        self.base().reduce_with(vm, self.base.args.get(), &extra)
    }
}

methods! { impl NameError as METHODS:
    /// Store the message and the missing name.
    #[signature = "($self, /, *args, name=None)"]
    fn __init__(&self, vm: &Vm, args: &[Value], name: Option<Value>) -> PyResult<()> {
        self.name.set(name.into());
        self.base().set_arguments(vm, args)
    }
}

methods! { impl AttributeError as METHODS:
    /// Store the message, the missing name and the object that lacks it.
    #[signature = "($self, /, *args, name=None, obj=None)"]
    fn __init__(&self, vm: &Vm, args: &[Value], name: Option<Value>, object: Option<Value>) -> PyResult<()> {
        self.name.set(name.into());
        self.obj.set(object.into());
        self.base().set_arguments(vm, args)
    }

    /// Say how to pickle the exception. The object is left out.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let args = self.base.args.get();
        self.base().reduce_with(vm, args.clone(), &[(name!("name"), self.name.get()), (name!("args"), args.into())])
    }
}

impl SyntaxError {
    pub(super) fn str(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let (message, path, line) = (vm.str(&self.msg.get())?, self.filename.get(), self.lineno.get());
        let path = path.downcast::<Str>().map(Str::to_string);
        let file = path.as_deref().and_then(|path| path.rsplit('/').next());
        match (file, line.is_exactly(&INT).then(|| line.as_i64().unwrap_or(-1))) {
            (Some(file), Some(line)) => Str::format(vm, format_args!("{message} ({file}, line {line})")),
            (Some(file), None) => Str::format(vm, format_args!("{message} ({file})")),
            (None, Some(line)) => Str::format(vm, format_args!("{message} (line {line})")),
            (None, None) => Ok(message),
        }
    }
}

methods! { impl SyntaxError as METHODS:
    /// Store the message and the place of the error.
    #[signature = "($self, /, *args, **kwargs)"]
    fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        self.base().__init__(vm, args)?;
        if let Some(message) = args.values.first() {
            self.msg.set(message.clone());
        }
        let [_, place] = args.values else { return Ok(()) };
        let place = vm.collect(place)?;
        match place.len() {
            given @ 0..=3 => return raise!(vm, TypeError, "function takes at least 4 arguments ({given} given)"),
            given @ 7.. => return raise!(vm, TypeError, "function takes at most 6 arguments ({given} given)"),
            5 => return raise!(vm, TypeError, "end_offset must be provided when end_lineno is provided"),
            _ => {}
        }
        let fields = [&self.filename, &self.lineno, &self.offset, &self.text, &self.end_lineno, &self.end_offset];
        fields.iter().enumerate().for_each(|(index, field)| field.set(place.get(index).cloned().into()));
        Ok(())
    }
}
