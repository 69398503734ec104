//! The attributes of `sys` that describe the interpreter and how it was started.

use super::config;
use crate::modules::NATIVE_MODULES;
use crate::modules::import::library;
use crate::modules::posix::fs_decode;
use crate::object::prelude::*;
use crate::types::namespace::Namespace;
use crate::types::set::Set;
use crate::types::struct_sequence::StructSequence;

/// The patch release of CPython whose behaviour apython follows.
const PATCH: i32 = 15;
const HEX_VERSION: i32 = 0x030C_00F0 | PATCH << 8;
pub const VERSION: &str = concat!("3.12.15 (apython ", env!("CARGO_PKG_VERSION"), ") [Rust]");

/// Makes the only instance of a new struct sequence.
macro_rules! record {
    ($vm:expr, $name:literal, $doc:literal, $($field:ident: $value:expr),* $(,)?) => {{
        static KIND: StructSequence = StructSequence::new($name, $doc, &[$(stringify!($field)),*]).sealed();
        KIND.make($vm, &[$($value.into_py($vm)?),*])?
    }};
}

pub fn decode_all<'a>(vm: &Vm, items: impl IntoIterator<Item = &'a [u8]>) -> PyResult<Vec<Value>> {
    items.into_iter().map(|item| fs_decode(vm, item).into_py(vm)).collect()
}

pub fn add_to(vm: &Vm, sys: &Module) -> PyResult<()> {
    let version = record!(vm, "sys.version_info", "The version of the language.", major: 3, minor: 12, micro: PATCH, releaselevel: "final", serial: 0);
    let details = [
        ("name", "apython".into_py(vm)?),
        ("cache_tag", "apython-312".into_py(vm)?),
        ("version", version.clone()),
        ("hexversion", HEX_VERSION.into()),
        ("_multiarch", "x86_64-linux-gnu".into_py(vm)?),
    ];
    let implementation = Namespace::new(vm, &details)?;
    sys.add(vm, "implementation", implementation)?;
    sys.add(vm, "version_info", version)?;
    sys.add_constants(
        vm,
        &[("hexversion", HEX_VERSION.into()), ("api_version", 1013), ("maxsize", i64::MAX), ("maxunicode", 0x10_FFFF)],
    )?;
    let texts = [
        ("version", VERSION),
        ("platform", "linux"),
        ("byteorder", "little"),
        ("float_repr_style", "short"),
        ("abiflags", ""),
        ("platlibdir", "lib"),
        ("_framework", ""),
        (
            "copyright",
            "Copyright (c) the apython authors.\nThe standard library is copyright (c) 2001-2023 Python Software Foundation.",
        ),
    ];
    texts.iter().try_for_each(|&(name, text)| sys.add(vm, name, text))?;
    sys.add(vm, "_git", ("apython", "", ""))?;
    sys.add(vm, "_home", ())?;
    sys.add(vm, "float_info", record!(vm, "sys.float_info", "The limits of floats.",
        max: f64::MAX, max_exp: f64::MAX_EXP, max_10_exp: f64::MAX_10_EXP, min: f64::MIN_POSITIVE, min_exp: f64::MIN_EXP,
        min_10_exp: f64::MIN_10_EXP, dig: f64::DIGITS, mant_dig: f64::MANTISSA_DIGITS, epsilon: f64::EPSILON, radix: f64::RADIX, rounds: 1))?;
    // Programs size their integers by CPython's digits, which marshal and hashing still use.
    sys.add(
        vm,
        "int_info",
        record!(vm, "sys.int_info", "How integers are stored and converted.",
        bits_per_digit: 30, sizeof_digit: 4, default_max_str_digits: 4300, str_digits_check_threshold: 640),
    )?;
    sys.add(vm, "hash_info", record!(vm, "sys.hash_info", "The parameters of hashing.",
        width: 64, modulus: (1i64 << 61) - 1, inf: 314_159, nan: 0, imag: 1_000_003, algorithm: "siphash13", hash_bits: 64, seed_bits: 128, cutoff: 0))?;
    sys.add(
        vm,
        "thread_info",
        record!(vm, "sys.thread_info", "How threads are implemented.", name: "pthread", lock: "semaphore", version: "futex"),
    )?;

    let mut builtin: Vec<&[u8]> =
        NATIVE_MODULES.iter().map(|def| def.name.as_bytes()).chain(library::own_modules()).collect();
    builtin.sort_unstable();
    sys.add(
        vm,
        "builtin_module_names",
        Tuple::from_fn(vm, builtin.len(), |index| Str::from_text(vm, builtin[index]).into_py(vm)),
    )?;
    add_settings(vm, sys)
}

/// Few programs want this, so it is made on demand.
pub fn stdlib_module_names(vm: &Vm) -> PyResult {
    let tops = library::standard()
        .under(b"")
        .filter(|file| file.path.ends_with(b".py"))
        .filter_map(|file| file.path.split(|byte| b"/.".contains(byte)).next());
    let names = tops.chain(NATIVE_MODULES.iter().map(|def| def.name.as_bytes())).chain(library::own_modules());
    let absent = [
        "_ssl",
        "_sqlite3",
        "_tkinter",
        "_curses",
        "idlelib",
        "tkinter",
        "turtle",
        "turtledemo",
        "msvcrt",
        "nt",
        "winreg",
        "winsound",
    ];
    Set::frozen(vm, &decode_all(vm, names.filter(|name| !name.ends_with(b"hello__")).chain(absent.map(str::as_bytes)))?)
        .into_py(vm)
}

fn add_settings(vm: &Vm, sys: &Module) -> PyResult<()> {
    let (config, bit) = (config(), i32::from);
    sys.add(vm, "flags", record!(vm, "sys.flags", "The options that the interpreter was started with.",
        debug: config.debug, inspect: config.inspect, interactive: config.interactive, optimize: config.optimize,
        dont_write_bytecode: bit(config.dont_write_bytecode), no_user_site: bit(config.no_user_site), no_site: bit(config.no_site),
        ignore_environment: bit(config.ignore_environment), verbose: config.verbose, bytes_warning: config.bytes_warning,
        quiet: config.quiet, hash_randomization: bit(config.hash_seed != Some(0)), isolated: bit(config.isolated),
        dev_mode: config.dev_mode, utf8_mode: bit(config.utf8_mode), warn_default_encoding: bit(config.warn_default_encoding),
        safe_path: config.safe_path, int_max_str_digits: config.max_str_digits.unwrap_or(4300)))?;
    sys.add(vm, "dont_write_bytecode", config.dont_write_bytecode)?;
    sys.add(vm, "pycache_prefix", config.pycache_prefix.map(|prefix| fs_decode(vm, prefix)))?;
    sys.add(vm, "argv", decode_all(vm, config.argv.iter().copied()))?;
    sys.add(vm, "orig_argv", decode_all(vm, crate::rt::env::args().map(|arg| -> &[u8] { arg })))?;
    sys.add(vm, "warnoptions", decode_all(vm, config.warn_options.iter().copied()))?;
    let options = Dict::new(vm)?;
    for option in &config.x_options {
        let parts = decode_all(vm, option.splitn(2, |&byte| byte == b'='))?;
        options.set(vm, &parts[0], parts.get(1).cloned().unwrap_or(Value::TRUE))?;
    }
    sys.add(vm, "_xoptions", options)
}
