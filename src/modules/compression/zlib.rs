//! `zlib`.

use super::{Decoder, Decompressor, drain};
use crate::modules::binascii::{self, Checksum};
use crate::object::prelude::*;
use crate::rt::compression::Flate;
use crate::rt::simd::checksums;
use libz_rs_sys::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "zlib",
    doc: "Deflate compression, with zlib, gzip or no framing.",
    functions: &[FUNCTIONS],
    types: &[&STREAM_DECOMPRESSOR],
    init,
};

const MAX_WBITS: i32 = 15;
const DEF_MEM_LEVEL: i32 = 8;
const DEFLATED: i32 = Z_DEFLATED;
const DEF_BUF_SIZE: i32 = 1 << 14;

fn init(vm: &Vm, module: &Module) -> PyResult<()> {
    macro_rules! constants {
        ($($name:ident)*) => { [$((stringify!($name), $name.into())),*] };
    }
    let constants = constants! {
        MAX_WBITS DEF_MEM_LEVEL DEFLATED DEF_BUF_SIZE Z_NO_COMPRESSION Z_BEST_SPEED Z_BEST_COMPRESSION
        Z_DEFAULT_COMPRESSION Z_FILTERED Z_HUFFMAN_ONLY Z_RLE Z_FIXED Z_DEFAULT_STRATEGY Z_NO_FLUSH Z_PARTIAL_FLUSH
        Z_SYNC_FLUSH Z_FULL_FLUSH Z_FINISH Z_BLOCK Z_TREES
    };
    module.add_constants(vm, &constants)?;
    module.add(vm, "error", error_class(vm))?;
    let version = Flate::version().split('-').next();
    ["ZLIB_VERSION", "ZLIB_RUNTIME_VERSION"].into_iter().try_for_each(|name| module.add(vm, name, version))?;
    module.add(vm, "__version__", "1.0")
}

fn error_class(vm: &Vm) -> PyResult<&'static Type> {
    static CLASS: Lazy<Type> = Lazy::new();
    CLASS.get_or_try(|| Type::create(vm, "zlib.error", &[&exc::Exception], ""))
}

#[cold]
fn fail<T>(vm: &Vm, status: i32, activity: &str, message: Option<&str>) -> PyResult<T> {
    let message = message.or(match status {
        Z_MEM_ERROR => return Err(vm.memory_error()),
        Z_BUF_ERROR => Some("incomplete or truncated stream"),
        Z_STREAM_ERROR => Some("inconsistent stream state"),
        Z_DATA_ERROR => Some("invalid input data"),
        _ => None,
    });
    let (colon, message) = message.map_or(("", ""), |message| (": ", message));
    Err(vm.error(error_class(vm)?, format_args!("Error {status} while {activity}{colon}{message}")))
}

fn started(vm: &Vm, stream: Result<Flate, i32>) -> PyResult<Flate> {
    stream.map_err(|status| {
        if status == Z_MEM_ERROR { vm.memory_error() } else { error!(vm, ValueError, "Invalid initialization option") }
    })
}

fn deflate_all(vm: &Vm, stream: Option<&mut Flate>, mut input: &[u8], flush: i32, activity: &str) -> PyResult<Vec<u8>> {
    let (Some(stream), mut output) = (stream, Vec::new()) else { return fail(vm, Z_STREAM_ERROR, activity, None) };
    loop {
        drain(vm, &mut output, usize::MAX, |output, room| {
            let flush = if input.len() > u32::MAX as usize { Z_NO_FLUSH } else { flush };
            match stream.run(&mut input, output, room, flush) {
                Z_STREAM_ERROR => fail(vm, Z_STREAM_ERROR, activity, stream.message()),
                status => Ok(status == Z_STREAM_END),
            }
        })?;
        if input.is_empty() {
            return Ok(output);
        }
    }
}

struct Inflater {
    stream: Flate,
    dictionary: Option<Value>,
}

impl Inflater {
    fn new(vm: &Vm, window_bits: Option<i32>, dictionary: Option<Value>) -> PyResult<Inflater> {
        if dictionary.as_ref().is_some_and(|dictionary| !vm.is_buffer(dictionary)) {
            return raise!(vm, TypeError, "zdict argument must support the buffer protocol");
        }
        // Later steps must run no Python code, so the dictionary is copied now.
        let dictionary = dictionary.map(|dictionary| vm.buffer(&dictionary)?.as_bytes().into_py(vm)).transpose()?;
        let mut inflater =
            Inflater { stream: started(vm, Flate::inflater(window_bits.unwrap_or(MAX_WBITS)))?, dictionary };
        if window_bits.is_some_and(i32::is_negative) {
            inflater.load_dictionary(vm)?;
        }
        Ok(inflater)
    }

