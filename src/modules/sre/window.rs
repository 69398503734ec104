//! A filter for searches in text of single bytes. It knows which bytes each of a match's first few places can hold, and
//! tests them all at once by the shift-or method.

use super::program::{Op, Program};
use alloc::{boxed::Box, vec, vec::Vec};

const PLACES: usize = u8::BITS as usize;
/// A pattern that can be in more states than this at one place is followed no further.
const MOST_STATES: usize = 200;

pub struct Window {
    /// For each byte, a bit for each place that can't hold it.
    refusals: [u8; 256],
    len: usize,
}

/// An instruction, and how many bytes it has taken.
type State = (u32, u32);

impl Window {
    /// `None` if it would be no better than a test of the first byte.
    pub fn of(program: &Program) -> Option<Box<Window>> {
        let (mut window, mut states) = (Window { refusals: [u8::MAX; 256], len: 0 }, vec![(0, 0)]);
        while window.len < PLACES
            && let Some(next) = window.add_place(program, states)
        {
            (states, window.len) = (next, window.len + 1);
        }
        (window.len > 1).then(|| Box::new(window))
    }

    /// Admits what these states can take, and gives the states after that. `None` if a match may end here.
    fn add_place(&mut self, program: &Program, mut states: Vec<State>) -> Option<Vec<State>> {
        let (mut next, mut index, bit) = (Vec::new(), 0, 1 << self.len);
        while let Some(&(at, taken)) = states.get(index) {
            index = Some(index + 1).filter(|&count| count < MOST_STATES)?;
            let mut admit = |byte: u8, state| {
                self.refusals[usize::from(byte)] &= !bit;
                next.push(state);
            };
            let op = program.ops[at as usize];
            let successors = match op {
                Op::Byte(byte) => {
                    admit(byte, (at + 1, 0));
                    continue;
                }
                Op::Literal { start, end } => {
                    let is_done = start + taken + 1 == end;
                    admit(
                        program.literals[(start + taken) as usize],
                        if is_done { (at + 1, 0) } else { (at, taken + 1) },
                    );
                    continue;
                }
                _ if let Some((class, min, max)) = op.repetition() => {
                    if taken < max {
                        let table = &program.classes[class as usize].table;
                        self.refusals
                            .iter_mut()
                            .zip(table)
                            .for_each(|(refusal, &has)| *refusal &= !(bit * u8::from(has)));
                        next.push((at, taken + 1));
                    }
                    [(taken >= min).then_some(at + 1), None]
                }
                _ => op.successors(at)?,
            };
            for successor in successors.into_iter().flatten() {
                if !states.contains(&(successor, 0)) {
                    states.push((successor, 0));
                }
            }
        }
        Some(next)
    }

    /// The first offset where a match could start.
    #[inline]
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let (mut refused, last) = (u32::MAX, 1 << (self.len - 1));
        let end = text.iter().position(|&byte| {
            refused = refused << 1 | u32::from(self.refusals[usize::from(byte)]);
            refused & last == 0
        })?;
        Some(end + 1 - self.len)
    }
}
