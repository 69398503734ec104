//! `_heapq`: a binary heap in a list.

use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "_heapq",
    doc: "A priority queue in a list.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |_, _| Ok(()),
};

/// With `MAX`, the largest item is on top.
struct Heap<'a, const MAX: bool>(&'a Vm, &'a List);

impl<const MAX: bool> Heap<'_, MAX> {
    /// Whether one item belongs above another.
    #[inline(always)]
    fn outranks(&self, first: usize, second: usize) -> PyResult<bool> {
        let (first, second) = if MAX { (second, first) } else { (first, second) };
        self.1.quick_order(first, second).map_or_else(|| self.compare(first, second), |order| Ok(order.is_lt()))
    }

    #[inline(never)]
    fn compare(&self, first: usize, second: usize) -> PyResult<bool> {
        let (Heap(vm, list), len) = (self, self.1.len());
        let is_less = vm.compare_bool(&list.get(first).into(), &list.get(second).into(), CompareOp::Lt)?;
        if list.len() == len { Ok(is_less) } else { raise!(vm, RuntimeError, "list changed size during iteration") }
    }

    fn rise(&self, mut position: usize, top: usize) -> PyResult<()> {
        while position > top && self.outranks(position, (position - 1) / 2)? {
            self.1.swap(position, (position - 1) / 2);
            position = (position - 1) / 2;
        }
        Ok(())
    }

    /// Most items belong near the bottom, so going all the way down and then back up takes the fewest comparisons.
    fn sink(&self, top: usize) -> PyResult<()> {
        let (mut position, len) = (top, self.1.len());
        while position < len / 2 {
            let left = 2 * position + 1;
            let child = left + usize::from(left + 1 < len && !self.outranks(left, left + 1)?);
            self.1.swap(position, child);
            position = child;
        }
        self.rise(position, top)
    }

    fn replace(&self, item: Value) -> PyResult {
        let top = self.1.get(0).ok_or_else(|| error!(self.0, IndexError, "index out of range"))?;
        self.1.set(0, item);
        self.sink(0).map(|()| top)
    }

    fn pop(&self) -> PyResult {
        let last = self.1.pop().ok_or_else(|| error!(self.0, IndexError, "index out of range"))?;
        if self.1.is_empty() { Ok(last) } else { self.replace(last) }
    }

    fn arrange(&self) -> PyResult<()> {
        (0..self.1.len() / 2).rev().try_for_each(|top| self.sink(top))
    }
}

functions! { FUNCTIONS:
    /// Add an item to a heap.
    #[signature = "($module, heap, item, /)"]
    fn heappush(vm: &Vm, heap: &List, item: Value) -> PyResult<()> {
        heap.push(vm, item).and_then(|()| Heap::<false>(vm, heap).rise(heap.len() - 1, 0))
    }

    /// Take out and return the smallest item.
    #[signature = "($module, heap, /)"]
    fn heappop(vm: &Vm, heap: &List) -> PyResult {
        Heap::<false>(vm, heap).pop()
    }

    /// Take out and return the smallest item, then add this one.
    #[signature = "($module, heap, item, /)"]
    fn heapreplace(vm: &Vm, heap: &List, item: Value) -> PyResult {
        Heap::<false>(vm, heap).replace(item)
    }

    /// Add an item, then take out and return the smallest.
    #[signature = "($module, heap, item, /)"]
    fn heappushpop(vm: &Vm, heap: &List, item: Value) -> PyResult {
        if heap.get(0).map_or(Ok(false), |top| vm.less(&top, &item))? { heapreplace(vm, heap, item) } else { Ok(item) }
    }

    /// Make a list a heap, in linear time.
    #[signature = "($module, heap, /)"]
    fn heapify(vm: &Vm, heap: &List) -> PyResult<()> {
        Heap::<false>(vm, heap).arrange()
    }

    /// heappop, for a heap with the largest item on top.
    #[signature = "($module, heap, /)"]
    fn _heappop_max(vm: &Vm, heap: &List) -> PyResult {
        Heap::<true>(vm, heap).pop()
    }

    /// heapreplace, for a heap with the largest item on top.
    #[signature = "($module, heap, item, /)"]
    fn _heapreplace_max(vm: &Vm, heap: &List, item: Value) -> PyResult {
        Heap::<true>(vm, heap).replace(item)
    }

    /// heapify, with the largest item on top.
    #[signature = "($module, heap, /)"]
    fn _heapify_max(vm: &Vm, heap: &List) -> PyResult<()> {
        Heap::<true>(vm, heap).arrange()
    }
}
