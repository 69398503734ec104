//! `_decimal`: the General Decimal Arithmetic Specification, on binary coefficients.

mod arithmetic;
mod class;
mod context;
mod number;
mod operations;
mod powers;
mod rules;
mod short;
mod signals;
mod text;
mod whole;

use crate::object::prelude::*;
use context::{Context, ROUNDINGS, TEMPLATES};
use rules::{Limits, MAX_PREC};

pub static DEF: ModuleDef = ModuleDef {
    name: "_decimal",
    doc: "Decimal floating-point arithmetic.",
    functions: &[context::FUNCTIONS],
    types: &[&class::DECIMAL, &context::CONTEXT],
    init,
};

fn init(vm: &Vm, module: &Module) -> PyResult<()> {
    vm.call_method(&vm.import_attribute("numbers", "Number")?, name!("register"), &[class::DECIMAL.to_value()])?;
    signals::add_classes(vm, module)?;
    module.add(vm, "DecimalTuple", class::tuple_class(vm))?;
    TEMPLATES.iter().enumerate().try_for_each(|(index, name)| module.add(vm, name, Context::template(vm, index)))?;
    ROUNDINGS.iter().try_for_each(|(name, _)| module.add(vm, name, Str::intern_static(name)))?;
    ["HAVE_THREADS", "HAVE_CONTEXTVAR"].iter().try_for_each(|name| module.add(vm, name, true))?;
    module.add(vm, "__version__", "1.70")?;
    // `decimal` imports this. It names the release of CPython's library whose behaviour this module has.
    module.add(vm, "__libmpdec_version__", "2.5.1")?;
    let Limits { emin, emax, .. } = Limits::WIDEST;
    let etiny = Limits::WIDEST.etiny();
    module.add_constants(vm, &[("MAX_PREC", MAX_PREC), ("MAX_EMAX", emax), ("MIN_EMIN", emin), ("MIN_ETINY", etiny)])
}
