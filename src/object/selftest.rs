//! `--selftest-value`: checks the encoding of values at its boundaries.

use super::Word;
use super::prelude::*;

/// How many kinds of value a word claims to be. It must be one.
fn kinds(word: Word) -> usize {
    let is_singleton = [Word::NONE, Word::NOT_IMPLEMENTED, Word::ELLIPSIS, Word::EMPTY].contains(&word);
    [word.is_heap(), word.is_int(), word.is_float(), word.is_bool(), is_singleton].into_iter().filter(|&is| is).count()
}

/// Runs the checks, and returns how many there were and a description of each that failed.
pub fn selftest(vm: &Vm) -> (usize, Vec<String>) {
    let (mut count, mut failures) = (0, Vec::new());
    let mut check = |passed: bool, what: core::fmt::Arguments| {
        count += 1;
        failures.extend((!passed).then(|| what.to_string()));
    };
    let immediate = if crate::rt::checks::ENABLED { -7..8 } else { -(1i128 << 50)..1 << 50 };
    let edges = (0..127).flat_map(|bit| [-1, 0, 1].map(|offset| (1i128 << bit) + offset));
    for n in edges.flat_map(|n| [n, -n]) {
        let (value, next) = (Value::from(n), Value::from(n + 1));
        check(
            kinds(value.word()) == 1 && value.word().is_int() == immediate.contains(&n),
            format_args!("the kind of {n}"),
        );
        check(value.int_view().and_then(|int| int.to_i128()) == Some(n), format_args!("the round trip of {n}"));
        check(vm.compare_bool(&value, &next, CompareOp::Lt).is_ok_and(|less| less), format_args!("the order of {n}"));
        check(value.word().float().is_nan(), format_args!("{n} does not pass for a float"));
    }
    for x in [0.0, f64::from_bits(1), f64::MIN_POSITIVE, 1.0, f64::MAX, f64::INFINITY, f64::NAN]
        .into_iter()
        .flat_map(|x| [x, -x])
    {
        let value = Value::from(x);
        check(kinds(value.word()) == 1 && value.word().is_float() != x.is_nan(), format_args!("the kind of {x:e}"));
        check(value.as_float().map(f64::to_bits) == Some(x.to_bits()), format_args!("the round trip of {x:e}"));
    }
    for word in [Word::NONE, Word::TRUE, Word::FALSE, Word::NOT_IMPLEMENTED, Word::ELLIPSIS, Word::EMPTY] {
        check(kinds(word) == 1 && word.float().is_nan(), format_args!("the kind of {word:x?}"));
    }
    (count, failures)
}
