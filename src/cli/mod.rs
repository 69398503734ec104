//! The command line: options, start-up, running the program, and shutting down.

mod options;
mod paths;
mod run;
mod shutdown;
mod startup;
mod tools;

use crate::modules::sys::facts::VERSION;
use crate::object::prelude::*;
use crate::rt::{env, io};
use options::{Action, USAGE};

fn print(text: &str) -> i32 {
    io::write_all(io::STDOUT, text.as_bytes()).is_err().into()
}

fn complain(text: &str, status: i32) -> i32 {
    _ = io::write_all(io::STDERR, text.as_bytes());
    status
}

/// Runs the command line, and returns the exit status.
pub fn main() -> i32 {
    let is_bundle = crate::rt::embedded::app().is_some();
    let parsed = if is_bundle { Ok(options::parse_for_app(env::args())) } else { options::parse(env::args().skip(1)) };
    let (mut config, action) = match parsed {
        Ok((_, Action::Help(texts))) => return print(&texts.concat()),
        Ok((_, Action::Version(true))) => return print(&format!("Python {VERSION}\n")),
        Ok((_, Action::Version(false))) => {
            return print(&format!("Python {}\n", VERSION.split(' ').next().unwrap_or_default()));
        }
        Ok(parsed) => parsed,
        Err(message) => return complain(&format!("{message}\n{USAGE}Try `apython -h' for more information.\n"), 2),
    };
    if let Err(message) = options::complete(&mut config) {
        return complain(&format!("Fatal Python error: {message}\n"), 1);
    }
    startup::configure(config);
    Vm::run_thread(|vm| {
        *crate::rt::fatal::SHOW_STACK.lock() = Some(crate::modules::fault_report::write_stack);
        if startup::start(vm).is_err() {
            complain("apython: failed to start\n", 1);
            run::report(vm);
        }
        crate::rt::checks::begin();
        let outcome = run::run(vm, action);
        shutdown::finish(vm, outcome)
    })
}
