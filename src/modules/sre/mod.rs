//! `_sre`: the engine behind `re`.

mod class;
mod found;
mod matcher;
mod opcode;
mod pattern;
mod program;
mod scanner;
mod substitute;
mod window;

use crate::object::prelude::*;
use crate::types::unicode::{self, Case};
use class::Folding;
use pattern::Pattern;

pub static DEF: ModuleDef = ModuleDef {
    name: "_sre",
    doc: "The regular expression engine.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |vm, module| {
        let limits = [("MAXREPEAT", opcode::MAX_REPEAT.into()), ("MAXGROUPS", MAX_GROUPS as i64)];
        module.add_constants(vm, &[("MAGIC", opcode::MAGIC.into()), ("CODESIZE", 4)])?;
        module.add_constants(vm, &limits)
    },
};

const MAX_GROUPS: usize = i32::MAX as usize / 2;

functions! { FUNCTIONS:
    /// Make a pattern from the code that re._compiler wrote for it.
    #[signature = "($module, /, pattern, flags, code, groups, groupindex, indexgroup)"]
    fn compile(vm: &Vm, source: Value, flags: i32, code: &List, groups: isize, by_name: &Dict, names: &Tuple) -> PyResult<Ref<Pattern>> {
        let word = |word: &Value| match word.as_i64().map(u32::try_from) {
            Some(Ok(word)) => Ok(word),
            _ if word.is_int() => raise!(vm, OverflowError, "regular expression code size limit exceeded"),
            _ => raise!(vm, TypeError, "an integer is required"),
        };
        let code = code.to_vec(vm)?.iter().map(word).collect::<PyResult<_>>()?;
        Pattern::new(vm, source, flags, code, groups as usize, by_name, names)
    }

    /// Make a replacement from literals that alternate with group numbers.
    #[signature = "($module, pattern, items, /)"]
    fn template(vm: &Vm, _pattern: &Value, items: &List) -> PyResult<Ref<substitute::Template>> {
        substitute::Template::new(vm, items)
    }

    /// Return the size of a word of code, in bytes.
    #[signature = "($module, /)"]
    fn getcodesize(_vm: &Vm) -> usize {
        size_of::<u32>()
    }

    /// Return whether a character is an ASCII letter.
    #[signature = "($module, character, /)"]
    fn ascii_iscased(_vm: &Vm, code: i32) -> bool {
        u8::try_from(code).is_ok_and(|byte| byte.is_ascii_alphabetic())
    }

    /// Return whether a character has another case.
    #[signature = "($module, character, /)"]
    fn unicode_iscased(_vm: &Vm, code: i32) -> bool {
        [Case::Lower, Case::Upper].into_iter().any(|case| unicode::simple_case(code as u32, case) != code as u32)
    }

    /// Return the lower case of a character, if it is in ASCII.
    #[signature = "($module, character, /)"]
    fn ascii_tolower(_vm: &Vm, code: i32) -> i32 {
        Folding::Ascii.lower(code as u32) as i32
    }

    /// Return the lower case of a character.
    #[signature = "($module, character, /)"]
    fn unicode_tolower(_vm: &Vm, code: i32) -> i32 {
        Folding::Unicode.lower(code as u32) as i32
    }
}
