//! The method resolution order, the base that decides the layout of instances, and changing `__bases__`.

use crate::object::prelude::*;

fn classes(tuple: &Tuple) -> impl Iterator<Item = &Type> + Clone {
    tuple.items().iter().filter_map(Value::downcast::<Type>)
}

/// The base whose instances can serve as instances of all the others.
pub(super) fn best_base(vm: &Vm, bases: &Tuple) -> PyResult<Ref<Type>> {
    let mut best: Option<&Type> = None;
    for base in bases.items() {
        let base = base.downcast::<Type>().ok_or_else(|| error!(vm, TypeError, "bases must be types"))?;
        if !base.has_flag(TypeFlags::BASE) {
            return raise!(vm, TypeError, "type '{}' is not an acceptable base type", base.display_name());
        }
        base.register_builtin(vm)?;
        match best.map(|best| (best.solid_base(), base.solid_base())) {
            Some((winner, candidate)) if winner.extends(&candidate) => {}
            Some((winner, candidate)) if !candidate.extends(&winner) => {
                return raise!(vm, TypeError, "multiple bases have instance lay-out conflict");
            }
            _ => best = Some(base),
        }
    }
    Ok(best.unwrap_or(&OBJECT).to_ref())
}

impl Type {
    fn base_chain(&self) -> impl Iterator<Item = Ref<Type>> {
        core::iter::successors(Some(self.to_ref()), |class| class.base_class())
    }

    fn extends(&self, other: &Type) -> bool {
        self.base_chain().any(|class| class.is(other))
    }

    /// The last class along `__base__` that added anything to instances, other than a dict.
    fn solid_base(&self) -> Ref<Type> {
        let adds = |class: &Ref<Type>| {
            class.base_class().is_none_or(|base| {
                !core::ptr::eq(class.root.layout(), base.root.layout()) || class.slot_count() != base.slot_count()
            })
        };
        self.base_chain().find(adds).unwrap_or_else(|| OBJECT.to_ref())
    }

    /// Whether an instance of one class could be an instance of the other.
    pub fn has_layout_of(&self, other: &Type) -> bool {
        let features = |class: &Type| class.flags() & (TypeFlags::DICT | TypeFlags::WEAKREF);
        let (mine, theirs) = (self.solid_base(), other.solid_base());
        let names =
            |class: &Type| class.slot_names.get().map(|names| names.items().iter().map(Value::id).collect::<Vec<_>>());
        let are_twins = || {
            names(&mine).is_some()
                && names(&mine) == names(&theirs)
                && mine.base_class().zip(theirs.base_class()).is_some_and(|(a, b)| a.solid_base().is(&b.solid_base()))
        };
        features(self) == features(other) && (mine.is(&theirs) || are_twins())
    }

    /// The C3 linearisation.
    pub(super) fn linearize(&self, vm: &Vm) -> PyResult<Vec<Value>> {
        self.register_builtin(vm)?;
        let bases = self.bases.get().unwrap_or_else(Tuple::empty);
        let incomplete =
            |base: &Type| error!(vm, TypeError, "Cannot extend an incomplete type '{}'", base.display_name());
        let orders =
            classes(&bases).map(|base| base.mro.get().ok_or_else(|| incomplete(base))).collect::<PyResult<Vec<_>>>()?;
        let mut order = vec![self.to_value()];
        if let [only] = &orders[..] {
            order.extend_from_slice(only.items());
            return Ok(order);
        }
        if let Some((_, twice)) = classes(&bases)
            .enumerate()
            .find(|(index, base)| classes(&bases).skip(index + 1).any(|other| other.is(base)))
        {
            return raise!(vm, TypeError, "duplicate base class {}", twice.name());
        }
        let mut lists: Vec<&[Value]> = orders.iter().chain([&bases]).map(|list| list.items()).collect();
        loop {
            lists.retain(|list| !list.is_empty());
            let is_free = |head: &&Value| lists.iter().all(|list| !list[1..].iter().any(|later| later.is(head)));
            match lists.iter().map(|list| &list[0]).find(is_free) {
                Some(next) => {
                    order.push(next.clone());
                    lists.iter_mut().filter(|list| list[0].is(next)).for_each(|list| *list = &list[1..]);
                }
                None if lists.is_empty() => return Ok(order),
                None => {
                    let heads = lists
                        .iter()
                        .enumerate()
                        .filter(|(index, list)| !lists[..*index].iter().any(|other| other[0].is(&list[0])));
                    let names: Vec<_> =
                        heads.filter_map(|(_, list)| Some(list[0].downcast::<Type>()?.name().to_string())).collect();
                    return raise!(
                        vm,
                        TypeError,
                        "Cannot create a consistent method resolution\norder (MRO) for bases {}",
                        names.join(", ")
                    );
                }
            }
        }
    }

