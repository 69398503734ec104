//! Checks that each of the compiler's encoders agrees with its decoder, at the boundaries of the formats.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Mode, Options, Source, compile};
use crate::bytecode::{Constant, Handler, Instructions, Opcode, Position, exception_table, line_table, marshal};

/// How many cases passed, or the first that failed.
pub fn run() -> Result<usize, String> {
    let mut passed = 0;
    let mut check =
        |holds: bool, case: core::fmt::Arguments| if holds { Ok(passed += 1) } else { Err(format!("{case}")) };

    for &opcode in Opcode::ALL.iter().filter(|&&opcode| opcode.has_arg() && opcode != Opcode::ExtendedArg) {
        for arg in [0, 0xFF, 0x100, 0xFFFF, 0x1_0000, 0xFF_FFFF, 0x100_0000, u32::MAX] {
            let mut code = Vec::new();
            opcode.encode(arg, &mut code);
            let decoded =
                Instructions::new(&code).flatten().map(|found| (found.opcode, found.arg, 2 * found.next as usize));
            check(decoded.eq([(opcode, arg, code.len())]), format_args!("{} {arg}", opcode.name()))?;
        }
    }
    for line in [1, 99, 100, 101, 102, 103, 132, 5000] {
        for (column, end_column) in
            [(-1, -1), (0, 0), (79, 94), (79, 95), (80, 81), (127, 127), (127, 128), (4095, 4096)]
        {
            for (lines, units) in [(0, 1), (0, 8), (1, 9), (64, 17)] {
                let (position, mut encoder) =
                    (Position { line, end_line: line + lines, column, end_column }, line_table::Encoder::new(100));
                encoder.push(position, units);
                let table = encoder.finish();
                let found = [units - 1, units].map(|offset| line_table::position_at(&table, 100, offset));
                check(found == [position, Position::NONE], format_args!("{position:?} over {units} units"))?;
            }
        }
    }
    for size in [1, 63, 64, 4095, 4096, 1 << 18, 1 << 24] {
        let (handler, mut table) = (
            Handler { start: size, end: 2 * size, target: size - 1, depth: size, push_lasti: size % 2 == 1 },
            Vec::new(),
        );
        exception_table::push(&mut table, handler);
        check(exception_table::entries(&table).eq([handler]), format_args!("{handler:?}"))?;
    }
    let source = "def f(x):\n  try: return x in {1, 2.5}, -2**31, 2**31, -2**64, 1j, b'\\xff', '\\ud800é', ...\n  finally: g()\n";
    let unit = Constant::Code(
        compile(Source::Text(source), &Options::new(b"<selftest>", Mode::Exec)).map_err(|error| error.message)?.into(),
    );
    check(
        marshal::dump(&unit).and_then(|data| marshal::load(&data)) == Ok(unit),
        format_args!("marshal of a code unit"),
    )?;
    Ok(passed)
}

#[cfg(test)]
mod tests {
    #[test]
    fn encoders_round_trip() {
        assert!(super::run().unwrap() > 500);
    }
}