    /// Says whether there is one.
    fn load_dictionary(&mut self, vm: &Vm) -> PyResult<bool> {
        let Some(dictionary) = &self.dictionary else { return Ok(false) };
        match self.stream.set_dictionary(&vm.buffer(dictionary)?) {
            Z_OK => Ok(true),
            status => fail(vm, status, "setting zdict", self.stream.message()),
        }
    }
}

impl Decoder for Inflater {
    fn decode(&mut self, vm: &Vm, input: &mut &[u8], output: &mut Vec<u8>, room: usize) -> PyResult<bool> {
        match self.stream.run(input, output, room, Z_SYNC_FLUSH) {
            Z_NEED_DICT if self.load_dictionary(vm)? => self.decode(vm, input, output, room),
            status @ (Z_OK | Z_BUF_ERROR | Z_STREAM_END) => Ok(status == Z_STREAM_END),
            status => fail(vm, status, "decompressing data", self.stream.message()),
        }
    }
}

payload! {
    /// It has no stream once it has finished.
    struct Compress(CompressData) of COMPRESS { stream: Plain<RefCell<Option<Flate>>> }
}

payload! {
    struct Decompress(DecompressData) of DECOMPRESS {
        inflater: Plain<RefCell<Option<Inflater>>>,
        unused: Field<Ref<Bytes>>,
        unconsumed: Field<Ref<Bytes>>,
        has_ended: Cell<bool>,
    }
}

native_type! {
    static COMPRESS: Compress = "zlib.Compress" { members: [Compress::METHODS], }
    static DECOMPRESS: Decompress = "zlib.Decompress" { members: [Decompress::METHODS], }
    /// An incremental decompressor that keeps its unused input.
    pub(super) static STREAM_DECOMPRESSOR: Decompressor = "zlib._ZlibDecompressor" {
        members: [Decompressor::ZLIB, Decompressor::METHODS],
    }
}

methods! { impl Decompressor as ZLIB:
    /// Create a decompressor.
    #[signature = "($type, /, wbits=15, zdict=b'')"]
    #[name = "__new__"]
    fn new_zlib(cls: &Type, vm: &Vm, window_bits: Option<i32>, dictionary: Option<Value>) -> PyResult<Ref<Decompressor>> {
        Decompressor::create(vm, cls, Inflater::new(vm, window_bits, dictionary)?)
    }
}

fn duplicate(vm: &Vm, stream: Option<&mut Flate>) -> PyResult<Flate> {
    started(vm, stream.ok_or_else(|| error!(vm, ValueError, "Inconsistent stream state"))?.duplicate())
}

impl Compress {
    fn new(vm: &Vm, stream: Flate) -> PyResult<Ref<Compress>> {
        Compress::alloc(vm, CompressData { stream: Plain(RefCell::new(Some(stream))) })
    }
}

methods! { impl Compress as METHODS:
    /// Take more data, and return what is ready of the compressed stream.
    #[signature = "($self, data, /)"]
    fn compress(&self, vm: &Vm, data: Buffer) -> PyResult<Vec<u8>> {
        deflate_all(vm, self.stream.borrow_mut().as_mut(), &data, Z_NO_FLUSH, "compressing data")
    }

    /// Return what has been held back. The default mode ends the stream.
    #[signature = "($self, mode=zlib.Z_FINISH, /)"]
    fn flush(&self, vm: &Vm, mode: Option<i32>) -> PyResult<Vec<u8>> {
        match mode.unwrap_or(Z_FINISH) {
            Z_NO_FLUSH => Ok(Vec::new()),
            Z_FINISH => deflate_all(vm, self.stream.take().as_mut(), b"", Z_FINISH, "flushing"),
            mode => deflate_all(vm, self.stream.borrow_mut().as_mut(), b"", mode, "flushing"),
        }
    }

    /// Return a compressor in the same state.
    #[signature = "($self, /)"]
    fn copy(&self, vm: &Vm) -> PyResult<Ref<Compress>> {
        Compress::new(vm, duplicate(vm, self.stream.borrow_mut().as_mut())?)
    }

    /// Return a compressor in the same state.
    #[signature = "($self, /)"]
    fn __copy__(&self, vm: &Vm) -> PyResult<Ref<Compress>> {
        self.copy(vm)
    }

    /// Return a compressor in the same state.
    #[signature = "($self, memo, /)"]
    fn __deepcopy__(&self, vm: &Vm, _memo: &Value) -> PyResult<Ref<Compress>> {
        self.copy(vm)
    }
}

