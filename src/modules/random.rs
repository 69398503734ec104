//! `_random`: the Mersenne Twister, MT19937, as Matsumoto and Nishimura define it.

use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "_random",
    doc: "The core of the random module.",
    functions: &[],
    types: &[&RANDOM],
    init: |_, _| Ok(()),
};

const WORDS: usize = 624;
const SHIFT: usize = 397;

struct Twister {
    state: [u32; WORDS],
    index: usize,
}

impl Twister {
    fn seed(&mut self, key: &[u32]) {
        let state = &mut self.state;
        let spread = |word: u32, factor: u32| (word ^ word >> 30).wrapping_mul(factor);
        state[0] = 19_650_218;
        (1..WORDS).for_each(|at| state[at] = spread(state[at - 1], 1_812_433_253).wrapping_add(at as u32));
        let keyed = WORDS.max(key.len());
        for (round, at) in (0..keyed + WORDS - 1).zip((1..WORDS).cycle()) {
            let (factor, term) = match round % key.len() {
                place if round < keyed => (1_664_525, key[place].wrapping_add(place as u32)),
                _ => (1_566_083_941, (at as u32).wrapping_neg()),
            };
            state[at] = (state[at] ^ spread(state[at - 1], factor)).wrapping_add(term);
            if at == WORDS - 1 {
                state[0] = state[at];
            }
        }
        (state[0], self.index) = (1 << 31, WORDS);
    }

    #[inline(never)]
    fn twist(&mut self) {
        let state = &mut self.state;
        let mut step = |at: usize, next: usize, far: usize| {
            let joined = state[at] & 1 << 31 | state[next] & !(1 << 31);
            state[at] = state[far] ^ joined >> 1 ^ (joined & 1).wrapping_neg() & 0x9908_B0DF;
        };
        (0..WORDS - SHIFT).for_each(|at| step(at, at + 1, at + SHIFT));
        (WORDS - SHIFT..WORDS - 1).for_each(|at| step(at, at + 1, at + SHIFT - WORDS));
        step(WORDS - 1, 0, SHIFT - 1);
        self.index = 0;
    }

    #[inline]
    fn next(&mut self) -> u32 {
        if self.index >= WORDS {
            self.twist();
        }
        let mut word = self.state[self.index];
        self.index += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9D2C_5680;
        word ^= word << 15 & 0xEFC6_0000;
        word ^ word >> 18
    }

    /// As many as 64 bits, the lower word first.
    #[inline]
    fn bits(&mut self, count: usize) -> u64 {
        match count {
            0 => 0,
            1..=32 => (self.next() >> (32 - count)).into(),
            _ => u64::from(self.next()) | u64::from(self.next() >> (64 - count.min(64))) << 32,
        }
    }
}

payload! {
    struct Random(RandomData) of RANDOM { twister: Plain<RefCell<Box<Twister>>> }
}

native_type! {
    /// A random number generator with its own state.
    static RANDOM: Random = "_random.Random" { flags: BASE, members: [Random::METHODS], }
}

methods! { impl Random as METHODS:
    /// Create a generator that has no seed yet.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Random>> {
        Random::alloc_as(vm, cls, RandomData { twister: Plain(RefCell::new(Box::new(Twister { state: [0; WORDS], index: 0 }))) })
    }

    /// Seed the generator.
    #[signature = "($self, *args, **kwargs)"]
    fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        match args.no_keywords(vm, "Random")? {
            seed @ ([] | [_]) => self.seed(vm, seed.first().and_then(Value::non_none)),
            _ => raise!(vm, TypeError, "Random() requires 0 or 1 argument"),
        }
    }

    /// Start again from an integer, from the hash of another object, or from the system's randomness.
    #[signature = "($self, n=None, /)"]
    fn seed(&self, vm: &Vm, seed: Option<&Value>) -> PyResult<()> {
        let mut bytes: Vec<u8> = match seed.map(|seed| (seed, seed.int_view())) {
            None => vec![0; 4 * WORDS],
            Some((_, Some(n))) => n.limbs().iter().flat_map(|limb| limb.to_le_bytes()).collect(),
            Some((other, None)) => vm.hash(other)?.to_le_bytes().into(),
        };
        if seed.is_none() {
            crate::rt::random::fill(&mut bytes);
        }
        let mut key: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        key.resize(key.iter().rposition(|&word| word != 0).unwrap_or(0) + 1, 0);
        self.twister.borrow_mut().seed(&key);
        Ok(())
    }

    /// Return a float from 0 up to, but not including, 1.
    #[signature = "($self, /)"]
    fn random(&self, _vm: &Vm) -> f64 {
        let mut twister = self.twister.borrow_mut();
        (twister.bits(27) << 26 | twister.bits(26)) as i64 as f64 / (1u64 << 53) as f64
    }

    /// Return an integer of k random bits.
    #[signature = "($self, k, /)"]
    fn getrandbits(&self, vm: &Vm, count: i32) -> PyResult {
        match usize::try_from(count) {
            Err(_) => raise!(vm, ValueError, "number of bits must be non-negative"),
            Ok(count @ ..=64) => Ok(self.twister.borrow_mut().bits(count).into()),
            Ok(count) => {
                let mut limbs = try_vec(vm, count.div_ceil(64))?;
                limbs.extend((0..count).step_by(64).map(|done| self.twister.borrow_mut().bits(count - done)));
                Int::from_limbs(vm, false, &limbs)
            }
        }
    }

    /// Return the state, for setstate().
    #[signature = "($self, /)"]
    fn getstate(&self, vm: &Vm) -> PyResult<Ref<Tuple>> {
        let twister = self.twister.borrow();
        Tuple::from_fn(vm, WORDS + 1, |at| Ok(twister.state.get(at).map_or(twister.index.into(), |&word| word.into())))
    }

    /// Go back to a state that getstate() gave.
    #[signature = "($self, state, /)"]
    fn setstate(&self, vm: &Vm, state: &Value) -> PyResult<()> {
        let Some(items) = state.downcast::<Tuple>().map(Tuple::items) else { return raise!(vm, TypeError, "state vector must be a tuple") };
        if items.len() != WORDS + 1 {
            return raise!(vm, ValueError, "state vector is the wrong size");
        }
        let mut state = [0; WORDS];
        for (word, item) in state.iter_mut().zip(items) {
            *word = vm.to_bounded_int(item, 0, u64::MAX.into(), "unsigned long")? as u32;
        }
        let index @ ..=WORDS = vm.to_isize(&items[WORDS])? as usize else { return raise!(vm, ValueError, "invalid state") };
        **self.twister.borrow_mut() = Twister { state, index };
        Ok(())
    }
}
