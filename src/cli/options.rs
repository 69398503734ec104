//! Reads the command line and the `PYTHON*` variables.

use crate::modules::sys::Config;
use crate::object::prelude::*;

pub const USAGE: &str = "usage: apython [option] ... [-c cmd | -m mod | file | -] [arg] ...\n";
const HELP: &str = "  -c cmd  run the text as a program       -m mod  run a module as a script
  file    .py, .pyc, .pya, folder or zip  -       read the program from stdin
  -i      prompt after the program ends   -q      no banner at the prompt
  -u      unbuffered stdout and stderr    -B      write no .pyc files
  -O      drop asserts (-OO: docstrings)  -x      skip the script's first line
  -E      ignore PYTHON* variables        -I      isolate: -E, -P and -s
  -P      keep the script's folder out of sys.path
  -s      no user site-packages           -S      do not import site
  -b      warn when bytes meet str (-bb: raise)
  -v      trace imports                   -W arg  add a warning filter
  -X opt  see --help-xoptions             --help-env  the PYTHON* variables
  -V      the version of Python           -h      this help (--help-all: all three)

Tools:
  --bundle APP -o OUT                write one executable that holds a script or a folder
  --dis EXPR | -x STMTS | FILE       list the bytecode, as python -m dis does
  --lowered EXPR | -x STMTS | FILE   list the register code that runs
  --assemble FILE.pya [-o FILE.pyc]  write a .pyc file from bytecode as text
  --disassemble FILE                 print a .py or .pyc file as .pya
  --version, --licenses              the versions of Python and apython; the licence notices
  --selftest-value, --selftest-compile   check the value and bytecode encodings
";

const VARIABLES: &str = "Variables:
  PYTHONPATH        folders to import from, before the standard library
  PYTHONHOME        the prefix that holds lib/python3.12/site-packages
  PYTHONUSERBASE    the same for the user's own packages
  PYTHONSTARTUP     a file to run before the first prompt
  PYTHON_HISTORY    the prompt's history file; PYTHON_BASIC_REPL turns editing off
  PYTHONHASHSEED    a fixed seed for the hashes of str and bytes
  PYTHONIOENCODING  encoding[:errors] for the standard streams
  PYTHONBREAKPOINT  the function that breakpoint() calls, or 0 for none
  NO_COLOR          no colours in tracebacks
These stand for options:
  PYTHONINSPECT -i, PYTHONUNBUFFERED -u, PYTHONDONTWRITEBYTECODE -B, PYTHONOPTIMIZE -O, PYTHONSAFEPATH -P,
  PYTHONNOUSERSITE -s, PYTHONVERBOSE -v, PYTHONWARNINGS -W, and for -X: PYTHONDEVMODE, PYTHONUTF8, PYTHONPROFILEIMPORTTIME,
  PYTHONFAULTHANDLER, PYTHONINTMAXSTRDIGITS, PYTHONPYCACHEPREFIX, PYTHONWARNDEFAULTENCODING, PYTHONNODEBUGRANGES
";

const EXTRA_OPTIONS: &str = "Options of -X:
  -X dev                    show all warnings, and enable faulthandler
  -X faulthandler           print a traceback on a fatal signal
  -X importtime             show how long each import takes
  -X utf8[=0]               turn UTF-8 mode on or off
  -X int_max_str_digits=N   limit conversions between int and str; 0 for no limit
  -X pycache_prefix=PATH    keep .pyc files under one folder
  -X warn_default_encoding  warn when open() is given no encoding
  -X no_debug_ranges        keep no columns in newly compiled code
  -X frozen_modules=off     import os, site and their like through sys.path
";