impl Decompress {
    fn new(vm: &Vm, inflater: Inflater) -> PyResult<Ref<Decompress>> {
        let (inflater, empty) = (Plain(RefCell::new(Some(inflater))), Bytes::new(vm, b"")?);
        Decompress::alloc(
            vm,
            DecompressData {
                inflater,
                unused: empty.clone().into(),
                unconsumed: empty.into(),
                has_ended: Cell::new(false),
            },
        )
    }

    fn feed(&self, vm: &Vm, mut input: &[u8], limit: usize, output: &mut Vec<u8>) -> PyResult<()> {
        let Some(inflater) = &mut *self.inflater.borrow_mut() else {
            return fail(vm, Z_STREAM_ERROR, "decompressing data", None);
        };
        if self.has_ended.get()
            || drain(vm, output, limit, |output, room| inflater.decode(vm, &mut input, output, room))?
        {
            self.has_ended.set(true);
            self.unused.set(Bytes::new(vm, &[self.unused.get().as_bytes(), core::mem::take(&mut input)].concat())?);
        }
        self.unconsumed.set(Bytes::new(vm, input)?);
        Ok(())
    }
}

methods! { impl Decompress as METHODS:
    /// Return what data decompresses to. Past max_length bytes, the rest of it is left in unconsumed_tail.
    #[signature = "($self, data, /, max_length=0)"]
    fn decompress(&self, vm: &Vm, data: Buffer, limit: Option<isize>) -> PyResult<Vec<u8>> {
        let mut output = Vec::new();
        match limit.unwrap_or(0) {
            ..0 => raise!(vm, ValueError, "max_length must be non-negative"),
            limit => self.feed(vm, &data, if limit == 0 { usize::MAX } else { limit as usize }, &mut output).map(|()| output),
        }
    }

    /// Return what the remaining input decompresses to.
    #[signature = "($self, length=zlib.DEF_BUF_SIZE, /)"]
    fn flush(&self, vm: &Vm, length: Option<isize>) -> PyResult<Vec<u8>> {
        if length.is_some_and(|length| length <= 0) {
            return raise!(vm, ValueError, "length must be greater than zero");
        }
        let mut output = Vec::new();
        vm.catch(self.feed(vm, self.unconsumed.get().as_bytes(), usize::MAX, &mut output), error_class(vm)?)?;
        if self.has_ended.get() {
            self.inflater.take();
        }
        Ok(output)
    }

    /// Return a decompressor in the same state.
    #[signature = "($self, /)"]
    fn copy(&self, vm: &Vm) -> PyResult<Ref<Decompress>> {
        let mut inflater = self.inflater.borrow_mut();
        let stream = duplicate(vm, inflater.as_mut().map(|inflater| &mut inflater.stream))?;
        let copy = Decompress::new(vm, Inflater { stream, dictionary: inflater.as_ref().and_then(|old| old.dictionary.clone()) })?;
        copy.unused.set(self.unused.get());
        copy.unconsumed.set(self.unconsumed.get());
        copy.has_ended.set(self.has_ended.get());
        Ok(copy)
    }

    /// Return a decompressor in the same state.
    #[signature = "($self, /)"]
    fn __copy__(&self, vm: &Vm) -> PyResult<Ref<Decompress>> {
        self.copy(vm)
    }

    /// Return a decompressor in the same state.
    #[signature = "($self, memo, /)"]
    fn __deepcopy__(&self, vm: &Vm, _memo: &Value) -> PyResult<Ref<Decompress>> {
        self.copy(vm)
    }

    /// The data after the end of the stream.
    #[getter]
    fn unused_data(&self, _vm: &Vm) -> Ref<Bytes> {
        self.unused.get()
    }

    /// The input that max_length left unread.
    #[getter]
    fn unconsumed_tail(&self, _vm: &Vm) -> Ref<Bytes> {
        self.unconsumed.get()
    }

    /// Whether the end of the stream has been reached.
    #[getter]
    fn eof(&self, _vm: &Vm) -> bool {
        self.has_ended.get()
    }
}

