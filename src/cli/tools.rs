//! apython's own options: the listings, the assembler, bundling, the licences and the two self-tests.

use super::{complain, print, run};
use crate::bytecode::packed::Archive;
use crate::bytecode::{Constant, marshal, pyc};
use crate::compiler::{self, Mode, Source};
use crate::modules::execute::compiler_options;
use crate::modules::import::library;
use crate::modules::posix::fs_decode;
use crate::modules::sys::facts::decode_all;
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
        (b"--licenses", _) => return licenses(vm),
        (b"--bundle", _) => {
            let status = vm.call(&vm.import_attribute("_bundle", "main")?, &decode_all(vm, args.iter().copied())?)?;
            return Ok(vm.to_isize(&status)? as i32);
        }
        (b"--selftest-compile", _) => return Ok(verdict(compiler::selftest::run())),
        (b"--selftest-value", _) => {
            let (count, failures) = crate::object::selftest(vm);
            return Ok(verdict(if failures.is_empty() { Ok(count) } else { Err(failures.join("; ")) }));
        }
        (b"--assemble", [source]) => {
            return assemble(vm, source, &[source.strip_suffix(b".pya").unwrap_or(source), b".pyc"].concat());
        }
        (b"--assemble", [source, b"-o", output] | [b"-o", output, source]) => return assemble(vm, source, output),
        (b"--assemble", _) => return Ok(complain("usage: apython --assemble FILE.pya [-o FILE.pyc]\n", 2)),
        (b"--disassemble", [path]) => load(vm, path)?,
        (_, [b"-x", statements]) => compile(statements, Mode::Exec)?,
        (_, [path]) if super::paths::exists(path) => load(vm, path)?,
        (_, [text]) => compile(text, Mode::Eval)?,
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
    match marshal::load(&marshalled(vm, &code)?) {
        Ok(Constant::Code(unit)) if tool == b"--disassemble" => Ok(print(&compiler::assembly::print(&unit))),
        Ok(Constant::Code(unit)) => Ok(print(&compiler::disassemble::disassemble(&unit))),
        _ => raise!(vm, ValueError, "the code holds a constant that cannot be listed"),
    }
}

fn licenses(vm: &Vm) -> PyResult<i32> {
    let text = |archive: Archive, path: &[u8]| {
        let file = archive.find(path).ok_or_else(|| error!(vm, OSError, "this build lacks a licence file"))?;
        let bytes = Bytes::build(vm, file.size as usize, |room| file.expand(room))?;
        Ok(String::from_utf8_lossy(bytes.as_bytes()).into_owned())
    };
    let [own, others] = [&b"LICENSE"[..], b"NOTICES.txt"].map(|path| text(library::own(), path));
    let python = text(library::standard(), b"LICENSE.txt")?;
    Ok(print(&format!("apython\n\n{}\nPython's standard library\n\n{python}\n{}", own?, others?)))
}

fn marshalled(vm: &Vm, code: &Code) -> PyResult<Vec<u8>> {
    marshal::write(&Objects { vm, intern_names: false }, &code.as_value(), marshal::VERSION)
}

fn open(vm: &Vm, path: &[u8], mode: &str) -> PyResult {
    vm.call(&vm.import_attribute("_io", "FileIO")?, &[fs_decode(vm, path)?.into(), mode.into_py(vm)?])
}

fn load(vm: &Vm, path: &[u8]) -> PyResult<Ref<Code>> {
    let file = open(vm, path, "r")?;
    let contents = vm.buffer(&vm.call_method(&file, name!("readall"), &[])?)?;
    vm.call_method(&file, name!("close"), &[])?;
    run::load_file(vm, &*fs_decode(vm, path)?, &contents)
}

fn assemble(vm: &Vm, source: &[u8], output: &[u8]) -> PyResult<i32> {
    let contents = [&pyc::MAGIC[..], &[0; pyc::HEADER_SIZE - 4], &marshalled(vm, &*load(vm, source)?)?].concat();
    let file = vm.call1(&vm.import_attribute("_io", "BufferedWriter")?, &open(vm, output, "w")?)?;
    vm.call_method(&file, name!("write"), &[contents.into_py(vm)?])?;
    vm.call_method(&file, name!("close"), &[]).map(|_| 0)
}

fn lowered(vm: &Vm, code: &Code) -> PyResult<String> {
    let mut text = vm.describe_lowered(code)?;
    for inner in code.body(vm)?.constants.items().iter().filter_map(Value::downcast::<Code>) {
        text += &format!("\n{}:\n{}", *inner.qualname, lowered(vm, inner)?);
    }
    Ok(text)
}
