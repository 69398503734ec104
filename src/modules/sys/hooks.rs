//! The default hooks of `sys`, and the reporting of exceptions that nothing caught.

use crate::modules::execute::source_line;
use crate::object::prelude::*;
use crate::rt::io;
use crate::types::struct_sequence::StructSequence;
use crate::types::traceback::Traceback;

static UNRAISABLE: StructSequence = StructSequence::new(
    "UnraisableHookArgs",
    "An exception that could not be raised.",
    &["exc_type", "exc_value", "exc_traceback", "err_msg", "object"],
);

impl Vm {
    /// Writes to `sys.stderr`, or failing that to the descriptor.
    pub fn write_stderr(&self, text: &str) {
        self.preserving_exception(|| {
            let file = self.sys_attribute(name!("stderr"));
            if !file.is_some_and(|file| file.is_none() || self.write_to(&file, text).is_ok()) {
                _ = io::write_all(io::STDERR, text.as_bytes());
            }
        });
    }

    fn write_to(&self, file: &Value, text: &str) -> PyResult<()> {
        self.call_method(file, name!("write"), &[text.into_py(self)?]).map(drop)
    }

    /// Takes the pending exception and gives it to `sys.unraisablehook`. `message` follows "Exception ignored".
    pub fn write_unraisable(&self, message: Option<&str>, object: Option<&Value>) {
        let describe = |message: Option<&str>, object: Option<&Value>| {
            let exception = self.take_exception();
            if let Some(frame) = self.frame_object(0)?.filter(|_| exception.traceback.get().is_none()) {
                exception.traceback.set(Traceback::new(self, None, frame)?.into());
            }
            let fields = [
                exception.class().into(),
                exception.to_value(),
                exception.traceback.get(),
                message.map(|message| format!("Exception ignored {message}")).into_py(self)?,
                object.cloned().into(),
            ];
            UNRAISABLE.make(self, &fields)
        };
        let report = || {
            let details = describe(message, object)?;
            let Some(hook) = self.sys_attribute(name!("unraisablehook")).filter(|hook| !hook.is_none()) else {
                return unraisablehook(self, &details);
            };
            self.audit("sys.unraisablehook", || (&hook, &details))?;
            self.call1(&hook, &details)
                .map(drop)
                .or_else(|_| unraisablehook(self, &describe(Some("in sys.unraisablehook"), Some(&hook))?))
        };
        if report().is_err() {
            self.clear_exception();
        }
    }

    /// Prints an exception with its traceback, causes and notes.
    pub fn display_exception(&self, exception: &Value, file: &Value) {
        let full =
            || self.call(&self.import_attribute("_report", "print_exception")?, &[exception.clone(), file.clone()]);
        if self.preserving_exception(|| full().is_err()) {
            let traceback =
                exception.downcast::<Exception>().map(|exception| exception.traceback.get()).unwrap_or_default();
            let text = self.plain_report(exception, &traceback);
            if self.preserving_exception(|| self.write_to(file, &text).is_err()) {
                _ = io::write_all(io::STDERR, text.as_bytes());
            }
        }
    }

    /// A report that needs no imports: the frames and the message.
    fn plain_report(&self, exception: &Value, traceback: &Value) -> String {
        let mut text = String::from(if traceback.is_none() { "" } else { "Traceback (most recent call last):\n" });
        for entry in Traceback::chain(traceback) {
            let (code, line) = (entry.frame.code(), entry.line().unwrap_or(-1));
            text += &format!("  File \"{}\", line {line}, in {}\n", code.filename.get(), *code.name);
            text.extend(
                source_line(code.filename.get().as_bytes(), line).map(|source| format!("    {}\n", source.trim())),
            );
        }
        self.preserving_exception(|| {
            let module = self
                .get_attribute(&exception.class().as_value(), name!("__module__"))
                .and_then(|module| self.str(&module));
            match module.map_or("<unknown>".into(), |module| module.to_string()).as_str() {
                "builtins" | "__main__" => {}
                module => text += &format!("{module}."),
            }
            let message = self.str(exception).map_or("<exception str() failed>".into(), |message| message.to_string());
            text + &format!("{}{}{message}\n", exception.class().qualname(), if message.is_empty() { "" } else { ": " })
        })
    }
}

