//! How a string is stored: UTF-8 extended with lone surrogates, inline after the payload.
//!
//! It is ASCII exactly when its two lengths are equal. Other text gets, on first use, an index of the
//! byte offset of every eighth code point.

use crate::object::prelude::*;
use crate::object::{allocate, allocate_exact, allocation_capacity, resize};
use crate::rt::simd;
use crate::types::text::{copy_short, utf8};
use core::fmt;

const STRIDE: usize = 64;
const STEP: usize = 8;

/// Where `STRIDE` code points start, and how far beyond that every `STEP` of them do. A step is zero until it is needed.
struct Block {
    start: usize,
    steps: [u8; STRIDE / STEP],
}

static CHARACTERS: [Lazy<Str>; 256] = [const { Lazy::new() }; 256];

payload! {
    pub struct Str(StrData) of STR {
        /// Zero until computed.
        hash: Cell<i64>,
        byte_len: usize,
        len: usize,
    }
}

/// Text that needs an index keeps a pointer to it in the aligned word after its bytes.
#[inline(always)]
fn has_index(byte_len: usize, len: usize) -> bool {
    byte_len != len && len > STRIDE
}

#[inline(always)]
fn tail_size(byte_len: usize, len: usize) -> usize {
    if has_index(byte_len, len) { byte_len.saturating_add(15) & !7 } else { byte_len }
}

impl StrData {
    #[allow(clippy::box_collection)] // It must fit one word.
    fn index_word(&self) -> *mut Option<Box<Vec<Block>>> {
        (self as *const StrData as usize + size_of::<StrData>() + self.byte_len.next_multiple_of(8)) as *mut _
    }
}

/// The payload as the heap drops it. A `StrData` that never reached the heap has no lengths yet.
impl Drop for StrData {
    #[inline]
    fn drop(&mut self) {
        if has_index(self.byte_len, self.len) {
            // SAFETY: such a string was made with the word.
            unsafe { self.index_word().drop_in_place() }
        }
        if self.hash.get() != 0 {
            // SAFETY: only a string on the heap has a hash, and its payload follows its header.
            let this =
                unsafe { &*((self as *const StrData as usize - size_of::<crate::object::Header>()) as *const Str) };
            if this.is_interned() {
                super::intern::forget(this);
            }
        }
    }
}

/// How many code points some text has.
#[inline]
pub fn count_code_points(text: &[u8]) -> usize {
    text.len() - simd::count(text, |lanes| lanes.within(0x80, 0xbf))
}

impl Str {
    #[inline]
    pub fn new(vm: &Vm, text: &str) -> PyResult<Ref<Str>> {
        Str::from_text(vm, text.as_bytes())
    }

    /// A string of well-formed text: UTF-8 in which surrogates may appear.
    #[inline]
    pub fn from_text(vm: &Vm, text: &[u8]) -> PyResult<Ref<Str>> {
        Str::from_counted(vm, text, count_code_points(text))
    }

    /// `from_text`, when the number of code points is known.
    pub fn from_counted(vm: &Vm, text: &[u8], len: usize) -> PyResult<Ref<Str>> {
        match *text {
            [] => Ok(Str::empty()),
            [byte] => Ok(Str::latin1(byte).to_ref()),
            _ => Str::build(vm, text.len(), len, |buffer| copy_short(buffer, text)),
        }
    }

    /// A range of ASCII text. A short one is copied as two words, so its length decides no branch.
    #[inline(always)]
    pub fn from_ascii_range(vm: &Vm, text: &[u8], start: usize, end: usize) -> PyResult<Ref<Str>> {
        let len = end - start;
        let (2..=16, Some(source)) = (len, text.get(start..start + len.max(8))) else {
            return Str::from_counted(vm, &text[start..end], len);
        };
        let new = allocate_exact(vm, StrData { hash: Cell::new(0), byte_len: len, len }, source.len(), false)?;
        for at in [0, source.len() - 8] {
            // SAFETY: the string is new, and its tail is as long as the source.
            unsafe { new.tail::<u8>().add(at).copy_from_nonoverlapping(source.as_ptr().add(at), 8) };
        }
        Ok(new)
    }

