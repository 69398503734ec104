//! `_lzma`: the xz and lzma containers, and raw streams.

use super::{Decoder, Decompressor, refuse_pickling};
use crate::object::prelude::*;
use alloc::rc::Rc;
use lzma_rust2::filter::{StreamFilter, bcj::BcjWriter, delta::DeltaWriter};
use lzma_rust2::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "_lzma",
    doc: "LZMA compression.",
    functions: &[FUNCTIONS],
    types: &[&COMPRESSOR, &DECOMPRESSOR],
    init,
};

macro_rules! numbers {
    ($($name:ident = $value:expr),*) => {
        $(const $name: i64 = $value;)*
        const NUMBERS: &[(&str, i64)] = &[$((stringify!($name), $name)),*];
    };
}

numbers! {
    FORMAT_AUTO = 0, FORMAT_XZ = 1, FORMAT_ALONE = 2, FORMAT_RAW = 3,
    CHECK_NONE = 0, CHECK_CRC32 = 1, CHECK_CRC64 = 4, CHECK_SHA256 = 10, CHECK_ID_MAX = 15, CHECK_UNKNOWN = 16,
    FILTER_LZMA1 = 0x4000_0000_0000_0001, FILTER_LZMA2 = 0x21, FILTER_DELTA = 3, FILTER_X86 = 4, FILTER_POWERPC = 5,
    FILTER_IA64 = 6, FILTER_ARM = 7, FILTER_ARMTHUMB = 8, FILTER_SPARC = 9,
    MF_HC3 = 3, MF_HC4 = 4, MF_BT2 = 0x12, MF_BT3 = 0x13, MF_BT4 = 0x14, MODE_FAST = 1, MODE_NORMAL = 2,
    PRESET_DEFAULT = 6, PRESET_EXTREME = 1 << 31
}

fn init(vm: &Vm, module: &Module) -> PyResult<()> {
    module.add_constants(vm, NUMBERS)?;
    module.add(vm, "LZMAError", error_class(vm))
}

fn error_class(vm: &Vm) -> PyResult<&'static Type> {
    static CLASS: Lazy<Type> = Lazy::new();
    CLASS.get_or_try(|| {
        Type::create(vm, "_lzma.LZMAError", &[&exc::Exception], "The data or the options are not valid.")
    })
}

fn fail<T>(vm: &Vm, message: &str) -> PyResult<T> {
    Err(vm.error(error_class(vm)?, format_args!("{message}")))
}

const BAD_OPTIONS: &str = "Invalid or unsupported options";

fn checked<T>(vm: &Vm, result: core::result::Result<T, Error>) -> PyResult<T> {
    result.or_else(|error| match error {
        Error::OutOfMemory(_) => fail(vm, "Memory usage limit exceeded"),
        Error::Unsupported(_) => fail(vm, BAD_OPTIONS),
        _ => fail(vm, "Corrupt input data"),
    })
}

fn check_type(id: i64) -> Option<CheckType> {
    [CheckType::None, CheckType::Crc32, CheckType::Crc64, CheckType::Sha256]
        .into_iter()
        .find(|&check| check as i64 == id)
}

/// The filters that come before compression, and how to compress.
struct Chain {
    filters: Vec<FilterConfig>,
    id: i64,
    options: LzmaOptions,
}

fn preset(vm: &Vm, preset: Option<u32>) -> PyResult<LzmaOptions> {
    match preset.unwrap_or(PRESET_DEFAULT as u32) & !(PRESET_EXTREME as u32) {
        level @ 0..=9 => Ok(LzmaOptions::with_preset(level)),
        _ => fail(vm, &format!("Invalid compression preset: {}", preset.unwrap_or_default())),
    }
}

impl Chain {
    fn parse(vm: &Vm, specifiers: &Value) -> PyResult<Chain> {
        let mut chain = Chain { filters: Vec::new(), id: 0, options: LzmaOptions::default() };
        if !vm.is_sequence(specifiers) {
            return raise!(vm, TypeError, "{} is not a sequence", specifiers.type_name());
        }
        let count = vm.len(specifiers)?;
        if count > 4 {
            return fail(vm, "Too many filters - liblzma supports a maximum of 4");
        }
        for index in 0..count {
            if chain.id != 0 {
                return fail(vm, BAD_OPTIONS);
            }
            chain.add(vm, &vm.get_item(specifiers, &index.into())?)?;
        }
        if chain.id == 0 { fail(vm, BAD_OPTIONS) } else { Ok(chain) }
    }