functions! { pub FUNCTIONS:
    /// Print a value that is not None to sys.stdout, and keep it in builtins._.
    #[signature = "($module, object, /)"]
    fn displayhook(vm: &Vm, value: &Value) -> PyResult<()> {
        if value.is_none() {
            return Ok(());
        }
        vm.builtins().set_str(vm, name!("_"), Value::NONE)?;
        let file = vm.sys_attribute(name!("stdout")).filter(|file| !file.is_none()).ok_or_else(|| error!(vm, RuntimeError, "lost sys.stdout"))?;
        let text = vm.repr(value)?;
        if vm.catch(vm.call_method(&file, name!("write"), &[text.to_value()]), &exc::UnicodeEncodeError)?.is_none() {
            let encoding = vm.str(&vm.get_attribute(&file, name!("encoding"))?)?.to_string();
            let escaped = vm.decode(vm.encode(&text, &encoding, Some("backslashreplace"))?.as_bytes(), &encoding, None)?;
            vm.call_method(&file, name!("write"), &[escaped.into()])?;
        }
        vm.write_to(&file, "\n")?;
        vm.builtins().set_str(vm, name!("_"), value.clone())
    }

    /// Print an exception and its traceback to sys.stderr.
    #[signature = "($module, exctype, value, traceback, /)"]
    pub fn excepthook(vm: &Vm, _class: &Value, value: &Value, traceback: &Value) {
        let Some(exception) = value.downcast::<Exception>() else {
            return vm.write_stderr(&format!("TypeError: print_exception(): Exception expected for value, {} found\n", value.type_name()));
        };
        if exception.traceback.get().is_none() && traceback.downcast::<Traceback>().is_some() {
            exception.traceback.set(traceback.clone());
        }
        match vm.sys_attribute(name!("stderr")) {
            Some(file) if file.is_none() => {}
            Some(file) => vm.display_exception(value, &file),
            None => vm.write_stderr(&(vm.plain_report(value, &exception.traceback.get()) + "lost sys.stderr\n")),
        }
    }

    /// Print an exception that could not be raised to sys.stderr.
    #[signature = "($module, unraisable, /)"]
    fn unraisablehook(vm: &Vm, details: &Value) -> PyResult<()> {
        let Some([_, exception, traceback, message, object]) = details.downcast::<Tuple>().map(Tuple::items).filter(|_| UNRAISABLE.class(vm).is_ok_and(|class| details.is_a(class))) else {
            return raise!(vm, TypeError, "sys.unraisablehook argument type must be UnraisableHookArgs");
        };
        let message = message.non_none().map(|message| vm.str(message)).transpose()?.map(|message| message.to_string());
        let heading = match (message, object.non_none()) {
            (message, Some(object)) => {
                let object = vm.preserving_exception(|| vm.repr(object).map_or("<object repr() failed>".into(), |text| text.to_string()));
                format!("{}: {object}\n", message.as_deref().unwrap_or("Exception ignored in"))
            }
            (message, None) => message.map_or(String::new(), |message| message + ":\n"),
        };
        vm.write_stderr(&(heading + &vm.plain_report(exception, traceback)));
        let file = vm.sys_attribute(name!("stderr")).filter(|file| !file.is_none());
        file.map_or(Ok(()), |file| vm.call_method(&file, name!("flush"), &[]).map(drop))
    }

    /// Enter the debugger that PYTHONBREAKPOINT names, or pdb.
    #[signature = "($module, /, *args, **kwargs)"]
    fn breakpointhook(vm: &Vm, args: Args) -> PyResult {
        let debugger = vm.call(&vm.import_attribute("_report", "find_debugger")?, &[])?;
        debugger.non_none().map_or(Ok(Value::NONE), |debugger| vm.call_with(debugger, args))
    }
}
