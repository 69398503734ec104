//! `print` and `input`.

use crate::modules::io::write_text;
use crate::object::prelude::*;

fn standard_stream(vm: &Vm, name: &Str) -> PyResult {
    let stream = vm.sys_attribute(name).filter(|stream| !stream.is_none());
    stream.ok_or_else(|| error!(vm, RuntimeError, "input(): lost sys.{name}"))
}

fn separator<'a>(vm: &Vm, value: Option<&'a Value>, name: &str, default: u8) -> PyResult<&'a Str> {
    let Some(value) = value.and_then(Value::non_none) else { return Ok(Str::latin1(default)) };
    value
        .downcast::<Str>()
        .ok_or_else(|| error!(vm, TypeError, "{name} must be None or a string, not {}", value.type_name()))
}

functions! { pub FUNCTIONS:
    /// Write values as text to a file, by default sys.stdout.
    #[signature = "($module, /, *args, sep=' ', end='\\n', file=None, flush=False)"]
    fn print(vm: &Vm, values: &[Value], sep: Option<&Value>, end: Option<&Value>, file: Option<Value>, flush: Option<bool>) -> PyResult<()> {
        let Some(file) = file.or_else(|| vm.sys_attribute(name!("stdout"))) else { return raise!(vm, RuntimeError, "lost sys.stdout") };
        if file.is_none() {
            return Ok(());
        }
        let (sep, end) = (separator(vm, sep, "sep", b' ')?, separator(vm, end, "end", b'\n')?);
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                write_text(vm, &file, sep)?;
            }
            write_text(vm, &file, &*vm.str(value)?)?;
        }
        write_text(vm, &file, end)?;
        if flush == Some(true) {
            vm.call_method(&file, name!("flush"), &[])?;
        }
        Ok(())
    }

    /// Show a prompt, and return a line of standard input without its newline.
    #[signature = "($module, prompt='', /)"]
    fn input(vm: &Vm, prompt: Option<&Value>) -> PyResult {
        vm.audit("builtins.input", || (prompt,))?;
        let (input, output) = (standard_stream(vm, name!("stdin"))?, standard_stream(vm, name!("stdout"))?);
        let errors = standard_stream(vm, name!("stderr"))?;
        vm.catch(vm.call_method(&errors, name!("flush"), &[]), &exc::Exception)?;
        if let Some(prompt) = prompt {
            write_text(vm, &output, &*vm.str(prompt)?)?;
        }
        vm.catch(vm.call_method(&output, name!("flush"), &[]), &exc::Exception)?;
        let line = vm.call_method(&input, name!("readline"), &[])?;
        let content = match (line.downcast::<Str>(), line.downcast::<Bytes>()) {
            (Some(text), _) => text.as_bytes(),
            (_, Some(bytes)) => bytes.as_bytes(),
            _ => return raise!(vm, TypeError, "object.readline() returned non-string"),
        };
        match content {
            [] => raise!(vm, EOFError, "EOF when reading a line"),
            [text @ .., b'\n'] if line.is_a(&STR) => Str::from_text(vm, text).into_py(vm),
            [bytes @ .., b'\n'] => bytes.into_py(vm),
            _ => Ok(line),
        }
    }
}
