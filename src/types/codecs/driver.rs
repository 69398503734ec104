//! Runs a codec over its input, and its error handler over what the codec cannot convert.

use super::handlers::{self, Handler, Replacement};
use crate::object::prelude::*;
use crate::types::str::StrBuilder;

/// A stretch of input that cannot be converted. Positions in a string count code points.
#[derive(Clone, Copy)]
pub struct Fault {
    pub start: usize,
    pub end: usize,
    pub reason: &'static str,
}

/// How far a decoder got, which is short of the end only if more input could complete what is there.
pub type Progress = Result<usize, Fault>;

pub fn fault<T>(start: usize, end: usize, reason: &'static str) -> Result<T, Fault> {
    Err(Fault { start, end, reason })
}

fn exception(vm: &Vm, class: &Type, encoding: &str, object: &Value, fault: Fault) -> PyResult<Ref<Exception>> {
    Exception::new(
        vm,
        class,
        &[encoding.into_py(vm)?, object.clone(), fault.start.into(), fault.end.into(), fault.reason.into_py(vm)?],
    )
}

/// The position that a handler gave, which may count from the end.
fn resume_at(vm: &Vm, position: &Value, len: usize) -> PyResult<usize> {
    match vm.to_isize(position).map(|position| if position < 0 { position + len as isize } else { position })? {
        position if position as usize <= len => Ok(position as usize),
        position => raise!(vm, IndexError, "position {position} from error handler out of bounds"),
    }
}

/// Decodes with `step`, which appends what it can from an offset on. Also says how many bytes were used.
pub fn decode(
    vm: &Vm,
    encoding: &str,
    input: &[u8],
    errors: Option<&str>,
    mut step: impl FnMut(&[u8], usize, &mut StrBuilder) -> PyResult<Progress>,
) -> PyResult<(Ref<Str>, usize)> {
    // A handler sees the input as a bytes object, and may put another in its place.
    let (mut out, mut at, mut object) = (StrBuilder::new(), 0, None::<Ref<Bytes>>);
    out.reserve(input.len());
    loop {
        let input = object.as_ref().map_or(input, |object| object.as_bytes());
        let fault = match step(input, at, &mut out)? {
            Ok(used) => return Ok((out.finish(vm)?, used)),
            Err(fault) => fault,
        };
        if let Some(next) = Handler::named(errors).and_then(|handler| handler.decode(&mut out, encoding, input, fault))
        {
            at = next;
            continue;
        }
        let shown = object.as_ref().map_or_else(|| input.into_py(vm), |object| object.into_py(vm))?;
        let exception = exception(vm, &exc::UnicodeDecodeError, encoding, &shown, fault)?.into_value();
        let result = vm.call1(&handlers::lookup(vm, errors.unwrap_or("strict"))?, &exception)?;
        let pair = result.downcast::<Tuple>().and_then(|pair| match pair.items() {
            [text, position] => Some((text.downcast::<Str>()?, position)),
            _ => None,
        });
        let Some((text, position)) = pair else {
            return raise!(vm, TypeError, "decoding error handler must return (str, int) tuple");
        };
        let input = handlers::subject::<Bytes>(vm, &exception, "bytes")?;
        at = resume_at(vm, position, input.as_bytes().len())?;
        out.push_str(text);
        object = Some(input);
        if crate::rt::poll::due() {
            vm.poll_in_native_loop()?;
        }
    }
}

/// Encodes with `step`, which appends what it can from a position on. A code unit has `unit` bytes.
pub fn encode(
    vm: &Vm,
    (encoding, unit): (&str, usize),
    text: &Str,
    errors: Option<&str>,
    mut out: Vec<u8>,
    step: impl Fn(&Str, usize, &mut Vec<u8>) -> PyResult<Result<(), Fault>>,
) -> PyResult<Ref<Bytes>> {
    let mut at = 0;
    while let Err(mut fault) = step(text, at, &mut out)? {
        if Handler::named(errors) == Some(Handler::SurrogateEscape) && encoding != "charmap" {
            // The error, if there is one, starts at the first surrogate that stands for no byte.
            let escapes = characters_from(text, fault.start).take_while(|(_, code)| (0xDC80..=0xDCFF).contains(code));
            fault.end = escapes.take(fault.end - fault.start).last().map_or(fault.end, |(last, _)| last + 1);
        }
        let exception = || exception(vm, &exc::UnicodeEncodeError, encoding, &text.as_value(), fault);
        let known = Handler::named(errors).map(|handler| handler.encode(vm, encoding, text, fault)).transpose()?;
        let replacement;
        (replacement, at) = match known.flatten() {
            Some(replacement) => (replacement, fault.end),
            None => ask_handler(vm, errors, &exception()?.into(), text.len())?,
        };
        let fits = match replacement {
            Replacement::Text(text) if encoding.starts_with("utf-") && !text.is_ascii() => false,
            Replacement::Text(text) => step(&text, 0, &mut out)?.is_ok(),
            Replacement::Bytes(bytes) => out.try_extend(vm, &bytes).map(|()| bytes.len() % unit == 0)?,
        };
        if !fits {
            return Err(vm.raise(exception()?));
        }
    }
    Bytes::new(vm, &out)
}

fn ask_handler(vm: &Vm, errors: Option<&str>, exception: &Value, len: usize) -> PyResult<(Replacement, usize)> {
    let result = vm.call1(&handlers::lookup(vm, errors.unwrap_or("strict"))?, exception)?;
    if let Some([replacement, position]) = result.downcast::<Tuple>().map(Tuple::items) {
        let bytes = replacement.downcast::<Bytes>().map(|bytes| Replacement::Bytes(bytes.as_bytes().into()));
        if let Some(replacement) = bytes.or(replacement.downcast::<Str>().map(|text| Replacement::Text(text.to_ref())))
        {
            return Ok((replacement, resume_at(vm, position, len)?));
        }
    }
    raise!(vm, TypeError, "encoding error handler must return (str/bytes, int) tuple")
}

/// The code points from a position on, each with its position.
pub fn characters_from(text: &Str, start: usize) -> impl Iterator<Item = (usize, u32)> {
    (start..).zip(crate::types::str::CodePoints(&text.as_bytes()[text.offset_of(start)..]))
}

pub fn is_surrogate(code: u32) -> bool {
    (0xD800..0xE000).contains(&code)
}
