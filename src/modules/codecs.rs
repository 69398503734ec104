//! `_codecs`: the bindings of `types/codecs`.

use crate::object::prelude::*;
use crate::types::codecs::wide::{Order, Wide};
use crate::types::codecs::{cache, charmap, escape, handlers, search_functions, simple, utf7};
use crate::types::str::Name;

pub static DEF: ModuleDef = ModuleDef {
    name: "_codecs",
    doc: "The codec registry and the built-in codecs.",
    functions: &[REGISTRY, CODECS, WIDE_CODECS],
    types: &[],
    init: |_, _| Ok(()),
};

type Decoded = PyResult<(Ref<Str>, usize)>;
type Encoded = (PyResult<Ref<Bytes>>, usize);
type Errors<'a> = Option<Name<'a>>;

fn handler<'a>(errors: Errors<'a>) -> Option<&'a str> {
    errors.map(|name| name.0)
}

/// A bytes-like object, or a string as UTF-8.
struct Data(Buffer);

impl FromValue<'_> for Data {
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Data> {
        match value.downcast::<Str>() {
            Some(text) => text.to_utf8(vm).map(|_| Data(Buffer::of_text(text))),
            None => vm.buffer(value).map(Data),
        }
    }
}

functions! { REGISTRY:
    /// Add a function that finds codecs by name.
    #[signature = "($module, search_function, /)"]
    fn register(vm: &Vm, search: Value) -> PyResult<()> {
        if !vm.is_callable(&search) {
            return raise!(vm, TypeError, "argument must be callable");
        }
        // The standard search function comes first. While its package is being imported, this returns at once.
        vm.import("encodings")?;
        search_functions(vm)?.push(vm, search)
    }

    /// Remove a search function, and forget the codecs found so far.
    #[signature = "($module, search_function, /)"]
    fn unregister(vm: &Vm, search: &Value) -> PyResult<()> {
        let mut functions = search_functions(vm)?.to_vec(vm)?;
        if let Some(index) = functions.iter().position(|known| known.is(search)) {
            functions.remove(index);
            search_functions(vm)?.replace(functions);
            cache(vm)?.clear();
        }
        Ok(())
    }

    /// Return the CodecInfo of an encoding.
    #[signature = "($module, encoding, /)"]
    fn lookup(vm: &Vm, encoding: Name) -> PyResult<Ref<Tuple>> {
        vm.lookup_codec(encoding.0)
    }

    /// Encode an object with a codec of any kind.
    #[signature = "($module, /, obj, encoding='utf-8', errors='strict')"]
    fn encode(vm: &Vm, object: &Value, encoding: Option<Name>, errors: Errors) -> PyResult {
        let encoding = encoding.map_or("utf-8", |name| name.0);
        vm.run_codec(&*vm.lookup_codec(encoding)?, false, object, encoding, handler(errors))
    }

    /// Decode an object with a codec of any kind.
    #[signature = "($module, /, obj, encoding='utf-8', errors='strict')"]
    fn decode(vm: &Vm, object: &Value, encoding: Option<Name>, errors: Errors) -> PyResult {
        let encoding = encoding.map_or("utf-8", |name| name.0);
        vm.run_codec(&*vm.lookup_codec(encoding)?, true, object, encoding, handler(errors))
    }

    /// Give a name to an error handler.
    #[signature = "($module, errors, handler, /)"]
    fn register_error(vm: &Vm, name: Name, handler: Value) -> PyResult<()> {
        if !vm.is_callable(&handler) {
            return raise!(vm, TypeError, "handler must be callable");
        }
        handlers::registry(vm)?.set_str(vm, &*Str::new(vm, name.0)?, handler)
    }

    /// Return the error handler with a name.
    #[signature = "($module, name, /)"]
    fn lookup_error(vm: &Vm, name: Name) -> PyResult {
        handlers::lookup(vm, name.0)
    }
}

