//! Finding the handler for an exception.

use super::dispatch::{self, Outcome};
use super::frame::{Exit, Fp};
use super::op::Ip;
use super::{FrameObject, returns, tracing};
use crate::object::prelude::*;
use crate::types::traceback::Traceback;

/// Where to go on, now that the running frame's instruction has raised the pending exception.
#[cold]
#[inline(never)]
pub fn raised(vm: &Vm) -> Ip {
    record(vm, vm.frame.get());
    reraised(vm, None)
}

/// The same for an exception whose traceback has this frame already. `place` is where it was first raised.
#[inline(never)]
pub fn reraised(vm: &Vm, mut place: Option<Ip>) -> Ip {
    loop {
        let frame = vm.frame.get();
        let ip = frame.ip.get();
        let located =
            Some(frame.program()).filter(|it| !it.general.catches.is_empty()).and_then(|it| it.locate(ip.address()));
        let catch =
            located.and_then(|(listing, position)| Some((listing, listing.catch_at(listing.offsets[position])?)));
        frame.ip.set(place.take().unwrap_or(ip));
        let exception = vm.take_exception();
        if let Some((listing, catch)) = catch {
            let handler = listing.offsets[catch.target as usize];
            let exception = if vm.is_tracing() { tracing::on_handled(vm, exception, handler) } else { exception };
            let depth = usize::from(catch.depth);
            frame.cut_stack(depth);
            if catch.keeps_place {
                frame.store(depth, frame.ip.get().address().into());
            }
            frame.store(depth + usize::from(catch.keeps_place), exception.into());
            // No compiler puts a handler before what it protects, but that would be a loop, and loops must poll.
            if handler < catch.end && vm.poll_in_native_loop().is_err() {
                frame.store(depth + usize::from(catch.keeps_place), vm.take_exception().into());
            }
            return listing.ip(catch.target as usize);
        }
        frame.cut_stack(0);
        let exception = if vm.is_tracing() { tracing::on_unwind(vm, exception) } else { exception };
        let exit = frame.exit.get();
        if exit == Exit::Initializer {
            frame.held.set(None);
        }
        returns::pop(vm, frame);
        vm.restore_exception(exception);
        if exit == Exit::Native {
            return dispatch::leave_with(vm, Outcome::RAISED);
        }
        record(vm, vm.frame.get());
    }
}

/// Adds a frame to the pending exception's traceback.
fn record(vm: &Vm, frame: Fp) {
    let exception = vm.take_exception();
    let inner = || exception.traceback.get().into_ref::<Traceback>().ok();
    let entry = FrameObject::of(vm, frame).and_then(|object| Traceback::new(vm, inner(), object));
    // Without memory for the entry, the exception goes on without it.
    if let Ok(entry) = entry {
        exception.traceback.set(entry.into());
    }
    vm.restore_exception(if vm.is_tracing() { tracing::on_exception(vm, exception) } else { exception });
}