    fn add(&mut self, vm: &Vm, specifier: &Value) -> PyResult<()> {
        if !vm.is_mapping(specifier) {
            return raise!(vm, TypeError, "Filter specifier must be a dict or dict-like object");
        }
        let id = vm.get_optional_item(specifier, &name!("id").as_value())?;
        let id = vm
            .to_isize(&id.ok_or_else(|| error!(vm, ValueError, "Filter specifier must have an \"id\" entry"))?)?
            as i64;
        let known = Cell::new(1);
        let setting = |name: &str| {
            let value =
                vm.get_optional_item(specifier, &name.into_py(vm)?)?.inspect(|_| known.update(|count| count + 1));
            value.map(|value| Ok(vm.to_bounded_int(&value, 0, u32::MAX.into(), "uint32_t")? as u32)).transpose()
        };
        match (id, FilterType::try_from(id as u64)) {
            (FILTER_LZMA1 | FILTER_LZMA2, _) => {
                let mut options = preset(vm, setting("preset")?)?;
                let LzmaOptions { dict_size, lc, lp, pb, nice_len, .. } = &mut options;
                for (name, field) in
                    [("dict_size", dict_size), ("lc", lc), ("lp", lp), ("pb", pb), ("nice_len", nice_len)]
                {
                    *field = setting(name)?.unwrap_or(*field);
                }
                options.mode = setting("mode")?
                    .map_or(options.mode, |mode| if mode == 1 { EncodeMode::Fast } else { EncodeMode::Normal });
                options.mf =
                    setting("mf")?.map_or(options.mf, |finder| if finder < 0x10 { MfType::Hc4 } else { MfType::Bt4 });
                options.depth_limit = setting("depth")?.map_or(options.depth_limit, |depth| depth.min(1 << 30) as i32);
                if options.lc.saturating_add(options.lp) > 4 || options.pb > 4 || !(2..=273).contains(&options.nice_len)
                {
                    return fail(vm, BAD_OPTIONS);
                }
                (options.nice_len, options.dict_size) = (options.nice_len.max(8), options.dict_size.max(4096));
                (self.id, self.options) = (id, options);
            }
            (FILTER_DELTA, _) => match setting("dist")?.unwrap_or(1) {
                distance @ 1..=256 => self.filters.push(FilterConfig::new_delta(distance)),
                _ => return fail(vm, BAD_OPTIONS),
            },
            (FILTER_X86..=FILTER_SPARC, Ok(filter_type)) => {
                self.filters.push(FilterConfig { filter_type, property: setting("start_offset")?.unwrap_or(0) });
            }
            _ => return raise!(vm, ValueError, "Invalid filter ID: {id}"),
        }
        let kind = if self.id != 0 {
            "LZMA"
        } else if id == FILTER_DELTA {
            "delta"
        } else {
            "BCJ"
        };
        if known.get() == vm.len(specifier)? {
            Ok(())
        } else {
            raise!(vm, ValueError, "Invalid filter specifier for {kind} filter")
        }
    }
}

/// One of a stack of writers, each of which owns the next.
trait Stage: Write {
    fn end(self: Box<Self>) -> core::result::Result<(), Error>;
}

struct Next(Box<dyn Stage>);

/// The bottom of the stack.
#[derive(Clone, Default)]
struct Sink(Rc<RefCell<Vec<u8>>>);

