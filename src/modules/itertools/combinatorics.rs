//! Products, combinations and permutations. Each steps a list of positions in its pools, in lexicographic order.

use super::{reduced, state_items};
use crate::object::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Product,
    Combinations,
    WithReplacement,
    Permutations,
}

payload! {
    pub struct Selection(SelectionData) of PRODUCT {
        kind: Plain<Kind>,
        /// One for each place of a product. The others have only one.
        pools: Vec<Ref<Tuple>>,
        width: usize,
        /// A permutation keeps its unused positions here too, in ascending order after the others.
        positions: RefCell<Vec<usize>>,
        has_started: Cell<bool>,
        has_ended: Cell<bool>,
    }
}

macro_rules! selections {
    ($($doc:literal $class:ident $name:tt $new:ident)*) => {native_type! {$(
        #[doc = $doc]
        pub static $class: Selection = $name {
            flags: BASE,
            members: [Selection::METHODS, Selection::$new],
            slots: { iter: crate::object::slots::self_iter, next: Selection::next },
        }
    )*}};
}

selections! {
    "An iterator over every tuple of one item from each iterable." PRODUCT "itertools.product" NEW_PRODUCT
    "An iterator over every choice of r items, in their original order." COMBINATIONS "itertools.combinations" NEW_COMBINATIONS
    "An iterator over every choice of r items, which may repeat." WITH_REPLACEMENT "itertools.combinations_with_replacement" NEW_WITH_REPLACEMENT
    "An iterator over every ordering of r items." PERMUTATIONS "itertools.permutations" NEW_PERMUTATIONS
}

impl Selection {
    fn new(vm: &Vm, class: &Type, kind: Kind, pools: Vec<Ref<Tuple>>, width: usize) -> PyResult<Ref<Selection>> {
        let (size, is_distinct) = (
            pools.iter().map(|pool| pool.len()).min().unwrap_or(0),
            matches!(kind, Kind::Combinations | Kind::Permutations),
        );
        let has_ended = if is_distinct { width > size } else { width > 0 && size == 0 };
        let count = if kind == Kind::Permutations { size } else { width };
        let mut positions = try_vec(vm, count.max(width))?;
        positions.extend((0..count).map(|place| if is_distinct { place } else { 0 }));
        let (kind, positions, has_started) = (Plain(kind), positions.into(), Cell::new(false));
        Selection::alloc_as(
            vm,
            class,
            SelectionData { kind, pools, width, positions, has_started, has_ended: has_ended.into() },
        )
    }

    fn of_one_pool(vm: &Vm, class: &Type, kind: Kind, pool: Ref<Tuple>, width: isize) -> PyResult<Ref<Selection>> {
        Selection::new(
            vm,
            class,
            kind,
            vec![pool],
            width.try_into().map_err(|_| error!(vm, ValueError, "r must be non-negative"))?,
        )
    }

    #[inline]
    fn pool(&self, place: usize) -> &[Value] {
        self.pools[if *self.kind == Kind::Product { place } else { 0 }].items()
    }

    #[inline]
    fn highest(&self, place: usize) -> usize {
        self.pool(place).len() - if *self.kind == Kind::Combinations { self.width - place } else { 1 }
    }

    /// Moves to the next selection, if there is one.
    #[inline]
    fn advance(&self, positions: &mut [usize]) -> Option<()> {
        if *self.kind == Kind::Permutations {
            positions[self.width..].reverse();
            let pivot = positions.windows(2).rposition(|pair| pair[0] < pair[1])?;
            positions.swap(pivot, positions.iter().rposition(|&other| other > positions[pivot])?);
            positions[pivot + 1..].reverse();
            return Some(());
        }
        let place = (0..self.width).rfind(|&place| positions[place] < self.highest(place))?;
        positions[place] += 1;
        for later in place + 1..self.width {
            positions[later] = if *self.kind == Kind::Product {
                0
            } else {
                positions[later - 1] + usize::from(*self.kind == Kind::Combinations)
            };
        }
        Some(())
    }

    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let mut positions = self.positions.borrow_mut();
        if self.has_ended.get() || self.has_started.replace(true) && self.advance(&mut positions).is_none() {
            self.has_ended.set(true);
            return Ok(None);
        }
        Tuple::from_fn(vm, self.width, |place| Ok(self.pool(place)[positions[place]].clone()))
            .map(|row| Some(row.into()))
    }
}

