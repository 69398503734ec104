//! `gc`.

use crate::object::Flags;
use crate::object::gc::{COLLECTOR, GENERATIONS, referents};
use crate::object::prelude::*;

const SAVE_ALL: i32 = 32;

static DEBUG: Global<Cell<i32>> = Global::new(Cell::new(0));
static CALLBACKS: Lazy<List> = Lazy::new();
static GARBAGE: Lazy<List> = Lazy::new();

pub static DEF: ModuleDef = ModuleDef {
    name: "gc",
    doc: "Control of the collector that frees cycles of objects.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |vm, module| {
        module.add(vm, "callbacks", CALLBACKS.get_or_try(|| List::new(vm, Vec::new())))?;
        module.add(vm, "garbage", GARBAGE.get_or_try(|| List::new(vm, Vec::new())))?;
        let flags = [
            ("DEBUG_STATS", 1),
            ("DEBUG_COLLECTABLE", 2),
            ("DEBUG_UNCOLLECTABLE", 4),
            ("DEBUG_SAVEALL", 32),
            ("DEBUG_LEAK", 38),
        ];
        module.add_constants(vm, &flags)
    },
};

fn notify(vm: &Vm, phase: &Str, generation: usize, collected: usize) {
    for callback in CALLBACKS.get().into_iter().flat_map(|list| (0..).map_while(|index| list.get(index))) {
        let info = record(vm, [("generation", generation), ("collected", collected), ("uncollectable", 0)]);
        if info.and_then(|info| vm.call2(&callback, &phase.as_value(), &info)).is_err() {
            vm.write_unraisable(None, Some(&callback));
        }
    }
}

fn record(vm: &Vm, fields: [(&str, usize); 3]) -> PyResult {
    let dict = Dict::new(vm)?;
    fields.into_iter().try_for_each(|(name, value)| dict.set_str(vm, Str::intern_static(name), value.into()))?;
    Ok(dict.into())
}

/// Collects a generation and those younger, unless a collection is under way.
pub fn collect_generation(vm: &Vm, generation: usize) -> usize {
    if COLLECTOR.running.replace(true) {
        return 0;
    }
    let collected = vm.preserving_exception(|| {
        notify(vm, name!("start"), generation, 0);
        let mut saved = (DEBUG.get() & SAVE_ALL != 0).then(Vec::new);
        let collected = COLLECTOR.collect(vm, generation, saved.as_mut());
        if saved.zip(GARBAGE.get()).is_some_and(|(saved, garbage)| garbage.extend_from_slice(vm, &saved).is_err()) {
            vm.write_unraisable(Some("in garbage collection"), None);
        }
        notify(vm, name!("stop"), generation, collected);
        collected
    });
    COLLECTOR.running.set(false);
    collected
}

pub fn collect_automatically(vm: &Vm) {
    if COLLECTOR.enabled.get() {
        collect_generation(vm, COLLECTOR.due_generation());
    }
}

fn has_flag(object: &Value, flag: Flags) -> bool {
    object.header().is_some_and(|header| header.has(flag))
}

/// `alloc::trim`, with spare frames counted as idle.
pub fn give_back_idle_memory() -> Option<i64> {
    crate::vm::Program::trim_pools();
    crate::rt::alloc::trim()
}

