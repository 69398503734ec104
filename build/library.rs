//! Compiles CPython's library and our own `lib/` into two archives, and hands them to the linker.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io, thread};

use crate::bytecode::packed::{self, File};
use crate::compiler::{self, Mode, Options, Source};

/// Tests, what needs Tk, and what belongs to one installation of CPython.
const LEFT_OUT: &[&str] = &[
    "test",
    "tests",
    "idlelib",
    "tkinter",
    "turtle.py",
    "turtledemo",
    "__pycache__",
    "site-packages",
    "dist-packages",
    "lib-dynload",
    "sitecustomize.py",
    "EXTERNALLY-MANAGED",
    "LICENSE.txt",
];

/// These are large and seldom used, so only their source is kept, and an import compiles it.
const SOURCE_ONLY: [&str; 2] = ["pydoc_data/", "lib2to3/"];

/// What most programs import, from scripts/order_startup.py. These files go first.
const STARTUP_FILES: &str = include_str!("startup_files.txt");

const NO_LIBRARY: &str = "apython builds Python 3.12's standard library into itself, and found none. Install CPython \
    3.12 (`uv python install 3.12`, `pyenv install 3.12` or `apt-get install python3.12`), or set APYTHON_STDLIB to \
    the Lib/ folder of its source.";

pub fn embed(root: &Path, out: &Path) -> io::Result<()> {
    println!("cargo:rerun-if-changed=lib");
    println!("cargo:rerun-if-changed=NOTICES.txt");
    println!("cargo:rerun-if-env-changed=APYTHON_STDLIB");
    let stdlib = env::var_os("APYTHON_STDLIB").map(PathBuf::from).or_else(newest_installed);
    let stdlib = stdlib
        .filter(|folder| folder.join("os.py").is_file())
        .ok_or_else(|| io::Error::other(NO_LIBRARY))?
        .canonicalize()?;

    // This program is rebuilt whenever the compiler changes.
    let times = [env::current_exe()?, stdlib.join("os.py")]
        .map(|file| fs::metadata(file).and_then(|file| file.modified()).ok());
    let (stamp, stamp_file) = (format!("{stdlib:?} {times:?}"), out.join("stdlib.stamp"));
    if fs::read_to_string(&stamp_file).ok().as_ref() != Some(&stamp) {
        fs::write(out.join("stdlib.bin"), archive(&stdlib, &[("LICENSE.txt", python_licence(&stdlib)?)])?)?;
        fs::write(stamp_file, stamp)?;
    }
    let notices = ["LICENSE", "NOTICES.txt"].map(|name| (name, root.join(name)));
    fs::write(out.join("lib.bin"), archive(&root.join("lib"), &notices)?)?;

    let mut assembly = String::from(".section .note.GNU-stack,\"\",@progbits\n.section .rodata.library,\"a\"\n");
    for name in ["lib", "stdlib"] {
        let (symbol, file) = (format!("apython_{name}"), out.join(format!("{name}.bin")));
        assembly += &format!(".globl {symbol}_start, {symbol}_end\n{symbol}_start: .incbin {file:?}\n{symbol}_end:\n");
    }
    fs::write(out.join("library.s"), assembly)?;
    println!("cargo:rustc-link-arg={}", out.join("library.s").display());
    Ok(())
}

/// The library of the newest CPython 3.12 that runs.
fn newest_installed() -> Option<PathBuf> {
    let home = env::home_dir().unwrap_or_default();
    let folder = |variable, default| env::var_os(variable).map_or_else(|| home.join(default), PathBuf::from);
    let collections = [
        folder("XDG_CACHE_HOME", ".cache").join("apython"),
        folder("PYENV_ROOT", ".pyenv").join("versions"),
        home.join(".local/share/uv/python"),
    ];
    let installed =
        collections.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path().join("bin/python3.12"));
    let describe =
        "import os, sys; print(sys.implementation.name, *sys.version_info[:3], os.path.dirname(os.__file__))";
    let libraries = installed.chain(["python3.12", "python3"].map(PathBuf::from)).filter_map(|python| {
        let output = String::from_utf8(Command::new(python).args(["-Ic", describe]).output().ok()?.stdout).ok()?;
        let (patch, folder) = output.trim_end().strip_prefix("cpython 3 12 ")?.split_once(' ')?;
        Some((patch.parse::<u32>().ok()?, PathBuf::from(folder)))
    });
    libraries.max().map(|(_, folder)| folder)
}

fn list(root: &Path, prefix: &str, paths: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(root.join(prefix))? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let path = format!("{prefix}{name}");
        let foreign = name.starts_with("config-3.") || name.starts_with("_sysconfigdata") && !root.ends_with("lib");
        if LEFT_OUT.contains(&name.as_str()) || foreign || name.starts_with('.') || name.ends_with(".pyi") {
            continue;
        }
        if root.join(&path).is_dir() { list(root, &format!("{path}/"), paths)? } else { paths.push(path) }
    }
    Ok(())
}

/// A file's packed code, its compressed contents and its size.
fn prepare(path: &str, source: &Path) -> io::Result<(Vec<u8>, Vec<u8>, u32)> {
    let (contents, mut code) = (fs::read(source)?, Vec::new());
    if path.ends_with(".py") && !SOURCE_ONLY.iter().any(|folder| path.starts_with(folder)) {
        let unit = compiler::compile(Source::Bytes(&contents), &Options::new(path.as_bytes(), Mode::Exec));
        let unit =
            unit.map_err(|error| io::Error::other(format!("{path}, line {}: {}", error.at.line, error.message)))?;
        code = packed::pack_code(&unit).map_err(|error| io::Error::other(error.message()))?;
    }
    Ok((code, packed::compress(&contents), contents.len() as u32))
}

/// The licence is in an installed library, and above that of a source tree.
fn python_licence(stdlib: &Path) -> io::Result<PathBuf> {
    let found = ["LICENSE.txt", "../LICENSE"].into_iter().map(|name| stdlib.join(name)).find(|path| path.is_file());
    found.ok_or_else(|| io::Error::other(format!("{} has no LICENSE.txt", stdlib.display())))
}

/// The files under `root`, and some others under the given names.
fn archive(root: &Path, others: &[(&str, PathBuf)]) -> io::Result<Vec<u8>> {
    let mut names = Vec::new();
    list(root, "", &mut names)?;
    let rank = |name: &str| STARTUP_FILES.lines().position(|line| line == name).unwrap_or(usize::MAX);
    names.sort_by_cached_key(|name| (rank(name), name.clone()));
    let mut paths: Vec<_> = names.iter().map(|name| (name.as_str(), root.join(name))).collect();
    paths.extend_from_slice(others);
    let share = paths.len().div_ceil(thread::available_parallelism()?.get()).max(1);
    let prepared: io::Result<Vec<_>> = thread::scope(|scope| {
        let work =
            |paths: &[(&str, PathBuf)]| paths.iter().map(|(path, source)| prepare(path, source)).collect::<Vec<_>>();
        let workers: Vec<_> = paths.chunks(share).map(|paths| scope.spawn(move || work(paths))).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("the compiler does not panic")).collect()
    });
    let prepared = prepared?;
    let files = paths.iter().zip(&prepared).map(|((path, _), (code, compressed, size))| File {
        path: path.as_bytes(),
        code,
        compressed,
        size: *size,
    });
    Ok(packed::pack_archive(root.as_os_str().as_encoded_bytes(), &files.collect::<Vec<_>>()))
}
