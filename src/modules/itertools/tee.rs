//! `tee`: several iterators over one, which keep only the items that some have yet to see.

use super::{reduced, state_items};
use crate::object::prelude::*;

const BLOCK_SIZE: usize = 64;

payload! {
    /// A link in the chain of saved items.
    pub struct Block(BlockData) of BLOCK {
        source: Value,
        items: RefCell<Vec<Value>>,
        next: Field<Option<Ref<Block>>>,
        is_running: Cell<bool>,
    }
}
payload! { pub struct Tee(TeeData) of TEE { block: Field<Ref<Block>>, index: Cell<usize> } }

native_type! {
    pub static BLOCK: Block = "itertools._tee_dataobject" { members: [Block::METHODS], }
    /// An iterator that can be copied.
    pub static TEE: Tee = "itertools._tee" {
        flags: WEAKREF,
        members: [Tee::METHODS],
        slots: { iter: crate::object::slots::self_iter, next: Tee::next },
    }
}

impl Block {
    fn new(vm: &Vm, source: Value, items: Vec<Value>, next: Option<Ref<Block>>) -> PyResult<Ref<Block>> {
        Block::alloc(vm, BlockData { source, items: items.into(), next: next.into(), is_running: Cell::new(false) })
    }

    fn fetch(&self, vm: &Vm) -> PyResult<Option<Value>> {
        if self.is_running.replace(true) {
            return raise!(vm, RuntimeError, "cannot re-enter the tee iterator");
        }
        let item = vm.next_inner(&self.source);
        self.is_running.set(false);
        item.inspect(|item| self.items.borrow_mut().extend(item.clone()))
    }
}

methods! { impl Block as METHODS:
    /// Rebuild a pickled block.
    #[signature = "($type, iterable, values, next, /)"]
    fn __new__(_cls: &Type, vm: &Vm, source: Value, items: &List, next: &Value) -> PyResult<Ref<Block>> {
        let link = next.exact::<Block>().filter(|_| items.len() == BLOCK_SIZE);
        if items.len() > BLOCK_SIZE || link.is_none() && !next.is_none() {
            return raise!(vm, ValueError, "Invalid arguments");
        }
        Block::new(vm, source, items.to_vec(vm)?, link.map(Block::to_ref))
    }

    /// Say how to pickle the block.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let items = self.items.borrow().clone();
        reduced(vm, &BLOCK, (&self.source, items, self.next.get()), None)
    }
}

impl Tee {
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let mut block = self.block.get();
        if self.index.get() >= BLOCK_SIZE {
            let next = block
                .next
                .get()
                .map_or_else(|| Block::new(vm, block.source.clone(), Vec::with_capacity(BLOCK_SIZE), None), Ok)?;
            block.next.set(Some(next.clone()));
            self.index.set(0);
            self.block.set(next.clone());
            block = next;
        }
        let saved = block.items.borrow().get(self.index.get()).cloned();
        let item = if saved.is_some() { saved } else { block.fetch(vm)? };
        Ok(item.inspect(|_| self.index.update(|index| index + 1)))
    }
}

methods! { impl Tee as METHODS:
    /// Make an iterable's iterator one that can be copied.
    #[signature = "($type, iterable, /)"]
    fn __new__(_cls: &Type, vm: &Vm, iterable: &Value) -> PyResult<Ref<Tee>> {
        let source = vm.iter(iterable)?;
        match source.exact::<Tee>() {
            Some(tee) => tee.__copy__(vm),
            None => Tee::alloc(vm, TeeData { block: Block::new(vm, source, Vec::new(), None)?.into(), index: Cell::new(0) }),
        }
    }

    /// Return an independent iterator over the same items.
    #[signature = "($self, /)"]
    fn __copy__(&self, vm: &Vm) -> PyResult<Ref<Tee>> {
        Tee::alloc(vm, TeeData { block: self.block.get().into(), index: self.index.clone() })
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        reduced(vm, &TEE, (Tuple::empty(),), Some((self.block.get(), self.index.get()).into_py(vm)))
    }

    /// Restore the position.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, state: &Value) -> PyResult<()> {
        let state = state_items(vm, state, 2..=2)?;
        let block = state[0].exact::<Block>().ok_or_else(|| error!(vm, TypeError, "the state must start with a block"))?;
        let index = usize::try_from(vm.to_isize(&state[1])?).ok().filter(|&index| index <= BLOCK_SIZE);
        self.index.set(index.ok_or_else(|| error!(vm, ValueError, "Index out of range"))?);
        self.block.set(block.to_ref());
        Ok(())
    }
}

functions! { pub FUNCTIONS:
    /// Return n independent iterators over an iterable.
    #[signature = "($module, iterable, n=2, /)"]
    fn tee(vm: &Vm, iterable: &Value, count: Option<isize>) -> PyResult<Ref<Tuple>> {
        let count = usize::try_from(count.unwrap_or(2)).map_err(|_| error!(vm, ValueError, "n must be >= 0"))?;
        if count == 0 {
            return Ok(Tuple::empty());
        }
        let first = Tee::__new__(&TEE, vm, iterable)?;
        Tuple::from_fn(vm, count, |_| first.__copy__(vm).into_py(vm))
    }
}
