//! The table of general instructions. A row gives the kind, its line in a listing, and its handler.
//!
//! `general(body)` runs an ordinary Rust function. `general(body, specialiser)` also tries, now and then, to
//! give the instruction a faster handler, which declines to `body` whenever its guards fail. `direct(handler)`
//! is for instructions that are simple enough to need no other form.

use super::dispatch::{self, Handler};
use super::fast;
use super::general::{attributes, build, calls, coroutines, exceptions, imports, operators, patterns, variables};
use super::{returns, tracing, typed};

macro_rules! instructions {
    ($($kind:ident $format:literal => $how:ident($($function:path),+);)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        #[repr(u8)]
        pub enum Kind { $($kind),* }

        pub const GENERAL_HANDLERS: &[Handler] = &[$(instructions!(@$how $($function),+)),*];

        impl Kind {
            /// `$r` is the result, `$0` to `$3` are operands and `$*` is a list of them. `$n` is a name, `$v` a
            /// variable, `$k` a constant, `$j` a jump's target, `$o` an operator and `$i` a number.
            pub fn format(self) -> &'static str {
                const FORMATS: &[&str] = &[$($format),*];
                FORMATS[self as usize]
            }
        }
    };
    (@direct $handler:path) => { $handler };
    (@general $body:path $(, $specialiser:path)?) => {{
        handler! {
            fn general(cpu) {
                cpu.call(|cx| {
                    $(cx.specialise($specialiser);)?
                    $body(cx)
                })
            }
        }
        general
    }};
}

