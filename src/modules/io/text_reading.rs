//! `TextIOWrapper`: reading, and positions.

use super::base::next_line;
use super::decoder::Decoder;
use super::newlines::Newline;
use super::text::TextWrapper;
use super::{Limit, ask, at_most, finally, patiently, unsupported};
use crate::object::prelude::*;
use crate::types::str::{StrBuilder, count_code_points};

/// What `tell` returns: a place where the decoder holds no input, and how to get on from there.
#[derive(Default, PartialEq)]
struct Cookie {
    start: u64,
    flags: u32,
    bytes_to_feed: u32,
    characters_to_skip: u32,
    needs_end: bool,
}

impl Cookie {
    fn parse(vm: &Vm, number: &Value) -> PyResult<Cookie> {
        let number = vm.index(number)?;
        let Some(view) = number.int_view().filter(|view| !view.negative) else {
            return raise!(vm, ValueError, "negative seek position {}", vm.repr(&number)?);
        };
        if view.limbs().len() > 3 {
            return raise!(vm, OverflowError, "int too big to convert");
        }
        let [start, middle, high] = core::array::from_fn(|index| view.limbs().get(index).copied().unwrap_or(0));
        Ok(Cookie {
            start,
            flags: middle as u32,
            bytes_to_feed: (middle >> 32) as u32,
            characters_to_skip: high as u32,
            needs_end: high >> 32 != 0,
        })
    }

    fn restore(&self, vm: &Vm, decoder: &Decoder) -> PyResult<()> {
        if self.start == 0 && self.flags == 0 {
            decoder.reset(vm)
        } else {
            decoder.set_state(vm, &*Bytes::new(vm, b"")?, self.flags.into())
        }
    }

    /// Moves the start as far into `input` as it can go without passing the character wanted.
    fn refine(&mut self, vm: &Vm, decoder: &Decoder, input: &[u8], guess: usize) -> PyResult<()> {
        let feed =
            |bytes: &[u8], is_final| decoder.decode(vm, &bytes.into_py(vm)?, is_final).map(|text| text.len() as u32);
        let (mut skipped, mut retreat) = (guess.min(input.len()), 1);
        loop {
            self.restore(vm, decoder)?;
            if skipped == 0 {
                break;
            }
            let (count, (held, flags)) = (feed(&input[..skipped], false)?, decoder.state(vm)?);
            if count <= self.characters_to_skip && held.as_bytes().is_empty() {
                (self.start, self.flags, self.characters_to_skip) =
                    (self.start + skipped as u64, flags as u32, self.characters_to_skip - count);
                break;
            }
            (skipped, retreat) = (skipped.saturating_sub(retreat), retreat * 2);
        }
        let (mut count, mut bytes) = (0, input[skipped..].chunks(1));
        while count < self.characters_to_skip {
            let Some(byte) = bytes.next() else {
                self.needs_end = true;
                let is_enough = count + feed(b"", true)? >= self.characters_to_skip;
                return if is_enough { Ok(()) } else { raise!(vm, OSError, "can't reconstruct logical file position") };
            };
            count += feed(byte, false)?;
            self.bytes_to_feed += 1;
            let (held, flags) = decoder.state(vm)?;
            if held.as_bytes().is_empty() && count <= self.characters_to_skip {
                self.start += u64::from(core::mem::take(&mut self.bytes_to_feed));
                self.characters_to_skip -= core::mem::take(&mut count);
                self.flags = flags as u32;
            }
        }
        Ok(())
    }
}

impl IntoPy for Cookie {
    fn into_py(self, vm: &Vm) -> PyResult {
        let pack = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let limbs =
            [self.start, pack(self.flags, self.bytes_to_feed), pack(self.characters_to_skip, self.needs_end.into())];
        Int::from_limbs(vm, false, &limbs[..limbs.iter().rposition(|&limb| limb != 0).map_or(0, |last| last + 1)])
    }
}

/// How many bytes the first `count` characters take, or all of them.
pub fn prefix_length(text: &[u8], count: usize) -> usize {
    if count >= text.len() {
        return text.len();
    }
    text.iter()
        .enumerate()
        .filter(|&(_, &byte)| byte & 0xC0 != 0x80)
        .nth(count)
        .map_or(text.len(), |(offset, _)| offset)
}

