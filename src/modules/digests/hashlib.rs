//! `_hashlib`: digests by name, HMAC and key derivation. CPython takes these from OpenSSL, whose names they keep.

use super::algorithm::{ALGORITHMS, Algorithm};
use super::{Hash, Message};
use crate::object::prelude::*;
use crate::types::builtin::Builtin;
use crate::types::set::Set;
use crate::types::str::Name;

pub static DEF: ModuleDef = ModuleDef {
    name: "_hashlib",
    doc: "Message digests by name, HMAC and key derivation.",
    functions: &[FUNCTIONS, CONSTRUCTORS],
    types: &[&HASH, &HASHXOF, &HMAC],
    init: |vm, module| {
        let names = ALGORITHMS.iter().map(|known| known.name.into_py(vm)).collect::<PyResult<Vec<_>>>()?;
        module.add(vm, "openssl_md_meth_names", Set::frozen(vm, &names))?;
        module.add(vm, "UnsupportedDigestmodError", error_class(vm))?;
        module.add(vm, "compare_digest", vm.import_attribute("_operator", "_compare_digest"))
    },
};

native_type! {
    /// A message digest in progress.
    pub(super) static HASH: Hash = "_hashlib.HASH" { members: [Hash::METHODS, Hash::FIXED], slots: { repr: repr } }
    /// A message digest in progress, whose length the caller chooses.
    static HASHXOF: Hash = "_hashlib.HASHXOF" { base: HASH, members: [Hash::EXTENDABLE], }
    /// A keyed message digest in progress.
    pub(super) static HMAC: Hash = "_hashlib.HMAC" { members: [Hash::METHODS, Hash::FIXED], slots: { repr: repr } }
}

fn repr(this: &Hash, _: &Vm) -> String {
    let kind = if this.class().is(&HMAC) { "HMAC" } else { this.class().static_name() };
    format!("<{} {kind} object @ {:#x}>", this.algorithm.name, this.as_value().id())
}

fn error_class(vm: &Vm) -> PyResult<&'static Type> {
    static CLASS: Lazy<Type> = Lazy::new();
    CLASS.get_or_try(|| Type::create(vm, "_hashlib.UnsupportedDigestmodError", &[&exc::ValueError], ""))
}

pub(super) fn algorithm_named(vm: &Vm, name: &str) -> PyResult<Algorithm> {
    Algorithm::named(name)
        .map_or_else(|| Err(vm.error(error_class(vm)?, format_args!("unsupported hash type {name}"))), Ok)
}

/// A digest of a fixed size, given by its name or by its constructor here.
impl FromValue<'_> for Algorithm {
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Algorithm> {
        let constructor = value.downcast::<Builtin>().and_then(|function| function.def.name.strip_prefix("openssl_"));
        let name = value.downcast::<Str>().and_then(Str::as_str).or(constructor);
        match name.map(|name| algorithm_named(vm, name)).transpose()? {
            Some(algorithm) if algorithm.digest_size != 0 => Ok(algorithm),
            _ => Err(vm.error(error_class(vm)?, format_args!("Unsupported digestmod {}", vm.repr(value)?))),
        }
    }
}

fn start(vm: &Vm, name: &str, data: Option<Message>) -> PyResult<Ref<Hash>> {
    Hash::start(vm, if algorithm_named(vm, name)?.digest_size == 0 { &HASHXOF } else { &HASH }, name, data)
}

macro_rules! constructors {
    ($($name:ident)*) => {
        functions! { CONSTRUCTORS: $(
            /// Start a hash of the data.
            #[signature = "($module, /, string=b'', *, usedforsecurity=True)"]
            fn $name(vm: &Vm, data: Option<Message>, _secure: Option<bool>) -> PyResult<Ref<Hash>> {
                start(vm, &stringify!($name)["openssl_".len()..], data)
            }
        )*}
    };
}

constructors! {
    openssl_md5 openssl_sha1 openssl_sha224 openssl_sha256 openssl_sha384 openssl_sha512 openssl_sha3_224
    openssl_sha3_256 openssl_sha3_384 openssl_sha3_512 openssl_shake_128 openssl_shake_256
}

