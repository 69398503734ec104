//! `_symtable`: the compiler's scopes, as namespaces for the `symtable` module.

use super::execute::{compiler_context, compiler_options, file_name, with_source};
use crate::bytecode::CodeFlags;
use crate::compiler::symbols::{Table, Uses};
use crate::compiler::{self, Mode};
use crate::object::prelude::*;

pub static DEF: ModuleDef =
    ModuleDef { name: "_symtable", doc: "The compiler's symbol tables.", functions: &[FUNCTIONS], types: &[], init };

const HOME_SHIFT: u32 = 12;

fn init(vm: &Vm, module: &Module) -> PyResult<()> {
    let uses = [
        ("USE", Uses::READ),
        ("DEF_GLOBAL", Uses::GLOBAL),
        ("DEF_NONLOCAL", Uses::NONLOCAL),
        ("DEF_LOCAL", Uses::ASSIGNED),
        ("DEF_PARAM", Uses::PARAMETER),
        ("DEF_FREE_CLASS", Uses::FREE_IN_METHOD),
        ("DEF_IMPORT", Uses::IMPORTED),
        ("DEF_BOUND", Uses::BOUND),
        ("DEF_ANNOT", Uses::ANNOTATED),
        ("DEF_TYPE_PARAM", Uses::TYPE_PARAMETER),
    ];
    uses.iter().try_for_each(|(name, uses)| module.add(vm, name, uses.bits()))?;
    // These follow the order of `ScopeKind` and of `Home`.
    let kinds = ["FUNCTION", "CLASS", "MODULE", "ANNOTATION", "TYPE_VAR_BOUND", "TYPE_ALIAS", "TYPE_PARAM"];
    kinds.iter().enumerate().try_for_each(|(number, kind)| module.add(vm, &format!("TYPE_{kind}"), number))?;
    ["LOCAL", "GLOBAL_EXPLICIT", "GLOBAL_IMPLICIT", "FREE", "CELL"]
        .iter()
        .zip(1..)
        .try_for_each(|(home, number)| module.add(vm, home, number))?;
    module.add_constants(vm, &[("DEF_FREE", 0x20), ("SCOPE_OFF", HOME_SHIFT.into()), ("SCOPE_MASK", 15)])
}

payload! {
    struct Entry(EntryData) of ENTRY {}
}

native_type! {
    /// One scope.
    static ENTRY: Entry = "symtable entry" {
        flags: DICT,
        slots: {
            repr: |this: &Value, vm: &Vm| -> PyResult<String> {
                let field = |name| vm.str(&vm.get_attribute(this, name)?);
                Ok(format!("<symtable entry {}({}), line {}>", field(name!("name"))?, this.id(), field(name!("lineno"))?))
            },
        },
    }
}

fn entry(vm: &Vm, table: &Table, index: usize) -> PyResult {
    let (scope, symbols, _guard) = (&table.scopes[index], Dict::new(vm)?, vm.recurse(" during compilation")?);
    for (name, symbol) in scope.symbols.iter() {
        symbols.set(vm, &name.into_py(vm)?, (symbol.uses.bits() | (symbol.home as u32) << HOME_SHIFT).into())?;
    }
    let object = Entry::alloc(vm, EntryData {})?.into_value();
    let fields = [
        ("name", scope.name.into_py(vm)),
        ("id", object.id().into_py(vm)),
        ("type", (scope.kind as u8).into_py(vm)),
        ("lineno", scope.at.line.into_py(vm)),
        ("nested", scope.flags.contains(CodeFlags::NESTED).into_py(vm)),
        ("symbols", symbols.into_py(vm)),
        ("varnames", scope.parameters.iter().map(|name| name.into_py(vm)).collect::<PyResult<Vec<_>>>().into_py(vm)),
        (
            "children",
            scope.children.iter().map(|&child| entry(vm, table, child)).collect::<PyResult<Vec<_>>>().into_py(vm),
        ),
    ];
    fields.into_iter().try_for_each(|(name, value)| vm.set_attribute(&object, Str::intern_static(name), &value?))?;
    Ok(object)
}

functions! { FUNCTIONS:
    /// Return the outermost scope of some source.
    #[signature = "($module, source, filename, startstr, /)"]
    fn symtable(vm: &Vm, source: &Value, filename: &Value, mode: &str) -> PyResult {
        let filename = file_name(vm, filename)?;
        let options = compiler_options(&filename, match mode {
            "exec" => Mode::Exec,
            "eval" => Mode::Eval,
            "single" => Mode::Single,
            _ => return raise!(vm, ValueError, "symtable() arg 3 must be 'exec' or 'eval' or 'single'"),
        });
        with_source(vm, source, "symtable() arg 1 must be a string or bytes object", |source| {
            let context = compiler_context();
            let table = compiler::parse(&context, source, &options).and_then(|tree| compiler::analyze(&context, tree));
            entry(vm, &vm.compiler_outcome(&context, options.filename, table)?, 0)
        })
    }
}
