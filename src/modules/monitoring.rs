//! `sys.monitoring`.

use crate::object::prelude::*;
use crate::types::code::Code;
use crate::types::namespace::Namespace;
use crate::vm::monitoring::{self, Event, TOOLS, tool};

pub static DEF: ModuleDef = ModuleDef {
    name: "sys.monitoring",
    doc: "Tells debuggers, profilers and coverage tools what running code does.",
    functions: &[FUNCTIONS],
    types: &[],
    init,
};

pub const PROFILER: i32 = 2;

fn init(vm: &Vm, module: &Module) -> PyResult<()> {
    let bits = Event::NAMES.iter().enumerate().map(|(index, &name)| (name, Value::from(1u32 << index)));
    module.add(vm, "events", Namespace::new(vm, &bits.chain([("NO_EVENTS", 0.into())]).collect::<Vec<_>>()))?;
    module.add(vm, "DISABLE", monitoring::disable(vm))?;
    module.add(vm, "MISSING", monitoring::missing(vm))?;
    let tools = [("DEBUGGER_ID", 0), ("COVERAGE_ID", 1), ("PROFILER_ID", PROFILER.into()), ("OPTIMIZER_ID", 5)];
    module.add_constants(vm, &tools)
}

fn checked(vm: &Vm, id: i32) -> PyResult<usize> {
    let number = usize::try_from(id).ok().filter(|&number| number < TOOLS);
    number.ok_or_else(|| error!(vm, ValueError, "invalid tool {id} (must be between 0 and 5)"))
}

fn code_object<'a>(vm: &Vm, code: &'a Value) -> PyResult<&'a Code> {
    code.downcast::<Code>().ok_or_else(|| error!(vm, TypeError, "code must be a code object"))
}

fn choose_events(vm: &Vm, id: i32, code: Option<&Code>, events: i32) -> PyResult<()> {
    const ENDS: u32 = Event::NativeReturn.bit() | Event::NativeRaise.bit();
    const CALLS: u32 = ENDS | Event::Call.bit();
    let (number, events) = (checked(vm, id)?, events as u32);
    let (kind, limit) = if code.is_some() { ("local ", Event::Raise) } else { ("", Event::NativeReturn) };
    if events & ENDS != 0 && events & CALLS != CALLS {
        raise!(vm, ValueError, "cannot set C_RETURN or C_RAISE events independently")
    } else if events & !ENDS >= limit.bit() {
        raise!(vm, ValueError, "invalid {kind}event set {events:#x}")
    } else if !tool(number).name.is_set() {
        raise!(vm, ValueError, "tool {id} is not in use")
    } else {
        monitoring::set_events(vm, number, code, events & !ENDS)
    }
}

functions! { FUNCTIONS:
    /// Claim a tool's number under a name.
    #[signature = "($module, tool_id, name, /)"]
    pub fn use_tool_id(vm: &Vm, id: i32, name: Value) -> PyResult<()> {
        let tool = tool(checked(vm, id)?);
        if !name.is_a(&STR) {
            return raise!(vm, ValueError, "tool name must be a str");
        } else if tool.name.is_set() {
            return raise!(vm, ValueError, "tool {id} is already in use");
        }
        tool.name.set(Some(name));
        Ok(())
    }

    /// Give up a tool's number.
    #[signature = "($module, tool_id, /)"]
    pub fn free_tool_id(vm: &Vm, id: i32) -> PyResult<()> {
        checked(vm, id).map(|number| tool(number).name.set(None))
    }

    /// Return the name of the tool with this number, or None.
    #[signature = "($module, tool_id, /)"]
    fn get_tool(vm: &Vm, id: i32) -> PyResult<Option<Value>> {
        Ok(tool(checked(vm, id)?).name.get())
    }

    /// Set the function that tells a tool of an event, and return the previous one.
    #[signature = "($module, tool_id, event, func, /)"]
    pub fn register_callback(vm: &Vm, id: i32, event: i32, function: &Value) -> PyResult<Option<Value>> {
        let tool = tool(checked(vm, id)?);
        if event.count_ones() != 1 {
            return raise!(vm, ValueError, "The callback can only be set for one event at a time");
        }
        let callback = tool.callbacks.get(event.trailing_zeros() as usize).ok_or_else(|| error!(vm, ValueError, "invalid event {event}"))?;
        vm.audit("sys.monitoring.register_callback", || (function,))?;
        Ok(callback.replace(function.non_none().cloned()))
    }

    /// Return the events that a tool wants from all code.
    #[signature = "($module, tool_id, /)"]
    fn get_events(vm: &Vm, id: i32) -> PyResult<u32> {
        monitoring::events(vm, checked(vm, id)?, None)
    }

    /// Choose the events that a tool wants from all code.
    #[signature = "($module, tool_id, event_set, /)"]
    pub fn set_events(vm: &Vm, id: i32, events: i32) -> PyResult<()> {
        choose_events(vm, id, None, events)
    }

    /// Return the events that a tool wants from one code object.
    #[signature = "($module, tool_id, code, /)"]
    fn get_local_events(vm: &Vm, id: i32, code: &Value) -> PyResult<u32> {
        let code = code_object(vm, code)?;
        monitoring::events(vm, checked(vm, id)?, Some(code))
    }

    /// Choose the events that a tool wants from one code object.
    #[signature = "($module, tool_id, code, event_set, /)"]
    fn set_local_events(vm: &Vm, id: i32, code: &Value, events: i32) -> PyResult<()> {
        choose_events(vm, id, Some(code_object(vm, code)?), events)
    }

    /// Report again the events that callbacks have disabled.
    #[signature = "($module, /)"]
    fn restart_events(_vm: &Vm) {
        monitoring::restart_events();
    }

    /// Map the name of each event that is wanted from all code to the set of tools that want it.
    #[signature = "($module, /)"]
    fn _all_events(vm: &Vm) -> PyResult<Ref<Dict>> {
        let all = Dict::new(vm)?;
        for (index, name) in Event::NAMES.iter().enumerate() {
            let wants = |number| Ok((monitoring::events(vm, number, None)? >> index & 1) << number);
            if let tools @ 1.. = (0..TOOLS).map(wants).sum::<PyResult<u32>>()? {
                all.set_str(vm, Str::intern_static(name), tools.into())?;
            }
        }
        Ok(all)
    }
}