impl Write for Next {
    fn write(&mut self, bytes: &[u8]) -> core::result::Result<usize, Error> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> core::result::Result<(), Error> {
        Ok(())
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> core::result::Result<usize, Error> {
        let mut output = self.0.borrow_mut();
        output.try_reserve(bytes.len())?;
        output.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> core::result::Result<(), Error> {
        Ok(())
    }
}

macro_rules! stages {
    ($($kind:ty => |$this:ident| $end:expr;)*) => {$(
        impl Stage for $kind {
            fn end(self: Box<Self>) -> core::result::Result<(), Error> {
                let $this = *self;
                $end
            }
        }
    )*};
}

stages! {
    XzWriter<Sink> => |this| this.finish().map(drop);
    LzmaWriter<Sink> => |this| this.finish().map(drop);
    Lzma2Writer<Sink> => |this| this.finish().map(drop);
    BcjWriter<Next> => |this| this.finish()?.0.end();
    DeltaWriter<Next> => |this| this.into_inner().0.end();
}

fn filtered(next: Box<dyn Stage>, filter: &FilterConfig) -> Box<dyn Stage> {
    let make = match filter.filter_type {
        FilterType::Delta => return Box::new(DeltaWriter::new(Next(next), filter.property as usize)),
        FilterType::BcjPpc => BcjWriter::new_ppc,
        FilterType::BcjIa64 => BcjWriter::new_ia64,
        FilterType::BcjArm => BcjWriter::new_arm,
        FilterType::BcjArmThumb => BcjWriter::new_arm_thumb,
        FilterType::BcjSparc => BcjWriter::new_sparc,
        _ => BcjWriter::new_x86,
    };
    Box::new(make(Next(next), filter.property as usize))
}

payload! {
    /// It has no stages once it has been flushed.
    struct Compressor(CompressorData) of COMPRESSOR { stages: Plain<RefCell<Option<Box<dyn Stage>>>>, sink: Plain<Sink> }
}

native_type! {
    /// An incremental LZMA compressor.
    static COMPRESSOR: Compressor = "_lzma.LZMACompressor" { members: [Compressor::METHODS], }
    /// An incremental LZMA decompressor.
    static DECOMPRESSOR: Decompressor = "_lzma.LZMADecompressor" { members: [Decompressor::LZMA, Decompressor::METHODS], }
}

methods! { impl Compressor as METHODS:
    /// Create a compressor, with a preset or a chain of filters.
    #[signature = "($type, /, format=1, check=-1, preset=None, filters=None)"]
    fn __new__(_cls: &Type, vm: &Vm, format: Option<i64>, check: Option<i64>, level: Option<u32>, filters: Option<&Value>) -> PyResult<Ref<Compressor>> {
        let (format, check, sink) = (format.unwrap_or(FORMAT_XZ), check.filter(|&check| check != -1), Sink::default());
        let Chain { filters, id, options } = match filters {
            _ if format != FORMAT_XZ && check.is_some_and(|check| check != CHECK_NONE) => {
                return fail(vm, "Integrity checks are only supported by FORMAT_XZ");
            }
            Some(_) if level.is_some() => return raise!(vm, ValueError, "Cannot specify both preset and filter chain"),
            Some(filters) => Chain::parse(vm, filters)?,
            None if format == FORMAT_RAW => return raise!(vm, ValueError, "Must specify filters for FORMAT_RAW"),
            None => Chain { filters: Vec::new(), id: if format == FORMAT_XZ { FILTER_LZMA2 } else { FILTER_LZMA1 }, options: preset(vm, level)? },
        };
        if options.dict_size > 768 << 20 {
            return fail(vm, BAD_OPTIONS);
        }
        // The crate cannot report a failed allocation.
        drop(try_vec::<u8>(vm, 12 * options.dict_size as usize)?);
        let stages: Box<dyn Stage> = match (format, id) {
            (FORMAT_XZ, FILTER_LZMA2) => {
                let check_type = check_type(check.unwrap_or(CHECK_CRC64)).map_or_else(|| fail(vm, "Unsupported integrity check"), Ok)?;
                let options = XzOptions { lzma_options: options, check_type, block_size: None, filters };
                Box::new(checked(vm, XzWriter::new(sink.clone(), options))?)
            }
            (FORMAT_XZ, _) => return fail(vm, BAD_OPTIONS),
            (FORMAT_ALONE, FILTER_LZMA1) if filters.is_empty() => Box::new(checked(vm, LzmaWriter::new_use_header(sink.clone(), &options, None))?),
            (FORMAT_ALONE, _) => return raise!(vm, ValueError, "Invalid filter chain for FORMAT_ALONE - must be a single LZMA1 filter"),
            (FORMAT_RAW, FILTER_LZMA1) => filters.iter().rfold(Box::new(checked(vm, LzmaWriter::new_no_header(sink.clone(), &options, true))?), filtered),
            (FORMAT_RAW, _) => {
                filters.iter().rfold(Box::new(Lzma2Writer::new(sink.clone(), Lzma2Options { lzma_options: options, chunk_size: None })), filtered)
            }
            _ => return raise!(vm, ValueError, "Invalid container format: {format}"),
        };
        Compressor::alloc(vm, CompressorData { stages: Plain(RefCell::new(Some(stages))), sink: Plain(sink) })
    }

    /// Take more data, and return what is ready of the compressed stream.
    #[signature = "($self, data, /)"]
    fn compress(&self, vm: &Vm, data: Buffer) -> PyResult<Vec<u8>> {
        let Some(stages) = &mut *self.stages.borrow_mut() else { return raise!(vm, ValueError, "Compressor has been flushed") };
        checked(vm, stages.write_all(&data)).map(|()| self.sink.0.0.take())
    }

    /// Return the rest of the compressed stream.
    #[signature = "($self, /)"]
    fn flush(&self, vm: &Vm) -> PyResult<Vec<u8>> {
        let Some(stages) = self.stages.take() else { return raise!(vm, ValueError, "Repeated call to flush()") };
        checked(vm, stages.end()).map(|()| self.sink.0.0.take())
    }

    /// Refuse to be pickled.
    #[signature = "($self, /)"]
    fn __reduce__(this: &Value, vm: &Vm) -> PyResult {
        refuse_pickling(vm, this)
    }
}

enum Stream {
    /// A container whose first byte has not come yet, with its format and its memory limit in kilobytes.
    Unopened(i64, u32),
    Xz(Box<XzStream>),
    Lzma(Box<LzmaStream>),
    Lzma2(Box<Lzma2Stream>),
}

impl Decoder for Stream {
    fn decode(&mut self, vm: &Vm, input: &mut &[u8], output: &mut Vec<u8>, room: usize) -> PyResult<bool> {
        let (mut filled, end) = (output.len(), output.len() + room);
        output.resize(end, 0);
        let has_ended = loop {
            let spare = &mut output[filled..];
            let step = match self {
                Stream::Xz(stream) => stream.process(input, spare, Action::Run),
                Stream::Lzma(stream) => stream.process(input, spare, Action::Run),
                Stream::Lzma2(stream) => stream.process(input, spare, Action::Run),
                &mut Stream::Unopened(format, limit) => {
                    *self = match input.first() {
                        None => break false,
                        Some(0xFD) if format != FORMAT_ALONE => {
                            Stream::Xz(Box::new(XzStream::new_mem_limit(false, limit)))
                        }
                        Some(..225) if format != FORMAT_XZ => {
                            Stream::Lzma(Box::new(LzmaStream::new_mem_limit(limit, None)))
                        }
                        Some(_) => return fail(vm, "Input format not supported by decoder"),
                    };
                    continue;
                }
            };
            let StreamResult { bytes_consumed, bytes_produced, status } = checked(vm, step)?;
            (*input, filled) = (&input[bytes_consumed..], filled + bytes_produced);
            if status == Status::StreamEnd || bytes_consumed + bytes_produced == 0 {
                break status == Status::StreamEnd;
            }
        };
        output.truncate(filled);
        Ok(has_ended)
    }

    fn end_message(&self) -> &'static str {
        "Already at end of stream"
    }

    fn read_ahead(&self) -> &[u8] {
        if let Stream::Lzma(stream) = self { stream.unused_input() } else { b"" }
    }

    fn check(&self) -> i64 {
        match self {
            Stream::Unopened(FORMAT_ALONE, _) | Stream::Lzma(_) | Stream::Lzma2(_) => CHECK_NONE,
            Stream::Unopened(..) => CHECK_UNKNOWN,
            Stream::Xz(stream) => stream.check_type().map_or(CHECK_UNKNOWN, |check| check as i64),
        }
    }
}

/// A raw stream, with the filters to undo and the bytes that each is holding back.
struct Filtered {
    stream: Stream,
    stages: Vec<(StreamFilter, Vec<u8>)>,
    ready: Vec<u8>,
    has_ended: bool,
}

impl Decoder for Filtered {
    fn decode(&mut self, vm: &Vm, input: &mut &[u8], output: &mut Vec<u8>, room: usize) -> PyResult<bool> {
        while self.ready.len() < room && !self.has_ended {
            let mut block = Vec::new();
            self.has_ended = self.stream.decode(vm, input, &mut block, 1 << 14)?;
            if block.is_empty() && !self.has_ended {
                break;
            }
            for (filter, held) in &mut self.stages {
                held.append(&mut block);
                let settled = filter.decode(held);
                block.extend(held.drain(..if self.has_ended { held.len() } else { settled }));
            }
            self.ready.try_extend(vm, &block)?;
        }
        output.extend(self.ready.drain(..room.min(self.ready.len())));
        Ok(self.has_ended && self.ready.is_empty())
    }