fn positive(vm: &Vm, value: i64, what: &str) -> PyResult<u32> {
    match value {
        ..=0 => raise!(vm, ValueError, "{what} must be greater than 0."),
        1..=0x7fff_ffff => Ok(value as u32),
        _ => raise!(vm, OverflowError, "{what} is too great."),
    }
}

functions! { FUNCTIONS:
    /// Start a hash of the data with the named algorithm.
    #[signature = "($module, /, name, string=b'', *, usedforsecurity=True)"]
    fn new(vm: &Vm, name: &Value, data: Option<Message>, _secure: Option<bool>) -> PyResult<Ref<Hash>> {
        start(vm, name.downcast::<Str>().ok_or_else(|| error!(vm, TypeError, "name must be a string"))?.to_utf8(vm)?, data)
    }

    /// Start an HMAC of a message.
    #[signature = "($module, /, key, msg=None, digestmod=...)"]
    fn hmac_new(vm: &Vm, key: Buffer, message: Option<Message>, algorithm: Option<Algorithm>) -> PyResult<Ref<Hash>> {
        let algorithm = algorithm.ok_or_else(|| error!(vm, TypeError, "Missing required parameter 'digestmod'."))?;
        Hash::create(vm, &HMAC, algorithm, Box::new(algorithm.keyed(&key)), message)
    }

    /// Return the HMAC of a message.
    #[signature = "($module, /, key, msg, digest)"]
    fn hmac_digest(vm: &Vm, key: Buffer, message: Buffer, algorithm: Algorithm) -> PyResult<Ref<Bytes>> {
        hmac_new(vm, key, Some(Message(message)), Some(algorithm))?.digest(vm)
    }

    /// Derive a key from a password with PBKDF2.
    #[signature = "($module, /, hash_name, password, salt, iterations, dklen=None)"]
    fn pbkdf2_hmac(vm: &Vm, name: Name, password: Buffer, salt: Buffer, rounds: i64, len: Option<i64>) -> PyResult<Ref<Bytes>> {
        let (algorithm, rounds) = (algorithm_named(vm, name.0)?, positive(vm, rounds, "iteration value")?);
        positive(vm, algorithm.digest_size as i64, "digest size")?;
        let (len, mut derived) = (positive(vm, len.unwrap_or(algorithm.digest_size as i64), "key length")?, Ok(()));
        let proceed = || if crate::rt::poll::due() { vm.poll_in_native_loop() } else { Ok(()) };
        let key = Bytes::build(vm, len as usize, |out| derived = algorithm.derive_key(&password, &salt, rounds, out, proceed));
        derived.and(key)
    }

    /// Derive a key from a password with scrypt.
    #[signature = "($module, /, password, *, salt, n, r, p, maxmem=0, dklen=64)"]
    fn py_scrypt(vm: &Vm, password: Buffer, salt: Buffer, n: u64, r: u32, p: u32, memory: Option<i64>, len: Option<i64>) -> PyResult<Ref<Bytes>> {
        if n < 2 || !n.is_power_of_two() {
            return raise!(vm, ValueError, "n must be a power of 2.");
        }
        let memory = match memory.unwrap_or(0) {
            0 => 32 << 20,
            memory @ 1..=0x7fff_ffff => memory as u128,
            _ => return raise!(vm, ValueError, "maxmem must be positive and smaller than {}", i32::MAX),
        };
        let len @ 1..=0x7fff_ffff = len.unwrap_or(64) else {
            return raise!(vm, ValueError, "dklen must be greater than 0 and smaller than {}", i32::MAX);
        };
        let needed = 128 * u128::from(r) * (u128::from(n) + 2 + u128::from(p));
        let Some(params) = scrypt::Params::new(n.ilog2() as u8, r, p).ok().filter(|_| needed <= memory) else {
            return raise!(vm, ValueError, "Invalid parameter combination for n, r, p, maxmem.");
        };
        // The crate cannot report a failed allocation.
        drop(try_vec::<u8>(vm, needed as usize)?);
        Bytes::build(vm, len as usize, |out| _ = scrypt::scrypt(&password, &salt, &params, out))
    }

    /// Return 0: no algorithm is withheld.
    #[signature = "($module, /)"]
    fn get_fips_mode(_vm: &Vm) -> i32 {
        0
    }
}