    /// Works out `__mro__` again, through the metaclass's `mro()`.
    pub(super) fn update_mro(&self, vm: &Vm) -> PyResult<()> {
        let order = if self.class().inherits_from(&TYPE, name!("mro")) {
            Tuple::from_vec(vm, self.linearize(vm)?)?
        } else {
            let order = vm.to_tuple(&vm.call_special(&self.as_value(), name!("mro"), &[])?.into())?;
            self.check_custom_mro(vm, &order)?;
            order
        };
        let _old = self.mro.replace(Some(order));
        self.modified();
        Ok(())
    }

    fn check_custom_mro(&self, vm: &Vm, order: &Tuple) -> PyResult<()> {
        if order.is_empty() {
            return raise!(vm, TypeError, "type MRO must not be empty");
        }
        for item in order.items() {
            let class = item
                .downcast::<Type>()
                .ok_or_else(|| error!(vm, TypeError, "mro() returned a non-class ('{}')", item.type_name()))?;
            if !self.extends(&class.solid_base()) {
                return raise!(
                    vm,
                    TypeError,
                    "mro() returned base with unsuitable layout ('{}')",
                    class.display_name()
                );
            }
        }
        Ok(())
    }

    pub(super) fn change_bases(&self, vm: &Vm, value: &Value) -> PyResult<()> {
        let name = self.display_name();
        let Some(bases) = value.downcast::<Tuple>() else {
            return raise!(vm, TypeError, "can only assign tuple to {name}.__bases__, not {}", value.type_name());
        };
        if bases.is_empty() {
            return raise!(vm, TypeError, "can only assign non-empty tuple to {name}.__bases__, not ()");
        }
        if let Some(other) = bases.items().iter().find(|base| base.downcast::<Type>().is_none()) {
            return raise!(vm, TypeError, "{name}.__bases__ must be tuple of classes, not '{}'", other.type_name());
        }
        if classes(bases).any(|base| base.is_subtype(self) || base.extends(self)) {
            return raise!(vm, TypeError, "a __bases__ item causes an inheritance cycle");
        }
        let (base, old_base) = (best_base(vm, bases)?, self.base_class().unwrap_or_else(|| OBJECT.to_ref()));
        if !base.has_layout_of(&old_base)
            || base.spec.is_some() != old_base.spec.is_some() && [&base, &old_base].iter().any(|it| it.is(&OBJECT))
        {
            let part = if base.is(&OBJECT) || old_base.is(&OBJECT) { "deallocator" } else { "object layout" };
            return raise!(
                vm,
                TypeError,
                "__bases__ assignment: '{}' {part} differs from '{}'",
                base.display_name(),
                old_base.display_name()
            );
        }

        self.base.set(Some(base));
        let old_bases = self.set_bases(bases.to_ref());
        let mut affected = Vec::new();
        self.for_hierarchy(|class| affected.push((class.to_ref(), class.mro.get())));
        let result = affected.iter().try_for_each(|(class, _)| class.update_mro(vm));
        // A metaclass's `mro()` may have assigned to `__bases__` itself, and that assignment then stands.
        if result.is_err() && self.bases.get().is_some_and(|now| now.is(bases)) {
            self.base.set(Some(old_base));
            self.set_bases(old_bases.unwrap_or_else(Tuple::empty));
            affected.iter().for_each(|(class, order)| class.mro.set(order.clone()));
        }
        affected.iter().for_each(|(class, _)| class.modified());
        affected.iter().for_each(|(class, _)| class.update_all_slots());
        result
    }
}
