//! `_cjk`: the Chinese, Japanese and Korean codecs. `lib/_multibytecodec.py` builds the incremental classes on them.

mod plain;
mod shifting;
mod table;

use crate::object::prelude::*;
use crate::types::codecs::driver::{self, Fault, Progress, fault};
use crate::types::str::{CodePoints, StrBuilder};
use shifting::{Hz, Iso2022, State};
use table::Charset;

pub static DEF: ModuleDef = ModuleDef {
    name: "_cjk",
    doc: "The Chinese, Japanese and Korean codecs.",
    functions: &[],
    types: &[&CODEC],
    init: |_, _| Ok(()),
};

/// How many characters were encoded, if any could be.
type Encoded = Option<usize>;

/// What became of the sequence at the start of some input, and its length.
enum Decoded {
    Used(usize),
    Illegal(usize),
    Incomplete,
}

const ILLEGAL: Decoded = Decoded::Illegal(1);
const REASON: &str = "illegal multibyte sequence";

#[derive(Clone, Copy)]
enum Scheme {
    Plain(Charset),
    Iso2022(Iso2022),
    Hz,
}

const SCHEMES: [(&str, Scheme); 24] = [
    ("big5", Scheme::Plain(Charset::Big5)),
    ("big5hkscs", Scheme::Plain(Charset::Big5Hkscs)),
    ("cp932", Scheme::Plain(Charset::Cp932)),
    ("cp949", Scheme::Plain(Charset::Cp949)),
    ("cp950", Scheme::Plain(Charset::Cp950)),
    ("euc_jis_2004", Scheme::Plain(Charset::EucJis2004)),
    ("euc_jisx0213", Scheme::Plain(Charset::EucJisx0213)),
    ("euc_jp", Scheme::Plain(Charset::EucJp)),
    ("euc_kr", Scheme::Plain(Charset::EucKr)),
    ("gb18030", Scheme::Plain(Charset::Gb18030)),
    ("gb2312", Scheme::Plain(Charset::Gb2312)),
    ("gbk", Scheme::Plain(Charset::Gbk)),
    ("johab", Scheme::Plain(Charset::Johab)),
    ("shift_jis", Scheme::Plain(Charset::ShiftJis)),
    ("shift_jis_2004", Scheme::Plain(Charset::ShiftJis2004)),
    ("shift_jisx0213", Scheme::Plain(Charset::ShiftJisx0213)),
    ("iso2022_kr", Scheme::Iso2022(Iso2022(shifting::KR))),
    ("iso2022_jp", Scheme::Iso2022(Iso2022(shifting::JP))),
    ("iso2022_jp_1", Scheme::Iso2022(Iso2022(shifting::JP_1))),
    ("iso2022_jp_2", Scheme::Iso2022(Iso2022(shifting::JP_2))),
    ("iso2022_jp_3", Scheme::Iso2022(Iso2022(shifting::JP_3))),
    ("iso2022_jp_2004", Scheme::Iso2022(Iso2022(shifting::JP_2004))),
    ("iso2022_jp_ext", Scheme::Iso2022(Iso2022(shifting::JP_EXT))),
    ("hz", Scheme::Hz),
];

/// The most that one character takes, with its escape sequence.
const LONGEST: usize = 8;

impl Scheme {
    fn encode(
        self,
        vm: &Vm,
        state: &mut State,
        text: &Str,
        mut at: usize,
        out: &mut Vec<u8>,
    ) -> PyResult<Result<(), Fault>> {
        let mut rest = CodePoints(&text.as_bytes()[text.offset_of(at)..]);
        out.grow(vm, rest.0.len() + LONGEST)?;
        while let Some(code) = rest.next() {
            out.grow(vm, LONGEST)?;
            let next = || rest.clone().next();
            let encoded = match self {
                Scheme::Plain(charset) => charset.encode(out, code, next),
                Scheme::Iso2022(scheme) => scheme.encode(state, out, code, next),
                Scheme::Hz => Hz::encode(state, out, code),
            };
            let Some(count) = encoded else { return Ok(fault(at, at + 1, REASON)) };
            if count == 2 {
                rest.next();
            }
            at += count;
        }
        Ok(Ok(()))
    }

    fn decode(self, state: &mut State, input: &[u8], mut at: usize, out: &mut StrBuilder, last: bool) -> Progress {
        while let rest @ [_, ..] = &input[at..] {
            let decoded = match self {
                Scheme::Plain(charset) => charset.decode(out, rest),
                Scheme::Iso2022(scheme) => scheme.decode(state, out, rest),
                Scheme::Hz => Hz::decode(state, out, rest),
            };
            match decoded {
                Decoded::Used(size) => at += size,
                Decoded::Illegal(size) => return fault(at, at + size, REASON),
                Decoded::Incomplete if last => return fault(at, input.len(), "incomplete multibyte sequence"),
                Decoded::Incomplete => break,
            }
        }
        Ok(at)
    }

