//! The files that are built into the binary, and the functions of `_imp` by which `lib/` reads them.
//!
//! A file at the top of `lib/` is a built-in module. A file in a folder there takes the place of the standard one.

use core::cell::OnceCell;

use crate::bytecode::packed::{self, Archive, File};
use crate::compiler::{self, Mode, Source};
use crate::modules::execute::{compiler_context, compiler_options};
use crate::modules::posix::fs_encode;
use crate::object::prelude::*;
use crate::rt::embedded;
use crate::types::code::Code;

pub fn standard() -> Archive<'static> {
    Archive::new(embedded::standard_library())
}

pub fn own() -> Archive<'static> {
    Archive::new(embedded::own_library())
}

/// The names of the modules at the top of `lib/`.
pub fn own_modules() -> impl Iterator<Item = &'static [u8]> {
    own().under(b"").filter_map(|file| file.path.strip_suffix(b".py")).filter(|name| !name.contains(&b'/'))
}

/// A folder of embedded files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tree {
    Library,
    /// What `--bundle` has added.
    App,
}

static ROOTS: Global<OnceCell<[Vec<u8>; 2]>> = Global::new(OnceCell::new());

/// Says which paths the library and the app have.
pub fn mount(library: Vec<u8>, app: Vec<u8>) {
    ROOTS.get_or_init(|| [library, app]);
}

impl Tree {
    pub fn root(self) -> &'static [u8] {
        ROOTS.get().map_or(b"", |roots| &roots[self as usize])
    }

    /// The tree that an absolute path leads into, and the rest of the path.
    pub fn holding(path: &[u8]) -> Option<(Tree, &[u8])> {
        [Tree::Library, Tree::App].into_iter().find_map(|tree| match path.strip_prefix(tree.root())? {
            rest @ [] | [b'/', rest @ ..] => Some((tree, rest)),
            _ => None,
        })
    }

    /// The archives, the first of which wins.
    fn archives(self) -> [Archive<'static>; 2] {
        match self {
            Tree::Library => [own(), standard()],
            Tree::App => [Archive::new(b""), Archive::new(embedded::app().unwrap_or_default())],
        }
    }

    pub fn find(self, path: &[u8]) -> Option<File<'static>> {
        let [overlay, main] = self.archives();
        path.contains(&b'/').then(|| overlay.find(path)).flatten().or_else(|| main.find(path))
    }

    /// The files whose paths start with `prefix`.
    pub fn under(self, prefix: &[u8]) -> impl Iterator<Item = File<'static>> {
        let [overlay, main] = self.archives();
        main.under(prefix).chain(overlay.under(prefix).filter(|file| file.path.contains(&b'/')))
    }
}

pub fn find(path: &[u8]) -> Option<File<'static>> {
    Tree::holding(path).and_then(|(tree, rest)| tree.find(rest))
}

/// A name that no file can have matches none.
fn encoded(vm: &Vm, path: &Value) -> PyResult<Vec<u8>> {
    Ok(vm.catch(fs_encode(vm, path), &exc::ValueError)?.unwrap_or_default().into_bytes())
}

/// The packed code of a source file.
fn precompile(vm: &Vm, name: &Str, contents: &[u8]) -> PyResult<Vec<u8>> {
    let (context, options) = (compiler_context(), compiler_options(name, Mode::Exec));
    let unit = compiler::parse(&context, Source::Bytes(contents), &options)
        .and_then(|tree| compiler::generate(&context, tree, &options));
    packed::pack_code(&vm.compiler_outcome(&context, options.filename, unit)?)
        .map_err(|error| error!(vm, ValueError, "{}", error.message()))
}

functions! { pub FUNCTIONS:
    /// Return the compiled code of an embedded file, or None.
    #[signature = "($module, path, /)"]
    pub fn embedded_code(vm: &Vm, path: &Str) -> PyResult<Option<Ref<Code>>> {
        let file = find(&encoded(vm, &path.as_value())?).filter(|file| !file.code.is_empty());
        file.map(|file| Code::from_packed(vm, file.code, path.to_ref())).transpose()
    }

    /// Return the code that the text of a .pya file stands for.
    #[signature = "($module, text, filename, /)"]
    fn assemble(vm: &Vm, text: &Bytes, filename: &Str) -> PyResult<Ref<Code>> {
        vm.assemble(text.as_bytes(), filename)
    }

    /// Return the contents of an embedded file, or None.
    #[signature = "($module, path, /)"]
    fn embedded_data(vm: &Vm, path: &Value) -> PyResult<Option<Ref<Bytes>>> {
        find(&encoded(vm, path)?).map(|file| Bytes::build(vm, file.size as usize, |room| file.expand(room))).transpose()
    }

    /// Tell whether there is an embedded file with this path.
    #[signature = "($module, path, /)"]
    fn is_embedded(vm: &Vm, path: &Value) -> PyResult<bool> {
        Ok(find(&encoded(vm, path)?).is_some())
    }

    /// Tell whether a path leads into a bundled app.
    #[signature = "($module, path, /)"]
    fn is_in_app(vm: &Vm, path: &Value) -> PyResult<bool> {
        Ok(Tree::holding(&encoded(vm, path)?).is_some_and(|(tree, _)| tree == Tree::App))
    }

    /// Return the archive of an app, from a dict that maps relative paths to contents, and the address to load it at.
    #[signature = "($module, files, /)"]
    fn pack_app(vm: &Vm, files: &Dict) -> PyResult<(Vec<u8>, usize)> {
        let mut parts = Vec::new();
        for (name, contents) in files.entries() {
            let (path, contents) = (fs_encode(vm, &name)?, vm.buffer(&contents)?);
            // Packages hold templates and the like that are named as Python is. Importing one reports its error.
            let code = path.as_bytes().ends_with(b".py").then(|| precompile(vm, &*vm.str(&name)?, &contents));
            let code = vm.catch(code.transpose(), &exc::SyntaxError)?.flatten().unwrap_or_default();
            parts.push((path, code, packed::compress(&contents), contents.len()));
        }
        if parts.iter().map(|(_, code, _, size)| code.len() + size).sum::<usize>() > i32::MAX as usize {
            return raise!(vm, ValueError, "an app may hold at most 2 GB");
        }
        let files = parts.iter().map(|(path, code, compressed, size)| File { path: path.as_bytes(), code, compressed, size: *size as u32 });
        Ok((packed::pack_archive(b"", &files.collect::<Vec<_>>()), embedded::APP_ADDRESS))
    }
}