    /// A string whose bytes `fill` writes in place: all of them, as `len` well-formed code points.
    #[inline(always)]
    pub fn build(vm: &Vm, byte_len: usize, len: usize, fill: impl FnOnce(&mut [u8])) -> PyResult<Ref<Str>> {
        let blank = StrData { hash: Cell::new(0), byte_len: 0, len: 0 };
        let text = allocate_exact(vm, blank, tail_size(byte_len, len), false)?;
        // SAFETY: the string is new, and has that tail.
        fill(unsafe { text.set_lengths(byte_len, len) });
        Ok(text)
    }

    /// # Safety
    /// The caller holds the only reference, any old index is gone, and there is room for the tail.
    #[inline(always)]
    unsafe fn set_lengths<'a>(&self, byte_len: usize, len: usize) -> &'a mut [u8] {
        // SAFETY: the caller's promise.
        unsafe {
            let data = self.tail::<StrData>().sub(1);
            data.write(StrData { hash: Cell::new(0), byte_len, len });
            if has_index(byte_len, len) {
                (*data).index_word().write(None);
            }
            core::slice::from_raw_parts_mut(self.tail(), byte_len)
        }
    }

    /// A copy as an instance of `class`, which is `str` or a subclass. It is always a new object.
    pub fn copy_as(&self, vm: &Vm, class: &Type) -> PyResult<Ref<Str>> {
        let blank = StrData { hash: Cell::new(0), byte_len: 0, len: 0 };
        let copy = allocate(vm, class, blank, tail_size(self.byte_len, self.len))?;
        // SAFETY: the string is new, and has that tail.
        unsafe { copy.set_lengths(self.byte_len, self.len) }.copy_from_slice(self.as_bytes());
        Ok(copy)
    }

    /// This string if it is a plain `str`, or else a plain copy.
    #[inline]
    pub fn to_exact(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        if self.is_exact() { Ok(self.to_ref()) } else { Str::from_counted(vm, self.as_bytes(), self.len) }
    }

    #[inline]
    pub fn empty() -> Ref<Str> {
        name!("").to_ref()
    }

