//! The settings that the command line and the environment give, fixed before any Python runs.

use core::cell::OnceCell;

use crate::object::prelude::*;

#[derive(Default)]
pub struct Config {
    pub debug: u32,
    pub inspect: u32,
    pub interactive: u32,
    pub optimize: u32,
    pub verbose: u32,
    pub bytes_warning: u32,
    pub quiet: u32,
    pub dont_write_bytecode: bool,
    pub no_user_site: bool,
    pub no_site: bool,
    pub ignore_environment: bool,
    pub isolated: bool,
    pub safe_path: bool,
    pub unbuffered: bool,
    pub dev_mode: bool,
    pub utf8_mode: bool,
    pub warn_default_encoding: bool,
    pub frozen_modules: bool,
    pub times_imports: bool,
    pub force_random_hashes: bool,
    pub hash_seed: Option<u32>,
    pub max_str_digits: Option<usize>,
    pub check_hash_based_pycs: &'static str,
    pub pycache_prefix: Option<&'static [u8]>,
    pub warn_options: Vec<&'static [u8]>,
    pub x_options: Vec<&'static [u8]>,
    pub argv: Vec<&'static [u8]>,
}

static CONFIG: Global<OnceCell<Config>> = Global::new(OnceCell::new());

pub fn config() -> &'static Config {
    CONFIG.get_or_init(Config::default)
}

impl Config {
    pub fn install(self) {
        CONFIG.get_or_init(|| self);
    }

    /// A `PYTHON*` variable, unless it is empty or to be ignored.
    pub fn variable(&self, name: &str) -> Option<&'static [u8]> {
        crate::rt::env::var(name).filter(|value| !value.is_empty() && !self.ignore_environment)
    }

    /// The value of the last `-X name[=value]`, which is empty if it has none.
    pub fn x_option(&self, name: &str) -> Option<&'static [u8]> {
        self.x_options.iter().rev().find_map(|option| match option.strip_prefix(name.as_bytes())? {
            value @ [] | [b'=', value @ ..] => Some(value),
            _ => None,
        })
    }
}
