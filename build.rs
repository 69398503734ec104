//! Embeds the library, and links the binary statically, with GMP and without a C library.

extern crate alloc;

#[allow(dead_code, unused_imports)]
#[path = "src/bytecode/mod.rs"]
mod bytecode;
#[allow(dead_code, unused_imports)]
#[path = "src/compiler/mod.rs"]
mod compiler;
#[path = "build/library.rs"]
mod library;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("run by Cargo"));
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("run by Cargo"));
    library::embed(&root, &out)?;
    link_freestanding(&root, &out)
}

fn link_freestanding(root: &Path, out: &Path) -> io::Result<()> {
    // Dependencies ask for parts of glibc, and for a shared GMP. These stand-ins come first on the search path.
    let stand_ins = out.join("stand-ins");
    fs::create_dir_all(&stand_ins)?;
    for name in ["c", "m", "rt", "pthread", "dl", "util"] {
        fs::write(stand_ins.join(format!("lib{name}.a")), "!<arch>\n")?;
    }
    fs::write(stand_ins.join("libgmp.so"), "INPUT(-l:libgmp.a)\n")?;

    println!("cargo:rerun-if-changed=linker.ld");
    println!("cargo:rerun-if-changed=build/startup_code.ld");
    let [search_path, includes] = [stand_ins, root.join("build")].map(|folder| format!("-L{}", folder.display()));
    let script = format!("-T{}", root.join("linker.ld").display());
    let map = format!("-Wl,-Map={}", out.join("apython.map").display());
    for argument in ["-nostartfiles", "-nostdlib", "-static", "-no-pie", &search_path, &includes, &script, &map] {
        println!("cargo:rustc-link-arg-bins={argument}");
    }
    Ok(())
}
