//! `_blake2`.

use super::algorithm::Algorithm;
use super::{Hash, Message, hashlib};
use crate::object::prelude::*;

pub static DEF: ModuleDef =
    ModuleDef { name: "_blake2", doc: "The BLAKE2 digests.", functions: &[], types: &[&BLAKE2B, &BLAKE2S], init };

native_type! {
    /// A BLAKE2b hash.
    static BLAKE2B: Hash = "_blake2.blake2b" { members: [Hash::BLAKE2, Hash::METHODS, Hash::FIXED], }
    /// A BLAKE2s hash.
    static BLAKE2S: Hash = "_blake2.blake2s" { members: [Hash::BLAKE2, Hash::METHODS, Hash::FIXED], }
}

fn init(vm: &Vm, module: &Module) -> PyResult<()> {
    for (class, prefix, size) in [(&BLAKE2B, "BLAKE2B", 64), (&BLAKE2S, "BLAKE2S", 32)] {
        class.modified();
        for (name, limit) in
            [("SALT_SIZE", size / 4), ("PERSON_SIZE", size / 4), ("MAX_KEY_SIZE", size), ("MAX_DIGEST_SIZE", size)]
        {
            class.namespace(vm)?.set_str(vm, Str::intern_static(name), limit.into())?;
            module.add(vm, &format!("{prefix}_{name}"), limit)?;
        }
    }
    Ok(())
}

fn within(vm: &Vm, name: &str, value: i32, min: usize, max: usize, unit: &str) -> PyResult<usize> {
    let value = usize::try_from(value).ok().filter(|value| (min..=max).contains(value));
    value.ok_or_else(|| error!(vm, ValueError, "{name} must be between {min} and {max}{unit}"))
}

fn short<'a>(vm: &Vm, name: &str, value: &'a Option<Buffer>, max: usize) -> PyResult<&'a [u8]> {
    Some(value.as_deref().unwrap_or_default())
        .filter(|bytes| bytes.len() <= max)
        .ok_or_else(|| error!(vm, ValueError, "maximum {name} length is {max} bytes"))
}

fn unsigned(vm: &Vm, name: &str, value: Option<&Value>, bits: usize) -> PyResult<u64> {
    match value.map_or(Ok(0), |value| vm.to_bounded_int(value, i64::MIN.into(), u64::MAX.into(), "unsigned long"))? {
        ..0 => raise!(vm, ValueError, "value must be positive"),
        n if n >> bits != 0 => raise!(vm, OverflowError, "{name} is too large"),
        n => Ok(n as u64),
    }
}

methods! { impl Hash as BLAKE2:
    /// Start a hash of the data, perhaps with a key or as a node of a tree.
    #[signature = "($type, data=b'', /, *, digest_size=..., key=b'', salt=b'', person=b'', fanout=1, depth=1, leaf_size=0, \
                   node_offset=0, node_depth=0, inner_size=0, last_node=False, usedforsecurity=True)"]
    #[name = "__new__"]
    fn new_blake2(
        cls: &Type,
        vm: &Vm,
        data: Option<Message>,
        digest_size: Option<i32>,
        key: Option<Buffer>,
        salt: Option<Buffer>,
        person: Option<Buffer>,
        fanout: Option<i32>,
        depth: Option<i32>,
        leaf_size: Option<&Value>,
        node_offset: Option<&Value>,
        node_depth: Option<i32>,
        inner_size: Option<i32>,
        last_node: Option<bool>,
        _secure: Option<bool>,
    ) -> PyResult<Ref<Hash>> {
        let algorithm = hashlib::algorithm_named(vm, cls.name().to_utf8(vm)?)?;
        let max = algorithm.digest_size;
        let digest_size = within(vm, "digest_size", digest_size.unwrap_or(max as i32), 1, max, " bytes")?;
        macro_rules! start {
            ($variant:ident, $offset_bits:literal) => {
                Box::new(
                    $variant::Params::new()
                        .hash_length(digest_size)
                        .salt(short(vm, "salt", &salt, max / 4)?)
                        .personal(short(vm, "person", &person, max / 4)?)
                        .fanout(within(vm, "fanout", fanout.unwrap_or(1), 0, 255, "")? as u8)
                        .max_depth(within(vm, "depth", depth.unwrap_or(1), 1, 255, "")? as u8)
                        .max_leaf_length(unsigned(vm, "leaf_size", leaf_size, 32)? as u32)
                        .node_offset(unsigned(vm, "node_offset", node_offset, $offset_bits)?)
                        .node_depth(within(vm, "node_depth", node_depth.unwrap_or(0), 0, 255, "")? as u8)
                        .inner_hash_length(within(vm, "inner_size", inner_size.unwrap_or(0), 0, max, "")?)
                        .key(short(vm, "key", &key, max)?)
                        .last_node(last_node == Some(true))
                        .to_state(),
                )
            };
        }
        let algorithm = Algorithm { digest_size, ..algorithm };
        Hash::create(vm, cls, algorithm, if cls.is(&BLAKE2B) { start!(blake2b_simd, 64) } else { start!(blake2s_simd, 48) }, data)
    }
}