pub enum Action {
    Command(&'static [u8]),
    Module(&'static [u8]),
    Script {
        path: &'static [u8],
        skip_first_line: bool,
    },
    Stdin,
    /// The texts to print.
    Help(&'static [&'static str]),
    /// The app that has been bundled with the binary.
    App,
    /// Whether to name apython's own version too.
    Version(bool),
    /// The option, and the arguments after it.
    Tool(&'static [u8], Vec<&'static [u8]>),
}

/// The error is a message for the user.
pub fn parse(mut args: impl Iterator<Item = &'static [u8]>) -> Result<(Config, Action), String> {
    let mut config = Config { check_hash_based_pycs: "default", ..Config::default() };
    let (mut skip_first_line, mut versions) = (false, 0);
    let (first, action): (&[u8], _) = 'options: loop {
        let script = |path| (path, if path == b"-" { Action::Stdin } else { Action::Script { path, skip_first_line } });
        let mut letters = match args.next() {
            None => break (b"", Action::Stdin),
            Some(b"--") => break args.next().map_or((b"", Action::Stdin), script),
            Some(b"--help") => return Ok((config, Action::Help(&[USAGE, HELP]))),
            Some(b"--help-env") => return Ok((config, Action::Help(&[VARIABLES]))),
            Some(b"--help-xoptions") => return Ok((config, Action::Help(&[EXTRA_OPTIONS]))),
            Some(b"--help-all") => {
                return Ok((config, Action::Help(&[USAGE, HELP, "\n", VARIABLES, "\n", EXTRA_OPTIONS])));
            }
            Some(b"--version") => return Ok((config, Action::Version(true))),
            Some(
                tool @ (b"--bundle"
                | b"--licenses"
                | b"--dis"
                | b"--lowered"
                | b"--assemble"
                | b"--disassemble"
                | b"--selftest-value"
                | b"--selftest-compile"),
            ) => {
                break (b"", Action::Tool(tool, args.by_ref().collect()));
            }
            Some(b"--check-hash-based-pycs") => {
                let value = args.next().unwrap_or_default();
                let known = ["always", "never", "default"].into_iter().find(|known| known.as_bytes() == value);
                config.check_hash_based_pycs =
                    known.ok_or("--check-hash-based-pycs must be one of 'default', 'always', or 'never'")?;
                continue;
            }
            Some(long @ [b'-', b'-', ..]) => return Err(format!("unknown option {}", String::from_utf8_lossy(long))),
            Some([b'-', letters @ ..]) if !letters.is_empty() => letters,
            Some(path) => break script(path),
        };
        while let Some(&letter) = letters.split_off_first() {
            let mut value = || {
                let attached = Some(core::mem::take(&mut letters)).filter(|rest| !rest.is_empty());
                attached
                    .or_else(|| args.next())
                    .ok_or_else(|| format!("Argument expected for the -{} option", letter as char))
            };
            match letter {
                b'c' => break 'options (b"-c", Action::Command(value()?)),
                b'm' => break 'options (b"-m", Action::Module(value()?)),
                b'W' => config.warn_options.push(value()?),
                b'X' => config.x_options.push(value()?),
                b'h' | b'?' => return Ok((config, Action::Help(&[USAGE, HELP]))),
                b'V' => versions += 1,
                b'b' => config.bytes_warning += 1,
                b'd' => config.debug += 1,
                b'i' => (config.inspect, config.interactive) = (config.inspect + 1, config.interactive + 1),
                b'O' => config.optimize += 1,
                b'q' => config.quiet += 1,
                b'v' => config.verbose += 1,
                b'B' => config.dont_write_bytecode = true,
                b'E' => config.ignore_environment = true,
                b'I' => {
                    (config.isolated, config.ignore_environment, config.no_user_site, config.safe_path) =
                        (true, true, true, true)
                }
                b'P' => config.safe_path = true,
                b's' => config.no_user_site = true,
                b'S' => config.no_site = true,
                b'u' => config.unbuffered = true,
                b'x' => skip_first_line = true,
                b'R' => config.force_random_hashes = true,
                b't' => {}
                _ => return Err(format!("Unknown option: -{}", letter as char)),
            }
        }
    };
    config.argv = core::iter::once(first).chain(args).collect();
    Ok((config, if versions > 0 { Action::Version(versions > 1) } else { action }))
}

/// A bundle gives its app every argument and reads no `PYTHON*` variable. The one exception is the command line by
/// which `multiprocessing` starts its own processes.
pub fn parse_for_app(args: impl Iterator<Item = &'static [u8]> + Clone) -> (Config, Action) {
    let starts_child = |text: &[u8]| {
        let module = text.strip_prefix(b"from multiprocessing.").unwrap_or_default();
        [&b"spawn import "[..], b"forkserver import ", b"resource_tracker import "]
            .iter()
            .any(|it| module.starts_with(it))
    };
    let (config, action) = match parse(args.clone().skip(1)) {
        Ok((config, Action::Command(text))) if starts_child(text) => (config, Action::Command(text)),
        _ => (Config { argv: args.collect(), check_hash_based_pycs: "default", ..Config::default() }, Action::App),
    };
    (Config { isolated: true, ignore_environment: true, no_user_site: true, safe_path: true, ..config }, action)
}