functions! { CODECS:
    #[signature = "($module, str, errors=None, /)"]
    fn utf_8_encode(vm: &Vm, text: &Str, errors: Errors) -> Encoded {
        (simple::encode_utf8(vm, text, handler(errors)), text.len())
    }

    #[signature = "($module, data, errors=None, final=False, /)"]
    fn utf_8_decode(vm: &Vm, data: Buffer, errors: Errors, last: Option<bool>) -> Decoded {
        simple::decode_utf8(vm, &data, handler(errors), last == Some(true))
    }

    #[signature = "($module, str, errors=None, /)"]
    fn utf_7_encode(vm: &Vm, text: &Str, _errors: Errors) -> (PyResult<Vec<u8>>, usize) {
        (utf7::encode(vm, text), text.len())
    }

    #[signature = "($module, data, errors=None, final=False, /)"]
    fn utf_7_decode(vm: &Vm, data: Buffer, errors: Errors, last: Option<bool>) -> Decoded {
        utf7::decode(vm, &data, handler(errors), last == Some(true))
    }

    #[signature = "($module, str, errors=None, /)"]
    fn ascii_encode(vm: &Vm, text: &Str, errors: Errors) -> Encoded {
        (simple::encode_narrow(vm, text, handler(errors), 0x80), text.len())
    }

    #[signature = "($module, data, errors=None, /)"]
    fn ascii_decode(vm: &Vm, data: Buffer, errors: Errors) -> Decoded {
        Ok((simple::decode_ascii(vm, &data, handler(errors))?, data.len()))
    }

    #[signature = "($module, str, errors=None, /)"]
    fn latin_1_encode(vm: &Vm, text: &Str, errors: Errors) -> Encoded {
        (simple::encode_narrow(vm, text, handler(errors), 0x100), text.len())
    }

    #[signature = "($module, data, errors=None, /)"]
    fn latin_1_decode(vm: &Vm, data: Buffer, _errors: Errors) -> Decoded {
        Ok((simple::decode_latin1(vm, &data)?, data.len()))
    }

    #[signature = "($module, str, errors=None, mapping=None, /)"]
    fn charmap_encode(vm: &Vm, text: &Str, errors: Errors, table: Option<&Value>) -> Encoded {
        let Some(table) = table else { return latin_1_encode(vm, text, errors) };
        (charmap::encode(vm, text, handler(errors), table), text.len())
    }

    #[signature = "($module, data, errors=None, mapping=None, /)"]
    fn charmap_decode(vm: &Vm, data: Buffer, errors: Errors, table: Option<&Value>) -> Decoded {
        let Some(table) = table else { return latin_1_decode(vm, data, errors) };
        Ok((charmap::decode(vm, &data, handler(errors), table)?, data.len()))
    }

    #[signature = "($module, map, /)"]
    fn charmap_build(vm: &Vm, characters: &Str) -> PyResult {
        charmap::invert(vm, characters)
    }

    #[signature = "($module, str, errors=None, /)"]
    fn unicode_escape_encode(vm: &Vm, text: &Str, _errors: Errors) -> Encoded {
        (escape::encode_text(vm, text, false), text.len())
    }

    #[signature = "($module, data, errors=None, final=True, /)"]
    fn unicode_escape_decode(vm: &Vm, data: Data, errors: Errors, last: Option<bool>) -> Decoded {
        escape::decode_text(vm, &data.0, handler(errors), false, last != Some(false))
    }

    #[signature = "($module, str, errors=None, /)"]
    fn raw_unicode_escape_encode(vm: &Vm, text: &Str, _errors: Errors) -> Encoded {
        (escape::encode_text(vm, text, true), text.len())
    }

    #[signature = "($module, data, errors=None, final=True, /)"]
    fn raw_unicode_escape_decode(vm: &Vm, data: Data, errors: Errors, last: Option<bool>) -> Decoded {
        escape::decode_text(vm, &data.0, handler(errors), true, last != Some(false))
    }

    #[signature = "($module, data, errors=None, /)"]
    fn escape_encode(vm: &Vm, data: &Bytes, _errors: Errors) -> Encoded {
        (escape::encode_bytes(vm, data.as_bytes()), data.as_bytes().len())
    }

    #[signature = "($module, data, errors=None, /)"]
    fn escape_decode(vm: &Vm, data: Data, errors: Errors) -> (PyResult<Vec<u8>>, usize) {
        (escape::decode_bytes(vm, &data.0, handler(errors)), data.0.len())
    }

    #[signature = "($module, data, errors=None, /)"]
    fn readbuffer_encode(vm: &Vm, data: Data, _errors: Errors) -> Encoded {
        (Bytes::new(vm, &data.0), data.0.len())
    }
}

fn order(number: Option<i32>) -> Order {
    [Order::Little, Order::Marked, Order::Big][(number.unwrap_or(0).signum() + 1) as usize]
}

macro_rules! wide_codecs {
    (
        any_order: $(($unit:literal, $encode:ident, $decode:ident)),*;
        encoders: $(($encoder_unit:literal, $encoder_order:ident, $encoder:ident)),*;
        decoders: $(($decoder_unit:literal, $decoder_order:ident, $decoder:ident)),*;
    ) => {
        functions! { WIDE_CODECS:
            $(
                #[signature = "($module, str, errors=None, byteorder=0, /)"]
                fn $encode(vm: &Vm, text: &Str, errors: Errors, number: Option<i32>) -> Encoded {
                    (Wide { unit: $unit, order: order(number) }.encode(vm, text, handler(errors)), text.len())
                }

                #[signature = "($module, data, errors=None, byteorder=0, final=False, /)"]
                fn $decode(vm: &Vm, data: Buffer, errors: Errors, number: Option<i32>, last: Option<bool>) -> PyResult {
                    let codec = Wide { unit: $unit, order: order(number) };
                    let (text, used, order) = codec.decode(vm, &data, handler(errors), last == Some(true))?;
                    (text, used, order as i8).into_py(vm)
                }
            )*
            $(
                #[signature = "($module, str, errors=None, /)"]
                fn $encoder(vm: &Vm, text: &Str, errors: Errors) -> Encoded {
                    (Wide { unit: $encoder_unit, order: Order::$encoder_order }.encode(vm, text, handler(errors)), text.len())
                }
            )*
            $(
                #[signature = "($module, data, errors=None, final=False, /)"]
                fn $decoder(vm: &Vm, data: Buffer, errors: Errors, last: Option<bool>) -> Decoded {
                    let codec = Wide { unit: $decoder_unit, order: Order::$decoder_order };
                    codec.decode(vm, &data, handler(errors), last == Some(true)).map(|(text, used, _)| (text, used))
                }
            )*
        }
    };
}

wide_codecs! {
    any_order: (2, utf_16_encode, utf_16_ex_decode), (4, utf_32_encode, utf_32_ex_decode);
    encoders: (2, Little, utf_16_le_encode), (2, Big, utf_16_be_encode),
        (4, Little, utf_32_le_encode), (4, Big, utf_32_be_encode);
    decoders: (2, Marked, utf_16_decode), (2, Little, utf_16_le_decode), (2, Big, utf_16_be_decode),
        (4, Marked, utf_32_decode), (4, Little, utf_32_le_decode), (4, Big, utf_32_be_decode);
}