methods! { impl Selection as METHODS:
    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let mut args: Vec<Value> = if self.has_ended.get() { vec![Tuple::empty().into()] } else { self.pools.iter().map(|pool| pool.to_value()).collect() };
        args.extend((*self.kind != Kind::Product).then(|| self.width.max(self.has_ended.get().into()).into()));
        let positions = self.positions.borrow().iter().map(|&position| position.into()).collect();
        let state = (self.has_started.get() && !self.has_ended.get()).then(|| Tuple::from_vec(vm, positions).into_py(vm));
        reduced(vm, self.class(), Tuple::from_vec(vm, args), state)
    }

    /// Restore the positions.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, state: &Value) -> PyResult<()> {
        let (state, count) = (state_items(vm, state, 0..=usize::MAX)?, self.positions.borrow().len());
        if state.len() != count {
            return raise!(vm, ValueError, "invalid arguments");
        }
        if !self.has_ended.get() {
            let clamp = |(place, position)| Ok((vm.to_isize(position)?.max(0) as usize).min(self.highest(place)));
            self.positions.replace(state.iter().enumerate().map(clamp).collect::<PyResult<_>>()?);
            self.has_started.set(true);
        }
        Ok(())
    }
}

methods! { impl Selection as NEW_PRODUCT:
    /// Take the product of the iterables, each of them repeat times.
    #[name = "__new__"]
    #[signature = "($type, *iterables, repeat=1)"]
    fn new_product(cls: &Type, vm: &Vm, iterables: &[Value], repeat: Option<isize>) -> PyResult<Ref<Selection>> {
        let repeat = usize::try_from(repeat.unwrap_or(1)).map_err(|_| error!(vm, ValueError, "repeat argument cannot be negative"))?;
        let width = iterables.len().checked_mul(repeat).filter(|&width| width <= isize::MAX as usize / 8);
        let width = width.ok_or_else(|| error!(vm, OverflowError, "repeat argument too large"))?;
        let (once, mut pools) = (iterables.iter().take(width).map(|items| vm.to_tuple(items)).collect::<PyResult<Vec<_>>>()?, try_vec(vm, width)?);
        pools.extend(once.iter().cycle().take(width).cloned());
        Selection::new(vm, cls, Kind::Product, pools, width)
    }
}

methods! { impl Selection as NEW_COMBINATIONS:
    /// Choose r items of an iterable.
    #[name = "__new__"]
    #[signature = "($type, /, iterable, r)"]
    fn new_combinations(cls: &Type, vm: &Vm, iterable: &Value, width: isize) -> PyResult<Ref<Selection>> {
        Selection::of_one_pool(vm, cls, Kind::Combinations, vm.to_tuple(iterable)?, width)
    }
}

methods! { impl Selection as NEW_WITH_REPLACEMENT:
    /// Choose r items of an iterable, each any number of times.
    #[name = "__new__"]
    #[signature = "($type, /, iterable, r)"]
    fn new_with_replacement(cls: &Type, vm: &Vm, iterable: &Value, width: isize) -> PyResult<Ref<Selection>> {
        Selection::of_one_pool(vm, cls, Kind::WithReplacement, vm.to_tuple(iterable)?, width)
    }
}

methods! { impl Selection as NEW_PERMUTATIONS:
    /// Order r items of an iterable, by default all of them.
    #[name = "__new__"]
    #[signature = "($type, /, iterable, r=None)"]
    fn new_permutations(cls: &Type, vm: &Vm, iterable: &Value, width: Option<&Value>) -> PyResult<Ref<Selection>> {
        let pool = vm.to_tuple(iterable)?;
        let width = match width {
            Some(width) if !width.is_int() => return raise!(vm, TypeError, "Expected int as r"),
            width => width.map_or(Ok(pool.len() as isize), |width| vm.to_isize(width))?,
        };
        Selection::of_one_pool(vm, cls, Kind::Permutations, pool, width)
    }
}