fn number<T: core::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// Adds what the variables and the `-X` options say.
pub fn complete(config: &mut Config) -> Result<(), String> {
    let level = |config: &Config, name| config.variable(name).map_or(0, |value| number(value).unwrap_or(1));
    let setting = |config: &Config, option, variable| config.x_option(option).or_else(|| config.variable(variable));
    config.debug = config.debug.max(level(config, "PYTHONDEBUG"));
    config.verbose = config.verbose.max(level(config, "PYTHONVERBOSE"));
    config.optimize = config.optimize.max(level(config, "PYTHONOPTIMIZE"));
    config.inspect = config.inspect.max(level(config, "PYTHONINSPECT"));
    config.dont_write_bytecode |= level(config, "PYTHONDONTWRITEBYTECODE") > 0;
    config.no_user_site |= level(config, "PYTHONNOUSERSITE") > 0;
    config.unbuffered |= level(config, "PYTHONUNBUFFERED") > 0;
    config.safe_path |= config.variable("PYTHONSAFEPATH").is_some();
    config.dev_mode = setting(config, "dev", "PYTHONDEVMODE").is_some();
    crate::types::codecs::CHECKS_NAMES.set(config.dev_mode);
    config.warn_default_encoding = setting(config, "warn_default_encoding", "PYTHONWARNDEFAULTENCODING").is_some();
    config.times_imports = setting(config, "importtime", "PYTHONPROFILEIMPORTTIME").is_some();
    config.pycache_prefix =
        setting(config, "pycache_prefix", "PYTHONPYCACHEPREFIX").filter(|prefix| !prefix.is_empty());
    config.frozen_modules = match config.x_option("frozen_modules") {
        None | Some(b"" | b"on") => true,
        Some(b"off") => false,
        _ => return Err("bad value for option -X frozen_modules (expected \"on\" or \"off\")".into()),
    };
    config.utf8_mode = match setting(config, "utf8", "PYTHONUTF8") {
        None => has_plain_locale(),
        Some(b"" | b"1") => true,
        Some(b"0") => false,
        _ if config.x_option("utf8").is_some() => return Err("invalid -X utf8 option value".into()),
        _ => return Err("invalid PYTHONUTF8 environment variable value".into()),
    };
    if let Some(seed) =
        config.variable("PYTHONHASHSEED").filter(|&seed| seed != b"random" && !config.force_random_hashes)
    {
        config.hash_seed =
            Some(number(seed).ok_or("PYTHONHASHSEED must be \"random\" or an integer in range [0; 4294967295]")?);
    }
    if let Some(limit) = setting(config, "int_max_str_digits", "PYTHONINTMAXSTRDIGITS") {
        let origin = if config.x_option("int_max_str_digits").is_some() {
            "-X int_max_str_digits"
        } else {
            "PYTHONINTMAXSTRDIGITS"
        };
        let limit = number(limit).filter(|&limit| limit == 0 || limit >= 640);
        config.max_str_digits =
            Some(limit.ok_or_else(|| format!("{origin}: invalid limit; must be >= 640 or 0 for unlimited."))?);
    }

    let from_variable =
        config.variable("PYTHONWARNINGS").unwrap_or_default().split(|&byte| byte == b',').map(<[u8]>::trim_ascii);
    let for_bytes: &[u8] =
        [&b""[..], b"default::BytesWarning", b"error::BytesWarning"][config.bytes_warning.min(2) as usize];
    let given = core::mem::take(&mut config.warn_options);
    for option in
        config.dev_mode.then_some(&b"default"[..]).into_iter().chain(from_variable).chain(given).chain([for_bytes])
    {
        if !option.is_empty() && !config.warn_options.contains(&option) {
            config.warn_options.push(option);
        }
    }
    Ok(())
}

/// The locale for text, as the environment names it.
pub fn locale() -> &'static [u8] {
    ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .filter_map(crate::rt::env::var)
        .find(|name| !name.is_empty())
        .unwrap_or(b"C")
}

fn has_plain_locale() -> bool {
    matches!(locale(), b"C" | b"POSIX")
}
