//! The modules behind `hashlib`: `_md5`, `_sha1`, `_sha2`, `_sha3`, `_blake2` and `_hashlib`. They share one payload.

mod algorithm;
pub mod blake2;
pub mod hashlib;
mod md5_engine;

use crate::object::prelude::*;
use algorithm::{Algorithm, Engine};

payload! {
    struct Hash(HashData) of hashlib::HASH { algorithm: Plain<Algorithm>, engine: Plain<RefCell<Box<dyn Engine>>> }
}

/// A bytes-like object to be hashed.
struct Message(Buffer);

impl FromValue<'_> for Message {
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Message> {
        match vm.is_buffer(value) {
            true => vm.buffer(value).map(Message),
            false if value.is_a(&STR) => raise!(vm, TypeError, "Strings must be encoded before hashing"),
            false => raise!(vm, TypeError, "object supporting the buffer API required"),
        }
    }
}

impl Hash {
    fn create(
        vm: &Vm,
        class: &Type,
        algorithm: Algorithm,
        mut engine: Box<dyn Engine>,
        data: Option<Message>,
    ) -> PyResult<Ref<Hash>> {
        data.into_iter().for_each(|data| engine.update(&data.0));
        Hash::alloc_as(vm, class, HashData { algorithm: Plain(algorithm), engine: Plain(RefCell::new(engine)) })
    }

    fn start(vm: &Vm, class: &Type, name: &str, data: Option<Message>) -> PyResult<Ref<Hash>> {
        let algorithm = hashlib::algorithm_named(vm, name)?;
        Hash::create(vm, class, algorithm, (algorithm.start)(), data)
    }

    fn output(&self, vm: &Vm, len: usize) -> PyResult<Ref<Bytes>> {
        Bytes::build(vm, len, |out| self.engine.borrow().finish_after(b"", out))
    }
}

methods! { impl Hash as METHODS:
    /// Add data to what is hashed.
    #[signature = "($self, data, /)"]
    fn update(&self, _vm: &Vm, data: Message) {
        self.engine.borrow_mut().update(&data.0);
    }

    /// Return a hash object in the same state.
    #[signature = "($self, /)"]
    fn copy(&self, vm: &Vm) -> PyResult<Ref<Hash>> {
        Hash::create(vm, self.class(), *self.algorithm, self.engine.borrow().duplicate(), None)
    }

    /// The name of the algorithm.
    #[getter]
    fn name(&self, _vm: &Vm) -> String {
        format!("{}{}", if self.class().is(&hashlib::HMAC) { "hmac-" } else { "" }, self.algorithm.name)
    }

    /// The size of the digest, in bytes.
    #[getter]
    fn digest_size(&self, _vm: &Vm) -> usize {
        self.algorithm.digest_size
    }

    /// The size of the algorithm's blocks, in bytes.
    #[getter]
    fn block_size(&self, _vm: &Vm) -> usize {
        self.algorithm.block_size
    }
}

methods! { impl Hash as FIXED:
    /// Return the digest of the data so far.
    #[signature = "($self, /)"]
    fn digest(&self, vm: &Vm) -> PyResult<Ref<Bytes>> {
        self.output(vm, self.algorithm.digest_size)
    }

    /// Return the digest of the data so far, in hexadecimal.
    #[signature = "($self, /)"]
    fn hexdigest(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        crate::types::bytes::hex(vm, self.digest(vm)?.as_bytes(), None, None)
    }
}

methods! { impl Hash as EXTENDABLE:
    /// Return a digest of the given length.
    #[signature = "($self, /, length)"]
    #[name = "digest"]
    fn extended(&self, vm: &Vm, length: isize) -> PyResult<Ref<Bytes>> {
        match length {
            ..0 => raise!(vm, ValueError, "value must be positive"),
            0x2000_0000.. => raise!(vm, ValueError, "length is too large"),
            _ => self.output(vm, length as usize),
        }
    }

    /// Return a digest of the given length, in hexadecimal.
    #[signature = "($self, /, length)"]
    #[name = "hexdigest"]
    fn extended_hex(&self, vm: &Vm, length: isize) -> PyResult<Ref<Str>> {
        crate::types::bytes::hex(vm, self.extended(vm, length)?.as_bytes(), None, None)
    }
}

methods! { impl Hash as SPONGE:
    /// Start a hash of the data.
    #[signature = "($type, data=b'', /, *, usedforsecurity=True)"]
    fn __new__(cls: &Type, vm: &Vm, data: Option<Message>, _secure: Option<bool>) -> PyResult<Ref<Hash>> {
        Hash::start(vm, cls, cls.name().to_utf8(vm)?, data)
    }

    #[getter]
    fn _rate_bits(&self, _vm: &Vm) -> usize {
        8 * self.algorithm.block_size
    }

    #[getter]
    fn _capacity_bits(&self, vm: &Vm) -> usize {
        1600 - self._rate_bits(vm)
    }

    #[getter]
    fn _suffix(&self, _vm: &Vm) -> &'static [u8] {
        if self.algorithm.digest_size == 0 { b"\x1f" } else { b"\x06" }
    }
}

/// A module with a function and a type for each algorithm.
macro_rules! digest_module {
    ($module:ident = $name:literal: $($function:ident -> $class:ident $class_name:literal),*) => {
        pub mod $module {
            use super::*;

            pub static DEF: ModuleDef = ModuleDef {
                name: $name,
                doc: "Message digests.",
                functions: &[FUNCTIONS],
                types: &[$(&$class),*],
                init: |_, _| Ok(()),
            };

            native_type! {$(
                static $class: Hash = $class_name { members: [Hash::METHODS, Hash::FIXED], }
            )*}

            functions! { FUNCTIONS: $(
                /// Start a hash of the data.
                #[signature = "($module, /, string=b'', *, usedforsecurity=True)"]
                fn $function(vm: &Vm, data: Option<Message>, _secure: Option<bool>) -> PyResult<Ref<Hash>> {
                    Hash::start(vm, &$class, stringify!($function), data)
                }
            )*}
        }
    };
}

digest_module!(md5 = "_md5": md5 -> MD5 "_md5.MD5Type");
digest_module!(sha1 = "_sha1": sha1 -> SHA1 "_sha1.SHA1Type");
digest_module! {
    sha2 = "_sha2": sha224 -> SHA224 "_sha2.SHA224Type", sha256 -> SHA256 "_sha2.SHA256Type",
    sha384 -> SHA384 "_sha2.SHA384Type", sha512 -> SHA512 "_sha2.SHA512Type"
}

macro_rules! sponges {
    ($($class:ident $name:literal $output:ident),*) => {
        pub static SHA3: ModuleDef =
            ModuleDef { name: "_sha3", doc: "SHA-3 and SHAKE.", functions: &[], types: &[$(&$class),*], init: |_, _| Ok(()) };

        native_type! {$(
            /// A hash of the SHA-3 family.
            static $class: Hash = $name { members: [Hash::SPONGE, Hash::METHODS, Hash::$output], }
        )*}
    };
}

sponges! {
    SHA3_224 "_sha3.sha3_224" FIXED, SHA3_256 "_sha3.sha3_256" FIXED, SHA3_384 "_sha3.sha3_384" FIXED,
    SHA3_512 "_sha3.sha3_512" FIXED, SHAKE_128 "_sha3.shake_128" EXTENDABLE, SHAKE_256 "_sha3.shake_256" EXTENDABLE
}
