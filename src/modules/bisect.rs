//! `_bisect`: binary search in a sorted sequence.

use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "_bisect",
    doc: "Binary search in a sorted sequence.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |_, _| Ok(()),
};

/// Where `wanted` belongs: after the items that equal it if `RIGHT`, and otherwise before them.
fn search<const RIGHT: bool>(
    vm: &Vm,
    items: &Value,
    wanted: &Value,
    low: Option<isize>,
    high: Option<isize>,
    key: Option<&Value>,
) -> PyResult<isize> {
    let mut low @ 0.. = low.unwrap_or(0) else { return raise!(vm, ValueError, "lo must be non-negative") };
    let mut high = high.filter(|&high| high != -1).map_or_else(|| vm.len(items).map(|len| len as isize), Ok)?;
    if !vm.is_sequence(items) {
        return raise!(vm, TypeError, "'{}' object does not support indexing", items.type_name());
    }
    let list = items.exact::<List>();
    while low < high {
        let middle = low.midpoint(high);
        let item =
            list.and_then(|list| list.get(middle as usize)).map_or_else(|| vm.get_item(items, &middle.into()), Ok)?;
        let item = if let Some(key) = key { vm.call1(key, &item)? } else { item };
        if if RIGHT { !vm.less(wanted, &item)? } else { vm.less(&item, wanted)? } {
            low = middle + 1
        } else {
            high = middle
        }
    }
    Ok(low)
}

macro_rules! sides {
    ($($find:ident $insert:ident $is_right:literal $doc:literal)*) => { functions! { FUNCTIONS: $(
        #[doc = $doc]
        #[signature = "($module, /, a, x, lo=0, hi=None, *, key=None)"]
        fn $find(vm: &Vm, items: &Value, wanted: &Value, low: Option<isize>, high: Option<isize>, key: Option<&Value>) -> PyResult<isize> {
            search::<$is_right>(vm, items, wanted, low, high, key)
        }

        /// Insert x where it keeps the sequence sorted.
        #[signature = "($module, /, a, x, lo=0, hi=None, *, key=None)"]
        fn $insert(vm: &Vm, items: &Value, item: Value, low: Option<isize>, high: Option<isize>, key: Option<&Value>) -> PyResult<()> {
            let index = $find(vm, items, &key.map_or(Ok(item.clone()), |key| vm.call1(key, &item))?, low, high, key)?;
            match items.exact::<List>() {
                Some(list) => list.insert(vm, index as usize, item),
                None => vm.call_method(items, name!("insert"), &[index.into(), item]).map(drop),
            }
        }
    )* } };
}

sides! {
    bisect_left insort_left false "Return where x belongs, before any items that equal it."
    bisect_right insort_right true "Return where x belongs, after any items that equal it."
}