impl TextWrapper {
    fn for_reading(&self, vm: &Vm) -> PyResult<(Value, Ref<Decoder>)> {
        let buffer = self.open_buffer(vm)?;
        self.send_pending(vm, &buffer)?;
        self.decoder.get().map_or_else(|| unsupported(vm, "not readable"), |decoder| Ok((buffer, decoder)))
    }

    /// Replaces the decoded chunk with the next one, and says whether the stream goes on.
    fn read_chunk(&self, vm: &Vm, buffer: &Value, decoder: &Decoder, hint: usize) -> PyResult<bool> {
        let before = self.is_telling.get().then(|| decoder.state(vm)).transpose()?;
        let method = if self.has_read1.get() { name!("read1") } else { name!("read") };
        let input = patiently(vm, || vm.call_method(buffer, method, &[self.chunk_size.get().max(hint).into()]))?;
        if !vm.is_buffer(&input) {
            return raise!(
                vm,
                TypeError,
                "underlying {method}() should have returned a bytes-like object, not '{}'",
                input.type_name()
            );
        }
        let bytes = vm.buffer(&input)?;
        let text = decoder.decode(vm, &input, bytes.as_bytes().is_empty())?;
        let goes_on = !bytes.as_bytes().is_empty() || !text.is_empty();
        self.used.set(0);
        self.decoded.set(Some(text));
        if let Some((held, flags)) = before {
            self.snapshot.set(Some((flags, Bytes::new(vm, &[held.as_bytes(), bytes.as_bytes()].concat())?)));
        }
        Ok(goes_on)
    }

    /// Reads at most `limit` characters, and no further than the end of a line if `newline` is given.
    #[inline]
    fn gather(&self, vm: &Vm, mut limit: usize, newline: Option<Newline>) -> PyResult<Ref<Str>> {
        let (buffer, decoder) = self.for_reading(vm)?;
        let mut gathered = StrBuilder::new();
        while limit > 0 {
            if let Some(chunk) = self.decoded.get() {
                let rest = chunk.as_bytes().get(self.used.get()..).unwrap_or_default();
                let completes_pair =
                    newline == Some(Newline::CrLf) && gathered.as_bytes().ends_with(b"\r") && rest.starts_with(b"\n");
                let end = if completes_pair { Some(1) } else { newline.and_then(|newline| newline.line_end(rest)) };
                let piece = &rest[..end.unwrap_or(rest.len())];
                let piece =
                    &piece[..if chunk.is_ascii() { limit.min(piece.len()) } else { prefix_length(piece, limit) }];
                let count = if chunk.is_ascii() { piece.len() } else { count_code_points(piece) };
                self.used.update(|used| used + piece.len());
                limit -= count;
                let is_done = end.is_some() || limit == 0;
                if is_done && gathered.as_bytes().is_empty() {
                    return Str::from_counted(vm, piece, count);
                }
                gathered.push_counted(piece, count);
                if is_done {
                    break;
                }
            }
            if !self.read_chunk(vm, &buffer, &decoder, if newline.is_some() { 0 } else { limit.min(1 << 24) })? {
                self.forget_decoded();
                break;
            }
        }
        gathered.finish(vm)
    }

    pub(super) fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        self.is_telling.set(false);
        let line = match self.is_exact() {
            true => Some(self.readline(vm, None)?).filter(|line| !line.is_empty()).map(Value::from),
            false => self.attached(vm).and_then(|_| next_line(vm, &self.as_value()))?,
        };
        if line.is_none() {
            self.snapshot.set(None);
            self.is_telling.set(self.is_seekable.get());
        }
        Ok(line)
    }

    fn seekable_buffer(&self, vm: &Vm) -> PyResult {
        let buffer = self.open_buffer(vm)?;
        if self.is_seekable.get() { Ok(buffer) } else { unsupported(vm, "underlying stream is not seekable") }
    }

    fn go_to(&self, vm: &Vm, buffer: &Value, cookie: Cookie) -> PyResult<()> {
        ask(vm, &self.as_value(), name!("flush"))?;
        vm.call_method(buffer, name!("seek"), &[cookie.start.into()])?;
        self.forget_decoded();
        let mut input = Bytes::new(vm, b"")?;
        if let Some(decoder) = self.decoder.get() {
            cookie.restore(vm, &decoder)?;
            if cookie.characters_to_skip > 0 {
                input = super::base::bytes_from(
                    vm,
                    vm.call_method(buffer, name!("read"), &[cookie.bytes_to_feed.into()])?,
                    "read",
                )?;
                let text = decoder.decode(vm, &input.as_value(), cookie.needs_end)?;
                if text.len() < cookie.characters_to_skip as usize {
                    return raise!(vm, OSError, "can't restore logical file position");
                }
                self.used.set(text.offset_of(cookie.characters_to_skip as usize));
                self.decoded.set(Some(text));
            }
        }
        self.snapshot.set(Some((cookie.flags.into(), input)));
        self.reset_encoder(vm, cookie.start == 0 && cookie.flags == 0)
    }
}

