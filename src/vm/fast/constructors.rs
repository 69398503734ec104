//! Calls to classes whose `__init__` is written in Python.

use super::calls::{Binding, argument_count, enter, has_lead, parameters_of, pass, program_of, spare_frame};
use super::places::{self, Place};
use super::prelude::*;
use crate::object::{Instance, Shape, TypeData};
use crate::types::code::Code;
use crate::types::function::Function;
use crate::vm::frame::Exit;
use crate::vm::{Program, entry};

const MOST_PARAMETERS: usize = 16;

/// The work of an `__init__` that only stores constants, and each of its parameters once. It needs no frame.
pub struct Blueprint {
    /// The class and the code that it is right for.
    version: u32,
    code: Ref<Code>,
    /// What the instance ends up with.
    shape: *const Shape,
    offsets: [i32; MOST_PARAMETERS],
    constants: Vec<(i32, Word)>,
}

impl Blueprint {
    fn of(class: &Type, program: &Program) -> Option<Blueprint> {
        let (code, first) = (program.code(), program.first_local());
        let count = Some((code.arg_count + code.keyword_only_count) as usize).filter(|&n| n <= MOST_PARAMETERS)?;
        let constant =
            |slot: u16| program.constants.get(usize::from(slot).checked_sub(program.end_of_locals())?).copied();
        let (last, stores) = program.general.ops.split_last()?;
        (last.kind == Kind::Return && constant(last.operand(0))? == Word::NONE && !program.is_diverted())
            .then_some(())?;
        let (mut shape, mut offsets, mut constants) = (class.first_shape(), [0; MOST_PARAMETERS], Vec::new());
        for store in stores {
            (store.kind == Kind::StoreAttribute && usize::from(store.operand(1)) == first).then_some(())?;
            let offset = match places::find::<true>(shape, program.name(store.index())) {
                Place::Inline(offset) => offset,
                Place::Added(offset, next) => {
                    // SAFETY: the class owns its shapes.
                    shape = unsafe { &*next };
                    offset
                }
                _ => return None,
            };
            (!offsets.contains(&offset) && constants.iter().all(|&(other, _)| other != offset)).then_some(())?;
            match constant(store.operand(0)) {
                Some(word) => constants.push((offset, word)),
                None => {
                    let parameter = usize::from(store.operand(0)).checked_sub(first).filter(|&it| it != 0)?;
                    *offsets[..count].get_mut(parameter).filter(|offset| **offset == 0)? = offset;
                }
            }
        }
        (!offsets.get(1..count)?.contains(&0)).then_some(())?;
        Some(Blueprint { version: class.version()?, code: code.to_ref(), shape, offsets, constants })
    }
}

/// `count` is the number of arguments, if none is a keyword.
pub fn form(class: &Type, lead: u8, count: Option<usize>) -> Option<Handler> {
    let program = program_of(&*class.python_initializer()?).filter(|program| program.has_fixed_parameters())?;
    let is_exact = count.is_some_and(|count| program.arity as usize == count + 1);
    class.blueprint.set(Blueprint::of(class, program).map(Box::new));
    Some(match class.blueprint.is_set() {
        true => select!(assemble[], (lead) in [0 1], is_exact),
        false => select!(construct[], (lead) in [0 1], is_exact),
    })
}

/// What a call of a class is going to do.
struct Construction<'a> {
    class: &'a Type,
    shape: &'a Shape,
    initializer: &'a Function,
    program: &'a Program,
    count: usize,
    /// There is none if the arguments fill the parameters in order.
    binding: Option<Binding>,
}

impl Construction<'_> {
    #[inline(always)]
    fn of<'a, const LEAD: u8, const EXACT: bool>(cpu: Cpu) -> Option<Construction<'a>> {
        let (class, count) =
            (header(cpu.word(0))?.as_value().into_downcast::<TypeData>()?, argument_count::<LEAD>(cpu));
        let (initializer, shape) = class.known_constructor().filter(|_| has_lead::<LEAD>(cpu, count))?;
        let program = program_of(initializer).filter(|program| !EXACT || program.arity as usize == count + 1)?;
        let binding = if EXACT { None } else { Some(Binding::of(cpu, initializer, program, 1, count)?) };
        Some(Construction { class, shape, initializer, program, count, binding })
    }
}

handler! {
    /// With `EXACT`, the arguments fill the parameters of `__init__` in order.
    fn construct[const LEAD: u8, const EXACT: bool](cpu) {
        let Construction { shape, initializer, program, count, binding, .. } = guard!(cpu, Construction::of::<LEAD, EXACT>(cpu));
        let frame = guard!(cpu, spare_frame(cpu, program));
        // SAFETY: it is the first shape of a plain heap class.
        let instance = guard!(cpu, unsafe { Instance::with_shape(shape) }).into_word();
        program.use_frame(frame, initializer.to_value().into_word());
        frame.replace(program.first_local(), retained(instance));
        core::mem::forget(frame.held.replace(Some(owned(instance))));
        let consumed = cpu.consumed_if_owned(0);
        match binding {
            Some(binding) => binding.apply::<LEAD>(cpu, initializer, program, count, parameters_of(program, frame)),
            None => pass::<LEAD>(cpu, frame, program.first_local() + 1, count),
        }
        let callee = enter(cpu, program, frame, Exit::Initializer);
        callee.release_and_goto(consumed, callee.ip)
    }

    /// The same for a class that has a blueprint.
    fn assemble[const LEAD: u8, const EXACT: bool](cpu) {
        let Construction { class, shape, initializer, program, count, binding } = guard!(cpu, Construction::of::<LEAD, EXACT>(cpu));
        // SAFETY: no Python code runs here.
        let blueprint = unsafe { class.blueprint.peek() }.as_deref();
        let Some(blueprint) = blueprint.filter(|it| it.version == class.root.id() && it.code.is(program.code())) else {
            return cpu.jump(construct::<LEAD, EXACT>);
        };
        guard!(cpu, if entry::may_call(cpu.fp));
        // SAFETY: it is the first shape of a plain heap class.
        let instance = guard!(cpu, unsafe { Instance::with_shape(shape) }).into_word();
        // SAFETY: the instance is new, and every attribute of its final shape is about to be set.
        let put = |offset, word| unsafe { places::add(instance.header(), offset, blueprint.shape, word) };
        let put_parameter = |parameter: usize, word| put(blueprint.offsets[parameter % MOST_PARAMETERS], word);
        let consumed = cpu.consumed_if_owned(0);
        match binding {
            Some(binding) => binding.apply::<LEAD>(cpu, initializer, program, count, put_parameter),
            None => (0..count).for_each(|index| put_parameter(1 + index, cpu.take(1 + LEAD as usize + index))),
        }
        blueprint.constants.iter().for_each(|&(offset, word)| put(offset, retained(word)));
        cpu.finish(instance, consumed)
    }
}