functions! { FUNCTIONS:
    /// Collect now, and return the number of unreachable objects found.
    #[signature = "(generation=2)"]
    fn collect(vm: &Vm, generation: Option<i32>) -> PyResult<usize> {
        let generation = usize::try_from(generation.unwrap_or(2)).ok().filter(|&generation| generation < GENERATIONS);
        crate::rt::checks::plant_panic();
        let collected = collect_generation(vm, generation.ok_or_else(|| error!(vm, ValueError, "invalid generation"))?);
        give_back_idle_memory();
        Ok(collected)
    }

    /// Turn automatic collection on.
    fn enable(_vm: &Vm) {
        COLLECTOR.enabled.set(true);
        COLLECTOR.reconsider();
    }

    /// Turn automatic collection off.
    fn disable(_vm: &Vm) {
        COLLECTOR.enabled.set(false);
    }

    /// Return whether automatic collection is on.
    fn isenabled(_vm: &Vm) -> bool {
        COLLECTOR.enabled.get()
    }

    /// Set the debugging flags. Only DEBUG_SAVEALL has an effect.
    #[signature = "(flags, /)"]
    fn set_debug(_vm: &Vm, flags: i32) {
        DEBUG.set(flags);
    }

    /// Return the debugging flags.
    fn get_debug(_vm: &Vm) -> i32 {
        DEBUG.get()
    }

    /// Set how often each generation is collected.
    #[signature = "(threshold0, threshold1=..., threshold2=..., /)"]
    fn set_threshold(_vm: &Vm, young: i32, middle: Option<i32>, old: Option<i32>) {
        for (threshold, value) in COLLECTOR.thresholds.iter().zip([Some(young), middle, old]) {
            threshold.update(|before| value.map_or(before, |value| value.max(0) as usize));
        }
        COLLECTOR.reconsider();
    }

    /// Return the three thresholds.
    fn get_threshold(_vm: &Vm) -> (usize, usize, usize) {
        COLLECTOR.thresholds.each_ref().map(Cell::get).into()
    }

    /// Return the counts that are compared with the thresholds.
    fn get_count(_vm: &Vm) -> (usize, usize, usize) {
        (COLLECTOR.young_count(), COLLECTOR.counts[1].get(), COLLECTOR.counts[2].get())
    }

    /// Return the totals for each generation.
    fn get_stats(vm: &Vm) -> PyResult<Vec<Value>> {
        let totals = COLLECTOR.statistics.iter().map(Cell::get);
        totals.map(|it| record(vm, [("collections", it.collections), ("collected", it.collected), ("uncollectable", 0)])).collect()
    }

    /// Return the objects that the collector tracks, in one generation or in all.
    #[signature = "(generation=None)"]
    fn get_objects(vm: &Vm, generation: Option<isize>) -> PyResult<Vec<Value>> {
        vm.audit("gc.get_objects", || (generation.unwrap_or(-1),))?;
        match generation {
            Some(..0) => raise!(vm, ValueError, "generation parameter cannot be negative"),
            Some(3..) => raise!(vm, ValueError, "generation parameter must be less than the number of available generations (3)"),
            _ => Ok(COLLECTOR.objects(generation.map(|generation| generation as usize))),
        }
    }

    /// Return the objects that these refer to directly.
    #[signature = "(*objs)"]
    fn get_referents(vm: &Vm, objects: &[Value]) -> PyResult<Vec<Value>> {
        vm.audit("gc.get_referents", || (Tuple::new(vm, objects),))?;
        Ok(objects.iter().flat_map(referents).collect())
    }

    /// Return the objects that refer directly to any of these.
    #[signature = "(*objs)"]
    fn get_referrers(vm: &Vm, objects: &[Value]) -> PyResult<Vec<Value>> {
        vm.audit("gc.get_referrers", || (Tuple::new(vm, objects),))?;
        let refers = |candidate: &Value| referents(candidate).iter().any(|referent| objects.iter().any(|object| object.is(referent)));
        Ok(COLLECTOR.objects(None).into_iter().filter(refers).collect())
    }

    /// Return whether the collector tracks an object.
    #[signature = "(obj, /)"]
    fn is_tracked(_vm: &Vm, object: &Value) -> bool {
        has_flag(object, Flags::TRACKED)
    }

    /// Return whether an object's finalizer has run.
    #[signature = "(obj, /)"]
    fn is_finalized(_vm: &Vm, object: &Value) -> bool {
        has_flag(object, Flags::FINALIZED)
    }

    /// Exempt every object that exists now from collection.
    fn freeze(_vm: &Vm) {
        COLLECTOR.freeze();
    }

    /// Undo freeze().
    fn unfreeze(_vm: &Vm) {
        COLLECTOR.unfreeze();
    }

    /// Return the number of exempt objects.
    fn get_freeze_count(_vm: &Vm) -> usize {
        COLLECTOR.frozen_count()
    }
}
