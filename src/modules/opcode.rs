//! `_opcode`: the stack effects of instructions.

use crate::bytecode::Opcode;
use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "_opcode",
    doc: "Facts about instructions.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |_, _| Ok(()),
};

functions! { FUNCTIONS:
    /// Return the change in the depth of the stack that an instruction makes.
    #[signature = "($module, opcode, oparg=None, /, *, jump=None)"]
    fn stack_effect(vm: &Vm, number: i32, arg: Option<i32>, jump: Option<&Value>) -> PyResult<i64> {
        let jumps = jump.map_or(Some(true), Value::as_bool).ok_or_else(|| error!(vm, ValueError, "stack_effect: jump must be False, True or None"))?;
        // The numbers from 237 are for instrumented code, and those from 256 for the compiler's own instructions.
        let takes_arg = number >= Opcode::StoreName as i32 && !(256..260).contains(&number);
        match arg {
            None if takes_arg => return raise!(vm, ValueError, "stack_effect: opcode requires oparg but oparg was not specified"),
            Some(_) if !takes_arg => return raise!(vm, ValueError, "stack_effect: opcode does not permit oparg but oparg was specified"),
            _ => {}
        }
        match number {
            237..=254 | 259..=261 => Ok(0),
            256 | 258 => Ok(jumps.into()),
            257 => Ok(2 * i64::from(jumps)),
            262 => Ok(1),
            263..=266 => Ok(-1),
            _ => {
                let opcode = u8::try_from(number).ok().and_then(Opcode::from_u8).ok_or_else(|| error!(vm, ValueError, "invalid opcode or oparg"))?;
                Ok(opcode.stack_effect(arg.unwrap_or(0) as u32))
            }
        }
    }

    /// Return None: no statistics are kept.
    #[signature = "($module, /)"]
    fn get_specialization_stats(_vm: &Vm) {}
}