    fn end_message(&self) -> &'static str {
        self.stream.end_message()
    }

    fn read_ahead(&self) -> &[u8] {
        self.stream.read_ahead()
    }
}

methods! { impl Decompressor as LZMA:
    /// Create a decompressor.
    #[signature = "($type, /, format=0, memlimit=None, filters=None)"]
    #[name = "__new__"]
    fn new_lzma(cls: &Type, vm: &Vm, format: Option<i64>, limit: Option<u64>, filters: Option<&Value>) -> PyResult<Ref<Decompressor>> {
        let stream = match (format.unwrap_or(FORMAT_AUTO), filters) {
            (FORMAT_RAW, _) if limit.is_some() => return raise!(vm, ValueError, "Cannot specify memory limit with FORMAT_RAW"),
            (FORMAT_RAW, None) => return raise!(vm, ValueError, "Must specify filters for FORMAT_RAW"),
            (FORMAT_RAW, Some(filters)) => {
                let Chain { filters, id, options: LzmaOptions { lc, lp, pb, dict_size, .. } } = Chain::parse(vm, filters)?;
                let stream = match id {
                    FILTER_LZMA1 => Stream::Lzma(Box::new(checked(vm, LzmaStream::new(u64::MAX, lc, lp, pb, dict_size, None))?)),
                    _ => Stream::Lzma2(Box::new(Lzma2Stream::new(dict_size))),
                };
                let stages = filters.iter().rev().map(|filter| Ok((checked(vm, StreamFilter::new(filter))?, Vec::new())));
                let stages = stages.collect::<PyResult<_>>()?;
                return Decompressor::create(vm, cls, Filtered { stream, stages, ready: Vec::new(), has_ended: false });
            }
            (_, Some(_)) => return raise!(vm, ValueError, "Cannot specify filters except with FORMAT_RAW"),
            (format @ FORMAT_AUTO..FORMAT_RAW, None) => Stream::Unopened(format, limit.and_then(|limit| (limit >> 10).try_into().ok()).unwrap_or(u32::MAX)),
            (format, None) => return raise!(vm, ValueError, "Invalid container format: {format}"),
        };
        Decompressor::create(vm, cls, stream)
    }

    /// The integrity check that the stream uses.
    #[getter]
    fn check(&self, _vm: &Vm) -> i64 {
        self.progress.borrow().decoder.check()
    }
}