methods! { impl TextWrapper as READING:
    /// Read size characters, or to the end.
    #[signature = "($self, size=-1, /)"]
    fn read(&self, vm: &Vm, limit: Option<Limit>) -> PyResult<Ref<Str>> {
        if at_most(limit) != usize::MAX {
            return self.gather(vm, at_most(limit), None);
        }
        let (buffer, decoder) = self.for_reading(vm)?;
        let rest = decoder.decode(vm, &ask(vm, &buffer, name!("read"))?, true)?;
        let first = self.decoded.get().unwrap_or_else(Str::empty);
        let first = Str::from_text(vm, first.as_bytes().get(self.used.get()..).unwrap_or_default())?;
        self.forget_decoded();
        first.concat(vm, &rest)
    }

    /// Read up to and including the end of the line.
    #[signature = "($self, size=-1, /)"]
    fn readline(&self, vm: &Vm, limit: Option<isize>) -> PyResult<Ref<Str>> {
        self.gather(vm, at_most(limit.map(Limit)), Some(self.newline.get()))
    }

    /// Return a number that seek can come back to.
    #[signature = "($self, /)"]
    fn tell(&self, vm: &Vm) -> PyResult {
        let buffer = self.seekable_buffer(vm)?;
        if !self.is_telling.get() {
            return raise!(vm, OSError, "telling position disabled by 'next()' call");
        }
        ask(vm, &self.as_value(), name!("flush"))?;
        let position = ask(vm, &buffer, name!("tell"))?;
        let Some((decoder, (flags, input))) = self.decoder.get().zip(self.snapshot.get()) else { return Ok(position) };
        let (input, start) = (input.as_bytes(), vm.to_isize(&position)? as u64);
        let mut cookie = Cookie { start: start.wrapping_sub(input.len() as u64), flags: flags as u32, ..Cookie::default() };
        if let Some(chunk) = self.decoded.get().filter(|chunk| (1..=chunk.as_bytes().len()).contains(&self.used.get())) {
            cookie.characters_to_skip = chunk.position_of(self.used.get()) as u32;
            let (guess, (held, flags)) = (input.len() * self.used.get() / chunk.as_bytes().len(), decoder.state(vm)?);
            finally(vm, cookie.refine(vm, &decoder, input, guess), || decoder.set_state(vm, &held, flags))?;
        }
        cookie.into_py(vm)
    }

    /// Go to a position that tell has returned, or to the start or the end.
    #[signature = "($self, cookie, whence=0, /)"]
    fn seek(&self, vm: &Vm, cookie: Value, whence: Option<i32>) -> PyResult {
        let (buffer, is_zero) = (self.seekable_buffer(vm)?, vm.equals(&cookie, &0.into())?);
        let cookie = match whence.unwrap_or(0) {
            0 => cookie,
            1 if is_zero => ask(vm, &self.as_value(), name!("tell"))?,
            2 if is_zero => {
                ask(vm, &self.as_value(), name!("flush"))?;
                self.forget_decoded();
                self.decoder.get().map_or(Ok(()), |decoder| decoder.reset(vm))?;
                let end = vm.call_method(&buffer, name!("seek"), &[0.into(), 2.into()])?;
                return self.reset_encoder(vm, !vm.is_true(&end)?).map(|()| end);
            }
            1 => return unsupported(vm, "can't do nonzero cur-relative seeks"),
            2 => return unsupported(vm, "can't do nonzero end-relative seeks"),
            other => return raise!(vm, ValueError, "invalid whence ({other}, should be 0, 1 or 2)"),
        };
        self.go_to(vm, &buffer, Cookie::parse(vm, &cookie)?).map(|()| cookie)
    }
}
