//! Objects that start-up owes a program, but that would cost an import to make: `exit`, `help` and their like from
//! `site`, the `__loader__` of `__main__`, and the `__spec__` of `builtins`. Each makes the real one when it is first used.

use crate::object::prelude::*;

const FROM_SITE: [&str; 6] = ["quit", "exit", "copyright", "credits", "license", "help"];
const FROM_IMPORTLIB: [&str; 2] = ["__spec__", "__loader__"];

payload! {
    pub struct StandIn(StandInData) of STAND_IN {
        /// The name in `builtins`, or that of the loader's class.
        name: Plain<&'static str>,
        /// The file that a loader is for.
        path: Option<Ref<Str>>,
        real: Field<Option<Value>>,
    }
}

native_type! {
    /// Stands for an object that is made when it is first used.
    pub static STAND_IN: StandIn = "_imp.StandIn" {
        slots: { call: StandIn::call, getattr: StandIn::get_attribute, repr: StandIn::repr },
    }
}

/// Does the work of `site` where it has no folders to add.
pub fn defer_site(vm: &Vm) -> PyResult<()> {
    FROM_SITE.into_iter().try_for_each(|name| vm.builtins_module().add(vm, name, StandIn::new(vm, name, None)))
}

/// Gives `__main__` a loader of this class, or its stand-in until `importlib` has been set up.
pub fn set_main_loader(vm: &Vm, main: &Module, class: &'static str, path: Option<&Str>) -> PyResult<()> {
    let loader = StandIn::new(vm, class, path)?;
    main.add(vm, "__loader__", if super::is_deferred() { loader.into() } else { loader.real(vm)? })
}

/// Gives `builtins` stand-ins for what `importlib` will give it, or takes them away again to make room for that.
pub fn describe_builtins(vm: &Vm) -> PyResult<()> {
    for name in FROM_IMPORTLIB {
        vm.builtins_module().add(vm, name, super::is_deferred().then(|| StandIn::new(vm, name, None)).transpose()?)?;
    }
    Ok(())
}

pub(super) fn replace_main_loader(vm: &Vm) -> PyResult<()> {
    let Some(Ok(main)) = vm.modules().get_str(name!("__main__")).map(Value::into_ref::<Module>) else { return Ok(()) };
    let Some(Ok(loader)) = main.dict().get_str(name!("__loader__")).map(Value::into_ref::<StandIn>) else {
        return Ok(());
    };
    main.add(vm, "__loader__", loader.real(vm))
}

impl StandIn {
    fn new(vm: &Vm, name: &'static str, path: Option<&Str>) -> PyResult<Ref<StandIn>> {
        StandIn::alloc(vm, StandInData { name: Plain(name), path: path.map(Str::to_ref), real: Field::none() })
    }

    fn real(&self, vm: &Vm) -> PyResult {
        if let Some(real) = self.real.get() {
            return Ok(real);
        }
        let real = match &self.path {
            Some(path) => {
                let class = vm.import_attribute("_frozen_importlib_external", *self.name)?;
                vm.call(&class, &[name!("__main__").into(), path.to_value()])?
            }
            None if FROM_SITE.contains(&*self.name) => made_by_site(vm, *self.name)?,
            None if FROM_IMPORTLIB.contains(&*self.name) => vm.import_attribute("builtins", *self.name)?,
            None => vm.import_attribute("_frozen_importlib", *self.name)?,
        };
        self.real.set(Some(real.clone()));
        Ok(real)
    }

    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        vm.call_with(&self.real(vm)?, args)
    }

    fn get_attribute(&self, vm: &Vm, name: &Str) -> PyResult {
        vm.get_attribute(&self.real(vm)?, name)
    }

    fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        vm.repr(&self.real(vm)?)
    }
}

/// Has `site` replace the stand-ins in `builtins`, but not what the program has put in their place.
fn made_by_site(vm: &Vm, wanted: &str) -> PyResult {
    let before = FROM_SITE.map(Str::intern_static).map(|name| (name, vm.builtins().get_str(name)));
    let site = vm.import("site")?;
    for setter in [name!("setquit"), name!("setcopyright"), name!("sethelper")] {
        vm.call_method(&site, setter, &[])?;
    }
    let real = vm.import_attribute("builtins", wanted)?;
    for (name, value) in before {
        value.filter(|value| !value.is_a(&STAND_IN)).map_or(Ok(()), |value| vm.builtins().set_str(vm, name, value))?;
    }
    Ok(real)
}