/// The dictionary size that LZMA2's one byte of properties stands for.
fn lzma2_dictionary(code: u8) -> u32 {
    ((2 | u64::from(code & 1)) << (code / 2 + 11)).min(u32::MAX.into()) as u32
}

functions! { FUNCTIONS:
    /// Return whether an integrity check is supported.
    #[signature = "($module, check_id, /)"]
    fn is_check_supported(_vm: &Vm, id: i32) -> bool {
        check_type(id.into()).is_some()
    }

    /// Return a filter's options as a container stores them.
    #[signature = "($module, filter, /)"]
    fn _encode_filter_properties(vm: &Vm, specifier: &Value) -> PyResult<Vec<u8>> {
        let mut chain = Chain { filters: Vec::new(), id: 0, options: LzmaOptions::default() };
        chain.add(vm, specifier)?;
        Ok(match (chain.filters.first(), chain.options) {
            (Some(&FilterConfig { filter_type: FilterType::Delta, property }), _) => vec![(property - 1) as u8],
            (Some(FilterConfig { property: 0, .. }), _) => Vec::new(),
            (Some(branches), _) => branches.property.to_le_bytes().into(),
            (None, options) if chain.id == FILTER_LZMA1 => [&[options.get_props()][..], &options.dict_size.to_le_bytes()].concat(),
            (None, options) => vec![(0..40).find(|&code| lzma2_dictionary(code) >= options.dict_size).unwrap_or(40)],
        })
    }

    /// Return the filter whose options a container stores as these bytes.
    #[signature = "($module, filter_id, encoded_props, /)"]
    fn _decode_filter_properties(vm: &Vm, id: i64, bytes: Buffer) -> PyResult<Ref<Dict>> {
        let settings: Vec<(&str, u32)> = match (id, &*bytes) {
            (FILTER_LZMA1, &[bits @ ..225, a, b, c, d]) if bits % 9 + bits / 9 % 5 <= 4 => {
                let bits = u32::from(bits);
                vec![("lc", bits % 9), ("lp", bits / 9 % 5), ("pb", bits / 45), ("dict_size", u32::from_le_bytes([a, b, c, d]))]
            }
            (FILTER_LZMA2, &[code @ ..=40]) => vec![("dict_size", lzma2_dictionary(code))],
            (FILTER_DELTA, &[distance]) => vec![("dist", u32::from(distance) + 1)],
            (FILTER_X86..=FILTER_SPARC, []) => Vec::new(),
            (FILTER_X86..=FILTER_SPARC, &[a, b, c, d]) => vec![("start_offset", u32::from_le_bytes([a, b, c, d]))],
            _ => return fail(vm, BAD_OPTIONS),
        };
        let specifier = Dict::new(vm)?;
        specifier.set_str(vm, name!("id"), id.into())?;
        settings.into_iter().try_for_each(|(name, value)| specifier.set_str(vm, Str::intern_static(name), value.into()))?;
        Ok(specifier)
    }
}
