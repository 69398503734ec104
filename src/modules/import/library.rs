//! The embedded library, and the functions of `_imp` by which `lib/_embedded.py` reads it.
//!
//! A file at the top of `lib/` is a built-in module. A file in a folder there takes the place of the standard one.

use crate::bytecode::packed::{Archive, File};
use crate::object::prelude::*;
use crate::rt::embedded;
use crate::types::code::Code;

pub fn standard() -> Archive<'static> {
    Archive::new(embedded::standard_library())
}

pub fn own() -> Archive<'static> {
    Archive::new(embedded::own_library())
}

pub fn find(path: &[u8]) -> Option<File<'static>> {
    own().find(path).or_else(|| standard().find(path))
}

/// The names of the modules at the top of `lib/`.
pub fn own_modules() -> impl Iterator<Item = &'static [u8]> {
    own().under(b"").filter_map(|file| file.path.strip_suffix(b".py")).filter(|name| !name.contains(&b'/'))
}

functions! { pub FUNCTIONS:
    /// Return the compiled code of an embedded file, or None.
    #[signature = "($module, path, filename, /)"]
    fn embedded_code(vm: &Vm, path: &Str, filename: &Str) -> PyResult<Option<Ref<Code>>> {
        let file = find(path.as_bytes()).filter(|file| !file.code.is_empty());
        file.map(|file| Code::from_packed(vm, file.code, filename.to_ref())).transpose()
    }

    /// Return the code that the text of a .pya file stands for.
    #[signature = "($module, text, filename, /)"]
    fn assemble(vm: &Vm, text: &Bytes, filename: &Str) -> PyResult<Ref<Code>> {
        vm.assemble(text.as_bytes(), filename)
    }

    /// Return the contents of an embedded file, or None.
    #[signature = "($module, path, /)"]
    fn embedded_data(vm: &Vm, path: &Str) -> PyResult<Option<Ref<Bytes>>> {
        let expand = |file: File| Bytes::build(vm, file.size as usize, |room| _ = zlib_rs::decompress_slice(room, file.compressed, Default::default()));
        find(path.as_bytes()).map(expand).transpose()
    }

    /// Tell whether there is an embedded file with this path.
    #[signature = "($module, path, /)"]
    fn is_embedded(_vm: &Vm, path: &Str) -> bool {
        find(path.as_bytes()).is_some()
    }

    /// List the embedded files whose paths start with the prefix.
    #[signature = "($module, prefix, /)"]
    fn embedded_paths(vm: &Vm, prefix: &Str) -> PyResult<Vec<Value>> {
        let own = own().under(prefix.as_bytes()).filter(|file| file.path.contains(&b'/'));
        standard().under(prefix.as_bytes()).chain(own).map(|file| Str::from_text(vm, file.path).into_py(vm)).collect()
    }
}
