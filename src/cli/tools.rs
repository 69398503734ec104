//! apython's own options: the two listings and the two self-tests.

use super::{complain, print, run};
use crate::bytecode::{Constant, marshal};
use crate::compiler::{self, Mode, Source};
use crate::modules::execute::compiler_options;
use crate::modules::posix::fs_decode;
use crate::object::prelude::*;
use crate::types::code::Code;
use crate::types::marshal::Objects;

pub fn run(vm: &Vm, tool: &[u8], args: &[&[u8]]) -> PyResult<i32> {
    let verdict = |outcome: Result<usize, String>| match outcome {
        Ok(count) => print(&format!("{count} checks passed\n")),
        Err(case) => complain(&format!("failed: {case}\n"), 1),
    };
    let compile = |text, mode| vm.compile_source(Source::Bytes(text), &compiler_options(name!("<dis>"), mode));
    let code = match (tool, args) {
        (b"--selftest-compile", _) => return Ok(verdict(compiler::selftest::run())),
        (b"--selftest-value", _) => {
            let (count, failures) = crate::object::selftest(vm);
            return Ok(verdict(if failures.is_empty() { Ok(count) } else { Err(failures.join("; ")) }));
        }
        (_, [b"-x", statements]) => compile(statements, Mode::Exec)?,
        (_, [text]) => match crate::rt::io::read_file(text) {
            Ok(contents) => run::load_file(vm, &*fs_decode(vm, text)?, &contents)?,
            Err(_) => compile(text, Mode::Eval)?,
        },
        _ => {
            return Ok(complain(
                &format!("usage: apython {} EXPRESSION | -x STATEMENTS | FILE\n", String::from_utf8_lossy(tool)),
                2,
            ));
        }
    };
    if tool == b"--lowered" {
        return Ok(print(&lowered(vm, &code)?));
    }
    match marshal::load(&marshal::write(&Objects { vm, intern_names: false }, &code.as_value(), marshal::VERSION)?) {
        Ok(Constant::Code(unit)) => Ok(print(&compiler::disassemble::disassemble(&unit))),
        _ => raise!(vm, ValueError, "the code holds a constant that cannot be listed"),
    }
}

fn lowered(vm: &Vm, code: &Code) -> PyResult<String> {
    let mut text = vm.describe_lowered(code)?;
    for inner in code.body(vm)?.constants.items().iter().filter_map(Value::downcast::<Code>) {
        text += &format!("\n{}:\n{}", *inner.qualname, lowered(vm, inner)?);
    }
    Ok(text)
}
