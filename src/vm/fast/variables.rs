//! Cells and globals. A site holds the version of the globals' keys, and the address of the value.

use super::prelude::*;
use crate::types::cell::VariableCellData;
use crate::types::dict::DictData;
use crate::vm::frame::Fp;
use crate::vm::watch;

/// The address that a `LoadGlobal`, `StoreGlobal`, `LoadName` or `StoreName` has cached, if it is still right.
#[inline(always)]
pub fn global_address<const NAME: bool, const BUILTIN: bool>(fp: Fp, site: Ip) -> Option<*mut Word> {
    let function = fp.function();
    let is_valid = function.globals.keys_version() == site.half(0).get()
        && (!NAME || peek(&fp.held) == Some(function.globals.as_value().word()))
        && (!BUILTIN || exact::<DictData>(function.builtins.word())?.keys_version() == site.half(1).get());
    is_valid.then(|| site.cache[1].get() as *mut Word)
}

/// Fills a site's cache, and says whether the name is a built-in's.
fn cache_global(cx: Cx) -> Option<bool> {
    let (function, name) = (cx.fp.function(), cx.name());
    let globals = &*function.globals;
    let is_name = matches!(cx.ip.kind, Kind::LoadName | Kind::StoreName);
    if !globals.is_exact() || is_name && !cx.fp.namespace()?.is_object(globals) {
        return None;
    }
    let dict = if globals.find_str(name).is_some() { globals } else { function.builtins.exact::<Dict>()? };
    let (address, versions) =
        (dict.value_address(dict.find_str(name)?), [globals.cache_keys_version()?, dict.cache_keys_version()?]);
    cx.ip.half(0).set(versions[0]);
    cx.ip.half(1).set(versions[1]);
    cx.ip.cache[1].set(address as u64);
    if !dict.is(globals) {
        watch::found_builtin(name);
    }
    Some(!dict.is(globals))
}

pub fn load(cx: Cx) -> Option<Handler> {
    Some(select!(load_global[], cx.ip.kind == Kind::LoadName, cache_global(cx)?))
}

pub fn store(cx: Cx) -> Option<Handler> {
    (!cache_global(cx)?).then_some(())?;
    watch::make_variable(cx.ip.cache[1].get());
    Some(select!(store_global[], cx.ip.kind == Kind::StoreName))
}

handler! {
    fn load_global[const NAME: bool, const BUILTIN: bool](cpu) {
        let address = guard!(cpu, global_address::<NAME, BUILTIN>(cpu.fp, cpu.ip));
        // SAFETY: the keys have not changed, so the entry is still there.
        cpu.store(retained(unsafe { address.read() }))
    }

    fn store_global[const NAME: bool](cpu) {
        let address = guard!(cpu, global_address::<NAME, false>(cpu.fp, cpu.ip));
        // SAFETY: as above.
        cpu.release_and_goto(unsafe { address.replace(cpu.take(0)) }, cpu.ip.next())
    }

    pub fn copy_closure(cpu) {
        let cells = cpu.fp.function().closure.as_ref().map_or(&[][..], |closure| closure.items());
        let Some(cells) = cells.get(..cpu.ip.index()) else { return cpu.run(|cx| Err(cx.malformed())) };
        let first = cpu.fp.program().end_of_locals() - cells.len();
        for (slot, cell) in (first..).zip(cells) {
            // The compiler puts this first, when the slots are empty.
            if cpu.fp.at(slot) != Word::EMPTY {
                return cpu.run(|cx| Err(cx.malformed()));
            }
            cpu.fp.replace(slot, retained(cell.word()));
        }
        cpu.next()
    }

    pub fn load_cell(cpu) {
        match exact::<VariableCellData>(cpu.fp.at(cpu.ip.index())).and_then(|cell| peek(&cell.content)) {
            Some(word) => cpu.store(retained(word)),
            None => cpu.run(general::variables::load_cell),
        }
    }

    pub fn store_cell(cpu) {
        let Some(cell) = exact::<VariableCellData>(cpu.fp.at(cpu.ip.index())) else {
            return cpu.run(general::variables::store_cell);
        };
        let old = cell.content.replace(Some(owned(cpu.take(0))));
        cpu.release_and_goto(old.map_or(Word::EMPTY, Value::into_word), cpu.ip.next())
    }
}