instructions! {
    Move "$r = $0" => direct(fast::moves::transfer::<true>);
    Copy "$r = $0" => direct(fast::moves::transfer::<false>);
    LoadConstant "$r = $k" => direct(fast::moves::load_constant);
    Release "$0" => direct(fast::moves::release);
    CheckBound "$v" => direct(fast::moves::check_bound);
    LoadLocal "$r = $v" => direct(fast::moves::load_local::<false>);
    TakeLocal "$r = $v" => direct(fast::moves::load_local::<true>);
    StoreLocal "$v = $0" => general(variables::store_local);
    DeleteLocal "$v" => general(variables::delete_local);

    MakeCell "$v" => general(variables::make_cell);
    CopyClosure "$i" => direct(fast::variables::copy_closure);
    LoadCell "$r = $v" => direct(fast::variables::load_cell);
    StoreCell "$v = $0" => direct(fast::variables::store_cell);
    DeleteCell "$v" => general(variables::delete_cell);
    LoadItemOrCell "$r = $0, $v" => general(variables::load_item_or_cell);
    LoadGlobal "$r = $n" => general(variables::load_global, fast::variables::load);
    StoreGlobal "$n = $0" => general(variables::store_global, fast::variables::store);
    DeleteGlobal "$n" => general(variables::delete_global);
    LoadName "$r = $n" => general(variables::load_name, fast::variables::load);
    StoreName "$n = $0" => general(variables::store_name, fast::variables::store);
    DeleteName "$n" => general(variables::delete_name);
    LoadItemOrGlobal "$r = $0, $n" => general(variables::load_item_or_global);
    LoadNamespace "$r" => general(variables::load_namespace);
    LoadBuildClass "$r" => general(variables::load_build_class);
    SetUpAnnotations "" => general(variables::set_up_annotations);

    LoadAttribute "$r = $0.$n" => general(attributes::load, fast::attributes::load);
    LoadMethod "$r, $1 = $0.$n" => general(attributes::load_method, fast::attributes::load);
    LoadSuper "$r = $0($1, $2).$k" => general(attributes::load_super);
    LoadSuperMethod "$r, $3 = $0($1, $2).$k" => general(attributes::load_super, fast::inherited::load_method);
    StoreAttribute "$1.$n = $0" => general(attributes::store, fast::attributes::store);
    DeleteAttribute "$0.$n" => general(attributes::delete);

    GetItem "$r = $0[$1]" => general(operators::get_item, fast::items::get);
    SetItem "$1[$2] = $0" => general(operators::set_item, fast::items::set);
    DeleteItem "$0[$1]" => general(operators::delete_item);
    GetSlice "$r = $0[$1:$2]" => general(operators::get_slice);
    SetSlice "$1[$2:$3] = $0" => general(operators::set_slice);
    Binary "$r = $0 $o $1" => general(operators::binary, fast::arithmetic::binary);
    Negative "$r = $0" => general(operators::negative, fast::arithmetic::unary);
    Positive "$r = $0" => general(operators::positive);
    Invert "$r = $0" => general(operators::invert, fast::arithmetic::unary);
    Not "$r = $0" => direct(fast::branches::not);
    Compare "$r = $0 $o $1" => general(operators::compare, fast::branches::compare);
    Is "$r = $0 $o $1" => direct(fast::branches::is);
    Contains "$r = $0 $o $1" => general(operators::contains, fast::keyed::contains);

    Jump "$j" => direct(fast::branches::jump);
    Loop "$j" => direct(fast::branches::repeat);
    JumpIf "$o$0, $j" => direct(fast::branches::jump_if);
    JumpIfNone "$o$0, $j" => direct(fast::branches::jump_if_none);
    JumpIfCompare "$0 $o $1, $j" => general(operators::jump_if_compare, fast::branches::compare);
    JumpIfIs "$0 $o $1, $j" => direct(fast::branches::jump_if_is);
    JumpIfContains "$0 $o $1, $j" => general(operators::jump_if_contains, fast::keyed::contains);

    BuildTuple "$r = $*" => general(build::tuple, fast::items::build_tuple);
    BuildList "$r = $*" => general(build::list);
    BuildSet "$r = $*" => general(build::set);
    BuildDict "$r = $*" => general(build::dict, fast::calls::pass_keywords);
    BuildKeyedDict "$r = $*" => general(build::keyed_dict);
    BuildString "$r = $*" => general(build::string);
    BuildSlice "$r = $*" => general(build::slice);
    BuildFunction "$r = $*" => general(build::function);
    Format "$r = $*" => general(build::format);
    ListAppend "$1, $0" => direct(fast::items::list_append);
    ListExtend "$1, $0" => general(build::list_extend);
    SetAdd "$1, $0" => general(build::set_add);
    SetUpdate "$1, $0" => general(build::set_update);
    DictAdd "$2[$0] = $1" => general(build::dict_add);
    DictUpdate "$1, $0" => general(build::dict_update);
    MergeKeywords "$1, $0" => general(calls::merge_keywords);
    Unpack "$u = $0" => general(build::unpack, fast::items::unpack);
    UnpackMany "$r.. = $0, $i" => general(build::unpack_many, fast::items::unpack_many);

    GetIterator "$r = $0" => general(coroutines::get_iterator);
    ForEach "$r in $0, $j" => general(coroutines::for_each, fast::loops::for_each);
    Call "$r = $*" => general(calls::call, fast::calls::call);
    CallSpread "$r = $*" => general(calls::call_spread);
    Return "$0" => direct(fast::returns::count_and_return);

    StartGenerator "$r" => general(returns::start_generator);
    Yield "$r = $0" => direct(fast::generators::yield_value);
    FinishGenerator "$0" => general(returns::finish_generator);
    Send "$r = $1, $0, $j" => general(coroutines::send, fast::generators::send);
    GetDelegate "$r = $0" => general(coroutines::get_delegate);
    GetAwaitable "$r = $0" => general(coroutines::get_awaitable, fast::generators::get_awaitable);
    GetAsyncIterator "$r = $0" => general(coroutines::get_async_iterator);
    GetAsyncNext "$r = $0" => general(coroutines::get_async_next);
    EndAsyncFor "$0, $1" => general(coroutines::end_async_for);
    EndThrow "$r, $3 = $0, $1, $2" => general(coroutines::end_throw);

    Raise "$*" => general(exceptions::raise);
    Reraise "$0" => general(exceptions::reraise);
    BeginHandling "$r, $1 = $0" => general(exceptions::begin_handling);
    EndHandling "$0" => general(exceptions::end_handling);
    MatchException "$r = $1, $0" => general(exceptions::match_exception);
    MatchGroup "$r, $2 = $0, $1" => general(exceptions::match_group);
    EnterContext "$1, $r = $0" => general(exceptions::enter_context);
    ExitContext "$r = $0($1)" => general(exceptions::exit_context);

    Length "$r = $0" => general(patterns::length);
    MatchKind "$r = $0" => general(patterns::match_kind);
    MatchKeys "$r = $0, $1" => general(patterns::match_keys);
    MatchClass "$r = $0, $1, $2" => general(patterns::match_class);

    Import "$r = $n, $0, $1" => general(imports::import);
    ImportFrom "$r = $0.$n" => general(imports::import_from);
    Intrinsic "$r = $i, $*" => general(imports::intrinsic);

    Typed "" => general(typed::fail);
    Trace "" => general(tracing::before_instruction);
    Divert "" => direct(tracing::divert);
    Leave "" => direct(dispatch::leave);
}