    /// The shared string of one character.
    #[inline]
    pub fn latin1(code: u8) -> &'static Str {
        #[cold]
        fn make(code: u8) -> &'static Str {
            CHARACTERS[usize::from(code)].name(char::from(code).encode_utf8(&mut [0; 2]))
        }
        Str::existing_latin1(code).unwrap_or_else(|| make(code))
    }

    /// The same, if it has been made.
    #[inline(always)]
    pub fn existing_latin1(code: u8) -> Option<&'static Str> {
        CHARACTERS[usize::from(code)].get()
    }

    /// The string of one code point, which is at most U+10FFFF.
    #[inline]
    pub fn from_code_point(vm: &Vm, code: u32) -> PyResult<Ref<Str>> {
        match u8::try_from(code) {
            Ok(code) => Ok(Str::latin1(code).to_ref()),
            Err(_) => Str::from_high_code_point(vm, code),
        }
    }

    /// Text in any one script uses the same few characters again and again.
    fn from_high_code_point(vm: &Vm, code: u32) -> PyResult<Ref<Str>> {
        static RECENT: Global<RefCell<[(u32, Option<Ref<Str>>); 256]>> =
            Global::new(RefCell::new([const { (0, None) }; 256]));
        let place = code as usize % 256;
        if let (known, Some(text)) = &RECENT.borrow()[place]
            && *known == code
        {
            return Ok(text.clone());
        }
        let text = Str::from_counted(vm, encode_code_point(code, &mut [0; 4]), 1)?;
        RECENT.borrow_mut()[place] = (code, Some(text.clone()));
        Ok(text)
    }

    pub fn format(vm: &Vm, message: fmt::Arguments) -> PyResult<Ref<Str>> {
        let mut builder = super::StrBuilder::new();
        builder.push_fmt(message);
        builder.finish(vm)
    }

    pub fn concat(&self, vm: &Vm, other: &Str) -> PyResult<Ref<Str>> {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self }.to_exact(vm);
        }
        Str::build(vm, self.byte_len + other.byte_len, self.len + other.len, |buffer| {
            let (left, right) = buffer.split_at_mut(self.byte_len);
            copy_short(left, self.as_bytes());
            copy_short(right, other.as_bytes());
        })
    }

    /// `*text += other`, in place if nothing else refers to the string.
    pub fn append(vm: &Vm, text: &mut Ref<Str>, other: &Str) -> PyResult<()> {
        if !text.header().is_unique() || !text.is_exact() || text.is_interned() || text.is(other) {
            *text = text.concat(vm, other)?;
            return Ok(());
        }
        let (old_bytes, old_len) = (text.byte_len, text.len);
        let (byte_len, len) = (old_bytes + other.byte_len, old_len + other.len);
        let (used, needed) =
            (size_of::<Str>() + tail_size(old_bytes, old_len), size_of::<Str>() + tail_size(byte_len, len));
        // SAFETY: this is the only reference to a plain string, so it may move and change.
        unsafe {
            if needed > allocation_capacity(text.header(), used) {
                let capacity = if needed > crate::rt::alloc::SMALL_LIMIT { needed + needed / 4 } else { needed };
                let moved = resize(text.header().address() as *mut _, used, capacity);
                if moved.is_null() {
                    return Err(vm.memory_error());
                }
                core::ptr::write(text, Ref::from_raw(moved));
            }
            // The index of the old text is a good start for the new.
            let index = has_index(old_bytes, old_len).then(|| text.index_word().read());
            text.set_lengths(byte_len, len)[old_bytes..].copy_from_slice(other.as_bytes());
            if let Some(index) = index {
                (*(text.tail::<StrData>().sub(1))).index_word().write(index);
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: the tail holds this many bytes, which never change while it is borrowed.
        unsafe { core::slice::from_raw_parts(self.tail(), self.byte_len) }
    }

    /// The text, unless it has lone surrogates.
    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        let bytes = self.as_bytes();
        let is_surrogate = |at: usize| bytes.get(at + 1).is_some_and(|&second| second >= 0xA0);
        let has_surrogate =
            |first| simd::positions(&bytes[first..], |lanes| lanes.is(0xED)).any(|at| is_surrogate(first + at));
        // SAFETY: well-formed text without surrogates is UTF-8.
        (self.is_ascii() || !simd::find_byte(bytes, 0xED).is_some_and(has_surrogate))
            .then(|| unsafe { core::str::from_utf8_unchecked(bytes) })
    }

    /// The text, or the `UnicodeEncodeError` that encoding it would raise.
    pub fn to_utf8(&self, vm: &Vm) -> PyResult<&str> {
        self.as_str().ok_or_else(|| {
            let is_surrogate = |code: &u32| (0xD800..0xE000).contains(code);
            let start = self.code_points().take_while(|code| !is_surrogate(code)).count();
            let end = start + self.code_points().skip(start).take_while(is_surrogate).count();
            let (encoding, reason) = (name!("utf-8").into(), name!("surrogates not allowed").into());
            vm.raise_new(&exc::UnicodeEncodeError, &[encoding, self.into(), start.into(), end.into(), reason])
        })
    }

    /// The number of code points.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn is_ascii(&self) -> bool {
        self.len == self.byte_len
    }

    #[inline(always)]
    pub fn equals(&self, other: &Str) -> bool {
        self.is(other) || self.as_bytes() == other.as_bytes()
    }

    #[inline(always)]
    pub fn hash(&self) -> i64 {
        if self.hash.get() == 0 {
            self.hash.set(super::intern::hash_bytes(self.as_bytes()));
        }
        self.hash.get()
    }

    /// The hash, if it has been worked out.
    #[inline(always)]
    pub fn known_hash(&self) -> Option<i64> {
        Some(self.hash.get()).filter(|&hash| hash != 0)
    }

    pub(super) fn set_hash(&self, hash: i64) {
        self.hash.set(hash);
    }

    #[inline]
    pub fn code_points(&self) -> CodePoints<'_> {
        CodePoints(self.as_bytes())
    }

    /// The code point at a position, in constant time.
    #[inline]
    pub fn code_point_at(&self, position: usize) -> Option<u32> {
        CodePoints(&self.as_bytes()[self.offset_of(position)..]).next()
    }

    /// The code points from `start` up to `end`, as a plain string.
    pub fn substring(&self, vm: &Vm, start: usize, end: usize) -> PyResult<Ref<Str>> {
        let end = end.min(self.len);
        match end.saturating_sub(start) {
            0 => Ok(Str::empty()),
            len if len == self.len => self.to_exact(vm),
            _ if self.is_ascii() => Str::from_ascii_range(vm, self.as_bytes(), start, end),
            len => {
                let from = self.offset_of(start);
                let to = if len <= 2 * STEP { self.skip(from, len) } else { self.offset_of(end) };
                Str::from_counted(vm, &self.as_bytes()[from..to], len)
            }
        }
    }

    /// The byte offset of a position, in constant time. Positions past the end give the end.
    #[inline]
    pub fn offset_of(&self, position: usize) -> usize {
        match position {
            _ if position >= self.len => self.byte_len,
            _ if self.is_ascii() => position,
            _ => self.offset_in_wide_text(position),
        }
    }

    fn offset_in_wide_text(&self, position: usize) -> usize {
        // Near either end, counting is quicker than making an index.
        if position < STRIDE {
            return self.skip(0, position);
        }
        if self.len - position <= STEP / 2 {
            return (position..self.len).fold(self.byte_len, |end, _| utf8::previous(self.as_bytes(), end));
        }
        let (number, step) = (position / STRIDE, position % STRIDE / STEP);
        let block = &mut self.index_until(|index| index.len() > number)[number];
        if block.steps[step] == 0 && step != 0 {
            block.steps[step] = (self.skip(block.start, step * STEP) - block.start) as u8;
        }
        self.skip(block.start + usize::from(block.steps[step]), position % STEP)
    }

    /// The offset that is `count` code points beyond another.
    #[inline]
    fn skip(&self, mut offset: usize, mut count: usize) -> usize {
        const ONES: u64 = u64::MAX / 255;
        loop {
            // Each byte counts the code points that start up to it. One starts at the end too.
            let word = simd::first_word(&self.as_bytes()[offset..]);
            let starts = ((!word >> 7 | word >> 6) & ONES).wrapping_mul(ONES);
            let Some(later) = count.checked_sub((starts >> 56) as usize) else {
                let beyond = (starts + (0x7f - count as u64) * ONES) & (0x80 * ONES);
                return offset + beyond.trailing_zeros() as usize / 8;
            };
            (offset, count) = (offset + 8, later);
        }
    }

    /// The position of the code point that starts at a byte offset.
    #[inline]
    pub fn position_of(&self, offset: usize) -> usize {
        if self.is_ascii() { offset } else { self.position_in_wide_text(offset) }
    }

    fn position_in_wide_text(&self, offset: usize) -> usize {
        if offset <= 8 * STRIDE {
            return count_code_points(&self.as_bytes()[..offset]);
        }
        let index = self.index_until(|index| index[index.len() - 1].start > offset);
        let number = index.partition_point(|block| block.start <= offset) - 1;
        number * STRIDE + count_code_points(&self.as_bytes()[index[number].start..offset])
    }

    /// The index, made as long as it needs to be.
    #[inline]
    #[allow(clippy::mut_from_ref)]
    fn index_until(&self, is_enough: impl Fn(&[Block]) -> bool) -> &mut [Block] {
        debug_assert!(has_index(self.byte_len, self.len));
        let block = |start| Block { start, steps: Default::default() };
        // SAFETY: callers have checked that there is an index word, and no slice of it outlives them.
        let index = unsafe { &mut *self.index_word() }.get_or_insert_with(|| Box::new(vec![block(0)]));
        while !is_enough(index) && index.len() * STRIDE < self.len {
            index.push(block(self.skip(index[index.len() - 1].start, STRIDE)));
        }
        index
    }
}

/// Writes a code point, surrogate or not, as UTF-8 does.
#[inline]
pub fn encode_code_point(code: u32, buffer: &mut [u8; 4]) -> &[u8] {
    let width;
    (*buffer, width) = utf8::encode(code);
    &buffer[..width]
}

/// The code points of well-formed text. The field is what remains.
#[derive(Clone)]
pub struct CodePoints<'a>(pub &'a [u8]);

impl Iterator for CodePoints<'_> {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        self.0.first()?;
        let (code, width) = utf8::decode(self.0, 0);
        self.0 = &self.0[width..];
        Some(code)
    }
}

/// Lone surrogates show as escapes. `StrBuilder::push_str` keeps them.
impl fmt::Display for Str {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.as_str() {
            Some(text) => out.pad(text),
            None => self.code_points().try_for_each(|code| match char::from_u32(code) {
                Some(character) => write!(out, "{character}"),
                None => write!(out, "\\u{code:04x}"),
            }),
        }
    }
}

impl PartialEq<str> for Str {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}