functions! { FUNCTIONS:
    /// Return data compressed.
    #[signature = "($module, data, /, level=Z_DEFAULT_COMPRESSION, wbits=MAX_WBITS)"]
    fn compress(vm: &Vm, data: Buffer, level: Option<i32>, window_bits: Option<i32>) -> PyResult<Vec<u8>> {
        match Flate::deflater(level.unwrap_or(-1), DEFLATED, window_bits.unwrap_or(MAX_WBITS), DEF_MEM_LEVEL, 0) {
            Ok(mut stream) => deflate_all(vm, Some(&mut stream), &data, Z_FINISH, "compressing data"),
            Err(Z_MEM_ERROR) => Err(vm.memory_error()),
            Err(_) => Err(vm.error(error_class(vm)?, format_args!("Bad compression level"))),
        }
    }

    /// Return data decompressed.
    #[signature = "($module, data, /, wbits=MAX_WBITS, bufsize=DEF_BUF_SIZE)"]
    fn decompress(vm: &Vm, data: Buffer, window_bits: Option<i32>, size: Option<isize>) -> PyResult<Vec<u8>> {
        if size.is_some_and(isize::is_negative) {
            return raise!(vm, ValueError, "bufsize must be non-negative");
        }
        // Setting a stream up takes longer than inflating a short message.
        static SPARE: Global<Cell<Option<Flate>>> = Global::new(Cell::new(None));
        let window_bits = window_bits.unwrap_or(MAX_WBITS);
        let stream = SPARE.take().map_or_else(|| Flate::inflater(window_bits), |spare| spare.restarted(window_bits));
        let mut stream = stream.or_else(|status| fail(vm, status, "preparing to decompress data", None))?;
        let ends_in_adler = (0..=MAX_WBITS).contains(&window_bits);
        stream.set_checking(!ends_in_adler);
        let (mut inflater, mut input, mut output) = (Inflater { stream, dictionary: None }, &*data, Vec::new());
        while !drain(vm, &mut output, usize::MAX, |output, room| inflater.decode(vm, &mut input, output, room))? {
            if input.is_empty() {
                return fail(vm, Z_BUF_ERROR, "decompressing data", None);
            }
        }
        SPARE.set(Some(inflater.stream));
        if ends_in_adler && !data[..data.len() - input.len()].ends_with(&checksums::adler32(1, &output).to_be_bytes()) {
            return fail(vm, Z_DATA_ERROR, "decompressing data", Some("incorrect data check"));
        }
        Ok(output)
    }

    /// Return an incremental compressor.
    #[signature = "($module, /, level=-1, method=DEFLATED, wbits=MAX_WBITS, memLevel=DEF_MEM_LEVEL, strategy=0, zdict=...)"]
    fn compressobj(
        vm: &Vm,
        level: Option<i32>,
        method: Option<i32>,
        window_bits: Option<i32>,
        memory: Option<i32>,
        strategy: Option<i32>,
        dictionary: Option<Buffer>,
    ) -> PyResult<Ref<Compress>> {
        let (window_bits, memory) = (window_bits.unwrap_or(MAX_WBITS), memory.unwrap_or(DEF_MEM_LEVEL));
        let mut stream = started(vm, Flate::deflater(level.unwrap_or(-1), method.unwrap_or(DEFLATED), window_bits, memory, strategy.unwrap_or(0)))?;
        if dictionary.is_some_and(|dictionary| stream.set_dictionary(&dictionary) != Z_OK) {
            return raise!(vm, ValueError, "Invalid dictionary");
        }
        Compress::new(vm, stream)
    }

    /// Return an incremental decompressor.
    #[signature = "($module, /, wbits=MAX_WBITS, zdict=b'')"]
    fn decompressobj(vm: &Vm, window_bits: Option<i32>, dictionary: Option<Value>) -> PyResult<Ref<Decompress>> {
        Decompress::new(vm, Inflater::new(vm, window_bits, dictionary)?)
    }

    /// Return the Adler-32 checksum of data, going on from value.
    #[signature = "($module, data, value=1, /)"]
    fn adler32(_vm: &Vm, data: Buffer, start: Option<Checksum>) -> u32 {
        checksums::adler32(start.map_or(1, |start| start.0), &data)
    }

    /// Return the CRC-32 of data, going on from value.
    #[signature = "($module, data, value=0, /)"]
    fn crc32(vm: &Vm, data: Buffer, start: Option<Checksum>) -> u32 {
        binascii::crc32(vm, data, start)
    }
}