    /// Whether the encoding of this character depends on the next.
    fn must_wait(self, code: u32) -> bool {
        match self {
            Scheme::Plain(charset) => charset.table().is_base(code),
            Scheme::Iso2022(scheme) => scheme.is_base(code),
            Scheme::Hz => false,
        }
    }

    /// The bytes that return to the first character set.
    fn finish(self, state: &mut State) -> Vec<u8> {
        let mut out = Vec::new();
        match self {
            Scheme::Plain(_) => {}
            Scheme::Iso2022(scheme) => scheme.select(state, &mut out, 0),
            Scheme::Hz => Hz::select(state, &mut out, false),
        }
        out
    }
}

payload! { pub struct Codec(CodecData) of CODEC { entry: Plain<(&'static str, Scheme)> } }

native_type! {
    /// A multibyte codec.
    static CODEC: Codec = "_multibytecodec.MultibyteCodec" { members: [Codec::METHODS], }
}

methods! { impl Codec as METHODS:
    /// Find the codec with this name.
    #[signature = "($type, encoding, /)"]
    fn __new__(_cls: &Type, vm: &Vm, name: &Value) -> PyResult<Ref<Codec>> {
        let name = name.downcast::<Str>().ok_or_else(|| error!(vm, TypeError, "encoding name must be a string."))?;
        match SCHEMES.into_iter().find(|entry| name == entry.0) {
            Some(entry) => Codec::alloc(vm, CodecData { entry: Plain(entry) }),
            None => raise!(vm, LookupError, "no such codec is supported."),
        }
    }

    /// Return the bytes of a string, and its length.
    #[signature = "($self, /, input, errors=None)"]
    fn encode(&self, vm: &Vm, input: &Value, errors: Option<&str>) -> PyResult<(Ref<Bytes>, usize)> {
        let text = input.downcast::<Str>().map_or_else(|| vm.str(input), |text| Ok(text.to_ref()))?;
        Ok((self.encode_part(vm, &text, errors, 0, true)?.0, text.len()))
    }

    /// Return the string of some bytes, and their length.
    #[signature = "($self, /, input, errors=None)"]
    fn decode(&self, vm: &Vm, input: Buffer, errors: Option<&str>) -> PyResult<(Ref<Str>, usize)> {
        let len = input.len();
        Ok((self.decode_part(vm, input, errors, 0, true)?.0, len))
    }

    /// Return bytes, the number of characters used, and the new state.
    #[name = "_encode"]
    #[signature = "($self, text, errors, state, final, /)"]
    fn encode_part(&self, vm: &Vm, text: &Str, errors: Option<&str>, state: u32, last: bool) -> PyResult<(Ref<Bytes>, usize, u32)> {
        let ((name, scheme), state) = (*self.entry, Cell::new(State::from_number(state)));
        let waits = !last && text.len().checked_sub(1).and_then(|end| text.code_point_at(end)).is_some_and(|code| scheme.must_wait(code));
        let text = text.substring(vm, 0, text.len() - usize::from(waits))?;
        let mut bytes = driver::encode(vm, (name, 1), &text, errors, Vec::new(), |text, at, out| {
            let mut current = state.get();
            scheme.encode(vm, &mut current, text, at, out).inspect(|_| state.set(current))
        })?;
        let mut state = state.get();
        if let ending @ [_, ..] = &if last { scheme.finish(&mut state) } else { Vec::new() }[..] {
            let body = bytes.as_bytes();
            bytes = Bytes::build(vm, body.len() + ending.len(), |mut out| [body, ending].into_iter().for_each(|part| crate::types::text::put(&mut out, part)))?;
        }
        Ok((bytes, text.len(), state.number()))
    }

    /// Return a string, the number of bytes used, and the new state.
    #[name = "_decode"]
    #[signature = "($self, data, errors, state, final, /)"]
    fn decode_part(&self, vm: &Vm, input: Buffer, errors: Option<&str>, state: u32, last: bool) -> PyResult<(Ref<Str>, usize, u32)> {
        let ((name, scheme), mut state) = (*self.entry, State::from_number(state));
        let (text, used) =
            driver::decode(vm, name, &input, errors, |input, at, out| Ok(scheme.decode(&mut state, input, at, out, last)))?;
        Ok((text, used, state.number()))
    }
}
